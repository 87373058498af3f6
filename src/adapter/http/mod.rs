//! HTTP and HTTPS, in both directions.

mod answer;
mod connection;
mod server;

pub(crate) use answer::Answer;
pub(crate) use server::{Answering, Handler, Route, mount};
