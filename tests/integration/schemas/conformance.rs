//! The W3C XML Schema suite. `XSLUICE_XSD_SUITE` names the unpacked folder, with `cases.tsv`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use xsluice::{Input, Schema};

#[test]
#[ignore = "needs the suite"]
fn only_the_listed_cases_get_another_verdict() {
    let suite = PathBuf::from(std::env::var_os("XSLUICE_XSD_SUITE").expect("XSLUICE_XSD_SUITE"));
    let (cases, mut failures) =
        (std::fs::read_to_string(suite.join("cases.tsv")).unwrap(), BTreeMap::new());
    for case in cases.lines().skip(1) {
        let [id, schemas, instance, verdict, ..] = case.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let faults = Schema::from_files(schemas.split(' ').map(|schema| suite.join(schema)))
            .map(|schema| super::faults_every_way(&schema, || Input::file(suite.join(instance))));
        match (faults, verdict) {
            (Err(error), _) => _ = failures.insert(id, format!("the schema is refused: {error}")),
            (Ok(faults), "valid") if !faults.is_empty() => {
                _ = failures.insert(id, faults[0].clone())
            }
            (Ok(faults), "invalid") if faults.is_empty() => {
                _ = failures.insert(id, format!("{instance} is accepted"))
            }
            _ => {}
        }
    }
    crate::known::expect_only(
        include_str!("known_differences.tsv"),
        failures,
        cases.lines().count() - 1,
    );
}
