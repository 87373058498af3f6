//! How a map was run.

use std::fmt;

use super::serialize::Outline;

/// A way to run a map. All give the same output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MapPlan {
    /// Record by record, on all threads, with only what surrounds the records kept.
    Records,
    /// On a tree of the nodes that the map can reach, which moves to disk past the threshold.
    Tree,
    /// On a tree of every node, which moves to disk past the threshold.
    Whole,
}

/// What [`Transform::run`](crate::Transform::run) did. It displays as `--explain` prints it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MapReport {
    /// The plan that finished the run.
    pub plan: MapPlan,
    /// The stylesheet's file and line that prevented [`MapPlan::Records`], and how.
    pub obstacle: Option<String>,
    /// Bytes written to temporary files for trees, key tables, sorts and node-sets.
    pub spilled: u64,
    /// Whether the input's tree passed the threshold.
    pub is_on_disk: bool,
    pub(crate) outline: Outline,
    /// How many batches the records were read in.
    pub(super) slices: usize,
    /// For an input that needed no batches: what might stop a larger one.
    pub(super) doubt: Option<String>,
}

impl fmt::Display for MapReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.plan, self.slices) {
            (MapPlan::Records, 0) => {
                f.write_str("plan: streaming, record by record (this input was read as one batch)")
            }
            (MapPlan::Records, slices) => {
                write!(f, "plan: streaming, record by record, in {slices} batches")
            }
            (MapPlan::Tree, _) => f.write_str("plan: a tree of the nodes that the map can reach"),
            (MapPlan::Whole, _) => f.write_str("plan: a tree of the whole input"),
        }?;
        if self.is_on_disk {
            f.write_str(", spilled to disk")?;
        }
        if let Some(obstacle) = &self.obstacle {
            write!(f, "\nprevented a cheaper plan: {obstacle}")?;
        }
        if let Some(doubt) = &self.doubt {
            write!(f, "\na larger input may need a tree: {doubt}")?;
        }
        write!(f, "\nspilled: {} bytes", self.spilled)
    }
}
