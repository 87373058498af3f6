//! `route` and `split`: who gets which record, bare records and whole documents.

use super::sandbox::{ORDERS, Sandbox, many_orders};

const ROUTE: &str = "route in.xml --records //Order --field total=Total --field country=Country";

#[test]
fn every_matching_destination_gets_a_copy() {
    let dir = Sandbox::with(ORDERS);
    let to = r#"--to big 'total > 20000' --to us 'country == "US"' --to none 'total < 0'"#;
    dir.run(&format!("{ROUTE} {to} --else rest")).exits(0).closes(
        "4 records: 2 to big, 2 to us, 0 to none (not written), 1 to rest; nulls: country 1",
    );
    assert_eq!([dir.ids("big"), dir.ids("us"), dir.ids("rest")], ["2 3", "1 3", "4"]);
    assert_eq!(dir.list("."), ["big", "in.xml", "rest", "us"]);
}

#[test]
fn an_unmatched_record_is_an_error_unless_dropped() {
    let dir = Sandbox::with(ORDERS);
    let line = format!("{ROUTE} --to out 'exists country'");
    dir.run(&line).exits(1).says("in.xml:6:1: record 4").says("--else").says("--drop-unmatched");
    assert_eq!(dir.list("."), ["in.xml"]);
    dir.run(&format!("{line} --drop-unmatched"))
        .exits(0)
        .closes("4 records: 3 to out; 1 unmatched record dropped");
}

#[test]
fn routes_to_one_file_deliver_a_record_once() {
    let dir = Sandbox::with(ORDERS);
    let to = r#"--to a 'total > 20000' --to a 'country == "US"' --to ./a 'total == 10' --else a"#;
    dir.run(&format!("{ROUTE} {to}")).exits(0).says("4 records: 4 to a, 1 to ./a;");
    assert_eq!(dir.ids("a"), "1 2 3 4");
}

#[test]
fn bare_records_carry_the_namespaces_they_inherited() {
    let dir = Sandbox::with(
        r#"<a xmlns="urn:a" xmlns:p="urn:p&amp;" xmlns:q="urn:old"><g xmlns:q="urn:q">
        <r t="q:x"><p:v/></r><r xmlns:p="urn:own"/></g><g xmlns=""><r/></g></a>"#,
    );
    dir.run("split in.xml --records //r -o s/{n}").exits(0).says("3 to s/{n} (3 files)");
    dir.run("route in.xml --records //r --bare --else r/{n}").exits(0);
    for (n, expected) in [
        (1, [Some("urn:a"), Some("urn:p&"), Some("urn:q")]),
        (2, [Some("urn:a"), Some("urn:own"), Some("urn:q")]),
        (3, [None, Some("urn:p&"), Some("urn:old")]),
    ] {
        let text = dir.read(&format!("s/{n}"));
        assert_eq!(text, dir.read(&format!("r/{n}")));
        let document = roxmltree::Document::parse(&text).unwrap();
        let uri = |prefix| {
            document.root_element().lookup_namespace_uri(prefix).filter(|uri| !uri.is_empty())
        };
        assert_eq!([None, Some("p"), Some("q")].map(uri), expected);
    }
}

#[test]
fn whole_documents_come_out_byte_for_byte() {
    let dir = Sandbox::new();
    // The larger one outgrows the memory that a record from a pipe may take.
    for size in [10, 20 << 20] {
        let input = format!(
            "\u{FEFF}<?xml version='1.0'?>\r\n<!--a--><U ><B>{}&#65;</B><K>k</K></U >\r\n<?z?> ",
            "x".repeat(size)
        );
        dir.write("in.xml", &input);
        let rest = "--field k=/U/K --else {file}.{k} --force";
        dir.run(&format!("route in.xml {rest}")).exits(0);
        dir.pipe(&input, &format!("route - {rest}")).exits(0);
        assert!(dir.read("in.k") == input && dir.read("stdin.k") == input);
    }
}

#[test]
fn threads_and_pipes_change_no_byte() {
    let input = many_orders(30_000).replace("<Order id=\"20000\"", "<H/><Order id=\"20000\"");
    let input = input.replacen('\n', "<H>1</H>", 1);
    let dir = Sandbox::with(&input);
    let rest = "--records //Order --field id=@id --to - 'id > 9' --drop-unmatched";
    let expected = dir.run(&format!("route in.xml {rest} --threads 1")).exits(0).stdout;
    assert_eq!(expected.matches("<Order ").count(), 29_991);
    assert!(dir.run(&format!("route in.xml {rest} --threads 4")).stdout == expected);
    assert!(dir.pipe(&input, &format!("route - {rest} --threads 4")).stdout == expected);
}
