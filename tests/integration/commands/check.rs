//! `check`, and what all commands share: errors, limits and usage.

use super::sandbox::{ORDERS, Sandbox, many_orders};

#[test]
fn good_files_pass() {
    let dir = Sandbox::with(ORDERS);
    dir.run("check in.xml").exits(0).prints("").closes("1 file is well-formed");
    dir.pipe("<a/>", "check in.xml -").exits(0).closes("2 files are well-formed");
}

#[test]
fn an_error_has_its_place_excerpt_and_rule() {
    let outcome = Sandbox::with("<a>\r\n<é></c>\r\n</a>").run("check in.xml").exits(1);
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(lines[0].starts_with("in.xml:2:4: ") && lines[0].contains('é'), "{}", lines[0]);
    assert_eq!(lines[1..3], ["  | <é></c>", "  |    ^"]);
}

#[test]
fn every_file_is_checked_and_the_worst_status_wins() {
    let dir = Sandbox::with(ORDERS);
    dir.write("cut.xml", "<a><b>");
    dir.write("empty.xml", "");
    let outcome = dir.run("check cut.xml in.xml empty.xml").exits(1);
    outcome.says("cut.xml:1:").says("empty.xml:1:1: ").closes("2 of 3 files failed");
    dir.run("check missing.xml cut.xml").exits(2).says("missing.xml").says("cut.xml:1:");
}

#[test]
fn a_late_error_has_one_place_however_the_input_is_read() {
    let input = many_orders(30_000).replace("id=\"29000\"", "id=29000");
    let dir = Sandbox::with(&input);
    dir.run("--threads 1 check in.xml").exits(1).says("in.xml:29001:11: ");
    dir.run("check in.xml --threads 3").exits(1).says("in.xml:29001:11: ");
    dir.pipe(&input, "check -").exits(1).says("-:29001:11: ");
}

#[test]
fn a_limit_names_its_option() {
    let dir = Sandbox::with("<a><b><long-name x='0123456789'>0123456789</long-name></b></a>");
    dir.run("check in.xml --max-depth 2").exits(1).says("--max-depth");
    dir.run("check in.xml --max-name 4").exits(1).says("--max-name");
    dir.run("check in.xml --max-tag 16").exits(1).says("--max-tag");
    dir.run("extract in.xml --field b=b --max-value 4").exits(1).says("--max-value");
    dir.run("check in.xml --max-depth 3 --max-tag 1KiB").exits(0);
}

#[test]
fn bad_usage_exits_2_before_reading() {
    let dir = Sandbox::with("not XML");
    for (line, cause) in [
        ("check", "FILE"),
        ("check in.xml --threads 0", "--threads"),
        ("extract in.xml --field Total", "total=Total"),
        ("extract in.xml --field a=a[", "^"),
        ("extract in.xml --field total=Total --where 'totl > 1'", "totl"),
        ("route in.xml", "--to DEST FILTER"),
        ("route in.xml --else a --drop-unmatched", "--drop-unmatched"),
        ("route in.xml --else a --bare --batch 2", "--batch"),
        ("split in.xml -o {n}.xml --batch 0", "--batch"),
        ("split in.xml -o {nope}.xml", "nope"),
        ("split in.xml -o {n.xml", "never closed"),
        ("split in.xml -o out/", "must name a file"),
        ("split in.xml -o {n}/../a.xml", "must name a file"),
        ("split in.xml --field n=a -o {n}.xml", "built in"),
        ("extract in.xml --field a=a -o out/", "must name a file"),
        ("extract in.xml --field a=a -o ''", "must name a file"),
    ] {
        dir.run(line).exits(2).says(cause);
    }
    assert_eq!(dir.list("."), ["in.xml"]);
}
