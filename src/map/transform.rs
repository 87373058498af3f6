//! A map with the options of its runs.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::attempts::{Memory, Run};
use super::program::Program;
use super::serialize::{Method, Settings};
use super::{MapPlan, MapReport, MapValue};
use crate::error::{Error, Result, nearest};
use crate::input::{Input, Reading};
use crate::scan::Scanner;
use crate::spill::Budget;
use crate::tree::Reader;

/// Runs a [`Map`](crate::Map) on documents of any size, one after another. It keeps its memory, and
/// the files that `document()` has read, from one to the next. A clone has the same options.
///
/// ```
/// use xsluice::{Input, Map, MapPlan};
///
/// let map = Map::from_file("corpus/maps/invoices.xsl")?;
/// let mut transform = map.transform().param("prefix", "2027-")?.threshold(16 << 20);
///
/// let mut invoices = Vec::new();
/// let report = transform.run(Input::file("corpus/orders.xml"), &mut invoices)?;
/// assert_eq!((report.plan, report.spilled), (MapPlan::Records, 0));
/// # Ok::<(), xsluice::Error>(())
/// ```
#[must_use]
pub struct Transform {
    program: Arc<Program>,
    options: Options,
    /// Made for the options as they are, when first needed.
    state: Option<Box<State>>,
}

type Listener = dyn Fn(&str) + Send + Sync;

#[derive(Clone)]
pub(super) struct Options {
    /// By the number of the global.
    pub parameters: Vec<Option<MapValue>>,
    pub has_fields: bool,
    threads: usize,
    threshold: u64,
    temp_dir: Option<PathBuf>,
    pub plan: Option<MapPlan>,
    pub on_message: Option<Arc<Listener>>,
    /// In place of the stylesheet's.
    pub settings: Option<Arc<Settings>>,
}

struct State {
    reading: Reading,
    reader: Reader,
    memory: Memory,
}

impl Clone for Transform {
    fn clone(&self) -> Self {
        Self { program: Arc::clone(&self.program), options: self.options.clone(), state: None }
    }
}

impl Transform {
    pub(super) fn new(program: Arc<Program>) -> Self {
        let (parameters, has_fields, threads, temp_dir, plan, on_message, settings) =
            Default::default();
        let options = Options {
            parameters,
            has_fields,
            threads,
            threshold: 64 << 20,
            temp_dir,
            plan,
            on_message,
            settings,
        };
        Self { program, options, state: None }
    }

    fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        Self { state: None, ..self }
    }

    /// Gives a value to one of the map's [parameters](crate::Map::parameters).
    pub fn param(mut self, name: &str, value: impl Into<MapValue>) -> Result<Self> {
        if self.give(name, value.into()) {
            return Ok(self);
        }
        let help = match (
            nearest(name, self.program.parameters()),
            self.program.parameters().collect::<Vec<_>>(),
        ) {
            (Some(near), _) => format!("did you mean `{near}`?"),
            (None, all) if all.is_empty() => "it has no top-level xsl:param".to_owned(),
            (None, all) => format!("it has: {}", all.join(", ")),
        };
        Err(Error::usage(format!("{} has no parameter `{name}`", self.program.files[0].name))
            .with_help(help))
    }

    /// Sets a parameter to a value from the message, if the stylesheet declares it.
    pub(crate) fn set(&mut self, name: &str, value: &str) -> bool {
        let is_declared = self.give(name, value.into());
        self.options.has_fields |= is_declared;
        is_declared
    }

    /// Takes back all that [`Self::set`] has done since this was cloned from `model`.
    pub(crate) fn unset(&mut self, model: &Self) {
        self.options.parameters.clone_from(&model.options.parameters);
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &str> {
        self.program.parameters()
    }

    /// How its results are written.
    pub(crate) fn settings(&self) -> &Settings {
        self.options.settings.as_deref().unwrap_or(&self.program.settings)
    }

    /// The method of its results, unless that depends on whether the first element is `html`.
    pub(crate) fn method(&self) -> Option<Method> {
        let says_html = |text: &[u8]| text.windows(4).any(|own| own.eq_ignore_ascii_case(b"html"));
        let may_be_html = self.program.files.iter().any(|file| says_html(&file.text));
        self.settings().method.or((!may_be_html).then_some(Method::Xml))
    }

    /// How [`Self::run`] reads.
    pub(crate) fn reading(&self) -> Reading {
        self.options.reading()
    }

    pub(crate) fn is_stateful(&self) -> bool {
        self.program.is_stateful
    }

    /// Passes on a message that a clone has made.
    pub(crate) fn tell(&self, message: &str) {
        self.options.on_message.iter().for_each(|listener| listener(message));
    }

    fn give(&mut self, name: &str, value: MapValue) -> bool {
        let (globals, parameters) = (&self.program.globals, &mut self.options.parameters);
        let number = globals.iter().position(|global| global.is_parameter && global.name == name);
        parameters.resize(globals.len(), None);
        number.map(|number| parameters[number] = Some(value)).is_some()
    }

    /// Uses at most this many threads, the calling one among them. The default, 0, is one per core.
    pub fn threads(self, threads: usize) -> Self {
        self.with(|options| options.threads = threads)
    }

    /// How many bytes trees, key tables, sorts and node-sets may take together before they move to
    /// temporary files. The default is 64 MiB.
    pub fn threshold(self, bytes: u64) -> Self {
        self.with(|options| options.threshold = bytes)
    }

    /// Where those files go. The default is the system's temporary folder.
    pub fn temp_dir(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|options| options.temp_dir = Some(folder.into()))
    }

    /// Starts with this plan, even on a small input. It is for tests, since all give one output.
    pub fn plan(self, plan: MapPlan) -> Self {
        self.with(|options| options.plan = Some(plan))
    }

    /// Calls `listener` with the text of each `xsl:message`: once, and in order.
    pub fn on_message(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.with(|options| options.on_message = Some(Arc::new(listener)))
    }

    /// Writes UTF-8, with no XML declaration and no DOCTYPE.
    pub(crate) fn embedded(self) -> Self {
        let (encoding, doctype_public, doctype_system) = Default::default();
        let own = self.program.settings.clone();
        let settings = Settings {
            encoding,
            doctype_public,
            doctype_system,
            omit_declaration: Some(true),
            standalone: None,
            ..own
        };
        self.with(|options| options.settings = Some(Arc::new(settings)))
    }

    /// Maps one document. Nothing is written unless the input is well-formed, and what is written
    /// is not taken back if the map then fails.
    pub fn run(&mut self, input: Input<'_>, out: &mut (dyn Write + Send)) -> Result<MapReport> {
        let State { reading, reader, memory } =
            &mut **self.state.get_or_insert_with(|| State::new(&self.program, &self.options));
        let text = input.text(reading)?;
        Run {
            program: &self.program,
            options: &self.options,
            threads: reading.threads,
            cancel: None,
        }
        .run(text, reader, memory, out)
    }

    /// The same, reading the input as a job does, whose options `scanner` sets.
    pub(crate) fn run_with(
        &mut self,
        input: Input<'_>,
        reading: &Reading,
        scanner: impl FnOnce(&mut Scanner),
        cancel: Option<&AtomicBool>,
        out: &mut (dyn Write + Send),
    ) -> Result<MapReport> {
        let state = self.state.get_or_insert_with(|| State::new(&self.program, &self.options));
        let run = Run {
            program: &self.program,
            options: &self.options,
            threads: state.reading.threads,
            cancel,
        };
        scanner(&mut state.reader.scanner);
        run.run(input.text(reading)?, &mut state.reader, &mut state.memory, out)
    }
}

impl Options {
    fn reading(&self) -> Reading {
        let (plain, threads) = (Reading::plain(), crate::parallel::threads_for(self.threads));
        Reading { threads, temp_dir: self.temp_dir.clone().unwrap_or(plain.temp_dir), ..plain }
    }
}

impl State {
    fn new(program: &Program, options: &Options) -> Box<Self> {
        let reading = options.reading();
        let budget =
            Budget::on_threads(options.threshold, reading.temp_dir.clone(), reading.threads);
        Box::new(Self { reading, reader: Reader::new(program.limits), memory: Memory::new(budget) })
    }
}
