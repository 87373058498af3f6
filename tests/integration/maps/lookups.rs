//! The database functoids.

use std::fs::write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use xsluice::{Input, Lookup, LookupFile, LookupRow, Map, MapPlan};

use super::functoids::{dialect, load, text, value_of};

/// Looks up each `v` in the table and column that it names, and writes `result` of `$row`.
fn body(result: &str) -> String {
    format!(
        "<xsl:variable name='db' select=\"u:StringConcat('Password=hunter2;', 'Database=Shop')\"/>\
         <xsl:for-each select='v'>\
         <xsl:variable name='row' select='s:DBLookup(0, string(.), string($db), @t, @c)'/>{},\
         </xsl:for-each><xsl:variable name='end' select='s:DBLookupShutdown()'/>",
        value_of(result)
    )
}

const NAME: &str = "s:DBValueExtract(string($row), 'name')";

fn over(path: &Path, result: &str) -> Map {
    load(Map::builder().lookup("shop", LookupFile::open(path).unwrap()), &body(result), "").unwrap()
}

fn asking(table: &str, column: &str, keys: &[&str]) -> String {
    let each = keys.iter().map(|key| format!("<v t='{table}' c='{column}'>{key}</v>"));
    format!("<a>{}</a>", each.collect::<String>())
}

#[test]
fn csv_gives_the_first_row_and_is_read_again_when_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("Parts.csv");
    for source in [&*file, folder.path()] {
        write(&file, "\u{feff}Id;Name\r\na;\"Nut; \"\"M4\"\"\"\r\nb;\r\na;Second\r\nc;Bolt")
            .unwrap();
        let (map, input) =
            (over(source, NAME), asking("[dbo].[parts]", "ID", &["A ", "b", "z", "c"]));
        assert_eq!(text(&map, &input).unwrap(), "Nut; \"M4\",,,Bolt,");
        write(&file, "Id,Name\nz,Washer\n").unwrap();
        assert_eq!(text(&map, &input).unwrap(), ",,Washer,,");
        assert!(
            text(&map, &asking("Parts", "Sku", &["a"]))
                .unwrap_err()
                .contains("Parts.csv has no column `Sku`")
        );
        assert!(
            text(&map, &asking("Tools", "Id", &["a"]))
                .unwrap_err()
                .to_lowercase()
                .contains("tools")
        );
    }
}

#[test]
fn csv_gives_the_same_however_it_is_laid_out() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for content in [
        "Name,Id,Price\nNut,A1,1.50\n\" M4, é \",B2,\n,C3,2",
        "Name, Id, Price\nNut, A1, 1.50\n \" M4, é \" , B2, \n , C3, ",
        "  \r\nId , Name\r\n A1 , Nut \r\n \t \r\nB2\t,\t\" M4, é \"\r\nC3,  \r\n  ",
        "Price\tId\tName\n\t A1 \tNut\n  \n\tB2\t\" M4, é \"",
        "sep=;\r\nId;Name;a,b,c,d\r\nA1;Nut;\r\nB2;\" M4, é \";",
        "sep=|\nId|Name\nB2|\" M4, é \"\nA1|Nut  ",
    ] {
        write(&file, content).unwrap();
        let found = text(&over(file.path(), NAME), &asking("Parts", "Id", &["A1", "B2", "C3"]));
        assert_eq!(found.unwrap(), "Nut, M4, é ,,", "{content:?}");
    }
}

#[test]
fn a_broken_table_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (content, expected) in [
        (&b"a,b\n1,2\n3\n"[..], "1 field in line 3"),
        (b"sep=,\r\na,b\r\n\r\n\"1\r\n\",2\r\n3,4,5", "3 fields in line 6"),
        (b"a,b\n\n1, \"2", "unclosed quote in line 3"),
        (b"a,b\n1,\"2\n3,4\n", "unclosed quote in line 2"),
        (b"a\n\xe9\n", "neither UTF-8 nor UTF-16"),
        (b"", "needs a header"),
    ] {
        write(&file, content).unwrap();
        let error = LookupFile::open(&file).err().unwrap();
        assert!(error.message().contains(expected), "{error}");
    }
}

