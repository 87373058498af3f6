//! Message types, envelopes and promoted properties, from a schema's annotations.

use super::sandbox::{Outcome, Sandbox};

const MANIFEST: &str = include_str!("../../../corpus/schemas/manifest.xml");
const NAMESPACES: &str = "xmlns:m='urn:example:manifests' xmlns='urn:example:parcels'";

/// A sandbox with the shipping schemas in `s`.
fn shipping(input: &str) -> Sandbox {
    let dir = Sandbox::with(input);
    for name in ["Manifests", "Parcels", "Properties"] {
        let schema = std::fs::read(format!("corpus/schemas/shipping/{name}.xsd")).unwrap();
        dir.write(&format!("s/{name}.xsd"), schema);
    }
    dir
}

fn manifest(content: &str) -> Sandbox {
    shipping(&format!("<m:Manifest {NAMESPACES}>\n{content}</m:Manifest>"))
}

fn edit(dir: &Sandbox, schema: &str, from: &str, to: &str) {
    let (name, text) = (format!("s/{schema}.xsd"), dir.read(&format!("s/{schema}.xsd")));
    assert!(text.contains(from), "{from}");
    dir.write(&name, text.replacen(from, to, 1));
}

fn extract(dir: &Sandbox, options: &str) -> Outcome {
    dir.run(&format!("extract in.xml --schema s {options}"))
}

/// One property of each record that passes, with `-` for a null.
#[track_caller]
fn column(dir: &Sandbox, name: &str, options: &str) -> String {
    let value = |line: &str| {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        row.get(name).expect(name).as_str().unwrap_or("-").to_owned()
    };
    extract(dir, options).exits(0).stdout.lines().map(value).collect::<Vec<_>>().join(" ")
}

#[test]
fn nested_envelopes_are_unwrapped_and_the_innermost_value_wins() {
    extract(&shipping(MANIFEST), "--format csv").exits(0).prints(
        "BTS.MessageType,Depot,Service,ParcelId,Weight,Fragile,Due,To.City,Pickup\n\
         urn:example:parcels#Parcel,Leeds,,1,2.5,false,2025-03-01T09:00:00+01:00,York,\n\
         urn:example:parcels#Parcel,Hull,air,2,31,1,,Bath,\n\
         urn:example:parcels#Parcel,Leeds,ground,3,100.0,false,2025-03-01T08:30:00Z,York,\n\
         urn:example:parcels#Letter,Leeds,post,4,,,,,10:00:00+02:00\n\
         urn:example:parcels#Letter,Derby,express,5,,,,,09:00:00Z\n\
         urn:example:parcels#Letter,Leeds,post,6,,,,,\n",
    );
}

#[test]
fn a_nil_promotes_nothing_and_an_empty_node_its_default() {
    let dir = manifest(
        "<m:Depot>Leeds</m:Depot><m:Items xmlns:i='http://www.w3.org/2001/XMLSchema-instance'>\
         <Parcel><Depot i:nil='true'/></Parcel><Parcel><Depot/></Parcel>\
         <Letter><Service></Service></Letter><Letter><Service><!-- none --></Service></Letter></m:Items>",
    );
    assert_eq!(column(&dir, "Depot", ""), "Leeds  Leeds Leeds");
    assert_eq!(column(&dir, "Service", ""), "- - post post");
}

#[test]
fn an_empty_body_has_no_records() {
    extract(&manifest("<m:Items/>"), "").exits(0).prints("").says("no envelope has a document");
}

#[test]
fn an_envelopes_field_after_its_body_is_an_error_where_a_record_needed_it() {
    let late = "<m:Items><Letter id='1'/></m:Items>\n<m:Depot>Leeds</m:Depot>";
    extract(&manifest(late), "").exits(1).says("in.xml:3:1:").says("`Depot` needs this");
    assert_eq!(column(&manifest(late), "Depot", "--field Depot=@id"), "1");
    let hidden = late.replace(
        "<Letter id='1'/>",
        "<m:Manifest><m:Depot>Hull</m:Depot><m:Items><Letter/></m:Items></m:Manifest>",
    );
    assert_eq!(column(&manifest(&hidden), "Depot", ""), "Hull");
}

