//! The MIME decoder and encoder.

use xsluice::Result;
use xsluice::component::{Component, Content, Message, MimeDecoder, MimeEncoder, Part};

const RELATED: &str = "MIME-Version: 1.0
Content-Type: Multipart/Related; start=\"<root@x>\";
\tboundary=\"b\"

preamble
--b
Content-Type: multipart/mixed; boundary=bb

--bb
Content-Type: application/pdf; name=\"=?ISO-8859-1?Q?R=E9sum=E9.pdf?=\"
Content-Transfer-Encoding: BASE64

aGVs
bG8=
--bb\x20
Content-Disposition: attachment; filename*0*=utf-8''%E2%82%AC; filename*1=\".txt\"
Content-Transfer-Encoding: quoted-printable

a=3Db =
c = d\x20
--bb--
--b
Content-Type: text/xml; charset=utf-8
Content-ID: <root@x>

<a>--b--</a>
--b--
epilogue";

fn through(component: &dyn Component, message: Message) -> Result<Message> {
    let mut result = None;
    component.process(message, &mut |message| {
        result = Some(message);
        Ok(())
    })?;
    Ok(result.unwrap())
}

fn message(bytes: impl Into<Vec<u8>>) -> Message {
    Message::new("in", Content::from_bytes(bytes))
}

fn decode(bytes: impl Into<Vec<u8>>) -> Result<Message> {
    through(&MimeDecoder::new(), message(bytes))
}

fn summary(message: &Message) -> Vec<(&str, Option<&str>, Vec<u8>)> {
    let parts = message.parts().iter();
    parts.map(|part| (part.name(), part.content_type(), part.content().to_vec().unwrap())).collect()
}

#[test]
fn nested_parts_are_decoded_and_start_picks_the_body() {
    for text in [RELATED.to_owned(), RELATED.replace('\n', "\r\n")] {
        assert!(MimeDecoder::new().probe(text.as_bytes(), &message("")));
        let decoded = decode(text).unwrap();
        let expected = [
            ("body", Some("text/xml"), b"<a>--b--</a>".to_vec()),
            ("Résumé.pdf", Some("application/pdf"), b"hello".to_vec()),
            ("€.txt", None, b"a=b c = d".to_vec()),
        ];
        assert_eq!(summary(&decoded), expected);
        assert_eq!(decoded.body().charset(), Some("utf-8"));
        assert_eq!(decoded.property("MIME.ContentID:body"), Some("root@x"));
    }
    assert!(!MimeDecoder::new().probe(b"<a:b/>\n", &message("")));
}

#[test]
fn the_boundary_may_come_from_the_transport() {
    let bare = message("--b\r\nContent-Disposition: form-data; name=f\r\n\r\nx\r\n--b--");
    for content_type in ["multipart/form-data; boundary=b", "multipart/form-data"] {
        let typed = bare.with_body(bare.body().with_content_type(content_type));
        let decoded = through(&MimeDecoder::new(), typed).unwrap();
        assert_eq!(summary(&decoded), [("f", None, b"x".to_vec())]);
    }
}

#[test]
fn a_message_cut_short_anywhere_is_an_error() {
    for length in 0..RELATED.len() - "\nepilogue".len() {
        assert!(decode(&RELATED[..length]).unwrap_err().blames_input(), "at {length}");
    }
    let error = decode(&RELATED[..RELATED.find("</a>").unwrap()]).unwrap_err();
    assert_eq!(error.message(), "in: part 2: the message ends before the line `--b--`");
}

#[test]
fn bad_parts_are_named() {
    for (from, to, expected) in [
        ("aGVs", "aG!s", "in: part 1.1: the base64 has a stray `!`"),
        ("BASE64", "uue", "in: part 1.1: `uue` is no known transfer encoding"),
        ("Content-ID: <root@x>", "oops", "in: part 2: expected a MIME header, not `oops`"),
        ("ID: <root", "ID: <z", "in: no part has the `Content-ID` <root@x>, which `start` names"),
        ("boundary=\"b\"", "boundary=c", "in: the boundary `--c` is nowhere in the message"),
    ] {
        assert_eq!(decode(RELATED.replace(from, to)).unwrap_err().message(), expected);
    }
}

