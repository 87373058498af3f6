//! A schema that some documents are valid against.
//!
//! `learn` counts events into `shapes`, with the types of `values`. `order` finds each shape's
//! content model, `files` shares them out by namespace, and `write` makes each file.

mod files;
mod learn;
mod order;
mod shapes;
mod values;
mod write;

pub(crate) use learn::Learner;

/// What [`Job::infer_schema`](crate::Job::infer_schema) wrote.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct InferredSchema {
    /// The name and text of each file. The first is the one to validate with, and imports the rest.
    pub files: Vec<(String, String)>,
    /// The namespaces that have a wildcard and no file.
    pub other_namespaces: Vec<String>,
    /// The elements that take any children or any attributes, because theirs could not be listed.
    pub open_elements: Vec<String>,
    /// Files in folders and archives that were not selected.
    pub skipped_files: u64,
}
