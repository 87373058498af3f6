//! The stages put together: input, scan, split, filter and output, exchanging batches of records.
//!
//! A [`Router`] is the compiled pipeline. A [`Session`] runs it on the calling thread without I/O.
//! A [`Job`] runs it on many inputs and threads, into one of the sinks: `extract`, `route`, or the
//! caller's function.

mod alone;
mod batch;
mod builder;
mod convert;
mod converted;
mod cursor;
mod decode;
mod destination;
mod drive;
mod extract;
#[cfg_attr(not(feature = "flat"), path = "flat/absent.rs")]
mod flat;
#[cfg(feature = "flat")]
mod flat_write;
mod inspect;
mod job;
mod ledger;
#[cfg(feature = "map")]
mod mapping;
mod messages;
#[cfg(feature = "parquet")]
mod parquet;
mod promoted;
mod properties;
mod record;
mod report;
mod route;
mod router;
mod salvage;
mod search;
mod session;
mod syntax;
mod thread;
#[cfg_attr(not(feature = "schema"), path = "validation/absent.rs")]
mod validation;
mod whole;

pub use builder::RouterBuilder;
pub use job::Job;
pub(crate) use messages::{Chore, Disassembly, Finding};
pub use record::{Body, Record};
pub use report::{Delivery, Progress, Report};
pub use route::Packing;
pub use router::Router;
pub use session::Session;
