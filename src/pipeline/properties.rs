//! A router's properties: their names, where their values come from, and which of them route.

use hashbrown::HashMap;

use crate::error::{Error, Result, nearest};
use crate::filter::PropertyId;
use crate::message::{Context, Declared, Standing};
use crate::value::{Column, FieldType, ValueType};

/// Where a property's value comes from, unless the caller has put one in its place.
#[derive(Clone, Copy)]
pub(super) enum Property {
    /// One of the record's cells, as it is.
    Own(usize),
    Header(usize),
    Computed(usize),
    MessageType,
    /// A schema's: the cell that the record's type has for it, or else this header cell.
    Promoted(Option<u32>),
    /// Only the caller gives it one.
    Given,
}

/// What a router knows of one of its properties.
#[cfg(feature = "service")]
pub(crate) struct Description<'a> {
    pub name: &'a str,
    pub aliases: Vec<&'a str>,
    pub compared_as: Option<ValueType>,
    pub is_promoted: bool,
}

#[cfg(feature = "service")]
impl super::Router {
    pub(crate) fn describe_properties(&self) -> impl Iterator<Item = Description<'_>> {
        let Properties { names, types, written, aliases, .. } = &self.0.properties;
        (0..).zip(names).map(move |(id, name): (PropertyId, _)| Description {
            name,
            aliases: aliases.iter().filter(|own| *own.1 == id).map(|own| &**own.0).collect(),
            compared_as: types.get(&id).copied(),
            is_promoted: !written.contains_key(&id),
        })
    }
}

/// The schemas' properties, then the fields, then the caller's.
#[derive(Clone, Default)]
pub(super) struct Properties {
    pub names: Vec<String>,
    pub sources: Vec<Property>,
    pub columns: Vec<Column>,
    /// Those that filters compare by their own type, and not by the constant's.
    pub types: HashMap<PropertyId, ValueType>,
    /// Those that never route. A distinguished field has the path of a field that would.
    pub written: HashMap<PropertyId, Option<String>>,
    ids: HashMap<String, PropertyId>,
    aliases: HashMap<String, PropertyId>,
}

impl Properties {
    pub fn add(&mut self, name: &str, source: Property, column: Column) -> Result<PropertyId> {
        let id = self.names.len() as PropertyId;
        if self.ids.insert(name.to_owned(), id).is_some() {
            return Err(Error::usage(format!("two properties are called `{name}`")));
        }
        if matches!(column.of_type, FieldType::Date | FieldType::Timestamp { .. }) {
            self.types.insert(id, ValueType::Time);
        }
        self.names.push(name.to_owned());
        self.sources.push(source);
        self.columns.push(column);
        Ok(id)
    }

    /// Takes in what the schemas say of a property.
    pub fn declare(&mut self, id: PropertyId, declared: &Declared) {
        self.aliases.extend(declared.aliases.iter().map(|alias| (alias.clone(), id)));
        self.types.extend(declared.compared_as.map(|of_type| (id, of_type)));
        self.written.extend(declared.distinguished_at.clone().map(|path| (id, Some(path))));
    }

    /// Adds a property of the caller's, unless a schema has it already.
    pub fn add_given(&mut self, name: &str, standing: Standing) -> Result<()> {
        let is_a_schemas = |id: &PropertyId| {
            matches!(self.sources[*id as usize], Property::MessageType | Property::Promoted(_))
        };
        let id = match self.id(name).filter(is_a_schemas) {
            Some(id) => id,
            None => self.add(name, Property::Given, Column::default())?,
        };
        #[cfg(feature = "schema")]
        self.types.extend(crate::schema::promotion::system_type(name).map(|own| (id, own)));
        if standing == Standing::Written {
            self.written.entry(id).or_default();
        }
        Ok(())
    }

    #[inline]
    pub fn id(&self, name: &str) -> Option<PropertyId> {
        self.ids.get(name).or_else(|| self.aliases.get(name)).copied()
    }

    /// A property that has one value, as filters and destinations need.
    pub fn single(&self, name: &str) -> Result<PropertyId> {
        let id = self.id(name).ok_or_else(|| {
            let known = nearest(name, self.names.iter().map(String::as_str));
            let help = match self.qualified(name).or(known.map(|known| format!("`{known}`"))) {
                Some(known) => format!("did you mean {known}?"),
                None => format!("define it with --field {name}=PATH"),
            };
            Error::usage(format!("there is no property `{name}`")).with_help(help)
        })?;
        if self.columns[id as usize].is_list {
            return Err(Error::usage(format!("`{name}` is a list, and one value is needed here"))
                .with_help(
                    "add a --field: a path gives its first match, and count(PATH) how many",
                ));
        }
        Ok(id)
    }

    /// The properties that are `name` with something before it.
    fn qualified(&self, name: &str) -> Option<String> {
        let ends_so =
            |own: &&String| own.strip_suffix(name).is_some_and(|rest| rest.ends_with(['.', '#']));
        let all: Vec<_> = self.names.iter().filter(ends_so).map(|own| format!("`{own}`")).collect();
        (!all.is_empty()).then(|| all.join(" or "))
    }

    /// A property that a route's filter may use.
    pub fn routable(&self, name: &str) -> Result<PropertyId> {
        let id = self.single(name)?;
        let (what, path) = match self.written.get(&id) {
            None => return Ok(id),
            Some(Some(path)) => ("a distinguished field", path.as_str()),
            Some(None) => ("a written property", "PATH"),
        };
        Err(Error::usage(format!("`{name}` is {what}, and only promoted properties route"))
            .with_help(format!("promote it with --field '{name}={path}'")))
    }

    /// Puts the caller's value of a property that is not taken from the record.
    pub fn set(&self, context: &mut Context, name: &str, value: Option<&str>) -> Result<()> {
        let id = self.single(name)?;
        if let Property::Own(_) | Property::Header(_) | Property::Computed(_) =
            self.sources[id as usize]
        {
            return Err(Error::usage(format!(
                "`{name}` is a field, and takes its value from the record"
            )));
        }
        match value {
            Some(_) => context.put(id, value, Standing::Promoted),
            None => context.remove(id),
        }
        Ok(())
    }

    /// Puts the caller's value over any property's, which no longer routes.
    pub fn write(&self, context: &mut Context, name: &str, value: Option<&str>) -> Result<()> {
        let id = self.single(name)?;
        let (of_type, mut normal) = (self.columns[id as usize].of_type, Vec::new());
        let Some(text) = value.filter(|_| of_type != FieldType::Text) else {
            context.put(id, value, Standing::Written);
            return Ok(());
        };
        let expected = match of_type.normalise(text.trim_ascii().as_bytes(), &mut normal) {
            None => Some(of_type.expectation()),
            Some(()) => of_type.parquet_misfit(&normal).map(|(holds, _)| holds.to_owned()),
        };
        if let Some(expected) = expected {
            return Err(Error::usage(format!(
                "`{name}` cannot be \"{text}\": it takes {expected}"
            )));
        }
        context.put(id, Some(&String::from_utf8_lossy(&normal)), Standing::Written);
        Ok(())
    }
}
