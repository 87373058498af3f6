//! `map`, and the keys that go with it.

use super::Context;
use super::process::Shelf;
use crate::adapter::{Entry, Settings};
use crate::component::Maps;
use crate::error::{Error, Result, printable};
use crate::map::{LookupFile, Map, MapBuilder, Transform, is_btm};
use crate::message::Standing;
use crate::pipeline::Router;

impl Context<'_> {
    pub(super) fn maps(&self, keys: &Settings<'_>) -> Result<Option<Maps>> {
        let Some(entry) = keys.entry("map") else { return Ok(None) };
        let files: Vec<_> = match entry.is_table() {
            true => {
                keys.leaves("map")?.into_iter().map(|(name, file)| (Some(name), file)).collect()
            }
            false => entry.items().into_iter().map(|file| (None, file)).collect(),
        };
        let builder = self.map_builder(keys)?;
        let mut compiled: Vec<(String, Map)> = Vec::new();
        for (of_type, file) in files {
            if file.written().is_none() {
                return Err(file.expected(
                    "a map's path, a list of .btm maps, or a table of maps by message type",
                ));
            }
            if let Shelf::Emptying(maps) = &mut *self.shelf.borrow_mut() {
                let (of_type, frozen) = maps.pop_front().unwrap_or_default();
                compiled.push((of_type, builder.clone().thaw(frozen)?));
                continue;
            }
            let path = file.path()?;
            let of_type = match of_type {
                Some(name) => name,
                None if is_btm(&path) => {
                    builder.source_type(&path).map_err(|error| file.blame(error))?
                }
                None if entry.written().is_some() => "*".to_owned(),
                None => {
                    let error = Error::usage("only a .btm says which message type it is for");
                    return Err(
                        file.blame(error.with_help("write a table of maps by message type"))
                    );
                }
            };
            if compiled.iter().any(|(known, _)| *known == of_type) {
                let message =
                    format!("two maps are for the message type `{}`", printable(&of_type));
                return Err(file.blame(Error::usage(message)));
            }
            let map = builder.clone().file(path).map_err(|error| file.blame(error))?;
            if let Shelf::Filling(maps) = &mut *self.shelf.borrow_mut() {
                maps.push((of_type.clone(), map.freeze()));
            }
            compiled.push((of_type, map));
        }
        let parameters = keys.leaves("param")?;
        let declares = |map: &Map, name: &str| map.parameters().any(|own| own == name);
        let mut maps = Maps::new();
        for (of_type, map) in &compiled {
            let mut transform = self.transform(map, keys)?;
            for (name, value) in &parameters {
                // It is a mistake only if none of the maps has it.
                if declares(map, name) || !compiled.iter().any(|(_, own)| declares(own, name)) {
                    let given = transform.param(name, value.scalar()?.as_str());
                    transform = given.map_err(|error| value.blame_key(error))?;
                }
            }
            maps = if of_type == "*" {
                maps.otherwise(transform)
            } else if entry.is_table() {
                maps.of_type(of_type, transform)
            } else {
                maps.of_source_type(of_type, transform)
            };
        }
        if compiled.is_empty() {
            return Err(entry.blame(Error::usage("it names no map")));
        }
        Ok(Some(maps))
    }

    fn map_builder(&self, keys: &Settings<'_>) -> Result<MapBuilder> {
        let sources = match keys.entry("lookup") {
            Some(entry) if !entry.is_table() => vec![("*".to_owned(), entry)],
            _ => keys.leaves("lookup")?,
        };
        let mut builder = self.loader.maps.clone().limits(self.limits);
        builder = self.project.iter().fold(builder, MapBuilder::project);
        for (connection, mut file) in sources {
            // An error in a value names its key, which may hold a password.
            file.key = "lookup";
            let text = file.text()?;
            if text.contains("://") {
                let bound = builder.lookup_url(&connection, &text, keys.base());
                builder = bound.map_err(|error| file.blame(error))?;
                continue;
            }
            let source = LookupFile::open(file.path()?).map_err(|error| file.blame(error))?;
            builder = builder.lookup(&connection, source);
        }
        Ok(builder)
    }

    fn transform(&self, map: &Map, keys: &Settings<'_>) -> Result<Transform> {
        let log = |text: &str| tracing::info!(text = printable(text), "xsl:message");
        let transform =
            map.transform().threads(self.loader.threads).temp_dir(&self.temp_dir).on_message(log);
        Ok(keys.size("transform-threshold")?.into_iter().fold(transform, Transform::threshold))
    }

    /// Maps whose results are published, with what `schemas` promote from them.
    pub(super) fn promoting_maps(
        &self,
        keys: &Settings<'_>,
        schemas: &[Entry<'_>],
    ) -> Result<Option<Maps>> {
        let Some(maps) = self.maps(keys)? else { return Ok(None) };
        // A result stays whole, even if it is an envelope.
        let builder = Router::builder().limits(self.limits).any_message_type().records("/*");
        let builder = self.schema(schemas)?.into_iter().fold(builder, |own, it| own.schema(it));
        let router = builder.build().map_err(|error| keys.blame("schema", error))?;
        self.known.borrow_mut().add_router(&router, Standing::Promoted);
        Ok(Some(maps.promoting_by(router)))
    }
}
