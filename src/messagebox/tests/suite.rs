//! What a store does, whatever it is kept in.

use std::io::Write;

use super::*;
use crate::message::{Part, Standing};

on_every_ground! {
    bodies_of_any_size_come_back_after_a_restart_in_order,
    each_port_reads_its_own_records_from_any_lanes,
    a_message_keeps_its_id_properties_and_attachments,
    what_is_withdrawn_or_never_committed_is_not_seen_and_takes_no_room,
    a_body_is_stored_once_and_goes_with_its_last_subscriber,
    a_few_messages_do_not_keep_their_batches_room,
    a_conflict_changes_nothing_and_spares_the_rest_of_its_group,
    a_note_ends_with_its_lifetime,
    rows_that_are_taken_or_not_due_are_passed_over,
    any_text_can_be_a_key_or_a_reason,
    an_instance_is_found_by_its_keys_and_takes_its_messages_with_it,
    tracking_keeps_bodies_until_its_room_is_spent,
}

fn bodies_of_any_size_come_back_after_a_restart_in_order(site: &Ground) {
    let mut rng = fastrand::Rng::with_seed(1);
    let (store, mut expected) = (site.open(), Vec::new());
    for round in 0..24 {
        let sizes = [0, 1, 4091, 4092, 4093, 8184, 300_000, 1_200_000];
        let bodies: Vec<_> = match round % 8 {
            // Several batches, of which the first are too small for a file.
            7 => (0..20_000).map(|_| random(&mut rng, round + 10)).collect(),
            _ => (0..rng.usize(1..9))
                .map(|_| rng.choice(sizes).unwrap())
                .collect::<Vec<_>>()
                .into_iter()
                .map(|size| random(&mut rng, size))
                .collect(),
        };
        publish(&store, "a", &bodies);
        expected.extend(bodies);
    }
    drop(store);
    let store = site.open();
    assert!(read(&store, "a").unwrap() == expected);
    assert_eq!(
        (store.backlog(), store.backlog_of("a").unwrap().waiting),
        (expected.len() as u64, expected.len() as u64)
    );
}

fn each_port_reads_its_own_records_from_any_lanes(site: &Ground) {
    let mut rng = fastrand::Rng::with_seed(4);
    let store = site.open();
    let (mut draft, mut expected) = (store.draft(), vec![Vec::new(); 11]);
    let queues: Vec<_> =
        (0..11).map(|port| draft.queue(&port.to_string(), State::default())).collect();
    let context = Message::new("in.xml", Content::from_bytes(""));
    for number in 0..45_000 {
        let length = if number % 5000 == 7 { 100_000 } else { rng.usize(..2000) };
        let (body, first, id) = (random(&mut rng, length), rng.usize(..10), draft.new_id());
        draft.add_record(&Heading::of(id, &context), |_| {}, &body, first).unwrap();
        for port in [first, 10] {
            draft.enqueue(queues[port]);
            expected[port].extend_from_slice(&body);
        }
    }
    commit(&store, draft);
    assert!(site.files().len() > 1);
    for (port, expected) in expected.iter().enumerate() {
        let (mut buffer, mut bytes) = (ReadBuffer::default(), Vec::new());
        for row in rows(&store, &port.to_string()) {
            let batch = store.batch(row.batch).unwrap().unwrap();
            batch.prepare(&mut buffer, &row.members);
            row.members.iter().for_each(|own| {
                batch.get(own).unwrap().write_stored(&mut buffer, &mut bytes).unwrap()
            });
        }
        assert!(bytes == *expected, "port {port}");
    }
}

