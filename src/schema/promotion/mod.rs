//! BizTalk's annotations: message types, envelopes, promoted properties and distinguished fields.

mod names;
mod nodes;
mod system;

use hashbrown::HashMap;

use super::model::{Annotation, Element, File, Model, Site};
use crate::error::{Error, Place, Result, nearest};
use crate::message::{Catalog, MessageType, Promotion, SchemaPath};
use crate::uris::BIZTALK;
use crate::value::boolean;
use names::{Entry, Identity, Names};
use nodes::{Node, compared_as, is_required, simple_type};
use system::SystemSchema;
pub(crate) use system::system_type;

pub(crate) fn named<'a>(
    all: &'a [Annotation],
    local: &'a str,
) -> impl Iterator<Item = &'a Annotation> {
    all.iter().filter(move |own| *own.uri == *BIZTALK && *own.local == *local)
}

/// An attribute that is there and is not empty.
fn attribute<'a>(annotation: &'a Annotation, name: &str) -> Option<&'a str> {
    let (_, value) = annotation.attributes.iter().find(|(own, _)| **own == *name)?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

/// An attribute of any annotation of this name, and that annotation.
fn setting<'a>(
    all: &'a [Annotation],
    local: &'a str,
    name: &str,
) -> Option<(&'a str, &'a Annotation)> {
    named(all, local).find_map(|own| Some((attribute(own, name)?, own)))
}

pub(crate) fn is_true(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text == "yes" || boolean(text.as_bytes()) == Some(true)
}

pub(super) fn schema_info<'a>(file: &'a File, name: &str) -> Option<(&'a str, &'a Annotation)> {
    setting(&file.annotations, "schemaInfo", name)
}

pub(crate) fn is_property_schema(file: &File) -> bool {
    schema_info(file, "schema_type").is_some_and(|(kind, _)| kind.eq_ignore_ascii_case("property"))
}

/// Reads what the schemas say about messages.
pub(crate) fn catalog(model: &Model) -> Result<Catalog> {
    let mut reader = Reader { model, names: Names::default() };
    let mut elements: Vec<&Element> = model.elements.iter().collect();
    elements.retain(|own| !own.is_abstract && !is_property_schema(reader.file(own.site)));
    // Roots come first, and then in the order of the files, whichever way they were compiled.
    elements.sort_by_cached_key(|own| (!reader.is_root(own), own.site.file, own.site.line));
    let (mut types, mut numbers) = (Vec::<MessageType>::new(), HashMap::<_, usize>::new());
    for element in elements {
        let (file, is_root) = (reader.file(element.site), reader.is_root(element));
        if let Some(&number) = numbers.get(&element.name) {
            let known = &mut types[number];
            if is_root && known.file != *file.name {
                known.rival.get_or_insert_with(|| file.name.to_string());
                // Each message of the type is then a record, and can be told so.
                known.body = None;
            }
            continue;
        }
        numbers.insert(&element.name, types.len());
        let (uri, local) = (&model.uris[element.name.uri as usize], &element.name.local);
        let body = reader.body(element).filter(|_| is_root);
        types.push(MessageType {
            uri: uri.to_string(),
            local: local.to_string(),
            name: MessageType::name_of(uri, local),
            file: file.name.to_string(),
            rival: None,
            is_root,
            is_passed_over: element.is_global && !is_root,
            promotions: if is_root { reader.promotions(element, body.is_some())? } else { vec![] },
            needs_body: body.as_ref().is_some_and(|body| is_required(model, element, body)),
            body,
        });
    }
    (0..).zip(&model.files).try_for_each(|(id, file)| reader.check(id, file))?;
    Ok(Catalog { properties: reader.names.finish(), types, is_open: false })
}

struct Reader<'a> {
    model: &'a Model,
    names: Names,
}

