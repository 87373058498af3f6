//! `map` on whole documents.

use std::io::Write;

use super::sandbox::{ORDERS, Sandbox, many_orders};

const COUNT: &str = "<xsl:param name='unit' select=\"'orders'\"/><xsl:template match='/'>\
    <count of='{$unit}'><xsl:value-of select='count(//Order)'/></count></xsl:template>\
    <xsl:output omit-xml-declaration='yes' indent='no'/>";
pub const BACKWARDS: &str = "<xsl:output method='text'/><xsl:template match='/'>\
    <xsl:for-each select='//Order'><xsl:sort select='@id' data-type='number' order='descending'/>\
    <xsl:value-of select='concat(@id, \" \")'/></xsl:for-each></xsl:template>";

fn count(orders: usize) -> String {
    format!("<count of=\"orders\">{orders}</count>")
}

pub fn backwards(orders: usize) -> String {
    (1..=orders).rev().map(|id| format!("{id} ")).collect()
}

#[test]
fn maps_standard_input_or_a_file_with_parameters() {
    let dir = Sandbox::with(ORDERS).and_map(COUNT);
    dir.pipe(ORDERS, "map map.xsl").exits(0).prints(&count(4));
    dir.run("map map.xsl in.xml --param unit=a=b -o out").exits(0).prints("");
    assert_eq!(dir.read("out"), "<count of=\"a=b\">4</count>");
    dir.run("map map.xsl in.xml -o out").exits(2).says("--force");
    dir.run("map map.xsl in.xml -o out --force").exits(0);
    assert_eq!(dir.read("out"), count(4));
    dir.run("map map.xsl in.xml --param units=1").exits(2).says("units");
    dir.run("map map.xsl in.xml --param unit").exits(2).says("currency=EUR");
}

#[test]
fn each_file_of_a_folder_gets_its_result_in_order() {
    let dir = Sandbox::new().and_map(COUNT);
    let sizes: Vec<_> = (0..150).map(|n| if n == 70 { 40_000 } else { n }).collect();
    for (n, orders) in sizes.iter().enumerate() {
        dir.write(&format!("in/{n:03}.xml"), many_orders(*orders));
    }
    dir.run("map map.xsl in -o out/{file}.xml --threads 3").exits(0).says("(150 files)");
    dir.run("map map.xsl in -o numbered/{n} --threads 1").exits(0);
    for (n, orders) in sizes.iter().enumerate() {
        assert_eq!(dir.read(&format!("out/{n:03}.xml")), count(*orders));
        assert_eq!(dir.read(&format!("numbered/{}", n + 1)), count(*orders));
    }
    dir.run("map map.xsl in").exits(0).prints(&sizes.into_iter().map(count).collect::<String>());
    dir.run("map map.xsl in -o one.xml").exits(2).says("{file}");
    assert_eq!(dir.list("."), ["in", "map.xsl", "numbered", "out"]);
}

#[test]
fn text_results_share_a_file() {
    let dir = Sandbox::with(ORDERS).and_map(BACKWARDS);
    dir.pipe(&many_orders(2), "map map.xsl in.xml - in.xml -o out").exits(0);
    assert_eq!(dir.read("out"), "4 3 2 1 2 1 4 3 2 1 ");
    dir.pipe(&many_orders(2).repeat(2), "map map.xsl --concatenated").exits(0).prints("2 1 2 1 ");
}

#[test]
#[cfg(unix)]
fn reads_and_writes_compressed_files_and_archives() {
    for orders in [3, 60_000] {
        let dir = Sandbox::with(many_orders(orders)).and_map(COUNT);
        for name in ["a.xml.gz", "a.xml.zip"] {
            dir.run(&format!("route in.xml --else {name}")).exits(0);
            dir.run(&format!("map map.xsl {name}")).exits(0).prints(&count(orders));
            let piped = format!("cat {name} | xsluice map map.xsl");
            dir.shell(&piped).exits(0).prints(&count(orders));
        }
        dir.shell("xsluice map map.xsl in.xml -o out.gz; gzip -dc out.gz").prints(&count(orders));
    }
}

#[test]
fn the_encoding_and_the_dtd_reach_the_map() {
    for padding in [0, 3 << 20] {
        let input = [b"<a>\xFC&e;", &b" ".repeat(padding)[..], b"</a>"].concat();
        let dir = Sandbox::with(input).and_map(
            "<xsl:output method='text'/>\
             <xsl:template match='a'><xsl:value-of select='normalize-space()'/></xsl:template>",
        );
        dir.write("a.dtd", "<!ENTITY e 'E'>");
        let reading = "in.xml --encoding windows-1252 --dtd a.dtd";
        dir.run(&format!("map map.xsl {reading}")).exits(0).prints("üE");
        dir.run(&format!("route {reading} --else - --map map.xsl")).exits(0).prints("üE");
        dir.run(&format!("route {reading} --else - --batch-map map.xsl")).exits(0).prints("üE");
    }
}

