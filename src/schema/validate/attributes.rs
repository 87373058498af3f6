//! An element's attributes.

use super::values::Subject;
use super::wording::{in_namespace, listed};
use super::{Validator, checked_text};
use crate::error::shown;
use crate::scan::StartTag;
use crate::schema::model::{Attribute, Processing, Type, UriId, XSI_URI};

fn is_id(attribute: &Attribute) -> bool {
    attribute.of_type.built_in_name() == "ID"
}

impl<'a> Validator<'a> {
    #[inline]
    pub(super) fn attributes(&mut self, of_type: &'a Type, tag: &StartTag<'_>) {
        let (mut buffer, mut declared_count, mut has_wild_id) =
            (std::mem::take(&mut self.scratch.attribute), 0, false);
        for attribute in tag.attributes() {
            let (name, offset) = (attribute.name(), tag.offset());
            let (uri, local) = (self.uri(tag.namespaces, name.binding), checked_text(name.local()));
            let declared = of_type
                .attributes
                .iter()
                .find(|own| *own.name.local == *local && Some(own.name.uri) == uri);
            declared_count += usize::from(declared.is_some());
            let (subject, text) = (
                Subject { offset, attribute: Some((uri, local)) },
                checked_text(attribute.value(&mut buffer)),
            );
            let declaration =
                declared.or_else(|| self.by_wildcard(of_type, uri, local, tag, name.binding));
            has_wild_id |= declared.is_none() && declaration.is_some_and(is_id);
            match declaration {
                Some(own) => {
                    self.value(Some(&own.of_type), own.preset.as_ref(), text, subject, &|prefix| {
                        super::bound(tag.namespaces, prefix)
                    })
                }
                None if self.state.identity.is_active() => {
                    self.value(None, None, text, subject, &|_| None)
                }
                None => {}
            }
        }
        self.scratch.attribute = buffer;
        if has_wild_id {
            self.refuse_second_id(of_type, tag);
        }
        if declared_count < of_type.attributes.len() {
            for own in
                of_type.attributes.iter().filter(|own| own.is_required || own.preset.is_some())
            {
                self.unless_given(own, tag);
            }
        }
    }

    /// For an element whose wildcard has let an ID in.
    #[cold]
    fn refuse_second_id(&mut self, of_type: &Type, tag: &StartTag<'_>) {
        let (model, mut count) =
            (self.rules.model, of_type.attributes.iter().filter(|own| is_id(own)).count());
        for name in tag.attributes().map(|attribute| attribute.name()) {
            let globals = self
                .uri(tag.namespaces, name.binding)
                .and_then(|uri| model.globals.get(uri as usize));
            let global =
                globals.and_then(|globals| globals.attributes.get(checked_text(name.local())));
            let global = global.and_then(|all| self.meant(all, |_| true).ok());
            count += usize::from(global.is_some_and(|global| {
                is_id(global) && of_type.attributes.iter().all(|own| own.name != global.name)
            }));
        }
        if count > 1 {
            self.fault(
                tag.offset(),
                None,
                format!("{count} attributes of type ID"),
                "at most one".into(),
            );
        }
    }

    /// Notes the lack of a required attribute, or supplies a default.
    fn unless_given(&mut self, own: &'a Attribute, tag: &StartTag<'_>) {
        let mut namesakes = tag
            .attributes()
            .map(|given| given.name())
            .filter(|name| name.local() == own.name.local.as_bytes());
        if namesakes.any(|name| self.uri(tag.namespaces, name.binding) == Some(own.name.uri)) {
            return;
        }
        match &own.preset {
            Some(preset) if !own.is_required => {
                let subject = Subject {
                    offset: tag.offset(),
                    attribute: Some((Some(own.name.uri), &own.name.local)),
                };
                if self.state.identity.is_active() || own.of_type.has_ids() {
                    self.value(Some(&own.of_type), None, &preset.text, subject, &|prefix| {
                        preset.scope.uri(prefix)
                    });
                }
            }
            _ => {
                let found = format!("no attribute `{}`", own.name.local);
                self.fault(
                    tag.offset(),
                    None,
                    found,
                    format!("{}, which is required", self.spell(own)),
                );
            }
        }
    }

    fn spell(&self, own: &Attribute) -> String {
        let uri = &self.rules.model.uris[own.name.uri as usize];
        format!(
            "`{}`{}",
            own.name.local,
            if uri.is_empty() { String::new() } else { in_namespace(uri) }
        )
    }

    /// The global declaration of an attribute that its element's type does not list, if it is to be
    /// validated. Notes a fault if it may not be there.
    #[inline(never)]
    fn by_wildcard(
        &mut self,
        of_type: &Type,
        uri: Option<UriId>,
        local: &str,
        tag: &StartTag<'_>,
        binding: u32,
    ) -> Option<&'a Attribute> {
        if uri == Some(XSI_URI)
            && matches!(local, "type" | "nil" | "schemaLocation" | "noNamespaceSchemaLocation")
        {
            return None;
        }
        let global =
            uri.and_then(|uri| self.rules.model.globals.get(uri as usize)?.attributes.get(local));
        let expected = match of_type
            .any_attribute
            .as_ref()
            .filter(|wildcard| wildcard.takes(uri))
            .map(|own| own.processing)
        {
            Some(Processing::Skip) => return None,
            Some(Processing::Strict) if global.is_none() => {
                "an attribute that a schema declares".into()
            }
            Some(_) => match self.meant(global?, |_| true) {
                Ok(own) => return Some(own),
                Err(expected) => expected,
            },
            None if of_type.attributes.is_empty() => "no such attribute".into(),
            None => listed(of_type.attributes.iter().map(|own| self.spell(own))),
        };
        let namespace = Some(checked_text(tag.namespaces.uri(binding)))
            .filter(|uri| !uri.is_empty())
            .map(in_namespace);
        let found =
            format!("the attribute `{}`{}", shown(local.as_bytes()), namespace.unwrap_or_default());
        self.fault(tag.offset(), Some(&format!("@{local}")), found, expected);
        None
    }
}
