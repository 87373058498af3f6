//! A records path, a field, a filter and a document: many threads give what one gives.

use xsluice::Input;

use super::outcome::{Outcome, Trickle, builder, built, cut, lines};

/// A thread can only start at a tag that has been seen to repeat.
const REPEATS: usize = 12;

pub fn check(bytes: &[u8]) {
    let Some(([records, field, filter], pattern)) = lines(bytes) else { return };
    // Whatever stands between two `~` is repeated.
    let parts = pattern.split(|&byte| byte == b'~').zip([1, REPEATS].into_iter().cycle());
    let document: Vec<u8> = parts.flat_map(|(part, count)| part.repeat(count)).collect();
    let builder = builder().records(records).field("a", field).field("b", "$n");
    let Some(router) = built(builder.route("match", filter).otherwise("rest")) else { return };

    let slice = || Input::bytes("input", &document);
    let expected = Outcome::job(&router, slice(), 1, document.len() + 1);
    let chunk = cut(bytes).max(document.len() / 64);
    assert_eq!(Outcome::job(&router, slice(), 3, chunk), expected, "in chunks of {chunk}");
    let stream = Input::reader("input", Trickle(&document, 1000));
    assert_eq!(Outcome::job(&router, stream, 2, 3 * chunk), expected, "as a stream");
}
