//! Numbers as text, text as sort keys, and EXSLT's functions on strings.

mod collation;
mod numbering;
mod picture;
pub(crate) mod strings;
#[cfg(test)]
mod tests;

pub(crate) use collation::{Collation, write_number_key};
pub(crate) use numbering::{Numbering, write_numbers};
pub(crate) use picture::{DecimalFormat, Picture};

/// Writes ASCII `digits` in the script whose zero is `zero`, with a separator between groups.
fn write_digits(
    digits: impl Iterator<Item = u8>,
    count: usize,
    zero: char,
    grouping: Option<(&str, usize)>,
    out: &mut String,
) {
    for (digit, following) in digits.zip((0..count).rev()) {
        out.extend(char::from_u32(u32::from(zero) + u32::from(digit - b'0')));
        match grouping {
            Some((separator, size)) if following > 0 && following.is_multiple_of(size) => {
                out.push_str(separator);
            }
            _ => {}
        }
    }
}

/// The ASCII digits of `number`, at the end of `room`. Zero has none.
fn digits_of(mut number: u64, room: &mut [u8; 20]) -> &[u8] {
    let mut at = room.len();
    while number > 0 {
        at -= 1;
        room[at] = b'0' + (number % 10) as u8;
        number /= 10;
    }
    &room[at..]
}
