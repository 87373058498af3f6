//! Facets: checking a value against them, and deriving a type with more of them.

use std::cmp::Ordering;
use std::sync::Arc;

use hashbrown::HashSet;

use super::pattern::Pattern;
use super::value::Value;
use super::{Fault, Lexical, Scratch, SimpleType, Variety, WhiteSpace};
use crate::error::{Error, Result, shown};
use crate::tree::Scope;
use crate::value::Decimal;
use crate::value::calendar::{Duration, Moment};

/// A facet as a schema gives it.
pub(crate) struct Facet<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub is_fixed: bool,
    /// Whether a pattern has .NET's syntax.
    pub is_dotnet: bool,
    pub scope: &'a Scope,
}

#[derive(Clone)]
pub(crate) struct Facets {
    /// Where there is no greatest number, it is `u64::MAX`.
    pub min_length: u64,
    pub max_length: u64,
    pub total_digits: u64,
    pub fraction_digits: u64,
    /// One for each side, unless a base's has no order with the one that follows it.
    pub bounds: Vec<Bound>,
    /// One from each step of the derivation that has any. All must match.
    pub patterns: Vec<Arc<Pattern>>,
    pub enumeration: Option<Arc<Enumeration>>,
    /// Names and values.
    fixed: Vec<(Box<str>, Box<str>)>,
}

