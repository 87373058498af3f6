//! Which declaration a name refers to.
//!
//! Schemas that are given together need not belong together, so a name may have several
//! declarations. Only two in schemas that include one another are a fault.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::built_in;
use super::files::{Documents, namespace_title};
use super::source::{Source, quoted};
use crate::error::{Error, Result};
use crate::schema::model::FileId;
use crate::schema::simple::SimpleType;
use crate::uris::XSD;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Type,
    Element,
    Attribute,
    Group,
    AttributeGroup,
    Notation,
    Constraint,
}

impl Space {
    fn of(source: Source<'_>) -> Option<Self> {
        Some(match source.kind() {
            "simpleType" | "complexType" => Self::Type,
            "element" => Self::Element,
            "attribute" => Self::Attribute,
            "group" => Self::Group,
            "attributeGroup" => Self::AttributeGroup,
            "notation" => Self::Notation,
            "key" | "unique" | "keyref" => Self::Constraint,
            _ => return None,
        })
    }

    fn title(self) -> &'static str {
        match self {
            Self::Type => "type",
            Self::Element => "global element",
            Self::Attribute => "global attribute",
            Self::Group => "group",
            Self::AttributeGroup => "attribute group",
            Self::Notation => "notation",
            Self::Constraint => "key",
        }
    }
}

type FullName<'a> = (Space, &'a str, &'a str);

struct Declaration<'a> {
    name: FullName<'a>,
    source: Source<'a>,
    redefines: Option<usize>,
    redefined_by: Option<usize>,
}

pub(super) struct Names<'a> {
    documents: &'a Documents,
    declarations: Vec<Declaration<'a>>,
    /// Without the redefinitions.
    by_name: HashMap<FullName<'a>, Vec<usize>>,
    /// For a document: all that it could mean, and how remote each is.
    views: HashMap<FileId, HashMap<FileId, usize>>,
}

impl<'a> Names<'a> {
    pub fn new(documents: &'a Documents) -> Result<Self> {
        let (declarations, by_name, views) = Default::default();
        let mut names = Self { documents, declarations, by_name, views };
        for source in documents.roots().flat_map(Source::parts) {
            names.declare(source)?;
        }
        names.refuse_duplicates()?;
        let mut redefines: Vec<_> = documents
            .roots()
            .flat_map(Source::parts)
            .filter(|it| it.kind() == "redefine")
            .collect();
        // One that leads to another leads to more documents, and must come after it.
        redefines.sort_by_cached_key(|it| documents.reach(it.id, |link| !link.is_import).len());
        redefines.into_iter().try_for_each(|redefine| names.redefine(redefine))?;
        Ok(names)
    }

    pub fn declare(&mut self, source: Source<'a>) -> Result<()> {
        if let Some(space) = Space::of(source) {
            let name = (space, &*source.document().target, source.declared_name()?);
            self.by_name.entry(name).or_default().push(self.declarations.len());
            self.declarations.push(Declaration {
                name,
                source,
                redefines: None,
                redefined_by: None,
            });
        }
        Ok(())
    }

    /// Each declaration, and whether no other has taken its place.
    pub fn declared(&self) -> Vec<(Space, Source<'a>, bool)> {
        let all = self.declarations.iter();
        all.map(|it| (it.name.0, it.source, it.redefined_by.is_none())).collect()
    }

    pub fn refuse_duplicates(&self) -> Result<()> {
        let mut contested = vec![Vec::new(); self.documents.list.len()];
        for it in self.declarations.iter().filter(|it| it.redefines.is_none()) {
            if self.by_name[&it.name].len() > 1 {
                contested[it.source.id as usize].push(it);
            }
        }
        let mut is_checked = vec![false; contested.len()];
        for id in 0..contested.len() {
            if is_checked[id] {
                continue;
            }
            let mut seen = HashMap::new();
            for member in self.documents.reach(id as FileId, |link| !link.is_import) {
                is_checked[member as usize] = true;
                for it in &contested[member as usize] {
                    if let Some(first) = seen.insert(it.name, it.source) {
                        let message = format!("{} is declared twice", it.source.title());
                        let help = format!("the other is at {}", place(first));
                        return Err(it.source.fault(message).with_help(help));
                    }
                }
            }
        }
        Ok(())
    }

    fn redefine(&mut self, redefine: Source<'a>) -> Result<()> {
        let link = redefine.document().links.iter().find(|it| it.from == redefine.node.index());
        let within = link.map(|link| self.documents.reach(link.to, |link| !link.is_import));
        let within: HashSet<_> = within.into_iter().flatten().collect();
        for source in redefine.parts() {
            let Some(space) = Space::of(source) else { continue };
            let name = (space, &*source.document().target, source.declared_name()?);
            let is_within = |at: &usize| within.contains(&self.declarations[*at].source.id);
            let Some(mut old) =
                self.by_name.get(&name).into_iter().flatten().copied().find(is_within)
            else {
                let message = format!("{} is not in the schema that is redefined", source.title());
                return Err(self.advise(source.fault(message), name));
            };
            while let Some(newer) = self.declarations[old].redefined_by {
                let other = self.declarations[newer].source;
                if !is_within(&newer) || other.id == source.id {
                    let error = source.fault(format!("{} is redefined twice", source.title()));
                    return Err(error.with_help(format!("the other is at {}", place(other))));
                }
                old = newer;
            }
            self.declarations[old].redefined_by = Some(self.declarations.len());
            let redefines = Some(old);
            self.declarations.push(Declaration { name, source, redefines, redefined_by: None });
        }
        Ok(())
    }

