//! Describes a router, and compiles its paths and filters to a plan.

use std::sync::Arc;

use hashbrown::HashMap;

use super::flat::Flat;
use super::promoted::{Promoted, compile_records};
use super::properties::{Properties, Property};
use super::router::{Computation, Plan, Router, Unmatched};
use super::session::Spares;
use crate::error::{Error, Result};
use crate::filter::{Filters, PropertyId, Subscriptions};
use crate::limits::Limits;
use crate::message::{Catalog, Standing};
use crate::scan::{Backend, Syntax, XML_URI};
#[cfg(feature = "schema")]
use crate::schema::Schema;
use crate::value::{Column, FieldType};
use crate::xpath::forward::{Compiled, Compiler, Origin, Prefixes, TreePaths};

#[derive(Debug, Clone)]
struct Field {
    /// With its type, if it has one.
    name: String,
    path: String,
    is_list: bool,
}

/// Describes a [`Router`]. Mistakes are reported by [`build`](Self::build).
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct RouterBuilder {
    records: Option<String>,
    fields: Vec<Field>,
    given: Vec<(String, Standing)>,
    prefixes: Prefixes,
    conditions: Vec<String>,
    routes: Vec<(String, String)>,
    otherwise: Option<String>,
    drop_unmatched: bool,
    takes_any_type: bool,
    limits: Limits,
    backend: Backend,
    pub(super) syntax: Syntax,
    #[cfg(feature = "schema")]
    pub(super) schema: Option<Schema>,
    #[cfg(feature = "flat")]
    pub(super) flat_file: Option<crate::flat::FlatFile>,
    #[cfg(feature = "flat")]
    pub(super) skips_promotion: bool,
    #[cfg(feature = "schema")]
    pub(super) valid_against: Option<Schema>,
}

impl RouterBuilder {
    /// The path of the records. Where they nest, the outermost counts.
    pub fn records(self, path: impl Into<String>) -> Self {
        Self { records: Some(path.into()), ..self }
    }

