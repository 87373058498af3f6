//! PostgreSQL and SQLite. What both must do is tested once, over a [`Database`].

mod contract;
mod postgres;
mod receiving;
mod sending;

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rusqlite::types::Value;
use xsluice::component::MessageId;

use super::Server;
use crate::commands::sandbox::{Outcome, Sandbox};

/// Makes a test for each database of a function that takes one.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn sqlite() {
                super::$test(&super::Database::sqlite());
            }

            #[test]
            #[ignore = "needs XSLUICE_SERVERS"]
            fn postgres() {
                super::$test(&super::Database::postgres());
            }
        }
    )*};
}
use on_both;

/// An empty one, and a folder for an application.
struct Database {
    dir: Sandbox,
    url: String,
    /// PostgreSQL's name for it.
    name: Option<String>,
    server: Option<Server>,
}

impl Database {
    fn sqlite() -> Self {
        let dir = Sandbox::new();
        dir.write("test.db", "");
        let url = format!("sqlite://{}", dir.path("test.db").display());
        Self { dir, url, name: None, server: None }
    }

    fn postgres() -> Self {
        let server = Some(Server::take("postgres"));
        let name = format!("t{}", MessageId::random()).replace('-', "");
        psql("postgres", &format!("CREATE DATABASE {name}")).unwrap();
        let roots = super::path("cert.pem").display().to_string();
        let url = format!("postgres://postgres:secret@127.0.0.1:15432/{name}?sslrootcert={roots}");
        Self { dir: Sandbox::new(), url, name: Some(name), server }
    }

    /// Gives the rows of the last statement, one to a line.
    #[track_caller]
    fn sql(&self, sql: &str) -> String {
        match &self.name {
            Some(name) => psql(name, &sql.replace("BLOB", "bytea")).unwrap(),
            None => sqlite(&self.dir.path("test.db"), sql),
        }
    }

    /// Writes `app.toml`, in which `URL` stands for its address.
    fn configure(&self, toml: &str) {
        self.dir.write("app.toml", toml.replace("URL", &self.url));
    }

    fn once(&self) -> Outcome {
        self.dir.run("run app.toml --once")
    }

    fn start(&self) -> Host {
        Host(self.dir.command("run app.toml").stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            _ = psql("postgres", &format!("DROP DATABASE {name} WITH (FORCE)"));
        }
    }
}

/// Dropping it is `kill -9`.
struct Host(Child);

impl Drop for Host {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub fn psql(name: &str, sql: &str) -> Result<String, String> {
    let url = format!("postgres://postgres:secret@127.0.0.1:15432/{name}?sslmode=disable");
    let mut command = Command::new("psql");
    command.args(["-XAtq", "-vON_ERROR_STOP=1", &url]).env("PGCLIENTENCODING", "UTF8");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    _ = child.stdin.take().unwrap().write_all(sql.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

fn sqlite(path: &std::path::Path, sql: &str) -> String {
    let connection = rusqlite::Connection::open(path).unwrap();
    connection.busy_timeout(Duration::from_secs(60)).unwrap();
    if !sql.starts_with("SELECT") {
        return connection.execute_batch(sql).map(|()| String::new()).unwrap();
    }
    let mut statement = connection.prepare(sql).unwrap();
    let width = statement.column_count();
    let rows = statement.query_map([], |row| {
        let text = |at| match row.get_unwrap(at) {
            Value::Integer(number) => number.to_string(),
            Value::Real(number) => number.to_string(),
            Value::Text(text) => text,
            _ => String::new(),
        };
        Ok(Vec::from_iter((0..width).map(text)).join("|"))
    });
    Vec::from_iter(rows.unwrap().map(Result::unwrap)).join("\n")
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
