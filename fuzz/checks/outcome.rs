//! The ways to hand a document to a router, and what comes of each.

use std::io::{self, Read};
use std::num::NonZero;

use xsluice::{Error, ErrorKind, Input, Limits, Record, Result, Router, RouterBuilder};

/// An error without its excerpt, which shows only as much as had arrived.
#[derive(Debug, PartialEq)]
pub struct Fault {
    kind: ErrorKind,
    message: String,
    line_and_column: Option<(u64, u64)>,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        assert!(error.to_string().contains(error.message()));
        let line_and_column = error.place().map(|place| (place.line, place.column));
        Self { kind: error.kind(), message: error.message().to_owned(), line_and_column }
    }
}

#[derive(Debug, PartialEq)]
pub struct Row {
    number: u64,
    pub values: Vec<Option<String>>,
    pub destinations: Vec<String>,
    body: String,
    pub document: Vec<u8>,
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub rows: Vec<Row>,
    pub fault: Option<Fault>,
}

type Each<'a> = &'a mut (dyn FnMut(Record<'_>) -> Result<()> + Send);

impl Outcome {
    fn of(run: impl FnOnce(Each<'_>) -> Result<()>) -> Self {
        let mut rows = Vec::new();
        let ending = run(&mut |record| {
            let mut document = Vec::new();
            record.write_document(&mut document)?;
            rows.push(Row {
                number: record.number(),
                values: record.values().map(|value| value.map(checked)).collect(),
                destinations: record.destinations().map(str::to_owned).collect(),
                body: record.body().to_vec()?.escape_ascii().to_string(),
                document,
            });
            Ok(())
        });
        Self { rows, fault: ending.err().map(Fault::from) }
    }

    pub fn whole(router: &Router, document: &[u8]) -> Self {
        Self::of(|each| router.session().route(document, each))
    }

    pub fn pushed(router: &Router, document: &[u8], size: usize) -> Self {
        Self::of(|each| {
            let mut session = router.session();
            document.chunks(size).try_for_each(|piece| session.push(piece, &mut *each))?;
            session.finish(each)
        })
    }

    pub fn job(router: &Router, input: Input<'_>, threads: usize, chunk: usize) -> Self {
        let job = router.job([input]).threads(threads).chunk_size(NonZero::new(chunk).unwrap());
        Self::of(|each| job.for_each(each).map(drop))
    }
}

/// Values become `&str` without a check.
fn checked(value: &str) -> String {
    String::from_utf8(value.as_bytes().to_vec()).unwrap()
}

/// Gives out at most so many bytes per read.
pub struct Trickle<'a>(pub &'a [u8], pub usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

/// Limits that a short input can reach.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.depth, limits.value) = (100, 1 << 20);
    limits
}

pub fn builder() -> RouterBuilder {
    Router::builder().limits(limits())
}

/// A refusal has to be printable too.
pub fn built(builder: RouterBuilder) -> Option<Router> {
    builder.build().map_err(Fault::from).ok()
}

/// The first `N` lines, and the rest.
pub fn lines<const N: usize>(mut bytes: &[u8]) -> Option<([&str; N], &[u8])> {
    let mut lines = [""; N];
    for line in &mut lines {
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        (*line, bytes) = (std::str::from_utf8(&bytes[..end]).ok()?, &bytes[end + 1..]);
    }
    Some((lines, bytes))
}

/// A small size that changes with the input, so that cuts fall everywhere in time.
pub fn cut(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 97 + 2 + bytes.len() / 64
}
