//! A schema as the Mapper shows it: the tree whose nodes links name. It grows on demand, since
//! a schema may be recursive.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::element::Element;
use super::schemas::{Declaration, Schemas};
use crate::scan::XML_URI;

pub(super) type Id = usize;
pub(super) const ROOT: Id = 0;
/// Of nodes, and of types and groups that build on one another.
pub(super) const DEEPEST: usize = 100;
const MOST_NODES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Record,
    Field,
    Attribute,
    /// A repeating sequence of the target. It is looped like a record, and has no tags.
    Sequence,
}

/// Nested groups, each with its kind and its position among the groups of that kind beside it.
type Groups = Vec<(String, usize)>;

pub(super) struct Node {
    pub name: String,
    pub namespace: String,
    pub shape: Shape,
    pub parent: Id,
    /// Attributes first. It is empty until the node is expanded.
    pub children: Vec<Id>,
    pub occurs: Occurs,
    pub is_nillable: bool,
    /// The default or fixed value.
    pub preset: Option<String>,
    /// The groups around it. A sequence is the last of its own.
    pub groups: Groups,
    /// What declares its children, until it is expanded.
    content: Option<Declaration>,
    /// Tells nodes of the same type.
    origin: *const Element,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Occurs {
    pub is_optional: bool,
    pub repeats: bool,
    /// Whether a group around it repeats, so that it may alternate with its siblings.
    pub alternates: bool,
}

pub(super) struct Tree {
    nodes: Vec<Node>,
    derived: HashSet<(Id, String)>,
    /// How many groups of a kind a node has so far, inside those others.
    counts: HashMap<(Id, Groups, String), usize>,
    pub schemas: Schemas,
    pub is_target: bool,
}

impl std::ops::Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Tree {
    /// Without a name, the root is the first global element.
    pub fn new(schemas: Schemas, root: Option<&str>, is_target: bool) -> Result<Self, String> {
        let document = Rc::clone(&schemas.documents[0]);
        let included = schemas.documents.iter().filter(|it| it.namespace == document.namespace);
        let mut globals = included.flat_map(|document| {
            let own = |it| Declaration { element: Rc::clone(it), document: Rc::clone(document) };
            document.root.all("element").into_iter().map(own)
        });
        let found = globals.find(|it| root.is_none_or(|root| it.element.value("name") == root));
        let found = found.ok_or(format!("it has no root element `{}`", root.unwrap_or("")))?;
        let (nodes, derived, counts) = Default::default();
        let mut tree = Self { nodes, derived, counts, schemas, is_target };
        tree.nodes.push(tree.node(&found, true)?);
        Ok(tree)
    }

    /// From the root down to `id`.
    pub fn lineage(&self, id: Id) -> Vec<Id> {
        let up = std::iter::successors(Some(id), |&own| (own != ROOT).then(|| self[own].parent));
        let mut lineage: Vec<_> = up.collect();
        lineage.reverse();
        lineage
    }

    /// Whether `inner` is `outer`, or inside it.
    pub fn holds(&self, outer: Id, mut inner: Id) -> bool {
        while inner > outer {
            inner = self[inner].parent;
        }
        inner == outer
    }

