//! The one conversion of checked bytes to text.
#![allow(unsafe_code)]

/// `bytes` must be a name, value or text that a scanner has reported, or a copy of some of those
/// that is cut only between characters.
#[inline(always)]
pub(crate) fn checked_text(bytes: &[u8]) -> &str {
    debug_assert!(str::from_utf8(bytes).is_ok());
    // SAFETY: the scanner proves each block to be UTF-8 before it reports any of it, and reports
    // only whole characters. Debug builds, and so the fuzz targets, check every caller.
    unsafe { str::from_utf8_unchecked(bytes) }
}
