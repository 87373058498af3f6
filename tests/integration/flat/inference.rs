//! Schemas from samples.

use xsluice::{FlatFile, FlatInference, FlatSchema, Input, Schema};

use super::shorthand::{assert_valid, parse, write};

fn infer(sample: &(impl AsRef<[u8]> + ?Sized)) -> FlatInference<'_> {
    FlatFile::infer(Input::bytes("t.txt", sample.as_ref()))
}

/// The sample's XML, which is valid, and what that is written as.
#[track_caller]
fn there_and_back(inferred: &FlatSchema, sample: &[u8]) -> (String, Vec<u8>) {
    let schema = Schema::from_bytes("t.xsd", inferred.text.as_bytes()).unwrap();
    let format = FlatFile::new(&schema).unwrap();
    let xml = parse(&format, sample).unwrap();
    assert_valid(&schema, &xml);
    let text = write(&format, &xml).unwrap();
    assert_eq!(parse(&format, &text).unwrap(), xml);
    (xml, text)
}

#[test]
fn dialects_are_found() {
    for (sample, findings, part) in [
        (
            "Part no.;Price\r\nbolt;1,5\r\nnut;0,25\r\n",
            "`;`, a row of titles, CR LF",
            "<Record><Part_no.>bolt</Part_no.><Price>1,5</Price>",
        ),
        (
            "1\t\"a\tb\"\n2\t\"c\n\"\"d\"\"\"\n",
            "`\\t`, quoted with `\"`, no row of titles, LF",
            "<Field1>2</Field1>",
        ),
        ("'a,b',1\r'c',2\r", "quoted with `'`, no row of titles, CR line", "<Field1>a,b</Field1>"),
        ("\"tis|1\nso|2", "`|`, no row", "<Field1>\"tis</Field1>"),
        ("name,city\nAl,Zug\n", "1 record of 2 fields", "<name>Al</name>"),
        (
            "\"id\",\"id\",2nd,\n1,2,3,4\n",
            "a row of titles",
            "<id>1</id><id_2>2</id_2><_2nd>3</_2nd><Field4>4</Field4>",
        ),
        ("Stock\nbolt,1\nnut,2\n", "a row of titles", "<Field1>bolt</Field1>"),
        ("\"a\nb\",1\n\"c\",2\n", "2 records", "<Field1>a&#10;b</Field1>"),
        ("id,name\n", "0 records", "<Titles></Titles></t>"),
        ("H,1\nD,a,2\nD,b,3\nT,2,x,y\n", "4 records of 3 tagged kinds", "<D><Field1>b</Field1>"),
        ("1|a\n10|b|c\n1|d\nEND\n", "3 tagged kinds", "<Record10><Field1>b</Field1>"),
    ] {
        let inferred = infer(sample).run().unwrap();
        assert!(inferred.to_string().contains(findings), "{inferred}");
        let (xml, text) = there_and_back(&inferred, sample.as_bytes());
        assert!(xml.contains(part), "{xml}");
        assert_eq!(String::from_utf8(text).unwrap(), sample);
    }
}

#[test]
fn untidy_samples_parse() {
    for sample in [
        "ant,1,2\nbee,3\ncat,4,5\n",
        "\n\na,1\n\nb,2\n\n\n",
        "a, 1\nb,\"2\"\n",
        "\u{FEFF}id,n\r\n1,2\n3,\n",
    ] {
        there_and_back(&infer(sample).run().unwrap(), sample.as_bytes());
    }
}

#[test]
fn a_type_fits_every_value() {
    let sample = "1,1,007,1,2024-02-29,2023-02-28,13/01/2024,01/02/2024,true\n\
                  -2,2.5,8,,2024-03-01,2023-02-29,01/02/2024,03/04/2024,false\n";
    let inferred = infer(sample).run().unwrap();
    let types: Vec<_> = inferred
        .text
        .split("type=\"xs:")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap())
        .collect();
    assert_eq!(
        types,
        ["integer", "decimal", "string", "string", "date", "string", "date", "string", "boolean"]
    );
    assert!(there_and_back(&inferred, sample.as_bytes()).0.contains("<Field7>2024-02-01<"));
}

#[test]
fn encodings_are_found() {
    let wide = |mark: &str| {
        format!("{mark}Zürich,1\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    for (sample, page) in [
        (b"Z\xFCrich,1\n".to_vec(), 1252),
        (wide("\u{FEFF}"), 1200),
        (wide(""), 1200),
        ("Zürich,1\n".into(), 65001),
    ] {
        let inferred = FlatFile::infer(Input::reader("-", &sample[..])).run().unwrap();
        assert!(inferred.text.contains(&format!("codepage=\"{page}\"")));
        assert!(there_and_back(&inferred, &sample).0.starts_with("<Root><Record><Field1>Zürich<"));
    }
}

#[test]
fn widths_make_a_positional_schema() {
    let sample = "Name   Qty\nbolt    12\nnut      3\n";
    let inferred = infer(sample).widths([7, 3]).root("Stock").namespace("urn:s").run().unwrap();
    let (xml, text) = there_and_back(&inferred, sample.as_bytes());
    assert!(
        xml.starts_with("<Stock xmlns=\"urn:s\">") && xml.contains("<Name>nut</Name><Qty>3</Qty>"),
        "{xml}"
    );
    assert_eq!(text, sample.as_bytes());
    let short = "ab12xyz\ncd34x\nef5\n";
    there_and_back(&infer(short).widths([2, 2, 3]).run().unwrap(), short.as_bytes());
    let error = infer(sample).widths([7, 2]).run().unwrap_err().to_string();
    assert!(
        error.contains("t.txt:1:10: this line has 10 characters, and the widths add up to 9"),
        "{error}"
    );
}

#[test]
fn doubt_is_an_error() {
    let error = |inference: FlatInference<'_>| inference.run().unwrap_err().to_string();
    assert!(error(infer("a;1,5\nb;2,5\n")).contains("ambiguous: it could be `,` or `;`"));
    assert!(infer("a;1,5\nb;2,5\n").delimiter(";").run().unwrap().to_string().contains("2 fields"));
    assert!(error(infer("one\ntwo\n")).contains("--widths"));
    assert!(error(infer("\n")).contains("no line"));
    assert!(error(infer("a,\u{1}\n")).contains("U+0001"));
    assert!(error(infer("a,b").root("1 a")).contains("cannot be the name"));
    assert!(infer("x,y\nu,v\n").titles(true).run().unwrap().text.contains("name=\"x\""));
}

#[test]
#[cfg(feature = "cli")]
fn the_command_writes_a_schema_for_the_others() {
    let dir = crate::commands::sandbox::Sandbox::new();
    dir.write("parts.tsv", "id\tsize,mm\n1\t2,5\n");
    dir.run("flat infer parts.tsv").exits(1).says("--delimiter");
    dir.run("flat infer parts.tsv --delimiter tab -o p.xsd").exits(0).says("1 record of 2 fields");
    dir.run("flat infer parts.tsv --delimiter tab -o p.xsd").exits(2).says("--force");
    dir.run("flat parse parts.tsv --schema p.xsd -o p.xml").exits(0);
    dir.run("flat write p.xml --schema p.xsd").exits(0).prints("id\tsize,mm\n1\t2,5\n");
    dir.pipe("ab12\n", "flat infer - --widths 2,2").exits(0).says("1 record of 2 fields");
}
