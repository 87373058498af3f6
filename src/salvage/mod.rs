//! Finds the damaged stretches of a document, so that the rest can be read.
//!
//! The document is scanned with the real splitter. At a fault, the stretch around it is blanked
//! and the scan goes back to a snapshot from before it. What comes out is a [`Mended`] reader: the
//! same bytes at the same offsets and lines, with spaces for the damage and any missing end tags
//! added. The usual pipeline then reads that, and knows nothing of all this.

mod mended;
mod skim;

pub(crate) use mended::Mended;
pub(crate) use skim::{Skimmer, Stretch};
