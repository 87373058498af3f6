//! Public sample documents, from the folder that `XSLUICE_SAMPLES` names.

use std::path::PathBuf;

use super::sandbox::{Outcome, Sandbox};

pub fn section(name: &str) -> PathBuf {
    let folder = std::env::var_os("XSLUICE_SAMPLES").expect("XSLUICE_SAMPLES names a folder");
    std::path::absolute(folder).unwrap().join(name)
}

fn sample(name: &str) -> PathBuf {
    section("documents").join(name)
}

fn assert_batches_are_valid(document: &str, schema: &str, record: &str) {
    let text = std::fs::read_to_string(sample(document)).unwrap();
    let (dir, records) = (Sandbox::with(&text), text.matches(&format!("<{record}>")).count());
    for batch in 1..=3 {
        dir.run(&format!("split in.xml --records //{record} --batch {batch} -o {batch}/{{n}}.xml"))
            .exits(0);
        let files = dir.list(&batch.to_string());
        assert_eq!(files.len(), records.div_ceil(batch));
        let mut xmllint = dir.program("xmllint");
        xmllint.args(["--noout", "--nonet", "--schema"]).arg(sample(schema));
        xmllint.args(files.iter().map(|file| format!("{batch}/{file}")));
        Outcome::from(xmllint.output().expect("xmllint is installed")).exits(0);
    }
}

fn extract(options: &str, documents: [&str; 2]) -> Outcome {
    let dir = Sandbox::new();
    let mut command = dir.command(&format!("extract --format csv {options}"));
    Outcome::from(command.args(documents.map(sample)).output().unwrap()).exits(0)
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES and xmllint"]
fn batches_of_payments_are_valid() {
    for name in ["pain-001-v3/pain.001.001.03", "pain-001-v9/pain.001.001.09"] {
        for record in ["CdtTrfTxInf", "PmtInf"] {
            assert_batches_are_valid(&format!("{name}.xml"), &format!("{name}.xsd"), record);
        }
    }
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES and xmllint"]
fn batches_of_statements_are_valid() {
    for (document, schema) in [
        ("camt-053-v2/camt053.v2.multi.statement.xml", "camt-053-v2/camt.053.001.02.xsd"),
        ("camt-053-v8/camt053.v8.xml", "camt-053-v8/camt.053.001.08.xsd"),
    ] {
        for record in ["Ntry", "Stmt"] {
            assert_batches_are_valid(document, schema, record);
        }
    }
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn one_command_line_reads_both_invoices() {
    extract(
        "--field id=/Invoice/ID --field date=cbc:IssueDate",
        ["ubl-invoice/01.01a-INVOICE_ubl.xml", "ubl-invoice/03.07a-INVOICE_ubl.xml"],
    )
    .prints("id,date\n123456XX,2016-04-04\n1234567,2018-04-13\n");
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn one_command_line_reads_both_soap_messages() {
    extract(
        "--records /Envelope/Body/* --field operation=local-name() \
         --field currency=.//CurrencyOfFareQuote|.//RequestedCurrencyOfFareQuote",
        ["soap/request.xml", "soap/response.xml"],
    )
    .prints(
        "operation,currency\nRetrieveFareQuoteDateRange,ARS\nRetrieveFareQuoteDateRangeResponse,ARS\n",
    );
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES and xmllint"]
fn xmllint_accepts_the_sample_of_every_schema() {
    let (dir, mut accepted) = (Sandbox::with("<a/>"), 0);
    let folders = ["../promotion", "../envelopes", "."].map(sample);
    let files =
        folders.iter().flat_map(walkdir::WalkDir::new).map(|file| file.unwrap().into_path());
    for schema in files.filter(|file| file.extension().is_some_and(|end| end == "xsd")) {
        let xmllint = |file| {
            let mut xmllint = dir.program("xmllint");
            xmllint.args(["--noout", "--nonet", "--schema"]).arg(&schema).arg(file);
            Outcome::from(xmllint.output().expect("xmllint is installed"))
        };
        if xmllint("in.xml").stderr.contains("failed to compile") {
            continue;
        }
        for options in ["--seed 0", "--seed 1", "--seed 2", "--size 300kB"] {
            println!("{} {options}", schema.display());
            let mut command = dir.command(&format!("sample {options} -o out.xml --force"));
            let outcome = Outcome::from(command.arg(&schema).output().unwrap());
            if !["no global element", "cannot grow", "a further schema"]
                .iter()
                .any(|why| outcome.stderr.contains(why))
            {
                outcome.exits(0);
                xmllint("out.xml").exits(0);
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100, "{accepted}");
}
