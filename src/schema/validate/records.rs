//! The elements that a splitter picks out. None of them is delivered unchecked.

use super::automaton::START;
use super::matching::Match;
use super::notes::Note;
use super::{Frame, Holds, Part, UNDECLARED, Validator, checked_text};
use crate::error::Result;
use crate::scan::{Follower, Interest, Role, StartTag};
use crate::schema::model::{ANY_TYPE, Processing, UriId};

impl Follower for Validator<'_> {
    #[inline(never)]
    fn start_as(&mut self, role: Role, tag: &StartTag<'_>) -> Result<Interest> {
        let (model, uri) = (self.rules.model, self.uri(tag.namespaces, tag.name().binding));
        let may_be_record = role.is_record != Some(false);
        if may_be_record {
            self.notes.start_afresh();
        }
        let noted = self.notes.items.len();
        self.leap = None;
        let matched = self.match_child(tag, uri)?;
        if may_be_record && self.leap.is_some_and(|(from, to)| self.lies_ahead(from, to)) {
            self.notes.faults_from(noted).for_each(|fault| fault.is_of_parent = true);
        }

        // Whether it is validated by a declaration that the schema around it does not ask for.
        let is_adopted = match matched {
            _ if !may_be_record && !role.is_message => false,
            Some(Match::Declared(element)) => {
                let own = &model.elements[element as usize];
                own.of_type == ANY_TYPE && !own.is_global && !self.globals_for(tag, uri).is_empty()
            }
            Some(Match::Wildcard(Processing::Skip)) => {
                may_be_record || !self.globals_for(tag, uri).is_empty()
            }
            Some(Match::Wildcard(Processing::Lax)) => {
                may_be_record
                    && self.globals_for(tag, uri).is_empty()
                    && self.instance_attribute(tag, b"type").is_none()
            }
            _ => false,
        };
        let only_for =
            (is_adopted && role.is_record.is_none() && !role.is_message).then(|| tag.offset());
        let noted = self.notes.items.len();
        let element = match matched {
            _ if is_adopted => self.global(tag, uri, Processing::Strict),
            Some(Match::Declared(element)) => Some(element),
            Some(Match::Wildcard(processing)) => self.global(tag, uri, processing),
            None => None,
        };
        let Some(element) = element else {
            self.notes.faults_from(noted).for_each(|fault| fault.only_for = only_for);
            return Ok(self.pass_through(role, tag, uri));
        };
        let is_global = || model.elements.get(element as usize).is_some_and(|own| own.is_global);
        let is_document =
            is_adopted || role.is_message && !self.state.frames.is_empty() && is_global();
        if is_document {
            self.notes.items.push(Note::Document { only_for });
        }
        self.enter(element, Part { may_be_record, is_document }, tag, uri)
    }
}

impl Validator<'_> {
    /// For an element that is not validated: goes on listening if there may be records in it.
    fn pass_through(&mut self, role: Role, tag: &StartTag<'_>, uri: Option<UriId>) -> Interest {
        let may_be_record = role.is_record != Some(false);
        if role.is_record == Some(true) || tag.leaf_text().is_some() {
            if may_be_record {
                self.notes.start_afresh();
            }
            return Interest::Nothing;
        }
        self.state.frames.push(Frame {
            element: UNDECLARED,
            undeclared: self.state.undeclared.len() as u32,
            of_type: ANY_TYPE,
            position: START,
            ways: self.state.ways.len() as u32,
            holds: Holds::Skipped,
            has_bad_text: false,
            part: Part { may_be_record, is_document: false },
        });
        self.state.undeclared.push((uri, checked_text(tag.name().local()).into()));
        Interest::Content
    }

    /// Whether more children of the innermost open element could lead from one position to the
    /// other. Otherwise those are alternatives, and nothing is missing between them.
    #[cold]
    fn lies_ahead(&mut self, from: u32, to: u32) -> bool {
        let of_type = self.frame().of_type;
        let (automaton, mut is_reached) = (self.automaton(of_type), vec![false; to as usize + 1]);
        is_reached[from as usize] = true;
        for position in from..to {
            if is_reached[position as usize] {
                let edges = automaton.moves(position, self.rules.model).edges.iter();
                edges
                    .filter(|edge| !edge.repeats && edge.target <= to)
                    .for_each(|edge| is_reached[edge.target as usize] = true);
            }
        }
        is_reached[to as usize]
    }

    /// After the end of the root, or of an element that has a part.
    #[inline]
    pub(super) fn close_part(&mut self, part: Part, offset: u64) {
        if part.is_document || self.state.frames.is_empty() {
            self.notes.items.push(Note::End { offset });
        }
        if part.may_be_record {
            self.notes.start_afresh();
        }
    }
}
