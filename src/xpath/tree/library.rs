//! The functions of the core library that need nodes or the context.

use super::{Collector, Context, Core, Expr, Nodes, Op, Value};
use crate::error::Result;
use crate::tree::{Index, IndexBuilder, Kind, Name, Node, Tree};
use crate::value::Total;
use crate::xpath::add_to_total;

impl Core {
    pub(super) fn call<'a>(self, arguments: &'a [Expr], cx: &Context<'a>) -> Result<Value<'a>> {
        let name = || {
            Ok::<_, crate::error::Error>(
                arguments[0].first(cx)?.map_or(Name::new("", ""), Node::name),
            )
        };
        Ok(match self {
            Self::Last => Value::Number(cx.size as f64),
            Self::Position => Value::Number(cx.position as f64),
            Self::Current => Value::Nodes(Nodes::One(cx.current)),
            Self::LocalName => Value::Text(name()?.local()),
            Self::NamespaceUri => Value::Text(name()?.uri),
            Self::Name => Value::Text(name()?.qualified),
            Self::Count if !matches!(arguments[0].op, Op::Path(_) | Op::Union(_)) => {
                Value::Number(arguments[0].nodes(cx)?.len() as f64)
            }
            Self::Count => {
                if let Op::Path(path) = &arguments[0].op
                    && let Some(count) = path.known_count(cx)?
                {
                    return Ok(Value::Number(count as f64));
                }
                let mut count = 0u64;
                arguments[0].sweep(cx, &mut |_, _| {
                    count += 1;
                    Ok(())
                })?;
                Value::Number(count as f64)
            }
            Self::Sum => {
                let mut total = Total::ZERO;
                arguments[0].sweep(cx, &mut |node, cx| {
                    cx.peek(node, |text| total = add_to_total(total, text))
                })?;
                Value::Number(total.to_f64())
            }
            Self::Fold(function) => cx.machine.host.fold(function, &arguments[0], cx)?,
            Self::Lang => Value::Boolean(is_in_language(arguments[0].text(cx)?, cx)?),
            Self::Id => Value::Nodes(with_ids(arguments[0].value(cx)?, cx)?),
        })
    }
}

fn is_in_language(wanted: &str, cx: &Context<'_>) -> Result<bool> {
    let mut attributes = cx.node.ancestors_or_self().flat_map(Node::attributes);
    let Some(nearest) = attributes.find(|own| own.name().qualified == "xml:lang") else {
        return Ok(false);
    };
    Ok(cx.value_of(nearest)?.split_at_checked(wanted.len()).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'))
    }))
}

fn with_ids<'a>(ids: Value<'a>, cx: &Context<'a>) -> Result<Nodes<'a>> {
    let tree = cx.node.root().tree;
    let index = cx.index(tree, 0, |index| list_ids(tree, index, cx))?;
    let mut found = Collector::new(cx);
    cx.each_text(ids, |text| {
        text.split_ascii_whitespace().try_for_each(|id| {
            // If two elements have one ID, it is the first's.
            index.find(id).map_or(Ok(()), |(first, _)| found.add(tree.node(first)).map(drop))
        })
    })?;
    found.into_set()
}

fn list_ids<'a>(tree: &'a Tree, index: &mut IndexBuilder, cx: &Context<'a>) -> Result<()> {
    let all = (1..tree.size()).map(|index| tree.node(index));
    for attribute in all.filter(|node| node.kind() == Kind::Attribute) {
        let (name, element) = (attribute.name().qualified, tree.node(attribute.record().parent));
        if name == "xml:id"
            || tree.dtd.as_ref().is_some_and(|dtd| dtd.is_id(element.name().qualified, name))
        {
            cx.peek(attribute, |id| index.add(id.trim_ascii(), element.index()))??;
        }
    }
    Ok(())
}

impl<'a> Context<'a> {
    /// Looks at the string value of each node of a node-set, or at any other value as a string.
    pub fn each_text(
        &self,
        value: Value<'a>,
        mut look: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        match value {
            Value::Nodes(nodes) => nodes.iter().try_for_each(|node| self.peek(node, &mut look)?),
            other => look(other.text(self)?),
        }
    }

    /// The nodes that a key table of `tree` has for any of these values.
    pub fn look_up(
        &self,
        values: Value<'a>,
        tree: &'a Tree,
        index: &'a Index,
    ) -> Result<Nodes<'a>> {
        let matching = |text: &str| match index.find(text) {
            None => Nodes::NONE,
            Some((first, range)) => Nodes::stored(tree.node(first), &index.nodes, range, self),
        };
        if !matches!(values, Value::Nodes(nodes) if nodes.len() != 1) {
            return Ok(matching(values.text(self)?));
        }
        let mut found = Collector::new(self);
        self.each_text(values, |text| matching(text).visit(|node| found.add(node)).map(drop))?;
        found.into_set()
    }
}
