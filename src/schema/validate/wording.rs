//! What a schema expects, in words.

use super::automaton::Leaf;
use crate::error::shown;
use crate::schema::model::{Model, Wildcard};

pub(super) fn in_namespace(uri: &str) -> String {
    if uri.is_empty() {
        " in no namespace".into()
    } else {
        format!(" in the namespace {}", shown(uri.as_bytes()))
    }
}

/// An element's namespace is given if it is called `namesake`.
pub(super) fn describe(model: &Model, leaf: &Leaf, namesake: Option<&str>) -> String {
    match leaf {
        Leaf::Element(element) => {
            let element = &model.elements[*element as usize];
            let (local, uri) = (&*element.name.local, &model.uris[element.name.uri as usize]);
            match element.is_abstract {
                true => format!("a substitute for `{local}`"),
                false if namesake == Some(local) => format!("`{local}`{}", in_namespace(uri)),
                false => format!("`{local}`"),
            }
        }
        Leaf::Any(Wildcard { is_negated: true, uris, .. }) if uris.is_empty() => {
            "any element".into()
        }
        Leaf::Any(Wildcard { is_negated, uris, .. }) => {
            let places = listed(
                uris.iter().map(|uri| in_namespace(&model.uris[*uri as usize])[1..].to_owned()),
            );
            format!("any element {}{places}", if *is_negated { "but those " } else { "" })
        }
    }
}

/// "a, b or c". Of a long list, the first few and the last, which is the one that cannot be skipped.
pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 12;
    let mut items: Vec<_> = items.into_iter().collect();
    items.dedup();
    let (last, count) = (items.pop().unwrap_or_else(|| "nothing".into()), items.len());
    if count > MOST {
        items.splice(MOST - 1.., [format!("{} others", count - MOST + 1)]);
    }
    if items.is_empty() { last } else { format!("{} or {last}", items.join(", ")) }
}
