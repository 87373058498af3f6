//! Transports, behind one contract for receiving and one for sending.
//!
//! An adapter only moves bytes. Storing, routing, retrying and counting are the host's.
//!
//! A host has the built-in adapters without being told. Name one, such as [`FileAdapter`], to use
//! its receiver or sender without a host, or to wrap it in an adapter of your own, which
//! [`Loader::adapter`](crate::host::Loader::adapter) puts in its place.

pub mod conformance;
mod destination;
mod file;
pub(crate) mod http;
mod poll;
mod receive;
#[cfg(feature = "remote")]
// No transport uses all of it.
#[cfg_attr(not(feature = "full"), allow(dead_code, unused_imports))]
pub(crate) mod remote;
mod rows;
mod send;
mod settings;
mod tls;

#[cfg(feature = "ftp")]
mod ftp;
#[cfg(feature = "s3")]
mod s3;
#[cfg(feature = "sftp")]
mod sftp;
#[cfg(feature = "ftp")]
pub use ftp::FtpAdapter;
#[cfg(feature = "s3")]
pub(crate) use s3::BucketVault;
#[cfg(feature = "s3")]
pub use s3::S3Adapter;
#[cfg(feature = "sftp")]
pub use sftp::SftpAdapter;

#[cfg(feature = "amqp")]
mod amqp;
#[cfg(feature = "mail")]
mod mail;
#[cfg(feature = "amqp")]
pub use amqp::AmqpAdapter;
#[cfg(feature = "mail")]
pub use mail::{Pop3Adapter, SmtpAdapter};

#[cfg(any(feature = "postgres", feature = "sqlite"))]
mod sql;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub use sql::SqlAdapter;
#[cfg(feature = "postgres")]
pub(crate) use sql::{PostgresLookup, StoreServer};

pub(crate) use destination::Destination;
pub use file::FileAdapter;
pub use http::HttpAdapter;
pub use poll::{Claim, InPlace, Listed, Polled, Signal, Source};
pub use receive::{Arrival, Identity, Intake, Receipt, Receiver, Reply, ReplyTo, Running, Verdict};
pub use rows::{Field, Rows};
pub use send::{AddressKind, Appetite, Attempt, Outgoing, Sender, Sent, Ticket};
pub(crate) use settings::Entry;
pub use settings::{Address, Secret, Settings};

use crate::error::Result;

/// Carries `BTS.HopCount` through a transport that has headers.
const HOPS_HEADER: &str = "xsluice-hops";

/// A transport, which makes receivers and senders for the addresses that it knows.
///
/// Making one reads its settings and the files that they name. It connects to nothing and creates
/// nothing, so that a configuration can be checked anywhere.
pub trait Adapter: Send + Sync {
    /// Such as `FILE`: the value of `BTS.InboundTransportType`.
    fn name(&self) -> &str;

    /// The URL schemes of its addresses, in lower case. An address without one is a `file`.
    fn schemes(&self) -> &[&str];

    /// The receiver of a location's `from`. Keys that nobody takes from `settings` are errors.
    fn receiver(&self, from: &Address, settings: &Settings<'_>) -> Result<Box<dyn Receiver>>;

    /// The sender of a port's `to`, in which placeholders may follow a fixed beginning.
    fn sender(&self, to: &Address, settings: &Settings<'_>) -> Result<Box<dyn Sender>>;
}

/// The adapters that this build has.
pub(crate) fn built_in(disk: &crate::disk::Disk) -> Vec<std::sync::Arc<dyn Adapter>> {
    vec![
        std::sync::Arc::new(FileAdapter::on(disk.clone())),
        std::sync::Arc::new(HttpAdapter),
        #[cfg(feature = "sftp")]
        std::sync::Arc::new(SftpAdapter),
        #[cfg(feature = "ftp")]
        std::sync::Arc::new(FtpAdapter),
        #[cfg(feature = "s3")]
        std::sync::Arc::new(S3Adapter),
        #[cfg(feature = "amqp")]
        std::sync::Arc::new(AmqpAdapter),
        #[cfg(feature = "mail")]
        std::sync::Arc::new(Pop3Adapter),
        #[cfg(feature = "mail")]
        std::sync::Arc::new(SmtpAdapter),
        #[cfg(any(feature = "postgres", feature = "sqlite"))]
        std::sync::Arc::new(SqlAdapter),
    ]
}

/// The feature that adds the adapter for a scheme.
pub(crate) fn feature_for(scheme: &str) -> Option<&'static str> {
    Some(match scheme {
        "sftp" => "sftp",
        "ftp" | "ftps" => "ftp",
        "s3" => "s3",
        "amqp" | "amqps" => "amqp",
        "postgres" | "postgresql" => "postgres",
        "sqlite" => "sqlite",
        "smtp" | "smtps" | "pop3" | "pop3s" => "mail",
        _ => return None,
    })
}

/// Bytes that are not UTF-8 are percent-encoded, which keeps such names and values apart.
fn as_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().copied().map(percent_encoding::percent_encode_byte));
    }
    text
}
