//! Maps in a job: of whole documents, of each record, and of each finished batch.

mod batches;
mod element;
mod mapper;
mod records;

use batches::Batches;
use mapper::Mapper;
pub(super) use records::Results;
use records::{MappedRoute, RecordMapper};

use super::drive;
use super::job::Job;
use super::ledger::Ledger;
use super::report::Report;
use super::route::{Packing, Route};
use crate::error::Result;
use crate::map::Transform;
use crate::spill::catching;

impl Job<'_> {
    /// Maps each record as a document of its own, or each input if there is no records path.
    /// Properties go to the stylesheet's parameters of the same names, unless they are null. The
    /// job's threads and temporary folder are used in place of the transform's.
    ///
    /// `destination` is as in [`route`](Self::route), or `-` for standard output. With `{n}`, each
    /// result gets a file. Otherwise those of one name follow one another, but XML and HTML do not
    /// in a file that is named by a field or that holds the result of a whole document.
    ///
    /// ```
    /// use xsluice::{Input, Map, Router};
    ///
    /// let map = Map::from_bytes("ids.xsl", br#"
    ///   <stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
    ///     <output method="text"/>
    ///     <template match="b"><value-of select="@id"/>;</template>
    ///   </stylesheet>"#)?;
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("ids.txt");
    /// let router = Router::builder().records("/a/b").build()?;
    /// let input = Input::bytes("a.xml", b"<a><b id='1'/><b id='2'/></a>");
    /// router.job([input]).map(map.transform(), path.to_str().unwrap())?;
    /// assert_eq!(std::fs::read_to_string(path)?, "1;2;");
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn map(self, transform: Transform, destination: &str) -> Result<Report> {
        self.run_maps(Some(destination), Packing::Bare, Some(transform), None)
    }

    /// Like [`route`](Self::route), with a map for each record, for each finished file, or both.
    ///
    /// Filters and file names see the record as it came. In an envelope, its result must be one
    /// element. The map of `batches` gets the parameters `n`, `file` and `batch` (the file's number
    /// in the whole job), and the fields that name the file, if it declares them.
    ///
    /// ```
    /// use xsluice::{Input, Map, Packing, Router};
    ///
    /// let totals = Map::from_file("examples/pain-001-totals.xsl")?;
    /// let out = tempfile::tempdir()?;
    /// let router = Router::builder()
    ///     .records("//CdtTrfTxInf")
    ///     .field("currency", "Amt/InstdAmt/@Ccy")
    ///     .otherwise(format!("{}/{{currency}}.xml", out.path().display()))
    ///     .build()?;
    /// let job = router.job([Input::file("corpus/payments.xml")]);
    /// job.route_mapped(Packing::default(), None, Some(totals.transform()))?;
    /// let francs = std::fs::read_to_string(out.path().join("CHF.xml"))?;
    /// assert!(francs.contains("<NbOfTxs>2</NbOfTxs>"));
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn route_mapped(
        self,
        packing: Packing,
        records: Option<Transform>,
        batches: Option<Transform>,
    ) -> Result<Report> {
        if records.is_none() && batches.is_none() {
            return self.route(packing);
        }
        self.run_maps(None, packing, records, batches)
    }

    /// `only` takes every record, in place of the router's destinations.
    fn run_maps(
        self,
        only: Option<&str>,
        packing: Packing,
        records: Option<Transform>,
        batches: Option<Transform>,
    ) -> Result<Report> {
        let (mut ledger, plan) = (Ledger::new(&self)?, self.plan);
        let mapper = |transform| Mapper::new(transform, &self);
        let records = records.map(mapper).transpose()?;
        let batches = batches.map(mapper).transpose()?;
        let batches = batches.map(|mapper| Batches::new(mapper, records.is_some()));
        let records = RecordMapper::new(records, ledger.tolerates_bad_records());

        let only = only.map(|destination| [destination.to_owned()]);
        let destinations = only.as_ref().map_or(&plan.destinations[..], |only| only);
        let mut sink = MappedRoute {
            route: Route::new(destinations, packing, batches, plan, &mut ledger.files)?,
            records: &records,
            is_routed: only.is_none(),
            takes_documents: only.is_some() && self.needs_no_scan(),
        };
        let rules = plan.rules(true, sink.route.surroundings());
        let mut ledger = drive::run(self, Some(rules), ledger, &records, &mut sink)?;
        catching(|| {
            sink.route.close(&mut ledger)?;
            sink.route.outlet.map_or(Ok(()), |batches| batches.finish(&mut ledger))
        })?;
        ledger.report.map = records.into_report();
        ledger.finish()
    }

    /// Whether each input is one record, of which nothing need be known before it is mapped.
    fn needs_no_scan(&self) -> bool {
        let plan = self.plan;
        plan.records.is_none()
            && plan.properties.names.is_empty()
            && plan.conditions.is_empty()
            && plan.destinations.is_empty()
            && !plan.syntax.is_concatenated
            && plan.flat.is_none()
            && self.options.reject.is_none()
    }
}
