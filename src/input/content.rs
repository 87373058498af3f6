//! Inputs as the content of messages, and the reverse.

use std::io::{self, Read};
use std::sync::Arc;

use super::members::{self, Members};
use super::open::{Opened, Reading, read_error};
use super::{Input, Source};
use crate::container::Container;
use crate::content::{Content, Spool};
use crate::error::{Error, Result};

impl<'a> Input<'a> {
    /// The content of a [message](crate::component::Message).
    pub fn content(name: &str, content: &Content) -> Self {
        match (content.path(), content.small_bytes()) {
            (Some(path), _) => Self::new(name, Source::File { path: path.into(), may_map: false }),
            (None, Ok(Some(bytes))) => Self::new(name, Source::Owned(bytes.into())),
            // An error comes again when it is read.
            (None, _) => Self::new(name, Source::Content(content.clone())),
        }
    }

    /// What a decoder made of this input. Under another name, it is one of several in it.
    pub(crate) fn decoded_to(&self, name: &str, content: &Content) -> Self {
        let is_member = self.is_member || *name != *self.name;
        Self { is_member, origin: self.path(), ..Self::content(name, content) }
    }

    /// The files in it if it is a folder, and otherwise itself.
    pub(crate) fn files(self, reading: &Reading) -> Members<'a> {
        match &self.source {
            Source::File { path, .. } if path.is_dir() => {
                members::of_folder(path.clone(), &self, reading)
            }
            _ => Box::new(std::iter::once(Ok(self))),
        }
    }

    /// Its bytes as they are stored, and an input that reads them. A stream is spooled.
    pub(crate) fn into_content(self, reading: &Reading) -> Result<(Content, Self)> {
        self.meter(reading).add(self.stored_size().unwrap_or(0) as usize);
        match &self.source {
            Source::File { path, .. } if path.is_file() => Ok((Content::from_file(path), self)),
            Source::Content(content) => Ok((content.clone(), self)),
            _ => {
                let model = self.with_source(Source::Bytes(&[]));
                let failed = |error| read_error(&model.name, error, 0);
                let mut spool = Spool::in_folder(&reading.temp_dir);
                let damage = self.unmetered().and_then(|stored| stored.copy_to(&mut spool));
                if let Some(damage) = damage.map_err(failed)? {
                    return Err(damage.with_context(&model.name));
                }
                let content = spool.finish()?;
                Ok((content.clone(), model.with_source(Source::Content(content))))
            }
        }
    }
}

/// Takes `content` out of its containers, and gives `each` the name and content of each document.
#[cfg_attr(not(feature = "compression"), allow(dead_code))]
pub(crate) fn unpack_content(
    (name, content, depth): (&str, &Content, u8),
    reading: &Reading,
    each: &mut dyn FnMut(&str, Content) -> Result<()>,
) -> Result<()> {
    if Container::detect(&content.opening(8)?).is_none() {
        return each(name, content.clone());
    }
    let input = Input { depth, ..Input::content(name, content) };
    if let Opened::Members(members) = input.open(reading)? {
        for member in members {
            let (content, member) = member?.into_content(reading)?;
            unpack_content((&member.name, &content, member.depth), reading, each)?;
        }
        return Ok(());
    }
    let (own, content, reading) = (name.to_owned(), content.clone(), reading.clone());
    let open = move || -> Result<Box<dyn Read + Send>> {
        match Input::content(&own, &content).open(&reading)? {
            Opened::Document(document) => {
                let reader = document.supply.into_reader();
                Ok(Box::new(Unpacking { reader, name: document.name, depth: document.depth }))
            }
            Opened::Members(_) => Err(Error::usage(format!("{own} changed while it was read"))),
        }
    };
    each(name, Content::from_reader(open))
}

/// Says whose fault a decompressor's errors are.
struct Unpacking<R> {
    reader: R,
    name: Arc<str>,
    depth: u8,
}

impl<R: Read> Read for Unpacking<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.reader.read(out).map_err(|error| {
            let blame = |error| match read_error(&self.name, error, self.depth) {
                error if error.blames_input() => error.with_context(&self.name),
                error => error,
            };
            Error::carried_by(error).unwrap_or_else(blame).into()
        })
    }
}
