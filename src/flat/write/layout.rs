//! The grammars, with what writing asks of each node worked out beforehand.

use std::collections::HashSet;

use crate::charset::Charset;
use crate::flat::FlatFile;
use crate::flat::grammar::{Delimiter, Field, Grammar, Node, Order, Record, Role, Structure};
use crate::scan::{Name, Namespaces};

/// All that the threads of a job share.
pub(crate) struct Layout<'g> {
    pub(super) bodies: Vec<Document<'g>>,
    pub(super) header: Option<Document<'g>>,
    pub(super) trailer: Option<Document<'g>>,
    pub(super) supplied: Supplied,
}

/// Values for a header and a trailer that the input has no document for, by [`Node::number`].
/// They go before the schemas' default and fixed values.
#[derive(Default)]
pub(crate) struct Supplied {
    pub header: Vec<(usize, String)>,
    pub trailer: Vec<(usize, String)>,
}

pub(super) struct Document<'g> {
    pub grammar: &'g Grammar,
    pub root: Slot<'g>,
    /// That of a file which starts with such a document.
    pub charset: Charset,
    /// The characters beyond ASCII in its tags, delimiters and the like.
    pub own_characters: String,
}

pub(super) struct Slot<'g> {
    pub node: &'g Node,
    pub members: Vec<Slot<'g>>,
    /// Of its local name.
    leading_word: u64,
    /// Whether it is a delimited field that no date, case or padding changes.
    pub is_verbatim: bool,
    /// A second namespace that it is known in. Maps often qualify local elements, or fail to.
    other_uri: Option<&'g str>,
    /// The bytes that keep a field's value from being written as it is.
    pub is_special: [bool; 256],
    /// Whether it is a record whose text the schema gives in full, such as a row of titles.
    pub is_constant: bool,
    pub is_element: bool,
    pub is_positional: bool,
    pub delimiter: Option<&'g str>,
    pub repeating: Option<&'g str>,
    pub order: Order,
    pub preserves_delimiters: bool,
    pub suppresses_trailing: bool,
}

impl PartialEq for Slot<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl PartialEq for Document<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<'g> Layout<'g> {
    /// `target` takes the place of the schemas' code pages.
    pub fn new(file: &'g FlatFile, target: Option<Charset>, supplied: Supplied) -> Self {
        let own = |grammar: &Grammar| grammar.encoding.map(Charset::of);
        let frame = file.header().into_iter().chain(file.trailer()).find_map(own);
        let of_body = |grammar| target.or(own(grammar)).or(frame).unwrap_or_default();
        let bodies: Vec<_> = file.bodies().map(|body| Document::new(body, of_body(body))).collect();
        let first = bodies.first().map(|body| body.charset);
        let shared = first.filter(|&first| bodies.iter().all(|body| body.charset == first));
        let around = |grammar| Document::new(grammar, shared.unwrap_or(of_body(grammar)));
        let (header, trailer) = (file.header().map(around), file.trailer().map(around));
        Self { bodies, header, trailer, supplied }
    }

    /// What must stand between `document` and the next, for a reader to tell them apart.
    pub(super) fn separator(&self, Document { root, grammar, .. }: &Document<'g>) -> &'g str {
        let has_lines = |own: &Document<'_>| own.root.delimiter.is_some_and(is_line_end);
        let ends_itself = match (root.delimiter, root.order) {
            (Some(own), Order::Infix) if grammar.breaks_up_infix_root || is_line_end(own) => {
                return own;
            }
            (Some(own), Order::Prefix) if is_line_end(own) => {
                return root.tag().map_or("", |_| own);
            }
            (Some(_), order) => order == Order::Postfix,
            (None, _) if root.is_positional => {
                !grammar.allow_early_termination
                    && !self.header.iter().chain(&self.trailer).any(has_lines)
            }
            (None, _) => {
                root.members.iter().any(|member| !matches!(member.node.role, Role::Field(_)))
            }
        };
        if ends_itself || root.node.stops.is_empty() { "" } else { "\r\n" }
    }
}

impl<'g> Document<'g> {
    fn new(grammar: &'g Grammar, charset: Charset) -> Self {
        let mut own_characters = String::new();
        for node in grammar.root.walk() {
            own_characters.extend(node.delimiters().map(|own| &*own.0));
            match &node.role {
                Role::Field(field) => {
                    own_characters.extend([field.pad, field.wrap, field.escape].iter().flatten())
                }
                Role::Record(record) => own_characters.extend(record.tag.as_deref()),
                _ => {}
            }
        }
        own_characters.retain(|c| !c.is_ascii());
        let names =
            grammar.root.walk().into_iter().map(|node| (&*node.uri, &*node.local)).collect();
        let mut root = Slot::new(&grammar.root, grammar);
        root.allow_either_form(&grammar.root.uri, &names);
        Self { grammar, root, charset, own_characters }
    }
}

pub(super) fn is_line_end(delimiter: &str) -> bool {
    matches!(delimiter, "\r\n" | "\n" | "\r")
}

impl<'g> Slot<'g> {
    fn new(node: &'g Node, grammar: &Grammar) -> Self {
        let mut slot = Self {
            node,
            members: node.children().iter().map(|child| Self::new(child, grammar)).collect(),
            leading_word: crate::scan::leading_word(node.local.as_bytes(), 0, node.local.len()),
            is_verbatim: false,
            other_uri: None,
            is_special: [false; 256],
            is_constant: false,
            is_element: false,
            is_positional: false,
            delimiter: None,
            repeating: None,
            order: Order::Infix,
            preserves_delimiters: true,
            suppresses_trailing: false,
        };
        match &node.role {
            Role::Field(field) => {
                slot.is_element = !field.is_attribute;
                slot.is_verbatim = field.date.is_none()
                    && grammar.case.is_none()
                    && field.position.is_none()
                    && field.min_length == 0;
                slot.is_constant = field.preset.is_some() && node.max == 1;
                slot.note_special_bytes(field, grammar);
            }
            Role::Record(Record { tag, structure, .. }) => {
                slot.is_element = true;
                slot.is_constant = node.max == 1
                    && (tag.is_some() || !slot.members.is_empty())
                    && slot.members.iter().all(|member| member.is_constant);
                match structure {
                    Structure::Positional { .. } => slot.is_positional = true,
                    Structure::Delimited {
                        delimiter,
                        order,
                        repeating,
                        preserves_delimiters,
                        suppresses_trailing,
                    } => {
                        let text = |own: &'g Option<Delimiter>| own.as_ref().map(|own| &*own.0);
                        (slot.delimiter, slot.repeating, slot.order) =
                            (text(delimiter), text(repeating), *order);
                        slot.preserves_delimiters = *preserves_delimiters;
                        slot.suppresses_trailing = *suppresses_trailing;
                    }
                }
            }
            Role::Sequence(_) | Role::Choice(_) => {}
        }
        slot
    }

