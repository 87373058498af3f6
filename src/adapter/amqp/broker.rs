//! Connecting to a broker, and waiting for its answers.

use std::io;
use std::sync::Arc;

use lapin::tcp::RustlsConnector;
use lapin::types::ShortString;
use lapin::uri::{AMQPUri, AMQPUserInfo};
use lapin::{AsyncTcpStream, Channel, Connection, ConnectionProperties};
use rustls::ClientConfig;

use crate::adapter::remote::whole::NO_ANSWER;
use crate::adapter::remote::{Server, path_of, runtime};
use crate::adapter::settings::percent_decoded;
use crate::adapter::{Address, Settings, tls};
use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct Broker {
    pub server: Server,
    pub vhost: String,
    tls: Option<Arc<ClientConfig>>,
}

pub(super) struct Link {
    pub channel: Channel,
    pub connection: Connection,
}

impl Broker {
    /// `key` is the one that has the address.
    pub fn read(key: &str, address: &Address, settings: &Settings<'_>) -> Result<Self> {
        let is_secure = address.scheme() == "amqps";
        let server = Server::read(address, settings, if is_secure { 5671 } else { 5672 })?;
        let path = path_of(address.text());
        let path = path.strip_prefix('/').unwrap_or(path);
        if path.contains(['/', '?', '{']) {
            let error = Error::usage("only a virtual host may follow the broker in its address");
            let help = "a queue is given as `queue`, and a `/` in a virtual host as `%2F`";
            return Err(settings.blame(key, error.with_help(help)));
        }
        let vhost = percent_decoded(if path.is_empty() { "/" } else { path });
        let tls = is_secure.then(|| tls::client(settings)).transpose()?;
        Ok(Self { server, vhost, tls })
    }

    pub fn connect(&self) -> Result<Link> {
        let Server { host, port, user, timeout, .. } = self.server.clone();
        let mut uri = AMQPUri { vhost: self.vhost.clone(), ..AMQPUri::default() };
        uri.authority.userinfo = AMQPUserInfo {
            username: user.unwrap_or("guest".into()),
            password: self.server.password().unwrap_or("guest").into(),
        };
        // A broker that misses two of these counts as gone.
        uri.query.heartbeat = Some((timeout.as_secs() / 2).clamp(1, 60) as u16);
        let tls = self.tls.clone();
        self.wait("log in to the broker", async move {
            let properties = ConnectionProperties::default().with_connection_name("xsluice".into());
            let connection = Connection::connector(
                uri,
                lapin::runtime::default_runtime()?,
                async move |_, reactor| {
                    let (host, tls) = (host.clone(), tls.clone());
                    // The library calls this on a thread of its own, outside the runtime.
                    let open = runtime().spawn(async move {
                        let open = async {
                            let place = reactor.to_socket_addrs((host.clone(), port));
                            let stream = AsyncTcpStream::connect(&reactor, place).await?;
                            match tls.map(RustlsConnector::from) {
                                Some(tls) => stream.into_rustls(&tls, &host).await,
                                None => Ok(stream),
                            }
                        };
                        tokio::time::timeout(timeout, open).await?
                    });
                    Ok(open.await.map_err(io::Error::other)??)
                },
                properties,
            )
            .await?;
            Ok(Link { channel: connection.create_channel().await?, connection })
        })
    }

    /// `action` completes "cannot …".
    pub fn wait<T>(&self, action: &str, call: impl Future<Output = lapin::Result<T>>) -> Result<T> {
        self.in_time(call).map_err(|error| self.failure(action, &error))
    }

    pub fn in_time<T>(&self, call: impl Future<Output = lapin::Result<T>>) -> lapin::Result<T> {
        let answer =
            runtime().block_on(async { tokio::time::timeout(self.server.timeout, call).await });
        answer.unwrap_or_else(|_| Err(io::Error::other(NO_ANSWER).into()))
    }

    pub fn failure(&self, action: &str, error: &lapin::Error) -> Error {
        match error.kind() {
            lapin::ErrorKind::IOError(cause) => self.server.failure(action, cause),
            lapin::ErrorKind::ProtocolError(cause) => {
                self.server.failure(action, cause.get_message())
            }
            lapin::ErrorKind::ParsingError(_) => self.server.failure(
                action,
                "it has sent what is not valid AMQP, such as a correlation-id, a message-id or a header's name that is not UTF-8",
            ),
            lapin::ErrorKind::InvalidChannelState(..)
            | lapin::ErrorKind::InvalidConnectionState(_) => {
                self.server.failure(action, "the connection has been closed")
            }
            _ => self.server.failure(action, error),
        }
    }
}

/// The name of a queue, an exchange or a header, or a routing key.
pub(super) fn short(text: &str) -> Result<ShortString> {
    ShortString::try_new(text)
        .map_err(|_| Error::usage("a name or a routing key has at most 255 bytes, and no NUL"))
}
