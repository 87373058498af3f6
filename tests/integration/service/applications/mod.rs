//! What the keys of `app.toml` promise, through `xsluice run`.

mod aggregates;
mod embedding;
mod failures;
mod formats;
#[cfg(unix)]
mod help;
mod mistakes;
mod ports;
mod processes;
#[cfg(unix)]
mod signals;
mod tracking;

use crate::commands::sandbox::{ORDERS, Outcome, Sandbox};

/// A port that cuts [`ORDERS`] into records. More of its keys may follow.
const RECEIVE: &str = r#"[receive.orders]
from = "in/*"
settle = "0s"
records = "//Order"
fields = { id = "@id", total = "Total", country = "Country" }
"#;

/// Holds an application, in which `CORPUS` stands for the corpus's folder.
fn application(toml: &str) -> Sandbox {
    let dir = Sandbox::new();
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus").replace('\\', "/");
    dir.write("app.toml", toml.replace("CORPUS", &corpus));
    dir
}

/// [`RECEIVE`] and then `toml`, with [`ORDERS`] waiting.
fn orders(toml: &str) -> Sandbox {
    let dir = application(&format!("{RECEIVE}{toml}"));
    dir.write("in/day.xml", ORDERS);
    dir
}

fn once(dir: &Sandbox) -> Outcome {
    dir.run("run app.toml --once")
}

/// What the files in a folder hold, in the order of those contents.
fn contents(dir: &Sandbox, folder: &str) -> Vec<String> {
    let read = |name: &String| dir.read(&format!("{folder}/{name}"));
    let mut all: Vec<_> = dir.list(folder).iter().map(read).collect();
    all.sort();
    all
}

/// What a command prints as JSON Lines.
#[track_caller]
fn objects(dir: &Sandbox, line: &str) -> Vec<serde_json::Value> {
    let printed = dir.run(&format!("{line} --format jsonl")).exits(0).stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn instances(dir: &Sandbox, options: &str) -> Vec<serde_json::Value> {
    objects(dir, &format!("instances app.toml {options}"))
}
