//! Mapped files, whose pages are given back behind the scanner.
#![allow(unsafe_code)]

use std::fs::File;
use std::hint::black_box;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::Mmap;

use super::{Input, Source};

/// Pages are given back this many bytes at a time, since each time interrupts every thread.
const STRIDE: usize = 8 << 20;
/// How much Linux maps at one fault.
const FAULT_AROUND: usize = 64 << 10;

impl Input<'_> {
    /// A file that is mapped into memory if it is large, which saves copying it.
    ///
    /// # Safety
    /// Nothing may change the file while it is read. On Unix, the first mapping installs a
    /// handler for `SIGBUS`, so that a file which shrinks all the same gives an error.
    pub unsafe fn mapped_file(path: impl Into<PathBuf>) -> Self {
        let mut input = Self::file(path);
        if let Source::File { may_map, .. } = &mut input.source {
            *may_map = true;
        }
        input
    }
}

pub(super) struct Mapping {
    map: Mmap,
    file: Arc<File>,
    released: AtomicUsize,
    faults_before: usize,
}

impl Mapping {
    pub fn new(file: Arc<File>) -> io::Result<Self> {
        let faults_before = bus_errors::count();
        // SAFETY: only an input from `Input::mapped_file` gets here, whose caller vouched for it.
        let map = unsafe { Mmap::map(&*file)? };
        // What is not cached yet is then read in large pieces, which are far cheaper to map.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { map, file, released: AtomicUsize::new(0), faults_before })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Maps a range's pages before they are scanned, since prefetching stops at one that is not.
    /// `MADV_POPULATE_READ` would also walk every page, under a lock that the threads share.
    pub fn populate(&self, range: Range<usize>) {
        self.map[range].iter().step_by(FAULT_AROUND).for_each(|byte| _ = black_box(*byte));
    }

    /// Gives back the pages before `end`.
    pub fn release(&self, end: usize) {
        let end = end / STRIDE * STRIDE;
        let start = self.released.fetch_max(end, Ordering::Relaxed);
        if end > start {
            // SAFETY: the mapping is shared and read-only, so the pages come back as they were.
            #[cfg(unix)]
            let _ = unsafe {
                self.map.unchecked_advise_range(
                    memmap2::UncheckedAdvice::DontNeed,
                    start,
                    end - start,
                )
            };
        }
    }

    /// Fails if any of what was read may not have been the file's.
    pub fn verify(&self) -> io::Result<()> {
        if self.file.metadata()?.len() < self.map.len() as u64
            || bus_errors::count() > self.faults_before
        {
            return Err(io::Error::other("it shrank or failed while it was being read"));
        }
        Ok(())
    }
}

#[cfg(unix)]
mod bus_errors {
    use std::ffi::{c_int, c_void};
    use std::sync::Once;
    use std::sync::atomic::{AtomicUsize, Ordering};

    static COUNT: AtomicUsize = AtomicUsize::new(0);
    static PAGE: AtomicUsize = AtomicUsize::new(0);

    /// How many pages have been missing so far. The first call starts watching.
    pub fn count() -> usize {
        static INSTALL: Once = Once::new();
        // SAFETY: a zeroed `sigaction` is valid, and the handler has the type `SA_SIGINFO` asks for.
        INSTALL.call_once(|| unsafe {
            PAGE.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, Ordering::Relaxed);
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = fill_with_zeros as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
        });
        COUNT.load(Ordering::Relaxed)
    }

    /// Puts zeros where the page was. They are not XML, so the scanner stops at them.
    extern "C" fn fill_with_zeros(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        let page = PAGE.load(Ordering::Relaxed);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        COUNT.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the kernel passes a valid `info`, and the page that is replaced has just proved
        // to have nothing behind it. These calls are bare system calls.
        unsafe {
            let start = (*info).si_addr().map_addr(|address| address / page * page);
            if (*info).si_code != libc::BUS_ADRERR
                || libc::mmap(start, page, libc::PROT_READ, flags, -1, 0) != start
            {
                libc::signal(libc::SIGBUS, libc::SIG_DFL);
                libc::raise(libc::SIGBUS);
            }
        }
    }
}

/// Elsewhere a mapped file cannot shrink.
#[cfg(not(unix))]
mod bus_errors {
    pub fn count() -> usize {
        0
    }
}
