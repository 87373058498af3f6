//! Which values of a record, and of its headers, make a first table, and what to call them.

use super::paths::{Speller, unused};
use super::records::is_prose;
use super::tree::{DOCUMENT, NodeId, Tree};
use super::{SuggestedField, Suggestion};
use crate::limits::Limits;
use crate::scan::XML_URI;
use crate::uris::XSI;

const MOST_FIELDS: usize = 24;
const MOST_HEADERS: usize = 4;
/// A header's value is repeated in every row.
const LARGEST_HEADER: u64 = 256;
/// What a list needs for each value, beyond its bytes. No element is less than a quarter of it.
const LIST_ENTRY: u64 = 16;
/// A shorter name, such as `Id` or `Name`, says little without its parent's.
const TELLING_NAME: usize = 7;

pub(super) fn suggest(tree: &Tree, record: NodeId, limits: &Limits) -> Suggestion {
    let mut speller = Speller::new(tree);
    let records = speller.absolute(record);
    let mut columns = Columns::default();
    if tree[DOCUMENT].count > 1 {
        columns.add(&["file"], "$file".to_owned(), false);
    }

    let mut own = values(tree, record);
    // A longer value, or list of them, would stop the run.
    own.retain(|&id| {
        let is_list = repeats_inside(tree, record, id);
        let most =
            if is_list { tree[id].bytes + LIST_ENTRY * tree[id].count } else { tree[id].largest };
        most.min(tree[record].largest.saturating_mul(4)) <= limits.value as u64
    });
    let mut best = own.clone();
    best.sort_by_key(|&id| {
        let is_rare = tree[id].filled < tree[record].count.div_ceil(10);
        (is_rare, repeats_inside(tree, record, id), tree[id].depth)
    });
    best.truncate(MOST_FIELDS);
    for &id in own.iter().filter(|id| best.contains(id)) {
        let path = speller.descent(&records.matches, id);
        let repeats = path.matches.iter().any(|&id| repeats_inside(tree, record, id));
        columns.add(&names(tree, id, tree[record].depth), path.text, repeats);
    }

    // Of namesakes in other namespaces it is not known whether their headers come first.
    let is_alone = |id| Speller::new(tree).absolute(id).matches.len() == 1;
    if tree.lineage(record).all(is_alone) {
        let headers = headers(tree, record).filter(|&(_, id)| {
            tree[id].largest <= LARGEST_HEADER.min(limits.value as u64) && is_alone(id)
        });
        for (ancestor, id) in headers.take(MOST_HEADERS) {
            let up = "../".repeat(tree[record].depth - tree[ancestor].depth);
            let path = up + &speller.descent(&[ancestor], id).text;
            columns.add(&names(tree, id, tree[ancestor].depth - 1), path, false);
        }
    }
    if columns.0.is_empty() {
        columns.add(&["number"], "$n".to_owned(), false);
    }
    let omitted = own.len() - best.len();
    Suggestion { records: records.text, fields: columns.0, namespaces: speller.namespaces, omitted }
}

/// The paths at and below `id` that have values, in the tree's order. Prose is one value.
fn values(tree: &Tree, id: NodeId) -> Vec<NodeId> {
    let node = &tree[id];
    let (attributes, elements): (Vec<NodeId>, Vec<_>) =
        node.children.iter().partition(|&&child| tree[child].is_attribute);
    let is_plumbing = match &*node.uri {
        XSI => &*node.local != "type",
        XML_URI => &*node.local == "space",
        _ => false,
    };
    let is_value = node.filled > 0 && !is_plumbing && (elements.is_empty() || is_prose(tree, id));
    let inside = attributes.into_iter().chain(elements.into_iter().filter(|_| !is_value));
    is_value.then_some(id).into_iter().chain(inside.flat_map(|id| values(tree, id))).collect()
}

/// Whether one element at the depth of `top` may hold several of `id`.
fn repeats_inside(tree: &Tree, top: NodeId, id: NodeId) -> bool {
    tree.lineage(id).any(|id| tree[id].depth > tree[top].depth && tree[id].repeats())
}

/// The single values that always precede the records, each with the ancestor that it belongs to.
/// The nearest come first.
fn headers(tree: &Tree, record: NodeId) -> impl Iterator<Item = (NodeId, NodeId)> {
    tree.lineage(record).filter(|&id| tree[id].parent != DOCUMENT).flat_map(move |branch| {
        let ancestor = tree[branch].parent;
        let precedes =
            |&id: &NodeId| tree[id].is_attribute || id < branch && tree[id].follows < branch;
        let siblings = tree[ancestor].children.iter().copied().filter(precedes);
        let mut found: Vec<_> = siblings.flat_map(|id| values(tree, id)).collect();
        found.retain(|&id| !repeats_inside(tree, ancestor, id));
        found.sort_by_key(|&id| tree[id].depth);
        found.into_iter().map(move |id| (ancestor, id))
    })
}

/// The local names on the way to `id` that are deeper than `depth`, or else its own.
fn names(tree: &Tree, id: NodeId, depth: usize) -> Vec<&str> {
    let steps = tree.lineage(id).take((tree[id].depth - depth).max(1));
    let mut names: Vec<_> = steps.map(|id| &*tree[id].local).collect();
    names.reverse();
    names
}

#[derive(Default)]
struct Columns(Vec<SuggestedField>);

impl Columns {
    /// Names the column by as many of the last `names` as set it apart. Letter case does not,
    /// since databases ignore it.
    fn add(&mut self, names: &[&str], path: String, repeats: bool) {
        let is_taken = |name: &str| {
            self.0.iter().any(|field| field.name.to_lowercase() == name.to_lowercase())
        };
        let from = |first: usize| names[first..].join("_").replace(|c| !is_plain(c), "_");
        let fewest = if names[names.len() - 1].len() < TELLING_NAME { 2 } else { 1 };
        let free =
            (0..=names.len().saturating_sub(fewest)).rev().map(from).find(|it| !is_taken(it));
        let name = free.unwrap_or_else(|| unused(&from(0), is_taken));
        if self.0.iter().all(|field| field.path != path) {
            self.0.push(SuggestedField { name, path, repeats });
        }
    }
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
