use std::io::Write;

use xsluice::ErrorKind;
use xsluice::component::*;

use super::{all, failure, message, one, shipping, text};

fn compressors() -> [Compress; 5] {
    [Compress::gzip(), Compress::zstd(), Compress::bzip2(), Compress::xz(), Compress::zip("a.bin")]
}

#[test]
fn what_is_compressed_decompresses() {
    let large: Vec<u8> = (0..600_000u32).map(|n| (n % 251) as u8).collect();
    for compress in compressors() {
        for bytes in [&b""[..], b"abc", &large[..512 << 10], &large] {
            let packed = one(&compress, message(bytes));
            assert_ne!(packed.content().to_vec().unwrap(), bytes);
            assert!(one(&Decompress::new(), packed).content().to_vec().unwrap() == bytes);
        }
    }
    assert_eq!(text(&one(&Decompress::new(), message("plain"))), "plain");
}

#[test]
fn damage_to_a_container_is_the_messages_fault() {
    for compress in compressors() {
        let packed = one(&compress, message("abc".repeat(99))).content().to_vec().unwrap();
        let error = failure(&Decompress::new(), message(&packed[..packed.len() - 7]));
        assert!(error.kind() == ErrorKind::Malformed, "{compress:?}: {error}");
        assert!(error.message().starts_with("in.xml: "), "{error}");
    }
}

#[test]
fn an_archive_yields_each_of_its_files() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let inner = one(&Compress::zip("c.txt"), message("3")).content().to_vec().unwrap();
    for (name, bytes) in [("a.xml", &b"1"[..]), ("d/b.csv", b"2"), ("inner.zip", &inner)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    let archive = message(zip.finish().unwrap().into_inner()).with_name("in.zip");
    let listed = |decompress: Decompress| -> Vec<_> {
        let files = all(&decompress, archive.clone()).unwrap();
        files.iter().map(|own| format!("{} {}", own.name(), text(own))).collect()
    };
    let everything = ["in.zip/a.xml 1", "in.zip/d/b.csv 2", "in.zip/inner.zip/c.txt 3"];
    assert_eq!(listed(Decompress::new()), everything);
    assert_eq!(listed(Decompress::only(&["*.csv", "*.txt"]).unwrap()), everything[1..]);
    let nested = (0..9).fold(message("x"), |own, _| one(&Compress::zip("a"), own));
    assert_eq!(failure(&Decompress::new(), nested).kind(), ErrorKind::Limit);
}

