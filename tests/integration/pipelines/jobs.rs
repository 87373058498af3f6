use std::fs;

use xsluice::component::*;
use xsluice::{Error, ErrorKind, Format, Input, Router};

use super::{Custom, text};

/// Its decoder takes `sender|XML`.
fn pipeline() -> ReceivePipeline {
    let decoder = Custom(|own: Message| {
        let (whole, name) = (text(&own), own.name());
        let refusal = || Error::new(ErrorKind::Malformed, format!("{name} has no sender"));
        let (sender, xml) = whole.split_once('|').ok_or_else(refusal)?;
        Ok(vec![own.with_content(Content::from_bytes(xml)).with_promoted("sender", sender)])
    });
    let router = Router::builder().records("/a/b").field("n", ".").property("sender");
    let builder = ReceivePipeline::builder().decode(Decompress::new()).decode(decoder);
    builder.disassemble(router.build().unwrap()).build()
}

#[test]
fn decoders_come_before_the_fused_stage_and_give_it_their_properties() {
    let folder = tempfile::tempdir().unwrap();
    let packed = super::one(&Compress::gzip(), super::message("north|<a><b>1</b><b>2</b></a>"));
    fs::write(folder.path().join("1.xml.gz"), packed.content().to_vec().unwrap()).unwrap();
    let (table, pipeline) = (folder.path().join("out.csv"), pipeline());
    let inputs = [Input::file(folder.path()), Input::reader("-", &b"south|<a><b>3</b></a>"[..])];
    pipeline.job(inputs).unwrap().extract(Format::Csv, table.to_str().unwrap()).unwrap();
    assert_eq!(fs::read_to_string(table).unwrap(), "n,sender\n1,north\n2,north\n3,south\n");
}

fn inputs() -> [Input<'static>; 3] {
    [
        Input::reader("bad", &b"<a><b>1</b></a>"[..]),
        Input::bytes("cut", b"x|<a><b>2</b>"),
        Input::bytes("good", b"x|<a><b>3</b></a>"),
    ]
}

#[test]
fn an_input_that_cannot_be_decoded_stops_a_job_or_is_set_aside_as_it_came() {
    let (folder, pipeline) = (tempfile::tempdir().unwrap(), pipeline());
    let error = pipeline.job(inputs()).unwrap().for_each(|_| Ok(())).unwrap_err();
    assert_eq!(error.message(), "bad has no sender");

    let (job, mut seen) = (pipeline.job(inputs()).unwrap(), Vec::new());
    let report = job.reject(folder.path().to_str().unwrap()).for_each(|record| {
        seen.extend(record.get("n").map(str::to_owned));
        Ok(())
    });
    assert_eq!((report.unwrap().rejected_inputs, seen), (2, vec!["3".to_owned()]));
    assert_eq!(fs::read(folder.path().join("bad.xml")).unwrap(), b"<a><b>1</b></a>");
}

#[test]
fn a_check_lists_what_cannot_be_decoded() {
    let report = pipeline().job(inputs()).unwrap().check().unwrap();
    assert_eq!((report.inputs, report.failed_inputs), (3, 2));
}

#[test]
fn a_job_refuses_components_that_it_would_not_run() {
    let builder = ReceivePipeline::builder().disassemble(Router::builder().build().unwrap());
    let later = builder.validate(SetProperty::promoted("a", "b")).build();
    for pipeline in [later, ReceivePipeline::pass_through()] {
        assert_eq!(pipeline.job([]).err().map(|error| error.kind()), Some(ErrorKind::Usage));
    }
}
