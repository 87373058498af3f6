//! The service, through its command and its library.

mod folders;
mod operations;