impl<'a> Reader<'a> {
    fn file(&self, site: Site) -> &'a File {
        &self.model.files[site.file as usize]
    }

    fn place(&self, site: Site) -> Place {
        let (name, line) = (self.file(site).name.to_string(), site.line.into());
        Place { name, line, column: 1, before: String::new(), after: String::new() }
    }

    fn fault(&self, annotation: &Annotation, message: impl Into<String>) -> Error {
        Error::usage(message).with_place(self.place(annotation.site))
    }

    fn is_root(&self, element: &Element) -> bool {
        element.is_global
            && schema_info(self.file(element.site), "root_reference")
                .is_none_or(|(root, _)| *root == *element.name.local)
    }

    /// Refuses the settings of a file that would be without effect.
    fn check(&self, id: u32, file: &File) -> Result<()> {
        if let Some((root, info)) = schema_info(file, "root_reference")
            && !is_property_schema(file)
            && !self.model.globals[file.target as usize].elements.contains_key(root)
        {
            let message = format!("the root_reference `{root}` is no global element");
            return Err(self.fault(info, message));
        }
        if let Some((_, info)) = schema_info(file, "is_envelope").filter(|(is, _)| is_true(is)) {
            let mut roots =
                self.model.elements.iter().filter(|own| own.site.file == id && self.is_root(own));
            if roots.all(|root| self.body(root).is_none()) {
                return Err(self
                    .fault(info, "the schema is an envelope, and its root has no body_xpath")
                    .with_help("give the root a b:recordInfo whose body_xpath selects the body"));
            }
        }
        Ok(())
    }

    fn body(&self, root: &Element) -> Option<SchemaPath> {
        schema_info(self.file(root.site), "is_envelope").filter(|(is, _)| is_true(is))?;
        let (text, info) = setting(&root.annotations, "recordInfo", "body_xpath")?;
        Some(self.path(text, info))
    }

    fn path(&self, text: &str, annotation: &Annotation) -> SchemaPath {
        // XPath has no default namespace.
        let bindings = annotation.scope.bindings().into_iter();
        let prefixes = bindings.chain([("", ""), ("xml", crate::scan::XML_URI)]);
        SchemaPath {
            text: text.to_owned(),
            prefixes: prefixes.map(|(prefix, uri)| (prefix.to_owned(), uri.to_owned())).collect(),
            place: self.place(annotation.site),
        }
    }

    fn promotions(&mut self, root: &Element, is_envelope: bool) -> Result<Vec<Promotion>> {
        let lists = named(&root.annotations, "properties");
        let mut found = Vec::new();
        for annotation in lists.flat_map(|list| named(&list.children, "property")) {
            let text = attribute(annotation, "xpath")
                .ok_or_else(|| self.fault(annotation, "a b:property needs an xpath"))?;
            let path = self.path(text, annotation);
            let node = Node::at(self.model, root, &path)?;
            let entry = match attribute(annotation, "name") {
                _ if attribute(annotation, "distinguished").is_some_and(is_true) => Entry {
                    identity: Identity::Distinguished(node.dotted()),
                    origin: node.as_field(is_envelope),
                    compared_as: node.compared_as,
                },
                Some(name) => self.property(name, annotation)?,
                None => {
                    let message = "a b:property needs a name, or distinguished=\"true\"";
                    return Err(self.fault(annotation, message));
                }
            };
            found.push((entry, path, node));
        }
        let promoted: Vec<_> = found
            .iter()
            .filter_map(|(entry, path, _)| match &entry.identity {
                Identity::Property { uri, local } if SystemSchema::of(uri).is_none() => {
                    Some((local.clone(), path.text.clone()))
                }
                _ => None,
            })
            .collect();
        let (mut promotions, mut paths) = (Vec::new(), HashMap::<String, Vec<String>>::new());
        for (mut entry, path, node) in found {
            match &mut entry.identity {
                // The record's name decides this one. A schema has it only for demotion.
                Identity::Property { uri, local }
                    if local == "MessageType"
                        && SystemSchema::of(uri).is_some_and(|own| own.prefix == "BTS") =>
                {
                    continue;
                }
                Identity::Property { .. } => {}
                Identity::Distinguished(name) => {
                    // One node under one name is one property, and a promoted one.
                    let alike = paths.entry(name.clone()).or_default();
                    if promoted.iter().any(|(local, text)| local == name && *text == path.text)
                        || alike.contains(&path.text)
                    {
                        continue;
                    }
                    alike.push(path.text.clone());
                    if alike.len() > 1 {
                        *name = format!("{name}~{}", alike.len());
                    }
                }
            }
            promotions.push(Promotion {
                property: self.names.number(entry),
                path,
                preset: node.preset,
            });
        }
        Ok(promotions)
    }

    /// Finds `prefix:local` in its property schema.
    fn property(&self, name: &str, annotation: &Annotation) -> Result<Entry> {
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        let import = named(&self.file(annotation.site).annotations, "imports")
            .flat_map(|imports| named(&imports.children, "namespace"))
            .find(|import| attribute(import, "prefix").unwrap_or("") == prefix);
        let uri = import.and_then(|import| attribute(import, "uri"));
        let uri = uri.or_else(|| annotation.scope.uri(prefix)).ok_or_else(|| {
            self.fault(annotation, format!("the prefix of the property `{name}` is not bound"))
                .with_help("add a b:namespace for its property schema to b:imports")
        })?;
        let identity = Identity::Property { uri: uri.to_owned(), local: local.to_owned() };
        let model = self.model;
        let globals = model.uri_ids.get(uri).and_then(|id| model.globals.get(*id as usize));
        let declared = || {
            let ids = globals.into_iter().flat_map(|globals| globals.elements.values().flatten());
            ids.map(|id| &model.elements[*id as usize])
                .filter(|element| is_property_schema(self.file(element.site)))
        };
        if let Some(element) = declared().find(|element| *element.name.local == *local) {
            let compared_as = simple_type(model, element).and_then(compared_as);
            return Ok(Entry {
                identity,
                origin: self.file(element.site).name.to_string(),
                compared_as,
            });
        }
        let system = SystemSchema::of(uri);
        if let Some(of_type) = system.and_then(|system| system.type_of(local)) {
            return Ok(Entry { identity, origin: String::new(), compared_as: Some(of_type) });
        }

        let is_its_file =
            |file: &&File| *model.uris[file.target as usize] == *uri && is_property_schema(file);
        let (schema, remedy) = match (model.files.iter().find(is_its_file), system) {
            (Some(file), _) => (
                format!("the property schema {}", file.name),
                "declare it there as a global element".to_owned(),
            ),
            (None, Some(system)) => (
                format!("the built-in property schema {}", system.prefix),
                format!("supply a property schema for `{uri}` that has it, with --schema"),
            ),
            (None, None) => {
                let location = import.and_then(|import| attribute(import, "location"));
                let location = location.map(|at| format!(" at `{at}`")).unwrap_or_default();
                let message = format!("the property schema of `{name}` was not found{location}");
                return Err(self.fault(annotation, message).with_help(format!(
                    "supply the property schema whose targetNamespace is `{uri}`, with --schema"
                )));
            }
        };
        let built_in = system.into_iter().flat_map(SystemSchema::properties).map(|(own, _)| own);
        let mut known: Vec<&str> = declared().map(|element| &*element.name.local).collect();
        built_in.for_each(|own| known.push(own));
        known.sort_unstable();
        let help = match nearest(local, known.into_iter()) {
            Some(known) => format!("did you mean `{known}`? Otherwise {remedy}"),
            None => remedy,
        };
        Err(self.fault(annotation, format!("{schema} has no property `{local}`")).with_help(help))
    }
}
