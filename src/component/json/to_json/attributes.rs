//! Attributes to keys, and those of XML Schema that say how to read an element.

use super::{Converter, is_not};
use crate::component::json::scalar::{Scalar, write_string};
use crate::component::json::shape::{Role, XSI, write_key};
use crate::error::{Result, shown};
use crate::scan::{NO_NAMESPACE, StartTag, checked_text};
use crate::schema::model::TypeId;

#[derive(Default)]
pub(super) struct Marks {
    pub is_nil: bool,
    /// A type in place of the declared one, and what JSON calls it.
    pub of_type: Option<(TypeId, Vec<u8>)>,
}

impl Converter<'_, '_> {
    #[inline(always)]
    pub(super) fn marks(&mut self, tag: &StartTag<'_>, declared: TypeId) -> Result<Marks> {
        if tag.has_prefixed_attributes() {
            self.read_marks(tag, declared)
        } else {
            Ok(Marks::default())
        }
    }

    fn read_marks(&mut self, tag: &StartTag<'_>, declared: TypeId) -> Result<Marks> {
        let (mut marks, mut buffer) = (Marks::default(), Vec::new());
        for attribute in tag.attributes().filter(|a| tag.namespaces.uri(a.name().binding) == XSI) {
            let value = attribute.value(&mut buffer).trim_ascii();
            match attribute.name().local() {
                b"nil" => {
                    marks.is_nil = crate::value::boolean(value).ok_or_else(|| {
                        self.misfit_of(tag, format!("`xsi:nil`: {}", is_not(value, "a boolean")))
                    })?;
                }
                b"type" if self.shape.schema.is_some() => {
                    let name = checked_text(value);
                    let (prefix, local) = name.split_once(':').unwrap_or(("", name));
                    let binding = tag.namespaces.find(prefix.as_bytes());
                    let binding = binding.or(prefix.is_empty().then_some(NO_NAMESPACE));
                    let uri = binding.map(|binding| tag.namespaces.uri(binding));
                    let types = self.shape.derived(local, declared);
                    let found = types.iter().find(|(id, _)| Some(self.shape.uri(*id)) == uri);
                    let Some(&(_, of_type)) = found else {
                        return Err(
                            self.misfit_of(tag, is_not(value, "a type that may stand here"))
                        );
                    };
                    let mut name = Vec::new();
                    let uri = uri.filter(|_| types.len() > 1);
                    write_key(Role::Element, uri, local.as_bytes(), &mut name);
                    marks.of_type = Some((of_type, name));
                }
                _ => {}
            }
        }
        Ok(marks)
    }

    pub(super) fn attributes(&mut self, tag: &StartTag<'_>, of_type: Option<&[u8]>) -> Result<()> {
        if let Some(name) = of_type {
            self.put_label(b"\"@xsi:type\":");
            write_string(name, &mut self.out.bytes);
        }
        let (form, mut buffer) = (self.frame().form, std::mem::take(&mut self.value));
        for attribute in tag.attributes() {
            let (local, uri) =
                (attribute.name().local(), tag.namespaces.uri(attribute.name().binding));
            if uri == XSI && (local != b"type" || of_type.is_some()) {
                continue;
            }
            let step = || format!("/@{}", shown(local));
            let declared = form.members[..form.attributes]
                .iter()
                .find(|member| *member.local == *local && self.shape.uri(member.uri) == uri);
            if let Some(member) = declared {
                self.put_label(&member.label);
            } else if form.any_attribute.as_ref().is_some_and(|w| w.takes(self.shape.uri_id(uri))) {
                self.make_key(Role::Attribute, Some(uri).filter(|uri| !uri.is_empty()), local);
                if form.by_key.contains_key(&self.key[..]) {
                    self.make_key(Role::Attribute, Some(uri), local);
                }
                self.put_label(b"");
                write_string(&self.key, &mut self.out.bytes);
                self.out.put(b":");
            } else {
                let message = "the schema has no such attribute here".to_owned();
                return Err(self.misfit(tag.offset(), &step(), message));
            }
            let scalar = declared.and_then(|member| member.scalar).unwrap_or(Scalar::Text);
            let value = attribute.value(&mut buffer);
            let written = scalar.write_json(value, &mut self.out.bytes);
            written.map_err(|wanted| self.misfit(tag.offset(), &step(), is_not(value, wanted)))?;
        }
        self.value = buffer;
        Ok(())
    }
}
