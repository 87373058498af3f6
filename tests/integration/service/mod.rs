//! The service, through its command and its library.

mod applications;
mod folders;
mod http;
mod operations;
