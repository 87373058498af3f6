//! The network between one host and a server on loopback.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

/// PostgreSQL's `CommandComplete`.
pub const COMMITTED: &[u8] = b"C\0\0\0\x0bCOMMIT\0";

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Up,
    /// A partition: nothing passes, and nothing is closed. What was sent arrives afterwards.
    Silent,
    /// Every connection is closed as soon as it is used.
    Broken,
}

struct State {
    link: Mutex<Link>,
    changed: Condvar,
    /// Bytes to watch for, the next last, and whether their connection is closed in their place.
    awaited: Mutex<Vec<(&'static [u8], bool)>>,
}

impl State {
    /// Waits out a silence.
    fn is_up(&self) -> bool {
        let is_silent = |link: &mut Link| *link == Link::Silent;
        *self.changed.wait_while(self.link.lock().unwrap(), is_silent).unwrap() == Link::Up
    }

    fn forward(&self, mut from: &TcpStream, mut to: &TcpStream) {
        _ = to.set_nodelay(true);
        let mut buffer = vec![0; 1 << 16];
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            let bytes = &buffer[..length];
            let is_here = |(own, _): &mut (&[u8], _)| bytes.windows(own.len()).any(|it| it == *own);
            let is_lost = self.awaited.lock().unwrap().pop_if(is_here).is_some_and(|it| it.1);
            if !self.is_up() || length == 0 || is_lost || to.write_all(bytes).is_err() {
                break;
            }
        }
        _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    }

    fn serve(&self, client: &TcpStream, port: u16) {
        if self.is_up()
            && let Ok(server) = TcpStream::connect(("127.0.0.1", port))
        {
            thread::scope(|threads| {
                threads.spawn(|| self.forward(client, &server));
                self.forward(&server, client);
            });
        }
    }
}

pub struct Relay {
    pub port: u16,
    state: Arc<State>,
}

impl Relay {
    pub fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (changed, awaited) = Default::default();
        let state = Arc::new(State { link: Mutex::new(Link::Up), changed, awaited });
        let weak = Arc::downgrade(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(state) = weak.upgrade() else { return };
                thread::spawn(move || state.serve(&client, server_port));
            }
        });
        Self { port, state }
    }

    pub fn set(&self, link: Link) {
        *self.state.link.lock().unwrap() = link;
        self.state.changed.notify_all();
    }

    pub fn lose_once(&self, bytes: &'static [u8]) {
        self.state.awaited.lock().unwrap().insert(0, (bytes, true));
    }

    /// Puts the next loss off until these bytes have passed.
    pub fn pass_once(&self, bytes: &'static [u8]) {
        self.state.awaited.lock().unwrap().insert(0, (bytes, false));
    }

    pub fn has_lost_all(&self) -> bool {
        self.state.awaited.lock().unwrap().is_empty()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.set(Link::Broken);
    }
}
