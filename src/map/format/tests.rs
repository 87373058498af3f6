use super::*;

fn numbered(numbers: &[u64], numbering: &Numbering<'_>) -> String {
    let mut out = String::new();
    write_numbers(numbers, numbering, &mut out);
    out
}

const PLAIN: Numbering<'_> =
    Numbering { format: "1", language: None, letter_value: None, grouping: None };

#[test]
fn tokens_choose_sequences() {
    for (format, numbers, expected) in [
        ("", &[1, 2][..], "1.2"),
        ("(1) ", &[0, 2], "(0.2) "),
        ("(1) ", &[], ""),
        ("*", &[7], "*7"),
        ("A-001.", &[27, 5, 1234], "AA-005-1234."),
        ("I.a+i", &[1994, 702], "MCMXCIV.zz"),
        ("i", &[49, 0, 4000], "xlix.0.4000"),
        ("a", &[0, u64::MAX], "0.gkgwbylwrxtlpo"),
        ("Α", &[18, 25], "Σ.ΑΑ"),
        ("イ", &[3], "ハ"),
        ("٠١", &[7], "٠٧"),
        ("𝟙", &[90], "𝟡𝟘"),
        ("x.2.11", &[3, 4, 5], "3.4.5"),
    ] {
        assert_eq!(numbered(numbers, &Numbering { format, ..PLAIN }), expected, "{format}");
    }
}

#[test]
fn other_attributes_refine_a_sequence() {
    let grouped = |size| Numbering { format: "00001", grouping: Some((",", size)), ..PLAIN };
    assert_eq!(numbered(&[12, 1_234_567], &grouped(3)), "00,012.1,234,567");
    assert_eq!(numbered(&[12], &grouped(0)), "00012");
    let lettered = |format, value| Numbering { format, letter_value: Some(value), ..PLAIN };
    assert_eq!(numbered(&[1, 2], &lettered("i", "alphabetic")), "i.j");
    assert_eq!(numbered(&[11, 15, 116, 900], &lettered("א", "traditional")), "יא.טו.קטז.תתק");
    assert_eq!(numbered(&[6, 123, 1000], &lettered("α", "traditional")), "ϛ.ρκγ.1000");
    assert_eq!(numbered(&[27], &Numbering { format: "A", language: Some("sv-SE"), ..PLAIN }), "Å");
}

fn formatted(number: f64, pattern: &str, symbols: &DecimalFormat) -> String {
    let mut out = String::new();
    Picture::parse(pattern, symbols).unwrap().write(number, &mut out);
    out
}

#[test]
fn patterns_shape_numbers() {
    for (number, pattern, expected) in [
        (1234567.891, "#,##0.00", "1,234,567.89"),
        (987654321.0, "#,##0,00", "9,87,65,43,21"),
        (12.0, "000,000.0##", "000,012.0"),
        (0.0, "#", "0"),
        (0.5, "#.##", "0.5"),
        (0.05, "#.000", ".050"),
        (3.0, "0.", "3."),
        (2.5, "0", "3"),
        (1.005, "0.00", "1.01"),
        (99.995, "0.00", "100.00"),
        (0.004, "0.##", "0"),
        (0.285, "0%", "29%"),
        (0.4857, "#.#‰", "485.7‰"),
        (-1.5, "$0.0", "-$1.5"),
        (-1.5, "0.00;(#)", "(1.50)"),
        (-1.5, "0.0;0.0", "-1.5"),
        (-0.0, "0", "0"),
        (7.0, "'#'0 o''clock.", "#7 o'clock."),
        (1e21, "#,###", "1,000,000,000,000,000,000,000"),
        (0.1, "0.000000000000000000000", "0.100000000000000000000"),
        (f64::NEG_INFINITY, "0%", "-Infinity%"),
        (f64::NAN, "$0", "NaN"),
    ] {
        assert_eq!(formatted(number, pattern, &DecimalFormat::default()), expected, "{pattern}");
    }
}

#[test]
fn rounding_agrees_with_decimal_arithmetic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let digits = rng.u32(1..=15);
        let thousandths = rng.u64(..10_u64.pow(digits));
        let cents = (thousandths + 5) / 10;
        assert_eq!(
            formatted(thousandths as f64 / 1000.0, "0.00", &DecimalFormat::default()),
            format!("{}.{:02}", cents / 100, cents % 100)
        );
    }
}

