//! A server's host, port and account, from an address and the keys beside it.

use std::fmt::Display;
use std::time::Duration;

use crate::adapter::settings::percent_decoded;
use crate::adapter::{Address, Settings};
use crate::error::{Error, ErrorKind, Result, printable};

#[derive(Clone)]
pub(crate) struct Server {
    /// An IPv6 address has no brackets.
    pub host: String,
    pub port: u16,
    pub user: Option<String>,
    password: Option<String>,
    /// How long it may be silent before an attempt fails.
    pub timeout: Duration,
}

impl Server {
    /// Reads the keys `user`, `password` and `timeout` too. An account may stand in either place.
    pub fn read(address: &Address, settings: &Settings<'_>, usual_port: u16) -> Result<Self> {
        let (scheme, rest) = address.text().split_once("://").unwrap_or_default();
        let authority = rest.split(['/', '?']).next().unwrap_or_default();
        let url = url::Url::parse(&format!("any://{authority}")).ok();
        let Some(url) = url.filter(|own| own.host_str().is_some_and(|host| !host.is_empty()))
        else {
            return Err(Error::usage(format!(
                "the address must begin with {scheme}://HOST or {scheme}://HOST:PORT"
            ))
            .with_help("a password with signs such as `/` is best given as `password`"));
        };
        let password = settings.secret("password")?.map(|own| own.expose().to_owned());
        let server = Self {
            host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: url.port().unwrap_or(usual_port),
            user: settings
                .text("user")?
                .or(Some(percent_decoded(url.username())).filter(|own| !own.is_empty())),
            password: password.or(url.password().map(percent_decoded)),
            timeout: settings.time_limit("timeout", Duration::from_secs(60))?,
        };
        // It would end one command of a protocol, and begin another.
        match server.user.iter().chain(&server.password).any(|own| own.contains(char::is_control)) {
            true => Err(Error::usage("a user or a password cannot hold a line break")),
            false => Ok(server),
        }
    }

    pub fn password(&self) -> Option<&str> {
        self.password.as_deref()
    }

    /// A failure that is worth another try. `action` completes "cannot …". It is one line, and
    /// without the password even if the server has echoed that.
    pub fn failure(&self, action: impl Display, cause: impl Display) -> Error {
        let mut cause = cause.to_string();
        if let Some(password) = self.password().filter(|own| !own.is_empty()) {
            cause = cause.replace(password, "…");
        }
        let message = format!("cannot {action} at {}:{}: {}", self.host, self.port, cause.trim());
        Error::new(ErrorKind::Io, printable(&message))
    }
}

/// What follows the host in a URL, as it is written: from its `/` on, or nothing.
pub(crate) fn path_of(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.find(['/', '?']).map_or("", |at| &rest[at..])
}