#[test]
fn parts_of_any_size_and_name_come_back() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut original = message("<a/>\r");
    original = original.with_body(original.body().with_content_type("text/xml"));
    let long = "é long name ".repeat(20) + ".bin";
    for (name, size) in [("a \"b\";.txt", 0), (&*long, 700_001), ("日本.bin", 57), ("z", 300_000)]
    {
        let bytes: Vec<_> = (0..size).map(|_| random.u8(..)).collect();
        let part = Part::new(name, Content::from_bytes(bytes)).with_content_type("image/png");
        original = original.with_part(part).with_written("MIME.ContentID:z", "z@x");
    }
    let plain = MimeEncoder::new();
    for encoder in [plain.clone(), plain.clone().binary(), plain.related().without_headers()] {
        let encoded = through(&encoder, original.clone()).unwrap();
        let encoded = encoded.without_property("MIME.ContentID:z");
        let decoded = through(&MimeDecoder::new(), encoded).unwrap();
        assert!(summary(&decoded) == summary(&original), "{decoded:?}");
        assert_eq!(decoded.property("MIME.ContentID:z"), Some("z@x"));
    }
}

#[test]
fn header_values_stay_text() {
    let part =
        Part::new("a\r\nX-Other: 1", Content::from_bytes("x")).with_charset("u\r\nX-Other: 2");
    let encoded = through(&MimeEncoder::new(), message("").with_part(part.clone())).unwrap();
    let text = String::from_utf8(encoded.content().to_vec().unwrap()).unwrap();
    assert!(!text.contains("\nX-Other"), "{text}");
    let typed = message("").with_part(part.with_content_type("text/plain\r\nX-Other: 3"));
    let error = through(&MimeEncoder::new(), typed).unwrap_err();
    assert!(error.message().ends_with("is not a valid content type"), "{error}");
}

#[test]
fn parts_of_one_name_keep_their_own_ids() {
    let part = |id| format!("--b\nContent-Type: image/png; name=a.png\n{id}\nx\n");
    let parts = ["", "Content-ID: <two>\n", "Content-ID: <three>\n"].map(part).concat();
    let decoded = decode(format!("Content-Type: multipart/mixed; boundary=b\n\n{parts}--b--"));
    let encoded = through(&MimeEncoder::new(), decoded.unwrap()).unwrap();
    let again = decode(encoded.content().to_vec().unwrap()).unwrap();
    let ids = ["", "2", "3"].map(|n| again.property(&format!("MIME.ContentID{n}:a.png")));
    assert_eq!(ids, [None, Some("two"), Some("three")]);
}

#[test]
fn the_last_line_end_does_not_change_the_last_part() {
    for (inner, content) in [("\r\n", "x"), ("\n", "x\r")] {
        let lines = ["Content-Type: multipart/mixed; boundary=b", "", "--b", "", content, "--b--"];
        for last in ["", "\n", "\r\n"] {
            let decoded = decode(lines.join(inner) + last).unwrap();
            assert_eq!(decoded.content().to_vec().unwrap(), content.as_bytes(), "{last:?}");
        }
    }
}

#[test]
fn names_that_look_like_syntax_come_back() {
    let names = [
        "a\\",
        "a\\\"b",
        " a ",
        "50%41",
        "a'b'é",
        "(a)",
        "a\tb",
        "=?utf-8?q?x?=",
        "=?utf-8?q?a?= é, and some more.txt",
    ];
    let back = names.map(|name| {
        let original = message("").with_part(Part::new(name, Content::from_bytes("x")));
        let encoded = through(&MimeEncoder::new(), original).unwrap();
        through(&MimeDecoder::new(), encoded).unwrap().parts()[1].name().to_owned()
    });
    assert_eq!(back, names);
}
