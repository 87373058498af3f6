//! Text that PostgreSQL's `text` cannot hold, or its indexes cannot: NUL, and 5,000 bytes.

use super::rig::{Cluster, text};
use crate::service::http::rig::{Partner, eventually};

/// It cannot be compressed to fit an index.
fn noise(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    (0..length).map(|_| random.alphanumeric()).collect()
}

/// `/b` and `/c` promote a `mark` with a NUL, which a client cannot send.
const WEB: &str = r#"
[receive.web.location.b]
from = "http://${HTTP}/b"
decode = [{ component = "set-property", name = "mark", value = "a\u0000b" }]

[receive.web.location.c]
from = "http://${HTTP}/c"
decode = [{ component = "set-property", name = "mark", value = "a\u0000c" }]
"#;

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn any_text_can_be_a_correlation_value() {
    let set = r#"["mark", "HTTP.Query.id"]"#;
    let cluster = Cluster::new(&format!(
        r#"send.paid.to = "out/%MessageID%.xml"
        tracking.properties = {set}
        process.pair.steps = [
            {{ receive = "order", filter = 'BTS.MessageType == "Order"', correlate = {set} }},
            {{ receive = "payment", filter = 'BTS.MessageType == "Payment"', correlate = {set} }},
            {{ send = "order", port = "paid" }},
        ]{WEB}"#
    ));
    let host = cluster.start("");
    // Each pair differs only after the NUL, or at its end.
    let long = format!("/b?id={}", noise(5000));
    let targets = ["/b?id=%27%5C", "/c?id=%27%5C", &format!("{long}1"), &format!("{long}2")];
    for (number, target) in targets.iter().enumerate() {
        assert_eq!(host.post(target, &[], &format!("<Order>{number}</Order>")).0, 202);
    }
    let instances = || cluster.list("instances app.toml");
    eventually(|| instances().len() == targets.len());
    assert!(instances().iter().any(|it| it["correlation"]["mark"] == "a\0c"));
    for (number, target) in targets.iter().enumerate() {
        assert_eq!(host.post(target, &[], "<Payment/>").0, 202);
        cluster.expect("out", number + 1);
        assert_eq!(instances().len(), targets.len() - number - 1);
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn any_text_can_be_in_a_reason() {
    let partner = Partner::start();
    let cluster = Cluster::new(&format!(
        r#"send.partner = {{ filter = 'BTS.MessageType == "Order"', to = "http://{}/in" }}
        process.halt.steps = [
            {{ receive = "it", filter = 'BTS.MessageType == "Halt"' }},
            {{ fail = "halted for {{mark}} {{HTTP.Query.id}}" }},
        ]{WEB}"#,
        partner.address
    ));
    let host = cluster.start("");
    let target = format!("/b?id={}", noise(5000));
    assert_eq!(host.post(&target, &[], "<Unrouted/>").0, 400);
    assert_eq!(host.post(&target, &[], "<Halt/>").0, 202);
    assert_eq!(host.post(&target, &[], "<Order/>").0, 202);
    partner.next().answer(400, &format!("before\0after{}", noise(5000)));

    let instances = || cluster.list("instances app.toml --state suspended");
    eventually(|| cluster.messages("--state suspended").len() == 2 && instances().len() == 1);
    assert!(text(&instances()[0]["reason"]).contains(&noise(50)));
    let refused = cluster.messages("--port partner").remove(0);
    assert!(
        ["before", "after"].iter().all(|it| text(&refused["reason"]).contains(it)),
        "{refused}"
    );
    assert_eq!(refused["properties"]["HTTP.Query.id"], noise(5000));
    assert_eq!(refused["properties"]["mark"], "a\0b");
    let trail = cluster.list(&format!("track app.toml {}", text(&refused["id"])));
    assert_eq!(trail.last().unwrap()["event"], "suspended");
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn an_idempotency_key_holds_across_hosts_however_long_the_address() {
    let path = format!("/{}", noise(5000));
    let cluster = Cluster::new(&format!(
        "receive.web.from = 'http://${{HTTP}}{path}'\nsend.all = {{ filter = 'true', to = 'out/%MessageID%.xml' }}"
    ));
    let hosts = [(); 2].map(|()| cluster.start(""));
    let post =
        |at: usize, key: &str, body| hosts[at].post(&path, &[("idempotency-key", key)], body);
    let key = format!("'\\{}", noise(253));
    let first = post(0, &key, "<Order>0</Order>");
    assert_eq!(first.0, 202);
    assert_eq!(post(0, &key, "<Order>0</Order>"), first);
    assert_eq!(post(1, &key, "<Order>0</Order>"), first);
    assert_eq!(post(1, &key, "<Order>1</Order>").0, 422);
    assert_eq!(post(1, &noise(5000), "<Order>1</Order>").0, 400);
    eventually(|| cluster.messages("").is_empty());
    cluster.expect("out", 1);
}
