//! `--batch-map`.

use super::map::{BACKWARDS, backwards};
use super::sandbox::{ORDERS, Sandbox, many_orders, stylesheet};

fn payments() -> Sandbox {
    let dir = Sandbox::new();
    for name in ["corpus/payments.xml", "examples/pain-001-totals.xsl"] {
        dir.write(name, std::fs::read(name).unwrap());
    }
    dir
}

/// The ids, counts and sums of a payment file, in order.
fn totals(text: &str) -> String {
    let document = roxmltree::Document::parse(text).unwrap();
    let names = ["MsgId", "PmtInfId", "NbOfTxs", "CtrlSum"];
    let wanted = document.descendants().filter(|node| names.contains(&node.tag_name().name()));
    wanted.filter_map(|node| node.text()).collect::<Vec<_>>().join(" ")
}

#[test]
#[cfg(unix)]
fn the_example_splits_a_payment_file_with_right_totals() {
    let (dir, readme) = (payments(), include_str!("../../../examples/README.md"));
    dir.shell(readme.split("```").nth(1).unwrap().strip_prefix("sh").unwrap()).exits(0);
    let parts =
        dir.list("parts").into_iter().map(|name| totals(&dir.read(&format!("parts/{name}"))));
    assert_eq!(
        parts.collect::<Vec<_>>(),
        [
            "RUN-2026-10-1 3 1250.30 SUPPLIERS-1-1 3 1250.30",
            "RUN-2026-10-2 3 12920.40 SUPPLIERS-2-1 1 99.99 \
             DLORDS-AND-UTILITIES-OF-OCTOBER-2-2 2 12820.41",
            "RUN-2026-10-3 1 700.50 DLORDS-AND-UTILITIES-OF-OCTOBER-3-1 1 700.50",
        ]
    );
}

#[test]
fn the_examples_sums_are_exact_and_its_ids_differ_between_destinations() {
    let dir = payments();
    let large = dir.read("corpus/payments.xml").replace(">1250<", ">9999999999999.60001<");
    let line = "route - --records //CdtTrfTxInf --field c=.//@Ccy --else {c} \
        --batch-map examples/pain-001-totals.xsl";
    dir.pipe(&large, line).exits(0);
    assert!(totals(&dir.read("EUR")).starts_with("RUN-2026-10-1 5 12800.80 "));
    assert!(totals(&dir.read("CHF")).starts_with("RUN-2026-10-2 2 10000000000820.00001 "));
}

#[test]
fn a_batch_is_mapped_after_its_records_and_knows_its_names() {
    let dir = Sandbox::with(ORDERS).and_map(
        "<xsl:param name='a'/><xsl:template match='/*'><i><xsl:value-of select='$a'/></i></xsl:template>",
    );
    let batch = "<xsl:output method='text'/><xsl:param name='n'/><xsl:param name='batch'/>\
        <xsl:param name='file'/><xsl:param name='c'/><xsl:param name='b'/><xsl:template match='/'>\
        <xsl:value-of select='concat($file, $n, $c, $batch, //Sender, //i, $b)'/></xsl:template>";
    dir.write("batch.xsl", stylesheet(batch));
    let line = "split in.xml --records //Order --field c=Country --where 'exists c' --batch 1 \
        --map map.xsl --batch-map batch.xsl --param a=+ --param b=! -o out/{c}{n}";
    dir.run(&format!("{line} --param d=1")).exits(2).says("`d`");
    dir.run(line).exits(0);
    let files = ["US1", "DE1", "US2"].map(|name| dir.read(&format!("out/{name}")));
    assert_eq!(files, ["in1US1ACME+!", "in1DE2ACME+!", "in2US3ACME+!"]);
}

#[test]
#[cfg(unix)]
fn many_open_batches_and_a_large_one_need_few_descriptors() {
    let dir = Sandbox::with(many_orders(120_000)).and_map(BACKWARDS);
    let line = "route in.xml --records //Order --field 'k=@id mod 300' --batch-map map.xsl \
        --to all true --to out/{k} true --threads 2 --temp-dir .";
    dir.run_after("ulimit -n 100", line).exits(0);
    assert_eq!(dir.read("all"), backwards(120_000));
    for key in 0..300 {
        let ids = (1..=120_000).rev().filter(|id| id % 300 == key).map(|id| format!("{id} "));
        assert_eq!(dir.read(&format!("out/{key}")), ids.collect::<String>());
    }
    assert_eq!(dir.list("."), ["all", "in.xml", "map.xsl", "out"]);
}

#[test]
fn the_first_batch_that_fails_stops_the_run() {
    let dir = Sandbox::with(many_orders(3000)).and_map(
        "<xsl:template match='Order[@id > 2000]'><xsl:message terminate='yes'/></xsl:template>",
    );
    let line =
        "split in.xml --records //Order --batch 5 --batch-map map.xsl -o out/{n} --threads 4";
    dir.run(&format!("{line} --reject bad")).exits(1).says("the batch for out/401:3:1: ");
    assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
}

#[test]
fn a_missing_temporary_folder_exits_2() {
    let dir = Sandbox::with(many_orders(100_000)).and_map(BACKWARDS);
    let line = "route in.xml --records //Order --else out --batch-map map.xsl --temp-dir absent";
    for threads in [1, 4] {
        dir.run(&format!("{line} --threads {threads}")).exits(2).says("absent").says("--temp-dir");
    }
    assert_eq!(dir.list("."), ["in.xml", "map.xsl"]);
}
