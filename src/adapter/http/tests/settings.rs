//! Nothing here is started, so no address is used.

use super::*;

#[test]
fn listening_beyond_loopback_needs_a_decision() {
    for host in ["0.0.0.0", "[::]", "192.0.2.1", "localhost.example"] {
        let from = format!("from = 'http://{host}:8080/in'");
        let error = receiver(&from).err().unwrap().to_string();
        assert!(
            error.starts_with("app.toml:1:8: ") && error.contains("anonymous = true"),
            "{error}"
        );
        for more in ["anonymous = true", "bearer = 't'", "user = 'u'\npassword = 'p'"] {
            receiver(&format!("{from}\n{more}")).unwrap();
        }
    }
    for host in ["127.0.0.1", "127.8.9.1", "[::1]", "LocalHost"] {
        receiver(&format!("from = 'http://{host}:8080'")).unwrap();
    }
}

#[test]
fn a_location_s_mistakes_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let [one, other] = [(); 2].map(|()| certify(folder.path()).0);
    let (certificate, key) = (one.lines().next().unwrap(), other.lines().nth(1).unwrap());
    let (plain, secure) = ("http://localhost:1", "https://localhost:1");
    for (from, more, words) in [
        ("http://localhost:99999", "", "its port"),
        ("http://localhost:0", "", "its port"),
        ("http://localhost/a b", "", "percent-encoded"),
        ("http://localhost/a?b", "", "and no more"),
        ("http://me:hunter2@localhost", "", "and no more"),
        (plain, "bearer = ''", "one word"),
        (plain, "user = 'me'", "needs a `password`"),
        (plain, "user = 'me'\npassword = ''", "is empty"),
        (plain, "bearer = 'hunter2'\nanonymous = true", "not anonymous"),
        (plain, "headers = ['Authorization']", "holds credentials"),
        (plain, "headers = ['A', 'a']", "twice"),
        (plain, "idle-time = '0s'", "more than 0"),
        (plain, "reply-timeout = '1s'", "two-way"),
        (plain, &one, "needs https"),
        (secure, "", "needs a `certificate`"),
        (secure, "certificate = 'absent.pem'\nkey = 'k'", "absent.pem"),
        (secure, &format!("{certificate}\n{key}"), "do not fit"),
        (secure, &format!("{certificate}\n{}", certificate.replace("certificate", "key")), "PEM"),
    ] {
        let error = receiver(&format!("from = '{from}'\n{more}")).err().unwrap();
        assert!(error.place().is_some() && error.to_string().contains(words), "{error}");
        assert!(!error.to_string().contains("hunter"), "{error}");
    }
}

#[test]
fn a_port_s_mistakes_are_named() {
    for (to, more, words) in [
        ("http://localhost:x/{id}", "", "its port"),
        ("http:///a", "", "not a usable URL"),
        ("http://localhost", "method = 'TRACE'", "\"PATCH\""),
        ("http://localhost", "headers = { Content-Length = '1' }", "the adapter's"),
        ("http://localhost", "headers = { 'A: hunter2' = '1' }", "a header's name"),
        ("http://localhost", "headers = { A = \"hunter2\\nB: 1\" }", "line break"),
        ("http://localhost", "headers = { Authorization = 'a' }\nbearer = 'hunter2'", "twice"),
        ("http://localhost", "concurrency = 0", "from 1 to 256"),
        ("http://localhost", "max-size = 1", "two-way"),
        ("http://localhost", "proxy = 'socks5://me:hunter2@localhost'", "`proxy` must"),
        ("https://localhost", "ca = 'absent.pem'", "absent.pem"),
    ] {
        let error = sender(&format!("to = '{to}'\n{more}")).err().unwrap();
        assert!(error.place().is_some() && error.to_string().contains(words), "{error}");
        assert!(!error.to_string().contains("hunter"), "{error}");
    }
    for to in ["http://{host}/a", "http://localhost:{port}", "http://localhost/a/%MessageID%"] {
        assert_eq!(sender(&format!("to = '{to}'")).unwrap().appetite().concurrency, 8);
    }
}
