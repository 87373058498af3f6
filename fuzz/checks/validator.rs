//! A schema's declarations and a document: the faults do not depend on how it is read.

use std::num::NonZero;

use xsluice::{Input, Router, Schema};

use super::outcome::{Trickle, cut, lines};

const REPEATS: usize = 8;

pub fn check(bytes: &[u8]) {
    let Some(([declarations], pattern)) = lines(bytes) else { return };
    let text = format!(
        "<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:t='t' targetNamespace='t'>{declarations}</schema>"
    );
    let Ok(schema) = Schema::from_bytes("schema.xsd", text.as_bytes()) else { return };
    // Whatever stands between two `~` is repeated.
    let parts = pattern.split(|&byte| byte == b'~').zip([1, REPEATS].into_iter().cycle());
    let document: Vec<u8> = parts.flat_map(|(part, count)| part.repeat(count)).collect();
    let router = Router::builder().validate(schema).build().expect("it has no paths");

    let faults = |input, threads, chunk| {
        let job = router
            .job([input])
            .threads(threads)
            .chunk_size(NonZero::new(chunk).expect("it is not 0"));
        let failures = job.check().expect("a check lists its failures").failures;
        let summary = |error: &xsluice::Error| {
            (error.kind(), error.place().map(|at| (at.line, at.column)), error.message().to_owned())
        };
        failures.iter().map(summary).collect::<Vec<_>>()
    };
    let expected = faults(Input::bytes("input", &document), 1, document.len() + 1);
    let chunk = cut(bytes).max(document.len() / 64);
    assert_eq!(
        faults(Input::bytes("input", &document), 3, chunk),
        expected,
        "in chunks of {chunk}"
    );
    assert_eq!(
        faults(Input::reader("input", Trickle(&document, 1000)), 2, 3 * chunk),
        expected,
        "as a stream"
    );
    // A check is the stricter about what is well-formed.
    if expected.iter().all(|fault| fault.0 == xsluice::ErrorKind::Invalid)
        && !document.contains(&b'&')
    {
        assert_eq!(
            router.session().route(&document, |_| Ok(())).is_ok(),
            expected.is_empty(),
            "beside the splitter"
        );
    }
}
