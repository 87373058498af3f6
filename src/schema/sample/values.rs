//! Values of simple types. Each is a guess, which is kept only if its type takes it.

use std::fmt::Write;

use fastrand::Rng;
use hashbrown::HashMap;

use super::forms::address;
use super::names::Names;
use super::ranges::Range;
use super::spelling::Speller;
use super::words::{Topic, pick};
use crate::schema::simple::pattern::Node;
use crate::schema::simple::{IdKind, Invalid, Lexical, Scratch, SimpleType, Variety};
use crate::tree::Scope;

const GUESSES: u32 = 2000;
/// How many guesses are made once a value is known that will do.
const FURTHER_GUESSES: u32 = 12;
const LONGEST: u64 = 1 << 22;
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(super) struct Values {
    pub rng: Rng,
    pub names: Names,
    scratch: Scratch,
    speller: Speller,
    /// By the addresses of a type and of a name.
    indexes: HashMap<(usize, usize), usize>,
    recipes: Vec<Recipe>,
}

struct Recipe {
    topic: Topic,
    range: Option<Range>,
    /// The first value that was found, or why the last guess was none.
    outcome: Option<Result<String, String>>,
}

impl Values {
    pub fn new(seed: u64, names: Names) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            names,
            scratch: Scratch::default(),
            speller: Speller::default(),
            indexes: HashMap::new(),
            recipes: Vec::new(),
        }
    }

    pub fn check(&mut self, of_type: &SimpleType, text: &str) -> Result<(), Box<Invalid>> {
        of_type.check(text, &|prefix| self.names.uri(prefix), &mut self.scratch)
    }

    /// The key of a valid value.
    pub fn key(&mut self, of_type: &SimpleType, text: &str) -> Vec<u8> {
        let mut key = Vec::new();
        _ = of_type.write_key(text, &|prefix| self.names.uri(prefix), &mut self.scratch, &mut key);
        key
    }

    /// The IDs and the references in a valid value.
    pub fn ids(&mut self, of_type: &SimpleType, text: &str) -> Vec<(IdKind, String)> {
        let (mut ids, prefixes) = (Vec::new(), |prefix: &str| self.names.uri(prefix));
        of_type.each_id(text, &prefixes, &mut self.scratch, &mut |kind, id| {
            ids.push((kind, id.into()))
        });
        ids
    }

    /// Appends a value as the schema gives it.
    pub fn given(&mut self, of_type: &SimpleType, text: &str, scope: &Scope, out: &mut String) {
        if of_type.has_prefixes()
            && (of_type.member(text, &|prefix| scope.uri(prefix), &mut self.scratch))
                .is_some_and(SimpleType::has_prefixes)
        {
            self.names.respell(text, scope, out);
        } else {
            out.push_str(text);
        }
    }

    fn recipe(&mut self, of_type: &SimpleType, name: &str) -> usize {
        *self.indexes.entry((address(of_type), address(name))).or_insert_with(|| {
            let topic = Topic::of(name);
            let range = match of_type.variety {
                Variety::Atomic(lexical) => Range::new(lexical, &of_type.facets, topic),
                _ => None,
            };
            self.recipes.push(Recipe { topic, range, outcome: None });
            self.recipes.len() - 1
        })
    }

    /// Appends a valid value for the element or attribute `name`.
    pub fn any(
        &mut self,
        of_type: &SimpleType,
        name: &str,
        out: &mut String,
    ) -> Result<(), String> {
        let (recipe, start) = (self.recipe(of_type, name), out.len());
        let guesses = match &self.recipes[recipe].outcome {
            None if of_type.built_in_name().starts_with("ENTIT") => {
                return Err("an xs:ENTITY needs a DTD that declares it".into());
            }
            None => GUESSES,
            Some(Ok(_)) => FURTHER_GUESSES,
            Some(Err(_)) => 0,
        };
        let mut last = None;
        for attempt in 0..guesses {
            self.guess(of_type, name, recipe, attempt, out)?;
            let Err(invalid) = self.check(of_type, &out[start..]) else {
                self.recipes[recipe].outcome.get_or_insert_with(|| Ok(out[start..].into()));
                return Ok(());
            };
            last = Some(invalid);
            let was_long = out.len() - start > 10_000;
            out.truncate(start);
            if was_long && attempt > FURTHER_GUESSES {
                break;
            }
        }
        let outcome = self.recipes[recipe].outcome.get_or_insert_with(|| {
            let expected = last.map(|invalid| invalid.expected).unwrap_or_default();
            Err(format!("no value was found that meets every facet; the last was not {expected}"))
        });
        outcome.as_ref().map(|known| out.push_str(known)).map_err(String::clone)
    }

    fn guess(
        &mut self,
        of_type: &SimpleType,
        name: &str,
        recipe: usize,
        attempt: u32,
        out: &mut String,
    ) -> Result<(), String> {
        let (facets, rng) = (&of_type.facets, &mut self.rng);
        let (min, max) = (facets.min_length, facets.max_length);
        if min > LONGEST {
            return Err(format!("its length must be at least {min}"));
        }
        if let Some(known) = &facets.enumeration {
            let (text, scope) = pick(rng, &known.values);
            self.given(of_type, text, scope, out);
            return Ok(());
        }
        let Recipe { topic, range, .. } = &self.recipes[recipe];
        // A guess that ignores the patterns is more lifelike, and does for the loose ones.
        let is_plain = attempt % 8 == 7
            || attempt == 0 && (range.is_some() || matches!(topic, Topic::OneOf(_) | Topic::Email));
        if !facets.patterns.is_empty() && !is_plain {
            let pattern = pick(rng, &facets.patterns);
            let node = pick(rng, pattern.branches());
            let length =
                (attempt > 1 && (min > 0 || max < 64)).then(|| rng.u64(min..=max.min(min * 2 + 8)));
            let start = out.len();
            self.speller.any(node, length, attempt > 100 && attempt % 2 == 1, rng, out);
            if let Variety::List(item) = &of_type.variety
                && attempt < 100
            {
                let mended = self.mend_items(item, node, &out[start..]);
                out.replace_range(start.., &mended);
            }
            return Ok(());
        }
        match &of_type.variety {
            Variety::List(item) => {
                for index in 0..rng.u64(1..=3).clamp(min, max) {
                    out.extend((index > 0).then_some(' '));
                    let start = out.len();
                    self.any(item, name, out)?;
                    let word =
                        out[start..].split_ascii_whitespace().next().unwrap_or("").to_owned();
                    out.replace_range(start.., &word);
                }
            }
            Variety::Union(members) if members.is_empty() => {}
            Variety::Union(members) => {
                let member = pick(rng, members);
                _ = self.any(member, name, out);
            }
            Variety::Atomic(lexical) => match range {
                Some(range) if attempt % 16 != 15 || facets.bounds.is_empty() => {
                    range.any(rng, out)
                }
                _ if facets.bounds.is_empty() => unordered(*lexical, *topic, (min, max), rng, out),
                _ => near_bounds(of_type, rng, out),
            },
        }
        Ok(())
    }

    /// Replaces a list's bad items with those that other matches of `node` have in their place.
    /// All of them would hardly be right in one guess.
    fn mend_items(&mut self, item: &SimpleType, node: &Node, list: &str) -> String {
        let mut items: Vec<_> = list.split_ascii_whitespace().map(String::from).collect();
        for _ in 0..100 {
            let Some(bad) = items.iter().position(|text| self.check(item, text).is_err()) else {
                break;
            };
            let mut other = String::new();
            self.speller.any(node, None, false, &mut self.rng, &mut other);
            if let Some(text) = other.split_ascii_whitespace().nth(bad) {
                items[bad] = text.into();
            }
        }
        items.join(" ")
    }

    /// Appends a valid value that no earlier `serial` gave, and moves that on.
    pub fn distinct(
        &mut self,
        of_type: &SimpleType,
        name: &str,
        serial: &mut u64,
        out: &mut String,
    ) -> Option<()> {
        let start = out.len();
        for _ in 0..GUESSES {
            self.nth(of_type, name, *serial, out)?;
            *serial += 1;
            if self.check(of_type, &out[start..]).is_ok() {
                return Some(());
            }
            out.truncate(start);
        }
        None
    }

    fn nth(
        &mut self,
        of_type: &SimpleType,
        name: &str,
        serial: u64,
        out: &mut String,
    ) -> Option<()> {
        let (recipe, facets) = (self.recipe(of_type, name), &of_type.facets);
        let (min, max) = (facets.min_length.min(LONGEST), facets.max_length);
        if let Some(known) = &facets.enumeration {
            let (text, scope) = known.values.get(usize::try_from(serial).ok()?)?;
            self.given(of_type, text, scope, out);
            return Some(());
        }
        if let Some(pattern) = facets.patterns.last() {
            return self.speller.nth(&pattern.branches()[0], min, serial, out);
        }
        match &of_type.variety {
            Variety::List(item) => (0..min.max(1)).try_for_each(|index| {
                out.extend((index > 0).then_some(' '));
                self.nth(item, name, serial * min.max(1) + index, out)
            }),
            Variety::Union(members) => self.nth(members.first()?, name, serial, out),
            Variety::Atomic(lexical) => match &self.recipes[recipe].range {
                Some(range) => range.nth(serial, out),
                None => numbered(*lexical, (min, max), serial, out),
            },
        }
    }
}

