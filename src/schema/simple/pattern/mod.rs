//! The pattern facet: XML Schema's regular expressions, matched in linear time.
//!
//! Characters that a pattern does not tell apart are one *letter*, and the automaton reads
//! letters. So `\w` is one transition and not hundreds, however often it is repeated.
//!
//! BizTalk's schemas have .NET's syntax, and those of their patterns that look around backtrack.

mod alphabet;
mod around;
mod classes;
mod dotnet;
mod syntax;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use alphabet::Alphabet;
use hashbrown::HashMap;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{ClassUnicode, Hir};
pub(crate) use syntax::Node;

/// The most characters and classes that a pattern may have, with its repetitions written out.
const LARGEST: u64 = 500_000;
/// The most transitions that are worked out ahead.
const LARGEST_TABLE: usize = 1 << 14;
const CACHE_BYTES: usize = 1 << 20;
const MOST_CACHES: usize = 16;
const NEVER_GIVES_UP: &str = "the automaton has no quit bytes, and may always clear its cache";

/// The patterns of one restriction. One of them must match.
#[derive(Default)]
pub(crate) struct Pattern {
    sources: Vec<Box<str>>,
    branches: Vec<Node>,
    /// The branches that have assertions. The automaton takes no path through one.
    looking: Vec<fancy_regex::Regex>,
    /// Built on first use, since a document needs few of a large schema's patterns.
    matcher: OnceLock<Matcher>,
}

/// One thread's states of the automata that are too large for a table.
#[derive(Default)]
pub(super) struct Caches(HashMap<u64, Cache>);

struct Matcher {
    alphabet: Alphabet,
    engine: Engine,
}

enum Engine {
    /// One class, repeated. Its letter is that of the characters in it.
    Run {
        letter: u32,
        min: u64,
        max: u64,
    },
    /// A row for each state: the start of the next row for each letter, then whether it accepts.
    Table(Vec<u16>),
    Lazy {
        automaton: Box<DFA>,
        id: u64,
    },
}

/// How far a match has come.
pub(super) struct Progress(State);

enum State {
    /// How long a run is, or where a row starts.
    At(u64),
    Failed,
    Lazy(LazyStateID, Box<Cache>),
}

pub(crate) fn is_standard(source: &str) -> bool {
    syntax::parse(source, false).is_ok()
}

impl Pattern {
    /// The error completes "the pattern `[a` …".
    pub(super) fn add(&mut self, source: &str, is_dotnet: bool) -> Result<(), String> {
        let node =
            syntax::parse(source, is_dotnet).map_err(|why| format!("is malformed: {why}"))?;
        self.sources.push(source.into());
        self.branches.push(node);
        let size = self.branches.iter().map(Node::size).fold(0, u64::saturating_add);
        if size > LARGEST && self.run().is_none() {
            return Err(format!("is too large: written out, it has over {LARGEST} characters"));
        }
        if let Some(node) = self.branches.last().filter(|node| around::is_needed(node)) {
            self.looking.push(around::compile(node)?);
        }
        Ok(())
    }

    /// Whether it reads as if `^` were an anchor, and takes it as a character.
    pub(super) fn seems_anchored(&self, text: &str) -> bool {
        let as_dotnet = |source: &str| {
            let mut pattern = Self::default();
            pattern.add(source, true).is_ok() && pattern.matches(text, &mut Caches::default())
        };
        self.sources.iter().any(|source| source.starts_with('^') && as_dotnet(source))
    }

    /// Whether it cannot be matched in pieces.
    pub(super) fn looks_around(&self) -> bool {
        !self.looking.is_empty()
    }

    /// Whether `text` fails for want of steps, and might have matched.
    pub(super) fn gives_up(&self, text: &str) -> bool {
        self.looking.iter().any(|regex| regex.is_match(text).is_err())
    }

    #[cold]
    fn matches_looking(&self, text: &str) -> bool {
        self.looking.iter().any(|regex| regex.is_match(text).unwrap_or(false))
    }

    pub fn sources(&self) -> &[Box<str>] {
        &self.sources
    }

    pub fn branches(&self) -> &[Node] {
        &self.branches
    }

    fn run(&self) -> Option<(&ClassUnicode, u64, u64)> {
        let [Node::Repeat { node, min, max }] = &self.branches[..] else { return None };
        let Node::Class(class) = &**node else { return None };
        Some((class, u64::from(*min), max.map_or(u64::MAX, u64::from)))
    }

    #[inline]
    fn matcher(&self) -> &Matcher {
        self.matcher.get_or_init(|| {
            let alphabet = Alphabet::new(&self.branches);
            let engine = match self.run() {
                Some((class, min, max)) => Engine::Run {
                    letter: alphabet.letters(class).next().unwrap_or(u32::MAX),
                    min,
                    max,
                },
                None => Engine::new(&self.branches, &alphabet),
            };
            Matcher { alphabet, engine }
        })
    }

