//! The integration tests, in one binary.

#[cfg(feature = "cli")]
mod commands;
mod documents;
mod paths;