    /// What `written`, which stands in `source`, refers to.
    pub fn find(
        &mut self,
        space: Space,
        source: Source<'a>,
        written: &'a str,
    ) -> Result<Source<'a>> {
        let (uri, local) = source.expand(written)?;
        let name = (space, uri, local);
        let mut at = match self.by_name.get(&name).map(Vec::as_slice) {
            None => {
                let message = format!("there is no {} {}", space.title(), quoted(written));
                return Err(self.advise(source.fault(message), name));
            }
            Some(&[only]) => self.unless_unrelated(only, source, written)?,
            Some(_) => self.choose(name, source)?,
        };
        while let Some(newer) = self.declarations[at].redefined_by {
            let redefinition = self.declarations[newer].source;
            if is_self_reference(source, redefinition)
                || !view(&mut self.views, source).contains_key(&redefinition.id)
            {
                break;
            }
            at = newer;
        }
        Ok(self.declarations[at].source)
    }

    /// Refuses a declaration that just happens to be among the schemas given.
    fn unless_unrelated(&mut self, at: usize, source: Source<'a>, written: &str) -> Result<usize> {
        let Declaration { name: (space, uri, _), source: declared, .. } = self.declarations[at];
        if declared.id == source.id
            || source.document().links.iter().any(|link| link.to == declared.id)
            || built_in::NAMESPACES.iter().any(|(own, _)| *own == uri)
        {
            return Ok(at);
        }
        let (view, list) = (view(&mut self.views, source), &self.documents.list);
        let is_open = |id: &FileId| list[*id as usize].open_to.iter().any(|own| **own == *uri);
        if view.contains_key(&declared.id) || view.keys().any(is_open) {
            return Ok(at);
        }
        let message = format!(
            "there is no {} {} in this schema or those that it includes and imports",
            space.title(),
            quoted(written)
        );
        let help =
            format!("there is one at {}: include or import that if it is meant", place(declared));
        let help = self
            .documents
            .missing
            .get(uri)
            .map_or(help.clone(), |advice| format!("{advice}; {help}"));
        Err(source.fault(message).with_help(help))
    }

    fn choose(&mut self, name: FullName<'a>, source: Source<'a>) -> Result<usize> {
        let (candidates, of) = (&self.by_name[&name], |at: usize| self.declarations[at].source);
        if let Some(&own) = candidates.iter().find(|&&at| of(at).id == source.id) {
            return Ok(own);
        }
        let view = view(&mut self.views, source);
        let nearest = candidates.iter().filter_map(|&at| Some((view.get(&of(at).id)?, at))).min();
        nearest.map(|(_, at)| at).ok_or_else(|| {
            let [first, second] = [0, 1].map(|at| place(of(candidates[at])));
            let (kind, local) = (name.0.title(), quoted(name.2));
            (source.fault(format!("the {kind} {local} is declared at {first} and at {second}")))
                .with_help("include or import the schema that is meant")
        })
    }

    /// Says what may be behind a name that is not there.
    #[cold]
    fn advise(&self, error: Error, (space, uri, local): FullName<'a>) -> Error {
        let built_ins = SimpleType::built_ins().iter().map(|(name, ..)| *name).chain(["anyType"]);
        let built_ins = built_ins.filter(|_| space == Space::Type).map(|name| (XSD, name));
        let own = self.by_name.keys().filter(|it| it.0 == space).map(|it| (it.1, it.2));
        let known: BTreeSet<_> = own.chain(built_ins).collect();
        if let Some(advice) = self.documents.missing.get(uri) {
            return error.with_help(advice);
        }
        match known.iter().find(|it| it.1 == local && it.0 != uri) {
            Some((other, _)) => error.with_help(format!(
                "as it is written it has {}, and there is one with {}",
                namespace_title(uri),
                namespace_title(other)
            )),
            None => error.suggesting(local, known.iter().filter(|it| it.0 == uri).map(|it| it.1)),
        }
    }
}

/// First what a document leads to, and then what is there for the sake of one that leads to it.
fn view<'v>(
    views: &'v mut HashMap<FileId, HashMap<FileId, usize>>,
    source: Source<'_>,
) -> &'v HashMap<FileId, usize> {
    let documents = source.documents;
    views.entry(source.id).or_insert_with(|| {
        let mut users = vec![Vec::new(); documents.list.len()];
        for (id, document) in (0..).zip(&documents.list) {
            document.links.iter().for_each(|link| users[link.to as usize].push(id));
        }
        let (mut view, mut starts, mut next) = (HashMap::new(), vec![source.id], 0);
        let mut is_start = HashSet::<_>::from([source.id]);
        while let Some(&start) = starts.get(next) {
            for id in documents.reach(start, |link| !view.contains_key(&link.to)) {
                let rank = view.len();
                view.entry(id).or_insert(rank);
            }
            starts.extend(users[start as usize].iter().filter(|user| is_start.insert(**user)));
            next += 1;
        }
        view
    })
}

/// Whether `source` stands for what `redefinition` builds on. An element inside it has the new type.
fn is_self_reference(source: Source<'_>, redefinition: Source<'_>) -> bool {
    std::iter::successors(Some(source), |inner| inner.parent())
        .take_while(|outer| !matches!(outer.kind(), "element" | "attribute"))
        .any(|outer| outer.key() == redefinition.key())
}

fn place(source: Source<'_>) -> String {
    format!("{}:{}", source.file().name, source.site().line)
}
