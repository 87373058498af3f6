//! Any number of output files at once, in bounded memory and with few descriptors.
//! Each is compressed if its extension says so.

mod access;
mod staging;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

#[cfg(feature = "service")]
pub(crate) use access::copy_access;
#[cfg(feature = "sftp")]
pub(crate) use access::kept_mode;
pub(crate) use staging::Folder;
use staging::Staging;
use walkdir::WalkDir;

use crate::container::{Packed, Packer};
use crate::error::{Error, Result};

/// A buffer is written out when it reaches this size, and all are when together they reach that.
const FULL_BUFFER: usize = 256 << 10;
const ALL_BUFFERS: usize = 12 << 20;
/// Files beyond this many are opened for each write.
const MOST_OPEN: usize = 64;

pub(crate) type FileId = usize;

struct Output {
    shown: Box<str>,
    /// Where it is staged. A stream has no such place, and its handle is always open.
    staged: Option<Box<Path>>,
    handle: Option<Box<dyn Write + Send>>,
    buffer: Vec<u8>,
    packed: Option<Box<Packed>>,
}

/// The outputs of one job. Dropped without [`Files::publish`], it leaves no file behind.
pub(crate) struct Files {
    outputs: Vec<Option<Output>>,
    vacant: Vec<FileId>,
    staging: Staging,
    packer: Packer,
    may_replace: bool,
    open: usize,
    buffered: usize,
    /// How much may be buffered. Compression takes its memory out of this.
    room: usize,
}

impl Files {
    pub fn new(may_replace: bool) -> Self {
        Self {
            outputs: Vec::new(),
            vacant: Vec::new(),
            staging: Staging::default(),
            packer: Packer::default(),
            may_replace,
            open: 0,
            buffered: 0,
            room: ALL_BUFFERS,
        }
    }

    /// Makes sure that files can be created in `folder`, which is empty or ends in a separator.
    pub fn prepare(&mut self, folder: &str) -> Result<Folder> {
        self.staging.prepare(folder)
    }

    /// The folder and name that `path` stands for, unless it is `-`, a pipe or a device.
    pub fn locate(&mut self, path: &str) -> Result<Option<(Folder, String)>> {
        if is_descriptor(path)
            || fs::metadata(path).is_ok_and(|about| !about.is_file() && !about.is_dir())
        {
            return Ok(None);
        }
        // Writing to a link writes to the file behind it.
        let behind = self.behind(Path::new(path));
        let path = behind.as_deref().and_then(Path::to_str).unwrap_or(path);
        let (folder, name) = path.split_at(path.rfind(is_separator).map_or(0, |at| at + 1));
        if matches!(name, "" | "." | "..") {
            return Err(Error::usage(format!("an output must name a file, and `{path}` does not")));
        }
        let folder = self.prepare(folder)?;
        self.check_vacant(&folder, name)?;
        Ok(Some((folder, name.to_owned())))
    }

    /// Whether there is a file of this name that the job has not written.
    pub fn has_older(&self, folder: &Folder, name: &str) -> bool {
        let path = folder.path.join(name);
        path.is_file() && !self.staging.staged(&path).exists()
    }

    /// Has an older file removed when the outputs are published, if the job may replace files and
    /// `inputs` do not lead to it. Says whether it will be.
    pub fn remove_older(&mut self, folder: &Folder, name: &str, inputs: &[Arc<Path>]) -> bool {
        let path = folder.path.join(name);
        let goes = self.may_replace && self.has_older(folder, name) && !is_input(&path, inputs);
        if goes {
            self.staging.outdate(path);
        }
        goes
    }

    /// What a link leads to, which need not exist if the job may replace files.
    fn behind(&self, link: &Path) -> Option<PathBuf> {
        let target = link.parent()?.join(fs::read_link(link).ok()?);
        fs::canonicalize(link).ok().or(self.may_replace.then_some(target))
    }

