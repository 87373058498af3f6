//! Documents that are made to mislead a thread that starts in the middle of them.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::iter::repeat;
use std::num::NonZero;

use xsluice::{ErrorKind, Format, Input, Job, Router};

use super::ways::{Outcome, Row, SOURCES, Split, Way, agreed};

const SIZES: &[usize] = &[64, 257, 1000, 4099];

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (1..=count).map(part).collect()
}

fn column(outcome: &Outcome<Row>, field: usize) -> Vec<&str> {
    outcome.items.iter().map(|row| row.values[field].as_deref().unwrap_or("null")).collect()
}

fn ids() -> Router {
    Router::builder().records("//r").field("id", "@id").field("n", "$n").build().unwrap()
}

#[test]
fn record_tags_that_are_not_records_are_not_taken_for_them() {
    let decoys = "<r id='decoy'><v>0</v></r>\n".repeat(60);
    for (open, close) in [("<!--", "-->"), ("<?pi ", "?>"), ("<![CDATA[", "]]>"), ("<r>", "</r>")] {
        let hidden = format!("{open}{decoys}{close}");
        let records = repeated(400, |n| match n % 80 {
            0 => format!("<r id='{n}'>{hidden}</r>"),
            40 if open != "<r>" => format!("{hidden}<r id='{n}'/>"),
            _ => format!("<r id='{n}'><v>{n}</v></r>\n"),
        });
        let outcome = agreed(&ids(), format!("<b>{records}</b>").as_bytes(), SIZES, open);
        let expected: Vec<_> = (1..=400).map(|n| n.to_string()).collect();
        assert_eq!(outcome.fault, None);
        assert_eq!(column(&outcome, 0), expected);
        assert_eq!(column(&outcome, 1), expected);
    }
}

#[test]
fn groups_that_look_alike_keep_their_own_headers_and_namespaces() {
    let groups = repeated(12, |group| {
        let records = repeated(70, |n| format!("<r><p:v>{n}</p:v></r>"));
        format!("<g xmlns:p='urn:{}' k='{group}'><h>{group}</h>{records}</g>", group % 2)
    });
    let router = Router::builder().records("/b/g/r").namespace("odd", "urn:1");
    let router = router.field("h", "../h").field("k", "../@k").field("v", "odd:v").build().unwrap();
    let outcome = agreed(&router, format!("<b>{groups}</b>").as_bytes(), SIZES, "groups");
    assert_eq!((outcome.items.len(), &outcome.fault), (840, &None));
    for (n, row) in outcome.items.iter().enumerate() {
        let group = n / 70 + 1;
        let own = (group % 2 == 1).then(|| (n % 70 + 1).to_string());
        assert_eq!(row.values, [Some(group.to_string()), Some(group.to_string()), own]);
    }
}

#[test]
fn positions_and_totals_count_across_chunks() {
    let document = format!("<b>{}</b>", repeated(900, |n| format!("<r id='{n}'><v>1</v></r>")));
    let run = |records: &str, field: &str| {
        let router = Router::builder().records(records).field("f", field).build().unwrap();
        column(&agreed(&router, document.as_bytes(), SIZES, field), 0).join(" ")
    };
    assert_eq!(run("/b/r[700]", "@id"), "700");
    assert_eq!(run("/b/r[position() > 897]", "@id"), "898 899 900");
    assert_eq!(run("/b", "r[555]/@id"), "555");
    assert_eq!(run("/b", "r[@id = 800]/@id"), "800");
    assert_eq!(run("/b", "sum(r/v) + count(r)"), "1800");
    assert_eq!(run("/b", "."), "1".repeat(900));
}

#[test]
fn the_first_of_several_errors_is_the_one_reported() {
    let router = Router::builder().records("//r").field("v", "v").filter("v > 0").build().unwrap();
    for (first, kind) in [
        ("<r><v>one</v></r>", ErrorKind::Record),
        ("<r><v>1</w></r>", ErrorKind::Malformed),
        ("<r xmlns='urn:other'/>", ErrorKind::Mismatch),
    ] {
        let records = repeated(600, |n| match n {
            300 => format!("{first}\r\n"),
            310 | 500 => "<r>\u{1}</r>\r\n".to_owned(),
            _ => "<r><v>1</v></r>\r\n".to_owned(),
        });
        let outcome = agreed(&router, format!("<b>{records}</b>").as_bytes(), SIZES, first);
        let fault = outcome.fault.unwrap();
        assert_eq!((outcome.items.len(), fault.kind, fault.line), (299, kind, 300));
    }
}

#[test]
fn a_header_that_comes_late_is_an_error_wherever_the_cuts_fall() {
    let router = Router::builder().records("/b/r").field("h", "../h").build().unwrap();
    let document = format!("<b>{}<h>{}</h></b>", "<r>1</r>\n".repeat(900), "a line\n".repeat(99));
    let fault = agreed(&router, document.as_bytes(), SIZES, "late").fault.unwrap();
    assert_eq!((fault.kind, fault.line), (ErrorKind::Mismatch, 901));
}

