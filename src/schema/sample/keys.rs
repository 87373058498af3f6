//! Keeping IDs and keys distinct, and references resolved, in bounded memory.
//!
//! Fields get numbered values, which cannot repeat. The first rows of each key are kept as well,
//! for references to choose from, and to catch what numbering cannot, such as fixed values.

use hashbrown::HashMap;

use super::values::Values;
use crate::schema::model::{ConstraintKind, Element, Model, Name, NameTest, Path};
use crate::schema::simple::{IdKind, SimpleType};

const MOST_ROWS: usize = 10_000;

/// The first row that each table had the last time. A reference that comes before any key uses it,
/// since numbering will give it again.
pub(super) type Hints = HashMap<usize, Vec<String>>;

#[derive(Clone)]
struct Row {
    /// Where in the output it was added.
    at: usize,
    key: Vec<u8>,
    texts: Vec<String>,
}

/// The rows of a key, or the references that are not yet resolved.
#[derive(Clone, Default)]
pub(super) struct Table {
    rows: Vec<Row>,
    indexes: HashMap<Vec<u8>, usize>,
    /// The next number for each field.
    serials: Vec<u64>,
}

/// A constraint of an open element.
#[derive(Clone)]
struct Extent {
    constraint: usize,
    depth: usize,
    /// For a reference: the key's first row that is inside this element, and its own first.
    first_key: usize,
    first_own: usize,
}

/// An open element that a selector has chosen.
#[derive(Clone)]
struct Target {
    extent: Extent,
    depth: usize,
    fields: Vec<Option<(Vec<u8>, String)>>,
    /// The row that a reference is to match.
    model_row: Option<Vec<String>>,
    is_numbered: bool,
}

/// What is open at some place in the document.
#[derive(Clone, Default)]
pub(super) struct Context<'a> {
    pub path: Vec<&'a Name>,
    extents: Vec<Extent>,
    targets: Vec<Target>,
}

pub(super) struct Keys<'a> {
    model: &'a Model,
    pub context: Context<'a>,
    /// One for each constraint, then one of IDs, and one of references to IDs.
    pub tables: Vec<Table>,
    pub hints: Hints,
    /// The tables of constraints that have begun anew since this was last emptied.
    pub retired: Vec<(usize, Table)>,
}

impl Table {
    fn add(&mut self, row: Row) {
        self.indexes.insert(row.key.clone(), self.rows.len());
        self.rows.push(row);
    }

    fn keep(&mut self, count: usize) {
        for row in self.rows.drain(count.min(self.rows.len())..) {
            self.indexes.remove(&row.key);
        }
    }

    fn has(&self, key: &[u8], first: usize) -> bool {
        self.indexes.get(key).is_some_and(|index| *index >= first)
    }

    /// Adds a row, and tells whether it is certain to be new.
    fn add_distinct(&mut self, row: Row, is_numbered: bool) -> bool {
        let (is_new, has_room) = (!self.has(&row.key, 0), self.rows.len() < MOST_ROWS);
        if is_new && has_room {
            self.add(row);
        }
        is_new && (has_room || is_numbered)
    }

    fn serial(&mut self, field: usize) -> &mut u64 {
        self.serials.resize(self.serials.len().max(field + 1), 0);
        &mut self.serials[field]
    }
}

fn passes(test: &NameTest, name: &Name) -> bool {
    test.uri.is_none_or(|uri| uri == name.uri)
        && test.local.as_ref().is_none_or(|l| *l == name.local)
}

/// Whether one of the paths leads down these elements, and then to the attribute if there is one.
fn leads(paths: &[Path], names: &[&Name], attribute: Option<&Name>) -> bool {
    paths.iter().any(|path| {
        let ends = match (&path.attribute, attribute) {
            (Some(test), Some(name)) => passes(test, name),
            (test, name) => test.is_none() && name.is_none(),
        };
        ends && (names.len() == path.steps.len() || path.is_deep && names.len() > path.steps.len())
            && path
                .steps
                .iter()
                .rev()
                .zip(names.iter().rev())
                .all(|(test, name)| passes(test, name))
    })
}

impl Context<'_> {
    /// Whether the key is open, or a reference to it is.
    pub fn uses(&self, model: &Model, key: usize) -> bool {
        self.extents.iter().any(|Extent { constraint, .. }| {
            *constraint == key
                || model.constraints[*constraint].kind == ConstraintKind::Reference(key as u32)
        })
    }
}

impl<'a> Keys<'a> {
    pub fn new(model: &'a Model) -> Self {
        let tables = vec![Table::default(); model.constraints.len() + 2];
        Self {
            model,
            context: Context::default(),
            tables,
            hints: Hints::new(),
            retired: Vec::new(),
        }
    }

    fn ids(&self) -> usize {
        self.model.constraints.len()
    }

