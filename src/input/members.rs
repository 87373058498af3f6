//! The files of a folder or a zip archive, and which of them are read.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use globset::{GlobBuilder, GlobMatcher};
use positioned_io::ReadAt;
use walkdir::WalkDir;

use super::open::{Opened, Reading};
use super::{Formats, Input, Source};
use crate::container::{self, Container, ZipEntry};
use crate::error::{Error, Result, printable};

pub(crate) type Members<'a> = Box<dyn Iterator<Item = Result<Input<'a>>> + Send + 'a>;

/// The patterns that choose files. With none, those of the formats are chosen, compressed or not.
#[derive(Clone, Default)]
pub(crate) struct Selection {
    globs: Vec<GlobMatcher>,
    pub formats: Formats,
}

impl Selection {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let compile = |pattern: &String| {
            let glob =
                GlobBuilder::new(pattern).literal_separator(true).case_insensitive(true).build();
            glob.map(|glob| glob.compile_matcher()).map_err(|error| {
                Error::usage(format!("`{pattern}` is not a pattern for names: {}", error.kind()))
            })
        };
        Ok(Self { globs: patterns.iter().map(compile).collect::<Result<_>>()?, ..Self::default() })
    }

    /// Whether to read the file at `path` within its folder or archive, and if so whether a
    /// pattern chose it. A zip is looked into like a folder, whatever its name.
    fn choose(&self, path: &Path) -> Option<bool> {
        let name = path.file_name()?;
        if self.globs.iter().any(|glob| glob.is_match(name) || glob.is_match(path)) {
            return Some(true);
        }
        let name = name.to_string_lossy().to_ascii_lowercase();
        let is_wanted = match Container::from_extension(&name) {
            Some((Container::Zip, _)) => true,
            _ if !self.globs.is_empty() => false,
            Some((_, inner)) => self.formats.is_named(inner) || !inner.contains('.'),
            None => self.formats.is_named(&name),
        };
        is_wanted.then_some(false)
    }

    /// Ends `members` with an error if there are none.
    fn or_fail<'a>(
        &self,
        name: &str,
        members: impl Iterator<Item = Result<Input<'a>>> + Send + 'a,
    ) -> Members<'a> {
        let mut members = members.peekable();
        match members.peek() {
            Some(_) => Box::new(members),
            None => Box::new(std::iter::once(Err(self.nothing_in(name)))),
        }
    }

    pub fn nothing_in(&self, name: &str) -> Error {
        match self.globs.is_empty() {
            true => Error::usage(format!("there is no {} in {name}", self.formats.noun()))
                .with_help("--glob PATTERN chooses files by name, such as --glob '*.gpx'"),
            false => Error::usage(format!("no file in {name} matches --glob")),
        }
    }
}

/// An input once it is known whether it is an archive.
pub(crate) enum Unpacked<'a> {
    /// With the way to read it on, so that no byte is tallied twice.
    Document(Input<'a>, Reading),
    Members(Members<'a>),
}

impl<'a> Input<'a> {
    /// Calls `each` for the document that it is, or for those in it, with the way to read them.
    #[cfg(feature = "flat")]
    pub(crate) fn for_each_document(
        self,
        reading: &Reading,
        each: &mut dyn FnMut(Self, &Reading) -> Result<()>,
    ) -> Result<()> {
        match self.unpack(reading)? {
            Unpacked::Document(input, reading) => each(input, &reading),
            Unpacked::Members(mut members) => {
                members.try_for_each(|member| member?.for_each_document(reading, each))
            }
        }
    }

    pub(crate) fn unpack(self, reading: &Reading) -> Result<Unpacked<'a>> {
        let glance = Reading { threads: 1, ..reading.untallied() };
        if self.try_clone().is_some() && !self.has_members(&glance) {
            return Ok(Unpacked::Document(self, reading.clone()));
        }
        let model = self.with_source(Source::Bytes(&[]));
        Ok(match self.open(reading)? {
            Opened::Members(members) => Unpacked::Members(members),
            Opened::Document(document) => {
                let source = Source::Reader(Box::new(document.supply.into_reader()));
                let input = Self { source, depth: document.depth, ..model };
                Unpacked::Document(input, reading.untallied())
            }
        })
    }
}

