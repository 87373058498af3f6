//! `map`, and the keys that go with it.

use super::Context;
use crate::adapter::{Entry, Settings};
use crate::component::Maps;
use crate::error::{Error, Result, printable};
use crate::map::{LookupFile, Map, MapBuilder, Transform};
use crate::message::Standing;
use crate::pipeline::Router;

impl Context<'_> {
    pub(super) fn maps(&self, keys: &Settings<'_>) -> Result<Option<Maps>> {
        let Some(entry) = keys.entry("map") else { return Ok(None) };
        let files = match entry.is_table() {
            true => keys.leaves("map")?,
            false => vec![("*".to_owned(), entry)],
        };
        let builder = self.map_builder(keys)?;
        let mut compiled = Vec::new();
        for (of_type, file) in files {
            if file.written().is_none() {
                return Err(
                    file.expected("a stylesheet's path, or a table of them by message type")
                );
            }
            let map = builder.clone().file(file.path()?);
            compiled.push((of_type, map.map_err(|error| file.blame(error))?));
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
            } else {
                maps.of_type(of_type, transform)
            };
        }
        if compiled.is_empty() {
            return Err(entry.blame(Error::usage("the table names no map")));
        }
        Ok(Some(maps))
    }

    fn map_builder(&self, keys: &Settings<'_>) -> Result<MapBuilder> {
        let sources = match keys.entry("lookup") {
            Some(entry) if !entry.is_table() => vec![("*".to_owned(), entry)],
            _ => keys.leaves("lookup")?,
        };
        let mut builder = self.loader.maps.clone().limits(self.limits);
        for (connection, mut file) in sources {
            // An error in a value names its key, which may hold a password.
            file.key = "lookup";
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
