//! Fields that have a type, and lists.

use super::batch::Values;
use super::router::Plan;
use crate::error::{Error, shown};
use crate::filter::PropertyId;
use crate::output::json;
use crate::value::FieldType;

/// Gives typed values their one spelling, and makes lists.
#[derive(Default)]
pub(super) struct Converter {
    value: Vec<u8>,
    list: Vec<u8>,
    /// The present row's first value that its field cannot have.
    pub fault: Option<Fault>,
    is_for_parquet: bool,
}

impl Converter {
    #[inline]
    pub fn start_row(&mut self, plan: &Plan) {
        (self.fault, self.is_for_parquet) = (None, plan.is_for_parquet);
    }

    /// A value that is not of the type stays as it is.
    pub fn value<'a>(
        &'a mut self,
        text: Option<&'a [u8]>,
        of_type: FieldType,
        id: PropertyId,
    ) -> Option<&'a [u8]> {
        if of_type == FieldType::Text {
            return text;
        }
        let text = Some(text?.trim_ascii()).filter(|text| !text.is_empty())?;
        self.value.clear();
        let normal = of_type.normalise(text, &mut self.value).map(|()| &self.value[..]);
        let misfit =
            normal.filter(|_| self.is_for_parquet).and_then(|value| of_type.parquet_misfit(value));
        if normal.is_none() || misfit.is_some() {
            self.fault.get_or_insert_with(|| Fault { property: id, value: shown(text), misfit });
        }
        normal.or(Some(text))
    }

    pub fn list<'a>(
        &mut self,
        items: impl Iterator<Item = Option<&'a [u8]>>,
        of_type: FieldType,
        id: PropertyId,
    ) -> &[u8] {
        let mut list = std::mem::take(&mut self.list);
        list.clear();
        list.push(b'[');
        for (index, item) in items.enumerate() {
            list.extend((index > 0).then_some(b','));
            json::value(of_type, self.value(item, of_type, id), &mut list);
        }
        list.push(b']');
        self.list = list;
        &self.list
    }
}

/// A value that its field cannot have.
pub(super) struct Fault {
    property: PropertyId,
    value: String,
    /// What [`FieldType::parquet_misfit`] says, if the value is of the type.
    misfit: Option<(&'static str, &'static str)>,
}

impl Fault {
    #[cold]
    pub fn error(&self, values: &Values<'_>) -> Error {
        let (plan, id) = (values.source.plan, self.property as usize);
        let (name, column) = (&plan.properties.names[id], plan.properties.columns[id]);
        let found =
            format!("`{name}` {} \"{}\"", if column.is_list { "holds" } else { "is" }, self.value);
        match self.misfit {
            None => values.blame(format!("{found}, which is not {}", column.of_type.expectation())),
            Some((holds, instead)) => {
                values.blame(format!("{found}, and its Parquet column takes {holds}")).with_help(
                    format!("ask for `{name}:{instead}`, or leave out the type to keep it as text"),
                )
            }
        }
    }
}
