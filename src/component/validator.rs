//! Validates a body against schemas.

use std::num::NonZero;

use super::{Component, Message, Out};
use crate::error::Result;
use crate::pipeline::Router;
use crate::schema::Schema;

/// Reads the whole body, and passes the message on only if it is valid. Where a
/// [`Router`] disassembles, [its own validation](crate::RouterBuilder::validate) saves this pass.
///
/// ```
/// use xsluice::component::{Content, Message, SendPipeline, Validator};
///
/// let schema = xsluice::Schema::from_files(["corpus/schemas/shipping"])?;
/// let pipeline = SendPipeline::builder().pre_assemble(Validator::new(schema)?).build();
/// let letter = Content::from_bytes("<Letter xmlns='urn:example:parcels'/>");
/// let error = pipeline.send(Message::new("a.xml", letter)).unwrap_err();
/// assert_eq!(error.kind(), xsluice::ErrorKind::Invalid);
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct Validator(Router);

impl Validator {
    /// The root element chooses its declaration among the schemas.
    pub fn new(schema: Schema) -> Result<Self> {
        Router::builder().validate(schema).build().map(Self)
    }
}

impl Component for Validator {
    fn probe(&self, opening: &[u8], message: &Message) -> bool {
        self.0.probe(opening, message)
    }

    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        let report = self.0.job_for(&message, 0)?.max_errors(NonZero::<usize>::MIN).check()?;
        report.failures.into_iter().next().map_or_else(|| out(message), Err)
    }
}
