use super::*;
use crate::tree::Scope;

fn built_in(name: &str) -> Arc<SimpleType> {
    SimpleType::built_ins().iter().find(|entry| entry.0 == name).expect(name).2.clone()
}

/// Facets are written `name=value`, with `!` in front of one that is fixed.
fn restrict(base: &Arc<SimpleType>, facets: &[&str]) -> Result<Arc<SimpleType>, String> {
    let facets: Vec<_> = (facets.iter().map(|facet| facet.split_once('=').unwrap()))
        .map(|(name, value)| Facet {
            name: name.trim_start_matches('!'),
            value,
            is_fixed: name.starts_with('!'),
            is_dotnet: false,
            scope: Scope::EMPTY,
        })
        .collect();
    SimpleType::restriction(base, &facets).map_err(|(_, error)| error.to_string())
}

fn derived(base: &str, facets: &[&str]) -> Arc<SimpleType> {
    restrict(&built_in(base), facets).unwrap()
}

fn prefixes(prefix: &str) -> Option<&'static str> {
    matches!(prefix, "p" | "q").then_some("urn:p")
}

/// What `text` is not, if anything. In pieces of any size, the verdict must be the same.
fn fault(of_type: &Arc<SimpleType>, text: &str) -> Option<String> {
    let scratch = &mut Scratch::default();
    let whole = of_type.check(text, &prefixes, scratch).err();
    let chars: Vec<_> = text.chars().collect();
    for size in [1, 2, 3, 200] {
        let Some(mut long) = of_type.in_pieces() else { break };
        chars.chunks(size).for_each(|piece| long.push(&String::from_iter(piece)));
        assert_eq!(long.finish(&prefixes, scratch).is_err(), whole.is_some(), "{text:?} by {size}");
    }
    whole.map(|invalid| invalid.expected)
}

#[track_caller]
fn assert_sorts(of_type: &Arc<SimpleType>, valid: &[&str], invalid: &[&str]) {
    valid.iter().for_each(|text| assert_eq!(fault(of_type, text), None, "{text:?}"));
    invalid.iter().for_each(|text| assert!(fault(of_type, text).is_some(), "{text:?}"));
}

#[test]
fn built_in_types_take_their_spellings_and_no_others() {
    for (name, valid, invalid) in [
        ("boolean", "true| 0\n", "TRUE|"),
        ("decimal", "-1.50|.5|+3.", "1e3|.|1,5|1 0"),
        ("byte", "-128|+0127", "128|1.0"),
        ("unsignedLong", "18446744073709551615|-0", "18446744073709551616|-1"),
        ("double", "1e400|-INF|NaN|.5E-3", "inf|+INF|1e|nan|infinity"),
        ("duration", "P1Y|-PT0.5S|P1M2DT3M", "P|PT|P1S|P1DT|P1D1Y|PT1.S|PT.5S|P-1Y"),
        ("date", "2024-02-29|-0001-01-01Z|12024-01-01", "2023-02-29|0000-01-01|02024-01-01"),
        ("dateTime", "2024-01-31T24:00:00-14:00", "2024-01-31T24:00:01|2024-01-31T10:00"),
        ("gMonthDay", "--02-29|--12-31+01:00", "--02-30|-02-01"),
        ("gYear", "2024-05:00|2024", "24|2024-01"),
        ("hexBinary", "|0aFF| 00 ", "0|0g|00 00"),
        ("base64Binary", "|QQ==|QUI=|Q U\nJD|QQ= =", "Q|QR==|QUJ=|QQ==QQ==|QQ=|Q*JD|===="),
        ("anyURI", "|a b|http://é/%20#x|a/b:c", "%2|%zz|a#b#c|:a|1:a"),
        ("QName", "a|p:a|xml:lang", "r:a|p:|:a|p:a:b"),
        ("language", "en|de-CH-1996", "|e1|abcdefghi|en-"),
        ("NMTOKENS", " 1 a:b ", "| |a,b"),
    ] {
        let split = |texts: &'static str| texts.split('|').collect::<Vec<_>>();
        assert_sorts(&built_in(name), &split(valid), &split(invalid));
    }
}

#[test]
fn lengths_count_characters_bytes_or_items_after_normalising() {
    assert_sorts(&derived("string", &["length=2"]), &["é𝄞", "  "], &["𝄞", "abc"]);
    assert_sorts(&derived("token", &["length=3"]), &[" a \n b "], &[" a "]);
    assert_sorts(&derived("NMTOKENS", &["maxLength=2"]), &["a  b "], &["a b c"]);
    let long = "QUJD".repeat(19) + "\n";
    let exact = derived("base64Binary", &["length=571"]);
    assert_sorts(
        &exact,
        &[&(long.repeat(10) + "QQ==")],
        &[&("QQ==".to_owned() + &long.repeat(10))],
    );
}

#[test]
fn patterns_match_whole_values() {
    for (pattern, valid, invalid) in [
        ("[A-Z]{2}", "DE", "DEU"),
        ("^a$", "^a$", "a"),
        ("[a-z-[aeiou]]+", "xyz", "xaz"),
        ("[^a-c-[x]]", "d", "x"),
        (r"\i\c*", "a:b-1", "1a"),
        (r"\p{IsGreek}\P{Lu}\d", "Ωa٣", "ΩA3"),
        ("a|b.|", "", "b\n"),
        (r"[+\-]?[\w-]+", "-a-é", "a_b"),
        (r"\p{IsHighSurrogates}?a", "a", "aa"),
    ] {
        assert_sorts(&derived("string", &[&format!("pattern={pattern}")]), &[valid], &[invalid]);
    }
    let either = derived("token", &["pattern=a+", "pattern=b b"]);
    let both = restrict(&either, &["pattern=.{3}"]).unwrap();
    assert_sorts(&both, &["aaa", " b  b"], &["aa", "abc"]);
}

