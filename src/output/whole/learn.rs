//! The first pass: records' events to their shape.

use super::shape::{PathId, RECORD, RECORD_NAMES, Shape, Step, seen};
use super::{NIL, is_blank, is_true};
use crate::error::Result;
use crate::scan::{EndTag, Handler, Interest, StartTag};

struct Open {
    path: PathId,
    serial: u64,
    has_children: bool,
    /// `TEXT` and `LEAF_TEXT`, as far as they are known.
    seen: u8,
}

#[derive(Default)]
pub(crate) struct Learner {
    pub shape: Shape,
    open: Vec<Open>,
    /// Per path, the serial number of the element that last had such a child.
    last_parents: Vec<u64>,
    serial: u64,
}

impl Learner {
    pub fn clear(&mut self) {
        self.shape.clear();
        self.open.clear();
    }
}

impl Handler for Learner {
    #[inline]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let step = Step::new(tag, tag.name(), false);
        let path = match self.open.last_mut() {
            None => self.shape.enter(RECORD_NAMES, step).map(|_| RECORD)?,
            Some(parent) => {
                parent.has_children = true;
                if parent.seen & seen::TEXT != 0 || self.shape.has(parent.path, seen::MIXED) {
                    return Ok(Interest::Nothing);
                }
                let path = self.shape.enter(parent.path, step)?;
                if self.last_parents.len() <= path as usize {
                    self.last_parents.resize(path as usize + 1, 0);
                }
                let last = std::mem::replace(&mut self.last_parents[path as usize], parent.serial);
                if last == parent.serial {
                    self.shape.mark(path, seen::REPEATED);
                }
                path
            }
        };
        let mut is_nil = false;
        for attribute in tag.attributes() {
            match Step::new(tag, attribute.name(), true) {
                step if step == NIL => is_nil = is_true(attribute.value(&mut Vec::new())),
                step => _ = self.shape.enter(path, step)?,
            }
        }
        if is_nil {
            return Ok(Interest::Nothing);
        }
        self.serial += 1;
        self.open.push(Open { path, serial: self.serial, has_children: false, seen: 0 });
        Ok(Interest::Content)
    }

    #[inline]
    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        match self.open.pop() {
            Some(Open { path, has_children: false, seen, .. }) => self.shape.mark(path, seen),
            Some(Open { path, seen, .. }) if seen & seen::TEXT != 0 => {
                self.shape.mark(path, seen::MIXED)
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn wants_text(&self) -> bool {
        !self.open.is_empty()
    }

    #[inline]
    fn text(&mut self, text: &[u8], _: u64) -> Result<()> {
        if let Some(open) = self.open.last_mut() {
            open.seen |= seen::LEAF_TEXT | if is_blank(text) { 0 } else { seen::TEXT };
        }
        Ok(())
    }
}
