//! Components in a row, or as alternatives.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use super::{Component, Message, Out};
use crate::error::{Error, ErrorKind, Result, printable};
use crate::pipeline::Router;

/// How much of a body a probe sees.
const OPENING: usize = 4 << 10;
/// How much of it an error shows.
const SHOWN: usize = 40;

/// Components that all run in order, or of which the first that recognises a message runs. A
/// stage is a component too, so either kind can stand anywhere in a pipeline.
///
/// ```
/// use xsluice::component::{ReceivePipeline, Rename, SetProperty, Stage};
///
/// let both = Stage::all().with(Rename::new().root("Order")).with(SetProperty::promoted("v", "2"));
/// let pipeline = ReceivePipeline::builder().disassemble(both).build();
/// ```
#[derive(Clone)]
#[must_use]
pub struct Stage {
    members: Vec<Member>,
    is_first_match: bool,
}

#[derive(Clone)]
pub(super) enum Member {
    /// Kept apart, so that a pipeline can take its records without making messages of them.
    Router(Router),
    Other(Arc<dyn Component>),
}

impl Member {
    pub fn component(&self) -> &dyn Component {
        match self {
            Self::Router(router) => router,
            Self::Other(other) => &**other,
        }
    }
}

impl Stage {
    /// Each component gets what the one before yields.
    pub fn all() -> Self {
        Self { members: Vec::new(), is_first_match: false }
    }

    /// The first component whose [probe](Component::probe) accepts runs. If none does, that is an
    /// error, unless there are none.
    pub fn first_match() -> Self {
        Self { members: Vec::new(), is_first_match: true }
    }

    /// Adds a component after the others.
    pub fn with(mut self, component: impl Component + 'static) -> Self {
        let any = &component as &dyn Any;
        self.members.push(match (any.downcast_ref::<Router>(), any.downcast_ref::<Self>()) {
            (Some(router), _) => Member::Router(router.clone()),
            // A row of one is that one, which may be a router.
            (_, Some(Self { members, is_first_match: false })) if members.len() == 1 => {
                members[0].clone()
            }
            _ => Member::Other(Arc::new(component)),
        });
        self
    }

    pub(super) fn members(&self) -> &[Member] {
        &self.members
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The first member that recognises `message`, unless there are none.
    pub(super) fn choose(&self, message: &Message) -> Result<Option<&Member>> {
        if self.is_empty() {
            return Ok(None);
        }
        let opening = match message.content().as_bytes() {
            Some(bytes) => Cow::Borrowed(&bytes[..bytes.len().min(OPENING)]),
            None => message.content().opening(OPENING)?.into(),
        };
        let found = self.members.iter().find(|own| own.component().probe(&opening, message));
        found.map(Some).ok_or_else(|| unrecognised(message, &opening))
    }
}

fn unrecognised(message: &Message, opening: &[u8]) -> Error {
    let start = &opening[..opening.len().min(SHOWN)];
    let text = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let is_text = !text.is_empty()
        && text.len() + 3 >= start.len()
        && !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    let what = match start {
        [] => "is empty".to_owned(),
        _ if is_text => format!("begins with \"{}\"", printable(text)),
        _ => {
            let bytes: Vec<_> = start.iter().take(16).map(|byte| format!("{byte:02X}")).collect();
            format!("begins with the bytes {}", bytes.join(" "))
        }
    };
    let name = message.name();
    Error::new(ErrorKind::Malformed, format!("{name}: no component recognises it, and it {what}"))
}

fn run_all(members: &[Member], message: Message, out: Out<'_>) -> Result<()> {
    match members {
        [] => out(message),
        [first, rest @ ..] => {
            first.component().process(message, &mut |own| run_all(rest, own, out))
        }
    }
}

impl Component for Stage {
    fn properties(&self) -> Vec<String> {
        self.members.iter().flat_map(|own| own.component().properties()).collect()
    }

    fn probe(&self, opening: &[u8], message: &Message) -> bool {
        let asked = if self.is_first_match { self.members.len() } else { 1 };
        let mut members = self.members.iter().take(asked);
        self.is_empty() || members.any(|own| own.component().probe(opening, message))
    }

    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        if !self.is_first_match {
            return run_all(&self.members, message, out);
        }
        match self.choose(&message)? {
            Some(member) => member.component().process(message, out),
            None => out(message),
        }
    }

    /// The batch goes to the first component, or to the first that recognises its first message.
    fn process_batch(&self, messages: Vec<Message>, out: Out<'_>) -> Result<()> {
        let (first, rest) = match messages.first() {
            Some(message) if self.is_first_match => (self.choose(message)?, &[][..]),
            _ => (self.members.first(), self.members.get(1..).unwrap_or_default()),
        };
        match first {
            Some(first) => {
                first.component().process_batch(messages, &mut |own| run_all(rest, own, out))
            }
            None => messages.into_iter().try_for_each(out),
        }
    }
}
