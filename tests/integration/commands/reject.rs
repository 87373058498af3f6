//! `--reject`: bad records, and malformed files among several.

use super::sandbox::{ORDERS, Sandbox, many_orders};

#[test]
fn bad_records_are_set_aside_with_their_reasons() {
    let dir = Sandbox::with(ORDERS.replace("30000", "lots"));
    let fields = "--records //Order --field t=Total --field c=Country --reject bad";
    dir.run(&format!("route in.xml {fields} --to all true --to {{c}} 't > 0'"))
        .exits(3)
        .closes("4 records: 2 to all, 2 to {c}; 2 records rejected");
    assert_eq!(dir.ids("all"), "1 3");
    assert_eq!(dir.list("bad"), ["in-2.reason.txt", "in-2.xml", "in-4.reason.txt", "in-4.xml"]);
    assert_eq!([dir.ids("bad/in-2.xml"), dir.ids("bad/in-4.xml")], ["2", "4"]);
    assert!(dir.read("bad/in-2.reason.txt").starts_with("in.xml:4:1: record 2: `t` is \"lots\""));
    assert!(dir.read("bad/in-4.reason.txt").starts_with("in.xml:6:1: record 4: `c` is null"));
}

#[test]
fn extract_sets_records_aside_too() {
    let dir = Sandbox::new();
    let line = "extract - --records //r --field v=. --where 'v > 0' --format csv --reject bad";
    dir.pipe("<a><r>1</r></a>", line).exits(0);
    assert!(dir.list(".").is_empty());
    dir.pipe("<a xmlns='u'><r>x</r><r>2</r></a>", line)
        .exits(3)
        .prints("v\n2\n")
        .closes("2 records: 1 to standard output; 1 record rejected");
    assert_eq!(dir.xml("bad/stdin-1.xml"), "<r xmlns=\"u\">x</r>");
}

#[test]
fn no_record_of_a_malformed_file_goes_on() {
    for count in [3, 30_000] {
        let cut = many_orders(count).replace("</Orders>", "");
        let dir = Sandbox::with(ORDERS);
        dir.write("cut.xml", &cut);
        dir.pipe(&cut, "route in.xml cut.xml - in.xml --records //Order --else out --reject bad")
            .exits(3)
            .closes("8 records in 4 inputs: 8 to out; 2 inputs rejected");
        assert_eq!(dir.ids("out"), "1 2 3 4 1 2 3 4");
        assert!(dir.read("bad/cut.xml") == cut && dir.read("bad/stdin.xml") == cut);
        assert!(dir.read("bad/cut.reason.txt").starts_with("cut.xml:"));
    }
}

#[test]
fn rejected_files_of_one_name_stay_apart() {
    let dir = Sandbox::new();
    dir.write("a/in.xml", "<a>");
    dir.write("b/in.xml", "<b>");
    let outcome = dir.run("split a/in.xml b/in.xml --records //r -o {n} --reject bad").exits(3);
    assert!(!outcome.stderr.contains("matches nothing"), "{}", outcome.stderr);
    assert_eq!([dir.read("bad/in.xml"), dir.read("bad/in~2.xml")], ["<a>", "<b>"]);
}

#[test]
fn a_lone_malformed_file_and_a_missing_one_still_fail() {
    let dir = Sandbox::with("<a>");
    dir.run("route in.xml --else out --reject bad").exits(1);
    dir.run("route in.xml missing.xml --else out --reject bad").exits(2).says("missing.xml");
    assert_eq!(dir.list("."), ["in.xml"]);
}