    fn key_of(&self, constraint: usize) -> Option<usize> {
        match self.model.constraints[constraint].kind {
            ConstraintKind::Reference(key) => Some(key as usize),
            _ => None,
        }
    }

    /// Whether it has had to keep any values apart.
    pub fn is_in_use(&self) -> bool {
        self.ids() > 0 || !self.tables[self.ids()].rows.is_empty()
    }

    /// A row for a reference to match.
    fn choose(&self, key: usize, first: usize, values: &mut Values) -> Option<Vec<String>> {
        match self.tables[key].rows.get(first..) {
            Some([]) | None => self.hints.get(&key).cloned(),
            Some(rows) => Some(super::words::pick(&mut values.rng, rows).texts.clone()),
        }
    }

    #[inline]
    pub fn enter(&mut self, element: &'a Element, values: &mut Values) {
        self.context.path.push(&element.name);
        if self.context.extents.is_empty() && element.constraints.is_empty() {
            return;
        }
        let depth = self.context.path.len();
        let own = element.constraints.iter().map(|id| *id as usize);
        for id in own.clone() {
            let table = self.key_of(id).unwrap_or(id);
            if !self.context.uses(self.model, table) {
                self.retired.push((table, std::mem::take(&mut self.tables[table])));
            }
        }
        for constraint in own {
            let first_key = self.key_of(constraint).map_or(0, |key| self.tables[key].rows.len());
            let first_own = self.tables[constraint].rows.len();
            self.context.extents.push(Extent { constraint, depth, first_key, first_own });
        }
        for extent in &self.context.extents {
            let constraint = &self.model.constraints[extent.constraint];
            if leads(&constraint.selector, &self.context.path[extent.depth..], None) {
                let key = self.key_of(extent.constraint);
                let target = Target {
                    extent: extent.clone(),
                    depth,
                    fields: vec![None; constraint.fields.len()],
                    model_row: key.and_then(|key| self.choose(key, extent.first_key, values)),
                    is_numbered: false,
                };
                self.context.targets.push(target);
            }
        }
    }

    /// The open targets and their fields that the current element, or its attribute, is.
    fn fields(&self, attribute: Option<&Name>) -> Vec<(usize, usize)> {
        let Context { path, targets, .. } = &self.context;
        let mut found = Vec::new();
        for (index, target) in targets.iter().enumerate() {
            let fields = self.model.constraints[target.extent.constraint].fields.iter().enumerate();
            let matching =
                fields.filter(|(_, paths)| leads(paths, &path[target.depth..], attribute));
            found.extend(matching.map(|(field, _)| (index, field)));
        }
        found
    }

    /// Whether a key needs a child or an attribute of this name, or something inside it.
    pub fn wants(&self, name: &Name, is_attribute: bool) -> bool {
        self.context.targets.iter().any(|target| {
            let constraint = &self.model.constraints[target.extent.constraint];
            let below = self.context.path.len() - target.depth;
            let open =
                constraint.fields.iter().zip(&target.fields).filter(|(_, got)| got.is_none());
            constraint.kind == ConstraintKind::Key
                && open.flat_map(|(paths, _)| paths).any(|path| {
                    let test =
                        if is_attribute { path.attribute.as_ref() } else { path.steps.get(below) };
                    test.is_some_and(|test| passes(test, name))
                })
        })
    }

    /// For an element that has no value.
    pub fn check_is_no_field(&self) -> Result<(), String> {
        let is_none = self.context.targets.is_empty() || self.fields(None).is_empty();
        if is_none {
            Ok(())
        } else {
            Err("it is the field of a key, but has no simple type".into())
        }
    }

    /// Makes `out` the value of the current element or its attribute, unless it `is_fixed` already.
    pub fn value(
        &mut self,
        of_type: &SimpleType,
        attribute: Option<&'a Name>,
        is_fixed: bool,
        at: usize,
        values: &mut Values,
        out: &mut String,
    ) -> Result<(), String> {
        let name = attribute.or(self.context.path.last().copied()).map_or("", |name| &name.local);
        if self.context.targets.is_empty() && !of_type.has_ids() {
            return if is_fixed { Ok(()) } else { values.any(of_type, name, out) };
        }
        let (fields, ids) = (self.fields(attribute), self.ids());
        let targets = &self.context.targets;
        if fields.iter().any(|(target, field)| targets[*target].fields[*field].is_some()) {
            return Err("the field of a key would have two values".into());
        }
        let is_reference = of_type.contains(&|part| part.id_kind == Some(IdKind::Reference));
        let wanted = (fields.iter())
            .find_map(|(target, field)| Some(targets[*target].model_row.as_ref()?[*field].clone()))
            .or_else(|| is_reference.then(|| self.choose(ids, 0, values)?.pop())?);
        let counter = match of_type.has_ids() && !is_reference {
            true => Some((ids, 0)),
            false => {
                (fields.iter().map(|(target, field)| (targets[*target].extent.constraint, *field)))
                    .find(|(constraint, _)| self.key_of(*constraint).is_none())
            }
        };
        let mut is_numbered = false;
        match wanted {
            _ if is_fixed => {}
            Some(text) if values.check(of_type, &text).is_ok() => *out = text,
            _ => {
                is_numbered = counter.is_some_and(|(table, field)| {
                    values.distinct(of_type, name, self.tables[table].serial(field), out).is_some()
                });
                if !is_numbered {
                    out.clear();
                    values.any(of_type, name, out)?;
                }
            }
        }
        for (kind, id) in values.ids(of_type, out) {
            let row = Row { at, key: id.clone().into(), texts: vec![id] };
            if kind == IdKind::Reference {
                self.refer(ids + 1, ids, 0, row);
            } else if !self.tables[ids].add_distinct(row, is_numbered) {
                return Err("its type has too few values for every ID to differ".into());
            }
        }
        for (target, field) in fields {
            let target = &mut self.context.targets[target];
            target.fields[field] = Some((values.key(of_type, out), out.clone()));
            target.is_numbered |= is_numbered;
        }
        Ok(())
    }

