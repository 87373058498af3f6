//! Encodings, compressed inputs, folders and archives, and stopping early.

use std::cell::Cell;
use std::io::{Cursor, ErrorKind as IoKind, Write};
use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use xsluice::scan::{Event, Reader};
use xsluice::{ErrorKind, Input, Job, Record, Result, Router};

use crate::commands::sandbox::{Sandbox, many_orders};

const IDS: &str = "--records //Order --field id=@id --format csv";

fn utf16(text: &str, pair: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(pair).collect()
}

fn declared(label: &str, rest: &[u8]) -> Vec<u8> {
    [format!("<?xml version='1.0' encoding='{label}'?>\n").as_bytes(), rest].concat()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn order(id: u32) -> Vec<u8> {
    format!("<Orders><Order id='{id}'/></Orders>").into_bytes()
}

fn small_chunks(job: Job<'_>, size: usize, threads: usize) -> Job<'_> {
    job.chunk_size(NonZero::new(size).unwrap()).threads(threads)
}

/// The root's text and the document as it is routed, or the error. Every way must agree.
fn read(document: &[u8]) -> Result<(String, Vec<u8>), String> {
    type Each<'a> = &'a mut (dyn FnMut(Record<'_>) -> Result<()> + Send);
    let router = Router::builder().field("text", ".").build().unwrap();
    let by = |way: &dyn Fn(Each<'_>) -> Result<()>| {
        let (mut text, mut routed) = (String::new(), Vec::new());
        let outcome = way(&mut |record| {
            text += record.get("text").unwrap();
            Ok(record.write_document(&mut routed)?)
        });
        outcome.map(|()| (text, routed)).map_err(|error| {
            let place = error.place().unwrap();
            format!("{}:{}: {}", place.line, place.column, error.message())
        })
    };
    let expected = by(&|each| router.session().route(document, each));
    let compressed = gzip(document);
    for size in [1, 3, 7, 1 << 16] {
        let pushed = by(&|each| {
            let mut session = router.session();
            document.chunks(size).try_for_each(|bytes| session.push(bytes, &mut *each))?;
            session.finish(each)
        });
        assert_eq!(pushed, expected, "pushed by {size}");
        for (bytes, threads) in [(document, 1), (document, 3), (&compressed, 2)] {
            for input in [Input::bytes("in", bytes), Input::reader("in", bytes)] {
                let job = Cell::new(Some(small_chunks(router.job([input]), size, threads)));
                assert_eq!(
                    by(&|each| job.take().unwrap().for_each(each).map(drop)),
                    expected,
                    "by {size}"
                );
            }
        }
    }
    expected
}

#[test]
fn every_door_decodes_and_routes_the_original_bytes() {
    let marked = "\u{FEFF}<a>é€😀</a>\r\n";
    let bare = "<?xml version='1.0' encoding='UTF-16'?><a>é€😀</a>";
    for (document, text) in [
        (utf16(marked, u16::to_le_bytes), "é€😀"),
        (utf16(marked, u16::to_be_bytes), "é€😀"),
        (utf16(bare, u16::to_le_bytes), "é€😀"),
        (utf16(bare, u16::to_be_bytes), "é€😀"),
        (declared("windows-1252", b"<a>\xE9\x80</a>"), "é€"),
        (declared("iso-8859-1", b"<a>\xE9\x80</a>"), "é\u{80}"),
        (declared("US-ASCII", b"<a>e</a>"), "e"),
        (declared("KOI8-R", b"<a>\xC4\xC1</a>"), "да"),
        // The last character has two codes, and this is not the one that an encoder chooses.
        (declared("Shift_JIS", b"<a>\x93\xFA\x87\x90</a>"), "日≒"),
    ] {
        assert_eq!(read(&document), Ok((text.to_owned(), document.clone())));
        xsluice::check(&document).unwrap();
        for mut reader in [Reader::from_slice(&document), Reader::from_reader(&document[..])] {
            let mut found = String::new();
            while let Some(event) = reader.next_event().unwrap() {
                found += if let Event::Text(piece) = event { piece } else { "" };
            }
            assert_eq!(found, text);
        }
    }
}

#[test]
fn characters_are_decoded_wherever_they_fall_among_ascii() {
    let text: String = (0..140).map(|run| "x".repeat(run) + ["😀", "é", "Ā"][run % 3]).collect();
    for pair in [u16::to_le_bytes, u16::to_be_bytes] {
        assert!(read(&utf16(&format!("\u{FEFF}<a>{text}</a>"), pair)).unwrap().0 == text);
        for run in 58..62 {
            let after = "x".repeat(200);
            let before = utf16(&format!("\u{FEFF}<a>{}", &after[..run]), pair);
            let error = read(&[before, pair(0xD800).to_vec(), utf16(&after, pair)].concat());
            assert!(error.unwrap_err().starts_with(&format!("1:{}: the bytes", run + 4)));
        }
    }
    let text = text.replace(['😀', 'Ā'], "€");
    let element = format!("<a>{text}</a>");
    let (bytes, ..) = encoding_rs::WINDOWS_1252.encode(&element);
    assert!(read(&declared("windows-1252", &bytes)).unwrap().0 == text);
}

#[test]
fn what_cannot_be_decoded_is_an_error_at_its_place() {
    let whole = utf16("\u{FEFF}<a>\né</a>", u16::to_le_bytes);
    let lone_surrogate = [&whole[..12], b"\x00\xD8", &whole[12..]].concat();
    for (document, error) in [
        (lone_surrogate, "2:2: the bytes here are not valid UTF-16LE"),
        ([&whole[..], b" "].concat(), "2:6: the bytes here are not valid UTF-16LE"),
        (declared("us-ascii", b"<a>\xC3\xA9</a>"), "2:4: the bytes here are not valid US-ASCII"),
        (declared("EUC-KR", b"<a>x\xB0</a>"), "2:5: the bytes here are not valid EUC-KR"),
        (declared("cp437", b"<a/>"), "1:31: the encoding `cp437` is not supported"),
        (b"<\0\0\0a\0\0\0".to_vec(), "1:1: the input is in UTF-32, which is not supported"),
    ] {
        assert_eq!(read(&document), Err(error.to_owned()));
        let checked = xsluice::check(&document).unwrap_err();
        assert!(error.ends_with(checked.message()) && checked.kind() == ErrorKind::Encoding);
    }
}

#[test]
fn only_check_refuses_a_declaration_that_contradicts_the_bytes() {
    for document in [
        declared("UTF-16", "<a>é</a>".as_bytes()),
        ["\u{FEFF}".as_bytes(), &declared("ISO-8859-1", "<a>é</a>".as_bytes())].concat(),
        utf16("\u{FEFF}<?xml version='1.0' encoding='UTF-8'?><a>é</a>", u16::to_be_bytes),
        utf16("\u{FEFF}<?xml version='1.0' encoding='UTF-16LE'?><a>é</a>", u16::to_be_bytes),
    ] {
        assert_eq!(read(&document).unwrap().0, "é");
        assert_eq!(xsluice::check(&document).unwrap_err().kind(), ErrorKind::Encoding);
        Sandbox::with(document).run("check in.xml").exits(1).says("the declaration says");
    }
}

#[test]
fn the_encoding_can_be_given() {
    let sandbox = Sandbox::with(b"<Orders><Order id='\x80'/></Orders>");
    sandbox.run("check in.xml").exits(1).says("in.xml:1:20:").says("--encoding");
    sandbox.run(&format!("extract in.xml {IDS} --encoding cp1252")).exits(0).prints("id\n€\n");
    sandbox.run("check in.xml --encoding klingon").exits(2).says("not a known encoding");

    let mut session = Router::builder().field("text", ".").build().unwrap().session();
    session.set_encoding(Some("latin1")).unwrap();
    let mut text = None;
    let each = |record: Record<'_>| {
        text = record.get("text").map(str::to_owned);
        Ok(())
    };
    session.route(&declared("UTF-8", b"<a>\xE9</a>"), each).unwrap();
    assert_eq!(text.as_deref(), Some("é"));
}

#[test]
fn large_documents_are_routed_whole_as_they_came() {
    let orders = many_orders(60_000);
    for document in [
        utf16(&format!("\u{FEFF}{orders}"), u16::to_le_bytes),
        declared("Shift_JIS", &[b"<!--\x87\x90-->", orders.as_bytes()].concat()),
    ] {
        for stored in [gzip(&document), document.clone()] {
            let sandbox = Sandbox::with(stored);
            sandbox.run("route in.xml --else out.xml").exits(0);
            assert!(std::fs::read(sandbox.path("out.xml")).unwrap() == document);
        }
    }
}

#[test]
fn folders_and_archives_give_their_xml_files_in_name_order() {
    let sandbox = Sandbox::new();
    let inner = zip(&[("x.xml", &order(5)), ("y.gpx", &order(8))]);
    let entries: [(_, &[u8]); 4] =
        [("n.zip", &inner), ("m.xml", &order(4)), ("__MACOSX/m.xml", b"\0"), ("r.txt", b"")];
    sandbox.write("in/a.XML", order(1));
    sandbox.write("in/b/c.xml.gz", gzip(order(2)));
    sandbox.write("in/b/d.gz", gzip(order(3)));
    sandbox.write("in/c.zip", zip(&entries));
    sandbox.write("in/d.gpx", order(9));
    sandbox.write("in/e.xml", order(6));
    sandbox.write("in/.xsluice-1/left.xml", "<");
    let extract = |rest: &str| sandbox.run(&format!("extract {IDS} {rest}"));
    for threads in ["--threads 1", "--threads 3"] {
        let outcome = extract(&format!("in {threads}")).exits(0).prints("id\n1\n2\n3\n4\n5\n6\n");
        outcome.says("in 6 inputs").says("3 other files skipped");
    }
    sandbox.run("check in").exits(0).closes("6 files are well-formed; 3 other files skipped");
    extract("in --glob *.gpx").exits(0).prints("id\n8\n9\n");
    extract("in --glob b/*").exits(0).prints("id\n2\n3\n");
    extract("in --glob c.zip").exits(0).prints("id\n4\n5\n");
    extract("in/c.zip --field f=$file").prints("id,f\n4,in/c.zip/m.xml\n5,in/c.zip/n.zip/x.xml\n");
    extract("in --glob *.kml").exits(2).says("no file in in matches --glob");
    sandbox.write("other/notes.txt", "");
    extract("in other").exits(2).says("no XML file in other").says("--glob");

    let router = Router::builder().build().unwrap();
    let piped = router.job([Input::reader("-", &zip(&entries)[..])]).check().unwrap();
    assert_eq!((piped.inputs, piped.failures.len()), (2, 0));
}

#[test]
fn bad_members_of_any_size_are_set_aside_whole() {
    let large = many_orders(40_000).replace("</Orders>", "</Oops>");
    let wide = utf16("\u{FEFF}<Orders><Order id='7'/>", u16::to_le_bytes);
    let cut = gzip(many_orders(1000));
    let entries: [(_, &[u8]); 6] = [
        ("a.xml", &order(1)),
        ("b.xml", large.as_bytes()),
        ("c.xml.gz", &gzip(&large)),
        ("d.xml.gz", &gzip(&wide)),
        ("e.xml.gz", &cut[..cut.len() / 2]),
        ("f.xml", &order(2)),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("in.zip", zip(&entries));
    entries.iter().for_each(|(name, bytes)| sandbox.write(&format!("in/{name}"), bytes));
    for input in ["in", "in.zip"] {
        let outcome = sandbox.run(&format!("extract {input} {IDS} --reject bad --force"));
        outcome.exits(3).prints("id\n1\n2\n").says("4 inputs rejected");
        assert!(sandbox.read("bad/b.xml") == large && sandbox.read("bad/c.xml") == large);
        assert_eq!(std::fs::read(sandbox.path("bad/d.xml")).unwrap(), wide);
        assert!(sandbox.read("bad/e.reason.txt").contains("cut short"));
    }
}

#[test]
fn containers_that_cannot_be_read_are_the_inputs_fault() {
    let whole = gzip(many_orders(3));
    let outcome = Sandbox::with(&whole[..whole.len() - 4]).run(&format!("extract in.xml {IDS}"));
    outcome.exits(1).says("in.xml:5:10: the gzip data is cut short");
    let (router, mut count) = (Router::builder().records("//Order").build().unwrap(), 0);
    let cut = router.job([Input::bytes("in", &whole[..whole.len() - 4])]).for_each(|_| {
        count += 1;
        Ok(())
    });
    assert_eq!((cut.unwrap_err().kind(), count), (ErrorKind::Malformed, 3));
    let tar = [&[0; 257][..], b"ustar\x0000", &[0; 300]].concat();
    Sandbox::with(gzip(tar)).run("check in.xml").exits(1).says("tar archive");
    let nested = (0..9).fold(order(1), |inner, _| zip(&[("n.zip", &inner)]));
    Sandbox::with(nested).run("check in.xml").exits(1).says("nested more than 8 deep");
    Sandbox::with(&zip(&[("a.xml", &order(1))])[..40]).run("check in.xml").exits(1).says("zip");
}

#[test]
fn a_limit_stops_before_any_later_error() {
    let router = Router::builder().records("//Order").field("id", "@id").filter("id > 10");
    let router = router.build().unwrap();
    let document = many_orders(500).replace("</Orders>", "</Oops>");
    for (limit, size, threads) in [(0, 64, 1), (1, 1 << 20, 1), (77, 300, 3), (490, 999, 2)] {
        let job = router.job([Input::bytes("in", document.as_bytes()), Input::file("absent")]);
        let mut ids = Vec::new();
        let report = small_chunks(job, size, threads).limit(limit).for_each(|record| {
            ids.push(record.get("id").unwrap().parse::<u64>().unwrap());
            Ok(())
        });
        assert_eq!(ids, (11..11 + limit).collect::<Vec<_>>());
        assert_eq!(report.unwrap().records, ids.last().copied().unwrap_or(0));
    }
}

#[test]
fn progress_counts_stored_bytes_and_a_job_can_be_cancelled() {
    let router = Router::builder().build().unwrap();
    let (plain, seen) = (many_orders(2000), Mutex::new(Vec::new()));
    let stored = [gzip(&plain), plain.into_bytes(), gzip(order(1)), order(2)];
    let job =
        || small_chunks(router.job(stored.iter().map(|bytes| Input::bytes("in", bytes))), 999, 2);
    job().on_progress(|progress| seen.lock().unwrap().push(progress)).check().unwrap();
    let (seen, total) = (seen.into_inner().unwrap(), stored.concat().len() as u64);
    assert!(seen.len() > 100 && seen.is_sorted_by_key(|progress| progress.done));
    assert_eq!(seen.last().map(|last| (last.done, last.total)), Some((total, Some(total))));

    let flag = AtomicBool::new(false);
    let job = job().cancel_on(&flag).on_progress(|_| flag.store(true, Ordering::Relaxed));
    assert_eq!(job.check().unwrap_err().io_error().unwrap().kind(), IoKind::Interrupted);
}
