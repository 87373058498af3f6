//! Element declarations and substitution groups.

use std::sync::Arc;

use super::names::Space;
use super::source::{Source, Ways};
use super::{Compiler, DEEPEST};
use crate::error::Result;
use crate::schema::model::{ANY_TYPE, Content, Derivations, Element, ElementId};

#[derive(Clone, Copy)]
pub(super) struct ElementFacts<'a> {
    source: Source<'a>,
    is_waiting: bool,
    finals: Ways<'a>,
    head: Option<ElementId>,
    /// How many heads are above it.
    height: usize,
}

impl<'a> Compiler<'a> {
    pub(super) fn mention_element(&mut self, source: Source<'a>) -> Result<ElementId> {
        let (id, is_global) = (self.model.elements.len() as ElementId, source.is_global());
        let name = if is_global {
            match *self.element_ids.entry(source.key()).or_insert(id) {
                known if known != id => return Ok(known),
                _ => self.global_name(source)?,
            }
        } else {
            self.local_name(source, "elementFormDefault")?
        };
        let ways = ["extension", "restriction", "substitution"];
        self.model.elements.push(Element {
            name,
            of_type: ANY_TYPE,
            is_global,
            is_abstract: source.is_set("abstract")?,
            is_nillable: source.is_set("nillable")?,
            block: source.ways("block", "blockDefault", &ways)?.derivations(),
            preset: source.preset()?,
            substitutes: Vec::new(),
            constraints: Vec::new(),
            annotations: source.annotations(),
            site: source.site(),
        });
        let finals = source.ways("final", "finalDefault", &ways[..2])?;
        let facts = ElementFacts { source, is_waiting: true, finals, head: None, height: 0 };
        self.element_facts.push(facts);
        Ok(id)
    }

    pub(super) fn complete_element(&mut self, id: ElementId) -> Result<()> {
        let mut facts = self.element_facts[id as usize];
        if !facts.is_waiting {
            return Ok(());
        }
        let source = facts.source;
        let mut of_type = self.type_in(source, "type")?;
        if let Some(written) = source.attribute("substitutionGroup") {
            let head = self.names.find(Space::Element, source, written)?;
            let head = self.mention_element(head)?;
            self.defining(source, |this| this.complete_element(head))?;
            of_type = of_type.or(Some(self.model.elements[head as usize].of_type));
            (facts.head, facts.height) = (Some(head), self.element_facts[head as usize].height + 1);
            if facts.height > DEEPEST {
                return Err(source.too_deep());
            }
        }
        let constraints = self.constraints(source)?;
        let own = &mut self.model.elements[id as usize];
        (own.of_type, own.constraints) = (of_type.unwrap_or(ANY_TYPE), constraints);
        self.element_facts[id as usize] = ElementFacts { is_waiting: false, ..facts };
        Ok(())
    }

    /// Does what needs every type to be complete.
    pub(super) fn finish_elements(&mut self) -> Result<()> {
        (0..self.element_facts.len()).try_for_each(|at| {
            self.check_element_preset(at)?;
            self.join_groups(at)
        })
    }

    fn check_element_preset(&mut self, at: usize) -> Result<()> {
        let (own, source) = (&self.model.elements[at], self.element_facts[at].source);
        let Some(preset) = own.preset.clone() else { return Ok(()) };
        match &self.model.types[own.of_type as usize].content {
            Content::Simple(simple) => self.check_preset(&preset, &Arc::clone(simple), source),
            Content::Elements { is_mixed: true, .. } => Ok(()),
            _ => Err(source.fault(format!(
                "{} takes no text, so it cannot have a default or fixed value",
                source.title()
            ))),
        }
    }

    fn join_groups(&mut self, at: usize) -> Result<()> {
        let ElementFacts { source, head: Some(head), height, .. } = self.element_facts[at] else {
            return Ok(());
        };
        self.count_copies(height, source)?;
        let Element { of_type, is_abstract, .. } = self.model.elements[at];
        let above = self.element_facts[head as usize];
        let head_type = self.model.elements[head as usize].of_type;
        if !self.model.derives(of_type, head_type, above.finals.derivations()) {
            let (own, head) = (source.title(), above.source.title());
            let why = match self.model.derives(of_type, head_type, Derivations::default()) {
                true => "which is final for the way that its type is derived",
                false => "whose type its own is not derived from",
            };
            return Err(source.fault(format!("{own} cannot stand for {head}, {why}")));
        }
        let mut next = Some(head).filter(|_| !is_abstract);
        while let Some(head) = next {
            if self.may_substitute(at, head as usize) {
                self.model.elements[head as usize].substitutes.push(at as ElementId);
            }
            next = self.element_facts[head as usize].head;
        }
        Ok(())
    }

    /// The head blocks ways to derive, and so do its type and those between the two.
    fn may_substitute(&self, member: usize, head: usize) -> bool {
        let (member, head) = (&self.model.elements[member], &self.model.elements[head]);
        let (mut blocked, mut between) = (head.block, member.of_type);
        while between != head.of_type && between != ANY_TYPE {
            between = self.model.types[between as usize].base;
            let block = self.model.types[between as usize].block;
            blocked.extension |= block.extension;
            blocked.restriction |= block.restriction;
        }
        !blocked.substitution && self.model.derives(member.of_type, head.of_type, blocked)
    }
}
