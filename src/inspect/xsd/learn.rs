//! The handler that counts a document's events into shapes.

use hashbrown::HashMap;

use super::InferredSchema;
use super::shapes::{ANY, NameId, NamespaceId, ShapeId, Shapes, SlotId};
use super::values::{Judge, LONGEST_VALUE, built_in};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::inspect::Listener;
use crate::inspect::tree::DEEPEST;
use crate::scan::{self, EndTag, Handler, Interest, Scanner, StartTag};
use crate::schema::simple::SimpleType;
use crate::tree::split_name;
use crate::uris::{XSD, XSI};
use crate::xpath::forward::as_text;

/// Past this many shapes, new paths that end in one name share one.
const MOST_SEPARATE: usize = 5000;

pub(crate) struct Learner {
    shapes: Shapes,
    /// Whether only the first root's namespace gets a file.
    is_one_file: bool,
    shared: HashMap<(NamespaceId, NameId), ShapeId>,
    open: Vec<Open>,
    /// The start of the text since the last start tag.
    text: Vec<u8>,
    buffer: Vec<u8>,
    judge: Judge,
}

#[derive(Clone, Copy)]
enum Open {
    Element(Element),
    /// An element that a wildcard takes, or one inside that.
    Foreign(SlotId),
    Nil,
    BuiltIn(&'static SimpleType),
}

#[derive(Clone, Copy)]
struct Element {
    /// Its declaration's shape, and its type's, which is another only for `xsi:type`.
    declared: ShapeId,
    shape: ShapeId,
    last: SlotId,
}

/// What an element's attributes in the instance namespace say.
#[derive(Default)]
struct Marks {
    nil: Option<bool>,
    of_type: Option<String>,
}

impl Learner {
    pub fn new(is_one_file: bool) -> Self {
        let (shared, open, text, buffer) = Default::default();
        Self { shapes: Shapes::new(), is_one_file, shared, open, text, buffer, judge: Judge::new() }
    }

    /// The files are called after the first, and that by default after the first root.
    pub fn finish(&mut self, first_name: Option<&str>) -> Result<InferredSchema> {
        super::files::schema(&mut self.shapes, first_name, self.is_one_file)
    }

    fn name(&mut self, name: scan::Name<'_>, local: &[u8], tag: &StartTag<'_>) -> Option<NameId> {
        let (uri, prefix) = (tag.namespaces.uri(name.binding), tag.namespaces.prefix(name.binding));
        self.shapes.name(uri, prefix, local)
    }

    /// Whether `uri` is left to wildcards where it has no file.
    fn is_left_out(&self, uri: &[u8]) -> bool {
        let home = self.shapes.shapes.first().map(|root| &self.shapes.namespaces[root.home]);
        self.is_one_file && home.is_some_and(|home| home.uri.as_bytes() != uri)
    }

    fn root(&mut self, tag: &StartTag<'_>) -> Result<ShapeId> {
        if self.is_left_out(tag.namespaces.uri(tag.name().binding)) {
            return Err(needs_files("this root is in another namespace than the first"));
        }
        let name = self.name(tag.name(), tag.name().local(), tag);
        let shape = name.and_then(|name| self.shapes.global(name, |it| &mut it.element));
        shape.ok_or_else(no_room_for_root)
    }

    /// `None` if the parent has no room for it.
    fn child(&mut self, parent: Element, tag: &StartTag<'_>) -> Option<SlotId> {
        if self.shapes.shapes[parent.shape].has_unlisted_children {
            return None;
        }
        let uri = tag.namespaces.uri(tag.name().binding);
        let is_any = !uri.is_empty() && self.is_left_out(uri);
        let name =
            self.name(tag.name(), if is_any { ANY.as_bytes() } else { tag.name().local() }, tag)?;
        if let Some(slot) = self.shapes.known_step(parent.last, name) {
            return Some(slot);
        }
        let slot = match self.shapes.slot(parent.shape, name) {
            Some(slot) if slot == parent.last => {
                self.shapes.slots[slot].repeats = true;
                return Some(slot);
            }
            _ if !self.shapes.has_room_for_step(parent.shape) => return None,
            Some(slot) => slot,
            None => {
                let shape = if is_any { None } else { Some(self.shape_for(name, parent.shape)?) };
                self.shapes.add_slot(parent.shape, name, shape)
            }
        };
        self.shapes.add_step(parent.last, slot);
        Some(slot)
    }

