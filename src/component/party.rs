//! Says which party a message is from.

use hashbrown::HashMap;

use super::{Component, Message, Out};
use crate::error::{Error, ErrorKind, Result, shown};

const SOURCE_PARTY: &str = "BTS.SourcePartyID";

/// Looks a property up in a table of senders, and promotes the party as `BTS.SourcePartyID`. The
/// value is trimmed, and letter case counts. [`ReceivePipeline`](super::ReceivePipeline) has an example.
#[derive(Debug, Clone)]
pub struct ResolveParty {
    property: String,
    parties: HashMap<String, String>,
    otherwise: Option<String>,
}

impl ResolveParty {
    /// Each row of `table` is a value of `property`, and the party that it stands for.
    pub fn by(
        property: &str,
        table: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let mut parties = HashMap::new();
        for (sender, party) in table {
            let (sender, party) = (sender.as_ref().trim(), party.as_ref());
            let earlier = parties.insert(sender.to_owned(), party.to_owned());
            if let Some(earlier) = earlier.filter(|earlier| earlier != party) {
                let message = format!("the sender \"{sender}\" is both {earlier} and {party}");
                return Err(Error::usage(message));
            }
        }
        Ok(Self { property: property.to_owned(), parties, otherwise: None })
    }

    /// The party of a sender that is missing or is not in the table. Without one, that is an error.
    #[must_use]
    pub fn otherwise(self, party: &str) -> Self {
        Self { otherwise: Some(party.to_owned()), ..self }
    }
}

impl Component for ResolveParty {
    fn properties(&self) -> Vec<String> {
        vec![SOURCE_PARTY.to_owned()]
    }

    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        let sender = message.property(&self.property).map(str::trim);
        let party = sender.and_then(|sender| self.parties.get(sender)).or(self.otherwise.as_ref());
        let cause = match (party, sender) {
            (Some(party), _) => return out(message.with_promoted(SOURCE_PARTY, party)),
            (None, Some(sender)) => {
                format!("its `{}`, \"{}\", is no party's", self.property, shown(sender.as_bytes()))
            }
            (None, None) => format!("it has no `{}` to know its party by", self.property),
        };
        Err(Error::new(ErrorKind::Record, format!("{}: {cause}", message.name()))
            .with_help("add the sender to the table, or name a party for all others"))
    }
}
