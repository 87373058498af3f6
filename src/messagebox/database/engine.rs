//! What the store asks of a database. Its SQL is written once, in what SQLite and PostgreSQL share.

use crate::error::{Error, ErrorKind, Result};
use crate::messagebox::lease::LeaseId;

/// One connection's worth of a database. Parameters are `?1`, `?2` and so on.
pub(crate) trait Engine: Send {
    /// Gives `each` the records, until it returns `false`.
    fn query(
        &self,
        sql: &str,
        values: &[Value<'_>],
        each: &mut dyn FnMut(Record<'_>) -> Result<bool>,
    ) -> Result<()>;

    /// In a transaction this may be put off, and then a later call gives its error.
    fn execute(&self, sql: &str, values: &[Value<'_>]) -> Result<()>;

    /// Begins a transaction that sees one moment.
    fn begin_reading(&self) -> Result<()>;

    /// Begins the one transaction that writes. With a lease it fails unless that is held, and
    /// nobody can take the lease away before the transaction's end.
    fn begin_writing(&self, lease: Option<LeaseId>) -> Result<()>;

    fn commit(&self) -> Result<()>;

    fn roll_back(&self);

    /// Lets commits return before they are durable, or has them wait again.
    fn set_syncs(&self, _syncs: bool) -> Result<()> {
        Ok(())
    }

    /// Gives back the room that it no longer needs, unless it does that by itself.
    fn shrink(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Value<'a> {
    Null,
    /// Also a truth value.
    Integer(i64),
    Text(&'a str),
    Blob(&'a [u8]),
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a>(pub &'a [Value<'a>]);

impl<'a> Record<'a> {
    pub fn get<T: FromValue<'a>>(self, column: usize) -> Result<T> {
        self.0.get(column).and_then(|value| T::from_value(*value)).ok_or_else(|| {
            Error::new(ErrorKind::Io, "the store's database has a value of the wrong type")
        })
    }
}

pub(crate) trait AsValue {
    fn as_value(&self) -> Value<'_>;
}

pub(crate) trait FromValue<'a>: Sized {
    fn from_value(value: Value<'a>) -> Option<Self>;
}

/// A statement's parameters.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        &[$($crate::messagebox::database::AsValue::as_value(&$value)),*]
    };
}
pub(crate) use values;

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl AsValue for $type {
            fn as_value(&self) -> Value<'_> {
                Value::Integer((*self).try_into().unwrap_or(i64::MAX))
            }
        }

        impl FromValue<'_> for $type {
            fn from_value(value: Value<'_>) -> Option<Self> {
                if let Value::Integer(own) = value { own.try_into().ok() } else { None }
            }
        }
    )*};
}
integers!(i64, u32, u64, usize);

impl AsValue for bool {
    fn as_value(&self) -> Value<'_> {
        Value::Integer((*self).into())
    }
}

impl FromValue<'_> for bool {
    fn from_value(value: Value<'_>) -> Option<Self> {
        i64::from_value(value).map(|own| own != 0)
    }
}

impl AsValue for str {
    fn as_value(&self) -> Value<'_> {
        Value::Text(self)
    }
}

impl AsValue for String {
    fn as_value(&self) -> Value<'_> {
        Value::Text(self)
    }
}

impl FromValue<'_> for String {
    fn from_value(value: Value<'_>) -> Option<Self> {
        if let Value::Text(own) = value { Some(own.to_owned()) } else { None }
    }
}

impl AsValue for Vec<u8> {
    fn as_value(&self) -> Value<'_> {
        Value::Blob(self)
    }
}

impl<'a> FromValue<'a> for &'a [u8] {
    fn from_value(value: Value<'a>) -> Option<Self> {
        if let Value::Blob(own) = value { Some(own) } else { None }
    }
}

impl FromValue<'_> for Vec<u8> {
    fn from_value(value: Value<'_>) -> Option<Self> {
        <&[u8]>::from_value(value).map(<[u8]>::to_vec)
    }
}

impl<T: AsValue + ?Sized> AsValue for &T {
    fn as_value(&self) -> Value<'_> {
        (**self).as_value()
    }
}

impl<T: AsValue> AsValue for Option<T> {
    fn as_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::as_value)
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    fn from_value(value: Value<'a>) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}
