//! A temporary folder to run the command in, and assertions on what it did.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_xsluice");
pub const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

pub const ORDERS: &str = r#"<Orders>
<Header><Sender>ACME</Sender></Header>
<Order id="1"><Country>US</Country><Total>10</Total></Order>
<Order id="2"><Country>DE</Country><Total>30000</Total></Order>
<Order id="3"><Country>US</Country><Total>25000.50</Total></Order>
<Order id="4"><Total>5</Total></Order>
</Orders>
"#;

/// A batch with the ids 1 to `count`, at about 60 bytes each.
pub fn many_orders(count: usize) -> String {
    let order = |id| format!("<Order id=\"{id}\"><Note>nothing of any interest</Note></Order>\n");
    format!("<Orders>\n{}</Orders>\n", (1..=count).map(order).collect::<String>())
}

/// A stylesheet whose `body` starts on its second line.
pub fn stylesheet(body: &str) -> String {
    format!(
        "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>\n\
         {body}</xsl:stylesheet>"
    )
}

/// Splits a command line at spaces, except inside single quotes.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split('\'').enumerate().flat_map(|(n, part)| match n % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part],
    })
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox that holds `in.xml`.
    pub fn with(input: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write("in.xml", input);
        sandbox
    }

    /// Adds `map.xsl`, a [`stylesheet`].
    pub fn and_map(self, body: &str) -> Self {
        self.write("map.xsl", stylesheet(body));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    /// An output, which must be well-formed, without its declaration and line ends.
    #[track_caller]
    pub fn xml(&self, name: &str) -> String {
        let text = self.read(name);
        roxmltree::Document::parse(&text).expect(name);
        text.strip_prefix(DECLARATION).expect("a declaration").replace('\n', "")
    }

    /// The `id` attributes in an output, in order.
    #[track_caller]
    pub fn ids(&self, name: &str) -> String {
        let text = self.read(name);
        let document = roxmltree::Document::parse(&text).expect(name);
        document.descendants().filter_map(|node| node.attribute("id")).collect::<Vec<_>>().join(" ")
    }

    /// The names in a folder, hidden ones too, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).expect(folder);
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(words(line));
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.command(line).output().unwrap().into()
    }

    pub fn pipe(&self, input: &str, line: &str) -> Outcome {
        let mut child = self.command(line).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // A command that fails stops reading.
            scope.spawn(move || _ = stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap().into()
        })
    }

    /// Runs a script in which `xsluice` is the command, up to its first failure.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Outcome {
        let script = format!("xsluice() {{ \"$BINARY\" \"$@\"; }}\n{script}");
        self.program("bash").env("BINARY", BINARY).args(["-ec", &script]).output().unwrap().into()
    }

    /// Runs the command in a shell, after `setup`.
    #[cfg(unix)]
    pub fn run_after(&self, setup: &str, line: &str) -> Outcome {
        let script = format!("{setup} && exec \"$0\" \"$@\"");
        self.program("sh").args(["-c", &script, BINARY]).args(words(line)).output().unwrap().into()
    }
}

pub struct Outcome {
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn closes(self, line: &str) -> Self {
        assert_eq!(self.stderr.lines().last(), Some(line));
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert_eq!(self.stdout, text, "{}", self.stderr);
        self
    }
}
