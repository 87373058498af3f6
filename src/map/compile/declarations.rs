//! The top-level elements.

use hashbrown::HashMap;

use super::expressions::expand;
use super::modules::Declaration;
use super::source::{Child, Source, value};
use super::{Compiler, later};
use crate::error::{Error, Result};
use crate::map::format::DecimalFormat;
use crate::map::program::{AttributeSet, Definition, Expanded, Global, Key, Mode, Rule, Template};
use crate::map::serialize::{Charset, Method};
use crate::tree::{Kind, Test};
use crate::xpath::Axis;
use crate::xpath::tree::{Anchor, Expr, Pattern};

/// How a rule or a test for white space ranks: by precedence, priority and then position.
type Rank = (u32, f64);

impl Compiler {
    pub(super) fn declarations(&mut self, declarations: &[Declaration<'_>]) -> Result<()> {
        self.program.modes.push(Mode::default());
        self.program.settings.indent_width = 2;
        self.program.passes_parameters_on =
            declarations.last().is_some_and(|last| last.source.version() >= 2.0);
        // Names first, since any declaration may refer to any other.
        let (mut winners, mut spaces) = (HashMap::new(), Vec::new());
        for (at, declaration) in declarations.iter().enumerate() {
            let declared = self.declare(at, declarations, &mut winners, &mut spaces);
            declared.map_err(|error| self.program.locate(error, declaration.source))?;
        }
        self.program.decimal_formats.entry(Expanded::default()).or_default();
        self.program.spaces = best_first(spaces);

        let (mut rules, mut templates) = (Vec::new(), 0..);
        for (at, Declaration { source, imports }) in declarations.iter().enumerate() {
            (self.locals, self.focus) = Default::default();
            let wins = |kind| Ok::<_, Error>(winners[&(kind, source.name("name")?)] == at);
            match source.xslt_name() {
                _ if is_template(*source) => {
                    let number = templates.next().expect("it is endless");
                    self.template(*source, number, imports.clone(), &mut rules)
                }
                Some("variable" | "param") => {
                    wins("variable").and_then(|wins| self.global(*source, wins))
                }
                Some("key") => self.key(*source),
                Some("attribute-set") => self.attribute_set(*source),
                _ => Ok(()),
            }
            .map_err(|error| self.program.locate(error, *source))?;
        }
        for rule in best_first(rules) {
            let mode = self.program.templates[rule.template as usize].mode;
            self.program.modes[mode as usize].rules.push(rule);
        }
        self.program.modes.iter_mut().for_each(index_rules);
        self.refuse_circular_sets(declarations)
    }

    fn declare(
        &mut self,
        at: usize,
        declarations: &[Declaration<'_>],
        winners: &mut HashMap<(&str, Expanded), usize>,
        spaces: &mut Vec<(Rank, (Test, bool))>,
    ) -> Result<()> {
        let (source, precedence) = (declarations[at].source, declarations[at].imports.end);
        let mut claim = |kind| {
            let name = source.name("name")?;
            match winners.insert((kind, name.clone()), at) {
                Some(other) if declarations[other].imports.end == precedence => {
                    let first = self.program.describe(declarations[other].source.site());
                    Err(Error::usage(format!("the {kind} `{}` is declared at {first} too", name.1)))
                }
                _ => Ok(name),
            }
        };
        match source.xslt_name() {
            _ if is_template(source) => {
                if source.is("template") && source.attribute("name").is_some() {
                    self.templates.insert(claim("template")?, self.program.templates.len() as u32);
                }
                self.program.templates.push(Template::default());
            }
            Some("variable" | "param") => {
                let (name, globals) = (claim("variable")?, &mut self.program.globals);
                let written = if name.0.is_empty() {
                    name.1.clone()
                } else {
                    format!("{{{}}}{}", name.0, name.1)
                };
                self.globals.entry(name).or_insert_with(|| {
                    let value = Definition::Select(Expr::literal(""));
                    globals.push(Global {
                        name: written,
                        is_parameter: false,
                        value,
                        site: source.site(),
                    });
                    globals.len() as u32 - 1
                });
            }
            Some("key") => {
                let name = source.name("name")?;
                if self.program.key_named(&name.0, &name.1).is_err() {
                    self.program.keys.push(Key { name, definitions: Vec::new() });
                }
            }
            Some("attribute-set") => {
                let sets = &mut self.program.attribute_sets;
                self.attribute_sets.entry(source.name("name")?).or_insert_with(|| {
                    sets.push(Vec::new());
                    sets.len() as u32 - 1
                });
            }
            Some("namespace-alias") => {
                source.allow("stylesheet-prefix result-prefix")?;
                let (_, from) = source.listed_prefix(source.required("stylesheet-prefix")?)?;
                let (prefix, uri) = source.listed_prefix(source.required("result-prefix")?)?;
                self.aliases.insert(from.into(), (prefix.into(), uri.into()));
            }
            Some(name @ ("strip-space" | "preserve-space")) => {
                source.allow("elements")?;
                for test in source.required("elements")?.split_ascii_whitespace() {
                    let pattern = self.name_test(source, test)?;
                    spaces.push((
                        (precedence, pattern.priority),
                        (pattern.test(), name == "strip-space"),
                    ));
                }
            }
            Some("output") => self.output(source)?,
            Some("decimal-format") => self.decimal_format(source)?,
            Some(name) if later::is_element(name) => {
                return Err(later::refuse(format_args!("`{}`", source.written_name())));
            }
            _ if source.is_forwards_compatible() => {}
            None if !source.node.name().uri.is_empty() => {}
            _ => {
                return Err(Error::usage(format!(
                    "`{}` is not allowed outside a template",
                    source.written_name()
                )));
            }
        }
        Ok(())
    }

    fn name_test(&mut self, source: Source<'_>, text: &str) -> Result<Pattern> {
        let mut patterns = self.patterns_in(source, "elements", text)?;
        let is_name_test =
            |only: &mut Pattern| only.priority <= 0.0 && only.test().kind() == Some(Kind::Element);
        let only = patterns.pop_if(is_name_test).filter(|_| patterns.is_empty());
        only.ok_or_else(|| Error::usage(format!("`{text}` is not a name, `prefix:*` or `*`")))
    }

    fn output(&mut self, source: Source<'_>) -> Result<()> {
        source.allow(
            "method version encoding omit-xml-declaration standalone doctype-public doctype-system \
             cdata-section-elements indent media-type",
        )?;
        let settings = &mut self.program.settings;
        settings.method = match source.attribute("method").map(str::trim_ascii) {
            None => settings.method,
            Some("xml") => Some(Method::Xml),
            Some("html") => Some(Method::Html),
            Some("text") => Some(Method::Text),
            Some(later @ ("xhtml" | "json" | "adaptive")) => {
                return Err(later::refuse(format_args!("the output method `{later}`")));
            }
            Some(other) => {
                return Err(Error::usage(format!(
                    "the output method must be xml, html or text, not `{other}`"
                )));
            }
        };
        if let Some(label) = source.attribute("encoding") {
            settings.encoding = Charset::named(label)?;
        }
        for (name, setting) in [
            ("version", &mut settings.version),
            ("doctype-public", &mut settings.doctype_public),
            ("doctype-system", &mut settings.doctype_system),
            ("media-type", &mut settings.media_type),
        ] {
            *setting = source.attribute(name).map(str::to_owned).or(setting.take());
        }
        for (name, setting) in [
            ("omit-xml-declaration", &mut settings.omit_declaration),
            ("standalone", &mut settings.standalone),
            ("indent", &mut settings.indent),
        ] {
            *setting = source.flag(name)?.or(*setting);
        }
        for name in
            source.attribute("cdata-section-elements").unwrap_or("").split_ascii_whitespace()
        {
            let (uri, local) = expand(name, source.node.scope(), true)?;
            settings.cdata_elements.push((uri.into(), local.into()));
        }
        Ok(())
    }

    fn decimal_format(&mut self, source: Source<'_>) -> Result<()> {
        source.allow(
            "name decimal-separator grouping-separator infinity minus-sign NaN percent per-mille \
             zero-digit digit pattern-separator",
        )?;
        let mut format = DecimalFormat::default();
        for attribute in source.node.attributes() {
            format.set(attribute.name().qualified, value(attribute))?;
        }
        let name = source.attribute("name").map(|name| source.expand(name)).transpose()?;
        match self.program.decimal_formats.insert(name.unwrap_or_default(), format.clone()) {
            Some(other) if other != format => {
                Err(Error::usage("this decimal format is declared differently elsewhere"))
            }
            _ => Ok(()),
        }
    }

    fn global(&mut self, source: Source<'_>, wins: bool) -> Result<()> {
        let (value, number) = (self.definition(source)?, self.globals[&source.name("name")?]);
        if wins {
            let global = &mut self.program.globals[number as usize];
            (global.value, global.is_parameter, global.site) =
                (value, source.is("param"), source.site());
        }
        Ok(())
    }

    fn key(&mut self, source: Source<'_>) -> Result<()> {
        source.allow("name match use")?;
        source.allow_children(&[])?;
        let definition =
            (self.patterns(source, "match")?, self.expr(source, "use")?, source.site());
        let (uri, local) = source.name("name")?;
        let number = self.program.key_named(&uri, &local)?;
        self.program.keys[number as usize].definitions.push(definition);
        Ok(())
    }

    fn attribute_set(&mut self, source: Source<'_>) -> Result<()> {
        source.allow("name use-attribute-sets")?;
        source.allow_children(&["attribute"])?;
        let uses = self.sets(source, source.attribute("use-attribute-sets"))?;
        let body = self.body(source, source.elements().map(Child::Element))?;
        self.program.callees_use_size |= self.focus.uses_size;
        let number = self.attribute_sets[&source.name("name")?];
        self.program.attribute_sets[number as usize].push(AttributeSet { uses, body });
        Ok(())
    }

    fn refuse_circular_sets(&self, declarations: &[Declaration<'_>]) -> Result<()> {
        let sets = &self.program.attribute_sets;
        let mut is_sound = vec![false; sets.len()];
        while let Some(next) = (0..sets.len()).find(|&set| {
            !is_sound[set]
                && sets[set].iter().flat_map(|part| &part.uses).all(|&used| is_sound[used as usize])
        }) {
            is_sound[next] = true;
        }
        let mut sources =
            declarations.iter().map(|own| own.source).filter(|own| own.is("attribute-set"));
        let circular = sources.find(|own| {
            own.name("name").is_ok_and(|name| !is_sound[self.attribute_sets[&name] as usize])
        });
        circular.map_or(Ok(()), |source| {
            Err(self
                .program
                .locate(Error::usage("attribute sets use each other in a circle"), source))
        })
    }

    fn template(
        &mut self,
        source: Source<'_>,
        number: u32,
        imports: std::ops::Range<u32>,
        rules: &mut Vec<(Rank, Rule)>,
    ) -> Result<()> {
        let mut template = Template { imports, site: source.site(), ..Template::default() };
        let mut priority = None;
        if source.is("template") {
            source.allow("match name priority mode")?;
            if source.attribute("name").is_none() || source.attribute("match").is_some() {
                (template.patterns, template.mode) =
                    (self.patterns(source, "match")?, self.mode(source)?);
            }
            priority =
                source.attribute("priority").map(|text| crate::xpath::Scalar::Text(text).number());
            if priority.is_some_and(f64::is_nan) {
                return Err(Error::usage("a template's priority must be a number"));
            }
            let (parameters, rest) = split_off(source, "param");
            template.parameters = self.parameters(parameters, true)?.into();
            template.body = self.body(source, rest)?;
            self.program.callees_use_size |=
                self.focus.uses_size && source.attribute("name").is_some();
        } else {
            template.patterns = self.patterns_in(source, "match", "/")?;
            template.body = self.body(source, [Child::Element(source)])?;
        }
        for (pattern, own) in template.patterns.iter().zip(0..) {
            let is_certain = match (&pattern.anchor, &pattern.steps[..]) {
                (Anchor::Root, []) => true,
                (Anchor::Anything, [(step, _)]) => {
                    let is_attribute = step.test.kind() == Some(Kind::Attribute);
                    step.predicates.is_empty()
                        && step.test != Test::ANY
                        && is_attribute == (step.axis == Axis::Attribute)
                }
                _ => false,
            };
            let rule = Rule { test: pattern.test(), is_certain, template: number, pattern: own };
            rules.push(((template.imports.end, priority.unwrap_or(pattern.priority)), rule));
            let focus = &mut self.program.modes[template.mode as usize].focus;
            focus.uses_size |= self.focus.uses_size;
            focus.calls |= self.focus.calls;
        }
        self.program.templates[number as usize] = template;
        Ok(())
    }
}

/// An `xsl:template`, or a literal element that is the whole stylesheet.
fn is_template(source: Source<'_>) -> bool {
    source.is("template") || source.node.record().parent == 0
}

/// The XSLT elements of this name that an element starts with, and its other children.
pub(super) fn split_off<'a>(source: Source<'a>, name: &str) -> (Vec<Source<'a>>, Vec<Child<'a>>) {
    let mut children = source.children();
    let is_named = |child: &Child<'_>| matches!(child, Child::Element(element) if element.is(name));
    let leading = children.iter().take_while(|child| is_named(child) || child.is_blank()).count();
    let count = children[..leading].iter().rposition(is_named).map_or(0, |last| last + 1);
    let named = children.drain(..count).filter_map(|child| match child {
        Child::Element(element) => Some(element),
        Child::Text(_) => None,
    });
    (named.collect(), children)
}

/// Of two that rank alike, the later wins.
fn best_first<T>(mut ranked: Vec<(Rank, T)>) -> Vec<T> {
    ranked.sort_by(|(a, _), (b, _)| a.partial_cmp(b).expect("no priority is NaN"));
    ranked.into_iter().rev().map(|(_, item)| item).collect()
}

fn index_rules(mode: &mut Mode) {
    use Kind::*;
    for local in mode.rules.iter().filter_map(|rule| rule.test.local()) {
        mode.by_name.entry(local).or_default();
    }
    for rule in &mode.rules {
        if let Some(local) = rule.test.local() {
            mode.by_name.entry(local).or_default().push(*rule);
            continue;
        }
        mode.by_name.values_mut().for_each(|rules| rules.push(*rule));
        let kinds = [Root, Element, Attribute, Text, Comment, Instruction];
        for kind in kinds.into_iter().filter(|kind| rule.test.admits(*kind)) {
            mode.by_kind[kind as usize].push(*rule);
        }
    }
}
