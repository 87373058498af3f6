//! Flat files of five fields to a line, parsed and written on all cores.

use std::io::sink;

use criterion::{Criterion, Throughput};
use xsluice::{FlatFile, Input, Schema};

const RECORDS: u64 = 200_000;
const WIDTHS: [usize; 5] = [8, 10, 20, 2, 9];

pub fn flat(criterion: &mut Criterion) {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut delimited, mut positional) = (String::new(), String::new());
    for id in 1..=RECORDS {
        let date = format!("2024-{:02}-{:02}", rng.u8(1..13), rng.u8(1..29));
        let name: String = (0..rng.usize(4..20)).map(|_| rng.lowercase()).collect();
        let total = format!("{}.{:02}", rng.u32(1..10_000), rng.u8(..100));
        let quoted = if id % 10 == 0 { format!("\"{name}, jr\"") } else { name.clone() };
        delimited += &format!("{id},{date},{quoted},CH,{total}\r\n");
        positional += &format!("{id:>8}{date}{name:20}CH{total:>9}\r\n");
    }
    let mut group = criterion.benchmark_group("flat");
    group.throughput(Throughput::Elements(RECORDS));
    for (kind, text, widths) in
        [("delimited", delimited, None), ("positional", positional, Some(WIDTHS))]
    {
        let input = || Input::bytes("orders", text.as_bytes());
        let inferred =
            widths.into_iter().fold(FlatFile::infer(input()), |own, widths| own.widths(widths));
        let schema = Schema::from_bytes("orders.xsd", inferred.run().unwrap().text.as_bytes());
        let (format, mut xml) = (FlatFile::new(&schema.unwrap()).unwrap(), Vec::new());
        format.parse(input(), &mut xml).unwrap();
        group.bench_function(format!("parse {kind}"), |bencher| {
            bencher.iter(|| format.parse(input(), &mut sink()).unwrap())
        });
        group.bench_function(format!("write {kind}"), |bencher| {
            bencher.iter(|| format.write(Input::bytes("orders", &xml), &mut sink()).unwrap());
        });
    }
}
