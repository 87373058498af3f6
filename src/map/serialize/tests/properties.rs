use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

const PREFIXES: [&str; 4] = ["", "p", "q", "ns0"];
const URIS: [&str; 4] = ["", "u", "v", "w&é"];

fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

fn random_text(rng: &mut Rng) -> String {
    let parts = ["]", "]]", ">", "<", "&", "\"", "\r", "\n", "\t", " ", "a", "é", "あ", "😀"];
    let text: String = (0..rng.usize(1..6)).map(|_| pick(rng, &parts)).collect();
    text.repeat(if rng.usize(..400) == 0 { 20_000 } else { 1 })
}

fn random_name(rng: &mut Rng, scope: &Scope) -> OwnedName {
    let local = pick(rng, &["a", "b", "html", "head", "br", "p"]);
    let qualified = format!("{}:{local}", pick(rng, &PREFIXES));
    name(qualified.trim_start_matches(':'), pick(rng, &URIS), scope)
}

fn random_element(rng: &mut Rng, outer: &Scope, depth: usize, events: &mut Vec<Event>) {
    let scope = match rng.usize(..6) {
        0 => Scope::default(),
        1 => outer.with("", ""),
        2 | 3 => outer.with(pick(rng, &PREFIXES), pick(rng, &URIS[1..])),
        _ => outer.clone(),
    };
    let element = random_name(rng, &scope);
    events.push(Event::Start(element.clone()));
    for _ in 0..rng.usize(..6) {
        events.push(match rng.usize(..4) {
            0 => Event::Namespace(pick(rng, &PREFIXES), pick(rng, &URIS[1..])),
            _ => Event::Attribute(random_name(rng, Scope::EMPTY), random_text(rng)),
        });
    }
    random_content(rng, &scope, depth, events);
    events.push(Event::End(element));
}

fn random_content(rng: &mut Rng, scope: &Scope, depth: usize, events: &mut Vec<Event>) {
    for _ in 0..rng.usize(..=depth.min(4)) {
        match rng.usize(..10) {
            0 | 1 => events.push(Event::Text(random_text(rng))),
            2 => events.push(Event::Comment("c".into())),
            3 => events.push(Event::Instruction("d".into())),
            4 => events.push(Event::Raw("  ".into())),
            _ => random_element(rng, scope, depth - 1, events),
        }
    }
}

fn random_settings(rng: &mut Rng) -> Settings {
    let label = pick(rng, &["UTF-8", "UTF-8", "UTF-16", "ISO-8859-1", "US-ASCII", "ISO-2022-JP"]);
    let cdata = URIS.map(|uri| (uri.to_owned(), "a".to_owned()));
    Settings {
        encoding: Charset::named(label).unwrap(),
        cdata_elements: cdata[..rng.usize(..=4)].to_vec(),
        ..Settings::default()
    }
}

/// Cuts each text at random, and hands runs of events to forks.
fn run_in_pieces(
    rng: &mut Rng,
    settings: &Settings,
    events: &[Event],
) -> Result<(Vec<u8>, Outline)> {
    let mut pieces = Vec::new();
    for event in events {
        let (Event::Text(text) | Event::Raw(text)) = event else {
            pieces.push(event.clone());
            continue;
        };
        let make = if matches!(event, Event::Raw(_)) { Event::Raw } else { Event::Text };
        pieces.extend(
            text.split_inclusive(|_| rng.usize(..=text.len() / 4) == 0)
                .map(|piece| make(piece.into())),
        );
    }
    let (mut out, mut spare, mut rest) = (Vec::new(), Vec::new(), &pieces[..]);
    let mut serializer = Serializer::new(settings, &mut out);
    while let Some(events) = rest.split_off(..rng.usize(1..8).min(rest.len().max(1))) {
        if rng.bool() {
            events.iter().try_for_each(|event| send(&mut serializer, event))?;
            continue;
        }
        let posture = serializer.posture();
        let mut fork = Serializer::fork(settings, &posture, spare);
        assert!(serializer.is_in(&posture) && fork.is_in(&posture));
        events.iter().try_for_each(|event| send(&mut fork, event))?;
        spare = serializer.join(fork)?;
    }
    let outline = serializer.finish()?;
    Ok((out, outline))
}

