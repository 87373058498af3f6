//! The service: `app.toml`, its ports, and the host that runs them.

mod application;
mod monitor;
mod properties;
mod subscriptions;
mod window;

pub use application::{Application, PortState};
