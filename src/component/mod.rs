//! Messages, the components that work on them, and the pipelines that components make up.

use crate::error::Result;
pub use crate::message::{Content, Message, Part, Property};

/// One step of a pipeline. To stream, it gives messages whose [`Content`] is derived lazily.
///
/// ```
/// use xsluice::component::{Component, Content, Message};
///
/// struct DropTests;
///
/// impl Component for DropTests {
///     fn process(
///         &self,
///         message: Message,
///         out: &mut (dyn FnMut(Message) -> xsluice::Result<()> + Send),
///     ) -> xsluice::Result<()> {
///         if message.property("test").is_some() { Ok(()) } else { out(message) }
///     }
/// }
///
/// let test = Message::new("a.xml", Content::from_bytes("<a/>")).with_written("test", "yes");
/// DropTests.process(test, &mut |_| unreachable!())?;
/// # Ok::<(), xsluice::Error>(())
/// ```
pub trait Component: Send + Sync {
    /// Whether it recognises a message whose body begins with `opening`, which is 4 KiB unless the
    /// body is shorter. Only a stage that runs its first match asks.
    fn probe(&self, opening: &[u8], message: &Message) -> bool {
        let _ = (opening, message);
        true
    }

    /// Gives `out` one message, several or none.
    fn process(
        &self,
        message: Message,
        out: &mut (dyn FnMut(Message) -> Result<()> + Send),
    ) -> Result<()>;
}
