//! A host that runs until it is told otherwise.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr};

use serde_json::Value;

use super::application;
use crate::commands::sandbox::Sandbox;

fn sending_to(folder: &str) -> String {
    format!(
        "receive.a = {{ from = 'in/*', settle = '0s' }}\nsend.b = {{ filter = 'true', to = '{folder}/%SourceFileName%' }}"
    )
}

struct Running(Child, Lines<BufReader<ChildStderr>>);

impl Running {
    fn spawn(dir: &Sandbox, options: &str) -> Self {
        let line = format!("run app.toml --log-format json {options}");
        let mut child = dir.command(line.trim_end()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        Self(child, log)
    }

    fn start(dir: &Sandbox) -> Self {
        std::fs::create_dir(dir.path("in")).unwrap();
        let mut running = Self::spawn(dir, "");
        running.logs("started");
        running
    }

    /// Waits for the next event whose message starts so. Every line must be JSON.
    fn logs(&mut self, start: &str) -> Value {
        let mut events =
            self.1.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        events.find(|event| event["message"].as_str().unwrap().starts_with(start)).expect(start)
    }

    fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.0.id());
        assert!(std::process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn passes(dir: &Sandbox, name: &str, folder: &str) {
    dir.write(name, "<a/>");
    std::fs::rename(dir.path(name), dir.path(&format!("in/{name}"))).unwrap();
    let has_arrived = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        dir.path(folder).join(name).exists()
    };
    assert!((0..6000).any(has_arrived), "{name} never reached {folder}");
}

#[test]
fn sighup_reloads_and_a_bad_file_changes_nothing() {
    let dir = application(&sending_to("first"));
    let mut host = Running::start(&dir);
    passes(&dir, "1.xml", "first");

    dir.write("app.toml", sending_to("second"));
    host.signal("HUP");
    host.logs("reloaded");
    passes(&dir, "2.xml", "second");

    dir.write("app.toml", sending_to("third") + "\npasword = 'hunter2'");
    host.signal("HUP");
    let event = host.logs("not reloaded");
    assert_eq!(
        (&event["place"], &event["cause"]),
        (&"app.toml:3:1".into(), &"unknown key `pasword`".into())
    );
    assert!(!event.to_string().contains("hunter2"));
    passes(&dir, "3.xml", "second");

    host.signal("TERM");
    assert_eq!(host.logs("stopped")["delivered"], 3);
    assert_eq!(host.0.wait().unwrap().code(), Some(0));
}

#[test]
fn sigterm_leaves_the_rest_for_the_next_run() {
    let dir =
        application(&format!("{}[send.b]\nfilter = 'true'\nto = 'out/{{id}}'", super::RECEIVE));
    let mut host = Running::start(&dir);
    dir.write("a.xml", crate::commands::sandbox::many_orders(3000));
    std::fs::rename(dir.path("a.xml"), dir.path("in/a.xml")).unwrap();
    while !dir.path("out").exists() && host.0.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    host.signal("TERM");
    let delivered = host.logs("stopped")["delivered"].as_u64().unwrap();
    assert_eq!(host.0.wait().unwrap().code(), Some(0));
    assert_eq!(dir.list("out").len() as u64, delivered, "nothing is left staged");
    super::once(&dir).exits(0).closes(&format!("0 received, {} delivered", 3000 - delivered));
}

#[test]
fn a_single_run_takes_nothing_more_after_a_signal() {
    let dir = application(&sending_to("out").replace("0s", "1h"));
    dir.write("in/a.xml", "<a/>");
    let mut host = Running::spawn(&dir, "--once");
    // It listens before it opens the store.
    while !dir.path("state").exists() && host.0.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    host.signal("TERM");
    let done = host.logs("done");
    assert_eq!((&done["received"], &done["interrupted"]), (&0.into(), &true.into()));
    assert_eq!(host.0.wait().unwrap().code(), Some(2));
    assert_eq!(dir.list("in"), ["a.xml"]);
}

#[test]
fn a_single_run_says_that_a_signal_stopped_it() {
    let dir = application(&sending_to("out").replace("0s", "1h"));
    dir.write("in/a.xml", "<a/>");
    let mut child = dir.command("run app.toml --once").spawn().unwrap();
    let log = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut host = Running(child, log);
    while !dir.path("state").exists() && host.0.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    host.signal("TERM");
    let last = host.1.by_ref().last().unwrap().unwrap();
    assert_eq!(last, "0 received, 0 delivered; a signal stopped the run, and work may be left");
}

#[test]
fn a_second_signal_ends_it_at_once() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let dir = application(&sending_to(&format!("http://{}", silent.local_addr().unwrap())));
    dir.write("in/a.xml", "<a/>");
    let mut host = Running::spawn(&dir, "--once");
    let _in_hand = silent.accept().unwrap();
    host.signal("TERM");
    host.logs("finishing");
    host.signal("TERM");
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&host.0.wait().unwrap()), Some(15));
    dir.write("app.toml", sending_to("out"));
    super::once(&dir).exits(0).closes("0 received, 1 delivered");
}
