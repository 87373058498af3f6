use xsluice::component::*;
use xsluice::{ErrorKind, Result, Schema};

use super::{failure, message, one, shipping, text};

fn bare(assembler: XmlAssembler) -> XmlAssembler {
    assembler.declaration(false).byte_order_mark(false)
}

fn shipper() -> XmlAssembler {
    bare(XmlAssembler::with_schema(shipping()).unwrap())
}

fn batch(assembler: XmlAssembler, all: impl IntoIterator<Item = Message>) -> Result<Vec<Message>> {
    SendPipeline::builder().assemble(assembler).build().send_batch(all)
}

#[test]
fn the_default_is_utf8_with_a_mark_and_a_declaration() {
    let sent = SendPipeline::xml().send(message("<?xml version='1.0'?><a>é</a>")).unwrap();
    assert_eq!(text(&sent[0]), "\u{FEFF}<?xml version=\"1.0\" encoding=\"UTF-8\"?><a>é</a>");
}

#[test]
fn the_encoding_is_the_contexts_then_the_assemblers_then_the_sources() {
    let bytes = |assembler: &XmlAssembler, own: &Message| {
        one(assembler, own.clone()).content().to_vec().unwrap()
    };
    let (plain, source) = (bare(XmlAssembler::new()), message("<a b='€'>é</a>"));
    let source = source.with_written("XMLNORM.SourceCharset", "windows-1252");
    let latin = plain.clone().encoding("ISO-8859-1").unwrap();
    assert_eq!(bytes(&plain, &source), b"<a b=\"\x80\">\xE9</a>");
    assert_eq!(bytes(&latin, &source), b"<a b=\"&#8364;\">\xE9</a>");
    let target = source.with_written("XMLNORM.TargetCharset", "us-ascii");
    assert_eq!(bytes(&latin, &target), b"<a b=\"&#8364;\">&#233;</a>");
    let unknown = source.with_written("XMLNORM.TargetCharset", "klingon");
    assert_eq!(failure(&plain, unknown).kind(), ErrorKind::Record);

    for label in ["UTF-16", "UTF-16LE", "UTF-16BE", "Shift_JIS", "ISO-2022-JP"] {
        let sent = one(&XmlAssembler::new().encoding(label).unwrap(), message("<a>日本¥é😀</a>"));
        let sent = sent.content().to_vec().unwrap();
        xsluice::check(&sent).unwrap();
        assert_eq!(text(&one(&plain, message(sent))), "<a>日本¥é😀</a>", "{label}");
    }
}

#[test]
fn a_character_that_can_have_no_reference_is_an_error() {
    let ascii = XmlAssembler::new().encoding("US-ASCII").unwrap();
    for (inner, place) in [
        ("<é/>", "an element's name"),
        ("<b é=''/>", "an attribute's name"),
        ("<b><!--é--></b>", "a comment"),
        ("<b><?p é?></b>", "a processing instruction"),
    ] {
        let error = failure(&ascii, message(format!("<a>\n{inner}</a>")));
        assert_eq!(error.message(), format!("{place} holds U+00E9, which US-ASCII cannot carry"));
        assert_eq!(error.place().map(|place| (&*place.name, place.line)), Some(("in.xml", 2)));
    }
    let far = format!("<a>{}<é/></a>", "<b/>\n".repeat(100_000));
    assert_eq!(failure(&ascii, message(far)).place().unwrap().line, 100_001);
    assert!(text(&one(&ascii, message("<a><![CDATA[é]]></a>"))).ends_with("<a>&#233;</a>"));
}

#[test]
fn demotion_fills_only_what_is_there_and_empty() {
    let demoted = |attributes: &str, inner: &str| {
        let start = r#"<Parcel xmlns="urn:example:parcels" xmlns:i="http://www.w3.org/2001/XMLSchema-instance""#;
        let parcel = message(format!("{start}{attributes}>{inner}</Parcel>"))
            .with_promoted("ParcelId", "7")
            .with_promoted("Fragile", "true")
            .with_promoted("Weight", "9")
            .with_written("Properties.Depot", "A&B")
            .with_written("To.City", "York");
        text(&one(&shipper(), parcel))[start.len()..].replace("</Parcel>", "")
    };
    assert_eq!(
        demoted(" id=''", "<Weight>1</Weight><Due/><Depot></Depot><Depot/><To><City/></To>"),
        r#" id="7"><Weight>1</Weight><Due/><Depot>A&amp;B</Depot><Depot/><To><City/></To>"#
    );
    assert_eq!(
        demoted(" id='1'", "<To><Weight/></To><Weight/><Depot i:nil='true'/>"),
        r#" id="1"><To><Weight/></To><Weight>9</Weight><Depot i:nil="true"/>"#
    );
    let letter =
        message("<Letter xmlns='urn:example:parcels' id=''/>").with_promoted("ParcelId", "\u{1}");
    let error = failure(&shipper(), letter);
    assert_eq!(error.message(), "the property `ParcelId` holds U+0001, which XML cannot carry");
}

fn parcel(id: &str) -> Message {
    let parcel = message("<Parcel xmlns='urn:example:parcels' id=''><Weight>1</Weight></Parcel>")
        .with_name(id);
    parcel
        .with_promoted("ParcelId", id)
        .with_promoted("Depot", "Hull")
        .with_promoted("Service", "air")
}

