use xsluice::component::*;
use xsluice::{Error, ErrorKind, Router};

use super::{Custom, message, shipping, text};

const MIXED: &str = "<m:Sack xmlns:m='urn:example:manifests' xmlns='urn:example:parcels'>
<Letter id='1'/>
<Parcel id='2'><Weight>heavy</Weight></Parcel>
<Crate/>
<Letter id='4'/>
</m:Sack>";

fn fused() -> ReceivePipelineBuilder {
    let router = Router::builder().schema(shipping()).validate(shipping());
    ReceivePipeline::builder().disassemble(router.build().unwrap())
}

fn staged() -> ReceivePipelineBuilder {
    let router = Router::builder().schema(shipping()).build().unwrap();
    ReceivePipeline::builder().disassemble(router).validate(Validator::new(shipping()).unwrap())
}

fn number(message: &Message) -> &str {
    message.property("BTS.InterchangeSequenceNumber").unwrap()
}

#[test]
fn pass_through_reads_nothing() {
    let unread = Message::new("in", Content::from_writer(|_| panic!()));
    let received = ReceivePipeline::pass_through().receive_all(unread.clone()).unwrap();
    assert_eq!(number(&received.documents[0]), "1");
    assert_eq!(received.documents[0].property("BTS.MessageType"), None);
    assert_eq!(SendPipeline::pass_through().send_batch([unread.clone(), unread]).unwrap().len(), 2);
}

#[test]
fn the_xml_pipeline_unwraps_and_promotes() {
    let manifest = Message::new("manifest.xml", Content::from_file("corpus/schemas/manifest.xml"));
    let manifest = manifest.with_written("Port", "in").with_promoted("BTS.MessageType", "stale");
    let all = ReceivePipeline::xml(shipping()).unwrap().receive_all(manifest).unwrap().documents;
    let ids: Vec<_> = all.iter().map(|own| own.property("ParcelId").unwrap()).collect();
    assert_eq!(ids, ["1", "2", "3", "4", "5", "6"]);
    let third = &all[2];
    assert_eq!((third.name(), number(third)), ("manifest.xml#3", "3"));
    assert_eq!(third.property("BTS.MessageType"), Some("urn:example:parcels#Parcel"));
    assert_eq!((third.property("Depot"), third.is_promoted("Depot")), (Some("Leeds"), true));
    assert_eq!((third.property("To.City"), third.is_promoted("To.City")), (Some("York"), false));
    assert_eq!((third.property("Port"), third.is_promoted("Port")), (Some("in"), false));
    assert!(text(third).starts_with("<Parcel xmlns"));
    super::one(&Validator::new(shipping()).unwrap(), third.clone());
}

#[test]
fn a_document_comes_out_as_utf8_without_a_declaration() {
    let pipeline = ReceivePipeline::from(Router::builder().build().unwrap());
    let declared = message(b"<?xml version='1.0' encoding='ISO-8859-1'?>\n<?p?><a>\xE9</a>");
    let misdeclared = message(b"<?xml version='1.0' encoding='UTF-8'?><?p?><a>\xE9</a>");
    let misdeclared = misdeclared.with_body(misdeclared.body().with_charset("latin1"));
    let wide: Vec<_> = "\u{FEFF}<?p?><a>é</a>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = Some("ISO-8859-1");
    for (input, source) in [(declared, latin), (misdeclared, latin), (message(wide), None)] {
        let document = pipeline.receive_all(input).unwrap().documents.remove(0);
        assert_eq!(text(&document), "<?p?><a>é</a>");
        assert_eq!(document.property("XMLNORM.SourceCharset"), source);
    }
    let unknown = message("<a/>");
    let unknown = unknown.with_body(unknown.body().with_charset("klingon"));
    assert_eq!(pipeline.receive_all(unknown).unwrap_err().kind(), ErrorKind::Encoding);
}

#[test]
fn a_standard_interchange_fails_whole() {
    let error = fused().build().receive_all(message(MIXED)).unwrap_err();
    assert_eq!((error.kind(), error.place().unwrap().line), (ErrorKind::Invalid, 3));
    assert!(staged().build().receive_all(message(MIXED)).is_err());
}

#[test]
fn a_recoverable_interchange_suspends_bad_documents_singly() {
    for builder in [fused(), staged()] {
        let received = builder.recoverable(true).build().receive_all(message(MIXED)).unwrap();
        assert_eq!(received.documents.iter().map(number).collect::<Vec<_>>(), ["1", "4"]);
        let [(invalid, why), (unknown, reason)] = &received.suspended[..] else { panic!() };
        assert!(text(invalid).contains("heavy") && why.kind() == ErrorKind::Invalid, "{why}");
        assert!(number(unknown) == "3" && reason.message().contains("Crate"), "{reason}");
        assert_eq!(reason.place().unwrap().line, 4);
    }
}

