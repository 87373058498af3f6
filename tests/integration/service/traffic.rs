//! A live producer and live consumers of numbered records, for tests that disturb the service.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use super::folders::files_under;

pub const APPLICATION: &str = r#"
receive.orders = { from = "in/*.xml", settle = "0s", records = "/Batch/Order", fields.k = ". mod 3" }
send.single = { filter = "exists k", to = "single/%MessageID%.xml" }
send.batched = { filter = "exists k", to = "batched/%MessageID%.xml", batch = 7 }
send.ordered = { filter = "exists k", to = "ordered/{n}.xml", ordered = true }
send.appended = { filter = "exists k", to = "appended/log", mode = "append", ordered = true }

# Records race both timeouts all the time.
aggregate.gather = { filter = "exists k", by = ["k"], count = 9, timeout = "20ms", envelope = "All" }
send.gathered = { filter = 'Process == "gather"', to = "gathered/%MessageID%.xml" }
send.convoyed = { to = "convoyed/%MessageID%.xml" }
process.convoy.steps = [{ times = 5, loop = [
    { receive = "order", filter = "exists k", correlate = ["k"], timeout = "20ms", on-timeout = [{ end = true }] },
    { send = "order", port = "convoyed", wait = "ack" },
] }]
"#;
pub const PORTS: [&str; 6] = ["single", "batched", "ordered", "appended", "gathered", "convoyed"];

/// Raises its flag when it is dropped, so that a panic too ends the other threads.
pub struct Raise<'a>(pub &'a AtomicBool);

impl Drop for Raise<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

/// Waits up to `pause` milliseconds between files. Returns the number of records.
pub fn produce(folder: &Path, pause: u64, is_over: &AtomicBool) -> usize {
    let mut count = 0;
    while !is_over.load(SeqCst) {
        // The kills slow the service, which must not fall ever further behind.
        if files_under(&folder.join("in")).len() < 20 {
            let numbers = count..count + fastrand::usize(1..20);
            let name = format!("in/{count:09}.xml");
            count = numbers.end;
            let orders: String = numbers.map(|n| format!("<Order>{n}</Order>")).collect();
            let padding = " ".repeat(if fastrand::u8(..50) == 0 { 1 << 20 } else { 0 });
            fs::write(folder.join("new"), format!("<Batch>{orders}</Batch>{padding}")).unwrap();
            fs::rename(folder.join("new"), folder.join(name)).unwrap();
        }
        sleep(Duration::from_millis(fastrand::u64(..pause)));
    }
    count
}

/// Takes a port's files as they appear, and returns their records.
pub fn consume(folder: &Path, port: &str, is_over: &AtomicBool) -> Vec<usize> {
    let (out, own) = (folder.join(port), folder.join(format!("{port}.taken")));
    let mut records = Vec::new();
    loop {
        let is_last = is_over.load(SeqCst);
        let mut paths: Vec<_> = files_under(&out).into_iter().filter(|it| !is_hidden(it)).collect();
        if port == "ordered" {
            // A listing can miss a file, but all before the last that it shows must be there.
            let number = |path: &PathBuf| path.file_stem()?.to_str()?.parse::<usize>().ok();
            let last = paths.iter().filter_map(number).max().unwrap_or(0);
            paths = (records.len() + 1..=last).map(|n| out.join(format!("{n}.xml"))).collect();
        }
        for path in paths {
            fs::rename(&path, &own).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            File::open(&own).unwrap().lock().unwrap();
            let text = fs::read_to_string(&own).unwrap();
            assert!(port == "appended" || xsluice::check(text.as_bytes()).is_ok(), "{text:?}");
            records.extend(numbers(&text));
        }
        if is_last {
            return records;
        }
        sleep(Duration::from_millis(fastrand::u64(..if port == "appended" { 100 } else { 10 })));
    }
}

/// The whole records in a text.
pub fn numbers(text: &str) -> Vec<usize> {
    let whole = text.split("<Order>").filter_map(|rest| rest.split_once("</Order>"));
    whole.map(|(number, _)| number.parse().unwrap()).collect()
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().unwrap().as_encoded_bytes().starts_with(b".")
}

/// The command, or the other build that `XSLUICE_BINARY` names.
pub fn binary() -> PathBuf {
    let other = std::env::var_os("XSLUICE_BINARY").map(|it| fs::canonicalize(it).unwrap());
    other.unwrap_or(env!("CARGO_BIN_EXE_xsluice").into())
}

/// `taken` is what [`consume`] gave for each of [`PORTS`].
pub fn assert_each_arrived_once(count: usize, taken: [Vec<usize>; PORTS.len()]) {
    println!("{count} records for each port");
    for (port, mut records) in PORTS.into_iter().zip(taken) {
        if !matches!(port, "ordered" | "appended") {
            records.sort();
        }
        let wrong = records.iter().enumerate().find(|(at, record)| at != *record);
        assert_eq!((wrong, records.len()), (None, count), "{port}");
    }
}

/// The files in the producer's and the consumers' folders, hidden ones too.
pub fn leftovers(folder: &Path) -> Vec<PathBuf> {
    PORTS.iter().chain(&["in"]).flat_map(|name| files_under(&folder.join(name))).collect()
}
