//! A survey to the text of a schema, with the annotations that BizTalk's editor writes.

use std::collections::HashSet;

use super::lines::{Dialect, Line};
use super::survey::{Kind, Survey};
use crate::scan::{is_name_char, is_name_start};
use crate::uris::{BIZTALK, XSD};
use crate::write::{attribute_value, unique_name};

/// What the schema is to say.
pub(super) struct Outline<'a> {
    pub root: &'a str,
    pub namespace: Option<&'a str>,
    pub codepage: u16,
    pub survey: &'a Survey<'a>,
    pub titles: Option<&'a Line>,
    /// One without a tag, or several with.
    pub kinds: &'a [Kind],
}

#[derive(Default)]
struct Xml {
    text: Vec<u8>,
    open: Vec<&'static str>,
}

type Attributes<'a> = Vec<(&'static str, &'a str)>;

impl Xml {
    fn tag(&mut self, name: &str, attributes: &[(&str, &str)], end: &str) {
        self.text.extend(format!("{}<{name}", "  ".repeat(self.open.len())).bytes());
        for (name, value) in attributes {
            self.text.extend(format!(" {name}").bytes());
            attribute_value(&mut self.text, value.as_bytes());
        }
        self.text.extend(end.bytes().chain([b'\n']));
    }

    fn open(&mut self, name: &'static str, attributes: &[(&str, &str)]) {
        self.tag(name, attributes, ">");
        self.open.push(name);
    }

    fn close(&mut self, count: usize) {
        for _ in 0..count {
            let name = self.open.pop().expect("it has been opened");
            self.tag(&format!("/{name}"), &[], ">");
        }
    }

    fn annotate(&mut self, infos: &[(&str, &[(&str, &str)])]) {
        self.open("xs:annotation", &[]);
        self.open("xs:appinfo", &[]);
        infos.iter().for_each(|(name, attributes)| self.tag(name, attributes, " />"));
        self.close(2);
    }

    /// Leaves three elements open.
    fn open_record(
        &mut self,
        element: &[(&str, &str)],
        mut info: Attributes<'_>,
        number: usize,
        group: (&'static str, &[(&str, &str)]),
    ) {
        let number = number.to_string();
        info.extend([
            ("preserve_delimiter_for_empty_data", "true"),
            ("suppress_trailing_delimiters", "false"),
        ]);
        self.open("xs:element", element);
        self.annotate(&[("b:recordInfo", &[&info[..], &[("sequence_number", &number)]].concat())]);
        self.open("xs:complexType", &[]);
        self.open(group.0, group.1);
        self.annotate(&[("b:groupInfo", &[("sequence_number", "0")])]);
    }
}

/// A delimiter's type and value.
fn spelled(delimiter: &str) -> (&'static str, String) {
    match delimiter.contains(|c: char| c.is_control() || c.is_whitespace()) {
        true => (
            "hex",
            delimiter
                .chars()
                .map(|c| format!("0x{:X}", u32::from(c)))
                .collect::<Vec<_>>()
                .join(" "),
        ),
        false => ("char", delimiter.to_owned()),
    }
}

fn delimited<'a>((kind, value): &'a (&'static str, String), order: &'static str) -> Attributes<'a> {
    vec![
        ("structure", "delimited"),
        ("child_delimiter_type", kind),
        ("child_delimiter", value),
        ("child_order", order),
    ]
}

/// An XML name that resembles `text`, or `fallback` if nothing of it is left.
pub(super) fn name_for(text: &str, fallback: &str) -> String {
    let words: Vec<_> =
        text.split(|c| c == ':' || !is_name_char(c)).filter(|word| !word.is_empty()).collect();
    match words.join("_") {
        name if name.is_empty() => fallback.to_owned(),
        name if name.starts_with(is_name_start) => name,
        name => format!("_{name}"),
    }
}