    fn node(&self, used: &Declaration, is_global: bool) -> Result<Node, String> {
        let global = self.schemas.named_by(used, "ref", &used.element.name)?;
        let own = global.as_ref().unwrap_or(used);
        let (name, namespace) = match own.element.get("name") {
            None => (own.element.value("ref").trim_start_matches("xml:"), XML_URI),
            Some(name) if is_global || global.is_some() || own.document.qualifies(&own.element) => {
                (name, &*own.document.namespace)
            }
            Some(name) => (name, ""),
        };
        let is_attribute = used.element.name == "attribute";
        let content = match own.children().find(|it| it.element.name == "complexType") {
            _ if is_attribute => None,
            None => self.schemas.named_by(own, "type", "complexType")?,
            inline => inline,
        };
        let content = content.filter(|it| it.element.name == "complexType");
        let preset = [used, own].into_iter().find_map(|it| {
            it.element.get("fixed").or(it.element.get("default")).map(str::to_owned)
        });
        Ok(Node {
            name: name.trim().to_owned(),
            namespace: namespace.to_owned(),
            shape: match content {
                _ if is_attribute => Shape::Attribute,
                Some(_) => Shape::Record,
                None => Shape::Field,
            },
            parent: ROOT,
            children: Vec::new(),
            occurs: Occurs::default(),
            is_nillable: own.element.flag("nillable") == Some(true),
            preset,
            groups: Vec::new(),
            origin: content.as_ref().map_or(std::ptr::null(), |it| Rc::as_ptr(&it.element)),
            content,
        })
    }

    pub fn expand(&mut self, id: Id) -> Result<(), String> {
        let Some(content) = self.nodes[id].content.take() else { return Ok(()) };
        self.gather(id, &content, Occurs::default(), &Vec::new(), 0)?;
        let mut children = std::mem::take(&mut self.nodes[id].children);
        children.sort_by_key(|&child| self[child].shape != Shape::Attribute);
        self.nodes[id].children = children;
        Ok(())
    }

    /// Adds the members of a type that may stand in for the node's own, if there is one.
    pub fn derive(&mut self, id: Id, name: &str) -> Result<bool, String> {
        let mut types = self.schemas.types_named(name);
        if types.len() > 1 {
            types.retain(|own| {
                let bases = std::iter::successors(Some(own.clone()), |it| self.schemas.base(it));
                bases.take(DEEPEST).any(|it| Rc::as_ptr(&it.element) == self[id].origin)
            });
        }
        let [derived] = &types[..] else { return Ok(false) };
        if self.derived.insert((id, name.to_owned())) {
            self.gather(id, derived, Occurs::default(), &Vec::new(), 0)?;
        }
        Ok(true)
    }

