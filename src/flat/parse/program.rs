//! A grammar with all that the parser would otherwise work out for each record.

use crate::flat::grammar::{self, Grammar, Node, Order, Role, Structure};
use crate::scan::ByteSet;
use crate::write;

pub(in crate::flat) struct Program<'g> {
    pub grammar: &'g Grammar,
    pub(super) root: Step<'g>,
    /// The bytes at which a field may end, or that cannot be copied as they are.
    pub(super) special: ByteSet,
    /// Whether another document may follow the first.
    pub(super) debatches: bool,
}

pub(super) struct Step<'g> {
    pub node: &'g Node,
    /// The record that it is in, or is.
    pub record: &'g Node,
    pub min: u32,
    pub max: u32,
    pub kind: Kind<'g>,
    pub stops: Vec<Delimiter>,
    /// Whether what precedes its next occurrence may be written out, with no attribute to come.
    pub streams: bool,
    /// Whether it is inside a record or group that repeats.
    pub is_enclosed: bool,
    /// Whether a tagged record must still come after it, among the same children.
    pub awaits_tag: bool,
}

pub(super) enum Kind<'g> {
    Field(Box<Field<'g>>),
    Record(Box<Record<'g>>),
    Sequence(Vec<Step<'g>>),
    Choice(Vec<Step<'g>>),
}

pub(super) struct Field<'g> {
    pub rules: &'g grammar::Field,
    pub open: Markup,
    pub close: Markup,
    /// The bytes that end it, whatever follows them.
    pub ends_at: [bool; 256],
    /// A last or first byte that may be padding. No byte of UTF-8 is `0xFF`.
    pub pad: u8,
    /// Whether a value with nothing special in it is copied as it is.
    pub is_plain: bool,
    /// Its wrap character, if what is inside that is never trimmed or converted.
    pub simple_wrap: Option<u8>,
    pub omits_empty: bool,
    pub is_last: bool,
}

pub(super) struct Record<'g> {
    pub tag: Option<Delimiter>,
    /// Set if it is positional.
    pub tag_offset: Option<usize>,
    pub open: Markup,
    pub close: Markup,
    pub has_attributes: bool,
    pub delimiter: Option<Delimiter>,
    pub repeating: Option<Delimiter>,
    /// Outer delimiters that begin with its own, and are longer.
    pub rivals: Vec<Delimiter>,
    pub order: Order,
    /// Whether its children are lines, and if so whether empty ones between them mean nothing.
    pub has_lines: bool,
    pub skips_empty_lines: bool,
    /// Whether its first line is a field, so that an empty one is a value.
    pub opens_with_field: bool,
    /// Whether a required field needs nothing but the delimiter before it.
    pub is_simple: bool,
    /// Its delimiter, if a line of only that and spaces could be no valid record.
    pub filler: Option<u8>,
    /// Whether required fields may be missing from its end.
    pub may_stop_short: bool,
    pub children: Vec<Step<'g>>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Delimiter {
    Byte(u8),
    LineEnd,
    /// In which a line feed is any line end.
    Text(Box<[u8]>),
}

/// Bytes to write, with a copy of a fixed size if they are few.
pub(super) struct Markup {
    short: [u8; 32],
    all: Box<[u8]>,
}

impl Markup {
    fn new(all: Vec<u8>) -> Self {
        Self { short: std::array::from_fn(|at| all.get(at).copied().unwrap_or(0)), all: all.into() }
    }

    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        if self.all.len() > self.short.len() {
            return out.extend_from_slice(&self.all);
        }
        let end = out.len() + self.all.len();
        out.extend_from_slice(&self.short);
        out.truncate(end);
    }
}

impl Delimiter {
    fn new(text: &str) -> Self {
        match text.replace("\r\n", "\n").replace('\r', "\n").as_bytes() {
            b"\n" => Self::LineEnd,
            [byte] => Self::Byte(*byte),
            bytes => Self::Text(bytes.into()),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Byte(byte) => std::slice::from_ref(byte),
            Self::LineEnd => b"\n",
            Self::Text(bytes) => bytes,
        }
    }
}

impl<'g> Step<'g> {
    pub fn children(&self) -> &[Self] {
        match &self.kind {
            Kind::Field(_) => &[],
            Kind::Record(record) => &record.children,
            Kind::Sequence(children) | Kind::Choice(children) => children,
        }
    }

