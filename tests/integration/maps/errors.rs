//! What is wrong with a stylesheet, or goes wrong while it runs.

use xsluice::{ErrorKind, Map};

use super::{at_root, compile, run, stylesheet};

#[test]
fn a_mistake_is_reported_with_its_line_when_compiling() {
    for (body, expected) in [
        ("<xsl:value-of select='a[1'/>", "2:50: in `select`: expected `]`"),
        ("<xsl:value-of selct='a'/>", "did you mean `select`?"),
        ("<xsl:valueof select='a'/>", "did you mean `value-of`?"),
        ("<xsl:variable name='total'/><a b='{$totl}'/>", "did you mean `total`?"),
        ("<xsl:value-of select='p:a'/>", "prefix `p` is not declared"),
        ("<xsl:value-of select='substring(.)'/>", "takes 2 to 3 arguments, not 1"),
        ("<xsl:for-each select='1'/>", "a node-set is needed here"),
        ("<xsl:call-template name='x'/>", "there is no template `x`"),
        ("<xsl:copy-of select=\"key('k', 1)\"/>", "there is no key `k`"),
        ("<a b='{'/>", "`{` has no partner"),
        ("<xsl:choose><xsl:otherwise/></xsl:choose>", "one or more `when`"),
        ("<a></b>", "does not match"),
    ] {
        let error = compile(&at_root(body)).err().expect(body);
        assert_eq!((error.kind(), error.place().unwrap().line), (ErrorKind::Usage, 2), "{error}");
        assert!(
            error.to_string().starts_with("map.xsl:2:") && error.to_string().contains(expected),
            "{error}"
        );
    }
}

#[test]
fn what_needs_a_later_version_is_named() {
    let later = |declarations: &str| {
        Map::from_bytes("map.xsl", stylesheet(declarations).replacen("1.0", "2.0", 1).as_bytes())
    };
    for (body, construct) in [
        ("<xsl:for-each-group select='a' group-by='b'/>", "`xsl:for-each-group`"),
        ("<xsl:value-of select='a' separator=','/>", "the attribute `separator`"),
        ("<xsl:variable name='v' as='item()' select='1'/>", "the attribute `as`"),
        ("<xsl:value-of select='upper-case(a)'/>", "the function `upper-case`"),
        ("<xsl:value-of select='if (a) then 1 else 2'/>", "`if … then … else`"),
        ("<xsl:value-of select='for $a in b return $a'/>", "a `for` expression"),
        ("<xsl:if test='a eq 1'/>", "the operator `eq`"),
        ("<xsl:for-each select='1 to 5'/>", "the operator `to`"),
        ("<xsl:copy-of select='(a, b)'/>", "a sequence"),
        ("<xsl:copy-of select='a/string()'/>", "a step that is a function call"),
    ] {
        let error = later(&at_root(body)).err().expect(body).to_string();
        assert!(error.contains(construct) && error.contains("XSLT 2.0"), "{error}");
    }
    assert!(
        later("<xsl:function name='my:f'/>")
            .err()
            .unwrap()
            .message()
            .contains("`xsl:function` needs XSLT 2.0")
    );

    let map = later(&at_root("<xsl:value-of select='a/b'/><xsl:if test=\"element-available('xsl:sequence')\"><xsl:sequence/></xsl:if>")).unwrap();
    assert_eq!(map.apply(b"<a><b>1</b></a>").unwrap(), b"1");
    assert!(
        map.apply(b"<a><b>1</b><b>2</b></a>")
            .unwrap_err()
            .message()
            .contains("several nodes needs XSLT 2.0")
    );
}

#[test]
fn a_failure_gives_the_line_of_the_stylesheet_and_of_the_input() {
    for (body, expected) in [
        ("<xsl:element name='{.}'/>", "`1 2` is not an XML name"),
        ("<e>text<xsl:attribute name='late'/></e>", "the attribute `late` is made after"),
        ("<xsl:value-of select='my:absent()'/>", "the extension function `my:absent`"),
        (
            "<xsl:variable name='v'><e/></xsl:variable><xsl:copy-of select='$v/e'/>",
            "exsl:node-set() converts",
        ),
        (
            "<xsl:for-each select='str:tokenize(.)'><xsl:element name='{.}'/></xsl:for-each>",
            "`1` is not an XML name",
        ),
    ] {
        let error = run(
            &format!("<xsl:template match='b'>\n{body}</xsl:template>"),
            "<a>\n\n\n <b>1 2</b></a>",
        )
        .unwrap_err();
        assert!(
            error.starts_with("in.xml:4:2: map.xsl:3: ") && error.contains(expected),
            "{error}"
        );
    }
}

#[test]
fn endless_recursion_is_an_error_and_deep_recursion_is_not() {
    let apply = |declarations: &str| compile(declarations).unwrap().apply(b"<a/>");
    let calls = |argument: &str, test: &str| {
        format!(
            "<xsl:template match='/' name='t'><xsl:param name='p' select='0'/><xsl:if test='{test}'><xsl:call-template name='t'>
               <xsl:with-param name='p' select=\"{argument}\"/></xsl:call-template>.</xsl:if></xsl:template>"
        )
    };
    assert_eq!(apply(&calls("$p + 1", "$p != 50000")).unwrap().len(), 50_000);
    for endless in [
        calls("$p + 1", "1"),
        calls("concat($p, 'xyz')", "1"),
        calls("concat($p, $p)", "1"),
        at_root("<e><xsl:apply-templates select='.'/></e>"),
    ] {
        assert_eq!(apply(&endless).unwrap_err().kind(), ErrorKind::Limit, "{endless}");
    }
    let key = format!(
        "<xsl:key name='k' match='a' use=\"key('k', 1)\"/>{}",
        at_root("<xsl:copy-of select=\"key('k', 1)\"/>")
    );
    assert!(
        apply(&key).unwrap_err().message().contains("the key `k` is defined by means of itself")
    );
    let circle = apply("<xsl:variable name='a' select='$b'/><xsl:variable name='b' select='$a'/>");
    assert!(circle.unwrap_err().message().contains("`a` is defined by means of itself"));
}

#[test]
fn text_from_rust_stays_text() {
    let declarations = format!(
        "<xsl:param name='sender'/>{}",
        at_root("<a b='{$sender}'><xsl:value-of select='$sender'/></a>")
    );
    let (map, mut out) = (compile(&declarations).unwrap(), Vec::new());
    let input = || xsluice::Input::bytes("in.xml", b"<a/>");
    map.transform().param("sender", "<\"'&").unwrap().run(input(), &mut out).unwrap();
    assert_eq!(out, b"<a b=\"&lt;&quot;'&amp;\">&lt;\"'&amp;</a>");
    let error =
        map.transform().param("sender", "\u{1}").unwrap().run(input(), &mut out).unwrap_err();
    assert!(error.message().contains("U+0001"), "{error}");
    assert_eq!(
        map.transform().param("sendr", 1).err().unwrap().help(),
        Some("did you mean `sender`?")
    );
}
