//! Messages, the components that work on them, and the pipelines that components make up.

mod assembler;
#[cfg(feature = "compression")]
mod compress;
#[cfg(feature = "compression")]
mod decompress;
#[cfg(feature = "flat")]
mod flat_assembler;
#[cfg(feature = "json")]
mod json;
#[cfg(feature = "map")]
mod maps;
#[cfg(feature = "mime")]
mod mime;
mod party;
mod promote;
mod receive;
mod received;
mod rename;
mod send;
mod set_property;
mod stage;
#[cfg(feature = "schema")]
mod validator;
pub(crate) mod xml;

pub use assembler::XmlAssembler;
#[cfg(feature = "compression")]
pub use compress::Compress;
#[cfg(feature = "compression")]
pub use decompress::Decompress;
#[cfg(feature = "flat")]
pub use flat_assembler::FlatAssembler;
#[cfg(feature = "json")]
pub use json::{JsonDecoder, JsonEncoder};
#[cfg(feature = "map")]
pub use maps::Maps;
#[cfg(feature = "mime")]
pub use mime::{MimeDecoder, MimeEncoder};
pub use party::ResolveParty;
pub use promote::Promote;
pub use receive::{ReceivePipeline, ReceivePipelineBuilder};
pub use received::{Document, Interchange, Received};
pub use rename::Rename;
pub use send::{SendPipeline, SendPipelineBuilder};
pub use set_property::SetProperty;
pub use stage::Stage;
#[cfg(feature = "schema")]
pub use validator::Validator;

#[cfg(feature = "service")]
pub(crate) use xml::write_embedded;

#[cfg(feature = "service")]
pub use crate::message::MessageId;
pub use crate::message::{Component, Content, Message, Out, Part, Property};
