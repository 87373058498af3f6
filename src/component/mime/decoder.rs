//! A MIME message to its parts.

use std::io::{BufRead, BufReader};

use super::headers::{Headers, is_header};
use super::sections::Sections;
use super::store::Store;
use super::transfer::Transfer;
use super::{IdProperties, malformed};
use crate::component::{Component, Message, Part};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::message::Standing;

const DEEPEST: usize = 32;
const MOST_PARTS: usize = 10_000;
/// Of the names, types and IDs of all the parts.
const MOST_LABELS: usize = 16 << 20;

/// Takes a MIME message apart, into one message of several parts. Large parts wait in a file.
///
/// ```
/// use xsluice::component::{Component, Content, Message, MimeDecoder};
///
/// let mime = "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n<Order/>\n--b\n\
///     Content-Disposition: attachment; filename=note.txt\n\
///     Content-Transfer-Encoding: base64\n\naGk=\n--b--\n";
/// MimeDecoder::new().process(Message::new("in", Content::from_bytes(mime)), &mut |message| {
///     assert_eq!(message.content().to_vec()?, b"<Order/>");
///     let note = &message.parts()[1];
///     assert_eq!((note.name(), note.content().to_vec()?), ("note.txt", b"hi".to_vec()));
///     Ok(())
/// })?;
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct MimeDecoder;

impl MimeDecoder {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Component for MimeDecoder {
    fn probe(&self, opening: &[u8], message: &Message) -> bool {
        let opening = opening.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(opening);
        let lines = opening.split(|&byte| byte == b'\n').map(<[u8]>::to_ascii_lowercase);
        let mut headers = lines.take_while(|line| {
            is_header(line) || line.starts_with(b" ") || line.starts_with(b"\t")
        });
        Headers::of_type(message.body().content_type()).is_multipart()
            || headers.any(|h| h.starts_with(b"mime-version:") || h.starts_with(b"content-type:"))
    }

    fn process(
        &self,
        message: Message,
        out: &mut (dyn FnMut(Message) -> Result<()> + Send),
    ) -> Result<()> {
        let mut walk = Walk::default();
        walk.message(&message).map_err(|error| {
            if !error.blames_input() || error.place().is_some() {
                return error;
            }
            let numbers: Vec<_> = walk.path.iter().map(usize::to_string).collect();
            match numbers.is_empty() {
                true => error.with_context(message.name()),
                false => {
                    error.with_context(format!("{}: part {}", message.name(), numbers.join(".")))
                }
            }
        })?;
        let (mut ids, mut properties) = (Vec::new(), IdProperties::default());
        let mut parts = (1..).zip(walk.leaves).map(|(number, Leaf { part, id })| {
            let part = match (part.name(), number) {
                ("", 1) => part.with_name("body"),
                ("", _) => part.with_name(&id.clone().unwrap_or(format!("part{number}"))),
                _ => part,
            };
            let property = properties.next(part.name());
            ids.extend(id.map(|id| (property, id)));
            part
        });
        let body = parts.next().expect("a multipart without parts is refused");
        let decoded = message.with_parts(body, parts.chain(message.parts()[1..].iter().cloned()));
        let ids = ids.iter().map(|(name, id)| (&**name, Some(&**id), Standing::Written));
        out(decoded.with_properties(ids))
    }
}

struct Leaf {
    part: Part,
    id: Option<String>,
}

#[derive(Default)]
struct Walk {
    leaves: Vec<Leaf>,
    store: Store,
    labels: usize,
    /// The numbers of the open parts, from 1.
    path: Vec<usize>,
}

impl Walk {
    fn message(&mut self, message: &Message) -> Result<()> {
        let mut reader = BufReader::with_capacity(64 << 10, message.content().open()?);
        let given = Headers::of_type(message.body().content_type());
        if given.is_multipart() {
            if let Some(boundary) = given.parameter("boundary") {
                return self.multipart(&given, boundary, &mut reader);
            }
            // The type has lost its parameters, but the first line may be a delimiter.
            let opening = message.content().opening(1024)?;
            let line = opening.trim_ascii_start().split(|&byte| byte == b'\n').next();
            if let Some(boundary) = line.and_then(|line| line.strip_prefix(b"--")) {
                let boundary = String::from_utf8_lossy(boundary.trim_ascii_end());
                return self.multipart(&given, &boundary, &mut reader);
            }
        }
        let (headers, has_empty_line) = Headers::read(&mut reader)?;
        if !has_empty_line {
            return Err(malformed("the message ends before its headers do")
                .with_help("the input may have been cut short"));
        }
        if headers.content_type.is_none() && !headers.has_version {
            return Err(malformed("the message has neither `Content-Type` nor `MIME-Version`"));
        }
        self.entity(headers, &mut reader)
    }

    fn entity(&mut self, headers: Headers, reader: &mut dyn BufRead) -> Result<()> {
        let transfer = Transfer::named(headers.transfer_encoding.as_deref())?;
        if headers.is_multipart() {
            return match headers.parameter("boundary") {
                _ if transfer != Transfer::Plain => {
                    Err(malformed("a multipart cannot have a transfer encoding"))
                }
                Some(boundary) => self.multipart(&headers, boundary, reader),
                None => Err(malformed("the multipart's `Content-Type` has no boundary")),
            };
        }
        let (media_type, charset) = (headers.media_type(), headers.parameter("charset"));
        let labels =
            [headers.name.as_deref(), headers.id.as_deref(), media_type.as_deref(), charset];
        self.labels += labels.iter().flatten().map(|label| label.len()).sum::<usize>();
        if self.leaves.len() == MOST_PARTS || self.labels > MOST_LABELS {
            let message =
                format!("the parts pass the limit of {MOST_PARTS}, or of 16 MiB of names");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        transfer.decode(reader, !self.path.is_empty(), &mut self.store)?;
        let part =
            Part::new(headers.name.as_deref().unwrap_or_default(), self.store.finish_part()?);
        let part = part.with_content_type(media_type.as_deref()).with_charset(charset);
        self.leaves.push(Leaf { part, id: headers.id });
        Ok(())
    }

    fn multipart(
        &mut self,
        headers: &Headers,
        boundary: &str,
        reader: &mut dyn BufRead,
    ) -> Result<()> {
        if self.path.len() == DEEPEST {
            let message = format!("multiparts are nested deeper than the limit of {DEEPEST}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let is_related = headers.media_type().as_deref() == Some("multipart/related");
        let mut start = headers.parameter("start").filter(|_| is_related);
        let (mut sections, first) = (Sections::new(reader, boundary), self.leaves.len());
        let mut number = 0;
        while sections.next()? {
            number += 1;
            self.path.push(number);
            let (own, before) = (Headers::read(&mut sections)?.0, self.leaves.len());
            let is_it =
                |start: &mut &str| own.id.as_deref() == Some(start.trim_matches(['<', '>', ' ']));
            let is_start = start.take_if(is_it).is_some();
            self.entity(own, &mut sections)?;
            if is_start {
                let count = self.leaves.len() - before;
                self.leaves[first..].rotate_right(count);
            }
            self.path.pop();
        }
        match start {
            _ if number == 0 => Err(malformed("the multipart has no parts")),
            Some(start) => Err(malformed(format!(
                "no part has the `Content-ID` {}, which `start` names",
                shown(start.as_bytes())
            ))),
            None => Ok(()),
        }
    }
}
