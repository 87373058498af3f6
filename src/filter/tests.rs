use super::*;
use crate::error::{Error, Result};

const NAMES: [&str; 4] = ["a", "b", "not", "BTS.MessageType"];

fn resolve(name: &str) -> Result<PropertyId> {
    NAMES
        .iter()
        .position(|known| *known == name)
        .map(|id| id as PropertyId)
        .ok_or_else(|| Error::usage("unknown"))
}

fn outcome(filter: &str, values: [Option<&str>; 2]) -> Result<bool, Mistyped> {
    let mut filters = Filters::default();
    let id = filters.add(filter, &resolve).unwrap();
    filters.holds(id, &|property| values[property as usize % 2].map(str::as_bytes))
}

#[test]
fn filters_mean_what_the_manual_says() {
    let (number, text) = (Some(" 10.50\n"), Some("US"));
    for (filter, values, expected) in [
        ("a == 10.5", [number, None], true),
        ("a == '10.5'", [number, None], false),
        ("11 > a AND a >= 1.05e1", [number, None], true),
        ("b == \"us\"", [None, text], false),
        ("b in ('DE', \"US\")", [None, text], true),
        ("b not in ('DE')", [None, text], true),
        ("a in (3, 10.500, 1)", [number, None], true),
        ("a != 1", [None, None], false),
        ("a != 1", [Some(" "), None], false),
        ("not a == 1", [None, None], true),
        ("exists a and not exists(b)", [Some(""), None], true),
        ("true or false and false", [None, None], true),
        ("(true or false) and false", [None, None], false),
        ("not true or true", [None, None], true),
        ("not not == 1", [number, None], true),
        ("a == true", [Some("1"), None], true),
        ("a < '2026-10-01'", [Some("2026-09-30"), None], true),
        (r#"a == "x\"\y""#, [Some(r#"x"\y"#), None], true),
        ("b > 1 and a == 0", [number, text], false),
        ("b > 1 or a > 0", [number, text], true),
    ] {
        assert_eq!(outcome(filter, values), Ok(expected), "{filter}");
    }
    for filter in ["b > 1", "not b == 1", "b > 1 and a > 0", "b in (1, 2) or a == 0"] {
        assert_eq!(
            outcome(filter, [number, text]),
            Err(Mistyped { property: 1, expected: "a number" }),
            "{filter}"
        );
    }
}

#[test]
fn mistakes_are_placed() {
    for (filter, offset, message) in [
        ("a = 1", 2, "`==`"),
        ("a == US", 5, "quoted text"),
        ("a == 1 && b == 2", 7, "`and`"),
        ("a == 1 and c == 2", 11, "unknown"),
        ("a in (1, 'x')", 9, "all text or all numbers"),
        ("a == 'x", 5, "never closed"),
        ("(a == 1", 7, "the filter ends"),
        ("", 0, "a property's name"),
        (&"(".repeat(1000), 128, "nests"),
    ] {
        let error = Filters::default().add(filter, &resolve).unwrap_err();
        assert!(error.message().contains(message), "{filter}: {error}");
        assert_eq!(error.offset(), Some(offset), "{filter}");
    }
}

fn random_filter(random: &mut fastrand::Rng, depth: usize) -> String {
    let name = NAMES[random.usize(..2)];
    match random.usize(..if depth == 0 { 5 } else { 9 }) {
        0 => format!("{name} == {}", random.u8(..4)),
        1 => format!("{name} == '{}'", random.u8(..4)),
        2 => format!("{name} in ({}, {}.0)", random.u8(..4), random.u8(..4)),
        3 => format!("{name} > {}", random.u8(..4)),
        4 => format!("exists {name}"),
        5 => format!("not {}", random_filter(random, depth - 1)),
        6 => format!(
            "({} or {})",
            random_filter(random, depth - 1),
            random_filter(random, depth - 1)
        ),
        _ => format!(
            "({} and {})",
            random_filter(random, depth - 1),
            random_filter(random, depth - 1)
        ),
    }
}

#[test]
fn the_index_agrees_with_trying_every_filter() {
    let mut random = fastrand::Rng::with_seed(7);
    let values =
        [None, Some("0"), Some("1"), Some("01"), Some("2.0"), Some(" 3 "), Some(""), Some("x")];
    for _ in 0..500 {
        let mut filters = Filters::default();
        let all: Vec<_> = (0..8)
            .map(|n| (filters.add(&random_filter(&mut random, 2), &resolve).unwrap(), n / 2))
            .collect();
        let index = Subscriptions::new(&filters, &all);
        for pair in values.iter().flat_map(|a| values.iter().map(move |b| [*a, *b])) {
            let get = |property: PropertyId| pair[property as usize].map(str::as_bytes);
            let tried = all.iter().map(|(filter, subscriber)| {
                Ok(filters.holds(*filter, &get)?.then_some(*subscriber))
            });
            let expected = tried.collect::<Result<Vec<_>, Mistyped>>().ok().map(|matches| {
                let mut matches: Vec<_> = matches.into_iter().flatten().collect();
                matches.dedup();
                matches
            });
            let mut found = Vec::new();
            assert_eq!(index.matches(&filters, &get, &mut found).ok().map(|()| found), expected);
        }
    }
}
