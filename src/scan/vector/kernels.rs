//! The vector algorithms, each written once.

use std::ops::{Range, RangeInclusive};

use super::{Isa, Task, Vector};

/// Bytes indexed at a time. A block and its index stay in the first-level cache.
pub(in crate::scan) const BLOCK: usize = 8192;

/// The positions in a block of every `<`, `&`, `"`, `'` and `]`: all that stage two must look at.
pub(in crate::scan) struct Stops([u16; BLOCK + 128]);

impl Stops {
    pub(in crate::scan) fn new() -> Box<Self> {
        Box::new(Self([0; BLOCK + 128]))
    }

    /// The `n`th stop, counted from the block's start. After the last comes one past the block.
    #[inline(always)]
    pub(in crate::scan) fn get(&self, n: usize) -> usize {
        usize::from(self.0[n])
    }
}

/// Indexes `window[from..to]`, at most a block that starts a character. Returns `true` if it is
/// proved to hold only XML characters, apart from one that `to` may cut.
#[inline(always)]
pub(in crate::scan) fn index<I: Isa>(
    isa: I,
    window: &[u8],
    (from, to): (usize, usize),
    stops: &mut Stops,
) -> bool {
    isa.enter(Indexing { window: &window[..to], from, stops })
}

struct Indexing<'a> {
    window: &'a [u8],
    from: usize,
    stops: &'a mut Stops,
}

/// How far UTF-8 validation looks back.
const BEHIND: usize = 3;

impl Task for Indexing<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        let Self { window, from, stops } = self;
        let length = window.len() - from;
        assert!(length <= BLOCK);
        let mut padded = [b' '; BEHIND + 64];
        let (mut at, mut count) = (0, 0);
        // SAFETY: `isa` proves the CPU. Each line read lies in `window` or is `padded`, with
        // `BEHIND` bytes before it. There are no more stops than bytes, so `count <= BLOCK`
        // and the 64 entries from there are inside `stops`.
        unsafe {
            let mut faults = Faults::<I::Wide>::new();
            macro_rules! index_line {
                ($line:expr) => {
                    let bits = faults.examine($line);
                    isa.flatten(bits, at as u16, &mut *stops.0.as_mut_ptr().add(count).cast());
                    count += bits.count_ones() as usize;
                    at += 64;
                };
            }
            while at < length {
                if from + at >= BEHIND && at + 64 <= length {
                    while at + 64 <= length {
                        let line = window.as_ptr().add(from + at);
                        isa.prefetch(line.wrapping_add(BLOCK));
                        index_line!(line);
                    }
                } else {
                    let behind = at.min(BEHIND);
                    let bytes = &window[from + at - behind..window.len().min(from + at + 64)];
                    padded.fill(b' ');
                    padded[BEHIND - behind..][..bytes.len()].copy_from_slice(bytes);
                    index_line!(padded.as_ptr().add(BEHIND));
                }
            }
            stops.0[count..count + 2].fill(length as u16);
            faults.none()
        }
    }
}

/// What is wrong with the characters so far. It is examined once, after the loop.
struct Faults<V> {
    /// Not zero where a byte is a control character or breaks UTF-8.
    seen: V,
    /// Zero where a byte ends U+FFFE or U+FFFF.
    noncharacter: V,
}

impl<V: Vector> Faults<V> {
    #[inline(always)]
    unsafe fn new() -> Self {
        // SAFETY: the caller vouches for the CPU.
        unsafe { Self { seen: V::splat(0), noncharacter: V::splat(0xFF) } }
    }

