use std::path::Path;

use super::*;
use AddressKind::{Path as File, Url as Web};

const ID: &str = "{0E2E5B6C-41D5-4F6A-9C55-6C1F1B7A0001}";

fn address(text: &str) -> Address {
    Address::new(text, text, Path::new("/srv/{app} %time%"))
}

fn filled(destination: &Destination, values: &[(&str, &str)]) -> Result<String> {
    let get = |name: &str| values.iter().find(|it| it.0 == name).map(|it| it.1);
    let address = destination.fill("input.xml.gz", &get, ID.parse()?, 7)?;
    Ok(address.replace("/srv/{app} %time%/", "~/"))
}

fn fixed(to: &str, kind: AddressKind, values: &[(&str, &str)]) -> Result<String> {
    filled(&Destination::new(&address(to), kind)?, values)
}

fn dynamic(prefix: &str, kind: AddressKind, value: &str) -> Result<String> {
    filled(&Destination::dynamic(&address(prefix), "to", kind)?, &[("to", value), ("key", "k")])
}

#[test]
fn a_path_takes_values_and_macros() -> Result<()> {
    let to = "out/{who}/{file}-{n}-%MessageID%-%SourceParty%-%SourceFileName%";
    assert_eq!(
        fixed(to, File, &[("who", " ../x ")])?,
        format!("~/out/%2E.%2Fx/input-7-{ID}-%SourceParty%-input.xml.gz")
    );
    let values = [("who", "a"), ("BTS.SourcePartyID", "N/S"), (RECEIVED_FILE_NAME, "/in/b.XML")];
    assert_eq!(fixed(to, File, &values)?, format!("~/out/a/b-7-{ID}-N%2FS-b.XML"));
    assert_eq!(Destination::new(&address(to), File)?.properties(), ["who"]);
    assert_eq!(Destination::fixed_folder(&address(to))?, Path::new("/srv/{app} %time%/out"));
    for who in [&[][..], &[("who", " ")], &[("who", &*"x".repeat(256))]] {
        assert_eq!(fixed(to, File, who).unwrap_err().kind(), ErrorKind::Record);
    }
    assert!(fixed("out/", File, &[]).unwrap_err().to_string().contains("%MessageID%"));
    Ok(())
}

#[test]
fn time_is_the_deliverys_and_divides_no_series() -> Result<()> {
    let destination = Destination::new(&address("{who}-%datetime_bts2000%-%MessageID%"), File)?;
    let series = |who| {
        let mut series = String::new();
        destination.series("input", &|_| Some(who), &mut series).map(|()| series)
    };
    let (name, before) = (filled(&destination, &[("who", "a")])?, series("a")?);
    std::thread::sleep(std::time::Duration::from_millis(110));
    assert_ne!(filled(&destination, &[("who", "a")])?, name);
    assert_eq!(series("a")?, before);
    assert_ne!(series("b")?, before);
    Ok(())
}

#[test]
fn a_value_stays_in_its_part_of_a_url() -> Result<()> {
    let to = "https://me:secret@example.test/a%20b/{v}?key=secret&v={v}";
    assert_eq!(
        fixed(to, Web, &[("v", "é/?#&=@ +")])?,
        to.replace("{v}", "%C3%A9%2F%3F%23%26%3D%40%20%2B")
    );
    assert_eq!(fixed("http://h?v={v}", Web, &[("v", "..")])?, "http://h?v=..");
    let climbing = ["..", ".", "../admin", "..\\admin", "%2e%2e", "..;x", ""];
    let errors = climbing.map(|value| fixed(to, Web, &[("v", value)]));
    let misplaced =
        ["http://{v}/", "http://h{v}", "http://h:{v}/", "http://{v}@h/", "http://h/#{v}"];
    let refusals = misplaced.map(|to| fixed(to, Web, &[("v", "1")]));
    let unclosed = fixed("http://me:secret@h/{v", Web, &[]);
    for error in errors.into_iter().chain(refusals).chain([unclosed]) {
        assert!(!error.unwrap_err().to_string().contains("secret"));
    }
    Ok(())
}

#[test]
fn a_dynamic_path_is_confined() -> Result<()> {
    for (value, expected) in [
        ("a/b.xml", "/data/x/../out/a/b.xml"),
        ("./{key}.xml", "/data/x/../out/{key}.xml"),
        ("/data/out/{key}%MessageID%", &format!("/data/x/../out/{{key}}{ID}")),
        ("FILE:///data/out/a%20b/%SourceFileName%", "/data/x/../out/a b/input.xml.gz"),
    ] {
        assert_eq!(dynamic("/data/x/../out", File, value)?, expected);
    }
    assert_eq!(dynamic("out/", File, "a.xml")?, "~/out/a.xml");
    for value in [
        "",
        "../a",
        "a/../../b",
        "a/",
        "/data/out",
        "/data/out-evil/a",
        "/data/out/../a",
        "file:///data/out/%2e%2e/a",
        "file:///data/out/a%00",
        "file://host/data/out/a",
        "http://host/data/out/a",
        ".xsluice-a-b.tmp",
    ] {
        assert_eq!(dynamic("/data/out", File, value).unwrap_err().kind(), ErrorKind::Record);
    }
    assert!(Destination::dynamic(&address("out/{a}"), "to", File).is_err());
    Ok(())
}

#[test]
fn a_dynamic_url_is_confined() -> Result<()> {
    let prefix = "https://me:secret@example.test/api?key=secret";
    for (value, expected) in [
        ("a b/é", "/a%20b/%C3%A9?key=secret"),
        ("/api/a?x=http://b/..", "/a?key=secret&x=http://b/.."),
        ("HTTPS://Example.test:443/api", "?key=secret"),
        ("https://example.test/api/%SourceFileName%", "/input.xml.gz?key=secret"),
    ] {
        let expected = format!("https://me:secret@example.test/api{expected}");
        assert_eq!(dynamic(prefix, Web, value)?, expected);
    }
    assert_eq!(dynamic("http://h", Web, "@evil.test")?, "http://h/@evil.test");
    assert_eq!(dynamic("http://h/a/", Web, "http://h/a/b")?, "http://h/a/b");
    for value in [
        "../a",
        "a/%2E%2e/b",
        "a/..%2f..",
        "%252e%252e/a",
        "..\\a",
        "a\r\nHost: b",
        "/other",
        "//evil.test/api",
        "http://example.test/api",
        "https://example.test/api-evil",
        "https://example.test.evil.test/api",
        "https://example.test:8443/api",
        "https://example.test@evil.test/api",
        "https://you:secret@example.test/api",
        "https://evil.test#@example.test/api",
    ] {
        let error = dynamic(prefix, Web, value).expect_err(value);
        assert!(error.kind() == ErrorKind::Record && !error.to_string().contains("secret"));
    }
    Ok(())
}
