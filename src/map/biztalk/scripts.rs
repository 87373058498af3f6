//! The `msxsl:script` elements of a stylesheet. Those of one namespace are one class.

use std::sync::Arc;

use bumpalo::Bump;

use super::functoids::{self, Formula};
use super::{USER_CSHARP, standard};
use crate::error::{Error, Result};
use crate::map::dotnet::{Fault, Kind, Method, Native, Scalar, Script, format_double};
use crate::map::program::{Program, Site};

pub(in crate::map) const MSXSL: &str = "urn:schemas-microsoft-com:xslt";

#[derive(Default)]
pub(in crate::map) struct Scripts(Vec<Class>);

#[derive(Default)]
struct Class {
    namespace: String,
    source: String,
    /// Where each piece of the source is, and how many lines of the source are before it.
    pieces: Vec<(Site, usize)>,
    /// `None` if it has only standard functoids.
    script: Option<Script>,
}

impl Scripts {
    /// Adds the text of one element, which starts at `site`.
    pub fn add(&mut self, namespace: &str, language: &str, text: &str, site: Site) -> Result<()> {
        if !["c#", "cs", "csharp"].contains(&&*language.trim().to_ascii_lowercase()) {
            return Err(Error::usage(format!("a script in {language} cannot run"))
                .with_help("rewrite it in C# or XSLT, or register a function from Rust"));
        }
        let number = self.class(namespace).unwrap_or_else(|| {
            self.0.push(Class { namespace: namespace.into(), ..Class::default() });
            self.0.len() - 1
        });
        let class = &mut self.0[number];
        class.pieces.push((site, class.source.matches('\n').count()));
        class.source.extend([text, "\n"]);
        Ok(())
    }

    /// Compiles what has been added. An error comes with the place that it is about.
    pub fn compile(program: &mut Program) -> Result<(), (Error, Site)> {
        for number in 0..program.scripts.0.len() {
            let Class { namespace, source, .. } = &program.scripts.0[number];
            let (source, natives) = if namespace == USER_CSHARP {
                let (own, names) = standard::without_functoids(source);
                (own, natives(&names))
            } else {
                (source.clone(), Vec::new())
            };
            if source.trim().is_empty() {
                continue;
            }
            let script = Script::compile(&source, &natives).map_err(|fault| {
                let error = Error::usage(format!("in C#: {}", fault.message));
                (error, Self::site_of(program, number, &fault))
            })?;
            program.scripts.0[number].script = Some(script);
        }
        Ok(())
    }

    pub(super) fn class(&self, namespace: &str) -> Option<usize> {
        self.0.iter().position(|class| class.namespace == namespace)
    }

    pub(super) fn script(&self, class: usize) -> Option<&Script> {
        self.0[class].script.as_ref()
    }

    pub(super) fn method(&self, uri: &str, name: &str, arity: usize) -> Option<(usize, Method)> {
        let class = self.class(uri)?;
        Some((class, self.script(class)?.method(name, arity)?))
    }

    /// The start of the line of the stylesheet that a fault is on.
    pub(super) fn site_of(program: &Program, class: usize, fault: &Fault) -> Site {
        let (pieces, line) = (&program.scripts.0[class].pieces, fault.line.saturating_sub(1));
        let (site, before) =
            pieces[pieces.partition_point(|(_, before)| *before <= line as usize) - 1];
        let text = &program.files[site.file as usize].text[site.offset as usize..];
        let passed = memchr::memchr_iter(b'\n', text).take(line as usize - before).last();
        Site { offset: site.offset + passed.map_or(0, |at| at as u32 + 1), ..site }
    }
}

/// The standard functoids, for C# that calls one and has no text for it.
fn natives(declared: &[&str]) -> Vec<Native> {
    let wanted = functoids::FUNCTOIDS.iter().filter(|own| !declared.contains(&own.0));
    let native = |name: &str, least: usize, is_variadic, formula| Native {
        name: name.into(),
        parameters: vec![Kind::String; least],
        is_variadic,
        result: match formula {
            Formula::Text(_) | Formula::Double(_) => Kind::String,
            Formula::Count(_) => Kind::Int,
            Formula::Test(_) => Kind::Bool,
        },
        function: Arc::new(move |arguments, _| Ok(apply(formula, arguments))),
    };
    let overloads = wanted.flat_map(|(name, arity, formula)| {
        let is_variadic = *arity.end() == usize::MAX;
        let counts = arity.clone().take(if is_variadic { 1 } else { usize::MAX });
        counts.map(move |count| native(name, count, is_variadic, *formula))
    });
    overloads.collect()
}

fn apply(formula: Formula, arguments: &[Scalar]) -> Scalar {
    let texts = arguments.iter().map(|own| if let Scalar::Text(text) = own { &**text } else { "" });
    let texts: Vec<_> = texts.collect();
    match formula {
        Formula::Text(text) => Scalar::Text(text(&texts, &Bump::new()).unwrap_or("").into()),
        Formula::Double(number) => {
            Scalar::Text(number(&texts).map(format_double).unwrap_or_default())
        }
        Formula::Count(count) => Scalar::Number(count(&texts) as f64),
        Formula::Test(test) => Scalar::Boolean(test(&texts)),
    }
}
