//! An inspection as text.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::Inspection;
use super::tree::{DEEPEST, DOCUMENT, LONGEST_NAME, MOST_CHILDREN, MOST_PATHS, NodeId, Tree};
use crate::error::{printable, shown};

/// A longer name pushes its own row out of line, and not the others.
const WIDEST_COLUMN: usize = 56;
/// Samples after the first are shown while they fit in this.
const SAMPLES_WIDTH: usize = 48;

/// The path, the count, the count per parent, and the values.
type Row = [String; 4];

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut outline = Outline { tree: &self.tree, rows: Vec::new(), namespaces: Vec::new() };
        outline.rows.push(["PATH", "COUNT", "EACH", "VALUES"].map(str::to_owned));
        outline.add_children(DOCUMENT);
        outline.write(f)?;

        writeln!(f, "\nLikely records")?;
        let digits = self.candidates.iter().map(|(_, count)| grouped(*count).len()).max();
        for (path, count) in &self.candidates {
            writeln!(f, "  {:>1$}  {path}", grouped(*count), digits.unwrap_or(0))?;
        }
        Ok(())
    }
}

struct Outline<'a> {
    tree: &'a Tree,
    rows: Vec<Row>,
    /// Each URI, and the prefix that it is shown with. No two have the same.
    namespaces: Vec<(&'a str, String)>,
}

impl Outline<'_> {
    fn add_children(&mut self, parent: NodeId) {
        let tree = self.tree;
        let indent = "  ".repeat(tree[parent].depth);
        let mut children = tree[parent].children.clone();
        children.sort_by_key(|&id| !tree[id].is_attribute);
        for id in children {
            let node = &tree[id];
            let each = match (node.parents < tree[parent].count, node.most) {
                (false, 1) => "1".to_owned(),
                (false, most) if node.count == most.saturating_mul(node.parents) => grouped(most),
                (is_optional, most) => format!("{}..{}", u8::from(!is_optional), grouped(most)),
            };
            let name = indent.clone() + &self.name(id);
            self.rows.push([name, grouped(node.count), each, values(tree, id)]);
            self.add_children(id);
        }
        if tree[parent].unlisted > 0 {
            let count = grouped(tree[parent].unlisted);
            self.rows.push([indent + "(not listed)", count, String::new(), String::new()]);
        }
    }

    fn name(&mut self, id: NodeId) -> String {
        let node = &self.tree[id];
        let (sign, local) =
            (if node.is_attribute { "@" } else { "" }, shown(node.local.as_bytes()));
        if node.uri.is_empty() {
            return format!("{sign}{local}");
        }
        let known = self.namespaces.iter().position(|(uri, _)| **uri == *node.uri);
        let index = known.unwrap_or_else(|| {
            // Without a prefix, a name must not look like one that is in no namespace.
            let is_taken = self.namespaces.iter().any(|(_, prefix)| **prefix == *node.prefix)
                || node.prefix.is_empty() && has_unqualified_elements(self.tree);
            let stem = if node.prefix.is_empty() { "ns" } else { &node.prefix };
            let number = self.namespaces.len() + 1;
            let prefix =
                if is_taken { format!("{stem}#{number}") } else { node.prefix.to_string() };
            self.namespaces.push((&node.uri, prefix));
            number - 1
        });
        match &*self.namespaces[index].1 {
            // An attribute is never in the default namespace.
            "" if node.is_attribute => format!("@{}:{local}", node.prefix),
            "" => local,
            prefix => format!("{sign}{prefix}:{local}"),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column: usize| self.rows.iter().map(|row| row[column].width()).max();
        let [paths, counts, eaches] =
            [0, 1, 2].map(|it| widest(it).unwrap_or(0).min(WIDEST_COLUMN));
        for [path, count, each, values] in &self.rows {
            let gap = paths.saturating_sub(path.width());
            let line = format!("{path}{:gap$}  {count:>counts$}  {each:eaches$}  {values}", "");
            writeln!(f, "{}", line.trim_end())?;
        }
        if self.tree.ids().any(|id| self.tree[id].unlisted > 0) {
            writeln!(
                f,
                "\nNot listed: what is past {} paths, {} under one parent, {DEEPEST} levels, or \
                 {LONGEST_NAME} bytes in a name",
                grouped(MOST_PATHS as u64),
                grouped(MOST_CHILDREN as u64),
            )?;
        }
        if !self.namespaces.is_empty() {
            writeln!(f, "\nNamespaces")?;
        }
        let label = |prefix: &str| if prefix.is_empty() { "(default)" } else { prefix }.to_owned();
        let width = self.namespaces.iter().map(|(_, prefix)| label(prefix).width()).max();
        self.namespaces.iter().try_for_each(|(uri, prefix)| {
            writeln!(f, "  {:2$}  {}", label(prefix), printable(uri), width.unwrap_or(0))
        })
    }
}

fn has_unqualified_elements(tree: &Tree) -> bool {
    tree.ids().any(|id| !tree[id].is_attribute && tree[id].uri.is_empty())
}

fn values(tree: &Tree, id: NodeId) -> String {
    let node = &tree[id];
    let (mut parts, mut width) = (Vec::new(), 0);
    for sample in &node.samples {
        width += sample.width() + 3;
        if parts.is_empty() || width <= SAMPLES_WIDTH {
            parts.push(format!("\"{sample}\""));
        }
    }
    let has_elements = node.unlisted > 0 || node.children.iter().any(|&id| !tree[id].is_attribute);
    match (has_elements, node.filled) {
        (true, 0) => {}
        (true, _) => parts.push("(mixed)".to_owned()),
        (false, 0) if node.children.is_empty() => parts.push("(empty)".to_owned()),
        (false, filled) if filled == 0 || filled == node.count => {}
        (false, filled) => parts.push(format!("({} empty)", grouped(node.count - filled))),
    }
    parts.join(" ")
}

/// With commas between the thousands.
fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
