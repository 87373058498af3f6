//! Flat files as the inputs of the commands.

use super::sandbox::Sandbox;

const ITEMS: &str = "A1,7\nB2,0\nC3,12\n";
const COUNTS: &str = "--schema item.xsd --field sku=Item/Sku --field count=Item/Count";

/// A sandbox that holds the stock's schemas and `in.txt`.
fn stock(input: impl AsRef<[u8]>) -> Sandbox {
    let dir = Sandbox::new();
    for name in ["item.xsd", "header.xsd", "trailer.xsd"] {
        dir.write(name, std::fs::read(format!("corpus/schemas/stock/{name}")).unwrap());
    }
    dir.write("in.txt", input);
    dir
}

/// What `lines` parse to.
fn xml(lines: &str) -> String {
    let document = |(sku, count)| {
        format!("<Stock><Item><Sku>{sku}</Sku><Count>{count}</Count></Item></Stock>\n")
    };
    lines.lines().map(|line| document(line.split_once(',').unwrap())).collect()
}

/// More XML than the buffers between the threads hold.
fn many_items() -> String {
    (1..=80_000).map(|n| format!("S{n},{n}\n")).collect()
}

#[test]
fn parse_writes_a_document_per_line_or_per_file() {
    let dir = stock(ITEMS);
    dir.write("more.txt", "D4,1\n");
    // Validation takes the documents through the scanner.
    for scan in ["", "--validate"] {
        let parse = format!("flat parse --schema item.xsd --force {scan}");
        dir.pipe(ITEMS, &parse)
            .exits(0)
            .prints(&xml(ITEMS))
            .closes("3 records: 3 to standard output");
        dir.run(&format!("{parse} in.txt more.txt -o all.xml")).exits(0);
        assert_eq!(dir.read("all.xml"), xml(ITEMS) + &xml("D4,1"));
        dir.run(&format!("{parse} in.txt more.txt -o by/{{file}}.xml")).exits(0);
        assert_eq!((dir.read("by/in.xml"), dir.read("by/more.xml")), (xml(ITEMS), xml("D4,1")));
        dir.run(&format!("{parse} in.txt more.txt -o n/{{n}}.xml"))
            .closes("4 records in 2 inputs: 4 to n/{n}.xml (4 files)");
        assert_eq!((dir.read("n/2.xml"), dir.read("n/4.xml")), (xml("B2,0"), xml("D4,1")));
    }
    dir.run("flat parse in.txt --schema item.xsd -o all.xml").exits(2).says("--force");
}

#[test]
fn a_large_file_gives_the_same_on_any_threads() {
    let (items, dir) = (many_items(), stock(many_items()));
    for options in
        ["--threads 1", "--threads 3", "--threads 1 --validate", "--threads 3 --validate"]
    {
        let outcome = dir.run(&format!("flat parse in.txt --schema item.xsd {options}")).exits(0);
        assert!(outcome.stdout == xml(&items), "{options}");
    }
}

#[test]
#[cfg(unix)]
fn the_examples_of_parse_run() {
    let dir = stock("");
    dir.write("stock.txt", ITEMS);
    dir.write("depot.txt", format!("DEPOT,Leeds\n{ITEMS}END,3\n"));
    let help = dir.run("flat parse --help").exits(0).stdout;
    dir.shell(help.split_once("Examples:").unwrap().1).exits(0);
    assert_eq!(dir.list("items"), ["1.xml", "2.xml", "3.xml"]);
    assert!(dir.run("man").stdout.contains("XSLUICE FLAT PARSE"));
}

#[test]
fn parse_needs_a_flat_file_schema() {
    let dir = stock(ITEMS);
    dir.write("plain.xsd", "<schema xmlns='http://www.w3.org/2001/XMLSchema'/>");
    dir.run("flat parse in.txt --schema plain.xsd")
        .exits(2)
        .says("no schema describes a flat file");
}