    fn check_vacant(&self, folder: &Folder, name: &str) -> Result<()> {
        match folder.path.join(name).symlink_metadata() {
            Ok(about) if about.is_dir() => {
                Err(Error::usage(format!("{}{name} is a folder", folder.shown)))
            }
            Ok(_) if !self.may_replace => {
                Err(Error::usage(format!("{}{name} already exists", folder.shown))
                    .with_help("--force replaces it"))
            }
            _ => Ok(()),
        }
    }

    /// Starts a file, unless this job has already made one of that name.
    pub fn create(&mut self, folder: &Folder, name: &str) -> Result<Option<FileId>> {
        self.check_vacant(folder, name)?;
        let (shown, staged) =
            (format!("{}{name}", folder.shown), self.staging.staged(&folder.path.join(name)));
        let _postponed = crate::temporary::postpone_removal();
        let created =
            File::create_new(&staged).or_else(|error| match (error.kind(), staged.parent()) {
                (ErrorKind::NotFound, Some(parent)) => {
                    fs::create_dir_all(parent).and_then(|()| File::create_new(&staged))
                }
                _ => Err(error),
            });
        match created {
            Ok(file) => self.add(shown, Some(staged.into()), Box::new(file)).map(Some),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
            Err(error) => Err(Error::io(format_args!("create {shown}"), error)),
        }
    }

    /// Starts a job's one output, and says whether it is a stream.
    #[cfg(feature = "schema")]
    pub fn only(&mut self, path: &str) -> Result<(FileId, bool)> {
        let Some((folder, name)) = self.locate(path)? else {
            return Ok((self.stream(path)?, true));
        };
        let file = self.create(&folder, &name)?;
        Ok((file.ok_or_else(|| io::Error::from(ErrorKind::AlreadyExists))?, false))
    }

    /// Starts writing straight to standard output, a pipe or a device.
    pub fn stream(&mut self, path: &str) -> Result<FileId> {
        if matches!(path, "-" | "/dev/stdout") {
            return self.add("standard output".to_owned(), None, Box::new(io::stdout()));
        }
        let file = File::options()
            .append(true)
            .open(path)
            .map_err(|error| Error::io(format_args!("write {path}"), error))?;
        self.add(path.to_owned(), None, Box::new(file))
    }

    /// Starts writing to something of the caller's, which reports failures as wrapped [`Error`]s.
    #[cfg(feature = "map")]
    pub fn draft(&mut self, handle: impl Write + Send + 'static) -> Result<FileId> {
        self.add("a batch".to_owned(), None, Box::new(handle))
    }

    /// A file's name, for messages.
    #[cfg(feature = "map")]
    pub fn shown(&self, id: FileId) -> &str {
        &self.outputs[id].as_ref().expect("the file is open").shown
    }

    fn add(
        &mut self,
        shown: String,
        staged: Option<Box<Path>>,
        handle: Box<dyn Write + Send>,
    ) -> Result<FileId> {
        let packed = Packed::for_name(&shown)
            .map_err(|error| Error::io(format_args!("write {shown}"), error))?
            .map(Box::new);
        if packed.is_some() {
            self.room = ALL_BUFFERS / 2;
        }
        let handle = (staged.is_none() || self.open < MOST_OPEN).then_some(handle);
        self.open += usize::from(handle.is_some());
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.outputs.push(None);
            self.outputs.len() - 1
        });
        self.outputs[id] =
            Some(Output { shown: shown.into(), staged, handle, buffer: Vec::new(), packed });
        Ok(id)
    }

    /// Runs `write` on a file.
    #[inline]
    pub fn write<T>(
        &mut self,
        id: FileId,
        write: impl FnOnce(&mut Writer<'_>) -> io::Result<T>,
    ) -> Result<T> {
        let output = self.outputs[id].as_mut().expect("the file is open");
        let capacity = output.buffer.capacity();
        let written =
            write(&mut Writer(output, &mut self.packer)).map_err(|error| output.failed(error));
        self.buffered += output.buffer.capacity() - capacity;
        if self.buffered > self.room {
            self.write_out_all()?;
        }
        written
    }

    #[cold]
    fn write_out_all(&mut self) -> Result<()> {
        self.buffered = 0;
        self.outputs.iter_mut().flatten().try_for_each(|output| {
            let buffer = std::mem::take(&mut output.buffer);
            output.write_out(&buffer, &mut self.packer, false).map_err(|error| output.failed(error))
        })
    }

    pub fn close(&mut self, id: FileId) -> Result<()> {
        let mut output = self.outputs[id].take().expect("the file is open");
        self.vacant.push(id);
        self.open -= usize::from(output.handle.is_some());
        self.buffered -= output.buffer.capacity();
        let buffer = std::mem::take(&mut output.buffer);
        output.write_out(&buffer, &mut self.packer, true).map_err(|error| output.failed(error))
    }

    /// Finishes every file and gives it its name.
    pub fn publish(mut self) -> Result<()> {
        for id in 0..self.outputs.len() {
            if self.outputs[id].is_some() {
                self.close(id)?;
            }
        }
        self.staging.publish(self.may_replace)
    }
}

