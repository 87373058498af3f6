//! The built-in types.

use std::sync::{Arc, LazyLock};

use super::{Facet, IdKind, Lexical, SimpleType, Variety, WhiteSpace};
use crate::tree::Scope;
use crate::value::calendar::Parts;

type Entry = (&'static str, &'static str, Arc<SimpleType>);

/// How a type differs from its base.
enum Change {
    Spelling(Lexical),
    Spaces(WhiteSpace),
    Ids(Option<IdKind>),
    /// The least and the greatest value, where they are not empty.
    Range(&'static str, &'static str),
    ListOf(&'static str),
}

const ANY: &str = "anySimpleType";

const DERIVED: [(&str, &str, Change); 44] = {
    use Change::*;
    [
        ("string", ANY, Spaces(WhiteSpace::Preserve)),
        ("boolean", ANY, Spelling(Lexical::Boolean)),
        ("decimal", ANY, Spelling(Lexical::Decimal)),
        ("float", ANY, Spelling(Lexical::Float)),
        ("double", ANY, Spelling(Lexical::Double)),
        ("duration", ANY, Spelling(Lexical::Duration)),
        ("dateTime", ANY, Spelling(Lexical::Moment(Parts::DateTime))),
        ("time", ANY, Spelling(Lexical::Moment(Parts::Time))),
        ("date", ANY, Spelling(Lexical::Moment(Parts::Date))),
        ("gYearMonth", ANY, Spelling(Lexical::Moment(Parts::YearMonth))),
        ("gYear", ANY, Spelling(Lexical::Moment(Parts::Year))),
        ("gMonthDay", ANY, Spelling(Lexical::Moment(Parts::MonthDay))),
        ("gDay", ANY, Spelling(Lexical::Moment(Parts::Day))),
        ("gMonth", ANY, Spelling(Lexical::Moment(Parts::Month))),
        ("hexBinary", ANY, Spelling(Lexical::Hex)),
        ("base64Binary", ANY, Spelling(Lexical::Base64)),
        ("anyURI", ANY, Spelling(Lexical::Uri)),
        ("QName", ANY, Spelling(Lexical::QName)),
        ("NOTATION", ANY, Spelling(Lexical::Notation)),
        ("normalizedString", "string", Spaces(WhiteSpace::Replace)),
        ("token", "normalizedString", Spaces(WhiteSpace::Collapse)),
        ("language", "token", Spelling(Lexical::Language)),
        ("NMTOKEN", "token", Spelling(Lexical::NameToken)),
        ("Name", "token", Spelling(Lexical::Name)),
        ("NCName", "Name", Spelling(Lexical::LocalName)),
        ("ID", "NCName", Ids(Some(IdKind::Id))),
        ("IDREF", "NCName", Ids(Some(IdKind::Reference))),
        ("ENTITY", "NCName", Ids(None)),
        ("NMTOKENS", ANY, ListOf("NMTOKEN")),
        ("IDREFS", ANY, ListOf("IDREF")),
        ("ENTITIES", ANY, ListOf("ENTITY")),
        ("integer", "decimal", Spelling(Lexical::Integer)),
        ("nonPositiveInteger", "integer", Range("", "0")),
        ("negativeInteger", "nonPositiveInteger", Range("", "-1")),
        ("long", "integer", Range("-9223372036854775808", "9223372036854775807")),
        ("int", "long", Range("-2147483648", "2147483647")),
        ("short", "int", Range("-32768", "32767")),
        ("byte", "short", Range("-128", "127")),
        ("nonNegativeInteger", "integer", Range("0", "")),
        ("unsignedLong", "nonNegativeInteger", Range("", "18446744073709551615")),
        ("unsignedInt", "unsignedLong", Range("", "4294967295")),
        ("unsignedShort", "unsignedInt", Range("", "65535")),
        ("unsignedByte", "unsignedShort", Range("", "255")),
        ("positiveInteger", "nonNegativeInteger", Range("1", "")),
    ]
};

impl SimpleType {
    /// Each built-in type after its base, with its name and that of its base.
    pub fn built_ins() -> &'static [Entry] {
        static ALL: LazyLock<Vec<Entry>> = LazyLock::new(|| {
            let any = SimpleType::new(Variety::Atomic(Lexical::String), WhiteSpace::Preserve);
            let mut all = vec![(ANY, "anyType", Arc::new(any))];
            for (name, base, change) in DERIVED {
                let derived = SimpleType { built_in_name: name, ..derive(&all, base, change) };
                all.push((name, base, Arc::new(derived)));
            }
            all
        });
        &ALL
    }
}

fn derive(known: &[Entry], base: &str, change: Change) -> SimpleType {
    let find = |name| &known.iter().find(|entry| entry.0 == name).expect("it comes earlier").2;
    let mut own = SimpleType::clone(find(base));
    match change {
        Change::Spelling(lexical) => {
            own = SimpleType::new(Variety::Atomic(lexical), WhiteSpace::Collapse);
            if lexical == Lexical::Integer {
                own.facets.fraction_digits = 0;
            }
        }
        Change::Spaces(white_space) => own.white_space = white_space,
        Change::Ids(kind) => (own.id_kind, own.has_ids) = (kind, kind.is_some()),
        Change::Range(min, max) => {
            let facets: Vec<_> = [("minInclusive", min), ("maxInclusive", max)]
                .into_iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| Facet {
                    name,
                    value,
                    is_fixed: false,
                    is_dotnet: false,
                    scope: Scope::EMPTY,
                })
                .collect();
            let narrowed = SimpleType::restriction(find(base), &facets);
            own = Arc::unwrap_or_clone(narrowed.expect("the range is within its base's"));
        }
        Change::ListOf(item) => {
            own = SimpleType::new(Variety::List(find(item).clone()), WhiteSpace::Collapse);
            own.facets.min_length = 1;
        }
    }
    own
}
