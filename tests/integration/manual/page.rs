//! A page of Markdown, cut into its prose and its fenced blocks.

use walkdir::WalkDir;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Script,
    Output,
    Unrunnable,
    Setup,
    Toml,
    Rust,
    Diagram,
}

pub struct Block {
    /// `FILE:LINE`
    pub place: String,
    language: String,
    pub text: String,
}

impl Block {
    pub fn kind(&self) -> Kind {
        match &*self.language {
            "sh" => Kind::Script,
            "text" => Kind::Output,
            "sh synopsis" | "sh server" => Kind::Unrunnable,
            "sh setup" => Kind::Setup,
            "toml" => Kind::Toml,
            "rust" => Kind::Rust,
            "text diagram" => Kind::Diagram,
            other => {
                panic!("{}: no test knows a block of `{other}`. See manual/mod.rs", self.place)
            }
        }
    }
}

pub struct Page {
    pub path: String,
    pub prose: String,
    pub blocks: Vec<Block>,
}

/// The paths of all files under some files and folders.
pub fn files(roots: &[&str]) -> impl Iterator<Item = String> {
    let entries = roots.iter().flat_map(WalkDir::new).map(Result::unwrap);
    entries.filter(|it| it.file_type().is_file()).map(|it| it.path().to_str().unwrap().to_owned())
}

impl Page {
    pub fn all() -> impl Iterator<Item = Self> {
        let paths = files(&["README.md", "CHANGELOG.md", "docs", "examples", "corpus"]);
        paths.filter(|path| path.ends_with(".md")).map(|path| Self::read(&path))
    }

    pub fn read(path: &str) -> Self {
        Self::parse(path, &std::fs::read_to_string(path).expect(path))
    }

    pub fn parse(path: &str, text: &str) -> Self {
        let mut page = Self { path: path.into(), prose: String::new(), blocks: Vec::new() };
        let mut lines = text.split_inclusive('\n').zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some((indent, language)) = line.split_once("```") else {
                page.prose += line;
                continue;
            };
            let inside = lines.by_ref().map(|it| it.0).take_while(|line| line.trim() != "```");
            page.blocks.push(Block {
                place: format!("{path}:{number}"),
                language: language.trim().into(),
                text: inside.map(|line| line.strip_prefix(indent).unwrap_or(line)).collect(),
            });
        }
        page
    }

    pub fn blocks_of(&self, kind: Kind) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind() == kind)
    }

    /// The code that stands within the prose, and the prose around it.
    pub fn spans(&self) -> (Vec<&str>, Vec<&str>) {
        let parts = || self.prose.split('`');
        (parts().skip(1).step_by(2).collect(), parts().step_by(2).collect())
    }
}
