//! The choice of plan, on inputs that are large enough to need one.

use std::sync::{Arc, Mutex};

use xsluice::{Input, Map, MapPlan, MapReport};

use super::{at_root, compile, map_every_way, stylesheet};

const COUNT: usize = 12_000;

/// About 1 MB, in two groups.
fn batch() -> String {
    let orders = |numbers: std::ops::Range<usize>| -> String {
        numbers.map(|n| format!("\n  <Order n='{n}'><Customer>c{}</Customer><Price>0.10</Price><Note>é &amp; ü</Note></Order>", n % 7)).collect()
    };
    let (first, second) = (orders(0..COUNT - 100), orders(COUNT - 100..COUNT));
    format!(
        "<Batch><Header>north</Header><Group>{first}</Group><Group>{second}</Group><Trailer>end</Trailer></Batch>"
    )
}

fn mapped(declarations: &str) -> (String, MapReport) {
    let (map, batch, mut out) = (compile(declarations).unwrap(), batch(), Vec::new());
    let report =
        map.transform().threads(3).run(Input::bytes("in.xml", batch.as_bytes()), &mut out).unwrap();
    assert!(
        map_every_way(declarations, &map, || Input::reader("in.xml", batch.as_bytes())).unwrap()
            == out
    );
    (String::from_utf8(out).unwrap(), report)
}

fn each_order(body: &str) -> String {
    at_root(&format!("<xsl:for-each select='Batch/Group/Order'>{body}</xsl:for-each>"))
}

#[test]
fn records_see_headers_trailers_positions_and_totals() {
    let value =
        "concat(../../Header, /Batch/Trailer, position(), '/', last(), '=', sum(//Price), ' ')";
    let (out, report) = mapped(&each_order(&format!("<xsl:value-of select=\"{value}\"/>")));
    assert_eq!(out, (1..=COUNT).map(|n| format!("northend{n}/{COUNT}=1200 ")).collect::<String>());
    assert_eq!((report.plan, report.spilled), (MapPlan::Records, 0));
    assert!(report.to_string().contains("batches"), "{report}");
}

#[test]
fn the_identity_template_with_an_override_streams() {
    let (out, report) = mapped(
        "<xsl:template match='@*|node()'><xsl:copy><xsl:apply-templates select='@*|node()'/></xsl:copy></xsl:template>
         <xsl:template match='Note'/>",
    );
    assert!(out == batch().replace("<Note>é &amp; ü</Note>", "").replace('\'', "\""));
    assert!(report.to_string().contains("batches"), "{report}");
}

#[test]
fn a_plan_that_fails_midway_gives_way_and_repeats_nothing() {
    let body = "<xsl:message><xsl:value-of select='@n'/></xsl:message><xsl:copy-of select='.'/>
        <xsl:if test='@n = 11000'><xsl:value-of select='count(preceding-sibling::Order)'/></xsl:if>";
    let (out, report) = mapped(&each_order(body));
    assert_eq!((out.matches("<Order").count(), out.matches("</Order>11000<").count()), (COUNT, 1));
    assert_eq!(report.plan, MapPlan::Tree);
    assert_eq!(
        report.obstacle.as_deref(),
        Some("map.xsl:3: a path goes from one record to another")
    );

    let messages = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&messages);
    let transform = compile(&each_order(body)).unwrap().transform().threads(3);
    let mut transform = transform
        .on_message(move |text| heard.lock().unwrap().push(text.parse::<usize>().unwrap()));
    transform.run(Input::bytes("in.xml", batch().as_bytes()), &mut Vec::new()).unwrap();
    assert!(*messages.lock().unwrap() == (0..COUNT).collect::<Vec<_>>());
}

