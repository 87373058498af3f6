//! How one file names another.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::{Error, Result, shown};

/// The file that a URI reference names. `base` is the file that it stands in.
pub(crate) fn resolve_reference(reference: &str, base: Option<&Path>) -> Result<PathBuf> {
    let refuse = |why: &str| Error::usage(format!("`{}` {why}", shown(reference.as_bytes())));
    let written = reference.trim_ascii().replace('\\', "/");
    let is_scheme = |name: &str| {
        name.len() > 1 && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let local = match written.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) {
        Some(_) => path_in_file_url(&written),
        None => Some(&written[..]).filter(|path| !path.starts_with("//")),
    };
    let local = local.ok_or_else(|| {
        refuse("is not a local file, and nothing is fetched from a network")
            .with_help("save a copy, and name that")
    })?;
    if local.contains('#') {
        return Err(refuse("names a part of a document, which is not supported"));
    }
    let path = PathBuf::from(&*percent_decode_str(local).decode_utf8().unwrap_or_default());
    let joined = match base.and_then(Path::parent) {
        _ if path.is_absolute() => path,
        Some(folder) => folder.join(path),
        None => return Err(refuse("is relative, and its document was not read from a file")),
    };
    // As in a URI, `..` undoes the step before it. One file then has one name.
    let mut plain = PathBuf::new();
    for part in joined.components().filter(|part| *part != Component::CurDir) {
        if part != Component::ParentDir || plain.file_name().is_none() || !plain.pop() {
            plain.push(part);
        }
    }
    Ok(plain)
}

/// The path of a `file:` URL, with its escapes. Another URL has none, nor one that names a machine.
pub(crate) fn path_in_file_url(url: &str) -> Option<&str> {
    let (_, rest) =
        url.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    if path.starts_with("//") || rest.starts_with("//") && !path.starts_with('/') {
        return None;
    }
    Some(if cfg!(windows) && path.get(2..3) == Some(":") { &path[1..] } else { path })
}
