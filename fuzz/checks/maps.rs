//! A document and a stylesheet's declarations: every plan gives one result.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use xsluice::{Input, Limits, Map, MapPlan};

const START: &str = r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
  xmlns:e="http://exslt.org/common" xmlns:str="http://exslt.org/strings" xmlns:set="http://exslt.org/sets"
  xmlns:math="http://exslt.org/math">"#;

struct Bounded<'a>(Vec<u8>, &'a AtomicUsize);

impl Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.fetch_add(bytes.len(), Relaxed) > 8 << 20 {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn check(bytes: &[u8]) {
    let Some((document, declarations)) =
        str::from_utf8(bytes).ok().and_then(|text| text.split_once('\n'))
    else {
        return;
    };
    // A fuzzer is not to read the machine's files.
    if ["document", "href", "&#", "<!ENTITY"].iter().any(|word| declarations.contains(word)) {
        return;
    }
    // Loops and templates multiply, so the work is kept small.
    let loops = ["for-each", "apply-", "call-template", "//", "::"]
        .map(|word| declarations.matches(word).count());
    if loops.iter().sum::<usize>() > 9 || document.len() > 300 {
        return;
    }
    let mut limits = Limits::default();
    (limits.recursion, limits.value) = (5, 4096);
    let stylesheet = format!("{START}{declarations}</xsl:stylesheet>");
    let Ok(map) = Map::builder().limits(limits).bytes("map.xsl", stylesheet.as_bytes()) else {
        return;
    };

    let written = AtomicUsize::new(0);
    let run = |plan, threshold, threads| {
        let (mut transform, mut out) = (
            map.transform().plan(plan).threshold(threshold).threads(threads),
            Bounded(Vec::new(), &written),
        );
        transform.run(Input::bytes("input", document.as_bytes()), &mut out).ok().map(|_| out.0)
    };
    let [whole, tree, records] = [
        run(MapPlan::Whole, 1 << 20, 1),
        run(MapPlan::Tree, 0, 1),
        run(MapPlan::Records, 1 << 20, 2),
    ];
    if written.load(Relaxed) <= 8 << 20 {
        assert_eq!(tree, whole, "on the tree of what can be reached");
        assert_eq!(records, whole, "record by record");
    }
}
