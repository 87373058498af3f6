//! Keys that are none of a form's members: those for wildcards, and `@xsi:type`.

use std::mem;

use super::objects::{Open, twice};
use super::values::name_in;
use super::{Converter, misfit};
use crate::component::json::scalar::Scalar;
use crate::component::json::shape::{Form, TEXT_KEY, TYPE_KEY, XSI};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::scan::XML_URI;
use crate::schema::model::{NO_URI, TypeId, Wildcard};
use crate::write;

/// Bytes in the names of one element's undeclared attributes.
const MOST_LOOSE_ATTRIBUTES: usize = 1 << 20;

impl<'c> Converter<'c, '_> {
    /// A key that only a wildcard can take.
    #[inline(never)]
    pub(super) fn undeclared(&mut self, open: &mut Open<'c, '_>) -> Result<()> {
        if self.is_type_key() {
            return Err(misfit(self.key_at, "`@xsi:type` must be its object's first key"));
        }
        if self.key == TEXT_KEY && open.tag.is_nillable && open.is_tag_open && self.null()? {
            return self.mark_nil(open);
        }
        let key = mem::replace(&mut self.key, self.spare.pop().unwrap_or_default());
        let written = match key.strip_prefix(b"@") {
            Some(name) => self.undeclared_attribute(open, &key, name),
            None => self.undeclared_element(open, &key),
        };
        let written = written.map_err(|error| self.within(&key, error));
        self.spare.push(key);
        written
    }

    fn takes(&self, wildcards: &[Wildcard], uri: &[u8]) -> bool {
        let id = self.shape.uri_id(uri);
        wildcards.iter().any(|wildcard| wildcard.takes(id))
    }

    fn undeclared_element(&mut self, open: &mut Open<'c, '_>, key: &[u8]) -> Result<()> {
        let Some(index) = open.form.any else { return Err(unknown(open.form, key, self.key_at)) };
        let (uri, local) = name_in(key, self.key_at)?;
        let uri = uri.unwrap_or(open.tag.scope.uri);
        if !self.takes(&open.form.wildcards, uri) || uri == XML_URI.as_bytes() {
            return Err(unknown(open.form, key, self.key_at));
        }
        let is_shelved = self.make_way(open, index)?;
        self.loose_elements(uri, local, open.tag.scope)?;
        self.slots[open.first_slot + index].items += 1;
        if is_shelved { self.out.leave() } else { Ok(()) }
    }

    fn undeclared_attribute(
        &mut self,
        open: &mut Open<'c, '_>,
        key: &[u8],
        name: &[u8],
    ) -> Result<()> {
        let (uri, local) = name_in(name, self.key_at)?;
        let uri = uri.unwrap_or_default();
        if uri.is_empty() && local == b"xmlns" {
            return Err(misfit(self.key_at, "`xmlns` cannot be the name of an attribute")
                .with_help("a key such as `{urn:example}Order` names a namespace"));
        }
        let is_declared = open.form.members[..open.form.attributes]
            .iter()
            .any(|member| *member.local == *local && self.shape.uri(member.uri) == uri);
        if is_declared || !self.takes(open.form.any_attribute.as_slice(), uri) {
            return Err(unknown(open.form, key, self.key_at));
        }
        if uri == XSI && local == b"nil" {
            return Err(misfit(self.key_at, "`xsi:nil` is written as null"));
        }
        let known = &mut open.loose_attributes;
        if known.capacity() == 0 {
            *known = self.spare.pop().unwrap_or_default();
            known.clear();
        }
        let start = known.len();
        [b"\0", uri, b"}", local, b"\0"].iter().for_each(|piece| known.extend_from_slice(piece));
        if memchr::memmem::find(&known[..start], &known[start..]).is_some() {
            return Err(twice(self.key_at));
        }
        if start > MOST_LOOSE_ATTRIBUTES {
            let message = "the names of an element's attributes pass the limit of 1 MiB";
            return Err(Error::new(ErrorKind::Limit, message).at(self.key_at));
        }
        self.attribute(uri, local, open.form.attributes + start, Scalar::Text)
    }

    pub(super) fn is_type_key(&self) -> bool {
        self.key == TYPE_KEY && self.shape.schema.is_some()
    }

    /// Reads the name of a type that stands in for `base`, and writes it.
    #[cold]
    pub(super) fn xsi_type(&mut self, base: TypeId) -> Result<TypeId> {
        if self.tokens.peek()? != Some(b'"') {
            return Err(self.tokens.unexpected("the name of a type"));
        }
        let (offset, mut name) = (self.tokens.offset(), Vec::new());
        self.tokens.short_string(&mut name)?;
        let (uri, local) = name_in(&name, offset)?;
        let mut types = self.shape.derived(&String::from_utf8_lossy(local), base);
        types.retain(|(id, _)| uri.is_none_or(|uri| self.shape.uri(*id) == uri));
        let [(uri, of_type)] = types[..] else {
            let message = format!("`{}` is not one type that may stand here", shown(&name));
            return Err(misfit(offset, message));
        };
        let out = &mut self.out.bytes;
        write::declaration(out, b"xsi", XSI);
        let prefix: &[u8] = if uri == NO_URI { b"" } else { b"t:" };
        if uri != NO_URI {
            write::declaration(out, b"t", self.shape.uri(uri));
        }
        out.extend_from_slice(b" xsi:type");
        write::attribute_value(out, &[prefix, local].concat());
        Ok(of_type)
    }
}

#[cold]
fn unknown(form: &Form, key: &[u8], offset: u64) -> Error {
    let error = misfit(offset, format!("the schema has no place for the key `{}`", shown(key)));
    let keys = form.members.iter().filter_map(|member| str::from_utf8(&member.key).ok());
    error.suggesting(&String::from_utf8_lossy(key), keys.filter(|key| !key.is_empty()))
}
