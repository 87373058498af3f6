//! XSLT 1.0.
//!
//! `compile` turns a stylesheet into a `program`, and `analysis` finds which nodes that can reach.
//! `attempts` chooses a plan and reads the input: whole into a tree, or through `stream` into a
//! skeleton whose records are read slice by slice. One interpreter, `run`, serves every plan.

mod analysis;
mod attempts;
mod biztalk;
mod compile;
mod dotnet;
mod extension;
mod format;
mod frozen;
mod program;
mod relay;
mod report;
mod resume;
mod run;
mod serialize;
mod stream;
mod transform;

use std::path::Path;
use std::sync::{Arc, Mutex};

#[cfg(feature = "postgres")]
pub(crate) use biztalk::bare as bare_name;
#[cfg(feature = "service")]
pub(crate) use biztalk::btm::is_btm;
pub use biztalk::{Lookup, LookupFile, LookupRow};
pub use extension::MapValue;
pub(crate) use relay::Relay;
pub use report::{MapPlan, MapReport};
pub(crate) use serialize::{Method, Outline};
pub use transform::Transform;

use crate::error::Result;
use crate::input::Input;
use crate::limits::Limits;
use crate::parallel::lock;
use extension::{Extension, Outcome};
pub(crate) use frozen::Frozen;
use program::Program;

/// A compiled XSLT 1.0 stylesheet. It is immutable, and cheap to clone and to share between threads.
///
/// ```
/// let map = xsluice::Map::from_bytes("total.xsl", br#"
///   <total xsl:version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
///     <xsl:value-of select="sum(//Price)"/>
///   </total>"#)?;
///
/// let result = map.apply(b"<Order><Price>0.10</Price><Price>0.20</Price></Order>")?;
/// assert!(String::from_utf8_lossy(&result).contains("<total>0.3</total>"));
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct Map {
    program: Arc<Program>,
    /// The scratch state of earlier calls of `apply`.
    idle: Arc<Mutex<Vec<Transform>>>,
}

impl Map {
    /// Starts with the default limits and no extension functions.
    pub fn builder() -> MapBuilder {
        MapBuilder::default()
    }

    /// Compiles a stylesheet and those that it imports or includes, or a BizTalk `.btm` map.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().file(path)
    }

    /// Compiles a stylesheet from memory. See [`MapBuilder::bytes`].
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::builder().bytes(name, bytes)
    }

    /// Maps a document in memory, on the calling thread and with the default parameters.
    pub fn apply(&self, document: &[u8]) -> Result<Vec<u8>> {
        let idle = lock(&self.idle).pop();
        let (mut transform, mut result) =
            (idle.unwrap_or_else(|| self.transform().threads(1)), Vec::new());
        transform.run(Input::bytes("input", document), &mut result)?;
        lock(&self.idle).push(transform);
        Ok(result)
    }

    /// Options and scratch state for mapping documents of any size. Keep it and reuse it.
    pub fn transform(&self) -> Transform {
        Transform::new(Arc::clone(&self.program))
    }

    /// The names of its global parameters. One that is in a namespace is written `{URI}name`.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.program.parameters()
    }

    /// Whether it calls a [stateful function](MapBuilder::stateful_function).
    pub fn is_stateful(&self) -> bool {
        self.program.is_stateful
    }
}

impl Program {
    fn parameters(&self) -> impl Iterator<Item = &str> {
        self.globals.iter().filter(|global| global.is_parameter).map(|global| &*global.name)
    }
}

/// Gives a [`Map`] limits and extension functions.
///
/// ```
/// use xsluice::{Map, MapValue};
///
/// let map = Map::builder()
///     .function("urn:mine", "shout", |arguments| Ok(arguments[0].text().to_uppercase().into()))
///     .stateful_function("urn:mine", "next", |count: &mut u32, _: &[MapValue]| {
///         *count += 1;
///         Ok((*count).into())
///     })
///     .bytes("names.xsl", br#"
///       <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:my="urn:mine">
///         <xsl:output method="text"/>
///         <xsl:template match="n"><xsl:value-of select="concat(my:next(), my:shout(.))"/></xsl:template>
///       </xsl:stylesheet>"#)?;
/// assert_eq!(map.apply(b"<a><n>x</n><n>y</n></a>")?, b"1X2Y");
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct MapBuilder {
    limits: Limits,
    extensions: Vec<Extension>,
    biztalk: biztalk::Bindings,
    #[cfg(feature = "schema")]
    project: Option<std::path::PathBuf>,
}

impl MapBuilder {
    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Adds a pure function: within a run, its result depends only on its arguments. A call may be
    /// left out, repeated, or made on any thread.
    pub fn function(
        mut self,
        namespace: &str,
        name: &str,
        function: impl Fn(&[MapValue]) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        let call = Arc::new(move |_: &mut _, arguments: &[MapValue]| function(arguments));
        self.extensions.push(Extension {
            name: (namespace.into(), name.into()),
            is_stateful: false,
            call,
        });
        self
    }

    /// Adds a function whose calls are all made, once and in order, on the thread that runs the map.
    /// Each run starts with the default state, which the functions of one state type share.
    pub fn stateful_function<S: Default + 'static>(
        mut self,
        namespace: &str,
        name: &str,
        function: impl Fn(&mut S, &[MapValue]) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        let call = Arc::new(move |states: &mut extension::States, arguments: &[MapValue]| {
            function(states.get(), arguments)
        });
        self.extensions.push(Extension {
            name: (namespace.into(), name.into()),
            is_stateful: true,
            call,
        });
        self
    }

    /// Compiles a stylesheet and those that it imports or includes, or a BizTalk `.btm` map.
    pub fn file(self, path: impl AsRef<Path>) -> Result<Map> {
        #[cfg(feature = "schema")]
        if biztalk::btm::is_btm(path.as_ref()) {
            return self.btm(path.as_ref());
        }
        self.compile(Input::file(path.as_ref()))
    }

    /// Compiles a stylesheet from memory. `name` is for errors. It has no folder, so the files that
    /// it names must have absolute paths.
    pub fn bytes(self, name: &str, bytes: &[u8]) -> Result<Map> {
        self.compile(Input::bytes(name, bytes))
    }

    fn compile(self, input: Input<'_>) -> Result<Map> {
        let Some(path) = input.path() else { return self.compile_stylesheet(input) };
        match self.prepare_for(&path)? {
            (builder, None) => builder.compile_stylesheet(input),
            (builder, Some(built)) => builder.compile_stylesheet(
                Input::bytes(&path.display().to_string(), built.as_bytes()).taken_from(Some(path)),
            ),
        }
    }

    fn compile_stylesheet(self, input: Input<'_>) -> Result<Map> {
        self.compile_from(input, Frozen::default())
    }

    /// As far as `frozen` has files, they stand in for those that would be read.
    fn compile_from(self, input: Input<'_>, frozen: Frozen) -> Result<Map> {
        let (limits, extensions, biztalk) = (self.limits, self.extensions, self.biztalk);
        let program = Program { limits, extensions, biztalk, ..Program::default() };
        let mut program = compile::compile(input, &frozen, program)?;
        program.findings = analysis::analyse(&program);
        Ok(Map { program: Arc::new(program), idle: Arc::default() })
    }
}
