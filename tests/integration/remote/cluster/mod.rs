//! Several hosts on one PostgreSQL store, through the command.
//!
//! `XSLUICE_BINARY` names another build.

mod bodies;
mod chaos;
mod failover;
mod host;
mod hosts;
mod migration;
mod operations;
mod outages;
mod relay;
mod rig;
mod setup;
mod texts;