    pub fn as_record(&self) -> Option<&Record<'g>> {
        if let Kind::Record(record) = &self.kind { Some(record) } else { None }
    }

    /// Whether it is a record with no lines inside it.
    pub fn is_line(&self) -> bool {
        fn has_lines(step: &Step<'_>) -> bool {
            step.as_record().is_some_and(|own| own.has_lines)
                || step.children().iter().any(has_lines)
        }
        self.as_record().is_some() && !has_lines(self)
    }

    /// It, its first child, and so on.
    pub fn openers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |step| step.children().first())
    }
}

impl<'g> Program<'g> {
    pub fn new(grammar: &'g Grammar) -> Self {
        let mut special = ByteSet::default();
        // U+FFFE and U+FFFF, which XML cannot carry, begin with 0xEF.
        (0..b' ').chain(*b"<>&\"\xEF").for_each(|byte| special.insert(byte));
        for node in grammar.root.walk() {
            node.stops.iter().for_each(|stop| special.insert(stop.0.as_bytes()[0]));
            if let Role::Field(field) = &node.role {
                let characters = field.wrap.into_iter().chain(field.escape);
                characters.for_each(|own| special.insert(own.to_string().as_bytes()[0]));
            }
        }
        let debatches = debatches(&grammar.root);
        let root = &grammar.root;
        let around = Around {
            grammar,
            record: root,
            uri: "",
            outer: &[],
            streams: true,
            is_enclosed: debatches,
        };
        Self { grammar, root: step(root, around, true), special, debatches }
    }
}

/// A root with an endless child is the whole file, unless a tag shows where the next one starts.
/// Otherwise a bad line could be read as the first of a new document.
fn debatches(root: &Node) -> bool {
    fn is_endless(node: &Node) -> bool {
        let is_line = |own: &grammar::Delimiter| own.0.contains(['\r', '\n']);
        let has_lines = node.delimiters().any(is_line);
        let inner = node.children().iter();
        inner.clone().any(|child| child.max == u32::MAX && (has_lines || node.local.is_empty()))
            || inner.clone().any(is_endless)
    }
    let openers = std::iter::successors(Some(root), |node| node.children().first());
    let mut openers = openers.take_while(|node| node.max == 1);

    let repeats_records =
        |node: &Node| node.max == u32::MAX && !matches!(node.role, Role::Field(_));
    !is_endless(root) && !root.children().iter().any(repeats_records)
        || openers.any(|node| node.tag().is_some())
}

#[derive(Clone, Copy)]
struct Around<'g, 'a> {
    grammar: &'g Grammar,
    record: &'g Node,
    /// The default namespace.
    uri: &'g str,
    outer: &'a [Delimiter],
    streams: bool,
    is_enclosed: bool,
}

fn step<'g>(node: &'g Node, around: Around<'g, '_>, is_last: bool) -> Step<'g> {
    let stops: Vec<_> = node.stops.iter().map(|stop| Delimiter::new(&stop.0)).collect();
    let inside = Around { is_enclosed: around.is_enclosed || node.max > 1, ..around };
    let kind = match &node.role {
        Role::Field(rules) => Kind::Field(Box::new(field(node, rules, &stops, around, is_last))),
        Role::Record(own) => Kind::Record(Box::new(record(node, own, inside))),
        Role::Sequence(children) => Kind::Sequence(steps(children, inside)),
        Role::Choice(children) => {
            Kind::Choice(children.iter().map(|child| step(child, inside, is_last)).collect())
        }
    };
    let Around { record, streams, is_enclosed, .. } = around;
    Step {
        node,
        record,
        min: node.min,
        max: node.max,
        kind,
        stops,
        streams,
        is_enclosed,
        awaits_tag: false,
    }
}

fn steps<'g>(nodes: &'g [Node], around: Around<'g, '_>) -> Vec<Step<'g>> {
    let last_attribute = nodes.iter().rposition(Node::is_attribute);
    let last_tag = nodes.iter().rposition(|node| node.min > 0 && node.tag().is_some());
    let each = nodes.iter().enumerate().map(|(index, node)| {
        let streams = around.streams && last_attribute.is_none_or(|last| last < index);
        let awaits_tag = last_tag.is_some_and(|last| index < last);
        Step { awaits_tag, ..step(node, Around { streams, ..around }, index + 1 == nodes.len()) }
    });
    each.collect()
}

/// Without its `>`.
fn start_tag(node: &Node, default: &str) -> Vec<u8> {
    let mut tag = format!("<{}", node.local).into_bytes();
    if *node.uri != *default {
        write::declaration(&mut tag, b"", node.uri.as_bytes());
    }
    tag
}

