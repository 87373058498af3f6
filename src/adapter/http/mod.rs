//! HTTP and HTTPS, in both directions.

mod answer;
mod body;
mod connection;
mod context;
mod credentials;
mod location;
pub(super) mod media;
mod queue;
mod receiver;
mod sender;
mod server;
#[cfg(feature = "soap")]
mod soap;
#[cfg(test)]
mod tests;
mod tls;
mod upload;
mod url;

pub(crate) use answer::Answer;
use hyper::header::HeaderName;
pub(crate) use server::{Answering, Handler, Route, mount};

use super::{Adapter, Address, Receiver, Sender, Settings};
use crate::error::Result;

const HOPS: HeaderName = HeaderName::from_static(super::HOPS_HEADER);
const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
/// The default of `max-size`.
const MAX_SIZE: u64 = 64 << 30;
/// A body up to this size is kept in memory.
const SMALL: usize = 256 << 10;

/// Receives posts at `http://` and `https://` addresses, and sends to them.
///
/// ```
/// use xsluice::adapter::{Adapter, HttpAdapter, Settings};
///
/// let toml = "from = 'http://127.0.0.1:8080/orders'\ntwo-way = true";
/// let receiver = Settings::read("app.toml", toml, ".".as_ref(), |settings| {
///     HttpAdapter::default().receiver(&settings.address("from")?.unwrap(), settings)
/// })?;
/// assert!(receiver.is_two_way());
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct HttpAdapter;

impl Adapter for HttpAdapter {
    fn name(&self) -> &str {
        "HTTP"
    }

    fn schemes(&self) -> &[&str] {
        &["http", "https"]
    }

    fn receiver(&self, from: &Address, settings: &Settings<'_>) -> Result<Box<dyn Receiver>> {
        require_soap(settings)?;
        Ok(Box::new(receiver::HttpReceiver::new(from, settings)?))
    }

    fn sender(&self, to: &Address, settings: &Settings<'_>) -> Result<Box<dyn Sender>> {
        require_soap(settings)?;
        Ok(Box::new(sender::HttpSender::new(to, settings)?))
    }
}

/// Refuses the key `soap` in a build that cannot heed it.
fn require_soap(settings: &Settings<'_>) -> Result<()> {
    if cfg!(feature = "soap") || settings.entry("soap").is_none() {
        return Ok(());
    }
    Err(settings
        .mistake("soap", "this build has no SOAP")
        .with_help("build xsluice with `--features soap`, or `--features full` for all"))
}

fn header_name(settings: &Settings<'_>, name: &str) -> Result<HeaderName> {
    // It is not shown, since `Name: value` is the likely mistake.
    let message = "a header's name has only letters, digits and signs such as `-`";
    name.parse().map_err(|_| settings.mistake("headers", message))
}
