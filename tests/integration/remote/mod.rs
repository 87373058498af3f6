//! The remote transports, against real servers.
//!
//! `.ci/servers start FOLDER` starts those, and then
//! `XSLUICE_SERVERS=FOLDER cargo test --features full --test integration remote:: -- --ignored`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(all(feature = "ftp", feature = "s3", feature = "sftp"))]
mod files;

mod amqp;
#[cfg(unix)]
mod cluster;
mod mail;
mod trials;

mod sql;

mod soap;

const NAMES: [&str; 7] = ["postgres", "sftp", "ftp", "amqp", "s3", "smtp", "pop3"];

/// A running server, which no other test uses meanwhile.
pub struct Server {
    name: &'static str,
    _turn: MutexGuard<'static, ()>,
}

impl Server {
    pub fn take(name: &'static str) -> Self {
        static TURNS: [Mutex<()>; NAMES.len()] = [const { Mutex::new(()) }; NAMES.len()];
        let turn = &TURNS[NAMES.iter().position(|own| *own == name).unwrap()];
        let server = Self { name, _turn: turn.lock().unwrap_or_else(PoisonError::into_inner) };
        server.start();
        server
    }

    /// Returns when it listens.
    pub fn start(&self) {
        self.control("start");
    }

    /// With `kill -9`, and its sessions too.
    pub fn kill(&self) {
        self.control("kill");
    }

    fn control(&self, action: &str) {
        let status = Command::new(".ci/servers").arg(action).arg(path("")).arg(self.name).status();
        assert!(status.unwrap().success(), "cannot {action} {}", self.name);
    }
}

/// A file in the servers' folder, such as `cert.pem`.
pub fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("XSLUICE_SERVERS").expect("it names the servers' folder"))
        .join(name)
}
