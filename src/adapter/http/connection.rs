//! One connection, from its handshake to its close. No wait for the client is without a limit.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Sleep, sleep, timeout};

use super::server::Site;

/// The most of a request's head, and of its body at a time.
const BUFFER: usize = 16 << 10;
/// The first byte of a TLS handshake.
const HANDSHAKE: u8 = 0x16;
/// The pause after which a refused client is taken to have stopped sending.
const SILENCE: Duration = Duration::from_secs(1);

pub(super) async fn serve(
    stream: TcpStream,
    site: Arc<Site>,
    mut stopping: watch::Receiver<bool>,
) -> io::Result<()> {
    let idle_time = site.idle_time();
    stream.set_nodelay(true)?;
    let stream = Impatient { stream, idle_time, stalled: None };
    // A client that forgot the `s` of `https` is told so in words.
    let mut first = [0];
    if site.tls().is_some() {
        unless(&mut stopping, timeout(idle_time, stream.stream.peek(&mut first))).await???;
    }
    match site.tls().filter(|_| first == [HANDSHAKE]) {
        Some(tls) => {
            let stream = unless(&mut stopping, timeout(idle_time, tls.accept(stream))).await???;
            Box::pin(converse(stream, true, &site, idle_time, stopping)).await;
        }
        None => converse(stream, false, &site, idle_time, stopping).await,
    }
    Ok(())
}

async fn unless<T>(
    stopping: &mut watch::Receiver<bool>,
    work: impl Future<Output = T>,
) -> io::Result<T> {
    tokio::select! {
        biased;
        done = work => Ok(done),
        _ = stopping.wait_for(|is_stopping| *is_stopping) => Err(io::ErrorKind::Interrupted.into()),
    }
}

async fn converse(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    is_secure: bool,
    site: &Site,
    idle_time: Duration,
    mut stopping: watch::Receiver<bool>,
) {
    let (is_answering, is_refused) = (&AtomicBool::new(false), &AtomicBool::new(false));
    let service = service_fn(move |request: Request<Incoming>| {
        let handler = site.handler(request.uri().path(), is_secure);
        let answering = handler.map(|handler| handler.handle(request));
        is_answering.store(true, Relaxed);
        async move {
            let answer = match answering {
                Ok(answering) => answering.await,
                Err(refusal) => refusal.closing(),
            };
            is_answering.store(false, Relaxed);
            is_refused.store(answer.is_closing(), Relaxed);
            // Those who wait to be accepted get their turn.
            let answer = if site.is_full() { answer.closing() } else { answer };
            Ok::<_, Infallible>(answer.into_response())
        }
    });
    let is_malformed = {
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(idle_time)
                .max_buf_size(BUFFER)
                .max_header_size(BUFFER)
                .writev(false)
                .serve_connection(TokioIo::new(&mut stream), service)
        );
        let mut outcome = unless(&mut stopping, connection.as_mut()).await.ok();
        if outcome.is_none() {
            connection.as_mut().graceful_shutdown();
        }
        // A handler limits its own time, but a client could take a reply as slowly as it likes.
        let mut is_last_wait = false;
        while outcome.is_none() && !is_last_wait {
            is_last_wait = !is_answering.load(Relaxed);
            outcome = timeout(idle_time, connection.as_mut()).await.ok();
        }
        matches!(outcome, Some(Err(error)) if error.is_parse())
    };
    if is_malformed || is_refused.load(Relaxed) {
        _ = timeout(idle_time, linger(&mut stream)).await;
    }
}

/// Closing on unread bytes resets the connection, and the client may then never see its answer.
async fn linger(stream: &mut (impl AsyncRead + Unpin)) {
    let mut unwanted = vec![0; BUFFER];
    while let Ok(Ok(1..)) = timeout(SILENCE, stream.read(&mut unwanted)).await {}
}

/// Fails a write of which the client takes nothing for `idle_time`.
struct Impatient {
    stream: TcpStream,
    idle_time: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl Impatient {
    fn limit(
        &mut self,
        context: &mut Context<'_>,
        written: Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let stalled = self.stalled.get_or_insert_with(|| Box::pin(sleep(self.idle_time)));
        ready!(stalled.as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Impatient {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

impl AsyncWrite for Impatient {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.limit(context, written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        self.limit(context, written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
