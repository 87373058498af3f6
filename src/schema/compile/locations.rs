//! Finds schema files as Windows and Visual Studio would.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Result};

/// `path` itself, or if it is a folder, the `.xsd` files anywhere inside it.
pub(in crate::schema) fn schemas_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_schema(entry.path()) => {
                found.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => {
                let at = error.path().unwrap_or(path).to_owned();
                // A link that leads back, or nowhere, hides no schema.
                if !at.is_symlink() || is_schema(&at) {
                    return Err(Error::io(format_args!("read {}", at.display()), error.into()));
                }
            }
        }
    }
    if found.is_empty() {
        return Err(Error::usage(format!("the folder {} has no .xsd file", path.display())));
    }
    Ok(found)
}

fn is_schema(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xsd"))
}

/// Whether a location is neither a URL nor a .NET type name.
pub(super) fn is_path(location: &str) -> bool {
    let is_url =
        location.contains("://") && !location.starts_with("file:") || location.starts_with("urn:");
    !is_url && (location.contains(['/', '\\']) || is_schema(Path::new(location)))
}

/// The file that `path` names, if need be in another letter case.
pub(crate) fn in_any_case(path: &Path) -> Option<PathBuf> {
    let mut found = PathBuf::new();
    for part in path.components() {
        let exact = found.join(part);
        found = match part {
            Component::Normal(name) if !exact.exists() => {
                let wanted = name.to_string_lossy().to_lowercase();
                let entries = Path::new(".").join(&found).read_dir().ok()?.flatten();
                let names = entries.map(|entry| entry.file_name());
                found
                    .join(names.filter(|own| own.to_string_lossy().to_lowercase() == wanted).min()?)
            }
            _ => exact,
        };
    }
    found.is_file().then_some(found)
}

/// How much of the end of `location`, a path, a URL or a .NET type name, is the stem of `file`.
pub(super) fn shared_stem(location: &str, file: &str) -> usize {
    // Visual Studio makes a type name from a file's by replacing what an identifier cannot hold.
    let plain = |name: &str| {
        let name = format!("_{name}").to_lowercase().replace("%20", " ");
        name.strip_suffix(".xsd").unwrap_or(&name).replace(|c: char| !c.is_alphanumeric(), "_")
    };
    let stem = plain(file.rsplit(['/', '\\']).next().unwrap_or(file));
    if plain(location).ends_with(&stem) { stem.len() } else { 0 }
}
