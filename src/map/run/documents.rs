//! `document()`, and the files that a stylesheet may name.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use elsa::sync::FrozenMap;
use hashbrown::HashMap;

use super::{Runner, failure};
use crate::error::{Error, Result, shown};
use crate::input::{Input, Reading, resolve_reference};
use crate::parallel::lock;
use crate::tree::{Loader, Node, Projection, Reader, Rules, Tree};
use crate::xpath::tree::{Collector, Context, Nodes, Value};

/// At most this many documents are kept from one run for the next.
const MOST_KEPT: usize = 64;

/// The documents that a map has read, besides its input.
#[derive(Default)]
pub(in crate::map) struct Documents {
    /// This run's. A stylesheet's own text goes by its number and no path.
    loaded: FrozenMap<PathBuf, Box<Document>>,
    kept: Mutex<HashMap<PathBuf, Box<Document>>>,
    pub input: Option<Arc<Path>>,
}

struct Document {
    tree: Tree,
    stamp: Option<(SystemTime, u64)>,
    is_confined: OnceLock<bool>,
}

impl Documents {
    /// Puts this run's aside, to be used again if their files have not changed.
    pub fn put_aside(&mut self, keeps_keys: bool) {
        if self.loaded.is_empty() {
            return;
        }
        let mut kept = lock(&self.kept);
        for (path, mut document) in std::mem::take(&mut self.loaded).into_tuple_vec() {
            (document.tree.serial, document.is_confined) = (AtomicU64::new(0), OnceLock::new());
            if !keeps_keys {
                document.tree.indexes.take();
            }
            if kept.len() < MOST_KEPT {
                kept.insert(path, document);
            }
        }
    }
}

impl<'r> Runner<'r> {
    pub(super) fn documents<'a>(
        &'a self,
        function: u32,
        file: u32,
        fixed: Option<&Path>,
        arguments: &[Value<'a>],
        cx: &Context<'a>,
    ) -> Result<Nodes<'a>> {
        if let Some(path) = fixed {
            return self.document(path, None, true).map(Nodes::One);
        }
        let sources = self.program.findings.sources[function as usize];
        let is_trusted = !(sources.message || sources.parameter && self.shared.has_fields);
        let relative_to = arguments.get(1).map(|nodes| nodes.nodes()).transpose()?;
        if relative_to.is_some_and(|nodes| nodes.len() == 0) {
            return Ok(Nodes::NONE);
        }
        let own = self.program.files[file as usize].path.as_deref();
        let mut roots = Collector::new(cx);
        let mut add = |reference: &str, holder: Option<Node<'a>>| {
            let base = relative_to
                .and_then(|nodes| nodes.first())
                .or(holder)
                .and_then(|node| node.tree.path.as_deref());
            let (path, text) = match base {
                _ if !reference.is_empty() => {
                    (Cow::Owned(resolve_reference(reference, base.or(own))?), None)
                }
                Some(base) => (base.into(), None),
                None => (
                    own.map_or_else(|| PathBuf::from(format!("\0{file}")).into(), Cow::from),
                    Some(file),
                ),
            };
            roots.add(self.document(&path, text, is_trusted || reference.is_empty())?).map(drop)
        };
        match arguments[0] {
            Value::Nodes(nodes) => {
                nodes.iter().try_for_each(|node| add(cx.value_of(node)?, Some(node)))?
            }
            other => add(other.text(cx)?, None)?,
        }
        roots.into_set()
    }

    /// The root of a file, or of the stylesheet's own text with this number.
    fn document(&self, path: &Path, own: Option<u32>, is_trusted: bool) -> Result<Node<'r>> {
        let documents = self.shared.documents;
        let known = documents.loaded.get(path);
        let is_confined = || {
            known.map_or_else(
                || self.is_confined(path),
                |known| *known.is_confined.get_or_init(|| self.is_confined(path)),
            )
        };
        if !is_trusted && !is_confined() {
            let name = shown(path.as_os_str().as_encoded_bytes());
            return Err(failure(format!(
                "`{name}` is not a file in the map's folder or the input's, and a name from the message reaches no other"
            )));
        }
        if let Some(known) = known {
            return Ok(known.tree.node(0));
        }
        // Documents sort in the order in which they were first named.
        self.in_order()?;
        let about = own.is_none().then(|| path.metadata()).transpose();
        let about =
            about.map_err(|error| failure(format!("cannot read {}: {error}", path.display())))?;
        let stamp = about.and_then(|about| Some((about.modified().ok()?, about.len())));
        let kept = lock(&documents.kept).remove(path).filter(|kept| kept.stamp == stamp);
        let read = || {
            Ok::<_, Error>(Box::new(Document {
                tree: self.read(path, own)?,
                stamp,
                is_confined: OnceLock::new(),
            }))
        };
        let mut document = kept.map_or_else(read, Ok)?;
        document.tree.document = 1 + documents.loaded.len() as u64;
        Ok(documents.loaded.insert(path.to_owned(), document).tree.node(0))
    }

    fn read(&self, path: &Path, own: Option<u32>) -> Result<Tree> {
        let (program, own) = (self.program, own.map(|own| &self.program.files[own as usize]));
        let reading =
            Reading { temp_dir: self.shared.budget.folder().to_owned(), ..Reading::plain() };
        let mut text = match own {
            Some(own) => crate::input::Text::decoded(&own.name, own.path.clone(), &own.text),
            // A file that cannot be opened is the map's fault, as one that is missing is.
            None => Input::file(path).text(&reading).map_err(|error| match error.kind() {
                crate::error::ErrorKind::Io => failure(error.message().to_owned()),
                _ => error,
            })?,
        };
        let rules = Rules {
            symbols: &program.symbols,
            projection: &Projection::everything(),
            spaces: &program.spaces,
        };
        let mut loader = Loader::new(self.shared.budget);
        Reader::new(program.limits).load(&mut text, 1, &mut loader, rules)?;
        Ok(loader.into_tree())
    }

    /// Whether a path leads, through any links, to a file under the map's folder or the input's.
    fn is_confined(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        let holds = |file: &Arc<Path>| {
            let folder =
                std::path::absolute(file).ok().and_then(|file| file.parent()?.canonicalize().ok());
            folder.is_some_and(|folder| real.starts_with(folder))
        };
        real.is_file()
            && self.program.files[0].path.iter().chain(&self.shared.documents.input).any(holds)
    }
}
