//! Validation by the schemas in `corpus/schemas/orders`, on one thread.

use criterion::{Criterion, Throughput};
use xsluice::{Input, Router, Schema};

use super::{SIZE, generate};

pub fn schemas(criterion: &mut Criterion) {
    let (mut group, load) = (criterion.benchmark_group("schema"), || {
        Schema::from_files(["corpus/schemas/orders"]).unwrap()
    });
    group.bench_function("compile", |bencher| bencher.iter(load));

    let (router, small) =
        (Router::builder().validate(load()).build().unwrap(), generate::orders(2000, 5000));
    let mut session = router.session();
    group.throughput(Throughput::BytesDecimal(small.len() as u64));
    group.bench_function("validate 2 KB", |bencher| {
        bencher.iter(|| session.route(small.as_bytes(), |_| Ok(())).unwrap())
    });

    let (splitter, large) = (
        Router::builder().schema(load()).validate(load()).build().unwrap(),
        generate::orders(SIZE, 5000),
    );
    let input = || [Input::bytes("orders", large.as_bytes())];
    group.throughput(Throughput::BytesDecimal(large.len() as u64));
    group.bench_function("check 16 MiB", |bencher| {
        bencher
            .iter(|| assert!(router.job(input()).threads(1).check().unwrap().failures.is_empty()));
    });
    group.bench_function("validate and debatch 16 MiB", |bencher| {
        bencher.iter(|| splitter.job(input()).threads(1).for_each(|_| Ok(())).unwrap());
    });
}
