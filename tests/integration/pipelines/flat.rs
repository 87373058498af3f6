use xsluice::component::*;
use xsluice::{FlatFile, Router, Schema};

use super::{message, text};

fn stock() -> FlatFile {
    let schema = |name| Schema::from_file(format!("corpus/schemas/stock/{name}.xsd")).unwrap();
    FlatFile::new(&schema("item")).unwrap().with_header(&schema("header")).unwrap()
}

fn receiver() -> ReceivePipelineBuilder {
    ReceivePipeline::builder().disassemble(Router::builder().flat_file(stock()).build().unwrap())
}

#[test]
fn a_recoverable_interchange_suspends_a_line_that_does_not_fit() {
    let file = message("DEPOT,Leeds\nA1,7\nB2\nC3,9\n");
    assert_eq!(receiver().build().receive_all(file.clone()).unwrap_err().place().unwrap().line, 3);
    let received = receiver().recoverable(true).build().receive_all(file).unwrap();
    let [_, last] = &received.documents[..] else { panic!() };
    assert_eq!(text(last).trim(), "<Stock><Item><Sku>C3</Sku><Count>9</Count></Item></Stock>");
    assert_eq!(last.property("Line.Depot"), Some("Leeds"));
    let [(line, error)] = &received.suspended[..] else { panic!() };
    assert_eq!(text(line), "B2\n");
    assert!(error.to_string().starts_with("in.xml:3:"), "{error}");
}
