//! One `xsluice run`, and what can befall it.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::{Child, Stdio};

use super::relay::{Link, Relay};
use super::rig::{Cluster, POSTGRES_PORT, S3_PORT};
use crate::service::http::rig::{self as http, eventually, free_address};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill,
    Freeze,
    Partition,
}

/// It has its own `${HTTP}`, `${MONITOR}` and ways to the servers. Dropping it is `kill -9`.
pub struct Host<'a> {
    cluster: &'a Cluster,
    options: String,
    pub http: SocketAddr,
    monitor: SocketAddr,
    pub to_postgres: Relay,
    pub to_s3: Relay,
    child: Option<Child>,
}

impl Cluster {
    /// Returns when the host has started.
    pub fn start(&self, options: &str) -> Host<'_> {
        let mut host = Host {
            cluster: self,
            options: options.to_owned(),
            http: free_address(),
            monitor: free_address(),
            to_postgres: Relay::to(POSTGRES_PORT),
            to_s3: Relay::to(S3_PORT),
            child: None,
        };
        host.launch();
        host
    }
}

impl Host<'_> {
    fn launch(&mut self) {
        let log = File::options().create(true).append(true).open(self.log_path()).unwrap();
        let old = self.log().len();
        let file = if self.options.contains(".toml") { "" } else { "app.toml" };
        let mut command = self.cluster.command(&format!("run {file} {}", self.options));
        command.env("HTTP", self.http.to_string()).env("MONITOR", self.monitor.to_string());
        command.env("POSTGRES", self.to_postgres.port.to_string());
        command.env("S3", self.to_s3.port.to_string());
        self.child = Some(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
        eventually(|| {
            self.assert_runs();
            self.log()[old..].contains("started")
        });
    }

    fn log_path(&self) -> std::path::PathBuf {
        self.cluster.dir.path(&format!("{}.log", self.http.port()))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log_path()).unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.child.as_ref().unwrap().id()
    }

    #[track_caller]
    pub fn assert_runs(&mut self) {
        assert_eq!(self.child.as_mut().unwrap().try_wait().unwrap(), None, "the host has ended");
    }

    pub fn signal(&self, name: &str) {
        http::signal(self.child.as_ref().unwrap(), name);
    }

    /// With `SIGTERM`.
    #[track_caller]
    pub fn stop(&mut self) {
        self.signal("TERM");
        let child = self.child.as_mut().unwrap();
        eventually(|| child.try_wait().unwrap().is_some());
        assert!(child.wait().unwrap().success());
    }

    pub fn suffer(&mut self, fault: Fault) {
        match fault {
            Fault::Kill => self.child.iter_mut().for_each(|child| _ = (child.kill(), child.wait())),
            Fault::Freeze => self.signal("STOP"),
            Fault::Partition => self.set_links(Link::Silent),
        }
    }

    pub fn recover(&mut self, fault: Fault) {
        match fault {
            Fault::Kill => self.launch(),
            Fault::Freeze => self.signal("CONT"),
            Fault::Partition => self.set_links(Link::Up),
        }
    }

    fn set_links(&self, link: Link) {
        self.to_postgres.set(link);
        self.to_s3.set(link);
    }

    /// The status and the body.
    pub fn post(&self, target: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        http::post(&format!("http://{}{target}", self.http), headers, body)
    }

    pub fn health(&self) -> u16 {
        let request = http::client().get(format!("http://{}/health", self.monitor));
        request.call().unwrap().status().as_u16()
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        self.suffer(Fault::Kill);
        if std::thread::panicking() {
            eprintln!("The log of the host at {}:\n{}", self.http, self.log());
        }
    }
}
