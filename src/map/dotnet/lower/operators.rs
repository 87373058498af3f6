//! Lowers conversions and operators.

use std::cmp::Ordering;
use std::sync::Arc;

use super::super::arithmetic::{self, Numeric, Width};
use super::super::run::{Outcome, SLOW_STEPS, at, code, null_reference, throw};
use super::super::script::Fault;
use super::super::types::Type;
use super::super::value::Value;
use super::calls::Receiver;
use super::{Lowered, Lowerer, Typed};

/// How far an implicit conversion goes. An `int` literal also becomes any integer that holds it.
pub(super) fn distance(value: &Typed, ty: &Type) -> Option<u32> {
    value.ty.distance(ty).or_else(|| match (&value.constant, ty.numeric()) {
        (Some(Value::Integer(n, Width::Int)), Some(Numeric::Integer(width)))
            if width != Width::Char =>
        {
            (width.wrap(*n) == *n).then_some(1)
        }
        (Some(Value::Integer(0, Width::Int)), None) => ty.enumeration().map(|_| 30),
        _ => None,
    })
}

fn inconvertible(line: u32, from: &Type, to: &Type) -> Fault {
    Fault::new(line, format!("`{from}` cannot be converted to `{to}`"))
}

pub(super) fn implicit(line: u32, value: Typed, ty: &Type) -> Lowered {
    match distance(&value, ty) {
        Some(_) => explicit(line, value, ty),
        None => Err(inconvertible(line, &value.ty, ty)),
    }
}

/// Applies a function to a value, at once if it is a literal.
fn mapped(
    line: u32,
    value: Typed,
    ty: Type,
    f: impl Fn(Value) -> Outcome + Send + Sync + 'static,
) -> Typed {
    match value.constant.map(&f) {
        Some(Ok(constant)) => Typed { ty, ..Typed::constant(constant) },
        _ => Typed::new(ty, code(move |run| at(line, f((value.code)(run)?)))),
    }
}

fn combined(
    line: u32,
    ty: Type,
    left: Typed,
    right: Typed,
    f: impl Fn(&Value, &Value) -> Outcome + Send + Sync + 'static,
) -> Typed {
    if let Some(Ok(constant)) =
        left.constant.as_ref().zip(right.constant.as_ref()).map(|(a, b)| f(a, b))
    {
        return Typed { ty, ..Typed::constant(constant) };
    }
    Typed::new(
        ty,
        match right.constant {
            Some(right) => code(move |run| at(line, f(&(left.code)(run)?, &right))),
            None => code(move |run| {
                let (a, b) = ((left.code)(run)?, (right.code)(run)?);
                if let Value::Text(units) = &b {
                    at(line, run.work(units.len().min(a.units().len())))?;
                }
                at(line, f(&a, &b))
            }),
        },
    )
}

pub(super) fn explicit(line: u32, value: Typed, ty: &Type) -> Lowered {
    let numeric = |ty: &Type| ty.numeric().or(ty.enumeration().map(Numeric::Integer));
    if value.ty != *ty
        && let (Some(_), Some(to)) = (numeric(&value.ty), numeric(ty))
    {
        return Ok(mapped(line, value, ty.clone(), move |it| arithmetic::cast(&it, to)));
    }
    if value.ty.distance(ty).is_some() {
        let constant = value.constant.filter(|_| ty.name != "object");
        return Ok(Typed { ty: ty.clone(), constant, ..value });
    }
    if ty.distance(&value.ty).is_none() {
        return Err(inconvertible(line, &value.ty, ty));
    }
    let wanted = ty.clone();
    Ok(mapped(line, value, ty.clone(), move |it| match it {
        Value::Null if wanted.is_reference() => Ok(it),
        Value::Null => null_reference(),
        _ if it.is(&wanted) => Ok(it),
        _ => throw("InvalidCastException", "Specified cast is not valid."),
    }))
}

/// Gives two values the type of one of them.
pub(super) fn unified(line: u32, a: Typed, b: Typed) -> Lowered<(Typed, Typed)> {
    let takes_second = a.ty.distance(&b.ty).is_some() || distance(&b, &a.ty).is_none();
    let ty = if takes_second { b.ty.clone() } else { a.ty.clone() };
    Ok((implicit(line, a, &ty)?, implicit(line, b, &ty)?))
}

pub(super) fn unary(line: u32, sign: &'static str, operand: Typed) -> Lowered {
    let promoted = match (sign, operand.ty.numeric(), &operand.constant) {
        ("!", ..) => {
            return Ok(mapped(line, implicit(line, operand, &Type::BOOL)?, Type::BOOL, |it| {
                Ok((!it.is_true()).into())
            }));
        }
        ("-", _, Some(Value::Integer(0x8000_0000, Width::UInt))) => {
            return Ok(Typed::constant(Value::int(i32::MIN)));
        }
        ("-", Some(Numeric::Integer(Width::UInt)), _) => Some(Numeric::Integer(Width::Long)),
        ("~", Some(it @ Numeric::Integer(_)), _) | ("-" | "+", Some(it), _) => it.promoted(it),
        _ => None,
    };
    let promoted = promoted
        .ok_or_else(|| Fault::new(line, format!("`{sign}` does not apply to `{}`", operand.ty)))?;
    let ty = Type::plain(promoted.name());
    Ok(mapped(line, explicit(line, operand, &ty)?, ty, move |it| {
        Ok(match (sign, it) {
            ("~", Value::Integer(n, width)) => Value::Integer(width.wrap(!n), width),
            ("-", Value::Integer(n, width)) => Value::Integer(width.wrap(n.wrapping_neg()), width),
            ("-", Value::Single(n)) => Value::Single(-n),
            ("-", Value::Double(n)) => Value::Double(-n),
            ("-", Value::Decimal(n)) => Value::Decimal(-n),
            (_, it) => it,
        })
    }))
}

