//! Records that the schema around them says little of, and the faults between records.

use std::num::NonZero;

use xsluice::{Input, Router, RouterBuilder, Schema};

const SKIP: &str = "<xs:any processContents='skip' minOccurs='0' maxOccurs='unbounded'/>";
const BIZTALK: &str = "xmlns='http://schemas.microsoft.com/BizTalk/2003'";
const DOCUMENT: &str = "<xs:element name='D'><xs:complexType>
    <xs:sequence><xs:element name='n' type='xs:int'/></xs:sequence>
    <xs:attribute name='id' type='xs:ID'/><xs:attribute name='r' type='xs:IDREF'/>
  </xs:complexType></xs:element>";
const ONE_BAD: &str = "<E><Body><D><n>1</n></D><D><n>x</n></D><D><n>3</n></D></Body></E>";

fn element(name: &str, particles: &str) -> String {
    format!(
        "<xs:element name='{name}'><xs:complexType><xs:sequence>{particles}</xs:sequence></xs:complexType></xs:element>"
    )
}

fn envelope(particles: &str, globals: &str) -> Schema {
    let note = |note: &str| {
        format!("<xs:annotation><xs:appinfo><{note} {BIZTALK}/></xs:appinfo></xs:annotation>")
    };
    let body = note("recordInfo body_xpath='/E/Body'") + "<xs:complexType>";
    let root = element("E", particles).replacen("<xs:complexType>", &body, 1);
    super::schema(&format!("{}{root}{DOCUMENT}{globals}", note("schemaInfo is_envelope='yes'")))
}

fn debatching(schema: Schema) -> RouterBuilder {
    Router::builder().schema(schema.clone()).validate(schema)
}

fn splitting(records: &str, schema: Schema) -> RouterBuilder {
    Router::builder().records(records).validate(schema)
}

/// The `n` of each record that goes on and how many are set aside, or the error.
fn run(builder: RouterBuilder, document: &str) -> String {
    let router = builder.field("n", "descendant-or-self::n").build().unwrap();
    let run = |threads, chunk| {
        let (folder, mut passed) = (tempfile::tempdir().unwrap(), String::new());
        let job = router.job([Input::reader("in", document.as_bytes())]).threads(threads);
        let job = job.chunk_size(NonZero::new(chunk).unwrap());
        let done = job.reject(folder.path().to_str().unwrap()).for_each(|record| {
            passed += &format!("{} ", record.get("n").unwrap_or("-"));
            Ok(())
        });
        match done {
            Ok(_) => format!("{passed}and {}", folder.path().read_dir().unwrap().count() / 2),
            Err(error) => error.message().to_owned(),
        }
    };
    let whole = run(1, 1 << 20);
    for (threads, chunk) in [(1, 5), (3, 31)] {
        assert_eq!(run(threads, chunk), whole, "in chunks of {chunk}");
    }
    whole
}

#[test]
fn every_child_of_an_element_that_may_have_none_is_invalid() {
    let empty = envelope(&element("Body", ""), "");
    assert_eq!(super::faults(&empty, ONE_BAD).len(), 3);
    assert_eq!(run(debatching(empty), ONE_BAD), "and 3");
    let body =
        element("B", "<xs:element name='n' maxOccurs='9'/>").replace("'B'", "'B' nillable='1'");
    let nil = "<B xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:nil='1'><n/><n/></B>";
    assert_eq!(run(splitting("//n", super::schema(&body)), nil), "and 2");
}

#[test]
fn a_record_is_validated_whatever_stands_for_it() {
    let lax = SKIP.replace("skip", "lax");
    for (particles, globals) in [
        ("<xs:element ref='Body'/>".to_owned(), element("Body", SKIP)),
        (element("Body", "<xs:element name='D' maxOccurs='unbounded'/>"), String::new()),
        (element("Body", &lax), String::new()),
        (SKIP.to_owned(), String::new()),
    ] {
        let schema = envelope(&particles, &globals);
        assert_eq!(run(debatching(schema.clone()), ONE_BAD), "1 3 and 1", "{particles}");
        assert_eq!(run(splitting("//D", schema.clone()), ONE_BAD), "1 3 and 1", "{particles}");
        assert_eq!(run(debatching(schema).records("//n"), ONE_BAD), "1 3 and 1", "{particles}");
    }
    for wildcard in [SKIP, &lax] {
        let schema = super::schema(&(element("E", wildcard) + DOCUMENT));
        assert_eq!(run(splitting("/E/*", schema), "<E><X/><D><n>1</n></D></E>"), "1 and 1");
    }
}

#[test]
fn what_is_no_record_stays_skipped() {
    let schema = envelope(&(element("H", SKIP) + &element("Body", SKIP)), "");
    assert_eq!(
        run(debatching(schema), "<E><H><D/></H><Body><D><n>2</n></D></Body></E>"),
        "2 and 0"
    );
    let schema = super::schema(&(element("E", SKIP) + DOCUMENT));
    let document =
        "<E><D/><D><n>x</n></D><X><D><n>y</n></D><D><n>1</n></D><D><n>z</n></D></X><D/></E>";
    assert_eq!(run(splitting("//*[n]", schema), document), "1 and 3");
}

