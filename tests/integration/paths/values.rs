//! What expressions evaluate to, and which elements are records.

use xsluice::{ErrorKind, Limits, Router};

use super::{NULL, assert_columns, assert_says, column, records};

const ORDER: &str = r#"<Order id="7" kind="a &amp; b" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
<Note> one <b>two</b><![CDATA[<3]]>&#33;<!-- -->end</Note><Empty/><Gone i:nil="true"/>
<Line n="1"><Price>0.1</Price><Sku>A</Sku></Line>
<Line n="2"><Price>0.2</Price><Sku>B</Sku><Line n="3"><Sku>C</Sku></Line></Line>
<Bal><Amt>5</Amt><Tp><Cd>OPBD</Cd></Tp></Bal><Bal><Amt>9</Amt><Tp><Cd>CLBD</Cd></Tp></Bal>
</Order>"#;

#[track_caller]
fn assert_values(xml: &str, table: &[(&str, &str)]) {
    assert_columns(Router::builder(), xml, table);
}

#[test]
fn a_field_is_its_first_match_untrimmed() {
    let table = [
        ("@id", "7"),
        ("@kind", "a & b"),
        ("Note", " one two<3!end"),
        ("Note/text()", " one "),
        ("Note/text()[2]", "<3!"),
        ("Note/text()[3]", "end"),
        ("Empty", ""),
        ("Empty/text()", NULL),
        ("Missing", NULL),
        ("Gone", NULL),
        ("string(Gone)", ""),
        ("count(Gone)", "1"),
        ("*/Sku", "A"),
        ("Line//Line/Sku", "C"),
        ("Bal/Amt | Line/Sku", "A"),
        ("self::Order/child::Line/attribute::n", "1"),
        ("/Order/Bal/Amt", "5"),
    ];
    assert_values(ORDER, &table);
}

#[test]
fn predicates_choose_nodes() {
    let table = [
        ("Bal[Tp/Cd='CLBD']/Amt", "9"),
        ("Bal[Tp[Cd='none']]/Amt", NULL),
        ("Bal/Amt[. > 5]", "9"),
        ("Line[@n=2]/Sku", "B"),
        ("Line[2]/Sku", "B"),
        ("Line[Price > 0.1][1]/Sku", "B"),
        ("Line[1][Price > 0.1]/Sku", NULL),
        ("(.//Sku)[3]", "C"),
        (".//Sku[3]", NULL),
        ("(Line/Sku)[1]", "A"),
        ("(Line/Sku)[2]", "B"),
        ("concat(Line/Sku[2], '-', (Line/Sku)[2])", "-B"),
        ("(Bal/Tp)[2]/Cd = 'CLBD'", "true"),
        ("*[local-name()='Bal' and namespace-uri()='']/Amt", "5"),
        ("*[self::Bal or self::Line][3]/Amt", "5"),
        (".//Line[not(Price)]/@n", "3"),
    ];
    assert_values(ORDER, &table);
}

#[test]
fn functions_and_operators_follow_xpath() {
    let table = [
        ("sum(Line/Price)", "0.3"),
        ("sum(Missing)", "0"),
        ("sum(Line/Sku)", "NaN"),
        ("count(.//Line)", "3"),
        ("concat(@id, '-', Missing, 1.50, true())", "7-1.5true"),
        ("normalize-space(Note)", "one two<3!end"),
        ("substring('12345', 1.5, 2.6)", "234"),
        ("substring('12345', 0, 3)", "12"),
        ("substring('12345', -42, 1 div 0)", "12345"),
        ("substring('12345', -1 div 0, 1 div 0)", ""),
        ("substring('äöü', 2, 1)", "ö"),
        ("substring-before(@kind, ' ')", "a"),
        ("substring-after(@kind, '& ')", "b"),
        ("translate('--aaa--', 'abc-', 'ABC')", "AAA"),
        ("string-length('äö')", "2"),
        ("starts-with(@kind, 'a') and contains(@kind, '&')", "true"),
        ("boolean(Empty)", "true"),
        ("number(' 1.0 ')", "1"),
        ("number('1e3')", "NaN"),
        ("concat(round(-2.5), round(2.5), round(-0.2), floor(-1.5), ceiling(1.2))", "-230-22"),
        ("-@id mod 4 + 2 * 3", "3"),
        ("-1 div 0", "-Infinity"),
        ("name(Gone/@*)", "i:nil"),
        ("local-name(Missing)", ""),
        ("Missing != 1", "false"),
        ("Missing = false()", "true"),
        ("8 < Bal/Amt", "true"),
    ];
    assert_values(ORDER, &table);
}

