//! BizTalk's `.btm` maps, compiled to XSLT in BizTalk's own dialect.
//!
//! `grid` reads the links and functoids, against the `tree` of each schema. `targets` walks the
//! target's, with `loops` to say how often a node is made and `values` to say what is in it.

mod catalog;
mod element;
mod files;
mod grid;
mod loops;
mod prefixes;
mod query;
mod schemas;
mod scripts;
mod stylesheet;
mod targets;
mod text;
mod tree;
mod values;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result, printable};
use crate::input::{Input, Reading};
use crate::map::{Map, MapBuilder};
use crate::message::MessageType;
use element::Part;
use files::{File, Solution, named_file};
use grid::Grid;

pub(crate) fn is_btm(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("btm"))
}

/// What a `.btm` runs as.
enum Stylesheet {
    Custom(PathBuf),
    Compiled(text::Text),
}

impl MapBuilder {
    /// The folder in which to find the schemas that a `.btm` names by their .NET types. The default
    /// is that of the solution around the map.
    pub fn project(self, folder: impl Into<PathBuf>) -> Self {
        Self { project: Some(folder.into()), ..self }
    }

    /// The XSLT that a `.btm` runs as. It is an error if any part of the map could not run.
    ///
    /// ```
    /// let xslt = xsluice::Map::builder().emit_xslt("corpus/btm/order-to-invoice.btm")?;
    /// assert!(xslt.contains(r#"<xsl:for-each select="Line">"#));
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn emit_xslt(self, path: impl AsRef<Path>) -> Result<String> {
        let path = path.as_ref();
        if !is_btm(path) {
            return Err(Error::usage(format!("{} is not a .btm map", path.display())));
        }
        match self.compile_btm(path)?.1 {
            Stylesheet::Compiled(compiled) => Ok(compiled.text),
            Stylesheet::Custom(file) => {
                let bytes = Input::file(file).text(&Reading::plain())?.to_vec()?;
                let text = String::from_utf8_lossy(&bytes);
                // Its declaration may name the encoding that it had.
                let text = text.trim_start_matches('\u{feff}');
                let declared = text.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>"));
                Ok(declared.map_or(text, |(_, body)| body.trim_start()).to_owned())
            }
        }
    }

    pub(in crate::map) fn btm(self, path: &Path) -> Result<Map> {
        self.compile_btm(path).map(|(map, _)| map)
    }

    /// The type of the messages that a `.btm` is for.
    #[cfg_attr(not(feature = "service"), allow(dead_code))]
    pub(crate) fn source_type(&self, path: &Path) -> Result<String> {
        let (file, solution) = (read_map(path)?, self.solution(path));
        let open = |location: &str, from: &Path| solution.schema(location, from);
        let source = grid::tree(&file.root, path, &open, false).map_err(|it| file.blame(it))?;
        Ok(MessageType::name_of(&source[tree::ROOT].namespace, &source[tree::ROOT].name))
    }

    fn solution<'a>(&'a self, map: &'a Path) -> Solution<'a> {
        Solution { map, folder: self.project.as_deref(), project: Default::default() }
    }

    fn compile_btm(mut self, path: &Path) -> Result<(Map, Stylesheet)> {
        let file = read_map(path)?;
        let custom = |key: &str| {
            let Some(custom) = file.root.first("CustomXSLT") else { return Ok(None) };
            let (part, location) =
                (Part { title: format!("`{key}`"), offset: custom.offset }, custom.value(key));
            let missing = || file.blame(part.fault(format!("the file `{location}` was not found")));
            (!location.is_empty())
                .then(|| named_file(path, location).ok_or_else(missing))
                .transpose()
        };
        let (stylesheet, objects) = (custom("XsltPath")?, custom("ExtObjXmlPath")?);
        self = objects.into_iter().try_fold(self, Self::extension_objects)?;
        if let Some(stylesheet) = stylesheet {
            return Ok((self.compile(Input::file(&stylesheet))?, Stylesheet::Custom(stylesheet)));
        }
        let solution = self.solution(path);
        let grid = Grid::read(&file.root, path, &|location, from| solution.schema(location, from));
        let compiled = grid.and_then(|grid| stylesheet::compile(&file.root, &grid));
        let (compiled, objects) = compiled.map_err(|fault| file.blame(fault))?;
        for object in objects {
            self = self.extension_object(&object.namespace, &object.class);
        }
        let name = format!("{} (as XSLT)", path.display());
        let input = Input::bytes(&name, compiled.text.as_bytes()).taken_from(Some(path.into()));
        let map = self.compile_stylesheet(input).map_err(|error| {
            let place = error.place().filter(|place| place.name == name);
            match place.and_then(|place| compiled.origin(place.line)) {
                Some((part, line)) => {
                    let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
                    file.place(error.with_context(printable(&part.title) + &line), part.offset)
                }
                None => error,
            }
        })?;
        Ok((map, Stylesheet::Compiled(compiled)))
    }
}

fn read_map(path: &Path) -> Result<File> {
    let file = File::read(path)?;
    if file.root.name != "mapsource" {
        let message = format!("this is not a BizTalk map: its root is `{}`", file.root.name);
        return Err(file.place(Error::usage(message), file.root.offset));
    }
    Ok(file)
}
