//! Three hosts under random faults, while files come and go.
//!
//! `XSLUICE_FAULTS` says how many, and `XSLUICE_SEED` repeats their sequence.

use std::sync::atomic::AtomicBool;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::host::{Fault, Host};
use super::rig::{Bodies, Cluster, LOCATION};
use crate::service::folders::files_under;
use crate::service::http::rig::PATIENCE;
use crate::service::traffic::{
    APPLICATION, PORTS, Raise, assert_each_arrived_once, consume, leftovers, produce,
};

const LEASE_MS: u64 = 2000;
const OWNED: [&str; 5] = [LOCATION, "ordered", "appended", "gather", "convoy"];

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|number| number.parse().expect(name))
}

/// Each round has every fault of a host, in any order, and then a crash of PostgreSQL.
fn disturb(cluster: &Cluster, hosts: &mut [Host], count: u64, random: &mut Rng) {
    let mut round = [Fault::Kill, Fault::Freeze, Fault::Partition];
    for turn in (0..=round.len()).cycle().take(count as usize) {
        if turn == 0 {
            random.shuffle(&mut round);
        }
        // Most faults strike an owner, and the rest any host.
        let (owned, any) = (OWNED.get(random.usize(..=OWNED.len())), random.usize(..hosts.len()));
        let owners = owned.map(|name| cluster.owners(name)).unwrap_or_default();
        let victim = hosts.iter().position(|host| owners.contains(&host.pid())).unwrap_or(any);
        sleep(Duration::from_millis(random.u64(300..1500)));
        hosts.iter_mut().for_each(Host::assert_runs);
        let now = jiff::Timestamp::now();
        let Some(&fault) = round.get(turn) else {
            println!("{now:.3} PostgreSQL is killed");
            cluster.postgres.kill();
            cluster.postgres.start();
            continue;
        };
        let shortest = if matches!(fault, Fault::Kill) { 0 } else { LEASE_MS * 5 / 4 };
        let length = Duration::from_millis(random.u64(shortest..2 * LEASE_MS));
        println!("{now:.3} {fault:?} of {} for {length:?}", hosts[victim].http);
        hosts[victim].suffer(fault);
        sleep(length);
        hosts[victim].recover(fault);
    }
}

/// Waits for as long as what is left keeps changing.
#[track_caller]
fn expect_none<T: std::fmt::Debug>(left: impl Fn() -> Vec<T>) {
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    while fewest > 0 {
        let all = left();
        if all.len() < fewest {
            (fewest, since) = (all.len(), Instant::now());
        }
        assert!(since.elapsed() < PATIENCE, "{} are left: {:?}", all.len(), &all[..fewest.min(9)]);
        sleep(Duration::from_millis(200));
    }
}

fn every_record_arrives_once(bodies: Bodies, faults: u64) {
    let seed = setting("XSLUICE_SEED").unwrap_or_else(|| fastrand::u64(..));
    println!("XSLUICE_SEED={seed}");
    let faults = setting("XSLUICE_FAULTS").unwrap_or(faults);
    // A convoy waits for each ACK, so it takes many of them to keep up with the producer.
    let application = APPLICATION.replace("mod 3", "mod 61");
    let cluster = Cluster::with(bodies, &format!("lease = '{LEASE_MS}ms'{application}"));
    let mut hosts = [(); 3].map(|()| cluster.start(""));
    let folder = &cluster.dir.path("");
    let (is_produced, is_delivered) = (&AtomicBool::new(false), &AtomicBool::new(false));

    let (count, taken) = std::thread::scope(|threads| {
        let (produced, delivered) = (Raise(is_produced), Raise(is_delivered));
        let producer = threads.spawn(|| produce(folder, 150, is_produced));
        let consumers =
            PORTS.map(|port| threads.spawn(move || consume(folder, port, is_delivered)));
        disturb(&cluster, &mut hosts, faults, &mut Rng::with_seed(seed));
        drop(produced);
        let count = producer.join().unwrap();
        expect_none(|| files_under(&folder.join("in")));
        // An instance may publish between two listings, so the messages are listed again.
        for command in ["messages", "instances", "messages"] {
            expect_none(|| cluster.list(&format!("{command} app.toml")));
        }
        drop(delivered);
        (count, consumers.map(|consumer| consumer.join().unwrap()))
    });

    assert!(count > 0);
    assert_each_arrived_once(count, taken);
    expect_none(|| leftovers(folder));
    expect_none(|| cluster.body_files());
    hosts.iter_mut().for_each(Host::stop);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn every_record_arrives_once_with_bodies_in_a_folder() {
    every_record_arrives_once(Bodies::Folder, 10);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn every_record_arrives_once_with_bodies_in_s3() {
    every_record_arrives_once(Bodies::S3, 4);
}
