//! Shapes to a schema document.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::HashMap;

use super::order::{Run, runs};
use super::shapes::{NO_NAMESPACE, NameId, NamespaceId, Shape, ShapeId, Shapes, Slot};
use crate::scan::XML_URI;
use crate::uris::XSD;
use crate::write::{DECLARATION, attribute_value};

/// A type that would be indented further gets a name, and is written at the top level.
const DEEPEST_INDENT: usize = 30;
const OPTIONAL: &str = r#" minOccurs="0""#;
const REPEATED: &str = r#" maxOccurs="unbounded""#;

/// ` name="value"`
fn attribute(name: &str, value: &str) -> String {
    let mut out = format!(" {name}").into_bytes();
    attribute_value(&mut out, value.as_bytes());
    String::from_utf8_lossy(&out).into_owned()
}

fn occurs(is_required: bool, repeats: bool) -> String {
    [if is_required { "" } else { OPTIONAL }, if repeats { REPEATED } else { "" }].concat()
}

/// Writes the file of one namespace.
pub(super) struct Writer<'a> {
    shapes: &'a Shapes,
    home: NamespaceId,
    prefixes: &'a [String],
    /// By shape: how many declarations have it.
    uses: &'a [usize],
    is_qualified: bool,
    pub imports: BTreeSet<NamespaceId>,
    type_names: HashMap<ShapeId, String>,
    /// Each with the number that its next namesake gets.
    taken: HashMap<String, usize>,
    waiting: VecDeque<(ShapeId, String)>,
    out: String,
    indent: usize,
}

impl<'a> Writer<'a> {
    pub fn new(
        shapes: &'a Shapes,
        home: NamespaceId,
        prefixes: &'a [String],
        uses: &'a [usize],
    ) -> Self {
        let own = (0..shapes.shapes.len()).filter(|&id| shapes.shapes[id].home == home);
        let children = own.flat_map(|id| shapes.children(id));
        let votes = children.map(|slot| match shapes.names[slot.name].namespace {
            NO_NAMESPACE => -1,
            namespace => i32::from(namespace == home),
        });
        let names = shapes.names.iter().filter(|name| name.namespace == home);
        let waiting: VecDeque<_> =
            names.filter_map(|name| Some((name.of_type?, name.local.to_string()))).collect();
        let taken = waiting.iter().map(|(_, name)| &name[..]).chain(["anyType", "anySimpleType"]);
        Self {
            shapes,
            home,
            prefixes,
            uses,
            is_qualified: home != NO_NAMESPACE && votes.sum::<i32>() >= 0,
            imports: BTreeSet::new(),
            type_names: HashMap::new(),
            taken: taken.map(|name| (name.to_owned(), 2)).collect(),
            waiting,
            out: String::new(),
            indent: 1,
        }
    }

    pub fn document(mut self, file_name: impl Fn(NamespaceId) -> String) -> String {
        let (shapes, home) = (self.shapes, self.home);
        for name in shapes.names.iter().filter(|name| name.namespace == home) {
            let named = attribute("name", &name.local);
            name.element.into_iter().for_each(|shape| self.declaration(shape, &named, ""));
            if name.is_attribute {
                self.leaf(&format!("attribute{named} type=\"xs:{}\"", name.values.type_name()));
            }
        }
        while let Some((shape, name)) = self.waiting.pop_front() {
            self.complex_type(shape, &attribute("name", &name));
        }
        let (body, mut head) = (std::mem::take(&mut self.out), attribute("xmlns:xs", XSD));
        self.imports.insert(home);
        for id in std::mem::take(&mut self.imports) {
            let uri = &*shapes.namespaces[id].uri;
            if !matches!(uri, "" | XSD | XML_URI) {
                head += &attribute(&format!("xmlns:{}", self.prefixes[id]), uri);
            }
            if id != home {
                let namespace =
                    if uri.is_empty() { String::new() } else { attribute("namespace", uri) };
                let location =
                    file_name(id).replace('%', "%25").replace(' ', "%20").replace('#', "%23");
                self.leaf(&format!("import{namespace}{}", attribute("schemaLocation", &location)));
            }
        }
        if home != NO_NAMESPACE {
            head += &attribute("targetNamespace", &shapes.namespaces[home].uri);
        }
        if self.is_qualified {
            head += &attribute("elementFormDefault", "qualified");
        }
        let declaration = String::from_utf8_lossy(DECLARATION);
        format!("{declaration}<xs:schema{head}>\n{}{body}</xs:schema>\n", self.out)
    }

    fn line(&mut self, parts: [&str; 3]) {
        self.out.extend(std::iter::repeat_n("  ", self.indent).chain(parts).chain(["\n"]));
    }

    /// `tag` is a local name and attributes.
    fn leaf(&mut self, tag: &str) {
        self.line(["<xs:", tag, "/>"]);
    }

    fn around(&mut self, tag: &str, content: impl FnOnce(&mut Self)) {
        self.line(["<xs:", tag, ">"]);
        let start = self.out.len();
        self.indent += 1;
        content(self);
        self.indent -= 1;
        if self.out.len() == start {
            self.out.insert(start - ">\n".len(), '/');
        } else {
            self.line(["</xs:", tag.split(' ').next().unwrap_or(tag), ">"]);
        }
    }

    fn qualified(&mut self, namespace: NamespaceId, local: &str) -> String {
        self.imports.insert(namespace);
        match namespace {
            NO_NAMESPACE => local.to_owned(),
            _ => format!("{}:{local}", self.prefixes[namespace]),
        }
    }

