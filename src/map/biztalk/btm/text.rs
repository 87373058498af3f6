//! XSLT instructions, and their text with the part of the map that each line comes from.

use std::fmt::Write;

use super::element::Part;
use super::tree::Id;
use crate::write::attribute_text;

#[derive(Clone)]
pub(super) enum Xslt {
    /// A name, its attributes as they are written, and its content.
    Element(String, String, Vec<Xslt>),
    /// `xsl:for-each` over a source node, by a path.
    Loop(Id, String, Vec<Xslt>),
    /// One line that the compiler made for a functoid.
    Line(String, Part),
    /// A functoid's own script.
    Script(String, Part),
    Text(String),
}

pub(super) fn escape(text: &str) -> String {
    let mut escaped = Vec::new();
    attribute_text(&mut escaped, text.as_bytes());
    String::from_utf8_lossy(&escaped).into_owned()
}

/// An XPath expression for any string.
pub(super) fn literal(text: &str) -> String {
    match (text.contains('\''), text.contains('"')) {
        (false, _) => format!("'{text}'"),
        (_, false) => format!("\"{text}\""),
        _ => format!("concat('{}')", text.replace('\'', "', \"'\", '")),
    }
}

impl Xslt {
    pub fn instruction(name: &str, attributes: &[(&str, &str)], content: Vec<Self>) -> Self {
        let written =
            attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", escape(value)));
        Self::Element(format!("xsl:{name}"), written.collect(), content)
    }

    pub fn select(name: &str, expression: &str) -> Self {
        Self::instruction(name, &[("select", expression)], Vec::new())
    }

    pub fn when(test: &str, content: Vec<Self>) -> Self {
        Self::instruction("if", &[("test", test)], content)
    }

    pub fn is_for_attributes(&self) -> bool {
        match self {
            Self::Element(name, ..) if name == "xsl:attribute" => true,
            Self::Element(name, ..) if name != "xsl:if" => false,
            Self::Element(.., content) | Self::Loop(.., content) => {
                content.iter().all(Self::is_for_attributes)
            }
            Self::Line(..) => true,
            Self::Script(..) | Self::Text(_) => false,
        }
    }

    pub fn variable(name: &str, expression: &str, part: &Part) -> Self {
        let line = format!(r#"<xsl:variable name="{name}" select="{}"/>"#, escape(expression));
        Self::Line(line, part.clone())
    }
}

#[derive(Default)]
pub(super) struct Text {
    pub text: String,
    lines: u64,
    /// The first and last line of each, and whether they are a script's.
    origins: Vec<(u64, u64, bool, Part)>,
}

impl Text {
    pub fn line(&mut self, depth: usize, line: &str) {
        _ = writeln!(self.text, "{:1$}{line}", "", 2 * depth);
        self.lines += 1 + line.matches('\n').count() as u64;
    }

    pub fn write(&mut self, depth: usize, xslt: &Xslt) {
        let first = self.lines + 1;
        match xslt {
            Xslt::Element(name, attributes, content) => {
                self.element(depth, name, attributes, content)
            }
            Xslt::Loop(_, path, content) => {
                self.element(
                    depth,
                    "xsl:for-each",
                    &format!(" select=\"{}\"", escape(path)),
                    content,
                );
            }
            Xslt::Text(text) => self.line(depth, &format!("<xsl:text>{}</xsl:text>", escape(text))),
            Xslt::Line(line, part) => {
                self.line(depth, line);
                self.origins.push((first, self.lines, false, part.clone()));
            }
            Xslt::Script(text, part) => {
                self.line(0, &text.replace("\r\n", "\n").replace('\r', "\n"));
                self.origins.push((first, self.lines, true, part.clone()));
            }
        }
    }

    fn element(&mut self, depth: usize, name: &str, attributes: &str, content: &[Xslt]) {
        if content.is_empty() {
            return self.line(depth, &format!("<{name}{attributes}/>"));
        }
        self.line(depth, &format!("<{name}{attributes}>"));
        content.iter().for_each(|own| self.write(depth + 1, own));
        self.line(depth, &format!("</{name}>"));
    }

    /// The functoid that a line comes from, and which line of its script that is.
    pub fn origin(&self, line: u64) -> Option<(&Part, Option<u64>)> {
        let (first, _, is_script, part) =
            self.origins.iter().find(|it| (it.0..=it.1).contains(&line))?;
        Some((part, is_script.then(|| line - first + 1)))
    }
}
