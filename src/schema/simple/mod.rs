//! Simple types.

pub(crate) struct SimpleType;
