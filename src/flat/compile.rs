//! From a schema's annotations to a [`Grammar`].

use std::sync::Arc;

use hashbrown::HashSet;

use super::dates::DateFormat;
use super::grammar::{Case, Delimiter, Field, Grammar, Node, Order, Record, Role, Structure};
use super::settings::Settings;
use crate::error::Result;
use crate::input::Encoding;
use crate::schema::model::{
    ANY_TYPE, Annotation, Compositor, Content, Element, FileId, Model, Name, Particle, Preset,
    Site, Term,
};
use crate::schema::simple::SimpleType;

const DEEPEST: usize = 64;
const MOST_NODES: usize = 200_000;

fn schema_info(model: &Model, file: FileId) -> Settings<'_> {
    let annotations = &model.files[file as usize].annotations;
    Settings::new(model, &[annotations], "schemaInfo", Site { file, line: 1 })
}

/// The root of each flat-file schema that was given. A schema that names no root counts only if no
/// other does, since it is then likely a library of types.
pub(super) fn roots(model: &Model) -> Vec<&Element> {
    let (mut named, mut unnamed) = (Vec::new(), Vec::new());
    for (id, file) in (0..).zip(&model.files).filter(|(_, file)| file.is_given) {
        let info = schema_info(model, id);
        if !info.text("standard").is_some_and(|own| own.trim().eq_ignore_ascii_case("flat file")) {
            continue;
        }
        let globals = &model.globals[file.target as usize].elements;
        let element = |id: &u32| &model.elements[*id as usize];
        match info.text("root_reference").and_then(|root| globals.get(root.trim())) {
            Some(ids) => {
                named.extend(ids.iter().map(element).min_by_key(|own| own.site.file != id))
            }
            None => {
                let own = globals.values().flatten().map(element);
                let own = own.filter(|own| own.site.file == id && is_record(model, own));
                unnamed.extend(own.min_by_key(|own| (own.site.line, &own.name.local)));
            }
        }
    }
    if named.is_empty() { unnamed } else { named }
}

fn is_record(model: &Model, element: &Element) -> bool {
    let of_type = &model.types[element.of_type as usize];
    let is_text = matches!(of_type.content, Content::Simple(_)) && of_type.attributes.is_empty();
    element.of_type != ANY_TYPE && !is_text
}

pub(super) fn grammar(model: &Model, root: &Element) -> Result<Grammar> {
    let schema = schema_info(model, root.site.file);
    let mut compiler = Compiler { model, schema: schema.clone(), nodes: 0 };
    let around = Around { depth: 0, is_positional: false, escape: None };
    let mut node = compiler.element(root, &[], around)?.1;
    let Role::Record(record) = &node.role else {
        return Err(schema.fault(format!("the root `{}` is a field, not a record", node.local)));
    };
    let has_lines = |node: &Node| node.delimiters().any(|own| own.0.contains(['\r', '\n']));
    let is_one_line = matches!(record.structure, Structure::Positional { .. })
        || record.children.iter().any(|child| matches!(child.role, Role::Field(_)));
    let ends_with_line = is_one_line || node.walk().into_iter().any(has_lines);
    let mut outer = Vec::from_iter(ends_with_line.then(|| Delimiter("\r\n".into())));
    let breaks_up_infix_root = schema.flag("allow_message_breakup_of_infix_root", false);
    if let Structure::Delimited { delimiter: Some(own), order: Order::Infix, .. } =
        &record.structure
        && breaks_up_infix_root
        && !outer.contains(own)
    {
        outer.push(own.clone());
    }
    settle(&mut node, outer, (None, None), &mut 0);
    let cases = [
        ("upper", Some(Case::Upper)),
        ("lower", Some(Case::Lower)),
        ("default", None),
        ("none", None),
    ];
    let modes = [("speed", false), ("complexity", true)];
    Ok(Grammar {
        file: Arc::clone(&model.files[root.site.file as usize].name),
        root: node,
        encoding: schema.number("codepage")?.map(|page| code_page(page, &schema)).transpose()?,
        case: schema.one_of("case", &cases)?.flatten(),
        counts_bytes: schema.flag("count_positions_by_byte", false),
        looks_ahead: schema.one_of("parser_optimization", &modes)?.unwrap_or(false),
        suppress_empty_nodes: schema.flag("suppress_empty_nodes", false),
        generate_empty_nodes: schema.flag("generate_empty_nodes", true),
        allow_early_termination: schema.flag("allow_early_termination", false),
        early_terminate_optional_fields: schema.flag("early_terminate_optional_fields", false),
        breaks_up_infix_root,
        restricted: schema.restricted()?,
    })
}

