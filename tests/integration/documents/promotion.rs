//! Schemas' promotions and the caller's properties, in the library.

use xsluice::{Input, Record, Router, RouterBuilder, Schema, Session};

use super::ways::agreed;

pub const MANIFEST: &str = include_str!("../../../corpus/schemas/manifest.xml");

pub fn shipping() -> RouterBuilder {
    Router::builder().schema(Schema::from_files(["corpus/schemas/shipping"]).unwrap())
}

/// A property of the first record, whether it is promoted, and where the record goes.
fn first(session: &mut Session, name: &str) -> String {
    let mut seen = None;
    let describe = |record: Record<'_>| {
        let (value, places) = (record.get(name).unwrap_or("-"), record.destinations());
        let places = places.collect::<String>();
        seen.get_or_insert(format!("{value} {} {places}", record.is_promoted(name)));
        Ok(())
    };
    session.route(MANIFEST.as_bytes(), describe).unwrap();
    seen.unwrap()
}

#[test]
fn every_way_of_reading_promotes_the_same() {
    let start = MANIFEST.find("<Parcel").unwrap();
    let end = MANIFEST.rfind("</m:Items>").unwrap();
    let long = [&MANIFEST[..start], &MANIFEST[start..end].repeat(40), &MANIFEST[end..]].concat();
    for builder in
        [shipping(), shipping().field("up", "../@service"), shipping().records("//*[@id]")]
    {
        let router = builder.build().unwrap();
        agreed(&router, long.as_bytes(), &[1, 97, 700, 4096], "a long manifest");
        let report = router.job([Input::bytes("in", long.as_bytes())]).for_each(|_| Ok(()));
        assert_eq!(report.unwrap().records, 240);
    }
}

#[test]
fn writing_a_property_unpromotes_it() {
    let router = shipping().route("north", "exists Depot").otherwise("rest").build().unwrap();
    let session = &mut router.session();
    assert_eq!(first(session, "Depot"), "Leeds true north");
    assert_eq!(first(session, "To.City"), "York false north");
    session.write("Depot", Some("Leeds")).unwrap();
    assert_eq!(first(session, "Depot"), "Leeds false rest");
    session.write("Depot", None).unwrap();
    assert_eq!(first(session, "Depot"), "- false rest");
    session.set("Depot", Some("Ripon")).unwrap();
    assert_eq!(first(session, "Depot"), "Ripon true north");
    session.unset("Depot").unwrap();
    assert_eq!(first(session, "Depot"), "Leeds true north");

    let job = router.job([Input::bytes("in", MANIFEST.as_bytes())]).write("Depot", Some("x"));
    let check = |record: Record<'_>| {
        assert!(record.destinations().eq(["rest"]));
        Ok(())
    };
    assert_eq!(job.unwrap().for_each(check).unwrap().records, 6);
}

#[test]
fn a_route_cannot_use_a_written_property() {
    let builder = shipping().written_property("note");
    let error = builder.clone().route("a", "exists note").build().err().unwrap();
    assert_eq!(error.message(), "`note` is a written property, and only promoted properties route");
    let session = &mut builder.filter("exists note").build().unwrap().session();
    session.set("note", Some("late")).unwrap();
    assert_eq!(first(session, "note"), "late false ");
}

#[test]
fn a_written_value_must_be_of_its_fields_type() {
    let session = &mut shipping().field("kilos:int", "@id").build().unwrap().session();
    assert!(session.write("kilos", Some("heavy")).unwrap_err().message().contains("an int"));
    session.write("kilos", Some(" 07")).unwrap();
    assert_eq!(first(session, "kilos"), "7 false ");
}
