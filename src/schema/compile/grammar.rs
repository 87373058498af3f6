//! Which attributes and children each element of a schema document may have, and in what order.

use super::source::{Source, quoted, value};
use crate::error::{Error, Result};
use crate::tree::{Kind, Node};
use crate::uris::XSD;

type Words = &'static [&'static str];

/// A place among an element's children.
struct Slot {
    kinds: Words,
    repeats: bool,
}

const fn one(kinds: Words) -> Slot {
    Slot { kinds, repeats: false }
}

const fn many(kinds: Words) -> Slot {
    Slot { kinds, repeats: true }
}

#[rustfmt::skip]
pub(super) const FACETS: Words = &[
    "enumeration", "pattern", "length", "minLength", "maxLength", "minInclusive", "maxInclusive",
    "minExclusive", "maxExclusive", "totalDigits", "fractionDigits", "whiteSpace",
];
pub(super) const GROUPS: Words = &["sequence", "choice", "all", "group"];
const OF_LATER_VERSION: Words =
    &["assert", "assertion", "alternative", "openContent", "defaultOpenContent", "override"];

const NOTE: Slot = one(&["annotation"]);
const SIMPLE: Slot = one(&["simpleType"]);
const TYPE: Slot = one(&["simpleType", "complexType"]);
const KEYS: Slot = many(&["unique", "key", "keyref"]);
const USES: Slot = many(&["attribute", "attributeGroup"]);
const ANY: Slot = one(&["anyAttribute"]);
const DERIVATION: Slot = one(&["restriction", "extension"]);

/// The attributes besides `id`, and the children.
#[rustfmt::skip]
fn rule(source: Source<'_>) -> (Words, &'static [Slot]) {
    let parent = source.parent().map_or("", Source::kind);
    let is_global = matches!(parent, "schema" | "redefine");
    match source.kind() {
        "element" if is_global => (
            &["name", "type", "default", "fixed", "nillable", "abstract", "substitutionGroup",
                "block", "final"],
            &[NOTE, TYPE, KEYS],
        ),
        "element" | "group" if !is_global && source.attribute("ref").is_some() => {
            (&["ref", "minOccurs", "maxOccurs"], &[NOTE])
        }
        "element" => (
            &["name", "type", "minOccurs", "maxOccurs", "default", "fixed", "nillable", "block",
                "form", "ref"],
            &[NOTE, TYPE, KEYS],
        ),
        "annotation" => (&[], const { &[many(&["documentation", "appinfo"])] }),
        "attribute" if is_global => (&["name", "type", "default", "fixed"], &[NOTE, SIMPLE]),
        "attribute" if source.attribute("ref").is_some() => {
            (&["ref", "use", "default", "fixed"], &[NOTE])
        }
        "attribute" => {
            (&["name", "type", "use", "default", "fixed", "form", "ref"], &[NOTE, SIMPLE])
        }
        "complexType" => (
            if is_global { &["name", "mixed", "abstract", "block", "final"] } else { &["mixed"] },
            match source.part(&["simpleContent", "complexContent"]) {
                Some(_) => const { &[NOTE, one(&["simpleContent", "complexContent"])] },
                None => const {
                    &[NOTE, one(&["sequence", "choice", "all", "group", "simpleContent",
                        "complexContent"]), USES, ANY]
                },
            },
        ),
        "simpleContent" => (&[], &[NOTE, DERIVATION]),
        "complexContent" => (&["mixed"], &[NOTE, DERIVATION]),
        "restriction" | "extension" if parent == "complexContent" => {
            (&["base"], const { &[NOTE, one(GROUPS), USES, ANY] })
        }
        "extension" => (&["base"], &[NOTE, USES, ANY]),
        "restriction" if parent == "simpleContent" => {
            (&["base"], const { &[NOTE, SIMPLE, many(FACETS), USES, ANY] })
        }
        "restriction" => (&["base"], const { &[NOTE, SIMPLE, many(FACETS)] }),
        "simpleType" => (
            if is_global { &["name", "final"] } else { &[] },
            const { &[NOTE, one(&["restriction", "list", "union"])] },
        ),
        "list" => (&["itemType"], &[NOTE, SIMPLE]),
        "union" => (&["memberTypes"], const { &[NOTE, many(&["simpleType"])] }),
        kind @ ("sequence" | "choice" | "all") => (
            if parent == "group" { &[] } else { &["minOccurs", "maxOccurs"] },
            match kind {
                "all" => const { &[NOTE, many(&["element"])] },
                _ => const { &[NOTE, many(&["element", "sequence", "choice", "group", "any"])] },
            },
        ),
        "group" if is_global => (&["name"], const { &[NOTE, one(&["sequence", "choice", "all"])] }),
        "attributeGroup" if is_global => (&["name"], &[NOTE, USES, ANY]),
        "group" | "attributeGroup" => (&["ref"], &[NOTE]),
        "any" => (&["namespace", "processContents", "minOccurs", "maxOccurs"], &[NOTE]),
        "anyAttribute" => (&["namespace", "processContents"], &[NOTE]),
        kind @ ("unique" | "key" | "keyref") => (
            if kind == "keyref" { &["name", "refer"] } else { &["name"] },
            const { &[NOTE, one(&["selector"]), many(&["field"])] },
        ),
        "selector" | "field" => (&["xpath"], &[NOTE]),
        "notation" => (&["name", "public", "system"], &[NOTE]),
        "import" => (&["namespace", "schemaLocation"], &[NOTE]),
        "include" => (&["schemaLocation"], &[NOTE]),
        "redefine" => (
            &["schemaLocation"],
            const {
                &[many(&["annotation", "simpleType", "complexType", "group", "attributeGroup"])]
            },
        ),
        "schema" => (
            &["targetNamespace", "version", "elementFormDefault", "attributeFormDefault",
                "blockDefault", "finalDefault"],
            const {
                &[
                    many(&["annotation", "import", "include", "redefine"]),
                    many(&["annotation", "element", "complexType", "simpleType", "attribute",
                        "group", "attributeGroup", "notation"]),
                ]
            },
        ),
        "enumeration" | "pattern" => (&["value"], &[NOTE]),
        _facet => (&["value", "fixed"], &[NOTE]),
    }
}

