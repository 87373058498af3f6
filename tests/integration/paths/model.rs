//! Random expressions, each with its meaning: a naive evaluator over a tree.

use fastrand::Rng;
use roxmltree::Node;

/// An element or a text node, or with an index one of an element's attributes.
#[derive(Clone, Copy)]
pub struct Item<'a>(pub Node<'a, 'a>, pub Option<usize>);

impl Item<'_> {
    pub fn value(self) -> String {
        match self.1 {
            Some(index) => self.0.attributes().nth(index).unwrap().value().to_owned(),
            None => self.0.descendants().filter(Node::is_text).filter_map(|n| n.text()).collect(),
        }
    }
}

type Select = Box<dyn for<'a> Fn(Item<'a>) -> Vec<Item<'a>>>;
/// It is given a node and its position.
type Holds = Box<dyn Fn(Item<'_>, usize) -> bool>;

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn number(text: &str) -> f64 {
    text.parse().unwrap_or(f64::NAN)
}

fn in_order(mut items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    items.sort_by_key(|item| (item.0.id().get(), item.1));
    items.dedup_by_key(|item| (item.0.id().get(), item.1));
    items
}

/// A path or a union. `depth` bounds the nesting of predicates.
pub fn node_set(rng: &mut Rng, depth: u32) -> (String, Select) {
    let (text, select) = path(rng, depth, true);
    if rng.u8(..3) > 0 {
        return (text, select);
    }
    let (more, others) = node_set(rng, depth);
    (
        format!("{text} | {more}"),
        Box::new(move |item| in_order([select(item), others(item)].concat())),
    )
}

/// A relative path, which selects elements unless it `may_end_in_leaf`.
pub fn path(rng: &mut Rng, depth: u32, may_end_in_leaf: bool) -> (String, Select) {
    let mut steps = Vec::new();
    for _ in 0..rng.u8(u8::from(!may_end_in_leaf)..3) {
        if rng.u8(..3) == 0 {
            steps.push((String::new(), Box::new(descendants_and_self) as Select));
        }
        let axis = pick(rng, &["", "", "", "descendant::", "self::"]);
        let test = pick(rng, &["a", "b", "*"]);
        steps.push(step(rng, depth, axis, test));
    }
    if may_end_in_leaf && rng.bool() {
        let (axis, test) = pick(rng, &[("@", "x"), ("@", "y"), ("@", "*"), ("", "text()")]);
        steps.push(step(rng, depth, axis, test));
    }
    let text = steps.iter().fold(".".to_owned(), |text, (step, _)| format!("{text}/{step}"));
    let select: Select = Box::new(move |item| {
        steps.iter().fold(vec![item], |items, (_, select)| {
            in_order(items.into_iter().flat_map(select).collect())
        })
    });
    (text, select)
}

fn descendants_and_self(item: Item<'_>) -> Vec<Item<'_>> {
    match item.1 {
        Some(_) => vec![item],
        None => item.0.descendants().map(|node| Item(node, None)).collect(),
    }
}

fn step(rng: &mut Rng, depth: u32, axis: &'static str, test: &'static str) -> (String, Select) {
    let (mut text, mut predicates) = (format!("{axis}{test}"), Vec::new());
    while depth > 0 && rng.u8(..3) == 0 {
        // Among descendants, a position is refused after a predicate that reads content.
        let may_count = axis != "descendant::" || predicates.is_empty();
        let (source, holds) =
            if may_count && rng.bool() { position(rng) } else { condition(rng, depth - 1) };
        text += &format!("[{source}]");
        predicates.push(holds);
    }
    let select: Select = Box::new(move |item| {
        predicates.iter().fold(candidates(item, axis, test), |items, holds| {
            let numbered = items.into_iter().zip(1..);
            numbered.filter(|(item, at)| holds(*item, *at)).map(|(item, _)| item).collect()
        })
    });
    (text, select)
}

fn candidates<'a>(Item(node, attribute): Item<'a>, axis: &str, test: &str) -> Vec<Item<'a>> {
    let is_named = |name: &str| test == "*" || test == name;
    let nodes: Vec<_> = match axis {
        _ if attribute.is_some() => Vec::new(),
        "@" => {
            let named = node.attributes().enumerate().filter(|(_, each)| is_named(each.name()));
            return named.map(|(index, _)| Item(node, Some(index))).collect();
        }
        "self::" => vec![node],
        "descendant::" => node.descendants().skip(1).collect(),
        _ => node.children().collect(),
    };
    let passes = |node: &Node<'_, '_>| match test {
        "text()" => node.is_text(),
        _ => node.is_element() && is_named(node.tag_name().name()),
    };
    nodes.into_iter().filter(passes).map(|node| Item(node, None)).collect()
}

fn position(rng: &mut Rng) -> (String, Holds) {
    let n = rng.usize(1..3);
    match rng.u8(..3) {
        0 => (n.to_string(), Box::new(move |_, at| at == n)),
        1 => (format!("position() > {n}"), Box::new(move |_, at| at > n)),
        _ => ("position() mod 2 = 1".to_owned(), Box::new(|_, at| at % 2 == 1)),
    }
}

/// An expression that is true or false, wherever its node stands.
pub fn condition(rng: &mut Rng, depth: u32) -> (String, Holds) {
    let (left, select) = node_set(rng, depth);
    let operator = pick(rng, &["=", "!=", "<", ">="]);
    let compare = move |a: &str, b: &str| match operator {
        "=" => a == b,
        "!=" => a != b,
        "<" => number(a) < number(b),
        _ => number(a) >= number(b),
    };
    match rng.u8(..5) {
        0 => (format!("boolean({left})"), Box::new(move |item, _| !select(item).is_empty())),
        1 => (format!("not({left})"), Box::new(move |item, _| select(item).is_empty())),
        2 => (format!("count({left}) > 1"), Box::new(move |item, _| select(item).len() > 1)),
        3 => (
            format!("{left} {operator} '2'"),
            Box::new(move |item, _| select(item).iter().any(|a| compare(&a.value(), "2"))),
        ),
        _ => {
            let (right, others) = node_set(rng, depth);
            let holds: Holds = Box::new(move |item, _| {
                let others: Vec<_> = others(item).into_iter().map(Item::value).collect();
                select(item).iter().any(|a| others.iter().any(|b| compare(&a.value(), b)))
            });
            (format!("{left} {operator} {right}"), holds)
        }
    }
}
