//! The service: `app.toml`, its ports, and the host that runs them.

mod application;
mod board;
mod config;
#[cfg(all(test, unix))]
mod crashes;
mod deployment;
mod entrance;
mod intake;
mod metrics;
mod monitor;
mod operator;
mod properties;
mod publication;
mod replies;
mod reports;
mod resumer;
mod running;
mod send;
mod subscriptions;
mod window;

pub use crate::messagebox::Backlog;
pub use application::{Application, PortState};
pub use config::Loader;
pub use metrics::Health;
pub use operator::{HeldMessage, MessageState, Operator, PortStatus, Selection};
pub use running::{Host, Summary};
