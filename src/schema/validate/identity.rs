//! Finds the nodes that identity constraints select, and the values of their fields.
//!
//! Their paths only go down, so they are matched backwards against the open elements.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::notes::{Keyed, Note};
use super::values::Subject;
use super::{Frame, Holds, UNDECLARED, Validator};
use crate::schema::model::{
    ConstraintId, ConstraintKind, Content, ElementId, Model, NameTest, Path, UriId,
};

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// The depths and declarations of the open elements that have constraints.
    scopes: Vec<(usize, ElementId)>,
    selected: Vec<Selected>,
    fields: Vec<Field>,
}

/// An open element that a constraint has selected.
#[derive(Clone, Copy, PartialEq)]
struct Selected {
    constraint: ConstraintId,
    scope_depth: usize,
    depth: usize,
    offset: u64,
    /// Where its part of `fields` starts.
    fields: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Absent,
    Nil,
    /// A hash of the value, and the start of its text.
    Value(u128, [u8; SHOWN], u8),
    /// It has had a fault, so the node takes no part in the constraint.
    Spoilt,
}

/// How much of a value is kept for a message.
const SHOWN: usize = 46;

pub(super) fn shortened(text: &str) -> &str {
    let text = text.trim_ascii();
    &text[..(0..=SHOWN.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)]
}

impl State {
    pub fn reset(&mut self) {
        self.scopes.clear();
        self.selected.clear();
        self.fields.clear();
    }

    #[inline(always)]
    pub fn is_active(&self) -> bool {
        !self.scopes.is_empty()
    }

    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.selected.iter().map(|selected| selected.offset)
    }
}

/// Outermost first.
pub(super) fn open_names<'n>(
    model: &'n Model,
    frames: &'n [Frame],
    undeclared: &'n [(Option<UriId>, Box<str>)],
) -> impl DoubleEndedIterator<Item = (Option<UriId>, &'n str)> {
    frames.iter().map(|frame| match model.elements.get(frame.element as usize) {
        Some(element) => (Some(element.name.uri), &*element.name.local),
        None => {
            let (uri, local) = &undeclared[frame.undeclared as usize];
            (*uri, &**local)
        }
    })
}

impl NameTest {
    #[inline]
    fn passes(&self, (uri, local): (Option<UriId>, &str)) -> bool {
        self.uri.is_none_or(|own| Some(own) == uri)
            && self.local.as_deref().is_none_or(|own| own == local)
    }
}

