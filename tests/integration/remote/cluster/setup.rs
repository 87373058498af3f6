//! The keys `store`, `bodies` and `lease`, and a host's first contact with the store.

use std::fs;

use super::rig::{Bodies, Cluster, ONCE, RECEIVE, S3_PORT, SEND};
use crate::commands::sandbox::{Outcome, Sandbox};
use crate::remote::sql::psql;
use crate::service::folders::files_under;

fn plain(bodies: Bodies) -> Cluster {
    let cluster = Cluster::with(bodies, &format!("{RECEIVE}{SEND}"));
    cluster.put(0..3);
    cluster
}

#[test]
fn mistakes_in_the_keys_are_named_without_a_connection() {
    const ADDRESS: &str = "'postgres://postgres:hunter2@127.0.0.1:15432/postgres'";
    let store = format!("store = {ADDRESS}\n");
    let in_schema =
        |name| format!("store = {{ address = {ADDRESS}, schema = '{name}' }}\nbodies = 'b'");
    let dir = Sandbox::new();
    let check = |keys: &str| {
        dir.write("app.toml", format!("{keys}{RECEIVE}{SEND}"));
        dir.run("run app.toml --check")
    };
    for (keys, cause) in [
        (store.clone(), "bodies"),
        ("bodies = 'b'".to_owned(), "bodies"),
        (format!("{store}bodies = 'b'\nlease = '999ms'"), "lease"),
        (in_schema("Upper"), "schema"),
        (in_schema("a; b"), "schema"),
        (in_schema(""), "schema"),
    ] {
        let said = check(&keys).exits(2).says("app.toml:").says(cause).stderr;
        assert!(!said.contains("hunter2"), "{said}");
    }
    check(&format!("{}\nlease = '1s'", in_schema("app_2"))).exits(0);
    assert_eq!(dir.list(""), ["app.toml"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn plain_addresses_take_the_default_schema_and_the_environment() {
    let cluster = plain(Bodies::S3);
    let name = &cluster.schema;
    psql("postgres", &format!("CREATE DATABASE {name}")).unwrap();
    let store =
        format!("postgres://postgres:secret@127.0.0.1:${{POSTGRES}}/{name}?sslmode=disable");
    let toml = format!("store = '{store}'\nbodies = 's3://test/{name}'{RECEIVE}{SEND}");
    cluster.dir.write("app.toml", toml);
    let mut command = cluster.command(ONCE);
    command.envs([("AWS_ACCESS_KEY_ID", "test"), ("AWS_SECRET_ACCESS_KEY", "secret")]);
    command.env("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{S3_PORT}"));
    let outcome = Outcome::from(command.env("AWS_REGION", "us-east-1").output().unwrap());
    let version = psql(name, "SELECT version FROM xsluice.store");
    psql("postgres", &format!("DROP DATABASE {name} WITH (FORCE)")).unwrap();
    outcome.exits(0);
    assert_eq!((version.as_deref(), cluster.delivered("out")), (Ok("1"), vec![0, 1, 2]));
    assert!(cluster.body_files().is_empty());
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn hosts_that_start_together_create_one_store() {
    let cluster = plain(Bodies::Folder);
    for host in [(); 4].map(|()| cluster.command(ONCE).spawn().unwrap()) {
        Outcome::from(host.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(cluster.sql("SELECT version FROM store"), "1");
    cluster.run(ONCE).exits(0);
    assert_eq!((cluster.delivered("out"), cluster.body_files()), (vec![0, 1, 2], vec![]));
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn another_version_is_refused() {
    let cluster = plain(Bodies::Folder);
    cluster.run(ONCE).exits(0);
    cluster.sql("UPDATE store SET version = 2");
    cluster.put(3..4);
    for line in [ONCE, "messages app.toml", "hosts app.toml"] {
        cluster.run(line).exits(2).says("version");
    }
    assert_eq!(cluster.dir.list("in"), ["000000003.xml"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn tls_is_required_and_the_certificate_is_checked() {
    let cluster = plain(Bodies::Folder);
    cluster.edit("?sslmode=disable", "");
    cluster.run(ONCE).exits(2).says("certificate");
    let ca = crate::remote::path("cert.pem");
    cluster.edit("postgres:secret@", "postgres@");
    cluster.edit("schema = ", &format!("password = 'secret', ca = '{}', schema = ", ca.display()));
    cluster.run(ONCE).exits(0);
    assert_eq!(cluster.delivered("out"), [0, 1, 2]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_wrong_password_is_one_error_that_does_not_show_it() {
    let cluster = plain(Bodies::Folder);
    cluster.edit(":secret@", ":hunter2@");
    for line in [ONCE, "messages app.toml", "hosts app.toml"] {
        let said = cluster.run(line).exits(2).stderr;
        assert_eq!(said.matches("password authentication failed").count(), 1, "{said}");
        assert!(!said.contains("hunter2"), "{said}");
    }
    assert_eq!(cluster.dir.list("in"), ["000000000.xml"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_host_with_the_wrong_bodies_does_not_start() {
    let cluster = plain(Bodies::Folder);
    cluster.run(ONCE).exits(0);
    let [marker] = &files_under(&cluster.dir.path("bodies"))[..] else { panic!() };
    assert!(marker.ends_with("store") && marker.ancestors().nth(2).unwrap().ends_with("bodies"));

    cluster.put(3..4);
    fs::create_dir(cluster.dir.path("other")).unwrap();
    cluster.edit("'bodies'", "'other'");
    cluster.run(ONCE).exits(2).says("bodies");
    assert_eq!(
        (cluster.dir.list("in").len(), files_under(&cluster.dir.path("other"))),
        (1, vec![])
    );
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn two_stores_can_share_a_folder_of_bodies() {
    let cluster = Cluster::new(&format!("{RECEIVE}{SEND}batch = 5000\nstate = 'stopped'"));
    cluster.put(0..40_000);
    cluster.run(ONCE).exits(0);
    let other = format!("{}_2", cluster.schema);
    cluster.dir.write("other.toml", cluster.dir.read("app.toml").replace(&cluster.schema, &other));
    cluster.run("run other.toml --once").exits(0);
    assert!(cluster.list("messages other.toml").is_empty());
    cluster.sql(&format!("DROP SCHEMA {other} CASCADE"));
    assert_eq!(cluster.dir.list("bodies").len(), 2);
    cluster.run("ports app.toml start all").exits(0);
    cluster.run(ONCE).exits(0);
    cluster.expect("out", 40_000);
}