#[test]
fn forks_and_cuts_change_no_byte() {
    for seed in 0..3000 {
        let (rng, mut events) = (&mut Rng::with_seed(seed), Vec::new());
        random_content(rng, Scope::EMPTY, 6, &mut events);
        let settings = Settings {
            method: pick(
                rng,
                &[None, None, Some(Method::Xml), Some(Method::Html), Some(Method::Text)],
            ),
            indent: pick(rng, &[None, Some(true), Some(false)]),
            indent_width: rng.u8(..3),
            doctype_system: rng.bool().then(|| "a.dtd".into()),
            ..random_settings(rng)
        };
        let plain = run(&settings, &events).map_err(|error| error.to_string());
        assert!(plain.is_ok() || settings.method == Some(Method::Text), "seed {seed}");
        let pieced = run_in_pieces(rng, &settings, &events).map_err(|error| error.to_string());
        assert!(plain == pieced, "seed {seed}");
    }
}

#[derive(Debug, PartialEq)]
enum Seen<'a> {
    Start((&'a str, &'a str), BTreeMap<(&'a str, &'a str), &'a str>),
    Text(String),
    Aside(&'a str),
    End,
}

fn meant(events: &[Event]) -> Vec<Seen<'_>> {
    let mut seen = Vec::new();
    for event in events {
        match (event, seen.last_mut()) {
            (Event::Start(name), _) => {
                seen.push(Seen::Start((name.get().uri, name.get().local()), BTreeMap::new()));
            }
            (Event::Attribute(name, value), Some(Seen::Start(_, attributes))) => {
                attributes.insert((name.get().uri, name.get().local()), value.as_str());
            }
            (Event::Text(text) | Event::Raw(text), Some(Seen::Text(last))) => last.push_str(text),
            (Event::Text(text) | Event::Raw(text), _) => seen.push(Seen::Text(text.clone())),
            (Event::Comment(text) | Event::Instruction(text), _) => seen.push(Seen::Aside(text)),
            (Event::End(_), _) => seen.push(Seen::End),
            (Event::Attribute(..) | Event::Namespace(..), _) => {}
        }
    }
    seen
}

fn read<'a>(node: roxmltree::Node<'a, '_>, seen: &mut Vec<Seen<'a>>) {
    let text = node.pi().map_or(node.text(), |instruction| instruction.value).unwrap_or_default();
    if !node.is_element() {
        return seen.push(if node.is_text() { Seen::Text(text.into()) } else { Seen::Aside(text) });
    }
    let attributes =
        node.attributes().map(|a| ((a.namespace().unwrap_or(""), a.name()), a.value()));
    let name = node.tag_name();
    seen.push(Seen::Start((name.namespace().unwrap_or(""), name.name()), attributes.collect()));
    node.children().for_each(|child| read(child, seen));
    seen.push(Seen::End);
}

#[test]
fn xml_reads_back_as_the_events() {
    for seed in 0..2000 {
        let (rng, mut events) = (&mut Rng::with_seed(seed), Vec::new());
        random_element(rng, Scope::EMPTY, 5, &mut events);
        let settings = Settings { method: Some(Method::Xml), ..random_settings(rng) };
        let (bytes, _) = run(&settings, &events).unwrap();
        let encoding = encoding_rs::Encoding::for_label(settings.encoding.name().as_bytes());
        let (xml, _, _) = encoding.unwrap().decode(&bytes);
        let document = roxmltree::Document::parse(&xml).unwrap();
        let mut seen = Vec::new();
        read(document.root_element(), &mut seen);
        assert!(seen == meant(&events), "seed {seed}");
        assert_scopes_are_in_force(&document, &events);
    }
}

/// Each namespace node of a scope is there, unless another took its prefix.
fn assert_scopes_are_in_force(document: &roxmltree::Document<'_>, events: &[Event]) {
    let mut elements = document.descendants().filter(roxmltree::Node::is_element);
    for (at, event) in events.iter().enumerate() {
        let Event::Start(name) = event else { continue };
        let (name, element) = (name.get(), elements.next().unwrap());
        let own = if name.uri.is_empty() { "" } else { name.prefix() };
        let tag = events[at + 1..]
            .iter()
            .take_while(|event| matches!(event, Event::Attribute(..) | Event::Namespace(..)));
        for (prefix, uri) in name.scope.bindings() {
            let is_copied = |event: &Event| matches!(event, Event::Namespace(p, _) if *p == prefix);
            if prefix != own && !tag.clone().any(is_copied) {
                let prefix = Some(prefix).filter(|prefix| !prefix.is_empty());
                assert_eq!(element.lookup_namespace_uri(prefix), Some(uri));
            }
        }
    }
}
