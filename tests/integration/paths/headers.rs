//! Values from outside the record: ancestors, headers, variables and the caller.

use xsluice::{ErrorKind, Record};

use super::{assert_columns, assert_says, column, records};

const BATCH: &str = r#"<Batch v="2"><Header><Sender>north</Sender></Header>
<Group id="g"><Cur>EUR</Cur><Order n="1"/><Order n="2"/></Group>
<Group id="h"><Order n="3"/></Group><Trailer>3</Trailer></Batch>"#;

#[test]
fn a_field_reaches_ancestors_and_what_precedes_it() {
    let table = [
        ("../@id", "g,g,h"),
        ("../Cur", "EUR,EUR,(null)"),
        ("../../Header/Sender", "north,north,north"),
        ("/Batch/@v", "2,2,2"),
        ("//Sender", "north,north,north"),
        ("name(..)", "Group,Group,Group"),
        ("parent::Other/@id", "(null),(null),(null)"),
        ("../../../../@v", "(null),(null),(null)"),
        ("concat(../@id, @n)", "g1,g2,h3"),
        ("@n | ../Cur", "EUR,EUR,3"),
    ];
    for path in ["//Order", "/Batch/Group/Order"] {
        assert_columns(records(path), BATCH, &table);
    }
}

#[test]
fn a_header_after_its_records_is_an_error() {
    for path in ["../../Trailer", "/Batch/Trailer", "count(../Order)", "/Batch[Header]/@v"] {
        let error = column(records("//Order"), path, BATCH).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch, "{path}");
        assert_says(&error, "the field `f`");
    }
}

#[test]
fn an_ancestors_predicate_must_be_decided_before_its_records() {
    assert_columns(records("//Group[Cur='EUR']/Order"), BATCH, &[("@n", "1,2")]);
    assert_columns(records("//Group[not(Cur)]/Order"), BATCH, &[("@n", "3")]);
    for path in ["/Batch[Trailer]//Order", "/Batch[not(Trailer)]//Order"] {
        let error = column(records(path), "@n", BATCH).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch, "{path}");
    }
}

#[test]
fn record_numbers_count_those_filtered_out() {
    let builder = records("//Order").field("n", "@n").filter("n != 2");
    assert_columns(builder, BATCH, &[("$n", "1,3"), ("concat($file, $n * 2)", "input2,input6")]);
}

#[test]
fn the_caller_names_the_input_and_sets_its_own_properties() {
    let builder = records("//Header").field("file", "$file").property("port");
    let router = builder.route("web", "port == 'http'").otherwise("rest").build().unwrap();
    let mut session = router.session();
    session.set_name("batch.xml");
    for (port, destination) in [(Some("http"), "web"), (None, "rest")] {
        session.set("port", port).unwrap();
        let mut seen = 0;
        let check = |record: Record<'_>| {
            assert_eq!(record.values().collect::<Vec<_>>(), [Some("batch.xml"), port]);
            assert_eq!(record.destinations().collect::<Vec<_>>(), [destination]);
            seen += 1;
            Ok(())
        };
        session.route(BATCH.as_bytes(), check).unwrap();
        assert_eq!(seen, 1);
    }
    assert_says(&session.set("file", None).unwrap_err(), "is a field");
    assert_says(&session.set("prot", None).unwrap_err(), "did you mean `port`");
}