#[test]
fn keys_sorts_node_sets_and_fragments_spill() {
    let declarations = format!(
        "<xsl:key name='k' match='Order' use='Customer'/>\n{}",
        at_root(
            "<xsl:variable name='copy'><xsl:for-each select=\"key('k', 'c3')\">
               <xsl:sort select='@n' data-type='number' order='descending'/><xsl:copy-of select='.'/>
             </xsl:for-each></xsl:variable>
             <xsl:for-each select='exsl:node-set($copy)/Order/@n | //Order[1]/@n'><xsl:value-of select='.'/>,</xsl:for-each>"
        )
    );
    let (out, report) = mapped(&declarations);
    let sorted = (0..COUNT).rev().filter(|n| n % 7 == 3);
    assert_eq!(
        out,
        [0, COUNT - 100].into_iter().chain(sorted).map(|n| format!("{n},")).collect::<String>()
    );
    assert_eq!(report.obstacle.as_deref(), Some("map.xsl:3: key() looks in the whole input"));
    assert_eq!((report.plan, report.spilled, report.is_on_disk), (MapPlan::Tree, 0, false));

    let folder = tempfile::tempdir().unwrap();
    let mut transform =
        compile(&declarations).unwrap().transform().threshold(1000).temp_dir(folder.path());
    let report =
        transform.run(Input::bytes("in.xml", batch().as_bytes()), &mut Vec::new()).unwrap();
    assert!(report.is_on_disk && report.spilled > 1 << 20, "{report}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn only_what_can_be_reached_is_kept() {
    let spilled = |plan| {
        let mut transform = compile(&at_root("<xsl:value-of select='//Trailer'/>"))
            .unwrap()
            .transform()
            .plan(plan)
            .threshold(0);
        transform.run(Input::bytes("in.xml", batch().as_bytes()), &mut Vec::new()).unwrap().spilled
    };
    assert!(spilled(MapPlan::Tree) == 0 && spilled(MapPlan::Whole) > 1 << 20);
}

#[test]
fn a_long_text_is_copied_in_pieces_though_it_is_too_long_for_a_string() {
    let mut limits = xsluice::Limits::default();
    limits.value = 1000;
    let document = format!("<a>{}</a>", "€ab".repeat(100_000));
    let run = |body: &str| {
        let map = Map::builder()
            .limits(limits)
            .bytes("map.xsl", stylesheet(&at_root(body)).as_bytes())
            .unwrap();
        let mut out = Vec::new();
        map.transform()
            .threshold(0)
            .run(Input::bytes("in.xml", document.as_bytes()), &mut out)
            .map(|_| out)
    };
    assert!(run("<xsl:variable name='v'><xsl:value-of select='a'/></xsl:variable><a><xsl:value-of select='$v'/></a>").unwrap() == document.as_bytes());
    assert!(
        run("<xsl:value-of select='concat(a, a)'/>")
            .unwrap_err()
            .to_string()
            .contains("--max-value")
    );
}

#[test]
fn stateful_calls_are_all_made_in_order_on_one_thread() {
    let declarations = format!(
        "<xsl:variable name='unread' select='my:add(1000000)'/>{}",
        each_order(
            "<xsl:variable name='also' select='my:add(1)'/><xsl:if test='*[my:add(0) or 1]'><xsl:value-of select='my:add(0)'/>,</xsl:if>"
        )
    );
    let (caller, calls) = (std::thread::current().id(), Arc::new(Mutex::new(0)));
    let counted = Arc::clone(&calls);
    let builder =
        Map::builder().stateful_function("urn:mine", "add", move |sum: &mut f64, arguments| {
            assert_eq!(std::thread::current().id(), caller);
            *counted.lock().unwrap() += 1;
            *sum += arguments[0].number();
            Ok((*sum).into())
        });
    let map = builder.bytes("map.xsl", stylesheet(&declarations).as_bytes()).unwrap();
    let (batch, expected) =
        (batch(), (1..=COUNT).map(|n| format!("{},", 1_000_000 + n)).collect::<String>());
    assert!(
        map_every_way("", &map, || Input::bytes("in.xml", batch.as_bytes())).unwrap()
            == expected.as_bytes()
    );
    assert_eq!(*calls.lock().unwrap(), super::every_way(&map).len() * (1 + 5 * COUNT));
}

#[test]
fn the_first_error_is_the_same_on_any_number_of_threads() {
    let body = "<xsl:if test='@n mod 5000 = 4999'>\n<xsl:message terminate='yes'>no <xsl:value-of select='@n'/></xsl:message></xsl:if>";
    let error = super::run(&each_order(body), &batch()).unwrap_err();
    assert!(error.starts_with("in.xml:5001:3: map.xsl:3: the map stopped: no 4999"), "{error}");
}

#[test]
fn a_malformed_end_stops_the_map_before_any_output() {
    let (document, mut out) = (batch().replace("</Trailer>", "</trailer>"), Vec::new());
    let mut transform = compile(&each_order("<xsl:copy-of select='.'/>")).unwrap().transform();
    let error = transform.run(Input::bytes("in.xml", document.as_bytes()), &mut out).unwrap_err();
    assert_eq!(
        (error.kind(), error.place().unwrap().line, out.len()),
        (xsluice::ErrorKind::Malformed, COUNT as u64 + 1, 0)
    );
}
