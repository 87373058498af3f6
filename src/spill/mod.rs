//! Arrays and sorts that stay in memory while a budget lasts, and then move to disk.

mod behind;
mod budget;
mod cache;
mod file;
mod paged;
mod set;
mod sorter;
#[cfg(test)]
mod tests;

pub(crate) use budget::Budget;
pub(crate) use file::catching;
pub(crate) use paged::Paged;
pub(crate) use set::{HashSet, seek};
pub(crate) use sorter::Sorter;
