//! A running host, its clients, and the servers that it sends to.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const PATIENCE: Duration = Duration::from_secs(60);
/// The value of `${SECRET}`.
pub const SECRET: &str = "hunter2-hunter2";

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Below the ports that the system hands out, so that no client takes it during a restart.
pub fn free_address() -> SocketAddr {
    let bind = |_| TcpListener::bind(("127.0.0.1", fastrand::u16(15_000..32_000))).ok();
    (0..100).find_map(bind).unwrap().local_addr().unwrap()
}

/// Takes no proxy, and no status for an error.
pub fn client() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    config.timeout_global(Some(PATIENCE)).build().new_agent()
}

/// The status and the body.
pub fn post(url: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
    let request =
        headers.iter().fold(client().post(url), |it, (name, value)| it.header(*name, *value));
    let mut response = request.send(body).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

#[cfg(unix)]
pub fn signal(child: &Child, name: &str) {
    let line = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

/// `xsluice run`, in a folder of its own. `HERE` in its application is its address.
pub struct Service {
    folder: TempDir,
    pub address: SocketAddr,
    child: Option<Child>,
}

impl Service {
    pub fn start(application: &str) -> Self {
        let address = free_address();
        let mut service = Self { folder: tempfile::tempdir().unwrap(), address, child: None };
        service.configure(application);
        service.restart();
        service
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn configure(&self, application: &str) {
        let application = application.replace("HERE", &self.address.to_string());
        fs::write(self.path("app.toml"), application).unwrap();
    }

    fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }

    /// As after a crash.
    pub fn restart(&mut self) {
        self.kill();
        let unused = format!("http://{}/not-a-proxy", self.address);
        let child = Command::new(env!("CARGO_BIN_EXE_xsluice"))
            .args(["run", "--log-level", "debug"])
            .arg(self.path("app.toml"))
            .envs([("SECRET", SECRET), ("ALL_PROXY", &unused), ("NO_PROXY", "")])
            .stderr(fs::File::create(self.path("log")).unwrap())
            .spawn();
        self.child = Some(child.unwrap());
        eventually(|| {
            assert!(self.child.as_mut().unwrap().try_wait().unwrap().is_none(), "{}", self.log());
            self.log().contains("started")
        });
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        signal(self.child.as_ref().unwrap(), name);
    }

    #[cfg(unix)]
    pub fn succeeds(&mut self) -> bool {
        self.child.as_mut().unwrap().wait().unwrap().success()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// The status and the body.
    pub fn post(&self, target: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        post(&format!("http://{}{target}", self.address), headers, body)
    }

    /// The texts of a folder's files, sorted, once there are at least `count`.
    #[track_caller]
    pub fn delivered(&self, folder: &str, count: usize) -> Vec<String> {
        let mut texts = Vec::new();
        eventually(|| {
            let files = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
            let shown = files.filter(|file| !file.file_name().to_string_lossy().starts_with('.'));
            texts = shown.map(|file| fs::read_to_string(file.path()).unwrap()).collect();
            texts.len() >= count
        });
        texts.sort();
        texts
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}

/// A server that answers when the test says so.
pub struct Partner {
    pub address: SocketAddr,
    requests: mpsc::Receiver<Request>,
}

pub struct Request {
    pub head: String,
    pub body: String,
    stream: TcpStream,
}

impl Partner {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, (heard, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
        thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .filter_map(Request::read)
                .try_for_each(|it| heard.send(it))
        });
        Self { address, requests }
    }

    #[track_caller]
    pub fn next(&self) -> Request {
        self.requests.recv_timeout(PATIENCE).unwrap()
    }
}

impl Request {
    fn read(stream: TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream.try_clone().ok()?);
        let mut request = Self { head: String::new(), body: String::new(), stream };
        while reader.read_line(&mut request.head).ok()? > 2 {}
        let length = request.header("content-length")?.parse().ok()?;
        reader.take(length).read_to_string(&mut request.body).ok()?;
        Some(request)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn answer(mut self, status: u16, body: &str) {
        let head = "connection: close\r\ncontent-type: application/xml\r\ncontent-length";
        let response = format!("HTTP/1.1 {status} X\r\n{head}: {}\r\n\r\n{body}", body.len());
        self.stream.write_all(response.as_bytes()).unwrap();
    }
}
