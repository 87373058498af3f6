//! Arrays, lists, tables and exceptions.

use std::cmp::Ordering;
use std::mem::discriminant;

use super::super::arithmetic::{self, to_double};
use super::super::run::{Outcome, check_count, null_reference, throw};
use super::super::types::Type;
use super::super::value::{Contents, Value};
use super::text::{collate, place};
use super::{Call, Rows, null_argument, range};

pub(super) const ROWS: Rows = &[
    ("[].Length:int", count),
    (
        "List|ArrayList|ICollection|HashSet|Dictionary|Hashtable|MatchCollection|GroupCollection.Count:int",
        count,
    ),
    ("[].[](long):T", |c| {
        c.contents(0).and_then(|it| Ok(it.items[position(c.int(1), it.items.len())?].clone()))
    }),
    ("[].[]=(long,T):void", |c| {
        edit(c, |c, items| position(c.int(1), items.len()).map(|at| items[at] = c.get(2).clone()))
    }),
    ("List|ArrayList|HashSet|Dictionary|Hashtable::new()|(int):S", |c| {
        c.capacity().and_then(|()| c.sequence(Vec::new()))
    }),
    ("List|ArrayList::new(ICollection<T>):S", copy),
    ("List|ArrayList.ToArray():T[]", copy),
    ("List|ArrayList.[](int):T", item),
    ("MatchCollection.[](int):Match", item),
    ("List|ArrayList.[]=(int,T):void", |c| {
        edit(c, |c, items| {
            range(items.len(), c.int(1), Some(1)).map(|at| items[at.start] = c.get(2).clone())
        })
    }),
    ("List.Add(T):void", add),
    ("ArrayList.Add(T):int", add),
    ("List|ArrayList.AddRange(ICollection<T>):void", |c| {
        let more = c.items(1)?;
        edit(c, |_, items| check_count(items.len() + more.len()).map(|()| items.extend(more)))
    }),
    ("List|ArrayList.Insert(int,T):void", |c| {
        edit(c, |c, items| {
            items.insert(range(items.len(), c.int(1), None)?.start, c.get(2).clone());
            c.run.work(items.len())
        })
    }),
    ("List|ArrayList.RemoveAt(int):void", |c| {
        edit(c, |c, items| {
            items.remove(range(items.len(), c.int(1), Some(1))?.start);
            c.run.work(items.len())
        })
    }),
    ("List|ArrayList.Remove(T):bool", |c| {
        let (found, mut contents) = (find(c)?, c.contents(0)?);
        Ok(found.map(|at| contents.items.remove(at)).is_some().into())
    }),
    ("List|ArrayList.Contains(T):bool", |c| Ok(find(c)?.is_some().into())),
    ("List|ArrayList.IndexOf(T):int", |c| find(c).map(place)),
    ("Array::IndexOf(E[],E):int", |c| find(c).map(place)),
    ("List|ArrayList.Reverse():void", reverse),
    ("Array::Reverse(E[]):void", reverse),
    ("List|ArrayList.Sort():void", sort),
    ("Array::Sort(E[]):void", sort),
    ("List|ArrayList|HashSet|Dictionary|Hashtable.Clear():void", |c| {
        *c.contents(0)? = Contents::default();
        Ok(Value::Null)
    }),
    ("HashSet.Add(T):bool", |c| Ok(insert(c, c.get(1))?.into())),
    ("HashSet.Contains(T):bool", |c| Ok(c.contents(0)?.table.contains_key(c.get(1)).into())),
    ("Dictionary|Hashtable.Add(T,U):void", |c| match look_up(c)? {
        Some(_) => throw("ArgumentException", "An item with the same key has already been added."),
        None => insert(c, key(c)?).map(|_| Value::Null),
    }),
    ("Dictionary|Hashtable.[]=(T,U):void", |c| insert(c, key(c)?).map(|_| Value::Null)),
    ("Hashtable.[](T):U", |c| Ok(look_up(c)?.unwrap_or_default())),
    ("Dictionary.[](T):U", |c| {
        look_up(c)?.map_or_else(
            || throw("KeyNotFoundException", "The given key was not present in the dictionary."),
            Ok,
        )
    }),
    ("Dictionary|Hashtable.ContainsKey|Contains(T):bool", |c| Ok(look_up(c)?.is_some().into())),
    ("Dictionary|Hashtable.ContainsValue(U):bool", |c| {
        let contents = c.contents(0)?;
        c.run
            .step(comparisons(contents.table.len(), c.get(1)))
            .map(|()| contents.table.values().any(|it| it == c.get(1)).into())
    }),
    ("Dictionary.TryGetValue(T,&U):bool", |c| {
        let table = c.get(0);
        c.tried(look_up(c)?, || Value::default_of(&table.ty().argument(1)))
    }),
    ("HashSet|Dictionary|Hashtable.Remove(T):bool", |c| {
        if c.get(0).ty().name != "HashSet" {
            key(c)?;
        }
        let mut contents = c.contents(0)?;
        let removed = contents.table.shift_remove_full(c.get(1));
        c.run
            .work(removed.as_ref().map_or(0, |it| contents.table.len() - it.0))
            .map(|()| removed.is_some().into())
    }),
    ("Dictionary|Hashtable.Keys:ICollection<T>", |c| {
        c.contents(0).and_then(|it| c.sequence(it.table.keys().cloned().collect()))
    }),
    ("Dictionary|Hashtable.Values:ICollection<U>", |c| {
        c.contents(0).and_then(|it| c.sequence(it.table.values().cloned().collect()))
    }),
    ("KeyValuePair|DictionaryEntry.Key:T", |c| part(c, 0)),
    ("KeyValuePair|DictionaryEntry.Value:U", |c| part(c, 1)),
    ("Exception::new()|(string)|(string,Exception):S", |c| {
        let message = match c.get(0) {
            Value::Null => {
                format!("Exception of type 'System.{}' was thrown.", c.result).as_str().into()
            }
            name if matches!(
                c.result.name,
                "ArgumentNullException" | "ArgumentOutOfRangeException"
            ) && c.arguments.len() == 1 =>
            {
                let usual: Outcome = if c.result.name == "ArgumentNullException" {
                    null_argument()
                } else {
                    super::out_of_range()
                };
                let message = usual.err().map(|it| it.message).unwrap_or_default();
                format!("{message}\r\nParameter name: {}", name.string()).as_str().into()
            }
            message => message.clone(),
        };
        c.sequence(vec![message, c.get(1).clone()])
    }),
    ("ArgumentException::new(string,string):S", |c| {
        let [message, name] = if c.result.name == "ArgumentException" { [0, 1] } else { [1, 0] }
            .map(|at| c.get(at).string());
        c.sequence(vec![format!("{message}\r\nParameter name: {name}").as_str().into()])
    }),
    ("Exception.Message:string", |c| part(c, 0)),
    ("Exception.InnerException:Exception", |c| part(c, 1)),
];

