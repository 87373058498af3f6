//! Files appear only when everything has succeeded.

use std::fs::File;
use std::io::{Read, Write};

use super::sandbox::{ORDERS, Outcome, Sandbox, many_orders};

const WRITERS: [&str; 3] = [
    "extract in.xml --records //Order --field note=Note -o new/out",
    "route in.xml --records //Order --else out",
    "split in.xml --records //Order --batch 5000 -o new/{n}/out",
];

#[test]
fn malformed_input_leaves_nothing() {
    let dir = Sandbox::with(many_orders(30_000) + "<");
    for line in WRITERS {
        dir.run(line).exits(1).says("in.xml:30003:");
        assert_eq!(dir.list("."), ["in.xml"]);
    }
}

#[test]
#[cfg(unix)]
fn a_file_size_limit_leaves_nothing() {
    let dir = Sandbox::with(many_orders(6000));
    for line in WRITERS {
        dir.run_after("ulimit -f 16", line).exits(2).says("cannot write");
        assert_eq!(dir.list("."), ["in.xml"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_leaves_nothing() {
    let dir = Sandbox::with(ORDERS);
    dir.run("route in.xml --records //Order --to out true --to /dev/full true").exits(2);
    dir.run_after("exec >/dev/full", "extract in.xml --field a=.").exits(2).says("standard output");
    assert_eq!(dir.list("."), ["in.xml"]);
}

#[test]
fn an_unwritable_destination_leaves_nothing() {
    let dir = Sandbox::with(ORDERS);
    dir.write("taken/2", "a file where a folder is needed");
    for destination in ["in.xml/out", "taken", "taken/{n}/out"] {
        let line = format!(
            "route in.xml --records //Order --bare --to ok/{{n}} true --to {destination} true"
        );
        dir.run(&line).exits(2);
        assert_eq!(dir.list("."), ["in.xml", "taken"]);
        assert_eq!(dir.list("taken"), ["2"]);
    }
}

#[test]
fn only_force_and_success_replace_a_file() {
    let dir = Sandbox::with(ORDERS);
    dir.write("out/3", "old");
    let split = "split in.xml --records //Order -o out/{n}";
    for line in [split, "route in.xml --else out/3", "extract in.xml --field a=. -o out/3"] {
        dir.run(line).exits(2).says("out/3 already exists").says("--force");
    }
    dir.pipe("<cut>", "split in.xml - --records //Order -o out/{n} --force").exits(1);
    assert_eq!((dir.list("out").len(), &*dir.read("out/3")), (1, "old"));
    dir.run(&format!("{split} --force")).exits(0);
    assert_eq!((dir.list("out").len(), &*dir.ids("out/3")), (4, "3"));
}

#[test]
fn an_input_can_be_replaced_by_its_output() {
    let dir = Sandbox::with(ORDERS);
    dir.run("route in.xml --records //Order[@id=2] --else in.xml --force").exits(0);
    assert_eq!(dir.ids("in.xml"), "2");
}

#[test]
#[cfg(unix)]
fn force_writes_through_a_link_and_keeps_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let dir = Sandbox::with(ORDERS);
    dir.write("private", "old");
    let setup = "chmod 600 private && ln -s private link";
    dir.run_after(setup, "route in.xml --else link --force").exits(0);
    assert_eq!(dir.read("private"), ORDERS);
    assert_eq!(dir.path("private").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(unix)]
fn force_keeps_the_owner_and_the_group() {
    use std::os::unix::fs::{MetadataExt, chown};
    let dir = Sandbox::with(ORDERS);
    dir.write("out", "old");
    // Only root can, and for others the file stays their own.
    _ = chown(dir.path("out"), Some(1234), Some(5678));
    let old = dir.path("out").metadata().unwrap();
    dir.run_after("chmod 640 out", "route in.xml --else out --force").exits(0);
    let new = dir.path("out").metadata().unwrap();
    assert_eq!((new.uid(), new.gid(), new.mode() & 0o777), (old.uid(), old.gid(), 0o640));
    assert_eq!(dir.read("out"), ORDERS);
}

#[test]
fn a_killed_runs_staging_is_removed_and_a_live_ones_is_not() {
    let dir = Sandbox::with(ORDERS);
    let mut child = dir.command("route - --records //Order --else never").spawn().unwrap();
    // More than a pipe holds, so the command has started reading when this returns.
    child.stdin.as_mut().unwrap().write_all(many_orders(40_000).as_bytes()).unwrap();
    dir.run("route in.xml --else out").exits(0);
    assert!(dir.list(".")[0].starts_with(".xsluice-"));
    child.kill().unwrap();
    child.wait().unwrap();
    dir.run("route in.xml --else out --force").exits(0);
    assert_eq!(dir.list("."), ["in.xml", "out"]);
}

#[test]
fn a_closed_pipe_is_quiet_unless_files_are_lost() {
    let dir = Sandbox::with(many_orders(30_000));
    let run = |line| {
        let mut child = dir.command(line).spawn().unwrap();
        drop(child.stdout.take());
        Outcome::from(child.wait_with_output().unwrap())
    };
    assert_eq!(run("extract in.xml --records //Order --field n=Note").exits(0).stderr, "");
    assert_eq!(run("route in.xml --records //Order --else -").exits(0).stderr, "");
    run("route in.xml --records //Order --to - true --to out true").exits(2);
    assert_eq!(dir.list("."), ["in.xml"]);
}

#[test]
#[cfg(unix)]
fn a_file_that_shrinks_is_an_error() {
    let input = many_orders(150_000);
    for records in ["--records //Order", ""] {
        let dir = Sandbox::with(&input);
        let line = format!("route in.xml {records} --to - true --to out true --threads 2");
        let mut child = dir.command(&line).spawn().unwrap();
        // The full pipe holds the command near the start of its input.
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        File::options().write(true).open(dir.path("in.xml")).unwrap().set_len(100).unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        outcome.exits(2).says("in.xml").says("shrank");
        assert_eq!(dir.list("."), ["in.xml"]);
    }
}

#[test]
fn force_removes_the_older_file_of_a_destination_without_records() {
    let dir = Sandbox::with(ORDERS);
    let line = "--records //Order --to none false --else rest --force";
    dir.write("none", "old");
    dir.pipe("<cut>", &format!("route in.xml - {line}")).exits(1);
    assert_eq!(dir.read("none"), "old");
    dir.run(&format!("route in.xml {line}")).exits(0).says("0 to none (older file removed)");
    assert_eq!(dir.list("."), ["in.xml", "rest"]);
}

#[cfg(unix)]
#[test]
fn a_link_outlasts_a_run_without_records() {
    let dir = Sandbox::with(ORDERS);
    let line = "route in.xml --records //Order --else /dev/null --force --to link";
    dir.run_after("echo old > real; ln -s real link", &format!("{line} false")).exits(0);
    assert_eq!(dir.list("."), ["in.xml", "link", "real"]);
    assert_eq!(dir.read("real"), "old\n");
    dir.run(&format!("{line} true")).exits(0);
    assert_eq!(dir.ids("real"), "1 2 3 4");
}

#[test]
fn force_removes_no_input() {
    let dir = Sandbox::with(ORDERS);
    dir.write("all/deep/a.xml", ORDERS);
    dir.write("all/notes.txt", ORDERS);
    for (input, output) in
        [("in.xml", "./in.xml"), ("all", "all/deep/a.xml"), ("all", "all/notes.txt")]
    {
        let line = format!("route {input} --to {output} false --drop-unmatched --force");
        dir.run(&line).exits(0).says("(not written)");
        assert_eq!(dir.read(output), ORDERS);
    }
}

#[cfg(unix)]
#[test]
fn force_removes_no_input_that_has_another_name() {
    for (setup, input) in [
        ("ln -s in.xml link", "link"),
        ("mkdir all; ln -s ../in.xml all/a.xml", "all"),
        ("exec < in.xml", "-"),
    ] {
        let dir = Sandbox::with(ORDERS);
        let line = format!("route {input} --to in.xml false --drop-unmatched --force");
        dir.run_after(setup, &line).exits(0).says("(not written)");
        assert_eq!(dir.read("in.xml"), ORDERS);
    }
}

#[test]
fn force_removes_nothing_if_the_records_path_matches_nothing() {
    let dir = Sandbox::with(ORDERS);
    dir.write("out", "old");
    for output in ["out", "in.xml"] {
        let line = format!("split in.xml --records //Typo --batch 10 -o {output} --force");
        dir.run(&line).exits(0).says("matches nothing").says("(not written)");
    }
    assert_eq!((&*dir.read("out"), &*dir.read("in.xml")), ("old", ORDERS));
}

#[test]
fn numbered_files_of_an_earlier_run_are_named_and_left() {
    let dir = Sandbox::with(ORDERS);
    let split = |more| dir.run(&format!("split in.xml --records //Order -o out/{{n}} {more}"));
    for more in ["--batch 1", "--batch 1 --force"] {
        assert!(!split(more).exits(0).stderr.contains("earlier"));
    }
    split("--batch 2 --force").exits(0).says("out/3 is from an earlier run");
    split("--where false --force").exits(0).says("out/1 is from an earlier run");
    assert_eq!(
        ["1", "2", "3", "4"].map(|n| dir.ids(&format!("out/{n}"))),
        ["1 2", "3 4", "3", "4"]
    );
}
