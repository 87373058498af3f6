//! Keys for `xsl:sort`. They compare as bytes, and none is the start of another.

use icu_collator::options::CollatorOptions;
use icu_collator::preferences::CollationCaseFirst;
use icu_collator::{CollatorBorrowed, CollatorPreferences};
use icu_locale_core::Locale;

/// The order of text in a language, by the Unicode Collation Algorithm.
#[derive(Debug)]
pub(crate) struct Collation(CollatorBorrowed<'static>);

impl Collation {
    /// An unknown language gets the default order, which is also that of English.
    pub fn new(language: Option<&str>, upper_first: Option<bool>) -> Self {
        let locale = language.and_then(|language| Locale::try_from_str(language.trim()).ok());
        let mut preferences = locale.map(CollatorPreferences::from).unwrap_or_default();
        if let Some(upper_first) = upper_first {
            preferences.case_first = Some(if upper_first {
                CollationCaseFirst::Upper
            } else {
                CollationCaseFirst::False
            });
        }
        let with = |preferences| CollatorBorrowed::try_new(preferences, CollatorOptions::default());
        let collator = with(preferences).or_else(|_| with(CollatorPreferences::default()));
        Self(collator.expect("the default order is compiled in"))
    }

    pub fn write_key(&self, text: &str, descending: bool, out: &mut Vec<u8>) {
        let start = out.len();
        let Ok(()) = self.0.write_sort_key_to(text, out);
        // The library's keys hold no zero.
        out.push(0);
        if descending {
            out[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }
}

/// NaN comes before every number, and the two zeros are equal.
pub(crate) fn write_number_key(number: f64, descending: bool, out: &mut Vec<u8>) {
    let key = match number {
        _ if number.is_nan() => 0,
        _ if number < 0.0 => !number.to_bits(),
        _ => number.to_bits() | 1 << 63,
    };
    out.extend_from_slice(&if descending { !key } else { key }.to_be_bytes());
}
