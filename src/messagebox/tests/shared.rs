//! What keeps the hosts of one store out of each other's way.

use super::*;
use crate::adapter::{BucketVault, Settings, StoreServer};
use crate::messagebox::database::values;
use crate::messagebox::shared::Shift;

impl Ground {
    pub(super) fn shared(is_in_bucket: bool) -> Self {
        let (folder, name) = (tempfile::tempdir().unwrap(), uuid::Uuid::new_v4().simple());
        let keys = format!(
            "store = 'postgres://postgres:secret@127.0.0.1:15432/postgres?sslmode=disable'
             schema = 'unit_{name}'
             bodies = 's3://test/unit'
             endpoint = 'http://127.0.0.1:18333'
             access-key = 'test'
             secret-key = 'secret'"
        );
        let store = Settings::read("test", &keys, folder.path(), |keys| {
            let server = Arc::new(StoreServer::new(&keys.address("store")?.unwrap(), keys)?);
            let bucket = BucketVault::new(&keys.address("bodies")?.unwrap(), keys)?;
            let bodies: Arc<dyn Vault> = match is_in_bucket {
                true => Arc::new(bucket),
                false => Arc::new(Folder { disk: Disk::default(), path: folder.path().into() }),
            };
            Ok(SharedStore { server, bodies, term: Duration::from_secs(20) })
        });
        Self { address: StoreAddress::Shared(store.unwrap()), folder }
    }
}

fn begin(store: &MessageBox, post: &str, is_alone: bool) -> Option<Shift> {
    store.cluster().unwrap().begin_shift(post, is_alone).unwrap()
}

