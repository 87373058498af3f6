//! Certificates, read when the configuration is, and whom a client trusts.

use std::path::Path;
use std::sync::Arc;

#[cfg(feature = "remote")]
use rustls::ClientConfig;
use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};

use super::Settings;
use crate::error::{Error, Result};

type Certificates = Vec<CertificateDer<'static>>;

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Trusts the certificates in the key `ca`, or else those that the system does.
#[cfg(feature = "remote")]
#[cfg_attr(not(feature = "full"), allow(dead_code))]
pub(super) fn client(settings: &Settings<'_>) -> Result<Arc<ClientConfig>> {
    client_trusting(trusted(settings)?)
}

/// Trusts only `certificates`, or without them those that the system does.
#[cfg(feature = "remote")]
pub(super) fn client_trusting(certificates: Option<Certificates>) -> Result<Arc<ClientConfig>> {
    use rustls_platform_verifier::BuilderVerifierExt;

    let unusable = |error| Error::usage(format!("TLS cannot be set up: {error}"));
    let builder = ClientConfig::builder_with_provider(provider());
    let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
    let builder = match certificates {
        Some(certificates) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates);
            builder.with_root_certificates(roots)
        }
        None => builder.with_platform_verifier().map_err(unusable)?,
    };
    Ok(Arc::new(builder.with_no_client_auth()))
}

/// The certificates in `ca`, if that is given.
pub(super) fn trusted(settings: &Settings<'_>) -> Result<Option<Certificates>> {
    let Some(path) = settings.path("ca")? else { return Ok(None) };
    roots(&path).map(Some).map_err(|error| settings.blame("ca", error))
}

/// The certificates in a file, of which at least one can be a root.
pub(super) fn roots(path: &Path) -> Result<Certificates> {
    let all = certificates(path)?;
    if RootCertStore::empty().add_parsable_certificates(all.iter().cloned()).0 == 0 {
        return Err(Error::usage(format!("{} has no certificate that is usable", path.display())));
    }
    Ok(all)
}

pub(super) fn certificates(path: &Path) -> Result<Certificates> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|all| if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) })
        .map_err(|error| unreadable(path, "a certificate", error))
}

/// The parser's own errors may quote the file.
pub(super) fn unreadable(path: &Path, wanted: &str, error: pem::Error) -> Error {
    match error {
        pem::Error::Io(error) => Error::io(format_args!("read {}", path.display()), error),
        _ => Error::usage(format!("{} does not hold {wanted} in PEM form", path.display())),
    }
}
