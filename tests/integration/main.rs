//! The integration tests, in one binary.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod containers;
mod declarations;
mod documents;
#[cfg(feature = "flat")]
mod flat;
#[cfg(feature = "flat")]
mod flat_messages;
mod fuzz_seeds;
#[cfg(feature = "cli")]
mod inputs;
#[cfg(feature = "cli")]
mod inspect;
#[cfg(feature = "json")]
mod json;
#[cfg(any(feature = "map", feature = "schema"))]
mod known;
mod layers;
#[cfg(all(unix, feature = "cli", feature = "service"))]
mod manual;
#[cfg(feature = "map")]
mod maps;
#[cfg(feature = "mime")]
mod mime;
mod paths;
#[cfg(all(feature = "compression", feature = "schema"))]
mod pipelines;
#[cfg(feature = "full")]
mod remote;
mod salvage;
#[cfg(feature = "schema")]
mod schemas;
#[cfg(all(feature = "cli", feature = "service"))]
mod service;
mod suite;
#[cfg(feature = "cli")]
mod tables;
