//! `store`, and for a shared one `bodies` and `lease`.

use std::sync::Arc;
use std::time::Duration;

use crate::adapter::{Address, Entry, Settings};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::messagebox::StoreAddress;
use crate::messagebox::shared::{Server, SharedStore};
use crate::messagebox::vault::{Folder, Vault};

const USUAL_LEASE: Duration = Duration::from_secs(15);
const LEASES: std::ops::RangeInclusive<Duration> =
    Duration::from_secs(1)..=Duration::from_secs(3600);

pub(super) fn store_of(top: &Settings<'_>) -> Result<StoreAddress> {
    let Some(entry) = top.entry("store") else { return embedded(top, top.path_to("state")?) };
    let (address, keys) = address_and_keys(&entry)?;
    if address.scheme() == "file" {
        return embedded(top, address.text().into());
    }
    let server = server(&address, &keys).map_err(|error| entry.blame(error))?;
    let need =
        "a store in PostgreSQL needs `bodies`: a folder that all hosts share, or s3://BUCKET";
    let entry = top.required("bodies", need)?;
    let (address, keys) = address_and_keys(&entry)?;
    let bodies = vault(&address, &keys).map_err(|error| entry.blame(error))?;
    let term = top.duration("lease")?.unwrap_or(USUAL_LEASE);
    if !LEASES.contains(&term) {
        return Err(top.blame("lease", Error::usage("`lease` must be from 1s to 1h")));
    }
    Ok(StoreAddress::Shared(SharedStore { server, bodies, term }))
}

fn embedded(top: &Settings<'_>, folder: std::path::PathBuf) -> Result<StoreAddress> {
    match top.entry("bodies").or(top.entry("lease")) {
        None => Ok(StoreAddress::Folder(folder)),
        Some(entry) => Err(entry.blame_key(Error::usage(format!(
            "`{}` is for a `store` at postgres://, and this one is a folder",
            entry.key
        )))),
    }
}

/// It is an address alone, or a table with `address` and further keys.
fn address_and_keys<'a>(entry: &Entry<'a>) -> Result<(Address, Settings<'a>)> {
    if !entry.is_table() {
        return Ok((entry.address()?, entry.empty_table()));
    }
    let keys = entry.table()?;
    Ok((keys.required("address", "`address` is missing")?.address()?, keys))
}

#[cfg_attr(not(feature = "postgres"), expect(unused_variables))]
fn server(address: &Address, keys: &Settings<'_>) -> Result<Arc<dyn Server>> {
    match address.scheme() {
        #[cfg(feature = "postgres")]
        "postgres" | "postgresql" => Ok(Arc::new(crate::adapter::StoreServer::new(address, keys)?)),
        scheme => Err(lacking("store", scheme, "postgres")),
    }
}

#[cfg_attr(not(feature = "s3"), expect(unused_variables))]
fn vault(address: &Address, keys: &Settings<'_>) -> Result<Arc<dyn Vault>> {
    match address.scheme() {
        "file" => Ok(Arc::new(Folder { disk: Disk::default(), path: address.text().into() })),
        #[cfg(feature = "s3")]
        "s3" if !keys.entries().is_empty() => {
            Ok(Arc::new(crate::adapter::BucketVault::new(address, keys)?))
        }
        #[cfg(feature = "s3")]
        "s3" => {
            let read = |keys: &Settings<'_>| crate::adapter::BucketVault::new(address, keys);
            let vault =
                Settings::read("the environment", &keys_of_environment(), keys.base(), read);
            let help = "set the AWS_ variables, or write bodies = { address = \"s3://…\", access-key = …, secret-key = … }";
            Ok(Arc::new(vault.map_err(|error| error.without_place().with_help(help))?))
        }
        scheme => Err(lacking("bodies", scheme, "s3")),
    }
}

/// A bucket's keys, from the variables that AWS's own tools read.
#[cfg(feature = "s3")]
fn keys_of_environment() -> String {
    let variables = [
        ("access-key", "AWS_ACCESS_KEY_ID"),
        ("secret-key", "AWS_SECRET_ACCESS_KEY"),
        ("session-token", "AWS_SESSION_TOKEN"),
        ("region", "AWS_REGION"),
        ("endpoint", "AWS_ENDPOINT_URL"),
    ];
    let set = variables
        .iter()
        .filter(|(_, name)| std::env::var_os(name).is_some_and(|own| !own.is_empty()));
    set.map(|(key, name)| format!("{key} = '${{{name}}}'\n")).collect()
}

fn lacking(what: &str, scheme: &str, feature: &str) -> Error {
    let error = Error::usage(format!("this build keeps no {what} at {scheme}://"));
    error.with_help(match crate::adapter::feature_for(scheme) == Some(feature) {
        true => format!("build xsluice with `--features {feature}`, or `--features full` for all"),
        false => format!("name a folder, or an address at {feature}://"),
    })
}
