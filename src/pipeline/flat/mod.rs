//! Flat files in a job. Each is read in its turn: the parser makes XML of it on a thread of its
//! own, and the usual stages read that as documents which follow one another.

mod bad_lines;
mod header;
mod parse;
mod pipe;

use std::sync::Arc;

use bad_lines::BadLines;
use header::Header;

use super::builder::RouterBuilder;
use super::drive::{Driver, Encoder, Sink};
use super::job::Options;
use super::ledger::Ledger;
use super::properties::Properties;
use crate::error::{Error, Result};
use crate::flat::FlatFile;
use crate::input::{Chunker, Input, Screening};

impl RouterBuilder {
    /// Makes jobs read their inputs as such flat files, but for those that start with `<`.
    /// Without a [`records`](Self::records) path, each document that the parser gives is a record.
    ///
    /// [`schema`](Self::schema) does the same with a flat-file schema, so this is needed only for
    /// a header or a trailer. What the header's schema promotes or distinguishes is a property of
    /// every record that has no such value of its own.
    ///
    /// ```
    /// use xsluice::{FlatFile, Input, Router, Schema};
    ///
    /// let flat_file = FlatFile::new(&Schema::from_file("corpus/schemas/stock/item.xsd")?)?
    ///     .with_header(&Schema::from_file("corpus/schemas/stock/header.xsd")?)?;
    /// let router = Router::builder().flat_file(flat_file).field("sku", "Item/Sku").build()?;
    /// let input = Input::bytes("stock.txt", b"DEPOT,Leeds\nA1,7\n");
    /// router.job([input]).for_each(|record| {
    ///     assert_eq!((record.get("Line.Depot"), record.get("sku")), (Some("Leeds"), Some("A1")));
    ///     Ok(())
    /// })?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn flat_file(mut self, flat_file: FlatFile) -> Self {
        self.flat_file = Some(flat_file);
        self
    }

    /// Takes no message types, envelopes or properties from the schemas, so that their property
    /// schemas need not be at hand. They still describe flat files.
    pub fn without_promotion(mut self) -> Self {
        self.skips_promotion = true;
        self
    }
}

/// How a router reads flat files.
#[derive(Clone)]
pub(super) struct Flat {
    file: FlatFile,
    header: Option<Header>,
}

impl Flat {
    /// Also leaves `builder` with the schema that it is to promote by.
    pub fn of(builder: &mut RouterBuilder) -> Result<Option<Self>> {
        let file = match (builder.flat_file.take(), &builder.schema) {
            (None, Some(schema)) if FlatFile::is_described_by(schema) => {
                Some(FlatFile::new(schema)?)
            }
            (file, _) => file,
        };
        let schema = builder.schema.take().or_else(|| Some(file.as_ref()?.schema().clone()));
        builder.schema = schema.filter(|_| !builder.skips_promotion);
        let Some(file) = file else { return Ok(None) };
        let header = file.header_schema().map(|schema| Header::new(schema, builder)).transpose()?;
        Ok(Some(Self { file, header }))
    }

    /// Adds the header's properties, but for those that a field replaces.
    pub fn declare(
        &mut self,
        is_replaced: impl Fn(&str) -> bool,
        properties: &mut Properties,
    ) -> Result<()> {
        self.header.as_mut().map_or(Ok(()), |header| header.declare(is_replaced, properties))
    }
}

impl Driver<'_> {
    /// Runs one flat file, which is not an archive.
    pub fn run_flat(
        self,
        input: Input<'_>,
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let flat = self.plan.flat.as_ref().expect("only its plan takes an input for a flat file");
        let (name, start) = (Arc::clone(&input.name), ledger.report.bytes);
        let mut bad_lines =
            ledger.tolerates_bad_records().then(|| BadLines::new(&name, &self.options.temp_dir));
        if sink.takes_lines() {
            self.copy_flat(flat, input, bad_lines.as_mut(), ledger, sink)?;
        } else {
            self.scan_flat(flat, input, bad_lines.as_mut(), ledger, encoder, sink)?;
        }
        // How far the parser got past a limit depends on the threads.
        let is_cut = ledger.room(self.options.limit) == Some(0);
        let end = if is_cut { ledger.report.bytes - start } else { u64::MAX };
        bad_lines.map_or(Ok(()), |lines| lines.set_aside(end, ledger, sink))
    }

    fn scan_flat(
        self,
        flat: &Flat,
        input: Input<'_>,
        bad_lines: Option<&mut BadLines<'_>>,
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let name = Arc::clone(&input.name);
        let plan = self.converted.expect("a job that reads flat files has one");
        std::thread::scope(|scope| {
            // However this ends, dropping `xml` stops the parser.
            let (feed, mut xml) = pipe::new(bad_lines, self.options);
            std::thread::Builder::new()
                .spawn_scoped(scope, move || feed.run(&flat.file, input, self.reading))
                .map_err(|error| Error::io(format_args!("start a thread for {name}"), error))?;

            let has_documents = xml.wait();
            let mut given = self.options.given.clone();
            if let Some((header, document)) = flat.header.as_ref().zip(xml.header.take()) {
                header.promote(&document, &name, &mut given)?;
            }
            if !has_documents {
                ledger.report.inputs += 1;
                return xml.outcome();
            }
            let options = Options { given, ..self.options.clone() };
            let input = Input::converted(&name, &mut xml);
            let chunker = Chunker::alone(input, options.chunk_size, Screening::None, self.reading);
            match (Driver { plan, options: &options, ..self }).drive(chunker, ledger, encoder, sink)
            {
                Err(error) if !pipe::is_broken_off(&error) => Err(plan.relocate(error, &name)),
                Ok(()) if ledger.room(options.limit) == Some(0) => Ok(()),
                driven => xml.outcome().and(driven),
            }
        })
    }
}
