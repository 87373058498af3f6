//! DTDs, entities, and documents that follow one another.

use std::num::NonZero;

use xsluice::{Error, ErrorKind, Input, Packing, Record, Router, RouterBuilder};

/// Each record's values and its text as a document.
type Records = Vec<(Vec<Option<String>>, String)>;

fn keep(records: &mut Records) -> impl FnMut(Record<'_>) -> xsluice::Result<()> + Send {
    |record| {
        let mut document = Vec::new();
        record.write_document(&mut document)?;
        let values = record.values().map(|value| value.map(str::to_owned)).collect();
        records.push((values, String::from_utf8(document).unwrap()));
        Ok(())
    }
}

/// Routes `xml` whole, pushed, and in small chunks on several threads, which must all agree.
fn route(router: RouterBuilder, xml: &str) -> Result<Records, Error> {
    let router = router.build().unwrap();
    let summary = |outcome: &Result<Records, Error>| match outcome {
        Ok(records) => Ok(records.clone()),
        Err(error) => {
            Err((error.message().to_owned(), error.place().map(|place| (place.line, place.column))))
        }
    };
    let (mut session, mut records) = (router.session(), Records::new());
    let whole = session.route(xml.as_bytes(), keep(&mut records)).map(|()| records);

    let mut records = Records::new();
    let pushed =
        xml.as_bytes().chunks(1).try_for_each(|byte| session.push(byte, keep(&mut records)));
    let pushed = pushed.and_then(|()| session.finish(keep(&mut records))).map(|()| records);
    assert_eq!(summary(&pushed), summary(&whole));

    for size in [7, 300] {
        let mut records = Records::new();
        let job = router
            .job([Input::reader("input", xml.as_bytes())])
            .threads(3)
            .chunk_size(NonZero::new(size).unwrap());
        let chunked = job.for_each(keep(&mut records)).map(|_| records);
        assert_eq!(summary(&chunked), summary(&whole), "in chunks of {size}");
    }
    whole
}

fn value(path: &str, xml: &str) -> String {
    route(Router::builder().field("value", path), xml).unwrap().remove(0).0.remove(0).unwrap()
}

fn fault(xml: &str) -> Error {
    route(Router::builder(), xml).unwrap_err()
}

fn element(document: &str) -> &str {
    document.split_once("?>\n").unwrap().1.trim_end()
}

#[test]
fn entities_and_defaults_are_applied() {
    for (subset, root, path, expected) in [
        ("<!ENTITY a 'x&b;'><!ENTITY b 'y'><!ENTITY b 'z'>", "<r>&a;&amp;&a;</r>", ".", "xy&xy"),
        ("<!ENTITY a '&#38;#60;&#13;\r\n'>", "<r>&a;</r>", ".", "<\r\n"),
        ("<!ENTITY a '&#13;&#10;&#38;#10;'>", "<r v='&a;'/>", "@v", "  \n"),
        ("<!ENTITY a '<i>1</i><i>2</i>'>", "<r>&a;<i>3</i>&a;</r>", "sum(i | .//i)", "9"),
        ("<!ENTITY a '<i>1</i><j>2</j>'>", "<r>&a;</r>", "j | i", "1"),
        ("<!ENTITY a 'b<!---->c'>", "<r>a&a;d</r>", "text()[2]", "cd"),
        ("<!ENTITY % p '<!ENTITY a \"late\">'>%p;", "<r>&a;</r>", ".", "late"),
        ("<!ATTLIST r v CDATA 'd' w CDATA 'e'>", "<r w='given'/>", "concat(@v, @w)", "dgiven"),
        ("<!ATTLIST r v NMTOKENS #IMPLIED>", "<r v=' a \n b '/>", "@v", "a b"),
        ("<!ATTLIST r xmlns CDATA #FIXED 'urn:d'>", "<r/>", "namespace-uri()", "urn:d"),
        (
            "<!ATTLIST i a CDATA '1' b CDATA '1' c CDATA '1' d CDATA '1' e CDATA '1'>",
            "<r><i/><i/></r>",
            "count(.//@*)",
            "10",
        ),
        (
            "<!ENTITY % p SYSTEM 'unread'>%p;<!ATTLIST r v CDATA 'skipped'>",
            "<r/>",
            "count(@v)",
            "0",
        ),
    ] {
        assert_eq!(value(path, &format!("<!DOCTYPE r [{subset}]>{root}")), expected, "{subset}");
    }
}

