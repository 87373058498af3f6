//! Valid instances of a schema, made up from a seed.
//!
//! A small instance is made in memory, where whatever turns out to be impossible can be taken
//! back. A large one is that instance with more repetitions spliced in at one place.

mod draft;
mod elements;
mod forms;
mod keys;
mod names;
mod ranges;
pub(crate) mod root;
mod spelling;
mod values;
mod words;
mod writer;

use std::io::Write;

use draft::Draft;
use forms::Forms;
use writer::Writer;

use super::Schema;
use super::model::ElementId;
use crate::error::{Error, Result};
use crate::files::Files;

/// The deepest that optional parts are nested in each other.
const RICHEST: u32 = 8;
const TRIES: u64 = 4;

/// Writes a valid instance of a [`Schema`], the same for one seed.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("country.xsd");
/// # std::fs::write(&path, r#"<schema xmlns="http://www.w3.org/2001/XMLSchema">
/// #   <element name="Country" type="string" fixed="NZ"/></schema>"#)?;
/// let schema = xsluice::Schema::from_file(path)?;
/// let mut xml = Vec::new();
/// schema.sample().root("Country").seed(7).write_to(&mut xml)?;
/// assert!(xml.ends_with(b"<Country>NZ</Country>\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Sample<'a> {
    schema: &'a Schema,
    root: Option<String>,
    seed: u64,
    size: u64,
    may_replace: bool,
}

impl Schema {
    /// Starts to describe an instance to make up.
    pub fn sample(&self) -> Sample<'_> {
        Sample { schema: self, root: None, seed: 0, size: 0, may_replace: false }
    }
}

impl Sample<'_> {
    /// The root element, as `Order` or `urn:shop#Order`. Without it, that is BizTalk's
    /// `root_reference`, or else the first global element that no other refers to.
    pub fn root(self, name: impl Into<String>) -> Self {
        Self { root: Some(name.into()), ..self }
    }

    /// Chooses among the instances. It is 0 unless set.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Repeats the outermost repeating element until the instance has at least this many bytes.
    pub fn size(self, bytes: u64) -> Self {
        Self { size: bytes, ..self }
    }

    /// Whether [`Self::write_file`] may replace a file.
    pub fn force(self, may_replace: bool) -> Self {
        Self { may_replace, ..self }
    }

    /// Writes the instance. If the schema allows none, or none of that size, nothing is written.
    pub fn write_to(&self, mut out: impl Write) -> Result<()> {
        let failed = |error| Error::io("write the sample", error);
        self.write(true, &mut |bytes| out.write_all(bytes).map_err(failed))?;
        out.flush().map_err(failed)
    }

    /// Writes the instance to a file, compressed if its name says so. `-` is standard output.
    pub fn write_file(&self, path: &str) -> Result<()> {
        let mut files = Files::new(self.may_replace);
        let (file, is_stream) = files.only(path)?;
        self.write(is_stream, &mut |bytes| files.write(file, |out| out.write_all(bytes)))?;
        files.publish()
    }

    /// `is_final` says that what has been written cannot be taken back.
    fn write(&self, is_final: bool, out: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let model = self.schema.model();
        let (root, forms) = (root::choose(model, self.root.as_deref())?, Forms::new(model));
        let draft = self.draft(&forms, root)?;
        if is_final && draft.may_run_out(self.size) {
            self.draft(&forms, root)?.write(self.size, &mut |_| Ok(()))?;
        }
        draft.write(self.size, out)
    }

    /// The richest instance that stays small, and that can grow if it must.
    fn draft<'a>(&self, forms: &'a Forms<'a>, root: ElementId) -> Result<Draft<'a>> {
        let (mut hints, mut best, mut reason) = (keys::Hints::default(), None, String::new());
        for richness in (0..=RICHEST).rev() {
            for attempt in 0..TRIES {
                let seed = self.seed ^ ((u64::from(richness) * TRIES + attempt) << 56);
                let mut writer = Writer::new(forms, root, seed, richness, hints);
                let outcome = writer.root(root);
                hints = writer.keys.hints.clone();
                match outcome.map(|()| Draft::new(writer)) {
                    Ok(draft) if draft.can_reach(self.size) => return Ok(draft),
                    Ok(draft) => _ = best.get_or_insert(draft),
                    Err(why) => reason = why,
                }
            }
        }
        let name = &forms.model.elements[root as usize].name.local;
        best.ok_or_else(|| Error::usage(format!("cannot make a valid `{name}`: {reason}")))
    }
}