    #[inline]
    pub(super) fn matches(&self, text: &str, caches: &mut Caches) -> bool {
        let Matcher { alphabet, engine } = self.matcher();
        let is_match = match engine {
            Engine::Run { letter, min, max } => {
                alphabet.run(0, *letter, text).is_some_and(|length| (*min..=*max).contains(&length))
            }
            Engine::Table(rows) => rows[alphabet.walk(rows, 0, text) + alphabet.count] == 1,
            Engine::Lazy { automaton, id } => caches.matches(automaton, *id, alphabet, text),
        };
        is_match || self.matches_looking(text)
    }

    pub(super) fn start(&self) -> Progress {
        let Engine::Lazy { automaton, .. } = &self.matcher().engine else {
            return Progress(State::At(0));
        };
        let mut cache = Box::new(automaton.create_cache());
        Progress(State::Lazy(first_state(automaton, &mut cache), cache))
    }

    pub(super) fn advance(&self, Progress(state): &mut Progress, piece: &str) {
        let Matcher { alphabet, engine } = self.matcher();
        match (engine, &mut *state) {
            (Engine::Run { letter, .. }, State::At(length)) => {
                *state = alphabet.run(*length, *letter, piece).map_or(State::Failed, State::At);
            }
            (Engine::Table(rows), State::At(row)) => {
                *row = alphabet.walk(rows, *row as usize, piece) as u64;
            }
            (Engine::Lazy { automaton, .. }, State::Lazy(at, cache)) => {
                *at = alphabet.walk_lazily(automaton, cache, *at, piece);
            }
            _ => {}
        }
    }

    pub(super) fn accepts(&self, Progress(state): Progress) -> bool {
        let Matcher { alphabet, engine } = self.matcher();
        match (engine, state) {
            (Engine::Run { min, max, .. }, State::At(length)) => (*min..=*max).contains(&length),
            (Engine::Table(rows), State::At(row)) => rows[row as usize + alphabet.count] == 1,
            (Engine::Lazy { automaton, .. }, State::Lazy(at, mut cache)) => {
                is_accepting(automaton, &mut cache, at)
            }
            _ => false,
        }
    }
}

impl Caches {
    #[inline(never)]
    fn matches(&mut self, automaton: &DFA, id: u64, alphabet: &Alphabet, text: &str) -> bool {
        if self.0.len() >= MOST_CACHES && !self.0.contains_key(&id) {
            self.0.clear();
        }
        let cache = self.0.entry(id).or_insert_with(|| automaton.create_cache());
        let first = first_state(automaton, cache);
        let last = alphabet.walk_lazily(automaton, cache, first, text);
        is_accepting(automaton, cache, last)
    }
}

impl Engine {
    fn new(branches: &[Node], alphabet: &Alphabet) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let whole = Hir::alternation(branches.iter().map(|node| alphabet.spell(node)).collect());
        let nfa = thompson::Compiler::new()
            .configure(thompson::Config::new().which_captures(thompson::WhichCaptures::None))
            .build_from_hir(&whole)
            .expect("the size was checked");
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(CACHE_BYTES)
            .skip_cache_capacity_check(true);
        let automaton = DFA::builder().configure(config).build_from_nfa(nfa);
        let automaton = Box::new(automaton.expect("it has no assertions, and any cache will do"));
        match tabulate(&automaton, alphabet.count) {
            Some(rows) => Self::Table(rows),
            None => Self::Lazy { automaton, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) },
        }
    }
}

/// Works out every state, if there are few.
fn tabulate(automaton: &DFA, letters: usize) -> Option<Vec<u16>> {
    let cache = &mut automaton.create_cache();
    let mut states = vec![first_state(automaton, cache)];
    let mut numbers: HashMap<_, _> = [(states[0], 0)].into_iter().collect();
    let mut rows = Vec::new();
    while let Some(&state) = states.get(rows.len() / (letters + 1)) {
        for letter in 0..=letters {
            let entry = if letter == letters {
                usize::from(is_accepting(automaton, cache, state))
            } else {
                let next = next_state(automaton, cache, state, letter as u32);
                let number = numbers.entry(next).or_insert_with(|| {
                    states.push(next);
                    states.len() - 1
                });
                *number * (letters + 1)
            };
            // Clearing the cache renumbers the states.
            if entry >= LARGEST_TABLE || cache.clear_count() > 0 {
                return None;
            }
            rows.push(entry as u16);
        }
    }
    Some(rows)
}

fn first_state(automaton: &DFA, cache: &mut Cache) -> LazyStateID {
    automaton
        .start_state(cache, &start::Config::new().anchored(Anchored::Yes))
        .expect(NEVER_GIVES_UP)
}

#[inline]
fn next_state(automaton: &DFA, cache: &mut Cache, state: LazyStateID, letter: u32) -> LazyStateID {
    let step = |state, byte| automaton.next_state(cache, state, byte).expect(NEVER_GIVES_UP);
    as_char(letter).encode_utf8(&mut [0; 4]).bytes().fold(state, step)
}

fn is_accepting(automaton: &DFA, cache: &mut Cache, state: LazyStateID) -> bool {
    automaton.next_eoi_state(cache, state).expect(NEVER_GIVES_UP).is_match()
}

/// How the automaton knows a letter. There are no more letters than characters.
fn as_char(letter: u32) -> char {
    char::from_u32(if letter < 0xD800 { letter } else { letter + 0x800 }).unwrap_or(char::MAX)
}