#[test]
fn a_batch_in_nested_envelopes_is_valid_and_comes_apart_again() {
    let assembler =
        shipper().envelope("urn:example:manifests#Manifest").unwrap().envelope("Sack").unwrap();
    let scan = Part::new("scan", Content::from_bytes("x"));
    let sent = batch(assembler.clone(), [parcel("1"), parcel("2").with_part(scan)]).unwrap();
    let [manifest] = &sent[..] else { panic!() };
    assert_eq!(manifest.property("BTS.MessageType"), Some("urn:example:manifests#Manifest"));
    assert_eq!((manifest.property("ParcelId"), manifest.parts().len()), (None, 2));
    one(&Validator::new(shipping()).unwrap(), manifest.clone());
    let received = ReceivePipeline::xml(shipping()).unwrap().receive_all(message(text(manifest)));
    let values = |own: &Message| {
        ["ParcelId", "Depot", "Service"].map(|name| own.property(name).unwrap()).join(" ")
    };
    assert_eq!(
        received.unwrap().documents.iter().map(values).collect::<Vec<_>>(),
        ["1 Hull air", "2 Hull air"]
    );
    assert!(batch(assembler, []).unwrap().is_empty());
    assert_eq!(batch(shipper(), [parcel("1"), parcel("2")]).unwrap().len(), 2);
}

#[test]
fn an_envelope_takes_no_value_that_its_messages_dispute() {
    let parcels = [parcel("1"), parcel("2").with_promoted("Depot", "York")];
    let error = batch(shipper().envelope("Manifest").unwrap(), parcels).unwrap_err();
    assert_eq!(
        error.message(),
        "a batch has one `Depot`, but it is \"Hull\" in 1 and \"York\" in 2"
    );
    let error = shipper().envelope("Parcel").err().unwrap();
    assert!(error.help().unwrap().contains("`urn:example:manifests#Sack`"), "{error}");
}

fn envelope(particles: &str) -> XmlAssembler {
    let text = format!(
        r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:b="http://schemas.microsoft.com/BizTalk/2003" targetNamespace="u" xmlns:u="u">
        <xs:annotation><xs:appinfo><b:schemaInfo is_envelope="yes"/></xs:appinfo></xs:annotation>
        <xs:element name="E"><xs:annotation><xs:appinfo>
          <b:recordInfo body_xpath="/*[local-name()='E']/*[local-name()='Body']"/>
        </xs:appinfo></xs:annotation><xs:complexType><xs:sequence>{particles}</xs:sequence>
        <xs:attribute name="v" use="required" fixed="2"/></xs:complexType></xs:element></xs:schema>"#
    );
    let schema = Schema::from_bytes("e.xsd", text.as_bytes()).unwrap();
    bare(XmlAssembler::with_schema(schema).unwrap()).envelope("E").unwrap()
}

#[test]
fn an_envelope_has_what_its_schema_requires() {
    let particles = r#"<xs:element name="Skip" minOccurs="0"/><xs:element name="Head" type="xs:string"/>
        <xs:choice><xs:element name="Fault"/><xs:element name="Body"/></xs:choice>
        <xs:element name="End" type="xs:int" default="0"/>"#;
    let expected = r#"<ns0:E xmlns:ns0="u" v="2"><Head/><Body><a/></Body><End>0</End></ns0:E>"#;
    assert_eq!(text(&one(&envelope(particles), message("<a/>"))), expected);
    for (particles, said) in [
        (
            r#"<xs:element name="Body"/><xs:element name="N" type="xs:int"/>"#,
            "needs a value for /E/N",
        ),
        (r#"<xs:element name="Other"/>"#, "the body_xpath leads to no element"),
        (r#"<xs:element name="Body"/><xs:element ref="u:E"/>"#, "requires too many elements"),
    ] {
        let error = failure(&envelope(particles), message("<a/>"));
        assert!(error.message().contains(said), "{error}");
    }
}

#[test]
fn a_part_that_a_batch_shares_is_sent_once() {
    let scan = || Part::new("scan", Content::from_bytes("x"));
    let shared = scan();
    let parcels = [shared.clone(), shared, scan()].map(|part| parcel("1").with_part(part));
    let sent = batch(shipper().envelope("Manifest").unwrap(), parcels).unwrap();
    assert_eq!(sent[0].parts().len(), 3);
}

#[test]
fn demotion_fills_no_node_that_the_path_passes_over() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy("corpus/schemas/shipping/Properties.xsd", folder.path().join("p.xsd")).unwrap();
    for (path, expected) in [
        ("/O/P[2]/I", "<P><I/></P><P><I>7</I><I/></P>"),
        ("/O/P[position()=2]/I[1]", "<P><I/></P><P><I>7</I><I/></P>"),
        ("/O/P/I[2]", "<P><I/></P><P><I/><I>7</I></P>"),
        ("/O/P[@role='buyer']/I", "<P><I/></P><P><I/><I/></P>"),
    ] {
        let schema = format!(
            r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:b="http://schemas.microsoft.com/BizTalk/2003" xmlns:p="urn:example:properties">
            <xs:element name="O"><xs:annotation><xs:appinfo>
              <b:properties><b:property name="p:ParcelId" xpath="{path}"/></b:properties>
            </xs:appinfo></xs:annotation></xs:element></xs:schema>"#
        );
        std::fs::write(folder.path().join("o.xsd"), schema).unwrap();
        let assembler = XmlAssembler::with_schema(Schema::from_files([folder.path()]).unwrap());
        let order = message("<O><P><I/></P><P><I/><I/></P></O>").with_promoted("ParcelId", "7");
        let demoted = text(&one(&bare(assembler.unwrap()), order));
        assert_eq!(demoted, format!("<O>{expected}</O>"), "{path}");
    }
}
