//! Which host does what, and how they work together.

use std::collections::HashSet;
use std::thread;

use serde_json::Value;

use super::host::Fault;
use super::rig::{Cluster, LOCATION, ONCE, RECEIVE, SEND, text};
use crate::service::http::rig::{Partner, eventually};
use crate::service::traffic::numbers;

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_named_host_runs_only_what_is_assigned_to_it() {
    let cluster = Cluster::new(&format!(
        r#"{RECEIVE}host = "front"
        [send]
        plain = {{ filter = "exists number", to = "plain/%MessageID%.xml" }}
        made = {{ filter = "exists Process", to = "made/{{Process}}/%MessageID%.xml", host = "back" }}
        [aggregate]
        gather = {{ filter = "exists number", count = 3, envelope = "All", host = "middle" }}
        [process.pass]
        host = "middle"
        steps = [{{ receive = "order", filter = "exists number" }}, {{ publish = "order" }}]"#
    ));
    let waiting_after = |name: &str| {
        cluster.run(&format!("{ONCE} --host {name}")).exits(0);
        let mut ports =
            Vec::from_iter(cluster.messages("").iter().map(|it| text(&it["port"]).to_owned()));
        ports.sort();
        ports.dedup();
        ports.join(" ")
    };
    cluster.put(0..3);
    cluster.run(&format!("{ONCE} --host frnt")).exits(2).says("frnt");
    assert_eq!((waiting_after("back"), cluster.dir.list("in").len()), (String::new(), 1));
    assert_eq!(waiting_after("front"), "gather pass plain");
    assert_eq!(waiting_after("default"), "gather pass");
    assert_eq!(waiting_after("middle"), "made");
    assert_eq!(waiting_after("back"), "");

    cluster.put(3..6);
    cluster.run(ONCE).exits(0);
    for folder in ["plain", "made/gather", "made/pass"] {
        assert_eq!(cluster.delivered(folder), [0, 1, 2, 3, 4, 5], "{folder}");
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn hosts_are_listed_and_those_with_another_file_are_reported() {
    let toml = format!("monitor = '${{MONITOR}}'{RECEIVE}host = 'front'\n{SEND}ordered = true");
    let cluster = Cluster::new(&toml);
    let front = cluster.start("--host front");
    let toml = cluster.dir.read("app.toml");
    cluster.dir.write("same.toml", format!("# A comment.\n{}", toml.replace(" = ", "  =  ")));
    let mut whole = cluster.start("same.toml");
    eventually(|| {
        cluster.owners(LOCATION) == [front.pid()] && cluster.owners("all") == [whole.pid()]
    });

    let hosts = cluster.list("hosts app.toml");
    let row = |pid: u32| hosts.iter().find(|it| it["pid"] == pid).unwrap();
    let (named, unnamed) = (row(front.pid()), row(whole.pid()));
    assert_eq!((hosts.len(), text(&named["name"]), &unnamed["name"]), (2, "front", &Value::Null));
    assert_eq!(text(&named["digest"]), text(&unnamed["digest"]));
    for host in &hosts {
        assert!(host["differs"] == false && !text(&host["machine"]).is_empty(), "{host}");
        text(&host["started"]).parse::<jiff::Timestamp>().unwrap();
    }
    assert!(cluster.run("hosts app.toml").exits(0).stdout.contains(LOCATION));
    assert!(!front.log().contains("differs") && !whole.log().contains("differs"));
    whole.stop();
    assert_eq!(cluster.list("hosts app.toml").len(), 1);

    cluster.dir.write("other.toml", toml.replace("out/", "elsewhere/"));
    let other = cluster.start("other.toml");
    eventually(|| front.log().contains("differs") && other.log().contains("differs"));
    for (file, odd) in [("app.toml", &other), ("other.toml", &front)] {
        let printed = cluster.run(&format!("hosts {file} --format jsonl")).exits(3).stdout;
        assert_eq!(printed.lines().count(), 2);
        for host in printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            assert_eq!(host["differs"], host["pid"] == odd.pid(), "{host}");
        }
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn the_batches_of_one_interchange_are_delivered_by_several_hosts() {
    const COUNT: usize = 50_000;
    let partner = Partner::start();
    let cluster = Cluster::new(&format!(
        "{RECEIVE}[send.all]\nfilter = 'true'\nto = 'http://{}/in'\nbatch = 2048\nconcurrency = 2\n\
         headers.x-host = '${{HTTP}}'",
        partner.address
    ));
    let _hosts = [(); 2].map(|()| cluster.start(""));
    cluster.put(0..COUNT);

    // While none is answered, each host can make only two.
    let first = [(); 4].map(|()| partner.next());
    assert_eq!(HashSet::<_>::from_iter(first.iter().map(|it| it.header("x-host"))).len(), 2);
    let (mut first, mut records) = (first.into_iter(), Vec::new());
    while records.len() < COUNT {
        let request = first.next().unwrap_or_else(|| partner.next());
        records.extend(numbers(&request.body));
        request.answer(200, "");
    }
    records.sort();
    assert!(records.into_iter().eq(0..COUNT));
    eventually(|| cluster.messages("").is_empty());
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_reply_returns_through_the_host_that_holds_the_request() {
    let partner = Partner::start();
    let cluster = Cluster::new(&format!(
        r#"receive.quotes = {{ from = "http://${{HTTP}}/quotes", two-way = true, host = "front" }}
        [send.pricing]
        filter = 'BTS.ReceivePortName == "quotes"'
        to = "http://{}/price"
        two-way = true
        host = "back""#,
        partner.address
    ));
    let fronts = [(); 2].map(|()| cluster.start("--host front"));
    let _back = cluster.start("--host back");
    thread::scope(|threads| {
        for (number, front) in (0..6).zip(fronts.iter().cycle()) {
            threads.spawn(move || {
                let answer = front.post("/quotes", &[], &format!("<q>{number}</q>"));
                assert_eq!(answer, (200, format!("<price>{number}</price>")));
            });
        }
        for request in Vec::from_iter((0..6).map(|_| partner.next())).into_iter().rev() {
            let price = request.body.replace('q', "price");
            request.answer(200, &price);
        }
    });
    eventually(|| cluster.messages("").is_empty());
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn messages_find_their_instance_whichever_hosts_take_them() {
    let cluster = Cluster::new(
        r#"receive.web = { from = "http://${HTTP}/in", fields.id = "." }
        send.paid = { to = "out/%MessageID%.xml" }
        process.pair.steps = [
            { receive = "order", filter = 'BTS.MessageType == "Order"', correlate = ["id"] },
            { receive = "payment", filter = 'BTS.MessageType == "Payment"', correlate = ["id"] },
            { send = "order", port = "paid" },
        ]"#,
    );
    let mut hosts = Vec::from([(); 3].map(|()| cluster.start("")));
    for (id, host) in (0..9).zip(hosts.iter().cycle()) {
        assert_eq!(host.post("/in", &[], &format!("<Order>{id}</Order>")).0, 202);
    }
    eventually(|| cluster.list("instances app.toml").len() == 9);
    let owners = cluster.owners("pair");
    hosts.remove(hosts.iter().position(|host| owners == [host.pid()]).unwrap()).stop();
    for (id, host) in (0..8).rev().zip(hosts.iter().cycle()) {
        assert_eq!(host.post("/in", &[], &format!("<Payment>{id}</Payment>")).0, 202);
    }
    cluster.expect("out", 8);
    let [unpaid] = &cluster.list("instances app.toml")[..] else { panic!() };
    assert_eq!(unpaid["correlation"]["id"], "8");
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_host_leaves_the_instances_of_a_later_definition_until_it_is_reloaded() {
    let cluster = Cluster::new(
        r#"lease = "2s"
        receive.web = { from = "http://${HTTP}/in", fields.id = "." }
        send = { old.to = "old/%MessageID%.xml", new.to = "new/%MessageID%.xml" }
        process.other.steps = [
            { receive = "it", filter = 'BTS.MessageType == "Other"' },
            { send = "it", port = "old" },
            { send = "it", port = "new" },
        ]
        process.pair.steps = [
            { receive = "order", filter = 'BTS.MessageType == "Order"', correlate = ["id"] },
            { receive = "payment", filter = 'BTS.MessageType == "Payment"', correlate = ["id"] },
            { send = "order", port = "old" },
        ]"#,
    );
    let (old, new) = (r#""order", port = "old""#, r#""order", port = "new""#);
    cluster.dir.write("later.toml", cluster.dir.read("app.toml").replace(old, new));
    let mut earlier = cluster.start("");
    earlier.suffer(Fault::Freeze);
    let mut later = cluster.start("later.toml");
    assert_eq!(later.post("/in", &[], "<Order>0</Order>").0, 202);
    eventually(|| cluster.list("instances app.toml").len() == 1);
    later.stop();

    earlier.recover(Fault::Freeze);
    eventually(|| {
        earlier.post("/in", &[("idempotency-key", "1")], "<Payment>0</Payment>").0 == 202
    });
    eventually(|| earlier.log().contains("came after this host's start"));
    assert_eq!(cluster.list("instances app.toml --state suspended").len(), 0);
    assert_eq!(cluster.messages("--port pair --state waiting").len(), 1);

    cluster.edit(old, new);
    earlier.signal("HUP");
    cluster.expect("new", 1);
    assert!(cluster.delivered("old").is_empty());
}
