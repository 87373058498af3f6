//! Builds small schemas, and gives results in short.

mod long;
mod shapes;

use crate::error::{Error, Result};
use crate::flat::{FlatFile, Receiver};
use crate::input::{Input, Reading};
use crate::schema::Schema;

const LINES: &str = "child_delimiter_type='hex' child_delimiter='0xD 0xA' child_order='postfix'";
const QUOTED: &str = "wrap_char_type='hex' wrap_char='0x22'";
const MANY: &str = "maxOccurs='unbounded'";
const OPTIONAL: &str = "minOccurs='0'";

fn by(delimiter: &str) -> String {
    format!("child_delimiter_type='char' child_delimiter='{delimiter}'")
}

fn tagged(tag: &str) -> String {
    format!("tag_name='{tag}' {}", by(","))
}

fn note(kind: &str, info: &str) -> String {
    format!("<xs:annotation><xs:appinfo><b:{kind}Info {info}/></xs:appinfo></xs:annotation>")
}

fn field(name: &str, own: &str, info: &str) -> String {
    let of_type = if own.contains("type=") { "" } else { "type='xs:string'" };
    format!("<xs:element name='{name}' {of_type} {own}>{}</xs:element>", note("field", info))
}

fn fields(names: &str) -> String {
    names.split(' ').map(|name| field(name, "", "")).collect()
}

fn record(name: &str, own: &str, info: &str, children: &str) -> String {
    let (elements, attributes) = children.split_at(
        children
            .find("<xs:attribute")
            .filter(|_| children.ends_with("attribute>"))
            .unwrap_or(children.len()),
    );
    let content = format!(
        "<xs:complexType><xs:sequence>{elements}</xs:sequence>{attributes}</xs:complexType>"
    );
    format!("<xs:element name='{name}' {own}>{}{content}</xs:element>", note("record", info))
}

fn schema(info: &str, root: &str) -> Schema {
    let text = format!(
        "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema' \
         xmlns:b='http://schemas.microsoft.com/BizTalk/2003'>{}{root}</xs:schema>",
        note("schema", &format!("standard='Flat File' {info}"))
    );
    Schema::from_bytes("s.xsd", text.as_bytes()).unwrap()
}

fn format(info: &str, root: &str) -> FlatFile {
    FlatFile::new(&schema(info, root)).unwrap()
}

/// A root `R` of lines.
fn lines(children: &str) -> FlatFile {
    format("", &record("R", "", LINES, children))
}

#[derive(Default, PartialEq, Debug)]
struct Got {
    xml: String,
    header: String,
    skips: bool,
    bad: Vec<(String, u64)>,
}

impl Receiver for Got {
    fn header(&mut self, xml: &[u8], _: &[u8]) -> Result<()> {
        self.header = String::from_utf8(xml.to_vec()).unwrap();
        Ok(())
    }

    fn xml(&mut self, bytes: &[u8]) -> Result<()> {
        self.xml.push_str(str::from_utf8(bytes).unwrap());
        Ok(())
    }

    fn skips_bad_lines(&self) -> bool {
        self.skips
    }

    fn bad_line(&mut self, line: &[u8], error: Error) -> Result<()> {
        self.bad
            .push((String::from_utf8_lossy(line).trim_end().into(), error.place().unwrap().line));
        Ok(())
    }
}

fn run(format: &FlatFile, text: &[u8], threads: usize, skips: bool) -> Result<Got> {
    let mut got = Got { skips, ..Got::default() };
    let reading = Reading { threads, ..Reading::plain() };
    format.read(Input::bytes("in", text), &reading, &mut got).map(|_| got)
}

/// `<a>1</a>` is written `a(1)`.
fn short(xml: &str) -> String {
    let piece = |piece: &str| match piece.split_once('>') {
        Some((tag, text)) if tag.starts_with('/') => format!("){text}"),
        Some((tag, text)) => format!("{tag}({text}"),
        None => String::new(),
    };
    xml.trim_end().split('<').map(piece).collect()
}

#[track_caller]
fn parsed(format: &FlatFile, text: impl AsRef<[u8]>) -> String {
    short(&run(format, text.as_ref(), 1, false).unwrap_or_else(|error| panic!("{error}")).xml)
}

#[track_caller]
fn refused(format: &FlatFile, text: impl AsRef<[u8]>) -> String {
    let error = run(format, text.as_ref(), 1, false).unwrap_err();
    assert!(error.blames_input());
    let place = error.place().unwrap();
    format!("{}:{}: {} | {}", place.line, place.column, error.message(), error.help().unwrap_or(""))
}
