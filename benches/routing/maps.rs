//! The stylesheets in `corpus/maps`, on one thread.

use criterion::{BenchmarkId, Criterion, Throughput};
use xsluice::{Input, Map};

use super::{SIZE, generate};

pub fn maps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("map");
    for name in ["invoices", "by-customer", "redact", "page", "shipping", "lines", "labels"] {
        let map = Map::from_file(format!("corpus/maps/{name}.xsl")).unwrap();
        for (size, xml) in
            [("2 KB", generate::orders(2000, 5000)), ("16 MiB", generate::orders(SIZE, 5000))]
        {
            let (mut transform, mut out) = (map.transform().threads(1), Vec::new());
            group.throughput(Throughput::BytesDecimal(xml.len() as u64));
            group.bench_function(BenchmarkId::new(name, size), |bencher| {
                bencher.iter(|| {
                    out.clear();
                    transform.run(Input::bytes("orders", xml.as_bytes()), &mut out).unwrap()
                });
            });
        }
    }
}