#[test]
fn filters_compare_by_the_propertys_type() {
    let dir = shipping(MANIFEST);
    for (filter, ids) in [
        ("Weight > \"9\"", "2 3"),
        ("Weight in (100, \"2.50\")", "1 3"),
        ("Fragile == \"True\"", "2"),
        ("Fragile == 0", "1 3"),
        ("Due < \"2025-03-01T08:15:00Z\"", "1"),
        ("Pickup < \"08:30:00Z\"", "4"),
        ("ParcelId == 2 or 3.0 == ParcelId", "2"),
        ("To.City == \"York\" and Properties.Depot == \"Leeds\"", "1 3"),
        ("BTS.MessageType == \"urn:example:parcels#Letter\"", "4 5 6"),
    ] {
        assert_eq!(column(&dir, "ParcelId", &format!("--where '{filter}'")), ids, "{filter}");
    }
    extract(&dir, "--where 'Weight > \"heavy\"'").exits(2).says("expected a number");
    extract(&dir, "--where 'ParcelId > 2'").exits(2).says("the property is a string");
}

#[test]
fn only_promoted_properties_route() {
    let dir = shipping(MANIFEST);
    let route = "route in.xml --schema s --to york.xml 'To.City == \"York\"' --else rest.xml";
    dir.run(route).exits(2).says("is a distinguished field").says("--field 'To.City=To/City'");
    dir.run(&format!("{route} --field To.City=To/City")).exits(0);
    assert_eq!((dir.ids("york.xml"), dir.ids("rest.xml")), ("1 3".into(), "2 4 5 6".into()));
    // What is written has the input's envelopes, so it promotes the same again.
    dir.write("in.xml", dir.read("rest.xml"));
    assert_eq!(column(&dir, "Depot", ""), "Hull Leeds Derby Leeds");
}

#[test]
fn any_property_names_files_and_reaches_a_map() {
    let dir = shipping(MANIFEST).and_map(
        "<xsl:output method='text'/><xsl:param name='Depot'/>\
         <xsl:template match='/'><xsl:value-of select='$Depot'/>;</xsl:template>",
    );
    dir.run("split in.xml --schema s --where 'exists To.City' -o out/{To.City}-{ParcelId}.xml")
        .exits(0);
    assert_eq!(dir.list("out"), ["Bath-2.xml", "York-1.xml", "York-3.xml"]);
    dir.run("map map.xsl in.xml --schema s").exits(0).prints("Leeds;Hull;Leeds;Leeds;Derby;Leeds;");
}

#[test]
fn fields_add_to_the_promotions_and_a_records_path_overrides_the_envelopes() {
    let dir = shipping(MANIFEST);
    assert_eq!(column(&dir, "in", "--field in=local-name(..)"), "Items Sack Sack Sack Items Items");
    assert_eq!(
        column(&dir, "last", "--field last=*[last()]"),
        "York Bath York 10:00:00+02:00 09:00:00Z -"
    );
    assert_eq!(column(&dir, "Depot", "--records //Letter"), "Leeds Derby Leeds");
    assert_eq!(column(&dir, "Service", "--records //Sack"), "air");
    assert_eq!(column(&dir, "Depot", "--records /*"), "Leeds");
    assert_eq!(column(&dir, "BTS.MessageType", "--records (//To)[1]"), "urn:example:parcels#To");
}

#[test]
fn an_unknown_type_is_its_records_error() {
    let dir = manifest("<m:Items><Letter id='1'/>\n<Parcel xmlns='urn:old' id='2'/></m:Items>");
    extract(&dir, "--where 'Weight > 1'")
        .exits(1)
        .says("in.xml:3:1: record 2: its message type, `urn:old#Parcel`, is unknown")
        .says("the nearest is `urn:example:parcels#Parcel`")
        .says("`urn:example:manifests#Sack`");
    assert_eq!(extract(&dir, "--reject bad").exits(3).stdout.lines().count(), 1);
    assert_eq!(dir.ids("bad/in-2.xml"), "2");
}

