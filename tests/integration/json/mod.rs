//! The JSON decoder and encoder.

mod properties;

use xsluice::component::{Component, Content, JsonDecoder, JsonEncoder, Message};
use xsluice::{Result, Router, Schema};

const XSI: &str = r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#;

fn schema() -> Schema {
    Schema::from_file("corpus/json/shapes.xsd").unwrap()
}

fn shaped() -> (JsonDecoder, JsonEncoder) {
    (JsonDecoder::with_schema(&schema()).unwrap(), JsonEncoder::with_schema(&schema()))
}

fn bodies(component: &dyn Component, message: Message) -> Result<Vec<String>> {
    let mut bodies = Vec::new();
    component.process(message, &mut |message| {
        bodies.push(String::from_utf8(message.content().to_vec()?).unwrap());
        Ok(())
    })?;
    Ok(bodies)
}

fn run(component: &dyn Component, input: impl Into<Vec<u8>>) -> Result<String> {
    Ok(bodies(component, Message::new("in", Content::from_bytes(input)))?.join("\n"))
}

#[track_caller]
fn assert_valid(xml: &str) {
    let router = Router::builder().validate(schema()).build().unwrap();
    router.session().route(xml.as_bytes(), |_| Ok(())).unwrap();
}

#[track_caller]
fn assert_fails(component: &dyn Component, input: &str, start: &str) {
    let error = run(component, input).unwrap_err().to_string();
    assert!(error.starts_with(start), "{error}");
}

