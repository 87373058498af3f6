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

fn sent(assembler: FlatAssembler, batch: Vec<Message>) -> xsluice::Result<Vec<u8>> {
    SendPipeline::builder().assemble(assembler).build().send_batch(batch)?[0].content().to_vec()
}

#[test]
fn a_received_file_is_assembled_again_with_its_header() {
    let file = "DEPOT,Leeds\nA1,7\nÉ3,9\n";
    let documents = receiver().build().receive_all(message(file)).unwrap().documents;
    let assembler = FlatAssembler::new(stock()).unwrap();
    assert_eq!(sent(assembler.clone(), documents.clone()).unwrap(), file.as_bytes());
    let latin = assembler.clone().encoding("ISO-8859-1").unwrap();
    assert_eq!(sent(latin, documents.clone()).unwrap(), b"DEPOT,Leeds\nA1,7\n\xC93,9\n");

    let error =
        sent(assembler.clone().encoding("US-ASCII").unwrap(), documents.clone()).unwrap_err();
    assert_eq!(error.place().unwrap().name, "in.xml#2", "{error}");
    let disputed = vec![documents[0].clone(), documents[1].with_written("Line.Depot", "Hull")];
    assert!(sent(assembler.clone(), disputed).unwrap_err().message().contains("one `Line.Depot`"));
    let stranger = documents[0].with_content(Content::from_bytes("<Other/>"));
    assert!(sent(assembler, vec![stranger]).unwrap_err().message().contains("Other"));
}
