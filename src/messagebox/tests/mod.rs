//! The tests on PostgreSQL need its server and S3's: `.ci/servers start FOLDER postgres s3`.

/// Runs each function as a test on each back end.
macro_rules! on_every_ground {
    ($($test:ident,)*) => {
        mod on_sqlite {
            $(#[test]
            fn $test() {
                super::$test(&super::Ground::embedded());
            })*
        }

        #[cfg(all(feature = "postgres", feature = "s3"))]
        mod on_postgres {
            $(#[test]
            #[ignore = "needs the servers"]
            fn $test() {
                super::$test(&super::Ground::shared(false));
                super::$test(&super::Ground::shared(true));
            })*
        }
    };
}

mod embedded;
#[cfg(all(feature = "postgres", feature = "s3"))]
mod shared;
mod suite;

use std::time::Duration;

use super::vault::{Folder, Vault};
use super::*;
use crate::message::{Content, Message, MessageId};

/// Where a test's store is.
struct Ground {
    folder: tempfile::TempDir,
    address: StoreAddress,
}

impl Ground {
    fn embedded() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { address: StoreAddress::Folder(folder.path().join("state")), folder }
    }

    fn open(&self) -> MessageBox {
        MessageBox::host(&self.address, Badge::default(), Disk::default()).unwrap()
    }

    fn vault(&self) -> Arc<dyn Vault> {
        match &self.address {
            StoreAddress::Folder(own) => {
                Arc::new(Folder { disk: Disk::default(), path: own.join("bodies") })
            }
            shared => Arc::clone(&MessageBox::visit(shared).unwrap().unwrap().segments.vault),
        }
    }

    /// Its body files, as errors show them.
    fn files(&self) -> Vec<PathBuf> {
        let segments = Segments::new(self.vault(), None);
        segments.list().unwrap().into_iter().map(|id| segments.shown(id).into()).collect()
    }

    fn size(&self) -> u64 {
        let segments = Segments::new(self.vault(), None);
        segments
            .list()
            .unwrap()
            .iter()
            .map(|id| segments.vault.size(&id.to_string()).unwrap())
            .sum()
    }
}

fn add(draft: &mut Draft<'_>, body: &[u8], queues: &[Queue]) -> MessageId {
    let (id, message) = (draft.new_id(), Message::new("in.xml", Content::from_bytes(body)));
    draft.add_message(&Heading::of(id, &message), &message).unwrap();
    queues.iter().for_each(|queue| draft.enqueue(*queue));
    id
}

fn commit(store: &MessageBox, draft: Draft<'_>) {
    let transaction =
        Transaction { published: Some(draft.finish().unwrap()), ..Transaction::default() };
    assert_eq!(store.commit(transaction).unwrap(), Outcome::Committed);
}

fn publish(store: &MessageBox, port: &str, bodies: &[Vec<u8>]) {
    let mut draft = store.draft();
    let queue = draft.queue(port, State::default());
    bodies.iter().for_each(|body| _ = add(&mut draft, body, &[queue]));
    commit(store, draft);
}

fn rows(store: &MessageBox, port: &str) -> Vec<Row> {
    store.due(port, Due::Fresh, &|_| false, usize::MAX).unwrap()
}

fn read(store: &MessageBox, port: &str) -> Result<Vec<Vec<u8>>> {
    let mut bodies = Vec::new();
    for row in rows(store, port) {
        let batch = store.batch(row.batch)?.unwrap();
        for number in &row.members {
            bodies.push(batch.get(number)?.to_message([]).content().to_vec()?);
        }
    }
    Ok(bodies)
}

fn consume(store: &MessageBox, port: &str, keeps: impl Fn(u32) -> bool) {
    let all = |row: Row| Move {
        row: row.id,
        members: row.members.iter().filter(|own| !keeps(*own)).collect(),
        to: None,
    };
    let moves = rows(store, port).into_iter().map(all).collect();
    store.commit(Transaction { moves, ..Transaction::default() }).unwrap();
}

fn random(rng: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}
