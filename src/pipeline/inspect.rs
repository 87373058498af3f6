//! The job that describes its inputs: a check whose events are counted.

use std::sync::{Arc, Mutex};

use super::drive;
use super::job::{Discard, Job};
use super::ledger::Ledger;
use super::router::{Plan, Router};
use crate::error::Result;
use crate::inspect::{Census, Inspection};
use crate::parallel::lock;

impl Plan {
    /// How many of a job's threads may scan. The others can still decompress.
    pub fn scanning_threads(&self, threads: usize) -> usize {
        if self.census.is_some() { 1 } else { threads }
    }
}

impl Job<'_> {
    /// Reads the inputs once, and finds their paths, their likely records and a first table. The
    /// router's records and fields play no part. Inputs that are malformed or cannot be read are
    /// in [`Inspection::failures`].
    ///
    /// ```
    /// use xsluice::{Input, Router};
    ///
    /// let input = Input::bytes("a.xml", b"<a><b id='1'/><b id='2'/></a>");
    /// let inspection = Router::builder().build()?.job([input]).inspect()?;
    /// println!("{inspection}");
    /// let table = inspection.suggestion.unwrap();
    /// assert_eq!((&*table.records, &*table.fields[0].path), ("/a/b", "@id"));
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn inspect(self) -> Result<Inspection> {
        let Job { plan: given, inputs, options } = self;
        let census = Arc::new(Mutex::new(Census::default()));
        let mut router = Router::builder().limits(given.limits).backend(given.backend).build()?;
        let plan = Arc::get_mut(&mut router.0).expect("it is new");
        (plan.syntax, plan.census) = (given.syntax.clone(), Some(Arc::clone(&census)));

        let plan = &*router.0;
        let job = Job { plan, inputs, options };
        let report = drive::run(job, None, Ledger::lenient(plan), &(), &mut Discard)?.finish()?;
        let tree = std::mem::take(&mut *lock(&census)).finish();
        Ok(Inspection::new(tree, &given.limits, report.failures, report.skipped_files))
    }
}