/// A `foreach` under way.
pub(in super::super) struct Walk {
    collection: Value,
    at: usize,
    size: usize,
}

fn size(collection: &Value) -> usize {
    let Value::Object(object) = collection else { return collection.units().len() };
    let contents = object.lock();
    contents.items.len() + contents.table.len()
}

impl Walk {
    pub fn new(collection: Value) -> Outcome<Self> {
        if collection.is_null() {
            null_reference()
        } else {
            Ok(Self { size: size(&collection), collection, at: 0 })
        }
    }

    pub fn next(&mut self) -> Outcome<Option<Value>> {
        if size(&self.collection) != self.size {
            return throw(
                "InvalidOperationException",
                "Collection was modified; enumeration operation may not execute.",
            );
        }
        let at = self.at;
        self.at += 1;
        let Value::Object(object) = &self.collection else {
            return Ok(self.collection.units().get(at).map(|it| Value::char(*it)));
        };
        let contents = object.lock();
        let entry = |(key, value): (&Value, &Value)| match object.ty.name {
            "HashSet" => key.clone(),
            _ => Value::sequence(
                &object.ty.element().unwrap_or(Type::OBJECT),
                vec![key.clone(), value.clone()],
            ),
        };
        Ok(contents.items.get(at).cloned().or_else(|| contents.table.get_index(at).map(entry)))
    }
}

