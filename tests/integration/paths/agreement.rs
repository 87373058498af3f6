//! The automaton and the record's tree agree with the naive evaluator, on random documents and
//! expressions.

use fastrand::Rng;
use roxmltree::Document;
use xsluice::ErrorKind;

use super::model::{Item, condition, node_set, path, pick};
use super::{each, records};

const SEEDS: u64 = 1500;

fn element(rng: &mut Rng, depth: u32) -> String {
    let name = pick(rng, &["a", "b"]);
    let attributes = pick(rng, &["", " x='1'", " y='2'", " x='2' y='3'", " y='z' x='3'"]);
    let content: String = (0..rng.u8(u8::from(depth > 2)..4))
        .map(|_| match depth > 0 && rng.u8(..4) > 0 {
            true => element(rng, depth - 1),
            false => pick(rng, &["1", "2", "z", "&#50;", "<![CDATA[3]]>", "<!---->"]).to_owned(),
        })
        .collect();
    format!("<{name}{attributes}>{content}</{name}>")
}

type Meaning = Box<dyn Fn(Item<'_>) -> Option<String>>;

/// With `on_tree`, it has a `last()` that changes nothing, but that the automaton cannot take.
fn field(rng: &mut Rng, on_tree: bool) -> (String, Meaning) {
    let depth = rng.u32(..3);
    let (text, select) = node_set(rng, depth);
    let text = if on_tree { format!("({text})[last() > 0]") } else { text };
    match rng.u8(..5) {
        0 | 1 => (text, Box::new(move |item| select(item).first().map(|first| first.value()))),
        2 | 3 => {
            (format!("count({text})"), Box::new(move |item| Some(select(item).len().to_string())))
        }
        _ => {
            let (text, holds) = condition(rng, 1);
            let text = if on_tree { format!("boolean(self::*[last()][{text}])") } else { text };
            (text, Box::new(move |item| Some(holds(item, 1).to_string())))
        }
    }
}

#[test]
fn records_and_fields_are_those_of_a_tree() {
    compare(false, 6);
}

#[test]
fn a_records_tree_gives_what_the_automaton_does() {
    compare(true, 6);
    // A field that is alone has a tree of only what it reaches.
    compare(true, 1);
}

fn compare(on_tree: bool, fields: usize) {
    let mut compared = 0;
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let xml = element(rng, 4);
        let tree = Document::parse(&xml).unwrap();
        let (mut records_path, select) = path(rng, 2, false);
        let mut matches: Vec<_> =
            select(Item(tree.root(), None)).iter().map(|item| item.0).collect();
        if on_tree && rng.u8(..4) == 0 {
            let (text, holds) = condition(rng, 1);
            records_path += &format!("[self::*[last()][{text}]]");
            matches.retain(|node| holds(Item(*node, None), 1));
        }
        let outermost =
            matches.iter().filter(|node| !node.ancestors().skip(1).any(|up| matches.contains(&up)));

        let fields: Vec<_> = (0..fields).map(|_| field(rng, on_tree)).collect();
        let paths: Vec<_> = fields.iter().map(|(path, _)| path).collect();
        let expected = outermost.map(|node| {
            let values = fields.iter().map(|(_, meaning)| meaning(Item(*node, None)));
            format!("{} {:?}", node.range().start, values.collect::<Vec<_>>())
        });

        let builder = (paths.iter().enumerate())
            .fold(records(&records_path), |all, (n, path)| all.field(format!("f{n}"), *path));
        let found = each(&builder.build().unwrap(), &xml, |record| {
            format!("{} {:?}", record.body().range().start, record.values().collect::<Vec<_>>())
        });
        match found {
            // An ancestor's predicate was decided only after its records.
            Err(error) if error.kind() == ErrorKind::Mismatch => {}
            found => {
                let context = format!("seed {seed}: {records_path} with {paths:#?} on {xml}");
                assert_eq!(found.expect(&context), expected.collect::<Vec<_>>(), "{context}");
                compared += u64::from(!matches.is_empty());
            }
        }
    }
    assert!(compared > SEEDS / 3, "only {compared} documents had records to compare");
}
