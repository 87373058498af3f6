//! Decides, when a map loads, what each call in one of BizTalk's namespaces is.

use std::ops::RangeInclusive;

use super::call::{Call, Moment};
use super::cumulative::{Cumulative, Stage};
use super::functoids::{self, Formula};
use super::{BIZTALK, USER_CSHARP, lookup, namespace_of};
use crate::error::{Error, Result, counted};
use crate::map::program::Program;
use crate::xpath::tree::Gives;

/// The class of the database functoids.
const FUNCTOID_SCRIPTS: &str = "Microsoft.BizTalk.BaseFunctoids.FunctoidScripts";

pub(in crate::map) struct Resolved {
    pub call: Call,
    pub arity: RangeInclusive<usize>,
    pub gives: Gives,
}

impl Program {
    /// The function of this name, unless it is from Rust. A script's method comes before a functoid.
    pub(in crate::map) fn biztalk_function(
        &self,
        uri: &str,
        name: &str,
        count: usize,
    ) -> Option<Resolved> {
        if let Some((class, method)) = self.scripts.method(uri, name, count) {
            let call = Call::Method(class, method);
            return Some(Resolved { call, arity: count..=count, gives: Gives::Any });
        }
        let is_database = match self.biztalk.classes.get(uri) {
            Some(class) => class == FUNCTOID_SCRIPTS,
            None => uri.strip_prefix(BIZTALK).is_some_and(|end| end.starts_with("ScriptNS")),
        };
        let (call, arity) = match name {
            _ if uri == USER_CSHARP => functoid(name)?,
            "DBLookup" if is_database => (Call::Lookup(None), 5..=5),
            "DBValueExtract" if is_database => (Call::LookupValue, 2..=2),
            "DBErrorExtract" if is_database => (Call::LookupError, 1..=1),
            "DBLookupShutdown" if is_database => (Call::Nothing, 0..=0),
            _ => return None,
        };
        let gives = match call {
            Call::Formula(Formula::Count(_)) => Gives::Number,
            Call::Formula(Formula::Test(_)) | Call::Existence => Gives::Boolean,
            _ => Gives::Text,
        };
        Some(Resolved { call, arity, gives })
    }

    /// Notes a call that the map makes. `third` is its third argument, if that is constant.
    pub(in crate::map) fn bind(&mut self, call: Call, third: Option<&str>) -> Result<Call> {
        // Whether a tally's state can be seen is known only from the instructions around it.
        self.is_stateful |= call.is_stateful() && !matches!(call, Call::Cumulative(..));
        self.biztalk.reads_errors |= matches!(call, Call::LookupError);
        let databases = &self.biztalk.databases;
        match (call, third) {
            (Call::Lookup(_), Some(connection)) => {
                Ok(Call::Lookup(Some(lookup::choose(databases, connection)?)))
            }
            (Call::Lookup(_), None) if databases.is_empty() => Err(lookup::unbound("")),
            _ => Ok(call),
        }
    }

    /// Where the functions are registered that stand in for the class of an extension object.
    pub(in crate::map) fn class_namespace(&self, uri: &str) -> Option<String> {
        self.biztalk.classes.get(uri).map(|class| namespace_of(class))
    }

    /// The error for a function that nothing provides, if its namespace is one that .NET would bind.
    pub(in crate::map) fn unprovided(&self, uri: &str, name: &str, count: usize) -> Option<Error> {
        let bind = "a program that uses the library can bind it with MapBuilder::assembly_function";
        Some(if let Some(class) = self.biztalk.classes.get(uri) {
            let message =
                format!("the method `{name}` of the class `{class}` is in an external assembly");
            Error::usage(message).with_help(bind)
        } else if uri == USER_CSHARP || self.scripts.class(uri).is_some() {
            let arguments = counted(count as u64, "argument");
            Error::usage(format!("no script or functoid defines `{name}` with {arguments}"))
        } else if uri.starts_with(BIZTALK) {
            let message = format!(
                "the method `{name}` is in an external assembly, and no class is given for {uri}"
            );
            Error::usage(message)
                .with_help("NAME.xsl takes its extension objects from NAME_extxml.xml beside it")
        } else {
            return None;
        })
    }
}

fn functoid(name: &str) -> Option<(Call, RangeInclusive<usize>)> {
    if let Some((stage, kind)) = name.split_once("Cumulative") {
        let kind = Cumulative::named(kind)?;
        return Some(match stage {
            "" => (Call::Aggregate(kind), 1..=1),
            "Init" => (Call::Cumulative(kind, Stage::Init), 1..=1),
            "AddTo" => (Call::Cumulative(kind, Stage::AddTo), 2..=3),
            "Get" => (Call::Cumulative(kind, Stage::Get), 1..=1),
            _ => return None,
        });
    }
    Some(match name {
        "LogicalExistence" => (Call::Existence, 1..=1),
        "DateCurrentDate" => (Call::Now(Moment::Date), 0..=0),
        "DateCurrentTime" => (Call::Now(Moment::Time), 0..=0),
        "DateCurrentDateTime" => (Call::Now(Moment::Both), 0..=0),
        _ => functoids::named(name).map(|(arity, formula)| (Call::Formula(formula), arity))?,
    })
}
