//! The local names that paths mention, numbered.

use crate::scan::{Name, leading_word, spread};

pub(crate) type Symbol = u32;

/// Every name that no path mentions.
pub(crate) const UNKNOWN: Symbol = 0;

#[derive(Clone, Copy, Default)]
struct Entry {
    first: u64,
    last: u64,
    length: u32,
    symbol: Symbol,
}

/// An open-addressed table, mostly empty, so that an unknown name costs one probe. The input
/// never adds to it, so it needs no protection against chosen collisions.
#[derive(Clone)]
pub(crate) struct Symbols {
    names: Vec<String>,
    table: Vec<Entry>,
}

impl Default for Symbols {
    fn default() -> Self {
        Self { names: vec![String::new()], table: vec![Entry::default(); 64] }
    }
}

impl Symbols {
    /// One more than the greatest symbol.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub(super) fn name(&self, symbol: Symbol) -> &str {
        &self.names[symbol as usize]
    }

    pub(super) fn intern(&mut self, name: &str) -> Symbol {
        let known = self.probe(name.as_bytes(), leading_word(name.as_bytes(), 0, name.len())).1;
        if known != UNKNOWN {
            return known;
        }
        self.names.push(name.to_owned());
        let mut missing = self.names.len() - 1..self.names.len();
        if self.names.len() * 8 > self.table.len() {
            self.table = vec![Entry::default(); self.table.len() * 2];
            missing.start = 1;
        }
        for symbol in missing {
            let name = self.names[symbol].as_bytes();
            let first = leading_word(name, 0, name.len());
            let (place, _) = self.probe(name, first);
            self.table[place] = Entry {
                first,
                last: last_word(name),
                length: name.len() as u32,
                symbol: symbol as Symbol,
            };
        }
        self.names.len() as Symbol - 1
    }

    #[inline(always)]
    pub fn find(&self, name: &Name<'_>) -> Symbol {
        self.probe(name.local(), name.leading_word()).1
    }

    /// Where `name` is in the table or would go, and its symbol.
    #[inline(always)]
    fn probe(&self, name: &[u8], first: u64) -> (usize, Symbol) {
        let last = last_word(name);
        let mut place = (spread(first ^ spread(last).rotate_left(32)) >> 40) as usize;
        loop {
            place &= self.table.len() - 1;
            let entry = &self.table[place];
            let is_alike =
                entry.first == first && entry.last == last && entry.length as usize == name.len();
            if entry.symbol == UNKNOWN
                || is_alike
                    && (name.len() <= 16 || self.names[entry.symbol as usize].as_bytes() == name)
            {
                return (place, entry.symbol);
            }
            place += 1;
        }
    }
}

#[inline(always)]
fn last_word(name: &[u8]) -> u64 {
    name.last_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}
