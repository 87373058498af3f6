//! The event reader against itself, however it is fed, and against roxmltree.

use fastrand::Rng;
use xsluice::scan::{Backend, Event, Reader};

use super::generate::{damaged, document};
use super::ways::{Fault, Outcome, Trickle};

/// An event with its pieces joined.
#[derive(Debug, PartialEq)]
enum Item {
    /// The offset, the expanded name, and the attributes' expanded names and values.
    Start(u64, String, Vec<(String, String)>),
    End,
    Text(String),
    Comment(String),
    /// The target and the data, run together.
    Instruction(String),
}

fn read(mut reader: Reader<'_>) -> Outcome<Item> {
    let (mut items, mut aside) = (Vec::new(), String::new());
    loop {
        match reader.next_event() {
            Ok(Some(Event::Start(element))) => {
                let attributes = element.attributes().map(|attribute| {
                    (expanded(attribute.namespace, attribute.local_name), attribute.value.into())
                });
                let name = expanded(element.namespace(), element.local_name());
                items.push(Item::Start(element.offset(), name, attributes.collect()));
            }
            Ok(Some(Event::End)) => items.push(Item::End),
            Ok(Some(Event::Text(piece))) => match items.last_mut() {
                Some(Item::Text(text)) => *text += piece,
                _ => items.push(Item::Text(piece.into())),
            },
            Ok(Some(Event::Comment { text, is_last })) => {
                aside += text;
                items.extend(is_last.then(|| Item::Comment(std::mem::take(&mut aside))));
            }
            Ok(Some(Event::Instruction { text, is_last })) => {
                aside += text;
                items.extend(is_last.then(|| Item::Instruction(std::mem::take(&mut aside))));
            }
            Ok(Some(other)) => panic!("unexpected {other:?}"),
            ending => return Outcome { items, fault: ending.err().map(Fault::from) },
        }
    }
}

fn expanded(namespace: &str, local: &str) -> String {
    format!("{{{namespace}}}{local}")
}

fn walk(node: roxmltree::Node<'_, '_>, items: &mut Vec<Item>) {
    // roxmltree leaves the line ends in comments and instructions as they are.
    let lines = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    for child in node.children() {
        let text = child.text().unwrap_or_default();
        if child.is_element() {
            let attributes = child.attributes().map(|attribute| {
                let name = expanded(attribute.namespace().unwrap_or_default(), attribute.name());
                (name, attribute.value().into())
            });
            let name = child.tag_name();
            let name = expanded(name.namespace().unwrap_or_default(), name.name());
            items.push(Item::Start(child.range().start as u64, name, attributes.collect()));
            walk(child, items);
            items.push(Item::End);
        } else if let Some(roxmltree::PI { target, value }) = child.pi() {
            items.push(Item::Instruction(target.to_owned() + &lines(value.unwrap_or_default())));
        } else if child.is_comment() {
            items.push(Item::Comment(lines(text)));
        } else if !text.is_empty() {
            items.push(Item::Text(text.into()));
        }
    }
}

fn independently(document: &[u8]) -> Option<Outcome<Item>> {
    let tree = roxmltree::Document::parse(str::from_utf8(document).ok()?).ok()?;
    let mut items = Vec::new();
    walk(tree.root(), &mut items);
    Some(Outcome { items, fault: None })
}

fn agreed(document: &[u8], rng: &mut Rng, context: &str) -> Outcome<Item> {
    let expected = read(Reader::from_slice(document));
    assert_eq!(xsluice::check(document).err().map(Fault::from), expected.fault, "{context}");
    for backend in Backend::available() {
        read(Reader::from_slice(document).backend(backend))
            .assert_is(&expected, &format!("{context}, {}", backend.name()));
    }
    let smallest = if document.len() < 4096 { 1 } else { 61 };
    for size in [smallest, smallest + rng.usize(1..100), rng.usize(100..20_000)] {
        read(Reader::from_reader(Trickle(document, size)))
            .assert_is(&expected, &format!("{context}, reads of {size}"));
    }
    expected
}

fn size_for(seed: u64) -> usize {
    if seed.is_multiple_of(10) { 40_000 } else { 600 }
}

#[test]
fn good_documents_give_the_events_of_an_independent_parser() {
    for seed in 0..300 {
        let (rng, context) = (&mut Rng::with_seed(seed), format!("seed {seed}"));
        let document = document(rng, size_for(seed));
        let expected = independently(document.as_bytes()).expect(&context);
        agreed(document.as_bytes(), rng, &context).assert_is(&expected, &context);
    }
}

#[test]
fn damaged_documents_get_the_verdict_of_an_independent_parser() {
    // The rules that roxmltree does not enforce.
    const OVERLOOKED: &[&str] = &["refers to a character", "found `:`", "after the target"];
    for seed in 0..1500 {
        let (rng, context) = (&mut Rng::with_seed(seed), format!("seed {seed}"));
        let good = document(rng, size_for(seed));
        let document = damaged(rng, &good);
        match (agreed(&document, rng, &context).fault, independently(&document)) {
            (None, theirs) => assert!(theirs.is_some(), "{context} should be refused"),
            (Some(fault), Some(_)) => assert!(
                OVERLOOKED.iter().any(|rule| fault.message.contains(rule)),
                "{context}: {fault:?}"
            ),
            (Some(_), None) => {}
        }
    }
}

#[test]
fn every_token_may_straddle_a_block() {
    let tokens = "<p:é a='&lt;\r\n' b=\"'\">]]&#x20AC;\r\n😀<![CDATA[]]]]><!--\r\n--><?t ??></p:é><b c='1'/><b></b>";
    for padding in 8192 - tokens.len() - 20..8192 {
        let document = format!("<r xmlns:p='u'>{}{tokens}{:40}</r>", "x".repeat(padding), "");
        let context = format!("padding {padding}");
        agreed(document.as_bytes(), &mut Rng::with_seed(0), &context)
            .assert_is(&independently(document.as_bytes()).unwrap(), &context);
    }
}
