//! Attributes, their groups, and wildcards.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::Compiler;
use super::names::Space;
use super::source::{Key, Source, quoted};
use crate::error::Result;
use crate::schema::model::{Annotation, Attribute, NO_URI, Name, Processing, TypeId, Wildcard};

/// The attributes that a group or a type states itself.
#[derive(Clone, Default)]
pub(super) struct Uses {
    /// Each with where it is stated, since two groups may bring in the same one.
    attributes: Vec<(Key, Attribute)>,
    any: Option<Wildcard>,
}

impl<'a> Compiler<'a> {
    pub(super) fn global_attribute(&mut self, source: Source<'a>) -> Result<Attribute> {
        if let Some(known) = self.attributes.get(&source.key()) {
            return Ok(known.clone());
        }
        let attribute = self.declared_attribute(source, self.global_name(source)?)?;
        self.attributes.insert(source.key(), attribute.clone());
        Ok(attribute)
    }

    fn declared_attribute(&mut self, source: Source<'a>, name: Name) -> Result<Attribute> {
        if &*name.local == "xmlns" {
            return Err(source.fault("`xmlns` declares a namespace, and cannot be an attribute"));
        }
        let id = self.type_in(source, "type")?.unwrap_or_else(|| self.any_simple_type());
        let (of_type, preset) = (self.simple(id, source)?, source.preset()?);
        if let Some(preset) = &preset {
            self.check_preset(preset, &of_type, source)?;
        }
        let annotations = source.annotations();
        Ok(Attribute { name, of_type, is_required: false, preset, annotations })
    }

    fn attribute_use(&mut self, source: Source<'a>) -> Result<Attribute> {
        let mut attribute = match source.attribute("ref") {
            Some(written) => self.referred_attribute(source, written)?,
            None => {
                self.declared_attribute(source, self.local_name(source, "attributeFormDefault")?)?
            }
        };
        let usage = source.word("use", &["optional", "required", "prohibited"])?;
        attribute.is_required = usage == Some("required");
        match usage {
            Some(usage) if usage != "optional" && source.attribute("default").is_some() => {
                Err(source.fault(format!("{} is {usage}, so it has no default", source.title())))
            }
            _ => Ok(attribute),
        }
    }

    fn referred_attribute(&mut self, source: Source<'a>, written: &'a str) -> Result<Attribute> {
        let declaration = self.names.find(Space::Attribute, source, written)?;
        let mut attribute = self.global_attribute(declaration)?;
        attribute.annotations.splice(0..0, source.annotations());
        if let Some(preset) = source.preset()? {
            self.check_preset(&preset, &attribute.of_type, source)?;
            if !attribute.preset.as_ref().is_some_and(|declared| declared.is_fixed) {
                attribute.preset = Some(preset);
            } else if !preset.is_fixed {
                let message = format!("{} is fixed, so it has no default", source.title());
                return Err(source.fault(message));
            }
        }
        Ok(attribute)
    }

    pub(super) fn attribute_group(&mut self, source: Source<'a>) -> Result<Uses> {
        if let Some(known) = self.attribute_groups.get(&source.key()) {
            return Ok(known.clone());
        }
        // Only a type can prohibit what it inherits.
        let uses = self.defining(source, |this| this.uses(source, &mut HashSet::new()))?;
        self.attribute_groups.insert(source.key(), uses.clone());
        Ok(uses)
    }

    fn uses(&mut self, holder: Source<'a>, prohibited: &mut HashSet<Name>) -> Result<Uses> {
        let any = holder.part(&["anyAttribute"]).map(|any| self.wildcard(any)).transpose()?;
        let (mut all, mut seen) = (Uses { attributes: Vec::new(), any }, HashMap::new());
        for part in holder.parts() {
            let Uses { attributes, any } = match part.kind() {
                "attribute" if part.token("use") == Some("prohibited") => {
                    prohibited.insert(self.attribute_use(part)?.name);
                    continue;
                }
                "attribute" => {
                    Uses { attributes: vec![(part.key(), self.attribute_use(part)?)], any: None }
                }
                "attributeGroup" => {
                    let written = part.required("ref")?;
                    let definition = self.names.find(Space::AttributeGroup, part, written)?;
                    self.attribute_group(definition)?
                }
                _ => continue,
            };
            let weights = attributes.iter().map(|(_, attribute)| weight(attribute));
            self.count_copies(weights.sum::<usize>() + listed(any.as_ref()), part)?;
            for (key, attribute) in attributes {
                match seen.insert(attribute.name.clone(), key) {
                    None => all.attributes.push((key, attribute)),
                    Some(first) if first == key => {}
                    Some(_) => {
                        let name = quoted(&attribute.name.local);
                        return Err(part.fault(format!("the attribute {name} is declared twice")));
                    }
                }
            }
            all.any = match (all.any, any) {
                (Some(own), Some(other)) => Some(own.combine(&other, |a, b| a && b)),
                (own, other) => own.or(other),
            };
        }
        Ok(all)
    }

