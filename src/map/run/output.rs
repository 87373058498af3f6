//! Where instructions write: the result, a fragment, or the text of one node.

use std::ops::Range;
use std::sync::Arc;

use super::failure;
use crate::error::Result;
use crate::limits::Limits;
use crate::map::serialize::{Outline, Serializer};
use crate::spill::Budget;
use crate::tree::{Builder, Kind, Name, Scope, Symbol, Symbols};
use crate::xpath::tree::{Arena, Value};

/// A fragment with more text than this becomes a tree, which can spill.
const SHORT_TEXT: usize = 64 << 10;

#[allow(clippy::large_enum_variant, reason = "the largest is the one that is written to most")]
pub(super) enum Output<'o> {
    Document(Serializer<'o>),
    Fragment(Fragment<'o>),
    Text(TextOnly<'o>),
}

pub(super) struct TextOnly<'o> {
    pub text: String,
    pub limits: &'o Limits,
    pub purpose: Purpose,
    /// How many elements are open.
    pub depth: usize,
}

/// What a text is for, which decides what becomes of other nodes in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// They are an error, since processors disagree on the value.
    Attribute,
    /// A comment or an instruction. They are left out with their content, as XSLT prescribes.
    Aside,
    /// Their text counts.
    Message,
}

impl TextOnly<'_> {
    fn other_node(&self, what: &str) -> Result<()> {
        match self.purpose {
            Purpose::Attribute => {
                Err(failure(format!("an attribute may hold only text, not {what}"))
                    .with_help("xsl:value-of writes the text of a node"))
            }
            Purpose::Aside | Purpose::Message => Ok(()),
        }
    }
}

impl<'o> Output<'o> {
    #[inline]
    pub fn start(&mut self, name: Name<'_>) -> Result<()> {
        match self {
            Self::Document(document) => document.start(name),
            Self::Fragment(fragment) => fragment.tree()?.start(name),
            Self::Text(text) => text.other_node("an element").map(|()| text.depth += 1),
        }
    }

    #[inline]
    pub fn end(&mut self, name: Name<'_>) -> Result<()> {
        match self {
            Self::Document(document) => document.end(name),
            Self::Fragment(fragment) => fragment.tree()?.end(),
            Self::Text(text) => {
                text.depth -= 1;
                Ok(())
            }
        }
    }

    #[inline]
    pub fn attribute(&mut self, name: Name<'_>, value: &str) -> Result<()> {
        match self {
            Self::Document(document) if document.accepts_attributes() => {
                document.attribute(name, value)
            }
            Self::Fragment(Fragment { tree: Some(tree), .. }) if tree.is_in_tag => {
                tree.attribute(name, value)
            }
            Self::Text(text) => text.other_node("an attribute"),
            _ => Err(misplaced("attribute", name.qualified)),
        }
    }

    pub fn namespace(&mut self, prefix: &str, uri: &str) -> Result<()> {
        match self {
            _ if prefix == "xml" => Ok(()),
            Self::Document(document) if document.accepts_attributes() => {
                document.namespace(prefix, uri)
            }
            Self::Fragment(Fragment { tree: Some(tree), .. }) if tree.is_in_tag => {
                tree.namespace(prefix, uri)
            }
            Self::Text(text) => text.other_node("a namespace node"),
            _ => Err(misplaced("namespace node", prefix)),
        }
    }

    #[inline]
    pub fn text(&mut self, piece: &str, is_raw: bool) -> Result<()> {
        match self {
            Self::Document(document) if is_raw => document.raw_text(piece),
            Self::Document(document) => document.text(piece),
            Self::Fragment(fragment) => fragment.text(piece, is_raw),
            Self::Text(TextOnly { purpose: Purpose::Aside, depth: 1.., .. }) => Ok(()),
            Self::Text(TextOnly { text, limits, .. })
                if text.len() + piece.len() > limits.value =>
            {
                Err(limits.string_too_long())
            }
            Self::Text(TextOnly { text, .. }) => {
                text.push_str(piece);
                Ok(())
            }
        }
    }

    /// A comment, or with a target a processing instruction.
    pub fn aside(&mut self, target: Option<&str>, data: &str) -> Result<()> {
        match (self, target) {
            (Self::Document(document), None) => document.comment(data),
            (Self::Document(document), Some(target)) => document.instruction(target, data),
            (Self::Fragment(fragment), _) => fragment.tree()?.aside(target, data),
            (Self::Text(text), _) => text.other_node("a comment or an instruction"),
        }
    }

    /// It must be the result.
    pub fn document(&mut self) -> &mut Serializer<'o> {
        let Self::Document(document) = self else { unreachable!("only the result is shared") };
        document
    }

    pub fn finish(self) -> Result<Outline> {
        let Self::Document(document) = self else { unreachable!("only the result is finished") };
        document.finish()
    }
}

#[cold]
fn misplaced(what: &str, name: &str) -> crate::error::Error {
    failure(format!(
        "the {what} `{name}` is made after its element's content has begun, or outside any element"
    ))
    .with_help("make an element's attributes before its text and children")
}

/// A result tree fragment. Most are only text, and need no tree.
pub(super) struct Fragment<'o> {
    text: String,
    tree: Option<Box<FragmentTree<'o>>>,
    budget: &'o Arc<Budget>,
    symbols: &'o Symbols,
    document: u64,
}

