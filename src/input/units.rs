//! The quick way through encodings in which most characters are one code unit. Markup is nearly
//! all ASCII, and a call to the library for each other character would cost more than scanning.

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::encoding::Encoding;

/// ASCII is copied this many characters at a time, in a loop that the compiler vectorises.
const BLOCK: usize = 64;

pub(super) enum Units {
    /// What the library makes of each byte.
    Bytes(Box<[Option<char>; 256]>),
    LittleEndian,
    BigEndian,
}

impl Units {
    pub fn of(encoding: Encoding) -> Option<Self> {
        let table = |decode: &dyn Fn(u8) -> Option<char>| {
            Self::Bytes(Box::new(std::array::from_fn(|byte| decode(byte as u8))))
        };
        match encoding {
            Encoding::Other(other) if other == UTF_16LE => Some(Self::LittleEndian),
            Encoding::Other(other) if other == UTF_16BE => Some(Self::BigEndian),
            Encoding::Other(other) => other.is_single_byte().then(|| {
                table(&|byte| {
                    other
                        .decode_without_bom_handling_and_without_replacement(&[byte])?
                        .chars()
                        .next()
                })
            }),
            Encoding::Latin1 => Some(table(&|byte| Some(char::from(byte)))),
            _ => Some(table(&|byte| byte.is_ascii().then_some(char::from(byte)))),
        }
    }

    /// Decodes up to a unit that is not a character by itself, or to near the end of either slice.
    /// Returns how many bytes it has read and written.
    pub fn copy(&self, bytes: &[u8], out: &mut [u8]) -> (usize, usize) {
        let scalar = |unit: u16| char::from_u32(unit.into());
        match self {
            Self::Bytes(table) => {
                copy(bytes, out, |[byte]| byte.into(), |unit| table[usize::from(unit as u8)])
            }
            Self::LittleEndian => copy(bytes, out, u16::from_le_bytes, scalar),
            Self::BigEndian => copy(bytes, out, u16::from_be_bytes, scalar),
        }
    }
}

#[inline(always)]
fn copy<const WIDTH: usize>(
    bytes: &[u8],
    out: &mut [u8],
    value: impl Fn([u8; WIDTH]) -> u16,
    character: impl Fn(u16) -> Option<char>,
) -> (usize, usize) {
    let (units, mut read, mut written) = (bytes.as_chunks::<WIDTH>().0, 0, 0);
    // The bits of a word that only units beyond ASCII have.
    let high = u64::from_le_bytes(std::array::from_fn(|at| {
        let mut unit = [0; WIDTH];
        unit[at % WIDTH] = 1;
        if value(unit) == 1 { 0x80 } else { 0xFF }
    }));
    while let (Some(block), Some(room)) =
        (units[read..].first_chunk::<BLOCK>(), out[written..].first_chunk_mut::<BLOCK>())
    {
        let (block, words) = (*block, block.as_flattened().as_chunks::<8>().0);
        for (byte, unit) in room.iter_mut().zip(&block) {
            *byte = value(*unit) as u8;
        }
        if words.iter().fold(0, |bits, word| bits | u64::from_le_bytes(*word)) & high == 0 {
            (read, written) = (read + BLOCK, written + BLOCK);
            continue;
        }
        let is_mixed = |word: &[u8; 8]| u32::from(u64::from_le_bytes(*word) & high != 0);
        let word = words.iter().rfold(0, |bits, word| bits << 1 | is_mixed(word)).trailing_zeros()
            as usize;
        let ascii = (word * 8
            + (u64::from_le_bytes(words[word]) & high).trailing_zeros() as usize / 8)
            / WIDTH;
        (read, written) = (read + ascii, written + ascii);
        while let Some(unit) = units.get(read).map(|unit| value(*unit)).filter(|unit| *unit >= 0x80)
        {
            let (Some(c), Some(room)) = (character(unit), out[written..].first_chunk_mut::<4>())
            else {
                return (read * WIDTH, written);
            };
            (read, written) = (read + 1, written + c.encode_utf8(room).len());
        }
    }
    (read * WIDTH, written)
}
