//! The components that a stage can name.

use super::Context;
use super::pipelines::build;
use crate::adapter::{Entry, Settings};
use crate::component::{
    Component, Compress, Decompress, FlatAssembler, JsonDecoder, JsonEncoder, MimeDecoder,
    MimeEncoder, Promote, Rename, ResolveParty, SetProperty, Stage, Validator, XmlAssembler,
};
use crate::error::{Error, Result, nearest, printable};
use crate::flat::FlatFile;
use crate::message::Standing;
use crate::schema::Schema;

const BUILT_IN: [&str; 18] = [
    "all",
    "bzip2",
    "decompress",
    "first-match",
    "flat",
    "gzip",
    "json",
    "map",
    "mime",
    "party",
    "promote",
    "rename",
    "set-property",
    "validate",
    "xml",
    "xz",
    "zip",
    "zstd",
];

/// A format's name stands for its reader on the way in, and for its writer on the way out.
#[derive(Clone, Copy)]
pub(super) enum Side<'s, 'a> {
    /// With the keys of the location, which disassemblers and validators inherit.
    Receive(&'s Settings<'a>),
    Send,
}

/// A component's name, and its keys. A name alone stands for a table with no others.
fn split<'a>(entry: &Entry<'a>) -> Result<(Entry<'a>, Settings<'a>)> {
    if entry.is_table() {
        let keys = entry.table()?;
        Ok((keys.required("component", "the table needs `component`, which names one")?, keys))
    } else if entry.written().is_some() {
        Ok((*entry, entry.empty_table()))
    } else {
        Err(entry.expected("a component's name, a table with `component`, or a list of those"))
    }
}

fn one(component: impl Component + 'static) -> Stage {
    Stage::all().with(component)
}

/// Applies `change` if the key is true.
fn when<T>(keys: &Settings<'_>, key: &str, own: T, change: fn(T) -> T) -> Result<T> {
    Ok(if keys.flag(key)?.unwrap_or(false) { change(own) } else { own })
}

/// Applies `change` to each text that the key has.
fn with<T>(keys: &Settings<'_>, key: &str, own: T, change: fn(T, &str) -> Result<T>) -> Result<T> {
    keys.items(key).iter().try_fold(own, |own, entry| entry.parse(|text| change(own, text)))
}

