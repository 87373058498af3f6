//! A destination, and the files that it names.

use std::fmt::Display;
use std::path::Path;

use super::ledger::Ledger;
use super::record::Record;
use super::report::Delivery;
use super::router::Plan;
use crate::error::{Error, ErrorKind, Result};
use crate::files::{FileId, Files, Folder};
use crate::output::{LONGEST_SEGMENT, Naming, OpenEnvelope, Purpose, Template};

/// What is being sent: a record, or a whole input that was not scanned for any.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub input: &'a str,
    /// How many inputs came before.
    pub ordinal: u64,
    pub record: Option<&'a Record<'a>>,
}

impl<'a> Origin<'a> {
    #[inline(always)]
    pub fn of(record: &'a Record<'a>, ordinal: u64) -> Self {
        Self { input: record.input(), ordinal, record: Some(record) }
    }

    #[inline(always)]
    pub fn number(&self) -> u64 {
        self.record.map_or(1, Record::number)
    }

    /// Whether it is from a flat file, whose documents are not kept apart as inputs are.
    pub fn is_converted(&self) -> bool {
        self.record.is_some_and(|record| record.values.source.plan.is_converted)
    }

    #[cold]
    pub fn blame(&self, cause: impl Display) -> Error {
        match self.record {
            Some(record) => record.values.blame(cause),
            None => Error::new(ErrorKind::Record, format!("{}: {cause}", self.input)),
        }
    }
}

/// Whether something that was written without an envelope may have another after it.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "map"), expect(dead_code, reason = "only results share a file"))]
pub(super) enum Sharing {
    Never,
    /// Unless the file is meant to be one document.
    AsDocuments,
    AsText,
}

/// What stands between the records and their files. By default, nothing does.
pub(super) trait Outlet {
    /// The file to write in place of `file`, which is number `n` of its series.
    fn begin(
        &mut self,
        file: FileId,
        _n: u64,
        _template: &Template,
        _origin: Origin<'_>,
        _files: &mut Files,
    ) -> Result<FileId> {
        Ok(file)
    }

    /// Takes back what `begin` gave, complete.
    fn end(&mut self, file: FileId, files: &mut Files) -> Result<()> {
        files.close(file)
    }
}

impl Outlet for () {}

/// A destination, as it was given.
pub(super) struct Target {
    pub template: Template,
    /// `None` for standard output, a pipe or a device.
    pub folder: Option<Folder>,
    /// What a name without placeholders stands for, once links are followed.
    fixed_name: Option<String>,
    /// The input that it last got a record of, and its series then, if all records share one.
    pub known: Option<(u64, usize)>,
    pub delivery: Delivery,
}

impl Target {
    pub fn new(text: &str, now: jiff::Timestamp, plan: &Plan, files: &mut Files) -> Result<Self> {
        let path_of = |id: u32| plan.paths.get(id.checked_sub(plan.fields.start)? as usize);
        let template = Template::parse(text, Purpose::Run(now), &|name| match (
            name,
            plan.properties.single(name),
        ) {
            ("n" | "file", Ok(id)) if path_of(id) != Some(&format!("${name}")) => {
                Err(Error::usage(format!("`{{{name}}}` is built in, and also names a field"))
                    .with_help("rename the field"))
            }
            ("n" | "file", _) => Ok(None),
            (_, property) => property.map(Some),
        })?
        .naming_a_file()?;
        let (folder, fixed_name) = match template.fixed_name() {
            Some(name) => files.locate(&format!("{}{name}", template.folder))?.unzip(),
            None => (Some(files.prepare(&template.folder)?), None),
        };
        Ok(Self {
            template,
            folder,
            fixed_name,
            known: None,
            delivery: Delivery { destination: text.to_owned(), ..Delivery::default() },
        })
    }

    /// Appends the name of the record's file within the folder, and returns its values' digest.
    pub fn name(&self, origin: Origin<'_>, number: Option<u64>, out: &mut String) -> Result<u64> {
        if let Some(name) = &self.fixed_name {
            out.push_str(name);
            return Ok(0);
        }
        let naming = Naming {
            input: origin.input,
            property: |property| origin.record?.values.get(property),
            number,
            id: None,
        };
        let digest =
            self.template.fill(&naming, out).map_err(|error| origin.blame(error.message()))?;
        if out.len() > LONGEST_SEGMENT
            && out.split('/').any(|segment| segment.len() > LONGEST_SEGMENT)
        {
            return Err(origin
                .blame(format_args!("its values make too long a name in {}", self.template.text)));
        }
        Ok(digest)
    }

