//! `messages`, `resume`, `terminate` and `ports`.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::commands::sandbox::Sandbox;

const RECEIVE: &str = r#"
[receive.orders]
from = "in/*.xml"
settle = "0s"
records = "/Batch/Order"
fields = { id = "@id", total = "Total", sender = "../Header/@from" }
"#;
const LARGE: &str = "[send.large]\nfilter = 'total > 100'\nto = 'out/{id}.xml'\n";
const ONCE: &str = "run app.toml --once";

fn batch(totals: &[&str]) -> String {
    let order = |(id, total)| format!("<Order id='{id}'><Total>{total}</Total></Order>");
    format!(
        "<Batch><Header from='north'/>{}</Batch>",
        (1..).zip(totals).map(order).collect::<String>()
    )
}

fn application(keys: &str, totals: &[&str]) -> Sandbox {
    let dir = Sandbox::new();
    dir.write("app.toml", format!("{RECEIVE}{keys}"));
    dir.write("in/batch.xml", batch(totals));
    dir
}

fn listed(dir: &Sandbox, line: &str) -> Vec<Value> {
    let text = dir.run(&format!("{line} --format jsonl")).exits(0).stdout;
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn held(dir: &Sandbox, options: &str) -> Vec<Value> {
    listed(dir, &format!("messages app.toml {options}"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn wait_for(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_store_that_was_never_used_is_empty_and_is_not_created() {
    let dir = application(LARGE, &[]);
    dir.run("messages app.toml").exits(0).prints("");
    dir.run("resume app.toml --all").exits(0).closes("0 messages resumed");
    assert_eq!(listed(&dir, "ports app.toml")[1]["state"], "started");
    assert_eq!(dir.list(""), ["app.toml", "in"]);
    dir.run("terminate app.toml").exits(2).says("--all");
    dir.run("ports app.toml stop larg").exits(2).says("did you mean `large`?");
    dir.run("messages app.toml --port larg").exits(2).says("did you mean `large`?");
    dir.run("resume app.toml 0e2e5b6c-41d5-4f6a-9c55-6c1f1b7a0001").exits(2).says("has no message");
}

#[test]
fn a_malformed_interchange_is_saved_as_it_came_and_resumed_with_another_body() {
    let dir = application(LARGE, &["500"]);
    let broken = batch(&["500", "600"]).replace("</Batch>", "</batch>");
    dir.write("in/batch.xml", &broken);
    dir.write("in/empty.xml", "");
    dir.write("in/other.xml", "<Invoice/>");
    dir.run(ONCE).exits(3);
    assert!(dir.list("in").is_empty() && !dir.path("out/1.xml").exists());

    let all = held(&dir, "--state suspended");
    let with =
        |cause: &str| all.iter().find(|own| text(&own["reason"]).contains(cause)).expect(cause);
    assert_eq!((all.len(), &with("is empty")["size"]), (3, &0.into()));
    with("matches nothing");
    let id = text(&with("batch.xml:1:")["id"]);
    dir.run(&format!("messages app.toml {id} --save -")).exits(0).prints(&broken);
    assert!(
        dir.run(&format!("messages app.toml {id}"))
            .stdout
            .contains("promoted  BTS.ReceivePortName = orders")
    );
    dir.run("messages app.toml --save one.xml").exits(2).says("several");
    dir.run("messages app.toml --save all/").exits(0);
    assert_eq!(dir.read(&format!("all/{id}.xml")), broken);

    dir.run(&format!("resume app.toml {id}")).exits(0).closes("1 message resumed");
    dir.run(ONCE).exits(3);
    dir.write("mended.xml", batch(&["500", "600"]));
    dir.run(&format!("resume app.toml {id} --body mended.xml")).exits(0);
    dir.run(ONCE).exits(0);
    assert_eq!(dir.list("out"), ["1.xml", "2.xml"]);
    dir.run("terminate app.toml --all").exits(0).closes("2 messages terminated");
    assert!(dir.list("state/bodies").is_empty());
}

#[test]
fn a_record_is_resumed_under_the_configuration_of_the_day() {
    let dir = application(&format!("recoverable = true\n{LARGE}"), &["500", "7", "many", "8"]);
    assert!(!dir.run(ONCE).exits(3).stderr.contains("north"));
    assert_eq!(dir.list("out"), ["1.xml"]);
    let small = held(&dir, "--where 'total < 8'").remove(0);
    assert!(
        ["record 2", "total = \"7\"", "large"]
            .iter()
            .all(|own| text(&small["reason"]).contains(own)),
        "{small}"
    );

    let rest = "[send.rest]\nfilter = 'twice < 100'\nto = 'rest/{sender}-{BTS.InterchangeSequenceNumber}-%MessageID%.xml'";
    let receive = RECEIVE.replace("id = ", "twice = '2 * Total', id = ");
    dir.write("app.toml", format!("{receive}recoverable = true\n{LARGE}{rest}"));
    dir.run("resume app.toml --where 'total < 8'").exits(0).closes("1 message resumed");
    dir.run(ONCE).exits(0);
    assert_eq!(
        dir.list("rest"),
        [format!("north-2-{{{}}}.xml", text(&small["id"]).to_uppercase())]
    );

    let mistyped = held(&dir, "--where 'id == 3'").remove(0);
    dir.write("mended.xml", "<?xml version='1.0'?><Order id='33'><Total>900</Total></Order>");
    dir.run(&format!("resume app.toml {} --body mended.xml", text(&mistyped["id"]))).exits(0);
    dir.run(ONCE).exits(0);
    assert_eq!(
        (dir.list("out"), held(&dir, "").len()),
        (vec!["1.xml".to_owned(), "33.xml".to_owned()], 1)
    );
}

#[test]
fn a_suspended_message_holds_an_ordered_port_and_keeps_its_place() {
    let port = "[send.log]\nfilter = 'true'\nto = 'out/log.txt'\nmode = 'append'\nordered = true\nmap = 'map.xsl'";
    let dir = application(port, &["1", "bad", "3"]);
    dir.write("map.xsl", "<stylesheet version='1.0' xmlns='http://www.w3.org/1999/XSL/Transform'><output method='text'/>
        <template match='Order'><if test='Total = \"bad\"'><message terminate='yes'>no total</message></if>
        <value-of select='Total'/>;</template></stylesheet>");
    dir.run(ONCE).exits(3);
    assert_eq!(dir.read("out/log.txt"), "1;");
    let id = held(&dir, "--state suspended")[0]["id"].clone();
    dir.write("mended.xml", "<Order><Total>2</Total></Order>");
    dir.run(&format!("resume app.toml {} --body mended.xml", text(&id))).exits(0);
    dir.run(ONCE).exits(0);
    assert_eq!(dir.read("out/log.txt"), "1;2;3;");
}

#[test]
fn retries_end_at_the_backup_and_then_in_suspension() {
    let keys = format!(
        "{LARGE}retries = 1\nretry-interval = '1h'\n[send.large.backup]\nto = 'spare/{{id}}.xml'\nretries = 0"
    );
    let dir = application(&keys, &["500", "600"]);
    ["out/1.xml", "out/2.xml", "spare/2.xml"].iter().for_each(|name| dir.write(name, "taken"));
    dir.run(ONCE).exits(3);
    let retrying = held(&dir, "--state retrying");
    assert_eq!(
        (retrying.len(), &retrying[0]["attempts"], retrying[0]["due"].is_string()),
        (2, &1.into(), true)
    );
    dir.run("resume app.toml --all").exits(0).closes("0 messages resumed");
    dir.run("resume app.toml --all --state retrying").exits(0).closes("2 messages resumed");
    dir.run(ONCE).exits(3);
    assert_eq!(
        (dir.ids("spare/1.xml"), dir.read("out/1.xml"), dir.read("spare/2.xml")),
        ("1".into(), "taken".into(), "taken".into())
    );
    let left = held(&dir, "");
    assert_eq!(
        (left.len(), text(&left[0]["state"]), &left[0]["attempts"]),
        (1, "suspended", &3.into())
    );
    assert_eq!((dir.list("out").len(), dir.list("spare").len()), (2, 2));
}

#[test]
fn a_corrupt_body_is_reported_and_the_rest_of_its_batch_is_sent() {
    let totals: Vec<_> = (0..400).map(|own| (1000 + own).to_string()).collect();
    let port = "[send.all]\nfilter = 'true'\nto = 'out/{n}.xml'\nbatch = 1000\nstate = 'stopped'";
    let dir = application(port, &totals.iter().map(String::as_str).collect::<Vec<_>>());
    dir.run(ONCE).exits(0);
    let name = format!("state/bodies/{}", dir.list("state/bodies")[0]);
    let sound = std::fs::read(dir.path(&name)).unwrap();
    let mut changed = sound.clone();
    changed[memchr::memmem::find(&sound, b"<Total>1150").unwrap() + 7] = b'9';
    dir.write(&name, changed);
    dir.run("ports app.toml start all").exits(0);
    dir.run(ONCE).exits(3).says("does not match its checksum");
    let (sent, suspended) =
        (dir.ids("out/1.xml").split(' ').count(), held(&dir, "--state suspended"));
    assert!(!dir.read("out/1.xml").contains("9150") && sent > 250 && sent + suspended.len() == 400);
    dir.run(&format!("messages app.toml {} --save body.xml", text(&suspended[1]["id"])))
        .exits(1)
        .says("corrupt");
    assert!(!dir.path("body.xml").exists());
}

#[test]
fn a_running_host_follows_the_operator() {
    let dir = application(LARGE, &["500", "600"]);
    dir.run("ports app.toml stop large").exits(0);
    struct Running(std::process::Child);
    impl Drop for Running {
        fn drop(&mut self) {
            _ = (self.0.kill(), self.0.wait());
        }
    }
    let _host = Running(dir.command("run app.toml").spawn().unwrap());
    wait_for(|| listed(&dir, "ports app.toml")[1]["waiting"] == 2);
    dir.run(ONCE).exits(2).says("another host");
    dir.run("terminate app.toml --state waiting --where 'id == 1'")
        .exits(0)
        .closes("1 message terminated");
    dir.run("ports app.toml unenlist large").exits(0);
    dir.write("next", batch(&["1", "2", "700"]).replace("<Total>", "<Total>90"));
    std::fs::rename(dir.path("next"), dir.path("in/next.xml")).unwrap();
    wait_for(|| held(&dir, "--state suspended").len() == 1);
    assert!(
        text(&held(&dir, "--port orders")[0]["reason"])
            .contains("`large` would take it, but is unenlisted")
    );

    dir.run("ports app.toml reset large").exits(0);
    wait_for(|| dir.path("out/2.xml").exists());
    assert_eq!(dir.list("out"), ["2.xml"]);
    std::fs::remove_file(dir.path("out/2.xml")).unwrap();
    dir.run("resume app.toml --all").exits(0);
    wait_for(|| dir.list("state/bodies").is_empty());
    assert_eq!(dir.list("out"), ["1.xml", "2.xml", "3.xml"]);
}

#[test]
fn a_loop_through_a_folder_ends_at_the_hop_limit() {
    let dir = Sandbox::new();
    dir.write("app.toml", "max-hops = 2\nreceive.in = { from = 'in', settle = '0s' }\nsend.back = { filter = 'true', to = 'in/%MessageID%.xml' }");
    dir.write("in/a.xml", "<a/>");
    assert!((0..6).any(|_| dir.run(ONCE).stderr.contains("probably in a loop")));
    assert_eq!(
        (dir.list("in").len(), &held(&dir, "")[0]["properties"]["BTS.HopCount"]),
        (0, &"3".into())
    );
}

#[test]
#[cfg(unix)]
fn the_examples_run() {
    let dir = application(LARGE, &["500", "1"]);
    dir.run(ONCE).exits(3);
    for command in ["messages", "resume", "terminate", "ports"] {
        let help = dir.run(&format!("{command} --help")).exits(0).stdout;
        dir.shell(help.split_once("Examples:").expect(command).1).exits(0);
    }
}

#[test]
fn once_takes_everything_as_the_ports_make_room_or_says_that_it_cannot() {
    let dir = Sandbox::new();
    let port = "[send.all]\nfilter = 'true'\nto = 'out/%MessageID%.xml'\nbatch = 100";
    dir.write("app.toml", format!("max-backlog = 2\n{RECEIVE}{port}"));
    // Too large to be taken together.
    let large = batch(&["1", "2", "3"]) + &" ".repeat(17 << 20);
    ["in/a.xml", "in/b.xml"].iter().for_each(|name| dir.write(name, &large));
    dir.run("ports app.toml stop all").exits(0);
    dir.run(ONCE).exits(2).says("2 or more messages wait");
    assert_eq!(dir.list("in").len(), 1);
    dir.write("in/c.xml", &large);
    dir.run("ports app.toml start all").exits(0);
    dir.run(ONCE).exits(0);
    assert_eq!((dir.list("in").len(), dir.list("out").len()), (0, 3));
}

#[test]
#[cfg(unix)]
fn an_operator_who_touches_a_delivery_under_way_doubles_and_blocks_nothing() {
    let ports =
        "[send.log]\nfilter = 'true'\nto = 'out/log.txt'\nmode = 'append'\nretry-interval = '1h'
        [send.acks]\nfilter = 'exists BTS.AckType'\nto = 'acks/%MessageID%'";
    for (action, copies) in [("resume", 1..=1), ("terminate", 0..=1)] {
        let dir = application(ports, &["1", "2"]);
        dir.write("out", "not a folder");
        dir.run(ONCE).exits(3);
        std::fs::remove_file(dir.path("out")).unwrap();
        dir.write("out/log.txt", "");
        let lock = std::fs::File::open(dir.path("out/log.txt")).unwrap();
        lock.lock().unwrap();
        dir.run("resume app.toml --all --state retrying").exits(0);
        let mut host = dir.command(ONCE).spawn().unwrap();
        wait_for(|| dir.list("out").len() >= 3);
        dir.run(&format!("{action} app.toml --all --state retrying")).exits(0);
        drop(lock);
        assert!(host.wait().unwrap().success());
        dir.run(ONCE).exits(0);
        assert!(copies.contains(&dir.read("out/log.txt").matches("id='1'").count()), "{action}");
        assert!(held(&dir, "").is_empty());
    }
}
