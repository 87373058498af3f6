//! The manual's `app.toml`s, whole or in part.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::commands::checkout;
use super::page::{Block, files};
use crate::commands::sandbox::{Outcome, Sandbox, stylesheet};

/// The ports that a part of an application may take for granted.
const REST: &str = r#"
[receive.shop]
from = "shop/*.xml"
fields = { id = "@id", total = "Total", customer = "Customer", approved = "Approved" }

[send.manager]
filter = "false"
to = "manager/{id}.xml"
"#;

/// What shows that a block needs a feature, and whether this build has it.
const FEATURES: [(&str, bool); 9] = [
    ("\"amqp", cfg!(feature = "amqp")),
    ("\"ftp", cfg!(feature = "ftp")),
    ("\"pop3", cfg!(feature = "mail")),
    ("\"postgres:", cfg!(feature = "postgres")),
    ("\"s3:", cfg!(feature = "s3")),
    ("\"sftp:", cfg!(feature = "sftp")),
    ("\"smtp", cfg!(feature = "mail")),
    ("\"sqlite:", cfg!(feature = "sqlite")),
    ("\nsoap =", cfg!(feature = "soap")),
];

pub fn load(block: &Block) {
    if FEATURES.iter().any(|(sign, is_built)| block.text.contains(sign) && !is_built) {
        return;
    }
    let (dir, server) = (checkout(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut examples = files(&["examples"]).filter(|path| path.ends_with("/app.toml"));
    let example =
        examples.find(|path| std::fs::read_to_string(path).unwrap().contains(&block.text));
    let path = example.unwrap_or_else(|| {
        let port = server.local_addr().unwrap().port();
        dir.write("app.toml", aimed_at(port, &block.text) + REST);
        block.text.split('"').for_each(|name| supply(&dir, name));
        "app.toml".into()
    });
    let mut command = dir.command(&format!("run {path} --check"));
    for rest in dir.read(&path).split("${").skip(1) {
        // It serves as a password and as a duration.
        command.env(rest.split_once('}').unwrap().0, "90s");
    }
    let Outcome { stderr, stdout, .. } = command.output().unwrap().into();
    let said = stdout + &stderr;
    assert!(said.ends_with("is ready to run\n"), "{}: {said}", block.place);
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock, "{}", block.place);
}

/// Puts a port of the test's in the place of every server, to see that `--check` calls none.
fn aimed_at(port: u16, text: &str) -> String {
    let aim = |line: &str| match line.split_once("://") {
        Some((key, _)) if key.starts_with("endpoint") => String::new(),
        Some((key, _)) if key.ends_with("s3") => {
            format!("{line}\nendpoint = 'http://127.0.0.1:{port}'\n")
        }
        Some((key, rest)) => {
            let (authority, path) = rest.split_at(rest.find(['/', '"']).unwrap());
            let (user, host) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
            let host = if host.starts_with("0.0.0.0") { "0.0.0.0" } else { "127.0.0.1" };
            format!("{key}://{user}{host}:{port}{path}\n")
        }
        None => format!("{line}\n"),
    };
    text.lines().map(aim).collect()
}

/// Writes a stand-in, if `name` is that of a file which the reader would bring.
fn supply(dir: &Sandbox, name: &str) {
    match name {
        _ if name.starts_with("corpus/") => {}
        _ if name.ends_with(".xsl") => dir.write(name, stylesheet("")),
        _ if name.ends_with(".xsd") => dir.write(
            name,
            "<schema xmlns='http://www.w3.org/2001/XMLSchema'>\
             <element name='Quote'/><element name='QuoteResponse'/></schema>",
        ),
        "tls/chain.pem" => {
            let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
            dir.write(name, made.cert.pem());
            dir.write("tls/key.pem", made.signing_key.serialize_pem());
        }
        "id_ed25519" => {
            let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap();
            dir.write(name, key.serialize_pem());
        }
        "known_hosts" => dir.write(name, ""),
        _ => {}
    }
}
