//! Chooses among overloads, and lowers calls.

use super::super::boundary;
use super::super::library::{self, Call, Function};
use super::super::run::{Code, SLOW_STEPS, at, code, null_reference, stop};
use super::super::script::{Fault, Native, Scalar};
use super::super::syntax::{Expression, Form, Signature};
use super::super::types::Type;
use super::super::value::Value;
use super::expressions::{array, is_this};
use super::operators::{distance, implicit};
use super::{Lowered, Lowerer, Typed};

pub(super) enum Receiver {
    Type(Type),
    Value(Typed),
}

/// The types that the arguments take, with the `params` array spread out or not.
fn wanted(signature: &Signature, count: usize, is_spread: bool) -> Option<Vec<(Type, bool)>> {
    let mut types: Vec<_> =
        signature.parameters.iter().map(|it| (it.ty.clone(), it.is_reference)).collect();
    if is_spread {
        let (array, _) = types.pop().filter(|_| signature.is_variadic && types.len() <= count)?;
        types.resize(count, (array.argument(0), false));
    }
    Some(types).filter(|types| types.len() == count)
}

/// The nearest overload, with the arguments converted for it.
fn choose<'c, T>(
    line: u32,
    candidates: &'c [(Signature, T)],
    arguments: &[Typed],
) -> Option<(&'c (Signature, T), Vec<Code>)> {
    let forms = candidates.iter().flat_map(|it| [(it, false), (it, true)]);
    let fitting = forms.filter_map(|(candidate, is_spread)| {
        let types = wanted(&candidate.0, arguments.len(), is_spread)?;
        let distances = arguments.iter().zip(&types).map(|(argument, (ty, is_reference))| {
            distance(argument, ty).filter(|far| {
                argument.is_reference == *is_reference && (*far == 0 || !is_reference)
            })
        });
        Some((distances.sum::<Option<u32>>()?, is_spread, candidate, types))
    });
    let (_, is_spread, chosen, types) = fitting.min_by_key(|it| (it.0, it.1))?;
    let converted =
        arguments.iter().zip(&types).map(|(it, (ty, _))| implicit(line, it.clone(), ty).ok());
    let mut converted: Vec<_> = converted.collect::<Option<_>>()?;
    if is_spread {
        let rest = converted.split_off(chosen.0.parameters.len() - 1);
        converted.push(array(chosen.0.parameters.last()?.ty.clone(), rest));
    }
    Some((chosen, converted.into_iter().map(|it| it.code).collect()))
}

fn no_overload(line: u32, name: &str, is_known: bool, arguments: &[Typed]) -> Fault {
    let types: Vec<_> = arguments.iter().map(|it| it.ty.to_string()).collect();
    Fault::new(
        line,
        match is_known {
            true => format!("no supported overload of `{name}` takes ({})", types.join(", ")),
            false => format!("`{name}` is unknown or not supported"),
        },
    )
}

/// A call of the library, ready to run.
struct Invocation {
    line: u32,
    function: Function,
    arguments: Vec<Code>,
    has_receiver: bool,
    /// How many of the first arguments it does not read through, or counts the steps of itself.
    uncounted: usize,
    /// What it counts as, whatever its arguments.
    steps: usize,
    culture: Option<Code>,
    result: Type,
}

/// With at most `N` arguments, which need no allocation.
fn invoke<const N: usize>(invocation: Invocation) -> Code {
    let Invocation { line, function, arguments, has_receiver, uncounted, steps, culture, result } =
        invocation;
    code(move |run| {
        let mut values = [const { Value::Null }; N];
        for (value, argument) in values.iter_mut().zip(&arguments) {
            *value = argument(run)?;
        }
        let is_american =
            culture.as_ref().map(|it| it(run)).transpose()?.is_some_and(|it| it.is_true());
        if has_receiver && values[0].is_null() {
            return at(line, null_reference());
        }
        let arguments = &values[..arguments.len()];
        let read = arguments.iter().skip(uncounted).map(|it| it.units().len() / 16);
        at(line, run.step(steps + read.sum::<usize>()))?;
        let value = at(line, function(&mut Call { run, arguments, result: &result, is_american }))?;
        at(line, run.work(value.units().len()).and_then(|()| run.made(value)))
    })
}

fn native(line: u32, native: &Native, arguments: Vec<Code>, result: Type) -> Code {
    let function = native.function.clone();
    code(move |run| {
        let scalars =
            arguments.iter().map(|it| at(line, boundary::to_scalar(&it(run)?, run.world)));
        let scalars: Vec<_> = scalars.collect::<Result<_, _>>()?;
        let size = |it: &Scalar| if let Scalar::Text(text) = it { text.len() / 16 } else { 0 };
        at(line, run.step(SLOW_STEPS + scalars.iter().map(size).sum::<usize>()))?;
        let value = at(
            line,
            function(&scalars, run.world)
                .or_else(stop)
                .and_then(|it| boundary::to_value(&it, &result, run.world)),
        )?;
        at(line, run.work(value.units().len()).and_then(|()| run.made(value)))
    })
}

