mod examples;
mod properties;

use super::*;
use crate::tree::{Name, OwnedName, Scope};

#[derive(Debug, Clone)]
enum Event {
    Start(OwnedName),
    Namespace(&'static str, &'static str),
    Attribute(OwnedName, String),
    Text(String),
    Raw(String),
    Comment(String),
    Instruction(String),
    End(OwnedName),
}

fn name(qualified: &str, uri: &str, scope: &Scope) -> OwnedName {
    OwnedName::new(Name { scope, ..Name::new(qualified, uri) })
}

fn send(serializer: &mut Serializer<'_>, event: &Event) -> Result<()> {
    match event {
        Event::Start(name) => serializer.start(name.get()),
        Event::Namespace(prefix, uri) => serializer.namespace(prefix, uri),
        Event::Attribute(name, value) => {
            assert!(serializer.accepts_attributes());
            serializer.attribute(name.get(), value)
        }
        Event::Text(text) => serializer.text(text),
        Event::Raw(text) => serializer.raw_text(text),
        Event::Comment(text) => serializer.comment(text),
        Event::Instruction(data) => serializer.instruction("pi", data),
        Event::End(name) => serializer.end(name.get()),
    }
}

fn run(settings: &Settings, events: &[Event]) -> Result<(Vec<u8>, Outline)> {
    let mut out = Vec::new();
    let mut serializer = Serializer::new(settings, &mut out);
    events.iter().try_for_each(|event| send(&mut serializer, event))?;
    let outline = serializer.finish()?;
    Ok((out, outline))
}
