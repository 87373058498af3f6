//! Buckets of S3, and of the stores that speak its protocol.

mod session;
mod upload;
mod vault;

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{ClientOptions, RetryConfig};
use tokio::sync::Semaphore;
pub(crate) use vault::BucketVault;

use super::remote::folder::{self, Client, Done, Session};
use super::{Adapter, Address, Receiver, Sender, Settings, tls};
use crate::error::{Error, ErrorKind, Result, printable};

/// Takes objects from a bucket, and puts objects in one.
pub struct S3Adapter;

impl Adapter for S3Adapter {
    fn name(&self) -> &str {
        "S3"
    }

    fn schemes(&self) -> &[&str] {
        &["s3"]
    }

    fn receiver(&self, from: &Address, settings: &Settings<'_>) -> Result<Box<dyn Receiver>> {
        folder::receiver(self.name(), Bucket::read(from, settings)?, from, settings)
    }

    fn sender(&self, to: &Address, settings: &Settings<'_>) -> Result<Box<dyn Sender>> {
        folder::sender(Bucket::read(to, settings)?, to, settings)
    }
}

#[derive(Clone)]
struct Bucket {
    store: AmazonS3,
    /// For a request that the library can sign and not make.
    http: reqwest::Client,
    name: String,
    endpoint: Option<String>,
    /// For the parts that all of a port's uploads have under way.
    room: Arc<Semaphore>,
}

fn is_plain_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

impl Bucket {
    fn read(address: &Address, settings: &Settings<'_>) -> Result<Self> {
        let name = address.text().split('/').nth(2).filter(|name| is_plain_name(name));
        let name = name.ok_or_else(|| Error::usage("the address must begin with s3://BUCKET"))?;
        let region = settings.text("region")?.unwrap_or_else(|| "us-east-1".to_owned());
        if !is_plain_name(&region) {
            return Err(settings.blame("region", Error::usage("that is no region's name")));
        }
        // The host retries, at its own pace. This only bridges a closed connection or a busy server.
        let timeout = settings.time_limit("timeout", Duration::from_secs(60))?;
        let retry = RetryConfig { max_retries: 2, retry_timeout: timeout, ..Default::default() };
        let connector = Connector::new(settings, timeout)?;
        let http = connector.0.clone();
        let mut builder = with_credentials(AmazonS3Builder::new(), settings)?
            .with_bucket_name(name)
            .with_region(region)
            .with_retry(retry)
            .with_disable_bulk_delete(true)
            .with_http_connector(connector);
        let endpoint = endpoint(settings)?;
        if let Some(endpoint) = &endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        // TLS guards a body as well as its hash does.
        let is_plain = endpoint.as_ref().is_some_and(|it| it.starts_with("http:"));
        let store = builder.with_allow_http(is_plain).with_unsigned_payload(!is_plain).build();
        let store = store.map_err(|error| Error::usage(error.to_string()))?;
        let room = Arc::new(Semaphore::new(upload::PARTS_AT_ONCE as usize));
        Ok(Self { store, http, name: name.to_owned(), endpoint, room })
    }
}

fn endpoint(settings: &Settings<'_>) -> Result<Option<String>> {
    let Some(text) = settings.text("endpoint")? else { return Ok(None) };
    let url = url::Url::parse(&text).ok().filter(|url| {
        let is_bare =
            url.username().is_empty() && url.password().is_none() && url.query().is_none();
        is_bare && matches!(url.scheme(), "http" | "https")
    });
    let mistake = || Error::usage("`endpoint` must be like https://HOST or http://HOST:PORT");
    let url = url.ok_or_else(|| settings.blame("endpoint", mistake()))?;
    Ok(Some(url.as_str().trim_end_matches('/').to_owned()))
}

/// Given none, the library would ask the cloud's metadata service. That must be asked for.
fn with_credentials(builder: AmazonS3Builder, settings: &Settings<'_>) -> Result<AmazonS3Builder> {
    let mut texts = [None, None, None];
    for (key, text) in ["access-key", "secret-key", "session-token"].into_iter().zip(&mut texts) {
        *text = settings.secret(key)?.map(|secret| secret.expose().to_owned());
        // They go into headers.
        if text.as_ref().is_some_and(|it| it.is_empty() || it.contains(char::is_control)) {
            let message = format!("`{key}` is empty, or holds a line break");
            return Err(settings.blame(key, Error::usage(message)));
        }
    }
    match (texts, settings.flag("machine-role")?.unwrap_or(false)) {
        ([Some(id), Some(secret), token], false) => {
            let builder = builder.with_access_key_id(id).with_secret_access_key(secret);
            Ok(token.into_iter().fold(builder, AmazonS3Builder::with_token))
        }
        ([None, None, None], true) => Ok(builder),
        _ => Err(Error::usage(
            "S3 needs either `access-key` and `secret-key`, or `machine-role = true`",
        )),
    }
}

/// Gives the library a client that trusts `ca`, and goes nowhere but where it is sent.
#[derive(Debug)]
struct Connector(reqwest::Client);

impl Connector {
    fn new(settings: &Settings<'_>, timeout: Duration) -> Result<Self> {
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(Arc::unwrap_or_clone(tls::client(settings)?))
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .connect_timeout(timeout)
            .read_timeout(timeout)
            .build();
        client.map(Self).map_err(|error| Error::usage(format!("HTTP cannot be set up: {error}")))
    }
}

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

impl Client for Bucket {
    fn origin(&self) -> String {
        match &self.endpoint {
            Some(endpoint) => format!("{endpoint}/{}", self.name),
            None => format!("s3://{}", self.name),
        }
    }

    fn writes_whole(&self) -> bool {
        true
    }

    fn connect(&self) -> Done<Box<dyn Session>> {
        Ok(Box::new(self.clone()))
    }

    fn failure(&self, action: &str, cause: &str) -> Error {
        let message = format!("cannot {action} at {}: {cause}", self.origin());
        Error::new(ErrorKind::Io, printable(&message))
    }
}
