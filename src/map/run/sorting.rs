//! `xsl:sort`

use super::Runner;
use crate::error::{Error, Result};
use crate::map::format::{Collation, write_number_key};
use crate::map::program::{Ordering, Sort};
use crate::xpath::tree::{Context, Nodes};

impl Ordering {
    /// From `data-type`, `order`, `lang` and `case-order`.
    pub fn new([data_type, order, language, case]: [&str; 4]) -> Result<Self> {
        let choose = |name, value: &str, [no, yes]: [&str; 2]| match value.trim_ascii() {
            value if value == no || value == yes => Ok(value == yes),
            value => {
                Err(Error::usage(format!("`{name}` must be `{no}` or `{yes}`, not `{value}`")))
            }
        };
        let case = (!case.is_empty())
            .then(|| choose("case-order", case, ["lower-first", "upper-first"]))
            .transpose()?;
        // A type with a prefix is another processor's.
        let is_numeric =
            !data_type.contains(':') && choose("data-type", data_type, ["text", "number"])?;
        Ok(Self {
            collation: (!is_numeric)
                .then(|| Collation::new(Some(language).filter(|own| !own.is_empty()), case)),
            is_descending: choose("order", order, ["ascending", "descending"])?,
        })
    }
}

impl Runner<'_> {
    pub(super) fn sorted<'a>(
        &self,
        nodes: Nodes<'a>,
        sorts: &'a [Sort],
        cx: &Context<'a>,
    ) -> Result<Nodes<'a>> {
        if nodes.len() < 2 && !self.program.is_stateful {
            return Ok(nodes);
        }
        let mut computed = Vec::new();
        for Sort { options: [a, b, c, d], .. } in sorts.iter().filter(|sort| sort.fixed.is_none()) {
            computed.push(Ordering::new([a.text(cx)?, b.text(cx)?, c.text(cx)?, d.text(cx)?])?);
        }
        let key = |node, position, key: &mut Vec<u8>| {
            cx.briefly(|cx| {
                let (cx, mut computed) = (
                    &Context { node, position, size: nodes.len(), current: node, ..cx },
                    computed.iter(),
                );
                for sort in sorts {
                    let ordering = sort
                        .fixed
                        .as_ref()
                        .or_else(|| computed.next())
                        .expect("it is one or the other");
                    match &ordering.collation {
                        Some(collation) => {
                            collation.write_key(sort.select.text(cx)?, ordering.is_descending, key)
                        }
                        None => {
                            write_number_key(sort.select.number(cx)?, ordering.is_descending, key)
                        }
                    }
                }
                Ok(())
            })
        };
        nodes.sorted_by(cx, key, false)
    }
}
