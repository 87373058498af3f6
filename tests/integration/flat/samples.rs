//! Flat-file schemas and files from public BizTalk projects.

use std::path::PathBuf;

use xsluice::{FlatFile, Input, Schema};

use super::shorthand::{assert_valid, parse, write};
use crate::commands::samples::section;

/// The case's schema, and its one file with such an extension.
fn case(name: &str, extension: &str) -> (Schema, FlatFile, String) {
    let folder = section("flat-files").join(name);
    let mut paths = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let input: PathBuf = paths.find(|path| path.extension().unwrap() == extension).unwrap();
    let schema = Schema::from_file(folder).unwrap();
    let bytes = std::fs::read(input).unwrap();
    let text = match bytes.strip_prefix(b"\xFF\xFE") {
        Some(wide) => String::from_utf16(&Vec::from_iter(
            wide.chunks(2).map(|unit| u16::from_le_bytes([unit[0], unit[1]])),
        ))
        .unwrap(),
        None => String::from_utf8(bytes).unwrap(),
    };
    (schema.clone(), FlatFile::new(&schema).unwrap(), text)
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn flat_files_parse_validly_and_write_back() {
    for (name, extension) in [
        ("cars-tagged", "txt"),
        ("cars-with-pipeline", "txt"),
        ("addresses", "txt"),
        ("csv-request", "csv"),
        ("csv-response", "csv"),
    ] {
        let (schema, format, stored) = case(name, extension);
        let xml = parse(&format, stored.as_bytes()).expect(name);
        assert_valid(&schema, &xml);
        let lines: Vec<_> = stored.trim_start_matches('\u{FEFF}').lines().collect();
        for line_end in ["\n", "\r\n"] {
            assert_eq!(parse(&format, lines.join(line_end).as_bytes()).expect(name), xml, "{name}");
        }
        let written = String::from_utf8(write(&format, &xml).expect(name)).unwrap();
        assert_eq!(written.lines().collect::<Vec<_>>(), lines, "{name}");

        let inferred = FlatFile::infer(Input::bytes(name, stored.as_bytes())).run().expect(name);
        let schema = Schema::from_bytes(name, inferred.text.as_bytes()).unwrap();
        assert_valid(&schema, &parse(&FlatFile::new(&schema).unwrap(), stored.as_bytes()).unwrap());
    }
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn without_delimiters_the_values_run_together() {
    for name in ["xml-in-no-delimiters", "xml-in-nested"] {
        let (_, format, xml) = case(name, "xml");
        let document = roxmltree::Document::parse(&xml).unwrap();
        let leaves = document
            .descendants()
            .filter(|node| node.is_element() && node.first_element_child().is_none());
        let values: String = leaves.filter_map(|leaf| leaf.text()).collect();
        // One field has a date format.
        let values =
            values.replacen("1999-05-31", "19990531", usize::from(name == "xml-in-no-delimiters"));
        assert_eq!(String::from_utf8(write(&format, &xml).expect(name)).unwrap(), values);
    }
}