#[test]
fn faults_in_entities_are_placed_at_the_reference() {
    for (subset, content, message) in [
        ("", "&a;", "`&a;` is not declared"),
        ("<!ENTITY a '&b;'><!ENTITY b '&a;'>", "&a;", "refers to itself"),
        ("<!ENTITY a '<i>'>", "&a;</i>", "in the entity `a`: the element `i` is not closed"),
        ("<!ENTITY a '</r><r>'>", "&a;", "has no start tag"),
        ("<!ENTITY a '<!--'>", "&a;-->", "unfinished"),
        ("<!ENTITY a SYSTEM 'secret.txt'>", "&a;", "nothing that a document names is opened"),
    ] {
        let error = fault(&format!("<!DOCTYPE r [{subset}]>\n<r>{content}</r>"));
        assert!(error.message().contains(message), "{error}");
        assert_eq!(error.place().map(|place| (place.line, place.column)), Some((2, 4)), "{error}");
    }
    assert!(fault("<!DOCTYPE r SYSTEM 'r.dtd'><r>&uuml;</r>").help().unwrap().contains("--dtd"));
}

#[test]
fn a_record_that_is_cut_out_needs_no_dtd() {
    let xml = "<!DOCTYPE r [<!ENTITY e 'A &amp; <b>B</b>'><!ENTITY rec '<i n=\"3\">&e;&#13;</i>'>\
               <!ATTLIST i kind CDATA 'a&#10;\"b\"'><!ATTLIST r xmlns:p CDATA 'urn:p'>]>\
               <r><i n='1'>&e;<!--&e;--><?p &e;?><![CDATA[&e;]]></i><i n='2' kind='k'><p:x/></i>&rec;</r>";
    let records = route(Router::builder().records("/r/i"), xml).unwrap();
    let kind = "kind=\"a&#10;&quot;b&quot;\"";
    assert_eq!(
        records.iter().map(|(_, document)| element(document)).collect::<Vec<_>>(),
        [
            format!(
                "<i xmlns:p=\"urn:p\" n=\"1\" {kind}>A &amp; <b>B</b><!--&e;--><?p &e;?>&amp;e;</i>"
            ),
            "<i xmlns:p=\"urn:p\" n=\"2\" kind=\"k\"><p:x/></i>".to_owned(),
            format!("<i xmlns:p=\"urn:p\" n=\"3\" {kind}>A &amp; <b>B</b>&#13;</i>"),
        ]
    );
    assert_eq!(route(Router::builder(), xml).unwrap()[0].1, xml);
}

fn routed_file(router: RouterBuilder, inputs: &[&str]) -> Result<String, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.xml");
    let router = router.otherwise(path.to_str().unwrap()).build().unwrap();
    router
        .job(inputs.iter().map(|xml| Input::bytes("input", xml.as_bytes())))
        .route(Packing::default())?;
    Ok(element(&std::fs::read_to_string(path).unwrap()).replace('\n', ""))
}

#[test]
fn an_envelope_needs_no_dtd() {
    let xml = "<!DOCTYPE r [<!ENTITY who 'north'><!ENTITY head '<h>&who;</h>'><!ENTITY group '<g><i/><i/></g>'>\
               <!ATTLIST r v CDATA '1'>]><r by='&who;'>&head;&group;&group;</r>";
    assert_eq!(
        routed_file(Router::builder().records("//i"), &[xml]).unwrap(),
        "<r by=\"north\" v=\"1\"><h>north</h><g><i/><i/></g><g><i/><i/></g></r>"
    );
}

