//! Folders on an FTP server, with or without TLS.

mod session;

use std::io;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use rustls::ClientConfig;
use suppaftp::types::FileType;
use suppaftp::{FtpError, Mode, RustlsConnector, RustlsFtpStream};

use super::remote::Server;
use super::remote::folder::{self, Client, Done, Fault, Session};
use super::{Adapter, Address, Receiver, Sender, Settings, tls};
use crate::error::{Error, Result};

/// Takes files from an FTP or FTPS server, and puts files on one.
pub struct FtpAdapter;

impl Adapter for FtpAdapter {
    fn name(&self) -> &str {
        "FTP"
    }

    fn schemes(&self) -> &[&str] {
        &["ftp", "ftps"]
    }

    fn receiver(&self, from: &Address, settings: &Settings<'_>) -> Result<Box<dyn Receiver>> {
        folder::receiver(self.name(), Login::read(from, settings)?, from, settings)
    }

    fn sender(&self, to: &Address, settings: &Settings<'_>) -> Result<Box<dyn Sender>> {
        folder::sender(Login::read(to, settings)?, to, settings)
    }
}

struct Login {
    server: Server,
    tls: Option<Arc<ClientConfig>>,
    /// Whether TLS starts with the connection, and not with `AUTH TLS`.
    is_implicit: bool,
}

impl Login {
    fn read(address: &Address, settings: &Settings<'_>) -> Result<Self> {
        let is_secure = address.scheme() == "ftps";
        let is_implicit = settings.flag("implicit")?.unwrap_or(false);
        if !is_secure && (is_implicit || settings.path("ca")?.is_some()) {
            return Err(Error::usage("`implicit` and `ca` need ftps://"));
        }
        let server = Server::read(address, settings, if is_implicit { 990 } else { 21 })?;
        Ok(Self { server, tls: is_secure.then(|| tls::client(settings)).transpose()?, is_implicit })
    }

    fn user(&self) -> &str {
        self.server.user.as_deref().unwrap_or("anonymous")
    }

    fn greet(&self, socket: TcpStream) -> Done<RustlsFtpStream> {
        let Some(tls) = &self.tls else { return Ok(RustlsFtpStream::connect_with_stream(socket)?) };
        // A data connection must resume the TLS session of its own control connection.
        let mut tls = ClientConfig::clone(tls);
        tls.resumption = Default::default();
        let (tls, host) = (RustlsConnector::from(Arc::new(tls)), &self.server.host);
        if self.is_implicit {
            return session::implicit(socket, tls, host);
        }
        Ok(RustlsFtpStream::connect_with_stream(socket)?.into_secure(tls, host)?)
    }
}

fn dial(address: SocketAddr, timeout: Duration) -> io::Result<TcpStream> {
    let socket = TcpStream::connect_timeout(&address, timeout)?;
    socket.set_read_timeout(Some(timeout))?;
    socket.set_write_timeout(Some(timeout))?;
    socket.set_nodelay(true)?;
    Ok(socket)
}

impl Client for Login {
    fn origin(&self) -> String {
        // Without the `s`, so that what has been received is still known after a move to TLS.
        format!("ftp://{}@{}:{}", self.user(), self.server.host, self.server.port)
    }

    fn guards_names(&self) -> bool {
        false
    }

    fn connect(&self) -> Done<Box<dyn Session>> {
        let Server { ref host, port, timeout, .. } = self.server;
        let mut socket = Err(io::Error::other("the host has no address"));
        for address in (host.as_str(), port).to_socket_addrs()? {
            socket = socket.or_else(|_| dial(address, timeout));
        }
        let socket = socket?;
        let peer = socket.peer_addr()?;
        // The address in a server's answer is ignored: it could be a private one, or another's.
        let mut ftp = self.greet(socket)?.passive_stream_builder(move |told| {
            dial(SocketAddr::new(peer.ip(), told.port()), timeout)
                .map_err(FtpError::ConnectionError)
        });
        if peer.is_ipv6() {
            ftp.set_mode(Mode::ExtendedPassive);
        }
        let login = ftp.login(self.user(), self.server.password().unwrap_or("anonymous@"));
        login.map_err(|error| match error.into() {
            Fault::Refused(cause) => {
                Fault::Broken(format!("the login of `{}` is refused: {cause}", self.user()))
            }
            broken => broken,
        })?;
        ftp.transfer_type(FileType::Binary)?;
        Ok(Box::new(session::Ftp::new(ftp)?))
    }

    fn failure(&self, action: &str, cause: &str) -> Error {
        self.server.failure(action, cause)
    }
}
