//! Connections to PostgreSQL: the URL, TLS, timeouts and errors.

use std::error::Error as _;
use std::time::Duration;

use deadpool_postgres::{Client, Manager, Pool, PoolError};
use tokio_postgres::config::SslMode;
use tokio_postgres::{Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::adapter::remote::{Server, path_of, runtime};
use crate::adapter::settings::percent_decoded;
use crate::adapter::{Address, Settings, tls};
use crate::error::{Error, Result, printable};

const MOST_CONNECTIONS: usize = 8;
/// Values come as text, whose spelling must not depend on the server's configuration.
const OPTIONS: &str =
    "-c DateStyle=ISO -c IntervalStyle=iso_8601 -c bytea_output=hex -c extra_float_digits=3";

pub(in super::super) struct Postgres {
    server: Server,
    pool: Pool,
}

/// All that it takes to connect.
#[derive(Clone)]
pub(super) struct Login {
    pub server: Server,
    pub config: Config,
    /// The session's settings.
    pub options: String,
    tls: Option<MakeRustlsConnect>,
}

pub(super) enum Fault {
    Silence,
    Server(tokio_postgres::Error),
}

impl Login {
    pub fn read(address: &Address, settings: &Settings<'_>) -> Result<Self> {
        let server = Server::read(address, settings, 5432)?;
        let user = server.user.as_deref().ok_or_else(|| {
            Error::usage("PostgreSQL needs a user, as in postgres://USER@HOST/DATABASE")
        })?;
        let mut config = Config::new();
        config.host(&server.host).port(server.port).user(user);
        config.application_name("xsluice").keepalives_idle(Duration::from_secs(60));
        server.password().into_iter().for_each(|password| _ = config.password(password));
        let rest = path_of(address.text());
        let (name, query) = rest.split_once('?').unwrap_or((rest, ""));
        if let Some(name) = name.strip_prefix('/').filter(|own| !own.is_empty()) {
            config.dbname(percent_decoded(name));
        }
        let (mut is_plain, mut roots) = (false, None);
        for pair in query.split('&').filter(|own| !own.is_empty()) {
            match pair.split_once('=').unwrap_or_default() {
                ("sslmode", "disable") => is_plain = true,
                ("sslmode", "require" | "verify-ca" | "verify-full") => is_plain = false,
                ("sslmode", _) => {
                    let message = "`sslmode` must be disable, require, verify-ca or verify-full";
                    return Err(
                        Error::usage(message).with_help("TLS never falls back to plain text")
                    );
                }
                ("sslrootcert", path) => {
                    roots = Some(percent_decoded(path)).filter(|own| own != "system");
                }
                ("application_name", name) => _ = config.application_name(percent_decoded(name)),
                _ => {
                    let known = "`sslmode`, `sslrootcert` and `application_name`";
                    return Err(Error::usage(format!("the URL's query can have only {known}")));
                }
            }
        }
        config.ssl_mode(if is_plain { SslMode::Disable } else { SslMode::Require });
        let trust = || match roots {
            Some(path) if path.is_empty() => {
                Err(Error::usage("`sslrootcert` must be a path, and is empty"))
            }
            Some(path) => {
                let roots = settings.path_to(&path).and_then(|path| tls::roots(&path));
                tls::client_trusting(Some(roots.map_err(Error::of_configuration)?))
            }
            None => tls::client(settings),
        };
        let tls =
            (!is_plain).then(trust).transpose()?.map(|own| MakeRustlsConnect::new((*own).clone()));
        Ok(Self { server, config, options: OPTIONS.to_owned(), tls })
    }

    pub fn pool(self) -> Result<Postgres> {
        self.pool_by(|config, tls| match tls {
            Some(tls) => Manager::new(config, tls),
            None => Manager::new(config, NoTls),
        })
    }

    pub fn pool_by(
        self,
        manager: impl FnOnce(Config, Option<MakeRustlsConnect>) -> Manager,
    ) -> Result<Postgres> {
        let Self { server, mut config, options, tls } = self;
        // What is no longer waited for must not go on, and commit behind its retry.
        let most = server.timeout.as_millis().clamp(1, i32::MAX as u128);
        config.options(format!("{options} -c statement_timeout={most}"));
        let pool = Pool::builder(manager(config, tls)).max_size(MOST_CONNECTIONS).build();
        Ok(Postgres {
            server,
            pool: pool.map_err(|error| Error::usage(printable(&error.to_string())))?,
        })
    }
}

impl Postgres {
    pub fn new(address: &Address, settings: &Settings<'_>) -> Result<Self> {
        Login::read(address, settings)?.pool()
    }

    /// Lends a connection, which is closed after a fault. `action` completes "cannot …".
    pub(super) fn with<T>(
        &self,
        action: &str,
        work: impl AsyncFnOnce(&mut Client) -> Result<T, Fault>,
    ) -> Result<T> {
        runtime().block_on(async {
            let mut client = self.connect().await?;
            work(&mut client).await.map_err(|fault| self.discard(client, action, &fault))
        })
    }

    pub(super) async fn connect(&self) -> Result<Client> {
        let cause = match tokio::time::timeout(self.server.timeout, self.pool.get()).await {
            Ok(Ok(client)) => return Ok(client),
            Ok(Err(PoolError::Backend(own))) => Fault::Server(own).cause(),
            Ok(Err(other)) => other.to_string(),
            Err(_) => Fault::Silence.cause(),
        };
        Err(self.server.failure("connect to PostgreSQL", cause))
    }

    /// Closes a connection that has had a fault.
    pub(super) fn discard(&self, client: Client, action: &str, fault: &Fault) -> Error {
        drop(Client::take(client));
        self.server.failure(action, fault.cause())
    }

    pub(super) fn close_idle(&self) {
        self.pool.retain(|_, _| false);
    }

    /// Every wait for the server goes through here.
    pub(super) async fn soon<T>(
        &self,
        answer: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Fault> {
        let answer = tokio::time::timeout(self.server.timeout, answer).await;
        answer.map_err(|_| Fault::Silence)?.map_err(Fault::Server)
    }
}

impl Fault {
    /// Whether its SQLSTATE begins with one of these.
    pub fn is_of(&self, classes: &[&str]) -> bool {
        let Self::Server(error) = self else { return false };
        error.code().is_some_and(|own| classes.iter().any(|class| own.code().starts_with(class)))
    }

    pub fn is_from(&self, routines: &[&str]) -> bool {
        let Self::Server(error) = self else { return false };
        error.as_db_error().and_then(|own| own.routine()).is_some_and(|own| routines.contains(&own))
    }

    pub fn cause(&self) -> String {
        let Self::Server(error) = self else { return "no answer within `timeout`".into() };
        match (error.as_db_error(), error.source()) {
            (Some(said), _) => {
                let parts = [said.message()].into_iter().chain(said.detail());
                Vec::from_iter(parts).join(": ")
            }
            (None, Some(source)) => format!("{error}: {source}"),
            (None, None) => error.to_string(),
        }
    }
}
