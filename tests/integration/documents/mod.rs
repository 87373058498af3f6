//! What a document means must not depend on the back end, the chunking or the thread count.

mod allocation;
mod cases;
mod events;
mod generate;
mod limits;
mod parallel;
#[cfg(feature = "schema")]
mod promotion;
mod records;
mod ways;
