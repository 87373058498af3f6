//! The service, through its command and its library.

mod applications;
pub mod folders;
pub mod http;
#[cfg(unix)]
mod kills;
mod operations;
#[cfg(unix)]
pub mod traffic;
