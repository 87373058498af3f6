//! Names, values and counts as messages show them.

/// Makes untrusted text safe for a terminal, one character for one.
pub(crate) fn printable(text: &str) -> String {
    let safe = |c: char| match c {
        '\t' | '\n' | '\r' => ' ',
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(safe).collect()
}

/// A name or value from the input, shortened for a message.
pub(crate) fn shown(bytes: &[u8]) -> String {
    const LONGEST: usize = 120;
    let text = printable(&String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]));
    if bytes.len() > LONGEST { text + "…" } else { text }
}

/// Gives "1 record" or "2 records".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that `wanted` is most likely a misspelling of.
pub(crate) fn nearest<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing two names takes the product of their lengths.
    let is_short = |name: &&str| name.len() <= 256;
    let wanted = Some(wanted).filter(is_short)?.to_lowercase();
    known
        .filter(is_short)
        .map(|name| (strsim::damerau_levenshtein(&wanted, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= wanted.chars().count().div_ceil(3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
