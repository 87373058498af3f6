//! Flat files to XML and back, by BizTalk's flat-file schemas.

mod dates;
pub(crate) mod grammar;
