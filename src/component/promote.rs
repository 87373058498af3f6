//! Takes properties out of a body by XPath.

use super::{Component, Message, Out};
use crate::error::Result;
use crate::message::Standing;
use crate::pipeline::{Disassembly, Finding, Router};

/// Promotes the values of paths, and leaves the body as it is. A path that finds nothing changes
/// nothing.
///
/// ```
/// use xsluice::component::{Content, Message, Promote, ReceivePipeline};
///
/// let pipeline = ReceivePipeline::builder().decode(Promote::paths([("id", "/Order/@id")])?).build();
/// let received = pipeline.receive_all(Message::new("a.xml", Content::from_bytes("<Order id='7'/>")))?;
/// assert_eq!(received.documents[0].property("id"), Some("7"));
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct Promote {
    router: Router,
    is_written: bool,
}

impl Promote {
    /// Each is the name and path of a [field](crate::RouterBuilder::field) of the root element.
    pub fn paths<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        let fields = fields.into_iter();
        let builder = fields.fold(Router::builder(), |all, (name, path)| all.field(name, path));
        builder.build().map(Self::first_record_of)
    }

    /// Takes the properties of the first record that `router` finds, with its namespaces and schemas.
    pub fn first_record_of(router: Router) -> Self {
        Self { router, is_written: false }
    }

    /// Writes the properties, so that filters do not see them.
    #[must_use]
    pub fn written(self) -> Self {
        Self { is_written: true, ..self }
    }
}

impl Component for Promote {
    fn probe(&self, opening: &[u8], message: &Message) -> bool {
        self.router.probe(opening, message)
    }

    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        let how = Disassembly { keeps_bodies: false, ..Disassembly::PLAIN };
        let mut promoted = None;
        self.router.disassemble(&message, how, &mut |finding| {
            let Finding::Record(record, None) = finding else {
                unreachable!("it is not recoverable")
            };
            let context = record.context().map(|(name, value, standing)| {
                (name, value, if self.is_written { Standing::Written } else { standing })
            });
            promoted.get_or_insert_with(|| message.with_properties(context));
            Ok(())
        })?;
        out(promoted.unwrap_or(message))
    }
}