/// The type in which an operator works on two numbers.
fn promoted(left: &Typed, right: &Typed) -> Option<Numeric> {
    let unsigned = Type::plain("uint");
    let is_unsigned = |a: &Typed, b: &Typed| a.ty == unsigned && distance(b, &unsigned).is_some();
    if is_unsigned(left, right) || is_unsigned(right, left) {
        return unsigned.numeric();
    }
    left.ty.numeric()?.promoted(right.ty.numeric()?)
}

fn concatenated(line: u32, left: Typed, right: Typed) -> Typed {
    Typed::new(
        Type::STRING,
        code(move |run| {
            let (a, b) = ((left.code)(run)?, (right.code)(run)?);
            let size = a.units().len() + b.units().len();
            at(line, run.work(size))?;
            if let (Value::Text(a), Value::Text(b)) = (&a, &b) {
                let units = a.iter().chain(b.iter()).copied().collect::<Arc<_>>();
                return at(line, run.made(Value::Text(units)));
            }
            at(line, run.step(SLOW_STEPS / 2))?;
            let mut units = Vec::with_capacity(size + 16);
            at(line, [a, b].iter().try_for_each(|it| it.write("", run.world, &mut units)))?;
            at(line, run.work(units.len() - size).and_then(|()| run.made(units.into())))
        }),
    )
}

impl Lowerer<'_> {
    pub(super) fn binary(
        &mut self,
        line: u32,
        sign: &'static str,
        mut left: Typed,
        mut right: Typed,
    ) -> Lowered {
        let refusal = Fault::new(
            line,
            format!("`{sign}` does not apply to `{}` and `{}`", left.ty, right.ty),
        );
        let names = [left.ty.name, right.ty.name];
        match sign {
            _ if names.contains(&"void") => return Err(refusal),
            "&&" | "||" if names == ["bool"; 2] => {
                let decisive = sign == "||";
                return Ok(Typed::new(
                    Type::BOOL,
                    code(move |run| match (left.code)(run)?.is_true() == decisive {
                        true => Ok(decisive.into()),
                        false => (right.code)(run),
                    }),
                ));
            }
            "??" if left.ty.is_reference() => {
                let (left, right) = unified(line, left, right)?;
                return Ok(Typed::new(
                    left.ty,
                    code(move |run| match (left.code)(run)? {
                        Value::Null => (right.code)(run),
                        value => Ok(value),
                    }),
                ));
            }
            "+" if names.contains(&"string") => return Ok(concatenated(line, left, right)),
            "+" | "-" if matches!(names[0], "DateTime" | "TimeSpan") => {
                let name = if sign == "+" { "Add" } else { "Subtract" };
                return self
                    .library(line, Receiver::Value(left), name, Some(vec![right]))
                    .or(Err(refusal));
            }
            "+" | "-" if left.ty.enumeration().is_some() => {
                let ty = if left.ty == right.ty { Type::INT } else { left.ty.clone() };
                if left.ty == right.ty && sign == "-" {
                    right = explicit(line, right, &Type::INT)?;
                }
                let right = implicit(line, right, &Type::INT).or(Err(refusal))?;
                let number = self.binary(line, sign, explicit(line, left, &Type::INT)?, right)?;
                return explicit(line, number, &ty);
            }
            // C# lets any value be compared with null.
            "==" | "!=" if names.contains(&"null") => {}
            _ => {
                let is_shift = matches!(sign, "<<" | ">>");
                (left, right) = match promoted(&left, if is_shift { &left } else { &right }) {
                    Some(numeric) => {
                        let ty = Type::plain(numeric.name());
                        (
                            explicit(line, left, &ty)?,
                            implicit(line, right, &if is_shift { Type::INT } else { ty })?,
                        )
                    }
                    None => unified(line, left, right).map_err(|_| refusal.clone())?,
                };
            }
        }
        let (ty, numeric) = (left.ty.clone(), left.ty.numeric());
        let (is_whole, is_enumeration) =
            (matches!(numeric, Some(Numeric::Integer(_))), ty.enumeration().is_some());
        let applies = match sign {
            "==" | "!=" => {
                let (wanted, is_floating) = (sign == "==", matches!(ty.name, "double" | "float"));
                return Ok(combined(line, Type::BOOL, left, right, move |a, b| {
                    let is_equal = if is_floating {
                        arithmetic::compare(a, b) == Some(Ordering::Equal)
                    } else {
                        a == b
                    };
                    Ok((is_equal == wanted).into())
                }));
            }
            "<" | ">" | "<=" | ">="
                if numeric.is_some()
                    || is_enumeration
                    || matches!(ty.name, "DateTime" | "TimeSpan") =>
            {
                let (wanted, or_equal) = (
                    if sign.starts_with('<') { Ordering::Less } else { Ordering::Greater },
                    sign.len() == 2,
                );
                return Ok(combined(line, Type::BOOL, left, right, move |a, b| {
                    Ok(arithmetic::compare(a, b)
                        .is_some_and(|order| order == wanted || or_equal && order.is_eq())
                        .into())
                }));
            }
            "+" | "-" | "*" | "/" | "%" => numeric.is_some(),
            "&" | "|" | "^" => is_whole || is_enumeration || ty == Type::BOOL,
            "<<" | ">>" => is_whole,
            _ => false,
        };
        let operator = sign.as_bytes()[0];
        applies
            .then(|| combined(line, ty, left, right, move |a, b| arithmetic::apply(operator, a, b)))
            .ok_or(refusal)
    }
}
