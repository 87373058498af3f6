//! What surrounds a record: its ancestors' tags, and the headers that precede it in each.
//!
//! A header is a child of an ancestor that holds no record and comes before the first child that
//! does. One that is named like that child is an empty group, not a header. A later child that
//! is named like a header replaces it. Every other child is left out.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::Surroundings;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::scan::{Markup, offset_of};
#[cfg(feature = "map")]
use crate::tags::declares_default;
use crate::tags::name_in;

/// The most bytes that the headers of one name may take in one ancestor.
const LARGEST_HEADER: u64 = 1 << 20;
/// The most bytes, and the most names in one ancestor, of all the headers that are kept at once.
const ALL_HEADERS: usize = 8 << 20;
const MOST_NAMES: usize = 1024;

/// The ancestors of some records, outermost first.
pub(crate) struct Envelope {
    pub ancestors: Vec<Arc<Ancestor>>,
    /// What an output must remember of this envelope to go on to the next.
    pub marks: Arc<[Mark]>,
    /// The white space that the input indents each level by.
    pub indent: Arc<[u8]>,
}

impl Envelope {
    pub fn new(ancestors: Vec<Arc<Ancestor>>, indent: Arc<[u8]>) -> Self {
        Self {
            marks: ancestors.iter().map(|ancestor| ancestor.mark.clone()).collect(),
            ancestors,
            indent,
        }
    }

    #[cfg(feature = "map")]
    pub fn has_default_namespace(&self) -> bool {
        self.ancestors.iter().any(|ancestor| declares_default(&ancestor.tag) == Some(true))
    }

    /// Equal for root tags that differ at most in white space.
    pub fn root_digest(&self) -> u64 {
        let words =
            self.ancestors[0].tag.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        digest(words)
    }
}

fn digest<'a>(parts: impl Iterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    parts.for_each(|part| hasher.write(part));
    hasher.finish()
}

pub(crate) struct Ancestor {
    pub tag: Box<[u8]>,
    /// Each with its place in document order.
    pub headers: Vec<(u64, Box<[u8]>)>,
    pub mark: Mark,
}

impl Ancestor {
    /// `start` is the tag's place in document order.
    pub fn new(start: u64, tag: Box<[u8]>, headers: Vec<(u64, Box<[u8]>)>) -> Self {
        let mark = Mark {
            name: name_in(&tag).into(),
            start,
            header_names: headers.iter().fold(0, |names, (_, header)| {
                names | 1 << (digest([name_in(header)].into_iter()) % 64)
            }),
            last_header: headers.last().map_or(0, |(order, _)| *order),
            digest: digest([&*tag].into_iter().chain(headers.iter().map(|(_, header)| &**header))),
        };
        Self { tag, headers, mark }
    }
}

#[derive(Clone)]
pub(crate) struct Mark {
    pub name: Arc<[u8]>,
    /// The places in document order of the start tag and of the last header.
    pub start: u64,
    pub last_header: u64,
    /// Equal for equal tags with equal headers.
    pub digest: u64,
    /// A bit, or a few to a bit, for each name that its headers have.
    pub header_names: u64,
}

/// The children of one name that an open element may have as headers.
struct Family {
    name: Range<usize>,
    size: u64,
    /// The offset of the first that there was no room for.
    too_large_at: Option<u64>,
    count: u64,
    /// Whether records have come since the last of them, so that the next starts afresh.
    is_used: bool,
}

struct Member {
    family: usize,
    order: u64,
    bytes: Range<usize>,
}

/// Ranges are of [`Envelopes::bytes`], where each open element has its tag and then its headers.
#[derive(Default)]
struct Open {
    order: u64,
    /// Where its text starts in the document.
    start: u64,
    tag: Range<usize>,
    name_length: usize,
    families: Vec<Family>,
    members: Vec<Member>,
    /// The offset of the first child that there was no room even to name.
    crowded_at: Option<u64>,
    /// Children that will have been left out if this turns out to be an ancestor.
    passed_over: u64,
    is_ancestor: bool,
    built: Option<Arc<Ancestor>>,
}

#[derive(Default)]
pub(super) struct Envelopes {
    /// The first `depth` are open. The rest keep their memory.
    open: Vec<Open>,
    depth: usize,
    bytes: Vec<u8>,
    current: Option<Arc<Envelope>>,
    indent: Option<Arc<[u8]>>,
    pub left_out: u64,
}

