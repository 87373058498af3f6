//! Handing mail to a server, and what its answers mean.

use std::io;

use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{
    Certificate, CertificateStore, SmtpConnection, TlsParameters,
};
use lettre::transport::smtp::extension::ClientId;

use super::Security;
use super::compose::{Composer, Mail};
use crate::adapter::remote::Server;
use crate::adapter::remote::whole::NO_ANSWER;
use crate::adapter::remote::whole::Outlet;
use crate::adapter::tls::trusted;
use crate::adapter::{Address, AddressKind, Appetite, Outgoing, Sender, Sent, Settings};
use crate::error::{Error, ErrorKind, Result};

type SmtpError = lettre::transport::smtp::Error;

const ACTION: &str = "send mail";
/// The server wants a login, which is no fault of the message.
const LOGIN_REQUIRED: u16 = 530;
const TOO_LARGE: u16 = 552;

pub(super) struct SmtpSender {
    server: Server,
    security: Security,
    tls: Option<TlsParameters>,
    composer: Composer,
    outlet: Outlet<SmtpConnection>,
}

impl SmtpSender {
    pub fn new(to: &Address, settings: &Settings<'_>) -> Result<Self> {
        let (server, security) = super::server("to", to, settings, (25, 465))?;
        let tls = (security != Security::Never).then(|| tls(&server, settings)).transpose()?;
        let (composer, outlet) = (Composer::read(settings)?, Outlet::read(settings)?);
        Ok(Self { server, security, tls, composer, outlet })
    }

    /// No failure here blames the message, whatever its code.
    fn connect(&self) -> Result<SmtpConnection> {
        let (server, me) = (&self.server, ClientId::default());
        let failed = |error: SmtpError| self.failure("log in to the mail server", &error);
        let tls_if = |security| self.tls.as_ref().filter(|_| self.security == security);
        let (place, timeout) = ((&*server.host, server.port), Some(server.timeout));
        let connection =
            SmtpConnection::connect(place, timeout, &me, tls_if(Security::AtOnce), None);
        let mut connection = connection.map_err(failed)?;
        if let Some(tls) = tls_if(Security::AfterGreeting) {
            if !connection.can_starttls() {
                let cause = "the server offers no TLS, and only `tls = false` does without";
                return Err(server.failure(ACTION, cause));
            }
            connection.starttls(tls, &me).map_err(failed)?;
        }
        if let Some((user, password)) = server.user.clone().zip(server.password()) {
            let credentials = Credentials::new(user, password.to_owned());
            connection.auth(&[Mechanism::Plain, Mechanism::Login], &credentials).map_err(failed)?;
        }
        Ok(connection)
    }

    fn failure(&self, action: &str, error: &SmtpError) -> Error {
        let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref::<io::Error>());
        match cause.map(io::Error::kind) {
            Some(io::ErrorKind::WouldBlock) => self.server.failure(action, NO_ANSWER),
            _ => self.server.failure(action, error),
        }
    }

    fn refusal(&self, error: &SmtpError) -> Error {
        let failure = self.failure(ACTION, error);
        match error.status().map(u16::from) {
            Some(LOGIN_REQUIRED) => failure,
            Some(TOO_LARGE) => failure.with_kind(ErrorKind::Limit),
            _ if error.is_permanent() || error.is_client() => failure.with_kind(ErrorKind::Record),
            _ => failure,
        }
    }
}

impl Sender for SmtpSender {
    fn address_kind(&self) -> AddressKind {
        AddressKind::Url
    }

    fn appetite(&self) -> Appetite {
        self.outlet.appetite()
    }

    fn needs(&self) -> Vec<&str> {
        self.composer.properties()
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<Sent> {
        let Mail { envelope, head, content } = self.composer.compose(outgoing)?;
        let mail = self.outlet.load(&content, head)?;
        let idle = self.outlet.idle().and_then(|mut own| own.test_connected().then_some(own));
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        connection.send(&envelope, &mail).map_err(|error| self.refusal(&error))?;
        self.outlet.keep(connection);
        Ok(Sent::Delivered(None))
    }
}

/// Trusts the certificates in `ca`, or else those that the system does.
fn tls(server: &Server, settings: &Settings<'_>) -> Result<TlsParameters> {
    let unusable = |error| Error::usage(format!("TLS cannot be set up: {error}"));
    let mut builder = TlsParameters::builder(server.host.clone());
    for certificate in trusted(settings)?.into_iter().flatten() {
        let certificate = Certificate::from_der(certificate.to_vec()).map_err(unusable)?;
        builder =
            builder.certificate_store(CertificateStore::None).add_root_certificate(certificate);
    }
    builder.build_rustls().map_err(unusable)
}
