//! The automaton's rules for names and nils, on a record's tree.

use std::cell::RefCell;

use super::names::{ambiguous, unbound};
use crate::error::{Error, ErrorKind, Result};
use crate::tree::{Kind, Node};
use crate::uris::XSI;
use crate::value::boolean;
use crate::xpath::forward::Check;
use crate::xpath::tree::{Context, Host, Value};

/// The children of an element of fewer nodes than this are looked through again each time.
const SMALL: u32 = 32;
const MOST_VERIFIED: usize = 1 << 16;

/// Parents, each with a local name that its children have in only one namespace.
pub(super) type Verified = hashbrown::HashSet<(u32, u32)>;

pub(super) struct Checks<'a>(pub &'a RefCell<Verified>);

impl Host for Checks<'_> {
    fn call<'a>(
        &'a self,
        function: u32,
        arguments: &[Value<'a>],
        cx: &Context<'a>,
    ) -> Result<Value<'a>> {
        Ok(Value::Boolean(match Check::ALL[function as usize] {
            Check::Unambiguous => self.verify(cx.node).map(|()| true)?,
            Check::Prefix => has_prefix(cx.node, arguments[0].text(cx)?)?,
            Check::NotNil => !is_nil(cx.node, cx)?,
            Check::Outside if cx.node.kind() == Kind::Root && arguments[0].boolean() => {
                let message = "an `ancestor` step reaches an element outside the record";
                let help = "`ancestor::name[1]` stops at the nearest, and `..` reaches outside";
                return Err(Error::new(ErrorKind::Mismatch, message).with_help(help));
            }
            Check::Outside => false,
        }))
    }

    fn global(&self, _: u32) -> Result<Value<'_>> {
        unreachable!("operands are local variables")
    }
}

impl Checks<'_> {
    fn verify(&self, node: Node<'_>) -> Result<()> {
        let (own, mut verified) = (node.record(), self.0.borrow_mut());
        let parent = node.tree.node(own.parent);
        if parent.record().end - parent.index() >= SMALL {
            if verified.len() == MOST_VERIFIED {
                verified.clear();
            }
            if !verified.insert((parent.index(), own.symbol.local())) {
                return Ok(());
            }
        }
        let mut namesakes = parent.children().filter(|child| {
            let symbol = child.record().symbol;
            symbol.is(Kind::Element) && symbol.local() == own.symbol.local()
        });
        let first = namesakes.next().unwrap_or(node);
        let differs = |other: &Node<'_>| {
            other.record().name() != first.record().name() && other.name().uri != first.name().uri
        };
        namesakes.find(differs).map_or(Ok(()), |other| {
            let (name, earlier) = (other.name(), first.name().uri.as_bytes());
            Err(ambiguous(name.local().as_bytes(), name.uri.as_bytes(), earlier).at(other.offset()))
        })
    }
}

fn has_prefix(node: Node<'_>, prefix: &str) -> Result<bool> {
    let (name, is_element) = (node.name(), node.kind() == Kind::Element);
    if !is_element && name.uri.is_empty() {
        return Ok(false);
    }
    name.scope.uri(prefix).map(|uri| uri == name.uri).ok_or_else(|| {
        let element = if is_element { node } else { node.parent().unwrap_or(node) };
        unbound(prefix, name.local().as_bytes(), name.uri.as_bytes()).at(element.offset())
    })
}

pub(super) fn is_nil<'a>(node: Node<'a>, cx: &Context<'a>) -> Result<bool> {
    let mark = node.attributes().find(|attribute| {
        let name = attribute.name();
        name.local() == "nil" && name.uri == XSI
    });
    mark.map_or(Ok(false), |mark| {
        cx.peek(mark, |text| boolean(text.as_bytes().trim_ascii()) == Some(true))
    })
}
