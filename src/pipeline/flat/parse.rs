//! The job that writes flat files as XML.

use std::sync::Arc;

use super::Flat;
use super::bad_lines::BadLines;
use crate::error::{Error, Result};
use crate::flat::Receiver;
use crate::input::{Formats, Input};
use crate::pipeline::destination::Origin;
use crate::pipeline::drive::{self, Batch, Driver, Sink};
use crate::pipeline::job::Job;
use crate::pipeline::ledger::Ledger;
use crate::pipeline::report::Report;
use crate::pipeline::route::{Packing, Route};

impl Job<'_> {
    /// Reads every input as a flat file, and writes its documents one to a line. `destination` is
    /// as in [`route`](Self::route), or `-` for standard output. With `{n}`, each gets a file.
    ///
    /// ```
    /// use xsluice::{Input, Router, Schema};
    ///
    /// let schema = Schema::from_file("corpus/schemas/stock/item.xsd")?;
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("stock.xml");
    /// let router = Router::builder().schema(schema).build()?;
    /// let input = Input::bytes("stock.txt", b"A1,7\nB2,0\n");
    /// router.job([input]).parse_flat(path.to_str().unwrap())?;
    /// assert_eq!(std::fs::read_to_string(path)?.lines().count(), 2);
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn parse_flat(self, destination: &str) -> Result<Report> {
        let plan = self.plan;
        if plan.flat.is_none() {
            return Err(Error::usage("no schema describes a flat file")
                .with_help("`xsluice flat infer FILE` writes one from a sample"));
        }
        let mut ledger = Ledger::new(&self)?;
        let destinations = [destination.to_owned()];
        let route = Route::new(&destinations, Packing::default(), (), plan, &mut ledger.files)?;
        let needs_no_scan = plan.records.is_none()
            && plan.fields.is_empty()
            && plan.conditions.is_empty()
            && plan.destinations.is_empty()
            && plan.valid_against.is_none()
            && self.options.limit.is_none()
            && !route.names_by_record();
        let rules = plan.rules(true, route.surroundings());
        let mut sink = Documents { route, needs_no_scan };
        let mut ledger = drive::run(self, Some(rules), ledger, &(), &mut sink)?;
        sink.route.close(&mut ledger)?;
        ledger.finish()
    }
}

struct Documents {
    route: Route<()>,
    needs_no_scan: bool,
}

impl Sink for Documents {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        batch.records().try_for_each(|record| self.route.deliver(record, 0..1, ledger))
    }

    fn formats(&self) -> Formats {
        Formats::Flat
    }

    fn takes_lines(&self) -> bool {
        self.needs_no_scan
    }

    fn take_lines(&mut self, input: &str, xml: &[u8], ledger: &mut Ledger<'_>) -> Result<()> {
        let origin = Origin { input, ordinal: ledger.report.inputs, record: None };
        ledger.report.records += self.route.send_lines(origin, xml, &mut ledger.files)?;
        Ok(())
    }
}

impl Driver<'_> {
    /// Gives the sink the parser's XML as it comes.
    pub(super) fn copy_flat(
        self,
        flat: &Flat,
        input: Input<'_>,
        bad_lines: Option<&mut BadLines<'_>>,
        ledger: &mut Ledger<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let name = Arc::clone(&input.name);
        let mut copier = Copier { driver: self, name: &name, bad_lines, ledger, sink };
        flat.file.read(input, self.reading, &mut copier)?;
        ledger.report.inputs += 1;
        Ok(())
    }
}

struct Copier<'a, 'b, 'l> {
    driver: Driver<'a>,
    name: &'a str,
    bad_lines: Option<&'a mut BadLines<'b>>,
    ledger: &'a mut Ledger<'l>,
    sink: &'a mut dyn Sink,
}

impl Receiver for Copier<'_, '_, '_> {
    fn xml(&mut self, bytes: &[u8]) -> Result<()> {
        self.driver.options.check_cancelled()?;
        self.sink.take_lines(self.name, bytes, self.ledger)?;
        self.ledger.report.bytes += bytes.len() as u64;
        self.driver.report_progress();
        Ok(())
    }

    fn skips_bad_lines(&self) -> bool {
        self.bad_lines.is_some()
    }

    fn bad_line(&mut self, line: &[u8], error: Error) -> Result<()> {
        self.driver.options.check_cancelled()?;
        match &mut self.bad_lines {
            // There is no limit, so its offset does not matter.
            Some(lines) => lines.add(0, line, &error),
            None => Err(error),
        }
    }
}