fn a_message_keeps_its_id_properties_and_attachments(site: &Ground) {
    let store = site.open();
    let attachment =
        Part::new("scan.pdf", Content::from_bytes("%PDF")).with_content_type("application/pdf");
    let context = Message::new("in.xml", Content::from_bytes(""))
        .with_part(attachment)
        .with_promoted("k", "shared")
        .with_written("w", "");
    let mut draft = store.draft();
    let (queue, id) = (draft.queue("a", State::default()), draft.new_id());
    let heading = Heading {
        charset: Some("UTF-8"),
        inherited: Some(b" xmlns='urn:x'"),
        ..Heading::of(id, &context)
    };
    draft
        .add(
            &heading,
            |values| values.set(("k", "own", Standing::Written)),
            |out| Ok(out.write_all(b"<a/>")?),
        )
        .unwrap();
    draft.enqueue(queue);
    commit(&store, draft);

    let batch = store.batch(rows(&store, "a")[0].batch).unwrap().unwrap();
    let stored = batch.get(0).unwrap();
    let message = stored.to_message(stored.own_properties());
    assert_eq!(
        (stored.id(), message.name(), message.body().charset()),
        (id, "in.xml", Some("UTF-8"))
    );
    assert_eq!(
        (message.property("k"), message.is_promoted("k"), message.property("w")),
        (Some("own"), false, Some(""))
    );
    let body = message.content().to_vec().unwrap();
    assert_eq!(body, b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<a xmlns='urn:x'/>\n");
    assert_eq!(stored.size(), body.len() as u64);
    let part = &message.parts()[1];
    assert_eq!(
        (part.name(), part.content_type(), &*part.content().to_vec().unwrap()),
        ("scan.pdf", Some("application/pdf"), &b"%PDF"[..])
    );
}

fn what_is_withdrawn_or_never_committed_is_not_seen_and_takes_no_room(site: &Ground) {
    let store = site.open();
    let mut draft = store.draft();
    let queue = draft.queue("a", State::default());
    add(&mut draft, b"before", &[queue]);
    let mark = draft.count();
    (0..20_000).for_each(|_| _ = add(&mut draft, &[7; 500], &[queue]));
    draft.withdraw(mark);
    add(&mut draft, b"after", &[queue]);
    commit(&store, draft);
    let mut abandoned = store.draft();
    add(&mut abandoned, &vec![7; 2 << 20], &[]);
    drop(abandoned.finish().unwrap());

    store.tidy(true).unwrap();
    assert_eq!(read(&store, "a").unwrap(), [&b"before"[..], b"after"]);
    assert!(site.size() < 20_000, "{}", site.size());
}

fn a_body_is_stored_once_and_goes_with_its_last_subscriber(site: &Ground) {
    let store = site.open();
    let mut draft = store.draft();
    let queues = ["a", "b"].map(|port| draft.queue(port, State::default()));
    add(&mut draft, &vec![1; 1 << 20], &queues);
    commit(&store, draft);
    assert!((1 << 20..1 << 21).contains(&site.size()));
    consume(&store, "a", |_| false);
    assert_eq!(read(&store, "b").unwrap()[0].len(), 1 << 20);
    consume(&store, "b", |_| false);
    assert_eq!((site.files().len(), store.backlog()), (0, 0));
}

fn a_few_messages_do_not_keep_their_batches_room(site: &Ground) {
    let mut rng = fastrand::Rng::with_seed(3);
    let store = site.open();
    publish(&store, "a", &(0..12_000).map(|_| random(&mut rng, 1000)).collect::<Vec<_>>());
    consume(&store, "a", |number| number % 1000 == 999);
    let left = read(&store, "a").unwrap();
    assert!(left.len() > 5 && site.size() > 12_000_000);
    store.tidy(true).unwrap();
    drop(store);
    assert!(site.size() < 50_000, "{}", site.size());
    assert!(read(&site.open(), "a").unwrap() == left);
}

fn a_conflict_changes_nothing_and_spares_the_rest_of_its_group(site: &Ground) {
    let store = site.open();
    let try_once = |key: usize| {
        let mut draft = store.draft();
        let queue = draft.queue("a", State::default());
        add(&mut draft, &[key as u8], &[queue]);
        let notes = vec![Note { must_be_new: true, ..Note::put(format!("key/{key}"), &key) }];
        store
            .commit(Transaction {
                published: Some(draft.finish().unwrap()),
                notes,
                ..Transaction::default()
            })
            .unwrap();
    };
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(|| (0..40).for_each(try_once))));
    let mut seen = read(&store, "a").unwrap().concat();
    seen.sort_unstable();
    assert_eq!(seen, (0..40).collect::<Vec<u8>>());

    let row = rows(&store, "a").remove(0);
    let take = || Transaction {
        moves: vec![Move { row: row.id, members: row.members.clone(), to: None }],
        is_strict: true,
        ..Transaction::default()
    };
    assert_eq!(
        [(); 2].map(|()| store.commit(take()).unwrap()),
        [Outcome::Committed, Outcome::Conflict]
    );
    assert_eq!(store.backlog(), 39);
}

fn a_note_ends_with_its_lifetime(site: &Ground) {
    let store = site.open();
    let note = |key: &str, seconds| {
        Note::put(key.to_owned(), &7u8).lasting(Some(Duration::from_secs(seconds)))
    };
    store.commit(Transaction::of_notes(vec![note("n/gone", 0), note("n/kept", 3600)])).unwrap();
    assert_eq!(
        (store.note::<u8>("n/gone").unwrap(), store.note("n/kept").unwrap()),
        (None, Some(7u8))
    );
    store.tidy(true).unwrap();
    assert_eq!(store.notes::<u8>("n/").unwrap(), [("n/kept".to_owned(), 7)]);
}

fn rows_that_are_taken_or_not_due_are_passed_over(site: &Ground) {
    let store = site.open();
    let mut draft = store.draft();
    add(&mut draft, b"x", &[]);
    let state = |due| State { due, attempts: 1, ..State::default() };
    (1..=700).rev().for_each(|due| {
        let queue = draft.queue("a", state(due));
        draft.enqueue(queue);
    });
    commit(&store, draft);
    let due = |is_taken: &dyn Fn(RowId) -> bool, most| {
        store.due("a", Due::RetriesBy(650), is_taken, most).unwrap()
    };
    let taken = Vec::from_iter(due(&|_| false, 600).iter().map(|row| row.id));
    let times =
        |most| Vec::from_iter(due(&|id| taken.contains(&id), most).iter().map(|row| row.state.due));
    assert_eq!((times(3), times(99)), (vec![601, 602, 603], Vec::from_iter(601..=650)));
    assert_eq!((store.next_retry("a", 650).unwrap(), rows(&store, "a").len()), (Some(651), 0));
    assert_eq!(store.backlog_of("a").unwrap().retrying, 700);
}

