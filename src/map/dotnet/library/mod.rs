//! The members of .NET's types that scripts may use.
//!
//! Each row has the form `Owners.Names(parameters)|(others):Result`, with `::` for static members
//! and no parentheses for a property. Owners and names are parted by `|`; the owner `*` is any type
//! and `#` any number. Among types, `S` is the owner, `T` and `U` are its type arguments, `E` is the
//! element of the first argument, and `N` makes one overload for each type of arithmetic.
//! `&` marks an `out` parameter, and `...` a `params` array.

mod characters;
mod collections;
mod composite;
mod numbers;
mod patterns;
mod text;
mod time;

use std::sync::MutexGuard;

pub(crate) use characters::{to_lower, to_upper};
pub(super) use collections::Walk;
pub(super) use composite::is_american;
pub(super) use patterns::Pattern;

use super::date_format::american;
use super::run::{OBJECT_STEPS, Outcome, Run, check_count, throw};
use super::syntax::{Parameter, Signature};
use super::types::Type;
use super::value::{Contents, Value};

pub(super) type Function = fn(&mut Call) -> Outcome;
type Rows = &'static [(&'static str, Function)];

/// A call under way. The receiver, if there is one, is argument 0 and is not null.
pub(super) struct Call<'a, 'r> {
    pub run: &'a mut Run<'r>,
    pub arguments: &'a [Value],
    pub result: &'a Type,
    /// Whether it was given the culture en-US.
    pub is_american: bool,
}

fn null_argument<T>() -> Outcome<T> {
    throw("ArgumentNullException", "Value cannot be null.")
}

fn out_of_range<T>() -> Outcome<T> {
    throw("ArgumentOutOfRangeException", "Specified argument was out of the range of valid values.")
}

/// The range of `length` items from `start`, or of all the rest, among `size`.
fn range(size: usize, start: i64, length: Option<i64>) -> Outcome<std::ops::Range<usize>> {
    let end = length.map_or(size as i64, |length| start + length);
    if 0 <= start && start <= end && end <= size as i64 {
        Ok(start as usize..end as usize)
    } else {
        out_of_range()
    }
}

impl<'a> Call<'a, '_> {
    /// An argument, or `null` if this overload lacks it.
    fn get(&self, at: usize) -> &'a Value {
        self.arguments.get(at).unwrap_or(&Value::Null)
    }

    fn int(&self, at: usize) -> i64 {
        self.get(at).integer()
    }

    /// An argument that is an `int`, if this overload has one there.
    fn optional(&self, at: usize) -> Option<i64> {
        self.get(at).is(&Type::INT).then(|| self.int(at))
    }

    /// Refuses a negative capacity, which is a constructor's last argument and otherwise unused.
    fn capacity(&self) -> Outcome<()> {
        if self.arguments.last().is_some_and(|it| it.integer() < 0) {
            out_of_range()
        } else {
            Ok(())
        }
    }

    /// The argument of this enumeration, if there is one.
    fn option(&self, name: &str) -> Option<i64> {
        self.arguments
            .iter()
            .find(|it| matches!(it, Value::Integer(..)) && it.ty().name == name)
            .map(Value::integer)
    }

    fn text(&self, at: usize) -> Outcome<&'a [u16]> {
        if self.get(at).is_null() { null_argument() } else { Ok(self.get(at).units()) }
    }

    fn string(&self, at: usize) -> Outcome<String> {
        self.text(at).map(String::from_utf16_lossy)
    }

    fn contents(&self, at: usize) -> Outcome<MutexGuard<'a, Contents>> {
        match self.get(at) {
            Value::Object(object) => Ok(object.lock()),
            _ => null_argument(),
        }
    }

    /// A copy of the elements of a collection.
    fn items(&mut self, at: usize) -> Outcome<Vec<Value>> {
        if self.get(at).is_null() {
            return null_argument();
        }
        let (mut walk, mut items) = (Walk::new(self.get(at).clone())?, Vec::new());
        while let Some(item) = walk.next()? {
            items.push(item);
            check_count(items.len())?;
        }
        self.run.step(items.len()).map(|()| items)
    }

    /// A collection of the result's type.
    fn sequence(&mut self, items: Vec<Value>) -> Outcome {
        check_count(items.len())?;
        self.run.step(OBJECT_STEPS + items.len()).map(|()| Value::sequence(self.result, items))
    }

    /// An argument's `ToString()`.
    fn written(&self, at: usize) -> Outcome<Vec<u16>> {
        let mut units = Vec::new();
        self.write(self.get(at), "", &mut units).map(|()| units)
    }

    /// `ToString(format)` in the call's culture.
    fn write(&self, value: &Value, format: &str, out: &mut Vec<u16>) -> Outcome<()> {
        let (world, start) = (self.run.world, out.len());
        match value {
            Value::Date(moment) if self.is_american => {
                let moment = if format == "U" { moment.to_utc(world) } else { *moment };
                Value::Date(moment).write(american(format), world, out)
            }
            _ if self.is_american
                && value.ty().numeric().is_some()
                && format.starts_with(['C', 'c']) =>
            {
                value.write(format, world, out)?;
                let text = String::from_utf16_lossy(&out.split_off(start));
                out.extend(text.replace('¤', "$").encode_utf16());
                Ok(())
            }
            _ => value.write(format, world, out),
        }
    }

    /// Ends a `Try` method: sets the `out` argument, and says whether there was a value for it.
    fn tried(&mut self, value: Option<Value>, default: impl FnOnce() -> Value) -> Outcome {
        let is_found = value.is_some();
        if let Some(Value::Reference(place)) = self.arguments.last() {
            self.run.stack[*place] = value.unwrap_or_else(default);
        }
        Ok(is_found.into())
    }
}

