//! Random schemas and data. The text and the XML are made side by side, without the crate.

use fastrand::Rng;

use super::shorthand::*;

/// A record's delimiter is one of those of its depth.
const DELIMITERS: [&[&str]; 3] = [&[",", ";", "\t", "||", "§"], &["^", "::"], &["/"]];
const REPEATING: &str = "~";
const ESCAPE: char = '?';

struct Node {
    name: String,
    /// The most occurrences. More than one is unbounded in the schema.
    most: usize,
    shape: Shape,
}

enum Shape {
    Field(Field),
    Delimited { tag: String, delimiter: &'static str, order: &'static str, children: Vec<Node> },
    Positional { tag: String, children: Vec<Node> },
}

struct Field {
    is_attribute: bool,
    is_right: bool,
    is_date: bool,
    is_wrapped: bool,
    pad: char,
    /// The gap and the width, or else the least length.
    size: Result<(usize, usize), usize>,
    /// The delimiters of the records around it.
    around: Vec<&'static str>,
}

struct Case {
    rng: Rng,
    names: usize,
    escapes: bool,
    counts_bytes: bool,
    is_latin: bool,
}

impl Case {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn node(&mut self, most: usize, shape: Shape) -> Node {
        self.names += 1;
        Node { name: format!("n{}", self.names), most, shape }
    }