#[test]
fn extract_takes_flat_files_beside_xml() {
    let dir = stock(ITEMS);
    dir.write("in/a.csv", ITEMS);
    dir.write("in/b.xml", format!("\n {}", xml("X,1")));
    dir.write("in/c.md", "Notes");
    dir.run(&format!("extract in {COUNTS} --where 'count > 0' --format csv"))
        .exits(0)
        .prints("BTS.MessageType,sku,count\nStock,A1,7\nStock,C3,12\nStock,X,1\n")
        .says("4 records in 2 inputs")
        .says("1 other file skipped");
    dir.pipe(&xml("X,1"), &format!("extract - {COUNTS}")).exits(0).says("1 record");
    dir.pipe(&xml(ITEMS), &format!("extract - {COUNTS}")).exits(1).says("--concatenated");
    dir.pipe("A1,7\n", "extract - --schema item.xsd --whole")
        .prints("{\"Item\":{\"Sku\":\"A1\",\"Count\":\"7\"}}\n");
}

#[test]
fn the_encoding_can_be_named() {
    let dir = stock(b"M\xFCsli,1\n");
    for command in ["flat parse", "split -o -"] {
        dir.run(&format!("{command} in.txt --schema item.xsd --encoding windows-1252"))
            .exits(0)
            .prints(&xml("Müsli,1"));
    }
}

#[test]
fn routed_documents_share_a_file() {
    let dir = stock(ITEMS);
    dir.run(&format!("route in.txt {COUNTS} --to some.xml 'count > 0' --else none.xml")).exits(0);
    assert_eq!((dir.read("some.xml"), dir.read("none.xml")), (xml("A1,7\nC3,12"), xml("B2,0")));

    dir.run("split in.txt --schema item.xsd --batch 2 -o b/{n}.xml").exits(0);
    assert_eq!((dir.read("b/1.xml"), dir.read("b/2.xml")), (xml("A1,7\nB2,0"), xml("C3,12")));
    dir.run("split in.txt --schema item.xsd --batch 2 -o b.xml").exits(2).says("{n}");
    dir.run(&format!("split in.txt {COUNTS} -o s/{{sku}}.xml")).exits(0);
    assert_eq!(dir.list("s"), ["A1.xml", "B2.xml", "C3.xml"]);

    dir.run("route in.txt --schema item.xsd --records /Stock/Item --else one.xml").exits(0);
    assert_eq!(dir.xml("one.xml").matches("<Item>").count(), 3);
}

#[test]
fn each_document_is_mapped() {
    let dir = stock(ITEMS).and_map(
        "<xsl:output omit-xml-declaration='yes'/>\
         <xsl:template match='/'><s><xsl:value-of select='//Sku'/></s></xsl:template>",
    );
    dir.run("map map.xsl in.txt --schema item.xsd -o all.xml").exits(0);
    assert_eq!(dir.read("all.xml").replace('\n', ""), "<s>A1</s><s>B2</s><s>C3</s>");
    dir.run(&format!(
        "route in.txt {COUNTS} --map map.xsl --to s.xml 'count > 0' --drop-unmatched"
    ))
    .exits(0);
    assert_eq!(dir.read("s.xml").replace('\n', ""), "<s>A1</s><s>C3</s>");
}

#[test]
fn every_record_has_its_own_headers_values() {
    let dir = stock("DEPOT,Leeds\nA1,7\nB2,0\nEND,2\n");
    dir.write("york.txt", "DEPOT,York\nC3,12\nEND,1\n");
    let inputs = "in.txt york.txt --schema item.xsd --header header.xsd --trailer trailer.xsd";
    dir.run(&format!("extract {inputs} --field sku=Item/Sku --format csv"))
        .exits(0)
        .prints("BTS.MessageType,Line.Depot,sku\nStock,Leeds,A1\nStock,Leeds,B2\nStock,York,C3\n");
    dir.run(&format!("route {inputs} --to y.xml 'Line.Depot == \"York\"' --drop-unmatched"))
        .exits(0);
    assert_eq!(dir.read("y.xml"), xml("C3,12"));
    dir.run(&format!("flat parse {inputs} -o {{Line.Depot}}.xml")).exits(0);
    assert_eq!(dir.read("Leeds.xml"), xml("A1,7\nB2,0"));

    dir.write("york.txt", "DEPOT,New York\nC3,12\nEND,1\n");
    dir.run(&format!("flat parse {inputs} --validate")).exits(1).says("york.txt: the header: ");
}

