//! The keys that a shape gives each object, and a record written with them.

use std::io::{self, Write};

use hashbrown::HashMap;

use super::shape::{PathId, RECORD, RECORD_NAMES, Shape, Step, seen};
use super::tree::{NO_NODE, Node, Tree};
use crate::output::json;
use crate::scan::XML_URI;

enum Entry {
    RecordName,
    Member(PathId),
    Content,
}

/// A shape that is complete.
pub(crate) struct Layout {
    pub(super) shape: Shape,
    /// Per path, what it is called.
    names: Vec<Vec<u8>>,
    /// Per path, its object's keys, each with the punctuation around it. A string has none.
    objects: Vec<Vec<(Vec<u8>, Entry)>>,
    ranks: Vec<u32>,
}

impl Layout {
    pub fn new(shape: Shape) -> Self {
        let ids = 0..shape.paths.len() as PathId;
        let mut members = vec![Vec::new(); ids.len()];
        let mut namesakes = HashMap::<_, u32>::new();
        let family = |id| (shape.paths[id as usize].parent, name(shape.step(id), false));
        for id in ids.clone().skip(2) {
            let parent = shape.paths[id as usize].parent;
            if shape.step(id).is_attribute || !shape.has(parent, seen::MIXED) {
                members[parent as usize].push(id);
                *namesakes.entry(family(id)).or_default() += 1;
            }
        }
        let is_ambiguous = |id| namesakes.get(&family(id)).is_some_and(|&count| count > 1);
        let names: Vec<_> = ids.clone().map(|id| name(shape.step(id), is_ambiguous(id))).collect();

        let has_several_names = members[RECORD_NAMES as usize].len() > 1;
        let (mut objects, mut ranks) = (Vec::new(), vec![0; ids.len()]);
        for (id, mut members) in ids.zip(members) {
            members.sort_by_key(|&member| !shape.step(member).is_attribute);
            let mut entries = Vec::new();
            if id == RECORD && has_several_names {
                entries.push((&b"#name"[..], Entry::RecordName));
            }
            for (rank, &member) in (0..).zip(&members) {
                ranks[member as usize] = rank;
                entries.push((&names[member as usize], Entry::Member(member)));
            }
            let has_children = members.last().is_some_and(|&last| !shape.step(last).is_attribute);
            if id == RECORD || !members.is_empty() {
                if shape.has(id, seen::MIXED) {
                    entries.push((b"#xml", Entry::Content));
                } else if shape.has(id, if has_children { seen::TEXT } else { seen::LEAF_TEXT }) {
                    entries.push((b"#text", Entry::Content));
                }
            }
            let keyed = |(index, (name, entry))| (json::key(name, index == 0), entry);
            objects.push(entries.into_iter().enumerate().map(keyed).collect());
        }
        Self { shape, names, objects, ranks }
    }

    /// The place of a path among its parent's keys.
    #[inline(always)]
    pub(super) fn rank(&self, path: PathId) -> u32 {
        self.ranks[path as usize]
    }
}

/// No key depends on a prefix that the sender chose.
fn name(Step { is_attribute, local, uri }: Step<'_>, is_ambiguous: bool) -> Vec<u8> {
    let mark = if is_attribute { &b"@"[..] } else { b"" };
    if uri == XML_URI.as_bytes() {
        [mark, b"xml:", local].concat()
    } else if is_ambiguous && !uri.is_empty() {
        [mark, b"{", uri, b"}", local].concat()
    } else {
        [mark, local].concat()
    }
}

/// Writes the record in `tree` as one line.
pub(crate) fn render(tree: &Tree<'_>, out: &mut impl Write) -> io::Result<()> {
    if tree.layout.objects[RECORD as usize].is_empty() {
        return out.write_all(b"{}\n");
    }
    object(tree, &tree.nodes[0], out)?;
    out.write_all(b"\n")
}

#[inline(always)]
fn value(tree: &Tree<'_>, node: &Node, out: &mut impl Write) -> io::Result<()> {
    if node.is_null || tree.layout.objects[node.path as usize].is_empty() {
        content(tree, node, out)
    } else {
        object(tree, node, out)
    }
}

#[inline(always)]
fn content(tree: &Tree<'_>, node: &Node, out: &mut impl Write) -> io::Result<()> {
    match &node.text {
        Some(text) => json::string(&tree.text[text.start as usize..text.end as usize], out),
        None => out.write_all(b"null"),
    }
}

fn object(tree: &Tree<'_>, node: &Node, out: &mut impl Write) -> io::Result<()> {
    let (layout, mut members) =
        (tree.layout, tree.members[node.members as usize..].iter().peekable());
    for (key, entry) in &layout.objects[node.path as usize] {
        out.write_all(key)?;
        match *entry {
            Entry::RecordName => json::string(&layout.names[tree.name as usize], out)?,
            Entry::Content => content(tree, node, out)?,
            Entry::Member(path) => {
                let is_array = layout.shape.has(path, seen::REPEATED);
                let Some(member) = members.next_if(|member| member.path == path) else {
                    out.write_all(if is_array { b"[]" } else { b"null" })?;
                    continue;
                };
                let (mut next, mut before) = (member.first, &b"["[..]);
                while next != NO_NODE {
                    if is_array {
                        out.write_all(std::mem::replace(&mut before, b","))?;
                    }
                    value(tree, &tree.nodes[next as usize], out)?;
                    next = tree.nodes[next as usize].next;
                }
                if is_array {
                    out.write_all(b"]")?;
                }
            }
        }
    }
    out.write_all(b"}")
}
