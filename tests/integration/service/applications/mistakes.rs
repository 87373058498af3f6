//! What `run --check` refuses, and where it says the fault is.

use super::{RECEIVE, application};

/// Checks [`RECEIVE`] and then `toml`, whose first line is the sixth.
#[track_caller]
fn refuses(toml: &str, place: &str, words: &str) {
    refuses_whole(&format!("{RECEIVE}{toml}"), place, words);
}

#[track_caller]
fn refuses_whole(toml: &str, place: &str, words: &str) {
    let dir = application(toml);
    dir.write("broken.xsl", "<a>\n<b></a>");
    let outcome = dir.run("run app.toml --check").exits(2).says(words);
    assert!(outcome.stderr.starts_with(&format!("app.toml:{place}: ")), "{}", outcome.stderr);
}

#[track_caller]
fn accepts(toml: &str) {
    let dir = application(&format!("{RECEIVE}{toml}"));
    dir.run("run app.toml --check").exits(0).closes("app.toml is ready to run");
    assert_eq!(dir.list("."), ["app.toml"], "a check creates nothing");
}

/// Its third line is the eighth of the file.
fn send(keys: &str) -> String {
    format!("[send.a]\nto = 'out/x'\n{keys}")
}

#[test]
fn an_unknown_key_names_the_nearest() {
    refuses(&send("filter = 'true'\nretrys = 1"), "9:1", "did you mean `retries`?");
    refuses(&send("fliter = 'true'"), "8:1", "did you mean `filter`?");
    refuses("setle = '1s'", "6:1", "did you mean `settle`?");
    refuses("[agregate.x]", "6:2", "did you mean `aggregate`?");
    refuses("location.b = { from = 'b/*', recods = '/a' }", "6:30", "did you mean `records`?");
    refuses("decode = { component = 'json', rot = 'a' }", "6:32", "did you mean `root`?");
    refuses("decode = ['mime', 'jsno']", "6:19", "did you mean `json`?");
    refuses_whole("[receive.a]\nform = 'in/*'", "2:1", "did you mean `from`?");
    refuses_whole("[recieve.a]\nfrom = 'in/*'", "1:2", "did you mean `receive`?");
    refuses_whole("[receive]\nfrom = 'in/*'", "2:8", "as in [receive.orders]");
    refuses_whole("", "1:1", "there are no ports");
}

#[test]
fn a_fault_in_an_expression_has_its_column() {
    refuses(&send("filter = 'total >> 5'"), "8:18", "expected a number");
    refuses("where = ['true', 'totl > 1']", "6:19", "did you mean `total`?");
    refuses_whole("[receive.a]\nfrom = 'in/*'\nfields = { a = 'b', c = 'd[' }", "3:28", "d[");
    refuses_whole("[receive.a]\nfrom = 'in/*'\nrecords = '//a['", "3:16", "//a[");
    refuses("map = 'broken.xsl'", "6:7", "broken.xsl:2:");
    refuses("map.Order = 'absent.xsl'", "6:13", "absent.xsl");
    refuses("schema = ['CORPUS/schemas/orders',\n 'absent']", "7:2", "absent");
}

#[test]
fn properties_must_be_set_by_something() {
    refuses(&send("filter = 'id > 1 and totl > 5'"), "8:22", "did you mean `total`?");
    refuses(&send("filter = 'ReceivePortName == \"a\"'"), "8:11", "`BTS.ReceivePortName`?");
    refuses(&send("filter = 'exists BTS.MessageID'"), "8:18", "only promoted properties route");
    refuses(&send("filter = 'ErrorReport.FailureTime > 5'"), "8:37", "expected a date");
    refuses(&send("filter = 'true'\ndynamic = true"), "9:11", "BTS.OutboundTransportLocation");
    refuses("[send.a]\nfilter = 'true'\nto = 'out/{contry}'", "8:6", "did you mean `country`?");
    let shipping = "schema = 'CORPUS/schemas/shipping'\n";
    refuses(&format!("{shipping}{}", send("filter = 'exists To.City'")), "9:18", "only written");
    refuses(
        &format!("{shipping}{}", send("filter = 'Weight > \"x\"'")),
        "9:20",
        "expected a number",
    );
    accepts(&format!(
        "{shipping}[send.a]\nto = '{{To.City}}'\nfilter = 'urn:example:properties#Weight > 1'"
    ));
}

#[test]
fn a_port_that_nothing_could_reach_is_refused() {
    refuses(&send(""), "6:7", "it has no `filter`");
    refuses(&send("[group.g]\nports = ['a']"), "6:7", "it has no `filter`");
    refuses(
        &send("filter = 'BTS.ReceivePortName == \"order\" and id > 1'"),
        "8:10",
        "(\"orders\")",
    );
    refuses(&send("filter = 'country == \"US\" and country == \"DE\"'"), "8:10", "no one value");
    refuses(&send("filter = 'exists ErrorReport.ErrorType'"), "8:10", "route-failures");
    refuses(
        &send("[group.g]\nports = 'a'\nfilter = 'BTS.AckType == \"ack\"'"),
        "10:10",
        "group `g`",
    );
    accepts(&send("state = 'unenlisted'"));
    accepts(&send("filter = 'false'"));
    accepts(&send(
        "filter = 'BTS.ReceivePortName != \"x\" and country != \"US\" and country != \"\"'",
    ));
    accepts(&send("filter = 'BTS.ReceivePortName == \"x\" or id > 1'"));
}

#[test]
fn keys_must_fit_together() {
    refuses("[send.orders]", "6:7", "[receive.orders] has this name already");
    refuses("[send.'orders.reply']", "6:7", "kept for the replies");
    refuses("[group.g]\nports = ['b']", "7:10", "there is no send port `b`");
    refuses("pipeline = 'pass-through'", "4:1", "so it has no `records`");
    refuses("validate = true", "6:1", "needs a `schema`");
    refuses("reply.encode = 'json'", "6:1", "is two-way");
    refuses("window = '8-17'", "6:10", "08:00-17:00");
    refuses(&send("envelope = 'All'"), "8:1", "needs `batch`");
    refuses(&send("envelope = 'a b'\nbatch = 1"), "8:12", "not a local name");
    refuses(&send("priority = 0"), "8:12", "from 1 to 10");
    refuses(&send("response.records = '/a'"), "8:1", "one-way");
    refuses("[send.a]\nto = 'gopher://host/'", "7:6", "no adapter for gopher://");
    refuses_whole("store = 'mysql://me:hunter2@host/db'", "1:9", "no store at mysql://");
    refuses_whole("bodies = 'shared'", "1:1", "is for a `store` at postgres://");
    refuses_whole("monitor = '0.0.0.0:9464'", "1:11", "anonymous = true");
}

#[test]
fn an_unfinished_port_is_left_out_but_can_be_named() {
    accepts(
        r#"location.ftp = { unfinished = "needs FTP", from = "ftp://host/", password = "${UNSET}" }
        [receive.mail]
        unfinished = "needs the component Acme.Unzip"
        decode = [{ component = "Acme.Unzip" }]
        [receive.remote]
        records = "//A"
        location.ftp.unfinished = "needs FTP"
        [send.queue]
        unfinished = "needs MSMQ"
        [send.a]
        to = "out/x"
        [group.g]
        filter = "BTS.ReceivePortName == 'mail'"
        ports = ["a", "queue"]"#,
    );
}
