//! The keys of receive and send pipelines.

use super::Context;
use super::components::Side;
use crate::adapter::{Entry, Settings};
use crate::component::{
    ReceivePipeline, ReceivePipelineBuilder, SendPipeline, SendPipelineBuilder,
};
use crate::error::{Error, Result, printable};
use crate::flat::FlatFile;
use crate::message::Standing;
use crate::pipeline::{Router, RouterBuilder};
use crate::schema::Schema;
use crate::split::Surroundings;

/// The keys that only a disassembler reads.
const OF_ROUTERS: [&str; 9] = [
    "records",
    "fields",
    "ns",
    "where",
    "header",
    "trailer",
    "allow-unrecognized",
    "concatenated",
    "dtd",
];

/// Whether it is `"xml"`, and not `"pass-through"`.
fn is_xml(keys: &Settings<'_>) -> Result<Option<bool>> {
    keys.choice("pipeline", &[("xml", true), ("pass-through", false)])
}

/// `validate` is a truth value for the disassembler, or else the components of a stage.
fn is_flag(entry: &Entry<'_>) -> bool {
    entry.flag().is_ok()
}

impl Context<'_> {
    pub(super) fn receive_pipeline(
        &self,
        keys: &Settings<'_>,
        keeps_envelopes: bool,
    ) -> Result<ReceivePipeline> {
        let has_headers = !keys.flag("no-header")?.unwrap_or(false);
        let is_recoverable = keys.flag("recoverable")?.unwrap_or(false);
        let mut builder = ReceivePipeline::builder()
            .threads(self.loader.threads)
            .temp_dir(&self.temp_dir)
            .recoverable(is_recoverable)
            // A record that is suspended alone is resumed inside its envelope.
            .surroundings(match (keeps_envelopes || is_recoverable, has_headers) {
                (false, _) => Surroundings::Nothing,
                (true, false) => Surroundings::Ancestors,
                (true, true) => Surroundings::AncestorsAndHeaders,
            });
        if let Some(entry) = keys.entry("encoding") {
            builder = entry.parse(|label| builder.encoding(label))?;
        }
        let stage = |entries: Vec<_>| self.components(&entries, Side::Receive(keys));
        builder =
            stage(keys.items("decode"))?.into_iter().fold(builder, ReceivePipelineBuilder::decode);

        let is_xml = is_xml(keys)?.unwrap_or(true);
        // A location that says `pass-through` does not inherit its port's disassemblers.
        let is_overridden = !is_xml && keys.own("pipeline").is_some();
        match if is_overridden { keys.own("disassemble") } else { keys.entry("disassemble") } {
            Some(entry) => {
                builder = stage(entry.items())?
                    .into_iter()
                    .fold(builder, ReceivePipelineBuilder::disassemble);
            }
            None if is_xml => builder = builder.disassemble(self.disassembler(keys)?),
            None => {
                let validate =
                    keys.own("validate").filter(|own| own.flag().is_ok_and(|is_on| is_on));
                if let Some(entry) = OF_ROUTERS.iter().find_map(|key| keys.own(key)).or(validate) {
                    let message = format!(
                        "a pass-through pipeline reads nothing, so it has no `{}`",
                        entry.key
                    );
                    return Err(entry.blame_key(Error::usage(message)));
                }
            }
        }
        let validate = keys.entry("validate").filter(|own| !is_flag(own));
        let validate = stage(validate.map_or_else(Vec::new, |own| own.items()))?;
        builder = validate.into_iter().fold(builder, ReceivePipelineBuilder::validate);
        let resolve = stage(keys.items("resolve-party"))?;
        Ok(resolve.into_iter().fold(builder, ReceivePipelineBuilder::resolve_party).build())
    }

    /// The router that cuts XML or flat files into records.
    pub(super) fn disassembler(&self, keys: &Settings<'_>) -> Result<Router> {
        let (mut builder, schema) = (self.paths(keys)?, self.schema(&keys.items("schema"))?);
        let validate = keys.entry("validate").filter(|own| own.flag().is_ok_and(|is_on| is_on));
        if keys.flag("allow-unrecognized")?.unwrap_or(false) || schema.is_none() {
            builder = builder.any_message_type();
        }
        let framing = keys.entry("header").or(keys.entry("trailer"));
        match (schema, validate.or(framing)) {
            (None, None) => {}
            (None, Some(entry)) => {
                return Err(
                    entry.blame_key(Error::usage(format!("`{}` needs a `schema`", entry.key)))
                );
            }
            (Some(schema), _) => {
                if framing.is_some() {
                    builder = builder.flat_file(self.flat_file(&schema, keys)?);
                }
                if validate.is_some() {
                    builder = builder.validate(schema.clone());
                }
                builder = builder.schema(schema);
            }
        }
        if keys.flag("concatenated")?.unwrap_or(false) {
            builder = builder.concatenated();
        }
        if let Some(path) = keys.path("dtd")? {
            let name = path.to_string_lossy();
            let text =
                std::fs::read(&path).map_err(|it| Error::io(format_args!("read {name}"), it));
            let with_dtd = text.and_then(|text| builder.dtd(&name, &text));
            builder = with_dtd.map_err(|error| keys.blame("dtd", error))?;
        }
        builder = keys.texts("where")?.into_iter().fold(builder, RouterBuilder::filter);
        let router = build(builder, keys)?;
        self.known.borrow_mut().add_router(&router, Standing::Promoted);
        Ok(router)
    }

    /// A router's `records`, `fields` and `ns`.
    pub(super) fn paths(&self, keys: &Settings<'_>) -> Result<RouterBuilder> {
        let mut builder = Router::builder().limits(self.limits);
        builder = keys.text("records")?.into_iter().fold(builder, RouterBuilder::records);
        for (name, path) in keys.leaves("fields")? {
            builder = builder.field(name, path.text()?);
        }
        for (prefix, uri) in keys.leaves("ns")? {
            builder = builder.namespace(prefix, uri.text()?);
        }
        Ok(builder)
    }

    pub(super) fn flat_file(&self, body: &Schema, keys: &Settings<'_>) -> Result<FlatFile> {
        let mut file = FlatFile::new(body).map_err(|error| keys.blame("schema", error))?;
        if let Some(header) = self.schema(&keys.items("header"))? {
            file = file.with_header(&header).map_err(|error| keys.blame("header", error))?;
        }
        if let Some(trailer) = self.schema(&keys.items("trailer"))? {
            file = file.with_trailer(&trailer).map_err(|error| keys.blame("trailer", error))?;
        }
        Ok(file)
    }

    /// The pipeline, and whether its assembler makes one message of several.
    pub(super) fn send_pipeline(&self, keys: &Settings<'_>) -> Result<(SendPipeline, bool)> {
        let stage = |key| self.components(&keys.items(key), Side::Send);
        let mut builder = SendPipeline::builder();
        builder =
            stage("pre-assemble")?.into_iter().fold(builder, SendPipelineBuilder::pre_assemble);
        builder = stage("assemble")?.into_iter().fold(builder, SendPipelineBuilder::assemble);
        let first = keys.items("assemble").first().copied();
        if is_xml(keys)?.unwrap_or(false) && first.is_none() {
            builder = builder.assemble(self.xml_assembler(&keys.empty())?);
        }
        builder = stage("encode")?.into_iter().fold(builder, SendPipelineBuilder::encode);
        Ok((builder.build(), first.map_or(Ok(false), |own| self.assembles_batches(&own))?))
    }
}

/// Builds a router, and places its error at the key that it is about.
pub(super) fn build(builder: RouterBuilder, keys: &Settings<'_>) -> Result<Router> {
    let error = match builder.build() {
        Ok(router) => return Ok(router),
        Err(error) => error,
    };
    let Some(place) = error.place() else {
        return Err(
            keys.blame(if keys.entry("fields").is_some() { "fields" } else { "schema" }, error)
        );
    };
    let candidates = match &*place.name {
        "records" => keys.items("records"),
        "filter" => keys.items("where"),
        _ => keys.leaves("fields")?.into_iter().map(|(_, entry)| entry).collect(),
    };
    let excerpt = format!("{}{}", place.before, place.after);
    Err(match candidates.iter().find(|own| own.text().is_ok_and(|it| printable(&it) == excerpt)) {
        Some(entry) => entry.blame(error),
        None => keys.blame("schema", error),
    })
}