    /// The attributes and the wildcard of the type that `step` derives from `base`.
    pub(super) fn attributes_in_effect(
        &mut self,
        base: TypeId,
        step: Source<'a>,
    ) -> Result<(Vec<Attribute>, Option<Wildcard>)> {
        let mut prohibited = HashSet::new();
        let own = self.uses(step, &mut prohibited)?;
        let inherited = &self.model.types[base as usize];
        let (mut all, any) = (inherited.attributes.clone(), inherited.any_attribute.clone());
        self.count_copies(all.iter().map(weight).sum::<usize>() + listed(any.as_ref()), step)?;
        let places: HashMap<_, _> = all.iter().map(|it| it.name.clone()).zip(0..).collect();
        let is_extension = step.kind() == "extension";
        let refuse = |name: &Name, why: &str| {
            let (name, title) = (quoted(&name.local), self.type_title(base));
            Err(step.fault(format!("the attribute {name} {why} {title}")))
        };
        for (_, attribute) in own.attributes {
            let name = &attribute.name;
            prohibited.remove(name);
            match places.get(name).map(|at: &usize| &mut all[*at]) {
                Some(old) if is_extension && Arc::ptr_eq(&old.of_type, &attribute.of_type) => {
                    old.is_required |= attribute.is_required;
                }
                Some(_) if is_extension => return refuse(name, "is already in"),
                Some(old) if old.is_required && !attribute.is_required => {
                    return refuse(name, "must stay required, as it is in");
                }
                Some(old) => *old = attribute,
                None if is_extension || any.as_ref().is_some_and(|it| it.takes(Some(name.uri))) => {
                    all.push(attribute);
                }
                None => return refuse(name, "cannot be added in a restriction of"),
            }
        }
        if is_extension {
            return Ok(match (own.any, any) {
                (Some(own), Some(other)) => (all, Some(own.combine(&other, |a, b| a || b))),
                (own, other) => (all, own.or(other)),
            });
        } else if let Some(needed) =
            all.iter().find(|it| it.is_required && prohibited.contains(&it.name))
        {
            return refuse(&needed.name, "must stay required, as it is in");
        }
        all.retain(|attribute| !prohibited.contains(&attribute.name));
        Ok((all, own.any))
    }

    pub(super) fn wildcard(&mut self, source: Source<'a>) -> Result<Wildcard> {
        let processing = match source.word("processContents", &["strict", "lax", "skip"])? {
            Some("lax") => Processing::Lax,
            Some("skip") => Processing::Skip,
            _ => Processing::Strict,
        };
        let (is_negated, mut uris) = match source.token("namespace").unwrap_or("##any") {
            "##any" => (true, Vec::new()),
            "##other" => (true, vec![NO_URI, self.target(source)]),
            list => {
                let uris = list.split_ascii_whitespace().map(|uri| match uri {
                    "##local" => Ok(NO_URI),
                    "##targetNamespace" => Ok(self.target(source)),
                    _ if uri.starts_with("##") => Err(source
                        .fault(format!("{} cannot be in a list of namespaces", quoted(uri)))
                        .with_help(
                            "write `##any`, `##other`, or any of `##local`, `##targetNamespace` \
                             and URIs",
                        )),
                    _ => Ok(self.uri(uri)),
                });
                (false, uris.collect::<Result<_>>()?)
            }
        };
        uris.sort_unstable();
        uris.dedup();
        Ok(Wildcard { is_negated, uris, processing })
    }
}

/// What a copy costs, in that of a plain attribute.
fn weight(attribute: &Attribute) -> usize {
    let preset = attribute.preset.as_ref().map_or(0, |preset| preset.text.len());
    1 + (attribute.name.local.len() + preset + size(&attribute.annotations)) / 128
}

fn size(annotations: &[Annotation]) -> usize {
    let mut total = 0;
    for it in annotations {
        let texts: usize = it.attributes.iter().map(|(name, value)| name.len() + value.len()).sum();
        total += 128 + it.uri.len() + it.local.len() + texts + size(&it.children);
    }
    total
}

fn listed(any: Option<&Wildcard>) -> usize {
    any.map_or(0, |any| any.uris.len())
}

impl Wildcard {
    /// Takes a namespace if `rule` holds of whether each of the two does. Both lists are sorted.
    fn combine(&self, other: &Self, rule: fn(bool, bool) -> bool) -> Self {
        let is_negated = rule(self.is_negated, other.is_negated);
        let takes = |any: &Self, uri| any.uris.binary_search(&uri).is_ok() != any.is_negated;
        let mut uris = [&self.uris[..], &other.uris].concat();
        uris.retain(|&uri| rule(takes(self, uri), takes(other, uri)) != is_negated);
        uris.sort_unstable();
        uris.dedup();
        Self { is_negated, uris, processing: self.processing }
    }
}
