//! Each limit admits exactly its size, in the hot loop and outside it, however the input is cut.

use xsluice::{ErrorKind, Format, Job, Limits, Packing, Router};

use super::ways::{Fault, SOURCES, Split, agreed};

/// `content(n)` is the content of a root element with something of size `n` in it.
#[track_caller]
fn assert_limit(set: fn(&mut Limits, usize), sizes: &[usize], content: impl Fn(usize) -> String) {
    for &size in sizes {
        let mut limits = Limits::default();
        set(&mut limits, size);
        let router = Router::builder().records("/r/*").field("v", "v").field("a", "@v");
        let router = router.limits(limits).build().unwrap();
        for (actual, expected) in [(size, None), (size + 1, Some(ErrorKind::Limit))] {
            let document = format!("<r><w><w/></w>{}{:50}</r>", content(actual), "");
            let context = format!("{actual} against a limit of {size}");
            let cuts = [1 + size / 100, 7 + size / 3];
            let fault = agreed(&router, document.as_bytes(), &cuts, &context).fault;
            assert_eq!(fault.map(|fault| fault.kind), expected, "{context}");
        }
    }
}

#[test]
fn depth() {
    let set = |limits: &mut Limits, size| limits.depth = size;
    assert_limit(set, &[3, 100, 4096], |n| "<a>".repeat(n - 1) + &"</a>".repeat(n - 1));
    assert_limit(set, &[3, 100], |n| "<a>".repeat(n - 2) + "<b/>" + &"</a>".repeat(n - 2));
}

#[test]
fn name() {
    let set = |limits: &mut Limits, size| limits.name = size;
    let sizes = &[8, 31, 32, 33, 64 << 10];
    assert_limit(set, sizes, |n| format!("<{0}></{0}>", "n".repeat(n)));
    assert_limit(set, sizes, |n| format!("<a {}=''/>", "n".repeat(n)));
    assert_limit(set, sizes, |n| format!("<?{}?>", "n".repeat(n)));
    assert_limit(set, sizes, |n| format!("<xml:{}/>", "n".repeat(n - 4)));
}

#[test]
fn tag() {
    let set = |limits: &mut Limits, size| limits.tag = size;
    let sizes = &[20, 300, 8192, 16_384, 50_000];
    assert_limit(set, sizes, |n| format!("<a b='{}'/>", "x".repeat(n - 9)));
    assert_limit(set, sizes, |n| format!("<a{}/>", " ".repeat(n - 4)));
    assert_limit(set, sizes, |n| format!("<a></a{}>", " ".repeat(n - 4)));
}

#[test]
fn value() {
    let set = |limits: &mut Limits, size| limits.value = size;
    let sizes = &[5, 300, 20_000];
    assert_limit(set, sizes, |n| format!("<a><v>{}</v></a>", "x".repeat(n)));
    assert_limit(set, sizes, |n| format!("<a><v>&lt;<b/>{}</v></a>", "x".repeat(n - 1)));
    assert_limit(set, sizes, |n| format!("<a v='{}'/>", "x".repeat(n)));
}

#[test]
fn text_and_the_like_have_no_limit() {
    let mut limits = Limits::default();
    (limits.name, limits.tag, limits.value) = (16, 32, 16);
    let router = Router::builder().limits(limits).build().unwrap();
    let (long, space) = ("x]-?\r".repeat(4000), " ".repeat(20_000));
    let document =
        format!("{space}<r>{long}<![CDATA[{long}]]><!--{long}--><?p {long}?></r>{space}");
    assert_eq!(agreed(&router, document.as_bytes(), &[100, 9000], "long").fault, None);
}

#[test]
fn a_header_that_is_too_long_is_shown_where_it_starts() {
    let mut limits = Limits::default();
    limits.value = 5000;
    let router = Router::builder().records("/b/r").field("h", "../h").limits(limits);
    let document = format!("<b>\n\n <h>{}</h><r/></b>", "a line\n".repeat(1000));
    let fault = agreed(&router.build().unwrap(), document.as_bytes(), &[1, 700], "header").fault;
    assert_eq!(fault.map(|fault| (fault.line, fault.column)), Some((3, 2)));
}

#[test]
fn a_value_that_is_too_long_is_shown_where_it_starts_though_its_bytes_are_gone() {
    let mut limits = Limits::default();
    limits.value = 5 << 20;
    let router = Router::builder().records("/b/r").field("v", "v").limits(limits).build().unwrap();
    let lines = |count| "a line of text\n".repeat(count);
    for before in [2, 200_000] {
        let document = format!("<b><r>{} <v>{}</v></r></b>", lines(before), lines(400_000));
        let folder = tempfile::tempdir().unwrap();
        let table = folder.path().join("table.csv");
        for source in SOURCES {
            let extract = |job: Job<'_>| job.extract(Format::Csv, table.to_str().unwrap());
            let split = Split { source, chunk: 100_000, threads: 2 };
            let fault = Fault::from(split.run(&router, document.as_bytes(), extract).unwrap_err());
            assert_eq!((fault.line, fault.column), (before as u64 + 1, 2), "{source:?}");
        }
    }
}

#[test]
fn a_header_too_large_to_copy_is_shown_where_it_starts() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.xml");
    let router = Router::builder().records("/b/r").otherwise(out.to_str().unwrap());
    let router = router.build().unwrap();
    let document = format!("<b>\n <h>{}</h><r/></b>", "a line of text\n".repeat(200_000));
    for source in SOURCES {
        let split = Split { source, chunk: 100_000, threads: 2 };
        let routed = split.run(&router, document.as_bytes(), |job| job.route(Packing::default()));
        let fault = Fault::from(routed.unwrap_err());
        assert_eq!((fault.kind, fault.line, fault.column), (ErrorKind::Limit, 2, 2), "{source:?}");
    }
}

#[test]
fn an_endless_input_is_given_up_at_its_first_fault() {
    use std::io::{Read, repeat};
    let mut limits = xsluice::Limits::default();
    limits.tag = 1 << 20;
    let router = xsluice::Router::builder().limits(limits).build().unwrap();
    for threads in [1, 3] {
        let attributes = format!("<a {}", "b='' ".repeat(20_000));
        let inputs = [
            xsluice::Input::reader("tag", b"<a ".chain(repeat(b' '))),
            xsluice::Input::reader("attributes", attributes.as_bytes().chain(repeat(b' '))),
            xsluice::Input::bytes("good", b"<a/>"),
        ];
        let report = router.job(inputs).threads(threads).check().unwrap();
        let messages: Vec<_> = report.failures.iter().map(xsluice::Error::message).collect();
        assert_eq!(
            messages,
            [
                "a tag is longer than the limit of 1 MiB",
                "a tag has more attributes than the limit of 16384"
            ]
        );
        assert_eq!(report.inputs, 3);
    }
}
