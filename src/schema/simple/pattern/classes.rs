//! The classes of characters that patterns have names for.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::error::nearest;
use crate::scan::{is_name_char, is_name_start};

const CATEGORIES: &str = "L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po \
    Z Zs Zl Zp S Sm Sc Sk So C Cc Cf Co Cn";

pub(super) fn between(first: char, last: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(first, last)])
}

pub(super) fn any_but_line_ends() -> ClassUnicode {
    known(r"[^\n\r]")
}

/// What `\s`, `\i`, `\c`, `\d` and `\w` stand for.
pub(super) fn escaped(letter: char) -> Option<ClassUnicode> {
    static STARTS: LazyLock<ClassUnicode> = LazyLock::new(|| in_names(is_name_start));
    static CONTINUES: LazyLock<ClassUnicode> = LazyLock::new(|| in_names(is_name_char));
    static DIGIT: LazyLock<ClassUnicode> = LazyLock::new(|| known(r"\p{Nd}"));
    static WORD: LazyLock<ClassUnicode> = LazyLock::new(|| known(r"[^\p{P}\p{Z}\p{C}]"));
    Some(match letter {
        's' => known(r"[ \t\n\r]"),
        'i' => STARTS.clone(),
        'c' => CONTINUES.clone(),
        'd' => DIGIT.clone(),
        'w' => WORD.clone(),
        _ => return None,
    })
}

/// What `\p{name}` stands for.
pub(super) fn property(name: &str) -> Result<ClassUnicode, String> {
    if CATEGORIES.split(' ').any(|category| category == name) {
        return Ok(known(&format!(r"\p{{gc={name}}}")));
    }
    let Some(block) = name.strip_prefix("Is") else {
        return Err(format!("`{name}` is no category of Unicode"));
    };
    let mut parts = BLOCKS.iter().filter(|(known, ..)| *known == block).peekable();
    if parts.peek().is_none() {
        let near = nearest(block, BLOCKS.iter().map(|(known, ..)| *known));
        let hint = near.map_or(String::new(), |near| format!(" (the nearest is `Is{near}`)"));
        return Err(format!("`{name}` is no block that XML Schema knows{hint}"));
    }
    // Surrogates are no characters, so their blocks are empty.
    Ok(ClassUnicode::new(parts.filter_map(|(_, first, last)| {
        Some(ClassUnicodeRange::new(char::from_u32(*first)?, char::from_u32(*last)?))
    })))
}

/// A class in the syntax of `regex_syntax`, which has Unicode's tables.
pub(super) fn known(source: &str) -> ClassUnicode {
    match regex_syntax::parse(source).expect("it is a class").into_kind() {
        HirKind::Class(Class::Unicode(class)) => class,
        HirKind::Literal(only) => {
            let text = String::from_utf8_lossy(&only.0);
            ClassUnicode::new(text.chars().map(|c| ClassUnicodeRange::new(c, c)))
        }
        _ => ClassUnicode::empty(),
    }
}

fn in_names(is_allowed: fn(char) -> bool) -> ClassUnicode {
    let mut class = between('\u{10000}', '\u{EFFFF}');
    let mut chars = ('\0'..='\u{FFFF}').peekable();
    while let Some(first) = chars.find(|c| is_allowed(*c) || *c == ':') {
        let last = std::iter::from_fn(|| chars.next_if(|c| is_allowed(*c))).last();
        class.push(ClassUnicodeRange::new(first, last.unwrap_or(first)));
    }
    class
}

