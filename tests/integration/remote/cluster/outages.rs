//! While PostgreSQL or the bodies are away.

use std::fs::{self, File};
use std::thread::sleep;
use std::time::Duration;

use super::host::Host;
use super::relay::{COMMITTED, Link};
use super::rig::{Bodies, Cluster, SEND, WEB, batch};
use crate::service::folders::files_under;
use crate::service::http::rig::eventually;
use crate::service::traffic::numbers;

const APPLICATION: &str = r#"
lease = "2s"
monitor = "${MONITOR}"

[receive.orders]
records = "/Batch/Order"
fields.number = "."
location.folder = { from = "in/*.xml", settle = "0s" }
location.web = { from = "http://${HTTP}/orders" }

[send.log]
filter = "exists number"
to = "out/log"
mode = "append"
ordered = true
retries = 0
"#;
const BACKLOG: usize = 3000;

/// `set_away` begins the outage when it is given `true`, and ends it when it is given `false`.
fn a_host_waits_and_recovers(bodies: Bodies, set_away: impl Fn(&Cluster, &Host, bool)) {
    let cluster = Cluster::with(bodies, APPLICATION);
    let mut host = cluster.start("");
    let post = |number: usize| {
        let key = [("idempotency-key", &*number.to_string())];
        host.post("/orders", &key, &batch(number..number + 1)).0
    };
    assert_eq!(host.health(), 200);

    // The lock holds the port in mid-delivery, with a backlog that it has yet to read.
    cluster.dir.write("out/log", "");
    let lock = File::open(cluster.dir.path("out/log")).unwrap();
    lock.lock().unwrap();
    assert_eq!(post(0), 202);
    eventually(|| cluster.dir.list("out").len() >= 3);
    cluster.put(1..BACKLOG);
    eventually(|| files_under(&cluster.dir.path("in")).is_empty());
    set_away(&cluster, &host, true);
    drop(lock);

    eventually(|| host.health() == 503);
    assert_eq!(post(BACKLOG), 503);
    cluster.put(BACKLOG + 1..BACKLOG + 2);
    sleep(Duration::from_millis(1500));
    assert_eq!((files_under(&cluster.dir.path("in")).len(), host.health()), (1, 503));

    set_away(&cluster, &host, false);
    eventually(|| post(BACKLOG) == 202);
    cluster.expect("out", BACKLOG + 2);
    assert!(numbers(&cluster.dir.read("out/log")).into_iter().take(BACKLOG).eq(0..BACKLOG));
    eventually(|| host.health() == 200 && cluster.messages("").is_empty());
    assert!(!host.log().contains("secret"));
    host.stop();
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn postgres_is_killed() {
    a_host_waits_and_recovers(Bodies::Folder, |cluster, _, is_away| match is_away {
        true => cluster.postgres.kill(),
        false => cluster.postgres.start(),
    });
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn postgres_falls_silent() {
    a_host_waits_and_recovers(Bodies::Folder, |_, host, is_away| {
        host.to_postgres.set(if is_away { Link::Silent } else { Link::Up });
    });
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn the_object_store_drops_its_connections() {
    a_host_waits_and_recovers(Bodies::S3, |_, host, is_away| {
        host.to_s3.set(if is_away { Link::Broken } else { Link::Up });
    });
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn the_shared_folder_is_unmounted() {
    a_host_waits_and_recovers(Bodies::Folder, |cluster, _, is_away| {
        let (mounted, aside) = (cluster.dir.path("bodies"), cluster.dir.path("aside"));
        if is_away {
            fs::rename(&mounted, aside).unwrap();
            fs::create_dir(mounted).unwrap();
        } else {
            // This fails if the host has written to the bare mount point.
            fs::rename(aside, mounted).unwrap();
        }
    });
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_commit_whose_answer_is_lost_is_delivered_once() {
    let cluster = Cluster::new(&format!("lease = '1h'\n{WEB}\n{SEND}"));
    let host = cluster.start("");
    let post = |n: usize| {
        host.post("/in", &[("idempotency-key", &n.to_string())], &format!("<Order>{n}</Order>")).0
    };
    assert_eq!(post(0), 202);
    eventually(|| cluster.messages("").is_empty());
    // Nothing else may be about to commit.
    sleep(Duration::from_secs(3));

    host.to_postgres.lose_once(COMMITTED);
    assert_eq!(post(1), 503);
    cluster.expect("out", 2);
    eventually(|| post(1) == 202);
    eventually(|| cluster.messages("").is_empty());
    cluster.expect("out", 2);
}
