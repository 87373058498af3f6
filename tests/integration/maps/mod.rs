//! Maps, through the library.

mod conformance;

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
