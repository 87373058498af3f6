//! The cases in `corpus/cases`, in strict mode and however they are cut.

use std::fs;
use std::path::Path;

use serde_json::Value;
use xsluice::Router;

use super::ways::{Way, agreed};

fn pairs(object: &Value) -> impl Iterator<Item = (&String, &str)> {
    object.as_object().unwrap().iter().map(|(key, value)| (key, value.as_str().unwrap()))
}

fn run(folder: &Path, name: &str) {
    let case: Value = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
    let mut router = Router::builder().namespace("", "").records(case["records"].as_str().unwrap());
    router = pairs(&case["namespaces"]).fold(router, |to, (prefix, uri)| to.namespace(prefix, uri));
    router = pairs(&case["fields"]).fold(router, |to, (name, path)| to.field(name, path));
    let router = router.build().unwrap();

    let input = fs::read(folder.join("input.xml")).unwrap();
    let is_small = input.len() < 1000;
    let sizes: &[usize] = if is_small { &[1, 2, 3, 16, 50] } else { &[1021, 8192] };
    let outcome = agreed(&router, &input, sizes, name);
    for size in 1..=if is_small { input.len() } else { 3 } {
        Way::Push(size).run(&router, &input).assert_is(&outcome, &format!("{name}, by {size}"));
    }

    assert_eq!(outcome.fault.map(|fault| fault.line), case["line"].as_u64(), "{name}");
    if let Some(expected) = case["expect"].as_array() {
        let records = outcome
            .items
            .into_iter()
            .map(|row| router.properties().iter().cloned().zip(row.values).collect::<Value>());
        assert_eq!(&records.collect::<Vec<_>>(), expected, "{name}");
    }
}

#[test]
fn every_case_gives_its_expected_records() {
    let mut count = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/cases")).unwrap() {
        let folder = entry.unwrap().path();
        let name = folder.file_name().unwrap().to_str().unwrap();
        if folder.is_dir() {
            run(&folder, name);
            count += 1;
        }
    }
    assert!(count >= 15);
}