    /// Lets the elements inside it be in `target` or in no namespace, unless `names` has both.
    fn allow_either_form(&mut self, target: &'g str, names: &HashSet<(&str, &str)>) {
        for member in &mut self.members {
            let Node { uri, local, .. } = member.node;
            let other =
                if uri.is_empty() { Some(target) } else { (**uri == *target).then_some("") };
            member.other_uri =
                other.filter(|&other| member.is_element && !names.contains(&(other, &**local)));
            member.allow_either_form(target, names);
        }
    }

    fn note_special_bytes(&mut self, field: &Field, grammar: &Grammar) {
        // Beyond ASCII, the code page and the counting of positions have a say.
        self.is_special[0x80..].fill(true);
        let stops = self.node.stops.iter().filter(|_| field.wrap.is_none());
        let firsts = stops.flat_map(|stop| match stop.0.chars().next() {
            Some('\r' | '\n') => [Some('\r'), Some('\n')],
            first => [first, None],
        });
        let restricted =
            ('\0'..='\x7F').filter(|c| grammar.restricted.iter().any(|range| range.contains(c)));
        for c in firsts
            .chain([field.wrap, field.escape])
            .flatten()
            .chain(restricted)
            .filter(char::is_ascii)
        {
            self.is_special[c as usize] = true;
        }
    }

    pub fn tag(&self) -> Option<&'g str> {
        self.node.tag()
    }

    pub fn is_attribute(&self) -> bool {
        self.node.is_attribute()
    }

    #[inline(always)]
    pub fn has_name(&self, name: Name<'_>, namespaces: &Namespaces) -> bool {
        let (own, local, found) =
            (self.node.local.as_bytes(), name.local(), namespaces.uri(name.binding));
        // `memcmp` is slow on an empty string, whose address is in no page.
        let is_in =
            |uri: &str| uri.len() == found.len() && (uri.is_empty() || uri.as_bytes() == found);
        (self.leading_word, own.len()) == (name.leading_word(), local.len())
            && (own.len() <= 8 || own == local)
            && (is_in(&self.node.uri) || self.other_uri.is_some_and(is_in))
    }

    /// Whether a group can start with the element `name`. If `is_lenient`, it may do so by leaving
    /// out what it requires.
    pub fn starts_with(&self, name: Name<'_>, namespaces: &Namespaces, is_lenient: bool) -> bool {
        let starts = |member: &Self| member.starts_with(name, namespaces, is_lenient);
        match self.node.role {
            Role::Sequence(_) if !is_lenient => {
                let required = self.members.iter().position(|member| !member.may_be_absent());
                self.members.iter().take(required.map_or(usize::MAX, |at| at + 1)).any(starts)
            }
            Role::Sequence(_) | Role::Choice(_) => self.members.iter().any(starts),
            _ => self.is_element && self.has_name(name, namespaces),
        }
    }

    pub fn may_be_absent(&self) -> bool {
        self.node.min == 0
            || match self.node.role {
                Role::Sequence(_) => self.members.iter().all(Self::may_be_absent),
                Role::Choice(_) => self.members.iter().any(Self::may_be_absent),
                _ => self.is_attribute(),
            }
    }

    /// The fields and records among `members`, and in their groups.
    pub fn flatten(members: &'g [Self]) -> Vec<&'g Self> {
        let of = |member: &'g Self| match member.node.role {
            Role::Sequence(_) | Role::Choice(_) => Self::flatten(&member.members),
            _ => vec![member],
        };
        members.iter().flat_map(of).collect()
    }
}
