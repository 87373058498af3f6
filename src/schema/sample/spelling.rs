//! Text that matches a pattern.

use fastrand::Rng;
use hashbrown::HashMap;
use regex_syntax::hir::ClassUnicode;

use super::forms::address;
use super::words::pick;
use crate::schema::simple::pattern::Node;

const LONGEST: u64 = 1 << 20;

/// Remembers the characters that it uses for each class.
#[derive(Default)]
pub(super) struct Speller(HashMap<usize, Box<[char]>>);

/// Decides which way to go through a pattern.
struct Route<'a, 'r> {
    /// Without it, the first branch is taken, and each repetition takes all that it can.
    rng: Option<&'r mut Rng>,
    is_greedy: bool,
    /// How many characters more than the fewest may yet be added.
    spare: u64,
    classes: Vec<&'a ClassUnicode>,
}

impl Speller {
    /// Appends a match of about `length` characters, or a short one.
    pub fn any(
        &mut self,
        node: &Node,
        length: Option<u64>,
        is_wide: bool,
        rng: &mut Rng,
        out: &mut String,
    ) {
        let spare = length.map_or(12, |length| length.saturating_sub(fewest(node)));
        let is_greedy = length.is_some() && rng.bool();
        let mut route = Route { rng: Some(rng), is_greedy, spare, classes: Vec::with_capacity(32) };
        route.follow(node);
        for class in route.classes {
            match self.characters(class) {
                [] => {}
                // Another pattern may want what is not the most readable.
                _ if is_wide => {
                    let range = pick(rng, class.ranges());
                    out.extend(Some(rng.char(range.start()..=range.end())).filter(is_visible));
                }
                characters => out.push(*pick(rng, characters)),
            }
        }
    }

    /// Appends a match of at least `length` characters that no other `serial` gives.
    pub fn nth(&mut self, node: &Node, length: u64, serial: u64, out: &mut String) -> Option<()> {
        let least = length.saturating_sub(fewest(node));
        let text = (least..least + 64).find_map(|spare| {
            let mut route = Route { rng: None, is_greedy: true, spare, classes: Vec::new() };
            route.follow(node);
            let (mut rest, mut text) = (serial, Vec::new());
            for class in route.classes.iter().rev() {
                let characters = self.characters(class);
                text.push(characters[rest.checked_rem(characters.len() as u64)? as usize]);
                rest /= characters.len() as u64;
            }
            (rest == 0 && !text.is_empty()).then_some(text)
        })?;
        out.extend(text.iter().rev());
        Some(())
    }

    /// The most readable of a class's characters.
    fn characters(&mut self, class: &ClassUnicode) -> &[char] {
        self.0.entry(address(class)).or_insert_with(|| {
            let all = || class.iter().flat_map(|range| range.start()..=range.end());
            let tiers: [fn(&char) -> bool; 5] = [
                |c| c.is_ascii_digit() || c.is_ascii_uppercase(),
                char::is_ascii_lowercase,
                |c| c.is_ascii_graphic() || *c == ' ',
                is_visible,
                |c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{FFFD}'),
            ];
            let ascii = || all().take_while(char::is_ascii);
            let mut found = tiers.iter().enumerate().map(|(tier, suits)| match tier {
                ..3 => ascii().filter(suits).collect::<Box<[char]>>(),
                _ => all().filter(suits).take(32).collect(),
            });
            let best = found.find(|characters| !characters.is_empty()).unwrap_or_default();
            // `\d` has digits of many scripts, but `[a-z0-9]` should not come out as digits alone.
            let letters = ascii().filter(char::is_ascii_lowercase);
            if best.iter().all(char::is_ascii_digit) {
                best.into_iter().chain(letters).collect()
            } else {
                best
            }
        })
    }
}

fn is_visible(c: &char) -> bool {
    !c.is_control() && !c.is_whitespace() && !matches!(c, '\u{FFFE}' | '\u{FFFF}')
}

fn fewest(node: &Node) -> u64 {
    match node {
        Node::Class(_) => 1,
        Node::Assertion(_) => 0,
        Node::Sequence(nodes) => nodes.iter().map(fewest).fold(0, u64::saturating_add),
        Node::Choice(nodes) => nodes.iter().map(fewest).min().unwrap_or(0),
        Node::Repeat { node, min, .. } => fewest(node).saturating_mul(u64::from(*min)),
    }
}

impl<'a> Route<'a, '_> {
    fn follow(&mut self, node: &'a Node) {
        match node {
            Node::Class(class) => self.classes.push(class),
            // A value that breaks one fails its check, and another is tried.
            Node::Assertion(_) => {}
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.follow(node)),
            Node::Choice(nodes) => {
                let branch = self.rng.as_mut().map_or(&nodes[0], |rng| pick(rng, nodes));
                self.spare = self.spare.saturating_sub(fewest(branch) - fewest(node));
                self.follow(branch);
            }
            Node::Repeat { node, min, max } => {
                let each = fewest(node).max(1);
                let most = (self.spare / each).min(max.map_or(u64::MAX, |max| (max - min).into()));
                let extra = match &mut self.rng {
                    Some(rng) if !self.is_greedy => rng.u64(..=most).max(rng.u64(..=most)),
                    _ => most,
                };
                self.spare -= extra * fewest(node);
                for _ in 0..(u64::from(*min) + extra).min(LONGEST) {
                    self.follow(node);
                }
            }
        }
    }
}