    fn field(
        &mut self,
        around: &[&'static str],
        position: Option<(usize, usize)>,
        most: usize,
    ) -> Node {
        let field = Field {
            is_attribute: most == 1 && self.rng.u8(..4) == 0,
            is_right: self.rng.bool(),
            is_date: position.is_none_or(|(_, width)| width >= 8) && self.rng.u8(..6) == 0,
            is_wrapped: position.is_none() && self.rng.u8(..3) == 0,
            pad: self.pick(&[' ', ' ', '*', '_']),
            size: position.ok_or(self.pick(&[0, 0, 0, 5])),
            around: around.to_vec(),
        };
        self.node(most, Shape::Field(field))
    }

    fn positional(&mut self, tag: String, depth: usize, most: usize) -> Node {
        let mut children = Vec::new();
        for index in 0..self.rng.usize(1..5) {
            let gap = if index == 0 { tag.len() } else { 0 } + self.pick(&[0, 0, 2]);
            children.push(match self.rng.u8(..5) {
                0 if index > 0 && depth < 2 => self.positional(String::new(), depth + 1, 1),
                _ => {
                    let width = self.rng.usize(1..12);
                    self.field(&[], Some((gap, width)), 1)
                }
            });
        }
        self.node(most, Shape::Positional { tag, children })
    }

    fn delimited(&mut self, tag: String, around: &[&'static str], most: usize) -> Node {
        let (delimiter, order) =
            (self.pick(DELIMITERS[around.len()]), self.pick(&["prefix", "infix", "postfix"]));
        let around = [around, &[delimiter]].concat();
        let mut children = Vec::new();
        for _ in 0..self.rng.usize(2..6) {
            children.push(match self.rng.u8(..8) {
                0 if around.len() < DELIMITERS.len() => self.delimited(String::new(), &around, 1),
                1 if around.len() == 1 => self.field(&around, None, 3),
                2 if around.len() == 1 => self.positional(String::new(), 1, 1),
                _ => self.field(&around, None, 1),
            });
        }
        self.node(most, Shape::Delimited { tag, delimiter, order, children })
    }

    fn root(&mut self) -> Node {
        let (kinds, mut children) = (self.rng.usize(1..4), Vec::new());
        for kind in 0..kinds {
            let tag = if kinds > 1 || self.rng.bool() { format!("T{kind}") } else { String::new() };
            let most = self.pick(&[1, 4, 4]);
            children.push(if self.rng.u8(..3) == 0 {
                self.positional(tag, 0, most)
            } else {
                self.delimited(tag, &[], most)
            });
        }
        let (delimiter, order) = (self.pick(&["\r\n", "\n"]), self.pick(&["postfix", "infix"]));
        self.node(1, Shape::Delimited { tag: String::new(), delimiter, order, children })
    }

    fn declare(&self, Node { name, most, shape }: &Node, number: usize, depth: usize) -> String {
        let (own, mut info) =
            (if *most > 1 { MANY } else { "" }, format!("sequence_number='{number}'"));
        let (Shape::Delimited { tag, children, .. } | Shape::Positional { tag, children }) = shape
        else {
            let Shape::Field(rules) = shape else { unreachable!() };
            let side = if rules.is_right { "right" } else { "left" };
            info +=
                &format!(" justification='{side}' pad_char_type='char' pad_char='{}' ", rules.pad);
            info += &match rules.size {
                Ok((gap, width)) => format!("pos_offset='{gap}' pos_length='{width}' "),
                Err(least) => format!("min_length_with_pad='{least}' "),
            };
            info += if rules.is_wrapped { QUOTED } else { "" };
            info += if rules.is_date { " datetime_format='ddMMyyyy'" } else { "" };
            let own = format!("{own} {}", if rules.is_date { "type='xs:date'" } else { "" });
            return if rules.is_attribute {
                attribute(name, &own, &info)
            } else {
                field(name, &own, &info)
            };
        };
        info += &format!(" tag_name='{tag}' ");
        if let Shape::Delimited { delimiter, order, .. } = shape {
            let hex: Vec<_> = delimiter.chars().map(|c| format!("0x{:X}", u32::from(c))).collect();
            info += &format!(
                "child_delimiter_type='hex' child_delimiter='{}' child_order='{order}'",
                hex.join(" ")
            );
            if depth == 1 {
                info +=
                    &format!(" repeating_delimiter_type='char' repeating_delimiter='{REPEATING}'");
            }
            if self.escapes {
                info += &format!(" escape_char_type='char' escape_char='{ESCAPE}'");
            }
        } else {
            info += POSITIONAL;
        }
        let children: Vec<_> =
            children.iter().zip(1..).map(|(child, n)| self.declare(child, n, depth + 1)).collect();
        record(name, own, &info, &children)
    }

    fn width(&self, text: &str) -> usize {
        if self.counts_bytes && !self.is_latin { text.len() } else { text.chars().count() }
    }

    /// A value, and its text in the file.
    fn value(&mut self, field: &Field) -> (String, String) {
        let (mut value, mut text) = (String::new(), String::new());
        if field.is_date {
            let (year, month, day) =
                (self.rng.u32(1900..2100), self.rng.u32(1..13), self.rng.u32(1..29));
            (value, text) =
                (format!("{year}-{month:02}-{day:02}"), format!("{day:02}{month:02}{year}"));
        }
        let mut pieces =
            vec!["a", "b", "7", "x y", "é", "&", "<", "'", if self.is_latin { "ÿ" } else { "漢" }];
        if field.is_wrapped {
            pieces.extend(field.around.iter().chain(&["\"", "\n", REPEATING]));
        }
        if self.escapes && field.size.is_err() {
            pieces.extend(["?", "\n"]);
        }
        for _ in 0..if field.is_date { 0 } else { self.rng.usize(..5) } {
            let piece = self.pick(&pieces);
            if field.size.is_ok_and(|(_, width)| self.width(&value) + self.width(piece) > width) {
                break;
            }
            match piece {
                "\"" => text.push(if self.escapes { ESCAPE } else { '"' }),
                "?" => text.push(ESCAPE),
                "\n" if !field.is_wrapped => text.push(ESCAPE),
                _ => {}
            }
            (value, text) = (value + piece, text + piece);
        }
        let data = if field.is_date { &text } else { &value };
        let (gap, spare) = match field.size {
            Ok((gap, width)) => (gap, width - self.width(data)),
            Err(least) => (0, least.saturating_sub(data.chars().count())),
        };
        let (padding, wrap) =
            (field.pad.to_string().repeat(spare), if field.is_wrapped { "\"" } else { "" });
        let padded = if field.is_right { padding + &text } else { text + &padding };
        (value, format!("{}{wrap}{padded}{wrap}", " ".repeat(gap)))
    }

    /// One occurrence, as XML and as text.
    fn instance(&mut self, Node { name, shape, .. }: &Node, depth: usize) -> (String, String) {
        let (Shape::Delimited { tag, children, .. } | Shape::Positional { tag, children }) = shape
        else {
            let Shape::Field(field) = shape else { unreachable!() };
            let (value, text) = self.value(field);
            let value = value.replace('&', "&amp;").replace('<', "&lt;").replace('\n', "&#10;");
            return match field.is_attribute {
                true => (
                    format!(" {name}=\"{}\"", value.replace('"', "&quot;").replace('\t', "&#9;")),
                    text,
                ),
                false => (format!("<{name}>{value}</{name}>"), text),
            };
        };
        let (mut attributes, mut content, mut texts) = (String::new(), String::new(), Vec::new());
        for child in children {
            let (xml, all): (String, Vec<_>) = (0..self.rng.usize(1..=child.most))
                .map(|_| self.instance(child, depth + 1))
                .unzip();
            *if xml.starts_with('<') { &mut content } else { &mut attributes } += &xml;
            if depth == 0 { texts.extend(all) } else { texts.push(all.join(REPEATING)) }
        }
        let text = match shape {
            Shape::Delimited { delimiter, order, .. } => {
                let at = |place| if *order == place { *delimiter } else { "" };
                format!("{tag}{}{}{}", at("prefix"), texts.join(delimiter), at("postfix"))
            }
            _ => format!("{tag}{}", &texts.concat()[tag.len()..]),
        };
        (format!("<{name}{attributes}>{content}</{name}>"), text)
    }
}

#[test]
fn random_files_and_their_xml_give_each_other() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let mut case = Case {
            escapes: rng.bool(),
            counts_bytes: rng.bool(),
            is_latin: rng.u8(..4) == 0,
            names: 0,
            rng,
        };
        let root = case.root();
        let (page, mode) =
            (if case.is_latin { 28591 } else { 65001 }, case.pick(&["speed", "complexity"]));
        let info = format!(
            "codepage='{page}' count_positions_by_byte='{}' parser_optimization='{mode}'",
            case.counts_bytes
        );
        let declared = case.declare(&root, 1, 0);
        let (schema, format) = (schema(&info, &declared), format(&info, &declared));
        for _ in 0..3 {
            let (xml, text) = case.instance(&root, 0);
            // Blank lines at the end of a file are no records.
            if text
                .trim_end_matches(['\r', '\n'])
                .rsplit('\n')
                .next()
                .is_some_and(|last| last.trim().is_empty())
            {
                continue;
            }
            let bytes: Vec<u8> = if case.is_latin {
                text.chars().map(|c| c as u8).collect()
            } else {
                text.clone().into()
            };
            let failed = |what: &dyn std::fmt::Debug| {
                format!("seed {seed}: {what:?}\n{text:?}\n{xml}\n{info}\n{declared}")
            };
            let written = write(&format, &xml).unwrap_or_else(|error| panic!("{}", failed(&error)));
            assert!(written == bytes, "{}", failed(&String::from_utf8_lossy(&written)));
            let parsed =
                parse(&format, &bytes).unwrap_or_else(|error| panic!("{}", failed(&error)));
            assert!(parsed.trim_end() == xml, "{}", failed(&parsed));
            assert_valid(&schema, &parsed);
        }
    }
}
