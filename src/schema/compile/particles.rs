//! Content models.

use std::sync::Arc;

use super::names::Space;
use super::source::{Source, quoted};
use super::{Compiler, DEEPEST};
use crate::error::Result;
use crate::schema::model::{Compositor, Group, Particle, Term};

/// Groups that refer to groups multiply.
const MOST_PARTICLES: usize = 100_000;

/// Of a particle with every group written out.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// Elements, wildcards and empty groups.
    leaves: usize,
    depth: usize,
}

impl Default for Size {
    fn default() -> Self {
        Self { leaves: 1, depth: 0 }
    }
}

impl Size {
    pub fn of_group(parts: impl IntoIterator<Item = Self>, source: Source<'_>) -> Result<Self> {
        let (leaves, depth) = (parts.into_iter())
            .fold((0, 0), |(leaves, depth), it| (it.leaves + leaves, it.depth.max(depth)));
        if leaves > MOST_PARTICLES {
            return Err(source.fault(format!(
                "this content model expands to more than the limit of {MOST_PARTICLES} elements"
            )));
        } else if depth == DEEPEST {
            return Err(source.too_deep());
        }
        Ok(Self { leaves: leaves.max(1), depth: depth + 1 })
    }
}

#[derive(Clone)]
pub(super) struct Measured {
    pub particle: Particle,
    pub size: Size,
}

impl Particle {
    pub(super) fn once(term: Term) -> Self {
        Self { min: 1, max: Some(1), term, annotations: Vec::new() }
    }

    pub(super) fn sequence(particles: Vec<Self>) -> Self {
        let group = Group { compositor: Compositor::Sequence, particles, annotations: Vec::new() };
        Self::once(Term::Group(Arc::new(group)))
    }

    pub(super) fn is_all(&self) -> bool {
        matches!(&self.term, Term::Group(group) if group.compositor == Compositor::All)
    }

    pub(super) fn is_empty_sequence(&self) -> bool {
        matches!(&self.term, Term::Group(group)
            if group.compositor != Compositor::Choice && group.particles.is_empty())
    }
}

impl<'a> Compiler<'a> {
    /// There is none if it may not occur.
    pub(super) fn particle(&mut self, source: Source<'a>) -> Result<Option<Measured>> {
        let (min, max) = occurrences(source)?;
        let leaf = |term| Measured { particle: Particle::once(term), size: Size::default() };
        let mut own = match (source.kind(), source.attribute("ref")) {
            ("element", Some(written)) => {
                let declaration = self.names.find(Space::Element, source, written)?;
                leaf(Term::Element(self.mention_element(declaration)?))
            }
            ("element", None) => leaf(Term::Element(self.mention_element(source)?)),
            ("any", _) => leaf(Term::Any(self.wildcard(source)?)),
            ("group", _) => {
                let definition = self.names.find(Space::Group, source, source.required("ref")?)?;
                self.named_group(definition)?
            }
            _ => self.defining(source, |this| this.group(source))?,
        };
        if max == Some(0) {
            return Ok(None);
        }
        let parent = source.parent().map_or("", Source::kind);
        if own.particle.is_all() && matches!(parent, "sequence" | "choice") {
            let message = format!("{} is an `all`, which cannot be in a {parent}", source.title());
            return Err(source.fault(message));
        } else if (own.particle.is_all() || parent == "all") && max != Some(1) {
            return Err(source.fault("`all` and its elements cannot occur more than once"));
        }
        (own.particle.min, own.particle.max) = (min, max);
        if source.attribute("ref").is_some() {
            own.particle.annotations = source.annotations();
        }
        Ok(Some(own))
    }

    pub(super) fn named_group(&mut self, source: Source<'a>) -> Result<Measured> {
        if let Some(known) = self.groups.get(&source.key()) {
            return Ok(known.clone());
        }
        let inner = source.required_part(&["sequence", "choice", "all"])?;
        let group = self.defining(source, |this| this.group(inner))?;
        self.groups.insert(source.key(), group.clone());
        Ok(group)
    }

    fn group(&mut self, source: Source<'a>) -> Result<Measured> {
        let (mut particles, mut sizes) = (Vec::new(), Vec::new());
        for part in source.parts() {
            if let Some(Measured { particle, size }) = self.particle(part)? {
                particles.push(particle);
                sizes.push(size);
            }
        }
        let compositor = match source.kind() {
            "sequence" => Compositor::Sequence,
            "choice" => Compositor::Choice,
            _ => Compositor::All,
        };
        let group = Group { compositor, particles, annotations: source.annotations() };
        let particle = Particle::once(Term::Group(Arc::new(group)));
        Ok(Measured { particle, size: Size::of_group(sizes, source)? })
    }
}

fn occurrences(source: Source<'_>) -> Result<(u32, Option<u32>)> {
    let count = |name, expected| {
        let text = source.token(name).unwrap_or("1");
        let digits = text.strip_prefix('+').unwrap_or(text);
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(source.fault(format!("`{name}` must be {expected}, not {}", quoted(text))));
        }
        Ok(digits.parse::<u32>().ok())
    };
    let min = count("minOccurs", "a count")?.unwrap_or(u32::MAX);
    let max = match source.token("maxOccurs") {
        Some("unbounded") => None,
        _ => count("maxOccurs", "a count or `unbounded`")?,
    };
    match max {
        Some(max) if min > max => {
            Err(source.fault(format!("`minOccurs` is {min}, which is above `maxOccurs`, {max}")))
        }
        _ => Ok((min, max)),
    }
}