    /// The shape for a path that is new.
    fn shape_for(&mut self, name: NameId, parent: ShapeId) -> Option<ShapeId> {
        let (shapes, home) = (&self.shapes.shapes, self.shapes.shapes[parent].home);
        if self.shapes.is_foreign(name, home) {
            return self.shapes.global(name, |it| &mut it.element);
        }
        // Markup in text nests in every way.
        if shapes[parent].has_text || shapes.len() > MOST_SEPARATE || self.open.len() > DEEPEST {
            if !self.shared.contains_key(&(home, name)) {
                self.shared.insert((home, name), self.shapes.add_shape(name, home)?);
            }
            return Some(self.shared[&(home, name)]);
        }
        // A name inside itself need not be recursion, as with `Id/Other/Id`. The same step twice is.
        let same_step = self.open.windows(2).find_map(|pair| match pair {
            [Open::Element(outer), Open::Element(inner)] => {
                let (outer, own) = (&shapes[outer.shape], &shapes[inner.declared]);
                ((outer.name, own.name, own.home) == (shapes[parent].name, name, home))
                    .then_some(inner.declared)
            }
            _ => None,
        });
        same_step.or_else(|| self.shapes.add_shape(name, home))
    }

    fn marks(&mut self, tag: &StartTag<'_>) -> Result<Marks> {
        let mut marks = Marks::default();
        for attribute in tag.attributes().filter(|it| is_of_xsi(it.name(), tag)) {
            let value = as_text(attribute.value(&mut self.buffer)).trim_ascii();
            match (attribute.name().local(), value) {
                (b"nil", "true" | "1") => marks.nil = Some(true),
                (b"nil", "false" | "0") => marks.nil = Some(false),
                (b"nil", _) => return Err(impossible("`xsi:nil` is neither true nor false")),
                (b"type", _) => marks.of_type = Some(value.to_owned()),
                (b"schemaLocation" | b"noNamespaceSchemaLocation", _) => {}
                _ => {
                    let name = shown(attribute.name().qualified());
                    return Err(impossible(&format!("XML Schema has no attribute `{name}`")));
                }
            }
        }
        Ok(marks)
    }

    /// `None` if there is no room for its type.
    fn enter(&mut self, declared: ShapeId, tag: &StartTag<'_>) -> Result<Option<Open>> {
        let marks = if tag.has_prefixed_attributes() { self.marks(tag)? } else { Marks::default() };
        let own = &mut self.shapes.shapes[declared];
        own.is_nillable |= marks.nil.is_some();
        own.is_typed |= marks.of_type.is_some();
        own.is_typed_root |= marks.of_type.is_some() && self.open.is_empty();
        let is_nil = marks.nil == Some(true);
        let mut shape = declared;
        if let Some(written) = &marks.of_type {
            let unknown = || {
                impossible(&format!("`xsi:type` cannot be `{}` here", shown(written.as_bytes())))
            };
            let (prefix, local) = split_name(written).map_err(|_| unknown())?;
            let uri = match tag.namespaces.find(prefix.as_bytes()) {
                Some(binding) => tag.namespaces.uri(binding),
                None if prefix.is_empty() => b"",
                None => return Err(unknown()),
            };
            if uri != XSD.as_bytes() {
                if self.is_left_out(uri) {
                    return Err(needs_files(
                        "this `xsi:type` is in another namespace than the root",
                    ));
                }
                let name = self.shapes.name(uri, prefix.as_bytes(), local.as_bytes());
                match name.and_then(|name| self.shapes.global(name, |it| &mut it.of_type)) {
                    Some(named) => shape = named,
                    None => return Ok(None),
                }
            } else if local != "anyType" {
                let is_bare = tag.attributes().all(|it| is_of_xsi(it.name(), tag));
                let simple = built_in(local).filter(|_| is_bare).ok_or_else(unknown)?;
                return Ok(Some(if is_nil { Open::Nil } else { Open::BuiltIn(simple) }));
            }
        }
        self.shapes.shapes[shape].count += 1;
        if tag.has_attributes() {
            self.count_attributes(shape, tag);
        }
        let last = self.shapes.shapes[shape].slots[0];
        Ok(Some(if is_nil { Open::Nil } else { Open::Element(Element { declared, shape, last }) }))
    }

    fn count_attributes(&mut self, shape: ShapeId, tag: &StartTag<'_>) {
        for attribute in tag.attributes().filter(|it| !is_of_xsi(it.name(), tag)) {
            let uri = tag.namespaces.uri(attribute.name().binding);
            let is_any = !uri.is_empty() && self.is_left_out(uri);
            let local = if is_any { ANY.as_bytes() } else { attribute.name().local() };
            let counted = self.name(attribute.name(), local, tag).and_then(|name| {
                let shapes = &mut self.shapes;
                if is_any {
                    let others = &mut shapes.shapes[shape].other_attributes;
                    let namespace = shapes.names[name].namespace;
                    others.extend((!others.contains(&namespace)).then_some(namespace));
                } else {
                    let values = shapes.attribute(shape, name)?;
                    self.judge.add(values, attribute.value(&mut self.buffer));
                    let is_foreign = shapes.is_foreign(name, shapes.shapes[shape].home);
                    shapes.names[name].is_attribute |= is_foreign;
                }
                Some(())
            });
            self.shapes.shapes[shape].has_unlisted_attributes |= counted.is_none();
        }
    }

