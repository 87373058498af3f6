//! What a schema says of JSON: for each type, its keys, their order, and which are arrays.

use std::ops::Range;

use hashbrown::HashMap;

use super::scalar::Scalar;
use crate::output::json;
use crate::scan::XML_URI;
use crate::schema::Schema;
use crate::schema::model::{
    ANY_TYPE, Compositor, Content, ElementId, Model, NO_URI, Name, Particle, Term, Type, TypeId,
    UriId, Wildcard,
};

pub(super) const XSI: &[u8] = crate::uris::XSI.as_bytes();
pub(super) const TYPE_KEY: &[u8] = b"@xsi:type";
pub(super) const TEXT_KEY: &[u8] = b"#text";
/// The form of an element of which nothing is known.
pub(super) const LOOSE: TypeId = ANY_TYPE;

pub(super) struct Shape {
    pub schema: Option<Schema>,
    /// By type.
    forms: Vec<Form>,
}

#[derive(Default)]
pub(super) struct Form {
    /// The attributes, then the text, then the elements in the schema's order.
    pub members: Vec<Member>,
    pub attributes: usize,
    pub by_key: HashMap<Box<[u8]>, usize>,
    pub text: Option<Scalar>,
    /// If there is text and nothing else, so that no object is needed.
    pub simple: Option<Scalar>,
    pub any_attribute: Option<Wildcard>,
    /// The member that stands for the wildcards, and those.
    pub any: Option<usize>,
    pub wildcards: Vec<Wildcard>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    Attribute,
    Text,
    #[default]
    Element,
    Any,
}

#[derive(Clone, Default)]
pub(super) struct Member {
    pub role: Role,
    pub uri: UriId,
    pub local: Box<[u8]>,
    pub key: Box<[u8]>,
    /// `"key":`
    pub label: Box<[u8]>,
    /// `<local>` and `</local>`
    pub start_tag: Box<[u8]>,
    pub end_tag: Box<[u8]>,
    pub of_type: TypeId,
    /// That of an attribute, or of an element whose form is simple.
    pub scalar: Option<Scalar>,
    pub default: Option<Box<str>>,
    pub is_nillable: bool,
    pub repeats: bool,
    /// Whether other elements may stand between two of these.
    pub is_woven: bool,
    /// Whether a sequence has it in two places, with others between.
    pub is_scattered: bool,
    /// The repeating sequence that it is in, and whether it repeats within one turn of that.
    pub sequence: Option<(usize, bool)>,
}

impl Shape {
    pub fn new(schema: Option<Schema>) -> Self {
        let forms = match schema.as_ref().map(Schema::model) {
            Some(model) => model.types.iter().map(|of_type| Form::new(model, of_type)).collect(),
            None => vec![Form::loose()],
        };
        Self { schema, forms }
    }

    #[inline(always)]
    pub fn form(&self, of_type: TypeId) -> &Form {
        &self.forms[of_type as usize]
    }

    pub fn model(&self) -> Option<&Model> {
        self.schema.as_ref().map(Schema::model)
    }

    pub fn uri(&self, id: UriId) -> &[u8] {
        self.model().map_or(b"", |model| model.uris[id as usize].as_bytes())
    }

    pub fn uri_id(&self, uri: &[u8]) -> Option<UriId> {
        self.model()?.uri_ids.get(str::from_utf8(uri).ok()?).copied()
    }

    /// A global element, as the one member of the outer object.
    pub fn global(&self, uri: UriId, local: &[u8]) -> Option<Member> {
        let model = self.model()?;
        let ids = model.globals.get(uri as usize)?.elements.get(str::from_utf8(local).ok()?)?;
        Some(Member::root(model, *ids.first()?))
    }

    /// The types called `local` that may stand in for `base`.
    pub fn derived(&self, local: &str, base: TypeId) -> Vec<(UriId, TypeId)> {
        let Some(model) = self.model() else { return Vec::new() };
        (0..)
            .zip(&model.globals)
            .filter_map(|(uri, globals)| {
                let mut ids = globals.types.get(local)?.iter().map(|(_, id)| *id);
                Some((uri, ids.find(|id| model.derives(*id, base, Default::default()))?))
            })
            .collect()
    }
}

