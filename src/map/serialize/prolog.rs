//! The start of a result: the choice of method, the XML declaration and the DOCTYPE.

use super::{Method, Serializer};
use crate::error::{Error, ErrorKind, Result};
use crate::tree::Name;

/// With more than this before its first element, a result is taken to be XML.
const LONGEST: usize = 1 << 20;

/// The nodes that wait for the first element to decide the method.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Prolog {
    nodes: Vec<(Kind, String)>,
    size: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Kind {
    Text,
    RawText,
    Comment,
    Instruction { target: String },
}

impl Kind {
    fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::RawText)
    }
}

pub(super) fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
}

impl Serializer<'_> {
    /// Takes a node that comes when nothing has been written. Returns whether it was put off.
    #[cold]
    pub(super) fn put_off(&mut self, kind: Kind, text: &str) -> Result<bool> {
        let Some(prolog) = &mut self.state.prolog else { return Ok(false) };
        let is_text = kind.is_text();
        prolog.size += text.len() + if is_text { 0 } else { size_of::<(Kind, String)>() };
        if self.settings.method.is_some() || prolog.size > LONGEST || is_text && !is_blank(text) {
            self.begin(self.state.method, is_text)?;
            return Ok(false);
        }
        match prolog.nodes.last_mut() {
            Some((last, earlier)) if is_text && *last == kind => earlier.push_str(text),
            _ => prolog.nodes.push((kind, text.to_owned())),
        }
        Ok(true)
    }

    /// Settles the method, unless that has been done, and writes what has waited for it.
    pub(super) fn begin(&mut self, method: Method, is_text_next: bool) -> Result<()> {
        let Some(prolog) = self.state.prolog.take() else { return Ok(()) };
        let settings = self.settings;
        self.state.method = method;
        self.state.indents =
            method != Method::Text && settings.indent.unwrap_or(method == Method::Html);
        if method == Method::Xml && settings.omit_declaration != Some(true) {
            let standalone = match settings.standalone {
                Some(true) => " standalone=\"yes\"",
                Some(false) => " standalone=\"no\"",
                None => "",
            };
            let encoding = settings.encoding.name();
            self.put(&["<?xml version=\"1.0\" encoding=\"", encoding, "\"", standalone, "?>"]);
            // A line break would become part of the text.
            if !prolog.nodes.first().map_or(is_text_next, |(kind, _)| kind.is_text()) {
                self.buffer.push(b'\n');
            }
        }
        prolog.nodes.iter().try_for_each(|(kind, text)| match kind {
            Kind::Text => self.text(text),
            Kind::RawText => self.raw_text(text),
            Kind::Comment => self.comment(text),
            Kind::Instruction { target } => self.instruction(target, text),
        })
    }

    /// Prepares for an element at the top level.
    pub(super) fn begin_root(&mut self, name: Name<'_>) -> Result<()> {
        let is_html = name.uri.is_empty() && name.local().eq_ignore_ascii_case("html");
        let implied = if is_html { Method::Html } else { Method::Xml };
        self.roots += 1;
        self.begin(self.settings.method.unwrap_or(implied), false)
    }

    /// Writes the DOCTYPE, if there is to be one before `root`.
    pub(super) fn doctype(&mut self, prefix: &str, root: &str) -> Result<()> {
        let settings = self.settings;
        let (public, system) = (&settings.doctype_public, &settings.doctype_system);
        let is_html = self.state.method == Method::Html;
        let is_html5 = matches!(settings.version.as_deref(), Some("5" | "5.0"));
        if system.is_none() && !(is_html && (public.is_some() || is_html5)) {
            return Ok(());
        }
        self.put(&["<!DOCTYPE "]);
        if is_html {
            self.put(&["html"]);
        } else {
            self.put_name(prefix, root);
        }
        self.put(&[public
            .as_ref()
            .map_or(system.as_ref().map_or("", |_| " SYSTEM"), |_| " PUBLIC")]);
        for literal in [public, system].into_iter().flatten() {
            settings.encoding.require(literal, "the DOCTYPE")?;
            let quote = if literal.contains('"') { "'" } else { "\"" };
            if literal.contains(quote) {
                let message = "an identifier in the DOCTYPE holds both kinds of quotation mark";
                return Err(Error::new(ErrorKind::Usage, message));
            }
            self.put(&[" ", quote, literal, quote]);
        }
        self.put(&[">\n"]);
        Ok(())
    }
}
