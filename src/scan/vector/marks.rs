//! A bit for each byte that is in a set.

use super::{Backend, Isa, Task, Vector};

/// Per half of the byte values and per low nibble, a bit for each high nibble in the set.
#[derive(Clone, Default)]
pub(crate) struct ByteSet([[u8; 16]; 2]);

impl ByteSet {
    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 7)][usize::from(byte & 15)] |= 1 << (byte >> 4 & 7);
    }

    /// Appends a word for each line, whose lowest bit is about the line's first byte.
    pub fn mark(&self, lines: &[[u8; 64]], marks: &mut Vec<u64>) {
        let start = marks.len();
        marks.resize(start + lines.len(), 0);
        Backend::default().enter(Marking { set: self, lines, marks: &mut marks[start..] });
    }
}

struct Marking<'a> {
    set: &'a ByteSet,
    lines: &'a [[u8; 64]],
    marks: &'a mut [u64],
}

impl Task for Marking<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        const LOWER: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        const UPPER: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128];
        let [lower, upper] = self.set.0;
        for (line, marks) in self.lines.iter().zip(self.marks) {
            let mut outside = 0;
            for lane in (0..64).step_by(I::Wide::LANES) {
                // SAFETY: the instruction set's value proves the CPU, and the lanes lie in `line`.
                unsafe {
                    let bytes = I::Wide::load(line.as_ptr().add(lane));
                    let (low, high) = (bytes.and(I::Wide::splat(15)), bytes.high_nibbles());
                    let found = (low.look_up(&lower).and(high.look_up(&LOWER)))
                        .or(low.look_up(&upper).and(high.look_up(&UPPER)));
                    outside |= found.equal(I::Wide::splat(0)) << lane;
                }
            }
            *marks = !outside;
        }
    }
}
