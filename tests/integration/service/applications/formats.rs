//! The components that pipelines can name.

use super::{application, contents, once, orders};

#[test]
fn flat_files_come_in_and_go_out() {
    let dir = application(
        r#"[receive.stock]
        from = "in/*"
        settle = "0s"
        schema = "CORPUS/schemas/stock/item.xsd"
        header = "CORPUS/schemas/stock/header.xsd"
        encoding = "windows-1252"
        fields = { sku = "Item/Sku", count = "Item/Count" }

        [send.xml]
        filter = "count < 5"
        to = "low/{Line.Depot}-{sku}.xml"

        [send.flat]
        filter = "count >= 5"
        to = "out/{n}.txt"
        batch = 10
        [send.flat.assemble]
        component = "flat"
        schema = "CORPUS/schemas/stock/item.xsd"
        header = "CORPUS/schemas/stock/header.xsd"
        encoding = "UTF-8""#,
    );
    dir.write("in/a.txt", b"DEPOT,Leeds\nA\xE9,7\nB2,1\nC3,9\n");
    once(&dir).exits(0);
    assert!(dir.read("low/Leeds-B2.xml").contains("<Sku>B2</Sku>"));
    assert_eq!(dir.read("out/1.txt"), "DEPOT,Leeds\nAé,7\nC3,9\n");
}

#[test]
fn the_first_disassembler_that_knows_a_message_gets_it() {
    let dir = application(
        r#"[receive.a]
        from = "in/*"
        settle = "0s"
        disassemble = [
          { component = "xml", records = "//Order", fields.id = "@id" },
          { component = "flat", schema = "CORPUS/schemas/stock/item.xsd", fields.id = "Item/Sku" },
        ]
        [send.b]
        filter = "exists id"
        to = "out/{id}""#,
    );
    dir.write("in/a", "<B><Order id='1'/></B>");
    dir.write("in/b", "A1,7\n");
    once(&dir).exits(0);
    assert_eq!(dir.list("out"), ["1", "A1"]);
}

#[test]
fn json_comes_in_and_goes_out() {
    let dir = application(
        r#"[receive.a]
        from = "in/*"
        settle = "0s"
        decode = ["decompress", { component = "json", root = "Order", lines = true }]
        fields = { total = "Total" }
        [send.b]
        filter = "BTS.MessageType == 'Order' and total > 0"
        encode = { component = "json", no-outer-object = true }
        to = "out/{n}.json""#,
    );
    dir.write("in/a.jsonl", "{\"Total\": 5}\n{\"Total\": 7}\n");
    once(&dir).exits(0);
    assert_eq!(contents(&dir, "out"), [r#"{"Total":"5"}"#, r#"{"Total":"7"}"#]);
}

#[test]
fn what_one_port_encodes_another_decodes() {
    for (encode, decode) in [
        ("'gzip'", "'decompress'"),
        ("['zstd', 'xz', 'bzip2']", "'decompress'"),
        ("{ component = 'zip', entry = 'a.xml' }", "{ component = 'decompress', only = '*.xml' }"),
        ("[{ component = 'mime', related = true }, 'gzip']", "['gzip', 'mime']"),
    ] {
        let dir =
            orders(&format!("[send.a]\nfilter = 'true'\nto = 'mid/{{id}}'\nencode = {encode}"));
        once(&dir).exits(0);
        assert!(!std::fs::read(dir.path("mid/1")).unwrap().starts_with(b"<"));
        let receive = format!("[receive.b]\nfrom = 'mid/*'\nsettle = '0s'\ndecode = {decode}\n");
        dir.write(
            "app.toml",
            receive + "fields.id = '@id'\n[send.c]\nfilter = 'true'\nto = 'out/{id}'",
        );
        once(&dir).exits(0);
        assert_eq!(dir.ids("out/3"), "3", "{encode}");
    }
}

#[test]
fn an_assembler_puts_a_batch_in_a_schemas_envelope() {
    let dir = application(
        r#"[receive.a]
        from = "in/*"
        settle = "0s"
        schema = "CORPUS/schemas/shipping"
        validate = true
        [send.b]
        filter = "Depot == 'Hull'"
        to = "out/{n}.xml"
        batch = 5
        [send.b.assemble]
        component = "xml"
        schema = "CORPUS/schemas/shipping"
        envelope = "Manifest"
        declaration = false
        byte-order-mark = false"#,
    );
    let letters =
        "<Letter xmlns='urn:example:parcels' id='1'/><Letter xmlns='urn:example:parcels' id='2'/>";
    let manifest = format!(
        "<Manifest xmlns='urn:example:manifests'><Depot>Hull</Depot><Items>{letters}</Items></Manifest>"
    );
    dir.write("in/a.xml", manifest);
    once(&dir).exits(0);
    let text = dir.read("out/1.xml");
    assert!(text.starts_with("<ns0:Manifest") && text.contains("<ns0:Depot>Hull<"), "{text}");
    assert_eq!(dir.ids("out/1.xml"), "1 2");
}

#[test]
fn components_set_the_properties_that_filters_name() {
    let dir = orders(
        r#"where = "id == 1"
        decode = [
          { component = "promote", fields.sender = "Header/Sender" },
          { component = "set-property", name = "channel", value = 7 },
        ]
        resolve-party = { component = "party", by = "sender", parties = { ACME = "Acme" } }
        [send.a]
        filter = "BTS.SourcePartyID == 'Acme' and channel == 7"
        pre-assemble = { component = "rename", root = "PO", namespaces = { "" = "urn:x" } }
        pipeline = "xml"
        to = "out/{BTS.SourcePartyID}.xml""#,
    );
    once(&dir).exits(0);
    let text = dir.read("out/Acme.xml");
    assert!(text.starts_with("\u{feff}<?xml") && text.contains("<PO xmlns=\"urn:x\""), "{text}");
}

#[test]
fn a_validator_suspends_what_it_refuses() {
    let dir = application(
        r#"[receive.a]
        from = "in/*"
        settle = "0s"
        records = "/*/*"
        recoverable = true
        validate = { component = "validate", schema = "CORPUS/schemas/shipping" }
        [send.b]
        filter = "true"
        to = "out/{n}""#,
    );
    dir.write("in/a.xml", "<B xmlns='urn:example:parcels'><Letter/><Letter id='2'/></B>");
    once(&dir).exits(3).closes("1 received, 1 delivered, 1 suspended");
    assert_eq!(dir.ids("out/1"), "2");
}
