//! Flat files through the library's jobs and pipelines.

use std::sync::atomic::{AtomicBool, Ordering};

use xsluice::component::{Content, Message, ReceivePipeline};
use xsluice::{FlatFile, Input, Router, Schema};

fn router() -> Router {
    let schema = |name| Schema::from_file(format!("corpus/schemas/stock/{name}.xsd")).unwrap();
    let format = FlatFile::new(&schema("item")).unwrap().with_header(&schema("header")).unwrap();
    Router::builder().flat_file(format).field("sku", "Item/Sku").build().unwrap()
}

#[test]
fn a_router_disassembles_a_flat_message() {
    let pipeline = ReceivePipeline::from(router());
    let receive = |text: &'static str| {
        pipeline.receive_all(Message::new("stock.txt", Content::from_bytes(text)))
    };
    let documents = receive("DEPOT,York\nA1,7\nB2,0\n").unwrap().documents;
    let values = documents.iter().map(|own| ["Line.Depot", "sku"].map(|name| own.property(name)));
    assert!(values.eq([[Some("York"), Some("A1")], [Some("York"), Some("B2")]]));

    assert!(receive("DEPOT,York\n").unwrap().documents.is_empty());
    let error = receive("DEPOT,York\nA1,7\noops\n").map(drop).unwrap_err();
    assert_eq!(error.place().map(|place| place.line), Some(3));
}

#[test]
fn a_cancelled_job_stops_its_parser() {
    let text = "DEPOT,York\n".to_owned() + &"A1,7\n".repeat(500_000);
    let (router, flag) = (router(), AtomicBool::new(false));
    let job = router.job([Input::bytes("stock.txt", text.as_bytes())]).cancel_on(&flag);
    let outcome = job.for_each(|_| {
        flag.store(true, Ordering::Relaxed);
        Ok(())
    });
    assert_eq!(outcome.unwrap_err().io_error().unwrap().kind(), std::io::ErrorKind::Interrupted);
}
