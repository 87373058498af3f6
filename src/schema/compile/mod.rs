//! Schema documents to a [`Model`].
//!
//! Elements and types are numbered when they are first mentioned and filled in later, so only
//! derivation and groups recurse, and a way back to where those started is a fault.

mod attributes;
mod built_in;
mod complex;
mod elements;
mod files;
mod grammar;
mod identity;
mod locations;
mod names;
mod particles;
mod source;
mod types;

use hashbrown::HashMap;

use super::model::{Attribute, ElementId, File, Model, NO_FILE, Name, TypeId, UriId};
use super::simple::Scratch;
use crate::error::Result;
use crate::input::Input;
use crate::uris::XSI;
use attributes::Uses;
use elements::ElementFacts;
use files::Documents;
use names::{Names, Space};
use particles::Measured;
use source::{Key, Source};
use types::TypeFacts;

pub(crate) use locations::in_any_case;
pub(super) use locations::schemas_at;

/// How far groups may nest, and types and substitution groups build on one another.
const DEEPEST: usize = 256;
/// Attributes, union members and substitutes are copied to all that inherit them, which multiplies.
const MOST_COPIES: usize = 2_000_000;

pub(super) fn compile(inputs: Vec<Input<'_>>) -> Result<Model> {
    let mut documents = Documents::load(inputs)?;
    // A folder may hold a file that makes sense only inside the schema that includes it.
    model_of(&documents).or_else(|error| match documents.drop_fragments() {
        Ok(true) => model_of(&documents),
        _ => Err(error),
    })
}

fn model_of(documents: &Documents) -> Result<Model> {
    let mut compiler = Compiler::new(documents)?;
    compiler.declarations()?;
    compiler.finish_mentioned()?;
    compiler.finish_elements()?;
    compiler.link_references()?;
    Ok(compiler.model)
}

struct Compiler<'a> {
    model: Model,
    names: Names<'a>,
    /// What the model does not keep, in the order of its lists.
    type_facts: Vec<TypeFacts<'a>>,
    element_facts: Vec<ElementFacts<'a>>,
    constraint_sources: Vec<Source<'a>>,
    /// What each declaration has become.
    type_ids: HashMap<Key, TypeId>,
    element_ids: HashMap<Key, ElementId>,
    attributes: HashMap<Key, Attribute>,
    attribute_groups: HashMap<Key, Uses>,
    groups: HashMap<Key, Measured>,
    /// The definitions that are being compiled, each for the one before.
    open: Vec<Key>,
    copies: usize,
    scratch: Scratch,
}

impl<'a> Compiler<'a> {
    fn new(documents: &'a Documents) -> Result<Self> {
        let mut compiler = Self {
            model: Model::default(),
            names: Names::new(documents)?,
            type_facts: Vec::new(),
            element_facts: Vec::new(),
            constraint_sources: Vec::new(),
            type_ids: HashMap::new(),
            element_ids: HashMap::new(),
            attributes: HashMap::new(),
            attribute_groups: HashMap::new(),
            groups: HashMap::new(),
            open: Vec::new(),
            copies: 0,
            scratch: Scratch::default(),
        };
        compiler.uri("");
        compiler.uri(XSI);
        compiler.add_built_in_types();
        for root in documents.roots() {
            let document = root.document();
            let target = compiler.uri(&document.target);
            let (name, is_given) = (root.file().name.clone(), document.is_given);
            let annotations = root.annotations();
            let links = document.links.iter().map(|link| link.to).collect();
            compiler.model.files.push(File {
                name,
                target,
                is_given,
                links,
                annotations,
                #[cfg(feature = "soap")]
                references: root.references(),
                #[cfg(feature = "soap")]
                text: root.file().text.clone(),
            });
        }
        Ok(compiler)
    }

    /// Compiles or mentions all that is global, since a fault counts even where nothing leads.
    fn declarations(&mut self) -> Result<()> {
        for (space, source, is_in_force) in self.names.declared() {
            let Name { uri, local } = self.global_name(source)?;
            match space {
                Space::Type => {
                    let id = self.mention_type(source)?;
                    if is_in_force {
                        let all = self.model.globals[uri as usize].types.entry(local).or_default();
                        if all.first().is_none_or(|(file, _)| *file != NO_FILE) {
                            all.push((source.id, id));
                        }
                    }
                }
                Space::Element => {
                    let id = self.mention_element(source)?;
                    self.model.globals[uri as usize].elements.entry(local).or_default().push(id);
                }
                Space::Attribute => {
                    let attribute = self.global_attribute(source)?;
                    let all = self.model.globals[uri as usize].attributes.entry(local).or_default();
                    all.push((source.id, attribute));
                }
                Space::Group => drop(self.named_group(source)?),
                Space::AttributeGroup => drop(self.attribute_group(source)?),
                Space::Notation | Space::Constraint => {}
            }
        }
        Ok(())
    }

    fn finish_mentioned(&mut self) -> Result<()> {
        let (mut types, mut elements) = (0, 0);
        loop {
            if types < self.type_facts.len() {
                self.complete_type(types as TypeId)?;
                types += 1;
            } else if elements < self.element_facts.len() {
                self.complete_element(elements as ElementId)?;
                elements += 1;
            } else {
                return Ok(());
            }
        }
    }

    fn uri(&mut self, uri: &str) -> UriId {
        let Model { uris, uri_ids, globals, .. } = &mut self.model;
        uri_ids.get(uri).copied().unwrap_or_else(|| {
            let id = uris.len() as UriId;
            uri_ids.insert(uri.into(), id);
            uris.push(uri.into());
            globals.push(Default::default());
            id
        })
    }

    fn global_name(&self, source: Source<'a>) -> Result<Name> {
        Ok(Name { uri: self.target(source), local: source.declared_name()?.into() })
    }

    /// The name of a local element or attribute. `default` is the schema's attribute for its form.
    fn local_name(&self, source: Source<'a>, default: &str) -> Result<Name> {
        let is_qualified = match source.form("form")? {
            Some(own) => own,
            None => source.root().form(default)?.unwrap_or(false),
        };
        let uri = if is_qualified { self.target(source) } else { super::model::NO_URI };
        Ok(Name { uri, local: source.declared_name()?.into() })
    }

    fn target(&self, source: Source<'a>) -> UriId {
        self.model.files[source.key().0 as usize].target
    }

    /// Runs `work` for a definition that must not need itself.
    fn defining<T>(
        &mut self,
        source: Source<'a>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.open.contains(&source.key()) {
            return Err(source.fault(format!("{} is defined in terms of itself", source.title())));
        } else if self.open.len() > DEEPEST {
            return Err(source.too_deep());
        }
        self.open.push(source.key());
        let result = work(self);
        self.open.pop();
        result
    }

    fn count_copies(&mut self, count: usize, source: Source<'a>) -> Result<()> {
        self.copies += count;
        if self.copies > MOST_COPIES {
            return Err(source.fault(format!(
                "the schemas expand to more than the limit of {MOST_COPIES} attributes, \
                 union members and substitutes"
            )));
        }
        Ok(())
    }
}