/// The blocks of Unicode 3.1, as in Part 2, F.1.1, and then four later names.
const BLOCKS: &[(&str, u32, u32)] = &[
    ("BasicLatin", 0x0000, 0x007F),
    ("Latin-1Supplement", 0x0080, 0x00FF),
    ("LatinExtended-A", 0x0100, 0x017F),
    ("LatinExtended-B", 0x0180, 0x024F),
    ("IPAExtensions", 0x0250, 0x02AF),
    ("SpacingModifierLetters", 0x02B0, 0x02FF),
    ("CombiningDiacriticalMarks", 0x0300, 0x036F),
    ("Greek", 0x0370, 0x03FF),
    ("Cyrillic", 0x0400, 0x04FF),
    ("Armenian", 0x0530, 0x058F),
    ("Hebrew", 0x0590, 0x05FF),
    ("Arabic", 0x0600, 0x06FF),
    ("Syriac", 0x0700, 0x074F),
    ("Thaana", 0x0780, 0x07BF),
    ("Devanagari", 0x0900, 0x097F),
    ("Bengali", 0x0980, 0x09FF),
    ("Gurmukhi", 0x0A00, 0x0A7F),
    ("Gujarati", 0x0A80, 0x0AFF),
    ("Oriya", 0x0B00, 0x0B7F),
    ("Tamil", 0x0B80, 0x0BFF),
    ("Telugu", 0x0C00, 0x0C7F),
    ("Kannada", 0x0C80, 0x0CFF),
    ("Malayalam", 0x0D00, 0x0D7F),
    ("Sinhala", 0x0D80, 0x0DFF),
    ("Thai", 0x0E00, 0x0E7F),
    ("Lao", 0x0E80, 0x0EFF),
    ("Tibetan", 0x0F00, 0x0FFF),
    ("Myanmar", 0x1000, 0x109F),
    ("Georgian", 0x10A0, 0x10FF),
    ("HangulJamo", 0x1100, 0x11FF),
    ("Ethiopic", 0x1200, 0x137F),
    ("Cherokee", 0x13A0, 0x13FF),
    ("UnifiedCanadianAboriginalSyllabics", 0x1400, 0x167F),
    ("Ogham", 0x1680, 0x169F),
    ("Runic", 0x16A0, 0x16FF),
    ("Khmer", 0x1780, 0x17FF),
    ("Mongolian", 0x1800, 0x18AF),
    ("LatinExtendedAdditional", 0x1E00, 0x1EFF),
    ("GreekExtended", 0x1F00, 0x1FFF),
    ("GeneralPunctuation", 0x2000, 0x206F),
    ("SuperscriptsandSubscripts", 0x2070, 0x209F),
    ("CurrencySymbols", 0x20A0, 0x20CF),
    ("CombiningMarksforSymbols", 0x20D0, 0x20FF),
    ("LetterlikeSymbols", 0x2100, 0x214F),
    ("NumberForms", 0x2150, 0x218F),
    ("Arrows", 0x2190, 0x21FF),
    ("MathematicalOperators", 0x2200, 0x22FF),
    ("MiscellaneousTechnical", 0x2300, 0x23FF),
    ("ControlPictures", 0x2400, 0x243F),
    ("OpticalCharacterRecognition", 0x2440, 0x245F),
    ("EnclosedAlphanumerics", 0x2460, 0x24FF),
    ("BoxDrawing", 0x2500, 0x257F),
    ("BlockElements", 0x2580, 0x259F),
    ("GeometricShapes", 0x25A0, 0x25FF),
    ("MiscellaneousSymbols", 0x2600, 0x26FF),
    ("Dingbats", 0x2700, 0x27BF),
    ("BraillePatterns", 0x2800, 0x28FF),
    ("CJKRadicalsSupplement", 0x2E80, 0x2EFF),
    ("KangxiRadicals", 0x2F00, 0x2FDF),
    ("IdeographicDescriptionCharacters", 0x2FF0, 0x2FFF),
    ("CJKSymbolsandPunctuation", 0x3000, 0x303F),
    ("Hiragana", 0x3040, 0x309F),
    ("Katakana", 0x30A0, 0x30FF),
    ("Bopomofo", 0x3100, 0x312F),
    ("HangulCompatibilityJamo", 0x3130, 0x318F),
    ("Kanbun", 0x3190, 0x319F),
    ("BopomofoExtended", 0x31A0, 0x31BF),
    ("EnclosedCJKLettersandMonths", 0x3200, 0x32FF),
    ("CJKCompatibility", 0x3300, 0x33FF),
    ("CJKUnifiedIdeographsExtensionA", 0x3400, 0x4DB5),
    ("CJKUnifiedIdeographs", 0x4E00, 0x9FFF),
    ("YiSyllables", 0xA000, 0xA48F),
    ("YiRadicals", 0xA490, 0xA4CF),
    ("HangulSyllables", 0xAC00, 0xD7A3),
    ("HighSurrogates", 0xD800, 0xDB7F),
    ("HighPrivateUseSurrogates", 0xDB80, 0xDBFF),
    ("LowSurrogates", 0xDC00, 0xDFFF),
    ("PrivateUse", 0xE000, 0xF8FF),
    ("CJKCompatibilityIdeographs", 0xF900, 0xFAFF),
    ("AlphabeticPresentationForms", 0xFB00, 0xFB4F),
    ("ArabicPresentationForms-A", 0xFB50, 0xFDFF),
    ("CombiningHalfMarks", 0xFE20, 0xFE2F),
    ("CJKCompatibilityForms", 0xFE30, 0xFE4F),
    ("SmallFormVariants", 0xFE50, 0xFE6F),
    ("ArabicPresentationForms-B", 0xFE70, 0xFEFE),
    ("Specials", 0xFEFF, 0xFEFF),
    ("HalfwidthandFullwidthForms", 0xFF00, 0xFFEF),
    ("Specials", 0xFFF0, 0xFFFD),
    ("OldItalic", 0x10300, 0x1032F),
    ("Gothic", 0x10330, 0x1034F),
    ("Deseret", 0x10400, 0x1044F),
    ("ByzantineMusicalSymbols", 0x1D000, 0x1D0FF),
    ("MusicalSymbols", 0x1D100, 0x1D1FF),
    ("MathematicalAlphanumericSymbols", 0x1D400, 0x1D7FF),
    ("CJKUnifiedIdeographsExtensionB", 0x20000, 0x2A6D6),
    ("CJKCompatibilityIdeographsSupplement", 0x2F800, 0x2FA1F),
    ("Tags", 0xE0000, 0xE007F),
    ("PrivateUse", 0xF0000, 0xFFFFD),
    ("PrivateUse", 0x100000, 0x10FFFD),
    ("GreekandCoptic", 0x0370, 0x03FF),
    ("CyrillicSupplement", 0x0500, 0x052F),
    ("CombiningDiacriticalMarksforSymbols", 0x20D0, 0x20FF),
    ("PrivateUseArea", 0xE000, 0xF8FF),
];
