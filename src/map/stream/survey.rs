//! Finds an input's records: the small children of its large elements.

use crate::error::Result;
use crate::input::Text;
use crate::scan::{EndTag, Handler, Interest, StartTag};
use crate::tree::{Reader, Symbols};

/// After this many small elements of one name, their siblings are not looked into.
const STREAK: u8 = 8;

/// Sizes, in bytes of the input.
#[derive(Clone, Copy)]
pub(in crate::map) struct Cutting {
    /// A run is cut at the first end tag past this.
    pub slice: u64,
    /// An element past this is not a record, and its children may be.
    pub large: u64,
    /// Whether the first of each name among siblings stays out of the runs, as a header must.
    pub keeps_firsts: bool,
}

impl Cutting {
    pub const USUAL: Self = Self { slice: 128 << 10, large: 512 << 10, keeps_firsts: true };

    /// Makes slices of even a small input.
    pub fn forced(length: u64) -> Self {
        match length > 4 * Self::USUAL.large {
            true => Self::USUAL,
            false => Self { slice: 1 + length / 32, large: length / 3, keeps_firsts: false },
        }
    }
}

/// Siblings that are left out of the skeleton.
pub(in crate::map) struct Run {
    /// Where each slice starts, and where the last ends. Each is just after a tag.
    pub cuts: Vec<u64>,
    /// The numbers of the local names that its elements may have.
    pub names: Vec<u32>,
}

/// Checks the whole input, and returns its runs in order.
pub(in crate::map) fn survey(
    reader: &mut Reader,
    text: &mut Text<'_>,
    symbols: &Symbols,
    cutting: Cutting,
) -> Result<Vec<Run>> {
    let mut survey =
        Survey { symbols, cutting, frames: vec![Frame::default()], depth: 0, runs: Vec::new() };
    reader.scan_whole(text, &mut survey)?;
    survey.runs.sort_by_key(|run| run.cuts[0]);
    Ok(survey.runs)
}

struct Survey<'a> {
    symbols: &'a Symbols,
    cutting: Cutting,
    /// The document's, and those of the open elements up to `depth`. The rest keep their memory.
    frames: Vec<Frame>,
    depth: usize,
    runs: Vec<Run>,
}

#[derive(Default)]
struct Frame {
    start: u64,
    /// Its place in its parent's `names`.
    name: usize,
    is_unopened: bool,
    /// How many runs there were before it.
    runs: usize,
    /// Of its children: each name, how many small ones in a row it has had, and whether any is in a run.
    names: Vec<(u32, u8, bool)>,
    /// The cuts of the run that its children are in, and the end of the last tag that may be one.
    cuts: Vec<u64>,
    last_end: Option<u64>,
}

impl Frame {
    fn end_run(&mut self, slice: u64, runs: &mut Vec<Run>) {
        if let (Some(first), Some(end)) = (self.cuts.first(), self.last_end)
            && end - first >= slice
        {
            self.cuts.pop_if(|last| *last == end);
            self.cuts.push(end);
            let names = self.names.iter().filter(|name| name.2).map(|name| name.0).collect();
            runs.push(Run { cuts: std::mem::take(&mut self.cuts), names });
        }
        self.cuts.clear();
    }
}

impl Handler for Survey<'_> {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let local = str::from_utf8(tag.name().local()).map_or(0, |local| self.symbols.local(local));
        let names = &mut self.frames[self.depth].names;
        let name = names.iter().position(|known| known.0 == local).unwrap_or_else(|| {
            names.push((local, 0, false));
            names.len() - 1
        });
        // What comes from an entity has no place in the input to be cut at.
        if tag.span.start != tag.offset() {
            names[name].2 = true;
            return Ok(Interest::Nothing);
        }
        let is_unopened = names[name].1 >= STREAK;
        self.depth += 1;
        self.frames.resize_with(self.frames.len().max(self.depth + 1), Frame::default);
        let frame = &mut self.frames[self.depth];
        (frame.start, frame.name, frame.is_unopened) = (tag.offset(), name, is_unopened);
        (frame.runs, frame.last_end) = (self.runs.len(), Some(tag.span.end));
        frame.names.clear();
        frame.cuts.clear();
        Ok(if is_unopened || tag.leaf_text().is_some() { Interest::End } else { Interest::Content })
    }

    fn end(&mut self, tag: &EndTag<'_>) -> Result<()> {
        let (Cutting { slice, large, keeps_firsts }, end) = (self.cutting, tag.end);
        let [.., parent, frame] = &mut self.frames[..=self.depth] else {
            unreachable!("an element is open")
        };
        self.depth -= 1;
        let (is_large, (_, streak, is_in_run)) =
            (end - frame.start > large, &mut parent.names[frame.name]);
        let is_record = self.depth > 0
            && (frame.is_unopened || !is_large && (*streak > 0 || *is_in_run || !keeps_firsts));
        (*streak, *is_in_run) =
            (if is_large { 0 } else { streak.saturating_add(1) }, *is_in_run || is_record);
        if is_large {
            frame.end_run(slice, &mut self.runs);
        } else {
            self.runs.truncate(frame.runs);
        }
        match (is_record, parent.cuts.last(), parent.last_end) {
            (false, ..) => parent.end_run(slice, &mut self.runs),
            (true, None, start) => parent.cuts.extend(start),
            (true, Some(cut), Some(start)) if start - cut >= slice => parent.cuts.push(start),
            _ => {}
        }
        parent.last_end = Some(end);
        Ok(())
    }
}