#[test]
fn a_root_reference_limits_the_roots() {
    let dir = shipping(MANIFEST);
    edit(&dir, "Parcels", "<b:imports>", "<b:schemaInfo root_reference='Parcel'/><b:imports>");
    extract(&dir, "").exits(1).says("record 4").says("has another root_reference");
    edit(&dir, "Parcels", "reference='Parcel'", "reference='Packet'");
    extract(&dir, "").exits(2).says("Parcels.xsd:6:").says("`Packet` is no global element");
}

#[test]
fn two_schemas_for_a_type_are_both_named() {
    let dir = shipping(MANIFEST);
    dir.write("s/Copy.xsd", dir.read("s/Parcels.xsd") + "<!-- again -->");
    extract(&dir, "--reject bad").exits(2).says("Copy.xsd and ").says("Parcels.xsd declare");
}

#[test]
fn names_are_qualified_only_on_a_clash() {
    let dir = shipping(MANIFEST);
    let other = |name| dir.read(name).replace("urn:example:properties", "urn:example:other");
    dir.write("s/Other.xsd", other("s/Properties.xsd"));
    dir.write("s/Manifests.xsd", other("s/Manifests.xsd").replace("Properties.xsd", "Other.xsd"));
    assert_eq!(column(&dir, "Other.Depot", ""), "Leeds Leeds Leeds Leeds Derby Leeds");
    assert_eq!(column(&dir, "Properties.Depot", "--where 'Weight > 0'"), "- Hull -");
    extract(&dir, "--where 'exists Depot'").exits(2).says("`Other.Depot` or `Properties.Depot`");
}

#[test]
fn a_node_that_is_both_promoted_and_distinguished_routes() {
    let dir = shipping(MANIFEST);
    let schema = dir.read("s/Parcels.xsd");
    let promoted = schema.lines().find(|line| line.contains("p:Weight")).unwrap();
    let both = promoted.replace("name=\"p:Weight\"", "distinguished='true'");
    edit(&dir, "Parcels", "<b:properties>", &format!("<b:properties>{both}"));
    dir.run("route in.xml --schema s --to out.xml 'Weight > 50' --drop-unmatched").exits(0);
    assert_eq!(dir.ids("out.xml"), "3");
}

#[test]
fn system_properties_are_built_in() {
    let dir = shipping(MANIFEST);
    let import = "<b:imports><b:namespace prefix='s' location='BTS.bts_system_properties' \
                  uri='http://schemas.microsoft.com/BizTalk/2003/system-properties'/>";
    edit(&dir, "Parcels", "<b:imports>", import);
    edit(&dir, "Parcels", "p:ParcelId", "s:InterchangeSequenceNumber");
    edit(&dir, "Parcels", "p:Weight", "s:MessageType");
    let options = "--where 'BTS.InterchangeSequenceNumber == \"2.0\"'";
    assert_eq!(column(&dir, "BTS.MessageType", options), "urn:example:parcels#Parcel");
    edit(&dir, "Parcels", "s:MessageType", "s:MesageType");
    extract(&dir, "").exits(2).says("BTS has no property").says("did you mean `MessageType`");
}

#[test]
fn a_broken_annotation_is_refused_with_its_line() {
    for (schema, from, to, line, message) in [
        ("Parcels", "p:Weight", "p:Mass", 16, "Properties.xsd has no property `Mass`"),
        ("Parcels", "p:Weight", "q:Weight", 16, "is not bound"),
        ("Parcels", "name=\"p:Weight\"", "", 16, "needs a name"),
        ("Parcels", "Weight\" xpath=\"/", "Weight\" xpath=\"//", 16, "must start with a step"),
        ("Parcels", "='Weight' and", "='Weight' and and", 16, "expected"),
        ("Manifests", "local-name()='Manifest'", "local-name()='Old'", 15, "not start at its root"),
    ] {
        let dir = shipping(MANIFEST);
        edit(&dir, schema, from, to);
        extract(&dir, "").exits(2).says(&format!("{schema}.xsd:{line}:")).says(message);
    }
    let dir = shipping(MANIFEST);
    std::fs::remove_file(dir.path("s/Properties.xsd")).unwrap();
    extract(&dir, "")
        .exits(2)
        .says("was not found")
        .says("`urn:example:properties`, with --schema");
}
