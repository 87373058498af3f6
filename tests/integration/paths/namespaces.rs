//! A sender's choice of prefix never changes a result silently.

use xsluice::{ErrorKind, Router};

use super::{NULL, assert_columns, assert_says, column, records};

const MIXED: &str =
    r#"<r xmlns:p="urn:p" xmlns:q="urn:q" p:x="px" x="x"><p:a>1</p:a><q:a>2</q:a><a>3</a></r>"#;

#[test]
fn an_unprefixed_name_matches_in_any_one_namespace() {
    for xml in [
        "<r><a>1</a><a>2</a></r>",
        "<r xmlns='u'><a>1</a><a>2</a></r>",
        "<p:r xmlns:p='u' xmlns:q='v'><q:a>1</q:a><q:a>2</q:a></p:r>",
        "<r xmlns='u' xmlns:p='u'><a>1</a><p:a>2</p:a></r>",
        "<r><a xmlns='u'>1</a><p:a xmlns:p='u'>2</p:a></r>",
    ] {
        assert_columns(records("/r"), xml, &[("a", "1"), ("sum(a)", "3")]);
    }
    let cousins = "<r><b><a xmlns='u'>1</a></b><b><a xmlns='v'>2</a></b></r>";
    assert_columns(records("//a"), cousins, &[(".", "1,2")]);
}

#[test]
fn siblings_in_two_namespaces_are_an_error() {
    for xml in [MIXED, "<r><a>1</a><a xmlns='u'/></r>", "<r><a xmlns='u'>1</a><a/></r>"] {
        for (builder, path) in
            [(records("/r"), "a"), (records("/r"), ".//a"), (records("//a"), ".")]
        {
            let error = column(builder, path, xml).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Mismatch);
            assert_says(&error, "`*:a`");
        }
    }
}

#[test]
fn ambiguity_is_noticed_among_many_names() {
    let builder =
        (0..100).fold(Router::builder(), |all, n| all.field(format!("f{n}"), format!("e{n}")));
    assert_says(&column(builder, "a", MIXED).unwrap_err(), "two namespaces");
}

#[test]
fn a_prefix_means_what_the_document_binds_it_to() {
    let table = [
        ("q:a", "2"),
        ("q:*", "2"),
        ("sum(*:a)", "6"),
        ("a[namespace-uri()='urn:q']", "2"),
        ("@x", "x"),
        ("@p:x", "px"),
        ("@q:x", NULL),
        ("count(@*:x)", "2"),
        ("count(@*)", "2"),
        ("z:other", NULL),
    ];
    assert_columns(Router::builder(), MIXED, &table);
    let xml = "<r xmlns:p='u' xml:lang='en'><a xmlns='u'>1</a></r>";
    assert_columns(Router::builder(), xml, &[("p:a", "1"), ("@xml:lang", "en")]);
}

#[test]
fn an_unbound_prefix_is_an_error_where_the_local_name_matches() {
    for path in ["z:a", "@z:x"] {
        let error = column(Router::builder(), path, MIXED).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch);
        assert_says(&error, "--ns z=urn:p");
    }
}

#[test]
fn the_caller_can_fix_prefixes() {
    let fixed = |prefix, uri| Router::builder().namespace(prefix, uri);
    assert_columns(fixed("p", "urn:q"), MIXED, &[("p:a", "2"), ("@p:x", NULL)]);
    assert_columns(fixed("", "urn:q"), MIXED, &[("a", "2"), ("@x", "x"), ("*:a", "1")]);
    assert_columns(fixed("", ""), MIXED, &[("a", "3"), ("p:a", "1"), ("count(*:a)", "3")]);
}
