//! A schema compiles, or is refused with its place. As a document, it fits the schema inferred.

use xsluice::{ErrorKind, Input, Router, Schema};

const START: &[u8] = b"<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:t='urn:t' \
    xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' targetNamespace='urn:t'>";

pub fn check(declarations: &[u8]) {
    let text = [START, declarations, b"</schema>"].concat();
    if let Err(error) = Schema::from_bytes("in.xsd", &text) {
        assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
        assert!(error.place().is_some(), "{error}");
    }
    let input = || [Input::bytes("in.xml", &text)];
    if let Ok(inferred) = Router::builder().build().unwrap().job(input()).infer_schema() {
        let (name, text) = &inferred.files[0];
        let schema = Schema::from_bytes(name, text.as_bytes()).unwrap();
        let router = Router::builder().validate(schema).build().unwrap();
        let failures = router.job(input()).threads(1).check().unwrap().failures;
        assert!(failures.is_empty(), "{failures:?} against {text}");
    }
}
