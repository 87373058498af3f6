//! Flat-file schemas in a few words each.

use xsluice::{FlatFile, Input, Result, Schema};

pub const LINES: &str =
    "child_delimiter_type='hex' child_delimiter='0xD 0xA' child_order='postfix'";
pub const MANY: &str = "maxOccurs='unbounded'";
pub const OPTIONAL: &str = "minOccurs='0'";
pub const POSITIONAL: &str = "structure='positional'";
pub const QUOTED: &str = "wrap_char_type='char' wrap_char='\"'";

fn annotation(kind: &str, info: &str) -> String {
    format!("<xs:annotation><xs:appinfo><b:{kind}Info {info}/></xs:appinfo></xs:annotation>")
}

pub fn xsd(info: &str, root: &str) -> String {
    let info = annotation("schema", &format!("standard='Flat File' {info}"));
    format!(
        "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema' \
         xmlns:b='http://schemas.microsoft.com/BizTalk/2003'>{info}{root}</xs:schema>"
    )
}

pub fn schema(info: &str, root: &str) -> Schema {
    Schema::from_bytes("flat.xsd", xsd(info, root).as_bytes()).unwrap()
}

pub fn format(info: &str, root: &str) -> FlatFile {
    FlatFile::new(&schema(info, root)).unwrap()
}

pub fn by(delimiter: &str, order: &str) -> String {
    format!("child_delimiter_type='char' child_delimiter='{delimiter}' child_order='{order}'")
}

/// `own` has the element's attributes, and `info` those of its annotation.
pub fn record(name: &str, own: &str, info: &str, children: &[String]) -> String {
    let (attributes, elements): (Vec<&str>, Vec<&str>) =
        children.iter().map(String::as_str).partition(|child| child.starts_with("<xs:attribute"));
    let (info, attributes, elements) =
        (annotation("record", info), attributes.concat(), elements.concat());
    format!(
        "<xs:element name='{name}' {own}>{info}<xs:complexType>\
         <xs:sequence>{elements}</xs:sequence>{attributes}</xs:complexType></xs:element>"
    )
}

pub fn field(name: &str, own: &str, info: &str) -> String {
    let of_type = if own.contains("type=") { "" } else { "type='xs:string'" };
    format!("<xs:element name='{name}' {of_type} {own}>{}</xs:element>", annotation("field", info))
}

pub fn attribute(name: &str, own: &str, info: &str) -> String {
    field(name, own, info).replace("xs:element", "xs:attribute")
}

pub fn fields(names: &str) -> Vec<String> {
    names.split(' ').map(|name| field(name, "", "")).collect()
}

pub fn write(format: &FlatFile, xml: &str) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    format.write(Input::bytes("in.xml", xml.as_bytes()), &mut text).map(|_| text)
}

pub fn parse(format: &FlatFile, text: &[u8]) -> Result<String> {
    let mut xml = Vec::new();
    format.parse(Input::bytes("in.txt", text), &mut xml).map(|_| String::from_utf8(xml).unwrap())
}

/// Each line of `xml` is a document.
#[track_caller]
pub fn assert_valid(schema: &Schema, xml: &str) {
    let router = xsluice::Router::builder().validate(schema.clone()).build().unwrap();
    let report = router
        .job(xml.lines().map(|line| Input::bytes("parsed", line.as_bytes())))
        .check()
        .unwrap();
    assert!(report.failures.is_empty(), "{:?}", report.failures);
}
