//! Paths and filters, compiled once.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use super::job::Job;
use super::session::Session;
use crate::error::{Error, Result, nearest};
use crate::filter::{FilterId, Filters, PropertyId, Subscriptions};
use crate::input::Input;
use crate::inspect::Census;
use crate::limits::Limits;
use crate::scan::{Backend, Syntax, XML_URI};
use crate::split::{Rules, Surroundings};
use crate::value::{Column, FieldType};
use crate::xpath::forward::{
    Automaton, Compiled, Compiler, Formula, List, Origin, Prefixes, TreePaths,
};

/// Cuts documents into records, takes fields from each, and says where each should go.
///
/// It is immutable, and cheap to clone and to share between threads.
///
/// ```
/// let router = xsluice::Router::builder()
///     .records("/Orders/Order")
///     .field("total", "Total")
///     .route("large", "total > 1000")
///     .otherwise("rest")
///     .build()?;
///
/// let xml = b"<Orders><Order><Total>1200</Total></Order><Order><Total>7</Total></Order></Orders>";
/// let mut seen = Vec::new();
/// router.session().route(xml, |record| {
///     seen.extend(record.destinations().map(str::to_owned));
///     Ok(())
/// })?;
/// assert_eq!(seen, ["large", "rest"]);
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct Router(pub(super) Arc<Plan>);

/// Where a property's value comes from.
#[derive(Clone, Copy)]
pub(super) enum Property {
    /// One of the record's cells, as it is.
    Own(usize),
    Header(usize),
    Computed(usize),
    /// The caller's.
    Given(usize),
}

/// How a field is made that is not one cell as it is.
#[derive(Clone)]
pub(super) enum Computation {
    Text(Formula),
    Typed(Formula, FieldType, PropertyId),
    List(List, FieldType, PropertyId),
    /// From the tree path of this number.
    OnTree(usize, PropertyId),
}

/// What becomes of a record that no route matches.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unmatched {
    /// There are no routes, so nothing is amiss.
    Keep,
    Fail,
    Drop,
    SendTo(u32),
}

#[derive(Clone)]
pub(super) struct Plan {
    pub automaton: Automaton,
    pub records: Option<String>,
    /// The fields, then the caller's properties.
    pub names: Vec<String>,
    pub paths: Vec<String>,
    pub properties: Vec<Property>,
    pub columns: Vec<Column>,
    /// Whether a value that Parquet would have to round is its record's error.
    pub is_for_parquet: bool,
    pub ids: HashMap<String, PropertyId>,
    pub formulas: Vec<Computation>,
    /// The fields that need a tree of the record.
    pub tree_fields: Option<Arc<TreePaths>>,
    pub filters: Filters,
    pub conditions: Vec<FilterId>,
    pub subscriptions: Subscriptions,
    pub destinations: Vec<String>,
    pub unmatched: Unmatched,
    pub limits: Limits,
    pub backend: Backend,
    pub syntax: Syntax,
    /// Hears the events of a check. Such a plan serves one job, which scans on one thread.
    pub census: Option<Arc<Mutex<Census>>>,
}

impl Plan {
    pub fn rules(&self, keeps_bodies: bool, surroundings: Surroundings) -> Rules<'_> {
        let (automaton, limits) = (&self.automaton, &self.limits);
        // A tree is made by reading the record again.
        let keeps_bodies =
            keeps_bodies || self.tree_fields.is_some() || automaton.tree_tests.is_some();
        Rules { automaton, limits, keeps_bodies, surroundings, past: None, temp_dir: None }
    }

    /// A property that has one value, as filters and destinations need.
    pub fn property(&self, name: &str) -> Result<PropertyId> {
        find_property(&self.ids, &self.names, &self.columns, name)
    }
}

fn find_property(
    ids: &HashMap<String, PropertyId>,
    names: &[String],
    columns: &[Column],
    name: &str,
) -> Result<PropertyId> {
    let id = ids.get(name).copied().ok_or_else(|| {
        let help = match nearest(name, names.iter().map(String::as_str)) {
            Some(known) => format!("did you mean `{known}`?"),
            None => format!("define it with --field {name}=PATH"),
        };
        Error::usage(format!("there is no property `{name}`")).with_help(help)
    })?;
    if columns[id as usize].is_list {
        return Err(Error::usage(format!("`{name}` is a list, and one value is needed here"))
            .with_help("add a --field: a path gives its first match, and count(PATH) how many"));
    }
    Ok(id)
}

