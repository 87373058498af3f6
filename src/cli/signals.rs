//! Signals that end the command, and one that must not.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

static IS_SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Starts a thread that waits for a signal, so it does not matter what the others are blocked on.
pub fn watch() -> io::Result<()> {
    survive_file_size_limit();
    let wanted: Vec<_> =
        [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)).collect();
    let mut signals = Signals::new(&wanted)?;
    for signal in wanted {
        signal_hook::flag::register(signal, Arc::clone(&IS_SIGNALLED))?;
    }
    let wait = move || {
        if let Some(signal) = signals.forever().next() {
            xsluice::abandon_temporary_files();
            super::progress::abandon();
            // Dying of the signal, unlike an exit status, also stops a shell's loop.
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// For a host: tells `hear` of each SIGHUP, and of the first SIGTERM or SIGINT. The second ends
/// the process at once.
#[cfg(feature = "service")]
pub fn relay(hear: impl Fn(super::run::Request) + Send + 'static) -> io::Result<()> {
    use super::run::Request;

    survive_file_size_limit();
    // A reload does no harm under `nohup`, and must work there.
    let wanted = [SIGHUP, SIGTERM].into_iter().chain((!is_ignored(SIGINT)).then_some(SIGINT));
    let mut signals = Signals::new(wanted)?;
    let wait = move || {
        let mut is_stopping = false;
        for signal in signals.forever() {
            if signal == SIGHUP {
                hear(Request::Reload);
            } else if std::mem::replace(&mut is_stopping, true) {
                _ = signal_hook::low_level::emulate_default_handler(signal);
            } else {
                hear(Request::Stop);
            }
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Does not return if a signal has come. Ctrl-C also ends the program that feeds a pipe, and the
/// input that this cuts short is not worth an error.
pub fn yield_to_any() {
    while IS_SIGNALLED.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// As `nohup` asks for SIGHUP, and a script for SIGINT in its background jobs.
#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Makes a write past `ulimit -f` fail like any other, instead of killing us with files staged.
#[allow(unsafe_code)]
fn survive_file_size_limit() {
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
