//! Lists of numbers as `xsl:number` writes them (XSLT 1.0, section 7.7.1).

use std::iter::repeat_n;

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use super::{digits_of, write_digits};

/// The attributes of `xsl:number` that say how numbers look.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Numbering<'a> {
    pub format: &'a str,
    pub language: Option<&'a str>,
    pub letter_value: Option<&'a str>,
    /// The separator, and the digits in a group.
    pub grouping: Option<(&'a str, usize)>,
}

const LATIN: &str = "abcdefghijklmnopqrstuvwxyz";

/// Each is chosen by its first letter.
const ALPHABETS: [&str; 9] = [
    LATIN,
    "αβγδεζηθικλμνξοπρστυφχψω",
    "абвгдежзиклмнопрстуфхцчшщыэюя",
    "אבגדהוזחטיכלמנסעפצקרשת",
    "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    "あいうえおかきくけこさしすせそたちつてとなにぬねのはひふへほまみむめもやゆよらりるれろわゐゑをん",
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヰヱヲン",
    "いろはにほへとちりぬるをわかよたれそつねならむうゐのおくやまけふこえてあさきゆめみしゑひもせす",
    "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセス",
];

/// Traditional numerals, as letters for the units, the tens, the hundreds and the thousands.
const NUMERALS: [&str; 3] = [
    "αβγδεϛζηθικλμνξοπϟρστυφχψωϡ",
    "אבגדהוזחטיכלמנסעפצקרשת",
    "აბგდევზჱთიკლმნჲოპჟრსტჳფქღყშჩცძწჭხჴჯჰ",
];

pub(crate) fn write_numbers(numbers: &[u64], numbering: &Numbering<'_>, out: &mut String) {
    if numbers.is_empty() {
        return;
    }
    let format = numbering.format;
    let (prefix, rest) = split_run(format, false);
    let mut tokens = rest.trim_end_matches(|c| !is_alphanumeric(c));
    let suffix = &rest[tokens.len()..];
    out.push_str(prefix);
    let (mut separator, mut token) = (".", "1");
    for (index, &number) in numbers.iter().enumerate() {
        if !tokens.is_empty() {
            if index > 0 {
                (separator, tokens) = split_run(tokens, false);
            }
            (token, tokens) = split_run(tokens, true);
        }
        if index > 0 {
            out.push_str(separator);
        }
        write_number(number, token, numbering, out);
    }
    out.push_str(suffix);
}

fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

fn is_alphanumeric(c: char) -> bool {
    GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).contains(category(c))
}

fn split_run(text: &str, of_alphanumerics: bool) -> (&str, &str) {
    text.split_at(text.find(|c| is_alphanumeric(c) != of_alphanumerics).unwrap_or(text.len()))
}

fn write_number(number: u64, token: &str, numbering: &Numbering<'_>, out: &mut String) {
    let mut letters = token.chars();
    if let (Some(first), None, 1..) = (letters.next(), letters.next(), number) {
        let start = out.len();
        let small = first.to_lowercase().next().unwrap_or(first);
        if write_letters(number, small, numbering, out).is_some() {
            if first.is_ascii_uppercase() && out[start..].is_ascii() {
                out[start..].make_ascii_uppercase();
            } else if first != small {
                let capitals = out.split_off(start).to_uppercase();
                out.push_str(&capitals);
            }
            return;
        }
    }
    // A token that starts no known sequence stands for `1`.
    let (zero, width) = decimal_token(token).unwrap_or(('0', 1));
    let room = &mut [0; _];
    let digits = digits_of(number, room);
    let padded = repeat_n(b'0', width.saturating_sub(digits.len())).chain(digits.iter().copied());
    write_digits(padded, width.max(digits.len()), zero, numbering.grouping, out);
}

/// The zero and the width of a token such as `001`, in any script.
fn decimal_token(token: &str) -> Option<(char, usize)> {
    let is_digit = |c: &char| category(*c) == GeneralCategory::DecimalNumber;
    let mut rest = token.chars();
    let one = rest.next_back()?;
    // Unicode keeps digits in runs of ten, from zero up.
    let mut run = ('\0'..=one).rev().take_while(is_digit);
    let zero = run.nth(1)?;
    (run.count().is_multiple_of(10) && rest.all(|c| c == zero))
        .then(|| (zero, token.chars().count()))
}

/// Writes nothing if no sequence that starts with `first` reaches `number`.
fn write_letters(
    number: u64,
    first: char,
    numbering: &Numbering<'_>,
    out: &mut String,
) -> Option<()> {
    let starting =
        |sequences: &[&'static str]| sequences.iter().copied().find(|s| s.starts_with(first));
    let language = numbering.language.and_then(|language| language.split('-').next());
    let alphabet = match (first, language) {
        ('a', Some("sv" | "fi")) => Some("abcdefghijklmnopqrstuvwxyzåäö"),
        ('a', Some("da" | "nb" | "nn" | "no")) => Some("abcdefghijklmnopqrstuvwxyzæøå"),
        _ => starting(&ALPHABETS),
    };
    match (numbering.letter_value, alphabet) {
        (Some("alphabetic"), None) if first == 'i' => {
            write_alphabetic(number.checked_add(8)?, LATIN, out)
        }
        _ if first == 'i' => write_roman(number, out)?,
        (Some("traditional"), _) if starting(&NUMERALS).is_some() => {
            write_additive(number, starting(&NUMERALS)?, out)?;
        }
        _ => write_alphabetic(number, alphabet?, out),
    }
    Some(())
}

fn write_alphabetic(number: u64, alphabet: &str, out: &mut String) {
    let Some(index) = number.checked_sub(1) else { return };
    let base = alphabet.chars().count() as u64;
    write_alphabetic(index / base, alphabet, out);
    out.extend(alphabet.chars().nth((index % base) as usize));
}

fn write_roman(mut number: u64, out: &mut String) -> Option<()> {
    const VALUES: [u64; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    const SIGNS: [&str; 13] =
        ["m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"];
    (number < 4000).then(|| {
        for (value, sign) in VALUES.into_iter().zip(SIGNS) {
            out.extend(repeat_n(sign, (number / value) as usize));
            number %= value;
        }
    })
}

fn write_additive(mut number: u64, numerals: &str, out: &mut String) -> Option<()> {
    let count = numerals.chars().count() as u32;
    (number < 10_u64.pow(count.div_ceil(9))).then(|| {
        for (index, letter) in (0..count).rev().zip(numerals.chars().rev()) {
            let value = u64::from(index % 9 + 1) * 10_u64.pow(index / 9);
            // Hebrew writes 15 and 16 as 9 + 6 and 9 + 7.
            if letter != 'י' || !matches!(number, 15 | 16) {
                out.extend(repeat_n(letter, (number / value) as usize));
                number %= value;
            }
        }
    })
}
