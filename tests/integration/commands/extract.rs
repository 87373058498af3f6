//! `extract`: tables, guards, and records paths that match nothing.

use super::sandbox::{ORDERS, Sandbox, many_orders};

const FIELDS: &str = "--records //Order --field id=@id --field country=Country";

#[test]
fn json_lines_keep_order_text_and_nulls() {
    let dir = Sandbox::with(r#"<a><b n="01"> "é"\&#10;</b><b/></a>"#);
    let outcome = dir.run("extract in.xml --records /a/b --field z=. --field a=@n").exits(0);
    outcome
        .prints(concat!(r#"{"z":" \"é\"\\\n","a":"01"}"#, "\n", r#"{"z":"","a":null}"#, "\n"))
        .closes("2 records: 2 to standard output; nulls: a 1");
}

#[test]
fn the_extension_chooses_the_format_unless_it_is_given() {
    let dir = Sandbox::with(ORDERS);
    dir.run(&format!("extract in.xml {FIELDS} -o new/t.CSV")).exits(0).prints("");
    assert_eq!(dir.read("new/t.CSV"), "id,country\n1,US\n2,DE\n3,US\n4,\n");
    dir.run(&format!("extract in.xml {FIELDS} -o t.csv --format jsonl")).exits(0);
    assert!(dir.read("t.csv").starts_with("{\"id\":\"1\""));
}

#[test]
fn csv_quotes_what_needs_it() {
    let dir = Sandbox::with(r#"<a><b>x,y</b><b>"q"\</b><b>1&#10;2</b><b>1&#13;2</b><b/></a>"#);
    dir.run("extract in.xml --records /a/b --field v,w=. --format csv")
        .prints("\"v,w\"\n\"x,y\"\n\"\"\"q\"\"\\\"\n\"1\n2\"\n\"1\r2\"\n\"\"\n");
}

#[test]
fn formulas_are_guarded_and_numbers_are_not() {
    let formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\t=1"];
    let others = ["-5", "+1.50", "-.5", " -5 ", "-1.5E-3", "+2e10", "a=b"];
    let cells: String = formulas.iter().chain(&others).map(|v| format!("<b>{v}</b>")).collect();
    let dir = Sandbox::with(format!("<a>{cells}</a>"));
    let line = "extract in.xml --records /a/b --field v=. --format csv";
    let (formulas, others) = (|between| formulas.join(between), others.join("\n"));
    dir.run(line)
        .prints(&format!("v\n'{}\n{others}\n", formulas("\n'")))
        .closes("13 records: 13 to standard output; 6 cells guarded against running as a formula");
    dir.run(&format!("{line} --raw-cells"))
        .prints(&format!("v\n{}\n{others}\n", formulas("\n")))
        .closes("13 records: 13 to standard output");
}

#[test]
fn several_inputs_make_one_table() {
    let fields = "--field f=$file --field n=$n --field s=../Header/Sender --field t=Total";
    Sandbox::with(ORDERS)
        .pipe(ORDERS, &format!("extract in.xml - --records //Order {fields} --where 't >= 30000' --format csv --raw-cells"))
        .prints("f,n,s,t\nin.xml,2,ACME,30000\n-,2,ACME,30000\n")
        .closes("8 records in 2 inputs: 2 to standard output; 6 records filtered out");
}

#[test]
fn any_thread_count_gives_the_same_table() {
    let dir = Sandbox::with(many_orders(30_000));
    let table: String = (1..=30_000).map(|id| format!("{id},\n")).collect();
    for threads in [1, 4] {
        let outcome = dir.run(&format!("extract in.xml {FIELDS} --format csv --threads {threads}"));
        assert!(outcome.exits(0).stdout == format!("id,country\n{table}"));
    }
}

#[test]
fn a_slip_in_the_records_path_fails() {
    let dir = Sandbox::with(ORDERS);
    dir.write("cut.xml", "<Orders>");
    dir.write("none.xml", "<Orders/>");
    for line in [
        "in.xml --records /Order",
        "in.xml --records //order",
        "none.xml in.xml --records //order",
        "cut.xml in.xml --records //order --reject bad",
    ] {
        let outcome = dir.run(&format!("extract {line} --field id=@id -o t.csv"));
        outcome.exits(1).says("matches nothing in in.xml").says("`/Orders/Order`");
    }
    assert_eq!(dir.list("."), ["cut.xml", "in.xml", "none.xml"]);
}

#[test]
fn an_empty_batch_is_a_notice() {
    let dir = Sandbox::with(ORDERS);
    dir.run("extract in.xml --records //Ordre --field id=@id").exits(0).says("`/Orders/Order`");
    dir.run("extract in.xml --records //Order[@id=9] --field id=@id").exits(0).prints("");
    dir.pipe("<Orders/>", &format!("extract - {FIELDS} --format csv"))
        .exits(0)
        .says("matches nothing")
        .prints("id,country\n");
}
