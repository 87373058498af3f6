//! The ancestors and headers that records are written inside.

use super::sandbox::{DECLARATION, Sandbox};

const GROUPS: &str = "<a v='1'><h>A</h><g/><g k='x'><i>X</i><r id='1'/><r id='2'/><t/></g>\
                      <g k='y'><i>Y</i><r id='3'/></g><t/></a>";

/// What `route` makes of the records `//r`, which is the same from a file and from a pipe.
#[track_caller]
fn routed(input: &str, options: &str) -> String {
    let dir = Sandbox::with(input);
    let rest = format!("--records //r --field id=@id {options}");
    dir.run(&format!("route in.xml {rest} --else file")).exits(0);
    dir.pipe(input, &format!("route - {rest} --else pipe")).exits(0);
    assert!(dir.read("file") == dir.read("pipe"));
    dir.xml("file")
}

#[test]
fn each_group_keeps_its_own_tag_and_headers() {
    assert_eq!(routed(GROUPS, ""), GROUPS.replace("<t/>", "").replace("<g/>", ""));
    assert_eq!(
        routed(GROUPS, "--where 'id == 3'"),
        "<a v='1'><h>A</h><g k='y'><i>Y</i><r id='3'/></g></a>"
    );
}

#[test]
fn what_is_left_out_is_counted() {
    let line = "route in.xml --records //r --else out --force";
    let dir = Sandbox::with(GROUPS);
    dir.run(line).closes("3 records: 3 to out; 3 elements outside the records left out");
    dir.run(&format!("{line} --no-header")).says("; 6 elements outside");
    // Named like a header, but no record follows to take them.
    dir.write("in.xml", "<a><h/><r/><h/><r/><h/><h/></a>");
    dir.run(line).says("; 2 elements outside");
    assert_eq!(dir.xml("out"), "<a><h/><r/><h/><r/></a>");
}

#[test]
fn no_header_keeps_only_the_ancestors() {
    assert_eq!(
        routed(GROUPS, "--no-header"),
        "<a v='1'><g k='x'><r id='1'/><r id='2'/></g><g k='y'><r id='3'/></g></a>"
    );
}

#[test]
fn a_renewed_header_replaces_the_old_one() {
    let input = "<a><f/><h>1</h><r id='1'/><h>2</h><r id='2'/><h>3</h><h>4</h><r id='3'/></a>";
    assert_eq!(routed(input, ""), input);
    assert_eq!(routed(input, "--where 'id == 2'"), "<a><f/><h>2</h><r id='2'/></a>");
    assert_eq!(routed(input, "--where 'id != 2'"), input.replace("<h>2</h><r id='2'/>", ""));
}

#[test]
fn records_may_lie_at_different_depths() {
    let input = "<a><h/><r id='1'/><g><i/><r id='2'><r/></r></g><r id='3'/></a>";
    assert_eq!(routed(input, ""), input);
}

#[test]
fn every_batch_has_its_envelope() {
    let dir = Sandbox::with(GROUPS);
    dir.run("split in.xml --records //r --batch 2 -o s/{n}").exits(0).says("(2 files)");
    assert_eq!(dir.xml("s/1"), "<a v='1'><h>A</h><g k='x'><i>X</i><r id='1'/><r id='2'/></g></a>");
    assert_eq!(dir.xml("s/2"), "<a v='1'><h>A</h><g k='y'><i>Y</i><r id='3'/></g></a>");
}

#[test]
fn inputs_with_one_root_tag_share_a_file() {
    let dir = Sandbox::new();
    dir.write("1", "<a><h>1</h><g><r id='1'/></g></a>");
    dir.write("2", "<a><h>1</h><g><r id='2'/></g></a>");
    dir.write("3", "<a><h>2</h><g><r id='3'/></g></a>");
    dir.run("route 1 2 3 --records //r --else out").exits(0);
    assert_eq!(
        dir.xml("out"),
        "<a><h>1</h><g><r id='1'/><r id='2'/></g><h>2</h><g><r id='3'/></g></a>"
    );
}

#[test]
fn the_inputs_indentation_is_kept() {
    let input = "<a>\n  <h/>\n  <g>\n    <r>\n      <v/>\n    </r>\n  </g>\n</a>\n";
    let outcome = Sandbox::with(input).run("route in.xml --records //r --else -");
    outcome.prints(&format!("{DECLARATION}{input}"));
}

#[test]
fn a_header_may_take_one_mebibyte() {
    let with_header = |size: usize| format!("<a>\n<h>{}</h><r/></a>", "x".repeat(size - 7));
    assert!(routed(&with_header(1 << 20), "") == with_header(1 << 20).replace('\n', ""));
    let input = with_header((1 << 20) + 1);
    let dir = Sandbox::with(&input);
    let rest = "--records //r --else out";
    dir.run(&format!("route in.xml {rest}")).exits(1).says("in.xml:2:1: ").says("--no-header");
    dir.pipe(&input, &format!("route - {rest}")).exits(1).says("-:2:1: ").says("--no-header");
    assert_eq!(routed(&input, "--no-header"), "<a><r/></a>");
}

#[test]
fn a_large_trailer_is_no_header() {
    let input = format!("<a><r/><t>{}</t></a>", "x".repeat(2 << 20));
    assert_eq!(routed(&input, ""), "<a><r/></a>");
}