/// Whether `path` stands for something that the caller opened, which may well be a file.
fn is_descriptor(path: &str) -> bool {
    matches!(path, "-" | "/dev/stdout" | "/dev/stderr")
        || path.strip_prefix("/dev/fd/").is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Whether `file` is one of `inputs` or inside one, also by way of links, or is standard input.
fn is_input(file: &Path, inputs: &[Arc<Path>]) -> bool {
    let Ok(file) = file.canonicalize() else { return true };
    let entries = inputs.iter().flat_map(|input| WalkDir::new(input).follow_links(true)).flatten();
    let mut roots = entries.filter(|entry| entry.depth() == 0 || entry.path_is_symlink());
    is_standard_input(&file).unwrap_or(false)
        || roots.any(|root| root.path().canonicalize().is_ok_and(|root| file.starts_with(root)))
}

#[cfg(unix)]
fn is_standard_input(file: &Path) -> io::Result<bool> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?).metadata()?;
    file.metadata().map(|own| (own.dev(), own.ino()) == (input.dev(), input.ino()))
}

#[cfg(not(unix))]
fn is_standard_input(_: &Path) -> io::Result<bool> {
    Err(ErrorKind::Unsupported.into())
}

impl Output {
    fn write_out(&mut self, bytes: &[u8], packer: &mut Packer, is_last: bool) -> io::Result<()> {
        let bytes = match &mut self.packed {
            Some(packed) if is_last || !bytes.is_empty() => packer.pack(packed, bytes, is_last)?,
            _ => bytes,
        };
        match (&mut self.handle, &self.staged) {
            (Some(handle), _) => handle.write_all(bytes).and_then(|()| handle.flush()),
            (None, Some(path)) if !bytes.is_empty() => {
                File::options().append(true).open(path)?.write_all(bytes)
            }
            (None, _) => Ok(()),
        }
    }

    fn failed(&self, error: io::Error) -> Error {
        match error.downcast::<Error>() {
            Ok(error) if error.io_error().is_some() => error,
            wrapped => {
                let error = wrapped.map_or_else(|error| error, io::Error::other);
                Error::io(format_args!("write {}", self.shown), error)
            }
        }
    }
}

pub(crate) struct Writer<'a>(&'a mut Output, &'a mut Packer);

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.0.buffer.len() + bytes.len() <= FULL_BUFFER {
            self.0.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        // Whole buffers at whole offsets let the kernel cache the file in large pieces.
        let (head, rest) = bytes.split_at(FULL_BUFFER - self.0.buffer.len());
        let (middle, tail) = rest.split_at(rest.len() / FULL_BUFFER * FULL_BUFFER);
        self.0.buffer.extend_from_slice(head);
        self.flush()?;
        let at_once = if self.0.packed.is_some() { FULL_BUFFER } else { usize::MAX };
        middle.chunks(at_once).try_for_each(|piece| self.0.write_out(piece, self.1, false))?;
        self.0.buffer.extend_from_slice(tail);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut buffer = std::mem::take(&mut self.0.buffer);
        let written = self.0.write_out(&buffer, self.1, false);
        buffer.clear();
        self.0.buffer = buffer;
        written
    }
}
