use super::*;

fn read<T>(toml: &str, read: impl FnOnce(&Settings<'_>) -> Result<T>) -> Result<T> {
    Settings::read("app.toml", toml, Path::new("/app"), read)
}

fn fault<T>(toml: &str, with: impl FnOnce(&Settings<'_>) -> Result<T>) -> String {
    read(toml, with).err().expect("an error").to_string()
}

#[test]
fn values_are_read_in_their_usual_spellings() {
    let toml = "\u{feff}a = '1h 30m'\r\nb = '2d'\r\nc = '64MiB'\r\nd = 1_000\r\ne = '7'\r\n\
                f = { z = 'x', BTS.Operation = 2 }\r\n";
    read(toml, |it| {
        assert_eq!(it.duration("a")?, Some(Duration::from_secs(5400)));
        assert_eq!(it.duration("b")?, Some(Duration::from_secs(172_800)));
        assert_eq!((it.size("c")?, it.size("d")?), (Some(64 << 20), Some(1000)));
        assert_eq!((it.number("e", 1..=10)?, it.flag("absent")?), (Some(7), None));
        assert_eq!(
            it.pairs("f")?,
            [("z".into(), "x".into()), ("BTS.Operation".into(), "2".into())]
        );
        Ok(())
    })
    .unwrap();
}

#[test]
fn mistakes_have_their_place() {
    assert_eq!(
        fault("\nn = 11", |it| it.number("n", 1..=10)),
        "app.toml:2:5: `n` must be a whole number from 1 to 10"
    );
    assert!(fault("d = 5", |it| it.duration("d")).starts_with("app.toml:1:5: `d` must be a dur"));
    assert!(fault("d = '-5s'", |it| it.duration("d")).contains("must be a duration"));
    assert!(fault("a = 1\na = 2", |it| it.text("a")).starts_with("app.toml:2:1: duplicate key"));
    assert!(fault(r#"a = "C:\in""#, |it| it.text("a")).contains("single quotes"));
    assert!(fault("a =\u{a0}'x'", |it| it.text("a")).contains("no-break"));
    assert!(fault("a = “x”", |it| it.text("a")).contains("curly quotes"));
    assert_eq!(
        fault("[t]\n  retrys = 1", |it| it.table("t")?.unwrap().flag("retries")),
        "app.toml:2:3: unknown key `retrys`\n  help: did you mean `retries`?"
    );
    let in_filter = |it: &Settings<'_>| -> Result<()> {
        Err(it.blame("f", Error::usage("no").at(4).in_expression("filter", "a = b")))
    };
    assert_eq!(fault("f = 'a = b'", in_filter), "app.toml:1:10: no\n  | a = b\n  |     ^");
}

#[test]
fn variables_come_from_the_environment() {
    let text = read("a = '${CARGO_PKG_NAME}/$${x}/$n'", |it| it.text("a")).unwrap();
    assert_eq!(text.unwrap(), "xsluice/${x}/$n");
    assert_eq!(
        fault("a = '${XSLUICE_UNSET}'", |it| it.text("a")),
        "app.toml:1:5: the environment variable `XSLUICE_UNSET` is not set"
    );
    assert!(fault("a = '${x'", |it| it.text("a")).contains("$${"));
}

#[test]
fn errors_show_no_secret() {
    let echo = |it: &Settings<'_>| -> Result<()> {
        let text = it.text("to")?.unwrap();
        Err(it.blame("to", Error::usage(format!("bad {text}")).at(12).in_expression("to", &text)))
    };
    for toml in [
        "to = 'http://me:hunter2@host/x'",
        "to = 'http://me:hunter2/3@host/x'",
        "to = 'http://host/x?key=hunter2'",
        "to = 'a'\npasword = hunter2",
        "to = 'hunter2",
    ] {
        assert!(!fault(toml, echo).contains("hunter"), "{}", fault(toml, echo));
    }
    assert!(fault("to = '${CARGO_PKG_NAME}'", echo).ends_with("bad ${CARGO_PKG_NAME}"));
    assert!(!fault("pasword = 'hunter2'", |it| it.secret("password")).contains("hunter"));
}

#[test]
#[cfg(unix)]
fn addresses_are_urls_or_absolute_paths() {
    for (written, text, shown, scheme) in [
        ("in/*.x?l", "/app/in/*.x?l", "in/*.x?l", "file"),
        ("./out/", "/app/out/", "./out/", "file"),
        ("/in/a", "/in/a", "/in/a", "file"),
        ("file:///a%20b/%datetime%20", "/a b/%datetime%20", "file:///a%20b/%datetime%20", "file"),
        (
            "HTTP://me:pw@host:80/a@b?k=1",
            "HTTP://me:pw@host:80/a@b?k=1",
            "HTTP://me@host:80/a@b",
            "http",
        ),
        ("http://[::1]/a:b@c", "http://[::1]/a:b@c", "http://[::1]/a:b@c", "http"),
    ] {
        let address = read(&format!("a = '{written}'"), |it| it.address("a")).unwrap().unwrap();
        assert_eq!((address.text(), address.shown(), address.scheme()), (text, shown, scheme));
    }
    assert_eq!(Address::new("in/*", "", Path::new("/a{b}")).parts(), ("/a{b}/", "in/*"));
    assert!(fault("a = 'file://server/in'", |it| it.address("a")).contains("on this machine"));
}

#[test]
fn a_file_may_be_in_utf_16() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes: Vec<_> = "\u{feff}a = 'é'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&file, bytes).unwrap();
    assert_eq!(Settings::text_of(file.path()).unwrap(), "a = 'é'");
    std::fs::write(&file, b"\na = '\xe9'").unwrap();
    assert!(Settings::text_of(file.path()).unwrap_err().to_string().contains(":2:6: this is not"));
}
