//! Checking a value that comes in pieces, without holding it.

use std::sync::Arc;

use super::lexical::{Gap, Gauge};
use super::pattern::Progress;
use super::{Fault, Invalid, Lexical, Prefixes, Scratch, SimpleType, Variety};

/// A value of which a part has been seen.
pub(crate) struct LongValue {
    of_type: Arc<SimpleType>,
    gap: Gap,
    patterns: Vec<Progress>,
    body: Body,
    scratch: Scratch,
}

enum Body {
    Atom(Gauge),
    List(Items),
}

struct Items {
    of_type: Arc<SimpleType>,
    current: String,
    count: u64,
    /// About the first item that is not valid.
    expected: Option<String>,
}

impl Items {
    fn end_item(&mut self, scratch: &mut Scratch) {
        let text = &self.current;
        if text.is_empty() {
            return;
        }
        if self.expected.is_none() && self.of_type.judge(text, &|_| None, scratch).is_err() {
            self.expected = Some(self.of_type.as_item(self.count, text, &|_| None, scratch));
        }
        self.count += 1;
        self.current.clear();
    }
}

impl SimpleType {
    /// Starts to check a value in pieces, unless it must be held whole.
    pub fn in_pieces(self: &Arc<Self>) -> Option<LongValue> {
        let body = match &self.variety {
            _ if self.has_ids || self.facets.enumeration.is_some() => return None,
            _ if self.facets.patterns.iter().any(|it| it.looks_around()) => return None,
            Variety::Atomic(lexical) if lexical.takes_spaces() || *lexical == Lexical::Hex => {
                Body::Atom(Gauge::new(*lexical))
            }
            Variety::List(item) if !item.has_prefixes() => Body::List(Items {
                of_type: item.clone(),
                current: String::new(),
                count: 0,
                expected: None,
            }),
            _ => return None,
        };
        Some(LongValue {
            of_type: self.clone(),
            gap: Gap::default(),
            patterns: self.facets.patterns.iter().map(|pattern| pattern.start()).collect(),
            body,
            scratch: Scratch::default(),
        })
    }
}

impl LongValue {
    pub fn push(&mut self, piece: &str) {
        let Self { of_type, gap, patterns, body, scratch } = self;
        match (&of_type.variety, &mut *body) {
            _ if of_type.takes_anything => return,
            (Variety::Atomic(Lexical::Base64), Body::Atom(gauge)) if patterns.is_empty() => {
                return gauge.push(piece);
            }
            _ => {}
        }
        of_type.white_space.apply_in_pieces(piece, gap, |part| {
            for (pattern, progress) in of_type.facets.patterns.iter().zip(&mut *patterns) {
                pattern.advance(progress, part);
            }
            match body {
                Body::Atom(gauge) => gauge.push(part),
                Body::List(items) if part == " " => items.end_item(scratch),
                Body::List(items) => items.current.push_str(part),
            }
        });
    }

    /// Gives the verdict that [`SimpleType::check`] would on the whole value.
    pub fn finish(self, prefixes: Prefixes<'_>, scratch: &mut Scratch) -> Result<(), Box<Invalid>> {
        let length = match self.body {
            Body::Atom(gauge) => gauge.finish(),
            Body::List(mut items) => {
                items.end_item(scratch);
                if let Some(expected) = items.expected {
                    return Err(Box::new(Invalid { expected }));
                }
                Some(items.count)
            }
        };
        let facets = &self.of_type.facets;
        let unmatched = (facets.patterns.iter().zip(self.patterns))
            .position(|(pattern, progress)| !pattern.accepts(progress));
        (length.ok_or(Fault::Spelling))
            .and_then(|length| facets.check_length(length))
            .and(unmatched.map_or(Ok(()), |index| Err(Fault::Pattern(index))))
            .map_err(|fault| self.of_type.explain(fault, "", prefixes, scratch))
    }
}
