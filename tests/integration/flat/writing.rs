//! XML to flat files.

use std::num::NonZero;

use xsluice::{FlatFile, Input, Router};

use super::shorthand::*;

#[track_caller]
fn writes(format: &FlatFile, xml: &str, text: &str) {
    assert_eq!(String::from_utf8(write(format, xml).unwrap()).unwrap(), text);
}

#[track_caller]
fn refuses(format: &FlatFile, xml: &str, words: &str) {
    let error = write(format, xml).unwrap_err();
    assert!(error.blames_input() && error.place().is_some(), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

fn line(info: &str, children: &[String]) -> FlatFile {
    format("", &record("r", "", info, children))
}

#[test]
fn delimiters_of_empty_fields_follow_the_two_flags() {
    for (order, preserves, suppresses, text) in [
        ("prefix", true, false, "K;;x;;"),
        ("prefix", true, true, "K;;x"),
        ("prefix", false, true, "K;x"),
        ("prefix", false, false, "K;x;;"),
        ("infix", true, false, "K;x;;"),
        ("infix", false, true, "Kx"),
        ("postfix", true, false, "K;x;;;"),
        ("postfix", true, true, "K;x;"),
    ] {
        let flags = format!(
            "preserve_delimiter_for_empty_data='{preserves}' suppress_trailing_delimiters='{suppresses}'"
        );
        let format = line(&format!("tag_name='K' {} {flags}", by(";", order)), &fields("a b c d"));
        writes(&format, "<r><a/><b>x</b><c></c><d/></r>", text);
        match preserves {
            true => writes(&format, "<r><b>x</b></r>", text),
            false => refuses(&format, "<r><b>x</b></r>", "1:4: `r` lacks `a` before `b`"),
        }
    }
}

#[test]
fn values_are_wrapped_or_escaped_or_refused() {
    let children = [field("a", "", QUOTED), field("b", "", ""), field("c", "", "")];
    let plain = line(&by(",", "infix"), &children);
    writes(&plain, "<r><a>1,\"2\"\n</a><b>&lt;</b><c>3,4</c></r>", "\"1,\"\"2\"\"\n\",<,3,4");
    refuses(
        &plain,
        "<r><a/>\n<b>x,y</b></r>",
        "in.xml:2:1: `b` is \"x,y\", which would be read as ending at the delimiter `,`",
    );
    refuses(
        &plain,
        "<r>\n\n<c>x&amp;\ny</c></r>",
        "in.xml:3:1: `c` is \"x&\\ny\", which would be read as ending at its line end",
    );
    let escaping =
        line(&(by(",", "infix") + " escape_char_type='char' escape_char='?'"), &children);
    writes(&escaping, "<r><a>\",?</a><b>x,y?</b><c>\n</c></r>", "\"?\",??\",x?,y??,?\n");
    let long = line(&by("||", "infix"), &fields("a b"));
    writes(&long, "<r><a>x|y</a><b>z</b></r>", "x|y||z");
    refuses(&long, "<r><a>x|</a><b>z</b></r>", "the delimiter `||`");
}

#[test]
fn positional_fields_are_padded_and_never_cut() {
    let zeros = "pos_length='4' justification='right' pad_char_type='char' pad_char='0'";
    let children = [
        field("a", "", "pos_offset='2' pos_length='3'"),
        field("b", "", zeros),
        field("c", OPTIONAL, "pos_length='2'"),
    ];
    let root = record("r", "", &format!("{POSITIONAL} tag_name='T'"), &children);
    writes(&format("", &root), "<r><a>é</a><b>12</b></r>", "T é  0012  ");
    writes(&format("count_positions_by_byte='true'", &root), "<r><a>é</a></r>", "T é 0000  ");
    let early = "allow_early_termination='true' early_terminate_optional_fields='true'";
    writes(&format(early, &root), "<r><a>x</a></r><r><c>y</c></r>", "T x  0000\r\nT    0000y ");
    refuses(
        &format("", &root),
        "<r><a>long</a></r>",
        "`a` is \"long\", which takes 4 characters, and the field has 3",
    );
    refuses(&format("count_positions_by_byte='true'", &root), "<r><a>éé</a></r>", "takes 4 bytes");
    let japanese = format("count_positions_by_byte='true' codepage='932'", &root);
    assert_eq!(write(&japanese, "<r><a>あ</a></r>").unwrap(), b"T \x82\xA0 0000  ");

    let covered =
        line(&format!("{POSITIONAL} tag_name='AB' tag_offset='2'"), &[field("b", "", zeros)]);
    writes(&covered, "<r><b>AB</b></r><r><b/></r>", "00AB  AB");
    refuses(&covered, "<r><b>CD</b></r>", "have \"CD\" where its tag `AB` must stand");
}

#[test]
fn values_take_their_format_case_and_code_page() {
    let children = [
        field("a", "type='xs:date'", "datetime_format='ddMMMyy'"),
        field("b", "", "min_length_with_pad='4' pad_char_type='char' pad_char='*'"),
    ];
    let root = record("r", "", &by(",", "infix"), &children);
    let format = format("case='upper' codepage='1252'", &root);
    assert_eq!(write(&format, "<r><a>2024-03-09</a><b>é€</b></r>").unwrap(), b"09MAR24,\xC9\x80**");
    refuses(&format, "<r><a>soon</a></r>", "`a` is \"soon\", but expected a date");
    refuses(&format, "<r><b>漢</b></r>", "`b` is \"漢\", and windows-1252 cannot carry its U+6F22");

    let ranges = "><b:restrictedCharacterRanges><b:interval start='0x41' end='0x43'/></b:restrictedCharacterRanges></b:schemaInfo>";
    let restricted = xsd("", &root).replacen("/>", ranges, 1);
    let restricted =
        FlatFile::new(&xsluice::Schema::from_bytes("r.xsd", restricted.as_bytes()).unwrap())
            .unwrap();
    refuses(&restricted, "<r><b>aB</b></r>", "the schema restricts its U+0042");
}

#[test]
fn attributes_and_groups_take_their_places() {
    let tagged = |name: &str| {
        record(name, "", &format!("tag_name='{name}' {}", by(",", "prefix")), &fields("v"))
    };
    let choice = format!(
        "<xs:choice {MANY}>{}<xs:sequence>{}{}</xs:sequence></xs:choice>",
        tagged("A"),
        tagged("B"),
        tagged("C")
    );
    let format = line(LINES, &[choice]);
    writes(
        &format,
        "<r><B><v>1</v></B><C/><A/> <A/><B/><C/></r>",
        "B,1\r\nC,\r\nA,\r\nA,\r\nB,\r\nC,\r\n",
    );

    let children = [
        field("a", MANY, "sequence_number='1'"),
        attribute("y", "default='no'", "sequence_number='4'"),
        attribute("x", "", "sequence_number='2'"),
        field("b", "", "sequence_number='3'"),
    ];
    let format = line(
        &(by(",", "infix") + " repeating_delimiter_type='char' repeating_delimiter='~'"),
        &children,
    );
    writes(&format, "<r x='&lt;'><a>1</a><a>2</a><b>3</b></r>", "1~2,<,3,no");
    refuses(&format, "<r x=','/>", "1:1: `x` is \",\"");
}

#[test]
fn what_the_schema_has_no_place_for_is_refused() {
    let row = |name: &str, own| record(name, own, &by(",", "infix"), &fields("first second"));
    let format = line(LINES, &[row("head", ""), row("row", MANY)]);
    for (xml, words) in [
        ("<s/>", "no flat-file schema has the root `s`"),
        ("<r xmlns='urn:x'/>", "the root `r` in `urn:x`"),
        ("<r><head><frist/></head></r>", "did you mean `first`?"),
        ("<r><head><second/><first/></head></r>", "`head` has `first` out of order, or too often"),
        ("<r><head id='1'/></r>", "no place for the attribute `id`"),
        ("<r><head><first id='1'/></head></r>", "no place for the attribute `id`"),
        ("<r><head><first><b/></first></head></r>", "`first` is a field"),
        ("<r><head> text</head></r>", "1:11: `head` is a record, and has no place for text"),
        ("<r>\n<row/></r>", "2:1: `r` lacks `head` before `row`"),
        ("<r><head/>", "never closed"),
    ] {
        refuses(&format, xml, words);
    }
}

fn framed() -> FlatFile {
    let part = |name: &str, own: &str| {
        let inner = record(
            "l",
            "",
            &format!("tag_name='{name}' {}", by(",", "prefix")),
            &[field("v", own, "")],
        );
        schema("", &record(name, "", LINES, &[inner]))
    };
    let bodies = FlatFile::new(&part("B", "")).unwrap();
    bodies.with_header(&part("H", "default='1.0'")).unwrap().with_trailer(&part("T", "")).unwrap()
}

#[test]
fn bodies_share_one_header_and_one_trailer() {
    let document = |name: &str, value: &str| format!("<{name}><l><v>{value}</v></l></{name}>\n");
    let (head, body, tail) = (document("H", "h"), document("B", "b"), document("T", "t"));
    writes(&framed(), &format!("{head}{body}{body}{tail}"), "H,h\r\nB,b\r\nB,b\r\nT,t\r\n");
    writes(&framed(), &body, "H,1.0\r\nB,b\r\nT,\r\n");
    refuses(
        &framed(),
        &format!("{body}{head}"),
        "2:1: `H` is a header, and the file has already begun",
    );
    refuses(&framed(), &format!("{tail}{body}"), "2:1: `B` comes after the trailer");
}

/// What a job writes, or its error.
fn run(format: &FlatFile, input: Input<'_>, threads: usize, chunk: usize) -> String {
    let (folder, router) = (tempfile::tempdir().unwrap(), Router::builder().build().unwrap());
    let path = folder.path().join("out.txt");
    let job = router.job([input]).threads(threads).chunk_size(NonZero::new(chunk).unwrap());
    match job.write_flat(format, path.to_str().unwrap(), None) {
        Ok(report) => format!("{}\n{}", report.records, std::fs::read_to_string(path).unwrap()),
        Err(error) => format!(
            "{:?} {}",
            error.place().map(|place| (place.line, place.column)),
            error.message()
        ),
    }
}

#[test]
fn threads_and_chunks_change_nothing() {
    let row = record(
        "row",
        MANY,
        &(by(",", "infix") + " suppress_trailing_delimiters='true'"),
        &fields("a b"),
    );
    let table = line(LINES, &[row, attribute("end", "", "")]);
    let rows = (0..3000).map(|n| match n % 50 {
        0 => format!("<!-- <row><a>no</a></row> --><row><a><![CDATA[<row>]]>{n}</a></row>\n"),
        _ => format!("<row><a>{n}</a><b/></row>\n"),
    });
    let one = format!("<r end='z'>{}</r>", rows.collect::<String>());
    let many: String = (0..3000).map(|n| format!("<B><l><v>{n}</v></l></B>\n")).collect();
    for (format, xml, end) in [
        (&table, one.clone(), "2999\r\nz\r\n"),
        (&table, one.replace(">2501<", ">25&amp;,1<"), "the delimiter `,`"),
        (&framed(), many, "B,2999\r\nT,\r\n"),
    ] {
        let expected = run(format, Input::bytes("in", xml.as_bytes()), 1, 1 << 20);
        assert!(expected.ends_with(end), "{expected}");
        for (threads, chunk) in [(1, 7), (2, 61), (3, 1000), (4, 4096)] {
            assert_eq!(run(format, Input::bytes("in", xml.as_bytes()), threads, chunk), expected);
            assert_eq!(run(format, Input::reader("in", xml.as_bytes()), threads, chunk), expected);
        }
    }
}

#[test]
#[cfg(feature = "cli")]
fn the_command_names_and_stages_its_files() {
    let dir = crate::commands::sandbox::Sandbox::new();
    dir.write("s.xsd", xsd("", &record("r", "", LINES, &fields("a"))));
    dir.write("h.xsd", xsd("", &record("h", "", LINES, &[field("a", "fixed='top'", "")])));
    dir.write("in/a.xml", "<r><a>1</a></r><r><a>é</a></r>");
    dir.write("in/b.xml", "<r><a>3</a></r>");
    let run = |rest: &str| dir.run(&format!("flat write --schema s.xsd {rest}"));
    run("in --header h.xsd")
        .exits(0)
        .prints("top\r\n1\r\né\r\n3\r\n")
        .says("3 records in 2 inputs");
    run("in --header h.xsd -o out/{file}.txt").exits(0);
    assert_eq!(dir.read("out/b.txt"), "top\r\n3\r\n");
    run("in -o out/{file}.txt").exits(2).says("--force");
    run("in -o n/{n}.txt.gz").exits(0);
    assert_eq!(dir.list("n"), ["1.txt.gz", "2.txt.gz"]);
    run("in/b.xml -o wide.txt --encoding-out UTF-16").exits(0);
    assert_eq!(std::fs::read(dir.path("wide.txt")).unwrap(), b"\xFF\xFE3\0\r\0\n\0");
    run("in -o ascii.txt --encoding-out US-ASCII").exits(1).says("a.xml:1:19: `a` is \"é\"");
    assert!(!dir.path("ascii.txt").exists());
    dir.pipe("<r><a>x</a></r>", "flat write - --schema s.xsd").exits(0).prints("x\r\n");
}
