//! The stylesheet's prefixes. BizTalk numbers them in no order that a map records, so those that
//! inline XSLT uses are told by the names that follow them.

use std::collections::BTreeMap;

use super::element::{Fault, Part};
use super::grid::Grid;
use super::scripts::{Script, without_comments};
use super::tree::{Node, ROOT, Tree};
use crate::scan::XML_URI;

/// Each prefix with its namespace. Those of the source start with `s` and a digit.
pub(super) struct Prefixes(pub Vec<(String, String)>);

pub(super) fn is_numbered(prefix: &str, stem: &str) -> bool {
    prefix.strip_prefix(stem).is_some_and(|number| number.parse::<u16>().is_ok())
}

fn namespaces(tree: &Tree) -> Vec<&str> {
    let mut all = Vec::new();
    for uri in tree.schemas.documents.iter().map(|it| &*it.namespace) {
        if !uri.is_empty() && uri != XML_URI && !all.contains(&uri) {
            all.push(uri);
        }
    }
    all
}

/// The local names that inline XSLT has after each prefix that it does not declare.
fn uses(grid: &Grid) -> BTreeMap<String, (Vec<String>, &Part)> {
    let mut uses = BTreeMap::new();
    for functoid in &grid.functoids {
        let Some(Script::Xslt(text) | Script::Template { text, .. }) = &functoid.script else {
            continue;
        };
        let text = without_comments(text).replace("::", " ");
        let words = text.split(|c: char| !c.is_alphanumeric() && !"_-.:".contains(c));
        for (prefix, local) in words.filter_map(|word| word.split_once(':')) {
            if !text.contains(&format!("xmlns:{prefix}=")) {
                let own = uses.entry(prefix.to_owned()).or_insert((Vec::new(), &functoid.part));
                own.0.push(local.to_owned());
            }
        }
    }
    uses
}

impl Prefixes {
    pub fn choose(grid: &Grid) -> Result<Self, Fault> {
        let (mut own, target) = (Self(Vec::new()), namespaces(&grid.target));
        if !grid.target[ROOT].namespace.is_empty() {
            own.0.push(("ns0".into(), grid.target[ROOT].namespace.clone()));
        }
        let written = &grid.target.schemas.documents[0].root.scope;
        for (prefix, (locals, part)) in uses(grid) {
            let declared = written.iter().find(|it| it.0 == prefix && target.contains(&&*it.1));
            let tree = match prefix.as_str() {
                _ if own.0.iter().any(|it| it.0 == prefix) => continue,
                prefix if is_numbered(prefix, "s") => &grid.source,
                prefix if is_numbered(prefix, "ns") || declared.is_some() => &grid.target,
                _ => continue,
            };
            let score =
                |uri: &str| locals.iter().filter(|it| tree.schemas.declares(uri, it)).count();
            let mut fitting = namespaces(tree);
            let best = fitting.iter().map(|uri| score(uri)).max();
            fitting.retain(|uri| Some(score(uri)) == best);
            let uri = match (&fitting[..], declared) {
                ([], _) => continue,
                ([only], _) => *only,
                (_, Some((_, uri))) if fitting.contains(&&**uri) => uri,
                (several, _) => {
                    return Err(part.fault(format!(
                        "the prefix `{prefix}` could stand for {}; declare it in the script",
                        several.join(" or ")
                    )));
                }
            };
            own.0.push((prefix, uri.to_owned()));
        }
        for uri in target {
            if own.0.iter().all(|it| it.1 != uri || is_numbered(&it.0, "s")) {
                let is_free = |prefix: &str| {
                    !["", "xsl", "xsi", "var", "msxsl"].contains(&prefix)
                        && !is_numbered(prefix, "s")
                        && own.0.iter().all(|it| it.0 != prefix)
                };
                let declared = written.iter().find(|it| it.1 == uri && is_free(&it.0));
                own.0.push(declared.cloned().unwrap_or_else(|| (own.unused("ns"), uri.into())));
            }
        }
        for uri in namespaces(&grid.source) {
            if own.0.iter().all(|it| it.1 != uri) {
                own.0.push((own.unused("s"), uri.into()));
            }
        }
        Ok(own)
    }

    fn unused(&self, stem: &str) -> String {
        let mut names = (0..=self.0.len()).map(|number| format!("{stem}{number}"));
        names.find(|name| self.0.iter().all(|it| it.0 != *name)).unwrap_or_default()
    }

    pub fn name(&self, node: &Node) -> String {
        let bound = self.0.iter().filter(|it| it.1 == node.namespace);
        match bound.min_by_key(|it| is_numbered(&it.0, "s")) {
            Some((prefix, _)) => format!("{prefix}:{}", node.name),
            None if node.namespace == XML_URI => format!("xml:{}", node.name),
            None => node.name.clone(),
        }
    }
}