impl Context<'_> {
    pub(super) fn components<'a>(
        &self,
        entries: &[Entry<'a>],
        side: Side<'_, 'a>,
    ) -> Result<Vec<Stage>> {
        let make = |entry| {
            let (name, keys) = split(entry)?;
            let stage =
                self.component(&name, &keys, side).map_err(|error| keys.blame_table(error))?;
            self.note(stage.properties(), side);
            Ok(stage)
        };
        entries.iter().map(make).collect()
    }

    /// What is set on the way out comes too late for any filter.
    fn note(&self, names: Vec<String>, side: Side<'_, '_>) {
        names.iter().for_each(|name| self.known.borrow_mut().add(name, standing(side, false)));
    }

    /// Whether this assembler makes one message of a batch. The caller's own are taken to.
    pub(super) fn assembles_batches(&self, entry: &Entry<'_>) -> Result<bool> {
        let (name, keys) = split(entry)?;
        let name = name.text()?;
        Ok(match &*name {
            _ if self.loader.components.iter().any(|own| own.0 == name) => true,
            "flat" => true,
            "xml" => !keys.items("envelope").is_empty(),
            "all" | "first-match" => {
                keys.items("of").first().map_or(Ok(false), |own| self.assembles_batches(own))?
            }
            _ => false,
        })
    }

    fn component<'a>(
        &self,
        entry: &Entry<'a>,
        keys: &Settings<'a>,
        side: Side<'_, 'a>,
    ) -> Result<Stage> {
        let name = entry.text()?;
        if let Some((_, make)) = self.loader.components.iter().find(|own| own.0 == name) {
            return make(keys);
        }
        let inherited = match side {
            Side::Receive(location) => keys.over(location),
            Side::Send => keys.clone(),
        };
        let schema = |keys: &Settings<'_>| -> Result<Schema> {
            let entry = keys.required("schema", &format!("`{name}` needs a `schema`"))?;
            self.schema(&entry.items())?.ok_or_else(|| entry.expected("at least one path"))
        };
        Ok(match (&*name, side) {
            ("all" | "first-match", _) => {
                let members = keys.required("of", "it needs `of`, a list of components")?.items();
                let stage = if name == "all" { Stage::all() } else { Stage::first_match() };
                self.components(&members, side)?.into_iter().fold(stage, Stage::with)
            }
            ("decompress", _) => one(decompress(keys)?),
            ("gzip" | "zstd" | "bzip2" | "xz" | "zip", Side::Receive(_)) => one(decompress(keys)?),
            ("gzip", _) => one(Compress::gzip()),
            ("zstd", _) => one(Compress::zstd()),
            ("bzip2", _) => one(Compress::bzip2()),
            ("xz", _) => one(Compress::xz()),
            ("zip", _) => one(Compress::zip(&keys.text("entry")?.unwrap_or("message.xml".into()))),
            ("json", Side::Receive(_)) => one(self.json_decoder(keys)?),
            ("json", Side::Send) => {
                let schema = self.schema(&keys.items("schema"))?;
                let encoder =
                    schema.as_ref().map_or_else(JsonEncoder::new, JsonEncoder::with_schema);
                one(when(keys, "no-outer-object", encoder, JsonEncoder::without_outer_object)?)
            }
            ("mime", Side::Receive(_)) => {
                self.known.borrow_mut().add("MIME.ContentID*", Standing::Written);
                one(MimeDecoder::new())
            }
            ("mime", Side::Send) => {
                let encoder = when(keys, "related", MimeEncoder::new(), MimeEncoder::related)?;
                let encoder = when(keys, "binary", encoder, MimeEncoder::binary)?;
                one(when(keys, "no-headers", encoder, MimeEncoder::without_headers)?)
            }
            ("xml", Side::Receive(_)) => one(self.disassembler(&inherited)?),
            ("xml", Side::Send) => one(self.xml_assembler(keys)?),
            ("flat", Side::Receive(_)) => {
                FlatFile::new(&schema(&inherited)?)
                    .map_err(|error| inherited.blame("schema", error))?;
                one(self.disassembler(&inherited)?)
            }
            ("flat", Side::Send) => {
                let assembler = FlatAssembler::new(self.flat_file(&schema(keys)?, keys)?)?;
                one(with(keys, "encoding", assembler, FlatAssembler::encoding)?)
            }
            ("validate", _) => one(Validator::new(schema(&inherited)?)?),
            ("map", _) => {
                keys.required("map", "it needs `map`, a stylesheet's path")?;
                self.maps(keys)?.into_iter().fold(Stage::all(), Stage::with)
            }
            ("party", _) => one(party(keys)?),
            ("promote", _) => one(self.promote(keys, side)?),
            ("rename", _) => one(rename(keys)?),
            ("set-property", _) => one(self.set_property(keys, side)?),
            _ => return Err(entry.blame(self.unknown_component(&name))),
        })
    }

    fn unknown_component(&self, name: &str) -> Error {
        let all = || self.loader.components.iter().map(|own| &*own.0).chain(BUILT_IN);
        let help = match nearest(name, all()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("there are {}", Vec::from_iter(all()).join(", ")),
        };
        Error::usage(format!("there is no component `{}`", printable(name))).with_help(help)
    }

    fn json_decoder(&self, keys: &Settings<'_>) -> Result<JsonDecoder> {
        let decoder = match self.schema(&keys.items("schema"))? {
            Some(schema) => {
                JsonDecoder::with_schema(&schema).map_err(|it| keys.blame("schema", it))?
            }
            None => JsonDecoder::new(),
        };
        let decoder = with(keys, "root", decoder, JsonDecoder::root)?;
        when(keys, "lines", with(keys, "item", decoder, JsonDecoder::item)?, JsonDecoder::lines)
    }

    pub(super) fn xml_assembler(&self, keys: &Settings<'_>) -> Result<XmlAssembler> {
        let assembler = match self.schema(&keys.items("schema"))? {
            Some(schema) => {
                XmlAssembler::with_schema(schema).map_err(|it| keys.blame("schema", it))?
            }
            None => XmlAssembler::new(),
        };
        let assembler = with(keys, "envelope", assembler, XmlAssembler::envelope)?;
        Ok(with(keys, "encoding", assembler, XmlAssembler::encoding)?
            .declaration(keys.flag("declaration")?.unwrap_or(true))
            .byte_order_mark(keys.flag("byte-order-mark")?.unwrap_or(true)))
    }

    fn promote(&self, keys: &Settings<'_>, side: Side<'_, '_>) -> Result<Promote> {
        let builder = match self.schema(&keys.items("schema"))? {
            Some(schema) => self.paths(keys)?.schema(schema),
            None => {
                keys.required("fields", "`promote` needs `fields` or a `schema`")?;
                self.paths(keys)?
            }
        };
        let (router, is_written) = (build(builder, keys)?, keys.flag("written")?.unwrap_or(false));
        self.known.borrow_mut().add_router(&router, standing(side, is_written));
        when(keys, "written", Promote::first_record_of(router), Promote::written)
    }

    fn set_property(&self, keys: &Settings<'_>, side: Side<'_, '_>) -> Result<SetProperty> {
        let name = keys.required("name", "`set-property` needs a `name`")?.text()?;
        let value = keys.required("value", "`set-property` needs a `value`")?.scalar()?;
        let is_written = keys.flag("written")?.unwrap_or(false);
        self.known.borrow_mut().add(&name, standing(side, is_written));
        Ok(if is_written { SetProperty::written } else { SetProperty::promoted }(&name, &value))
    }
}

fn standing(side: Side<'_, '_>, is_written: bool) -> Standing {
    if is_written || matches!(side, Side::Send) { Standing::Written } else { Standing::Promoted }
}

fn decompress(keys: &Settings<'_>) -> Result<Decompress> {
    let patterns = keys.texts("only")?;
    match Vec::from_iter(patterns.iter().map(String::as_str))[..] {
        [] => Ok(Decompress::new()),
        ref patterns => Decompress::only(patterns).map_err(|error| keys.blame("only", error)),
    }
}

fn party(keys: &Settings<'_>) -> Result<ResolveParty> {
    let by =
        keys.required("by", "`party` needs `by`, the property that tells the sender")?.text()?;
    let resolve = ResolveParty::by(&by, keys.pairs("parties")?);
    let resolve = resolve.map_err(|error| keys.blame("parties", error))?;
    with(keys, "otherwise", resolve, |own, party| Ok(own.otherwise(party)))
}

fn rename(keys: &Settings<'_>) -> Result<Rename> {
    let rename = with(keys, "root", Rename::new(), |own, name| Ok(own.root(name)))?;
    let rename = with(keys, "root-namespace", rename, |own, uri| Ok(own.root_namespace(uri)))?;
    let moves = keys.pairs("namespaces")?;
    let rename = moves.iter().fold(rename, |own, (from, to)| own.namespace(from, to));
    rename.check().map(|()| rename)
}
