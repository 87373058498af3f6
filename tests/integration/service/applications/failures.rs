//! Suspension, failed-message routing, acknowledgements and loops.

use super::{application, contents, once, orders};

const ONLY_US: &str = "[send.us]\nfilter = 'total > 0 and country == \"US\"'\nto = 'out/{id}'\n";

#[test]
fn an_interchange_is_all_or_nothing_unless_it_is_recoverable() {
    let dir = orders(ONLY_US);
    once(&dir).exits(3).closes("1 received, 0 delivered, 1 suspended");
    let listed = dir.run("messages app.toml --format jsonl").exits(0).stdout;
    assert!(listed.contains("the closest is send port `us`, which needs `country == "), "{listed}");
    assert!(!dir.path("out").exists() && dir.list("in").is_empty());

    let dir = orders(&format!("recoverable = true\n{ONLY_US}"));
    once(&dir).exits(3).closes("1 received, 2 delivered, 2 suspended");
    assert_eq!(dir.list("out"), ["1", "3"]);
}

#[test]
fn one_location_can_be_recoverable() {
    let dir =
        orders(&format!("location.kind = {{ from = 'kind/*', recoverable = true }}\n{ONLY_US}"));
    dir.write("kind/a.xml", dir.read("in/day.xml"));
    once(&dir).exits(3).closes("2 received, 2 delivered, 3 suspended");
}

#[test]
fn the_xml_pipeline_checks_even_what_it_does_not_cut() {
    let dir = application(
        "max-depth = 2\nreceive.a = { from = 'in/*', settle = '0s' }\nsend.b = { filter = 'true', to = 'out/{n}' }",
    );
    for (name, text) in [("a", "<a><b></a>"), ("b", ""), ("c", "<a><b><c/></b></a>"), ("d", "<a/>")]
    {
        dir.write(&format!("in/{name}"), text);
    }
    once(&dir).exits(3).closes("4 received, 1 delivered, 3 suspended");
}

#[test]
fn a_map_that_fails_suspends_at_once() {
    for body in [
        "<xsl:message terminate='yes'>no</xsl:message>",
        "<xsl:copy-of select='document(concat(@id, \".xml\"))'/>",
    ] {
        let dir = orders("[send.a]\nfilter = 'true'\nmap = 'map.xsl'\nto = 'out/{id}'")
            .and_map(&format!("<xsl:template match='/*'>{body}</xsl:template>"));
        once(&dir).exits(3).closes("1 received, 0 delivered, 4 suspended");
    }
}

#[test]
fn failed_messages_are_routed_only_to_those_who_ask() {
    let dir = orders(
        r#"route-failures = true
        [send.all]
        filter = "true"
        to = "out/{n}"
        [send.failed]
        filter = "ErrorReport.ReceivePortName == 'orders'"
        to = "failed/{ErrorReport.FailureCode}-%SourceFileName%""#,
    );
    dir.write("in/day.xml", "<Orders><Order></Orders>");
    once(&dir).exits(0);
    assert_eq!(dir.read("failed/malformed-day.xml"), "<Orders><Order></Orders>");
    assert!(!dir.path("out").exists());
}

#[test]
fn a_port_retries_and_then_takes_its_backup() {
    let blocked = "[send.a]\nfilter = 'true'\nto = 'blocked/{id}'\n";
    let dir = orders(blocked);
    dir.write("blocked", "a file, where a folder should be");
    once(&dir).exits(3).closes("1 received, 0 delivered, 4 to retry");

    let dir =
        orders(&format!("{blocked}retries = 1\nretry-interval = '0s'\nbackup.to = 'spare/{{id}}'"));
    dir.write("blocked", "a file, where a folder should be");
    once(&dir).exits(0);
    assert_eq!(dir.list("spare"), ["1", "2", "3", "4"]);
}

#[test]
fn deliveries_are_acknowledged() {
    let dir = orders(
        r#"[send.good]
        filter = "id != 4"
        to = "out/{id}"
        [send.bad]
        filter = "id == 4"
        to = "blocked/{id}"
        retries = 0
        [send.acks]
        filter = "BTS.AckType == 'ACK' and BTS.AckSendPortName == 'good'"
        to = "acks/{id}"
        [send.nacks]
        filter = "BTS.AckType == 'NACK'"
        to = "nacks/{BTS.AckSendPortName}-{id}""#,
    );
    dir.write("blocked", "");
    once(&dir).exits(3);
    assert_eq!(dir.list("acks"), ["1", "2", "3"]);
    assert!(dir.read("nacks/bad-4").contains("<SOAP:Fault>"));
}

#[test]
fn a_loop_ends_at_the_hop_limit() {
    let dir = application(
        r#"max-hops = 3
        receive.a = { from = "in/*", settle = "0s" }
        [send.again]
        filter = "BTS.ReceivePortName == 'a' or ErrorReport.SendPortName == 'again'"
        to = "blocked/{n}"
        retries = 0
        route-failures = true
        [send.witness]
        filter = "exists ErrorReport.ErrorType"
        to = "seen/{BTS.HopCount}""#,
    );
    dir.write("blocked", "");
    dir.write("in/a.xml", "<a/>");
    once(&dir).exits(3).says("gone round more than 3 times");
    assert_eq!(
        (dir.list("seen"), &*contents(&dir, "seen")[0]),
        (vec!["1".into(), "2".into(), "3".into()], "<a/>")
    );
}

#[test]
fn a_location_out_of_reach_is_exit_status_2() {
    let dir =
        application("receive.a.from = 'in/deep/*'\nsend.b = { filter = 'true', to = 'out/{n}' }");
    dir.write("in", "a file, where a folder should be");
    once(&dir).exits(2).says("in/deep");
}