#[test]
fn records_never_come_under_the_header_of_another_document() {
    let inputs = ["<r><h>1</h><i/></r>", "<r><h>2</h><i/></r>", "<r><i/></r>"];
    let router = || Router::builder().records("//i").concatenated();
    let expected = "<r><h>1</h><i/><h>2</h><i/></r>";
    assert_eq!(routed_file(router(), &inputs[..2]).unwrap(), expected);
    assert_eq!(routed_file(router(), &[&inputs[..2].concat()]).unwrap(), expected);
    assert!(routed_file(router(), &inputs).unwrap_err().help().unwrap().contains("{file}"));
}

#[test]
fn an_external_subset_is_read_in_full() {
    let dtd = b"<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!ENTITY % on 'INCLUDE'><!ENTITY % names 'a|b'>\
        <!ENTITY % attributes \"v CDATA 'default'\"><!ELEMENT r (%names;)*><!ENTITY both '%names;'>\
        <![%on;[<![IGNORE[<![ x ]]> <!ENTITY e 'no'> ]]><!ENTITY e 'caf\xE9'>]]><!ATTLIST r %attributes;>\
        <!ENTITY % lost SYSTEM 'lost.ent'>%lost;<!ENTITY own 'external'>";
    let router =
        || Router::builder().dtd("r.dtd", dtd).unwrap().field("text", ".").field("v", "@v");
    for (doctype, own) in
        [("", "external"), ("<!DOCTYPE r SYSTEM 'any' [<!ENTITY own 'internal'>]>", "internal")]
    {
        let records = route(router(), &format!("{doctype}<r>&e; &both; &own;</r>")).unwrap();
        assert_eq!(records[0].0, [Some(format!("café a|b {own}")), Some("default".to_owned())]);
    }
    let error =
        Router::builder().dtd("r.dtd", b"<!ENTITY a 'b'>\n<!ELEMENT r (a|b,c)>").unwrap_err();
    assert_eq!((error.kind(), error.place().unwrap().line), (ErrorKind::Usage, 2));
}

#[test]
fn expansion_is_limited_alike_on_any_number_of_threads() {
    let levels: String = (1..10)
        .map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10)))
        .collect();
    let doctype = format!("<!DOCTYPE r [<!ENTITY e0 '{}'>{levels}]>", "x".repeat(1000));
    let parameters = levels.replace("ENTITY ", "ENTITY % ").replace('&', "&#37;");
    for xml in [
        format!("{doctype}<r>&e9;</r>"),
        format!("{doctype}<r v='&e9;'/>"),
        format!("{doctype}<r>{}</r>", "<i>&e1;</i>".repeat(2000)),
        format!("<!DOCTYPE r [<!ENTITY % e0 '{}'>{parameters}%e9;]><r/>", " ".repeat(1000)),
        format!(
            "<!DOCTYPE r [<!ATTLIST i v CDATA '{}'>]><r>{}</r>",
            "x".repeat(10_000),
            "<i/>".repeat(2000)
        ),
    ] {
        let error = route(Router::builder().records("//none"), &xml).unwrap_err();
        assert_eq!(
            (error.kind(), error.help()),
            (ErrorKind::Limit, Some("--max-expansion raises the limit")),
            "{error}"
        );
    }
    let chain: String = (0..100).map(|n| format!("<!ENTITY e{n} '&e{};'>", n + 1)).collect();
    assert_eq!(fault(&format!("<!DOCTYPE r [{chain}]><r>&e0;</r>")).kind(), ErrorKind::Limit);
}

