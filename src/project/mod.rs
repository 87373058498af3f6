//! The schemas, maps and pipelines of a BizTalk solution, by their .NET names.

mod markup;

use std::fmt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result, printable};
use crate::input::resolve_reference;
use crate::schema::in_any_case;
pub(crate) use markup::Markup;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Schema,
    Map,
    Pipeline,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        let kinds = [("xsd", Self::Schema), ("btm", Self::Map), ("btp", Self::Pipeline)];
        kinds.into_iter().find(|(extension, _)| has_extension(path, extension)).map(|own| own.1)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Schema => "schema",
            Self::Map => "map",
            Self::Pipeline => "pipeline",
        })
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Artifact {
    pub kind: Kind,
    /// Absolute, and without links.
    pub path: PathBuf,
    /// The .NET names that project files give it, or else generated code. There may be none.
    pub names: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Project {
    pub folder: PathBuf,
    pub artifacts: Vec<Artifact>,
}

impl Project {
    /// Lists what is under `folder`, and what its project files refer to.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let given = folder.as_ref();
        let unread = |path: &Path, error| Error::io(format_args!("read {}", path.display()), error);
        let folder = given.canonicalize().map_err(|error| unread(given, error))?;
        if !folder.is_dir() {
            let error = Error::usage(format!("{} is not a folder", given.display()));
            return Err(error.with_help("name the folder that holds the solution"));
        }
        let (mut project, mut lists) = (Self { folder: folder.clone(), artifacts: vec![] }, vec![]);
        let walk = WalkDir::new(&folder).min_depth(1).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_passed_over(entry)) {
            let entry = entry.map_err(|error| {
                let at = error.path().unwrap_or(given).to_owned();
                unread(&at, error.into())
            })?;
            if has_extension(entry.path(), "btproj") {
                lists.push(entry.into_path());
            } else {
                project.add(entry.path());
            }
        }
        let mut next = 0;
        while let Some(list) = lists.get(next).cloned() {
            project.read_list(&list, &mut lists)?;
            next += 1;
        }
        for artifact in project.artifacts.iter_mut().filter(|own| own.names.is_empty()) {
            artifact.names.extend(generated_name(&artifact.path));
        }
        Ok(project)
    }

    /// The nearest folder above `file` with a solution file, or else with a project file, or else
    /// the file's own.
    pub fn around(file: impl AsRef<Path>) -> Result<Self> {
        let file = file.as_ref();
        let real = file.canonicalize();
        let real =
            real.map_err(|error| Error::io(format_args!("read {}", file.display()), error))?;
        let nearest_with = |extension| {
            real.ancestors().skip(1).find(|folder| {
                let mut entries = folder.read_dir().into_iter().flatten().flatten();
                entries.any(|entry| has_extension(&entry.path(), extension))
            })
        };
        let folder = nearest_with("sln").or_else(|| nearest_with("btproj")).or(real.parent());
        Self::open(folder.unwrap_or(&real))
    }

    /// The file that a .NET name stands for. The name may have `+Root` and an assembly after it.
    pub fn find(&self, kind: Kind, dotnet_name: &str) -> Result<PathBuf> {
        let name = dotnet_name.split([',', '+']).next().unwrap_or_default().trim();
        let last = name.rsplit('.').next().unwrap_or(name);
        // A file that is known by another name is another type, whatever it is called.
        let by_file_name = |own: &Artifact| {
            let stem = own.path.file_stem().unwrap_or_default().to_string_lossy();
            own.names.is_empty() && identifier(&stem) == identifier(last)
        };
        let by_root = |own: &Artifact| {
            own.names.is_empty() && kind == Kind::Schema && has_root(&own.path, last)
        };
        let by_name = |own: &Artifact| own.names.iter().any(|own| own == name);
        for test in [&by_name as &dyn Fn(&Artifact) -> bool, &by_file_name, &by_root] {
            let found: Vec<_> = self.of_kind(kind).filter(|own| test(own)).collect();
            match found[..] {
                [] => {}
                [only] => return Ok(only.path.clone()),
                _ => {
                    let files: Vec<_> = found.iter().map(|own| self.shown(&own.path)).collect();
                    let (name, files) = (printable(name), files.join(", "));
                    let error =
                        Error::usage(format!("the {kind} `{name}` could be any of {files}"));
                    return Err(
                        error.with_help("name a project folder that holds only one of them")
                    );
                }
            }
        }
        let (name, folder) = (printable(name), self.folder.display());
        Err(Error::usage(format!("the {kind} `{name}` is not in {folder}"))
            .with_help("name the folder that holds the whole solution as the project"))
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Artifact> {
        self.artifacts.iter().filter(move |own| own.kind == kind)
    }

    fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder).unwrap_or(path).display().to_string()
    }

    fn add(&mut self, path: &Path) -> Option<&mut Artifact> {
        let (kind, path) = (Kind::of(path)?, path.canonicalize().ok().filter(|it| it.is_file())?);
        let known = self.artifacts.iter().position(|own| own.path == path);
        let at = known.unwrap_or_else(|| {
            self.artifacts.push(Artifact { kind, path, names: Vec::new() });
            self.artifacts.len() - 1
        });
        self.artifacts.get_mut(at)
    }

    /// Takes the names from a `.btproj` file, and adds the projects that it refers to to `lists`.
    fn read_list(&mut self, list: &Path, lists: &mut Vec<PathBuf>) -> Result<()> {
        let root = Markup::from_file(list).map_err(Error::of_configuration)?;
        for item in root.all("ItemGroup").into_iter().flat_map(|group| &group.children) {
            let Some(path) = item.attribute("Include").and_then(|it| beside(list, it)) else {
                continue;
            };
            if has_extension(&path, "btproj") {
                lists.extend(path.canonicalize().ok().filter(|path| !lists.contains(path)));
            } else if let Some(type_name) = item.value("TypeName")
                && let Some(artifact) = self.add(&path)
            {
                let namespace =
                    item.value("Namespace").or(root.value("PropertyGroup/RootNamespace"));
                artifact
                    .names
                    .push(Vec::from_iter(namespace.into_iter().chain([type_name])).join("."));
            }
        }
        Ok(())
    }
}

/// The file that `reference` names from `file`, as Windows would find it: `\` separates, and letter
/// case does not count.
pub(crate) fn beside(file: &Path, reference: &str) -> Option<PathBuf> {
    in_any_case(&resolve_reference(&reference.replace('#', "%23"), Some(file)).ok()?)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Hidden files, and the folders where builds leave copies.
fn is_passed_over(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    name.starts_with('.') || entry.file_type().is_dir() && matches!(&*name, "bin" | "obj")
}

/// Visual Studio makes a type's name from a file's by replacing what an identifier cannot hold.
fn identifier(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
    name.trim_start_matches('_').to_owned()
}

fn has_root(schema: &Path, name: &str) -> bool {
    Markup::from_file(schema)
        .is_ok_and(|root| root.all("element").iter().any(|own| own.attribute("name") == Some(name)))
}

/// The first class in the C# that a build leaves beside a file.
fn generated_name(path: &Path) -> Option<String> {
    let mut source = path.as_os_str().to_owned();
    source.push(".cs");
    let bytes = std::fs::read(source).ok()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let after = |start: &str| {
        let rest = text.lines().find_map(|line| line.trim_start().strip_prefix(start))?;
        Some(rest.split([' ', '{', ':']).next()?.replace('@', ""))
    };
    let class = after("public sealed class ").or_else(|| after("sealed public class "))?;
    Some(format!("{}.{class}", after("namespace ")?))
}
