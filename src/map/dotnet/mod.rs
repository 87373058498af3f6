//! What BizTalk maps need of .NET: its formats, and the outline of a script. There is no
//! interpreter, so a script that has more than the standard functoids is refused.

mod date_parse;
mod number_parse;
mod script;
mod world;

pub(crate) use date_parse::parse_date;
pub(crate) use number_parse::{format_double, parse_double};
pub(crate) use script::{Fault, Kind, Method, Native, Scalar, Script, State};
pub use world::World;
