//! What a map's pages hold: functoids, links and constants, with every reference resolved.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::catalog::{self, Kind, Standard};
use super::element::{Element, Fault, Open, Part};
use super::query::root_of;
use super::schemas::Schemas;
use super::scripts::{self, Script};
use super::tree::{DEEPEST, Id, Tree};

/// Where a value comes from.
#[derive(Clone)]
pub(super) enum Input {
    Node(Id),
    /// The name of a source node.
    Name(Id),
    /// The text of a source node, and of all inside it.
    Content(Id),
    Functoid(usize),
    Constant(String),
}

pub(super) struct Functoid {
    pub part: Part,
    pub standard: Standard,
    pub inputs: Vec<Input>,
    pub script: Option<Script>,
    /// For Table Looping: each cell is an index into `inputs`.
    pub rows: Vec<Vec<Option<usize>>>,
    pub is_gated: bool,
}

/// A link into the target.
pub(super) struct Link {
    pub part: Part,
    pub from: Input,
}

pub(super) struct Grid {
    pub source: Tree,
    pub target: Tree,
    pub functoids: Vec<Functoid>,
    pub links: HashMap<Id, Vec<Link>>,
    /// The map's constants, and the schema's default and fixed values.
    pub constants: HashMap<Id, String>,
    /// The target nodes that have a link or a constant, or hold one that has.
    pub used: HashSet<Id>,
}

pub(super) fn tree(
    map: &Element,
    path: &Path,
    open: Open<'_>,
    is_target: bool,
) -> Result<Tree, Fault> {
    let (tag, end, title) = match is_target {
        true => ("TrgTree", "LinkTo", "the target schema"),
        false => ("SrcTree", "LinkFrom", "the source schema"),
    };
    let side = map.first(tag);
    let part = Part { title: title.into(), offset: side.unwrap_or(&Rc::default()).offset };
    let (path, root) = match side.map(|it| (it.first("Reference"), it.first("schema"))) {
        Some((Some(reference), _)) => {
            open(reference.value("Location"), path).map_err(|why| part.fault(why))?
        }
        Some((_, Some(embedded))) => (path.to_owned(), Rc::clone(embedded)),
        _ => return Err(part.fault("the map names none")),
    };
    let links = map.all("Pages/Page/Links/Link");
    let linked = links.iter().map(|link| link.value(end)).find(|end| end.starts_with('/'));
    let noted = root.first("annotation/appinfo/schemaInfo").and_then(|it| it.get("root_reference"));
    let name = side.and_then(|it| it.get("RootNode_Name")).filter(|name| !name.is_empty());
    let name = name.or(linked.and_then(root_of)).or(noted);
    Tree::new(Schemas::load(&path, Rc::clone(&root), open), name, is_target)
        .map_err(|why| part.fault(why))
}

/// The elements at `path` on every page, each with what an error calls it.
fn parts<'a>(map: &'a Element, path: &str, kind: &str, id: &str) -> Vec<(&'a Element, Part)> {
    let mut parts = Vec::new();
    for page in map.all("Pages/Page") {
        for element in page.all(path) {
            let title = format!("page `{}`, {kind} {}", page.value("Name"), element.value(id));
            parts.push((&**element, Part { title, offset: element.offset }));
        }
    }
    parts
}

impl Grid {
    pub fn read(map: &Element, path: &Path, open: Open<'_>) -> Result<Self, Fault> {
        let written = parts(map, "Functoids/Functoid", "functoid", "FunctoidID");
        let functoids = written.iter().map(|(element, part)| Functoid::read(map, element, part));
        let functoids = functoids.collect::<Result<_, _>>()?;
        let (source, target) = (tree(map, path, open, false)?, tree(map, path, open, true)?);
        let (links, constants, used) = Default::default();
        let mut grid = Self { source, target, functoids, links, constants, used };

        let ids: HashMap<_, _> =
            written.iter().map(|it| it.0.value("FunctoidID")).zip(0..).collect();
        let mut arguments = HashMap::new();
        for (link, part) in parts(map, "Links/Link", "link", "LinkID") {
            let from = grid.start_of(link, &ids).map_err(|why| part.fault(why))?;
            match link.value("LinkTo") {
                to if to.starts_with('/') => {
                    let to = grid.target.find(to).map_err(|why| part.fault(why))?;
                    grid.links.entry(to).or_default().push(Link { part, from });
                }
                to if ids.contains_key(to) => _ = arguments.insert(link.value("LinkID"), from),
                to => return Err(part.fault(format!("the map has no functoid `{to}`"))),
            }
        }
        for (functoid, (element, _)) in grid.functoids.iter_mut().zip(&written) {
            for parameter in element.all("Input-Parameters/Parameter") {
                let value = parameter.value("Value");
                let input = match parameter.value("Type").eq_ignore_ascii_case("link") {
                    true => arguments.get(value).cloned(),
                    false => Some(Input::Constant(value.to_owned())),
                };
                let lacking = || {
                    functoid.part.fault(format!("its input is link {value}, which the map lacks"))
                };
                functoid.inputs.push(input.ok_or_else(lacking)?);
            }
        }
        grid.read_constants(map)?;
        let ends = grid.links.keys().chain(grid.constants.keys());
        grid.used = ends.flat_map(|&id| grid.target.lineage(id)).collect();
        let mut heights = HashMap::new();
        let mut links: Vec<_> = grid.links.values().flatten().collect();
        links.sort_by_key(|link| link.part.offset);
        links.iter().try_for_each(|link| grid.check(&link.from, 0, &mut heights).map(drop))?;
        Ok(grid)
    }

