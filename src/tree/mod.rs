//! Documents as read-only trees, which move to disk when they outgrow their budget.

mod name;

pub(crate) use name::{Name, OwnedName, Scope};
