//! Finds what to suggest when the records path matches nothing.

use hashbrown::HashMap;

use crate::error::{Result, nearest};
use crate::limits::Limits;
use crate::scan::{Backend, EndTag, Handler, Interest, Scanner, StartTag};
use crate::xpath::forward::as_text;

const MOST_PATHS: usize = 4096;

/// The paths of local names at the start of a document, and how often each occurs.
#[derive(Default)]
pub(crate) struct Survey {
    counts: HashMap<String, u64>,
    path: String,
}

impl Survey {
    /// Only this much of a document is looked at.
    pub const SAMPLE: usize = 1 << 20;

    pub fn of(start: &[u8], limits: Limits) -> Self {
        let mut survey = Self::default();
        // What is wrong with the document is reported elsewhere.
        _ = Scanner::new(limits, Backend::default()).scan(
            &start[..start.len().min(Self::SAMPLE)],
            false,
            &mut survey,
        );
        survey
    }

    /// The most frequent path that ends in one of `names`, whatever its letter case.
    pub fn namesake(&self, names: &[String]) -> Option<&str> {
        self.best(|last| names.iter().any(|name| name.to_lowercase() == last.to_lowercase()))
    }

    /// The path that ends most like one of `names`, or else the outermost that repeats.
    pub fn nearest(&self, names: &[String]) -> Option<&str> {
        let mut lasts: Vec<_> = self
            .counts
            .keys()
            .filter(|path| path.rfind('/') > Some(0))
            .map(|path| last_step(path))
            .collect();
        lasts.sort_unstable();
        if let Some(alike) = names.iter().find_map(|name| nearest(name, lasts.iter().copied())) {
            return self.best(|last| last == alike);
        }
        let repeated = self.counts.iter().filter(|(_, count)| **count > 1);
        repeated
            .min_by_key(|(path, count)| (path.matches('/').count(), u64::MAX - **count, *path))
            .map(|(path, _)| &**path)
    }

    fn best(&self, ends_well: impl Fn(&str) -> bool) -> Option<&str> {
        let paths = self.counts.iter().filter(|(path, _)| ends_well(last_step(path)));
        paths
            .min_by_key(|(path, count)| (u64::MAX - **count, path.len(), *path))
            .map(|(path, _)| &**path)
    }
}

fn last_step(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Handler for Survey {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        self.path.push('/');
        self.path.push_str(as_text(tag.name().local()));
        if self.counts.len() < MOST_PATHS || self.counts.contains_key(&self.path) {
            *self.counts.entry_ref(&self.path).or_default() += 1;
        }
        Ok(if self.path.len() < 1024 { Interest::Content } else { Interest::End })
    }

    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        self.path.truncate(self.path.rfind('/').unwrap_or(0));
        Ok(())
    }
}