impl Lowerer<'_> {
    pub(super) fn call(
        &mut self,
        line: u32,
        callee: &Expression,
        arguments: &[Expression],
    ) -> Lowered {
        let name = match &*callee.form {
            Form::Name(name) => name,
            Form::Member(owner, name) if is_this(owner) => name,
            Form::Member(owner, name) => {
                let (receiver, arguments) = (self.receiver(owner)?, self.expressions(arguments)?);
                return self.library(line, receiver, name, Some(arguments));
            }
            _ => return Err(Fault::new(line, "this is no method")),
        };
        let arguments = self.expressions(arguments)?;
        let natives = self.natives.iter().filter(|it| it.name == *name);
        let methods = self.class.methods.iter().enumerate().filter(|(_, it)| it.name == *name);
        let candidates: Vec<_> = natives
            .map(|it| (it.signature(arguments.len()), Err(it)))
            .chain(methods.map(|(index, it)| (it.signature.clone(), Ok(index))))
            .collect();
        let ((signature, target), codes) = choose(line, &candidates, &arguments)
            .ok_or_else(|| no_overload(line, name, !candidates.is_empty(), &arguments))?;
        let (result, fields) = (signature.result.clone(), self.class.fields.len());
        // A field's first value may come from the clock, and must be the same on every thread.
        self.members[self.current].is_stateful |= self.current < fields;
        let index = match *target {
            Ok(index) => index,
            Err(it) => return Ok(Typed::new(result.clone(), native(line, it, codes, result))),
        };
        self.members[self.current].uses.push(fields + index);
        Ok(Typed::new(
            result,
            code(move |run| {
                let (base, bodies) = (run.stack.len(), run.bodies);
                for argument in &codes {
                    let value = argument(run)?;
                    run.stack.push(value);
                }
                at(line, run.enter(&bodies[index], base))
            }),
        ))
    }

    /// A member of the library. A property has no list of arguments.
    pub(super) fn library(
        &mut self,
        line: u32,
        receiver: Receiver,
        name: &str,
        arguments: Option<Vec<Typed>>,
    ) -> Lowered {
        let (owner, receiver) = match receiver {
            Receiver::Type(ty) => (ty, None),
            Receiver::Value(value) => (value.ty, Some(value.code)),
        };
        let first = arguments.iter().flatten().next().map(|it| &it.ty);
        let candidates =
            library::members(&owner, receiver.is_none(), name, arguments.is_none(), first);
        let arguments = arguments.unwrap_or_default();
        // The library's rows leave out the parameter that names a culture, which may be `null`.
        let culture = arguments.iter().position(|it| it.ty.name == "CultureInfo");
        let nulls = (0..arguments.len()).rev().filter(|at| arguments[*at].ty.name == "null");
        let without = |gone: Option<usize>| {
            let kept = arguments.iter().enumerate().filter(|(at, _)| Some(*at) != gone);
            kept.map(|(_, it)| it.clone()).collect::<Vec<_>>()
        };
        let takes_culture = ["Parse", "TryParse", "To", "Format", "AppendFormat", "Compare"]
            .iter()
            .any(|it| name.starts_with(it));
        let ((signature, function), mut codes) = std::iter::once(culture.filter(|_| takes_culture))
            .chain(nulls.filter(|_| takes_culture).map(Some))
            .find_map(|gone| choose(line, &candidates, &without(gone)))
            .ok_or_else(|| {
                no_overload(line, &format!("{owner}.{name}"), !candidates.is_empty(), &arguments)
            })?;
        if owner.name == "Regex" && receiver.is_none() && name != "Escape" {
            let options = arguments.iter().find(|it| it.ty.name == "RegexOptions");
            let options = options.map_or(Some(0), |it| it.constant.as_ref().map(Value::integer));
            if let (Some(pattern), Some(options)) = (
                arguments.get(usize::from(name != "new")).and_then(|it| it.constant.as_ref()),
                options,
            ) {
                library::Pattern::new(&pattern.string(), options)
                    .map_err(|why| Fault::new(line, why))?;
            }
        }
        if owner.name == "CultureInfo"
            && let Some(name) = arguments.first().and_then(|it| it.constant.as_ref())
        {
            library::is_american(&name.string()).map_err(|why| Fault::new(line, why))?;
        }
        let is_field = self.current < self.class.fields.len();
        self.members[self.current].is_stateful |=
            name == "NewGuid" || is_field && matches!(name, "Now" | "UtcNow" | "Today");
        let (has_receiver, result) = (receiver.is_some(), signature.result.clone());
        let uncounted =
            usize::from(has_receiver || owner.name == "char" || name == "IsNullOrEmpty");
        let culture = culture.filter(|_| takes_culture).map(|at| arguments[at].code.clone());
        let is_slow = takes_culture && owner.name != "char"
            || ["Regex", "Guid", "DateTime"].contains(&owner.name)
            || ["Join", "Concat", "Split", "Replace"].contains(&name);
        let steps = if is_slow { SLOW_STEPS } else { 1 };
        codes.splice(0..0, receiver);
        let invoke = match codes.len() {
            0..=1 => invoke::<1>,
            2..=3 => invoke::<3>,
            _ => invoke::<8>,
        };
        Ok(Typed::new(
            result.clone(),
            invoke(Invocation {
                line,
                function: *function,
                arguments: codes,
                has_receiver,
                uncounted,
                steps,
                culture,
                result,
            }),
        ))
    }
}
