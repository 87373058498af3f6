//! Asks the kernel whether a file is still being written.
#![allow(unsafe_code)]

use std::fs::File;

/// Whether some process has it open for writing. `file` is open only for reading, on a local file
/// system. Only the file's owner, or a process with `CAP_LEASE`, is told; others get `false`.
#[cfg(target_os = "linux")]
pub(super) fn has_writer(file: &File) -> bool {
    use std::os::fd::AsRawFd;

    const F_SETSIG: libc::c_int = 10;
    // SAFETY: the descriptor is open, and these commands take a number and touch no memory.
    let set =
        |command, value: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, value) };
    // A writer that came during the lease would raise SIGIO, which kills. SIGURG is ignored.
    if set(F_SETSIG, libc::SIGURG) != 0 {
        return false;
    }
    if set(libc::F_SETLEASE, libc::F_RDLCK) != 0 {
        return std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN);
    }
    set(libc::F_SETLEASE, libc::F_UNLCK);
    false
}

#[cfg(not(target_os = "linux"))]
pub(super) fn has_writer(_: &File) -> bool {
    false
}
