//! The vector kernels against naive code, on every back end.

use fastrand::Rng;

use crate::scan::Backend;
use crate::scan::chars::{is_char, is_name_char, is_name_start};
use crate::scan::vector::{
    BLOCK, Isa, Stops, Task, first_difference, index, non_letter_bytes, non_name_bytes,
};

struct Index<'a>(&'a [u8], usize, &'a mut Stops);

impl Task for Index<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        index(isa, self.0, (self.1, self.0.len()), self.2)
    }
}

/// Asserts each back end's verdict on `sample`, `shift` bytes into a block that starts at `from`.
fn assert_verdict(sample: &[u8], from: usize, shift: usize, after: usize, stops: &mut Stops) {
    let window = [&vec![b'x'; from + shift], sample, &vec![b'x'; after]].concat();
    let is_good = str::from_utf8(sample).is_ok_and(|text| text.chars().all(is_char));
    for backend in Backend::available() {
        let proved = backend.enter(Index(&window, from, stops));
        assert_eq!(proved, is_good, "{sample:02X?} at {from} + {shift}, {}", backend.name());
    }
}

#[test]
fn every_pair_of_bytes_is_judged_rightly() {
    let stops = &mut Stops::new();
    for pair in 0..=u16::MAX {
        assert_verdict(&pair.to_be_bytes(), 0, usize::from(pair % 61), 1, stops);
    }
}

#[test]
fn longer_sequences_are_judged_rightly() {
    const EDGES: [u8; 11] = [0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBD, 0xBE, 0xBF, 0xC2, 0xE1];
    let (stops, rng) = (&mut Stops::new(), &mut Rng::with_seed(1));
    for lead in 0xC0..=0xFF {
        for (second, third) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            for fourth in [b'x', 0x80, 0xBF] {
                assert_verdict(&[lead, second, third, fourth], 0, rng.usize(..70), 1, stops);
            }
        }
    }
}

#[test]
fn a_verdict_does_not_depend_on_the_offset() {
    let good =
        "\t \n \r \x7F \u{80} \u{7FF} \u{800} \u{D7FF} \u{E000} \u{FFFD} \u{1FFFE} \u{10FFFF}";
    let bad = b"\0 \x0B \x1F \x80 \xC0\x80 \xC3 \xE2\x82 \xE0\x9F\xBF \xED\xA0\x80 \xEF\xBF\xBE \
        \xEF\xBF\xBF \xF0\x9F\x98 \xF0\x8F\xBF\xBF \xF4\x90\x80\x80 \xF0\x9F\x98\x80\x80 \xFF";
    let stops = &mut Stops::new();
    for sample in [good.as_bytes(), bad].into_iter().flat_map(|all| all.split(|&b| b == b' ')) {
        for shift in 0..135 {
            for (from, after) in [(0, 1), (2, 70), (67, 1), (67, 70)] {
                assert_verdict(sample, from, shift, after, stops);
            }
        }
        assert_verdict(sample, 5, BLOCK - sample.len() - 1, 1, stops);
    }
}

#[test]
fn the_stops_are_all_listed_in_order() {
    const STOPS: &[u8] = b"<&\"']";
    let (stops, rng) = (&mut Stops::new(), &mut Rng::with_seed(2));
    for length in (0..200).chain(BLOCK - 5..=BLOCK) {
        // From no stops but by chance to nothing else.
        for density in [0, 1, 4, 8] {
            let from = rng.usize(..70);
            let byte = |_| if rng.u8(..8) < density { STOPS[rng.usize(..5)] } else { rng.u8(..) };
            let window: Vec<_> = (0..from + length).map(byte).collect();
            let expected: Vec<_> =
                (0..length).filter(|at| STOPS.contains(&window[from + at])).collect();
            for backend in Backend::available() {
                backend.enter(Index(&window, from, stops));
                let found: Vec<_> = (0..expected.len()).map(|n| stops.get(n)).collect();
                assert_eq!(found, expected, "{}", backend.name());
                assert!(stops.get(expected.len()) >= length, "{}", backend.name());
            }
        }
    }
}

#[test]
fn names_are_measured_and_compared_in_every_lane() {
    const NAME: [u8; 32] = [b'n'; 32];
    struct Examine([u8; 32]);
    impl Task for Examine {
        type Output = (u32, usize);

        #[inline(always)]
        fn run<I: Isa>(self, isa: I) -> (u32, usize) {
            (non_name_bytes(isa, &self.0), first_difference(isa, &self.0, &NAME))
        }
    }
    for (lane, byte) in (0..32).flat_map(|lane| (0..=u8::MAX).map(move |byte| (lane, byte))) {
        let mut bytes = NAME;
        bytes[lane] = byte;
        let is_name = byte.is_ascii() && is_name_char(char::from(byte));
        let expected = (u32::from(!is_name) << lane, if byte == b'n' { 32 } else { lane });
        for backend in Backend::available() {
            assert_eq!(backend.enter(Examine(bytes)), expected, "{byte:02X}, {}", backend.name());
        }
    }
}

#[test]
fn only_characters_that_may_start_a_name_pass_as_letters() {
    struct Measure([u8; 32]);
    impl Task for Measure {
        type Output = usize;

        #[inline(always)]
        fn run<I: Isa>(self, isa: I) -> usize {
            non_letter_bytes(isa, &self.0).trailing_zeros() as usize
        }
    }
    let mut passed = String::new();
    for c in ('\0'..='\u{10100}').chain(['\u{EFFFF}', '\u{F0000}']) {
        let (mut bytes, lane) = ([b'n'; 32], c as usize % (33 - c.len_utf8()));
        c.encode_utf8(&mut bytes[lane..]);
        let length = Backend::default().enter(Measure(bytes));
        assert!(Backend::available().all(|backend| backend.enter(Measure(bytes)) == length));
        match length {
            _ if c.is_ascii() => assert_eq!(length, if is_name_char(c) { 32 } else { lane }),
            32 => passed.push(c),
            _ => assert_eq!(length, lane, "{c:?}"),
        }
    }
    assert_eq!(passed.chars().find(|c| !is_name_start(*c)), None);
    assert!("ßöłΩяאبकไ々あ注한".chars().all(|c| passed.contains(c)));
}
