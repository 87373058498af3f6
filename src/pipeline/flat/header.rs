//! The values that a flat file's header gives to all of its records.

use std::sync::Arc;

use crate::error::Result;
use crate::filter::PropertyId;
use crate::message::{Catalog, Context};
use crate::pipeline::builder::RouterBuilder;
use crate::pipeline::properties::{Properties, Property};
use crate::pipeline::router::Router;
use crate::schema::Schema;
use crate::value::Column;

#[derive(Clone)]
pub(super) struct Header {
    /// Has the header's document as its one record.
    router: Router,
    catalog: Arc<Catalog>,
    /// Each property's name in that router, and its number in the records'.
    properties: Vec<(String, PropertyId)>,
}

impl Header {
    /// It is validated and promoted if the `records` are.
    pub fn new(schema: &Schema, records: &RouterBuilder) -> Result<Self> {
        let mut builder = Router::builder();
        builder.schema = records.schema.as_ref().map(|_| schema.clone());
        builder.valid_against = records.valid_against.as_ref().map(|_| schema.clone());
        let catalog = Arc::new(builder.catalog()?.unwrap_or_default());
        Ok(Self { router: builder.compile(None)?, catalog, properties: Vec::new() })
    }

    pub fn declare(
        &mut self,
        is_replaced: impl Fn(&str) -> bool,
        properties: &mut Properties,
    ) -> Result<()> {
        // The first is the header's own message type.
        for declared in self.catalog.properties.iter().skip(1) {
            if is_replaced(&declared.name) {
                continue;
            }
            // Only the longest name tells whether the records' schemas have the same property.
            let longest = declared.aliases.last().unwrap_or(&declared.name);
            let id = match properties.id(longest) {
                Some(id) => id,
                None => {
                    let mut names = std::iter::once(&declared.name).chain(&declared.aliases);
                    let name = names.find(|name| properties.id(name).is_none()).unwrap_or(longest);
                    let id = properties.add(name, Property::Promoted(None), Column::default())?;
                    properties.declare(id, declared);
                    id
                }
            };
            // No field can reach the header, so its distinguished fields route as they are.
            properties.written.remove(&id);
            self.properties.push((declared.name.clone(), id));
        }
        Ok(())
    }

    /// Puts the values of `document`, the header of `input`, into `context`.
    pub fn promote(&self, document: &[u8], input: &str, context: &mut Context) -> Result<()> {
        let routed = self.router.session().route(document, |header| {
            for (name, id) in &self.properties {
                header.get(name).into_iter().for_each(|value| context.inherit(*id, value));
            }
            Ok(())
        });
        routed.map_err(|error| {
            error
                .without_place()
                .without_context("record 1")
                .with_context(format_args!("{input}: the header"))
        })
    }
}
