//! A remote folder that files are taken from.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::download::{Remote, is_as_listed};
use super::pool::Pool;
use super::{Client, Done, Facts, Fault, Session, Wanted, refusal, written_path};
use crate::adapter::file::mask::Mask;
use crate::adapter::file::{is_random_name, random_name};
use crate::adapter::remote::path_of;
use crate::adapter::{Address, InPlace, Listed, Polled, Receiver, Settings, Source};
use crate::error::Result;
use crate::message::{Message, Standing};
use crate::parallel::lock;

/// With random letters, it follows the name of a file that has been set aside for removal.
const ASIDE: &str = ".xsluice-taken-";
/// No server's clock is coarser.
const TICK: Duration = Duration::from_secs(2);

/// A file's own name, and what was added to set it aside.
fn split_name(name: &str) -> (&str, Option<&str>) {
    match name.rsplit_once(ASIDE) {
        Some((own, random)) if is_random_name(random) => (own, Some(&name[own.len()..])),
        _ => (name, None),
    }
}

/// Reads the key `keep`, and those of [`Polled`]. `transport` is the adapter's name.
pub(crate) fn receiver(
    transport: &str,
    client: impl Client,
    from: &Address,
    settings: &Settings<'_>,
) -> Result<Box<dyn Receiver>> {
    let blame = |error| settings.blame("from", error);
    let path = written_path(&client, path_of(from.text())).map_err(blame)?;
    let (folder, mask) = Mask::split_text(&path, &path, || false).map_err(blame)?;
    let slash = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
    let inbox = Inbox {
        sets_aside: AtomicBool::new(!client.writes_whole()),
        pool: Arc::new(Pool::new(client)),
        folder: format!("{folder}{slash}"),
        mask,
        keeps: settings.flag("keep")?.unwrap_or(false),
        property: format!("{transport}.ReceivedFileName"),
        outage: Mutex::default(),
        has_warned: AtomicBool::new(false),
    };
    Ok(Box::new(Polled::new(inbox, settings)?))
}

struct Inbox {
    pool: Arc<Pool>,
    folder: String,
    mask: Mask,
    keeps: bool,
    property: String,
    /// How many calls in a row have broken since the last listing, and the last fault.
    outage: Mutex<Option<(u32, Fault)>>,
    /// Whether the log has been told of a name that cannot be used.
    has_warned: AtomicBool,
    /// Whether the server may be able to rename a file and leave its time alone.
    sets_aside: AtomicBool,
}

impl Inbox {
    fn own_path(&self, file: &Listed) -> String {
        format!("{}{}", self.folder, file.name.display())
    }

    /// Where it is now.
    fn path(&self, file: &Listed) -> String {
        self.own_path(file) + file.claim.as_deref().unwrap_or_default()
    }

    fn url(&self, path: &str) -> String {
        format!("{}/{}", self.pool.client.origin(), path.trim_start_matches('/'))
    }

    fn wants(&self, name: &str) -> bool {
        let (own, _) = split_name(name);
        if own.is_empty() || !self.mask.matches(own.as_ref()) {
            return false;
        }
        let is_odd = name.contains(|c: char| c.is_control() || "/\\\u{fffd}".contains(c));
        if is_odd && !self.has_warned.swap(true, Relaxed) {
            let folder = self.url(&self.folder);
            tracing::warn!(folder, file = ?name, "names like this are unsafe or not UTF-8, and are left");
        }
        !is_odd
    }

    /// A server that has gone is not waited for again with each file of a round.
    fn unless_away<T>(&self, call: impl FnOnce() -> Done<T>) -> Done<T> {
        let mut outage = lock(&self.outage);
        let count = match &*outage {
            Some((3.., fault)) => return Err(fault.clone()),
            Some((count, _)) => *count,
            None => 0,
        };
        let done = call();
        *outage = match &done {
            Err(fault @ Fault::Broken(_)) => Some((count + 1, fault.clone())),
            _ => None,
        };
        done
    }

