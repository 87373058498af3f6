//! The service: `app.toml`, its ports, and the host that runs them.

mod application;
mod board;
mod config;
#[cfg(all(test, unix))]
mod crashes;
mod deployment;
mod entrance;
mod intake;
mod keeper;
mod locations;
mod metrics;
mod monitor;
mod operator;
mod process;
mod properties;
mod publication;
mod replies;
mod reports;
mod resumer;
mod running;
mod send;
mod shifts;
mod stateful;
mod subscriptions;
mod window;

pub use crate::messagebox::{Backlog, Happening};
pub use application::{Application, PortState};
pub use config::Loader;
pub use metrics::Health;
pub use operator::{
    HeldInstance, HeldMessage, Inquiry, MessageState, Operator, PortStatus, RunningHost, Selection,
    Tracked,
};
pub use running::{Host, Summary};
