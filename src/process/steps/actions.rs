//! The steps that do something at once.

use std::path::Path;

use super::values::{failure, kept};
use super::{Action, Addressee};
use crate::component::{Content, Message, Part, ReceivePipeline, write_embedded};
use crate::content::Spool;
use crate::error::Result;
use crate::message::{MESSAGE_TYPE, Standing};
use crate::process::Instance;

/// The namespace of the root that BizTalk puts around a map's several inputs.
const AGGREGATE_SCHEMA: &str = "http://schemas.microsoft.com/BizTalk/2003/aggschema";

impl Action {
    pub(super) fn perform(&self, instance: &mut Instance<'_>, temp_dir: &Path) -> Result<()> {
        let all = |names: &[String]| -> Result<Vec<_>> {
            names.iter().map(|name| kept(instance, name).cloned()).collect()
        };
        let (name, result) = match self {
            Self::Send { message, to, correlation } => {
                let mut message = kept(instance, message)?.clone();
                if let Some(correlation) = correlation {
                    instance.correlate(correlation, &message)?;
                    let own = |name| (name, message.property(name), Standing::Promoted);
                    message = message.with_properties(correlation.properties().map(own));
                }
                return match to {
                    Addressee::Subscribers => instance.publish(&message),
                    Addressee::Port(port, None) => instance.send(port, &message),
                    Addressee::Port(port, Some(answer)) => {
                        instance.request(port, &message, *answer)
                    }
                    Addressee::Requester(name) => {
                        instance.reply(&kept(instance, name)?.clone(), &message)
                    }
                };
            }
            Self::Fail(reason) => return Err(failure(reason.fill(instance)?)),
            Self::Set { on, values } => {
                let mut message = kept(instance, on)?.clone();
                for (name, value, is_promoted) in values {
                    let standing =
                        if *is_promoted { Standing::Promoted } else { Standing::Written };
                    let value = value.get(instance)?;
                    message = message.with_properties([(&**name, value.as_deref(), standing)]);
                }
                (on, message)
            }
            Self::Map { from, maps, into } => {
                let result = maps.apply_and_promote(&as_one(all(from)?))?;
                (into, result.ok_or_else(|| failure("the map is for another type of message"))?)
            }
            Self::Disassemble { from, pipeline, into } => {
                let (mut last, mut count) = (None, 0);
                each_document(pipeline, kept(instance, from)?.clone(), &mut |document| {
                    (last, count) = (Some(document), count + 1);
                    Ok(())
                })?;
                (into, only(last, count).map_err(|own| own.with_help("`each` takes several"))?)
            }
            Self::Assemble { from, pipeline, into } => {
                let mut results = pipeline.send_batch(all(from)?)?;
                let count = results.len();
                (into, derived(&only(results.pop(), count)?, temp_dir)?)
            }
        };
        instance.keep(name, result);
        Ok(())
    }
}

fn only(last: Option<Message>, count: usize) -> Result<Message> {
    let misfit = || failure(format!("the pipeline made {count} messages, and must make one"));
    last.filter(|_| count == 1).ok_or_else(misfit)
}

/// With its content made now, so that a fault in it is this step's.
fn derived(message: &Message, temp_dir: &Path) -> Result<Message> {
    let mut spool = Spool::in_folder(temp_dir);
    message.content().write_to(&mut spool)?;
    Ok(message.with_content(spool.finish()?))
}

pub(super) fn each_document(
    pipeline: &ReceivePipeline,
    message: Message,
    each: &mut (dyn FnMut(Message) -> Result<()> + Send),
) -> Result<()> {
    let notice = pipeline.run(message, &|| {}, &mut |document, error| match error {
        Some(error) => Err(error),
        None => each(document.to_message()?),
    })?;
    notice.map_or(Ok(()), |notice| Err(failure(notice)))
}

/// Several become the parts of one document, as BizTalk gives them to a map. It has the first's
/// properties, and any that only later ones have.
fn as_one(mut messages: Vec<Message>) -> Message {
    if messages.len() == 1 {
        return messages.remove(0);
    }
    let properties = messages.iter().rev().flat_map(Message::properties);
    let context = messages[0]
        .with_properties(properties.map(|own| (own.name(), Some(own.value()), own.standing())))
        .without_property(MESSAGE_TYPE);
    let content = Content::from_writer(move |out| {
        write!(out, "<ns0:Root xmlns:ns0=\"{AGGREGATE_SCHEMA}\">")?;
        for (number, message) in messages.iter().enumerate() {
            write!(out, "<InputMessagePart_{number}>")?;
            write_embedded(message, false, out)?;
            write!(out, "</InputMessagePart_{number}>")?;
        }
        Ok(out.write_all(b"</ns0:Root>")?)
    });
    context.with_parts(Part::new("body", content).with_charset("UTF-8"), [])
}