/// Ends its lease behind its back, as its silence would, and returns when it has a new one.
fn outlast_lease(store: &MessageBox, meanwhile: impl FnOnce()) {
    let old = store.lease().unwrap();
    store.read().execute("UPDATE leases SET expires = 0 WHERE id = ?1", values![old]).unwrap();
    meanwhile();
    while !store.lease().is_ok_and(|new| new != old) {
        store.cluster().unwrap().standing.raise_alarm();
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
#[ignore = "needs the servers"]
fn nothing_that_was_begun_under_a_lost_lease_commits() {
    let ground = Ground::shared(false);
    let store = ground.open();
    let shift = begin(&store, "a", true).unwrap();
    let note =
        |lease| Transaction { lease, ..Transaction::of_notes(vec![Note::put("k".into(), &1u8)]) };
    let is_refused = |own| store.commit(own).unwrap_err().message().contains("lost its lease");
    let mut draft = store.draft();
    let queue = draft.queue("a", State::default());
    add(&mut draft, &vec![1; 1 << 20], &[queue]);
    let published = Some(draft.finish().unwrap());

    outlast_lease(&store, || assert!(is_refused(note(Some(shift.lease.id)))));
    assert!(is_refused(note(Some(shift.lease.id))));
    assert!(is_refused(Transaction { published, ..Transaction::default() }));
    assert_eq!(
        (store.note::<u8>("k").unwrap(), rows(&store, "a").len(), ground.files().len()),
        (None, 0, 0)
    );
    assert_eq!(store.commit(note(None)).unwrap(), Outcome::Committed);
}

#[test]
#[ignore = "needs the servers"]
fn a_post_has_one_owner_or_any_number_of_equals() {
    let ground = Ground::shared(false);
    let [first, second] = [(); 2].map(|()| ground.open());
    let owner = begin(&first, "a", true).unwrap();
    assert!(begin(&second, "a", true).or(begin(&second, "a", false)).is_none());
    drop(owner);
    let equals = [&first, &second].map(|own| begin(own, "a", false).unwrap());
    assert!(begin(&second, "a", true).is_none() && begin(&second, "b", true).is_some());
    drop(equals);
    let _owner = begin(&second, "a", true).unwrap();
    outlast_lease(&second, || {});
    assert!(begin(&first, "a", true).is_some());
}

#[test]
#[ignore = "needs the servers"]
fn each_row_is_claimed_once_and_is_free_only_when_its_shift_is_cleared_up() {
    let ground = Ground::shared(false);
    let stores = [(); 3].map(|()| ground.open());
    publish(&stores[0], "a", &vec![vec![1]; 40 * 8192]);
    let shifts = stores.each_ref().map(|own| begin(own, "a", false).unwrap());
    let claim_all = |shift: &Shift, mut own: Vec<RowId>| loop {
        match &shift.claim(Due::Fresh, &|id| own.contains(&id), 64).unwrap()[..] {
            [] => return own,
            [row] => own.push(row.id),
            _ => panic!("a full batch is claimed alone"),
        }
    };
    let head_start = vec![shifts[1].claim(Due::Fresh, &|_| false, 64).unwrap()[0].id];
    let [first, second, third] = std::thread::scope(|scope| {
        let starts = [(0, vec![]), (1, head_start), (2, vec![])];
        let shifts = &shifts;
        starts
            .map(|(at, own)| scope.spawn(move || claim_all(&shifts[at], own)))
            .map(|own| own.join().unwrap())
    });
    let mut all = [&first[..], &second, &third].concat();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(rows(&stores[0], "a").iter().map(|row| row.id)));

    outlast_lease(&stores[1], || {});
    let fail = |_| {
        shifts[0].take_over(|_| panic!("it is another's to clear up")).unwrap();
        Err(Error::usage("this host cannot"))
    };
    assert!(shifts[2].take_over(fail).is_err());
    assert_eq!(claim_all(&shifts[0], first.clone()), first);
    let mut cleared = Vec::new();
    shifts[0]
        .take_over(|id| {
            cleared.push(id);
            Ok(())
        })
        .unwrap();
    assert_eq!(
        (cleared, claim_all(&shifts[2], third.clone())),
        (vec![shifts[1].id], [third, second].concat())
    );
}

#[test]
#[ignore = "needs the servers"]
fn a_file_is_collected_only_when_no_commit_can_come_for_it() {
    for ground in [false, true].map(Ground::shared) {
        let [writer, collector] = [(); 2].map(|()| ground.open());
        publish(&writer, "a", &[vec![1]]);
        let mut draft = writer.draft();
        add(&mut draft, &vec![2; 1 << 20], &[]);
        let _unfinished = draft.finish().unwrap();
        assert!([&writer, &collector].iter().all(|own| own.sweep().unwrap()));
        assert_eq!(ground.files().len(), 2);
        outlast_lease(&writer, || {});
        assert!(collector.sweep().unwrap());
        assert_eq!((ground.files().len(), read(&collector, "a").unwrap()), (1, vec![vec![1]]));
    }
}

#[test]
#[ignore = "needs the servers"]
fn a_damaged_object_is_corrupt_and_absent_bodies_are_not() {
    let ground = Ground::shared(true);
    let store = ground.open();
    publish(&store, "a", &[vec![7; 20 << 20]]);
    let (vault, name) = (ground.vault(), store.segments.list().unwrap()[0].to_string());
    let failure =
        || read(&MessageBox::visit(&ground.address).unwrap().unwrap(), "a").unwrap_err().kind();
    let mut short = vault.create(&name).unwrap();
    short.write_all(&vec![0; 1 << 20]).and_then(|()| short.sync()).unwrap();
    assert_eq!(failure(), ErrorKind::Corrupt);
    vault.remove(&name).unwrap();
    assert_eq!(failure(), ErrorKind::Corrupt);
    vault.remove("store").unwrap();
    assert_eq!(failure(), ErrorKind::Io);
}

#[test]
#[ignore = "needs the servers"]
fn equals_claim_nothing_until_an_owner_before_them_is_cleared_up() {
    let ground = Ground::shared(false);
    let store = ground.open();
    publish(&store, "a", &[vec![1]]);
    drop(begin(&store, "a", true));
    let [first, second] = [(); 2].map(|()| begin(&store, "a", false).unwrap());
    let claimed = || second.claim(Due::Fresh, &|_| false, 9).unwrap().len();
    first
        .take_over(|_| second.take_over(|_| unreachable!()).map(|()| assert_eq!(claimed(), 0)))
        .unwrap();
    assert_eq!(claimed(), 1);
}

#[test]
#[ignore = "needs the servers"]
fn a_file_that_alone_stays_unreadable_stops_counting_against_the_store() {
    let ground = Ground::shared(false);
    let store = ground.open();
    publish(&store, "a", &[vec![1]]);
    let path = ground.files().remove(0);
    std::fs::remove_file(&path).and_then(|()| std::fs::create_dir(&path)).unwrap();
    let mishaps = [(); 7].map(|()| read(&store, "a").map_or_else(|_| store.mishaps(), |_| 0));
    assert_eq!(mishaps, [1, 2, 3, 4, 4, 4, 4]);
}
