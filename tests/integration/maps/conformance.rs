//! Xalan's XSLT 1.0 conformance suite. `XSLUICE_XSLT_SUITE` names the unpacked folder, with
//! `cases.tsv`, and `XSLUICE_SUITES` the folder with its judge, `same_xml.py`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use xsluice::{Input, Map};

/// Prints the id and the first difference of each result that is not the expected one.
const JUDGE: &str = "
import pathlib, sys
sys.path.insert(0, sys.argv[1])
from same_xml import difference
for line in open('cases.tsv').readlines()[1:]:
    id, _, _, expected, method, _ = line.split('\\t')
    result = pathlib.Path(sys.argv[2], id)
    try:
        found = result.exists() and difference(open(expected, 'rb').read(), result.read_bytes(), method)
    except Exception as error:
        found = error
    if found:
        print(id, ascii(found))
";

#[test]
#[ignore = "needs the suite"]
fn only_the_listed_cases_differ_and_every_plan_agrees() {
    let folder = |name| PathBuf::from(std::env::var_os(name).expect(name));
    let (suite, results) = (folder("XSLUICE_XSLT_SUITE"), tempfile::tempdir().unwrap());
    let (cases, mut failures) =
        (fs::read_to_string(suite.join("cases.tsv")).unwrap(), BTreeMap::new());
    for case in cases.lines().skip(1) {
        let [id, stylesheet, input, ..] = case.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let map = Map::from_file(suite.join(stylesheet)).map_err(|error| error.to_string());
        match map.and_then(|map| super::map_every_way(id, &map, || Input::file(suite.join(input))))
        {
            Ok(result) => fs::write(results.path().join(id), result).unwrap(),
            Err(error) => _ = failures.insert(id, error),
        }
    }
    let mut judge = Command::new("python3");
    judge
        .args(["-B", "-c", JUDGE])
        .arg(folder("XSLUICE_SUITES"))
        .arg(results.path())
        .current_dir(&suite);
    let judged = judge.output().unwrap();
    assert!(judged.status.success(), "{}", String::from_utf8_lossy(&judged.stderr));
    let differences = String::from_utf8(judged.stdout).unwrap();
    failures.extend(
        differences
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, how)| (id, how.into())),
    );

    crate::known::expect_only(
        include_str!("known_differences.tsv"),
        failures,
        cases.lines().count() - 1,
    );
}