#[test]
fn renaming_keeps_the_meaning_of_all_else() {
    let new = Rename::new;
    for (rename, input, expected) in [
        (
            new().root("b"),
            "<?p q?><a n='&lt;'><!--c--><?e?><a><![CDATA[<]]></a></a>",
            r#"<?p q?><b n="&lt;"><!--c--><?e?><a>&lt;</a></b>"#,
        ),
        (
            new().root("b"),
            "<!DOCTYPE a [<!ENTITY e 'x'>]><p:a xmlns:p='u'>&e;</p:a>",
            r#"<p:b xmlns:p="u">x</p:b>"#,
        ),
        (
            new().namespace("u", "v"),
            "<a xmlns='u' xmlns:p='u' p:n='1'><b xmlns=''/></a>",
            r#"<a xmlns:p="v" xmlns="v" p:n="1"><b xmlns=""/></a>"#,
        ),
        (
            new().namespace("u", ""),
            "<p:a xmlns:p='u' xmlns='w' p:n='1'><b><p:c/></b></p:a>",
            r#"<a n="1"><b xmlns="w"><c xmlns=""/></b></a>"#,
        ),
        (
            new().namespace("", "v"),
            "<p:a xmlns:p='u' n='1'><b><c/></b><b/></p:a>",
            r#"<p:a xmlns:p="u" n="1"><b xmlns="v"><c/></b><b xmlns="v"/></p:a>"#,
        ),
        (
            new().root_namespace("v"),
            "<a xmlns:ns0='u'><b/></a>",
            r#"<ns1:a xmlns:ns1="v" xmlns:ns0="u"><b/></ns1:a>"#,
        ),
        (new().root_namespace(""), "<a xmlns='u'><b/></a>", r#"<a><b xmlns="u"/></a>"#),
        (
            new().namespace("u", "v").namespace("v", "u"),
            "<a xmlns='u'><b xmlns='v'/></a>",
            r#"<a xmlns="v"><b xmlns="u"/></a>"#,
        ),
    ] {
        assert_eq!(text(&one(&rename, message(input))), expected);
    }
    let typed =
        "<p:a xmlns:p='u' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:type='p:T'/>";
    let moved =
        one(&new().namespace("u", ""), message(typed).with_promoted("BTS.MessageType", "u#a"));
    assert!(text(&moved).ends_with(r#"i:type="T"/>"#));
    assert_eq!(moved.property("BTS.MessageType"), Some("a"));
}

#[test]
fn renaming_refuses_what_would_not_be_xml() {
    for rename in [Rename::new().root("a b"), Rename::new().root("p:a"), Rename::new().root("")] {
        assert_eq!(failure(&rename, message("<a/>")).kind(), ErrorKind::Usage);
    }
    let clash = message("<a xmlns:p='u'>\n<b n='1' p:n='2'/></a>");
    let error = failure(&Rename::new().namespace("u", ""), clash);
    assert!(
        error.to_string().starts_with("in.xml:2:1: `b` would have two attributes `n`"),
        "{error}"
    );
    let error = failure(&Rename::new(), message("<a>\n</b>"));
    assert!(error.to_string().starts_with("in.xml:2:1: "), "{error}");
}

#[test]
fn paths_and_constants_are_promoted_or_written() {
    let paths = [("id", "/Order/@id"), ("total:decimal", "sum(Line)"), ("kept", "Missing")];
    let (promote, xml) =
        (Promote::paths(paths).unwrap(), "<Order id='7'><Line>1.5</Line><Line>2</Line></Order>");
    let order = one(&promote, message(xml).with_promoted("kept", "yes"));
    assert_eq!(
        ["id", "total", "kept"].map(|name| order.property(name).unwrap()),
        ["7", "3.5", "yes"]
    );
    assert!(order.is_promoted("id") && text(&order) == xml);
    assert!(!one(&promote.clone().written(), order.clone()).is_promoted("id"));
    let written = one(&SetProperty::written("id", "8"), order);
    assert_eq!((written.property("id"), written.is_promoted("id")), (Some("8"), false));
    assert!(one(&SetProperty::promoted("id", "9"), written).is_promoted("id"));

    assert_eq!(failure(&promote, message("<Order>")).kind(), ErrorKind::Malformed);
    assert_eq!(
        Promote::paths([("a", "b[")]).err().map(|error| error.kind()),
        Some(ErrorKind::Usage)
    );
}

#[test]
fn a_sender_is_resolved_by_the_table() {
    let parties = ResolveParty::by("from", [("1", "North"), ("2", "South")]).unwrap();
    let from = |sender| message("").with_written("from", sender);
    let party = |own: Message| own.property("BTS.SourcePartyID").unwrap().to_owned();
    assert_eq!(party(one(&parties, from(" 2\n"))), "South");
    assert_eq!(party(one(&parties.clone().otherwise("Guest"), from("3"))), "Guest");
    let error = failure(&parties, message(""));
    assert_eq!(error.message(), "in.xml: it has no `from` to know its party by");
    assert!(ResolveParty::by("from", [("1", "North"), ("1", "South")]).is_err());
}

#[test]
fn the_validator_gives_the_first_fault_with_its_place() {
    let validator = Validator::new(shipping()).unwrap();
    let parcel =
        "<Parcel xmlns='urn:example:parcels' id='1'>\n<Weight>x</Weight>\n<Due>y</Due></Parcel>";
    let error = failure(&validator, message(parcel));
    assert_eq!(
        (&*error.violation().unwrap().path, error.place().unwrap().line),
        ("/Parcel/Weight", 2)
    );
    assert_eq!(failure(&validator, message("<Other/>")).kind(), ErrorKind::Invalid);
    assert_eq!(failure(&validator, message("")).kind(), ErrorKind::Malformed);
}
