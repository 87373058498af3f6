//! Which elements are likely to be the records.

use std::cmp::Reverse;

use super::tree::{DOCUMENT, NodeId, Tree};

const MOST_CANDIDATES: usize = 5;
/// An element with fewer members than this, on average, is a record with a list and not a group.
const SMALLEST_GROUP: u64 = 8;

/// The best first. Empty only if the tree is.
pub(crate) fn likely_records(tree: &Tree) -> Vec<NodeId> {
    let Some(&root) = tree[DOCUMENT].children.iter().max_by_key(|&&id| tree[id].bytes) else {
        return Vec::new();
    };
    let outermost = repeating_inside(tree, root);
    // What repeats in a corner of a single message is a detail of it.
    let is_bulk = |id: &NodeId| {
        let siblings = outermost.iter().filter(|&&other| tree[other].parent == tree[*id].parent);
        siblings.map(|&id| tree[id].bytes).sum::<u64>() >= tree[root].bytes / 5
    };
    let is_one_document = tree[DOCUMENT].count == 1;
    let first = outermost.first().copied().filter(|id| is_one_document && is_bulk(id));

    let mut found = vec![first.unwrap_or(root)];
    while let Some(&inner) = repeating_inside(tree, found[0]).first() {
        let (group, member) = (&tree[found[0]], &tree[inner]);
        let is_group = member.count / group.count >= group.count.max(SMALLEST_GROUP)
            && member.bytes >= group.bytes / 3 * 2;
        if !is_group {
            found.push(inner);
            break;
        }
        found.insert(0, inner);
    }
    for id in outermost {
        if !found.contains(&id) && tree[id].bytes >= tree[root].bytes / 1000 {
            found.push(id);
        }
    }
    found.truncate(MOST_CANDIDATES);
    found
}

/// The outermost elements that repeat inside `top`, other than markup in text. Largest first.
fn repeating_inside(tree: &Tree, top: NodeId) -> Vec<NodeId> {
    let (mut found, mut pending) = (Vec::new(), vec![top]);
    while let Some(id) = pending.pop() {
        if id != top && tree[id].repeats() {
            found.push(id);
        } else if !is_prose(tree, id) {
            pending.extend(&tree[id].children);
        }
    }
    found.sort_by_key(|&id| (Reverse(tree[id].bytes), id));
    found
}

/// Whether its children are markup in its text. Stray text between many children is not that.
pub(super) fn is_prose(tree: &Tree, id: NodeId) -> bool {
    let node = &tree[id];
    let elements = node.children.iter().map(|&child| &tree[child]).filter(|it| !it.is_attribute);
    node.filled > 0 && elements.map(|child| child.bytes).sum::<u64>() < node.bytes / 4 * 3
}
