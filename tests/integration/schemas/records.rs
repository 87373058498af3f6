//! Validation in the same pass as splitting.

use std::num::NonZero;

use xsluice::{ErrorKind, Input, Router};

use super::faults::{ORDERS, order};

fn router() -> Router {
    Router::builder()
        .records("/Batch/Order")
        .field("id", "@id")
        .validate(super::schema(ORDERS))
        .build()
        .unwrap()
}

/// The ids that go on and the files that are set aside, or the error.
fn run(document: &str) -> Result<(Vec<usize>, Vec<String>), String> {
    let router = router();
    let run = |threads, chunk, is_stream| {
        let (folder, mut ids) = (tempfile::tempdir().unwrap(), Vec::new());
        let input = if is_stream {
            Input::reader("in", document.as_bytes())
        } else {
            Input::bytes("in", document.as_bytes())
        };
        let job = router.job([input]).threads(threads).chunk_size(NonZero::new(chunk).unwrap());
        let done = job.reject(folder.path().to_str().unwrap()).for_each(|record| {
            ids.push(record.get("id").unwrap().parse().unwrap());
            Ok(())
        });
        let reasons = folder
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().unwrap() == "txt");
        let mut reasons: Vec<_> = reasons
            .map(|path| std::fs::read_to_string(path).unwrap().lines().next().unwrap().to_owned())
            .collect();
        reasons.sort();
        done.map(|_| (ids, reasons))
            .map_err(|error| error.to_string().lines().next().unwrap().to_owned())
    };
    let whole = run(1, 1 << 20, false);
    for (threads, chunk, is_stream) in [(1, 13, true), (3, 400, false), (2, 1000, true)] {
        assert_eq!(run(threads, chunk, is_stream), whole, "in chunks of {chunk}");
    }
    whole
}

fn batch(edit: impl Fn(usize, String) -> String) -> String {
    format!(
        "<Batch><Sender/>\n{}</Batch>",
        (1..=200).map(|id| edit(id, order(id))).collect::<String>()
    )
}

#[test]
fn invalid_records_are_set_aside_and_the_rest_go_on() {
    let (ids, reasons) = run(&batch(|id, order| match id {
        1 => order.replace("1.50", "x").replace("2027", "y"),
        90 => order.replace("'90'", "'17'"),
        200 => order.replace("<Total>1.50</Total>", ""),
        _ => order,
    }))
    .unwrap();
    assert_eq!(ids, (2..200).filter(|id| *id != 90).collect::<Vec<_>>());
    let starts = [
        "in:201:47: record 200: /Batch/Order: found the end",
        "in:2:15: record 1: /Batch/Order/Date: found \"y-01-02\"",
        "in:91:1: record 90: /Batch/Order: found \"17\" again",
    ];
    assert!(
        reasons.len() == 3
            && reasons.iter().zip(starts).all(|(reason, start)| reason.starts_with(start)),
        "{reasons:#?}"
    );
}

#[test]
fn a_fault_outside_the_records_fails_the_input() {
    let at = |place: usize, text: &'static str| {
        batch(move |id, order| if id == place { order + text } else { order })
    };
    assert!(
        run(&at(100, "<Extra/>"))
            .unwrap_err()
            .starts_with("in:102:1: /Batch/Extra: found the element")
    );
    assert!(run(&at(200, "text")).unwrap_err().starts_with("in:202:1: /Batch: found text"));
    let dangling =
        batch(|id, order| if id == 5 { order.replace("id=", "follows='999' id=") } else { order });
    assert!(run(&dangling).unwrap_err().starts_with("in:6:1: /Batch/Order: found \"999\""));
}

#[test]
fn a_session_validates_pushed_bytes_and_recovers() {
    let (mut session, good) = (router().session(), batch(|_, order| order));
    for (document, expected) in
        [(good.replace("'150'", "'x'"), Some(ErrorKind::Invalid)), (good, None)]
    {
        let mut count = 0;
        let mut each = |_: xsluice::Record<'_>| {
            count += 1;
            Ok(())
        };
        let pushed =
            document.as_bytes().chunks(11).try_for_each(|piece| session.push(piece, &mut each));
        assert_eq!(
            pushed.and_then(|()| session.finish(&mut each)).err().map(|error| error.kind()),
            expected
        );
        assert_eq!(count, if expected.is_some() { 149 } else { 200 });
    }
}

#[test]
fn the_documents_in_an_envelope_are_validated_though_its_wildcard_skips_them() {
    let schema = super::schema(
        "<xs:element name='n' type='xs:int'/><xs:element name='Envelope'>
           <xs:annotation><xs:appinfo><recordInfo xmlns='http://schemas.microsoft.com/BizTalk/2003' body_xpath='/*'/></xs:appinfo></xs:annotation>
           <xs:complexType><xs:sequence><xs:any processContents='skip' maxOccurs='unbounded'/></xs:sequence></xs:complexType>
         </xs:element>",
    );
    let document = "<Envelope><n>1</n><n>x</n></Envelope>";
    assert_eq!(super::faults(&schema, document), [""; 0]);
    let mut session = Router::builder().records("/*/*").validate(schema).build().unwrap().session();
    assert!(
        session
            .route(document.as_bytes(), |_| Ok(()))
            .unwrap_err()
            .message()
            .starts_with("record 2: /Envelope/n")
    );
}