#[test]
fn concatenated_documents_are_each_their_own() {
    let documents = [
        "<?xml version='1.0'?>\n<!DOCTYPE r [<!ENTITY e 'one'>]>\n<r><h>a</h><i>&e;</i></r>\n<!-- after -->\n",
        "\u{FEFF}<?xml version='1.0' encoding='utf-8'?><!DOCTYPE r [<!ENTITY e 'two'>]><r><i>&e;</i></r>",
        "<!DOCTYPE s><s xmlns='urn:s'><h>c</h><i>three</i></s>\r\n",
        "<r><i>four</i></r>\n",
    ]
    .repeat(10);
    let (xml, router) = (documents.concat(), || Router::builder().concatenated());
    let whole = route(router().field("text", "i"), &xml).unwrap();
    assert_eq!(whole.iter().map(|(_, document)| document).collect::<Vec<_>>(), documents);

    let records =
        route(router().records("/*/i[1]").field("text", ".").field("head", "/*/h"), &xml).unwrap();
    let values: Vec<_> = records
        .iter()
        .map(|(values, _)| (values[0].as_deref().unwrap(), values[1].as_deref()))
        .collect();
    assert_eq!(
        values,
        [("one", Some("a")), ("two", None), ("three", Some("c")), ("four", None)].repeat(10)
    );

    assert!(route(router(), "<!DOCTYPE r [<!ENTITY e ''>]><r/><r>&e;</r>").is_err());
    assert!(route(router(), "<r/><?xml version='1.0' encoding='ISO-8859-1'?><r/>").is_err());
    assert!(route(router(), "<r/><?xml version='1.0'?>").is_err());
    for second in ["<r/>", "<?xml version='1.0'?><r/>", "<!DOCTYPE r><r/>", "\u{FEFF}<r/>"] {
        assert!(
            fault(&format!("<r/>\n{second}")).help().unwrap().contains("--concatenated"),
            "{second}"
        );
    }
}

#[test]
fn only_a_check_minds_white_space_before_the_declaration() {
    let xml = "\r\n  <?xml version='1.0'?><r>text</r>";
    assert_eq!(value(".", xml), "text");
    assert!(xsluice::check(xml.as_bytes()).is_err());
    let router = Router::builder().build().unwrap();
    assert_eq!(
        router.job([Input::bytes("input", xml.as_bytes())]).check().unwrap().failures.len(),
        1
    );
}

#[test]
fn a_whole_document_in_another_encoding_becomes_json() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.jsonl");
    let input =
        Input::bytes("input", b"<?xml version='1.0' encoding='ISO-8859-1'?><r><a>\xE9</a></r>");
    let router = Router::builder().build().unwrap();
    router.job([input]).extract(xsluice::Format::JsonLines, path.to_str().unwrap()).unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "{\"a\":\"é\"}\n");
}

#[test]
fn a_supplied_dtd_leaves_no_silent_gap() {
    let router = Router::builder()
        .dtd("r.dtd", b"<?xml encoding='ISO-8859-1'?><!ENTITY a 'theirs'><!ENTITY b '\xFC'>");
    let xml = "<!DOCTYPE r [<!ENTITY % x SYSTEM 'x.ent'>%x;<!ENTITY a 'mine'>]><r>&a;&b;</r>";
    assert_eq!(
        route(router.unwrap().field("text", "."), xml).unwrap()[0].0,
        [Some("mineü".to_owned())]
    );
    let error = Router::builder().dtd("r.dtd", b"<!ENTITY e '1%lost;2'>").unwrap_err();
    assert!(error.message().contains("`%lost;`"), "{error}");
}

#[test]
fn a_later_document_that_names_no_encoding_is_written_as_utf8() {
    let (router, mut documents) = (Router::builder().concatenated().build().unwrap(), Vec::new());
    let first = b"<?xml version='1.0' encoding='ISO-8859-1'?><r>\xE9</r>";
    let each = |record: Record<'_>| {
        let mut document = Vec::new();
        record.write_document(&mut document)?;
        documents.push(document);
        Ok(())
    };
    router.session().route(&[&first[..], b"<r>\xE9</r>"].concat(), each).unwrap();
    assert_eq!(
        (&documents[0][..], element(str::from_utf8(&documents[1]).unwrap())),
        (&first[..], "<r>é</r>")
    );
}
