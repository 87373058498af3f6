//! Where ports' threads sleep, are woken, and give way to those of a higher priority.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use crate::messagebox::shared::News;
use crate::parallel::lock;

/// A port gives way for at most this long, and not to one that has been stuck for longer.
pub(super) const COURTESY: Duration = Duration::from_secs(1);
/// The clock of due times and windows can be set, and the one that timeouts use cannot.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Board {
    posts: Mutex<HashMap<String, Post>>,
    rested: Condvar,
    /// Queues, each with a post that waits for it to be done with something.
    watchers: Mutex<Vec<(String, String)>>,
}

struct Post {
    /// Two threads during a reload, of which the new one waits for the old.
    staff: usize,
    priority: u8,
    is_woken: bool,
    is_resting: bool,
    moved_at: Instant,
    bell: Arc<Condvar>,
}

impl Post {
    fn is_busy(&self) -> bool {
        self.is_woken || !self.is_resting
    }

    fn wake(&mut self) {
        if !std::mem::replace(&mut self.is_woken, true) {
            self.moved_at = if self.is_resting { Instant::now() } else { self.moved_at };
            self.bell.notify_all();
        }
    }
}

impl Board {
    pub fn enter(&self, name: &str, priority: u8) {
        let mut posts = lock(&self.posts);
        let post = posts.entry_ref(name).or_insert_with(|| Post {
            staff: 0,
            priority,
            is_woken: false,
            is_resting: false,
            moved_at: Instant::now(),
            bell: Arc::default(),
        });
        (post.staff, post.priority) = (post.staff + 1, priority);
    }

    pub fn leave(&self, name: &str) {
        let mut posts = lock(&self.posts);
        posts.get_mut(name).into_iter().for_each(|post| post.staff -= 1);
        posts.retain(|_, post| post.staff > 0);
        self.rested.notify_all();
    }

    pub fn wake<'a>(&self, names: impl IntoIterator<Item = &'a str>) {
        let mut posts = lock(&self.posts);
        names.into_iter().for_each(|name| posts.get_mut(name).into_iter().for_each(Post::wake));
    }

    pub fn set_watchers(&self, watchers: &[(String, String)]) {
        *lock(&self.watchers) = watchers.to_vec();
    }

    /// Wakes those who care that a queue has changed.
    pub fn wake_watchers(&self, queue: &str) {
        let watchers = lock(&self.watchers);
        for (_, post) in watchers.iter().filter(|(own, _)| own == queue) {
            self.wake([&**post]);
        }
    }

    pub fn hear(&self, news: News<'_>) {
        let News::Queue { name, has_grown } = news else { return self.wake_all() };
        self.wake(has_grown.then_some(name));
        self.wake_watchers(name);
    }

    pub fn wake_all(&self) {
        lock(&self.posts).values_mut().for_each(Post::wake);
    }

    /// Sleeps until it is woken, unless it has been since the last call. A port that `is_resting`
    /// has nothing in hand and nothing due.
    pub fn sleep(&self, name: &str, is_resting: bool, longest: Option<Duration>) {
        let mut posts = lock(&self.posts);
        let Some(post) = posts.get_mut(name) else { return };
        post.is_resting = is_resting && longest != Some(Duration::ZERO);
        if !post.is_busy() {
            self.rested.notify_all();
        }
        let (bell, longest) =
            (Arc::clone(&post.bell), longest.unwrap_or(LONGEST_SLEEP).min(LONGEST_SLEEP));
        let waited = bell.wait_timeout_while(posts, longest, |posts| !posts[name].is_woken);
        if let Some(post) = waited.unwrap_or_else(PoisonError::into_inner).0.get_mut(name) {
            (post.is_woken, post.is_resting) = (false, false);
        }
    }

    /// Waits while a port of a higher priority is getting on with its work. Returns whether it
    /// has waited as long as it may.
    pub fn give_way(&self, name: &str, may_wait: bool) -> bool {
        let mut posts = lock(&self.posts);
        let Some(own) = posts.get_mut(name) else { return false };
        own.moved_at = Instant::now();
        let priority = own.priority;
        let is_ahead = |post: &Post| {
            post.priority < priority && post.is_busy() && post.moved_at.elapsed() < COURTESY
        };
        let waited = self
            .rested
            .wait_timeout_while(posts, COURTESY, |posts| may_wait && posts.values().any(is_ahead));
        waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    pub fn wait_until_all_rest(&self) {
        drop(self.rested.wait_while(lock(&self.posts), |posts| posts.values().any(Post::is_busy)));
    }
}
