//! The files that a stylesheet names.

use std::fs;
use std::path::Path;

use xsluice::{Input, Map};

use super::{at_root, stylesheet};

/// Has the folders `maps`, `in` and `other`, each with a `list.xml` that holds its name.
fn folders() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for name in ["maps", "in", "other"] {
        fs::create_dir(root.path().join(name)).unwrap();
        fs::write(root.path().join(name).join("list.xml"), format!("<l>{name}</l>")).unwrap();
    }
    root
}

fn compile(root: &Path, declarations: &str) -> xsluice::Result<Map> {
    fs::write(root.join("maps/map.xsl"), stylesheet(declarations)).unwrap();
    Map::from_file(root.join("maps/map.xsl"))
}

/// The text of `select`, on a message that holds `name`.
fn look_up(root: &Path, select: &str, name: &str) -> Result<String, String> {
    let declarations = format!(
        "<xsl:param name='given' select=\"'../other'\"/><xsl:variable name='copied'><xsl:value-of select='m'/></xsl:variable>{}",
        at_root(&format!("<xsl:value-of select=\"{select}\"/>"))
    );
    fs::write(root.join("in/m.xml"), format!("<m>{name}</m>")).unwrap();
    let result = super::map_every_way(select, &compile(root, &declarations).unwrap(), || {
        Input::file(root.join("in/m.xml"))
    });
    result.map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn a_name_from_the_message_reaches_only_two_folders() {
    let folders = folders();
    let root = folders.path();
    assert_eq!(look_up(root, "document(m)", "list.xml").unwrap(), "in");
    assert_eq!(look_up(root, "document(string(m))", "list.xml").unwrap(), "maps");
    assert_eq!(look_up(root, "document('../other/list.xml')", "").unwrap(), "other");
    assert_eq!(look_up(root, "document(concat($given, '\\list.xml'))", "").unwrap(), "other");

    let mut names = vec![
        "../other/list.xml".to_owned(),
        "%2E%2E/other/list.xml".into(),
        "../other/absent.xml".into(),
    ];
    names.push(root.join("other/list.xml").display().to_string());
    #[cfg(unix)]
    {
        for folder in ["in", "maps"] {
            std::os::unix::fs::symlink(root.join("other"), root.join(folder).join("link")).unwrap();
        }
        names.push("link/list.xml".into());
    }
    for name in names {
        for select in [
            "document(m)",
            "document($copied)",
            "document(str:tokenize(m, '|'))",
            "document('../other/list.xml') and document(m)",
        ] {
            let error = look_up(root, select, &name).unwrap_err();
            assert!(
                error.contains("is not a file in the map's folder or the input's"),
                "{name}: {error}"
            );
        }
    }
}

#[test]
fn an_address_is_refused_and_a_missing_file_is_an_error() {
    let folders = folders();
    for name in
        ["http://example.invalid/a.xml", "file://example.invalid/a.xml", "//example.invalid/a.xml"]
    {
        let error = look_up(folders.path(), &format!("document('{name}')"), "").unwrap_err();
        assert!(error.contains("nothing is fetched from a network"), "{error}");
        let error = compile(folders.path(), &format!("<xsl:include href='{name}'/>"))
            .err()
            .unwrap()
            .to_string();
        assert!(error.contains("map.xsl:2:1") && error.contains("nothing is fetched"), "{error}");
    }
    assert!(
        look_up(folders.path(), "document('absent.xml')", "").unwrap_err().contains("cannot read")
    );
    assert!(
        compile(folders.path(), "<xsl:include href='./map.xsl'/>")
            .err()
            .unwrap()
            .message()
            .contains("includes itself")
    );
}

#[test]
fn a_lookup_file_is_read_again_when_it_has_changed() {
    let folders = folders();
    let map = compile(folders.path(), &at_root("<xsl:value-of select=\"document('list.xml')\"/>"))
        .unwrap();
    assert_eq!([map.apply(b"<a/>").unwrap(), map.apply(b"<a/>").unwrap()], [b"maps"; 2]);
    fs::write(folders.path().join("maps/list.xml"), "<l>changed</l>").unwrap();
    assert_eq!(map.apply(b"<a/>").unwrap(), b"changed");
}

#[test]
fn a_stylesheet_as_windows_saves_it_runs_and_can_read_itself() {
    let declarations =
        format!("<my:t>é\r\n</my:t>{}", at_root("<xsl:value-of select=\"document('')/*/my:t\"/>"));
    let text =
        format!("\u{FEFF}<?xml version='1.0' encoding='utf-16'?>\r\n{}", stylesheet(&declarations));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        Map::from_bytes("map.xsl", &bytes).unwrap().apply(b"<a/>").unwrap(),
        "é\n".as_bytes()
    );
}
