//! Mixed content as XML that means the same on its own.

use hashbrown::HashSet;

use crate::scan::{BindingId, NO_NAMESPACE, StartTag};
use crate::write;

struct Open {
    /// Where its name starts in `Markup::names`, and its bindings in `Markup::bindings`.
    name: usize,
    bindings: usize,
    /// The output's length after its start tag.
    content: usize,
}

#[derive(Default)]
pub(super) struct Markup {
    open: Vec<Open>,
    names: Vec<u8>,
    /// The namespace declarations that the open tags were given, in order and as a set.
    bindings: Vec<BindingId>,
    declared: HashSet<BindingId>,
    value: Vec<u8>,
}

impl Markup {
    pub fn start(&mut self, tag: &StartTag<'_>, out: &mut Vec<u8>) {
        let (name, bindings) = (self.names.len(), self.bindings.len());
        self.names.extend_from_slice(tag.name().qualified());
        out.push(b'<');
        out.extend_from_slice(tag.name().qualified());
        let used = tag.attributes().map(|attribute| attribute.name().binding);
        for binding in tag.declared.clone().chain([tag.name().binding]).chain(used) {
            let (prefix, uri) = (tag.namespaces.prefix(binding), tag.namespaces.uri(binding));
            if binding != NO_NAMESPACE && prefix != b"xml" && self.declared.insert(binding) {
                self.bindings.push(binding);
                write::declaration(out, prefix, uri);
            }
        }
        for attribute in tag.attributes() {
            out.push(b' ');
            out.extend_from_slice(attribute.name().qualified());
            write::attribute_value(out, attribute.value(&mut self.value));
        }
        out.push(b'>');
        self.open.push(Open { name, bindings, content: out.len() });
    }

    /// Ends the innermost element, and says whether there was one.
    pub fn end(&mut self, out: &mut Vec<u8>) -> bool {
        let Some(Open { name, bindings, content }) = self.open.pop() else { return false };
        if out.len() == content {
            out.insert(content - 1, b'/');
        } else {
            [b"</", &self.names[name..], b">"].iter().for_each(|part| out.extend_from_slice(part));
        }
        self.names.truncate(name);
        self.bindings.drain(bindings..).for_each(|binding| _ = self.declared.remove(&binding));
        true
    }
}