    fn foreign(&mut self, slot: SlotId, tag: &StartTag<'_>) -> Open {
        self.shapes.slots[slot].must_skip |= !self
            .is_left_out(tag.namespaces.uri(tag.name().binding))
            || tag.attributes().any(|it| is_of_xsi(it.name(), tag));
        Open::Foreign(slot)
    }

    /// `None` if nothing more is wanted of the element.
    fn open(&mut self, tag: &StartTag<'_>) -> Result<Option<Open>> {
        let parent = match self.open.last() {
            None => {
                let root = self.root(tag)?;
                return self.enter(root, tag)?.ok_or_else(no_room_for_root).map(Some);
            }
            Some(&Open::Element(parent)) => parent,
            Some(&Open::Foreign(slot)) => return Ok(Some(self.foreign(slot, tag))),
            Some(Open::Nil) => return Err(impossible("this is inside an element that is nil")),
            Some(Open::BuiltIn(_)) => {
                return Err(impossible("this is inside an element whose `xsi:type` is simple"));
            }
        };
        let mut opened = None;
        if let Some(last) = self.child(parent, tag) {
            *self.open.last_mut().expect("it is the parent") =
                Open::Element(Element { last, ..parent });
            opened = match self.shapes.slots[last].shape {
                Some(shape) => self.enter(shape, tag)?,
                None => Some(self.foreign(last, tag)),
            };
        }
        self.shapes.shapes[parent.shape].has_unlisted_children |= opened.is_none();
        Ok(opened)
    }
}

fn is_of_xsi(name: scan::Name<'_>, tag: &StartTag<'_>) -> bool {
    tag.namespaces.uri(name.binding) == XSI.as_bytes()
}

#[cold]
fn impossible(why: &str) -> Error {
    Error::new(ErrorKind::Mismatch, format!("no schema can describe this document: {why}"))
}

#[cold]
fn needs_files(why: &str) -> Error {
    Error::new(ErrorKind::Mismatch, format!("{why}, and a schema file has one namespace"))
        .with_help("-o DIR writes a file for each")
}

#[cold]
fn no_room_for_root() -> Error {
    let message = "this root cannot be declared: its name or namespace is too long or has a \
        space, or there are too many others";
    Error::new(ErrorKind::Limit, message)
}

impl Listener for Learner {
    fn scan(&mut self, scanner: &mut Scanner, bytes: &[u8], last: bool) -> Result<()> {
        // The document before may have failed with elements open.
        if scanner.offset == 0 {
            self.open.clear();
        }
        scanner.scan(bytes, last, self)
    }
}

impl Handler for Learner {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        self.text.clear();
        let opened = self.open(tag).map_err(|error| error.at(tag.offset()))?;
        self.open.extend(opened);
        Ok(if opened.is_some() { Interest::Content } else { Interest::Nothing })
    }

    fn end(&mut self, tag: &EndTag<'_>) -> Result<()> {
        match self.open.pop() {
            Some(Open::Element(Element { shape, last, .. })) => {
                self.shapes.slots[last].ends += 1;
                let shape = &mut self.shapes.shapes[shape];
                if shape.slots.len() == 1 {
                    self.judge.add(&mut shape.values, &self.text);
                }
            }
            Some(Open::BuiltIn(simple))
                if self.text.len() <= LONGEST_VALUE
                    && !self.judge.takes(simple, as_text(&self.text)) =>
            {
                let (text, name) = (shown(&self.text), simple.built_in_name());
                let why = format!("\"{text}\" is not of its `xsi:type`, `{name}`");
                return Err(impossible(&why).at(tag.offset));
            }
            _ => {}
        }
        Ok(())
    }

    fn wants_text(&self) -> bool {
        true
    }

    fn text(&mut self, text: &[u8], order: u64) -> Result<()> {
        match self.open.last() {
            Some(Open::Element(Element { shape, .. })) => {
                let shape = &mut self.shapes.shapes[*shape];
                shape.has_space = true;
                shape.has_text = shape.has_text || !text.trim_ascii_start().is_empty();
            }
            Some(Open::Nil) => {
                return Err(
                    impossible("an element that is nil has text").at(scan::offset_of(order))
                );
            }
            _ => {}
        }
        let room = LONGEST_VALUE + 1 - self.text.len();
        self.text.extend_from_slice(&text[..text.len().min(room)]);
        Ok(())
    }
}