    /// Checks the 64 bytes at `line`, which has `BEHIND` more before it, and returns its stops.
    #[inline(always)]
    unsafe fn examine(&mut self, line: *const u8) -> u64 {
        const STOPS: [u8; 16] = by_low_nibble(b"<&\"']");
        const SPACES: [u8; 16] = by_low_nibble(b"\t\n\r");
        let mut stops = 0;
        for lane in (0..64).step_by(V::LANES) {
            // SAFETY: the caller vouches for the CPU and for these bytes.
            unsafe {
                let at = line.add(lane);
                let (now, back1) = (V::load(at), V::load(at.sub(1)));
                let (back2, back3) = (V::load(at.sub(2)), V::load(at.sub(3)));
                stops |= now.look_up(&STOPS).equal(now) << lane;

                let below_space = V::splat(b' ').saturating_sub(now);
                let control = below_space.min(now.look_up(&SPACES).xor(now));

                // Keiser and Lemire's method: three nibbles decide whether a pair of bytes is
                // legal, and two continuations in a row are legal only after a long lead.
                let pair = (back1.high_nibbles().look_up(&PAIR_RULES[0]))
                    .and(back1.and(V::splat(0x0F)).look_up(&PAIR_RULES[1]))
                    .and(now.high_nibbles().look_up(&PAIR_RULES[2]));
                let after_long_lead = (back2.saturating_sub(V::splat(0xE0 - 0x80)))
                    .or(back3.saturating_sub(V::splat(0xF0 - 0x80)))
                    .and(V::splat(TWO_CONTINUATIONS));
                self.seen = self.seen.or(control).or(pair.xor(after_long_lead));

                let unlike = (back2.xor(V::splat(0xEF)).or(back1.xor(V::splat(0xBF))))
                    .or(V::splat(0xBE).saturating_sub(now));
                self.noncharacter = self.noncharacter.min(unlike);
            }
        }
        stops
    }

    #[inline(always)]
    unsafe fn none(&self) -> bool {
        // SAFETY: the caller vouches for the CPU.
        unsafe {
            let zero = V::splat(0);
            self.seen.equal(zero).count_ones() as usize == V::LANES
                && self.noncharacter.equal(zero) == 0
        }
    }
}

/// A table in which a byte finds itself only if it is one of `bytes`.
const fn by_low_nibble(bytes: &[u8]) -> [u8; 16] {
    let mut table = [0; 16];
    table[0] = 1;
    let mut n = 0;
    while n < bytes.len() {
        assert!(table[(bytes[n] & 0x0F) as usize] == 0, "each needs a low nibble of its own");
        table[(bytes[n] & 0x0F) as usize] = bytes[n];
        n += 1;
    }
    table
}

/// The nibbles `low..=high`, as a set.
const fn nibbles(low: u8, high: u8) -> u16 {
    (u16::MAX << low) & (u16::MAX >> (15 - high))
}

/// Gives each rule a bit, and makes one table per nibble that the rules speak of.
const fn rule_tables<const N: usize>(rules: &[[u16; N]]) -> [[u8; 16]; N] {
    let mut tables = [[0; 16]; N];
    let mut n = 0;
    while n < rules.len() * N * 16 {
        let (rule, table, nibble) = (n / (N * 16), n / 16 % N, n % 16);
        tables[table][nibble] |= ((rules[rule][table] >> nibble & 1) as u8) << rule;
        n += 1;
    }
    tables
}

const TWO_CONTINUATIONS: u8 = 1 << 7;

/// The illegal pairs, by the first byte's high and low nibble and the second's high nibble.
const PAIR_RULES: [[u8; 16]; 3] = {
    let (any, continuation) = (nibbles(0, 0xF), nibbles(8, 0xB));
    rule_tables(&[
        [nibbles(0xC, 0xF), any, !continuation], // a lead without its continuation
        [nibbles(0, 7), any, continuation],      // a continuation without its lead
        [1 << 0xC, nibbles(0, 1), continuation], // overlong, two bytes
        [1 << 0xE, 1 << 0, nibbles(8, 9)],       // overlong, three bytes
        [1 << 0xE, 1 << 0xD, nibbles(0xA, 0xB)], // a surrogate
        [1 << 0xF, 1 << 0 | nibbles(5, 0xF), 1 << 8], // overlong, four bytes, or past U+10FFFF
        [1 << 0xF, nibbles(4, 0xF), nibbles(9, 0xB)], // past U+10FFFF
        [continuation, any, continuation],       // `TWO_CONTINUATIONS`
    ])
};

/// The bytes of names, by high and low nibble. The first five rules are ASCII without the colon.
const NAME_RULES: [[u16; 2]; 8] = [
    [1 << 2, nibbles(0xD, 0xE)],                     // - .
    [1 << 3, nibbles(0, 9)],                         // 0-9
    [1 << 4 | 1 << 6, nibbles(1, 0xF)],              // A-O a-o
    [1 << 5 | 1 << 7, nibbles(0, 0xA)],              // P-Z p-z
    [1 << 5, 1 << 0xF],                              // _
    [nibbles(8, 0xB) | 1 << 0xD, nibbles(0, 0xF)],   // continuations, and U+0400 to U+07FF
    [1 << 0xC, nibbles(3, 0xB) | nibbles(0xE, 0xF)], // U+00C0 to U+02FF, U+0380 to U+03FF
    [1 << 0xE, nibbles(0, 1) | nibbles(3, 0xD)],     // U+0800 to U+1FFF, U+3000 to U+D7FF
];