impl Form {
    fn loose() -> Self {
        let processing = crate::schema::model::Processing::Skip;
        let all = Wildcard { is_negated: true, uris: Vec::new(), processing };
        let mut text = Member::of_role(Role::Text);
        text.set_key(TEXT_KEY.to_vec());
        Self {
            members: vec![text, Member::of_role(Role::Any)],
            by_key: [(TEXT_KEY.into(), 0)].into_iter().collect(),
            text: Some(Scalar::Text),
            any_attribute: Some(all.clone()),
            any: Some(1),
            wildcards: vec![all],
            ..Self::default()
        }
    }

    fn new(model: &Model, of_type: &Type) -> Self {
        let mut form = Self {
            attributes: of_type.attributes.len(),
            any_attribute: of_type.any_attribute.clone(),
            simple: simple(of_type),
            text: match &of_type.content {
                Content::Simple(simple) => Some(Scalar::of(simple)),
                Content::Elements { is_mixed: true, .. } => Some(Scalar::Text),
                _ => None,
            },
            ..Self::default()
        };
        let mut members: Vec<_> = (of_type.attributes.iter())
            .map(|attribute| Member {
                scalar: Some(Scalar::of(&attribute.of_type)),
                ..Member::named(Role::Attribute, &attribute.name)
            })
            .collect();
        members.extend(form.text.map(|_| Member::of_role(Role::Text)));
        if let Content::Elements { particle, .. } = &of_type.content {
            let mut walk = Walk { model, wildcards: &mut form.wildcards, sequences: 0 };
            members.extend(walk.members(particle, false));
        }
        let mut namesakes = HashMap::<_, u32>::new();
        for member in &members {
            *namesakes.entry((member.role as u8, member.local.clone())).or_default() += 1;
        }
        for (index, member) in members.iter_mut().enumerate() {
            let uri = model.uris[member.uri as usize].as_bytes();
            let is_ambiguous = namesakes[&(member.role as u8, member.local.clone())] > 1;
            let is_qualified = uri == XML_URI.as_bytes() || is_ambiguous && member.uri != NO_URI;
            let mut key = Vec::new();
            match member.role {
                Role::Any => {
                    form.any = Some(index);
                    continue;
                }
                Role::Text => key.extend(TEXT_KEY),
                role => write_key(role, is_qualified.then_some(uri), &member.local, &mut key),
            }
            member.set_key(key);
            // An attribute answers to its bare name too, until an element takes that.
            form.by_key.extend(member.key.strip_prefix(b"@").map(|bare| (bare.into(), index)));
            form.by_key.insert(member.key.clone(), index);
        }
        Self { members, ..form }
    }

    /// The members that take turns with the one at `first`.
    pub fn turn(&self, first: usize) -> Range<usize> {
        let sequence = |member: &Member| member.sequence.map(|(id, _)| id);
        let own = sequence(&self.members[first]);
        first..first + self.members[first..].iter().take_while(|m| sequence(m) == own).count()
    }
}

fn simple(of_type: &Type) -> Option<Scalar> {
    let is_bare = of_type.attributes.is_empty() && of_type.any_attribute.is_none();
    match &of_type.content {
        Content::Simple(simple) if is_bare => Some(Scalar::of(simple)),
        _ => None,
    }
}

/// Appends `local`, `{uri}local`, `@local` or `@xml:local`.
pub(super) fn write_key(role: Role, uri: Option<&[u8]>, local: &[u8], out: &mut Vec<u8>) {
    out.extend((role == Role::Attribute).then_some(b'@'));
    match uri {
        Some(uri) if uri == XML_URI.as_bytes() => out.extend(b"xml:"),
        Some(uri) => [b"{", uri, b"}"].iter().for_each(|piece| out.extend_from_slice(piece)),
        None => {}
    }
    out.extend_from_slice(local);
}

impl Member {
    fn of_role(role: Role) -> Self {
        Self { role, ..Self::default() }
    }

    fn named(role: Role, name: &Name) -> Self {
        let local = name.local.as_bytes();
        Self {
            uri: name.uri,
            local: local.into(),
            start_tag: [b"<", local, b">"].concat().into(),
            end_tag: [b"</", local, b">"].concat().into(),
            ..Self::of_role(role)
        }
    }

