//! TLS for HTTP's server and client.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use tokio_rustls::TlsAcceptor;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::adapter::Settings;
use crate::adapter::tls::{certificates, provider, trusted, unreadable};
use crate::error::Result;

/// A location's `certificate` and `key`, which it has if and only if it `is_secure`.
pub(super) fn acceptor(settings: &Settings<'_>, is_secure: bool) -> Result<Option<TlsAcceptor>> {
    let (chain, key) = match (settings.path("certificate")?, settings.path("key")?) {
        (None, None) if !is_secure => return Ok(None),
        (Some(chain), Some(key)) if is_secure => (chain, key),
        _ if is_secure => {
            return Err(settings.mistake("from", "https needs a `certificate` and a `key`"));
        }
        _ => return Err(settings.mistake("from", "a `certificate` or a `key` needs https")),
    };
    let chain = certificates(&chain).map_err(|error| settings.blame("certificate", error))?;
    let key = PrivateKeyDer::from_pem_file(&key).map_err(|error| {
        settings.blame("key", unreadable(&key, "an unencrypted private key", error))
    })?;
    let mut config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| {
            settings.mistake("key", format!("the key and the certificate do not fit: {error}"))
        })?;
    config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
    Ok(Some(Arc::new(config).into()))
}

/// Trusts the certificates in `ca`, or else those that the system does.
pub(super) fn client(settings: &Settings<'_>) -> Result<TlsConfig> {
    let roots = trusted(settings)?.map_or(RootCerts::PlatformVerifier, |all| {
        let all: Vec<_> = all.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
        RootCerts::new_with_certs(&all)
    });
    let builder = TlsConfig::builder().root_certs(roots);
    Ok(builder.unversioned_rustls_crypto_provider(provider()).build())
}
