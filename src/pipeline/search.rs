//! Explains a job that finds no record.

use super::promoted::Promoted;
use super::router::Plan;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Window;
use crate::split::Survey;

/// Tells a slip in the records path from a batch that is empty.
#[derive(Default)]
pub(super) struct Search {
    /// The start of the present input.
    sample: Vec<u8>,
    has_read_any: bool,
    /// The first input with an element of the records' very name, and that element's path.
    namesake: Option<(String, String)>,
    nearest: Option<String>,
}

impl Search {
    /// Takes in an input up to `end`, before which it has no record.
    pub fn read(&mut self, plan: &Plan, window: Window<'_>, end: u64, is_all: bool) -> Result<()> {
        if plan.records.is_none() || self.namesake.is_some() {
            return Ok(());
        }
        let wanted = self.sample.len() as u64..end.min(Survey::SAMPLE as u64);
        if !wanted.is_empty() {
            window.write(wanted, &mut self.sample)?;
        }
        if is_all {
            let (survey, names) =
                (Survey::of(&self.sample, plan.scanner()), &plan.automaton.record_names);
            self.namesake = survey.namesake(names).map(|path| (window.name.to_owned(), path));
            self.nearest = self.nearest.take().or_else(|| survey.nearest(names));
            self.has_read_any = true;
            self.sample.clear();
        }
        Ok(())
    }

    /// The error or notice for a job that found no record.
    pub fn conclude(self, plan: &Plan) -> Result<Option<String>> {
        let Some(path) = plan.records.as_ref().filter(|_| self.has_read_any) else {
            let is_unwrapped = plan.records.is_none()
                && plan.promoted.as_ref().is_some_and(Promoted::has_envelopes);
            let notice = "no envelope has a document where its body_xpath points";
            return Ok(is_unwrapped.then(|| notice.to_owned()));
        };
        let message = format!("the records path `{path}` matches nothing");
        if let Some((input, namesake)) = self.namesake {
            let help =
                format!("the nearest that would is `{namesake}`, with its names in any namespace");
            let error = Error::new(ErrorKind::Mismatch, format!("{message} in {input}"));
            return Err(error.with_help(help));
        }
        Ok(Some(match self.nearest {
            Some(nearest) => format!("{message}; the nearest that would is `{nearest}`"),
            None => message,
        }))
    }
}
