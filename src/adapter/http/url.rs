//! The parts of an address.

use std::net::{IpAddr, Ipv4Addr};

use hyper::Uri;

use crate::error::{Error, Result};

/// No error shows `text`, which may hold secrets.
pub(super) fn parse(text: &str) -> Result<Uri> {
    let wrong = |why: &dyn std::fmt::Display| Error::usage(format!("not a usable URL: {why}"));
    let uri: Uri = text.parse().map_err(|error| {
        wrong(&error).with_help("spaces and other special characters must be percent-encoded")
    })?;
    if !matches!(uri.scheme_str(), Some("http" | "https")) {
        return Err(wrong(&"it must begin with http:// or https://"));
    }
    let host =
        uri.host().filter(|host| !host.is_empty()).ok_or_else(|| wrong(&"it has no host"))?;
    // The parser takes a port that it cannot read for none.
    if host_and_port(&uri) != host && uri.port_u16().is_none_or(|port| port == 0) {
        return Err(wrong(&"its port must be a number from 1 to 65535"));
    }
    Ok(uri)
}

fn host_and_port(uri: &Uri) -> &str {
    uri.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or("")
}

/// What stands before the host's `@`.
pub(super) fn user_info(uri: &Uri) -> Option<&str> {
    Some(uri.authority()?.as_str().rsplit_once('@')?.0)
}

/// Without its user, password and query.
pub(super) fn shown(uri: &Uri) -> String {
    let origin = uri.scheme_str().map(|scheme| format!("{scheme}://{}", host_and_port(uri)));
    origin.unwrap_or_default() + uri.path()
}

/// The host's address, if that is known without asking anybody.
pub(super) fn ip(uri: &Uri) -> Option<IpAddr> {
    match uri.host()?.trim_matches(['[', ']']) {
        name if name.eq_ignore_ascii_case("localhost") => Some(Ipv4Addr::LOCALHOST.into()),
        host => host.parse().ok(),
    }
}

pub(super) fn is_secure(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}