    /// Whether a document is followed in its file by the next one of the same name.
    pub fn joins(&self, origin: Origin<'_>, sharing: Sharing) -> bool {
        let is_part = || {
            origin.is_converted() || origin.record.is_some_and(|record| !record.values.row.is_whole)
        };
        let may_share = match sharing {
            Sharing::Never => false,
            Sharing::AsText => true,
            Sharing::AsDocuments => {
                self.folder.is_none() || is_part() && !self.template.depends_on_record()
            }
        };
        may_share && !self.numbers_files()
    }

    /// Has the older file removed, if this destination got none of the records.
    pub fn remove_older(&mut self, ledger: &mut Ledger<'_>) {
        let (Some(folder), Some(name), Some(written)) =
            (&self.folder, &self.fixed_name, self.template.fixed_name())
        else {
            return;
        };
        // With no record at all, the records path may be a slip. What a link leads to was not named.
        self.delivery.is_older_removed = ledger.report.records > 0
            && !Path::new(&format!("{}{written}", self.template.folder)).is_symlink()
            && ledger.files.remove_older(folder, name, &ledger.inputs);
    }

    /// The name of file number `n`, if the files are numbered.
    fn numbered(&self, origin: Origin<'_>, n: u64) -> Option<Box<str>> {
        let mut name = String::new();
        (self.template.has_number() && self.name(origin, Some(n), &mut name).is_ok())
            .then(|| name.into())
    }

    /// A notice of the first older file that has the number after the last of one of `series`.
    pub fn left_over<'s>(
        &self,
        series: impl Iterator<Item = &'s Series>,
        files: &Files,
    ) -> Option<String> {
        let (folder, nothing) =
            (self.folder.as_ref()?, Origin { input: "", ordinal: 0, record: None });
        let first = self.numbered(nothing, 1).filter(|_| self.delivery.files == 0);
        let names = series.filter_map(|series| series.next.as_deref()).map(|name| -> &str { name });
        let name =
            names.chain(first.as_deref()).filter(|name| files.has_older(folder, name)).min()?;
        Some(format!(
            "{}{name} is from an earlier run, and other numbered files may be too",
            folder.shown
        ))
    }

    pub fn numbers_files(&self) -> bool {
        self.template.has_number() || self.template.has_message_id()
    }

    fn can_name_many(&self) -> bool {
        self.numbers_files() || self.template.text == "/dev/null"
    }
}

/// The files of one destination with its values filled in: one, or one for each `{n}`.
#[derive(Default)]
pub(super) struct Series {
    /// The target that began it, and the digest of the values that it was named from.
    pub named_by: (usize, u64),
    pub files: u64,
    /// The name that its next file would have, if they are numbered.
    next: Option<Box<str>>,
    pub open: Option<(FileId, OpenEnvelope)>,
    /// The open file, if documents follow one another in it.
    pub joined: Option<FileId>,
    /// Whether those are a flat file's, one to a line, which no other may follow.
    pub has_lines: bool,
    /// How many records the open file has.
    pub records: u64,
    /// The input and number of the last record, which a second route must not add again.
    pub last: (u64, u64),
}

impl Series {
    pub fn new(named_by: (usize, u64)) -> Self {
        Self { named_by, ..Self::default() }
    }

    pub fn close(&mut self, outlet: &mut impl Outlet, files: &mut Files) -> Result<()> {
        let Some((file, envelope)) = self.open.take() else {
            return self.joined.take().map_or(Ok(()), |file| outlet.end(file, files));
        };
        files.write(file, |out| envelope.finish(out))?;
        outlet.end(file, files)
    }

    /// Starts the next file. `why` says what could not go on in the last one.
    pub fn next_file(
        &mut self,
        target: &mut Target,
        origin: Origin<'_>,
        why: &str,
        outlet: &mut impl Outlet,
        files: &mut Files,
    ) -> Result<FileId> {
        self.close(outlet, files)?;
        (self.files, self.records) = (self.files + 1, 0);
        target.delivery.files += 1;
        let mut name = String::new();
        target.name(origin, Some(self.files), &mut name)?;
        self.next = target.numbered(origin, self.files + 1);
        let file = match &target.folder {
            _ if self.files > 1 && !target.can_name_many() => None,
            Some(folder) => files.create(folder, &name)?,
            None => Some(files.stream(&target.template.text)?),
        };
        if let Some(file) = file {
            return outlet.begin(file, self.files, &target.template, origin, files);
        }
        let place = match &*target.template.text {
            "-" => "standard output".to_owned(),
            _ => format!("{}{name}", target.template.folder),
        };
        let (number, input) = (origin.number(), origin.input);
        let message = format!(
            "record {number} of {input} would write {place} again: {why} cannot share a file"
        );
        let help = "put {n} in the destination to number the files, or {file} to name them after their inputs";
        Err(Error::usage(message).with_help(help))
    }
}
