use super::*;
use crate::ErrorKind;

type Events = Vec<Event>;

fn element_named<const N: usize>(name: OwnedName, content: [Events; N]) -> Events {
    [vec![Event::Start(name.clone())], content.concat(), vec![Event::End(name)]].concat()
}

fn element<const N: usize>(local: &str, content: [Events; N]) -> Events {
    element_named(name(local, "", Scope::EMPTY), content)
}

fn attribute(qualified: &str, uri: &str, value: &str) -> Events {
    vec![Event::Attribute(name(qualified, uri, Scope::EMPTY), value.into())]
}

fn text(text: &str) -> Events {
    vec![Event::Text(text.into())]
}

fn bare() -> Settings {
    Settings { omit_declaration: Some(true), indent: Some(false), ..Settings::default() }
}

fn encoded(label: &str) -> Settings {
    Settings { encoding: Charset::named(label).unwrap(), ..bare() }
}

fn written(settings: &Settings, events: &[Event]) -> String {
    String::from_utf8(run(settings, events).unwrap().0).unwrap()
}

#[test]
fn the_prolog_says_what_was_asked() {
    let settings = Settings {
        standalone: Some(true),
        doctype_public: Some("-//P".into()),
        doctype_system: Some("a\".dtd".into()),
        ..Settings::default()
    };
    assert_eq!(
        written(&settings, &element("a", [])),
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n\
         <!DOCTYPE a PUBLIC \"-//P\" 'a\".dtd'>\n<a/>\n"
    );
    let declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";
    assert_eq!(written(&Settings::default(), &text("x")), format!("{declaration}x"));
    assert_eq!(written(&Settings::default(), &[]), format!("{declaration}\n"));
}

#[test]
fn the_first_element_decides_the_method() {
    let outline = |events: &[Events]| run(&Settings::default(), &events.concat()).unwrap().1;
    let html = || element("HtMl", []);
    assert_eq!(
        outline(&[text(" "), vec![Event::Comment("c".into())], html(), html()]),
        Outline { method: Method::Html, roots: 2, has_loose_text: false }
    );
    assert_eq!(
        outline(&[text("x"), html()]),
        Outline { method: Method::Xml, roots: 1, has_loose_text: true }
    );
    assert_eq!(outline(&[element_named(name("html", "u", Scope::EMPTY), [])]).method, Method::Xml);
    assert_eq!(outline(&[text(&" ".repeat(2 << 20)), html()]).method, Method::Xml);
}

#[test]
fn namespaces_are_declared_once_and_clashes_are_mended() {
    let scope = Scope::EMPTY.with("", "d").with("p", "u");
    let events = element_named(
        name("a", "d", &scope),
        [
            element_named(name("p:b", "u", &scope), [attribute("x", "u", "1")]),
            element_named(name("p:c", "v", &scope), [element_named(name("d", "d", &scope), [])]),
            element("e", [attribute("p:x", "w", "1"), attribute("y", "d", "2")]),
            element("f", [vec![Event::Namespace("", "d"), Event::Namespace("p", "v")]]),
        ],
    );
    assert_eq!(
        written(&bare(), &events),
        concat!(
            r#"<a xmlns="d" xmlns:p="u"><p:b p:x="1"/><p:c xmlns:p="v"><d xmlns:p="u"/></p:c>"#,
            r#"<e xmlns="" xmlns:ns0="w" ns0:x="1" xmlns:ns1="d" ns1:y="2"/>"#,
            r#"<f xmlns="" xmlns:p="v"/></a>"#
        )
    );
}