    /// Gives each record its `BTS.MessageType` and the properties that BizTalk's annotations in
    /// `schema` promote. Without a [`records`](Self::records) path, envelopes are unwrapped.
    /// With a flat-file schema, jobs read flat files too.
    ///
    /// ```
    /// use xsluice::{Router, Schema};
    ///
    /// let schema = Schema::from_files(["corpus/schemas/shipping"])?;
    /// let router = Router::builder().schema(schema).route("heavy", "Weight > 20").build()?;
    /// let xml = b"<Parcel xmlns='urn:example:parcels' id='7'><Weight>31.5</Weight></Parcel>";
    /// router.session().route(xml, |record| {
    ///     assert_eq!(record.get("BTS.MessageType"), Some("urn:example:parcels#Parcel"));
    ///     assert_eq!(record.get("ParcelId"), Some("7"));
    ///     Ok(())
    /// })?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    #[cfg(feature = "schema")]
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// Gives each record its `BTS.MessageType`, `namespace#root`, even if no schema declares that.
    ///
    /// ```
    /// let router = xsluice::Router::builder().any_message_type().build()?;
    /// router.session().route(b"<Order xmlns='urn:shop'/>", |record| {
    ///     assert_eq!(record.get("BTS.MessageType"), Some("urn:shop#Order"));
    ///     Ok(())
    /// })?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn any_message_type(self) -> Self {
        Self { takes_any_type: true, ..self }
    }

    /// A property of each record: the value of a path relative to it.
    ///
    /// The name may end in a type: `:int`, `:decimal`, `:decimal(12,2)`, `:float`, `:bool`, `:date`,
    /// `:timestamp` or `:timestamp(ns)`. The value is then trimmed and given one spelling, a blank
    /// one is null, and one that is not of the type is its record's error.
    ///
    /// ```
    /// let router = xsluice::Router::builder().field("total:decimal", "Total").build()?;
    /// router.session().route(b"<Order><Total> +07.50 </Total></Order>", |record| {
    ///     assert_eq!(record.get("total"), Some("7.50"));
    ///     Ok(())
    /// })?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn field(mut self, name: impl Into<String>, path: impl Into<String>) -> Self {
        self.fields.push(Field { name: name.into(), path: path.into(), is_list: false });
        self
    }

    /// Like [`field`](Self::field), but with every match in document order, as a JSON array.
    /// Filters and destinations cannot use it.
    ///
    /// ```
    /// let router = xsluice::Router::builder().list("counts:int", "Line/@n").build()?;
    /// router.session().route(b"<Order><Line n='2'/><Line n='05'/></Order>", |record| {
    ///     assert_eq!(record.get("counts"), Some("[2,5]"));
    ///     Ok(())
    /// })?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn list(mut self, name: impl Into<String>, path: impl Into<String>) -> Self {
        self.fields.push(Field { name: name.into(), path: path.into(), is_list: true });
        self
    }

    /// A property whose value comes from [`Session::set`](super::Session::set) or
    /// [`Job::set`](super::Job::set), and is null until then.
    pub fn property(mut self, name: impl Into<String>) -> Self {
        self.given.push((name.into(), Standing::Promoted));
        self
    }

    /// Like [`property`](Self::property), but written and not promoted: a route cannot use it.
    pub fn written_property(mut self, name: impl Into<String>) -> Self {
        self.given.push((name.into(), Standing::Written));
        self
    }

    /// Fixes what a prefix means in paths. The empty prefix stands for unprefixed element names,
    /// and the empty URI for no namespace, so `namespace("", "")` gives strict XPath.
    pub fn namespace(mut self, prefix: impl Into<String>, uri: impl Into<String>) -> Self {
        self.prefixes.insert(prefix.into(), uri.into());
        self
    }

    /// Keeps only the records that match this filter, and any others given.
    pub fn filter(mut self, filter: impl Into<String>) -> Self {
        self.conditions.push(filter.into());
        self
    }

    /// Subscribes a destination to the records that match a filter. Every matching destination
    /// gets the record, once. A record that matches none is an error, unless
    /// [`otherwise`](Self::otherwise) or [`drop_unmatched`](Self::drop_unmatched) says what to do.
    pub fn route(mut self, destination: impl Into<String>, filter: impl Into<String>) -> Self {
        self.routes.push((destination.into(), filter.into()));
        self
    }

    /// The destination of the records that no route matches.
    pub fn otherwise(self, destination: impl Into<String>) -> Self {
        Self { otherwise: Some(destination.into()), ..self }
    }

    /// Leaves out the records that no route matches.
    pub fn drop_unmatched(self) -> Self {
        Self { drop_unmatched: true, ..self }
    }

    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Uses this vector back end, and not the fastest.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// What the schemas say about messages.
    pub(super) fn catalog(&self) -> Result<Option<Catalog>> {
        #[cfg(feature = "schema")]
        if let Some(schema) = &self.schema {
            let catalog = crate::schema::promotion::catalog(schema.model())?;
            return Ok(Some(Catalog { is_open: self.takes_any_type, ..catalog }));
        }
        Ok(self.takes_any_type.then(|| Catalog { is_open: true, ..Catalog::empty() }))
    }

    /// Compiles the paths and filters.
    pub fn build(mut self) -> Result<Router> {
        let flat = Flat::of(&mut self)?;
        self.compile(flat)
    }

    pub(super) fn compile(mut self, mut flat: Option<Flat>) -> Result<Router> {
        // A cell counts its value's bytes in 32 bits.
        self.limits.value = self.limits.value.min(u32::MAX as usize / 2);
        self.prefixes.entry("xml".to_owned()).or_insert_with(|| XML_URI.to_owned());
        let catalog = self.catalog()?.map(Arc::new);
        let (mut compiler, mut properties) = (Compiler::new(&self.prefixes), Properties::default());
        let records = self.records.as_deref();
        let is_field = |name: &str| {
            let mut names = self.fields.iter().map(|field| FieldType::split(&field.name));
            names.any(|own| own.is_ok_and(|(own, _)| own == name))
        };
        let promoted = match &catalog {
            Some(catalog) => {
                Some(Promoted::compile(catalog, records, is_field, &mut compiler, &mut properties)?)
            }
            None => compile_records(&mut compiler, records).map(|()| None)?,
        };
        flat.iter_mut().try_for_each(|flat| flat.declare(is_field, &mut properties))?;

        let (mut paths, mut formulas, mut trees) = (Vec::new(), Vec::new(), TreePaths::default());
        let first_field = properties.names.len() as PropertyId;
        let fields = first_field..first_field + self.fields.len() as PropertyId;
        for (id, Field { name, path, is_list }) in fields.clone().zip(self.fields) {
            let (name, of_type) = FieldType::split(&name)?;
            let computation = if is_list {
                compiler.list(name, &path, &mut trees).map(|compiled| match compiled {
                    Compiled::Forward(list) => Computation::List(list, of_type, id),
                    Compiled::OnTree(number) => Computation::OnTree(number, id),
                })
            } else {
                compiler.field(name, &path, &mut trees).map(|compiled| match (compiled, of_type) {
                    (Compiled::Forward(value), FieldType::Text) => Computation::Text(value),
                    (Compiled::Forward(value), _) => Computation::Typed(value, of_type, id),
                    (Compiled::OnTree(number), _) => Computation::OnTree(number, id),
                })
            };
            let computation = computation
                .map_err(|error| error.in_expression(&format!("field {name}"), &path))?;
            let query = match &computation {
                Computation::Text(formula) => formula.as_single_query(),
                _ => None,
            };
            let source = match query {
                Some(query) if query.origin == Origin::Context => {
                    Property::Own(query.slot as usize)
                }
                Some(query) => Property::Header(query.slot as usize),
                None => {
                    formulas.push(computation);
                    Property::Computed(formulas.len() - 1)
                }
            };
            properties.add(name, source, Column { of_type, is_list })?;
            paths.push(path);
        }
        self.given.iter().try_for_each(|(name, standing)| properties.add_given(name, *standing))?;

        let mut filters = Filters::with_types(properties.types.clone());
        let mut compile = |text: &String, find: fn(&Properties, &str) -> Result<PropertyId>| {
            filters
                .add(text, &|name| find(&properties, name))
                .map_err(|error| error.in_expression("filter", text))
        };
        let conditions = self.conditions.iter().map(|text| compile(text, Properties::single));
        let conditions = conditions.collect::<Result<_>>()?;
        let (mut destinations, mut numbers) = (Vec::new(), HashMap::new());
        let mut number_of = |name: &String| {
            *numbers.entry(name.clone()).or_insert_with(|| {
                destinations.push(name.clone());
                destinations.len() as u32 - 1
            })
        };
        let routes = self.routes.iter().map(|(destination, filter)| {
            Ok((compile(filter, Properties::routable)?, number_of(destination)))
        });
        let routes = routes.collect::<Result<Vec<_>>>()?;
        let unmatched = match (&self.otherwise, self.drop_unmatched) {
            (Some(_), true) => {
                return Err(Error::usage(
                    "unmatched records cannot be both sent somewhere and dropped",
                ));
            }
            (Some(destination), false) => Unmatched::SendTo(number_of(destination)),
            (None, true) => Unmatched::Drop,
            (None, false) if routes.is_empty() => Unmatched::Keep,
            (None, false) => Unmatched::Fail,
        };
        Ok(Router(Arc::new(Plan {
            census: None,
            spares: Spares::default(),
            flat,
            is_converted: false,
            automaton: compiler.finish(),
            subscriptions: Subscriptions::new(&filters, &routes),
            records: self.records,
            limits: self.limits,
            backend: self.backend,
            syntax: self.syntax,
            #[cfg(feature = "schema")]
            valid_against: self.valid_against,
            properties,
            fields,
            paths,
            promoted,
            is_for_parquet: false,
            formulas,
            tree_fields: (!trees.paths.is_empty()).then(|| Arc::new(trees)),
            filters,
            conditions,
            destinations,
            unmatched,
        })))
    }
}