#[test]
fn records_from_one_reference_fall_together() {
    let document = "<!DOCTYPE E [<!ENTITY e '<D><n>1</n></D><D><n>x</n></D><D><n>3</n></D>'>]>\
                    <E><Body>&e;<D><n>4</n></D></Body></E>";
    assert_eq!(run(debatching(envelope(&element("Body", SKIP), "")), document), "4 and 3");
}

#[test]
fn a_missing_header_is_no_records_fault() {
    let many = |name| format!("<xs:element name='{name}' maxOccurs='unbounded'/>");
    let schema = super::schema(&element("R", &(many("H") + &many("A"))));
    assert_eq!(run(splitting("/R/A", schema.clone()), "<R><H/><A/><A/></R>"), "- - and 0");
    assert_eq!(
        run(splitting("/R/A", schema), "<R><A/><A/></R>"),
        "/R/A: found the element `A`, expected `H`"
    );
    let choice = format!("<xs:choice>{}{}</xs:choice>", many("A"), many("B"));
    assert_eq!(
        run(splitting("/R/*", super::schema(&element("R", &choice))), "<R><A/><B/></R>"),
        "- and 1"
    );
}

#[test]
fn an_envelope_with_something_else_for_a_body_is_an_error() {
    let (body, good) = (element("Body", SKIP), "<D><n>1</n></D>");
    let outcome = |body: &str, inner: &str| {
        let builder = Router::builder().schema(envelope(body, ""));
        run(builder, &format!("<E><Body>{good}<E>{inner}</E></Body></E>"))
    };
    let misspelt = format!("<body>{good}</body>");
    assert!(outcome(&body, &misspelt).contains("no body, so any documents in its `body`"));
    assert!(outcome(&body, "<Body xmlns='other'/>").contains("no body"));
    assert_eq!(outcome(&body, "<H/><Body/>"), "1 and 0");
    assert_eq!(outcome(&body, ""), "1 and 0");
    assert_eq!(outcome(&body.replace("'Body'", "'Body' minOccurs='0'"), &misspelt), "1 and 0");
}

#[test]
fn each_document_of_an_envelope_has_its_own_ids() {
    let document = "<E><Body><D id='a'><n>1</n></D><D id='a' r='a'><n>2</n></D>\
                    <D r='a'><n>3</n></D><D><n>4</n></D></Body></E>";
    for particle in [SKIP, &SKIP.replace("skip", "strict"), "<xs:element ref='D' maxOccurs='9'/>"] {
        assert_eq!(
            run(debatching(envelope(&element("Body", particle), "")), document),
            "1 2 4 and 1"
        );
    }
}

#[test]
fn many_faults_in_one_record_hide_none_after_it() {
    let schema = super::schema(&(element("E", "<xs:element ref='D' maxOccurs='9'/>") + DOCUMENT));
    let bad = format!("<D>{}</D>", "<z/>".repeat(500));
    let outcome =
        |rest: &str| run(splitting("/E/D", schema.clone()), &format!("<E>{bad}{rest}</E>"));
    assert_eq!(outcome(&format!("{bad}<D><n>1</n></D>")), "1 and 2");
    assert!(outcome("text").starts_with("/E: found text"));
}

#[test]
fn salvage_is_refused() {
    let (router, folder) =
        (debatching(envelope(SKIP, "")).build().unwrap(), tempfile::tempdir().unwrap());
    let job = router.job([Input::bytes("in", ONE_BAD.as_bytes())]).salvage(true);
    let error = job.reject(folder.path().to_str().unwrap()).for_each(|_| Ok(())).unwrap_err();
    assert!(error.help().unwrap().contains("salvage first"), "{error}");
}

#[test]
fn filters_compare_floats_that_are_not_finite() {
    let schema = super::schema(&format!(
        "<xs:element name='n' type='xs:float'><xs:annotation><xs:appinfo><properties {BIZTALK}>
           <property distinguished='true' xpath='/n/.'/>
         </properties></xs:appinfo></xs:annotation></xs:element>"
    ));
    for (filter, expected) in [
        ("n > 1", "INF 1E3"),
        ("n <= 1000", "-INF 1E3"),
        ("n != 1000", "INF -INF NaN"),
        ("n == \"INF\"", "INF"),
    ] {
        let mut session = debatching(schema.clone()).filter(filter).build().unwrap().session();
        let passes = |value: &&str| {
            let mut count = 0;
            let each = |_: xsluice::Record<'_>| {
                count += 1;
                Ok(())
            };
            session.route(format!("<n>{value}</n>").as_bytes(), each).unwrap();
            count == 1
        };
        let passed: Vec<_> = ["INF", "-INF", "NaN", "1E3"].into_iter().filter(passes).collect();
        assert_eq!(passed.join(" "), expected, "{filter}");
    }
}