impl Outline<'_> {
    pub fn to_schema(&self) -> String {
        let Self { root, survey, .. } = *self;
        let mut xml = Xml { text: crate::write::DECLARATION.to_vec(), ..Xml::default() };
        let mut attributes = vec![("xmlns:xs", XSD), ("xmlns:b", BIZTALK)];
        attributes.extend(
            self.namespace.iter().flat_map(|&uri| [("xmlns", uri), ("targetNamespace", uri)]),
        );
        xml.open("xs:schema", &attributes);
        let ends_early = survey.has_short_lines.to_string();
        let editor = [
            (
                "xmlns:schemaEditorExtension",
                "http://schemas.microsoft.com/BizTalk/2003/SchemaEditorExtensions",
            ),
            ("namespaceAlias", "b"),
            ("extensionClass", "Microsoft.BizTalk.FlatFileExtension.FlatFileExtension"),
            ("standardName", "Flat File"),
        ];
        let info = [
            ("standard", "Flat File"),
            ("root_reference", root),
            ("codepage", &self.codepage.to_string()),
            ("default_pad_char", " "),
            ("pad_char_type", "char"),
            ("count_positions_by_byte", "false"),
            ("parser_optimization", "speed"),
            ("lookahead_depth", "3"),
            ("suppress_empty_nodes", "false"),
            ("generate_empty_nodes", "true"),
            ("allow_early_termination", &ends_early),
            ("early_terminate_optional_fields", &ends_early),
            ("allow_message_breakup_of_infix_root", "false"),
            ("compile_parse_tables", "false"),
        ];
        xml.annotate(&[("schemaEditorExtension:schemaInfo", &editor), ("b:schemaInfo", &info)]);

        let (line_end, order) =
            (spelled(survey.line_end), if survey.has_last_line_end { "postfix" } else { "infix" });
        let is_choice = self.kinds.len() > 1 && survey.is_interleaved;
        let group: (_, &[_]) = if is_choice {
            ("xs:choice", &[("maxOccurs", "unbounded")])
        } else {
            ("xs:sequence", &[])
        };
        xml.open_record(&[("name", root)], delimited(&line_end, order), 1, group);
        if let Some(titles) = self.titles {
            // As a tag, the row must be there to the letter, and gives no values.
            let info = vec![("tag_name", &*titles.text), ("structure", "delimited")];
            xml.open_record(&[("name", "Titles")], info, 1, ("xs:sequence", &[]));
            xml.close(3);
        }
        let mut taken = HashSet::new();
        for (kind, number) in self.kinds.iter().zip(1 + usize::from(self.titles.is_some())..) {
            let name = match kind.tag.starts_with(char::is_alphabetic) {
                true => name_for(&kind.tag, "Record"),
                false => name_for(&format!("Record{}", kind.tag), "Record"),
            };
            let name = unique_name(&name, &mut taken);
            let mut element = vec![("name", &*name)];
            element.extend(self.titles.map(|_| ("minOccurs", "0")));
            element.extend(
                (kind.tag.is_empty() || kind.count > 1 && !is_choice)
                    .then_some(("maxOccurs", "unbounded")),
            );
            self.write_kind(kind, &element, number, &mut xml);
        }
        xml.close(4);
        String::from_utf8(xml.text).expect("it is made of strings")
    }

    fn write_kind(&self, kind: &Kind, element: &[(&str, &str)], number: usize, xml: &mut Xml) {
        let (tag, spelling);
        let info = match self.survey.dialect {
            Dialect::Positional(_) => vec![("structure", "positional")],
            Dialect::Delimited { separator, .. } => {
                // The separator keeps a tag from matching the start of a longer one.
                let starts_another =
                    |other: &Kind| other.tag != kind.tag && other.tag.starts_with(&kind.tag);
                let takes_separator =
                    !kind.columns.is_empty() && self.kinds.iter().any(starts_another);
                tag = format!("{}{}", kind.tag, if takes_separator { separator } else { "" });
                spelling = spelled(separator);
                let mut info = delimited(
                    &spelling,
                    if tag.is_empty() || takes_separator { "infix" } else { "prefix" },
                );
                info.extend((!tag.is_empty()).then_some(("tag_name", &*tag)));
                info
            }
        };
        xml.open_record(element, info, number, ("xs:sequence", &[]));
        let (mut taken, titles) =
            (HashSet::new(), self.titles.filter(|_| !self.survey.has_caption()));
        for (index, column) in kind.columns.iter().enumerate() {
            let title =
                titles.and_then(|titles| titles.cells.get(index)).map_or("", |cell| &cell.value);
            let name = unique_name(&name_for(title, &format!("Field{}", index + 1)), &mut taken);
            let (of_type, format) = column.of_type();
            let of_type = format!("xs:{of_type}");
            let mut element = vec![("name", &*name), ("type", &of_type)];
            element.extend((column.count < kind.count).then_some(("minOccurs", "0")));
            let side = if column.is_right_justified() { "right" } else { "left" };
            let mut info = vec![("justification", side.to_owned())];
            match self.survey.dialect {
                Dialect::Positional(widths) => info.extend([
                    ("pos_offset", "0".to_owned()),
                    ("pos_length", widths[index].to_string()),
                ]),
                Dialect::Delimited { quote: Some(quote), .. } if column.is_quoted => {
                    info.extend([
                        ("wrap_char_type", "char".to_owned()),
                        ("wrap_char", quote.to_string()),
                    ]);
                }
                Dialect::Delimited { .. } => {}
            }
            info.extend(format.map(|format| ("datetime_format", format.to_owned())));
            info.push(("sequence_number", (index + 1).to_string()));
            xml.open("xs:element", &element);
            xml.annotate(&[(
                "b:fieldInfo",
                &info.iter().map(|(name, value)| (*name, &**value)).collect::<Vec<_>>(),
            )]);
            xml.close(1);
        }
        xml.close(3);
    }
}
