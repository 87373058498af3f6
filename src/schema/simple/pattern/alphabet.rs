//! Characters to letters, and text through an automaton that reads letters.

use hashbrown::HashMap;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, Repetition};

use super::{Node, as_char, next_state};

/// The letters of one pattern.
pub(super) struct Alphabet {
    ascii: [u8; 128],
    /// Where each stretch of characters starts, and its letter.
    starts: Vec<u32>,
    letters: Vec<u32>,
    pub count: usize,
}

impl Alphabet {
    pub fn new(branches: &[Node]) -> Self {
        let mut classes = Vec::new();
        branches.iter().for_each(|node| node.each_class(&mut |class| classes.push(class)));
        classes.sort_by(|a, b| a.ranges().cmp(b.ranges()));
        classes.dedup();
        let ranges = classes.iter().flat_map(|class| class.iter());
        let edges = ranges.flat_map(|range| [u32::from(range.start()), u32::from(range.end()) + 1]);
        let mut starts: Vec<u32> = edges.chain([0]).collect();
        starts.sort_unstable();
        starts.dedup();
        // Each class splits the letters that it overlaps.
        let (mut letters, mut unused) = (vec![0; starts.len()], 0..);
        for class in classes {
            let mut renamed = HashMap::new();
            for index in stretches(&starts, class) {
                let fresh = || unused.next().unwrap_or_default() + 1;
                letters[index] = *renamed.entry(letters[index]).or_insert_with(fresh);
            }
        }
        // Numbered in order, so that the letters of ASCII fit a byte.
        let mut numbers = HashMap::new();
        for letter in &mut letters {
            let next = numbers.len() as u32;
            *letter = *numbers.entry(*letter).or_insert(next);
        }
        let mut alphabet = Self { ascii: [0; 128], starts, letters, count: numbers.len() };
        alphabet.ascii = std::array::from_fn(|code| alphabet.search(code as u32) as u8);
        alphabet
    }

    fn search(&self, code: u32) -> u32 {
        self.letters[self.starts.partition_point(|start| *start <= code) - 1]
    }

    #[inline(always)]
    fn letter(&self, c: char) -> u32 {
        self.ascii
            .get(c as usize)
            .map_or_else(|| self.search(c.into()), |letter| u32::from(*letter))
    }

    pub fn letters(&self, class: &ClassUnicode) -> impl Iterator<Item = u32> {
        stretches(&self.starts, class).map(|index| self.letters[index])
    }

    /// The expression over letters.
    pub fn spell(&self, node: &Node) -> Hir {
        let all = |nodes: &[Node]| nodes.iter().map(|node| self.spell(node)).collect();
        match node {
            Node::Class(class) => {
                let letters = self.letters(class).map(as_char);
                let ranges = letters.map(|letter| ClassUnicodeRange::new(letter, letter));
                Hir::class(Class::Unicode(ClassUnicode::new(ranges)))
            }
            Node::Assertion(_) => Hir::fail(),
            Node::Sequence(nodes) => Hir::concat(all(nodes)),
            Node::Choice(nodes) => Hir::alternation(all(nodes)),
            Node::Repeat { node, min, max } => {
                let sub = Box::new(self.spell(node));
                Hir::repetition(Repetition { min: *min, max: *max, greedy: true, sub })
            }
        }
    }

    #[inline(always)]
    pub fn run(&self, length: u64, letter: u32, text: &str) -> Option<u64> {
        text.chars().try_fold(length, |length, c| (self.letter(c) == letter).then_some(length + 1))
    }

    #[inline(always)]
    pub fn walk(&self, rows: &[u16], row: usize, text: &str) -> usize {
        text.chars().fold(row, |row, c| usize::from(rows[row + self.letter(c) as usize]))
    }

    pub fn walk_lazily(
        &self,
        automaton: &DFA,
        cache: &mut Cache,
        state: LazyStateID,
        text: &str,
    ) -> LazyStateID {
        text.chars().fold(state, |state, c| next_state(automaton, cache, state, self.letter(c)))
    }
}

/// The indexes of the stretches that make up `class`.
fn stretches(starts: &[u32], class: &ClassUnicode) -> impl Iterator<Item = usize> {
    class.iter().flat_map(|range| {
        let first = starts.partition_point(|start| *start < u32::from(range.start()));
        first..starts.partition_point(|start| *start <= u32::from(range.end()))
    })
}
