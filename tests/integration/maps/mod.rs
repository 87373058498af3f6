//! Maps, through the library.

mod biztalk;
mod btm;
mod conformance;
mod documents;
mod errors;
mod functions;
mod functoids;
mod lookups;
mod plans;
mod random;
mod scripts;

use xsluice::{Input, Map, MapPlan, Transform};

/// The ways to run a map, all of which must give one result.
fn every_way(map: &Map) -> Vec<(String, Transform)> {
    let mut ways = vec![("by default".to_owned(), map.transform())];
    for plan in [MapPlan::Records, MapPlan::Tree, MapPlan::Whole] {
        for (threshold, threads) in [(64 << 20, 3), (0, 1)] {
            let transform = map.transform().plan(plan).threshold(threshold).threads(threads);
            ways.push((format!("{plan:?} at {threshold} bytes on {threads} threads"), transform));
        }
    }
    ways
}

/// The result or the error, which is the same in every way.
fn map_every_way<'a>(
    name: &str,
    map: &Map,
    input: impl Fn() -> Input<'a>,
) -> Result<Vec<u8>, String> {
    let mut outcomes = every_way(map).into_iter().map(|(way, mut transform)| {
        let mut out = Vec::new();
        let outcome = transform.run(input(), &mut out);
        (way, outcome.map(|_| out).map_err(|error| error.to_string()))
    });
    let (_, first) = outcomes.next().unwrap();
    let show = |outcome: &Result<Vec<u8>, String>| match outcome {
        Ok(bytes) => String::from_utf8_lossy(&bytes[..bytes.len().min(3000)]).into_owned(),
        Err(error) => error.clone(),
    };
    for (way, outcome) in outcomes {
        assert!(outcome == first, "{name}, {way}:\n{}\nand not\n{}", show(&outcome), show(&first));
    }
    first
}

const NAMESPACES: &str = r#"xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:my="urn:mine"
  xmlns:exsl="http://exslt.org/common" xmlns:str="http://exslt.org/strings" xmlns:set="http://exslt.org/sets"
  xmlns:math="http://exslt.org/math" xmlns:ms="urn:schemas-microsoft-com:xslt"
  exclude-result-prefixes="my exsl str set math ms""#;

/// A stylesheet whose first line is all but `declarations`.
fn stylesheet(declarations: &str) -> String {
    let (namespaces, output) =
        (NAMESPACES.replace('\n', ""), r#"<xsl:output omit-xml-declaration="yes" indent="no"/>"#);
    format!(
        "<xsl:stylesheet version=\"1.0\" {namespaces}>{output}\n{declarations}</xsl:stylesheet>"
    )
}

fn compile(declarations: &str) -> xsluice::Result<Map> {
    Map::from_bytes("map.xsl", stylesheet(declarations).as_bytes())
}

fn at_root(body: &str) -> String {
    format!("<xsl:template match='/'>{body}</xsl:template>")
}

/// The result or the error of some declarations, which is the same in every way.
fn run(declarations: &str, document: &str) -> Result<String, String> {
    let map = compile(declarations).map_err(|error| error.to_string())?;
    let result = map_every_way(declarations, &map, || Input::bytes("in.xml", document.as_bytes()));
    result.map(|bytes| String::from_utf8(bytes).unwrap())
}
