//! Every way of handing a document to a router, and what comes of it.

use std::fmt::Debug;
use std::io::{self, Read};
use std::num::NonZero;

use xsluice::{Error, ErrorKind, Input, Job, Record, Result, Router};

/// Gives out at most so many bytes per read.
pub struct Trickle<'a>(pub &'a [u8], pub usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

/// An error without its excerpt, which shows only as much as had arrived.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub kind: ErrorKind,
    pub message: String,
    pub line: u64,
    pub column: u64,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let place = error.place().unwrap_or_else(|| panic!("no place in: {error}"));
        let (line, column) = (place.line, place.column);
        Self { kind: error.kind(), message: error.message().to_owned(), line, column }
    }
}

/// What was handed over, and the error that ended it.
#[derive(Debug, PartialEq)]
pub struct Outcome<T> {
    pub items: Vec<T>,
    pub fault: Option<Fault>,
}

impl<T: Debug + PartialEq> Outcome<T> {
    /// Shows only the first difference, since there may be thousands of items.
    #[track_caller]
    pub fn assert_is(&self, expected: &Self, context: &str) {
        for (n, (item, expected)) in self.items.iter().zip(&expected.items).enumerate() {
            assert_eq!(item, expected, "item {n}, {context}");
        }
        assert_eq!(self.fault, expected.fault, "{context}");
        assert_eq!(self.items.len(), expected.items.len(), "{context}");
    }
}

#[derive(Debug, PartialEq)]
pub struct Row {
    pub number: u64,
    pub values: Vec<Option<String>>,
    pub body: String,
    pub document: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Source {
    Bytes,
    File,
    Mapped,
    Reader,
}

pub const SOURCES: [Source; 4] = [Source::Bytes, Source::File, Source::Mapped, Source::Reader];

#[derive(Debug, Clone, Copy)]
pub enum Way {
    Slice,
    Push(usize),
    Job(Split),
}

/// How a job gets a document and shares it out.
#[derive(Debug, Clone, Copy)]
pub struct Split {
    pub source: Source,
    pub chunk: usize,
    pub threads: usize,
}

impl Split {
    pub fn run<T>(self, router: &Router, document: &[u8], sink: impl FnOnce(Job<'_>) -> T) -> T {
        let mut file = None;
        let mut path = || {
            let path = file.insert(tempfile::NamedTempFile::new().unwrap()).path();
            std::fs::write(path, document).unwrap();
            path.to_owned()
        };
        let input = match self.source {
            Source::Bytes => Input::bytes("input", document),
            Source::File => Input::file(path()),
            // SAFETY: the file is this call's own, and is not written again.
            #[allow(unsafe_code)]
            Source::Mapped => unsafe { Input::mapped_file(path()) },
            Source::Reader => Input::reader("input", Trickle(document, 1000)),
        };
        let chunk = NonZero::new(self.chunk).unwrap();
        sink(router.job([input]).threads(self.threads).chunk_size(chunk))
    }
}

impl Way {
    /// All the ways that cut a document every `size` bytes.
    pub fn cutting_at(size: usize) -> impl Iterator<Item = Self> {
        let jobs = SOURCES.into_iter().flat_map(move |source| {
            [1, 3].map(|threads| Self::Job(Split { source, chunk: size, threads }))
        });
        jobs.chain([Self::Push(size)])
    }

    pub fn run(self, router: &Router, document: &[u8]) -> Outcome<Row> {
        let mut items = Vec::new();
        let mut keep = |record: Record<'_>| -> Result<()> {
            let mut alone = Vec::new();
            record.write_document(&mut alone)?;
            items.push(Row {
                number: record.number(),
                values: record.values().map(|value| value.map(str::to_owned)).collect(),
                body: String::from_utf8(record.body().to_vec()?).unwrap(),
                document: String::from_utf8(alone).unwrap(),
            });
            Ok(())
        };
        let ending = match self {
            Self::Slice => router.session().route(document, keep),
            Self::Push(size) => {
                let mut session = router.session();
                let pushed = document.chunks(size).try_for_each(|cut| session.push(cut, &mut keep));
                pushed.and_then(|()| session.finish(keep))
            }
            Self::Job(split) => split.run(router, document, |job| job.for_each(keep)).map(drop),
        };
        Outcome { items, fault: ending.err().map(Fault::from) }
    }
}

/// Asserts that every way of cutting at `sizes` gives what the slice does, and returns that.
#[track_caller]
pub fn agreed(router: &Router, document: &[u8], sizes: &[usize], context: &str) -> Outcome<Row> {
    let expected = Way::Slice.run(router, document);
    for way in sizes.iter().copied().flat_map(Way::cutting_at) {
        way.run(router, document).assert_is(&expected, &format!("{context}, {way:?}"));
    }
    expected
}
