//! A flat-file schema from a sample.

mod columns;
mod lines;
mod survey;
mod xsd;

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use lines::{Dialect, Sample};
use survey::{Survey, find_separator};
use xsd::{Outline, name_for};

use super::FlatFile;
use crate::error::{Error, ErrorKind, Result, counted};
use crate::files::Files;
use crate::input::{Encoding, Input, Reading, Sniffer};
use crate::schema::Schema;

impl FlatFile {
    /// Prepares to find a schema that describes `sample`.
    ///
    /// ```
    /// use xsluice::{FlatFile, Input, Schema};
    ///
    /// let sample = || Input::bytes("stock.csv", b"Part;Count\nbolt;7\n");
    /// let inferred = FlatFile::infer(sample()).root("Stock").run()?;
    /// assert!(inferred.text.contains(r#"name="Count" type="xs:integer""#));
    /// let file = FlatFile::new(&Schema::from_bytes("stock.xsd", inferred.text.as_bytes())?)?;
    /// assert_eq!(file.parse(sample(), &mut std::io::sink())?, 1);
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn infer(sample: Input<'_>) -> FlatInference<'_> {
        let (root, namespace, delimiter, widths, has_titles, encoding) = Default::default();
        let options = Options {
            root,
            namespace,
            delimiter,
            widths,
            has_titles,
            encoding,
            temp_dir: std::env::temp_dir(),
        };
        FlatInference { sample, options }
    }
}

/// What is known about a sample beforehand. [`FlatFile::infer`] makes one.
#[must_use]
pub struct FlatInference<'a> {
    sample: Input<'a>,
    options: Options,
}

struct Options {
    root: Option<String>,
    namespace: Option<String>,
    delimiter: Option<String>,
    widths: Option<Vec<usize>>,
    has_titles: Option<bool>,
    encoding: Option<String>,
    temp_dir: PathBuf,
}

/// A schema that parses its sample. It displays as one line on what was found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FlatSchema {
    /// The text of the XSD.
    pub text: String,
    findings: Vec<String>,
}

impl FlatInference<'_> {
    /// Names the root element. The default comes from the sample's name.
    pub fn root(mut self, name: impl Into<String>) -> Self {
        self.options.root = Some(name.into());
        self
    }

    /// The schema's target namespace. By default it has none.
    pub fn namespace(mut self, uri: impl Into<String>) -> Self {
        self.options.namespace = Some(uri.into()).filter(|uri| !uri.is_empty());
        self
    }

    /// What separates the fields.
    pub fn delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.options.delimiter = Some(delimiter.into());
        self
    }

    /// Reads the lines as fields of so many characters each.
    pub fn widths(mut self, widths: impl IntoIterator<Item = usize>) -> Self {
        self.options.widths = Some(widths.into_iter().collect());
        self
    }

    /// Whether the first line has the columns' titles. By default that is judged by its values.
    pub fn titles(mut self, has_titles: bool) -> Self {
        self.options.has_titles = Some(has_titles);
        self
    }

    /// The sample's encoding. By default it is UTF-8 or UTF-16 if it can be, or else windows-1252.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.options.encoding = Some(label.into());
        self
    }

    /// Where a copy of the sample waits, unless it is a plain file. The default is the system's.
    pub fn temp_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.temp_dir = folder.into();
        self
    }

    /// Reads the whole sample. It fails if several separators fit equally well.
    pub fn run(self) -> Result<FlatSchema> {
        let Self { sample: mut input, options } = self;
        options.check()?;
        let _spool;
        if input.try_clone().is_none() {
            (input, _spool) = input.spooled(&options.temp_dir)?;
        }
        let again =
            || input.try_clone().ok_or_else(|| Error::usage(format!("{} is gone", input.name)));
        let open = |encoding| -> Result<_> {
            let sniffer = Sniffer { forced: Some(encoding), is_strict: false };
            let image = again()?.image(&Reading {
                sniffer,
                temp_dir: options.temp_dir.clone(),
                ..Reading::plain()
            })?;
            let mut sample = Sample { name: &input.name, image };
            sample.image.damage.take().map(|damage| sample.locate(damage)).map_or(Ok(sample), Err)
        };
        let given = options.encoding.as_deref().map(Encoding::named).transpose()?;
        let mut sample = open(given.unwrap_or(Encoding::Utf8))?;
        match (given, &sample.head()?[..]) {
            (None, [1..=255, 0, ..]) => sample = open(Encoding::Other(UTF_16LE))?,
            (None, [0, 1..=255, ..]) => sample = open(Encoding::Other(UTF_16BE))?,
            _ => {}
        }
        let inferred = match options.describe(&sample) {
            Err(error)
                if error.kind() == ErrorKind::Encoding
                    && given.is_none()
                    && sample.image.past.original.is_none() =>
            {
                sample = open(Encoding::Other(WINDOWS_1252))?;
                options.describe(&sample)
            }
            other => other,
        };
        let inferred = inferred.map_err(|error| sample.locate(error))?;
        // What no schema can describe, such as a character that XML lacks, is the parser's to tell.
        let schema = Schema::from_bytes("the inferred schema", inferred.text.as_bytes())?;
        FlatFile::new(&schema)?.parse(again()?, &mut io::sink()).map(|_| inferred)
    }
}

