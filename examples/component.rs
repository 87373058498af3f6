//! A component of your own: a decoder that drops the banner line that a partner puts before its XML.

use std::io::{BufRead, BufReader};

use xsluice::component::{Component, Content, Message, Out, ReceivePipeline};
use xsluice::{Format, Input, Result, Router};

struct DropBanner;

impl Component for DropBanner {
    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        let whole = message.content().clone();
        // Nothing is read until the next stage asks, so the message may be of any size.
        let rest = Content::from_reader(move || {
            let mut reader = BufReader::new(whole.open()?);
            reader.skip_until(b'\n')?;
            Ok(Box::new(reader))
        });
        out(message.with_content(rest).with_promoted("source", "mainframe"))
    }
}

fn main() -> Result<()> {
    let router = Router::builder().records("//Order").field("id", "@id").property("source");
    let pipeline = ReceivePipeline::builder().decode(DropBanner).disassemble(router.build()?);
    let upload = b"*** JOB 4711 ***\n<Orders><Order id='1'/><Order id='2'/></Orders>";
    pipeline.build().job([Input::bytes("upload", upload)])?.extract(Format::Csv, "-")?;
    Ok(())
}