#[test]
fn a_later_attribute_takes_the_place_of_an_earlier_one() {
    let attributes = [("x", "", "1"), ("p:x", "u", "2"), ("x", "", "longer"), ("q:x", "u", "")];
    let events = element("a", attributes.map(|(name, uri, value)| attribute(name, uri, value)));
    assert_eq!(written(&bare(), &events), r#"<a x="longer" xmlns:p="u" q:x="" xmlns:q="u"/>"#);
}

#[test]
fn a_tag_can_have_very_many_attributes_and_declarations() {
    let numbers = || 0..20_000;
    let scope = numbers().fold(Scope::default(), |scope, n| scope.with(&format!("p{n}"), "u"));
    let attributes = numbers().flat_map(|n| attribute(&format!("p{n}:a{n}"), "u", "1")).collect();
    let inner = element_named(name("p99:b", "v", Scope::EMPTY), []);
    let after = element_named(name("p99:b", "u", &scope), []);
    let content = [attributes, attribute("p0:a19999", "u", "2"), inner, after];
    let xml = written(&bare(), &element_named(name("a", "", &scope), content));
    assert_eq!(xml.matches(" xmlns:").count(), 20_001);
    assert!(xml.ends_with(r#"a19998="1" p0:a19999="2"><p99:b xmlns:p99="v"/><p99:b/></a>"#));
}

#[test]
fn indentation_leaves_mixed_and_preserved_content_alone() {
    let nested = || element("i", [element("j", [])]);
    let preserved = attribute("xml:space", crate::scan::XML_URI, "preserve");
    let events = element(
        "a",
        [nested(), element("p", [text("x"), nested()]), element("q", [preserved, nested()])],
    );
    assert_eq!(
        written(&Settings { indent: Some(true), indent_width: 2, ..bare() }, &events),
        "<a>\n  <i>\n    <j/>\n  </i>\n  <p>x<i><j/></i></p>\n  \
         <q xml:space=\"preserve\"><i><j/></i></q>\n</a>\n"
    );
}

#[test]
fn delimiters_in_content_are_taken_apart() {
    let settings = Settings { cdata_elements: vec![("".into(), "a".into())], ..encoded("ascii") };
    let asides = vec![Event::Comment("a---".into()), Event::Instruction("??>".into())];
    assert_eq!(
        written(&settings, &element("a", [text("<]"), text("]]"), text(">é"), asides])),
        "<a><![CDATA[<]]]]]><![CDATA[>]]>&#233;<!--a- - - --><?pi ?? >?></a>"
    );
}

#[test]
fn html_has_its_own_rules() {
    let head = element("HEAD", [element("script", [text("a < b && c")])]);
    let link = element("a", [attribute("href", "", "é?a&b"), attribute("title", "", "<é&{x}")]);
    let input = element("input", [attribute("CHECKED", "", "checked")]);
    let foreign = element_named(name("br", "u", Scope::EMPTY), []);
    let body = element("body", [element("p", [link, element("BR", []), input, foreign])]);
    let settings = Settings { version: Some("5".into()), indent: None, ..encoded("US-ASCII") };
    assert_eq!(
        written(&settings, &element("html", [head, body])),
        "<!DOCTYPE html>\n<html>\n<HEAD>\n\
         <meta http-equiv=\"Content-Type\" content=\"text/html; charset=US-ASCII\">\n\
         <script>a < b && c</script>\n</HEAD>\n<body>\n\
         <p><a href=\"%C3%A9?a&amp;b\" title=\"<&#233;&{x}\"></a><BR><input CHECKED>\
         <br xmlns=\"u\"/></p>\n</body>\n</html>\n"
    );
}

#[test]
fn the_text_method_writes_only_text() {
    let content = [attribute("x", "", "1"), text("<&"), vec![Event::Comment("c".into())]];
    let settings = Settings { method: Some(Method::Text), ..Settings::default() };
    assert_eq!(written(&settings, &element("a", content)), "<&");
}

#[test]
fn encodings_never_substitute() {
    let bytes = |label, content| run(&encoded(label), &text(content)).unwrap().0;
    assert_eq!(bytes("ISO-8859-1", "é€"), b"\xE9&#8364;");
    assert_eq!(bytes("windows-1252", "é€"), b"\xE9\x80");
    assert_eq!(bytes("Shift_JIS", "あ¥"), b"\x82\xA0&#165;");
    assert_eq!(bytes("ISO-2022-JP", "あ"), b"\x1B$B$\"\x1B(B");
    assert_eq!(bytes("UTF-16", "é"), b"\xFF\xFE\xE9\0");
    assert_eq!(bytes("UTF-16BE", "😀"), b"\xD8\x3D\xDE\0");
    assert_eq!(Charset::named("Big-Deal").unwrap_err().kind(), ErrorKind::Usage);
    for (method, events) in [
        (Method::Xml, element("é", [])),
        (Method::Xml, element("a", [attribute("é", "", "")])),
        (Method::Xml, vec![Event::Comment("é".into())]),
        (Method::Xml, vec![Event::Instruction("é".into())]),
        (Method::Html, element("style", [text("é")])),
        (Method::Text, text("é")),
    ] {
        let settings = Settings { method: Some(method), ..encoded("US-ASCII") };
        let error = run(&settings, &events).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Record);
        assert!(error.message().contains("U+00E9"), "{error}");
    }
}

#[test]
fn long_text_is_not_held_and_a_full_writer_is_an_error() {
    let (settings, long) = (bare(), "aé".repeat(BLOCK_SIZE));
    let mut out = Vec::new();
    let mut serializer = Serializer::new(&settings, &mut out);
    serializer.text(&long).unwrap();
    assert!(serializer.buffer.len() < BLOCK_SIZE);
    serializer.finish().unwrap();
    assert!(out == long.as_bytes());
    let error = Serializer::new(&settings, &mut &mut [0; 8][..]).text(&long).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
}

#[test]
fn the_posture_is_the_same_between_records() {
    fn is_send(_: &impl Send) {}
    let settings = Settings { indent: Some(true), ..Settings::default() };
    let record = element_named(name("p:r", "u", Scope::EMPTY), [attribute("x", "v", "1")]);
    let mut out = Vec::new();
    let mut serializer = Serializer::new(&settings, &mut out);
    serializer.start(Name::new("a", "")).unwrap();
    let open = serializer.posture();
    record.iter().for_each(|event| send(&mut serializer, event).unwrap());
    let between = serializer.posture();
    record.iter().for_each(|event| send(&mut serializer, event).unwrap());
    assert!(serializer.is_in(&between) && !serializer.is_in(&open));
    is_send(&(serializer, between));
}
