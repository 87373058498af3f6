//! The integration tests, in one binary.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod containers;
mod declarations;
mod documents;
mod fuzz_seeds;
#[cfg(feature = "cli")]
mod inputs;
#[cfg(feature = "cli")]
mod inspect;
#[cfg(feature = "map")]
mod maps;
mod paths;
mod salvage;
mod suite;
#[cfg(feature = "cli")]
mod tables;
