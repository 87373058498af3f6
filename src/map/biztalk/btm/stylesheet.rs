//! A whole stylesheet in BizTalk's dialect, from a map's grid.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use super::element::{Element, Fault};
use super::grid::Grid;
use super::loops::Reach;
use super::prefixes::{Prefixes, is_numbered};
use super::scripts::Script;
use super::text::{Text, Xslt, escape};
use super::tree::{Id, ROOT};
use crate::uris::{BIZTALK, XSI};

pub(super) const DATABASE: &str = "Microsoft.BizTalk.BaseFunctoids.FunctoidScripts";

pub(super) struct Compiler<'a> {
    pub grid: &'a Grid,
    pub prefixes: Prefixes,
    pub elements_are_records: bool,
    pub keeps_order: bool,
    pub uses_nil: Cell<bool>,
    /// The answers of [`Self::sources`] so far.
    pub sources: RefCell<HashMap<(usize, Reach), Vec<Id>>>,
    pub globals: RefCell<Vec<Xslt>>,
    objects: RefCell<Vec<Object>>,
    count: Cell<usize>,
}

/// Where in the source an instruction runs.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub node: Id,
    /// The variables that hold the positions of the loops around.
    pub positions: Vec<(Id, String)>,
    /// For each Looping functoid around, the input whose turn it is, and all of them.
    pub branches: Vec<(Id, Vec<Id>)>,
    /// The target of the innermost.
    pub looped: Option<Id>,
    /// For each Table Looping functoid around, the row whose turn it is.
    pub rows: Vec<(usize, usize)>,
}

/// A .NET class that a namespace stands for.
pub(super) struct Object {
    pub namespace: String,
    pub class: String,
}

