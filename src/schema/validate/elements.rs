//! The start and end of an element: its declaration, its type, and what it may hold.

use super::automaton::START;
use super::matching::Match;
use super::notes::{Fault, quoted};
use super::wording::{in_namespace, listed};
use super::{Frame, Holds, Part, UNDECLARED, Validator, bound, checked_text};
use crate::error::{Result, nearest, shown};
use crate::scan::{EndTag, Handler, Interest, Namespaces, StartTag};
use crate::schema::model::{
    ANY_TYPE, Content, Derivations, ElementId, Processing, TypeId, UriId, XSI_URI,
};

impl Handler for Validator<'_> {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let uri = self.uri(tag.namespaces, tag.name().binding);
        let element = match self.match_child(tag, uri)? {
            Some(Match::Declared(element)) => Some(element),
            Some(Match::Wildcard(processing)) => self.global(tag, uri, processing),
            None => None,
        };
        let Some(element) = element else { return Ok(Interest::Nothing) };
        self.enter(element, Part::default(), tag, uri)
    }

    #[inline(always)]
    fn end(&mut self, tag: &EndTag<'_>) -> Result<()> {
        if let Some(offset) = self.state.value_at.take() {
            self.kept_value(offset, tag.namespaces);
        }
        self.close(tag.offset);
        Ok(())
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        self.state.frames.last().is_some_and(|frame| {
            !matches!(frame.holds, Holds::Mixed | Holds::AnyText | Holds::Skipped)
        })
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8], order: u64) -> Result<()> {
        match self.frame().holds {
            Holds::Elements if text.iter().fold(0, |most, byte| most.max(*byte)) <= b' ' => {}
            Holds::Mixed | Holds::AnyText | Holds::Skipped => {}
            Holds::Value => self.keep_text(checked_text(text))?,
            holds => self.stray_text(text, order, describe(holds).into()),
        }
        Ok(())
    }
}

fn describe(holds: Holds) -> &'static str {
    match holds {
        Holds::Elements | Holds::Mixed | Holds::Skipped => "only elements",
        Holds::Value | Holds::AnyText => "only text",
        Holds::Nothing => "an empty element",
        Holds::Nil => "an empty element, since it is marked xsi:nil",
    }
}

impl<'a> Validator<'a> {
    /// `None` is a child that has no place, and has been faulted.
    #[inline(always)]
    pub(super) fn match_child(
        &mut self,
        tag: &StartTag<'_>,
        uri: Option<UriId>,
    ) -> Result<Option<Match>> {
        match self.state.frames.last() {
            Some(&frame @ Frame { holds: Holds::Elements | Holds::Mixed, .. }) => {
                self.take_child(frame, tag, uri)
            }
            Some(_) => Ok(self.child_of_no_parent(tag)),
            None => Ok(Some(Match::Wildcard(Processing::Strict))),
        }
    }

