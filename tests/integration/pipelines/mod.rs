//! Messages, components and the pipelines that they make up.

mod assembler;
mod components;
mod content;
#[cfg(feature = "flat")]
mod flat;
mod jobs;
mod receive;

use xsluice::component::{Component, Content, Message, Out};
use xsluice::{Result, Schema};

fn message(bytes: impl AsRef<[u8]>) -> Message {
    Message::new("in.xml", Content::from_bytes(bytes.as_ref()))
}

fn text(message: &Message) -> String {
    String::from_utf8(message.content().to_vec().unwrap()).unwrap()
}

fn all(component: &impl Component, message: Message) -> Result<Vec<Message>> {
    let mut all = Vec::new();
    component.process(message, &mut |own| {
        all.push(own);
        Ok(())
    })?;
    Ok(all)
}

fn one(component: &impl Component, message: Message) -> Message {
    let [only] = all(component, message).unwrap().try_into().unwrap();
    only
}

/// The error of processing a message, or of reading the results.
fn failure(component: &impl Component, message: Message) -> xsluice::Error {
    let read = |all: Vec<Message>| all.iter().try_for_each(|own| own.content().to_vec().map(drop));
    all(component, message).and_then(read).unwrap_err()
}

fn shipping() -> Schema {
    Schema::from_files(["corpus/schemas/shipping"]).unwrap()
}

struct Custom<F>(F);

impl<F: Fn(Message) -> Result<Vec<Message>> + Send + Sync> Component for Custom<F> {
    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        (self.0)(message)?.into_iter().try_for_each(out)
    }
}