#[test]
fn malformed_xml_and_an_unknown_party_sink_a_recoverable_interchange() {
    let cut = message(&MIXED[..MIXED.len() - 3]);
    let error = fused().recoverable(true).build().receive_all(cut).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed);
    let parties = ResolveParty::by("ParcelId", [("1", "North")]).unwrap();
    let pipeline = fused().recoverable(true).resolve_party(parties).build();
    let error = pipeline.receive_all(message(MIXED)).unwrap_err();
    assert_eq!(error.message(), "in.xml#4: its `ParcelId`, \"4\", is no party's");
}

#[test]
fn the_callers_error_is_never_a_suspension() {
    let refuse = |received: Received<'_>| match received {
        Received::Document(_) => Err(Error::new(ErrorKind::Record, "no room")),
        Received::Suspended(..) => Ok(()),
    };
    let error = staged().recoverable(true).build().receive(message(MIXED), refuse).unwrap_err();
    assert_eq!(error.message(), "no room");
}

#[test]
fn routes_see_the_context_and_a_routing_failure_is_recoverable() {
    let router = Router::builder().records("/a/b").field("n", ".").property("port");
    let router = router.route("yes", "port == 'in' and n > 1").build().unwrap();
    let pipeline = ReceivePipeline::builder().disassemble(router).recoverable(true).build();
    let batch = message("<a><b>2</b><b>1</b></a>");
    let mut seen = Vec::new();
    let received = pipeline.receive(batch.with_promoted("port", "in"), |received| {
        seen.push(match received {
            Received::Document(own) => own.record().unwrap().destinations().collect(),
            Received::Suspended(own, _) => text(&own),
        });
        Ok(())
    });
    received.unwrap();
    assert_eq!(seen, ["yes", "<b>1</b>"]);
    assert_eq!(pipeline.receive_all(batch.with_written("port", "in")).unwrap().suspended.len(), 2);
}

struct Lines;

impl Component for Lines {
    fn probe(&self, opening: &[u8], _: &Message) -> bool {
        opening.starts_with(b"#")
    }

    fn process(&self, message: Message, out: Out<'_>) -> xsluice::Result<()> {
        let line = |line: &str| message.with_content(Content::from_bytes(line));
        text(&message).lines().skip(1).map(line).try_for_each(out)
    }
}

#[test]
fn the_first_disassembler_that_recognises_a_message_gets_it() {
    let router = Router::builder().records("/a/b").build().unwrap();
    let pipeline =
        ReceivePipeline::builder().disassemble(router.clone()).disassemble(Lines).build();
    let texts = |pipeline: &ReceivePipeline, input: &str| -> Vec<_> {
        pipeline.receive_all(message(input)).unwrap().documents.iter().map(text).collect()
    };
    assert_eq!(texts(&pipeline, "\u{FEFF} <a><b/></a>"), ["<b/>"]);
    assert_eq!(texts(&pipeline, "#\nx\ny"), ["x", "y"]);
    assert!(texts(&pipeline, "#").is_empty());
    for (input, said) in [
        (&b"{\"a\": 1}"[..], "begins with \"{\"a\": 1}\""),
        (b"\x89PNG\r\n", "begins with the bytes 89 50 4E 47 0D 0A"),
        (b"", "is empty"),
    ] {
        let error = pipeline.receive_all(message(input)).unwrap_err();
        assert_eq!(error.message(), format!("in.xml: no component recognises it, and it {said}"));
    }
    let both =
        ReceivePipeline::builder().disassemble(Stage::all().with(Lines).with(router)).build();
    assert_eq!(texts(&both, "#\n<a><b>1</b></a>\n<a><b>2</b></a>"), ["<b>1</b>", "<b>2</b>"]);
}

#[test]
fn documents_are_numbered_across_decoded_messages_and_threads() {
    let batch =
        format!("<a>{}</a>", "<b>0123456789012345678901234567890123456789</b>".repeat(40_000));
    let pipeline = ReceivePipeline::builder()
        .decode(Custom(|own: Message| Ok(vec![own.clone(), own])))
        .disassemble(Router::builder().records("/a/b").build().unwrap());
    let mut numbers = Vec::new();
    let received = pipeline.threads(3).build().receive(message(batch), |received| {
        let Received::Document(document) = received else { panic!() };
        numbers.push(document.number());
        Ok(())
    });
    received.unwrap();
    assert!(numbers.into_iter().eq(1..=80_000));
}
