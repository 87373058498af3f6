//! A job's decoders, which come before its fused stage.

use std::io;

use super::drive::{Driver, Encoder, Sink};
use super::job::Options;
use super::ledger::Ledger;
use crate::error::Result;
use crate::input::{Chunker, Input};
use crate::message::{Component, Message};

impl Driver<'_> {
    /// Runs the decoded messages one after another, since each has a context of its own.
    pub fn drive_decoded(
        self,
        (inputs, decode): (Vec<Input<'_>>, &dyn Component),
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        // Progress counts the inputs, and not what they are decoded to.
        let untallied = self.reading.untallied();
        for input in inputs.into_iter().flat_map(|input| input.files(self.reading)) {
            if ledger.room(self.options.limit) == Some(0) {
                break;
            }
            let (content, input) = input?.into_content(self.reading)?;
            let message = Message::new(&input.name, content.clone());
            // What is set aside must be the original, and none of its records may have gone on.
            if ledger.rejected_inputs().covers(&input)
                && let Err(error) = decode
                    .process(message.clone(), &mut |own| own.content().write_to(&mut io::sink()))
            {
                ledger.reject_input(&input.name, "xml", error, |out| {
                    io::copy(&mut content.open()?, out).map(drop)
                })?;
                continue;
            }
            let (mut input, mut is_downstream) = (input, false);
            let (input, downstream, books, sink) =
                (&mut input, &mut is_downstream, &mut *ledger, &mut *sink);
            let untallied = &untallied;
            let decoded = decode.process(message, &mut move |message| {
                *downstream = true;
                let options = Options { on_progress: None, ..self.options.clone() };
                let options = options.for_message(self.plan, &message)?;
                let mut reading = untallied.clone();
                reading.sniffer = options.sniffer()?;
                let inputs = vec![input.decoded_to(message.name(), message.content())];
                let screening = self.screening(sink, books);
                let chunker = Chunker::new(inputs, options.chunk_size, screening, &reading);
                Driver { options: &options, reading: &reading, ..self }
                    .drive(chunker, books, encoder, sink)?;
                *downstream = false;
                Ok(())
            });
            match decoded {
                Err(error) if !is_downstream => ledger.fail_input(error)?,
                decoded => decoded?,
            }
            self.report_progress();
        }
        Ok(())
    }
}
