//! Arrays and sorts that stay in memory while a budget lasts, and then move to disk.

mod behind;
mod budget;
mod cache;
mod file;
mod paged;
#[cfg_attr(not(feature = "schema"), allow(dead_code))]
mod set;
mod sorter;
#[cfg(test)]
mod tests;

pub(crate) use budget::Budget;
pub(crate) use file::catching;
pub(crate) use paged::Paged;
#[cfg(any(feature = "schema", test))]
pub(crate) use set::HashSet;
pub(crate) use set::seek;
pub(crate) use sorter::Sorter;
