//! Finds and reads a map and its schemas.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::element::{Element, Fault};
use crate::error::{Error, ErrorKind, Result, printable};
use crate::input::{Input, Reading, locate_in};
use crate::limits::Limits;
use crate::project::{self, Project, beside};
use crate::spill::{Budget, catching};
use crate::tree::{Kind, Loader, Node, Projection, Reader, Rules, Symbols};

pub(super) struct File {
    pub path: PathBuf,
    pub root: Rc<Element>,
    text: Vec<u8>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = Input::file(path).text(&Reading::plain())?;
        let (symbols, projection) = (&Symbols::default(), &Projection::everything());
        let rules = Rules { symbols, projection, spaces: &[] };
        let mut loader = Loader::new(&Budget::new(u64::MAX, PathBuf::new()));
        let limits = Limits { depth: 256, ..Limits::default() };
        catching(|| Reader::new(limits).load(&mut text, 1, &mut loader, rules).map(drop))
            .map_err(Error::of_configuration)?;
        let tree = loader.into_tree();
        let root = element(tree.node(0)).children.first().cloned().unwrap_or_default();
        Ok(Self { path: path.to_owned(), root, text: text.to_vec()? })
    }

    pub fn blame(&self, Fault { part, message }: Fault) -> Error {
        self.place(Error::usage(printable(&format!("{}: {message}", part.title))), part.offset)
    }

    pub fn place(&self, error: Error, offset: u64) -> Error {
        let error = error.without_place().with_kind(ErrorKind::Malformed).at(offset);
        let error = locate_in(&self.text, &self.path.display().to_string(), error);
        let Some(mut place) = error.place().cloned() else { return error.of_configuration() };
        // No excerpt: a map is one long line, which may hold a connection's password.
        (place.before, place.after) = Default::default();
        error.with_place(place).of_configuration()
    }
}

fn element(node: Node<'_>) -> Element {
    let value = |node: Node<'_>| node.plain_value().unwrap_or_default().to_owned();
    let of_kind = |kind| node.children().filter(move |child| child.kind() == kind);
    let children = of_kind(Kind::Element).map(|child| Rc::new(element(child))).collect();
    if node.kind() != Kind::Element {
        return Element { children, ..Element::default() };
    }
    let bindings = node.scope().bindings().into_iter();
    Element {
        name: node.name().local().to_owned(),
        attributes: node
            .attributes()
            .map(|it| (it.name().qualified.to_owned(), value(it)))
            .collect(),
        scope: bindings.map(|(prefix, uri)| (prefix.to_owned(), uri.to_owned())).collect(),
        children,
        text: of_kind(Kind::Text).map(value).collect(),
        offset: node.offset(),
    }
}

/// The Mapper may save an absolute path on its own machine. The longest end of that which is beside
/// the map stands for it.
pub(super) fn named_file(map: &Path, location: &str) -> Option<PathBuf> {
    if location.get(1..3) != Some(":\\") {
        return beside(map, location);
    }
    location.match_indices('\\').find_map(|(at, _)| beside(map, &location[at + 1..]))
}

/// The solution that a map belongs to. It is listed only if a schema is named by its .NET type.
pub(super) struct Solution<'a> {
    pub map: &'a Path,
    pub folder: Option<&'a Path>,
    pub project: OnceCell<Result<Project>>,
}

impl Solution<'_> {
    pub fn schema(&self, location: &str, from: &Path) -> Result<(PathBuf, Rc<Element>), String> {
        let is_path = location.contains(['/', '\\']) || location.to_lowercase().ends_with(".xsd");
        let path = match beside(from, location) {
            Some(path) => path,
            None if is_path => return Err(format!("the file `{location}` was not found")),
            None => self.by_name(location)?,
        };
        let path = path.canonicalize().unwrap_or(path);
        let file = File::read(&path).map_err(|error| match error.place() {
            Some(place) => format!("{}:{}: {}", place.name, place.line, error.message()),
            None => error.message().to_owned(),
        })?;
        if file.root.name != "schema" {
            return Err(format!("{} is not an XML Schema", path.display()));
        }
        Ok((path, file.root))
    }

    fn by_name(&self, name: &str) -> Result<PathBuf, String> {
        let in_words = |error: &Error| match error.help() {
            Some(help) => format!("{}; {help}", error.message()),
            None => error.message().to_owned(),
        };
        let project = self
            .project
            .get_or_init(|| self.folder.map_or_else(|| Project::around(self.map), Project::open));
        let found = project.as_ref().map_err(in_words)?.find(project::Kind::Schema, name);
        found.map_err(|error| in_words(&error))
    }
}
