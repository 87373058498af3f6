//! Writes one element: its tags, its attributes and its value.

use super::forms::Form;
use super::words::Topic;
use super::writer::{Mood, Step, Writer};
use crate::schema::model::{ANY_TYPE, Attribute, Content, Name, Preset, Wildcard, XSI_URI};
use crate::schema::simple::{IdKind, SimpleType};
use crate::write;

const DEEPEST: usize = 200;
const OTHER_URI: &str = "urn:example:other";

impl<'a> Writer<'a> {
    fn new_line(&mut self, depth: usize) {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * depth, b' ');
    }

    pub fn undeclared(&mut self, wildcard: &Wildcard) -> Step {
        let model = self.forms.model;
        let uri = match wildcard.uris.first() {
            _ if wildcard.is_negated => None,
            None => return Err("a wildcard takes no namespace".into()),
            first => first.copied(),
        };
        let mut name = String::from("Any");
        while uri.is_some_and(|uri| model.globals[uri as usize].elements.contains_key(&*name)) {
            name.push('_');
        }
        self.new_line(self.types.len());
        self.out.extend_from_slice(format!("<{name}").as_bytes());
        let uri = uri.map_or(OTHER_URI, |uri| &model.uris[uri as usize]);
        write::declaration(&mut self.out, b"", uri.as_bytes());
        self.out.extend_from_slice(b"/>");
        Ok(())
    }

    pub fn element(&mut self, form: Form, mood: Mood) -> Step {
        let (model, start, depth) = (self.forms.model, self.at(), self.types.len());
        let (element, of_type) =
            (&model.elements[form.element as usize], &model.types[form.of_type as usize]);
        self.fuel = self.fuel.saturating_sub(1);
        if self.fuel == 0 || depth > DEEPEST {
            return Err("no instance was found within the limits of the search".into());
        }
        let placed = |why| format!("in `{}`, {why}", element.name.local);
        self.keys.enter(element, &mut self.values);
        self.retire_tables();
        self.new_line(depth);
        self.out.push(b'<');
        self.values.names.write(&element.name, true, &mut self.out);
        if let Some(name) = of_type.name.as_ref().filter(|_| form.of_type != element.of_type) {
            self.write_type(name);
        }
        for attribute in &of_type.attributes {
            self.attribute(attribute, mood).map_err(|why| {
                format!(
                    "in the attribute `{}` of `{}`, {why}",
                    attribute.name.local, element.name.local
                )
            })?;
        }
        let fixed = element.preset.as_ref().filter(|preset| preset.is_fixed);
        self.text.clear();
        let mut children = None;
        match &of_type.content {
            Content::Simple(simple) => self.value(simple, None, fixed).map_err(placed)?,
            content => {
                self.keys.check_is_no_field().map_err(placed)?;
                match (content, fixed) {
                    (_, Some(fixed)) => self.text.push_str(&fixed.text),
                    _ if form.of_type == ANY_TYPE => {
                        Topic::of(&element.name.local).write(&mut self.values.rng, &mut self.text);
                    }
                    (Content::Elements { particle, is_mixed }, _) => {
                        children = Some(particle);
                        if *is_mixed {
                            Topic::Words.write(&mut self.values.rng, &mut self.text);
                        }
                    }
                    _ => {}
                }
            }
        }
        self.values.names.declare_late(&mut self.out);
        self.out.push(b'>');
        let opened = self.out.len();
        write::text(&mut self.out, self.text.as_bytes());
        if let Some(particle) = children {
            let before = self.out.len();
            self.types.push(form.of_type);
            self.particle(particle, mood)?;
            self.types.pop();
            if self.out.len() > before {
                self.new_line(depth);
            }
        }
        if self.out.len() == opened {
            self.out.insert(opened - 1, b'/');
        } else {
            self.out.extend_from_slice(b"</");
            self.values.names.write(&element.name, true, &mut self.out);
            self.out.push(b'>');
        }
        self.keys.leave(start).map_err(placed)
    }

    fn write_type(&mut self, name: &Name) {
        self.values.names.prefix(XSI_URI, false);
        self.out.extend_from_slice(b" xsi:type=\"");
        self.values.names.write(name, true, &mut self.out);
        self.out.push(b'"');
    }

    /// Hands each seam the last state of the tables that were open at it.
    fn retire_tables(&mut self) {
        for (constraint, table) in self.keys.retired.drain(..) {
            for seam in self.seams.iter_mut().flatten() {
                if seam.context.uses(self.forms.model, constraint) {
                    seam.tables.entry(constraint).or_insert_with(|| table.clone());
                }
            }
        }
    }

    fn attribute(&mut self, attribute: &'a Attribute, mood: Mood) -> Step {
        let Attribute { name, of_type, is_required, preset, .. } = attribute;
        let is_shown =
            mood.level < self.richness && (mood.is_first || self.values.rng.u32(..10) < 7);
        // One that is left out has its default all the same, and a key would see that.
        let is_seen =
            preset.is_some() && (of_type.has_ids() || !self.forms.model.constraints.is_empty());
        let is_needed = *is_required || is_seen || self.keys.wants(name, true);
        if name.uri == XSI_URI || !(is_needed || is_shown || of_type.id_kind == Some(IdKind::Id)) {
            return Ok(());
        }
        let outcome = self.attempt(|writer| {
            writer.out.push(b' ');
            writer.value(of_type, Some(name), preset.as_ref().filter(|preset| preset.is_fixed))?;
            writer.values.names.write(name, false, &mut writer.out);
            write::attribute_value(&mut writer.out, writer.text.as_bytes());
            Ok(())
        });
        if *is_required || is_seen { outcome } else { Ok(()) }
    }

    /// Leaves a value in `self.text`.
    fn value(
        &mut self,
        of_type: &SimpleType,
        attribute: Option<&'a Name>,
        fixed: Option<&Preset>,
    ) -> Step {
        self.text.clear();
        if let Some(Preset { text, scope, .. }) = fixed {
            self.values.given(of_type, text, scope, &mut self.text);
            (self.values.check(of_type, &self.text))
                .map_err(|invalid| format!("the fixed value is not {}", invalid.expected))?;
        }
        let at = self.at() - 1;
        self.keys.value(of_type, attribute, fixed.is_some(), at, &mut self.values, &mut self.text)
    }
}
