//! Reads the schemas given, and those that they include, redefine and import.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::locations::{in_any_case, is_path, shared_stem};
use super::source::{Source, quoted};
use super::{DEEPEST, built_in, grammar};
use crate::error::{Error, ErrorKind, Result};
use crate::input::{Input, Position, Reading, resolve_reference};
use crate::limits::Limits;
use crate::schema::model::FileId;
use crate::spill::Budget;
use crate::tree::{Kind, Kinds, Loader, Projection, Reader, Rules, Symbols, Test, Tree};
use crate::uris::{BIZTALK, XSD};

/// A file without a namespace counts once for each namespace that includes it.
const MOST_DOCUMENTS: usize = 16_384;

/// The elements whose content counts. That of `documentation` is never kept.
const STRUCTURE: &str = "schema annotation include import redefine notation element attribute \
    group attributeGroup complexType simpleContent complexContent extension restriction sequence \
    choice all any anyAttribute simpleType list union unique key keyref selector field";

pub(super) struct Parsed {
    pub name: Arc<str>,
    pub text: Vec<u8>,
    /// By node.
    pub lines: Vec<u32>,
    /// Whether it is BizTalk's, and has a pattern that only .NET can read.
    pub is_dotnet: bool,
    tree: Tree,
    /// The namespace that it declares.
    target: Box<str>,
}

/// A file, in its own namespace or in that of a schema that includes it.
pub(super) struct Document {
    pub file: usize,
    pub target: Box<str>,
    pub is_chameleon: bool,
    pub is_given: bool,
    pub links: Vec<Link>,
    /// The namespaces that it wants without naming a file, so that any schema may supply a name.
    pub open_to: Vec<Box<str>>,
}

pub(super) struct Link {
    pub to: FileId,
    /// The node that makes it.
    pub from: u32,
    pub is_import: bool,
}

#[derive(Default)]
pub(super) struct Documents {
    pub files: Vec<Parsed>,
    pub list: Vec<Document>,
    /// For each namespace with a location that leads nowhere, what to do about it.
    pub missing: HashMap<Box<str>, String>,
    given: usize,
    by_path: HashMap<PathBuf, usize>,
    by_target: HashMap<(usize, Box<str>), FileId>,
    symbols: Symbols,
    projection: Projection,
}

/// An `include`, `redefine` or `import`, or BizTalk's import of a property schema.
struct Wanted {
    node: u32,
    namespace: Box<str>,
    location: Option<Box<str>>,
    is_import: bool,
    is_note: bool,
}

impl Documents {
    pub fn load(inputs: Vec<Input<'_>>) -> Result<Self> {
        let mut documents = Self::default();
        documents.choose_nodes()?;
        let given = inputs.into_iter().map(|input| documents.read(input)).collect::<Result<_>>()?;
        documents.start_from(given).map(|()| documents)
    }

    /// Takes as no longer given the files that get their namespace from a schema that includes
    /// them. Says whether there were any.
    pub fn drop_fragments(&mut self) -> Result<bool> {
        let included: HashSet<_> =
            self.list.iter().filter(|it| it.is_chameleon).map(|it| it.file).collect();
        let given = self.list[..self.given].iter().map(|it| it.file);
        let rest: Vec<_> = given.filter(|file| !included.contains(file)).collect();
        if rest.len() == self.given || rest.is_empty() {
            return Ok(false);
        }
        (self.list, self.missing, self.by_target) = Default::default();
        self.start_from(rest).map(|()| true)
    }

    fn start_from(&mut self, given: Vec<usize>) -> Result<()> {
        for file in given {
            let id = self.add(file, "")?;
            self.list[id as usize].is_given = true;
        }
        self.given = self.list.len();
        let (mut next, mut mentioned) = (0, [false; built_in::NAMESPACES.len()]);
        while next < self.list.len() {
            for wanted in self.survey(next as FileId, &mut mentioned)? {
                self.follow(next as FileId, &wanted)?;
            }
            next += 1;
        }
        for (is_mentioned, (uri, declarations)) in mentioned.into_iter().zip(built_in::NAMESPACES) {
            if is_mentioned && self.list.iter().all(|document| *document.target != *uri) {
                let text = built_in::document(uri, declarations);
                let file = self.read(Input::bytes(uri, text.as_bytes()))?;
                self.add(file, "")?;
            }
        }
        Ok(())
    }

