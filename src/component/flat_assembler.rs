//! Writes XML documents as a flat file.

use std::sync::Arc;

use super::assembler::{Demotion, TARGET_CHARSET, agreed, charset_of, merged, takes};
use super::{Component, Content, Message, Out};
use crate::charset::Charset;
use crate::error::{Error, Result};
use crate::flat::FlatFile;
use crate::flat::grammar::{Grammar, Node, Role};
use crate::flat::write::Supplied;
use crate::input::Input;
use crate::schema::{Schema, promotion};
use crate::xpath::forward::{Choice, NamedStep};

/// Writes a message, or a batch, as one flat file. The fields that the schemas of its header and
/// trailer promote or distinguish are filled from the context, and the others from their defaults.
///
/// ```
/// use xsluice::component::{Content, FlatAssembler, Message, SendPipeline};
/// use xsluice::{FlatFile, Schema};
///
/// let file = FlatFile::new(&Schema::from_file("corpus/schemas/stock/item.xsd")?)?
///     .with_header(&Schema::from_file("corpus/schemas/stock/header.xsd")?)?;
/// let pipeline = SendPipeline::builder().assemble(FlatAssembler::new(file)?).build();
/// let item = Content::from_bytes("<Stock><Item><Sku>A1</Sku><Count>7</Count></Item></Stock>");
/// let sent = pipeline.send(Message::new("item.xml", item).with_written("Line.Depot", "Hull"))?;
/// assert_eq!(sent[0].content().to_vec()?, b"DEPOT,Hull\nA1,7\n");
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct FlatAssembler {
    file: FlatFile,
    /// The header's and the trailer's, each with its field's number.
    demotions: Arc<[Vec<(usize, Demotion)>; 2]>,
    charset: Option<Charset>,
}

impl FlatAssembler {
    /// Each document's root chooses its schema among the file's.
    pub fn new(file: FlatFile) -> Result<Self> {
        let header = demotions(file.header_schema().zip(file.header()))?;
        let trailer = demotions(file.trailer_schema().zip(file.trailer()))?;
        Ok(Self { file, demotions: Arc::new([header, trailer]), charset: None })
    }

    /// The encoding to write, unless a message has `XMLNORM.TargetCharset`. The default is the
    /// schema's code page, and without one UTF-8.
    pub fn encoding(self, label: &str) -> Result<Self> {
        Ok(Self { charset: Some(Charset::named(label)?), ..self })
    }
}

fn demotions(part: Option<(&Schema, &Grammar)>) -> Result<Vec<(usize, Demotion)>> {
    let Some((schema, Grammar { root, .. })) = part else { return Ok(Vec::new()) };
    let catalog = promotion::catalog(schema.model())?;
    let types =
        catalog.types.iter().filter(|own| *own.uri == *root.uri && *own.local == *root.local);
    let numbered = |promotion| {
        let demotion = Demotion::of(&catalog, promotion)?;
        let stray =
            || promotion.path.blame(Error::usage("the path leads to no field of the flat file"));
        Ok((field_at(root, &demotion.steps).ok_or_else(stray)?, demotion))
    };
    let mut all: Vec<(usize, Demotion)> =
        types.flat_map(|own| &own.promotions).map(numbered).collect::<Result<_>>()?;
    // Only each field's first occurrence is made.
    all.retain(|(_, own)| {
        own.steps.iter().all(|step| matches!(step.choice, Choice::Every | Choice::Nth(1)))
    });
    Ok(all)
}

/// The number of the first field that `steps` lead to, of which the first names `node`.
fn field_at(node: &Node, steps: &[NamedStep]) -> Option<usize> {
    let among = |steps| node.children().iter().find_map(|child| field_at(child, steps));
    let after = |is_attribute| {
        let (first, rest) = steps.split_first()?;
        takes(first, is_attribute, &node.uri, &node.local).then_some(rest)
    };
    match &node.role {
        Role::Sequence(_) | Role::Choice(_) => among(steps),
        Role::Record(_) => among(after(false)?),

        Role::Field(field) => after(field.is_attribute)?.is_empty().then_some(node.number),
    }
}

impl Component for FlatAssembler {
    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        self.process_batch(vec![message], out)
    }

    fn process_batch(&self, messages: Vec<Message>, out: Out<'_>) -> Result<()> {
        let Some(first) = messages.first() else { return Ok(()) };
        agreed(&messages, |own| own.property(TARGET_CHARSET), TARGET_CHARSET)?;
        let charset = charset_of(first, TARGET_CHARSET)?.or(self.charset);
        let mut values = [Vec::new(), Vec::new()];
        for (values, demotions) in values.iter_mut().zip(&*self.demotions) {
            for (number, demotion) in demotions {
                let value = agreed(&messages, |own| demotion.value(own), &demotion.names[0])?;
                values.extend(value.map(|value| (*number, value.to_owned())));
            }
        }
        let (model, file) = (merged(first, &messages), self.file.clone());
        let content = Content::from_writer(move |out| {
            let [header, trailer] = values.clone();
            let inputs = messages.iter().map(|own| {
                Ok((Input::content(own.name(), own.content()), own.body().encoding(own.name())?))
            });
            file.write_all(inputs, charset, Supplied { header, trailer }, out).map(drop)
        });
        let body = model.body().with_content(content).with_content_type("text/plain");
        out(model.with_body(body.with_charset(charset.map(Charset::name))))
    }
}