impl Envelopes {
    pub fn reset(&mut self) {
        self.bytes.clear();
        (self.depth, self.current, self.indent) = (0, None, None);
    }

    pub fn needed_from(&self, offset: u64) -> Option<u64> {
        let may_be_header =
            |open: &&Open| !open.is_ancestor && offset - offset_of(open.order) <= LARGEST_HEADER;
        self.open[..self.depth].iter().find(may_be_header).map(|open| offset_of(open.order))
    }

    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.open[..self.depth].iter().flat_map(|open| {
            let too_large = open.families.iter().filter_map(|family| family.too_large_at);
            too_large.chain(open.crowded_at).chain([offset_of(open.order)])
        })
    }

    pub fn open(
        &mut self,
        order: u64,
        tag: Range<u64>,
        name_length: usize,
        markup: Markup<'_>,
    ) -> Result<()> {
        let start = self.bytes.len();
        markup.write(tag.clone(), &mut self.bytes)?;
        if self.open.len() == self.depth {
            self.open.push(Open::default());
        }
        let open = &mut self.open[self.depth];
        (open.order, open.start, open.tag, open.name_length) =
            (order, tag.start, start..self.bytes.len(), name_length);
        (open.crowded_at, open.passed_over, open.is_ancestor, open.built) = (None, 0, false, None);
        open.families.clear();
        open.members.clear();
        self.depth += 1;
        Ok(())
    }

    pub fn close(
        &mut self,
        end: u64,
        depth: usize,
        wanted: Surroundings,
        markup: Markup<'_>,
    ) -> Result<()> {
        // A candidate that proved to be a record is gone already.
        if depth != self.depth {
            return Ok(());
        }
        self.depth -= 1;
        let (outer, [child, ..]) = self.open.split_at_mut(self.depth) else { return Ok(()) };
        let (order, span, start) = (child.order, child.start..end, child.tag.start);
        let name = start + 1..start + 1 + child.name_length;
        if child.is_ancestor {
            self.current = None;
            // Renewed headers that no record followed.
            let unused = child.families.iter().filter(|family| !family.is_used);
            self.left_out += unused.map(|family| family.count).sum::<u64>();
        }
        let Some(parent) = outer.last_mut().filter(|_| !child.is_ancestor) else {
            self.bytes.truncate(start);
            return Ok(());
        };
        let known = parent
            .families
            .iter()
            .position(|family| self.bytes[family.name.clone()] == self.bytes[name.clone()]);
        let is_crowded = parent.families.len() == MOST_NAMES;
        if wanted == Surroundings::Ancestors
            || known.is_none() && (parent.is_ancestor || is_crowded)
        {
            if is_crowded {
                parent.crowded_at.get_or_insert(offset_of(order));
            }
            *(if parent.is_ancestor { &mut self.left_out } else { &mut parent.passed_over }) += 1;
            self.bytes.truncate(start);
            return Ok(());
        }
        // A new family's name stays where it is, in what was its first member's tag.
        self.bytes.truncate(if known.is_some() { start } else { name.end });
        let family = known.unwrap_or_else(|| {
            parent.families.push(Family {
                name,
                size: 0,
                too_large_at: None,
                count: 0,
                is_used: false,
            });
            parent.families.len() - 1
        });
        if parent.is_ancestor {
            (parent.built, self.current) = (None, None);
        }
        parent.keep(family, order, span, &mut self.bytes, markup)
    }

    /// The envelope of the record at `depth`, which is not the root.
    #[inline]
    pub fn around(
        &mut self,
        record: Range<u64>,
        depth: usize,
        markup: Markup<'_>,
    ) -> Result<&Arc<Envelope>> {
        if self.depth >= depth {
            self.bytes.truncate(self.open[depth - 1].tag.start);
            self.depth = depth - 1;
        }
        if self.current.as_ref().is_none_or(|current| current.ancestors.len() != self.depth) {
            self.current = Some(Arc::new(self.build(record, markup)?));
        }
        Ok(self.current.as_ref().expect("it was just built"))
    }

    #[cold]
    fn build(&mut self, record: Range<u64>, markup: Markup<'_>) -> Result<Envelope> {
        let mut ancestors = Vec::with_capacity(self.depth);
        for level in 0..self.depth {
            if !self.open[level].is_ancestor {
                let mut child = Vec::new();
                match self.open[..self.depth].get(level + 1) {
                    Some(open) => child
                        .extend_from_slice(&self.bytes[open.tag.start..][..open.name_length + 2]),
                    None => markup
                        .write_raw(record.start..record.end.min(record.start + 1024), &mut child)?,
                }
                self.left_out += self.open[level].become_ancestor(&child, &self.bytes);
            }
            ancestors.push(self.open[level].build(&self.bytes)?);
        }
        let indent = match &self.indent {
            Some(indent) => Arc::clone(indent),
            None => Arc::clone(self.indent.insert(indent_of(record, self.depth, markup)?)),
        };
        Ok(Envelope::new(ancestors, indent))
    }
}