/// One bit per byte, set unless the byte is an ASCII name character other than the colon.
#[inline(always)]
pub(in crate::scan) fn non_name_bytes<I: Isa>(_: I, bytes: &[u8; 32]) -> u32 {
    const RULES: [[u8; 16]; 2] = rule_tables(NAME_RULES.split_at(5).0);
    let mut bits = 0;
    for lane in (0..32).step_by(I::Narrow::LANES) {
        // SAFETY: the `Isa` proves the CPU, and the load ends within the 32 bytes.
        bits |= unsafe {
            let bytes = I::Narrow::load(bytes.as_ptr().add(lane));
            let rules = bytes.high_nibbles().look_up(&RULES[0]);
            rules.and(bytes.look_up(&RULES[1])).equal(I::Narrow::splat(0)) << lane
        };
    }
    bits as u32
}

/// Like [`non_name_bytes`], but it also passes the letters of most scripts. Each of those may
/// start a name. Any other character has the bit of its first byte set, if it ends in `bytes`.
#[inline(always)]
pub(in crate::scan) fn non_letter_bytes<I: Isa>(_: I, bytes: &[u8; 32]) -> u32 {
    const RULES: [[u8; 16]; 2] = rule_tables(&NAME_RULES);
    let (mut bits, mut c3, mut sign, mut e3, mut x80) = (0, 0, 0, 0, 0);
    for lane in (0..32).step_by(I::Narrow::LANES) {
        // SAFETY: the `Isa` proves the CPU, and the load ends within the 32 bytes.
        unsafe {
            let bytes = I::Narrow::load(bytes.as_ptr().add(lane));
            let low = bytes.and(I::Narrow::splat(0x0F)).look_up(&RULES[1]);
            let rules = bytes.high_nibbles().look_up(&RULES[0]).and(low);
            bits |= rules.equal(I::Narrow::splat(0)) << lane;
            c3 |= bytes.equal(I::Narrow::splat(0xC3)) << lane;
            sign |= bytes.or(I::Narrow::splat(0x20)).equal(I::Narrow::splat(0xB7)) << lane;
            e3 |= bytes.equal(I::Narrow::splat(0xE3)) << lane;
            x80 |= bytes.equal(I::Narrow::splat(0x80)) << lane;
        }
    }
    // The three in those ranges that are no letters: U+00D7, U+00F7 and U+3000.
    (bits | c3 & sign >> 1 | e3 & x80 >> 1 & x80 >> 2) as u32
}

/// The position of the first byte in which `a` and `b` differ, or 32.
#[inline(always)]
pub(in crate::scan) fn first_difference<I: Isa>(_: I, a: &[u8; 32], b: &[u8; 32]) -> usize {
    let mut same = 0;
    for lane in (0..32).step_by(I::Narrow::LANES) {
        // SAFETY: the `Isa` proves the CPU, and the loads end within the 32 bytes.
        same |= unsafe {
            I::Narrow::load(a.as_ptr().add(lane)).equal(I::Narrow::load(b.as_ptr().add(lane)))
        } << lane;
    }
    (same as u32).trailing_ones() as usize
}

/// `false` proves that no byte of `bytes[range]` is one of `wanted`. Close to the end of `bytes`,
/// where a register cannot be filled, the answer is `true`.
#[inline(always)]
pub(in crate::scan) fn may_contain<I: Isa>(
    _: I,
    bytes: &[u8],
    range: Range<usize>,
    wanted: RangeInclusive<u8>,
) -> bool {
    let mut at = range.start;
    loop {
        let Some(lanes) = bytes.get(at..at + I::Narrow::LANES) else { return true };
        // SAFETY: the `Isa` proves the CPU, and the load is of exactly `lanes`.
        let found = unsafe {
            let lanes = I::Narrow::load(lanes.as_ptr());
            let (below, above) = (
                I::Narrow::splat(*wanted.start()).saturating_sub(lanes),
                lanes.saturating_sub(I::Narrow::splat(*wanted.end())),
            );
            below.or(above).equal(I::Narrow::splat(0))
        };
        let rest = range.end - at;
        if rest <= I::Narrow::LANES || found != 0 {
            return (found.trailing_zeros() as usize) < rest;
        }
        at += I::Narrow::LANES;
    }
}
