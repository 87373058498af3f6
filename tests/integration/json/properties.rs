//! Seeded round trips, small and large enough to spill.

use fastrand::Rng;
use serde_json::Value;
use xsluice::component::{JsonDecoder, JsonEncoder};

use super::{assert_valid, run, shaped};

fn text(random: &mut Rng) -> String {
    let pieces =
        ["a", "plain words", " ", "\"", "\\", "<", "&", "]]>", "\n", "\r", "\t", "é", "😀"];
    let text: String = (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect();
    serde_json::to_string(&text).unwrap()
}

fn number(random: &mut Rng) -> String {
    format!("{}.{}0", random.i128(..), random.u32(..))
}

/// An order with its keys in the schema's order, and shuffled.
fn order(random: &mut Rng) -> [String; 2] {
    let price = |random: &mut Rng| match random.u8(..3) {
        0 => "null".to_owned(),
        1 => format!(r##"{{"@in":{},"#text":null}}"##, text(random)),
        _ => format!(r##"{{"@in":{},"#text":{}}}"##, text(random), number(random)),
    };
    let mut keys = vec![
        format!(r#""@id":{}"#, random.i64(..)),
        format!(r#""Name":{}"#, text(random)),
        format!(r#""Total":{}"#, if random.bool() { number(random) } else { "null".into() }),
        format!(r#""Paid":{}"#, random.bool()),
    ];
    keys.retain(|_| random.u8(..4) > 0);
    let prices: Vec<_> = (0..random.usize(..3)).map(|_| price(random)).collect();
    keys.push(format!(r#""Price":[{}]"#, prices.join(",")));
    let ordered = format!("{{{}}}", keys.join(","));
    random.shuffle(&mut keys);
    [ordered, format!("{{ {} }}", keys.join(",\n"))]
}

#[test]
fn shuffled_orders_come_back_in_the_schemas_order() {
    let (decoder, encoder) = shaped();
    for seed in 0..200 {
        let random = &mut Rng::with_seed(seed);
        let count = if seed < 2 { 20_000 } else { random.usize(..5) };
        let (ordered, shuffled): (Vec<_>, Vec<_>) =
            (0..count).map(|_| order(random).into()).unzip();
        let (ordered, shuffled, sender) = (ordered.join(","), shuffled.join(","), text(random));
        let xml = run(&decoder, format!(r#"{{"Order":[{shuffled}],"Sender":{sender}}}"#)).unwrap();
        assert_valid(&xml);
        let expected = format!(r#"{{"Batch":{{"Sender":{sender},"Order":[{ordered}]}}}}"#);
        assert!(run(&encoder, xml).unwrap() == expected, "seed {seed}");
    }
}

fn loose(random: &mut Rng, depth: usize, longest: usize) -> String {
    if depth == 0 || random.u8(..4) == 0 {
        return if random.u8(..5) == 0 { "null".into() } else { text(random) };
    }
    let mut keys = vec![format!(r#""@n":{}"#, text(random))];
    for name in ["a", "b", "é"] {
        let count = random.usize(..longest);
        let items: Vec<_> = (0..count).map(|_| loose(random, depth - 1, longest)).collect();
        match &items[..] {
            [] => {}
            [one] => keys.push(format!(r#""{name}":{one}"#)),
            _ => keys.push(format!(r#""{name}":[{}]"#, items.join(","))),
        }
    }
    random.shuffle(&mut keys);
    format!("{{{}}}", keys.join(","))
}

#[test]
fn trees_come_back_without_a_schema() {
    for seed in 0..200 {
        let tree = loose(&mut Rng::with_seed(seed), 3, if seed < 4 { 40 } else { 4 });
        let json = format!(r#"{{"r":{tree}}}"#);
        let back = run(&JsonEncoder::new(), run(&JsonDecoder::new(), &*json).unwrap()).unwrap();
        let value = |json: &str| serde_json::from_str::<Value>(json).unwrap();
        assert!(value(&back) == value(&json), "seed {seed}");
    }
}

#[test]
fn long_strings_and_long_sequences_spill_and_come_back() {
    let (decoder, encoder) = shaped();
    let long = r"é\ud83d\ude00\\x".repeat(50_000);
    let (keys, values) = ([r#""k""#; 50_000].join(","), ["1"; 50_001].join(","));
    let json = format!(r#"{{"Pairs":{{"K":["{long}",{keys}],"V":[{values}]}}}}"#);
    let xml = run(&decoder, &*json).unwrap();
    assert_valid(&xml);
    assert!(run(&encoder, xml).unwrap() == json.replace(r"\ud83d\ude00", "😀"));
}