fn field<'g>(
    node: &Node,
    rules: &'g grammar::Field,
    stops: &[Delimiter],
    around: Around<'g, '_>,
    is_last: bool,
) -> Field<'g> {
    let (mut open, mut close) = (Vec::new(), b"\"".to_vec());
    if !rules.is_attribute {
        open = [start_tag(node, around.uri), b">".to_vec()].concat();
        close = format!("</{}>", node.local).into_bytes();
    } else if node.uri.is_empty() {
        open.extend(format!(" {}=\"", node.local).bytes());
    } else if *node.uri == *crate::scan::XML_URI {
        open.extend(format!(" xml:{}=\"", node.local).bytes());
    } else {
        let prefix = format!("ns{}", node.number);
        write::declaration(&mut open, prefix.as_bytes(), node.uri.as_bytes());
        open.extend(format!(" {prefix}:{}=\"", node.local).bytes());
    }
    let ends_at: [bool; 256] = std::array::from_fn(|byte| {
        let is_line_end = matches!(byte as u8, b'\r' | b'\n');
        stops.contains(&if is_line_end { Delimiter::LineEnd } else { Delimiter::Byte(byte as u8) })
    });
    let is_kept = rules.date.is_none()
        && rules.min_length == 0
        && rules.pad.is_none_or(|pad| pad == ' ')
        && !matches!(rules.escape, Some(',' | ';' | '|'));
    let is_optional = (node.min, node.max) == (0, 1);
    Field {
        rules,
        open: Markup::new(open),
        close: Markup::new(close),
        ends_at,
        pad: rules.pad.filter(char::is_ascii).map_or(0xFF, |pad| pad as u8),
        is_plain: rules.date.is_none() && rules.pad.is_none_or(|pad| pad.is_ascii()),
        simple_wrap: rules
            .wrap
            .filter(|wrap| is_kept && wrap.is_ascii_graphic() && !ends_at[*wrap as usize])
            .map(|wrap| wrap as u8),
        // An empty number or date would not be valid.
        omits_empty: around.grammar.suppress_empty_nodes || is_optional && !rules.is_text,
        is_last,
    }
}

fn record<'g>(node: &'g Node, own: &'g grammar::Record, around: Around<'g, '_>) -> Record<'g> {
    let convert = |own: &Option<grammar::Delimiter>| own.as_ref().map(|own| Delimiter::new(&own.0));
    let (delimiter, repeating, order, may_stop_short, tag_offset) = match &own.structure {
        Structure::Positional { tag_offset } => {
            (None, None, Order::Infix, false, Some(*tag_offset))
        }
        Structure::Delimited { delimiter, repeating, order, suppresses_trailing, .. } => {
            (convert(delimiter), convert(repeating), *order, *suppresses_trailing, None)
        }
    };
    let is_rival = |outer: &&Delimiter| {
        let mut own = delimiter.iter().chain(&repeating);
        own.any(|own| *outer != own && outer.bytes().starts_with(own.bytes()))
    };
    let rivals = around.outer.iter().filter(is_rival).cloned().collect();
    let has_lines = delimiter == Some(Delimiter::LineEnd);
    // Where two line ends meet by the schema, an empty line ends a record.
    let meets = |outer: &Delimiter| match outer {
        Delimiter::LineEnd => order != Order::Infix,
        _ => outer.bytes().starts_with(b"\n"),
    };
    let outer: Vec<_> = around.outer.iter().chain(&delimiter).chain(&repeating).cloned().collect();
    let children =
        steps(&own.children, Around { record: node, uri: &node.uri, outer: &outer, ..around });
    let opens_with_field = children.first().is_some_and(|first| match &first.kind {
        Kind::Field(_) => has_lines && first.max == 1,
        Kind::Record(first) => first.opens_with_field,
        _ => false,
    });
    let needs_value = |child: &Step<'_>| matches!(&child.kind, Kind::Field(own) if child.min > 0 && !own.rules.is_text);
    let filler = match delimiter {
        Some(Delimiter::Byte(byte))
            if node.max == u32::MAX && own.tag.is_none() && children.iter().any(needs_value) =>
        {
            Some(byte)
        }
        _ => None,
    };
    Record {
        filler,
        opens_with_field: opens_with_field && own.tag.is_none() && order != Order::Prefix,
        tag: own.tag.as_deref().map(Delimiter::new),
        tag_offset,
        open: Markup::new([start_tag(node, around.uri), b">".to_vec()].concat()),
        close: Markup::new(format!("</{}>", node.local).into_bytes()),
        is_simple: !(has_lines || may_stop_short && order == Order::Postfix),
        has_attributes: own.children.iter().any(Node::is_attribute),
        skips_empty_lines: has_lines && !around.outer.iter().any(meets),
        children,
        delimiter,
        repeating,
        rivals,
        order,
        has_lines,
        may_stop_short,
    }
}