#[test]
fn node_sets_compare_by_any_pair() {
    let xml = "<r><a>1</a><a>x</a><a>3</a><b>3</b><b>y</b><b>4</b><c>z</c><c>z</c></r>";
    let table = [
        ("a = b", "true"),
        ("a = c", "false"),
        ("a != a", "true"),
        ("c != c", "false"),
        ("a < b", "true"),
        ("a > b", "false"),
        ("a >= b", "true"),
        ("b <= a", "true"),
        ("c <= c", "false"),
    ];
    assert_values(xml, &table);
}

#[test]
fn a_node_reached_in_two_ways_counts_once() {
    let xml = r#"<r><a x="1" y="2">4</a><c><c><b x="8" y="16"/></c></c></r>"#;
    let table = [
        ("count(a | *)", "2"),
        ("count(a | a/@x | *)", "3"),
        ("count(a/@* | */@*)", "2"),
        ("sum(a/@x | a/@y | */@x)", "3"),
        ("sum(a/@x | */@x)", "1"),
        ("sum(.//descendant-or-self::*/@*)", "27"),
        ("count(.//c[.//b]//b)", "1"),
        ("sum(.//c/descendant::b[1]/@*)", "24"),
        ("sum(.//c/descendant::b[1]/@*[position() > 1])", "16"),
    ];
    assert_values(xml, &table);
}

#[test]
fn document_order_holds_within_a_start_tag() {
    let xml = r#"<r><a x="1" y="2">text</a></r>"#;
    assert_values(xml, &[("a/@y | */@x", "1"), ("*/@y | a/@x", "1"), ("a/@x | *", "text")]);
}

#[test]
fn long_sums_stay_exact() {
    let xml = format!("<r>{}</r>", "<a>0.01</a>".repeat(1000));
    assert_values(&xml, &[("sum(a)", "10"), ("count(a | *)", "1000"), ("sum(a[. > 0])", "10")]);
}

#[test]
fn the_outermost_match_is_the_record() {
    let xml = r#"<r><a n="1"><a n="2"><k/></a></a><b><a n="3"><a n="4"><k/></a><k/></a></b></r>"#;
    for (path, expected) in [
        ("//a", "1,3"),
        ("//a[k]", "2,3"),
        ("//a/a", "2,4"),
        ("r/a | r/b/a", "1,3"),
        ("//a[@n mod 2 = 0]", "2,4"),
        ("(//a)[4]", "4"),
        ("(//a)[position() < 3]", "1"),
        ("(//a)[position() mod 2 = 1]", "1,3"),
        ("(/r/*/a)[2]", "3"),
        ("/r/*[2]/a", "3"),
    ] {
        assert_eq!(column(records(path), "@n", xml).unwrap().join(","), expected, "{path}");
    }
}

#[test]
fn only_values_that_are_taken_meet_the_limit() {
    let mut limits = Limits::default();
    limits.value = 8;
    let builder = Router::builder().limits(limits);
    let xml = r#"<r x="123456789"><a>12345678</a><b>123456789</b><c>12345<d/>6789</c></r>"#;
    assert_columns(builder.clone(), xml, &[("a", "12345678"), ("count(b)", "1")]);
    for path in ["@x", "b", "c", "concat(a, 9)"] {
        let error = column(builder.clone(), path, xml).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{path}");
        assert_says(&error, "--max-value");
    }
}
