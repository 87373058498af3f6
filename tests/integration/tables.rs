//! `extract`: lists, types, formats, Parquet and whole records.

use std::fs::File;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use crate::commands::sandbox::{ORDERS, Sandbox, many_orders};

const XSI: &str = "xmlns:i='http://www.w3.org/2001/XMLSchema-instance'";

/// A record for each value.
fn values(values: &[&str]) -> Sandbox {
    Sandbox::with(format!("<a><b>{}</b></a>", values.join("</b><b>")))
}

fn parquet(dir: &Sandbox) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(dir.path("t.parquet")).unwrap()).unwrap()
}

fn parquet_rows(dir: &Sandbox) -> Vec<Vec<Field>> {
    let fields = |row: parquet::record::Row| row.into_columns().into_iter().map(|(_, field)| field);
    parquet(dir).into_iter().map(|row| fields(row.unwrap()).collect()).collect()
}

#[track_caller]
fn assert_whole(records: &str, lines: &[&str]) {
    let outcome =
        Sandbox::with(format!("<a {XSI}>{records}</a>")).run("extract in.xml --records /a/*");
    assert_eq!(outcome.exits(0).stdout.lines().collect::<Vec<_>>(), lines);
}

#[test]
fn a_list_has_each_match_once_in_document_order() {
    let dir = Sandbox::with(format!(
        "<a {XSI}><h>H</h><b><c x='p' y='q'>1<c>2</c></c><d>3</d><c i:nil='true'/></b><b/></a>"
    ));
    for (path, first, second) in [
        ("d|.//c|c", r#"["12","2","3",null]"#, "[]"),
        (".//*//c", r#"["2"]"#, "[]"),
        ("c/@y|c/@x|c[c]/@x", r#"["p","q"]"#, "[]"),
        (".//text()", r#"["1","2","3"]"#, "[]"),
        ("d|../h", r#"["H","3"]"#, r#"["H"]"#),
        ("(c)[2]", "[null]", "[]"),
        (".", r#"["123"]"#, r#"[""]"#),
    ] {
        dir.run(&format!("extract in.xml --records /a/b --list v={path}"))
            .prints(&format!("{{\"v\":{first}}}\n{{\"v\":{second}}}\n"));
    }
    dir.run("extract in.xml --records /a/b --list l:int=d --field n=$n --list m=c/@x --format csv")
        .prints("l,n,m\n[3],1,\"[\"\"p\"\"]\"\n[],2,[]\n");
}

#[test]
fn mistakes_are_refused_before_reading() {
    for (options, message) in [
        ("--list l=a --where 'l == 1'", "`l` is a list"),
        ("--list l=count(a)", "a list needs a path"),
        ("--field t:decimel=a", "`t:decimal`"),
        ("--field dc:title=a", "`dc:title:text`"),
        ("--field t:decimal(39,2)=a", "the most is 38"),
        ("--field d:date=a --where 'd > \"01/02/2024\"'", "expected a date"),
        ("--field a=a -o t.xlsx", "--format"),
        ("--field a=a -o t.tsv.gz", "`.tsv`"),
        ("-o t.csv", "inspect"),
        ("-o t.PARQUET", "inspect"),
    ] {
        Sandbox::new().run(&format!("extract missing.xml {options}")).exits(2).says(message);
    }
    let router = xsluice::Router::builder().list("l", "a").otherwise("{l}.xml").build().unwrap();
    let error = router.job([]).route(xsluice::Packing::Bare).unwrap_err();
    assert!(error.message().contains("`l` is a list"), "{error}");
}

#[test]
fn typed_values_get_one_spelling() {
    let long = "123456789012345678901234567890.1234567890123456789010";
    for (of_type, texts, expected) in [
        (
            "int",
            &[" +007\n", "-0", " ", "-9223372036854775808"][..],
            "7 0 null -9223372036854775808",
        ),
        ("decimal", &["+07.50", "-.5", "3.", "00", long], &format!("7.50 -0.5 3 0 {long}")),
        ("float", &["1", "-2E-3", "+INF", "NaN"], r#"1.0 -0.002 "INF" "NaN""#),
        ("bool", &["1", "false", ""], "true false null"),
        ("date", &["2024-02-29", "2024-01-31-05:00"], r#""2024-02-29" "2024-01-31""#),
        ("timestamp", &[" 2024-01-31T09:30:00.5+01:00"], r#""2024-01-31T09:30:00.5+01:00""#),
    ] {
        let lines: String =
            expected.split(' ').map(|value| format!("{{\"v\":{value}}}\n")).collect();
        values(texts)
            .run(&format!("extract in.xml --records //b --field v:{of_type}=."))
            .prints(&lines);
    }
}

#[test]
fn other_spellings_are_the_records_errors() {
    for (of_type, texts) in [
        ("int", &["1.0", "1 000", "9223372036854775808", "+"][..]),
        ("decimal", &["1,5", "1e3", ".", "NaN"]),
        ("decimal(4,2)", &["1.234", "100"]),
        ("float", &["inf", "nan", "1e999", "0x1"]),
        ("bool", &["True", "yes"]),
        ("date", &["01/02/2024", "2023-02-29", "20240131", "2024-01-31T00:00:00"]),
        ("timestamp", &["2024-01-31", "2024-01-31T24:00:01", "2024-01-31T09:30:00+15:00"]),
    ] {
        let (dir, line) =
            (values(texts), format!("extract in.xml --records //b --field v:{of_type}=."));
        dir.run(&line).exits(1).says(&format!("in.xml:1:4: record 1: `v` is \"{}\"", texts[0]));
        dir.run(&format!("{line} --reject bad")).exits(3).prints("");
        assert_eq!(dir.list("bad").len(), 2 * texts.len());
    }
    let dir = values(&["1", "x"]);
    dir.run("extract in.xml --list v:int=b").exits(1).says("`v` holds \"x\"");
    dir.run("extract in.xml --records //b --field v:int=. --field n=$n --where 'n == 1'")
        .exits(0)
        .prints("{\"v\":1,\"n\":\"1\"}\n");
}

#[test]
fn filters_and_destinations_see_typed_values() {
    let dir = values(&["2024-01-31T23:30:00-02:00", "2024-02-01T00:30:00+02:00", " "]);
    for (filter, kept) in [
        (r#"t >= "2024-02-01""#, "1"),
        (r#""2024-01-31T22:30:00.5Z" > t"#, "2"),
        (r#"t in ("2024-01-31T22:30:00Z", "2000-01-01")"#, "2"),
        ("not exists t", "3"),
    ] {
        let fields = "--field t:timestamp=. --field n:int=$n";
        let outcome = dir.run(&format!("extract in.xml --records //b {fields} --where '{filter}'"));
        assert!(outcome.stdout.ends_with(&format!(":{kept}}}\n")), "{filter}: {}", outcome.stderr);
        assert_eq!(outcome.stdout.lines().count(), 1, "{filter}");
    }
    let dir = values(&["007", "+8"]);
    dir.run("split in.xml --records //b --field v:int=. -o out/{v}.xml").exits(0);
    assert_eq!(dir.list("out"), ["7.xml", "8.xml"]);
}

#[test]
fn parquet_holds_every_type() {
    let dir = Sandbox::with(
        r#"<a><b i="-7" d="-12.5" f="-INF" b="1" day="1969-12-31" t="1970-01-01T01:00:01.5+01:00">
        <s>x",]\</s><s/><n>1</n><n/><n>3</n></b><b/></a>"#,
    );
    let fields = "--field i:int=@i --field d:decimal(9,2)=@d --field f:float=@f --field b:bool=@b \
        --field day:date=@day --field t:timestamp=@t --field s=s --list ss=s --list ns:int=n";
    dir.run(&format!("extract in.xml --records //b {fields} -o t.parquet")).exits(0);
    let rows = parquet_rows(&dir);
    let text = |text: &str| Field::Str(text.to_owned());
    let items = |field: &Field| match field {
        Field::ListInternal(list) => list.elements().to_vec(),
        other => panic!("{other} is no list"),
    };
    assert_eq!((&rows[0][0], rows[0][1].to_string()), (&Field::Long(-7), "-12.50".to_owned()));
    let (day, time) = (Field::Date(-1), Field::TimestampMicros(1_500_000));
    let others = [Field::Double(f64::NEG_INFINITY), Field::Bool(true), day, time, text("x\",]\\")];
    assert_eq!(rows[0][2..7], others);
    assert_eq!(items(&rows[0][7]), [text("x\",]\\"), text("")]);
    assert_eq!(items(&rows[0][8]), [Field::Long(1), Field::Null, Field::Long(3)]);
    assert!(rows[1][..7].iter().all(|field| *field == Field::Null));
    assert_eq!((items(&rows[1][7]), items(&rows[1][8])), (vec![], vec![]));
}

#[test]
fn parquet_never_rounds() {
    for (of_type, texts, advice) in [
        ("decimal", ["0.0000000001", "0.1000000000"], "v:decimal(38,N)"),
        (
            "timestamp",
            ["2024-01-31T09:30:00.0000001Z", "9999-12-31T00:00:00.1000000"],
            "v:timestamp(ns)",
        ),
    ] {
        let dir = values(&texts);
        let line = format!(
            "extract in.xml --records //b --field n:int=$n --field v:{of_type}=. -o t.parquet"
        );
        dir.run(&line).exits(1).says(texts[0]).says(advice);
        assert_eq!(dir.list("."), ["in.xml"]);
        dir.run(&format!("{line} --reject bad")).exits(3).says("1 to t.parquet");
        let numbers: Vec<_> = parquet_rows(&dir).into_iter().map(|row| row[0].clone()).collect();
        assert_eq!(numbers, [Field::Long(2)]);
    }
}

#[test]
fn parquet_comes_in_row_groups_or_none() {
    let dir = Sandbox::with(format!(
        "<a><h>{}</h>{}</a>",
        "x".repeat(2000),
        "<b><c/><c/><c/></b>".repeat(10_000)
    ));
    let line = "extract in.xml --records //b --field n:int=$n --field h=../h --list c=c -o t.parquet --force";
    dir.run(line).exits(0);
    assert_eq!(parquet(&dir).num_row_groups(), 2);
    assert!(parquet_rows(&dir).iter().map(|row| row[0].clone()).eq((1..=10_000).map(Field::Long)));
    dir.run(&format!("{line} --where false")).exits(0);
    assert_eq!(parquet_rows(&dir).len(), 0);
}

#[test]
fn whole_records_share_one_shape() {
    assert_whole(
        "<b id='1'> <c>x</c> <d/> </b><b><c n='2'>y</c><e><f>&lt;</f></e><c/></b><b><e> </e></b>",
        &[
            r##"{"@id":"1","c":[{"@n":null,"#text":"x"}],"d":"","e":null}"##,
            r##"{"@id":null,"c":[{"@n":"2","#text":"y"},{"@n":null,"#text":""}],"d":null,"e":{"f":"<"}}"##,
            r#"{"@id":null,"c":[],"d":null,"e":{"f":null}}"#,
        ],
    );
    assert_whole("<b/>", &["{}"]);
    assert_whole(
        "<b>1</b><c/>",
        &[r##"{"#name":"b","#text":"1"}"##, r##"{"#name":"c","#text":""}"##],
    );
    assert_whole(
        "<b><c i:nil='true'/><c i:nil='0'>1</c><d i:nil='1' u='m'/><d>2</d></b>",
        &[r##"{"c":[null,"1"],"d":[{"@u":"m","#text":null},{"@u":null,"#text":"2"}]}"##],
    );
}

#[test]
fn mixed_content_is_xml() {
    assert_whole(
        "<b><p>1 &amp; 2</p></b><b xmlns:m='u'><p><m:x k='&lt;'><m:y/></m:x><![CDATA[<]]><m:y/></p></b>",
        &[
            r#"{"p":"1 &amp; 2"}"#,
            r#"{"p":"<m:x xmlns:m=\"u\" k=\"&lt;\"><m:y/></m:x>&lt;<m:y xmlns:m=\"u\"/>"}"#,
        ],
    );
    assert_whole("<b xml:lang='en'>x<c>y</c></b>", &[r##"{"@xml:lang":"en","#xml":"x<c>y</c>"}"##]);
}

#[test]
fn namespaces_do_not_merge_and_prefixes_do_not_matter() {
    assert_whole(
        "<b xmlns:p='u'><c>1</c><p:c>2</p:c><p:d>3</p:d></b><b><c xmlns='u'>4</c></b>",
        &[r#"{"c":"1","{u}c":"2","d":"3"}"#, r#"{"c":null,"{u}c":"4","d":null}"#],
    );
}

#[test]
fn the_shape_is_of_the_records_that_are_kept() {
    let input =
        many_orders(30_000).replace("</Orders>", "<Order id='0'><Note/><Note/></Order></Orders>");
    let dir = Sandbox::with(&input);
    let lines = |count, note: &str| -> String {
        (1..=count).map(|id| format!("{{\"@id\":\"{id}\",\"Note\":{note}}}\n")).collect()
    };
    let note = "\"nothing of any interest\"";
    let all = lines(30_000, &format!("[{note}]")) + "{\"@id\":\"0\",\"Note\":[\"\",\"\"]}\n";
    for (options, expected) in [
        ("--threads 1", &all),
        ("--threads 4", &all),
        ("--limit 29999", &lines(29_999, note)),
        ("--whole --field id=@id --where 'id > 0'", &lines(30_000, note)),
    ] {
        let line = |input| format!("extract {input} --records //Order {options}");
        assert!(dir.run(&line("in.xml")).exits(0).stdout == *expected, "{options}");
        assert!(dir.pipe(&input, &line("-")).exits(0).stdout == *expected, "{options}");
    }
}

#[test]
fn rejected_inputs_do_not_shape_the_rest() {
    let dir = Sandbox::with("<a><b><c/></b></a>");
    dir.write("cut.xml", "<a><b><c/><c/></b>");
    dir.run("extract cut.xml in.xml --records //b --reject bad").exits(3).prints("{\"c\":\"\"}\n");
    assert_eq!(dir.list("bad"), ["cut.reason.txt", "cut.xml"]);
}

#[test]
fn sparse_records_outgrow_a_batch() {
    let wide: String = (0..1000).map(|n| format!("<c{n}/>")).collect();
    let dir = Sandbox::with(format!("<a><b>{wide}</b>{}</a>", "<b/>".repeat(1000)));
    let empty: Vec<_> = (0..1000).map(|n| format!("\"c{n}\":null")).collect();
    let outcome = dir.run("extract in.xml --records //b").exits(0);
    assert!(outcome.stdout.lines().skip(1).eq(vec![format!("{{{}}}", empty.join(",")); 1000]));
}

#[test]
fn whole_records_have_limits() {
    let nested = |depth| "<a>".repeat(depth) + &"</a>".repeat(depth);
    Sandbox::with(nested(1001)).run("extract in.xml").exits(0);
    let names: String = (0..100_001).map(|n| format!("<c{n}/>")).collect();
    for (input, limit) in [
        (nested(1002), "1,000"),
        (format!("<a>{names}</a>"), "100,000"),
        (format!("<a>{}</a>", "x".repeat(32 << 20)), "32 MiB"),
    ] {
        let outcome = Sandbox::with(input).run("extract in.xml").exits(1).prints("");
        outcome.says("in.xml:1:1: record 1").says(limit).says("--records");
    }
}

#[test]
fn a_limit_does_not_count_what_parquet_cannot_hold() {
    let dir = Sandbox::with(format!("<a><b>0.0000000001</b>{}</a>", "<b>1</b>".repeat(100_000)));
    let fields = "--field n:int=$n --field v:decimal=.";
    dir.run(&format!("extract in.xml --records //b {fields} --limit 3 --reject bad -o t.parquet"))
        .exits(3);
    assert!(parquet_rows(&dir).iter().map(|row| row[0].clone()).eq((2..=4).map(Field::Long)));
}

#[test]
fn whole_records_have_what_a_dtd_gives_them() {
    let dir = Sandbox::with(
        "<!DOCTYPE a [<!ENTITY e 'x<i>y</i>'><!ATTLIST b k CDATA 'v'>]><a><b>&e;</b></a>",
    );
    let record = r##"{"@k":"v","#xml":"x<i>y</i>"}"##;
    dir.run("extract in.xml --records //b").prints(&format!("{record}\n"));
    dir.run("extract in.xml").prints(&format!("{{\"b\":{record}}}\n"));
    dir.run("extract in.xml --list v=.//i|b/@k").prints("{\"v\":[\"v\",\"y\"]}\n");
}

#[test]
fn a_limit_counts_rows() {
    Sandbox::with(ORDERS.replace("</Orders>", "<"))
        .run("extract in.xml --records //Order --field t:decimal=Total --where 't > 10' --limit 2")
        .exits(0)
        .prints("{\"t\":30000}\n{\"t\":25000.50}\n");
}
