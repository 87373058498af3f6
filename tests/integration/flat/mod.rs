//! Flat files.

mod inference;
mod round_trips;
#[cfg(feature = "cli")]
mod samples;
mod shorthand;
mod writing;
