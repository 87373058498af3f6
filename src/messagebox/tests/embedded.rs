//! What only a store in a folder does.

use std::fs::{self, File};

use super::*;
use crate::messagebox::embedded::DATABASE;

#[test]
fn every_changed_or_missing_byte_of_a_body_file_is_noticed() {
    let (folder, mut rng) = (Ground::embedded(), fastrand::Rng::with_seed(2));
    let bodies = [random(&mut rng, 5000), random(&mut rng, 4000)];
    publish(&folder.open(), "a", &bodies);
    let (path, state) = (folder.files().pop().unwrap(), folder.folder.path().join("state"));
    let sound = fs::read(&path).unwrap();
    let attempt = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        read(&MessageBox::visit_folder(&state).unwrap().unwrap(), "a").map_err(|error| error.kind())
    };
    for at in (0..sound.len()).step_by(211).chain([4091, 4092, 4095, sound.len() - 1]) {
        let mut changed = sound.clone();
        changed[at] ^= 1 << (at % 8);
        assert_eq!(attempt(&changed), Err(ErrorKind::Corrupt), "changed at {at}");
        assert_eq!(attempt(&sound[..at]), Err(ErrorKind::Corrupt), "cut at {at}");
    }
    assert_eq!(
        attempt(&[&sound[4096..8192], &sound[..4096], &sound[8192..]].concat()),
        Err(ErrorKind::Corrupt)
    );
    assert!(attempt(&sound).unwrap() == bodies);
}

#[test]
fn a_store_has_one_host_one_version_and_one_owner() {
    let folder = Ground::embedded();
    let (store, state) = (folder.open(), folder.folder.path().join("state"));
    publish(&store, "a", &[vec![1]]);
    assert!(MessageBox::try_to_host(&state, Disk::default()).unwrap().is_none());
    #[cfg(unix)]
    for entry in walkdir::WalkDir::new(&state) {
        use std::os::unix::fs::PermissionsExt;
        let entry = entry.unwrap();
        assert_eq!(
            fs::metadata(entry.path()).unwrap().permissions().mode() & 0o077,
            0,
            "{entry:?}"
        );
    }
    lock(&store.writer).database.execute("PRAGMA user_version = 99", &[]).unwrap();
    drop(store);
    let refusal = || MessageBox::host_folder(&state, Disk::default()).err().unwrap().to_string();
    assert!(refusal().contains("has format version 99, and this xsluice reads version 2"));
    fs::remove_file(state.join(DATABASE)).unwrap();
    assert!(refusal().contains("has lost messagebox.db"));
    assert_eq!(folder.files().len(), 1);
}

#[test]
fn publications_that_a_power_cut_takes_from_the_database_come_back_from_the_log() {
    let (folder, cut) = (Ground::embedded(), Ground::embedded());
    let copy = |name: &Path| {
        let to = cut.folder.path().join(name.strip_prefix(folder.folder.path()).unwrap());
        fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::copy(name, to)).unwrap();
    };
    let store = folder.open();
    publish(&store, "a", &[vec![0]]);
    publish(&store, "gone", &[vec![9]]);
    consume(&store, "gone", |_| false);
    publish(&store, "a", &[vec![1]]);
    for name in ["messagebox.db", "messagebox.db-wal"] {
        copy(&folder.folder.path().join("state").join(name));
    }
    for (body, key) in [(2, "x"), (9, "x"), (3, "y"), (4, "z")] {
        let mut draft = store.draft();
        let queue = draft.queue("a", State::default());
        add(&mut draft, &[body], &[queue]);
        let notes = vec![Note { must_be_new: true, ..Note::put(key.to_owned(), &body) }];
        store
            .commit(Transaction {
                published: Some(draft.finish().unwrap()),
                notes,
                ..Transaction::default()
            })
            .unwrap();
    }
    folder.files().iter().for_each(|path| copy(path));
    // The last was being written.
    let file = File::options().write(true).open(&cut.files()[0]).unwrap();
    file.set_len(cut.size() - 3).unwrap();

    for _ in 0..2 {
        let store = cut.open();
        assert_eq!((read(&store, "a").unwrap().concat(), store.backlog()), (vec![0, 1, 2, 3], 4));
        assert_eq!(
            ["x", "y", "z"].map(|key| store.note::<u8>(key).unwrap()),
            [Some(2), Some(3), None]
        );
    }
}