fn unordered(
    lexical: Lexical,
    topic: Topic,
    (min, max): (u64, u64),
    rng: &mut Rng,
    out: &mut String,
) {
    let start = out.len();
    match lexical {
        Lexical::Boolean => return out.push_str(if rng.bool() { "true" } else { "false" }),
        Lexical::Hex | Lexical::Base64 => {
            let bytes: Vec<_> = (0..12u64.clamp(min, max)).map(|_| rng.u8(..)).collect();
            return binary(lexical, &bytes, out);
        }
        Lexical::Language if min > 2 => {
            return out
                .extend((0..min).map(|at| if at % 4 == 2 && at + 1 < min { '-' } else { 'a' }));
        }
        Lexical::Language => out.push_str(pick::<&str>(rng, &["en", "de", "fr", "ja"])),
        Lexical::Uri => Topic::Link.write(rng, out),
        Lexical::String => topic.write(rng, out),
        _ => Topic::Code.write(rng, out),
    }
    out.truncate(start + max.min((out.len() - start) as u64) as usize);
    out.truncate(start + out[start..].trim_end().len());
    out.extend(((out.len() - start) as u64..min).map(|_| rng.lowercase()));
}

/// For a range too narrow, or too far out, to have whole steps.
fn near_bounds(of_type: &SimpleType, rng: &mut Rng, out: &mut String) {
    let bounds = &of_type.facets.bounds;
    let (one, other) = (&pick(rng, bounds).text, &pick(rng, bounds).text);
    match (one.parse::<f64>(), other.parse::<f64>()) {
        (Ok(one), Ok(other)) if rng.bool() => {
            _ = write!(out, "{}", (one / 2.0 + other / 2.0) * pick(rng, &[1.0, 0.99, 1.01]));
        }
        _ => out.push_str(one),
    }
}