#[test]
fn a_faulty_stylesheet_is_reported_before_any_input_is_read() {
    let dir = Sandbox::new().and_map("<xsl:template match='a['/>");
    dir.run("map map.xsl absent.xml -o out").exits(2).says("map.xsl:2:");
    dir.run("split absent.xml --batch-map map.xsl -o out").exits(2).says("map.xsl:2:");
    dir.run("map absent.xsl").exits(2).says("absent.xsl");
    dir.run("split absent.xml --param a=1 -o out").exits(2).says("--map");
    assert_eq!(dir.list("."), ["map.xsl"]);
}

#[test]
fn a_failure_names_both_lines_and_leaves_no_file() {
    for orders in [5, 60_000] {
        let dir = Sandbox::with(many_orders(orders)).and_map(&format!(
            "<xsl:template match='Order[@id = {orders}]'>\
             <xsl:message terminate='yes'>no good</xsl:message></xsl:template>"
        ));
        let place = format!("in.xml:{}:1:", orders + 1);
        dir.run("map map.xsl in.xml -o out")
            .exits(1)
            .says(&place)
            .says("map.xsl:2")
            .says("no good");
        dir.write("cut.xml", many_orders(orders - 1) + "<");
        dir.run("map map.xsl cut.xml -o out").exits(1).says(&format!("cut.xml:{}:", orders + 2));
        assert_eq!(dir.list("."), ["cut.xml", "in.xml", "map.xsl"]);
        dir.write("good.xml", "<a/>");
        dir.run("map map.xsl in.xml cut.xml good.xml -o out/{file} --reject bad").exits(3);
        assert_eq!((dir.list("out"), dir.list("bad").len()), (vec!["good".to_owned()], 4));
    }
}

#[test]
fn endless_recursion_is_an_error() {
    let dir = Sandbox::with(ORDERS)
        .and_map("<xsl:template match='*'><a><xsl:apply-templates select='.'/></a></xsl:template>");
    dir.run("map map.xsl in.xml -o out --max-recursion 77").exits(1).says("77");
    dir.run("map map.xsl in.xml --records //Order -o out").exits(1).says("--max-recursion");
    assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
}

const SPILLING: &str = "map map.xsl in.xml --transform-threshold 0 --explain";

#[test]
fn a_spilled_map_gives_the_same_result_and_leaves_no_file() {
    let dir = Sandbox::with(many_orders(30_000)).and_map(BACKWARDS);
    for plan in ["tree", "whole"] {
        let line = format!("{SPILLING} --temp-dir . --plan {plan}");
        dir.run(&line).exits(0).says("spilled").prints(&backwards(30_000));
    }
    assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
}

#[test]
#[cfg(unix)]
fn a_missing_or_full_temporary_folder_exits_2() {
    let dir = Sandbox::with(many_orders(30_000)).and_map(BACKWARDS);
    dir.run(&format!("{SPILLING} --temp-dir absent -o out")).exits(2).says("absent");
    let line = format!("{SPILLING} --temp-dir . -o out");
    dir.run_after("ulimit -f 64", &line).exits(2).says("--temp-dir");
    assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_output_is_named() {
    let dir = Sandbox::with(many_orders(60_000)).and_map(BACKWARDS);
    dir.run("map map.xsl in.xml -o /dev/full").exits(2).says("cannot write /dev/full");
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_run_leaves_nothing_in_the_temporary_folder() {
    for line in ["map map.xsl -", "route - --records //Order --else - --batch-map map.xsl"] {
        let dir = Sandbox::new().and_map(BACKWARDS);
        std::fs::create_dir(dir.path("spill")).unwrap();
        let line = format!("{line} --transform-threshold 0 --temp-dir spill --threads 1");
        let mut child = dir.command(&line).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(many_orders(150_000).as_bytes()).unwrap();
        let mut open = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
        let spill = dir.path("spill").canonicalize().unwrap();
        assert!(open.any(|file| file.path().read_link().is_ok_and(|to| to.starts_with(&spill))));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(dir.list("spill").is_empty());
    }
}

#[test]
fn the_names_in_a_tree_are_limited() {
    // Each name holds its URI, so that these take 300 MB.
    let names: String = (0..5_000).map(|n| format!("<n{n}/>")).collect();
    let input = format!("<all xmlns='urn:{}'>{names}</all>", "x".repeat(60_000));
    let map = "<xsl:output method='text'/><xsl:template match='/'>\
        <xsl:value-of select='local-name(/*/*[last()]/preceding-sibling::*[1])'/></xsl:template>";
    let dir = Sandbox::with(input).and_map(map);
    let refused = dir.run("map map.xsl in.xml --transform-threshold 1MiB").exits(1);
    refused.says("limit of 256 MiB").says("--records").says("--transform-threshold");
    dir.run("map map.xsl in.xml --transform-threshold 512MiB").exits(0).prints("n4998");
}
