//! `check --schema` and `--validate`.

use super::samples::section;
use super::sandbox::{Outcome, Sandbox};

/// The orders of the corpus, of which the first has a bad price and the second a bad date.
fn sandbox() -> Sandbox {
    let orders = include_str!("../../../corpus/orders.xml");
    let dir = Sandbox::with(orders.replacen("116.52", "116,52", 1).replacen(
        "2026-05-23",
        "2026-02-30",
        1,
    ));
    dir.write("good.xml", orders);
    dir.write("xsd/batch.xsd", include_str!("../../../corpus/schemas/orders/batch.xsd"));
    dir.write("xsd/orders.xsd", include_str!("../../../corpus/schemas/orders/orders.xsd"));
    dir
}

#[test]
fn check_lists_the_errors_as_text_or_as_json() {
    let dir = sandbox();
    dir.run("check good.xml --schema xsd").exits(0).closes("1 file is valid");
    let price =
        "in.xml:17:11: /Batch/Body/Order/Lines/Line/Price: found \"116,52\", expected a decimal";
    dir.run("check in.xml --schema xsd/batch.xsd")
        .exits(1)
        .says(price)
        .says("2026-02-30")
        .closes("2 errors");
    dir.run("check in.xml good.xml --schema xsd").exits(1).closes("1 of 2 files failed");
    dir.run("check in.xml --schema xsd --max-errors 1")
        .exits(1)
        .closes("1 error; there are more errors than --max-errors 1 shows");

    let output =
        dir.command("check in.xml absent.xml --schema xsd --format jsonl").output().unwrap();
    let lines: Vec<serde_json::Value> = String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!((lines.len(), output.status.code()), (3, Some(2)));
    assert_eq!((&lines[0]["line"], &lines[0]["found"]), (&17.into(), &"\"116,52\"".into()));
    assert_eq!(
        (&lines[1]["path"], lines[2]["path"].is_null()),
        (&"/Batch/Body/Order/Date".into(), true)
    );
}

#[test]
fn invalid_records_stop_the_run_or_are_set_aside() {
    let dir = sandbox();
    let split = "split in.xml --schema xsd --validate --batch 1000 -o out/{n}.xml";
    dir.run(split).exits(1).says("in.xml:17:11: record 1: /Batch/Body/Order/Lines/Line/Price");
    assert!(!dir.path("out").exists());
    dir.run(&format!("{split} --reject bad")).exits(3).says("2 records rejected");
    assert_eq!(dir.list("bad"), ["in-1.reason.txt", "in-1.xml", "in-2.reason.txt", "in-2.xml"]);
    dir.run("check out/1.xml --schema xsd").exits(0);
    dir.run("extract in.xml --schema xsd -o all.csv").exits(0);
    dir.run("extract in.xml --validate").exits(2).says("--schema");
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES and xmllint"]
fn samples_get_the_verdicts_that_xmllint_gives() {
    let (dir, mut verdicts) = (Sandbox::new(), [0; 2]);
    for case in ["promotion", "envelopes", "documents"]
        .iter()
        .flat_map(|name| section(name).read_dir().unwrap())
    {
        let files: Vec<_> = walkdir::WalkDir::new(case.unwrap().path())
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
            .collect();
        let ending = |extension| {
            files.iter().filter(move |path| path.extension().is_some_and(|own| own == extension))
        };
        for (schema, document) in
            ending("xsd").flat_map(|schema| ending("xml").map(move |document| (schema, document)))
        {
            let mut xmllint = dir.program("xmllint");
            let peer = xmllint
                .args(["--noout", "--nonet", "--schema"])
                .args([schema, document])
                .output()
                .expect("xmllint is installed");
            // 5 is a schema that it cannot load, as when a location has a backslash.
            if peer.status.code() != Some(5) {
                let own = dir.command("check --schema").args([schema, document]).output().unwrap();
                Outcome::from(own).exits(i32::from(!peer.status.success()));
                verdicts[usize::from(peer.status.success())] += 1;
            }
        }
    }
    assert!(verdicts.iter().all(|count| *count > 20), "{verdicts:?}");
}
