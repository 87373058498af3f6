//! Check, split, extract, map and route XML of any size, in one pass and in constant memory.
//!
//! Compile a [`Router`] once. It cuts a document into records, takes fields from each by XPath,
//! and says which destinations subscribe to it. Every byte is checked on the way.
//!
//! ```
//! use xsluice::Router;
//!
//! let router = Router::builder()
//!     .records("/Batch/Order")
//!     .field("id", "@id")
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
//! router.session().route(batch, |record| {
//!     assert_eq!(record.get("total"), Some("100.1"));
//!     assert_eq!(record.destinations().collect::<Vec<_>>(), ["review"]);
//!     assert!(record.body().as_bytes().unwrap().starts_with(b"<Order id=\"7\">"));
//!     Ok(())
//! })?;
//! # Ok::<(), xsluice::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | route slices or pushed bytes on this thread, without I/O or allocation | [`Session`] |
//! | route files and readers on every core, into files or a function | [`Job`] |
//! | decode, disassemble, assemble and encode messages | [`component`] |
//! | run XSLT on documents of any size | `Map` |
//! | read events | [`scan::Reader`] |
//! | only check a slice | [`check`] |

#[cfg(feature = "service")]
pub mod adapter;
mod charset;
pub mod component;
mod container;
#[cfg(feature = "service")]
mod disk;
mod error;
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
mod temporary;
// Paths and schemas need only a part of what maps do.
#[cfg_attr(not(feature = "map"), allow(dead_code, unused_imports))]
mod tree;
mod value;
mod write;
mod xpath;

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

/// Checks that `document` is well-formed XML with namespaces.
///
/// ```
/// assert!(xsluice::check(b"<a>&lt;</a>").is_ok());
/// assert!(xsluice::check(b"<p:a/>").is_err());
/// ```
pub fn check(document: &[u8]) -> Result<()> {
    if input::Sniffer::STRICT.decide(document, "input")? != input::Encoding::Utf8 {
        let mut reader = scan::Reader::from_slice(document);
        while reader.next_event()?.is_some() {}
        return Ok(());
    }
    let mut scanner = scan::Scanner::new(Limits::default(), scan::Backend::default());
    let scanned = scanner.scan(document, true, &mut scan::Unheard);
    scanned.map_err(|error| input::locate_in(document, "input", error))
}