#[test]
fn patterns_with_many_states_match_all_the_same() {
    let (most, more) = ("é".repeat(4000), "é".repeat(4001));
    assert_sorts(&derived("string", &[r"pattern=\w{1,4000}"]), &[&most], &[&more, ""]);
    let counted = derived("string", &[r"pattern=\w{1,4000}\.\d"]);
    assert_sorts(&counted, &[&(most + ".1")], &[&(more + ".1")]);
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: String = (0..50_000).map(|_| if rng.bool() { 'a' } else { 'b' }).collect();
    let ending = |first: &str| format!("{noise}{first}{}", "b".repeat(30));
    assert_sorts(&derived("string", &["pattern=[ab]*a[ab]{30}"]), &[&ending("a")], &[&ending("b")]);
}

#[test]
fn keys_are_equal_for_equal_values() {
    let key = |(name, text): &(&str, &str)| {
        let mut key = Vec::new();
        built_in(name).write_key(text, &prefixes, &mut Scratch::default(), &mut key).unwrap();
        key
    };
    let classes: &[&[(&str, &str)]] = &[
        &[("int", "+01"), ("decimal", "1.0")],
        &[("string", "1"), ("token", " 1 "), ("NMTOKENS", "1")],
        &[("float", "1"), ("float", "1.00000001")],
        &[("double", "0"), ("double", "-0")],
        &[("boolean", "1"), ("boolean", "true")],
        &[("QName", "p:a"), ("QName", "q:a")],
        &[("time", "12:00:00Z"), ("time", "13:00:00.0+01:00")],
        &[("time", "12:00:00")],
        &[("hexBinary", "0a"), ("hexBinary", "0A")],
        &[("NMTOKENS", "1 1")],
    ];
    for (i, left) in classes.iter().enumerate() {
        for (j, right) in classes.iter().enumerate() {
            for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                assert_eq!(key(a).starts_with(&key(b)), i == j, "{a:?} and {b:?}");
            }
        }
    }
}

#[test]
fn ids_are_found_through_lists_and_unions() {
    let list = SimpleType::list(&SimpleType::union(&[built_in("int"), built_in("IDREF")])).unwrap();
    let mut found = Vec::new();
    list.each_id(" a 1 b", &prefixes, &mut Scratch::default(), &mut |kind, id| {
        found.push(format!("{kind:?} {id}"));
    });
    assert_eq!(found, ["Reference a", "Reference b"]);
    assert!(list.in_pieces().is_none() && SimpleType::list(&list).is_err());
}

#[test]
fn a_fault_says_what_was_expected() {
    let levels = derived("string", &["enumeration=low", "enumeration=normal", "enumeration=high"]);
    let money = derived("decimal", &["minExclusive=0", "fractionDigits=2", "totalDigits=5"]);
    let either = SimpleType::union(&[built_in("int"), derived("token", &["enumeration=none"])]);
    for (of_type, text, expected) in [
        (&levels, "Low", "one of `low`, `normal` or `high`"),
        (&levels, "low ", "one of `low`, `normal` or `high` (the white space around it counts)"),
        (&money, "12x", "a decimal"),
        (
            &money,
            "12,50",
            "a decimal (write it as 1234.50, with a point and no mark between thousands)",
        ),
        (&money, "0.00", "more than 0"),
        (&money, "0.001", "a number with at most 2 digits after the point"),
        (&money, "100000", "a number of at most 5 digits"),
        (&either, "x", "an integer, nor `none`"),
        (&built_in("date"), "31/01/2024", "a date (write it as 2024-01-31)"),
        (&built_in("date"), "2023-02-29", "a date (there is no such day)"),
        (&derived("string", &["maxLength=2"]), "abc", "at most 2 characters long, but 3"),
        (&derived("string", &["pattern=C[0-9]+"]), "D1", "in the pattern `C[0-9]+`"),
        (
            &SimpleType::list(&money).unwrap(),
            "1 x",
            "a valid list: item 2, \"x\", is not a decimal",
        ),
    ] {
        assert_eq!(fault(of_type, text).as_deref(), Some(expected));
    }
}

#[test]
fn facets_that_make_no_sense_are_refused() {
    let fixed = derived("string", &["!maxLength=5"]);
    assert!(restrict(&fixed, &["maxLength=05"]).is_ok());
    assert!(restrict(&fixed, &["maxLength=4"]).err().unwrap().contains("fixed at 5"));
    for (base, facets, why) in [
        ("int", &["maxLength=3"][..], "the maxLength `3` does not apply to xs:int"),
        ("string", &["length=-1"], "is not a whole number"),
        ("string", &["minLength=3", "maxLength=2"], "leaves no length"),
        ("token", &["whiteSpace=preserve"], "keeps white space"),
        ("byte", &["maxInclusive=128"], "conflicts with the base type's maxInclusive `127`"),
        ("int", &["minInclusive=2", "maxExclusive=2"], "conflicts with the minInclusive `2`"),
        ("int", &["fractionDigits=1"], "is more than the base type's, 0"),
        ("int", &["enumeration=x"], "the enumeration `x` is not an integer"),
        ("string", &["pattern=a**"], "`*` has nothing to repeat, at character 3"),
        ("string", &[r"pattern=\p{IsGreak}"], "the nearest is `IsGreek`"),
        ("string", &["pattern=(a{9999}b){9999}"], "is too large"),
    ] {
        let message = restrict(&built_in(base), facets).err().expect(why);
        assert!(message.contains(why), "{message}");
    }
}