    pub fn root(&self, id: FileId) -> Source<'_> {
        self.source(id, 1)
    }

    pub fn roots(&self) -> impl Iterator<Item = Source<'_>> {
        (0..self.list.len() as FileId).map(|id| self.root(id))
    }

    fn source(&self, id: FileId, node: u32) -> Source<'_> {
        let node = self.files[self.list[id as usize].file].tree.node(node);
        Source { documents: self, id, node }
    }

    /// `id`, and the documents that it leads to by the links that count. The nearest come first.
    pub fn reach(&self, id: FileId, counts: impl Fn(&Link) -> bool) -> Vec<FileId> {
        let (mut found, mut seen, mut next) = (vec![id], HashSet::<_>::from([id]), 0);
        while let Some(&id) = found.get(next) {
            let links = self.list[id as usize].links.iter().filter(|link| counts(link));
            found.extend(links.map(|link| link.to).filter(|to| seen.insert(*to)));
            next += 1;
        }
        found
    }

    fn choose_nodes(&mut self) -> Result<()> {
        let markup = Kinds::ELEMENTS | Kinds::ATTRIBUTES;
        self.projection.of_root.own = Kinds::ELEMENTS;
        for name in STRUCTURE.split(' ').chain(grammar::FACETS.iter().copied()).chain(["appinfo"]) {
            self.symbols.test(Kind::Element, None, Some(name))?;
            let needs = self.projection.of_name(self.symbols.local(name));
            match name {
                "appinfo" => needs.deep = markup,
                _ => needs.own = markup | Kinds::TEXTS,
            }
        }
        Ok(())
    }

    fn read(&mut self, input: Input<'_>) -> Result<usize> {
        let real_path = input.path().and_then(|path| path.canonicalize().ok());
        if let Some(&known) = real_path.as_ref().and_then(|path| self.by_path.get(path)) {
            return Ok(known);
        }
        let file = self.parse(input).map_err(|error| match error.blames_input() {
            true => error.of_configuration(),
            false => error,
        })?;
        self.by_path.extend(real_path.map(|path| (path, self.files.len())));
        self.files.push(file);
        Ok(self.files.len() - 1)
    }

    fn parse(&self, input: Input<'_>) -> Result<Parsed> {
        let mut source = input.text(&Reading::plain())?;
        if source.length() > u64::from(u32::MAX) {
            return Err(Error::usage(format!("{} is too large for a schema", source.name)));
        }
        let spaces = &[(Test::ANY, true)];
        let rules = Rules { symbols: &self.symbols, projection: &self.projection, spaces };
        let mut loader = Loader::new(&Budget::new(u64::MAX, PathBuf::new()));
        let limits = Limits { depth: 2 * DEEPEST, ..Limits::default() };
        Reader::new(limits).load(&mut source, 1, &mut loader, rules).map_err(
            |error| match error.kind() {
                ErrorKind::Limit => error.with_help("for a schema, no option raises the limit"),
                _ => error,
            },
        )?;
        let tree = loader.into_tree();
        let text = source.to_vec()?;
        let target = tree.node(1).attributes().find(|it| it.name().qualified == "targetNamespace");
        let target = target.map_or("", super::source::value).trim_ascii().into();
        let is_dotnet = is_biztalk(&tree) && !has_standard_patterns(&tree);
        Ok(Parsed { name: source.name, is_dotnet, lines: lines(&tree, &text), text, tree, target })
    }

    /// `namespace` is the one that it takes if it has none.
    fn add(&mut self, file: usize, namespace: &str) -> Result<FileId> {
        let own = &*self.files[file].target;
        let target: Box<str> = if own.is_empty() { namespace } else { own }.into();
        let next = self.list.len() as FileId;
        let id = *self.by_target.entry((file, target.clone())).or_insert(next);
        if id == next {
            if self.list.len() == MOST_DOCUMENTS {
                let message = format!("there are more schemas than the limit of {MOST_DOCUMENTS}");
                return Err(Error::usage(message));
            }
            let is_chameleon = *own != *target;
            let (links, open_to, is_given) = Default::default();
            self.list.push(Document { file, target, is_chameleon, is_given, links, open_to });
        }
        Ok(id)
    }

    /// Checks a document's grammar, and notes what it wants from elsewhere.
    fn survey(&self, id: FileId, mentioned: &mut [bool]) -> Result<Vec<Wanted>> {
        let root = self.root(id);
        grammar::check(root, |source| {
            let uri = match source.kind() {
                "import" => source.token("namespace").filter(|uri| *uri != XSD),
                _ => source.token("ref").and_then(|name| {
                    source.node.scope().uri(name.split_once(':').map_or("", |(prefix, _)| prefix))
                }),
            };
            if let Some(at) = built_in::NAMESPACES.iter().position(|(own, _)| Some(*own) == uri) {
                mentioned[at] = true;
            }
        })?;
        let mut wanted = Vec::new();
        let mut want = |source: Source<'_>, namespace: &str, location: Option<&str>| {
            wanted.push(Wanted {
                node: source.node.index(),
                namespace: namespace.into(),
                location: location.map(|location| location.trim_ascii().into()),
                is_import: !matches!(source.kind(), "include" | "redefine"),
                is_note: !source.is_of_xsd(),
            });
        };
        for part in root.parts() {
            match part.kind() {
                "import" => {
                    let namespace = part.token("namespace").unwrap_or("");
                    want(part, namespace, part.attribute("schemaLocation"));
                }
                "include" | "redefine" => {
                    want(part, &root.document().target, Some(part.required("schemaLocation")?));
                }
                _ => break,
            }
        }
        let is = |note: &Source<'_>, kind| note.kind() == kind && note.node.name().uri == BIZTALK;
        let imports = root.notes().filter(|note| is(note, "imports")).flat_map(Source::elements);
        for note in imports.filter(|note| is(note, "namespace")) {
            want(note, note.token("uri").unwrap_or(""), note.attribute("location"));
        }
        Ok(wanted)
    }

    fn follow(&mut self, id: FileId, wanted: &Wanted) -> Result<()> {
        let Wanted { node, namespace, location, is_import, is_note } = wanted;
        let base = self.root(id).node.tree.path.clone();
        let path = location.as_ref().and_then(|it| resolve_reference(it, base.as_deref()).ok());
        // A schema that was not read from a file reads no other.
        let files = match path.filter(|_| base.is_some()).and_then(|path| in_any_case(&path)) {
            Some(path) => vec![self.read(Input::file(path))?],
            None => self.among_given(id, wanted),
        };
        if files.is_empty() && !is_note {
            let advice = advice(self.source(id, *node), wanted);
            self.missing.entry(namespace.clone()).or_insert(advice);
            if *is_import || !location.as_deref().is_some_and(is_path) {
                self.list[id as usize].open_to.push(namespace.clone());
            }
        }
        for file in files {
            let to = self.add(file, if *is_import { "" } else { namespace })?;
            let (other, source) = (self.root(to), self.source(id, *node));
            let own = &other.document().target;
            if own != namespace && !is_note && other.is_of_xsd() {
                return Err(source.fault(format!(
                    "{} has {}, and this {} is for {}",
                    other.file().name,
                    namespace_title(own),
                    source.tag(),
                    namespace_title(namespace)
                )));
            }
            self.list[id as usize].links.push(Link { to, from: *node, is_import: *is_import });
        }
        Ok(())
    }

    /// The files that a location which is no file may mean: by namespace, and then by name.
    fn among_given(&self, id: FileId, wanted: &Wanted) -> Vec<usize> {
        let own = self.list[id as usize].file;
        let folder = |file: usize| self.files[file].tree.path.as_deref().and_then(Path::parent);
        let location = wanted.location.as_deref().unwrap_or("");
        let scored: Vec<_> = (self.list[..self.given].iter())
            .filter(|it| it.target == wanted.namespace || it.target.is_empty() && !wanted.is_import)
            .map(|it| (shared_stem(location, &self.files[it.file].name), it))
            .filter(|(stem, it)| it.file != own && (wanted.is_import || *stem > 0))
            .map(|(stem, it)| ((stem, !it.target.is_empty(), folder(it.file) == folder(own)), it))
            .collect();
        let best = scored.iter().map(|(score, _)| *score).max();
        let files = scored.iter().filter(|(score, _)| Some(*score) == best).map(|(_, it)| it.file);
        files.take(if wanted.is_import { usize::MAX } else { 1 }).collect()
    }
}