impl Validator<'_> {
    /// Whether any of `paths` leads from the open element at depth `from` to `subject`.
    #[inline]
    fn reaches(
        &self,
        paths: &[Path],
        from: usize,
        attribute: Option<(Option<UriId>, &str)>,
    ) -> bool {
        let distance = self.state.frames.len() - from;
        paths.iter().any(|Path { is_deep, steps, attribute: last }| {
            (distance == steps.len() || *is_deep && distance > steps.len())
                && last.as_ref().map_or(attribute.is_none(), |test| {
                    attribute.is_some_and(|name| test.passes(name))
                })
                && steps
                    .iter()
                    .rev()
                    .zip(self.open_names().rev())
                    .all(|(test, name)| test.passes(name))
        })
    }

    /// The fields that a node is the value of: each with its place in `fields`, and its number.
    fn fields_at(
        &self,
        attribute: Option<(Option<UriId>, &str)>,
    ) -> impl Iterator<Item = (Selected, usize)> {
        self.state.identity.selected.iter().flat_map(move |selected| {
            let fields = self.rules.model.constraints[selected.constraint as usize]
                .fields
                .iter()
                .enumerate();
            fields
                .filter(move |(_, paths)| self.reaches(paths, selected.depth, attribute))
                .map(|(number, _)| (*selected, number))
        })
    }

    pub(super) fn is_field_at(&self, subject: Subject<'_>) -> bool {
        self.fields_at(subject.attribute).next().is_some()
    }

    /// Whether the innermost open element is.
    pub(super) fn is_field(&self) -> bool {
        self.fields_at(None).next().is_some()
    }

    /// Takes in an element that has just been opened.
    #[inline(never)]
    pub(super) fn select(&mut self, element: ElementId, offset: u64) {
        let (model, depth) = (self.rules.model, self.state.frames.len());
        if element != UNDECLARED && !model.elements[element as usize].constraints.is_empty() {
            self.state.identity.scopes.push((depth, element));
            self.notes.items.push(Note::Open { element, depth: depth as u32 });
        }
        for scope in 0..self.state.identity.scopes.len() {
            let (scope_depth, owner) = self.state.identity.scopes[scope];
            for &constraint in &model.elements[owner as usize].constraints {
                let own = &model.constraints[constraint as usize];
                if self.reaches(&own.selector, scope_depth, None) {
                    let State { selected, fields, .. } = &mut self.state.identity;
                    selected.push(Selected {
                        constraint,
                        scope_depth,
                        depth,
                        offset,
                        fields: fields.len(),
                    });
                    fields.resize(fields.len() + own.fields.len(), Field::Absent);
                }
            }
        }
        if !self.is_field() {
            return;
        }
        let (frame, subject) = (*self.frame(), Subject { offset, attribute: None });
        let is_nillable = model.elements.get(element as usize).is_some_and(|own| own.is_nillable);
        let key = self.fields_at(None).find(|(own, _)| {
            model.constraints[own.constraint as usize].kind == ConstraintKind::Key
        });
        if let Some((selected, _)) = key.filter(|_| is_nillable) {
            let expected = format!(
                "one that is not, as a field of the key `{}`",
                model.constraints[selected.constraint as usize].name.local
            );
            self.fault(offset, None, "an element that is declared nillable".into(), expected);
        }
        match (frame.holds, &model.types[frame.of_type as usize].content) {
            (Holds::Nil, Content::Simple(_)) => self.set_fields(subject, Field::Nil),
            (_, Content::Simple(_)) => self.frame().holds = Holds::Value,
            _ => {
                let expected =
                    "one of a simple type, since it is a field of an identity constraint".into();
                self.fault(offset, None, "an element of a complex type".into(), expected);
                self.set_fields(subject, Field::Spoilt);
            }
        }
    }

    /// `key` stands for a valid value.
    pub(super) fn fill_fields(&mut self, subject: Subject<'_>, key: Option<&Vec<u8>>, text: &str) {
        if self.is_field_at(subject) {
            let (text, mut shown) = (shortened(text), [0; SHOWN]);
            shown[..text.len()].copy_from_slice(text.as_bytes());
            let hash = key.map(|key| xxh3_128_with_seed(key, self.rules.tables.seed));
            self.set_fields(
                subject,
                hash.map_or(Field::Spoilt, |hash| Field::Value(hash, shown, text.len() as u8)),
            );
        }
    }

    fn set_fields(&mut self, subject: Subject<'_>, value: Field) {
        let (mut fields, mut repeated) = (std::mem::take(&mut self.state.identity.fields), None);
        for (selected, number) in self.fields_at(subject.attribute) {
            let field = &mut fields[selected.fields + number];
            if !matches!(field, Field::Absent | Field::Spoilt) {
                repeated = Some(selected.constraint);
            }
            *field = if *field == Field::Absent { value } else { Field::Spoilt };
        }
        self.state.identity.fields = fields;
        if let Some(constraint) = repeated {
            let name = &self.rules.model.constraints[constraint as usize].name.local;
            self.fault(
                subject.offset,
                None,
                format!("a second value for a field of `{name}`"),
                "at most one".into(),
            );
        }
    }

    /// Takes leave of an element that ends at `offset`.
    #[inline(never)]
    pub(super) fn deselect(&mut self, offset: u64) {
        let depth = self.state.frames.len();
        let first = self.state.identity.selected.partition_point(|selected| selected.depth < depth);
        for at in first..self.state.identity.selected.len() {
            self.note_tuple(self.state.identity.selected[at]);
        }
        let State { scopes, selected, fields } = &mut self.state.identity;
        fields.truncate(selected.get(first).map_or(fields.len(), |selected| selected.fields));
        selected.truncate(first);
        if scopes.pop_if(|(own, _)| *own == depth).is_some() {
            self.notes.items.push(Note::Close { offset });
        }
    }

    fn note_tuple(&mut self, selected: Selected) {
        let (Self { rules, state, notes, .. }, Selected { constraint, offset, .. }) =
            (&mut *self, selected);
        let own = &rules.model.constraints[constraint as usize];
        let fields = &state.identity.fields[selected.fields..][..own.fields.len()];
        if let Some(lacking) = fields.iter().position(|field| !matches!(field, Field::Value(..))) {
            if own.kind == ConstraintKind::Key && fields[lacking] != Field::Spoilt {
                let found = format!("no value for {}", spell(&own.fields[lacking]));
                self.fault(offset, None, found, format!("one, for the key `{}`", own.name.local));
            }
            return;
        }
        let names =
            open_names(rules.model, &state.frames, &state.undeclared).map(|(_, local)| local);
        let (start, mut hash) = (notes.keep(names, &[]).start, 0u128);
        for (field, separator) in
            fields.iter().zip([" \""].into_iter().chain(std::iter::repeat(", \"")))
        {
            let Field::Value(own, shown, length) = field else { continue };
            hash = xxh3_128_with_seed(
                [hash, *own].map(u128::to_le_bytes).as_flattened(),
                rules.tables.seed,
            );
            notes.text.extend([
                separator,
                super::checked_text(&shown[..usize::from(*length)]),
                "\"",
            ]);
        }
        let keyed = Keyed { hash, offset, text: start..notes.text.len() };
        notes.items.push(Note::Tuple { constraint, depth: selected.scope_depth as u32, keyed });
    }
}

fn spell(paths: &[Path]) -> String {
    let name = |test: &NameTest| test.local.as_deref().unwrap_or("*").to_owned();
    let spell = |Path { is_deep, steps, attribute }: &Path| {
        let steps: Vec<_> = steps
            .iter()
            .map(name)
            .chain(attribute.iter().map(|test| format!("@{}", name(test))))
            .collect();
        format!(
            "`{}{}`",
            if *is_deep {
                ".//"
            } else if steps.is_empty() {
                "."
            } else {
                ""
            },
            steps.join("/")
        )
    };
    super::wording::listed(paths.iter().map(spell))
}
