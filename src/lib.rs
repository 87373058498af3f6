//! Check, split, extract, map and route XML of any size, in one pass and in constant memory.
//!
//! This tutorial goes from the simplest program to the fastest. Each step checks every byte.
//!
//! # 1. Check a document
//!
//! An [`Error`] names the place and the rule that was broken.
//!
//! ```
//! assert!(xsluice::check(b"<Order id='7'/>").is_ok());
//!
//! let error = xsluice::check(b"<Order>\n<Total>5</Order>").unwrap_err();
//! assert!(error.to_string().starts_with("input:2:"));
//! ```
//!
//! # 2. Take values from records, and route them
//!
//! Compile a [`Router`] once. It cuts a document into records, takes fields from each by XPath,
//! and says which destinations subscribe to it. A [`Session`] runs it on this thread, without I/O.
//! Keep the session for the next document, which then reuses its memory.
//!
//! ```
//! use xsluice::Router;
//!
//! let router = Router::builder()
//!     .records("/Batch/Order")
//!     .field("total", "sum(Line/Price)")
//!     .field("sender", "../Header/Sender")
//!     .route("review", "total > 100 and sender == 'north'")
//!     .otherwise("accept")
//!     .build()?;
//!
//! let batch = br#"<Batch>
//!   <Header><Sender>north</Sender></Header>
//!   <Order id="7"><Line><Price>99.90</Price></Line><Line><Price>0.20</Price></Line></Order>
//! </Batch>"#;
//!
//! let mut session = router.session();
//! session.route(batch, |record| {
//!     assert_eq!(record.get("total"), Some("100.1"));
//!     assert_eq!(record.destinations().collect::<Vec<_>>(), ["review"]);
//!     assert!(record.body().as_bytes().unwrap().starts_with(b"<Order id=\"7\">"));
//!     Ok(())
//! })?;
//! # Ok::<(), xsluice::Error>(())
//! ```
//!
//! # 3. Read a file of any size, on every core
//!
//! A [`Job`] reads files, folders and streams. Your function gets the records in their order, one
//! at a time, while the other threads scan ahead.
//!
//! ```
//! use xsluice::{Input, Router};
//!
//! let router =
//!     Router::builder().records("//Order").field("total", "Total").filter("total > 20000").build()?;
//!
//! let mut large = Vec::new();
//! router.job([Input::file("corpus/orders.xml")]).for_each(|order| {
//!     large.extend(order.get("total").map(str::to_owned));
//!     Ok(())
//! })?;
//! assert!(!large.is_empty());
//! # Ok::<(), xsluice::Error>(())
//! ```
//!
//! # 4. Let the job write the output
//!
//! This is what the command does. [`Job::extract`] makes a table's rows on all threads, and
//! [`Job::route`] copies records as they came. A mapped input saves a copy of each byte.
//!
//! ```
//! use xsluice::{Format, Input, Router};
//!
//! let router = Router::builder()
//!     .records("//Order")
//!     .field("id", "@id")
//!     .field("total:decimal", "Total")
//!     .build()?;
//!
//! let folder = tempfile::tempdir()?;
//! let table = folder.path().join("orders.csv");
//! // SAFETY: nothing changes the file while it is read.
//! let input = unsafe { Input::mapped_file("corpus/orders.xml") };
//! router.job([input]).extract(Format::Csv, table.to_str().unwrap())?;
//! assert!(std::fs::read_to_string(table)?.starts_with("id,total\n1,13272.91\n"));
//! # Ok::<(), xsluice::Error>(())
//! ```
//!
//! # Where to go next
//!
//! | To | Use | Feature |
//! | --- | --- | --- |
//! | route bytes as they arrive | [`Session::push`] | |
//! | set bad records aside and go on | [`Job::reject`] | |
//! | learn the shape of an unknown file | [`Job::inspect`] | |
//! | read events | [`scan::Reader`] | |
//! | decode, disassemble, assemble and encode messages | [`component`] | |
//! | validate, and promote by BizTalk's schemas | `Schema` | `schema` |
//! | run XSLT and `.btm` maps on documents of any size | `Map` | `map` |
//! | read and write flat files | `FlatFile` | `flat` |
//! | run durable ports in your program | `host` | `service` |
//! | write a transport, or a long-running process | `adapter`, `process` | `service` |
//!
//! The manual is in the package's `docs` folder. `paths-and-filters.md` there has both languages.

#[cfg(feature = "service")]
pub mod adapter;
mod charset;
mod check;
pub mod component;
mod container;
mod content;
#[cfg(feature = "service")]
mod disk;
mod error;
mod files;
mod filter;
#[cfg(feature = "flat")]
mod flat;
#[cfg(feature = "service")]
pub mod host;
#[cfg(feature = "service")]
pub mod import;
mod input;
mod inspect;
mod limits;
#[cfg(feature = "map")]
mod lookup_url;
#[cfg(feature = "map")]
mod map;
mod message;
#[cfg(feature = "service")]
mod messagebox;
mod output;
mod parallel;
mod pipeline;
#[cfg(feature = "service")]
pub mod process;
#[cfg(feature = "schema")]
#[cfg_attr(not(feature = "service"), allow(dead_code))]
mod project;
mod salvage;
pub mod scan;
#[cfg(feature = "schema")]
mod schema;
mod spill;
mod split;
mod tags;
mod temporary;
// Paths and schemas need only a part of what maps do.
#[cfg_attr(not(feature = "map"), allow(dead_code, unused_imports))]
mod tree;
mod uris;
mod value;
mod write;
mod xpath;

pub use check::check;
pub use error::{Error, ErrorKind, Place, Result, Violation};
#[cfg(feature = "flat")]
pub use flat::{FlatFile, FlatInference, FlatSchema};
pub use input::Input;
#[cfg(feature = "schema")]
pub use inspect::InferredSchema;
pub use inspect::{Inspection, SuggestedField, Suggestion};
pub use limits::Limits;
#[cfg(feature = "map")]
pub use map::{
    Lookup, LookupFile, LookupRow, Map, MapBuilder, MapPlan, MapReport, MapValue, Transform,
};
pub use output::Format;
pub use pipeline::{
    Body, Delivery, Job, Packing, Progress, Record, Report, Router, RouterBuilder, Session,
};
#[cfg(feature = "schema")]
pub use schema::{Sample, Schema};
pub use temporary::abandon_temporary_files;