    fn refer(&mut self, own: usize, key: usize, first_key: usize, row: Row) {
        if !self.tables[key].has(&row.key, first_key) {
            self.tables[own].add(row);
        }
    }

    /// Ends the current element. `at` is where it starts.
    #[inline]
    pub fn leave(&mut self, at: usize) -> Result<(), String> {
        let depth = self.context.path.len();
        while let Some(target) = self.context.targets.pop_if(|target| target.depth == depth) {
            let Extent { constraint: own, first_key, .. } = target.extent;
            let constraint = &self.model.constraints[own];
            let name = &constraint.name.local;
            let Some(fields) = target.fields.into_iter().collect::<Option<Vec<_>>>() else {
                if constraint.kind == ConstraintKind::Key {
                    return Err(format!("it cannot have every field of the key `{name}`"));
                }
                continue;
            };
            let (keys, texts): (Vec<_>, _) = fields.into_iter().unzip();
            let row = Row { at, key: keys.concat(), texts };
            if let Some(key) = self.key_of(own) {
                self.refer(own, key, first_key, row);
            } else if !self.tables[own].add_distinct(row, target.is_numbered) {
                return Err(format!("its fields have too few values to keep `{name}` unique"));
            }
        }
        while let Some(extent) = self.context.extents.pop_if(|extent| extent.depth == depth) {
            self.resolve(&extent)?;
        }
        self.context.path.pop();
        Ok(())
    }

    fn resolve(&mut self, extent: &Extent) -> Result<(), String> {
        let Some(key) = self.key_of(extent.constraint) else { return Ok(()) };
        let name = &self.model.constraints[extent.constraint].name.local;
        let is_resolved = self.settle(extent.constraint, extent.first_own, key, extent.first_key);
        if is_resolved { Ok(()) } else { Err(format!("`{name}` has no key to refer to")) }
    }

    /// Checks the references to IDs, and those of the open elements.
    pub fn resolve_all(&mut self) -> Result<(), String> {
        for index in 0..self.context.extents.len() {
            self.resolve(&self.context.extents[index].clone())?;
        }
        let is_resolved = self.settle(self.ids() + 1, 0, self.ids(), 0);
        if is_resolved { Ok(()) } else { Err("an IDREF has no ID to refer to".into()) }
    }

    fn settle(&mut self, own: usize, first_own: usize, key: usize, first_key: usize) -> bool {
        let (keys, owed) = (&self.tables[key], self.tables[own].rows.get(first_own..));
        let is_resolved = owed.unwrap_or_default().iter().all(|row| keys.has(&row.key, first_key));
        if !is_resolved && let Some(first) = keys.rows.get(first_key) {
            self.hints.insert(key, first.texts.clone());
        }
        self.tables[own].keep(first_own);
        is_resolved
    }

    /// What [`Self::take_back`] needs. The open targets are few.
    pub fn mark(&self) -> (usize, Vec<Vec<bool>>) {
        let filled = |target: &Target| target.fields.iter().map(Option::is_some).collect();
        (self.context.path.len(), self.context.targets.iter().map(filled).collect())
    }

    /// Forgets all that was written from `at` on.
    pub fn take_back(&mut self, (depth, filled): &(usize, Vec<Vec<bool>>), at: usize) {
        let Context { path, extents, targets } = &mut self.context;
        path.truncate(*depth);
        extents.retain(|extent| extent.depth <= *depth);
        targets.truncate(filled.len());
        for (target, filled) in targets.iter_mut().zip(filled) {
            let later =
                target.fields.iter_mut().zip(filled).filter(|(_, was_filled)| !**was_filled);
            later.for_each(|(field, _)| *field = None);
        }
        for table in &mut self.tables {
            table.keep(table.rows.iter().rposition(|row| row.at < at).map_or(0, |last| last + 1));
        }
    }
}
