//! A scanner's events to a tree of the nodes that are needed.

use std::sync::Arc;

use super::{Builder, Kind, Kinds, Name, Needs, Projection, Scope, Symbol, Symbols, Test, Tree};
use crate::error::Result;
use crate::scan::{self, Aside, Dtd, EndTag, Handler, Interest, StartTag, checked_text, spread};
use crate::spill::{Budget, Paged};

/// How documents are read into trees.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub symbols: &'a Symbols,
    pub projection: &'a Projection,
    /// The first test that matches an element says whether its blank texts are stripped.
    pub spaces: &'a [(Test, bool)],
}

/// An open element, or the root.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    parent: u32,
    is_needed: bool,
    /// What is kept of its children, and of everything inside it.
    own: Kinds,
    deep: Kinds,
    strips: bool,
    /// Whether `xml:space` forbids stripping.
    preserves: bool,
    declares: bool,
}

/// What has been worked out of a name.
#[derive(Clone, Copy)]
struct Known {
    name: u32,
    symbol: Symbol,
    needs: Needs,
    strips: bool,
}

/// What tells one name from another. For a short one without a prefix, that is all.
#[derive(Clone, Copy, PartialEq)]
struct Spelling {
    /// The start of the local name.
    word: u64,
    scope: usize,
    length: u32,
    is_short: bool,
    is_attribute: bool,
}

const RECENT: usize = 256;

/// Reads documents, or slices of one, into its tree. It keeps its memory from one to the next,
/// and must always be given the same rules.
pub(crate) struct Loader {
    builder: Builder,
    frame: Frame,
    frames: Vec<Frame>,
    scope: Scope,
    scopes: Vec<Scope>,
    /// A direct-mapped cache before the builder's table of names.
    recent: Box<[Option<(Spelling, Known)>; RECENT]>,
    /// Blank text that is stripped unless other text follows, and its order.
    blank: Paged<u8>,
    blank_order: u64,
    aside: Piece,
    buffer: Vec<u8>,
}

/// Which piece of a comment or instruction comes next.
#[derive(Clone, Copy)]
enum Piece {
    Unwanted,
    First(u64),
    /// Of an instruction's data, which does not start with white space.
    AfterTarget,
    Later,
}

impl Loader {
    pub fn new(budget: &Arc<Budget>) -> Self {
        let (frame, frames, scope, scopes, blank_order, buffer) = Default::default();
        Self {
            builder: Builder::new(budget),
            frame,
            frames,
            scope,
            scopes,
            recent: Box::new([None; RECENT]),
            blank: Paged::new(budget),
            blank_order,
            aside: Piece::Unwanted,
            buffer,
        }
    }

    /// Prepares for the start of a document.
    pub fn start_document(&mut self, document: u64, rules: Rules<'_>) -> Result<()> {
        let Needs { own, deep, .. } = rules.projection.of_root;
        self.restart(
            document,
            Frame { own: own | deep, deep, ..Frame::default() },
            Scope::default(),
        )
    }

    /// Prepares for a part of a hole, which was made in `frame`.
    pub fn start_slice(&mut self, skeleton: &Arc<Tree>, hole: u32, frame: Frame) -> Result<()> {
        let parent = skeleton.node(skeleton.record(hole).parent);
        self.restart(skeleton.document, frame, parent.scope().clone())?;
        let tree = &mut self.builder.tree;
        (tree.outer, tree.path) = (Some((Arc::clone(skeleton), hole)), skeleton.path.clone());
        Ok(())
    }

    fn restart(&mut self, document: u64, frame: Frame, scope: Scope) -> Result<()> {
        if !self.builder.restart(document)? {
            self.recent.fill(None);
        }
        (self.frame, self.scope, self.aside) = (frame, scope, Piece::Unwanted);
        self.frames.clear();
        self.scopes.clear();
        self.blank.clear();
        Ok(())
    }

    pub fn handler<'a>(&'a mut self, rules: Rules<'a>) -> impl Handler + 'a {
        Loading { loader: self, rules }
    }

    /// Adds a hole for children from `offset` on. Returns the frame for its slices.
    pub fn hole(&mut self, number: u32, offset: u64) -> Result<Frame> {
        // Its first node comes after it.
        self.builder.hole(number, scan::order_of(offset)).map(|()| self.frame)
    }

