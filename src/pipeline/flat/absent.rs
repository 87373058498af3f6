//! Stands in for flat files in a build without them.

use super::builder::RouterBuilder;
use super::drive::{Driver, Encoder, Sink};
use super::ledger::Ledger;
use super::properties::Properties;
use crate::error::Result;
use crate::input::Input;

#[derive(Clone)]
pub(super) enum Flat {}

impl Flat {
    pub fn of(_: &mut RouterBuilder) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn declare(&mut self, _: impl Fn(&str) -> bool, _: &mut Properties) -> Result<()> {
        match *self {}
    }
}

impl Driver<'_> {
    pub fn run_flat(
        self,
        _: Input<'_>,
        _: &mut Ledger<'_>,
        _: &impl Encoder,
        _: &mut dyn Sink,
    ) -> Result<()> {
        unreachable!("no input is taken for a flat file")
    }
}