impl Router {
    /// Starts with no fields and no routes, and with the root element as the one record.
    pub fn builder() -> RouterBuilder {
        RouterBuilder::default()
    }

    /// Scratch state for routing slices and pushed bytes on one thread. Keep it and reuse it.
    pub fn session(&self) -> Session {
        Session::new(self.clone())
    }

    /// A run over files, readers or slices, on every core.
    pub fn job<'a>(&'a self, inputs: impl IntoIterator<Item = Input<'a>>) -> Job<'a> {
        Job::new(&self.0, inputs.into_iter().collect())
    }

    /// The names of the fields and then of the caller's properties, in the order given.
    pub fn properties(&self) -> &[String] {
        &self.0.names
    }

    /// The distinct destinations, in the order given.
    pub fn destinations(&self) -> &[String] {
        &self.0.destinations
    }
}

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
    given: Vec<String>,
    prefixes: Prefixes,
    conditions: Vec<String>,
    routes: Vec<(String, String)>,
    otherwise: Option<String>,
    drop_unmatched: bool,
    limits: Limits,
    backend: Backend,
    pub(super) syntax: Syntax,
}

impl RouterBuilder {
    /// The path of the records. Where they nest, the outermost counts.
    pub fn records(self, path: impl Into<String>) -> Self {
        Self { records: Some(path.into()), ..self }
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

    /// A property whose value comes from [`Session::set`] or [`Job::set`], and is null until then.
    pub fn property(mut self, name: impl Into<String>) -> Self {
        self.given.push(name.into());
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

    /// Compiles the paths and filters.
    pub fn build(mut self) -> Result<Router> {
        // A cell counts its value's bytes in 32 bits.
        self.limits.value = self.limits.value.min(u32::MAX as usize / 2);
        self.prefixes.entry("xml".to_owned()).or_insert_with(|| XML_URI.to_owned());
        let mut compiler = Compiler::new(&self.prefixes);
        let records = self.records.as_deref().unwrap_or("/*");
        compiler.records(records).map_err(|error| error.in_expression("records", records))?;

        let (mut properties, mut formulas, mut trees) =
            (Vec::new(), Vec::new(), TreePaths::default());
        let (mut names, mut paths, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for (id, Field { name, path, is_list }) in (0..).zip(self.fields) {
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
            properties.push(match query {
                Some(query) if query.origin == Origin::Context => {
                    Property::Own(query.slot as usize)
                }
                Some(query) => Property::Header(query.slot as usize),
                None => {
                    formulas.push(computation);
                    Property::Computed(formulas.len() - 1)
                }
            });
            names.push(name.to_owned());
            paths.push(path);
            columns.push(Column { of_type, is_list });
        }
        properties.extend((0..self.given.len()).map(Property::Given));
        columns.resize(properties.len(), Column::default());
        names.append(&mut self.given);
        let mut ids = HashMap::new();
        if let Some((_, name)) =
            (0..).zip(&names).find(|(id, name)| ids.insert((*name).clone(), *id).is_some())
        {
            return Err(Error::usage(format!("two properties are called `{name}`")));
        }

        let is_time = |id: &PropertyId| {
            matches!(columns[*id as usize].of_type, FieldType::Date | FieldType::Timestamp { .. })
        };
        let mut filters =
            Filters::with_times((0..names.len() as PropertyId).filter(is_time).collect());
        let mut compile = |text: &String| {
            filters
                .add(text, &|name| find_property(&ids, &names, &columns, name))
                .map_err(|error| error.in_expression("filter", text))
        };
        let conditions = self.conditions.iter().map(&mut compile).collect::<Result<_>>()?;
        let (mut destinations, mut numbers) = (Vec::new(), HashMap::new());
        let mut number_of = |name: &String| {
            *numbers.entry(name.clone()).or_insert_with(|| {
                destinations.push(name.clone());
                destinations.len() as u32 - 1
            })
        };
        let routes = self
            .routes
            .iter()
            .map(|(destination, filter)| Ok((compile(filter)?, number_of(destination))));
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
            automaton: compiler.finish(),
            subscriptions: Subscriptions::new(&filters, &routes),
            records: self.records,
            limits: self.limits,
            backend: self.backend,
            syntax: self.syntax,
            names,
            paths,
            properties,
            columns,
            is_for_parquet: false,
            ids,
            formulas,
            tree_fields: (!trees.paths.is_empty()).then(|| Arc::new(trees)),
            filters,
            conditions,
            destinations,
            unmatched,
        })))
    }
}
