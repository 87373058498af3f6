//! Complex types, with what they inherit.

use std::sync::Arc;

use super::Compiler;
use super::grammar::GROUPS;
use super::particles::{Measured, Size};
use super::source::Source;
use super::types::restrict;
use crate::error::Result;
use crate::schema::model::{ANY_TYPE, Content, Derivations, Particle, TypeId};

impl<'a> Compiler<'a> {
    pub(super) fn complex_type(&mut self, id: TypeId, source: Source<'a>) -> Result<()> {
        let wrapper = source.part(&["simpleContent", "complexContent"]);
        let (step, base) = match wrapper {
            Some(wrapper) => {
                let step = wrapper.required_part(&["restriction", "extension"])?;
                let base = self.type_named(step, step.required("base")?)?;
                self.build_on(id, base, step)?;
                (step, base)
            }
            None => (source, ANY_TYPE),
        };
        let is_extension = step.kind() == "extension";
        let content = if wrapper.is_some_and(|wrapper| wrapper.kind() == "simpleContent") {
            self.simple_content(id, base, step)?
        } else {
            let is_mixed = wrapper.unwrap_or(source).flag("mixed")?.or(source.flag("mixed")?);
            let (content, size) = self.complex_content(base, step, is_mixed == Some(true))?;
            self.type_facts[id as usize].size = size;
            content
        };
        let (attributes, any_attribute) = self.attributes_in_effect(base, step)?;
        let block = source.ways("block", "blockDefault", &["extension", "restriction"])?;
        let own = &mut self.model.types[id as usize];
        (own.base, own.is_extension, own.content) = (base, is_extension, content);
        (own.attributes, own.any_attribute) = (attributes, any_attribute);
        own.is_abstract = source.is_set("abstract")?;
        own.block = Derivations { substitution: false, ..block.derivations() };
        Ok(())
    }

    fn simple_content(&mut self, id: TypeId, base: TypeId, step: Source<'a>) -> Result<Content> {
        let inherited = &self.model.types[base as usize];
        let refuse = |why: &str| step.fault(format!("{} {why}", self.type_title(base)));
        let simple = match (&inherited.content, step.part(&["simpleType"])) {
            (Content::Simple(simple), _) if step.kind() == "extension" => {
                return Ok(Content::Simple(Arc::clone(simple)));
            }
            _ if !inherited.is_complex => {
                let error = refuse("is simple, so simple content can only extend it");
                return Err(error.with_help("restrict it in a `simpleType`, and extend that"));
            }
            (Content::Simple(_) | Content::Elements { is_mixed: true, .. }, Some(inner)) => {
                let inner = self.mention_type(inner)?;
                self.build_on(id, inner, step.required_part(&["simpleType"])?)?;
                self.simple(inner, step)?
            }
            (Content::Simple(simple), None) => Arc::clone(simple),
            _ => return Err(refuse("has no simple content to build on")),
        };
        restrict(&simple, step).map(Content::Simple)
    }

    fn complex_content(
        &mut self,
        base: TypeId,
        step: Source<'a>,
        is_mixed: bool,
    ) -> Result<(Content, Size)> {
        let own = match step.part(GROUPS) {
            Some(group) => self.particle(group)?.filter(|own| !says_nothing(group, &own.particle)),
            None => None,
        };
        let (inherited, size) =
            (&self.model.types[base as usize], self.type_facts[base as usize].size);
        let refuse = |why: &str| Err(step.fault(format!("{} {why}", self.type_title(base))));
        let is_extension = step.kind() == "extension";
        let whole = match (&inherited.content, own) {
            _ if !inherited.is_complex => return refuse("is simple, and needs `simpleContent`"),
            (Content::Simple(simple), None) if is_extension => {
                return Ok((Content::Simple(Arc::clone(simple)), size));
            }
            (Content::Simple(_), _) => return refuse("has simple content, and takes no elements"),
            (&Content::Elements { ref particle, is_mixed }, None) if is_extension => {
                return Ok((Content::Elements { particle: particle.clone(), is_mixed }, size));
            }
            (Content::Elements { particle, is_mixed: was_mixed }, Some(own)) if is_extension => {
                if *was_mixed != is_mixed && base != ANY_TYPE {
                    return refuse("and its extension must both be mixed, or neither");
                } else if particle.is_empty_sequence() {
                    Some(own)
                } else if particle.is_all() || own.particle.is_all() {
                    return refuse("cannot be extended so: `all` must be a type's whole content");
                } else {
                    let size = Size::of_group([size, own.size], step)?;
                    let particle = Particle::sequence(vec![particle.clone(), own.particle]);
                    Some(Measured { particle, size })
                }
            }
            (Content::Elements { is_mixed: false, .. }, _) if is_mixed => {
                return refuse("is not mixed, so its restriction cannot be");
            }
            (_, own) => own,
        };
        Ok(match whole {
            Some(Measured { particle, size }) => (Content::Elements { particle, is_mixed }, size),
            None if is_mixed => {
                let particle = Particle::sequence(Vec::new());
                (Content::Elements { particle, is_mixed }, Size::default())
            }
            None => (Content::Empty, Size::default()),
        })
    }
}

/// Whether a type with this group has empty content, which does not even take white space.
fn says_nothing(group: Source<'_>, particle: &Particle) -> bool {
    let is_bare = group.parts().next().is_none();
    match group.kind() {
        "group" => false,
        "choice" => is_bare && particle.min == 0,
        _ => is_bare,
    }
}
