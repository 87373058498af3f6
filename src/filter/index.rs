//! Finds the filters that a record might match, without trying the others.
//!
//! Each filter is filed under a *cover*: equalities of which one must hold if the filter does.
//! Of an `and` the cover is that of its most selective operand, so a message type that every
//! filter shares is never the key.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::program::{FilterId, Filters, Literal, Mistyped, PropertyId, Test, Type, Value};
use crate::value::Comparison;

/// With this few filters, trying them all is cheaper than hashing.
const FEW: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Subscription {
    filter: FilterId,
    subscriber: u32,
}

/// An equality. Only its hash is kept: a collision costs one needless evaluation.
#[derive(Clone, Copy)]
struct Key {
    column: (PropertyId, Type),
    hash: u64,
}

/// A property as one type, and the subscriptions filed under any of its values.
#[derive(Clone)]
struct Column {
    property: PropertyId,
    of_type: Type,
    subscriptions: Vec<Subscription>,
}

/// Filters, each for some subscriber.
#[derive(Clone)]
pub(crate) struct Subscriptions {
    hasher: RandomState,
    columns: Vec<Column>,
    /// Ranges of `filed`.
    by_key: HashMap<u64, Range<u32>>,
    filed: Vec<Subscription>,
    uncovered: Vec<Subscription>,
}

impl Subscriptions {
    pub fn new(filters: &Filters, subscriptions: &[(FilterId, u32)]) -> Self {
        let mut index = Self {
            hasher: RandomState::default(),
            columns: Vec::new(),
            by_key: HashMap::new(),
            filed: Vec::new(),
            uncovered: Vec::new(),
        };
        let mut popularity = HashMap::<u64, usize>::new();
        for key in filters.tests.iter().filter_map(|test| index.keys(filters, test)).flatten() {
            *popularity.entry(key.hash).or_default() += 1;
        }
        let (mut filed, mut columns) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for &(filter, subscriber) in subscriptions {
            let subscription = Subscription { filter, subscriber };
            match index
                .cover(filters, filter as usize, &popularity)
                .filter(|_| subscriptions.len() > FEW)
            {
                None => index.uncovered.push(subscription),
                Some(keys) => keys.into_iter().for_each(|key| {
                    filed.push((key.hash, subscription));
                    columns.entry(key.column).or_default().push(subscription);
                }),
            }
        }
        filed.sort_unstable();
        filed.dedup();
        for group in filed.chunk_by(|a, b| a.0 == b.0) {
            let start = index.filed.len() as u32;
            index.filed.extend(group.iter().map(|(_, subscription)| subscription));
            index.by_key.insert(group[0].0, start..index.filed.len() as u32);
        }
        for ((property, of_type), mut subscriptions) in columns {
            subscriptions.dedup();
            index.columns.push(Column { property, of_type, subscriptions });
        }
        index.columns.sort_unstable_by_key(|column| (column.property, column.of_type));
        index
    }

    fn hash(&self, property: PropertyId, value: Value<'_>) -> u64 {
        self.hasher.hash_one((property, value))
    }

    /// The equalities that a single test stands for, if it stands for nothing else.
    fn keys(&self, filters: &Filters, test: &Test) -> Option<Vec<Key>> {
        let (property, literals) = match test {
            Test::Compare(property, Comparison::Equal, literal) => {
                (*property, std::slice::from_ref(literal))
            }
            Test::In(property, members) => (*property, filters.members(members)),
            _ => return None,
        };
        let key = |literal: &Literal| Key {
            column: (property, literal.of_type),
            hash: self.hash(property, filters.value(*literal)),
        };
        Some(literals.iter().map(key).collect())
    }

    fn cover(
        &self,
        filters: &Filters,
        at: usize,
        popularity: &HashMap<u64, usize>,
    ) -> Option<Vec<Key>> {
        let covers =
            || filters.operands(at).map(|operand| self.cover(filters, operand, popularity));
        match &filters.tests[at] {
            Test::All { .. } => covers()
                .flatten()
                .min_by_key(|keys| keys.iter().map(|key| popularity[&key.hash]).sum::<usize>()),
            Test::Any { .. } => Some(covers().collect::<Option<Vec<_>>>()?.concat()),
            test => self.keys(filters, test),
        }
    }

    /// Appends the subscribers whose filters hold, each once and in ascending order.
    #[inline]
    pub fn matches<'a>(
        &self,
        filters: &Filters,
        get: &impl Fn(PropertyId) -> Option<&'a [u8]>,
        out: &mut Vec<u32>,
    ) -> Result<(), Mistyped> {
        let start = out.len();
        let mut try_all = |subscriptions: &[Subscription]| {
            for subscription in subscriptions {
                if filters.holds(subscription.filter, get)? {
                    out.push(subscription.subscriber);
                }
            }
            Ok(())
        };
        try_all(&self.uncovered)?;
        for Column { property, of_type, subscriptions } in &self.columns {
            match of_type.read(*property, get(*property)) {
                Ok(None) => {}
                Ok(Some(value)) => {
                    if let Some(range) = self.by_key.get(&self.hash(*property, value)) {
                        try_all(&self.filed[range.start as usize..range.end as usize])?;
                    }
                }
                // Any of them may depend on it, and must then say so.
                Err(_) => try_all(subscriptions)?,
            }
        }
        if out.len() > start + 1 {
            out[start..].sort_unstable();
            let mut previous = None;
            out.extract_if(start.., |subscriber| {
                previous.replace(*subscriber) == Some(*subscriber)
            })
            .for_each(drop);
        }
        Ok(())
    }
}
