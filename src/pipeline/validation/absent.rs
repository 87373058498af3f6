//! Stands in for validation in a build without schemas.

use std::path::PathBuf;

use super::router::Plan;
use crate::error::{Error, Result};
use crate::input::Window;
use crate::scan::Scanner;
use crate::split::{Log, Row, Splitter};

pub(super) struct Validation;
pub(super) type State = ();
#[derive(Default)]
pub(super) struct Pending;
pub(super) struct Audit;

impl Validation {
    pub fn new(_: &Plan) -> Self {
        Self
    }

    pub fn is_on(&self) -> bool {
        false
    }

    pub fn turn_off(&mut self) {}

    pub fn reset(&mut self) {}

    pub fn state(&self) -> Option<&State> {
        None
    }

    pub fn restore(&mut self, _: Option<&State>) {}

    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        std::iter::empty()
    }

    pub fn scan(
        &mut self,
        _: &mut Scanner,
        _: &[u8],
        _: bool,
        _: Option<&mut Splitter<'_>>,
        _: &mut Pending,
    ) -> Result<()> {
        unreachable!("it is never on")
    }
}

impl Pending {
    pub fn clear(&mut self) {}

    pub fn of_row(&self, _: usize, _: &Row) -> Result<()> {
        Ok(())
    }

    pub fn of_check(&mut self) -> impl Iterator<Item = Error> {
        std::iter::empty()
    }
}

impl Audit {
    pub fn new(_: &Plan, _: Option<&PathBuf>, _: usize) -> Self {
        Self
    }

    pub fn reset(&mut self) {}

    pub fn list(&mut self, _: &mut Pending, _: Window<'_>) -> Result<()> {
        Ok(())
    }

    pub fn assign(&mut self, _: &mut Pending, _: &Log, _: &mut [Row], _: Window<'_>) -> Result<()> {
        Ok(())
    }
}
