//! A records path, a field and a document: the result does not depend on how the bytes arrive.

use super::outcome::{Outcome, builder, built, cut, lines};

pub fn check(bytes: &[u8]) {
    let Some(([records, field], document)) = lines(bytes) else { return };
    let alone = || builder().records(records).namespace("fixed", "urn:p").field("f", field);
    let Some(router) = built(alone()) else { return };
    let whole = Outcome::whole(&router, document);
    for size in [1, cut(bytes)] {
        assert_eq!(Outcome::pushed(&router, document, size), whole, "in pieces of {size}");
    }
    for row in &whole.rows {
        let alone = xsluice::check(&row.document);
        assert!(
            alone.is_ok() || whole.fault.is_some(),
            "{}: {alone:?}",
            row.document.escape_ascii()
        );
    }

    // All fields share one automaton, and none may disturb another.
    let Some(router) = built(alone().field("other", "count(.//*)").list("all", field)) else {
        return;
    };
    let together = Outcome::whole(&router, document);
    assert_eq!(Outcome::pushed(&router, document, cut(bytes)), together, "with a list");
    if whole.fault.is_none() {
        for (together, alone) in together.rows.iter().zip(&whole.rows) {
            assert_eq!(together.values[0], alone.values[0], "among other fields");
        }
    }

    // A `last()` that changes nothing moves a path to the record's tree.
    let moved = format!("({field})[last() > 0]");
    let Some(router) = built(alone().field("moved", moved)) else { return };
    for row in Outcome::whole(&router, document).rows {
        assert_eq!(row.values[1], row.values[0], "on the tree");
    }
}