    /// Returns whether it is gone.
    fn remove(&self, session: &mut dyn Session, path: &str, file: &Listed) -> Done<bool> {
        let Some(now) = session.facts(path)? else { return Ok(true) };
        let is_gone = is_as_listed(file, &now) && self.remove_checked(session, path, file)?;
        if !is_gone {
            let file = self.url(path);
            tracing::warn!(file, "a file changed as it was received, and is taken again");
        }
        Ok(is_gone)
    }

    /// Another file can take the name at any moment, so it is checked again under one that no
    /// producer uses. Whatever stays there is listed under its own name, after a crash too.
    fn remove_checked(&self, session: &mut dyn Session, path: &str, file: &Listed) -> Done<bool> {
        let new_aside = || format!("{}{ASIDE}{}", self.own_path(file), random_name());
        let mut aside = new_aside();
        if file.claim.is_some()
            || !self.sets_aside.load(Relaxed)
            || refusal(session.rename(path, &aside, true))?.is_err()
        {
            return session.remove_version(path, file.version);
        }
        match session.facts(&aside)? {
            Some(now) if now.size != file.size => return Ok(false),
            // A server that renames by copying gives a new time, and would so double every file.
            Some(now) if !is_as_listed(file, &now) => {
                std::thread::sleep(TICK);
                let first = std::mem::replace(&mut aside, new_aside());
                session.rename(&first, &aside, true)?;
                let is_restamped = |it: Facts| it.size == now.size && it.modified != now.modified;
                if !session.facts(&aside)?.is_some_and(is_restamped) {
                    return Ok(false);
                }
                self.sets_aside.store(false, Relaxed);
            }
            _ => {}
        }
        let removed = session.remove(&aside);
        if let Err(Fault::Refused(_)) = removed {
            _ = refusal(session.rename(&aside, path, false))?;
        }
        removed.map(|()| true)
    }
}

impl Source for Inbox {
    fn properties(&self) -> Vec<String> {
        vec![self.property.clone()]
    }

    fn in_place(&self) -> Option<InPlace> {
        let location = format!("{}\n{}{}", self.pool.client.origin(), self.folder, self.mask.text);
        Some(InPlace { location, keeps: self.keeps })
    }

    fn list(&self, each: &mut dyn FnMut(Listed)) -> Result<()> {
        *lock(&self.outage) = None;
        let wanted = Wanted { matches: &|name| self.wants(name), are_hidden: false };
        let each = &mut |name: &str, Facts { size, modified, version }| {
            let (name, aside) = split_name(name);
            each(Listed {
                modified,
                name: name.into(),
                claim: aside.map(Arc::from),
                size,
                version,
            });
        };
        let listed = self.pool.with(|session| session.list(&self.folder, wanted, each));
        listed.map_err(|fault| self.pool.failure("list", &self.folder, &fault))
    }

    fn open(&self, file: &Listed) -> Result<Option<Message>> {
        let path = self.path(file);
        let remote =
            Remote { pool: Arc::clone(&self.pool), path: path.clone(), file: file.clone() };
        let content = self.unless_away(|| remote.content());
        let content = content.map_err(|fault| self.pool.failure("read", &path, &fault))?;
        let property = (&*self.property, file.name.to_str(), Standing::Promoted);
        Ok(content.map(|it| {
            Message::new(&self.url(&self.own_path(file)), it).with_properties([property])
        }))
    }

    fn release(&self, files: &[Listed]) -> Result<bool> {
        files.iter().try_fold(true, |are_gone, file| {
            let path = self.path(file);
            match self.unless_away(|| self.pool.with(|it| self.remove(it, &path, file))) {
                Ok(is_gone) => Ok(are_gone && is_gone),
                Err(Fault::Refused(cause)) => {
                    let cause =
                        format!("{cause} (it was received; `keep = true` leaves files there)");
                    Err(self.pool.failure("remove", &path, &Fault::Refused(cause)))
                }
                Err(fault) => Err(self.pool.failure("remove", &path, &fault)),
            }
        })
    }
}
