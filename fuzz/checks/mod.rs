//! What each fuzz target asserts, as a function of its bytes. `cargo test` runs the same functions.

pub mod filters;
#[cfg(feature = "flat")]
pub mod flat;
#[cfg(feature = "map")]
pub mod maps;
mod outcome;
pub mod paths;
pub mod scanner;
#[cfg(feature = "schema")]
pub mod schemas;
pub mod threads;
#[cfg(feature = "schema")]
pub mod validator;