#[cfg(feature = "service")]
#[test]
fn sqlite_takes_names_and_keys_as_data_and_sees_commits() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shop.db");
    let writer = rusqlite::Connection::open(&file).unwrap();
    let rows = "PRAGMA journal_mode = WAL; CREATE TABLE Parts (Id, Name);
        INSERT INTO Parts VALUES (1, 'Nut'), ('o''x', 2.5), (3, NULL)";
    writer.execute_batch(rows).unwrap();
    let (map, input) =
        (over(&file, NAME), asking("dbo.Parts", "Id", &["1", "o'x", "3", "' OR ''='"]));
    assert_eq!(text(&map, &input).unwrap(), "Nut,2.5,,,");
    writer.execute_batch("UPDATE Parts SET Name = 'Bolt' WHERE Id = 1").unwrap();
    assert_eq!(text(&map, &input).unwrap(), "Bolt,2.5,,,");

    let reporting = over(&file, "s:DBErrorExtract(string($row))");
    assert_eq!(text(&reporting, &input).unwrap(), ",,,,");
    for (table, column, expected) in
        [("Parts\" --", "Id", "no such table"), ("Parts", "Sku", "no such column")]
    {
        let input = asking(table, column, &["Sku"]);
        assert!(text(&map, &input).unwrap_err().contains(expected));
        assert!(text(&reporting, &input).unwrap().contains(expected));
    }
}

#[test]
fn answers_are_cached_and_records_still_stream() {
    struct Counted(Arc<AtomicUsize>);
    impl Lookup for Counted {
        fn find(&self, _: &str, _: &str, key: &str) -> xsluice::Result<Option<LookupRow>> {
            self.0.fetch_add(1, Relaxed);
            Ok(Some(vec![("Name".into(), format!("{key}:é"))]))
        }
    }
    let calls = Arc::new(AtomicUsize::new(0));
    let map = load(Map::builder().lookup("*", Counted(calls.clone())), &body(NAME), "").unwrap();
    let (input, mut out) = (asking("t", "c", &["1", "2"].repeat(30_000)), Vec::new());
    let report = map.transform().threads(2).run(Input::bytes("in", input.as_bytes()), &mut out);
    assert_eq!(report.unwrap().plan, MapPlan::Records);
    assert!(out == "1:é,2:é,".repeat(30_000).as_bytes());
    assert!(calls.load(Relaxed) <= 4);
}

#[test]
fn an_unbound_connection_is_refused_without_its_password() {
    let folder = tempfile::tempdir().unwrap();
    let other = Map::builder().lookup("Other", LookupFile::open(folder.path()).unwrap());
    let error = load(other, &body(NAME), "").err().unwrap();
    assert!(error.message().contains("no source for the database `Shop`"), "{error}");

    for broken in ["s:DBLookup(0, 1, 'Pwd=hunter2', 't', 'c')", "s:DBLookup(0, 1, 'Pwd=hunter2' &)"]
    {
        let error = load(Map::builder(), &value_of(broken), "").err().unwrap();
        assert!(!format!("{error} {error:#} {error:?} {:?}", error.place()).contains("hunter2"));
    }
}

#[cfg(all(feature = "cli", feature = "service"))]
#[test]
fn commands_and_applications_bind_connections() {
    let folder = tempfile::tempdir().unwrap();
    let port = "[receive.in]\nfrom = \"in/*.xml\"\npipeline = \"xml\"\n\
        [send.out]\nfilter = \"BTS.MessageType == 'a'\"\nto = \"out/%MessageID%.txt\"\nmap = \"m.xsl\"\n";
    for (name, content) in [
        ("m.xsl", dialect(&body(NAME), "")),
        ("in.xml", asking("Parts", "Id", &["1"])),
        ("p.csv", "Id,Name\n1,Nut\n".into()),
        ("unbound.toml", port.into()),
        ("bound.toml", format!("{port}lookup = {{ Shop = \"p.csv\" }}\n")),
    ] {
        write(folder.path().join(name), content).unwrap();
    }
    let xsluice = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_xsluice"));
        let output = command.current_dir(&folder).args(arguments.split(' ')).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!said.contains("hunter2"), "{said}");
        (output.status.code().unwrap(), said)
    };
    for binding in ["p.csv", "Shop=p.csv", "Password=hunter2;Database=Shop=p.csv"] {
        let (code, said) = xsluice(&format!("map m.xsl in.xml --lookup {binding}"));
        assert!(code == 0 && said.starts_with("Nut,"), "{said}");
    }
    assert_eq!(xsluice("map m.xsl in.xml --lookup Database=Shop;Password=hunter2").0, 2);
    let (code, said) = xsluice("run --check bound.toml");
    assert_eq!(code, 0, "{said}");
    let (code, said) = xsluice("run --check unbound.toml");
    assert!(code == 2 && said.contains("the database `Shop`"), "{said}");
}