/// Our own staging, and what macOS adds to folders and archives.
fn is_litter(name: &str) -> bool {
    name.starts_with(".xsluice-") || name.starts_with("._") || name == "__MACOSX"
}

pub(super) fn of_folder<'a>(root: PathBuf, folder: &Input<'a>, reading: &Reading) -> Members<'a> {
    let (selection, tally) = (reading.selection.clone(), Arc::clone(&reading.tally));
    let may_map = matches!(folder.source, Source::File { may_map: true, .. });
    let walk = WalkDir::new(&root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let walk = walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy()));
    let members = walk.filter_map(move |entry| {
        let (path, is_file) = match entry {
            Ok(entry) if entry.file_type().is_dir() => return None,
            Ok(entry) => (entry.path().to_owned(), entry.file_type().is_file()),
            // All that such a link leads to is read anyway.
            Err(error) if error.loop_ancestor().is_some() => return None,
            // A broken link is an error only if it is chosen, and then opening it says so.
            Err(error) => match error.path().unwrap_or(&root).to_owned() {
                path if path.is_symlink() && !path.exists() => (path, true),
                path => {
                    let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                    return Some(Err(Error::io(format_args!("read {}", path.display()), cause)));
                }
            },
        };
        let choice = selection.choose(path.strip_prefix(&root).unwrap_or(&path));
        let Some(is_chosen) = choice.filter(|_| is_file) else {
            tally.skipped.fetch_add(1, Ordering::Relaxed);
            return None;
        };
        let input =
            Input::new(&path.to_string_lossy(), Source::File { path: path.clone(), may_map });
        Some(Ok(Input { is_member: true, is_chosen, ..input }))
    });
    reading.selection.or_fail(&folder.name, members)
}

pub(super) struct Archive {
    pub name: Arc<str>,
    pub depth: u8,
    pub is_member: bool,
    pub is_chosen: bool,
}

impl Archive {
    pub fn members<'a>(
        self,
        bytes: Arc<dyn ReadAt + Send + Sync>,
        length: u64,
        reading: &Reading,
    ) -> io::Result<Members<'a>> {
        let Self { name, depth, is_member, is_chosen } = self;
        // A pattern that chose the archive is not about what is in it.
        let globs = if is_chosen { Vec::new() } else { reading.selection.globs.clone() };
        let selection = Selection { globs, ..reading.selection };
        let (tally, archive) = (Arc::clone(&reading.tally), Arc::clone(&name));
        let members = container::zip_entries(bytes, length)?.filter_map(move |entry| {
            if entry.name.split('/').any(is_litter) {
                return None;
            }
            let Some(matches) = selection.choose(Path::new(&entry.name)) else {
                tally.skipped.fetch_add(1, Ordering::Relaxed);
                return None;
            };
            let name = format!("{archive}/{}", printable(&entry.name));
            let input = Input::reader(
                &name,
                Entry { unopened: Some(entry), reader: Box::new(io::empty()) },
            );
            Some(Ok(Input { is_member: true, is_chosen: is_chosen || matches, depth, ..input }))
        });
        Ok(if is_member { Box::new(members) } else { reading.selection.or_fail(&name, members) })
    }
}

/// An entry that cannot be opened fails like one that cannot be read: alone, and under its name.
struct Entry {
    unopened: Option<ZipEntry>,
    reader: Box<dyn Read + Send>,
}

impl Read for Entry {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if let Some(entry) = self.unopened.take() {
            self.reader = entry.open()?;
        }
        self.reader.read(out)
    }
}