pub(super) fn namespace_title(uri: &str) -> String {
    if uri.is_empty() { "no namespace".into() } else { format!("the namespace {}", quoted(uri)) }
}

fn advice(source: Source<'_>, wanted: &Wanted) -> String {
    let supply = format!("give the schema for {} as well", namespace_title(&wanted.namespace));
    let place = format!("{}:{}", source.file().name, source.site().line);
    match wanted.location.as_deref() {
        None => format!("{supply}: {place} imports it without a location"),
        Some(url) if url.contains("://") && !url.starts_with("file:") => {
            format!("{supply}: {place} names {}, and a URL is never fetched", quoted(url))
        }
        Some(other) => format!("{supply}: {place} names {}, which was not found", quoted(other)),
    }
}

fn has_standard_patterns(tree: &Tree) -> bool {
    let nodes = (0..tree.size()).map(|index| tree.node(index));
    let facets = nodes.filter(|node| {
        node.kind() == Kind::Element && node.name().qualified.rsplit(':').next() == Some("pattern")
    });
    let mut values =
        facets.flat_map(|facet| facet.attributes()).filter(|it| it.name().qualified == "value");
    values.all(|value| crate::schema::simple::pattern::is_standard(super::source::value(value)))
}

fn is_biztalk(tree: &Tree) -> bool {
    let mut nodes = (0..tree.size()).map(|index| tree.node(index));
    tree.node(1).scope().declarations().any(|(_, uri)| uri == BIZTALK)
        || nodes.any(|node| node.kind() == Kind::Element && node.name().uri == BIZTALK)
}

fn lines(tree: &Tree, text: &[u8]) -> Vec<u32> {
    let mut position = Position::default();
    let line_of = |index| {
        let node = tree.node(index);
        // An element from an entity has no offset in the text.
        if node.kind() == Kind::Element
            && let Some(passed) = text.get(position.offset as usize..node.offset() as usize)
        {
            position.advance(passed);
        }
        position.line as u32
    };
    (0..tree.size()).map(line_of).collect()
}
