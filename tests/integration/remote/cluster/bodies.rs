//! Body files last as long as their messages, and no longer.

use super::host::Fault;
use super::rig::{Bodies, Cluster, ONCE, RECEIVE, SEND};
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
