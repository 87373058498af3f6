//! Dates.

pub(crate) struct DateFormat;