fn code_page(page: usize, schema: &Settings<'_>) -> Result<Encoding> {
    let known = u16::try_from(page).ok().and_then(codepage::to_encoding_no_replacement);
    match (page, known) {
        (20127, _) => Ok(Encoding::Ascii),
        (28591, _) => Ok(Encoding::Latin1),
        (_, Some(known)) => Encoding::named(known.name()),
        (_, None) => Err(schema
            .fault(format!("the code page {page} is not supported"))
            .with_help("convert the files, as iconv does, and set codepage=\"65001\"")),
    }
}

pub(super) fn number_of_code_page(encoding: Encoding) -> Option<u16> {
    match encoding {
        Encoding::Utf8 => Some(65001),
        Encoding::Ascii => Some(20127),
        Encoding::Latin1 => Some(28591),
        Encoding::Other(other) => codepage::from_encoding(other),
    }
}

/// Numbers the nodes and gives each its stops. `between` is the delimiter and the repeating one of
/// the record that `node` is a child of.
fn settle(
    node: &mut Node,
    mut stops: Vec<Delimiter>,
    between: (Option<&Delimiter>, Option<&Delimiter>),
    next: &mut usize,
) {
    let add = |stops: &mut Vec<Delimiter>, own: Option<&Delimiter>| {
        stops.extend(own.filter(|own| !stops.contains(own)).cloned());
    };
    (node.number, *next) = (*next, *next + 1);
    if node.max > 1 {
        let is_group = matches!(node.role, Role::Sequence(_) | Role::Choice(_));
        add(&mut stops, between.1.filter(|_| !is_group).or(between.0));
    }
    node.stops.clone_from(&stops);
    let is_choice = matches!(node.role, Role::Choice(_));
    let (children, between) = match &mut node.role {
        Role::Field(_) => return,
        Role::Sequence(children) | Role::Choice(children) => (children, between),
        Role::Record(Record { children, structure, .. }) => match &*structure {
            Structure::Positional { .. } => (children, (None, None)),
            Structure::Delimited { delimiter, repeating, order, .. } => {
                add(&mut stops, delimiter.as_ref().filter(|_| *order == Order::Postfix));
                (children, (delimiter.as_ref(), repeating.as_ref()))
            }
        },
    };
    let count = children.len();
    for (index, child) in children.iter_mut().enumerate() {
        let mut stops = stops.clone();
        add(&mut stops, between.0.filter(|_| index + 1 < count && !is_choice));
        settle(child, stops, between, next);
    }
}

struct Compiler<'a> {
    model: &'a Model,
    schema: Settings<'a>,
    nodes: usize,
}

/// What a node inherits.
#[derive(Clone, Copy)]
struct Around {
    depth: usize,
    is_positional: bool,
    escape: Option<char>,
}

/// A node and its `sequence_number`.
type Numbered = (Option<usize>, Node);

impl<'a> Compiler<'a> {
    fn node(&mut self, name: Option<&Name>, role: Role, info: &Settings<'a>) -> Result<Numbered> {
        self.nodes += 1;
        if self.nodes > MOST_NODES {
            return Err(info.fault("the schema has more than 200,000 records and fields"));
        }
        let named = |name: &Name| (self.model.uris[name.uri as usize].clone(), name.local.clone());
        let (uri, local) = name.map(named).unwrap_or_default();
        let node = Node { uri, local, min: 1, max: 1, role, number: 0, stops: Vec::new() };
        Ok((info.number("sequence_number")?.filter(|&number| number > 0), node))
    }