/// The `serial`th value of a type that has no order.
fn numbered(lexical: Lexical, (min, max): (u64, u64), serial: u64, out: &mut String) -> Option<()> {
    let letters = |count: u64| {
        let fits = 26u64.checked_pow(count as u32).is_none_or(|all| serial < all);
        let digit = move |place| 26u64.checked_pow(place).map_or(0, |unit| serial / unit % 26);
        fits.then(|| {
            (0..count as u32).rev().map(move |place| char::from(b'A' + digit(place) as u8))
        })
    };
    match lexical {
        Lexical::Boolean => out.push_str(["true", "false"].get(usize::try_from(serial).ok()?)?),
        Lexical::Hex | Lexical::Base64 => {
            let mut bytes = serial.to_le_bytes().to_vec();
            let length = 8u64.clamp(min, max) as usize;
            bytes.iter().skip(length).all(|byte| *byte == 0).then_some(())?;
            bytes.resize(length, 0);
            binary(lexical, &bytes, out);
        }
        Lexical::Language => out.extend(letters(max.min(8))?),
        // Too short for a letter and a number that will last.
        _ if max < 10 => out.extend(letters(max)?),
        _ => _ = write!(out, "K{:01$}", serial + 1, (min as usize).clamp(5, 60_000) - 1),
    }
    Some(())
}

fn binary(lexical: Lexical, bytes: &[u8], out: &mut String) {
    if lexical == Lexical::Hex {
        return bytes.iter().for_each(|byte| _ = write!(out, "{byte:02X}"));
    }
    for group in bytes.chunks(3) {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | usize::from(*group.get(at).unwrap_or(&0)));
        let digit = |at| char::from(BASE64[bits >> (18 - 6 * at) & 63]);
        out.extend((0..4).map(|at| if at <= group.len() { digit(at) } else { '=' }));
    }
}
