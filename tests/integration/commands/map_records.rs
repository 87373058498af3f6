//! `map --records` and `--map`.

use std::sync::{Arc, Mutex};

use xsluice::{Input, Map, MapValue, Packing, Router};

use super::map::{BACKWARDS, backwards};
use super::sandbox::{ORDERS, Sandbox, many_orders, stylesheet};

const INVOICE: &str = "<xsl:param name='country' select=\"'none'\"/>\
    <xsl:template match='/*'><Invoice id='{@id}' to='{$country}'/></xsl:template>";
const LINE: &str = "<xsl:output method='text'/>\
    <xsl:template match='/Order'><xsl:value-of select='@id'/>;</xsl:template>";
const RECORDS: &str = "in.xml --records //Order --field country=Country";

#[test]
fn results_follow_one_another_in_order_on_any_number_of_threads() {
    let dir = Sandbox::with(many_orders(40_000)).and_map(
        "<xsl:output method='text'/><xsl:template match='/Order'>\
         <xsl:if test='@id mod 100 = 0'><xsl:message><xsl:value-of select='@id'/></xsl:message>\
         </xsl:if><xsl:value-of select='@id'/>;</xsl:template>",
    );
    let ids: String = (1..=40_000).map(|id| format!("{id};")).collect();
    let messages: String = (1..=400).map(|n| format!("{n}00\n")).collect();
    for threads in [1, 4] {
        let line = format!("map map.xsl in.xml --records //Order --threads {threads}");
        let outcome = dir.run(&line).exits(0).prints(&ids);
        assert_eq!(outcome.stderr, format!("{messages}40000 records: 40000 to standard output\n"));
    }
}

