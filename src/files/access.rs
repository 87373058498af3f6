//! Who may use a file that takes another's place.

use std::fs::{File, Metadata};
use std::io;

/// Gives `file` the owner, group and permissions of `old`, as far as this process may.
#[cfg(unix)]
pub(crate) fn copy_access(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root can give a file away, but an owner can choose among its own groups.
    _ = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
    let new = file.metadata()?;
    let mode = kept_mode(old.mode(), new.uid() == old.uid(), new.gid() == old.gid());
    file.set_permissions(PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub(crate) fn copy_access(file: &File, old: &Metadata) -> io::Result<()> {
    file.set_permissions(old.permissions())
}

/// What a successor may have of `mode`. Another group gets no more than everybody had.
#[cfg(any(unix, feature = "sftp"))]
pub(crate) fn kept_mode(mode: u32, has_owner: bool, has_group: bool) -> u32 {
    let owner = if has_owner { 0o4700 } else { 0o700 };
    let group = if has_group { 0o2070 } else { (mode & 0o7) << 3 };
    mode & (owner | group | 0o1007)
}

#[cfg(all(test, unix))]
mod tests {
    use super::kept_mode;

    #[test]
    fn a_stranger_inherits_no_rights() {
        assert_eq!(kept_mode(0o106_750, true, true), 0o6750);
        assert_eq!(kept_mode(0o6750, false, true), 0o2750);
        assert_eq!(kept_mode(0o6750, true, false), 0o4700);
        assert_eq!(kept_mode(0o664, false, false), 0o644);
    }
}
