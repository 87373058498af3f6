//! Takes XML from the parser's thread to the job's, in a few buffers that go round.

use std::io::{self, Read};
use std::sync::mpsc;
use std::{fmt, mem};

use super::bad_lines::BadLines;
use crate::error::{Error, Result};
use crate::flat::{FlatFile, Receiver};
use crate::input::{Input, Reading};
use crate::pipeline::job::Options;

const BUFFER: usize = 256 << 10;
/// How many full buffers the parser may be ahead.
const AHEAD: usize = 8;

enum Message {
    Header(Vec<u8>),
    Xml(Vec<u8>),
    End(Result<()>),
}

/// What either end fails with when the other has.
#[derive(Debug)]
struct BrokenOff;

impl fmt::Display for BrokenOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("its conversion to XML broke off")
    }
}

impl std::error::Error for BrokenOff {}

/// Whether `error` only stands for the one in [`Xml::outcome`].
pub(super) fn is_broken_off(error: &Error) -> bool {
    error.io_error().and_then(io::Error::get_ref).is_some_and(|cause| cause.is::<BrokenOff>())
}

pub(super) fn new<'a, 'b>(
    bad_lines: Option<&'a mut BadLines<'b>>,
    options: &'a Options<'a>,
) -> (Feed<'a, 'b>, Xml) {
    let ((sender, messages), (returns, spares)) = (mpsc::sync_channel(AHEAD), mpsc::channel());
    let feed = Feed { sender, spares, buffer: Vec::new(), offset: 0, bad_lines, options };
    let (header, buffer, at, is_in_document, ending) = Default::default();
    (feed, Xml { messages, returns, header, buffer, at, is_in_document, ending })
}

/// The parser's end.
pub(super) struct Feed<'a, 'b> {
    sender: mpsc::SyncSender<Message>,
    spares: mpsc::Receiver<Vec<u8>>,
    buffer: Vec<u8>,
    /// How much XML there has been.
    offset: u64,
    bad_lines: Option<&'a mut BadLines<'b>>,
    options: &'a Options<'a>,
}

impl Feed<'_, '_> {
    pub fn run(mut self, file: &FlatFile, input: Input<'_>, reading: &Reading) {
        let outcome = file.read(input, reading, &mut self).map(drop);
        // If the job has stopped reading, it has an outcome of its own.
        _ = self.flush().and_then(|()| self.send(Message::End(outcome)));
    }

    fn flush(&mut self) -> Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        let full = mem::take(&mut self.buffer);
        self.send(Message::Xml(full))?;
        self.buffer = self.spares.try_recv().unwrap_or_default();
        self.buffer.clear();
        Ok(())
    }

    fn send(&self, message: Message) -> Result<()> {
        self.sender.send(message).map_err(|_| io::Error::other(BrokenOff).into())
    }
}

impl Receiver for Feed<'_, '_> {
    fn header(&mut self, xml: &[u8], _text: &[u8]) -> Result<()> {
        self.send(Message::Header(xml.to_vec()))
    }

    fn xml(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.offset += bytes.len() as u64;
        while let Some((head, rest)) = bytes.split_at_checked(BUFFER - self.buffer.len()) {
            self.buffer.extend_from_slice(head);
            self.flush()?;
            bytes = rest;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    fn skips_bad_lines(&self) -> bool {
        self.bad_lines.is_some()
    }

    fn bad_line(&mut self, line: &[u8], error: Error) -> Result<()> {
        // Among bad lines nothing is sent, so nothing else would tell that the job has stopped.
        self.options.check_cancelled()?;
        match self.spares.try_recv() {
            Err(mpsc::TryRecvError::Disconnected) => return Err(io::Error::other(BrokenOff).into()),
            spare => drop(spare),
        }
        match &mut self.bad_lines {
            Some(lines) => lines.add(self.offset, line, &error),
            None => Err(error),
        }
    }
}

/// The job's end.
pub(super) struct Xml {
    messages: mpsc::Receiver<Message>,
    returns: mpsc::Sender<Vec<u8>>,
    /// The header's document, once [`Self::wait`] has returned.
    pub header: Option<Vec<u8>>,
    buffer: Vec<u8>,
    at: usize,
    is_in_document: bool,
    ending: Option<Result<()>>,
}

impl Xml {
    /// Waits for bytes, and returns `false` if no more will come.
    pub fn wait(&mut self) -> bool {
        while self.at == self.buffer.len() && self.ending.is_none() {
            match self.messages.recv() {
                Ok(Message::Header(document)) => self.header = Some(document),
                Ok(Message::Xml(bytes)) => {
                    (self.at, self.is_in_document) = (0, !bytes.ends_with(b"\n"));
                    _ = self.returns.send(mem::replace(&mut self.buffer, bytes));
                }
                Ok(Message::End(outcome)) => self.ending = Some(outcome),
                Err(_) => self.ending = Some(Err(io::Error::other(BrokenOff).into())),
            }
        }
        self.at < self.buffer.len()
    }

    /// The parser's error, if reading has come to it.
    pub fn outcome(self) -> Result<()> {
        self.ending.unwrap_or(Ok(()))
    }
}

impl Read for Xml {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        // A failure between documents reads as the end, so that the last one is still a record.
        if !self.wait() && self.is_in_document && matches!(self.ending, Some(Err(_))) {
            return Err(io::Error::other(BrokenOff));
        }
        (&self.buffer[self.at..]).read(out).inspect(|length| self.at += length)
    }
}
