//! Functions that the conformance suite does not have.

use xsluice::{Map, MapValue};

use super::{at_root, run, stylesheet};

#[test]
fn exslt_and_numbers() {
    let document = "<r><n>3</n><n>1</n><n>3</n><n>0.25</n><s>a, b,,c</s></r>";
    for (expression, expected) in [
        ("math:min(n)", "0.25"),
        ("math:max(*)", "NaN"),
        ("math:highest(n)", "<n>3</n><n>3</n>"),
        ("math:lowest(n)", "<n>0.25</n>"),
        ("math:power(2, 10) + math:sqrt(9) + math:abs(-1)", "1028"),
        ("math:constant('PI', 4)", "3.14"),
        ("set:distinct(n)/text()", "310.25"),
        ("set:difference(n, n[. = 3])/text()", "10.25"),
        ("set:intersection(n, *[position() > 3])", "<n>0.25</n>"),
        ("set:has-same-node(n, s)", "false"),
        ("set:leading(n, n[3])/text() | set:trailing(*, n[4])/text()", "31a, b,,c"),
        ("str:tokenize(s, ', ')", "<token>a</token><token>b</token><token>c</token>"),
        ("str:split(s, ', ')", "<token>a</token><token>b,,c</token>"),
        ("count(str:split('aé', ''))", "2"),
        ("str:replace(s, ',', ';')", "a; b;;c"),
        ("str:concat(n)", "3130.25"),
        ("str:align('ab', str:padding(5, '-'), 'right')", "---ab"),
        ("str:decode-uri(str:encode-uri('é/ ?', true()))", "é/ ?"),
        ("concat(exsl:object-type($v), exsl:object-type(n))", "RTFnode-set"),
        ("exsl:node-set($v)/e/@a + ms:node-set($v)/e", "3"),
        ("exsl:node-set('t')/self::text()", "t"),
        ("function-available('ms:node-set') and not(function-available('math:nothing'))", "true"),
        ("1000000 * 1000000 * 1000000 * 1000", "1000000000000000000000"),
        (
            "concat(0.1 + 0.2, ' ', number('1e3'), ' ', -0, ' ', round(-0.5), ' ', number('.'))",
            "0.30000000000000004 NaN 0 0 NaN",
        ),
        ("*[local-name() = 'n' and namespace-uri() = ''][2]", "<n>1</n>"),
        ("translate('aéb-', 'ab-a', 'AB')", "AéB"),
    ] {
        let body = format!(
            "<xsl:variable name='v'><e a='1'>2</e></xsl:variable><xsl:copy-of select=\"{expression}\"/>"
        );
        assert_eq!(
            run(&format!("<xsl:template match='r'>{body}</xsl:template>"), document).as_deref(),
            Ok(expected),
            "{expression}"
        );
    }
}

#[test]
fn large_node_sets_compare_as_small_ones_do() {
    let list = |name: &str, numbers: std::ops::Range<u32>| {
        numbers.map(|n| format!("<{name}>{n}</{name}>")).collect::<String>()
    };
    let document = format!(
        "<r>{}{}{}{}</r>",
        list("a", 0..20),
        list("b", 19..40),
        list("c", 50..70),
        "<d>1</d>".repeat(12)
    );
    let tests = ["a = b", "a = c", "a > b", "a >= b", "c &lt; b", "b &lt; c", "d != d", "d != a"];
    let body: String =
        tests.iter().map(|test| format!("<xsl:value-of select='number({test})'/>")).collect();
    assert_eq!(
        run(&format!("<xsl:template match='r'>{body}</xsl:template>"), &document).unwrap(),
        "10010101"
    );
}

#[test]
fn functions_from_rust_take_and_give_every_type() {
    let builder = Map::builder()
        .function("urn:mine", "show", |arguments| Ok(format!("{arguments:?}").into()))
        .function("urn:mine", "list", |_| Ok(MapValue::Nodes(vec!["x".into(), "y".into()])))
        .function("urn:mine", "fail", |_| Err("no such rate".into()));
    let apply = |select: &str| {
        let text = stylesheet(&at_root(&format!("<xsl:value-of select=\"{select}\"/>")));
        builder.clone().bytes("map.xsl", text.as_bytes()).unwrap().apply(b"<a><b>1</b><b>2</b></a>")
    };
    assert_eq!(
        apply("my:show('s', 1, true(), a/b)").unwrap(),
        br#"[Text("s"), Number(1.0), Boolean(true), Nodes(["1", "2"])]"#
    );
    assert_eq!(apply("my:list()[2]").unwrap(), b"y");
    assert_eq!(
        apply("my:fail()").unwrap_err().message(),
        "map.xsl:2: the function `fail` failed: no such rate"
    );
}

#[test]
fn built_in_templates_reach_comments_and_count_them() {
    let declarations = "<xsl:template match='comment()'>C</xsl:template><xsl:template match='a'><xsl:value-of select='position()'/></xsl:template>";
    assert_eq!(run(declarations, "<r><!--c--><?p?><a/></r>").unwrap(), "C3");
}

#[test]
fn positions_among_very_many_siblings() {
    let document =
        format!("<r>{}</r>", (1..=3000).map(|n| format!("<o>{n}</o><x/>")).collect::<String>());
    let values = "concat(':', ../o[last()], ':', count(../o), ':', $all[current() + 1], ':', ../o[number(current()) - 1], ':', ../o[0.5], ' ')";
    let body = format!(
        "<xsl:variable name='all' select='r/o'/><xsl:for-each select='r/o'><xsl:sort data-type='number' order='descending'/>
           <xsl:number/><xsl:value-of select=\"{values}\"/></xsl:for-each>"
    );
    let shown = |n: u32| if (1..=3000).contains(&n) { n.to_string() } else { String::new() };
    let expected: String = (1..=3000)
        .rev()
        .map(|n| format!("{n}:3000:3000:{}:{}: ", shown(n + 1), shown(n - 1)))
        .collect();
    assert!(run(&at_root(&body), &document).unwrap() == expected);
}

#[test]
fn a_stateful_predicate_is_called_for_every_node_before_the_next_predicate() {
    let log = |log: &mut String, arguments: &[MapValue]| {
        log.push_str(&arguments[0].text());
        Ok(log.as_str().into())
    };
    let text = stylesheet(&at_root(
        "<xsl:if test=\"a/b[my:log(.)][my:log('-')][1]\"><xsl:value-of select=\"my:log('.')\"/></xsl:if>",
    ));
    let map = Map::builder()
        .stateful_function("urn:mine", "log", log)
        .bytes("map.xsl", text.as_bytes())
        .unwrap();
    assert_eq!(map.apply(b"<a><b>1</b><b>2</b></a>").unwrap(), b"12--.");
}
