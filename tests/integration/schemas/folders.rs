//! Schemas that are given together, and may have nothing to do with each other.

use xsluice::Schema;

use super::faults;

const XSI: &str = "xmlns:i='http://www.w3.org/2001/XMLSchema-instance'";
const NUMBER: &str = "<xs:simpleType name='T'><xs:restriction base='xs:int'/></xs:simpleType>";

/// Each file's text starts inside the start tag of `xs:schema`.
fn folder(files: &[(&str, String)]) -> xsluice::Result<Schema> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let text =
            format!("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema' {text}</xs:schema>");
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Schema::from_files([folder.path()])
}

#[test]
fn a_shared_name_means_what_the_elements_schema_reaches() {
    let globals = format!(">{NUMBER}<xs:attribute name='g' type='xs:int'/>");
    let schema = folder(&[
        ("a.xsd", globals.replace("int", "string") + "<xs:element name='A'/>"),
        ("b.xsd", "><xs:include schemaLocation='c.xsd'/><xs:element name='B'/>".into()),
        ("c.xsd", globals),
        ("d.xsd", "><xs:element name='D'/>".into()),
    ])
    .unwrap();
    let of = |root: &str, value: &str| {
        let typed = faults(&schema, &format!("<{root} {XSI} i:type='T'>{value}</{root}>"));
        [typed, faults(&schema, &format!("<{root} g='{value}'/>"))].concat()
    };
    assert_eq!([of("A", "x").len(), of("B", "1").len(), of("B", "x").len()], [0, 0, 2]);
    assert_eq!(of("D", "1").iter().filter(|own| own.contains("one in each of")).count(), 2);
}

#[test]
fn a_chameleon_may_use_its_includers_names() {
    let main = format!("targetNamespace='u'><xs:include schemaLocation='common.xsd'/>{NUMBER}");
    let with = |name: &str| {
        let common = format!("><xs:element name='X' type='{name}'/>");
        folder(&[("common.xsd", common), ("main.xsd", main.clone())])
    };
    let schema = with("T").unwrap();
    assert_eq!(faults(&schema, "<X xmlns='u'>1</X>"), [""; 0]);
    assert_eq!(faults(&schema, "<X xmlns='u'>x</X>").len(), 1);
    assert!(with("U").unwrap_err().message().contains("no type `U`"));
    assert_eq!(faults(&with("xs:int").unwrap(), "<X>1</X>"), [""; 0]);
}

#[test]
fn a_missing_file_is_not_made_up_for_by_an_unrelated_one() {
    let with = |location: &str| {
        let user =
            format!("><xs:include schemaLocation='{location}'/><xs:element name='Y' type='T'/>");
        folder(&[("a.xsd", format!(">{NUMBER}")), ("b.xsd", user)])
    };
    assert!(with("missing.xsd").unwrap_err().help().unwrap().contains("`missing.xsd`"));
    for location in ["Company.Schemas.Types", "https://example.com/types.xsd"] {
        assert_eq!(faults(&with(location).unwrap(), "<Y>x</Y>").len(), 1);
    }
}
