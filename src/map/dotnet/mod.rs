//! What BizTalk maps need of .NET: its formats, and an interpreter for their inline C#.
//!
//! A script is parsed, then checked and lowered to closures over numbered slots, so every name and
//! overload is settled before it runs. The library holds nothing that reaches outside the process.

mod arithmetic;
mod boundary;
mod date_format;
mod date_parse;
mod heap;
mod library;
mod lower;
mod moment;
mod number_format;
mod number_parse;
mod parse;
mod run;
mod script;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod world;

pub(crate) use date_parse::parse_date;
pub(crate) use library::{to_lower, to_upper};
pub(crate) use number_format::format_double;
pub(crate) use number_parse::parse_double;
pub(crate) use script::{Fault, Kind, Method, Native, Scalar, Script, State};
pub use world::World;