    fn start_of(
        &mut self,
        link: &Element,
        functoids: &HashMap<&str, usize>,
    ) -> Result<Input, String> {
        let (from, matching) = (link.value("LinkFrom"), link.value("Compiler-Directive"));
        if !matches!(matching, "" | "None" | "Flatten") {
            return Err(format!("links that match levels by `{matching}` are not supported"));
        }
        if !from.starts_with('/') {
            let found = functoids.get(from).map(|&index| Input::Functoid(index));
            return found.ok_or(format!("the map has no functoid `{from}`"));
        }
        let node = self.source.find(from)?;
        match link.value("Compiler-Copy-Directive") {
            "" | "None" => Ok(Input::Node(node)),
            "CopyName" => Ok(Input::Name(node)),
            mixed if mixed.contains("Mixed") || mixed.contains("Sub") => Ok(Input::Content(node)),
            other => Err(format!("the copy directive `{other}` is not supported")),
        }
    }

    fn read_constants(&mut self, map: &Element) -> Result<(), Fault> {
        let key = "GenerateDefaultFixedNodes";
        if map.flag(key) != Some(false) {
            let part = Part { title: "the target schema".into(), offset: map.offset };
            let presets = self.target.presets(map.value(key) == "RequiredDefaults");
            for id in presets.map_err(|why| part.fault(why))? {
                self.constants.extend(self.target[id].preset.clone().map(|value| (id, value)));
            }
        }
        for constant in map.all("TreeValues/ConstantValues/Value") {
            let part = Part { title: "a constant".into(), offset: constant.offset };
            let id = self.target.find(constant.value("Query")).map_err(|why| part.fault(why))?;
            let value = Some(constant.value("value")).filter(|value| *value != "<empty>");
            self.constants.insert(id, value.unwrap_or("").to_owned());
        }
        Ok(())
    }

    /// Checks the functoids that lead to `input`, and gives the length of their longest chain.
    fn check(
        &self,
        input: &Input,
        depth: usize,
        heights: &mut HashMap<usize, usize>,
    ) -> Result<usize, Fault> {
        let &Input::Functoid(index) = input else { return Ok(0) };
        let Functoid { part, standard, inputs, .. } = &self.functoids[index];
        let known = heights.get(&index).copied();
        if depth + known.unwrap_or(0) > DEEPEST {
            return Err(
                part.fault(format!("functoids form a circle, or a chain of more than {DEEPEST}"))
            );
        }
        if let Some(height) = known {
            return Ok(height);
        }
        if !standard.inputs.contains(&inputs.len()) {
            let (least, most, own) = (standard.inputs.start(), standard.inputs.end(), inputs.len());
            let (word, bound) = if own < *least { ("least", least) } else { ("most", most) };
            return Err(
                part.fault(format!("its inputs must number at {word} {bound}, and it has {own}"))
            );
        }
        let mut height = 0;
        for input in inputs {
            height = height.max(1 + self.check(input, depth + 1, heights)?);
        }
        heights.insert(index, height);
        Ok(height)
    }

    pub fn functoid(&self, input: &Input) -> Option<&Functoid> {
        if let Input::Functoid(index) = input { Some(&self.functoids[*index]) } else { None }
    }

    pub fn kind(&self, input: &Input) -> Option<Kind> {
        self.functoid(input).map(|functoid| functoid.standard.kind)
    }
}

impl Input {
    pub fn node(&self) -> Option<Id> {
        match self {
            Self::Node(id) | Self::Name(id) | Self::Content(id) => Some(*id),
            Self::Functoid(_) | Self::Constant(_) => None,
        }
    }
}

impl Functoid {
    /// All but its inputs.
    fn read(map: &Element, element: &Element, part: &Part) -> Result<Self, Fault> {
        let titled = |name: &str| Part { title: format!("{} ({name})", part.title), ..*part };
        let fid = element.value("Functoid-FID");
        let number = fid.parse().unwrap_or(0);
        let refuse = || titled(&format!("FID {fid}")).fault(catalog::refusal(number));
        let standard = catalog::standard(number).ok_or_else(refuse)?;
        let part = titled(standard.name);
        let script = match standard.kind {
            Kind::Scripting => scripts::choose(map, element).map_err(|why| part.fault(why))?,
            _ => None,
        };
        let parameters = element.all("Input-Parameters/Parameter");
        let cell = |column: &Rc<Element>| {
            parameters
                .iter()
                .position(|it| it.value("Guid").eq_ignore_ascii_case(column.value("Value")))
        };
        let rows = element.all("TableLoopingData/Row");
        let rows =
            rows.iter().map(|row| row.all("Column").into_iter().map(cell).collect()).collect();
        let is_gated =
            element.first("TableLoopingData").and_then(|it| it.flag("Gated")) == Some(true);
        Ok(Self { part, standard, inputs: Vec::new(), script, rows, is_gated })
    }

    /// Its first input, which must be a source node.
    pub fn node(&self) -> Result<Id, Fault> {
        self.inputs[0]
            .node()
            .ok_or_else(|| self.part.fault("its first input must be a source node"))
    }
}
