//! An application with a store of its own, and the operator's view of it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use xsluice::component::MessageId;

use crate::commands::sandbox::{Outcome, Sandbox, words};
use crate::remote::Server;
use crate::remote::files::bucket::Bucket;
use crate::remote::sql::psql;
use crate::service::folders::files_under;
use crate::service::http::rig::eventually;
use crate::service::traffic::{binary, is_hidden, numbers};

pub const POSTGRES_PORT: u16 = 15432;
pub const S3_PORT: u16 = 18333;
pub const ONCE: &str = "run app.toml --once";

/// Takes what [`Cluster::put`] writes. More of its keys may follow.
pub const RECEIVE: &str = r#"
[receive.orders]
from = "in/*.xml"
settle = "0s"
records = "/Batch/Order"
fields.number = "."
"#;
/// How `hosts` names the location of [`RECEIVE`].
pub const LOCATION: &str = "orders (orders)";
/// Takes posts to `/in`.
pub const WEB: &str = "receive.web = { from = 'http://${HTTP}/in', fields.number = '.' }";
/// More of its keys may follow.
pub const SEND: &str = "[send.all]\nfilter = 'exists number'\nto = 'out/%MessageID%.xml'\n";

#[derive(Clone, Copy)]
pub enum Bodies {
    Folder,
    S3,
}

pub struct Cluster {
    pub dir: Sandbox,
    /// Also the prefix of its bodies in the bucket.
    pub schema: String,
    bucket: Option<(Bucket, Server)>,
    pub postgres: Server,
}

impl Cluster {
    pub fn new(toml: &str) -> Self {
        Self::with(Bodies::Folder, toml)
    }

    pub fn with(bodies: Bodies, toml: &str) -> Self {
        let postgres = Server::take("postgres");
        let schema = format!("t{}", MessageId::random()).replace('-', "_");
        let s3 = matches!(bodies, Bodies::S3).then(|| Server::take("s3"));
        let bucket = s3.map(|server| (Bucket::new(&schema), server));
        let cluster = Self { dir: Sandbox::new(), schema, bucket, postgres };
        for folder in ["in", "bodies"] {
            std::fs::create_dir(cluster.dir.path(folder)).unwrap();
        }
        cluster.configure(toml);
        cluster
    }

    /// The key `store`, as a line.
    pub fn store_key(&self) -> String {
        let address = "postgres://postgres:secret@127.0.0.1:${POSTGRES}/postgres?sslmode=disable";
        format!("store = {{ address = '{address}', schema = '{}' }}\n", self.schema)
    }

    /// Writes `app.toml`: the keys of the store, and then `toml`.
    pub fn configure(&self, toml: &str) {
        let bodies = match self.bucket {
            None => "'bodies'".to_owned(),
            Some(_) => format!(
                "{{ address = 's3://test/{}', endpoint = 'http://127.0.0.1:${{S3}}', \
                 access-key = 'test', secret-key = 'secret' }}",
                self.schema
            ),
        };
        let store = self.store_key();
        self.dir.write("app.toml", format!("min-free = 0\n{store}bodies = {bodies}\n{toml}"));
    }

    /// Replaces a piece of `app.toml`.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let toml = self.dir.read("app.toml");
        assert!(toml.contains(old), "{old} is not in {toml}");
        self.dir.write("app.toml", toml.replace(old, new));
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.dir.program(binary());
        command.args(words(line)).env_clear();
        command.env("POSTGRES", POSTGRES_PORT.to_string()).env("S3", S3_PORT.to_string());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.command(line).output().unwrap().into()
    }

    /// What a command prints as JSON Lines.
    #[track_caller]
    pub fn list(&self, line: &str) -> Vec<Value> {
        let printed = self.run(&format!("{line} --format jsonl")).exits(0).stdout;
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn messages(&self, options: &str) -> Vec<Value> {
        self.list(&format!("messages app.toml {options}"))
    }

    /// The process ids of the hosts that own a port or a location.
    #[track_caller]
    pub fn owners(&self, name: &str) -> Vec<u32> {
        let hosts = self.list("hosts app.toml");
        let owners =
            hosts.iter().filter(|it| it["owns"].as_array().unwrap().contains(&name.into()));
        owners.map(|it| it["pid"].as_u64().unwrap() as u32).collect()
    }

    /// Puts an interchange with these records into `in/`, in one step.
    pub fn put(&self, numbers: std::ops::Range<usize>) {
        let name = format!("in/{:09}.xml", numbers.start);
        self.dir.write("new", batch(numbers));
        std::fs::rename(self.dir.path("new"), self.dir.path(&name)).unwrap();
    }

    /// The texts of the files that a consumer sees under a folder.
    pub fn texts(&self, folder: &str) -> Vec<String> {
        let shown = files_under(&self.dir.path(folder)).into_iter().filter(|it| !is_hidden(it));
        shown.map(|path| std::fs::read_to_string(path).unwrap()).collect()
    }

    /// The records under a folder, sorted.
    pub fn delivered(&self, folder: &str) -> Vec<usize> {
        let mut all = numbers(&self.texts(folder).concat());
        all.sort();
        all
    }

    /// Waits until a folder has each of the records before `count`, once.
    #[track_caller]
    pub fn expect(&self, folder: &str, count: usize) {
        eventually(|| self.delivered(folder).len() >= count);
        assert_eq!(self.delivered(folder), Vec::from_iter(0..count));
    }

    /// All that `bodies` holds, but for the marker.
    pub fn body_files(&self) -> Vec<PathBuf> {
        let mut all = match &self.bucket {
            Some((bucket, _)) => bucket.names().into_iter().map(PathBuf::from).collect(),
            None => files_under(&self.dir.path("bodies")),
        };
        let count = all.len();
        all.retain(|path| !path.ends_with("store"));
        assert_eq!(count, all.len() + 1, "there is one marker");
        all
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        psql("postgres", &format!("SET search_path = {}; {sql}", self.schema)).unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        _ = psql("postgres", &format!("DROP SCHEMA {} CASCADE", self.schema));
    }
}

pub fn batch(numbers: std::ops::Range<usize>) -> String {
    format!("<Batch>{}</Batch>", String::from_iter(numbers.map(|n| format!("<Order>{n}</Order>"))))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
