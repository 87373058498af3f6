//! The declaration that a promotion's path leads to.

use crate::error::Result;
use crate::message::SchemaPath;
use crate::schema::model::{Compositor, Content, Element, Model, Name, Particle, Preset, Term};
use crate::schema::simple::SimpleType;
use crate::value::ValueType;
use crate::xpath::forward::{NamedStep, named_steps};

/// What the schema says of a promoted node.
#[derive(Default)]
pub(super) struct Node {
    /// From the root element on.
    pub steps: Vec<NamedStep>,
    pub compared_as: Option<ValueType>,
    pub preset: Option<String>,
}

impl Node {
    pub fn at(model: &Model, root: &Element, path: &SchemaPath) -> Result<Self> {
        let steps = named_steps(&path.text, &path.prefixes).map_err(|error| path.blame(error))?;
        let (of_type, preset) = declaration(model, root, &steps).unwrap_or_default();
        let preset = preset.map(|preset| preset.text.to_string());
        Ok(Self { steps, compared_as: of_type.and_then(compared_as), preset })
    }

    /// The names of the steps, as in `Header.IssuedBy`. The root's counts only if it is alone.
    pub fn dotted(&self) -> String {
        let names = self.steps.iter().map(|step| step.local.as_deref().unwrap_or("*"));
        names.skip(usize::from(self.steps.len() > 1)).collect::<Vec<_>>().join(".")
    }

    /// The path of a field that takes the same node, of a record or of the envelope around it.
    pub fn as_field(&self, is_in_envelope: bool) -> String {
        let spell = |step: &NamedStep| {
            let mark = if step.is_attribute { "@" } else { "" };
            format!("{mark}{}", step.local.as_deref().unwrap_or("*"))
        };
        let steps: Vec<_> = self.steps.iter().map(spell).collect();
        match &steps[..] {
            _ if is_in_envelope => format!("/{}", steps.join("/")),
            [] | [_] => ".".to_owned(),
            [_, inner @ ..] => inner.join("/"),
        }
    }
}

fn takes(model: &Model, step: &NamedStep, name: &Name) -> bool {
    step.local.as_deref() == Some(&*name.local)
        && step.uri.as_deref().is_none_or(|uri| *uri == *model.uris[name.uri as usize])
}

/// Whether the schema has no place for `root` without what `path` leads to. A step that it
/// neither declares nor has a wildcard for is a mistake, and no leave to be absent.
pub(super) fn is_required<'a>(model: &'a Model, mut root: &'a Element, path: &SchemaPath) -> bool {
    // A path that is malformed is refused when it is compiled.
    for step in named_steps(&path.text, &path.prefixes).unwrap_or_default().iter().skip(1) {
        let Content::Elements { particle, .. } = &model.types[root.of_type as usize].content else {
            return true;
        };
        let takes = |name: &Name| step.local.is_none() || takes(model, step, name);
        match child(model, particle, &takes) {
            Some(element) if always_has(model, particle, &takes) => root = element,
            Some(_) => return false,
            None => return !has_wildcard(particle),
        }
    }
    true
}

fn always_has(model: &Model, particle: &Particle, takes: &impl Fn(&Name) -> bool) -> bool {
    let has = |inner| always_has(model, inner, takes);
    particle.min > 0
        && match &particle.term {
            Term::Group(group) if group.compositor == Compositor::Choice => {
                !group.particles.is_empty() && group.particles.iter().all(has)
            }
            Term::Group(group) => group.particles.iter().any(has),
            _ => child(model, particle, takes).is_some(),
        }
}

fn has_wildcard(particle: &Particle) -> bool {
    match &particle.term {
        Term::Group(group) => group.particles.iter().any(has_wildcard),
        term => matches!(term, Term::Any(_)),
    }
}

fn declaration<'a>(
    model: &'a Model,
    root: &'a Element,
    steps: &[NamedStep],
) -> Option<(Option<&'a SimpleType>, Option<&'a Preset>)> {
    let takes = |step: &NamedStep, name: &Name| takes(model, step, name);
    let mut element = steps.first().filter(|first| takes(first, &root.name)).map(|_| root)?;
    for step in &steps[1..] {
        let of_type = &model.types[element.of_type as usize];
        if step.is_attribute {
            let attribute = of_type.attributes.iter().find(|own| takes(step, &own.name))?;
            return Some((Some(&attribute.of_type), attribute.preset.as_ref()));
        }
        let Content::Elements { particle, .. } = &of_type.content else { return None };
        element = child(model, particle, &|name| takes(step, name))?;
    }
    Some((simple_type(model, element), element.preset.as_ref()))
}

fn child<'a>(
    model: &'a Model,
    particle: &Particle,
    takes: &impl Fn(&Name) -> bool,
) -> Option<&'a Element> {
    match &particle.term {
        Term::Element(id) => std::iter::once(id)
            .chain(&model.elements[*id as usize].substitutes)
            .map(|id| &model.elements[*id as usize])
            .find(|element| takes(&element.name)),
        Term::Group(group) => group.particles.iter().find_map(|own| child(model, own, takes)),
        Term::Any(_) => None,
    }
}

pub(super) fn simple_type<'a>(model: &'a Model, element: &Element) -> Option<&'a SimpleType> {
    match &model.types[element.of_type as usize].content {
        Content::Simple(simple) => Some(simple),
        Content::Empty | Content::Elements { .. } => None,
    }
}

/// `None` leaves it to the constant in the filter, as for a field.
pub(super) fn compared_as(of_type: &SimpleType) -> Option<ValueType> {
    Some(match of_type.built_in_name() {
        "boolean" => ValueType::Boolean,
        "dateTime" | "date" => ValueType::Time,
        "time" => ValueType::TimeOfDay,
        "float" | "double" => ValueType::Float,
        "decimal" | "integer" | "long" | "int" | "short" | "byte" => ValueType::Number,
        name if name.starts_with("unsigned") || name.ends_with("Integer") => ValueType::Number,
        "anySimpleType" | "gYear" => return None,
        _ => ValueType::Text,
    })
}