#[test]
fn the_schema_gives_arrays_numbers_booleans_and_nulls() {
    let xml = format!(
        r#"<Batch xmlns="urn:s" {XSI}>
          <Order id="+007"><Name>12 &amp; "x"</Name><Total> 12345678901234567890.100 </Total>
            <Paid>1</Paid><Rate xmlns="">-INF</Rate><Price in="EUR">.5</Price></Order>
          <Order xsi:type="Rush"><Total xsi:nil="true"/><Hours>2</Hours></Order>
        </Batch>"#
    );
    let orders = r##"{"Order":[{"@id":7,"Name":"12 & \"x\"","Total":12345678901234567890.100,"Paid":true,"Rate":"-INF","Price":[{"@in":"EUR","#text":0.5}]},{"@xsi:type":"Rush","Total":null,"Price":[],"Hours":2}]}"##;
    let (decoder, encoder) = shaped();
    assert_eq!(run(&encoder, &*xml).unwrap(), format!(r#"{{"Batch":{orders}}}"#));
    let encoder = encoder.without_outer_object();
    assert_eq!(run(&encoder, xml).unwrap(), orders);
    assert_eq!(run(&encoder, "<Batch xmlns='urn:s'/>").unwrap(), r#"{"Order":[]}"#);
    let back = run(&decoder, orders).unwrap();
    assert_valid(&back);
    assert_eq!(run(&encoder, back).unwrap(), orders);
}

#[test]
fn keys_in_any_order_give_the_schemas() {
    let json = r##"{"Order": {"Price": [{"#text": 1.50e1, "in": "a\"b"}, null], "Rate": 1e-7,
        "Paid": null, "Total": 25e-4, "id": 7, "@tag": "t"}, "Sender": "<é>"}"##;
    let xml = run(&shaped().0, json).unwrap();
    assert_eq!(
        xml,
        format!(
            r#"<Batch xmlns="urn:s"><Sender>&lt;é&gt;</Sender><Order id="7" xmlns:a1="urn:s" a1:tag="t"><Total>0.0025</Total><Rate xmlns="">1e-7</Rate><Price in="a&quot;b">15.0</Price><Price {XSI} xsi:nil="true"></Price></Order></Batch>"#
        )
    );
    assert_valid(&xml);
}

#[test]
fn groups_and_wildcards_go_there_and_back() {
    let (decoder, encoder) = shaped();
    for (json, xml) in [
        (
            r#"{"Pairs":{"K":["a","b"],"V":[1,2]}}"#,
            r#"<Pairs xmlns="urn:s"><K>a</K><V>1</V><K>b</K><V>2</V></Pairs>"#,
        ),
        (r#"{"Either":{"B":1,"C":2}}"#, r#"<Either xmlns="urn:s"><B>1</B><C>2</C></Either>"#),
        (
            r##"{"Open":{"First":1,"{urn:o}a":[{"b":"c"},"d"],"#text":"t"}}"##,
            r#"<Open xmlns="urn:s">t<First>1</First><a xmlns="urn:o"><b>c</b></a><a xmlns="urn:o">d</a></Open>"#,
        ),
    ] {
        assert_eq!(run(&decoder, json).unwrap(), xml);
        assert_eq!(run(&encoder, xml).unwrap(), json);
        assert_valid(xml);
    }
}

#[test]
fn an_array_is_the_roots_children_and_lines_are_messages() {
    let expected = r#"<Batch xmlns="urn:s"><Order id="1"></Order><Order id="2"></Order></Batch>"#;
    assert_eq!(run(&shaped().0, r#"[{"id":1},{"id":2}]"#).unwrap(), expected);
    let decoder = JsonDecoder::new().root("urn:r#R").unwrap().item("N").unwrap();
    assert_eq!(run(&decoder, "[1]").unwrap(), r#"<ns0:R xmlns:ns0="urn:r"><N>1</N></ns0:R>"#);
    let decoder = JsonDecoder::new().lines();
    assert_eq!(run(&decoder, "{\"a\":1}\r\n\r\n{\"b\":2}").unwrap(), "<a>1</a>\n<b>2</b>");
    assert_eq!(run(&decoder, "").unwrap(), "");
    assert_fails(&decoder, "{\"a\":1}\n{\"b\":x}", "in:2:6: $.b: expected a value, not `x`");
}

#[test]
fn without_a_schema_what_repeats_is_an_array() {
    let xml =
        format!("<a {XSI} n='1' xml:lang='en'> <b>1</b> <c xsi:nil='1'/> <b x=''>2</b> <d/></a>");
    let json =
        r##"{"a":{"@n":"1","@xml:lang":"en","b":["1",{"@x":"","#text":"2"}],"c":null,"d":""}}"##;
    assert_eq!(run(&JsonEncoder::new(), xml).unwrap(), json);
    assert_eq!(run(&JsonEncoder::new(), run(&JsonDecoder::new(), json).unwrap()).unwrap(), json);
}

#[test]
fn marks_and_other_encodings_are_read() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let inputs: [Vec<u8>; 4] = [
        "\u{FEFF}{\"a\":\"é😀\"}".into(),
        utf16("\u{FEFF}{\"a\":\"é😀\"}", u16::to_le_bytes),
        utf16("\u{FEFF}{\"a\":\"é😀\"}", u16::to_be_bytes),
        utf16("{\"a\":\"é😀\"}", u16::to_le_bytes),
    ];
    let blank = Message::new("in", Content::from_bytes(b"{\"a\":\"\xE9\"}"));
    for input in inputs {
        assert!(
            JsonDecoder::new().probe(&input, &blank) && !JsonEncoder::new().probe(&input, &blank)
        );
        assert_eq!(run(&JsonDecoder::new(), input).unwrap(), "<a>é😀</a>");
    }
    let latin = blank.with_body(blank.body().with_charset("iso-8859-1"));
    assert_eq!(bodies(&JsonDecoder::new(), latin).unwrap(), ["<a>é</a>"]);
    let xml = utf16("\u{FEFF}<a>é😀</a>", u16::to_le_bytes);
    assert_eq!(run(&JsonEncoder::new(), xml).unwrap(), r#"{"a":"é😀"}"#);
}

#[test]
fn bad_json_has_a_place_and_a_path() {
    let (decoder, loose) = (shaped().0, JsonDecoder::new());
    for (json, error) in [
        ("[{},\n {\"Nme\":1}]", "in:2:3: $.Order[1].Nme: the schema has no place for the key"),
        (r#"{"Sender":"a\u0001"}"#, "in:1:11: $.Sender: XML cannot carry the character U+0001"),
        (r#"{"Sender":"a","Sender":"b"}"#, "in:1:15: $.Sender: the object has this key twice"),
        (r#"{"Sender":["a","b"]}"#, "in:1:16: $.Sender[1]: the schema allows only one"),
        (r#"{"Sender":"a",}"#, "in:1:15: $: expected a key in double quotes, not `}`"),
        (r#"{"Sender":"a"#, "in:1:13: $.Sender: the JSON ends inside a string"),
        (r#"{"Sender":01}"#, "in:1:12: $.Sender: invalid number"),
        (r#"{"Order":[[]]}"#, "in:1:11: $.Order[0]: an array directly inside an array"),
        (r#"{"Order":5}"#, "in:1:10: $.Order: the schema has no text here"),
        (r#"{"Pairs":{"K":["a","b"],"V":[1]}}"#, "in:1:32: $.Pairs: `K`, `V` repeat together"),
        ("{} {}", "in:1:4: expected the end of the JSON"),
        ("", "in:1:1: $: expected a value, but the JSON ends"),
    ] {
        assert_fails(&decoder, json, error);
    }
    assert_fails(&loose, r#"{"a":{"b c":1}}"#, "in:1:7: $.a.b c: `b c` is not an XML name");
    assert_fails(&loose, r#"{"a":1,"b":2}"#, "in:1:8: $: the JSON is not an object with one key");
    let deep = run(&loose, r#"{"a":"#.repeat(100_000)).unwrap_err();
    assert_eq!(deep.kind(), xsluice::ErrorKind::Limit);
    let late = format!("[{}\n  ?]", "{},\n".repeat(100_000));
    assert_fails(&decoder, &late, "in:100002:3: $.Order[100000]: expected a value");
}

#[test]
fn xml_that_does_not_fit_has_a_place_and_a_path() {
    for (content, error) in [
        ("<Order><Total>x</Total></Order>", "in:2:8: /Batch/Order/Total: \"x\" is not a number"),
        ("<Other/>", "in:2:1: /Batch/Other: the schema has no `Other` in the namespace urn:s"),
        ("<Sender/><Sender/>", "in:2:10: /Batch/Sender: the schema allows only one"),
        ("<Order n='1'/>", "in:2:1: /Batch/Order/@n: the schema has no such attribute"),
        ("<Order>text</Order>", "in:2:8: /Batch/Order: there is text here"),
    ] {
        assert_fails(&shaped().1, &format!("<Batch xmlns='urn:s'>\n{content}</Batch>"), error);
    }
}

#[test]
fn a_null_keeps_its_turn_in_a_repeating_sequence() {
    let decoder = shaped().0;
    assert_eq!(
        run(&decoder, r#"{"Pairs":{"K":["a","b"],"V":[null,2]}}"#).unwrap(),
        r#"<Pairs xmlns="urn:s"><K>a</K><K>b</K><V>2</V></Pairs>"#
    );
    let uneven = r#"{"Pairs":{"K":["a"],"V":[null,2]}}"#;
    assert_fails(&decoder, uneven, "in:1:33: $.Pairs: `K`, `V` repeat together");
}