    pub fn finish(&mut self) -> Result<&mut Tree> {
        self.builder.finish()?;
        Ok(&mut self.builder.tree)
    }

    /// Lets go of a large tree, and of its files.
    pub fn release(&mut self, budget: &Arc<Budget>) {
        let Tree { records, text, .. } = &self.builder.tree;
        if self.builder.tree.is_on_disk()
            || records.len() * size_of::<super::Record>() + text.len() > 1 << 20
        {
            *self = Self::new(budget);
        }
    }

    pub fn into_tree(self) -> Tree {
        self.builder.tree
    }

    #[inline(always)]
    fn end_text(&mut self) {
        self.builder.skip();
        if self.frame.strips {
            self.blank.clear();
        }
    }
}

struct Loading<'a> {
    loader: &'a mut Loader,
    rules: Rules<'a>,
}

impl Loading<'_> {
    #[inline(always)]
    fn know(&mut self, kind: Kind, name: scan::Name<'_>, tag: &StartTag<'_>) -> Result<Known> {
        let (qualified, loader) = (name.qualified(), &*self.loader);
        let spelling = Spelling {
            word: name.leading_word(),
            length: qualified.len() as u32,
            is_short: qualified.len() <= 8 && name.local().len() == qualified.len(),
            scope: loader.scope.identity(),
            is_attribute: kind == Kind::Attribute,
        };
        let last = u64::from(qualified[qualified.len() - 1]) << 8;
        let slot = (spread(spelling.word ^ (last + qualified.len() as u64) << 40) >> 56) as usize;
        match loader.recent[slot] {
            Some((recent, known))
                if recent == spelling
                    && (spelling.is_short
                        || loader.builder.tree.names[known.name as usize]
                            .get()
                            .qualified
                            .as_bytes()
                            == qualified) =>
            {
                Ok(known)
            }
            _ => {
                let known = self.learn(kind, name, tag)?;
                self.loader.recent[slot] = Some((spelling, known));
                Ok(known)
            }
        }
    }

    #[inline(never)]
    fn learn(&mut self, kind: Kind, name: scan::Name<'_>, tag: &StartTag<'_>) -> Result<Known> {
        let Loader { builder, scope, .. } = &mut *self.loader;
        let uri = checked_text(tag.namespaces.uri(name.binding));
        // An attribute has the scope too, which keeps its identity from being used again.
        let name = Name { scope, ..Name::new(checked_text(name.qualified()), uri) };
        let name = builder.intern(kind, name, self.rules.symbols)?;
        let symbol = builder.symbol(name);
        let space = self.rules.spaces.iter().find(|(test, _)| test.matches(symbol));
        let strips = space.is_some_and(|(_, strips)| *strips);
        Ok(Known { name, symbol, needs: self.rules.projection.needs(symbol.local()), strips })
    }

    #[inline(never)]
    fn declare(&mut self, tag: &StartTag<'_>) -> Result<()> {
        let Loader { builder, scope, scopes, .. } = &mut *self.loader;
        scopes.push(scope.clone());
        for id in tag.declared.clone() {
            let (prefix, uri) = (tag.namespaces.prefix(id), tag.namespaces.uri(id));
            *scope = builder.declare(scope, checked_text(prefix), checked_text(uri))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn attributes(&mut self, tag: &StartTag<'_>, frame: &mut Frame) -> Result<()> {
        for (order, attribute) in (tag.order + 2..).zip(tag.attributes()) {
            let known = self.know(Kind::Attribute, attribute.name(), tag)?;
            let Loader { builder, buffer, .. } = &mut *self.loader;
            if attribute.name().qualified() == b"xml:space" {
                match attribute.value(buffer) {
                    b"preserve" => frame.preserves = true,
                    b"default" => frame.preserves = false,
                    _ => {}
                }
            }
            if (frame.own | known.needs.named).has(Kinds::ATTRIBUTES) {
                builder.push(
                    known.symbol,
                    known.name,
                    order,
                    checked_text(attribute.value(buffer)),
                )?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn close(&mut self, frame: Frame) -> Result<()> {
        let loader = &mut *self.loader;
        if frame.declares {
            loader.scope = loader.scopes.pop().unwrap_or_default();
        }
        loader.builder.close(frame.parent, frame.is_needed)
    }

    #[inline(never)]
    fn strippable_text(&mut self, text: &[u8], mut order: u64) -> Result<()> {
        let Loader { builder, blank, blank_order, .. } = &mut *self.loader;
        if !blank.is_empty() {
            order = *blank_order;
        }
        if text.iter().all(|&byte| byte <= b' ') {
            *blank_order = order;
            return blank.extend(text);
        }
        for at in 0..blank.len() {
            builder.text(checked_text(&[blank.get(at)]), order, false)?;
        }
        blank.clear();
        builder.text(checked_text(text), order, false)
    }
}

impl Handler for Loading<'_> {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        self.loader.end_text();
        let (outer, declares) = (self.loader.frame, !tag.declared.is_empty());
        if declares {
            self.declare(tag)?;
        }
        let Known { name, symbol, needs, strips } = self.know(Kind::Element, tag.name(), tag)?;
        let is_needed = (outer.own | needs.named).has(Kinds::ELEMENTS);
        let deep = outer.deep | needs.deep;
        let mut frame =
            Frame { is_needed, own: needs.own | deep, deep, declares, strips: false, ..outer };
        let may_have_needed_content = frame.own != Kinds::NONE
            || self.rules.projection.searches
                && (tag.leaf_text().is_none() || tag.has_attributes());
        if !is_needed && !may_have_needed_content && !declares {
            return Ok(Interest::Nothing);
        }
        frame.parent = self.loader.builder.open(symbol, name, tag.order + 1)?;
        if tag.has_attributes() {
            self.attributes(tag, &mut frame)?;
        }
        frame.strips = strips && !frame.preserves;

        let Some(text) = tag.leaf_text() else {
            self.loader.frames.push(outer);
            self.loader.frame = frame;
            return Ok(Interest::Content);
        };
        if !text.is_empty()
            && frame.own.has(Kinds::TEXTS)
            && !(frame.strips && text.iter().all(|&byte| byte <= b' '))
        {
            self.loader.builder.text(
                checked_text(text),
                scan::order_of(tag.span.end) + 1,
                false,
            )?;
        }
        self.close(frame).map(|()| Interest::Nothing)
    }

    #[inline(always)]
    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        self.loader.end_text();
        let outer = self.loader.frames.pop().unwrap_or_default();
        let frame = std::mem::replace(&mut self.loader.frame, outer);
        self.close(frame)
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        self.loader.frame.own.has(Kinds::TEXTS | Kinds::ASIDES)
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8], order: u64) -> Result<()> {
        let Loader { frame, builder, .. } = &mut *self.loader;
        if !frame.own.has(Kinds::TEXTS) {
            Ok(())
        } else if frame.strips && !builder.is_in_text() {
            self.strippable_text(text, order + 1)
        } else {
            builder.text(checked_text(text), order + 1, false)
        }
    }

    fn doctype(&mut self, dtd: &Arc<Dtd>) {
        self.loader.builder.tree.dtd = Some(Arc::clone(dtd));
    }

    fn aside_at(&mut self, order: u64) {
        self.loader.end_text();
        if self.loader.frame.own.has(Kinds::ASIDES) {
            self.loader.aside = Piece::First(order + 1);
        }
    }

    fn aside(&mut self, kind: Aside, piece: &[u8], last: bool) -> Result<()> {
        let (Loader { builder, aside, .. }, piece) = (&mut *self.loader, checked_text(piece));
        *aside = match (*aside, kind) {
            (Piece::Unwanted, _) => Piece::Unwanted,
            (Piece::First(order), Aside::Instruction) => {
                let name =
                    builder.intern(Kind::Instruction, Name::new(piece, ""), self.rules.symbols)?;
                builder.push(builder.symbol(name), name, order, "")?;
                Piece::AfterTarget
            }
            (Piece::First(order), Aside::Comment) => {
                builder.push(Symbol::of(Kind::Comment), 0, order, piece).map(|_| Piece::Later)?
            }
            (Piece::AfterTarget, _) => match piece.trim_ascii_start() {
                "" => Piece::AfterTarget,
                data => builder.append(data).map(|()| Piece::Later)?,
            },
            (Piece::Later, _) => builder.append(piece).map(|()| Piece::Later)?,
        };
        if last {
            *aside = Piece::Unwanted;
        }
        Ok(())
    }
}
