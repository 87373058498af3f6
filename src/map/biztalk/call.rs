//! Makes the calls, as a map runs.

use std::cell::RefCell;
use std::sync::OnceLock;

use jiff::ZonedDateTime;

use super::cumulative::{Cumulative, Stage, Tallies};
use super::functoids::{Formula, double};
use super::{Scripts, lookup};
use crate::error::{Error, ErrorKind, Result};
use crate::map::dotnet::{self, Method, State, World};
use crate::map::program::Program;
use crate::map::run::writable;
use crate::xpath::Scalar;
use crate::xpath::tree::{Context, Value};

#[derive(Clone, Copy)]
pub(in crate::map) enum Call {
    Formula(Formula),
    Existence,
    Now(Moment),
    Cumulative(Cumulative, Stage),
    Aggregate(Cumulative),
    /// With the number of its script's class.
    Method(usize, Method),
    /// With the number of its database, if the connection string is constant.
    Lookup(Option<usize>),
    LookupValue,
    LookupError,
    Nothing,
}

#[derive(Clone, Copy)]
pub(in crate::map) enum Moment {
    Date,
    Time,
    Both,
}

/// The time of one run. It is read once, so that a record gives the same result whenever it is mapped.
#[derive(Default)]
pub(in crate::map) struct Clock(OnceLock<(ZonedDateTime, String)>);

impl Clock {
    fn read(&self, program: &Program) -> &(ZonedDateTime, String) {
        self.0.get_or_init(|| {
            let now = program.biztalk.fixed_clock.clone().unwrap_or_else(ZonedDateTime::now);
            let text = format!("{:.0}", now.datetime());
            (now, text)
        })
    }
}

/// What one thread keeps during a run.
#[derive(Default)]
pub(in crate::map) struct Session {
    tallies: RefCell<Tallies>,
    world: std::cell::OnceCell<World>,
    /// By the number of the class.
    fields: RefCell<Vec<Option<State>>>,
    versions: RefCell<lookup::Versions>,
}

impl Call {
    pub fn is_stateful(self) -> bool {
        matches!(self, Self::Cumulative(..))
            || matches!(self, Self::Method(_, method) if method.is_stateful)
    }

    pub fn make<'a>(
        self,
        arguments: &[Value<'a>],
        (program, clock, session): (&Program, &'a Clock, &Session),
        cx: &Context<'a>,
    ) -> Result<Value<'a>> {
        let (arena, text) = (&cx.arena.bump, |at: usize| arguments[at].text(cx));
        Ok(Value::Text(match self {
            Self::Formula(formula) => return compute(formula, arguments, cx),
            Self::Existence => return Ok(Value::Boolean(arguments[0].boolean())),
            Self::Method(class, method) => {
                return session.interpret((class, method), arguments, program, clock, cx);
            }
            Self::Now(moment) => {
                let both = &clock.read(program).1;
                let (date, time) = both.split_once('T').unwrap_or_default();
                match moment {
                    Moment::Date => date,
                    Moment::Time => time,
                    Moment::Both => both,
                }
            }
            Self::Cumulative(kind, stage) => {
                let slot = arguments[0].scalar(cx)?.number() as i32;
                let value = arguments.get(1).map_or(Ok(""), |value| value.text(cx))?;
                session.tallies.borrow_mut().call((kind, stage), slot, value, cx)?
            }
            Self::Aggregate(_) => unreachable!("its argument is swept, and not evaluated"),
            Self::Lookup(database) => {
                let query = lookup::Query { key: text(1)?, table: text(3)?, column: text(4)? };
                let (bindings, versions) = (&program.biztalk, &mut session.versions.borrow_mut());
                let connection = text(2)?;
                let database =
                    database.map_or_else(|| lookup::choose(&bindings.databases, connection), Ok)?;
                lookup::row(bindings, database, query, versions, arena)?
            }
            Self::LookupValue => writable(lookup::value(text(0)?, text(1)?)?)?,
            Self::LookupError => writable(lookup::error(text(0)?))?,
            Self::Nothing => "",
        }))
    }
}

fn compute<'a>(formula: Formula, arguments: &[Value<'a>], cx: &Context<'a>) -> Result<Value<'a>> {
    let (arena, limits, mut few) = (&cx.arena.bump, cx.machine.limits, [""; 4]);
    let texts = match few.get_mut(..arguments.len()) {
        Some(few) => few,
        None => arena.alloc_slice_fill_copy(arguments.len(), ""),
    };
    for (text, argument) in texts.iter_mut().zip(arguments) {
        *text = argument.text(cx)?;
    }
    Ok(match formula {
        Formula::Text(formula) => match formula(texts, arena).unwrap_or("") {
            text if text.len() > limits.value => return Err(limits.string_too_long()),
            // ConvertChr can make a control character.
            text if text.len() == 1 => Value::Text(writable(text)?),
            text => Value::Text(text),
        },
        Formula::Double(formula) => {
            Value::Text(formula(texts).map_or("", |own| double(own, arena)))
        }
        Formula::Count(formula) => Value::Number(formula(texts) as f64),
        Formula::Test(formula) => Value::Boolean(formula(texts)),
    })
}

impl Session {
    fn interpret<'a>(
        &self,
        (class, method): (usize, Method),
        arguments: &[Value<'a>],
        program: &Program,
        clock: &Clock,
        cx: &Context<'a>,
    ) -> Result<Value<'a>> {
        let export = |value: &Value<'a>| {
            Ok(match value.scalar(cx)? {
                Scalar::Text(text) => dotnet::Scalar::Text(text.into()),
                Scalar::Number(number) => dotnet::Scalar::Number(number),
                Scalar::Boolean(boolean) => dotnet::Scalar::Boolean(boolean),
            })
        };
        let arguments = arguments.iter().map(export).collect::<Result<Vec<_>>>()?;
        let script = program.scripts.script(class).expect("the method was found in it");
        // Only a stateful map makes GUIDs, and no part of one is ever mapped twice.
        let world = || match program.is_stateful && program.biztalk.fixed_clock.is_none() {
            true => World::default(),
            false => World::fixed(clock.read(program).0.clone()),
        };
        let mut fields = self.fields.borrow_mut();
        if fields.len() <= class {
            fields.resize_with(class + 1, || None);
        }
        let state = fields[class]
            .get_or_insert_with(|| script.state(self.world.get_or_init(world).clone()));
        let result = script.call(method, state, &arguments).map_err(|fault| {
            let line = program.describe(Scripts::site_of(program, class, &fault));
            Error::new(ErrorKind::Record, format!("the C# at {line} failed: {}", fault.message))
        })?;
        Ok(match result {
            dotnet::Scalar::Text(text) if text.len() > program.limits.value => {
                return Err(program.limits.string_too_long());
            }
            dotnet::Scalar::Text(text) => Value::Text(cx.arena.bump.alloc_str(writable(&text)?)),
            dotnet::Scalar::Number(number) => Value::Number(number),
            dotnet::Scalar::Boolean(boolean) => Value::Boolean(boolean),
        })
    }
}