#[test]
fn symbols_can_be_changed() {
    let mut symbols = DecimalFormat::default();
    for (attribute, value) in [
        ("decimal-separator", ","),
        ("grouping-separator", "'"),
        ("minus-sign", "−"),
        ("zero-digit", "٠"),
    ] {
        assert!(symbols.set(attribute, value).unwrap());
    }
    assert_eq!(formatted(-1234.5, "#'##٠,٠٠", &symbols), "−١'٢٣٤,٥٠");
    assert!(!symbols.set("colour", "red").unwrap());
    assert!(symbols.set("digit", "ab").is_err());
    assert!(symbols.set("zero-digit", "\u{D7FF}").is_err());
}

#[test]
fn a_bad_pattern_is_refused_with_its_fault() {
    for (pattern, fault) in [
        ("", "no place for a digit"),
        ("0.0.0", "two decimal separators"),
        ("0.0,0", "grouping separator after"),
        ("00-00", "text among its digits"),
        ("0;0;0", "more than two parts"),
        ("0%%", "two percent"),
        ("0'", "not closed"),
        ("¤0", "currency sign"),
    ] {
        let error = Picture::parse(pattern, &DecimalFormat::default()).unwrap_err();
        assert!(error.message().contains(fault), "{error}");
    }
}

/// Checks the order both ways, with bytes after each key that would upset it if they counted.
fn assert_ascending<T: std::fmt::Debug>(values: &[T], write: impl Fn(&T, bool, &mut Vec<u8>)) {
    let key = |value, descending, next| {
        let mut key = vec![7];
        write(value, descending, &mut key);
        [key, vec![next; 4]].concat()
    };
    for pair in values.windows(2) {
        assert!(key(&pair[0], false, 255) < key(&pair[1], false, 0), "{pair:?}");
        assert!(key(&pair[0], true, 0) > key(&pair[1], true, 255), "{pair:?}");
    }
}

#[test]
fn text_sorts_as_in_a_dictionary() {
    let check = |language, upper_first, words: &[&str]| {
        let collation = Collation::new(language, upper_first);
        assert_ascending(words, |word, descending, out| collation.write_key(word, descending, out));
    };
    check(None, None, &["", "002", "04", "a", "A", "ä", "ab", "B", "c", "XSLT", "XSLT-x", "あ"]);
    check(Some("en-US"), Some(true), &["A", "a", "B"]);
    check(Some("da"), Some(false), &["a", "A", "B"]);
    check(Some("sv"), None, &["a", "z", "ä"]);
    check(Some("not a language"), None, &["a", "ä", "z"]);
}

#[test]
fn no_text_key_holds_the_byte_that_ends_it() {
    let (collation, mut key) = (Collation::new(None, None), Vec::new());
    for c in '\0'..=char::MAX {
        key.clear();
        collation.write_key(c.encode_utf8(&mut [0; 4]), false, &mut key);
        assert_eq!(memchr::memchr(0, &key), Some(key.len() - 1), "{c:?}");
    }
}

#[test]
fn numbers_sort_after_nan() {
    let numbers = [f64::NAN, f64::NEG_INFINITY, -2.0, -5e-324, 0.0, 5e-324, 10.0, f64::INFINITY];
    assert_ascending(&numbers, |number, descending, out| {
        write_number_key(*number, descending, out)
    });
    let mut keys = Vec::new();
    write_number_key(0.0, false, &mut keys);
    write_number_key(-0.0, false, &mut keys);
    assert_eq!(keys[..8], keys[8..]);
}

#[test]
fn exslt_strings() {
    use strings::*;
    assert_eq!([padding(5, "aé"), padding(5, "")], ["aéaéa", ""]);
    let aligned = ["left", "right", "center"].map(|alignment| align("é!", "12345", alignment));
    assert_eq!(aligned, ["é!345", "123é!", "1é!45"]);
    assert_eq!(align("abcdef", "123", "right"), "abc");
    assert_eq!(encode_uri("a/é b-%", false), "a/%C3%A9%20b-%25");
    assert_eq!(encode_uri("a/b?", true), "a%2Fb%3F");
    assert_eq!([decode_uri("%C3%A9%20+%"), decode_uri("%E9")], ["é +%", ""]);
    assert_eq!(replace("abcd ab", &[("ab", "1"), ("bcd", "ab")]), "aab 1");
    assert_eq!(replace("abc", &[("", "-"), ("x", "y")]), "a-b-c");
}
