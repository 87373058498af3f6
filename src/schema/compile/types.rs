//! Types in general, and simple ones.

use std::sync::Arc;

use super::grammar::FACETS;
use super::names::Space;
use super::particles::Size;
use super::source::{Source, Ways, quoted};
use super::{Compiler, DEEPEST};
use crate::error::Result;
use crate::schema::model::{
    ANY_TYPE, Content, Derivations, NO_FILE, Name, Particle, Preset, Processing, Term, Type,
    TypeId, Wildcard,
};
use crate::schema::simple::{Facet, SimpleType};
use crate::uris::XSD;

/// A value may be tried against each, and unions of unions multiply.
const MOST_MEMBERS: usize = 4096;

#[derive(Clone, Copy, Default)]
pub(super) struct TypeFacts<'a> {
    /// A built-in type has none.
    pub source: Option<Source<'a>>,
    pub is_waiting: bool,
    pub finals: Ways<'a>,
    /// How many types it builds on, one after another.
    pub height: usize,
    /// How many union members a value may be tried against.
    pub members: usize,
    pub size: Size,
}

pub(super) fn blank_type(name: Option<Name>, base: TypeId, content: Content) -> Type {
    Type {
        name,
        base,
        is_extension: false,
        is_complex: false,
        is_abstract: false,
        block: Derivations::default(),
        members: Vec::new(),
        content,
        attributes: Vec::new(),
        any_attribute: None,
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn add_built_in_types(&mut self) {
        let uri = self.uri(XSD);
        let name = |local: &str| Some(Name { uri, local: local.into() });
        let any = Wildcard { is_negated: true, uris: Vec::new(), processing: Processing::Lax };
        let each = Particle { min: 0, max: None, ..Particle::once(Term::Any(any.clone())) };
        let content =
            Content::Elements { particle: Particle::sequence(vec![each]), is_mixed: true };
        let any_type = blank_type(name("anyType"), ANY_TYPE, content);
        self.model.types.push(Type { is_complex: true, any_attribute: Some(any), ..any_type });
        let ids = &mut self.model.globals[uri as usize].types;
        ids.insert("anyType".into(), vec![(NO_FILE, ANY_TYPE)]);
        for (local, base, simple) in SimpleType::built_ins() {
            let base = ids.get(*base).map_or(ANY_TYPE, |all| all[0].1);
            ids.insert((*local).into(), vec![(NO_FILE, self.model.types.len() as TypeId)]);
            let content = Content::Simple(Arc::clone(simple));
            self.model.types.push(blank_type(name(local), base, content));
        }
        self.type_facts.resize(self.model.types.len(), TypeFacts::default());
    }

    fn built_in(&self, local: &str) -> Option<TypeId> {
        let (_, id) = self.model.globals[self.model.uri_ids[XSD] as usize].types.get(local)?[0];
        self.type_facts[id as usize].source.is_none().then_some(id)
    }

    pub(super) fn any_simple_type(&self) -> TypeId {
        self.built_in("anySimpleType").expect("it is built in")
    }

    pub(super) fn mention_type(&mut self, source: Source<'a>) -> Result<TypeId> {
        if let Some(&id) = self.type_ids.get(&source.key()) {
            return Ok(id);
        }
        let id = self.model.types.len() as TypeId;
        let name = source.is_global().then(|| self.global_name(source)).transpose()?;
        let is_complex = source.kind() == "complexType";
        let known: &[_] = match is_complex {
            true => &["extension", "restriction"],
            false => &["restriction", "list", "union", "extension"],
        };
        let finals = source.ways("final", "finalDefault", known)?;
        self.model.types.push(Type { is_complex, ..blank_type(name, ANY_TYPE, Content::Empty) });
        let source_key = source.key();
        let source = Some(source);
        self.type_facts.push(TypeFacts { source, is_waiting: true, finals, ..Default::default() });
        self.type_ids.insert(source_key, id);
        Ok(id)
    }

    pub(super) fn type_named(&mut self, source: Source<'a>, written: &'a str) -> Result<TypeId> {
        if let (XSD, local) = source.expand(written)?
            && let Some(id) = self.built_in(local)
        {
            return Ok(id);
        }
        let definition = self.names.find(Space::Type, source, written)?;
        self.mention_type(definition)
    }

    /// The type that `attribute` names, or that is defined inside `source`.
    pub(super) fn type_in(
        &mut self,
        source: Source<'a>,
        attribute: &str,
    ) -> Result<Option<TypeId>> {
        match (source.attribute(attribute), source.part(&["simpleType", "complexType"])) {
            (None, None) => Ok(None),
            (Some(written), None) => self.type_named(source, written).map(Some),
            (None, Some(inner)) => self.mention_type(inner).map(Some),
            (Some(_), Some(inner)) => Err(source.fault(format!(
                "{} has both the attribute `{attribute}` and {}",
                source.title(),
                inner.tag()
            ))),
        }
    }

    pub(super) fn complete_type(&mut self, id: TypeId) -> Result<()> {
        let TypeFacts { source: Some(source), is_waiting: true, .. } = self.type_facts[id as usize]
        else {
            return Ok(());
        };
        self.defining(source, |this| match source.kind() {
            "complexType" => this.complex_type(id, source),
            _ => this.simple_type(id, source),
        })?;
        self.type_facts[id as usize].is_waiting = false;
        Ok(())
    }

    pub(super) fn type_title(&self, id: TypeId) -> String {
        let name = self.model.types[id as usize].name.as_ref();
        name.map_or("the unnamed type".into(), |name| format!("the type {}", quoted(&name.local)))
    }

    /// Completes `base`, for `id` to come from it in the way that `step` says.
    pub(super) fn build_on(&mut self, id: TypeId, base: TypeId, step: Source<'a>) -> Result<()> {
        self.complete_type(base)?;
        let TypeFacts { finals, height, members, .. } = self.type_facts[base as usize];
        if finals.has(step.kind()) {
            let (title, way) = (self.type_title(base), step.kind());
            return Err(step.fault(format!("{title} is final, and allows no {way}")));
        }
        let own = &mut self.type_facts[id as usize];
        own.height = own.height.max(height + 1);
        own.members += members.max(usize::from(step.kind() == "union"));
        if own.height > DEEPEST {
            return Err(step.too_deep());
        } else if own.members > MOST_MEMBERS {
            let message = format!("a union has more members than the limit of {MOST_MEMBERS}");
            return Err(step.fault(message));
        }
        Ok(())
    }

    /// The values of a type that must be simple for `user`.
    pub(super) fn simple(&mut self, id: TypeId, user: Source<'a>) -> Result<Arc<SimpleType>> {
        if !self.model.types[id as usize].is_complex {
            self.complete_type(id)?;
            if let Content::Simple(simple) = &self.model.types[id as usize].content {
                return Ok(Arc::clone(simple));
            }
        }
        let (title, user_title) = (self.type_title(id), user.title());
        Err(user.fault(format!("{title} is complex, and {user_title} needs a simple one")))
    }

    fn simple_type(&mut self, id: TypeId, source: Source<'a>) -> Result<()> {
        let step = source.required_part(&["restriction", "list", "union"])?;
        let (mut ids, mut parts) = (Vec::new(), Vec::new());
        let attribute = match step.kind() {
            "restriction" => "base",
            "list" => "itemType",
            _ => "memberTypes",
        };
        if step.kind() == "union" {
            for written in step.attribute(attribute).unwrap_or("").split_ascii_whitespace() {
                ids.push(self.type_named(step, written)?);
            }
            for inner in step.parts() {
                ids.push(self.mention_type(inner)?);
            }
        } else {
            ids.extend(self.type_in(step, attribute)?);
        }
        for &part in &ids {
            parts.push(self.simple(part, step)?);
            self.build_on(id, part, step)?;
        }
        let Some(first) = parts.first() else {
            let message = format!("{} needs `{attribute}`, or `simpleType` inside it", step.tag());
            return Err(step.fault(message));
        };
        let (base, members, simple) = match step.kind() {
            "restriction" => {
                (ids[0], self.model.types[ids[0] as usize].members.clone(), restrict(first, step)?)
            }
            "list" => {
                let list = SimpleType::list(first).map_err(|error| step.blame(error))?;
                (self.any_simple_type(), Vec::new(), list)
            }
            _ => (self.any_simple_type(), ids, SimpleType::union(&parts)),
        };
        self.count_copies(members.len(), step)?;
        let own = &mut self.model.types[id as usize];
        (own.base, own.members, own.content) = (base, members, Content::Simple(simple));
        Ok(())
    }

    pub(super) fn check_preset(
        &mut self,
        preset: &Preset,
        simple: &SimpleType,
        source: Source<'a>,
    ) -> Result<()> {
        let scope = source.node.scope();
        simple.check(&preset.text, &|prefix| scope.uri(prefix), &mut self.scratch).map_err(|why| {
            let kind = if preset.is_fixed { "fixed" } else { "default" };
            let (text, title) = (quoted(&preset.text), source.title());
            source.fault(format!("the {kind} value {text} of {title} is not {}", why.expected))
        })
    }
}

/// `base` with the facets that are inside `restriction`.
pub(super) fn restrict(base: &Arc<SimpleType>, restriction: Source<'_>) -> Result<Arc<SimpleType>> {
    let sources: Vec<_> = restriction.parts().filter(|it| FACETS.contains(&it.kind())).collect();
    let mut facets = Vec::with_capacity(sources.len());
    for source in &sources {
        let (value, is_fixed) = (source.required("value")?, source.is_set("fixed")?);
        let (is_dotnet, scope) = (source.file().is_dotnet, source.node.scope());
        facets.push(Facet { name: source.kind(), value, is_fixed, is_dotnet, scope });
    }
    SimpleType::restriction(base, &facets)
        .map_err(|(at, error)| sources.get(at).unwrap_or(&restriction).blame(error))
}
