//! The commands, run as a user runs them.

mod check;
mod destinations;
mod envelopes;
mod extract;
mod reject;
mod route;
mod samples;
pub mod sandbox;
mod staging;
