//! The standard functoids, by their FIDs.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A `userCSharp` function of strings.
    Function,
    /// The same, but linked to a node it is a condition.
    Logical,
    Existence,
    IsNil,
    Scripting,
    Count,
    Index,
    Cumulative,
    ValueMapping,
    Flattening,
    Nil,
    Looping,
    Iteration,
    Table,
    Extractor,
    MassCopy,
    Lookup,
    /// A function of a lookup's result.
    Database,
    Assert,
}

pub(super) struct Standard {
    pub kind: Kind,
    /// That of its function, if it has one.
    pub name: &'static str,
    pub inputs: std::ops::RangeInclusive<usize>,
}

pub(super) fn standard(fid: u32) -> Option<Standard> {
    use Kind::*;
    const ANY: usize = usize::MAX;
    let (kind, name, inputs) = match fid {
        101 => (Function, "StringFind", 2..=2),
        102 => (Function, "StringLeft", 2..=2),
        103 => (Function, "StringLowerCase", 1..=1),
        104 => (Function, "StringRight", 2..=2),
        105 => (Function, "StringSize", 1..=1),
        106 => (Function, "StringSubstring", 3..=3),
        107 => (Function, "StringConcat", 1..=100),
        108 => (Function, "StringTrimLeft", 1..=1),
        109 => (Function, "StringTrimRight", 1..=1),
        110 => (Function, "StringUpperCase", 1..=1),
        111 => (Function, "MathAbs", 1..=1),
        112 => (Function, "MathInt", 1..=1),
        113 => (Function, "MathMax", 1..=100),
        114 => (Function, "MathMin", 1..=100),
        115 => (Function, "MathMod", 2..=2),
        116 => (Function, "MathRound", 1..=2),
        117 => (Function, "MathSqrt", 1..=1),
        118 => (Function, "MathAdd", 1..=100),
        119 => (Function, "MathSubtract", 1..=100),
        120 => (Function, "MathMultiply", 1..=100),
        121 => (Function, "MathDivide", 2..=2),
        122 => (Function, "DateAddDays", 2..=2),
        123 => (Function, "DateCurrentDate", 0..=0),
        124 => (Function, "DateCurrentTime", 0..=0),
        125 => (Function, "DateCurrentDateTime", 0..=0),
        126 => (Function, "ConvertAsc", 1..=1),
        127 => (Function, "ConvertChr", 1..=1),
        128 => (Function, "ConvertHex", 1..=1),
        129 => (Function, "ConvertOct", 1..=1),
        130 => (Function, "MathAtn", 1..=1),
        131 => (Function, "MathCos", 1..=1),
        132 => (Function, "MathSin", 1..=1),
        133 => (Function, "MathTan", 1..=1),
        134 => (Function, "MathExp", 1..=1),
        135 => (Function, "MathLog", 1..=1),
        136 => (Function, "MathPow10", 1..=1),
        137 => (Function, "MathLog10", 1..=1),
        138 => (Function, "MathPow", 2..=2),
        139 => (Function, "MathLogn", 2..=2),
        260 => (Scripting, "Scripting", 0..=ANY),
        311 => (Logical, "LogicalGt", 2..=2),
        312 => (Logical, "LogicalGte", 2..=2),
        313 => (Logical, "LogicalLt", 2..=2),
        314 => (Logical, "LogicalLte", 2..=2),
        315 => (Logical, "LogicalEq", 2..=2),
        316 => (Logical, "LogicalNe", 2..=2),
        317 => (Logical, "LogicalIsString", 1..=1),
        318 => (Logical, "LogicalIsDate", 1..=1),
        319 => (Logical, "LogicalIsNumeric", 1..=1),
        320 => (Logical, "LogicalOr", 1..=100),
        321 => (Logical, "LogicalAnd", 1..=100),
        322 => (Count, "Record Count", 1..=1),
        323 => (Index, "Index", 2..=100),
        324 => (Cumulative, "CumulativeSum", 1..=2),
        325 => (Cumulative, "CumulativeAvg", 1..=2),
        326 => (Cumulative, "CumulativeMin", 1..=2),
        327 => (Cumulative, "CumulativeMax", 1..=2),
        328 => (Cumulative, "CumulativeConcat", 1..=2),
        374 => (Flattening, "Value Mapping (Flattening)", 2..=2),
        375 => (ValueMapping, "Value Mapping", 2..=2),
        376 => (Nil, "Nil Value", 0..=1),
        424 => (Looping, "Looping", 1..=100),
        474 => (Iteration, "Iteration", 1..=1),
        524 => (Lookup, "DBLookup", 4..=4),
        574 => (Database, "DBValueExtract", 2..=2),
        575 => (Database, "DBErrorExtract", 1..=1),
        701 => (Existence, "LogicalExistence", 1..=1),
        703 => (Table, "Table Looping", 2..=ANY),
        704 => (Extractor, "Table Extractor", 2..=2),
        705 => (Logical, "LogicalNot", 1..=1),
        706 => (IsNil, "IsNil", 1..=1),
        707 => (Assert, "Assert", 3..=3),
        802 => (MassCopy, "Mass Copy", 1..=1),
        _ => return None,
    };
    Some(Standard { kind, name, inputs })
}

impl Kind {
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Logical | Self::Existence | Self::IsNil)
    }
}

/// Why there is no rule for a functoid.
pub(super) fn refusal(fid: u32) -> &'static str {
    match fid {
        5000..6000 => "a cross-reference functoid needs BizTalk's database",
        6000.. => "a third-party functoid is code in an assembly, which cannot run here",
        _ => "this functoid is not supported",
    }
}
