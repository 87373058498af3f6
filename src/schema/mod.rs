//! XML Schema 1.0.

mod compile;
pub(crate) mod model;
pub(crate) mod promotion;
pub(crate) mod sample;
pub(crate) mod simple;
pub(crate) mod validate;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::input::Input;
pub(crate) use compile::in_any_case;
use model::Model;
pub use sample::Sample;

/// One or more XML Schemas, with all that they include and import. Clones share it.
///
/// ```
/// let text = br#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
///   <xs:element name="Total" type="xs:decmal"/>
/// </xs:schema>"#;
/// let error = xsluice::Schema::from_bytes("order.xsd", text).unwrap_err();
/// assert_eq!(error.place().map(|place| place.line), Some(2));
/// assert_eq!(error.help(), Some("did you mean `decimal`?"));
/// ```
#[derive(Clone)]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    model: Model,
    tables: validate::Tables,
}

impl Schema {
    /// Reads a schema, and the files that it names. A URL is never fetched.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_files([path])
    }

    /// Reads several schemas. A folder stands for the `.xsd` files anywhere inside it.
    ///
    /// A location that is no file, such as a URL or a .NET type name, is looked for among them.
    pub fn from_files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut inputs = Vec::new();
        for path in paths {
            inputs.extend(compile::schemas_at(path.as_ref())?.into_iter().map(Input::file));
        }
        if inputs.is_empty() {
            return Err(Error::usage("no schema was given"));
        }
        Self::compile(inputs)
    }

    /// Compiles a schema that stands alone: no file is opened. Errors call it `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::compile(vec![Input::bytes(name, bytes)])
    }

    fn compile(inputs: Vec<Input<'_>>) -> Result<Self> {
        let model = compile::compile(inputs)?;
        Ok(Self(Arc::new(Compiled { tables: validate::Tables::new(&model), model })))
    }

    pub(crate) fn tables(&self) -> &validate::Tables {
        &self.0.tables
    }

    pub(crate) fn model(&self) -> &Model {
        &self.0.model
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.model().files.iter().map(|file| &file.name).collect();
        f.debug_tuple("Schema").field(&names).finish()
    }
}