fn any_text_can_be_a_key_or_a_reason(site: &Ground) {
    let (store, mut rng) = (site.open(), fastrand::Rng::with_seed(5));
    let long = String::from_iter((0..9000).map(|_| rng.alphanumeric()));
    let keys = [
        "k/a\0b",
        "k/a\0c",
        "k/'; --?1",
        "k/É",
        "k/\u{1f4e6}",
        &format!("k/{long}1"),
        &format!("k/{long}2"),
    ];
    let notes = keys.iter().enumerate().map(|(value, key)| Note::put(key.to_string(), &value));
    store
        .commit(Transaction::of_notes(notes.chain([Note::put("k0".into(), &9usize)]).collect()))
        .unwrap();
    assert_eq!(keys.map(|key| store.note(key).unwrap()), [0usize, 1, 2, 3, 4, 5, 6].map(Some));
    let listed = store.notes::<usize>("k/").unwrap();
    assert_eq!(listed.len(), keys.len());
    store
        .commit(Transaction::of_notes(listed.into_iter().map(|own| Note::removal(own.0)).collect()))
        .unwrap();
    assert!(keys.iter().all(|key| store.note::<usize>(key).unwrap().is_none()));

    let mut draft = store.draft();
    let queue = draft.queue("ü?1", State::suspended(Some(format!("a\0{long}"))));
    add(&mut draft, b"x", &[queue]);
    commit(&store, draft);
    assert!(store.first_suspended("ü?1").unwrap().unwrap().state.reason.unwrap().ends_with(&long));
}

fn an_instance_is_found_by_its_keys_and_takes_its_messages_with_it(site: &Ground) {
    let store = site.open();
    let record = |keys: &[&str]| InstanceRecord {
        keys: keys.iter().map(|own| own.to_string()).collect(),
        ..Default::default()
    };
    let id = store.new_instance_id();
    let first = InstanceRow {
        id,
        process: "p".into(),
        due: Some(5),
        record: record(&["x", "y"]),
        ..Default::default()
    };
    let change = |change| {
        store.commit(Transaction { instances: vec![change], ..Transaction::default() }).unwrap()
    };
    assert_eq!(
        [(); 2].map(|()| change(InstanceChange::Put(first.clone()))),
        [Outcome::Committed, Outcome::Conflict]
    );
    assert_eq!([4, 5].map(|by| store.read().timers("p", by, 9).unwrap()), [vec![], vec![(id, 5)]]);
    let stored = || store.read().instance(id).unwrap().unwrap();
    change(InstanceChange::Put(InstanceRow {
        record: record(&["y", "z"]),
        interchange: Some("i".into()),
        ..stored()
    }));
    let found = || ["x", "y", "z"].map(|key| store.read().correlated("p", key).unwrap().len());
    assert_eq!(found(), [0, 1, 1]);

    let mut draft = store.draft();
    let queue = draft.queue("p", State::held(id, 2));
    add(&mut draft, &vec![1; 1 << 20], &[queue]);
    commit(&store, draft);
    let underway =
        store.read().underway(&["g".into(), "p".into()], 0, &["i".into(), "j".into()]).unwrap();
    assert_eq!(
        (underway.rows.len(), underway.interchanges, store.backlog()),
        (1, vec!["i".to_owned()], 0)
    );
    assert_eq!(store.read().populations().unwrap()[0].waiting, 1);
    change(InstanceChange::Remove(stored()));
    assert_eq!(
        (found(), site.files().len(), store.read().populations().unwrap().len()),
        ([0; 3], 0, 0)
    );
}

fn tracking_keeps_bodies_until_its_room_is_spent(site: &Ground) {
    let store = site.open();
    let (most_age, properties) = (Duration::from_secs(3600), Vec::new());
    store.set_tracking(Tracking {
        is_on: true,
        keeps_bodies: true,
        most_bytes: 5 << 19,
        most_age,
        properties,
    });
    for _ in 0..5 {
        let mut draft = store.draft();
        draft.track_as("in");
        let queue = draft.queue("a", State::default());
        add(&mut draft, &vec![1; 1 << 20], &[queue]);
        commit(&store, draft);
    }
    consume(&store, "a", |_| false);
    assert_eq!(site.files().len(), 5);
    store.tidy(true).unwrap();
    let mut entries = 0;
    store
        .trail(|_, _| {
            entries += 1;
            Ok(())
        })
        .unwrap();
    assert_eq!((entries, site.files().len()), (2, 2));
}