    /// `ref`, or `name` and if need be `form`. Says which.
    fn naming(&mut self, id: NameId, is_qualified: bool) -> (String, bool) {
        let name = &self.shapes.names[id];
        if self.shapes.is_foreign(id, self.home) {
            return (attribute("ref", &self.qualified(name.namespace, &name.local)), true);
        }
        let form = match (name.namespace != NO_NAMESPACE, is_qualified) {
            (true, false) => r#" form="qualified""#,
            (false, true) => r#" form="unqualified""#,
            _ => "",
        };
        (attribute("name", &name.local) + form, false)
    }

    fn declaration(&mut self, id: ShapeId, named: &str, occurs: &str) {
        let shape = &self.shapes.shapes[id];
        let rest = [occurs, if shape.is_nillable { r#" nillable="true""# } else { "" }].concat();
        let of_type = if shape.is_typed {
            "xs:anyType".to_owned()
        } else if !has_children(shape) && !has_attributes(shape) {
            format!("xs:{}", shape.values.type_name())
        } else if self.uses[id] > 1 || self.indent > DEEPEST_INDENT {
            self.type_name(id)
        } else {
            return self.around(&format!("element{named}{rest}"), |it| it.complex_type(id, ""));
        };
        self.leaf(&format!("element{named}{}{rest}", attribute("type", &of_type)));
    }

    fn type_name(&mut self, id: ShapeId) -> String {
        if !self.type_names.contains_key(&id) {
            let stem = format!("{}Type", self.shapes.names[self.shapes.shapes[id].name].local);
            let mut name = stem.clone();
            while self.taken.contains_key(&name) {
                let number = self.taken.get_mut(&stem).expect("it was tried first");
                name = format!("{stem}{number}");
                *number += 1;
            }
            self.taken.insert(name.clone(), 2);
            self.waiting.push_back((id, name.clone()));
            self.type_names.insert(id, name);
        }
        self.qualified(self.home, &self.type_names[&id].clone())
    }

    fn complex_type(&mut self, id: ShapeId, named: &str) {
        let shape = &self.shapes.shapes[id];
        let mixed = if has_children(shape) && shape.has_text { r#" mixed="true""# } else { "" };
        self.around(&format!("complexType{named}{mixed}"), |it| {
            if has_children(shape) {
                it.content(id);
            } else if shape.has_space {
                let extension = format!("extension base=\"xs:{}\"", shape.values.type_name());
                return it.around("simpleContent", |it| {
                    it.around(&extension, |it| it.attributes(shape))
                });
            }
            it.attributes(shape);
        });
    }

    fn content(&mut self, id: ShapeId) {
        let shape = &self.shapes.shapes[id];
        if shape.has_unlisted_children {
            let any = format!("any processContents=\"skip\"{OPTIONAL}{REPEATED}");
            return self.around("sequence", |it| it.leaf(&any));
        } else if shape.has_text {
            return self.run(&Run {
                slots: shape.slots[1..].into(),
                is_required: false,
                is_cycle: false,
            });
        }
        match &runs(self.shapes, id)[..] {
            [only] if only.slots.len() > 1 => self.run(only),
            runs => self.around("sequence", |it| {
                for run in runs {
                    match run.slots[..] {
                        [only] => it.child(&it.shapes.slots[only], run.is_required, true),
                        _ => it.run(run),
                    }
                }
            }),
        }
    }

    fn run(&mut self, Run { slots, is_required, is_cycle }: &Run) {
        let kind = if *is_cycle { "sequence" } else { "choice" };
        self.around(&format!("{kind}{}", occurs(*is_required, true)), |it| {
            slots.iter().for_each(|&slot| it.child(&it.shapes.slots[slot], true, *is_cycle));
        });
    }

    fn child(&mut self, slot: &Slot, is_required: bool, may_repeat: bool) {
        let occurs = occurs(is_required, slot.repeats && may_repeat);
        let Some(shape) = slot.shape else {
            let uri = &self.shapes.namespaces[self.shapes.names[slot.name].namespace].uri;
            let (namespace, how) =
                (attribute("namespace", uri), if slot.must_skip { "skip" } else { "lax" });
            return self.leaf(&format!("any{namespace} processContents=\"{how}\"{occurs}"));
        };
        match self.naming(slot.name, self.is_qualified) {
            (reference, true) => self.leaf(&format!("element{reference}{occurs}")),
            (named, false) => self.declaration(shape, &named, &occurs),
        }
    }

    fn attributes(&mut self, shape: &Shape) {
        for own in &shape.attributes {
            let (mut tag, is_reference) = self.naming(own.name, false);
            let name = &self.shapes.names[own.name];
            if !is_reference {
                let values = if name.namespace == NO_NAMESPACE { own.values } else { name.values };
                tag += &format!(" type=\"xs:{}\"", values.type_name());
            }
            let usage = if own.count == shape.count { r#" use="required""# } else { "" };
            self.leaf(&format!("attribute{tag}{usage}"));
        }
        if shape.has_unlisted_attributes {
            self.leaf("anyAttribute processContents=\"skip\"");
        } else if !shape.other_attributes.is_empty() {
            let uris = shape.other_attributes.iter().map(|&id| &*self.shapes.namespaces[id].uri);
            let namespaces = attribute("namespace", &uris.collect::<Vec<_>>().join(" "));
            self.leaf(&format!("anyAttribute{namespaces} processContents=\"lax\""));
        }
    }
}

fn has_children(shape: &Shape) -> bool {
    shape.slots.len() > 1 || shape.has_unlisted_children
}

fn has_attributes(shape: &Shape) -> bool {
    shape.attributes.len() + shape.other_attributes.len() > 0 || shape.has_unlisted_attributes
}
