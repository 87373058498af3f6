//! `xsluice migrate`.

use super::rig::{Bodies, Cluster, ONCE, RECEIVE, SEND, batch, text};

const MIGRATE: &str = "migrate app.toml --from state";
const OLD_ONCE: &str = "run old.toml --once";
const STATEFUL: &str = r#"
[send.numbered]
filter = "number in (0, 40000)"
to = "numbered/{n}.xml"

[send.made]
filter = "exists Process"
to = "made/{Process}/%MessageID%.xml"

[aggregate.gather]
filter = "number in (0, 1, 40000)"
count = 3
envelope = "All"

[process.pair]
steps = [
    { receive = "first", filter = "number == 2", correlate = ["BTS.ReceivePortName"] },
    { receive = "second", filter = "number == 40001", correlate = ["BTS.ReceivePortName"] },
    { publish = "first" },
]
"#;

/// `old.toml` is the same application on the embedded store.
fn application(bodies: Bodies, toml: &str) -> Cluster {
    let cluster = Cluster::with(bodies, toml);
    cluster.dir.write("old.toml", format!("min-free = 0\n{toml}"));
    cluster
}

fn everything_moves(bodies: Bodies) {
    let cluster = application(bodies, &format!("{RECEIVE}{SEND}batch = 5000\n{STATEFUL}"));
    cluster.run("ports old.toml stop all").exits(0);
    cluster.put(0..40_000);
    cluster.dir.write("in/broken.xml", "<Batch>");
    cluster.run(OLD_ONCE).exits(3);
    let view = |file: &str| {
        [
            "messages FILE --state suspended",
            "messages FILE --state held",
            "instances FILE",
            "ports FILE",
            "track FILE --source 000000000.xml",
        ]
        .map(|line| cluster.list(&line.replace("FILE", file)))
    };
    let before = view("old.toml");
    assert!(before.iter().all(|rows| !rows.is_empty()) && before[2].len() == 2, "{before:?}");

    for _ in 0..2 {
        cluster.run(MIGRATE).exits(0);
        assert_eq!(view("app.toml"), before);
    }
    cluster.run(OLD_ONCE).exits(2).says("moved");

    std::fs::remove_dir_all(cluster.dir.path("state")).unwrap();
    cluster.dir.write("mended.xml", batch(40_000..40_002));
    cluster
        .run(&format!("resume app.toml {} --body mended.xml", text(&before[0][0]["id"])))
        .exits(0);
    cluster.run("ports app.toml start all").exits(0);
    cluster.run(ONCE).exits(0);
    cluster.expect("out", 40_002);
    assert_eq!(cluster.delivered("made/gather"), [0, 1, 40_000]);
    assert_eq!(cluster.delivered("made/pair"), [2]);
    assert_eq!(cluster.dir.list("numbered"), ["1.xml", "2.xml"]);
    assert_eq!((cluster.messages(""), cluster.body_files()), (vec![], vec![]));
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn everything_moves_to_postgres_and_a_folder() {
    everything_moves(Bodies::Folder);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn everything_moves_to_postgres_and_s3() {
    everything_moves(Bodies::S3);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_store_that_is_in_use_is_refused_and_nothing_changes() {
    let cluster = application(Bodies::Folder, &format!("{RECEIVE}{SEND}state = 'stopped'"));
    cluster.run(MIGRATE).exits(2).says("state");
    cluster.put(0..3);
    cluster.run(OLD_ONCE).exits(0);
    for file in ["old.toml", "app.toml"] {
        let mut host = cluster.start(file);
        cluster.run(MIGRATE).exits(2).says("host");
        host.stop();
    }
    let busy = format!("{}_2", cluster.schema);
    cluster.dir.write("busy.toml", cluster.dir.read("app.toml").replace(&cluster.schema, &busy));
    cluster.put(3..4);
    cluster.run("run busy.toml --once").exits(0);
    cluster.run("migrate busy.toml --from state").exits(2).says("empty");
    cluster.run(OLD_ONCE).exits(0);
    let counts = ["old", "busy"].map(|name| cluster.list(&format!("messages {name}.toml")).len());
    assert_eq!(counts, [3, 1]);
    cluster.sql(&format!("DROP SCHEMA {busy} CASCADE"));

    cluster.run(MIGRATE).exits(0);
    cluster.run("ports app.toml start all").exits(0);
    cluster.run(ONCE).exits(0);
    cluster.expect("out", 3);

    // What has been delivered since does not come back.
    cluster.run(MIGRATE);
    assert!(cluster.messages("").is_empty());
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_move_whose_commit_fails_can_be_run_again_or_aimed_elsewhere() {
    for is_used_meanwhile in [false, true] {
        let cluster = application(Bodies::Folder, &format!("{RECEIVE}{SEND}state = 'stopped'"));
        cluster.run(ONCE).exits(0);
        cluster.put(0..3);
        cluster.run(OLD_ONCE).exits(0);
        cluster.sql(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no room''; END';
             CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON batches INITIALLY DEFERRED
             FOR EACH ROW EXECUTE FUNCTION refuse()",
        );
        cluster.run(MIGRATE).exits(2).says("no room");
        cluster.run(OLD_ONCE).exits(2).says("run it again");
        cluster.sql("DROP FUNCTION refuse CASCADE");

        let other = format!("{}_2", cluster.schema);
        if is_used_meanwhile {
            cluster.put(3..4);
            cluster.run(ONCE).exits(0);
            cluster.run(MIGRATE).exits(2).says("another `schema`");
            cluster.edit(&cluster.schema, &other);
        }
        cluster.run(MIGRATE).exits(0);
        cluster.run("ports app.toml start all").exits(0);
        cluster.run(ONCE).exits(0);
        cluster.expect("out", 3);
        cluster.sql(&format!("DROP SCHEMA IF EXISTS {other} CASCADE"));
    }
}