    fn element(model: &Model, id: ElementId) -> Self {
        let element = &model.elements[id as usize];
        Self {
            of_type: element.of_type,
            scalar: simple(&model.types[element.of_type as usize]),
            default: element.preset.as_ref().map(|preset| preset.text.clone()),
            is_nillable: element.is_nillable,
            ..Self::named(Role::Element, &element.name)
        }
    }

    pub fn root(model: &Model, id: ElementId) -> Self {
        let mut root = Self::element(model, id);
        root.set_key(root.local.to_vec());
        root
    }

    fn set_key(&mut self, key: Vec<u8>) {
        let mut label = Vec::new();
        json::string(&key, &mut label).expect("writing to memory cannot fail");
        label.push(b':');
        (self.key, self.label) = (key.into(), label.into());
    }

    fn is(&self, other: &Self) -> bool {
        (self.role, self.uri, &self.local) == (other.role, other.uri, &other.local)
    }
}

/// Flattens a content model into one member for each name.
struct Walk<'a> {
    model: &'a Model,
    wildcards: &'a mut Vec<Wildcard>,
    sequences: usize,
}

impl Walk<'_> {
    fn members(&mut self, particle: &Particle, is_in_repetition: bool) -> Vec<Member> {
        let repeats = particle.max != Some(1);
        let is_repeated = is_in_repetition || repeats;
        let mut members = Vec::new();
        match &particle.term {
            Term::Any(wildcard) => {
                self.wildcards.push(wildcard.clone());
                members.push(Member::of_role(Role::Any));
            }
            Term::Element(id) => {
                let ids = [id].into_iter().chain(&self.model.elements[*id as usize].substitutes);
                for id in ids.filter(|id| !self.model.elements[**id as usize].is_abstract) {
                    add_branch(&mut members, vec![Member::element(self.model, *id)]);
                }
            }
            Term::Group(group) => {
                for inner in &group.particles {
                    let inner = self.members(inner, is_repeated);
                    match group.compositor {
                        Compositor::Choice => add_branch(&mut members, inner),
                        _ => inner.into_iter().for_each(|member| append(&mut members, member)),
                    }
                }
                // If all of a sequence is optional, any order of its repetitions is valid.
                let takes_turns = group.compositor == Compositor::Sequence
                    && group.particles.len() > 1
                    && group.particles.iter().any(|inner| inner.min > 0);
                if is_repeated && takes_turns {
                    self.sequences += 1;
                    for member in members.iter_mut().filter(|member| member.role != Role::Any) {
                        member.sequence = Some((self.sequences, member.repeats));
                    }
                }
            }
        }
        let is_woven = repeats && members.len() > 1;
        for member in &mut members {
            member.repeats |= repeats;
            member.is_woven |= is_woven;
        }
        members
    }
}

fn append(members: &mut Vec<Member>, member: Member) {
    let Some(at) = members.iter().position(|known| known.is(&member)) else {
        return members.push(member);
    };
    let is_apart = at + 1 < members.len() && member.role != Role::Any;
    let known = &mut members[at];
    known.repeats = true;
    known.is_woven |= is_apart || member.is_woven;
    known.is_scattered |= is_apart || member.is_scattered;
}

/// Adds a choice's branch, so that one order suits all the branches if any can.
fn add_branch(members: &mut Vec<Member>, branch: Vec<Member>) {
    let mut before = members.len();
    // Sequences that share a name must be dealt out together.
    let shared = branch.iter().any(|member| members.iter().any(|known| known.is(member)));
    let sequence = members.iter().chain(&branch).find_map(|member| member.sequence);
    for member in branch.into_iter().rev() {
        let Some(at) = members.iter().position(|known| known.is(&member)) else {
            members.insert(before, member);
            continue;
        };
        if at > before {
            members[before..=at].iter_mut().for_each(|known| known.is_woven = true);
        }
        let known = &mut members[at];
        known.repeats |= member.repeats;
        known.is_woven |= member.is_woven;
        known.is_scattered |= member.is_scattered;
        before = before.min(at);
    }
    if let Some((id, _)) = sequence.filter(|_| shared) {
        for member in members.iter_mut().filter(|member| member.role != Role::Any) {
            member.sequence = Some((id, member.sequence.map_or(member.repeats, |(_, many)| many)));
        }
    }
}