    /// Adds what `holder` declares.
    fn gather(
        &mut self,
        parent: Id,
        holder: &Declaration,
        around: Occurs,
        groups: &Groups,
        depth: usize,
    ) -> Result<(), String> {
        if depth > DEEPEST || self.nodes.len() > MOST_NODES {
            return Err("the schema's definitions are circular, or too many".into());
        }
        for part in holder.children() {
            let (element, kind) = (&part.element, &*part.element.name);
            let repeats = !matches!(element.get("maxOccurs"), None | Some("0" | "1"));
            let mut occurs = Occurs {
                is_optional: around.is_optional || element.get("minOccurs") == Some("0"),
                repeats: around.repeats || repeats,
                alternates: around.repeats,
            };
            match kind {
                "element" | "attribute" => {
                    let mut node = self.node(&part, false)?;
                    if kind == "attribute" {
                        let is_optional = element.get("use") != Some("required");
                        occurs = Occurs { is_optional, ..Occurs::default() };
                        // A restriction declares it again.
                        let same = |&own: &Id| {
                            self[own].shape == node.shape && self[own].name == node.name
                        };
                        if let Some(at) = self[parent].children.iter().position(same) {
                            self.nodes[parent].children.remove(at);
                        }
                    }
                    (node.occurs, node.groups) = (occurs, groups.clone());
                    if element.get("use") != Some("prohibited") {
                        self.add(parent, node);
                    }
                }
                "sequence"
                    if groups.is_empty()
                        && element.get("minOccurs") != Some("0")
                        && !repeats
                        && holder.element.name != "sequence" =>
                {
                    self.enter(parent, groups, element);
                    self.gather(parent, &part, occurs, groups, depth + 1)?;
                }
                "sequence" | "choice" | "all" | "group" => {
                    let inner = self.enter(parent, groups, element);
                    let named = self.schemas.named_by(&part, "ref", "group")?;
                    let group = named
                        .and_then(|it| it.children().find(|it| it.element.name != "annotation"));
                    let group = group.unwrap_or(part);
                    let mut parent = parent;
                    if self.is_target && repeats && group.element.name == "sequence" {
                        parent = self.add(parent, Node::sequence(occurs, inner.clone()));
                        occurs = Occurs::default();
                    }
                    occurs.is_optional |= group.element.name == "choice";
                    self.gather(parent, &group, occurs, &inner, depth + 1)?;
                }
                "attributeGroup" | "extension" | "restriction" | "simpleContent"
                | "complexContent" => {
                    let base = match kind {
                        "attributeGroup" => self.schemas.named_by(&part, "ref", kind)?,
                        _ => self.schemas.named_by(&part, "base", "complexType")?,
                    };
                    if let Some(base) = base.filter(|it| it.element.name != "simpleType") {
                        self.gather(parent, &base, around, groups, depth + 1)?;
                    }
                    if kind == "restriction" {
                        let mut kept = std::mem::take(&mut self.nodes[parent].children);
                        kept.retain(|&own| self[own].shape == Shape::Attribute);
                        self.nodes[parent].children = kept;
                        self.counts.retain(|key, _| key.0 != parent);
                    }
                    self.gather(parent, &part, around, groups, depth + 1)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Counts `group`, and gives the groups around its members.
    fn enter(&mut self, parent: Id, around: &Groups, group: &Element) -> Groups {
        let kind = format!("{} {}", group.name, group.value("ref"));
        let count = self.counts.entry((parent, around.clone(), kind.clone())).or_default();
        *count += 1;
        [&around[..], &[(kind, *count)]].concat()
    }

    fn add(&mut self, parent: Id, node: Node) -> Id {
        let id = self.nodes.len();
        self.nodes.push(Node { parent, ..node });
        self.nodes[parent].children.push(id);
        id
    }

    /// The nodes that have a default or fixed value, leaving out what lies within a recursion.
    pub fn presets(&mut self, only_required: bool) -> Result<Vec<Id>, String> {
        fn has_preset(element: &Element) -> bool {
            element.get("default").or(element.get("fixed")).is_some()
                && matches!(&*element.name, "element" | "attribute")
                || element.children.iter().any(|child| has_preset(child))
        }
        let mut found = Vec::new();
        if self.schemas.documents.iter().any(|document| has_preset(&document.root)) {
            self.find_presets(ROOT, only_required, &mut HashSet::new(), &mut found)?;
        }
        Ok(found)
    }

    /// `closed` has the types that are being searched, or are known to hold none.
    fn find_presets(
        &mut self,
        id: Id,
        only_required: bool,
        closed: &mut HashSet<*const Element>,
        found: &mut Vec<Id>,
    ) -> Result<(), String> {
        if only_required && self[id].occurs.is_optional {
            return Ok(());
        }
        found.extend(self[id].preset.as_ref().map(|_| id));
        let (origin, before) = (self[id].origin, found.len());
        if !origin.is_null() && !closed.insert(origin) {
            return Ok(());
        }
        if self.lineage(id).len() > DEEPEST {
            return Err(format!("the schema is deeper than the limit of {DEEPEST}"));
        }
        self.expand(id)?;
        for child in self[id].children.clone() {
            self.find_presets(child, only_required, closed, found)?;
        }
        if found.len() > before {
            closed.remove(&origin);
        }
        Ok(())
    }
}

impl Node {
    fn sequence(occurs: Occurs, groups: Groups) -> Self {
        Self {
            name: "<Sequence>".into(),
            namespace: String::new(),
            shape: Shape::Sequence,
            parent: ROOT,
            children: Vec::new(),
            occurs,
            is_nillable: false,
            preset: None,
            groups,
            content: None,
            origin: std::ptr::null(),
        }
    }

    pub fn is_leaf(&self) -> bool {
        matches!(self.shape, Shape::Field | Shape::Attribute)
    }
}
