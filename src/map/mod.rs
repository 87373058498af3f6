//! XSLT 1.0.

mod format;
mod serialize;