impl Default for Facets {
    fn default() -> Self {
        Self {
            min_length: 0,
            max_length: u64::MAX,
            total_digits: u64::MAX,
            fraction_digits: u64::MAX,
            bounds: Vec::new(),
            patterns: Vec::new(),
            enumeration: None,
            fixed: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Bound {
    pub text: Box<str>,
    /// How values compare with it: `Greater` for a minimum.
    pub side: Ordering,
    pub is_inclusive: bool,
    limit: Limit,
}

#[derive(Clone)]
enum Limit {
    Decimal(Box<[u8]>),
    Float(f64),
    Duration(Duration),
    Moment(Moment),
}

impl Bound {
    /// How `value` compares with this bound.
    #[inline]
    pub(super) fn compare(&self, value: &Value<'_>) -> Option<Ordering> {
        match (value, &self.limit) {
            (Value::Decimal(own), Limit::Decimal(limit)) => Some(own.cmp(&Decimal::unpack(limit))),
            (Value::Float(own), Limit::Float(limit)) if own.is_nan() && limit.is_nan() => {
                Some(Ordering::Equal)
            }
            (Value::Float(own), Limit::Float(limit)) => own.partial_cmp(limit),
            (Value::Duration(own), Limit::Duration(limit)) => own.partial_cmp(limit),
            (Value::Moment(own), Limit::Moment(limit)) => own.partial_cmp(limit),
            _ => None,
        }
    }

    fn facet_name(&self) -> &'static str {
        match (self.side, self.is_inclusive) {
            (Ordering::Greater, true) => "minInclusive",
            (Ordering::Greater, false) => "minExclusive",
            (_, true) => "maxInclusive",
            (_, false) => "maxExclusive",
        }
    }
}

#[derive(Default)]
pub(crate) struct Enumeration {
    /// As the schema has them, with the prefixes that were in scope.
    pub values: Vec<(Box<str>, Scope)>,
    /// The normalised text of strings, and the keys of other values.
    keys: HashSet<Box<[u8]>>,
}

impl Enumeration {
    #[inline]
    pub(super) fn has(&self, key: &[u8]) -> bool {
        self.keys.contains(key)
    }
}

impl Facets {
    #[inline(always)]
    pub(super) fn check_length(&self, length: u64) -> Result<(), Fault> {
        let fits = self.min_length <= length && length <= self.max_length;
        if fits { Ok(()) } else { Err(Fault::Length(length)) }
    }

    #[inline(always)]
    pub(super) fn check_characters(&self, text: &str) -> Result<(), Fault> {
        // A character has one to four bytes, which mostly settles it.
        let bytes = text.len() as u64;
        if bytes <= self.max_length && bytes.div_ceil(4) >= self.min_length {
            return Ok(());
        }
        self.check_length(text.chars().count() as u64)
    }

    #[inline(always)]
    pub(super) fn check_patterns(&self, text: &str, scratch: &mut Scratch) -> Result<(), Fault> {
        let fails = |pattern: &Arc<Pattern>| !pattern.matches(text, &mut scratch.caches);
        self.patterns.iter().position(fails).map_or(Ok(()), |index| Err(Fault::Pattern(index)))
    }

    #[inline(always)]
    pub(super) fn check_decimal(&self, number: &Decimal<'_>) -> Result<(), Fault> {
        let (total, fraction) = number.digit_counts();
        if total > self.total_digits || fraction > self.fraction_digits {
            return Err(Fault::Digits);
        }
        self.check_bounds(|bound| match &bound.limit {
            Limit::Decimal(limit) => Some(number.cmp(&Decimal::unpack(limit))),
            _ => None,
        })
    }

    #[inline(always)]
    pub(super) fn check_bounds(
        &self,
        compare: impl Fn(&Bound) -> Option<Ordering>,
    ) -> Result<(), Fault> {
        let fails = |bound: &Bound| match compare(bound) {
            Some(Ordering::Equal) => !bound.is_inclusive,
            ordering => ordering != Some(bound.side),
        };
        self.bounds.iter().position(fails).map_or(Ok(()), |index| Err(Fault::Bound(index)))
    }
}

impl SimpleType {
    /// Derives a type. An error comes with the index of the facet that is at fault.
    pub fn restriction(
        base: &Arc<Self>,
        facets: &[Facet<'_>],
    ) -> Result<Arc<Self>, (usize, Error)> {
        if facets.is_empty() {
            return Ok(base.clone());
        }
        let mut step = Step {
            base,
            derived: Self::clone(base),
            pattern: Pattern::default(),
            enumeration: Enumeration::default(),
            seen: Vec::new(),
            scratch: Scratch::default(),
        };
        for (index, facet) in facets.iter().enumerate() {
            step.add(facet).map_err(|why| {
                let (name, value) = (facet.name, shown(facet.value.as_bytes()));
                (index, Error::usage(format!("the {name} `{value}` {why}")))
            })?;
        }
        let Step { mut derived, pattern, enumeration, .. } = step;
        let own = &mut derived.facets;
        if !pattern.sources().is_empty() {
            own.patterns.push(Arc::new(pattern));
        }
        if !enumeration.values.is_empty() {
            own.enumeration = Some(Arc::new(enumeration));
        }
        derived.takes_anything &= own.patterns.is_empty()
            && own.enumeration.is_none()
            && (own.min_length, own.max_length) == (0, u64::MAX);
        Ok(Arc::new(derived))
    }
}

/// One step of a derivation. Its errors complete "the maxLength `3` …".
struct Step<'a> {
    base: &'a SimpleType,
    derived: SimpleType,
    pattern: Pattern,
    enumeration: Enumeration,
    seen: Vec<&'a str>,
    scratch: Scratch,
}

impl<'a> Step<'a> {
    fn add(&mut self, facet: &Facet<'a>) -> Result<(), String> {
        let (name, value) = (facet.name, facet.value.trim_ascii());
        let lexical = match (name, &self.base.variety) {
            ("pattern", _) => return self.pattern.add(facet.value, facet.is_dotnet),
            (_, Variety::Atomic(lexical)) => Some(*lexical),
            _ => None,
        };
        let is_ordered = lexical.is_some_and(Lexical::is_ordered);
        let is_union = matches!(self.base.variety, Variety::Union(_));
        let is_boolean = lexical == Some(Lexical::Boolean);
        if self.seen.contains(&name) {
            return Err(format!("is the second {name} of this restriction"));
        }
        let is_unchanged = match (name, lexical) {
            ("enumeration", _) if !is_boolean => return self.add_value(facet),
            ("whiteSpace", _) if !is_union => self.set_white_space(value)?,
            ("length" | "minLength" | "maxLength", _)
                if !(is_ordered || is_union || is_boolean) =>
            {
                self.set_length(name, count(value)?)?
            }
            ("totalDigits" | "fractionDigits", Some(Lexical::Decimal | Lexical::Integer)) => {
                self.set_digits(name, count(value)?)?
            }
            ("minInclusive" | "minExclusive" | "maxInclusive" | "maxExclusive", Some(lexical))
                if is_ordered =>
            {
                self.set_bound(name, value, lexical)?
            }
            _ => {
                return Err(match self.base.variety {
                    Variety::Atomic(_) => {
                        format!("does not apply to xs:{}", self.base.built_in_name)
                    }
                    Variety::List(_) => "does not apply to a list".into(),
                    Variety::Union(_) => "does not apply to a union".into(),
                });
            }
        };
        match self.base.facets.fixed.iter().find(|(fixed, _)| **fixed == *name) {
            Some((_, fixed)) if !is_unchanged => {
                return Err(format!("differs from the base type's, which is fixed at {fixed}"));
            }
            None if facet.is_fixed => self.derived.facets.fixed.push((name.into(), value.into())),
            _ => {}
        }
        self.seen.push(name);
        Ok(())
    }

    fn add_value(&mut self, facet: &Facet<'_>) -> Result<(), String> {
        let (base, prefixes) = (self.base, |prefix: &str| facet.scope.uri(prefix));
        (base.check(facet.value, &prefixes, &mut self.scratch))
            .map_err(|invalid| format!("is not {}", invalid.expected))?;
        let mut key = Vec::new();
        match base.variety {
            Variety::Atomic(lexical) if lexical.is_text() => {
                key = base.white_space.apply(facet.value).as_bytes().into();
            }
            _ => base.key(facet.value, &prefixes, &mut self.scratch, &mut key),
        }
        self.enumeration.keys.insert(key.into());
        self.enumeration.values.push((facet.value.into(), facet.scope.clone()));
        Ok(())
    }

    // Each of these tells whether the facet is as it was in the base.

    fn set_white_space(&mut self, value: &str) -> Result<bool, String> {
        self.derived.white_space = match value {
            "preserve" => WhiteSpace::Preserve,
            "replace" => WhiteSpace::Replace,
            "collapse" => WhiteSpace::Collapse,
            _ => return Err("is not `preserve`, `replace` or `collapse`".into()),
        };
        match self.derived.white_space.cmp(&self.base.white_space) {
            Ordering::Less => Err("keeps white space that the base type does not".into()),
            ordering => Ok(ordering.is_eq()),
        }
    }

    fn set_length(&mut self, name: &str, length: u64) -> Result<bool, String> {
        let (base, own) = (&self.base.facets, &mut self.derived.facets);
        if length < base.min_length {
            return Err(format!("is less than the base type's least length, {}", base.min_length));
        }
        if length > base.max_length {
            return Err(format!(
                "is more than the base type's greatest length, {}",
                base.max_length
            ));
        }
        if name != "maxLength" {
            own.min_length = own.min_length.max(length);
        }
        if name != "minLength" {
            own.max_length = own.max_length.min(length);
        }
        if own.min_length > own.max_length {
            let (min, max) = (own.min_length, own.max_length);
            return Err(format!("leaves no length: at least {min}, and at most {max}"));
        }
        Ok(length == if name == "minLength" { base.min_length } else { base.max_length })
    }

    fn set_digits(&mut self, name: &str, digits: u64) -> Result<bool, String> {
        let own = &mut self.derived.facets;
        let slot = match name {
            "totalDigits" if digits == 0 => return Err("is not at least 1".into()),
            "totalDigits" => &mut own.total_digits,
            _ => &mut own.fraction_digits,
        };
        let before = std::mem::replace(slot, digits);
        if digits > before {
            return Err(format!("is more than the base type's, {before}"));
        }
        let has_own_fraction = name == "fractionDigits" || self.seen.contains(&"fractionDigits");
        if has_own_fraction && own.fraction_digits > own.total_digits {
            let (fraction, total) = (own.fraction_digits, own.total_digits);
            return Err(format!("leaves {fraction} digits after the point, but {total} in all"));
        }
        Ok(digits == before)
    }

    fn set_bound(&mut self, name: &str, text: &str, lexical: Lexical) -> Result<bool, String> {
        let misspelt = || format!("is not {}", self.base.spelling(text));
        let value = lexical.parse(text, &|_| None).ok_or_else(misspelt)?;
        let limit = match value {
            Value::Decimal(number) => Limit::Decimal(number.pack().into()),
            Value::Float(number) => Limit::Float(number),
            Value::Duration(duration) => Limit::Duration(duration),
            Value::Moment(moment) => Limit::Moment(moment),
            _ => return Err(misspelt()),
        };
        let side = if name.starts_with("min") { Ordering::Greater } else { Ordering::Less };
        let is_inclusive = name.ends_with("Inclusive");
        let (bounds, mut is_unchanged) = (&mut self.derived.facets.bounds, false);
        for other in bounds.iter() {
            let is_own = self.seen.contains(&other.facet_name());
            let ordering = other.compare(&value);
            let clashes = match ordering {
                _ if is_own && other.side == side => true,
                Some(Ordering::Equal) if other.side == side => is_inclusive && !other.is_inclusive,
                Some(Ordering::Equal) => is_inclusive != other.is_inclusive,
                ordering => ordering == Some(other.side.reverse()),
            };
            if clashes {
                let (whose, facet) = (if is_own { "" } else { " base type's" }, other.facet_name());
                return Err(format!("conflicts with the{whose} {facet} `{}`", other.text));
            }
            is_unchanged |= other.facet_name() == name && ordering == Some(Ordering::Equal);
        }
        bounds.retain(|other| other.side != side || other.compare(&value).is_none());
        bounds.push(Bound { text: text.into(), side, is_inclusive, limit });
        Ok(is_unchanged)
    }
}

/// Reads an `xs:nonNegativeInteger`. One that is too large is as good as the largest.
fn count(text: &str) -> Result<u64, String> {
    let number = Lexical::Integer.decimal(text).filter(|n| Some(*n) >= Decimal::parse(b"0"));
    let scaled = number.ok_or("is not a whole number of at least 0")?.scaled();
    Ok(scaled.and_then(|(count, _)| count.try_into().ok()).unwrap_or(u64::MAX))
}
