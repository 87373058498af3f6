//! The operators' commands, on a machine that has only `app.toml`.

use super::rig::{Bodies, Cluster, ONCE, RECEIVE, SEND, WEB, batch, text};
use crate::commands::sandbox::{Outcome, Sandbox};
use crate::service::http::rig::eventually;

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn messages_are_saved_mended_terminated_and_tracked_from_elsewhere() {
    let cluster = Cluster::with(Bodies::S3, &format!("{RECEIVE}{SEND}"));
    let elsewhere = Sandbox::new();
    elsewhere.write("app.toml", cluster.dir.read("app.toml"));
    let run = |line: &str| {
        let output = cluster.command(line).current_dir(elsewhere.path("")).output();
        Outcome::from(output.unwrap()).exits(0)
    };
    let broken = batch(0..2).replace("</Batch>", &" ".repeat(1 << 20));
    cluster.dir.write("in/broken.xml", &broken);
    cluster.dir.write("in/empty.xml", "");
    let _hosts = [(); 2].map(|()| cluster.start(""));
    eventually(|| cluster.messages("--state suspended").len() == 2);

    let suspended = cluster.messages("--state suspended");
    let id = text(&suspended.iter().find(|it| it["size"] != 0).unwrap()["id"]);
    assert!(run("messages app.toml").stdout.contains(id));
    run(&format!("messages app.toml {id} --save -")).prints(&broken);
    elsewhere.write("mended.xml", batch(0..2));
    run(&format!("resume app.toml {id} --body mended.xml")).closes("1 message resumed");
    cluster.expect("out", 2);
    run("terminate app.toml --all").closes("1 message terminated");
    eventually(|| cluster.messages("").is_empty() && cluster.body_files().is_empty());

    let trail = run("track app.toml --source broken.xml").stdout;
    for event in ["suspended", "resumed", "delivered"] {
        assert!(trail.contains(event), "{trail}");
    }
    assert_eq!(elsewhere.list(""), ["app.toml", "mended.xml"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn every_host_has_seen_a_stop_or_a_start_when_the_command_returns() {
    let cluster = Cluster::new(&format!("{WEB}\n{SEND}"));
    let hosts = [(); 3].map(|()| cluster.start(""));
    let post_to_each = |first: usize| {
        let post =
            |at: usize| hosts[at].post("/in", &[], &format!("<Order>{}</Order>", first + at));
        [0, 1, 2].map(|at| post(at).0)
    };
    cluster.run("ports app.toml stop all").exits(0);
    for first in [0, 3, 6] {
        cluster.run("ports app.toml stop web").exits(0);
        assert_eq!(post_to_each(100), [503; 3]);
        cluster.run("ports app.toml start web").exits(0);
        assert_eq!(post_to_each(first), [202; 3]);
    }
    let port = &cluster.list("ports app.toml")[1];
    assert_eq!((text(&port["state"]), &port["waiting"]), ("stopped", &9.into()));
    assert!(cluster.delivered("out").is_empty());
    cluster.run("ports app.toml start all").exits(0);
    cluster.expect("out", 9);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn open_aggregates_are_listed_completed_and_dropped() {
    let cluster = Cluster::new(&format!(
        "{RECEIVE}[aggregate.gather]\nfilter = 'exists number'\nby = 'number'\ncount = 9\nenvelope = 'All'\n\
         [send.all]\nfilter = 'exists Process'\nto = 'out/%MessageID%.xml'"
    ));
    cluster.put(0..2);
    cluster.run(ONCE).exits(0);
    let _hosts = [(); 2].map(|()| cluster.start(""));
    for (action, number) in [("terminate", 1), ("resume", 0)] {
        let open = cluster.list(&format!("instances app.toml --where 'number == {number}'"));
        assert_eq!(open.len(), 1);
        cluster.run(&format!("{action} app.toml {}", text(&open[0]["id"]))).exits(0);
    }
    cluster.expect("out", 1);
    eventually(|| cluster.list("instances app.toml").is_empty() && cluster.messages("").is_empty());
}
