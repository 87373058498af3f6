//! The progress bar. There is one for the process, so that any message can first put it away.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use xsluice::{Job, Progress};

/// A run that is over sooner shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const OF_FILES: &str =
    "{percent:>3}% {wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";
const OF_A_STREAM: &str = "{bytes} in {elapsed}, {bytes_per_sec}";

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// Lets jobs show the bar, if standard error is a terminal.
pub fn enable() {
    if io::stderr().is_terminal() {
        BAR.get_or_init(ProgressBar::hidden);
    }
}

pub fn follow(job: Job<'_>) -> Job<'_> {
    let Some(bar) = BAR.get() else { return job };
    let (start, shown) = (Instant::now(), std::sync::Once::new());
    job.on_progress(move |Progress { done, total, .. }| {
        if done < bar.position() {
            // A second pass has begun.
            bar.reset_eta();
        }
        bar.set_position(done);
        if start.elapsed() >= DELAY {
            shown.call_once(|| {
                let template = if total.is_some() { OF_FILES } else { OF_A_STREAM };
                bar.set_style(ProgressStyle::with_template(template).expect("it is valid"));
                total.inspect(|&total| bar.set_length(total));
                bar.set_draw_target(ProgressDrawTarget::stderr_with_hz(10));
            });
        }
    })
}

/// Runs `print` with the bar out of its way, for a message that is not the last.
pub fn aside(print: impl FnOnce()) {
    match BAR.get() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// Takes the bar off the screen for good.
pub fn clear() {
    BAR.get().inspect(|bar| bar.finish_and_clear());
}

/// Like [`clear`], but does not wait long for a terminal that takes no output.
#[cfg(unix)]
pub fn abandon() {
    let (sender, cleared) = std::sync::mpsc::channel();
    _ = std::thread::Builder::new().spawn(move || {
        clear();
        sender.send(())
    });
    _ = cleared.recv_timeout(Duration::from_millis(200));
}