#[test]
fn fields_reach_parameters_and_a_null_leaves_the_default() {
    let dir = Sandbox::with(ORDERS).and_map(INVOICE);
    dir.run(&format!("map map.xsl {RECORDS} -o all.xml")).exits(0);
    let countries = "extract all.xml --concatenated --field to=@to --format csv";
    dir.run(countries).exits(0).prints("to\nUS\nDE\nUS\nnone\n");
    dir.run(&format!("split {RECORDS} --map map.xsl --param country=? -o out/{{n}}")).exits(0);
    assert_eq!(dir.xml("out/2"), r#"<Invoice id="2" to="DE"/>"#);
    assert_eq!(dir.xml("out/4"), r#"<Invoice id="4" to="?"/>"#);
}

#[test]
fn only_text_shares_a_file_that_a_field_names() {
    let line = format!("map map.xsl {RECORDS} --where 'exists country' -o out/{{country}}");
    let dir = Sandbox::with(ORDERS).and_map(INVOICE);
    dir.run(&line).exits(2).says("would write out/US again");
    let dir = dir.and_map(LINE);
    dir.run(&line).exits(0);
    assert_eq!([dir.read("out/US"), dir.read("out/DE")], ["1;3;", "2;"]);
}

#[test]
fn a_result_takes_its_records_place_in_the_envelope() {
    let dir = Sandbox::with(ORDERS)
        .and_map(&format!("{INVOICE}<xsl:output encoding='UTF-16' doctype-system='invoice.dtd'/>"));
    let routes = "--to us 'country == \"US\"' --to all true";
    dir.run(&format!("route {RECORDS} {routes} --map map.xsl")).exits(0);
    assert_eq!(
        dir.xml("us"),
        r#"<Orders><Header><Sender>ACME</Sender></Header><Invoice id="1" to="US"/><Invoice id="3" to="US"/></Orders>"#
    );
    assert_eq!(dir.ids("all"), "1 2 3 4");
}

#[test]
fn namespaces_are_inherited_by_the_record_and_not_by_its_result() {
    let input = "<a xmlns='urn:a' xmlns:p='urn:p'><p:r/><r xmlns='urn:own'/></a>";
    let long = format!("<xsl:comment>{}</xsl:comment>", "&lt;a xmlns='x'>".repeat(50));
    for (result, namespace) in [
        ("<out from='{namespace-uri()}'/>", None),
        ("<out xmlns='urn:out' from='{namespace-uri()}'/>", Some("urn:out")),
        ("<q:q xmlns:q='urn:q' a=' xmlns=\"x\">'><out from='{namespace-uri()}'/></q:q>", None),
        (&format!("{long}<out from='{{namespace-uri()}}'/>"), None),
    ] {
        let dir = Sandbox::with(input)
            .and_map(&format!("<xsl:template match='/*'>{result}</xsl:template>"));
        let outcome = dir.run("route in.xml --records /a/* --else - --map map.xsl").exits(0);
        let document = roxmltree::Document::parse(&outcome.stdout).unwrap();
        let found: Vec<_> = document
            .descendants()
            .filter_map(|node| {
                let uri = node.tag_name().namespace().filter(|uri| !uri.is_empty());
                Some((node.attribute("from")?, uri))
            })
            .collect();
        assert_eq!(found, [("urn:p", namespace), ("urn:own", namespace)], "{result}");
    }
}

#[test]
fn an_envelope_takes_only_one_element() {
    for (result, misfit) in
        [("", "no element"), ("<a/><b/>", "2 elements"), ("a", "text"), ("<html/>", "HTML")]
    {
        let dir = Sandbox::with(ORDERS)
            .and_map(&format!("<xsl:template match='/'>{result}</xsl:template>"));
        let line = "route in.xml --records //Order --map map.xsl --else out/{n}";
        dir.run(line).exits(1).says("in.xml:3:1: record 1").says(misfit).says("--bare");
        assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
        dir.run(&format!("{line} --bare")).exits(0);
        assert_eq!(dir.list("out").len(), 4);
    }
}

#[test]
fn a_record_whose_map_fails_is_placed_in_its_input_and_can_be_set_aside() {
    let input = "<a xmlns:p='urn:p'>\n<r id='1'/>\n<r id='2'>\n  <bad/></r>\n<r id='3'/></a>";
    let dir = Sandbox::with(input).and_map(
        "<xsl:template match='r'><s id='{@id}'><xsl:apply-templates/></s></xsl:template>\n\
         <xsl:template match='bad'><xsl:message terminate='yes'>no</xsl:message></xsl:template>",
    );
    let line = "route in.xml --records //r --else out --map map.xsl";
    dir.run(line).exits(1).says("in.xml:4:3: record 2: ").says("map.xsl:3").says("--reject");
    assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
    dir.run(&format!("{line} --reject bad")).exits(3).says("2 to out; 1 record rejected");
    assert_eq!((&*dir.ids("out"), &*dir.ids("bad/in-2.xml")), ("1 3", "2"));
    assert!(dir.read("bad/in-2.reason.txt").starts_with("in.xml:4:3: "));
}

#[test]
fn a_large_record_keeps_its_place_among_small_ones() {
    let input = format!("<All>{}</All>", [2, 100_000, 3].map(many_orders).concat());
    let expected = [2, 100_000, 3].map(backwards).concat();
    let dir = Sandbox::with(&input).and_map(BACKWARDS);
    let options = "--records //Orders --transform-threshold 1MiB --temp-dir";
    dir.run(&format!("map map.xsl in.xml {options} .")).exits(0).prints(&expected);
    dir.pipe(&input, &format!("map map.xsl {options} .")).exits(0).prints(&expected);
    dir.run(&format!("map map.xsl in.xml {options} absent --reject bad")).exits(2).says("absent");
    assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
}

#[test]
fn results_far_larger_than_their_records_wait_on_disk() {
    let text = "x".repeat(10_000);
    let dir = Sandbox::with(many_orders(1000)).and_map(&LINE.replace(';', &text));
    let line = "map map.xsl in.xml --records //Order --threads 1";
    dir.run(line).exits(0).prints(&(1..=1000).map(|id| format!("{id}{text}")).collect::<String>());
    dir.run(&format!("{line} --temp-dir absent")).exits(2).says("--temp-dir");
}

#[test]
fn a_record_may_name_a_file_beside_its_input_and_no_other() {
    let dir = Sandbox::new();
    let body = "<xsl:output method='text'/><xsl:strip-space elements='*'/><xsl:template match='r'>\
        <xsl:value-of select='document(@see)'/></xsl:template>";
    dir.write("maps/see.xsl", stylesheet(body));
    dir.write("in/rates.txt", "<rate>7</rate>");
    dir.write("in/a.xml", "<a><r see='rates.txt'/></a>");
    dir.write("other/a.xml", "<a><r see='../in/rates.txt'/></a>");
    for line in [
        "map maps/see.xsl",
        "map maps/see.xsl --records //r",
        "route --records //r --else - --batch-map maps/see.xsl",
    ] {
        dir.run(&format!("{line} in")).exits(0).prints("7");
        dir.run(&format!("{line} other")).exits(1).prints("");
    }
}

#[test]
fn a_stateful_map_sees_each_record_once_and_in_order() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let note = move |_: &mut (), arguments: &[MapValue]| {
        log.lock().unwrap().push(arguments[0].text().parse::<usize>().unwrap());
        Ok(true.into())
    };
    let body =
        "<xsl:template match='Order' xmlns:my='urn:my'><o n='{my:note(@id)}'/></xsl:template>";
    let builder = Map::builder().stateful_function("urn:my", "note", note);
    let map = builder.bytes("map.xsl", stylesheet(body).as_bytes()).unwrap();
    let dir = Sandbox::with(many_orders(30_000));
    let [a, b] = ["a", "b"].map(|name| dir.path(name).display().to_string());
    let router = Router::builder().records("//Order").route(a, "true").route(b, "true");
    let router = router.build().unwrap();
    let job = router.job([Input::file(dir.path("in.xml"))]).threads(4).limit(29_000);
    job.route_mapped(Packing::default(), Some(map.transform()), None).unwrap();
    assert!(seen.lock().unwrap().iter().copied().eq(1..=29_000));
    assert_eq!(dir.read("a"), dir.read("b"));
}
