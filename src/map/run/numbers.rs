//! `xsl:number`

use hashbrown::HashMap;

use super::Runner;
use crate::error::Result;
use crate::map::format::{Numbering, write_numbers};
use crate::map::program::{Level, Number};
use crate::tree::{Kind, Node};
use crate::xpath::Scalar;
use crate::xpath::tree::{Choice, Context, Pattern, rank_in};

/// The last few answers of each `xsl:number`, so that numbering a list takes linear time.
pub(super) type Counters = HashMap<u32, Vec<Answer>>;

#[derive(Clone, Copy)]
pub(super) struct Answer {
    document: u64,
    index: u32,
    count: u64,
}

impl Runner<'_> {
    pub(super) fn number<'a>(&self, number: &'a Number, cx: &Context<'a>) -> Result<String> {
        let numbers = match number.value.as_ref().map(|value| value.number(cx)).transpose()? {
            Some(value) if (0.5..u64::MAX as f64).contains(&value) => vec![value.round() as u64],
            Some(other) => return Ok(Scalar::Number(other).text(&cx.arena.bump).to_owned()),
            None => Counting { runner: self, number, cx }.numbers()?,
        };
        let [format, language, letters, separator, size] = &number.options;
        let given = |text: &'a str| Some(text).filter(|text| !text.is_empty());
        let (format, language, letter_value) =
            (format.text(cx)?, given(language.text(cx)?), given(letters.text(cx)?));
        let grouping = given(separator.text(cx)?)
            .zip(Some(size.number(cx)? as usize).filter(|&size| size > 0));
        let mut text = String::new();
        write_numbers(&numbers, &Numbering { format, language, letter_value, grouping }, &mut text);
        Ok(text)
    }
}

struct Counting<'c, 'a> {
    runner: &'c Runner<'c>,
    number: &'a Number,
    cx: &'c Context<'a>,
}

impl<'a> Counting<'_, 'a> {
    fn counts(&self, node: Node<'a>) -> Result<bool> {
        let name = |node: Node<'a>| (node.kind(), node.name().local(), node.name().uri);
        match &self.number.count {
            Some(patterns) => Pattern::any_matches(patterns, node, self.cx),
            None => Ok(name(node) == name(self.cx.node)),
        }
    }

    fn starts_afresh(&self, node: Node<'a>) -> Result<bool> {
        self.number
            .from
            .as_ref()
            .map_or(Ok(false), |patterns| Pattern::any_matches(patterns, node, self.cx))
    }

    fn numbers(&self) -> Result<Vec<u64>> {
        let (start, mut numbers) = (self.cx.node, Vec::new());
        if self.number.level == Level::Any {
            let before = (0..start.index()).rev().map(|index| start.tree.node(index));
            let count =
                self.count(start, before.filter(|node| node.kind() != Kind::Attribute), true)?;
            return Ok(vec![count]);
        }
        for node in start.ancestors_or_self() {
            if !node.is(start) && self.starts_afresh(node)? {
                break;
            }
            if self.counts(node)? {
                numbers.push(self.among_siblings(node)?);
                if self.number.level == Level::Single {
                    break;
                }
            }
        }
        numbers.reverse();
        Ok(numbers)
    }

    fn among_siblings(&self, node: Node<'a>) -> Result<u64> {
        let is_child = !matches!(node.kind(), Kind::Attribute | Kind::Namespace);
        if let Some(parent) = node.parent().filter(|_| is_child && self.number.counter.is_some()) {
            // With no pattern, what counts depends on the node's kind and name.
            let own = if self.number.count.is_some() {
                0
            } else {
                node.record().name() << 3 | node.kind() as u32
            };
            let choice = Choice::Other(std::ptr::from_ref(self.number).addr(), own);
            let counted = self.cx.selection(parent, choice, |counted| {
                parent.children().try_for_each(|child| {
                    if self.counts(child)? { counted.push(child.index()) } else { Ok(()) }
                })
            })?;
            if let Some(counted) = counted {
                return Ok(rank_in(&counted, node.index()) as u64 + 1);
            }
        }
        self.count(node, node.preceding_siblings(), false)
    }

    /// How many count, of `node` and those before it.
    fn count(
        &self,
        node: Node<'a>,
        before: impl Iterator<Item = Node<'a>>,
        is_any: bool,
    ) -> Result<u64> {
        let (tree, counters) = (node.tree, &self.runner.local.counters);
        let is_cut_off = || self.cx.needs_whole_tree("xsl:number counts across the records");
        if tree.outer.is_some() && (is_any || node.record().parent == 0) {
            return Err(is_cut_off());
        }
        let counter = self.number.counter.filter(|_| tree.outer.is_none() && node.namespace() == 0);
        let mut answers =
            counter.and_then(|counter| counters.borrow_mut().remove(&counter)).unwrap_or_default();
        let mut count = u64::from(self.counts(node)?);
        for earlier in before {
            if earlier.kind() == Kind::Hole {
                return Err(is_cut_off());
            } else if is_any && self.starts_afresh(earlier)? {
                break;
            }
            // Without a pattern, an answer is of the nodes that are named like its own.
            let known = answers
                .iter()
                .position(|own| (own.document, own.index) == (tree.document, earlier.index()));
            let counts = self.counts(earlier)?;
            if let Some(known) = known.filter(|_| counts || self.number.count.is_some()) {
                count += answers.remove(known).count;
                break;
            }
            count += u64::from(counts);
        }
        if let Some(counter) = counter {
            answers.insert(0, Answer { document: tree.document, index: node.index(), count });
            answers.truncate(32);
            counters.borrow_mut().insert(counter, answers);
        }
        Ok(count)
    }
}
