use std::cell::RefCell;

use super::*;
use crate::adapter::conformance::{Offer, ReceiveRig, SendRig, check_receiver, check_sender};

struct Clients(SocketAddr);

impl ReceiveRig for Clients {
    fn receiver(&self) -> Result<Box<dyn Receiver>> {
        receiver(&format!("from = 'http://{}/in'", self.0))
    }

    fn offer(&self, body: &[u8]) -> Offer {
        let Ok(stream) = TcpStream::connect(self.0) else { return Offer::Refused };
        let key = format!("idempotency-key: {}\r\n", xxhash_rust::xxh3::xxh3_64(body));
        match Peer::new(stream).post("/in", &key, body).hear().status() {
            202 => Offer::Acknowledged,
            503 => Offer::Refused,
            status => panic!("answered {status}"),
        }
    }
}

#[test]
fn the_receiver_conforms() {
    check_receiver(&Clients(free_address()));
}

struct Server {
    host: Arc<Host>,
    address: SocketAddr,
    running: RefCell<Option<Running>>,
    keys: &'static str,
}

impl SendRig for Server {
    fn sender(&self) -> Result<Box<dyn Sender>> {
        sender(&format!("to = '{}'\n{}", self.address("{name}"), self.keys))
    }

    fn address(&self, name: &str) -> String {
        format!("http://{}/in?name={name}", self.address)
    }

    fn take(&self) -> Vec<Vec<u8>> {
        let messages = self.host.with(|it| std::mem::take(&mut it.messages));
        messages.iter().map(|it| it.content().to_vec().unwrap()).collect()
    }

    fn set_reachable(&self, is_reachable: bool) {
        let from = format!("from = 'http://{}/in'", self.address);
        self.running.replace(is_reachable.then(|| self.host.listen(&from)));
    }
}

#[test]
fn the_sender_conforms() {
    for keys in ["", "two-way = true"] {
        let (host, address, running) = Host::start("");
        check_sender(&Server { host, address, running: Some(running).into(), keys });
    }
}
