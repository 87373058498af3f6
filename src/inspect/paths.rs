//! Nodes of the tree as XPath, with a prefix only where a name would be ambiguous without one.

use super::tree::{DOCUMENT, NodeId, Tree};
use crate::scan::XML_URI;

pub(super) struct Path {
    pub text: String,
    /// All that it selects: a name without a prefix matches in every namespace.
    pub matches: Vec<NodeId>,
}

pub(super) struct Speller<'a> {
    tree: &'a Tree,
    /// The prefixes used so far, and their URIs.
    pub namespaces: Vec<(String, String)>,
}

impl<'a> Speller<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, namespaces: Vec::new() }
    }

    pub fn absolute(&mut self, id: NodeId) -> Path {
        let path = self.descent(&[DOCUMENT], id);
        Path { text: format!("/{}", path.text), ..path }
    }

    /// The steps down to `id` from `context`, which holds one of its ancestors or itself.
    pub fn descent(&mut self, context: &[NodeId], id: NodeId) -> Path {
        let tree = self.tree;
        let lineage: Vec<_> = tree.lineage(id).take_while(|id| !context.contains(id)).collect();
        let (mut steps, mut matches) = (Vec::new(), context.to_vec());
        for &id in lineage.iter().rev() {
            let node = &tree[id];
            matches = matches.iter().flat_map(|&parent| &tree[parent].children).copied().collect();
            matches.retain(|&other| {
                tree[other].is_attribute == node.is_attribute && tree[other].local == node.local
            });
            let is_ambiguous = matches.iter().any(|&other| tree[other].is_ambiguous);
            let (local, is_alone) = (&node.local, matches.len() == 1 && !is_ambiguous);
            steps.push(match (node.is_attribute, &*node.uri) {
                (false, _) if !is_ambiguous => local.to_string(),
                (false, "") => format!("*[name()=\"{local}\"][namespace-uri()=\"\"]"),
                (false, _) => format!("{}:{local}", self.prefix(id)),
                (true, "") => format!("@{local}"),
                (true, uri) if is_alone && uri != XML_URI => format!("@*:{local}"),
                (true, _) => format!("@{}:{local}", self.prefix(id)),
            });
            if is_ambiguous || node.is_attribute {
                matches.retain(|&other| tree[other].uri == node.uri);
            }
        }
        Path { text: if steps.is_empty() { ".".to_owned() } else { steps.join("/") }, matches }
    }

    /// The document's own prefix for the node's namespace, if that is free.
    fn prefix(&mut self, id: NodeId) -> String {
        let node = &self.tree[id];
        if *node.uri == *XML_URI {
            return "xml".to_owned();
        }
        if let Some((prefix, _)) = self.namespaces.iter().find(|(_, uri)| **uri == *node.uri) {
            return prefix.clone();
        }
        let wanted = if node.prefix.is_empty() { "ns" } else { &node.prefix };
        let prefix = unused(wanted, |prefix| self.namespaces.iter().any(|(it, _)| it == prefix));
        self.namespaces.push((prefix.clone(), node.uri.to_string()));
        prefix
    }
}

/// `wanted`, with a number after it if need be.
pub(super) fn unused(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut name, mut number) = (wanted.to_owned(), 1);
    while is_taken(&name) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}