#[test]
fn a_line_that_does_not_fit_fails_with_its_place() {
    let dir = stock(many_items() + "oops\nZ,1\n");
    for command in ["flat parse", "extract", "route --else x.xml --records //Item --to y.xml true"]
    {
        let output = if command.starts_with("route") { "" } else { "-o x.jsonl" };
        dir.run(&format!("{command} in.txt --schema item.xsd {output}"))
            .exits(1)
            .says("in.txt:80001:");
        assert_eq!(dir.list("."), ["header.xsd", "in.txt", "item.xsd", "trailer.xsd"]);
    }
}

#[test]
fn a_records_error_has_its_number_and_no_place_in_the_xml() {
    let dir = stock(format!("A1,7\nB2,many\n{}", many_items()));
    for options in ["--validate", "--where 'count > 1'"] {
        let run = format!("extract in.txt {COUNTS} {options} -o out.csv --force");
        let outcome = dir.run(&run).exits(1).says("xsluice: in.txt: record 2: ");
        assert!(!outcome.stderr.contains("<Item>"), "{}", outcome.stderr);
        dir.run(&format!("{run} --reject bad")).exits(3).says("1 record rejected");
        assert!(dir.read("bad/in-2.reason.txt").starts_with("in.txt: record 2: "));
    }
}

#[test]
fn lines_far_past_a_limit_do_not_count() {
    let dir = stock(many_items() + "oops\n");
    let extract = format!("extract in.txt {COUNTS}");
    dir.run(&format!("{extract} --limit 1")).exits(0).says("1 record");
    dir.write("in.txt", format!("A1,7\noops\n{}oops\n", many_items()));
    dir.run(&format!("{extract} --limit 2 --reject bad")).exits(3).says("1 line rejected");
}

#[test]
fn bad_lines_are_set_aside() {
    let dir = stock("A1,7\noops\nB2,0\nagain\nC3,12\n");
    for scan in ["", "--validate"] {
        dir.run(&format!("flat parse in.txt --schema item.xsd --reject bad --force {scan}"))
            .exits(3)
            .prints(&xml(ITEMS))
            .closes("3 records: 3 to standard output; 2 lines rejected");
        assert_eq!(dir.read("bad/in-lines.txt"), "oops\nagain\n");
        let reasons = dir.read("bad/in-lines.reason.txt");
        assert!(reasons.starts_with("in.txt:2:") && reasons.contains("\nin.txt:4:"), "{reasons}");
    }
}

#[test]
fn a_file_with_a_bad_header_is_set_aside_whole() {
    let dir = stock("DEPOT,Leeds\nA1,7\noops\n");
    dir.write("bare.txt", ITEMS);
    dir.run("flat parse bare.txt in.txt --schema item.xsd --header header.xsd --reject bad")
        .exits(3)
        .prints(&xml("A1,7"))
        .says("1 line rejected; 1 input rejected");
    assert_eq!(dir.read("bad/bare.txt"), ITEMS);
    assert!(dir.read("bad/bare.reason.txt").starts_with("bare.txt:1:"));
}

#[test]
#[cfg(unix)]
fn compressed_files_are_read_from_a_pipe_and_a_cut_one_fails() {
    let dir = stock(many_items());
    dir.shell("gzip in.txt; head -c 99999 in.txt.gz > cut.gz").exits(0);
    dir.shell("cat in.txt.gz | xsluice extract - --schema item.xsd -o a.csv").says("80000 records");
    dir.run("extract cut.gz --schema item.xsd -o b.csv").exits(1).says("cut short");
}
