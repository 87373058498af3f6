//! Makes an envelope from its schema: what is required, what leads to the body, and what the
//! context has a value for.

use std::sync::Arc;

use super::demotion::{Demotion, Demotions, steps_of, takes};
use super::{Piece, XmlAssembler, agreed};
use crate::component::Message;
use crate::error::{Error, ErrorKind, Result};
use crate::message::MessageType;
use crate::scan::XML_URI;
use crate::schema::model::{Compositor, Content, Element, Model, Name, Particle, Preset, Term};
use crate::schema::simple::SimpleType;
use crate::schema::{Schema, promotion};
use crate::xpath::forward::{Choice, NamedStep};

/// A schema can require elements without end.
const MOST_PIECES: usize = 100_000;
const DEEPEST: usize = 64;

impl XmlAssembler {
    /// Like [`new`](Self::new), but demotes: a property's value fills the element or attribute
    /// that `schema` promotes it from, if that is there and is empty.
    pub fn with_schema(schema: Schema) -> Result<Self> {
        let (catalog, mut demotions) = (promotion::catalog(schema.model())?, Demotions::default());
        for of_type in &catalog.types {
            for promotion in &of_type.promotions {
                if catalog.properties[promotion.property].distinguished_at.is_some() {
                    continue;
                }
                let demotion = Demotion::of(&catalog, promotion)?;
                // By its names alone, `Party[@role='buyer']/Id` could fill the seller's.
                if demotion.steps.iter().all(|step| step.choice != Choice::Conditional) {
                    demotions.0.entry(of_type.name.clone()).or_default().push(demotion);
                }
            }
        }
        let schema = Some((schema, Arc::new(catalog)));
        Ok(Self { schema, demotions: Arc::new(demotions), ..Self::new() })
    }

    /// Puts a message, or a batch, where the `body_xpath` of this envelope points. It is named by
    /// its type, `namespace#Root`, or by its root alone. A further envelope goes inside this one.
    pub fn envelope(mut self, name: &str) -> Result<Self> {
        let types = self.schema.iter().flat_map(|(_, catalog)| catalog.types.iter().enumerate());
        let known: Vec<_> = types.filter(|(_, own)| own.body.is_some()).collect();
        let named = |name_of: fn(&MessageType) -> &str| -> Vec<usize> {
            known.iter().filter(|(_, own)| name_of(own) == name).map(|(at, _)| *at).collect()
        };
        let message = match (&named(|own| &own.name)[..], &named(|own| &own.local)[..]) {
            (&[number], _) | (_, &[number]) => {
                self.envelopes.push(number);
                return Ok(self);
            }
            (_, []) => format!("there is no envelope `{name}`"),
            _ => format!("several envelopes are called `{name}`"),
        };
        let known: Vec<_> = known.iter().map(|(_, own)| format!("`{}`", own.name)).collect();
        Err(Error::usage(message).with_help(match known.is_empty() {
            true => "an envelope's schema has is_envelope=\"yes\" and a body_xpath".to_owned(),
            false => format!("the envelopes are {}", known.join(", ")),
        }))
    }

    /// The envelopes around `messages`, and the type of the outermost.
    pub(super) fn wrapping(&self, messages: &[Message]) -> Result<(Vec<Piece>, &str)> {
        let (schema, catalog) = self.schema.as_ref().expect("an envelope needs a schema");
        let (model, mut pieces) = (schema.model(), vec![Piece::Documents]);
        for of_type in self.envelopes.iter().rev().map(|number| &catalog.types[*number]) {
            let path = of_type.body.as_ref().expect("it is an envelope");
            let body = steps_of(path)?;
            let mut wishes = vec![Wish { steps: &body, value: None }];
            // Only the first element of a name is made for a value.
            let is_first = |step: &NamedStep| matches!(step.choice, Choice::Every | Choice::Nth(1));
            let demotions = self.demotions.0.get(&of_type.name).into_iter().flatten();
            for demotion in demotions.filter(|own| own.steps.iter().all(is_first)) {
                if let Some(value) =
                    agreed(messages, |own| demotion.value(own), &demotion.names[0])?
                {
                    wishes.push(Wish {
                        steps: &demotion.steps,
                        value: Some(demotion.checked(value)?),
                    });
                }
            }
            let globals = &model.globals[model.uri_ids[&*of_type.uri] as usize];
            let root = &model.elements[globals.elements[&*of_type.local][0] as usize];
            let mut maker =
                Maker { model, inner: Some(pieces), pieces: vec![], uris: vec![], path: vec![] };
            maker.element(root, &maker.following(&wishes, &root.name, false))?;
            if maker.inner.is_some() {
                let message = "the body_xpath leads to no element that the envelope declares";
                return Err(path.blame(Error::usage(message)));
            }
            pieces = maker.finish();
        }
        Ok((pieces, &catalog.types[self.envelopes[0]].name))
    }
}

/// The rest of the way to a value's node, or without a value to the body.
#[derive(Clone, Copy)]
struct Wish<'a> {
    steps: &'a [NamedStep],
    value: Option<&'a str>,
}

struct Maker<'a> {
    model: &'a Model,
    /// What goes in the body, until it has.
    inner: Option<Vec<Piece>>,
    pieces: Vec<Piece>,
    /// Each has a prefix: a default namespace would capture documents that have none.
    uris: Vec<&'a str>,
    path: Vec<&'a str>,
}

