//! JSON to XML: a descent through the JSON beside the schema's forms.

mod objects;
mod undeclared;
mod values;

use std::io::Write;
use std::mem;

use super::shape::{Form, LOOSE, Member, Role, Shape};
use super::shelves::Output;
use super::tokens::Tokens;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::schema::model::{NO_URI, UriId};
use crate::write;
use objects::{Opening, Slot};
use values::Tag;

/// Objects that may be open at once. Each takes some of the stack.
const DEEPEST: usize = 256;
/// Stands for a namespace that is known only by its text.
const OTHER_URI: UriId = UriId::MAX;

/// What is settled before any JSON is read.
#[derive(Clone)]
pub(super) struct Settings {
    /// With a schema, the root unless the outer object names another.
    pub declared: Option<Member>,
    pub is_root_given: bool,
    /// These three count without a schema.
    pub root: Option<String>,
    pub namespace: String,
    pub item: String,
}

/// The default namespace.
#[derive(Clone, Copy)]
struct Scope<'s> {
    id: UriId,
    uri: &'s [u8],
}

const NO_SCOPE: Scope<'static> = Scope { id: NO_URI, uri: b"" };

pub(super) struct Converter<'c, 'a> {
    shape: &'c Shape,
    tokens: &'c mut Tokens<'a>,
    out: Output<'c>,
    /// The latest key that was not the expected one, and its offset.
    key: Vec<u8>,
    key_at: u64,
    /// For each member of each open object.
    slots: Vec<Slot>,
    spare: Vec<Vec<u8>>,
    depth: usize,
    /// Of an error, filled from the inside as the descent unwinds.
    path: Vec<String>,
}

/// Converts the next value of `tokens` into a document.
pub(super) fn convert(
    shape: &Shape,
    settings: &Settings,
    tokens: &mut Tokens<'_>,
    writer: &mut dyn Write,
) -> Result<()> {
    let (key, key_at, slots, spare, depth, path) = Default::default();
    let out = Output::new(writer);
    let mut converter = Converter { shape, tokens, out, key, key_at, slots, spare, depth, path };
    match converter.document(settings) {
        Ok(()) => converter.out.flush(),
        Err(error) if error.place().is_some() || !error.blames_input() => Err(error),
        Err(error) => {
            let path: String = converter.path.iter().rev().map(String::as_str).collect();
            Err(converter.tokens.source.locate(error.with_context(format_args!("${path}"))))
        }
    }
}

impl Converter<'_, '_> {
    fn document(&mut self, settings: &Settings) -> Result<()> {
        let opening = match self.tokens.peek()? {
            Some(b'{') => self.open_object()?,
            _ => Opening::Value,
        };
        let named = if opening == Opening::Key { self.named_root(settings) } else { None };
        let names_root = opening == Opening::Key
            && (named.is_some() || settings.declared.is_none() && settings.root.is_none());
        if !names_root {
            let name = settings.root.as_deref().unwrap_or_default().as_bytes();
            if settings.declared.is_none() && name.is_empty() {
                return Err(needs_root(self.tokens.offset()));
            }
            return self.root(settings.declared.as_ref(), name, settings, opening);
        }
        let key = mem::take(&mut self.key);
        self.root(named.as_ref(), &key, settings, Opening::Value)
            .map_err(|error| self.within(&key, error))?;
        match self.tokens.goes_on(b'}')? {
            true if named.is_some() => {
                let message = format!("a key stands beside the root `{}`", shown(&key));
                Err(misfit(self.tokens.offset(), message))
            }
            true => Err(needs_root(self.tokens.offset())),
            false => Ok(()),
        }
    }

    /// The global element that the first key names, unless the key belongs inside the root.
    fn named_root(&self, settings: &Settings) -> Option<Member> {
        let declared = settings.declared.as_ref()?;
        if self.shape.form(declared.of_type).by_key.contains_key(&self.key[..]) {
            return None;
        }
        if *declared.key == *self.key {
            return Some(declared.clone());
        }
        let uris = 0..self.shape.model()?.uris.len() as UriId;
        let mut uris = [declared.uri].into_iter().chain(uris).filter(|_| !settings.is_root_given);
        uris.find_map(|uri| self.shape.global(uri, &self.key))
    }

    fn root(
        &mut self,
        declared: Option<&Member>,
        name: &[u8],
        settings: &Settings,
        mut opening: Opening,
    ) -> Result<()> {
        let shape = self.shape;
        let (local, scope) = match declared {
            Some(root) => (&*root.local, Scope { id: root.uri, uri: shape.uri(root.uri) }),
            None => {
                let (uri, local) = values::name_in(name, self.key_at)?;
                (local, Scope { id: OTHER_URI, uri: uri.unwrap_or(settings.namespace.as_bytes()) })
            }
        };
        if scope.uri == crate::scan::XML_URI.as_bytes() {
            return Err(misfit(self.key_at, "the root cannot be in XML's own namespace"));
        }
        let of_type = declared.map_or(LOOSE, |root| root.of_type);
        let form = shape.form(of_type);
        // A prefix saves an `xmlns=""` on each child.
        let is_unqualified = |child: &Member| child.role == Role::Element && child.uri == NO_URI;
        let has_prefix = !scope.uri.is_empty()
            && (declared.is_none()
                || form.any.is_none() && form.members.iter().any(is_unqualified));
        let name = [if has_prefix { &b"ns0:"[..] } else { b"" }, local].concat();
        self.out.put(&[b"<", &name[..]].concat());
        if !scope.uri.is_empty() {
            let prefix: &[u8] = if has_prefix { b"ns0" } else { b"" };
            write::declaration(&mut self.out.bytes, prefix, scope.uri);
        }
        if opening == Opening::Value && self.tokens.peek()? == Some(b'[') {
            self.key_at = self.tokens.offset();
            self.key = match declared {
                Some(_) => repeating_child(form, local, self.key_at)?.key.to_vec(),
                None => settings.item.clone().into_bytes(),
            };
            opening = Opening::Array;
        }
        let is_nillable = declared.is_none_or(|root| root.is_nillable);
        let scope = if has_prefix { NO_SCOPE } else { scope };
        self.content(Tag { of_type, is_nillable, scope }, opening)?;
        self.out.put(&[b"</", &name[..], b">"].concat());
        Ok(())
    }

    #[cold]
    fn within(&mut self, key: &[u8], error: Error) -> Error {
        self.path.push(format!(".{}", shown(key)));
        error
    }
}

fn repeating_child<'f>(form: &'f Form, root: &[u8], offset: u64) -> Result<&'f Member> {
    let mut repeating = form.members.iter().filter(|m| m.repeats && m.role == Role::Element);
    let how_many = match (repeating.next(), repeating.next()) {
        (Some(only), None) => return Ok(only),
        (None, _) => "no child that repeats",
        _ => "several children that repeat",
    };
    Err(misfit(offset, format!("the JSON is an array, but `{}` has {how_many}", shown(root))))
}

#[cold]
fn needs_root(offset: u64) -> Error {
    misfit(offset, "the JSON is not an object with one key, which would name the root")
        .with_help("give the root's name, or a schema")
}

/// The JSON is sound, but has no place in the XML.
#[cold]
fn misfit(offset: u64, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message).at(offset)
}

/// Checks a name that the caller has chosen.
pub(super) fn check_name(namespace: &str, local: &str) -> Result<()> {
    let key = if namespace.is_empty() { local.into() } else { format!("{{{namespace}}}{local}") };
    values::name_in(key.as_bytes(), 0).map(drop).map_err(|error| Error::usage(error.message()))
}
