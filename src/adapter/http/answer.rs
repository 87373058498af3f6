//! Responses, and the reasons for refusing a request.

use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use http_body_util::{Either, Full};
use hyper::body::{Body, Bytes, Frame};
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER};
use hyper::{Response, StatusCode};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::error::Result;
use crate::message::Content;

const BLOCK: usize = 32 << 10;

pub(crate) type Payload = Either<Full<Bytes>, Streamed>;

/// A response in the making.
pub(crate) struct Answer(Box<Response<Payload>>);

impl Answer {
    fn new(status: StatusCode, content_type: HeaderValue, payload: Payload) -> Self {
        let mut response = Response::new(payload);
        *response.status_mut() = status;
        Self(Box::new(response)).with(CONTENT_TYPE, content_type)
    }

    pub fn whole(status: StatusCode, content_type: &'static str, body: String) -> Self {
        Self::new(status, HeaderValue::from_static(content_type), Either::Left(body.into()))
    }

    /// One line of text.
    pub fn text(status: StatusCode, line: impl Into<String>) -> Self {
        Self::whole(status, "text/plain; charset=utf-8", line.into() + "\n")
    }

    pub fn bad_request(line: impl Into<String>) -> Self {
        Self::text(StatusCode::BAD_REQUEST, line)
    }

    pub fn unavailable(why: &str) -> Self {
        Self::text(StatusCode::SERVICE_UNAVAILABLE, format!("{why}; try again later"))
            .with(RETRY_AFTER, HeaderValue::from_static("5"))
    }

    /// Reads the first block now, so that most failures come before a status is given. It blocks.
    pub fn streaming(status: StatusCode, kind: HeaderValue, content: &Content) -> Result<Self> {
        let mut reader = content.open()?;
        let first = next_block(&mut reader)?;
        let payload = if first.len() < BLOCK {
            Either::Left(first.into())
        } else {
            let reader: Reader = Box::new(io::Cursor::new(first).chain(reader));
            Either::Right(Streamed { reading: read_ahead(reader), _content: content.clone() })
        };
        Ok(Self::new(status, kind, payload))
    }

    pub fn with(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.0.headers_mut().insert(name, value);
        self
    }

    /// Ends the connection, as an answer must if the request's body is left unread.
    pub fn closing(self) -> Self {
        self.with(CONNECTION, HeaderValue::from_static("close"))
    }

    pub fn is_closing(&self) -> bool {
        self.0.headers().contains_key(CONNECTION)
    }

    pub fn into_response(self) -> Response<Payload> {
        *self.0
    }
}

type Reader = Box<dyn Read + Send>;
type Reading = JoinHandle<io::Result<(Bytes, Reader)>>;

/// Content that is read a block ahead of the client, so that a slow client holds no thread. A
/// failure breaks the connection before the last chunk.
pub(crate) struct Streamed {
    reading: Reading,
    _content: Content,
}

fn next_block(reader: &mut Reader) -> io::Result<Bytes> {
    let mut block = Vec::with_capacity(BLOCK);
    reader.take(BLOCK as u64).read_to_end(&mut block)?;
    Ok(block.into())
}

fn read_ahead(mut reader: Reader) -> Reading {
    spawn_blocking(move || Ok((next_block(&mut reader)?, reader)))
}

impl Body for Streamed {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let read = ready!(Pin::new(&mut self.reading).poll(context))?;
        let (block, reader) =
            read.inspect_err(|error| tracing::warn!(%error, "reply cut short"))?;
        if block.is_empty() {
            return Poll::Ready(None);
        }
        self.reading = read_ahead(reader);
        Poll::Ready(Some(Ok(Frame::data(block))))
    }
}
