//! Reads a stylesheet and those that it imports and includes, into one list of declarations.

use std::ops::Range;
use std::path::PathBuf;

use elsa::FrozenVec;

use super::source::{Child, Source};
use crate::error::{Error, Result};
use crate::input::{Encoding, Input, Reading, resolve_reference};
use crate::map::Frozen;
use crate::map::biztalk::hide_passwords;
use crate::map::program::{File, Program, XSLT};
use crate::spill::{Budget, catching};
use crate::tree::{Loader, Projection, Reader, Rules, Tree};

/// Files may be imported many times over, which multiplies.
const MOST_FILES: usize = 4096;
/// The compiler and the interpreter recurse into nested elements.
const DEEPEST: usize = 256;

/// A top-level element, or a literal element that is a whole stylesheet.
pub(super) struct Declaration<'a> {
    pub source: Source<'a>,
    /// The import precedences of the modules that its own imports, and then its own.
    pub imports: Range<u32>,
}

/// The weakest first.
pub(super) fn load<'a>(
    input: Input<'_>,
    frozen: &'a Frozen,
    trees: &'a FrozenVec<Box<Tree>>,
    program: &mut Program,
) -> Result<Vec<Declaration<'a>>> {
    let mut modules = Modules {
        frozen,
        trees,
        program,
        open: Vec::new(),
        declarations: Vec::new(),
        precedence: 0,
    };
    modules.import(input)?;
    Ok(modules.declarations)
}

struct Modules<'a, 'p> {
    frozen: &'a Frozen,
    trees: &'a FrozenVec<Box<Tree>>,
    program: &'p mut Program,
    /// The files that are being read, one from another.
    open: Vec<Option<PathBuf>>,
    declarations: Vec<Declaration<'a>>,
    precedence: u32,
}

impl<'a> Modules<'a, '_> {
    fn import(&mut self, input: Input<'_>) -> Result<()> {
        let (first, mut own) = (self.precedence, Vec::new());
        self.include(input, &mut own)?;
        let imports = first..self.precedence;
        self.declarations
            .extend(own.into_iter().map(|source| Declaration { source, imports: imports.clone() }));
        self.precedence += 1;
        Ok(())
    }

    fn include(&mut self, input: Input<'_>, own: &mut Vec<Source<'a>>) -> Result<()> {
        let root = self.read(input)?;
        let path = root.node.tree.path.as_ref().and_then(|path| path.canonicalize().ok());
        if path.is_some() && self.open.contains(&path) {
            return Err(Error::usage("a stylesheet imports or includes itself"));
        }
        self.open.push(path);
        self.top_level(root, own).map_err(|error| self.program.locate(error, root))?;
        self.open.pop();
        Ok(())
    }

    fn top_level(&mut self, root: Source<'a>, own: &mut Vec<Source<'a>>) -> Result<()> {
        match root.xslt_name() {
            Some("stylesheet" | "transform") => {}
            Some("package") => return Err(super::later::refuse("`xsl:package`")),
            None if root.attribute_in(XSLT, "version").is_some() => {
                own.push(root);
                return Ok(());
            }
            _ => {
                let error = Error::usage(format!(
                    "this is not a stylesheet: its root is `{}`",
                    root.written_name()
                ));
                return Err(error
                    .with_help(format!("the root must be `stylesheet` in the namespace {XSLT}")));
            }
        }
        root.required("version")?;
        root.allow("id version extension-element-prefixes exclude-result-prefixes")?;
        for child in root.children().into_iter().filter(|child| !child.is_blank()) {
            let Child::Element(element) = child else {
                return Err(Error::usage("text is not allowed outside a template"));
            };
            match element.xslt_name() {
                Some("import") => self.named_by(element).and_then(|input| self.import(input)),
                Some("include") => {
                    self.named_by(element).and_then(|input| self.include(input, own))
                }
                _ => {
                    own.push(element);
                    Ok(())
                }
            }
            .map_err(|error| self.program.locate(error, element))?;
        }
        Ok(())
    }

    fn named_by(&self, element: Source<'a>) -> Result<Input<'static>> {
        element.allow("href")?;
        if self.program.files.len() == MOST_FILES || self.open.len() == DEEPEST {
            let message =
                format!("stylesheets are read more than {MOST_FILES} times, or {DEEPEST} deep");
            return Err(Error::usage(message));
        }
        resolve_reference(element.required("href")?, element.node.tree.path.as_deref())
            .map(Input::file)
    }

    fn read(&mut self, input: Input<'_>) -> Result<Source<'a>> {
        let mut reading = Reading::plain();
        let mut text = match self.frozen.files.get(self.program.files.len()) {
            Some((name, path, bytes)) => {
                reading.sniffer.forced = Some(Encoding::Utf8);
                Input::bytes(name, bytes)
                    .taken_from(path.as_deref().map(Into::into))
                    .text(&reading)?
            }
            None => input.text(&reading)?,
        };
        if text.length() > u64::from(u32::MAX) {
            return Err(Error::usage(format!("{} is too large for a stylesheet", text.name)));
        }
        let projection = &Projection::everything();
        let rules = Rules { symbols: &self.program.symbols, projection, spaces: &[] };
        let mut loader = Loader::new(&Budget::new(u64::MAX, PathBuf::new()));
        let limits = crate::limits::Limits { depth: DEEPEST, ..crate::limits::Limits::default() };
        catching(|| Reader::new(limits).load(&mut text, 1, &mut loader, rules).map(drop))
            .map_err(|error| hide_passwords(error, &text.to_vec().unwrap_or_default()))?;
        let bytes = text.to_vec()?;
        self.program.files.push(File { name: text.name, path: text.path, text: bytes });
        let tree = self.trees.push_get(Box::new(loader.into_tree()));
        let document = Source { node: tree.node(0), file: self.program.files.len() as u32 - 1 };
        Ok(document.elements().next().expect("a document has a root element"))
    }
}
