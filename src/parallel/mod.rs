//! The one driver that runs loads of work on many threads, and merges them in order.
//!
//! Each thread claims a load, with a ticket, and keeps it to the end, so its bytes stay in that
//! core's cache. Steps that must happen in order are behind a [`Turnstile`]. At most one load per
//! thread is in flight, which bounds memory.

mod anchor;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) use anchor::{Anchor, Backoff, find_landmark};

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// How many threads a caller means, for whom 0 is one per core.
pub(crate) fn threads_for(asked: usize) -> usize {
    if asked == 0 { *CORES } else { asked }
}

/// How long a thread looks for its turn before it sleeps. Turns are short, and waking is not.
#[derive(Clone, Copy)]
pub(crate) struct Patience(Duration);

impl Patience {
    /// None if there are more threads than cores, since the awaited one may need this one's.
    pub fn among(threads: usize) -> Self {
        Self(Duration::from_micros(if threads > 1 && threads <= *CORES { 150 } else { 0 }))
    }

    /// It does not yield: two threads that share a core are parted only when one sleeps and wakes.
    fn spin<T>(self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        let mut start = None;
        loop {
            let outcome = attempt();
            if outcome.is_some() || start.get_or_insert_with(Instant::now).elapsed() >= self.0 {
                return outcome;
            }
            (0..16).for_each(|_| std::hint::spin_loop());
        }
    }

    /// Takes a lock that should not stand idle while a sleeper wakes, such as a decompressor's.
    pub fn lock<T>(self, mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        self.spin(|| mutex.try_lock().ok()).unwrap_or_else(|| lock(mutex))
    }
}

/// Lets threads at a value one at a time, in the order of their tickets.
pub(crate) struct Turnstile<T> {
    value: Mutex<T>,
    patience: Patience,
    turn: AtomicU64,
    is_closed: AtomicBool,
    sleepers: Mutex<usize>,
    moved: Condvar,
}

impl<T> Turnstile<T> {
    pub fn new(value: T, patience: Patience) -> Self {
        let (turn, is_closed, sleepers, moved) = Default::default();
        Self { value: Mutex::new(value), patience, turn, is_closed, sleepers, moved }
    }

    /// Runs `step` after every lower ticket has run its own, unless the turnstile is closed.
    pub fn pass<R>(&self, ticket: u64, step: impl FnOnce(&mut T) -> R) -> Option<R> {
        let is_due = || {
            self.turn.load(Ordering::Acquire) == ticket || self.is_closed.load(Ordering::Acquire)
        };
        if self.patience.spin(|| is_due().then_some(())).is_none() {
            let mut sleepers = lock(&self.sleepers);
            *sleepers += 1;
            *self
                .moved
                .wait_while(sleepers, |_| !is_due())
                .unwrap_or_else(PoisonError::into_inner) -= 1;
        }
        if self.is_closed.load(Ordering::Acquire) {
            return None;
        }
        let result = step(&mut lock(&self.value));
        self.turn.store(ticket + 1, Ordering::Release);
        self.wake();
        Some(result)
    }

    /// Turns away every thread that has not passed yet.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.wake();
    }

    fn wake(&self) {
        if *lock(&self.sleepers) > 0 {
            self.moved.notify_all();
        }
    }

    pub fn into_inner(self) -> T {
        self.value.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A panic is passed on when its thread is joined, so the others need not repeat it.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on the calling thread, and on up to `threads` in all. Each call to the function
/// that `work` is given starts one more, so a small job starts none. If one panics, `stop` must
/// make the others return.
pub(crate) fn run(threads: usize, work: &(dyn Fn(&dyn Fn()) + Sync), stop: &(dyn Fn() + Sync)) {
    struct Team<'a> {
        vacancies: Mutex<usize>,
        work: &'a (dyn Fn(&dyn Fn()) + Sync),
        stop: &'a (dyn Fn() + Sync),
    }

    struct StopOnPanic<'a>(&'a dyn Fn());

    impl Drop for StopOnPanic<'_> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                self.0();
            }
        }
    }

    fn join<'scope>(team: &'scope Team<'_>, scope: &'scope std::thread::Scope<'scope, '_>) {
        let _guard = StopOnPanic(team.stop);
        (team.work)(&|| {
            let mut vacancies = lock(&team.vacancies);
            if *vacancies > 0 {
                *vacancies -= 1;
                // Without the thread the job is slower, and no less right.
                _ = std::thread::Builder::new().spawn_scoped(scope, move || join(team, scope));
            }
        });
    }

    let team = Team { vacancies: Mutex::new(threads.saturating_sub(1)), work, stop };
    std::thread::scope(|scope| join(&team, scope));
}