    fn element(
        &mut self,
        element: &'a Element,
        of_reference: &'a [Annotation],
        around: Around,
    ) -> Result<Numbered> {
        let (model, name) = (self.model, &element.name);
        let info = |local| {
            Settings::new(model, &[of_reference, &element.annotations], local, element.site)
        };
        let of_type = &model.types[element.of_type as usize];
        if !is_record(model, element) {
            let text = match &of_type.content {
                Content::Simple(text) => Some(&**text),
                _ => None,
            };
            let info = info("fieldInfo");
            let field = self.field(name, text, element.preset.as_ref(), &info, around)?;
            return self.node(Some(name), Role::Field(field), &info);
        }
        let info = info("recordInfo");
        let fault = |what: &str| info.fault(format!("the record `{}` {what}", name.local));
        if around.depth == DEEPEST {
            return Err(fault("contains itself, or is nested more than 64 deep"));
        }
        let structure = self.structure(&info, around)?;
        let is_positional = matches!(structure, Structure::Positional { .. });
        if around.is_positional && !is_positional {
            return Err(fault("is delimited, and so cannot be inside a positional one"));
        }
        let escape = match info.special("escape_char", &self.schema)? {
            None => around.escape,
            own => info.one_character("escape_char", own)?,
        };
        let around = Around { depth: around.depth + 1, is_positional, escape };
        let (mut attributes, mut elements) = (Vec::new(), Vec::new());
        for own in &of_type.attributes {
            let info = Settings::new(model, &[&own.annotations], "fieldInfo", element.site);
            let field =
                self.field(&own.name, Some(&own.of_type), own.preset.as_ref(), &info, around)?;
            let field = Role::Field(Field { is_attribute: true, ..field });
            let (number, node) = self.node(Some(&own.name), field, &info)?;
            attributes.push((number, Node { min: own.is_required.into(), ..node }));
        }
        match &of_type.content {
            Content::Empty => {}
            Content::Simple(_) => return Err(fault("has attributes and text, which is no field")),
            Content::Elements { particle, .. } => {
                self.particle(particle, &info, around, &mut elements)?
            }
        }
        let tag = info.text("tag_name").map(Box::from);
        let record = Record { tag, structure, children: merge(attributes, elements) };
        self.node(Some(name), Role::Record(record), &info)
    }

    fn structure(&self, info: &Settings<'a>, around: Around) -> Result<Structure> {
        let kinds = [("delimited", false), ("positional", true)];
        if info.one_of("structure", &kinds)?.unwrap_or(around.is_positional) {
            return Ok(Structure::Positional {
                tag_offset: info.number("tag_offset")?.unwrap_or(0),
            });
        }
        let conditional =
            if info.text("tag_name").is_some() { Order::Prefix } else { Order::Infix };
        let orders = |default| {
            let (prefix, infix, postfix) = (Order::Prefix, Order::Infix, Order::Postfix);
            [("prefix", prefix), ("infix", infix), ("postfix", postfix), ("default", default)]
        };
        let default = self.schema.one_of("default_child_order", &orders(conditional))?;
        let order = info.one_of("child_order", &orders(default.unwrap_or(conditional)))?;
        let delimiter = |name| {
            let text = info.special(name, &self.schema)?.filter(|text| !text.is_empty());
            Result::<_>::Ok(text.map(|text| Delimiter(text.into())))
        };
        Ok(Structure::Delimited {
            delimiter: delimiter("child_delimiter")?,
            order: order.unwrap_or(conditional),
            repeating: delimiter("repeating_delimiter")?,
            preserves_delimiters: info.flag("preserve_delimiter_for_empty_data", true),
            suppresses_trailing: info.flag("suppress_trailing_delimiters", false),
        })
    }

