//! Listening sockets, each shared by all the paths that are mounted on it.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::{Request, StatusCode};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{Semaphore, watch};
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;

use super::answer::Answer;
use super::connection;
use crate::error::{Error, Result};
use crate::parallel::lock;

/// Bounds the memory of connections, and leaves the store half of the usual 1,024 descriptors.
const MOST_CONNECTIONS: u32 = 512;
const BACKLOG: u32 = 4096;
const MOST_BLOCKING_THREADS: usize = 32;

pub(crate) type Answering = Pin<Box<dyn Future<Output = Answer> + Send>>;

/// Answers the requests for a path. It runs on the socket's one thread, so it must not block.
pub(crate) trait Handler: Send + Sync {
    fn handle(self: Arc<Self>, request: Request<Incoming>) -> Answering;
}

pub(crate) struct Route {
    pub path: String,
    pub tls: Option<TlsAcceptor>,
    pub idle_time: Duration,
    pub handler: Arc<dyn Handler>,
}

/// What a socket's connections share.
pub(super) struct Site {
    /// The oldest first.
    routes: Mutex<Vec<Arc<Route>>>,
    seats: Arc<Semaphore>,
}

impl Site {
    /// The newest certificate.
    pub fn tls(&self) -> Option<TlsAcceptor> {
        lock(&self.routes).iter().rev().find_map(|route| route.tls.clone())
    }

    /// The longest, since a connection may go on to ask for any path.
    pub fn idle_time(&self) -> Duration {
        lock(&self.routes).iter().map(|route| route.idle_time).max().unwrap_or_default()
    }

    pub fn is_full(&self) -> bool {
        self.seats.available_permits() == 0
    }

    pub fn handler(&self, path: &str, is_secure: bool) -> Result<Arc<dyn Handler>, Answer> {
        let routes = lock(&self.routes);
        let is_meant = |route: &&Arc<Route>| same_path(&route.path, path);
        match routes.iter().rev().find(is_meant) {
            Some(route) if route.tls.is_some() == is_secure => Ok(Arc::clone(&route.handler)),
            Some(_) if is_secure => Err(Answer::bad_request("this path is served over http")),
            Some(_) => Err(Answer::bad_request("this path is served over https")),
            None if routes.is_empty() => Err(Answer::unavailable("the service is stopping")),
            None => Err(Answer::text(StatusCode::NOT_FOUND, "nothing is served at this path")),
        }
    }
}

fn same_path(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

/// They belong to the process, since a reload makes its adapters afresh.
static SERVERS: Mutex<BTreeMap<SocketAddr, Server>> = Mutex::new(BTreeMap::new());

/// Keeps a route in service. The socket closes with the last one.
pub(crate) struct Mount {
    address: SocketAddr,
    route: Arc<Route>,
}

/// Serves `route`, ahead of any other with its path.
pub(crate) fn mount(address: SocketAddr, route: Route) -> Result<Mount> {
    let route = Arc::new(route);
    let mut servers = lock(&SERVERS);
    if let Some(server) = servers.get(&address) {
        lock(&server.site.routes).push(Arc::clone(&route));
    } else {
        let server = Server::start(address, Arc::clone(&route))
            .map_err(|error| Error::io(format_args!("listen on {address}"), error))?;
        servers.insert(address, server);
    }
    Ok(Mount { address, route })
}

impl Drop for Mount {
    fn drop(&mut self) {
        let mut servers = lock(&SERVERS);
        let is_last = servers.get(&self.address).is_some_and(|server| {
            let mut routes = lock(&server.site.routes);
            routes.retain(|route| !Arc::ptr_eq(route, &self.route));
            routes.is_empty()
        });
        if is_last && let Some(server) = servers.remove(&self.address) {
            server.stop.send_replace(true);
            // The address must be free before anybody else looks for it, but draining takes long.
            _ = server.listening.recv();
            drop(servers);
            _ = server.thread.join();
        }
    }
}

struct Server {
    site: Arc<Site>,
    stop: watch::Sender<bool>,
    /// Hangs up when the socket is closed.
    listening: mpsc::Receiver<()>,
    thread: JoinHandle<()>,
}

impl Server {
    fn start(address: SocketAddr, first: Arc<Route>) -> io::Result<Self> {
        let seats = Arc::new(Semaphore::new(MOST_CONNECTIONS as usize));
        let site = Arc::new(Site { routes: Mutex::new(vec![first]), seats });
        let (stop, stopping) = watch::channel(false);
        let (bound, listening) = mpsc::channel();
        let served = Arc::clone(&site);
        let (failure, failed) = mpsc::channel();
        // The runtime lives on its own thread, since the caller's may belong to another.
        let thread = thread::Builder::new().name("xsluice-http".into()).spawn(move || {
            if let Err(error) = run(address, &served, stopping, bound) {
                _ = failure.send(error);
            }
        })?;
        match listening.recv() {
            Ok(()) => Ok(Self { site, stop, listening, thread }),
            Err(_) => {
                _ = thread.join();
                Err(failed.recv().unwrap_or_else(io::Error::other))
            }
        }
    }
}

fn run(
    address: SocketAddr,
    site: &Arc<Site>,
    mut stopping: watch::Receiver<bool>,
    bound: mpsc::Sender<()>,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_name("xsluice-intake")
        .max_blocking_threads(MOST_BLOCKING_THREADS)
        .build()?;
    runtime.block_on(async {
        let listener = listen(address)?;
        _ = bound.send(());
        tokio::select! {
            () = accept(listener, site, stopping.clone()) => {}
            _ = stopping.changed() => {}
        }
        drop(bound);
        _ = site.seats.acquire_many(MOST_CONNECTIONS).await;
        Ok(())
    })
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows it would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(listener: TcpListener, site: &Arc<Site>, stopping: watch::Receiver<bool>) {
    let mut is_failing = false;
    while let Ok(seat) = Arc::clone(&site.seats).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                is_failing = false;
                let serving = connection::serve(stream, Arc::clone(site), stopping.clone());
                tokio::spawn(async move {
                    _ = serving.await;
                    drop(seat);
                });
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::warn!(%error, "cannot accept connections");
                }
                // Out of descriptors, the listener stays ready, and would spin.
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
