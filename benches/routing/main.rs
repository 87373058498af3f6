//! The library on one thread, beside quick-xml.

mod flat;
mod generate;
mod json;
mod maps;
mod schemas;

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use quick_xml::events::Event;
use xsluice::scan::Reader;
use xsluice::{Router, RouterBuilder};

const SIZE: usize = 16 << 20;

fn scanning(criterion: &mut Criterion) {
    let shapes = [
        ("orders", generate::orders(SIZE, 5000)),
        ("rows", generate::rows(SIZE)),
        ("articles", generate::articles(SIZE)),
    ];
    for (shape, xml) in shapes {
        let mut group = criterion.benchmark_group(shape);
        group.throughput(Throughput::BytesDecimal(xml.len() as u64));
        group.bench_function("check", |bencher| {
            bencher.iter(|| xsluice::check(xml.as_bytes()).unwrap())
        });
        group.bench_function("events", |bencher| {
            bencher.iter(|| {
                let mut reader = Reader::from_slice(xml.as_bytes());
                while black_box(reader.next_event().unwrap()).is_some() {}
            });
        });
        group.bench_function("quick-xml", |bencher| {
            bencher.iter(|| {
                let mut reader = quick_xml::Reader::from_reader(xml.as_bytes());
                while black_box(reader.read_event().unwrap()) != Event::Eof {}
            });
        });
    }
}

/// What one would write by hand: fixed names, no namespaces, and only the default checks.
fn route_by_hand(xml: &[u8], [id, country, total]: &mut [String; 3]) -> usize {
    let (mut reader, mut open) = (quick_xml::Reader::from_reader(xml), 0);
    [&mut *id, country, total].into_iter().for_each(String::clear);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) => match tag.name().0 {
                "Order" => id.push_str(&tag.try_get_attribute("id").unwrap().unwrap().value),
                "Country" => open = 1,
                "Total" => open = 2,
                _ => {}
            },
            Event::Text(text) if open == 1 => country.push_str(&text),
            Event::Text(text) if open == 2 => total.push_str(&text),
            Event::End(_) => open = 0,
            Event::Eof if total.parse::<f64>().unwrap() > 20000.0 => return 0,
            Event::Eof => return if country == "US" { 1 } else { 2 },
            _ => {}
        }
    }
}

fn small_messages(criterion: &mut Criterion) {
    // Too many for a branch predictor to learn.
    let messages = generate::messages(2000);
    let router = Router::builder()
        .field("id", "@id")
        .field("country", "Customer/Country")
        .field("total", "Total")
        .route("large", "total > 20000")
        .route("us", "total <= 20000 and country == 'US'")
        .otherwise("rest");
    let (mut session, mut fields) = (router.build().unwrap().session(), Default::default());
    let mut route = |xml: &String| {
        let mut destination = None;
        let keep = |record: xsluice::Record| {
            destination = record.destination_ids().next();
            Ok(())
        };
        session.route(xml.as_bytes(), keep).unwrap();
        destination
    };
    messages
        .iter()
        .for_each(|xml| assert_eq!(route(xml), Some(route_by_hand(xml.as_bytes(), &mut fields))));

    let mut next = messages.iter().cycle();
    let mut group = criterion.benchmark_group("2 KB message");
    group.bench_function("xsluice", |bencher| bencher.iter(|| route(next.next().unwrap())));
    group.bench_function("quick-xml", |bencher| {
        bencher.iter(|| route_by_hand(next.next().unwrap().as_bytes(), &mut fields))
    });
}

/// Times a router per record. Every record must go somewhere, and every value is looked at.
fn per_record(
    criterion: &mut Criterion,
    group: &str,
    count: usize,
    router: RouterBuilder,
    xml: &str,
) {
    let mut session = router.build().unwrap().session();
    let mut run = || {
        let mut records = 0;
        let each = |record: xsluice::Record| {
            records += 1;
            record.values().for_each(|value| _ = black_box(value));
            Ok(())
        };
        session.route(xml.as_bytes(), each).unwrap();
        records
    };
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Elements(run()));
    group.bench_function(count.to_string(), |bencher| bencher.iter(&mut run));
}

fn many_filters(criterion: &mut Criterion) {
    for count in [10, 100_000] {
        let router = Router::builder()
            .records("/Batch/Order")
            .field("type", "@type")
            .field("customer", "Customer/Id");
        let subscribe = |router: RouterBuilder, n| {
            router.route(format!("port{n}"), format!("type == 'order' and customer == 'C{n}'"))
        };
        per_record(
            criterion,
            "filters",
            count,
            (0..count).fold(router, subscribe),
            &generate::orders(4 * SIZE, count),
        );
    }
}

fn many_fields(criterion: &mut Criterion) {
    let xml = generate::wide(SIZE);
    for count in [3, 50] {
        let columns = (0..count).map(|n| generate::column(n * 50 / count));
        let router = columns.fold(Router::builder().records("/Table/Row"), |router, name| {
            router.field(&name, &name)
        });
        per_record(criterion, "fields", count, router, &xml);
    }
}

criterion_group!(
    benches,
    scanning,
    small_messages,
    many_filters,
    many_fields,
    json::json,
    maps::maps,
    schemas::schemas,
    flat::flat
);
criterion_main!(benches);