    fn particle(
        &mut self,
        particle: &'a Particle,
        record: &Settings<'a>,
        around: Around,
        out: &mut Vec<Numbered>,
    ) -> Result<()> {
        let (min, max) = (particle.min, particle.max.unwrap_or(u32::MAX));
        let (number, node) = match &particle.term {
            Term::Any(_) if min == 0 => return Ok(()),
            Term::Any(_) => return Err(record.fault("a flat file has no place for an xs:any")),
            Term::Element(id) => {
                self.element(&self.model.elements[*id as usize], &particle.annotations, around)?
            }
            Term::Group(group) => {
                let is_choice = group.compositor == Compositor::Choice;
                if !is_choice && (min, max) == (1, 1) {
                    return group
                        .particles
                        .iter()
                        .try_for_each(|own| self.particle(own, record, around, out));
                }
                if around.depth == DEEPEST {
                    return Err(record.fault("the record's groups are nested more than 64 deep"));
                }
                let (around, mut members) =
                    (Around { depth: around.depth + 1, ..around }, Vec::new());
                let lists = [&*particle.annotations, &group.annotations];
                let info = Settings::new(self.model, &lists, "groupInfo", Site::default());
                for own in &group.particles {
                    let start = members.len();
                    self.particle(own, record, around, &mut members)?;
                    // An alternative's own sequence must not be dissolved.
                    if is_choice && members.len() != start + 1 {
                        let sequence = Role::Sequence(merge(Vec::new(), members.split_off(start)));
                        members.push(self.node(None, sequence, &info)?);
                    }
                }
                let first = members.iter().find_map(|(number, _)| *number);
                let members = merge(Vec::new(), members);
                let role = if is_choice { Role::Choice(members) } else { Role::Sequence(members) };
                let (number, node) = self.node(None, role, &info)?;
                (number.or(first), node)
            }
        };
        out.push((number, Node { min, max, ..node }));
        Ok(())
    }

    fn field(
        &self,
        name: &Name,
        of_type: Option<&SimpleType>,
        preset: Option<&Preset>,
        info: &Settings<'a>,
        around: Around,
    ) -> Result<Field> {
        let character = |name| {
            let own = info.special(name, &self.schema)?;
            let text = if own.is_some() { own } else { self.schema.default(name)? };
            Result::<_>::Ok((text.is_some(), info.one_character(name, text)?))
        };
        let position = match (around.is_positional, info.number("pos_length")?) {
            (false, _) => None,
            (true, Some(length)) => Some((info.number("pos_offset")?.unwrap_or(0), length)),
            (true, None) => {
                return Err(
                    info.fault(format!("the positional field `{}` has no pos_length", name.local))
                );
            }
        };
        let type_name = of_type.map_or("string", SimpleType::built_in_name);
        let date = info.text("datetime_format").map(|format| DateFormat::new(format, type_name));
        let sides = [("left", false), ("right", true)];
        let (has_pad, pad) = character("pad_char")?;
        Ok(Field {
            is_attribute: false,
            is_text: matches!(type_name, "string" | "normalizedString" | "token" | "anySimpleType"),
            is_right_justified: info.one_of("justification", &sides)?.unwrap_or(false),
            pad: if has_pad { pad } else { Some(' ') },
            position,
            min_length: info
                .number("min_length_with_pad")?
                .filter(|_| position.is_none())
                .unwrap_or(0),
            wrap: character("wrap_char")?.1.filter(|_| position.is_none()),
            escape: around.escape.filter(|_| position.is_none()),
            date: date.transpose().map_err(|error| info.fault(error.message()))?,
            preset: preset.map(|preset| preset.text.clone()),
        })
    }
}

/// Orders a record's children by their numbers. Elements keep the schema's order if some have none,
/// or share one. An attribute without a number follows them.
fn merge(mut attributes: Vec<Numbered>, mut elements: Vec<Numbered>) -> Vec<Node> {
    let numbers: HashSet<_> = elements.iter().filter_map(|(number, _)| *number).collect();
    if numbers.len() == elements.len() {
        elements.sort_by_key(|(number, _)| *number);
    }
    attributes.sort_by_key(|(number, _)| number.unwrap_or(usize::MAX));
    let (mut attributes, mut all) = (attributes.into_iter().peekable(), Vec::new());
    for (number, element) in elements {
        let number = number.unwrap_or(all.len() + 2);
        let is_before = |(own, _): &Numbered| own.is_some_and(|own| own < number);
        all.extend(std::iter::from_fn(|| attributes.next_if(is_before)).map(|(_, node)| node));
        all.push(element);
    }
    all.extend(attributes.map(|(_, node)| node));
    all
}
