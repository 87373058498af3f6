//! Objects as the body files of a shared store.
//!
//! A port reads a batch in many small pieces, and each request costs a round trip. So a batch is
//! fetched in large stretches, and those are kept for a while in temporary files.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use futures_util::TryStreamExt;
use object_store::{GetOptions, ObjectStore};
use positioned_io::ReadAt;
use tempfile::{SpooledData, SpooledTempFile};

use super::Bucket;
use super::session::{if_present, key};
use crate::adapter::remote::folder::{Client, Delivery, Fault, Session, Upload, Wanted};
use crate::adapter::remote::{path_of, runtime};
use crate::adapter::{Address, Settings};
use crate::error::Result;
use crate::messagebox::vault::{Filling, Readable, Vault};
use crate::parallel::lock;

/// More than a usual batch with its table.
const STRETCH: u64 = 8 << 20;
const MOST_KEPT: usize = 64;
const MOST_KEPT_BYTES: u64 = 512 << 20;
/// Up to this size a stretch is kept in memory.
const SMALL: usize = 256 << 10;
/// Up to this size an object is kept as it is written. Its writer is likely to be its first reader.
const USUAL_OBJECT: u64 = 48 << 20;

/// Whoever finds it empty fetches it, and the others wait.
type Stretch = Arc<Mutex<Option<Arc<Readable>>>>;

/// By name and range, the last used first.
type Kept = VecDeque<(String, Range<u64>, Stretch)>;

#[derive(Clone)]
pub(crate) struct BucketVault {
    bucket: Bucket,
    /// Empty, or ending in a slash.
    prefix: String,
    kept: Arc<Mutex<Kept>>,
}

impl BucketVault {
    pub fn new(address: &Address, settings: &Settings<'_>) -> Result<Self> {
        let folders = path_of(address.text()).split('/').filter(|own| !own.is_empty());
        let prefix = folders.flat_map(|own| [own, "/"]).collect();
        Ok(Self { bucket: Bucket::read(address, settings)?, prefix, kept: Arc::default() })
    }

    fn path(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// One that covers `range`, and where it begins.
    fn stretch(&self, name: &str, range: &Range<u64>) -> (Range<u64>, Stretch) {
        let mut kept = lock(&self.kept);
        let covers = |own: &Range<u64>| own.start <= range.start && range.end <= own.end;
        let found = kept.iter().position(|own| own.0 == name && covers(&own.1));
        let (name, range, stretch) = (found.and_then(|at| kept.remove(at)))
            .unwrap_or_else(|| (name.to_owned(), range.clone(), Stretch::default()));
        kept.push_front((name, range.clone(), Arc::clone(&stretch)));
        let mut bytes = 0;
        let fitting = kept.iter().take(MOST_KEPT).take_while(|(_, own, _)| {
            bytes += own.end - own.start;
            bytes <= MOST_KEPT_BYTES
        });
        let count = fitting.count();
        kept.truncate(count);
        (range, stretch)
    }

    fn bytes(&self, name: &str, range: &Range<u64>) -> io::Result<(u64, Arc<Readable>)> {
        let (range, stretch) = self.stretch(name, range);
        let mut stretch = lock(&stretch);
        let bytes = match &mut *stretch {
            Some(bytes) => bytes,
            none => none.insert(Arc::new(match self.fetch(name, range.clone()) {
                // The server refuses a range past the end, and that is the file's fault.
                Err(_) if self.size(name)? <= range.start => Box::new(Vec::new()),
                fetched => fetched?,
            })),
        };
        Ok((range.start, Arc::clone(bytes)))
    }

    fn fetch(&self, name: &str, range: Range<u64>) -> io::Result<Readable> {
        let options = GetOptions { range: Some(range.into()), ..GetOptions::default() };
        runtime().block_on(async {
            let found = self.bucket.store.get_opts(&key(&self.path(name))?, options).await;
            let object = if_present(found)?.ok_or(io::ErrorKind::NotFound)?;
            let (mut file, mut pieces) = (SpooledTempFile::new(SMALL), object.into_stream());
            while let Some(piece) = pieces.try_next().await.map_err(Fault::from)? {
                file.write_all(&piece)?;
            }
            Ok(readable(file))
        })
    }
}

fn readable(file: SpooledTempFile) -> Readable {
    match file.into_inner() {
        SpooledData::InMemory(bytes) => Box::new(bytes.into_inner()),
        SpooledData::OnDisk(file) => Box::new(file),
    }
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(cause) => Self::new(io::ErrorKind::PermissionDenied, cause),
            Fault::Broken(cause) => Self::other(cause),
        }
    }
}