impl<'o> Fragment<'o> {
    pub fn new(budget: &'o Arc<Budget>, symbols: &'o Symbols, document: u64) -> Self {
        Self { text: String::new(), tree: None, budget, symbols, document }
    }

    fn text(&mut self, piece: &str, is_raw: bool) -> Result<()> {
        if self.tree.is_none() && !is_raw && self.text.len() + piece.len() <= SHORT_TEXT {
            self.text.push_str(piece);
            return Ok(());
        }
        self.tree()?.text(piece, is_raw)
    }

    pub fn tree(&mut self) -> Result<&mut FragmentTree<'o>> {
        if self.tree.is_none() {
            let (open, is_in_tag, attributes, values) = Default::default();
            let (builder, symbols) = (Builder::new(self.budget), self.symbols);
            let tree = self.tree.insert(Box::new(FragmentTree {
                builder,
                symbols,
                open,
                is_in_tag,
                attributes,
                values,
            }));
            tree.builder.restart(self.document)?;
            tree.text(&self.text, false)?;
        }
        Ok(self.tree.as_mut().expect("it has just been made"))
    }

    pub fn finish(self, arena: &Arena) -> Result<Value<'_>> {
        let Some(mut tree) = self.tree else {
            return Ok(Value::TextFragment(arena.bump.alloc_str(&self.text)));
        };
        tree.builder.finish()?;
        Ok(Value::Fragment(arena.keep_tree(tree.builder.tree)))
    }
}

pub(super) struct FragmentTree<'o> {
    builder: Builder,
    symbols: &'o Symbols,
    open: Vec<Open>,
    /// While an element has no children, its attributes wait here, since a later may replace one.
    is_in_tag: bool,
    attributes: Vec<(u32, Range<usize>)>,
    values: String,
}

struct Open {
    parent: u32,
    name: u32,
    scope: Scope,
    /// The identity of the scope that it was started with.
    given: usize,
}

impl FragmentTree<'_> {
    pub fn start(&mut self, name: Name<'_>) -> Result<()> {
        self.end_tag()?;
        let (builder, given) = (&mut self.builder, name.scope.identity());
        let mut scope = self.open.last().map(|outer| outer.scope.clone()).unwrap_or_default();
        if given != 0 && self.open.last().is_none_or(|outer| outer.given != given) {
            for (prefix, uri) in name.scope.bindings() {
                scope = builder.declare(&scope, prefix, uri)?;
            }
        }
        if scope.uri(name.prefix()) != Some(name.uri) {
            scope = builder.declare(&scope, name.prefix(), name.uri)?;
        }
        let name = builder.intern(Kind::Element, Name { scope: &scope, ..name }, self.symbols)?;
        let parent = builder.open(builder.symbol(name), name, builder.next_order())?;
        self.open.push(Open { parent, name, scope, given });
        self.is_in_tag = true;
        Ok(())
    }

    fn attribute(&mut self, name: Name<'_>, value: &str) -> Result<()> {
        let is_same = |other: Name<'_>| (other.local(), other.uri) == (name.local(), name.uri);
        self.attributes.retain(|(earlier, _)| !is_same(self.builder.name(*earlier)));
        let name = self.builder.intern(
            Kind::Attribute,
            Name { scope: Scope::EMPTY, ..name },
            self.symbols,
        )?;
        self.attributes.push((name, self.values.len()..self.values.len() + value.len()));
        self.values.push_str(value);
        Ok(())
    }

    fn namespace(&mut self, prefix: &str, uri: &str) -> Result<()> {
        let (builder, open) = (&mut self.builder, self.open.last_mut().expect("a tag is open"));
        let name = crate::tree::OwnedName::new(builder.name(open.name));
        if name.get().prefix() != prefix {
            open.scope = builder.declare(&open.scope, prefix, uri)?;
            open.name = builder.intern(
                Kind::Element,
                Name { scope: &open.scope, ..name.get() },
                self.symbols,
            )?;
        }
        builder.rename(open.name)
    }

    fn end_tag(&mut self) -> Result<()> {
        let builder = &mut self.builder;
        for (name, value) in self.attributes.drain(..) {
            builder.push(builder.symbol(name), name, builder.next_order(), &self.values[value])?;
        }
        self.values.clear();
        self.is_in_tag = false;
        Ok(())
    }

    pub fn end(&mut self) -> Result<()> {
        self.end_tag()?;
        self.builder.close(self.open.pop().expect("an element is open").parent, true)
    }

    pub fn text(&mut self, piece: &str, is_raw: bool) -> Result<()> {
        if piece.is_empty() {
            return Ok(());
        }
        self.end_tag()?;
        self.builder.text(piece, self.builder.next_order(), is_raw)
    }

    fn aside(&mut self, target: Option<&str>, data: &str) -> Result<()> {
        self.end_tag()?;
        let builder = &mut self.builder;
        let name = target
            .map(|target| builder.intern(Kind::Instruction, Name::new(target, ""), self.symbols))
            .transpose()?;
        let symbol = name.map_or(Symbol::of(Kind::Comment), |name| builder.symbol(name));
        builder.push(symbol, name.unwrap_or(0), builder.next_order(), data).map(drop)
    }
}