pub(super) fn compile(map: &Element, grid: &Grid) -> Result<(Text, Vec<Object>), Fault> {
    let compiler = Compiler {
        grid,
        prefixes: Prefixes::choose(grid)?,
        elements_are_records: map.flag("TreatElementsAsRecords") == Some(true),
        keeps_order: map.flag("PreserveSequenceOrder") == Some(true),
        uses_nil: Cell::default(),
        sources: RefCell::default(),
        globals: RefCell::default(),
        objects: RefCell::default(),
        count: Cell::default(),
    };
    // Inline XSLT may call a class that only an unlinked functoid names.
    for functoid in &grid.functoids {
        if let Some(Script::Assembly { class, .. }) = &functoid.script {
            compiler.object(class);
        }
    }
    let (body, root) = (compiler.target(ROOT, &Context::default())?, compiler.absolute(ROOT));
    let mut start = vec![Xslt::select("apply-templates", &root)];
    if map.flag("CopyPIs") == Some(true) {
        start.insert(0, Xslt::select("copy-of", "processing-instruction()"));
    }
    let mut content = vec![
        output(map),
        Xslt::instruction("template", &[("match", "/")], start),
        Xslt::instruction("template", &[("match", &root)], body),
    ];
    content.extend(compiler.globals.take());
    content.extend(compiler.templates());

    let mut text = Text::default();
    text.line(0, &compiler.start_tag());
    content.iter().for_each(|xslt| text.write(1, xslt));
    let scripts = compiler.csharp();
    if !scripts.is_empty() {
        text.line(1, r#"<msxsl:script language="C#" implements-prefix="userCSharp"><![CDATA["#);
        scripts.iter().for_each(|script| text.write(0, script));
        text.line(0, "]]></msxsl:script>");
    }
    text.line(0, "</xsl:stylesheet>");
    Ok((text, compiler.objects.take()))
}

fn output(map: &Element) -> Xslt {
    let word = |flag| if flag { "yes" } else { "no" };
    let given = |name| map.get(name).filter(|value| !value.is_empty());
    let settings = [
        ("omit-xml-declaration", Some(word(map.flag("OmitXmlDeclaration") != Some(false)))),
        ("method", given("method").or(Some("xml"))),
        ("version", given("xmlVersion").or(Some("1.0"))),
        ("indent", map.flag("indent").map(word)),
        ("encoding", given("XsltEncoding").filter(|name| !name.eq_ignore_ascii_case("none"))),
        ("cdata-section-elements", given("cdata-section-elements")),
    ];
    let settings: Vec<_> =
        settings.into_iter().filter_map(|(name, it)| Some((name, it?))).collect();
    Xslt::instruction("output", &settings, Vec::new())
}

impl Compiler<'_> {
    /// One that has not been given before.
    pub fn number(&self) -> usize {
        self.count.replace(self.count.get() + 1) + 1
    }

    /// The prefix for a class.
    pub fn object(&self, class: &str) -> String {
        let mut objects = self.objects.borrow_mut();
        let at = objects.iter().position(|it| it.class == class).unwrap_or(objects.len());
        if at == objects.len() {
            let namespace = format!("{BIZTALK}/ScriptNS{at}");
            objects.push(Object { namespace, class: class.into() });
        }
        format!("ScriptNS{at}")
    }

    fn start_tag(&self) -> String {
        let own = |prefix: String| (prefix.clone(), format!("{BIZTALK}/{prefix}"));
        let mut hidden = vec![("msxsl".into(), "urn:schemas-microsoft-com:xslt".into())];
        hidden.extend(["var".into(), "userCSharp".into()].map(own));
        hidden.extend((0..self.objects.borrow().len()).map(|at| own(format!("ScriptNS{at}"))));
        let (source, mut shown): (Vec<_>, Vec<_>) =
            self.prefixes.0.iter().cloned().partition(|it| is_numbered(&it.0, "s"));
        hidden.extend(source);
        let is_inline = self.grid.functoids.iter().any(|it| {
            matches!(&it.script, Some(Script::Xslt(text) | Script::Template { text, .. }) if text.contains("xsi:"))
        });
        if self.uses_nil.get() || is_inline {
            shown.push(("xsi".into(), XSI.into()));
        }
        let mut tag =
            r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform""#
                .to_owned();
        for (prefix, uri) in shown.iter().chain(&hidden) {
            tag += &format!("\n    xmlns:{prefix}=\"{}\"", escape(uri));
        }
        let excluded: Vec<_> = hidden.iter().map(|it| &*it.0).collect();
        format!("{tag}\n    exclude-result-prefixes=\"{}\">", excluded.join(" "))
    }

    /// Those of unlinked functoids too, which inline XSLT may call. Of namesakes, the first.
    fn templates(&self) -> Vec<Xslt> {
        let mut names = HashSet::new();
        let templates = self.grid.functoids.iter().filter_map(|it| match &it.script {
            Some(Script::Template { text, name, .. })
                if names.insert(name.as_ref().unwrap_or(text)) =>
            {
                Some(Xslt::Script(text.clone(), it.part.clone()))
            }
            _ => None,
        });
        templates.collect()
    }

    /// Those of unlinked functoids too, which declare shared fields. Of two scripts that start with
    /// the same signature, the first.
    fn csharp(&self) -> Vec<Xslt> {
        let (mut signatures, mut texts, mut scripts) = (HashSet::new(), HashSet::new(), Vec::new());
        for functoid in &self.grid.functoids {
            let Some(Script::CSharp { text, methods }) = &functoid.script else { continue };
            let is_new = |it: &super::scripts::Method| {
                it.has_body && !signatures.contains(&(&it.name, &it.types))
            };
            if methods.first().is_none_or(is_new) && texts.insert(text.trim()) {
                signatures.extend(methods.iter().map(|it| (&it.name, &it.types)));
                scripts.push(Xslt::Script(
                    text.replace("]]>", "]]]]><![CDATA[>"),
                    functoid.part.clone(),
                ));
            }
        }
        scripts
    }
}
