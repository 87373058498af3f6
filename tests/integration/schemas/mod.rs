//! Schemas, through the library.

mod conformance;
mod content;
mod envelopes;
mod faults;
mod folders;
#[cfg(feature = "cli")]
mod inferring;
mod loading;
mod patterns;
mod records;

use std::num::NonZero;

use xsluice::{Input, Router, Schema};

/// What a check finds, which is the same on any number of threads and wherever the input is cut.
fn faults_every_way<'a>(schema: &Schema, input: impl Fn() -> Input<'a>) -> Vec<String> {
    let router = Router::builder().validate(schema.clone()).build().unwrap();
    let faults = |threads, chunk| {
        let job = router.job([input()]).threads(threads).chunk_size(NonZero::new(chunk).unwrap());
        let failures = job.check().unwrap().failures;
        let line = |error: &xsluice::Error| match error.place() {
            Some(place) => format!("{}:{}: {}", place.line, place.column, error.message()),
            None => error.to_string(),
        };
        failures.iter().map(line).collect::<Vec<_>>()
    };
    let whole = faults(1, 1 << 20);
    for (threads, chunk) in [(1, 7), (2, 150)] {
        assert_eq!(faults(threads, chunk), whole, "on {threads} threads, in chunks of {chunk}");
    }
    whole
}

fn schema(declarations: &str) -> Schema {
    let text = format!(
        "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{declarations}</xs:schema>"
    );
    Schema::from_bytes("schema.xsd", text.as_bytes()).unwrap()
}

/// From a slice and from a stream.
fn faults(schema: &Schema, document: &str) -> Vec<String> {
    let of_slice = faults_every_way(schema, || Input::bytes("in.xml", document.as_bytes()));
    assert_eq!(faults_every_way(schema, || Input::reader("in.xml", document.as_bytes())), of_slice);
    of_slice
}