impl Vault for BucketVault {
    fn within(&self, name: &str) -> Arc<dyn Vault> {
        Arc::new(Self { prefix: self.path(name) + "/", ..self.clone() })
    }

    fn shown(&self, name: &str) -> String {
        format!("{}/{}", self.bucket.origin(), self.path(name))
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn Filling>> {
        let delivery = Delivery { mark: name, replaces: true, target: name };
        let upload = Some(self.bucket.clone().create(&self.path(name), &delivery)?);
        Ok(Box::new(NewObject {
            vault: self.clone(),
            name: name.into(),
            upload,
            copy: Some(SpooledTempFile::new(SMALL)),
            length: 0,
        }))
    }

    fn open(&self, name: &str, range: Range<u64>) -> io::Result<Readable> {
        let object = Object { vault: self.clone(), name: name.to_owned(), range };
        self.bytes(name, &object.stretch_at(object.range.end.saturating_sub(1)))?;
        Ok(Box::new(object))
    }

    fn size(&self, name: &str) -> io::Result<u64> {
        Ok(self.bucket.clone().facts(&self.path(name))?.ok_or(io::ErrorKind::NotFound)?.size)
    }

    fn list(&self, each: &mut dyn FnMut(&str)) -> io::Result<()> {
        let all = Wanted { matches: &|_| true, are_hidden: false };
        Ok(self.bucket.clone().list(&self.prefix, all, &mut |name, _| each(name))?)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        lock(&self.kept).retain(|own| own.0 != name);
        Ok(self.bucket.clone().remove(&self.path(name))?)
    }
}

struct NewObject {
    vault: BucketVault,
    name: String,
    upload: Option<Box<dyn Upload>>,
    copy: Option<SpooledTempFile>,
    length: u64,
}

impl Write for NewObject {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.upload.as_mut().ok_or(io::ErrorKind::Unsupported)?.write(bytes)?;
        self.length += bytes.len() as u64;
        self.copy.take_if(|own| self.length > USUAL_OBJECT || own.write_all(bytes).is_err());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Filling for NewObject {
    fn sync(&mut self) -> io::Result<()> {
        self.upload.take().ok_or(io::ErrorKind::Unsupported)?.finish()?;
        if let Some(copy) = self.copy.take() {
            let (_, stretch) = self.vault.stretch(&self.name, &(0..self.length));
            *lock(&stretch) = Some(Arc::new(readable(copy)));
        }
        Ok(())
    }
}

struct Object {
    vault: BucketVault,
    name: String,
    range: Range<u64>,
}

impl Object {
    fn stretch_at(&self, at: u64) -> Range<u64> {
        let start = at - at.saturating_sub(self.range.start) % STRETCH;
        start..self.range.end.min(start + STRETCH).max(start + 1)
    }
}

impl ReadAt for Object {
    fn read_at(&self, at: u64, out: &mut [u8]) -> io::Result<usize> {
        let range = self.stretch_at(at);
        // Whoever reads a stretch from its start is going through a large message.
        if at == range.start && range.end < self.range.end {
            let (vault, name, next) =
                (self.vault.clone(), self.name.clone(), self.stretch_at(range.end));
            _ = std::thread::Builder::new().spawn(move || vault.bytes(&name, &next).map(drop));
        }
        let (start, bytes) = self.vault.bytes(&self.name, &range)?;
        let length = out.len().min((range.end - at) as usize);
        bytes.read_at(at - start, &mut out[..length])
    }
}
