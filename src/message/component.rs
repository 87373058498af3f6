//! The contract of whatever turns messages into other messages.

use super::Message;
use crate::error::Result;

/// Where a [`Component`] puts the messages that it yields.
pub type Out<'a> = &'a mut (dyn FnMut(Message) -> Result<()> + Send + 'a);

/// One step of a pipeline. To stream, it gives messages whose [`Content`](super::Content) is
/// derived lazily.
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

    /// The properties that it may promote, which a host's filters can then name. One that ends in
    /// `*` stands for all that begin so.
    fn properties(&self) -> Vec<String> {
        Vec::new()
    }

    /// Gives `out` one message, several or none.
    fn process(
        &self,
        message: Message,
        out: &mut (dyn FnMut(Message) -> Result<()> + Send),
    ) -> Result<()>;

    /// An assembler can make one message of several. By default each is processed by itself.
    fn process_batch(&self, messages: Vec<Message>, out: Out<'_>) -> Result<()> {
        messages.into_iter().try_for_each(|message| self.process(message, out))
    }
}
