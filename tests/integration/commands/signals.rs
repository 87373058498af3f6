//! A signal ends the command wherever it is, and leaves nothing.

use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Child;

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM};

use super::sandbox::{ORDERS, Sandbox, many_orders};

/// The tests may themselves be running with a signal ignored.
#[allow(unsafe_code)]
fn start(dir: &Sandbox, line: &str, signal: i32, action: libc::sighandler_t) -> Child {
    let mut command = dir.command(line);
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, action);
            Ok(())
        })
    };
    command.spawn().unwrap()
}

/// More than a pipe holds, so the command has started reading when this returns.
fn feed(child: &mut Child) {
    child.stdin.as_mut().unwrap().write_all(many_orders(60_000).as_bytes()).unwrap();
}

#[allow(unsafe_code)]
fn send(child: &Child, signal: i32) {
    // SAFETY: no memory is involved, and the id is that of a child that has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

fn assert_dies_quietly(mut child: Child, signal: i32) {
    let _kept_open = child.stdin.take();
    send(&child, signal);
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
    assert_eq!(std::io::read_to_string(child.stderr.unwrap()).unwrap(), "");
}

#[test]
fn on_a_silent_pipe() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        for (line, temporaries) in [
            ("extract - --records //Order --field id=@id -o new/out", 1),
            ("split - --records //Order --batch 500 -o new/{n}/out", 1),
            ("route in.xml - --else {file}.out --reject bad --temp-dir .", 2),
        ] {
            let dir = Sandbox::with(ORDERS);
            let mut child = start(&dir, line, signal, SIG_DFL);
            feed(&mut child);
            assert_eq!(dir.list(".").len(), 1 + temporaries, "{line}");
            assert_dies_quietly(child, signal);
            assert_eq!(dir.list("."), ["in.xml"], "{line}");
        }
    }
}

#[test]
fn in_the_middle_of_copying_one_record() {
    let dir = Sandbox::with(many_orders(60_000));
    dir.write("out", "old");
    let mut child = start(&dir, "route in.xml --to out true --to - true --force", SIGINT, SIG_DFL);
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert_dies_quietly(child, SIGINT);
    assert_eq!((dir.list(".").len(), &*dir.read("out")), (2, "old"));
}

#[test]
fn staged_files_are_private() {
    let dir = Sandbox::new();
    let mut child = start(&dir, "route - --records //Order --else out", SIGINT, SIG_DFL);
    feed(&mut child);
    let staging = dir.path(&dir.list(".")[0]).metadata().unwrap();
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&staging) & 0o777, 0o700);
    assert_dies_quietly(child, SIGINT);
}

#[test]
fn while_files_are_being_made() {
    let dir = Sandbox::with(many_orders(60_000));
    let line = "route in.xml --records //Order --batch 1 --to a/{n}/b true";
    let child = start(&dir, line, SIGTERM, SIG_DFL);
    while !dir.list(".").iter().any(|name| dir.path(name).join("new/a/50").exists()) {
        assert!(!dir.path("a").exists(), "it has finished");
        std::thread::yield_now();
    }
    assert_dies_quietly(child, SIGTERM);
    assert_eq!(dir.list("."), ["in.xml"]);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let dir = Sandbox::new();
    let mut child = start(&dir, "route - --else out", SIGHUP, SIG_IGN);
    feed(&mut child);
    send(&child, SIGHUP);
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(dir.list("."), ["out"]);
}
