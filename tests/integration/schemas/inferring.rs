//! `inspect --xsd`.

use std::num::NonZero;

use fastrand::Rng;
use xsluice::{Input, Router, Schema};

use super::faults;
use crate::commands::sandbox::{ORDERS, Sandbox};

const XSI: &str = "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' \
    xmlns:xs='http://www.w3.org/2001/XMLSchema'";

/// The schema, which is the same wherever the input is cut, and which the document fits.
#[track_caller]
fn inferred(document: &str) -> xsluice::Result<(Schema, String)> {
    let router = Router::builder().build().unwrap();
    let job = || router.job([Input::reader("in.xml", document.as_bytes())]);
    let files = job().infer_schema()?.files;
    assert_eq!(job().chunk_size(NonZero::new(61).unwrap()).infer_schema()?.files, files);
    let text = &files[0].1;
    let schema = Schema::from_bytes("out.xsd", text.as_bytes()).unwrap();
    assert_eq!(faults(&schema, document), [""; 0], "{document}\n{text}");
    Ok((schema, text.clone()))
}

#[test]
fn writes_what_a_person_would() {
    Sandbox::with(ORDERS).run("inspect in.xml --xsd").exits(0).prints(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="Orders">
    <xs:complexType>
      <xs:sequence>
        <xs:element name="Header">
          <xs:complexType>
            <xs:sequence>
              <xs:element name="Sender" type="xs:string"/>
            </xs:sequence>
          </xs:complexType>
        </xs:element>
        <xs:element name="Order" maxOccurs="unbounded">
          <xs:complexType>
            <xs:sequence>
              <xs:element name="Country" type="xs:string" minOccurs="0"/>
              <xs:element name="Total" type="xs:decimal"/>
            </xs:sequence>
            <xs:attribute name="id" type="xs:integer" use="required"/>
          </xs:complexType>
        </xs:element>
      </xs:sequence>
    </xs:complexType>
  </xs:element>
</xs:schema>
"#,
    );
}

#[test]
fn content_is_as_tight_as_the_order_allows() {
    // Each word is the children of one record: those seen, those that also fit, those that do not.
    for (seen, fitting, others) in [
        ("ac abc", "", "ca a acc bac"),
        ("bd abd bcd", "abcd", "bad acd"),
        ("habat hbt", "haabbt", "ht athb hab"),
        ("kvkv kvv", "kvkvvkv", "kvk vk kkv"),
    ] {
        let document = |words: &str| {
            let tags = |word: &str| word.chars().map(|c| format!("<{c}/>")).collect::<String>();
            let records = words.split(' ').map(|word| format!("<r>{}</r>", tags(word)));
            format!("<all>{}</all>", records.collect::<String>())
        };
        let (schema, text) = inferred(&document(seen)).unwrap();
        assert_eq!(faults(&schema, &document(format!("{seen} {fitting}").trim())), [""; 0]);
        for other in others.split(' ') {
            assert_ne!(faults(&schema, &document(other)), [""; 0], "{other} against {text}");
        }
    }
}