/// Checks a whole document, and gives each of its elements to `each`.
pub(super) fn check<'a>(root: Source<'a>, mut each: impl FnMut(Source<'a>)) -> Result<()> {
    if !root.is_of_xsd() || root.kind() != "schema" {
        let error = root.fault(format!("this is not a schema: its root is {}", root.tag()));
        return Err(error.with_help(format!("the root must be `schema` in the namespace {XSD}")));
    }
    root.form("elementFormDefault")?;
    root.form("attributeFormDefault")?;
    root.ways("blockDefault", "", &["extension", "restriction", "substitution"])?;
    root.ways("finalDefault", "", &["extension", "restriction", "list", "union"])?;
    let mut waiting = vec![root];
    while let Some(source) = waiting.pop() {
        let (attributes, slots) = rule(source);
        check_attributes(source, attributes)?;
        check_children(source, slots)?;
        each(source);
        if source.kind() != "annotation" {
            let first = waiting.len();
            waiting.extend(source.elements());
            waiting[first..].reverse();
        }
    }
    Ok(())
}

fn check_attributes(source: Source<'_>, known: Words) -> Result<()> {
    let mut own = source.node.attributes().map(Node::name);
    let Some(name) = own.find(|name| match name.uri {
        "" => name.qualified != "id" && !known.contains(&name.qualified),
        uri => uri == XSD,
    }) else {
        return Ok(());
    };
    let (tag, written) = (source.tag(), quoted(name.qualified));
    let error = source.fault(if known.first() == Some(&"ref") && source.token("ref").is_some() {
        format!("{tag} with `ref` cannot have the attribute {written}")
    } else if source.is_global() {
        format!("a top-level {tag} cannot have the attribute {written}")
    } else {
        format!("{tag} cannot have the attribute {written} here")
    });
    let error = error.with_help(format!("it takes `{}`", [known, &["id"]].concat().join("`, `")));
    Err(error.suggesting(name.local(), known.iter().copied()))
}

fn check_children(source: Source<'_>, slots: &[Slot]) -> Result<()> {
    let (mut next, mut previous) = (0, source);
    for node in source.node.children() {
        let child = Source { node, ..source };
        if node.kind() != Kind::Element {
            if value(node).trim_ascii().is_empty() {
                continue;
            }
            return Err(source.fault(format!("text is not allowed in {}", source.tag())));
        }
        let kind = if child.is_of_xsd() { child.kind() } else { "" };
        let Some(at) = (next..slots.len()).find(|&at| slots[at].kinds.contains(&kind)) else {
            return Err(misplaced(child, previous, source, slots));
        };
        (next, previous) = (at + usize::from(!slots[at].repeats), child);
    }
    Ok(())
}

#[cold]
fn misplaced(child: Source<'_>, previous: Source<'_>, parent: Source<'_>, slots: &[Slot]) -> Error {
    let known: Vec<_> = slots.iter().flat_map(|slot| slot.kinds).copied().collect();
    let (kind, tag, outer) = (child.kind(), child.tag(), parent.tag());
    let error = child.fault(format!("{tag} is not allowed in {outer}"));
    if !child.is_of_xsd() {
        error.with_help(format!("only `appinfo` and `documentation` hold elements outside {XSD}"))
    } else if OF_LATER_VERSION.contains(&kind) {
        error.with_help("it is a part of XML Schema 1.1, and only 1.0 is supported")
    } else if known.contains(&kind) {
        let order: Vec<_> = slots.iter().map(|slot| slot.kinds.join(" or ")).collect();
        (child.fault(format!("{tag} cannot follow {} in {outer}", previous.tag())))
            .with_help(format!("the order is {}", order.join(", then ")))
    } else {
        let error = error.with_help(format!("here it takes `{}`", known.join("`, `")));
        error.suggesting(kind, known.into_iter())
    }
}