fn type_of(text: &'static str, owner: &Type, first: &Type, number: &'static str) -> Type {
    let inner = |text| type_of(text, owner, first, number);
    if let Some(element) = text.strip_suffix("[]").or(text.strip_prefix("...")) {
        return inner(element).array();
    }
    match (text, text.split_once('<')) {
        (_, Some((name, argument))) => {
            Type::generic(name, vec![inner(argument.trim_end_matches('>'))])
        }
        ("S", _) => owner.clone(),
        ("T", _) => owner.argument(0),
        ("U", _) => owner.argument(1),
        ("E", _) => first.argument(0),
        ("N", _) => Type::plain(number),
        _ => Type::plain(text),
    }
}

/// The overloads of a member. `first` is the type of the call's first argument.
pub(super) fn members(
    owner: &Type,
    is_static: bool,
    name: &str,
    is_property: bool,
    first: Option<&Type>,
) -> Vec<(Signature, Function)> {
    let is_owner = |it: &str| match it {
        "*" => !matches!(owner.name, "void" | "null" | "CultureInfo"),
        "#" => owner.numeric().is_some() && owner.name != "char",
        _ => owner.derives_from(it),
    };
    let mut members = Vec::new();
    for (row, function) in [
        text::ROWS,
        characters::ROWS,
        composite::ROWS,
        numbers::ROWS,
        time::ROWS,
        collections::ROWS,
        patterns::ROWS,
    ]
    .into_iter()
    .flatten()
    {
        let Some((head, result)) = row.rsplit_once(':') else { continue };
        let (head, lists) = head.split_once('(').unwrap_or((head, ""));
        let Some((owners, names)) = head.split_once(if is_static { "::" } else { "." }) else {
            continue;
        };
        if lists.is_empty() != is_property
            || !names.split('|').any(|it| it == name)
            || !owners.split('|').any(is_owner)
        {
            continue;
        }
        for list in lists.split('|').map(|list| list.trim_matches(['(', ')'])) {
            let numbers = ["int", "long", "float", "double", "decimal"];
            for number in &numbers[..if list.split(',').any(|it| it == "N") { 5 } else { 1 }] {
                let ty = |text| type_of(text, owner, first.unwrap_or(&Type::OBJECT), number);
                let parameter = |it: &'static str| Parameter {
                    ty: ty(it.trim_start_matches('&')),
                    is_reference: it.starts_with('&'),
                };
                let parameters = list.split_terminator(',').map(parameter).collect();
                members.push((
                    Signature { parameters, is_variadic: list.contains("..."), result: ty(result) },
                    *function,
                ));
            }
        }
    }
    members
}