#[test]
fn a_record_too_large_for_memory_keeps_its_body_and_its_place() {
    let large = format!("<r id='2'>{}</r>", "a line of text, é\n".repeat(200_000));
    let document = format!("<b>\n<r id='1'/>\n {large}<r id='3'/>{large}</b>");
    let outcome = agreed(&ids(), document.as_bytes(), &[100_000], "large");
    assert!(outcome.items[1].body == large && outcome.items[3].body == large);

    let picky = Router::builder().records("//r").field("id", "@id").route("one", "id == 1");
    let fault = agreed(&picky.build().unwrap(), document.as_bytes(), &[100_000], "picky").fault;
    assert_eq!(fault.map(|fault| (fault.line, fault.column)), Some((3, 2)));
}

#[test]
fn several_inputs_stay_apart_and_in_order() {
    let documents = [3, 500, 1, 0, 700, 700, 2]
        .map(|count| format!("<b>{}</b>", repeated(count, |n| format!("<r id='{n}'/>"))));
    let router = ids();
    let rows = documents.iter().flat_map(|text| Way::Slice.run(&router, text.as_bytes()).items);
    let expected: Vec<_> = rows.map(|row| (row.number, row.body.into_bytes())).collect();
    for (threads, chunk) in [(1, 100), (2, 100), (4, 333), (3, 5000)] {
        let inputs = documents.iter().enumerate().map(|(n, document)| match n % 2 {
            0 => Input::bytes("bytes", document.as_bytes()),
            _ => Input::reader("reader", document.as_bytes()),
        });
        let mut seen = Vec::new();
        let job = router.job(inputs).threads(threads).chunk_size(NonZero::new(chunk).unwrap());
        let report = job.for_each(|record| {
            seen.push((record.number(), record.body().to_vec()?));
            Ok(())
        });
        assert_eq!(report.unwrap().inputs, 7);
        assert!(seen == expected, "{threads} threads, chunks of {chunk}");
    }
}

#[test]
fn a_failed_input_does_not_disturb_the_check_of_the_next() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the line went dead"))
        }
    }
    let half = "<r/>\n".repeat(500);
    let (good, bad) = (format!("<b>{half}</b>"), format!("<b>{half}&{half}</b>"));
    for threads in 1..4 {
        let inputs = [
            Input::reader("bad", bad.as_bytes()),
            Input::reader("broken", good.as_bytes()[..1234].chain(Broken)),
            Input::reader("good", good.as_bytes()),
            Input::reader("dead", Broken),
            Input::bytes("bad", bad.as_bytes()),
        ];
        let (router, chunk) = (ids(), NonZero::new(200).unwrap());
        let report = router.job(inputs).threads(threads).chunk_size(chunk).check().unwrap();
        let lines = report.failures.iter().map(|error| error.place().map(|place| place.line));
        assert_eq!(lines.collect::<Vec<_>>(), [Some(501), None, None, Some(501)]);
        assert_eq!(report.inputs, 5);
    }
}

#[test]
fn rejected_records_and_their_places_are_the_same_in_every_way() {
    let router = Router::builder().records("//r").field("v", "v").filter("v > 0").build().unwrap();
    let records = repeated(600, |n| match n % 97 {
        0 => format!(" é<r><v>bad</v>{}</r>\r\n", "\n".repeat(n)),
        _ => format!("<r><v>{n}</v></r>\r"),
    });
    let document = format!("\u{FEFF}<b xmlns='urn:b'>{records}</b>");
    let run = |split: Split| {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().to_str().unwrap();
        let extract = |job: Job<'_>| job.reject(out).extract(Format::Csv, &format!("{out}/t.csv"));
        assert_eq!(split.run(&router, document.as_bytes(), extract).unwrap().rejected_records, 6);
        let files = std::fs::read_dir(out).unwrap().map(|entry| {
            let path = entry.unwrap().path();
            let text = std::fs::read_to_string(&path).unwrap();
            // A reason starts with the input's name, and ends with as much excerpt as had arrived.
            match text.split_once(':').filter(|_| path.extension().unwrap() == "txt") {
                Some((_, reason)) => reason.lines().next().unwrap().to_owned(),
                None => text,
            }
        });
        files.collect::<BTreeSet<_>>()
    };
    let expected = run(Split { source: SOURCES[0], chunk: 1 << 20, threads: 1 });
    for (source, &chunk) in SOURCES.into_iter().flat_map(|from| repeat(from).zip(SIZES)) {
        let split = Split { source, chunk, threads: 3 };
        assert_eq!(run(split), expected, "{split:?}");
    }
}

#[test]
fn a_caller_that_fails_or_panics_stops_every_thread() {
    let document = format!("<b>{}</b>", "<r/>".repeat(5000));
    let split = Split { source: SOURCES[0], chunk: 200, threads: 4 };
    let run = |give_up: fn() -> io::Error| {
        split.run(&ids(), document.as_bytes(), |job| {
            job.for_each(|record| match record.number() {
                ..2000 => Ok(()),
                2000 => Err(give_up().into()),
                _ => unreachable!("the job has gone on"),
            })
        })
    };
    assert_eq!(run(|| io::Error::other("enough")).unwrap_err().message(), "enough");
    assert!(std::panic::catch_unwind(|| run(|| panic!("enough"))).is_err());
}
