//! Copies values of the context to the places that a schema promotes them from.

use hashbrown::HashMap;

use crate::component::Message;
use crate::component::xml::{self, Writer};
use crate::error::{Error, ErrorKind, Result};
use crate::message::MessageType;
#[cfg(feature = "schema")]
use crate::message::{Catalog, Promotion, SchemaPath};
use crate::scan::{Element, Event, is_char};
use crate::uris::XSI;
use crate::value::boolean;
#[cfg(feature = "schema")]
use crate::xpath::forward::named_steps;
use crate::xpath::forward::{Choice, NamedStep};

/// By message type.
#[derive(Default)]
pub(super) struct Demotions(pub HashMap<String, Vec<Demotion>>);

pub(crate) struct Demotion {
    /// The property's name, and the others that mean it.
    pub names: Vec<String>,
    /// From the root element on.
    pub steps: Vec<NamedStep>,
}

impl Demotion {
    #[cfg(feature = "schema")]
    pub fn of(catalog: &Catalog, promotion: &Promotion) -> Result<Self> {
        let declared = &catalog.properties[promotion.property];
        let names = [&declared.name].into_iter().chain(&declared.aliases).cloned().collect();
        Ok(Self { names, steps: steps_of(&promotion.path)? })
    }

    pub fn value<'m>(&self, message: &'m Message) -> Option<&'m str> {
        self.names.iter().find_map(|name| message.property(name))
    }

    pub fn checked<'v>(&self, value: &'v str) -> Result<&'v str> {
        let Some(c) = value.chars().find(|c| !is_char(*c)) else { return Ok(value) };
        let (name, code) = (&self.names[0], u32::from(c));
        let message = format!("the property `{name}` holds U+{code:04X}, which XML cannot carry");
        Err(Error::new(ErrorKind::Record, message))
    }
}

#[cfg(feature = "schema")]
pub(super) fn steps_of(path: &SchemaPath) -> Result<Vec<NamedStep>> {
    named_steps(&path.text, &path.prefixes).map_err(|error| path.blame(error))
}

pub(crate) fn takes(step: &NamedStep, is_attribute: bool, uri: &str, local: &str) -> bool {
    step.is_attribute == is_attribute
        && step.local.as_deref().is_none_or(|own| own == local)
        && step.uri.as_deref().is_none_or(|own| own == uri)
}

/// A value that has not yet met its node. As in promotion, only the first match counts.
struct Sought<'a> {
    demotion: &'a Demotion,
    value: &'a str,
    /// How many of its steps the open elements match.
    matched: usize,
    /// For each step, how many siblings have had its name.
    counts: Vec<u64>,
}

impl<'a> Sought<'a> {
    fn new(demotion: &'a Demotion, message: &'a Message) -> Option<Self> {
        let value = demotion.value(message)?;
        Some(Self { demotion, value, matched: 0, counts: vec![0; demotion.steps.len()] })
    }

    /// Takes the next step, if it leads to `element`.
    fn follow(&mut self, element: Element<'_>) {
        let fits =
            |step: &&NamedStep| takes(step, false, element.namespace(), element.local_name());
        let Some(step) = self.demotion.steps.get(self.matched).filter(fits) else { return };
        self.counts[self.matched] += 1;
        if [Choice::Every, Choice::Nth(self.counts[self.matched])].contains(&step.choice) {
            self.matched += 1;
            self.counts[self.matched..].fill(0);
        }
    }
}

impl Demotions {
    /// Writes the body of `message`, with its empty elements and attributes filled.
    pub fn copy(&self, message: &Message, out: &mut Writer<'_>) -> Result<()> {
        let (mut sought, mut depth) = (Vec::new(), 0);
        // The value of the innermost element, if it stays empty.
        let mut filling: Option<Sought<'_>> = None;
        xml::read(message, |event| match event {
            Event::Start(element) => {
                if depth == 0 {
                    let of_type = MessageType::name_of(element.namespace(), element.local_name());
                    let demotions = self.0.get(&of_type).into_iter().flatten();
                    sought.extend(demotions.filter_map(|demotion| Sought::new(demotion, message)));
                }
                depth += 1;
                filling = start(element, depth, &mut sought, out)?;
                Ok(())
            }
            Event::End => {
                depth -= 1;
                sought.iter_mut().for_each(|own| own.matched = own.matched.min(depth));
                if let Some(own) = filling.take() {
                    out.text(own.demotion.checked(own.value)?)?;
                }
                out.end()
            }
            Event::Text(text) => {
                filling = None;
                out.text(text)
            }
            _ => out.event(event),
        })
    }
}

/// Writes a start tag, and returns the value that is meant for its element.
fn start<'a>(
    element: Element<'_>,
    depth: usize,
    sought: &mut Vec<Sought<'a>>,
    out: &mut Writer<'_>,
) -> Result<Option<Sought<'a>>> {
    sought.iter_mut().filter(|own| own.matched + 1 == depth).for_each(|own| own.follow(element));
    let mut take = |is_it: &dyn Fn(&[NamedStep]) -> bool| {
        let is_here =
            |own: &Sought<'_>| own.matched == depth && is_it(&own.demotion.steps[depth..]);
        // The others that lead here must not go on to a later node.
        sought.extract_if(.., |own| is_here(own)).reduce(|first, _| first)
    };
    out.start(element.name())?;
    element.declarations().try_for_each(|(prefix, uri)| out.declare(prefix, uri))?;
    let mut is_nil = false;
    for own in element.attributes() {
        is_nil |= (own.namespace, own.local_name) == (XSI, "nil")
            && boolean(own.value.trim().as_bytes()) == Some(true);
        let found = take(
            &|rest| matches!(rest, [step] if takes(step, true, own.namespace, own.local_name)),
        );
        match found.filter(|_| own.value.is_empty()) {
            Some(found) => out.attribute(own.name, found.demotion.checked(found.value)?)?,
            None => out.attribute(own.name, own.value)?,
        }
    }
    Ok(take(&<[_]>::is_empty).filter(|_| !is_nil))
}
