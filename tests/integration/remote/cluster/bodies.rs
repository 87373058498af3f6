//! Body files last as long as their messages, and no longer.

use std::thread::sleep;
use std::time::Duration;

use super::host::{Fault, Host};
use super::relay::COMMITTED;
use super::rig::{Bodies, Cluster, ONCE, RECEIVE, SEND, WEB};
use crate::service::http::rig::eventually;

fn a_file_goes_with_its_last_message(bodies: Bodies) {
    let late =
        "[send.late]\nfilter = 'number == 7'\nto = 'late/%MessageID%.xml'\nstate = 'stopped'";
    let cluster = Cluster::with(bodies, &format!("{RECEIVE}{SEND}batch = 5000\n{late}"));
    cluster.put(0..40_000);
    cluster.run(ONCE).exits(0);
    cluster.expect("out", 40_000);
    assert!(!cluster.body_files().is_empty());
    cluster.run("ports app.toml start late").exits(0);
    cluster.run(ONCE).exits(0);
    assert_eq!((cluster.delivered("late"), cluster.body_files()), (vec![7], vec![]));
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_file_in_a_folder_goes_with_its_last_message() {
    a_file_goes_with_its_last_message(Bodies::Folder);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_file_in_s3_goes_with_its_last_message() {
    a_file_goes_with_its_last_message(Bodies::S3);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn what_a_killed_host_had_not_committed_is_collected_and_nothing_else() {
    let toml =
        format!("lease = '2s'{RECEIVE}host = 'front'\n{SEND}batch = 5000\nstate = 'stopped'");
    let cluster = Cluster::new(&toml);
    let _collector = cluster.start("--host default");
    let mut front = cluster.start("--host front");
    cluster.put(0..40_000);
    let waiting = || cluster.list("ports app.toml")[1]["waiting"].clone();
    eventually(|| waiting() == 40_000);
    let committed = cluster.body_files();

    cluster.put(40_000..3_000_000);
    eventually(|| cluster.body_files().len() > committed.len());
    front.suffer(Fault::Kill);
    assert_eq!(waiting(), 40_000, "the kill came too late");
    eventually(|| cluster.body_files().len() == committed.len());
    cluster.run("ports app.toml start all").exits(0);
    cluster.expect("out", 40_000);
    eventually(|| cluster.body_files().is_empty());
}

/// One host writes a file and another consumes it. Both keep their leases through the mishap.
fn a_consumed_file_goes_despite(bodies: Bodies, mishap: impl Fn(&Host)) {
    let cluster = Cluster::with(bodies, &format!("lease = '4s'{RECEIVE}host = 'front'\n{SEND}"));
    let (consumer, _writer) = (cluster.start("--host default"), cluster.start("--host front"));
    cluster.put(0..1);
    cluster.expect("out", 1);
    eventually(|| cluster.body_files().is_empty());
    // Nothing else may be about to commit.
    sleep(Duration::from_secs(3));

    mishap(&consumer);
    cluster.put(1..2);
    cluster.expect("out", 2);
    eventually(|| cluster.body_files().is_empty());
    assert!(consumer.to_postgres.has_lost_all() && consumer.to_s3.has_lost_all());
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_file_goes_though_the_answer_to_its_last_commit_is_lost() {
    a_consumed_file_goes_despite(Bodies::Folder, |host| {
        // The first only names the file to deliver.
        host.to_postgres.pass_once(COMMITTED);
        host.to_postgres.lose_once(COMMITTED);
    });
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_file_goes_though_its_removal_fails_at_first() {
    // The client tries three times.
    let mishap = |host: &Host| (0..3).for_each(|_| host.to_s3.lose_once(b"DELETE /"));
    a_consumed_file_goes_despite(Bodies::S3, mishap);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn the_file_of_a_failed_commit_goes_though_no_message_follows() {
    let cluster = Cluster::new(&format!("lease = '4s'\n{WEB}\n{SEND}"));
    let host = cluster.start("");
    cluster.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
         CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON batches INITIALLY DEFERRED
         FOR EACH ROW EXECUTE FUNCTION refuse()",
    );
    assert_eq!(host.post("/in", &[], "<Order>0</Order>").0, 503);
    assert_eq!(cluster.body_files().len(), 1);
    eventually(|| cluster.body_files().is_empty());
}