impl<'a> Maker<'a> {
    /// The wishes whose next step is `name`, after that step.
    fn following<'w>(&self, wishes: &[Wish<'w>], name: &Name, is_attribute: bool) -> Vec<Wish<'w>> {
        let uri = &self.model.uris[name.uri as usize];
        let follow = |wish: &Wish<'w>| {
            let (first, steps) = wish.steps.split_first()?;
            takes(first, is_attribute, uri, &name.local).then_some(Wish { steps, ..*wish })
        };
        wishes.iter().filter_map(follow).collect()
    }

    fn qualified(&mut self, name: &Name) -> String {
        match &*self.model.uris[name.uri as usize] {
            "" => name.local.to_string(),
            XML_URI => format!("xml:{}", name.local),
            uri => {
                let number =
                    self.uris.iter().position(|own| *own == uri).unwrap_or(self.uris.len());
                self.uris.extend((number == self.uris.len()).then_some(uri));
                format!("ns{number}:{}", name.local)
            }
        }
    }

    fn element(&mut self, element: &'a Element, wishes: &[Wish<'_>]) -> Result<()> {
        self.path.push(&element.name.local);
        if self.path.len() > DEEPEST || self.pieces.len() > MOST_PIECES {
            return Err(Error::usage(format!(
                "the envelope `{}` requires too many elements",
                self.path[0]
            )));
        }
        let (of_type, name) =
            (&self.model.types[element.of_type as usize], self.qualified(&element.name));
        let mut attributes = Vec::new();
        for own in &of_type.attributes {
            let wishes = self.following(wishes, &own.name, true);
            if own.is_required || !wishes.is_empty() {
                let step = format!("/@{}", own.name.local);
                let value = self.value(&wishes, own.preset.as_ref(), &own.of_type, &step)?;
                attributes.push((self.qualified(&own.name), value));
            }
        }
        self.pieces.push(Piece::Start(name, attributes));
        let is_body = wishes.iter().any(|wish| wish.steps.is_empty() && wish.value.is_none());
        match (self.inner.take_if(|_| is_body), &of_type.content) {
            (Some(inner), _) => self.pieces.extend(inner),
            (None, Content::Empty) => {}
            (None, Content::Simple(simple)) => {
                let value = self.value(wishes, element.preset.as_ref(), simple, "")?;
                self.pieces.extend((!value.is_empty()).then_some(Piece::Text(value)));
            }
            (None, Content::Elements { particle, .. }) => {
                // An element without a type can be promoted too.
                self.pieces.extend(own_value(wishes).map(|value| Piece::Text(value.to_owned())));
                self.particle(particle, wishes)?;
            }
        }
        self.pieces.push(Piece::End);
        self.path.pop();
        Ok(())
    }

    fn value(
        &self,
        wishes: &[Wish<'_>],
        preset: Option<&Preset>,
        of_type: &SimpleType,
        step: &str,
    ) -> Result<String> {
        let may_be_empty = ["string", "normalizedString", "token", "anyURI", "anySimpleType"]
            .contains(&of_type.built_in_name());
        let value = own_value(wishes).or(preset.map(|preset| &*preset.text));
        value.or(may_be_empty.then_some("")).map(str::to_owned).ok_or_else(|| {
            let message = format!("the envelope needs a value for /{}{step}", self.path.join("/"));
            Error::new(ErrorKind::Record, message)
                .with_help("promote it in the schema and set that property, or give it a default")
        })
    }

    fn is_wished(&self, particle: &Particle, wishes: &[Wish<'_>]) -> bool {
        match &particle.term {
            Term::Element(id) => {
                !self.following(wishes, &self.model.elements[*id as usize].name, false).is_empty()
            }
            Term::Group(group) => group.particles.iter().any(|own| self.is_wished(own, wishes)),
            Term::Any(_) => false,
        }
    }

    fn particle(&mut self, particle: &'a Particle, mut wishes: &[Wish<'_>]) -> Result<()> {
        let times = particle.min.max(self.is_wished(particle, wishes).into());
        for _ in 0..times.min(MOST_PIECES as u32) {
            let before = self.pieces.len();
            match &particle.term {
                Term::Element(id) => {
                    let element = &self.model.elements[*id as usize];
                    self.element(element, &self.following(wishes, &element.name, false))?;
                }
                Term::Group(group) if group.compositor == Compositor::Choice => {
                    let wished = group.particles.iter().find(|own| self.is_wished(own, wishes));
                    let least = || group.particles.iter().min_by_key(|own| own.min);
                    wished.or_else(least).map_or(Ok(()), |own| self.particle(own, wishes))?;
                }
                Term::Group(group) => {
                    group.particles.iter().try_for_each(|own| self.particle(own, wishes))?;
                }
                Term::Any(_) => {}
            }
            if self.pieces.len() == before {
                break;
            }
            wishes = &[];
        }
        Ok(())
    }

    fn finish(mut self) -> Vec<Piece> {
        if let Some(Piece::Start(_, attributes)) = self.pieces.first_mut() {
            let declare = |(n, uri): (usize, &&str)| (format!("xmlns:ns{n}"), (*uri).to_owned());
            attributes.splice(..0, self.uris.iter().enumerate().map(declare));
        }
        self.pieces
    }
}

fn own_value<'w>(wishes: &[Wish<'w>]) -> Option<&'w str> {
    wishes.iter().filter(|wish| wish.steps.is_empty()).find_map(|wish| wish.value)
}