    /// Opens an element, and closes it too if all of it is at hand.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        element: ElementId,
        part: Part,
        tag: &StartTag<'_>,
        uri: Option<UriId>,
    ) -> Result<Interest> {
        self.open(element, part, tag, uri);
        let Some(text) = tag.leaf_text() else {
            self.state.value_at = (self.frame().holds == Holds::Value).then_some(tag.offset());
            return Ok(Interest::Content);
        };
        if self.frame().holds == Holds::Value {
            self.element_value(checked_text(text), tag.offset(), tag.namespaces);
        } else if !text.is_empty() {
            self.text(text, crate::scan::order_of(tag.span.end))?;
        }
        // As if it had an end tag, whose `>` is where the scanner would report it.
        let end = if tag.is_empty {
            tag.span.end - 1
        } else {
            tag.span.end + (text.len() + tag.name().qualified().len() + 2) as u64
        };
        self.close(if tag.span.start == tag.offset() { end } else { tag.offset() });
        Ok(Interest::Nothing)
    }

    /// A child of an element that has no content model.
    #[cold]
    fn child_of_no_parent(&mut self, tag: &StartTag<'_>) -> Option<Match> {
        let (local, frame) = (checked_text(tag.name().local()), self.frame());
        if frame.holds == Holds::Skipped {
            return Some(Match::Wildcard(Processing::Skip));
        }
        frame.has_bad_text = true;
        let expected = describe(frame.holds).into();
        let found = format!("the element `{}`", shown(local.as_bytes()));
        self.fault(tag.offset(), Some(local), found, expected);
        None
    }

    pub(super) fn globals_for(&self, tag: &StartTag<'_>, uri: Option<UriId>) -> &'a [ElementId] {
        let (model, local) = (self.rules.model, checked_text(tag.name().local()));
        let declared = uri.and_then(|uri| model.globals.get(uri as usize)?.elements.get(local));
        declared.map_or(&[], Vec::as_slice)
    }

    /// The declaration of the root, or of an element that a wildcard has matched. With none, the
    /// element is not looked into.
    #[inline(never)]
    pub(super) fn global(
        &mut self,
        tag: &StartTag<'_>,
        uri: Option<UriId>,
        processing: Processing,
    ) -> Option<ElementId> {
        match (self.globals_for(tag, uri), processing) {
            (_, Processing::Skip) => None,
            ([only], _) => Some(*only),
            ([], Processing::Lax) => Some(UNDECLARED),
            ([], _) if self.instance_attribute(tag, b"type").is_some() => Some(UNDECLARED),
            (several, _) => {
                self.not_declared(tag, several);
                None
            }
        }
    }

    #[cold]
    fn not_declared(&mut self, tag: &StartTag<'_>, declarations: &[ElementId]) {
        if !self.notes.wants_fault_at(tag.offset()) {
            return;
        }
        let (model, local) = (self.rules.model, checked_text(tag.name().local()));
        let found = format!(
            "the element `{}`{}",
            shown(local.as_bytes()),
            in_namespace(checked_text(tag.namespaces.uri(tag.name().binding)))
        );
        let path = format!("{}/{local}", self.path());
        if !declarations.is_empty() {
            let file = |element: &ElementId| {
                model.files[model.elements[*element as usize].site.file as usize].name.to_string()
            };
            let files: Vec<_> = declarations.iter().map(file).collect();
            let expected = format!(
                "one declaration of it, and there is one in each of {}",
                files.join(" and ")
            );
            return self.notes.fault(Fault::new(tag.offset(), path, found, expected));
        }
        let globals =
            || model.elements.iter().filter(|element| element.is_global && !element.is_abstract);
        let spell = |name: &crate::schema::model::Name| {
            format!("`{}`{}", name.local, in_namespace(&model.uris[name.uri as usize]))
        };
        let is_given = |element: &&crate::schema::model::Element| {
            model.files[element.site.file as usize].is_given
        };
        let expected = match self.state.frames.is_empty() {
            true => listed(globals().filter(is_given).map(|element| spell(&element.name))),
            false => "an element that a schema declares".into(),
        };
        let near = nearest(local, globals().map(|element| &*element.name.local));
        let near = globals().find(|element| Some(&*element.name.local) == near);
        let help =
            near.map(|element| format!("the nearest that is declared is {}", spell(&element.name)));
        self.notes.fault(Fault { help, ..Fault::new(tag.offset(), path, found, expected) });
    }

    /// The value of `xsi:` and `local`.
    pub(super) fn instance_attribute(
        &mut self,
        tag: &StartTag<'_>,
        local: &[u8],
    ) -> Option<String> {
        let mut named = tag.attributes().filter(|own| own.name().local() == local);
        let attribute =
            named.find(|own| self.uri(tag.namespaces, own.name().binding) == Some(XSI_URI))?;
        Some(checked_text(attribute.value(&mut self.scratch.attribute)).trim_ascii().to_owned())
    }

    #[inline(always)]
    fn open(&mut self, element: ElementId, part: Part, tag: &StartTag<'_>, uri: Option<UriId>) {
        let (model, ways) = (self.rules.model, self.state.ways.len() as u32);
        let declaration = model.elements.get(element as usize);
        let of_type = declaration.map_or(ANY_TYPE, |declaration| declaration.of_type);
        let holds = self.holds(element, of_type);
        let undeclared = self.state.undeclared.len() as u32;
        self.state.frames.push(Frame {
            element,
            undeclared,
            of_type,
            position: START,
            ways,
            holds,
            has_bad_text: false,
            part,
        });
        let own = &model.types[of_type as usize];
        if declaration.is_none_or(|declaration| declaration.is_abstract)
            || own.is_abstract
            || tag.has_prefixed_attributes()
        {
            self.open_unusual(element, tag, uri);
        }
        if self.state.identity.is_active()
            || declaration.is_some_and(|own| !own.constraints.is_empty())
        {
            self.select(element, tag.offset());
        }
        let of_type = &model.types[self.frame().of_type as usize];
        if tag.has_attributes() || !of_type.attributes.is_empty() {
            self.attributes(of_type, tag);
        }
    }

    #[inline(always)]
    fn holds(&self, element: ElementId, of_type: TypeId) -> Holds {
        let model = self.rules.model;
        let is_fixed = || {
            model
                .elements
                .get(element as usize)
                .and_then(|own| own.preset.as_ref())
                .is_some_and(|own| own.is_fixed)
        };
        match &model.types[of_type as usize].content {
            Content::Empty => Holds::Nothing,
            Content::Elements { is_mixed: false, .. } => Holds::Elements,
            Content::Simple(simple) if !simple.takes_anything() => Holds::Value,
            _ if is_fixed() => Holds::Value,
            Content::Simple(_) => Holds::AnyText,
            Content::Elements { .. } => Holds::Mixed,
        }
    }

    /// For an element that is undeclared or abstract, or may have `xsi:type` or `xsi:nil`.
    #[inline(never)]
    fn open_unusual(&mut self, element: ElementId, tag: &StartTag<'_>, uri: Option<UriId>) {
        let (model, offset, local) =
            (self.rules.model, tag.offset(), checked_text(tag.name().local()));
        let declaration = model.elements.get(element as usize);
        match declaration {
            None => self.state.undeclared.push((uri, local.into())),
            Some(declaration) if declaration.is_abstract => {
                let substitutes = declaration
                    .substitutes
                    .iter()
                    .map(|own| format!("`{}`", model.elements[*own as usize].name.local));
                let expected = format!("a substitute for it: {}", listed(substitutes));
                self.fault(offset, None, format!("the abstract element `{local}`"), expected);
            }
            Some(_) => {}
        }
        if let Some(name) = self.instance_attribute(tag, b"type") {
            let (declared, block) =
                (self.frame().of_type, declaration.map(|own| own.block).unwrap_or_default());
            match self.substitute_type(&name, tag.namespaces, declared, block) {
                Ok(of_type) => {
                    (self.frame().of_type, self.frame().holds) =
                        (of_type, self.holds(element, of_type))
                }
                Err(expected) => self.fault(offset, Some("@xsi:type"), quoted(&name), expected),
            }
        } else if model.types[self.frame().of_type as usize].is_abstract {
            let expected = format!(
                "xsi:type, since its type is abstract: {}",
                self.derived_types(self.state.frames[self.state.frames.len() - 1].of_type)
            );
            self.fault(offset, None, format!("`{local}` with no xsi:type"), expected);
        }
        let Some((declaration, nil)) = declaration.zip(self.instance_attribute(tag, b"nil")) else {
            return;
        };
        let expected = match crate::value::boolean(nil.as_bytes()) {
            _ if !declaration.is_nillable => "no xsi:nil, since the element is not nillable",
            None => "`true`, `false`, `1` or `0`",
            Some(false) => return,
            Some(true) if declaration.preset.as_ref().is_some_and(|own| own.is_fixed) => {
                "no xsi:nil, since the element's value is fixed"
            }
            Some(true) => return self.frame().holds = Holds::Nil,
        };
        self.fault(offset, Some("@xsi:nil"), quoted(&nil), expected.into());
    }

    /// The type that `xsi:type` names, or what it should have been.
    fn substitute_type(
        &self,
        name: &str,
        namespaces: &Namespaces,
        declared: TypeId,
        block: Derivations,
    ) -> Result<TypeId, String> {
        let (model, (prefix, local)) =
            (self.rules.model, name.split_once(':').unwrap_or(("", name)));
        let uri = bound(namespaces, prefix).ok_or("a name whose prefix is declared")?;
        let named = model
            .uri_ids
            .get(uri)
            .and_then(|uri| model.globals.get(*uri as usize)?.types.get(local));
        let fits = |own: &TypeId| model.derives(*own, declared, Derivations::default());
        let named = named.map(|all| self.meant(all, fits)).transpose()?.copied();
        let own = model.types[declared as usize].block;
        let block = Derivations {
            extension: block.extension || own.extension,
            restriction: block.restriction || own.restriction,
            ..block
        };
        match named {
            None => Err(format!(
                "a type that a schema has{}: {}",
                in_namespace(uri),
                self.derived_types(declared)
            )),
            Some(named) if model.types[named as usize].is_abstract => {
                Err(format!("a type that is not abstract: {}", self.derived_types(declared)))
            }
            Some(named) if model.derives(named, declared, block) => Ok(named),
            Some(named) if model.derives(named, declared, Derivations::default()) => {
                Err("a type whose derivation the schema does not block".into())
            }
            Some(_) => {
                Err(format!("a type derived from the element's: {}", self.derived_types(declared)))
            }
        }
    }

    fn derived_types(&self, base: TypeId) -> String {
        let model = self.rules.model;
        let derived = (0..).zip(&model.types).filter(|(id, own)| {
            !own.is_abstract && model.derives(*id, base, Derivations::default())
        });
        listed(derived.filter_map(|(_, own)| Some(format!("`{}`", own.name.as_ref()?.local))))
    }

    /// `offset` is of the `>` that ends the element.
    #[inline(always)]
    fn close(&mut self, offset: u64) {
        let frame = *self.frame();
        if matches!(frame.holds, Holds::Elements | Holds::Mixed) {
            self.end_children(frame, offset);
            self.state.ways.truncate(frame.ways as usize);
        }
        if self.state.identity.is_active() {
            self.deselect(offset);
        }
        self.state.frames.pop();
        if frame.element == UNDECLARED {
            self.state.undeclared.pop();
        }
        if self.state.frames.is_empty() || frame.part != Part::default() {
            self.close_part(frame.part, offset);
        }
    }
}
