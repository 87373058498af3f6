//! Patterns that look around, which only a backtracking engine can match.

use fancy_regex::{Regex, RegexBuilder};

use super::Node;

/// How often one match may go back.
const MOST_BACKTRACKS: usize = 1_000_000;

pub(super) fn is_needed(node: &Node) -> bool {
    match node {
        Node::Class(_) => false,
        Node::Assertion(_) => true,
        Node::Sequence(nodes) | Node::Choice(nodes) => nodes.iter().any(is_needed),
        Node::Repeat { node, .. } => is_needed(node),
    }
}

/// The error completes "the pattern `[a` …".
pub(super) fn compile(node: &Node) -> Result<Regex, String> {
    let whole = format!(r"\A{}\z", written(node));
    let regex = RegexBuilder::new(&whole).backtrack_limit(MOST_BACKTRACKS).build();
    regex.map_err(|why| format!("is too complex for a pattern that looks around: {why}"))
}

/// In the syntax of `fancy_regex`. Classes are written out, since its names mean other things.
pub(super) fn written(node: &Node) -> String {
    match node {
        Node::Class(class) if class.ranges().is_empty() => r"[^\x{0}-\x{10FFFF}]".into(),
        Node::Class(class) => {
            let ranges = class.iter().map(|range| {
                format!(r"\x{{{:X}}}-\x{{{:X}}}", u32::from(range.start()), u32::from(range.end()))
            });
            format!("[{}]", ranges.collect::<String>())
        }
        Node::Assertion(text) => text.to_string(),
        Node::Sequence(nodes) => nodes.iter().map(written).collect(),
        Node::Choice(nodes) => {
            format!("(?:{})", nodes.iter().map(written).collect::<Vec<_>>().join("|"))
        }
        Node::Repeat { node, min, max } => {
            // The engine refuses to repeat what takes no character.
            let mut takes_any = false;
            node.each_class(&mut |_| takes_any = true);
            let max = max.map_or(String::new(), |max| max.to_string());
            match (takes_any, min) {
                (true, _) => format!("(?:{}){{{min},{max}}}", written(node)),
                (false, 0) => String::new(),
                (false, _) => written(node),
            }
        }
    }
}
