//! How much memory a script's values hold.

use std::collections::HashSet;
use std::mem::take;
use std::sync::{Arc, Weak};

use super::value::{Object, Value};

/// A string of this many units is followed even where no variable holds it.
const LONG_TEXT: usize = 1 << 10;
/// What an allocation takes beside its contents.
const OVERHEAD: usize = 32;
/// A step makes about 32 bytes at most, so this many can pass between two measurements.
const STEPS_APART: usize = 1 << 20;

/// The objects and long strings that a run has made. The stack alone would not lead to operands
/// that wait for a call to return, or to collections that contain each other.
#[derive(Default)]
pub(super) struct Heap {
    objects: Vec<Weak<Object>>,
    texts: Vec<Weak<[u16]>>,
    /// Steps since the last measurement, and the bytes that it found.
    pub steps: usize,
    bytes: usize,
}

/// Notes a value that is new, and makes room by forgetting those that have gone.
fn note<T: ?Sized>(known: &mut Vec<Weak<T>>, value: &Arc<T>) {
    if (Arc::strong_count(value), Arc::weak_count(value)) != (1, 0) {
        return;
    }
    if known.len() == known.capacity() {
        known.retain(|it| it.strong_count() > 0);
        known.reserve(known.len());
    }
    known.push(Arc::downgrade(value));
}

impl Heap {
    #[inline]
    pub fn note(&mut self, value: &Value) {
        match value {
            Value::Object(object) => note(&mut self.objects, object),
            Value::Text(text) if text.len() >= LONG_TEXT => note(&mut self.texts, text),
            _ => {}
        }
    }

    /// A large heap is measured less often, so that measuring stays a small part of the work.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.steps > STEPS_APART + self.bytes / 64
    }

    /// The bytes in use. No object may be locked.
    #[cold]
    pub fn measure(&mut self, stack: &[Value]) -> usize {
        self.objects.retain(|it| it.strong_count() > 0);
        self.texts.retain(|it| it.strong_count() > 0);
        let mut tally = Tally::default();
        stack.iter().for_each(|value| tally.add(value));
        self.texts.iter().filter_map(Weak::upgrade).for_each(|it| tally.add(&Value::Text(it)));
        self.objects.iter().filter_map(Weak::upgrade).for_each(|it| tally.add(&Value::Object(it)));
        while let Some(object) = tally.unopened.pop() {
            let contents = object.lock();
            tally.bytes += contents.items.len() * size_of::<Value>()
                + contents.table.len() * size_of::<(Value, Value, [usize; 2])>()
                + contents.units.capacity() * 2;
            let entries = contents.table.iter().flat_map(|(key, value)| [key, value]);
            contents.items.iter().chain(entries).for_each(|value| tally.add(value));
        }
        (self.steps, self.bytes) = (0, tally.bytes);
        tally.bytes
    }
}

impl Drop for Heap {
    /// Frees collections that contain each other.
    fn drop(&mut self) {
        for object in self.objects.iter().filter_map(Weak::upgrade) {
            let _contents = take(&mut *object.lock());
        }
    }
}

#[derive(Default)]
struct Tally {
    bytes: usize,
    seen: HashSet<*const ()>,
    unopened: Vec<Arc<Object>>,
}

impl Tally {
    #[inline]
    fn add(&mut self, value: &Value) {
        match value {
            // Each holder pays a share, which saves remembering millions of them.
            Value::Text(text) if text.len() < LONG_TEXT => {
                self.bytes += (OVERHEAD + text.len() * 2) / Arc::strong_count(text);
            }
            Value::Text(text) if self.seen.insert(Arc::as_ptr(text).cast()) => {
                self.bytes += OVERHEAD + text.len() * 2;
            }
            Value::Object(object) if self.seen.insert(Arc::as_ptr(object).cast()) => {
                self.bytes += OVERHEAD + size_of::<Object>();
                self.unopened.push(Arc::clone(object));
            }
            _ => {}
        }
    }
}