impl Open {
    fn keep(
        &mut self,
        index: usize,
        order: u64,
        span: Range<u64>,
        bytes: &mut Vec<u8>,
        markup: Markup<'_>,
    ) -> Result<()> {
        if std::mem::take(&mut self.families[index].is_used) {
            self.forget(index, bytes);
        }
        let family = &mut self.families[index];
        family.count += 1;
        family.size += span.end - span.start;
        if family.size > LARGEST_HEADER || bytes.len() > ALL_HEADERS {
            family.too_large_at.get_or_insert(offset_of(order));
            return Ok(());
        }
        let start = bytes.len();
        markup.write(span, bytes)?;
        self.members.push(Member { family: index, order, bytes: start..bytes.len() });
        Ok(())
    }

    /// Drops a family's members and their bytes. This must be the innermost open element.
    fn forget(&mut self, family: usize, bytes: &mut Vec<u8>) {
        self.members.retain(|member| member.family != family);
        (self.families[family].size, self.families[family].count) = (0, 0);
        let old = bytes.split_off(self.tag.end);
        let names = self.families.iter_mut().map(|family| &mut family.name);
        for range in names.chain(self.members.iter_mut().map(|member| &mut member.bytes)) {
            let start = bytes.len();
            bytes.extend_from_slice(&old[range.start - self.tag.end..range.end - self.tag.end]);
            *range = start..bytes.len();
        }
    }

    /// `child` starts with the tag of the first child that is or holds a record. Returns how
    /// many earlier children are left out.
    fn become_ancestor(&mut self, child: &[u8], bytes: &[u8]) -> u64 {
        self.is_ancestor = true;
        let Some(index) =
            self.families.iter().position(|family| bytes[family.name.clone()] == *name_in(child))
        else {
            return self.passed_over;
        };
        self.members.retain(|member| member.family != index);
        let family = &mut self.families[index];
        (family.name.end, family.too_large_at) = (family.name.start, None);
        self.passed_over + family.count
    }

    fn build(&mut self, bytes: &[u8]) -> Result<Arc<Ancestor>> {
        if let Some(built) = &self.built {
            return Ok(Arc::clone(built));
        }
        let too_large = self
            .families
            .iter()
            .find_map(|family| Some((family.too_large_at?, &bytes[family.name.clone()])));
        let fault = match (too_large, self.crowded_at) {
            (Some((at, name)), _) => {
                Some((at, format!("the header `{}` passes the limit of 1 MiB", shown(name))))
            }
            (None, at) => {
                at.map(|at| (at, format!("headers have more than {MOST_NAMES} different names")))
            }
        };
        if let Some((at, message)) = fault {
            let help = "headers are copied into every output; --no-header leaves them out";
            return Err(Error::new(ErrorKind::Limit, message).at(at).with_help(help));
        }
        self.families.iter_mut().for_each(|family| family.is_used = true);
        let tag: Box<[u8]> = bytes[self.tag.clone()].into();
        let headers: Vec<(u64, Box<[u8]>)> = self
            .members
            .iter()
            .map(|member| (member.order, bytes[member.bytes.clone()].into()))
            .collect();
        Ok(Arc::clone(self.built.insert(Arc::new(Ancestor::new(self.order, tag, headers)))))
    }
}

/// One level's share of the white space before the end tag of a record with so many ancestors.
fn indent_of(record: Range<u64>, ancestors: usize, markup: Markup<'_>) -> Result<Arc<[u8]>> {
    let mut tail = Vec::new();
    markup.write_raw(record.start.max(record.end.saturating_sub(256))..record.end, &mut tail)?;
    let line = memchr::memrchr(b'\n', &tail).map_or(&[][..], |at| &tail[at + 1..]);
    let width = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    Ok(if line[width..].starts_with(b"</") {
        line[..width / ancestors].into()
    } else {
        Arc::default()
    })
}
