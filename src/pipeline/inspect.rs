//! The job that describes its inputs: a check whose events are counted.

use std::sync::{Arc, Mutex};

use super::job::{Discard, Job};
use super::ledger::Ledger;
use super::router::{Plan, Router};
use super::{Report, drive};
use crate::error::Result;
use crate::inspect::{Census, Inspection, Listener};
use crate::parallel::lock;
#[cfg(feature = "schema")]
use {
    crate::error::Error,
    crate::files::Files,
    crate::inspect::{InferredSchema, Learner},
    std::{io::Write, path::is_separator},
};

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
        let (census, limits) = (Arc::new(Mutex::new(Census::default())), self.plan.limits);
        let report = self.tell(census.clone())?;
        let tree = std::mem::take(&mut *lock(&census)).finish();
        Ok(Inspection::new(tree, &limits, report.failures, report.skipped_files))
    }

    fn tell(self, listener: Arc<Mutex<dyn Listener>>) -> Result<Report> {
        let Job { plan: given, inputs, options } = self;
        let mut router = Router::builder().limits(given.limits).backend(given.backend).build()?;
        let plan = Arc::get_mut(&mut router.0).expect("it is new");
        (plan.syntax, plan.census) = (given.syntax.clone(), Some(listener));

        let plan = &*router.0;
        let job = Job { plan, inputs, options };
        drive::run(job, None, Ledger::lenient(plan), &(), &mut Discard)?.finish()
    }
}

#[cfg(feature = "schema")]
impl Job<'_> {
    /// Reads the inputs once, and makes one schema that all are valid against. It is for the
    /// namespace of their roots, and has wildcards for the others.
    ///
    /// ```
    /// use xsluice::{Input, Router};
    ///
    /// let input = Input::bytes("a.xml", b"<a><b>1</b><b>2.5</b></a>");
    /// let inferred = Router::builder().build()?.job([input]).infer_schema()?;
    /// let (name, text) = &inferred.files[0];
    /// assert!(text.contains(r#"<xs:element name="b" type="xs:decimal" maxOccurs="unbounded"/>"#));
    /// xsluice::Schema::from_bytes(name, text.as_bytes())?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn infer_schema(self) -> Result<InferredSchema> {
        self.infer(true, None)
    }

    /// As [`infer_schema`](Self::infer_schema), but writes a file for each namespace. `path` is
    /// the first file if it ends in `.xsd`, and otherwise their folder.
    pub fn infer_schema_to(self, path: &str) -> Result<InferredSchema> {
        let (folder, name) = path.split_at(path.rfind(is_separator).map_or(0, |at| at + 1));
        let first_name = Some(name).filter(|name| name.to_lowercase().ends_with(".xsd"));
        let mut files = Files::new(self.options.force);
        let folder = match first_name {
            None if !name.is_empty() => files.prepare(&format!("{path}/"))?,
            _ => files.prepare(folder)?,
        };
        let mut inferred = self.infer(false, first_name)?;
        for (name, text) in &mut inferred.files {
            let taken = || Error::usage(format!("two schemas would be called {name}"));
            let file = files.create(&folder, name)?.ok_or_else(taken)?;
            files.write(file, |out| out.write_all(text.as_bytes()))?;
            name.insert_str(0, &folder.shown);
        }
        files.publish().map(|()| inferred)
    }

    fn infer(self, is_one_file: bool, first_name: Option<&str>) -> Result<InferredSchema> {
        let learner = Arc::new(Mutex::new(Learner::new(is_one_file)));
        let Report { failures, skipped_files, .. } = self.tell(learner.clone())?;
        match failures.into_iter().next() {
            Some(failure) => Err(failure),
            None => Ok(InferredSchema { skipped_files, ..lock(&learner).finish(first_name)? }),
        }
    }
}