#[test]
fn a_type_is_given_only_if_every_value_has_it() {
    for (values, name) in [
        ("true|false", "boolean"),
        ("0| 1 |-12", "integer"),
        ("1|1.50|.5", "decimal"),
        ("1|1.5e3", "double"),
        ("2024-02-29|2025-01-01Z", "date"),
        ("2024-02-29T12:00:00.5+01:00", "dateTime"),
        ("12:00:00", "time"),
        ("P1DT2H", "duration"),
        ("2023-02-29", "string"),
        ("1|", "string"),
        ("1|true", "string"),
        ("10|007", "string"),
        ("+4420", "string"),
        ("1234567890123456789", "string"),
        ("1<!-- -->x", "string"),
    ] {
        let elements: String = values.split('|').map(|value| format!("<v>{value}</v>")).collect();
        let text = inferred(&format!("<r>{elements}</r>")).unwrap().1;
        assert!(text.contains(&format!(r#"name="v" type="xs:{name}""#)), "{values}: {text}");
    }
}

#[test]
fn recursion_goes_on_and_a_name_inside_itself_does_not() {
    let nested = |depth| "<n id='1'>".repeat(depth) + &"</n>".repeat(depth);
    let (schema, text) = inferred(&nested(1000)).unwrap();
    assert!(text.len() < 1000, "{text}");
    assert_eq!(faults(&schema, &nested(2000)), [""; 0]);
    let text = inferred("<r><id><other><id>5</id></other></id></r>").unwrap().1;
    assert!(text.contains(r#"name="id" type="xs:integer""#) && !text.contains("mixed"));
}

#[test]
fn nil_and_named_types_keep_the_rest_tight() {
    let document = |body| format!("<r {XSI}><n xsi:nil='true'/>{body}</r>");
    let seen = "<n>1</n><p xsi:type='Dog'><bark>2</bark></p><p xsi:type='xs:int'>3</p>";
    let schema = inferred(&document(seen)).unwrap().0;
    for other in [seen.replace('1', "x"), seen.replace("bark", "mew")] {
        assert_ne!(faults(&schema, &format!("<r {XSI}>{other}</r>")), [""; 0]);
    }
    for body in ["<n xsi:nil='1'>1</n>", "<p xsi:type='xs:int'>x</p>", "<p xsi:type='q:t'/>"] {
        let error = inferred(&document(body)).unwrap_err();
        assert!(error.message().starts_with("no schema can") && error.place().is_some());
    }
}

#[test]
fn too_many_names_leave_only_their_parent_open() {
    let keys: String = (0..30_000).map(|n| format!("<k{n}><v/></k{n}>")).collect();
    let attributes: String = (0..2000).map(|n| format!(" a{n}=''")).collect();
    let dir = Sandbox::with(format!("<r><map>{keys}</map><total{attributes}>1</total></r>"));
    let text =
        dir.run("inspect in.xml --xsd").exits(0).says("left to wildcards: map, total").stdout;
    let schema = Schema::from_bytes("out.xsd", text.as_bytes()).unwrap();
    assert_eq!(faults(&schema, &dir.read("in.xml")), [""; 0]);
    assert_ne!(faults(&schema, &dir.read("in.xml").replace(">1<", ">x<")), [""; 0]);
}

#[test]
fn other_namespaces_get_wildcards_or_files() {
    let dir = Sandbox::with("<r xmlns='urn:r' xml:lang='en'><p:n xmlns:p='urn:p'>1</p:n></r>");
    dir.write("other.xml", dir.read("in.xml").replace('1', "x"));
    let text = dir.run("inspect in.xml --xsd").exits(0).says("urn:p; -o DIR").stdout;
    assert!(text.contains(r#"<xs:any namespace="urn:p" processContents="lax"/>"#));
    dir.run("inspect in.xml --xsd -o out").exits(0).says("wrote out/r.xsd, and 2 more");
    assert_eq!(dir.list("out"), ["r-p.xsd", "r-xml.xsd", "r.xsd"]);
    dir.run("check in.xml --schema out/r.xsd").exits(0);
    dir.run("check other.xml --schema out/r.xsd").exits(1);
    dir.run("inspect other.xml --xsd -o out").exits(2).says("--force");
    dir.run("inspect other.xml --xsd -o out --force").exits(0);
    dir.run("check other.xml --schema out").exits(0);

    dir.write("bare.xml", "<bare/>");
    dir.run("inspect in.xml bare.xml --xsd").exits(1).says("-o DIR");
    dir.run("inspect in.xml bare.xml --xsd -o both/all.xsd").exits(0);
    dir.run("check in.xml bare.xml --schema both/all.xsd").exits(0);
}

#[test]
fn a_malformed_input_gets_no_schema() {
    let dir = Sandbox::with("<r><a></r>");
    dir.run("inspect in.xml --xsd").exits(1).says("in.xml:1:").prints("");
    dir.run("inspect in.xml --xsd -o out").exits(1);
    assert_eq!(dir.list(""), ["in.xml"]);
}

fn element(rng: &mut Rng, out: &mut String, depth: usize, rarity: u32) {
    const VALUES: &[&str] =
        &["", " ", "1", "-2.5", "1e3", "true", "2020-01-01", "a &amp; b", "PT1S"];
    let prefix =
        |rng: &mut Rng| if rng.u32(..rarity) == 0 { ["p:", "q:"][rng.usize(..2)] } else { "" };
    let value = |rng: &mut Rng| VALUES[rng.usize(..VALUES.len())];
    let name = format!("{}{}", prefix(rng), rng.char('a'..='d'));
    *out += &format!("<{name}");
    if depth == 0 {
        *out += &format!(" {XSI} xmlns:p='urn:p' xmlns:q='urn:q'");
    }
    for local in ["x", "y"] {
        if rng.bool() {
            *out += &format!(" {}{local}='{}'", prefix(rng), value(rng));
        }
    }
    match rng.u32(..3 * rarity) {
        0 => return *out += " xsi:nil='true'/>",
        1 => *out += &format!(" xsi:type='{}{}Type'", prefix(rng), rng.char('a'..='b')),
        2 => *out += [" xmlns=''", " xmlns='urn:p'"][rng.usize(..2)],
        3 => *out += [" xml:lang='en'", " xsi:nil='0'", " xsi:type='xs:anyType'"][rng.usize(..3)],
        _ => {}
    }
    *out += ">";
    let children = rng.usize(..6_usize.saturating_sub(depth));
    for _ in 0..children {
        *out += if rng.u32(..2 * rarity) == 0 { value(rng) } else { "" };
        element(rng, out, depth + 1, rarity);
    }
    *out += &format!("{}</{name}>", if children == 0 { value(rng) } else { "" });
}

#[test]
fn random_documents_fit_their_schemas() {
    let (router, dir) = (Router::builder().build().unwrap(), Sandbox::new());
    let mut described = 0;
    for seed in 0..300 {
        let (mut rng, mut document) = (Rng::with_seed(seed), String::new());
        element(&mut rng, &mut document, 0, [2, 5, 20, 200][seed as usize % 4]);
        let has_typed_root = document.split('>').next().unwrap().contains("xsi:type");
        let is_excused = |error: &xsluice::Error| error.message().contains("`xsi:type`");
        match inferred(&document) {
            Ok(_) => described += 1,
            Err(error) => assert!(is_excused(&error), "{error}"),
        }
        let path = dir.path(&format!("{seed}/all.xsd"));
        let job = router.job([Input::bytes("in.xml", document.as_bytes())]);
        match job.infer_schema_to(path.to_str().unwrap()) {
            Ok(files) => {
                let schema = Schema::from_file(path).unwrap();
                assert_eq!(faults(&schema, &document), [""; 0], "{document}\n{files:?}");
            }
            Err(error) => assert!(has_typed_root && is_excused(&error), "{error}"),
        }
    }
    assert!(described > 200, "{described}");
}
