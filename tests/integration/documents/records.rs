//! Generated documents give the same records and errors in every way, and the right ones.

use fastrand::Rng;
use roxmltree::Node;
use xsluice::scan::Backend;
use xsluice::{Packing, Router, RouterBuilder};

use super::generate::{damaged, document};
use super::ways::{Fault, SOURCES, Split, Way, agreed};

fn builder() -> RouterBuilder {
    let fields = [
        ("id", "@id"),
        ("text", "."),
        ("first", "*:v"),
        ("deep", ".//two:v"),
        ("children", "count(*)"),
        ("number", "$n"),
        ("label", "../*:label"),
        ("head", "../../*:head"),
        ("ref", "/*/@ref"),
    ];
    let builder = Router::builder().records("//*:rec").namespace("two", "urn:two");
    fields.into_iter().fold(builder, |builder, (name, path)| builder.field(name, path))
}

/// The fields of `builder`, from a tree.
fn fields(record: Node<'_, '_>, number: usize) -> Vec<Option<String>> {
    let text = |node: Node<'_, '_>| -> String {
        node.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
    };
    let child = |parent: Node<'_, '_>, name: &str| {
        parent.children().find(|node| node.tag_name().name() == name).map(text)
    };
    let root = record.document().root_element();
    vec![
        record.attribute("id").map(str::to_owned),
        Some(text(record)),
        child(record, "v"),
        record.descendants().find(|node| node.has_tag_name(("urn:two", "v"))).map(text),
        Some(record.children().filter(Node::is_element).count().to_string()),
        Some(number.to_string()),
        child(record.parent().unwrap(), "label"),
        child(root, "head"),
        root.attribute("ref").map(str::to_owned),
    ]
}

/// A document, and the sizes to cut it into.
fn sample(seed: u64, rng: &mut Rng) -> (String, [usize; 2]) {
    match seed % 4 {
        0 => (document(rng, 60_000), [rng.usize(300..2000), rng.usize(2000..20_000)]),
        1 => (document(rng, 500), [1, rng.usize(2..40)]),
        _ => (document(rng, 6000), [rng.usize(40..300), rng.usize(300..2000)]),
    }
}

#[test]
fn good_documents_give_the_records_of_a_tree() {
    let router = builder().build().unwrap();
    for seed in 0..60 {
        let (document, sizes) = sample(seed, &mut Rng::with_seed(seed));
        let outcome = agreed(&router, document.as_bytes(), &sizes, &format!("seed {seed}"));
        assert_eq!(outcome.fault, None, "seed {seed}");
        let tree = roxmltree::Document::parse(&document).unwrap();
        let records = tree.root_element().children().flat_map(|group| group.children());
        let records: Vec<_> = records.filter(|node| node.tag_name().name() == "rec").collect();
        assert_eq!(outcome.items.len(), records.len(), "seed {seed}");
        for (n, (row, &record)) in outcome.items.iter().zip(&records).enumerate() {
            assert_eq!(row.values, fields(record, n + 1), "seed {seed}");
            assert_eq!(row.body, document[record.range()], "seed {seed}");
        }
        for backend in Backend::available() {
            Way::Slice
                .run(&builder().backend(backend).build().unwrap(), document.as_bytes())
                .assert_is(&outcome, &format!("seed {seed}, {}", backend.name()));
        }
    }
}

#[test]
fn damaged_documents_give_the_same_records_and_error() {
    let routers = [
        builder(),
        Router::builder().field("head", "*:head").field("all", "count(//*:rec)"),
        Router::builder().records("/*/*:group/*:rec[2]").field("v", "*:v[1]"),
        // These two also meet names in two namespaces, and prefixes that change their meaning.
        Router::builder().records("//rec").field("v", "v").field("label", "../label"),
        Router::builder().records("//*:rec").field("v", "p:v").field("a", "@p:a0"),
    ]
    .map(|builder| builder.build().unwrap());
    for seed in 0..200 {
        let (rng, context) = (&mut Rng::with_seed(seed), format!("seed {seed}"));
        let (good, sizes) = sample(seed, rng);
        let document = damaged(rng, &good);
        let router = &routers[seed as usize % routers.len()];
        agreed(router, &document, &sizes[rng.usize(..2)..][..1], &context);

        let split = Split { source: rng.choice(SOURCES).unwrap(), chunk: sizes[1], threads: 2 };
        let failure = split.run(router, &document, |job| job.check()).unwrap().failures.pop();
        let expected = xsluice::check(&document).err();
        assert_eq!(failure.map(Fault::from), expected.map(Fault::from), "{context}, {split:?}");
    }
}

#[test]
fn a_session_forgets_the_document_before() {
    let router = builder().build().unwrap();
    let mut session = router.session();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let good = document(rng, 800);
        let document = if rng.bool() { damaged(rng, &good) } else { good.into_bytes() };
        let mut bodies = Vec::new();
        let mut keep = |record: xsluice::Record<'_>| {
            bodies.push(String::from_utf8(record.body().to_vec()?).unwrap());
            Ok(())
        };
        let pushed = document.chunks(97).try_for_each(|cut| session.push(cut, &mut keep));
        let fault = pushed.and_then(|()| session.finish(keep)).err().map(Fault::from);
        let expected = Way::Slice.run(&router, &document);
        assert_eq!(fault, expected.fault, "seed {seed}");
        assert!(bodies.iter().eq(expected.items.iter().map(|row| &row.body)), "seed {seed}");
    }
}

#[test]
fn routed_files_are_the_same_however_the_work_is_shared() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["few.xml", "many.xml"].map(|name| folder.path().join(name));
    let [few, many] = paths.each_ref().map(|path| path.to_str().unwrap());
    let router = builder().route(few, "children < 2").otherwise(many).build().unwrap();
    for seed in 0..32 {
        let (document, sizes) = sample(seed, &mut Rng::with_seed(seed));
        let route = |split: Split| {
            let report =
                split.run(&router, document.as_bytes(), |job| job.route(Packing::default()));
            let files = paths.each_ref().map(|path| std::fs::read_to_string(path).ok());
            paths.iter().for_each(|path| _ = std::fs::remove_file(path));
            (report.unwrap().to_string(), files)
        };
        let expected = route(Split { source: SOURCES[0], chunk: 1 << 20, threads: 1 });
        for file in expected.1.iter().flatten() {
            roxmltree::Document::parse(file).unwrap();
        }
        for (source, chunk) in SOURCES.into_iter().flat_map(|from| sizes.map(|size| (from, size))) {
            let split = Split { source, chunk, threads: 3 };
            assert!(route(split) == expected, "seed {seed}, {split:?}");
        }
    }
}
