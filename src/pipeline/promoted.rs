//! The properties that a record has from its message type, and from its envelopes'.

use std::sync::Arc;

use super::batch::Values;
use super::properties::{Properties, Property};
use crate::error::{Error, ErrorKind, Result, printable, shown};
use crate::filter::PropertyId;
use crate::message::{Catalog, MessageType, SchemaPath};
use crate::value::Column;
use crate::xpath::forward::{Compiler, Found, TYPE_SLOT, Target, TypePath, as_text};

#[derive(Clone)]
pub(super) struct Promoted {
    catalog: Arc<Catalog>,
    /// Per type, the properties that it promotes in ascending order, each with its slot.
    slots: Vec<Vec<(PropertyId, u32)>>,
}

impl Promoted {
    /// Adds the catalog's properties, but for those that a field replaces. Also compiles the
    /// `records` path, or without one the way through the envelopes.
    pub fn compile<'a>(
        catalog: &'a Arc<Catalog>,
        records: Option<&str>,
        is_replaced: impl Fn(&str) -> bool,
        compiler: &mut Compiler<'a>,
        properties: &mut Properties,
    ) -> Result<Self> {
        let has_envelopes = catalog.has_envelopes();
        let are_records = has_envelopes && records.is_none();
        compiler.expect_messages(has_envelopes, are_records)?;
        if !are_records {
            compile_records(compiler, records)?;
        }
        let mut ids = Vec::new();
        for (index, declared) in catalog.properties.iter().enumerate() {
            let source = if index == 0 { Property::MessageType } else { Property::Promoted(None) };
            ids.push(match is_replaced(&declared.name) {
                true => None,
                false => Some(properties.add(&declared.name, source, Column::default())?),
            });
            ids[index].into_iter().for_each(|id| properties.declare(id, declared));
        }
        let mut slots = vec![Vec::new(); catalog.types.len()];
        let can_be_record = |(_, own): &(u32, &MessageType)| own.is_root || records.is_some();
        for (number, own) in (0..).zip(&catalog.types).filter(can_be_record) {
            let MessageType { uri, local, .. } = own;
            let path_of = |SchemaPath { text, prefixes, .. }: &'a SchemaPath| TypePath {
                number,
                uri,
                local,
                text,
                prefixes,
            };
            compiler.message_type(number, uri, local);
            if let Some(body) = &own.body {
                compiler.body(path_of(body), own.needs_body).map_err(|error| body.blame(error))?;
            }
            let slots: &mut Vec<(PropertyId, u32)> = &mut slots[number as usize];
            for promotion in &own.promotions {
                let Some(id) = ids[promotion.property] else { continue };
                let mut targets = Vec::new();
                if own.body.is_none() || !are_records {
                    let known = slots.iter().find(|(known, _)| *known == id).map(|(_, slot)| *slot);
                    let slot = known.unwrap_or(TYPE_SLOT + 1 + slots.len() as u32);
                    slots.extend(known.is_none().then_some((id, slot)));
                    targets.push(Target::Own(slot));
                }
                if let (Some(_), Property::Promoted(header)) =
                    (&own.body, &mut properties.sources[id as usize])
                {
                    let name = &catalog.properties[promotion.property].name;
                    let slot = header.get_or_insert_with(|| compiler.envelope_slot(name));
                    targets.push(Target::Enclosed(*slot));
                }
                for target in targets {
                    compiler
                        .promote(path_of(&promotion.path), target, promotion.preset.as_deref())
                        .map_err(|error| promotion.path.blame(error))?;
                }
            }
            slots.sort_unstable();
        }
        Ok(Self { catalog: Arc::clone(catalog), slots })
    }

    /// Whether a document may have no records, though no records path was given.
    pub fn has_envelopes(&self) -> bool {
        self.catalog.has_envelopes()
    }
}

pub(super) fn compile_records(compiler: &mut Compiler<'_>, records: Option<&str>) -> Result<()> {
    let records = records.unwrap_or("/*");
    compiler.records(records).map_err(|error| error.in_expression("records", records))
}

impl<'a> Values<'a> {
    #[inline(always)]
    fn type_cell(&self) -> Found<'a> {
        self.log.found(self.row.cells + TYPE_SLOT as usize, self.source.window.view)
    }

    #[inline(always)]
    fn known_type(&self) -> Option<(&'a Promoted, usize)> {
        let promoted = self.source.plan.promoted.as_ref()?;
        if let Found::Number(number) = self.type_cell() {
            Some((promoted, number as usize))
        } else {
            None
        }
    }

    pub(super) fn message_type(&self) -> Option<&'a [u8]> {
        match self.known_type() {
            Some((promoted, number)) => Some(promoted.catalog.types[number].name.as_bytes()),
            None => self.log.bytes(self.row.cells + TYPE_SLOT as usize, self.source.window.view),
        }
    }

    /// The properties that its own type promotes.
    #[inline(always)]
    pub(super) fn own_promotions(&self) -> &'a [(PropertyId, u32)] {
        self.known_type().map_or(&[], |(promoted, number)| &promoted.slots[number])
    }

    /// Its own value, or else that of the innermost envelope that has one, or a flat file's header's.
    pub(super) fn promotion(&self, property: PropertyId, header: Option<u32>) -> Option<&'a [u8]> {
        let (own, view) = (self.own_promotions(), self.source.window.view);
        own.binary_search_by_key(&property, |(id, _)| *id)
            .ok()
            .and_then(|at| self.log.bytes(self.row.cells + own[at].1 as usize, view))
            .or_else(|| self.log.bytes(self.row.header_cells + header? as usize, view))
            .or_else(|| self.source.given.inherited(property).map(str::as_bytes))
    }

    /// Fails unless exactly one schema declares its type.
    #[inline]
    pub(super) fn check_type(&self, promoted: &Promoted) -> Result<()> {
        match self.known_type().map(|(_, number)| &promoted.catalog.types[number]) {
            Some(MessageType { rival: None, .. }) => Ok(()),
            Some(MessageType { name, file, rival: Some(rival), .. }) => Err(self
                .blame(format_args!("both {file} and {rival} declare its message type, `{name}`"))
                .with_kind(ErrorKind::Usage)
                .with_help("give only one of them, or a root_reference to one")),
            None if promoted.catalog.is_open => Ok(()),
            None => Err(self.unknown_type(&promoted.catalog)),
        }
    }

    #[cold]
    fn unknown_type(&self, catalog: &Catalog) -> Error {
        let name = self.message_type().unwrap_or_default();
        let name = if name.len() > 1024 { shown(name) } else { printable(as_text(name)) };
        self.blame(format_args!("its message type, `{name}`, is unknown"))
            .with_help(catalog.help_for_unknown(&name))
    }
}