pub(super) fn position(at: i64, size: usize) -> Outcome<usize> {
    let outside =
        || throw("IndexOutOfRangeException", "Index was outside the bounds of the array.");
    usize::try_from(at).ok().filter(|at| *at < size).map_or_else(outside, Ok)
}

/// `CompareTo`, for values of one type. `null` and NaN come first.
pub(super) fn order(a: &Value, b: &Value) -> Ordering {
    let is_ordinary = |it: &Value| !it.is_null() && !to_double(it).is_nan();
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => collate(a, b, false),
        _ => arithmetic::compare(a, b).unwrap_or_else(|| is_ordinary(a).cmp(&is_ordinary(b))),
    }
}

pub(super) fn part(c: &Call, at: usize) -> Outcome {
    Ok(c.contents(0)?.items.get(at).cloned().unwrap_or_default())
}

fn count(c: &mut Call) -> Outcome {
    Ok(Value::int(size(c.get(0))))
}

fn copy(c: &mut Call) -> Outcome {
    c.items(0).and_then(|items| c.sequence(items))
}

fn item(c: &mut Call) -> Outcome {
    part(c, range(size(c.get(0)), c.int(1), Some(1))?.start)
}

fn edit(c: &mut Call, edit: impl FnOnce(&mut Call, &mut Vec<Value>) -> Outcome<()>) -> Outcome {
    let mut contents = c.contents(0)?;
    edit(c, &mut contents.items)?;
    check_count(contents.items.len()).map(|()| Value::Null)
}

fn add(c: &mut Call) -> Outcome {
    let mut contents = c.contents(0)?;
    contents.items.push(c.get(1).clone());
    check_count(contents.items.len()).map(|()| Value::int(contents.items.len() - 1))
}

/// The steps of comparing so many values with one.
fn comparisons(count: usize, value: &Value) -> usize {
    count.saturating_mul(1 + value.units().len() / 256) / 16
}

fn find(c: &mut Call) -> Outcome<Option<usize>> {
    let contents = c.contents(0)?;
    c.run
        .step(comparisons(contents.items.len(), c.get(1)))
        .map(|()| contents.items.iter().position(|it| it == c.get(1)))
}

fn reverse(c: &mut Call) -> Outcome {
    edit(c, |c, items| c.run.work(items.len()).map(|()| items.reverse()))
}

fn sort(c: &mut Call) -> Outcome {
    edit(c, |c, items| {
        let kind = items.iter().find(|it| !it.is_null()).map(discriminant);
        let is_comparable = |it: &Value| {
            it.is_null()
                || Some(discriminant(it)) == kind
                    && !matches!(it, Value::Object(_) | Value::Guid(_))
        };
        if !items.iter().all(is_comparable) {
            return throw(
                "InvalidOperationException",
                "Failed to compare two elements in the array.",
            );
        }
        let size = items.iter().map(|it| 1 + it.units().len() / 16).sum::<usize>();
        c.run.step(size * (items.len() + 1).ilog2() as usize).map(|()| items.sort_by(order))
    })
}

fn key<'a>(c: &Call<'a, '_>) -> Outcome<&'a Value> {
    if c.get(1).is_null() { null_argument() } else { Ok(c.get(1)) }
}

fn look_up(c: &Call) -> Outcome<Option<Value>> {
    Ok(c.contents(0)?.table.get(key(c)?).cloned())
}

/// Says whether the key is new.
fn insert(c: &mut Call, key: &Value) -> Outcome<bool> {
    c.run.step(2)?;
    let mut contents = c.contents(0)?;
    check_count(2 * contents.table.len())
        .map(|()| contents.table.insert(key.clone(), c.get(2).clone()).is_none())
}
