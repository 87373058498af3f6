//! A location's settings, and its start and stop.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use hyper::Uri;
use tokio_rustls::TlsAcceptor;

use super::context::Promotions;
use super::credentials::Credentials;
use super::location::{Location, Rules};
use super::queue::Queue;
use super::server::{Mount, Route, mount};
use super::{MAX_SIZE, tls, url};
use crate::adapter::{Address, Intake, Receiver, Running, Settings};
use crate::error::{Error, Result};

const IDLE_TIME: Duration = Duration::from_secs(60);
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const IDEMPOTENCY_TIME: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct HttpReceiver {
    uri: Uri,
    tls: Option<TlsAcceptor>,
    rules: Arc<Rules>,
}

impl HttpReceiver {
    pub fn new(from: &Address, settings: &Settings<'_>) -> Result<Self> {
        let uri = url::parse(from.text()).map_err(|error| settings.blame("from", error))?;
        if url::user_info(&uri).is_some() || from.text().contains(['?', '#']) {
            let message = "an address to listen at has a host, a port and a path, and no more";
            return Err(settings.mistake("from", message));
        }
        let reply_timeout = reply_timeout(settings)?;
        let rules = Rules {
            address: from.shown().to_owned(),
            credentials: credentials(&uri, settings)?,
            promotions: Promotions::read(settings)?,
            max_size: settings.size("max-size")?.unwrap_or(MAX_SIZE),
            idle_time: settings.time_limit("idle-time", IDLE_TIME)?,
            idempotency_time: settings.time_limit("idempotency-time", IDEMPOTENCY_TIME)?,
            reply_timeout,
            #[cfg(feature = "soap")]
            soap: super::soap::Service::read(settings, &uri, reply_timeout.is_some())?
                .map(Arc::new),
            folder: std::path::absolute(settings.base().join(".")).unwrap_or_default(),
        };
        let tls = tls::acceptor(settings, url::is_secure(&uri))?;
        Ok(Self { uri, tls, rules: Arc::new(rules) })
    }

    fn socket_address(&self) -> Result<SocketAddr> {
        let port = self.uri.port_u16().unwrap_or(if self.tls.is_some() { 443 } else { 80 });
        if let Some(ip) = url::ip(&self.uri) {
            return Ok((ip, port).into());
        }
        // The least, so that a reload finds the same socket in whatever order they come.
        (self.uri.host().unwrap_or(""), port)
            .to_socket_addrs()
            .and_then(|found| found.min().ok_or(std::io::ErrorKind::NotFound.into()))
            .map_err(|error| Error::io(format_args!("find {}", self.rules.address), error))
    }
}

fn credentials(uri: &Uri, settings: &Settings<'_>) -> Result<Option<Credentials>> {
    let is_loopback = url::ip(uri).is_some_and(|ip| ip.to_canonical().is_loopback());
    match (Credentials::read(settings)?, settings.flag("anonymous")?.unwrap_or(false)) {
        (Some(_), true) => {
            Err(settings.mistake("anonymous", "a location with credentials is not anonymous"))
        }
        (Some(credentials), _) if credentials.has_empty_password() => {
            Err(settings.mistake("password", "`password` is empty"))
        }
        (None, false) if !is_loopback => Err(settings
            .mistake("from", "it would listen beyond loopback without authentication")
            .with_help("give `bearer`, or `user` and `password`, or say `anonymous = true`")),
        (credentials, _) => Ok(credentials),
    }
}

fn reply_timeout(settings: &Settings<'_>) -> Result<Option<Duration>> {
    const KEY: &str = "reply-timeout";
    if settings.flag("two-way")?.unwrap_or(false) {
        return settings.time_limit(KEY, REPLY_TIMEOUT).map(Some);
    }
    match settings.duration(KEY)? {
        Some(_) => Err(settings.mistake(KEY, "`reply-timeout` needs `two-way = true`")),
        None => Ok(None),
    }
}

impl Receiver for HttpReceiver {
    fn properties(&self) -> Vec<String> {
        let names = self.rules.promotions.names().into_iter();
        #[cfg(feature = "soap")]
        let names = names.chain(self.rules.soap.iter().flat_map(|soap| soap.properties()));
        names.collect()
    }

    fn is_two_way(&self) -> bool {
        self.rules.reply_timeout.is_some()
    }

    fn may_overlap(&self) -> bool {
        true
    }

    fn start(&self, intake: Arc<dyn Intake>) -> Result<Running> {
        let (in_use, released) = mpsc::channel();
        let location = Arc::new(Location::new(Arc::clone(&self.rules), Queue::new(intake, in_use)));
        let route = Route {
            path: self.uri.path().to_owned(),
            tls: self.tls.clone(),
            idle_time: self.rules.idle_time,
            handler: location.clone(),
        };
        let mount = mount(self.socket_address()?, route)?;
        Ok(Box::new(Listening { serving: Some((location, mount)), released }))
    }
}

struct Listening {
    serving: Option<(Arc<Location>, Mount)>,
    /// Hangs up when the last request in hand has let go of the intake.
    released: mpsc::Receiver<()>,
}

impl Drop for Listening {
    fn drop(&mut self) {
        if let Some((location, _mount)) = self.serving.take() {
            location.close();
        }
        _ = self.released.recv();
    }
}
