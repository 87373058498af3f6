//! What BizTalk maps need of .NET: its formats, and an interpreter for their inline C#.
//!
//! A script is parsed, then checked and lowered to closures over numbered slots, so every name and
//! overload is settled before it runs. The library holds nothing that reaches outside the process.

mod date_parse;
mod number_parse;
mod script;
mod world;

pub(crate) use date_parse::parse_date;
pub(crate) use number_parse::{format_double, parse_double};
pub(crate) use script::{Fault, Kind, Method, Native, Scalar, Script, State};
pub use world::World;
