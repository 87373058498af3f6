//! A document: every back end, chunking and encoding reads it alike, and as roxmltree does.

use std::sync::LazyLock;

use roxmltree::{Document, Node, NodeType, ParsingOptions};
use xsluice::scan::{Backend, Event, Reader};
use xsluice::{Input, Router};

use super::outcome::{Fault, Outcome, Trickle, builder, cut, limits};

/// Where no path looks, the scanner takes another loop.
static SKIPPING: LazyLock<Router> =
    LazyLock::new(|| builder().field("name", "name()").build().unwrap());
static READING: LazyLock<Router> =
    LazyLock::new(|| builder().field("text", ".").field("attribute", ".//@*").build().unwrap());

#[derive(Debug, PartialEq)]
enum Item {
    /// The element's namespace and local name, and those of each attribute with its value.
    Start([String; 2], Vec<[String; 3]>),
    End,
    Text(String),
    Comment(String),
    /// The target and the data, run together.
    Instruction(String),
}

pub fn check(document: &[u8]) {
    let expected = read(Reader::from_slice(document));
    let sizes = [document.len() / 256 + 1, cut(document), 4096].into_iter().cycle();
    for (backend, size) in Backend::available().zip(sizes) {
        let whole = read(Reader::from_slice(document).backend(backend));
        assert_eq!(whole, expected, "{backend:?}");
        let pieces = read(Reader::from_reader(Trickle(document, size)).backend(backend));
        assert_eq!(pieces, expected, "{backend:?} in pieces of {size}");
    }

    let whole = Outcome::whole(&SKIPPING, document);
    assert_eq!(Outcome::pushed(&SKIPPING, document, cut(document)), whole, "skipping");
    if expected.is_ok() {
        xsluice::check(document).unwrap();
    }
    let job = |input, chunk| Outcome::job(&SKIPPING, input, 1, chunk);
    let stream = Input::reader("input", Trickle(document, cut(document)));
    assert_eq!(
        job(stream, cut(document)),
        job(Input::bytes("input", document), document.len() + 1),
        "a job"
    );

    if let Ok(text) = std::str::from_utf8(document)
        && !text.contains('\0')
        && !declares_another_encoding(text)
    {
        compare_with_roxmltree(text, &expected);
        if expected.is_ok() && !text.contains("<?xml") {
            compare_with_utf16(text.trim_start_matches('\u{FEFF}'));
        }
    }
}

fn read(reader: Reader<'_>) -> Result<Vec<Item>, Fault> {
    let (mut reader, mut items, mut aside) = (reader.limits(limits()), Vec::new(), String::new());
    while let Some(event) = reader.next_event()? {
        match event {
            Event::Start(element) => {
                let name = [element.namespace(), element.local_name()].map(str::to_owned);
                let attributes = element.attributes().map(|a| [a.namespace, a.local_name, a.value]);
                items.push(Item::Start(name, attributes.map(|a| a.map(str::to_owned)).collect()));
            }
            Event::End => items.push(Item::End),
            Event::Text(text) => add_text(text, &mut items),
            Event::Comment { text, is_last } | Event::Instruction { text, is_last } => {
                aside += text;
                let is_comment = matches!(event, Event::Comment { .. });
                let item = if is_comment { Item::Comment } else { Item::Instruction };
                items.extend(is_last.then(|| item(std::mem::take(&mut aside))));
            }
            _ => {}
        }
    }
    Ok(items)
}

fn add_text(text: &str, items: &mut Vec<Item>) {
    match items.last_mut() {
        Some(Item::Text(before)) => *before += text,
        _ if text.is_empty() => {}
        _ => items.push(Item::Text(text.to_owned())),
    }
}

fn declares_another_encoding(text: &str) -> bool {
    let declaration = text.split("?>").next().unwrap_or(text);
    let after = declaration.split_once("encoding").map(|(_, after)| after);
    after.is_some_and(|after| !after.starts_with("='UTF-8'") && !after.starts_with("=\"UTF-8\""))
}

fn compare_with_utf16(text: &str) {
    let values = |bytes: &[u8]| {
        let outcome = Outcome::job(&READING, Input::bytes("input", bytes), 1, cut(bytes));
        (outcome.rows.into_iter().map(|row| row.values).collect::<Vec<_>>(), outcome.fault)
    };
    let order = if text.len().is_multiple_of(2) { u16::to_le_bytes } else { u16::to_be_bytes };
    let wide: Vec<u8> = [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(order).collect();
    assert_eq!(values(&wide), values(text.as_bytes()), "as UTF-16");
}

/// docs/fuzzing.md lists what is left out, and why.
fn compare_with_roxmltree(text: &str, ours: &Result<Vec<Item>, Fault>) {
    let has = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
    let has_doctype = has(&["<!DOCTYPE"]);
    // roxmltree recurses, and ours is limited to this depth.
    if text.matches('<').count() > limits().depth
        || has_doctype && has(&["<!ATTLIST", "%", "&#", "&lt;", "\r", "<?", "<!--"])
    {
        return;
    }
    let options = ParsingOptions { allow_dtd: true, ..Default::default() };
    match (ours, Document::parse_with_options(text, options)) {
        (Ok(ours), Ok(theirs)) => {
            let mut items = Vec::new();
            flatten(theirs.root(), &mut items);
            assert_eq!(*ours, items, "roxmltree reads it otherwise");
        }
        (Ok(_), Err(error)) => assert!(has_doctype, "roxmltree refuses it: {error}"),
        (Err(fault), Ok(_)) => {
            assert!(has_doctype || has(&["<?", "&#", "xmlns", ":"]), "roxmltree accepts: {fault:?}")
        }
        (Err(_), Err(_)) => {}
    }
}

fn flatten(node: Node<'_, '_>, items: &mut Vec<Item>) {
    // roxmltree leaves the line ends in comments and instructions as they are.
    let normal = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    match node.node_type() {
        NodeType::Root => node.children().for_each(|child| flatten(child, items)),
        NodeType::Element => {
            let name = [node.tag_name().namespace().unwrap_or(""), node.tag_name().name()];
            let attributes = (node.attributes())
                .map(|a| [a.namespace().unwrap_or(""), a.name(), a.value()].map(str::to_owned));
            items.push(Item::Start(name.map(str::to_owned), attributes.collect()));
            node.children().for_each(|child| flatten(child, items));
            items.push(Item::End);
        }
        NodeType::Text => add_text(node.text().unwrap(), items),
        NodeType::Comment => items.push(Item::Comment(normal(node.text().unwrap()))),
        NodeType::PI => {
            let pi = node.pi().unwrap();
            items.push(Item::Instruction(pi.target.to_owned() + &normal(pi.value.unwrap_or(""))));
        }
    }
}