impl Options {
    fn check(&self) -> Result<()> {
        let refuse = |message: &str| Err(Error::usage(message));
        match (&self.root, &self.delimiter, &self.widths) {
            (Some(root), ..) if root.is_empty() || name_for(root, "") != *root => {
                refuse(&format!("`{root}` cannot be the name of an element"))
            }
            (_, Some(_), Some(_)) => refuse("fields have either a delimiter or widths"),
            (_, Some(delimiter), _) if delimiter.is_empty() || delimiter.contains(['\r', '\n']) => {
                refuse("a delimiter needs at least one character, and no line end")
            }
            (_, _, Some(widths))
                if widths.is_empty()
                    || widths.iter().any(|width| !(1..=1 << 24).contains(width)) =>
            {
                refuse("each width must be from 1 to 16777216")
            }
            _ => Ok(()),
        }
    }

    fn describe(&self, sample: &Sample<'_>) -> Result<FlatSchema> {
        let head = sample.head()?;
        if head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&head).trim_ascii().is_empty() {
            return Err(Error::new(
                ErrorKind::Mismatch,
                format!("{} has no line to learn from", sample.name),
            ));
        }
        let mut survey = match (&self.widths, &self.delimiter) {
            (Some(widths), _) => Survey::new(sample, Dialect::Positional(widths), u64::MAX)?,
            (None, Some(delimiter)) => Survey::delimited(sample, delimiter, u64::MAX)?,
            (None, None) => Survey::delimited(sample, find_separator(sample)?, u64::MAX)?,
        };
        let is_tagged = self.has_titles != Some(true) && survey.tagged_kinds().is_some();
        let looks_titled = || {
            survey.has_caption() || columns::are_titles(survey.first_cells(), &survey.rest.columns)
        };
        let has_titles = !is_tagged && self.has_titles.unwrap_or_else(looks_titled);
        if !is_tagged {
            let first = survey.first_cells().to_vec();
            if !has_titles {
                survey.rest.add(&first);
            }
            let columns = &mut survey.rest.columns;
            columns.resize_with(
                self.widths.as_ref().map_or(first.len().max(columns.len()), Vec::len),
                Default::default,
            );
        }
        let kinds = survey
            .tagged_kinds()
            .filter(|_| is_tagged)
            .unwrap_or(std::slice::from_ref(&survey.rest));
        let encoding = sample
            .image
            .past
            .original
            .as_ref()
            .map_or(Encoding::Utf8, |original| original.encoding);
        let codepage = super::compile::number_of_code_page(encoding)
            .ok_or_else(|| Error::usage(format!("{} has no Windows code page", encoding.name())))?;
        let stem =
            Path::new(sample.name).file_name().and_then(|name| name.to_str()?.split('.').next());
        let root = self
            .root
            .clone()
            .unwrap_or_else(|| name_for(stem.filter(|stem| *stem != "-").unwrap_or(""), "Root"));
        let titles = survey.first.as_ref().filter(|_| has_titles);
        let outline = Outline {
            root: &root,
            namespace: self.namespace.as_deref(),
            codepage,
            survey: &survey,
            titles,
            kinds,
        };
        Ok(FlatSchema { text: outline.to_schema(), findings: findings(&outline, encoding) })
    }
}

fn findings(
    Outline { survey, titles, kinds, .. }: &Outline<'_>,
    encoding: Encoding,
) -> Vec<String> {
    let records = counted(kinds.iter().map(|kind| kind.count).sum(), "record");
    let mut findings = vec![match kinds {
        [only] if only.is_regular() => {
            format!("{records} of {}", counted(only.columns.len() as u64, "field"))
        }
        [only] => format!("{records} of up to {}", counted(only.columns.len() as u64, "field")),
        _ => format!("{records} of {} tagged kinds", kinds.len()),
    }];
    if let Dialect::Delimited { separator, quote } = survey.dialect {
        findings.push(format!("separated by `{}`", separator.escape_debug()));
        let is_quoted = kinds.iter().flat_map(|kind| &kind.columns).any(|column| column.is_quoted);
        findings.extend(quote.filter(|_| is_quoted).map(|quote| format!("quoted with `{quote}`")));
    }
    findings.push(if titles.is_some() { "a row of titles" } else { "no row of titles" }.to_owned());
    findings.push(survey.line_end.replace('\r', "CR ").replace('\n', "LF ") + "line ends");
    findings.push(encoding.name().to_owned());
    findings
}

impl FlatSchema {
    /// Writes the schema to a file, or to standard output for `-`. Only with `force` does it
    /// replace one.
    pub fn write_file(&self, path: &str, force: bool) -> Result<()> {
        let mut files = Files::new(force);
        let (file, _) = files.only(path)?;
        files.write(file, |out| out.write_all(self.text.as_bytes()))?;
        files.publish()
    }
}

impl fmt::Display for FlatSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.findings.join(", "))
    }
}
