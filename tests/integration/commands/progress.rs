//! The progress bar.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use super::sandbox::Sandbox;

/// The end that shows what was written, and the end that a program writes to.
#[allow(unsafe_code)]
fn terminal() -> (File, File) {
    let (mut screen, mut device) = (0, 0);
    // SAFETY: the last three may be null, and on success both descriptors are ours alone.
    unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut device, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(screen), File::from_raw_fd(device))
    }
}

#[test]
fn a_long_run_shows_its_rate_on_a_terminal_only() {
    let (dir, (screen, device)) = (Sandbox::new(), terminal());
    let mut piped = dir.command("check -").spawn().unwrap();
    let mut shown = dir.command("check -").env("TERM", "xterm").stderr(device).spawn().unwrap();
    let mut inputs = [piped.stdin.take().unwrap(), shown.stdin.take().unwrap()];

    let (mut text, has_bar) = (Vec::new(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !text.ends_with(b"well-formed") {
                let mut byte = [0];
                (&screen).read_exact(&mut byte).unwrap();
                text.extend(byte);
                has_bar.fetch_or(text.ends_with(b"B/s"), Ordering::Relaxed);
            }
        });
        let mut send =
            |text: &str| inputs.iter_mut().for_each(|it| it.write_all(text.as_bytes()).unwrap());
        send("<a>");
        for _ in (0..2000).take_while(|_| !has_bar.load(Ordering::Relaxed)) {
            send(&"<b/>".repeat(50_000));
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        send("</a>");
        drop(inputs);
    });
    assert!(has_bar.into_inner() && shown.wait().unwrap().success());
    assert!(text.ends_with(b"\x1b[2K1 file is well-formed"), "{}", text.escape_ascii());
    assert_eq!(piped.wait_with_output().unwrap().stderr, b"1 file is well-formed\n");
}
