//! Keys, references to them, and the small part of XPath that they are written in.

use hashbrown::HashMap;

use super::Compiler;
use super::names::Space;
use super::source::{Source, quoted};
use crate::error::{Error, Result};
use crate::schema::model::{Constraint, ConstraintId, ConstraintKind, NO_URI, NameTest, Path};
use crate::tree::is_plain_name;

impl<'a> Compiler<'a> {
    pub(super) fn constraints(&mut self, element: Source<'a>) -> Result<Vec<ConstraintId>> {
        let mut ids = Vec::new();
        for source in element.parts().filter(|it| matches!(it.kind(), "unique" | "key" | "keyref"))
        {
            self.names.declare(source)?;
            let selector = self.paths(source.required_part(&["selector"])?)?;
            source.required_part(&["field"])?;
            let fields = source.parts().skip(1).map(|field| self.paths(field));
            let fields = fields.collect::<Result<_>>()?;
            let kind =
                if source.kind() == "key" { ConstraintKind::Key } else { ConstraintKind::Unique };
            ids.push(self.model.constraints.len() as ConstraintId);
            let name = self.global_name(source)?;
            self.model.constraints.push(Constraint { name, kind, selector, fields });
            self.constraint_sources.push(source);
        }
        Ok(ids)
    }

    /// Gives each `keyref` its key, now that all are known.
    pub(super) fn link_references(&mut self) -> Result<()> {
        if self.constraint_sources.is_empty() {
            return Ok(());
        }
        self.names.refuse_duplicates()?;
        let sources = self.constraint_sources.iter().enumerate();
        let places: HashMap<_, _> = sources.clone().map(|(at, it)| (it.key(), at)).collect();
        for (at, &source) in sources.filter(|(_, it)| it.kind() == "keyref") {
            let key = self.names.find(Space::Constraint, source, source.required("refer")?)?;
            let (id, all) = (places[&key.key()], &mut self.model.constraints);
            let why = match (all[at].fields.len(), all[id].fields.len()) {
                _ if key.kind() == "keyref" => "and not to a `key` or `unique`".into(),
                (own, other) if own != other => format!("and has {own} fields to its {other}"),
                _ => {
                    all[at].kind = ConstraintKind::Reference(id as ConstraintId);
                    continue;
                }
            };
            let (own, key) = (source.title(), key.title());
            return Err(source.fault(format!("{own} refers to {key}, {why}")));
        }
        Ok(())
    }

    fn paths(&mut self, source: Source<'a>) -> Result<Vec<Path>> {
        source.required("xpath")?.split('|').map(|text| self.path(text, source)).collect()
    }

    fn path(&mut self, text: &str, source: Source<'a>) -> Result<Path> {
        let (is_deep, rest) = match text.split_once("//") {
            Some((start, rest)) if start.trim_ascii() == "." => (true, rest),
            _ => (false, text),
        };
        let mut path = Path { is_deep, steps: Vec::new(), attribute: None };
        for step in rest.split('/').map(str::trim_ascii) {
            let (axis, test) = match (step.strip_prefix('@'), step.split_once("::")) {
                (Some(test), _) => ("attribute", test),
                (None, Some((axis, test))) => (axis.trim_ascii(), test),
                (None, None) => ("child", step),
            };
            match axis {
                _ if path.attribute.is_some() => return Err(unsupported(source)),
                _ if step == "." => {}
                "child" => path.steps.push(self.name_test(test, source)?),
                "attribute" if source.kind() == "field" => {
                    path.attribute = Some(self.name_test(test, source)?);
                }
                _ => return Err(unsupported(source)),
            }
        }
        Ok(path)
    }

    fn name_test(&mut self, text: &str, source: Source<'a>) -> Result<NameTest> {
        let (uri, local) = match text.trim_ascii().split_once(':') {
            Some((prefix, local)) if is_plain_name(prefix) => {
                (Some(self.uri(source.namespace_of(prefix)?)), local)
            }
            _ if text.trim_ascii() == "*" => (None, "*"),
            _ => (Some(NO_URI), text.trim_ascii()),
        };
        match local {
            "*" => Ok(NameTest { uri, local: None }),
            _ if is_plain_name(local) => Ok(NameTest { uri, local: Some(local.into()) }),
            _ => Err(unsupported(source)),
        }
    }
}

#[cold]
fn unsupported(source: Source<'_>) -> Error {
    let (text, kind) = (quoted(source.attribute("xpath").unwrap_or("")), source.kind());
    source.fault(format!("{text} is not a path that a {kind} can have")).with_help(
        "write child steps such as `a/p:b/*`, perhaps after `.//`; a field may end in `@name`",
    )
}
