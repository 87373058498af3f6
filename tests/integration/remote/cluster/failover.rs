//! What has one owner passes to another host.

use std::time::{Duration, Instant};

use super::host::{Fault, Host};
use super::rig::{Cluster, LOCATION, RECEIVE};
use crate::service::http::rig::eventually;
use crate::service::traffic::numbers;

const LEASE: Duration = Duration::from_secs(4);
const PORTS: &str = r#"
[send]
ordered = { filter = "exists number", to = "ordered/{n}.xml", ordered = true }
appended = { filter = "exists number", to = "appended/log", mode = "append" }
replaced = { filter = "exists number", to = "replaced/last", mode = "overwrite" }
numbered = { filter = "exists number", to = "numbered/{n}.xml" }
shared = { filter = "exists number", to = "shared/%MessageID%.xml" }
gathered = { filter = 'Process == "gather"', to = "gathered/%MessageID%.xml" }

[aggregate]
gather = { filter = "exists number", count = 3, envelope = "All" }

[process]
pass.steps = [{ receive = "order", filter = "exists number" }]
"#;
const OWNED: [&str; 7] =
    [LOCATION, "ordered", "appended", "replaced", "numbered", "gather", "pass"];

#[track_caller]
fn expect_owner(cluster: &Cluster, host: &Host) {
    OWNED.iter().for_each(|name| eventually(|| cluster.owners(name) == [host.pid()]));
}

/// The owner of everything, which has delivered the record 0, and a host that stands by.
fn pair(cluster: &Cluster) -> (Host<'_>, Host<'_>) {
    let owner = cluster.start("");
    expect_owner(cluster, &owner);
    let spare = cluster.start("");
    cluster.put(0..1);
    cluster.expect("ordered", 1);
    assert_eq!((cluster.owners("ordered"), cluster.owners("shared")), (vec![owner.pid()], vec![]));
    (owner, spare)
}

#[track_caller]
fn expect_everywhere(cluster: &Cluster, count: usize) {
    for port in ["ordered", "appended", "numbered", "shared", "gathered"] {
        cluster.expect(port, count);
    }
    let in_order =
        (1..=count).flat_map(|n| numbers(&cluster.dir.read(&format!("ordered/{n}.xml"))));
    assert!(in_order.eq(0..count));
}

fn another_host_takes_over_within_two_leases(fault: Fault) {
    let cluster = Cluster::new(&format!("lease = '{LEASE:?}'{RECEIVE}{PORTS}"));
    let (mut owner, mut spare) = pair(&cluster);
    let began = Instant::now();
    owner.suffer(fault);
    cluster.put(1..2);
    cluster.expect("ordered", 2);
    let taken = began.elapsed();
    println!("{fault:?}: received and delivered after {taken:.2?}, with a lease of {LEASE:?}");
    assert!(taken < 2 * LEASE, "{taken:?}");
    expect_owner(&cluster, &spare);

    // The old owner is of use again.
    owner.recover(fault);
    spare.stop();
    cluster.put(2..6);
    expect_everywhere(&cluster, 6);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_killed_owner_is_replaced() {
    another_host_takes_over_within_two_leases(Fault::Kill);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_frozen_owner_is_replaced() {
    another_host_takes_over_within_two_leases(Fault::Freeze);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn an_owner_behind_a_partition_is_replaced() {
    another_host_takes_over_within_two_leases(Fault::Partition);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn an_owner_that_stops_hands_over_without_waiting_for_its_lease() {
    let cluster = Cluster::new(&format!("lease = '1h'{RECEIVE}{PORTS}"));
    let (mut owner, spare) = pair(&cluster);
    owner.stop();
    cluster.put(1..6);
    expect_everywhere(&cluster, 6);
    expect_owner(&cluster, &spare);
}
