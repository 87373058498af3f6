//! Seeded documents of the shapes that people bring.

use std::fmt::Write;

use fastrand::Rng;

const COUNTRIES: [&str; 8] = ["DE", "US", "FR", "JP", "BR", "IN", "GB", "US"];
const SYLLABLES: [&str; 12] =
    ["ka", "lo", "mi", "ren", "sta", "vor", "ul", "ne", "tri", "bo", "sen", "da"];
const RARE: [&str; 8] = ["Müller", "São", "Łódź", "東京", "Москва", "R&amp;D", "&lt;5", "🙂"];

fn words(random: &mut Rng, most: usize) -> String {
    let word = |random: &mut Rng| match random.u8(..32) {
        0 => RARE[random.usize(..RARE.len())].to_owned(),
        _ => (0..random.usize(1..=4)).map(|_| SYLLABLES[random.usize(..SYLLABLES.len())]).collect(),
    };
    (0..random.usize(1..=most)).map(|_| word(random)).collect::<Vec<_>>().join(" ")
}

fn document(
    size: usize,
    head: &str,
    tail: &str,
    mut record: impl FnMut(&mut Rng, &mut String, usize),
) -> String {
    let (mut random, mut xml) =
        (Rng::with_seed(1), format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{head}"));
    for number in 1.. {
        record(&mut random, &mut xml, number);
        if xml.len() >= size {
            break;
        }
    }
    xml + tail
}

/// An order with `lines` lines, for one of `customers` customers.
fn order(random: &mut Rng, xml: &mut String, number: usize, lines: usize, customers: usize) {
    let (customer, name) = (random.usize(..customers), words(random, 3));
    let country = COUNTRIES[random.usize(..COUNTRIES.len())];
    _ = write!(
        xml,
        "<Order id=\"{number}\" type=\"order\" xmlns=\"urn:example:orders\">\n  <Date>2026-03-{:02}</Date>\n  <Customer>\n    \
         <Id>C{customer}</Id>\n    <Name>{name}</Name>\n    <Country>{country}</Country>\n  </Customer>\n  <Lines>\n",
        random.u8(1..29)
    );
    for _ in 0..lines {
        let (sku, description) = (random.u32(..99_999), words(random, 6));
        _ = write!(
            xml,
            "    <Line sku=\"S{sku}\">\n      <Description>{description}</Description>\n      \
             <Quantity>{}</Quantity>\n      <Price>{}.50</Price>\n    </Line>\n",
            random.u8(1..20),
            random.u16(1..600)
        );
    }
    _ = write!(
        xml,
        "  </Lines>\n  <Total currency=\"EUR\">{}.25</Total>\n</Order>\n",
        random.u16(..40_000)
    );
}

/// Tag-dense, namespaced and indented.
pub fn orders(size: usize, customers: usize) -> String {
    let xml = document(size, "<Batch>\n", "</Batch>\n", |random, xml, number| {
        let lines = random.usize(1..=6);
        order(random, xml, number, lines, customers);
    });
    xml.replace(" xmlns=\"urn:example:orders\"", "").replacen(
        "<Batch>",
        "<Batch xmlns=\"urn:example:orders\">",
        1,
    )
}

/// Single orders of about 2 KB, each a document.
pub fn messages(count: usize) -> Vec<String> {
    let mut random = Rng::with_seed(1);
    let message = |number| {
        let (mut xml, lines) =
            ("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned(), random.usize(10..=13));
        order(&mut random, &mut xml, number, lines, 5000);
        xml
    };
    (0..count).map(message).collect()
}

/// Attribute-heavy.
pub fn rows(size: usize) -> String {
    document(size, "<osm>\n", "</osm>\n", |random, xml, number| {
        let (lat, lon, user) = (random.f64() * 90.0, random.f64() * -180.0, words(random, 2));
        let (version, uid) = (random.u8(1..13), random.u32(..10_000_000));
        _ = writeln!(
            xml,
            r#" <node id="{number}" lat="{lat:.7}" lon="{lon:.7}" version="{version}" uid="{uid}" user="{user}"/>"#
        );
    })
}

/// Text-heavy, with references and several scripts.
pub fn articles(size: usize) -> String {
    document(size, "<wiki>\n", "</wiki>\n", |random, xml, number| {
        let (title, text) = (words(random, 4), words(random, 1000));
        _ = writeln!(
            xml,
            "  <page>\n    <id>{number}</id>\n    <title>{title}</title>\n    <text>{text}</text>\n  </page>"
        );
    })
}

pub fn column(number: usize) -> String {
    format!("{}{number}", SYLLABLES[number % SYLLABLES.len()].repeat(1 + number % 4))
}

/// Records of fifty short values and nothing else, so that every element can be a field.
pub fn wide(size: usize) -> String {
    document(size, "<Table>\n", "</Table>\n", |random, xml, _| {
        xml.push_str("  <Row>\n");
        for name in (0..50).map(column) {
            _ = writeln!(xml, "    <{name}>{}</{name}>", words(random, 2));
        }
        xml.push_str("  </Row>\n");
    })
}
