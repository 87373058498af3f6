//! A filter, and the values of `a`, `b` and `c`: the index and the laws of logic agree with it.

use xsluice::RouterBuilder;

use super::outcome::{Outcome, builder, built, lines};

pub fn check(bytes: &[u8]) {
    let Some(([filter], values)) = lines(bytes) else { return };
    let values = String::from_utf8_lossy(values).replace('&', "&amp;").replace('<', "&lt;");
    let elements = ["a", "b", "c"].iter().zip(values.lines());
    let elements: String =
        elements.map(|(name, text)| format!("<{name}>{text}</{name}>")).collect();
    let document = format!("<r>{elements}</r>");

    let fields = || builder().field("a", "a").field("b", "b").field("c", "c").field("t:date", "t");
    let run = |builder: RouterBuilder| Some(Outcome::whole(&built(builder)?, document.as_bytes()));
    // Whether the filter holds, unless a value is mistyped.
    let answer = |outcome: Outcome| outcome.fault.is_none().then_some(!outcome.rows.is_empty());
    let Some(expected) = run(fields().filter(filter)).map(answer) else { return };

    // The first is indexed if it can be, and the second cannot be. The longer ones may nest too deep.
    for (variant, is_negated) in [
        (filter.to_owned(), false),
        (format!("({filter}) or not exists always"), false),
        (format!("({filter}) and always == 'yes' and ({filter})"), false),
        (format!("not ({filter})"), true),
    ] {
        let routes = fields().field("always", "'yes'").route("to", &variant).drop_unmatched();
        let Some(outcome) = run(routes) else {
            assert_ne!(variant, filter, "a filter is refused as a route");
            continue;
        };
        assert!(outcome.rows.iter().all(|row| row.destinations == ["to"]));
        assert_eq!(answer(outcome), expected.map(|holds| holds != is_negated), "{variant}");
    }
}
