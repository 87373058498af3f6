//! JSON or XML: what comes out is well-formed, and does not depend on how the input is cut.

use std::io::Read;
use std::sync::LazyLock;

use xsluice::component::{JsonDecoder, JsonEncoder};
use xsluice::{ErrorKind, Schema};

use super::outcome::{Trickle, cut};

static CONVERTERS: LazyLock<[(JsonDecoder, JsonEncoder); 2]> = LazyLock::new(|| {
    let schema = Schema::from_bytes("shapes.xsd", include_bytes!("../../corpus/json/shapes.xsd"));
    let schema = schema.expect("it is sound");
    [
        (JsonDecoder::new().root("urn:r#R").expect("it is a name"), JsonEncoder::new()),
        (
            JsonDecoder::with_schema(&schema).expect("it has roots"),
            JsonEncoder::with_schema(&schema),
        ),
    ]
});

fn is_json(bytes: &[u8]) -> bool {
    // Its numbers end where those of `f64` do, and its nesting at 128.
    serde_json::from_slice::<serde_json::Value>(bytes)
        .map(drop)
        .or_else(|error| {
            let cause = error.to_string();
            let is_limit =
                cause.starts_with("number out of") || cause.starts_with("recursion limit");
            if is_limit { Ok(()) } else { Err(error) }
        })
        .is_ok()
}

pub fn check(bytes: &[u8]) {
    let is_utf8 = !(bytes.starts_with(b"\xEF")
        || bytes.starts_with(b"\xFE")
        || bytes.starts_with(b"\xFF")
        || bytes.contains(&0));
    for (decoder, encoder) in &*CONVERTERS {
        let decode = |json: &mut dyn Read| {
            let mut xml = Vec::new();
            decoder.convert("input", json, &mut xml).map(|()| xml)
        };
        let encode = |xml: &mut dyn Read| {
            let mut json = Vec::new();
            encoder.convert("input", xml, &mut json).map(|()| json)
        };
        let (xml, json) = (decode(&mut &*bytes), encode(&mut &*bytes));
        assert_eq!(xml.as_ref().ok(), decode(&mut Trickle(bytes, cut(bytes))).ok().as_ref());
        assert_eq!(json.as_ref().ok(), encode(&mut Trickle(bytes, cut(bytes))).ok().as_ref());
        assert!(json.as_ref().map_or(true, |json| is_json(json)), "{json:?}");
        match xml {
            Ok(xml) => {
                assert!(!is_utf8 || is_json(bytes), "broken JSON passed");
                xsluice::check(&xml).expect("the XML is well-formed");
                assert!(encode(&mut &*xml).map_or(true, |json| is_json(&json)));
            }
            Err(error) => {
                assert!(error.place().is_some(), "{error}");
                let is_sound = serde_json::from_slice::<serde_json::Value>(bytes).is_ok();
                assert!(error.kind() != ErrorKind::Malformed || !is_sound, "{error}");
            }
        }
    }
}
