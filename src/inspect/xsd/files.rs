//! Which files a schema needs, and what they must agree on.

use std::collections::BTreeSet;

use hashbrown::HashSet;

use super::InferredSchema;
use super::shapes::{NamespaceId, Shape, Shapes, Slot};
use super::write::Writer;
use crate::error::{Error, ErrorKind, Result};
use crate::scan::XML_URI;
use crate::uris::XSD;

pub(super) fn schema(
    shapes: &mut Shapes,
    first_name: Option<&str>,
    is_one_file: bool,
) -> Result<InferredSchema> {
    open_around_unknown_types(shapes)?;
    let shapes = &*shapes;
    let root =
        shapes.shapes.first().ok_or_else(|| Error::usage("there is no document to describe"))?;
    let attributes = shapes.names.iter().filter(|name| name.is_attribute).map(|it| it.namespace);
    let mut homes: BTreeSet<_> = shapes.shapes.iter().map(|it| it.home).chain(attributes).collect();
    homes.remove(&root.home);
    let homes: Vec<_> = [root.home].into_iter().chain(homes).collect();

    let of_root: String = shapes.names[root.name].local.chars().take(50).collect();
    let first_name = first_name.map_or(of_root + ".xsd", str::to_owned);
    let (prefixes, stem) = (prefixes(shapes), &first_name[..first_name.len() - ".xsd".len()]);
    let file_name = |home: NamespaceId| match home {
        _ if home == root.home => first_name.clone(),
        _ => format!("{stem}-{}.xsd", prefixes[home]),
    };
    let mut uses = vec![0; shapes.shapes.len()];
    for (id, shape) in shapes.shapes.iter().enumerate() {
        uses[id] += usize::from(shapes.names[shape.name].element == Some(id));
        let locals = shapes.children(id).filter(|slot| !shapes.is_foreign(slot.name, shape.home));
        locals.filter_map(|slot| slot.shape).for_each(|child| uses[child] += 1);
    }
    let files = homes.iter().map(|&home| {
        let mut writer = Writer::new(shapes, home, &prefixes, &uses);
        // Other roots and types are reached through the first file.
        writer.imports.extend(homes.iter().filter(|_| home == root.home));
        (file_name(home), writer.document(file_name))
    });
    let others = shapes.namespaces.iter().enumerate().skip(1);
    let others = others.filter(|(id, _)| is_one_file && *id != root.home);
    let open =
        shapes.shapes.iter().filter(|it| it.has_unlisted_children || it.has_unlisted_attributes);
    let open: BTreeSet<_> = open.map(|it| shapes.names[it.name].local.to_string()).collect();
    Ok(InferredSchema {
        files: files.collect(),
        other_namespaces: others.map(|(_, namespace)| namespace.uri.to_string()).collect(),
        open_elements: open.into_iter().collect(),
        skipped_files: 0,
    })
}

/// An element that has an `xsi:type` only sometimes is declared as `anyType`, which checks what it
/// finds against global declarations. Where those may not fit, its parent must skip it.
fn open_around_unknown_types(shapes: &mut Shapes) -> Result<()> {
    let (mut parents, mut waiting) = (vec![Vec::new(); shapes.shapes.len()], Vec::new());
    for (id, shape) in shapes.shapes.iter().enumerate() {
        shapes.children(id).filter_map(|slot| slot.shape).for_each(|child| parents[child].push(id));
        let misleads = |slot: &Slot| {
            let global = shapes.names[slot.name].element;
            slot.must_skip || global.is_some() && global != slot.shape
        };
        if shape.has_unlisted_children
            || shape.has_unlisted_attributes
            || shapes.children(id).any(misleads)
        {
            waiting.push(id);
        }
    }
    while let Some(id) = waiting.pop() {
        let Shape { is_typed, is_typed_root, .. } = shapes.shapes[id];
        if is_typed_root {
            let message = "the root has an `xsi:type`, which others of its name lack";
            return Err(Error::new(ErrorKind::Mismatch, message));
        }
        shapes.shapes[id].is_typed = false;
        for parent in std::mem::take(&mut parents[id]) {
            shapes.shapes[parent].has_unlisted_children |= is_typed;
            waiting.push(parent);
        }
    }
    Ok(())
}

/// One for each namespace. They go into file names, so they are plain, and differ in any case.
fn prefixes(shapes: &Shapes) -> Vec<String> {
    let mut taken = HashSet::<_>::from(["xs", "xml", "local"].map(String::from));
    let prefixes = shapes.namespaces.iter().map(|namespace| match &*namespace.uri {
        "" => "local".into(),
        XSD => "xs".into(),
        XML_URI => "xml".into(),
        _ => {
            let own =
                Some(namespace.prefix.to_string()).filter(|it| !it.is_empty() && it.is_ascii());
            let mut all = own.into_iter().chain((1..).map(|number| format!("ns{number}")));
            all.find(|prefix| taken.insert(prefix.to_lowercase())).expect("there is no last")
        }
    });
    prefixes.collect()
}
