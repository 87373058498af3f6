//! A router, and the compiled plan that its sessions and jobs share.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::builder::RouterBuilder;
use super::flat::Flat;
use super::job::Job;
use super::promoted::Promoted;
use super::properties::Properties;
use super::session::{Session, Spares};
use crate::filter::{FilterId, Filters, PropertyId, Subscriptions};
use crate::input::Input;
use crate::inspect::Listener;
use crate::limits::Limits;
use crate::scan::{Backend, Syntax};
#[cfg(feature = "schema")]
use crate::schema::Schema;
use crate::split::{Rules, Surroundings};
use crate::value::FieldType;
use crate::xpath::forward::{Automaton, Formula, List, TreePaths};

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
    pub properties: Properties,
    /// Which properties are the fields, and their paths.
    pub fields: Range<PropertyId>,
    pub paths: Vec<String>,
    pub promoted: Option<Promoted>,
    /// Whether a value that Parquet would have to round is its record's error.
    pub is_for_parquet: bool,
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
    #[cfg(feature = "schema")]
    pub valid_against: Option<Schema>,
    pub flat: Option<Flat>,
    /// Whether it reads the XML that has been made of a flat file.
    pub is_converted: bool,
    /// Hears the events of a check. Such a plan serves one job, which scans on one thread.
    pub census: Option<Arc<Mutex<dyn Listener>>>,
    pub spares: Spares,
}

impl Plan {
    pub fn rules(&self, keeps_bodies: bool, surroundings: Surroundings) -> Rules<'_> {
        let (automaton, limits) = (&self.automaton, &self.limits);
        // A tree is made by reading the record again.
        let keeps_bodies =
            keeps_bodies || self.tree_fields.is_some() || automaton.tree_tests.is_some();
        Rules { automaton, limits, keeps_bodies, surroundings, past: None, temp_dir: None }
    }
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

    /// The names of the schemas' properties, of the fields and of the caller's, in that order.
    pub fn properties(&self) -> &[String] {
        &self.0.properties.names
    }

    /// The distinct destinations, in the order given.
    pub fn destinations(&self) -> &[String] {
        &self.0.destinations
    }
}
