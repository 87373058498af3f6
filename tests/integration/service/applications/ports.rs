//! Locations, maps, batches, groups, addresses and windows.

use super::{application, contents, once, orders};
use crate::commands::sandbox::{ORDERS, stylesheet};

#[test]
fn locations_inherit_their_ports_keys_and_override_them() {
    let dir = application(
        r#"[receive.orders]
        from = ["a/*.xml", "b/*.xml"]
        settle = "0s"
        records = "//Order"
        fields = { id = "@id" }
        location.old = { from = "old/*.xml", records = "//PO" }
        location.raw = { from = "raw/*", pipeline = "pass-through" }
        location.off = { from = "off/*.xml", enabled = false }

        [send.cut]
        filter = "exists id"
        to = "out/{BTS.ReceiveLocationName}-{id}.xml"

        [send.raw]
        filter = "BTS.ReceiveLocationName == 'raw'"
        to = "kept/%SourceFileName%""#,
    );
    for (name, id) in [("a", 1), ("b", 2), ("off", 3)] {
        dir.write(&format!("{name}/x.xml"), format!("<B><Order id='{id}'/></B>"));
    }
    dir.write("old/x.xml", "<B><PO id='4'/></B>");
    dir.write("raw/x.bin", "<not xml");
    once(&dir).exits(0).closes("4 received, 4 delivered");
    assert_eq!(dir.list("out"), ["old-4.xml", "orders.1-1.xml", "orders.2-2.xml"]);
    assert_eq!(
        (dir.read("kept/x.bin"), dir.list("off")),
        ("<not xml".into(), vec!["x.xml".into()])
    );
}

#[test]
fn paths_start_at_the_file_whatever_its_folder_is_called() {
    let dir = application("");
    let toml = "receive.a = { from = 'in/*', settle = '0s' }\nsend.b = { filter = 'true', to = 'out/{n}.xml' }";
    dir.write("x [1] {y}/app.toml", toml);
    dir.write("x [1] {y}/in/a.xml", "<a/>");
    dir.run("run 'x [1] {y}/app.toml' --once").exits(0);
    assert_eq!(dir.list("x [1] {y}"), ["app.toml", "in", "out", "state"]);
    assert_eq!(dir.read("x [1] {y}/out/1.xml"), "<a/>");
}

#[test]
fn records_have_their_type_without_a_schema() {
    let dir = application(
        r#"receive.a = { from = "in/*", settle = "0s", records = "/*/*", where = "BTS.MessageType != 'Skip'" }
        send.one = { filter = "BTS.MessageType == 'urn:x#Order'", to = "out/qualified.xml" }
        send.two = { filter = "BTS.MessageType == 'Order'", to = "out/bare.xml" }"#,
    );
    dir.write("in/a.xml", "<B><p:Order xmlns:p='urn:x' id='1'/><Skip/><Order id='2'/></B>");
    once(&dir).exits(0);
    assert_eq!((dir.ids("out/qualified.xml"), dir.ids("out/bare.xml")), ("1".into(), "2".into()));
}

#[test]
fn maps_are_chosen_by_type_on_the_way_in_and_out() {
    let dir = application(
        r#"[receive.a]
        from = "in/*"
        settle = "0s"
        schema = "CORPUS/schemas/shipping"
        allow-unrecognized = true
        map = { "urn:old#Box" = "parcel.xsl", "urn:example:parcels#Parcel" = "never.xsl" }
        location.raw = { from = "raw/*", pipeline = "pass-through" }

        [send.heavy]
        filter = "Weight > 20"
        map = { "urn:example:parcels#Parcel" = "label.xsl" }
        param = { carrier = "Post" }
        to = "heavy/{ParcelId}.txt"

        [send.other]
        filter = "not exists Weight"
        map = { Unrelated = "never.xsl" }
        to = "other/{n}""#,
    );
    let parcel = "<xsl:template match='/*'><Parcel xmlns='urn:example:parcels' id='{@id}'>\
                  <Weight><xsl:value-of select='@kg'/></Weight></Parcel></xsl:template>";
    let label = "<xsl:output method='text'/><xsl:param name='carrier'/><xsl:param name='Weight'/>\
                 <xsl:template match='/'><xsl:value-of select='concat($carrier, $Weight)'/></xsl:template>";
    dir.write("parcel.xsl", stylesheet(parcel));
    dir.write("label.xsl", stylesheet(label));
    dir.write("never.xsl", stylesheet("<xsl:template match='/'><Never/></xsl:template>"));
    dir.write("in/a.xml", "<Box xmlns='urn:old' id='7' kg='31'/>");
    dir.write("in/b.xml", "<Note/>");
    dir.write("raw/c.xml", "<Box xmlns='urn:old' id='8' kg='42'/>");
    dir.write("raw/d.txt", "plain");
    once(&dir).exits(0);
    assert_eq!(
        (dir.read("heavy/7.txt"), dir.read("heavy/8.txt")),
        ("Post31".into(), "Post42".into())
    );
    assert_eq!(contents(&dir, "other"), ["<Note/>", "plain"]);
}

#[test]
fn a_parameter_does_not_outlast_its_message() {
    let dir = orders("[send.a]\nfilter = 'true'\nmap = 'map.xsl'\nto = 'out/{id}'\nordered = true")
        .and_map(
            "<xsl:output method='text'/><xsl:param name='country' select='\"none\"'/>\
         <xsl:template match='/'><xsl:value-of select='$country'/></xsl:template>",
        );
    once(&dir).exits(0);
    assert_eq!(["3", "4"].map(|id| dir.read(&format!("out/{id}"))), ["US", "none"]);
}

#[test]
fn batches_keep_their_envelope_and_are_numbered_in_each_series() {
    let send = "[send.a]\nfilter = 'exists country'\nto = 'out/{country}-{n}.xml'\nbatch = 2\n\
                [send.b]\nfilter = 'true'\nto = 'all/{file}-{n}.xml'\nbatch = 3";
    let dir = orders(send);
    once(&dir).exits(0).closes("1 received, 7 delivered");
    assert_eq!(dir.list("out"), ["DE-1.xml", "US-1.xml"]);
    assert!(
        dir.xml("out/US-1.xml").starts_with("<Orders><Header><Sender>ACME</Sender></Header><Order")
    );
    assert_eq!(
        ["out/US-1.xml", "all/day-1.xml", "all/day-2.xml"].map(|it| dir.ids(it)),
        ["1 3", "1 2 3", "4"]
    );

    let dir = orders(&format!("no-header = true\n{send}"));
    once(&dir).exits(0);
    assert!(dir.xml("out/US-1.xml").starts_with("<Orders><Order"));
}

#[test]
fn an_envelope_gathers_the_results_of_a_map() {
    let dir = orders(
        "[send.a]\nfilter = 'true'\nto = 'out/{n}.xml'\nmap = 'map.xsl'\nbatch = 9\n\
         envelope = 'Invoices'\nenvelope-namespace = 'urn:x'",
    )
    .and_map("<xsl:output encoding='UTF-16'/><xsl:template match='/*'><Invoice id='{@id}'/></xsl:template>");
    once(&dir).exits(0);
    let text = dir.read("out/1.xml");
    let document = roxmltree::Document::parse(&text).unwrap();
    assert!(document.root_element().has_tag_name(("urn:x", "Invoices")));
    assert_eq!(document.root_element().first_element_child().unwrap().tag_name().namespace(), None);
    assert_eq!(dir.ids("out/1.xml"), "1 2 3 4");
}

#[test]
fn a_port_that_its_group_also_matches_sends_once() {
    let dir = orders(
        r#"[send.own]
        filter = "country == 'US'"
        to = "own/{id}-{n}.xml"
        [send.member]
        to = "member/{id}.xml"
        [group.large]
        filter = "total > 20000 or total < 6"
        ports = ["own", "member"]"#,
    );
    once(&dir).exits(0);
    assert_eq!(dir.list("own"), ["1-1.xml", "2-1.xml", "3-1.xml", "4-1.xml"]);
    assert_eq!(dir.list("member"), ["2.xml", "3.xml", "4.xml"]);
}

#[test]
fn a_dynamic_address_stays_under_its_prefix() {
    let dir = application(
        r#"[receive.a]
        from = "in/*"
        settle = "0s"
        records = "//To"
        fields = { BTS.OutboundTransportLocation = "@at", other = "@other" }
        [send.usual]
        filter = "exists BTS.OutboundTransportLocation"
        dynamic = true
        to = "out/"
        [send.named]
        filter = "exists other"
        dynamic = "other"
        to = "out/""#,
    );
    let path = |name: &str| dir.path(name).display().to_string();
    let (inside, other, outside) = (path("out/a/1.xml"), path("out/2.xml"), path("out/../3.xml"));
    dir.write(
        "in/a.xml",
        format!("<B><To at='{inside}'/><To other='{other}'/><To at='{outside}'/></B>"),
    );
    once(&dir).exits(3).closes("1 received, 2 delivered, 1 suspended");
    assert!(dir.path("out/a/1.xml").exists() && dir.path("out/2.xml").exists());
    assert!(!dir.path("3.xml").exists());
}

/// Two hours that begin `hours` from now.
fn window(hours: i64) -> String {
    let at = |hours| {
        (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(hours)).strftime("%H:%M")
    };
    format!("window = '{}-{} UTC'\n", at(hours), at(hours + 2))
}

#[test]
fn nothing_moves_outside_a_window() {
    let toml = |receive, send| {
        format!(
            "{}{}[send.a]\nfilter = 'true'\nto = 'out/{{id}}'\n{}",
            super::RECEIVE,
            window(receive),
            window(send)
        )
    };
    let dir = application(&toml(6, -1));
    dir.write("in/a.xml", ORDERS);
    once(&dir).exits(0).closes("0 received, 0 delivered");
    dir.write("app.toml", toml(-1, 6));
    once(&dir).exits(0).closes("1 received, 0 delivered, 4 waiting");
    dir.write("app.toml", toml(6, -1));
    once(&dir).exits(0).closes("0 received, 4 delivered");
}

#[test]
fn a_stopped_port_keeps_its_messages_and_a_false_filter_drains_them() {
    let dir = orders(
        "[send.held]\nfilter = 'true'\nto = 'held/{id}'\nstate = 'stopped'\n\
         [send.off]\nfilter = 'true'\nto = 'off/{id}'\nstate = 'unenlisted'",
    );
    once(&dir).exits(0).closes("1 received, 0 delivered, 4 waiting");
    dir.write("app.toml", "properties = ['id']\n[send.held]\nfilter = 'false'\nto = 'held/{id}'");
    once(&dir).exits(0).closes("0 received, 4 delivered");
    assert_eq!((dir.list("held").len(), dir.path("off").exists()), (4, false));
}

#[test]
fn a_key_that_lacks_its_namespace_lets_nothing_pass_unmapped() {
    let dir = application(
        "receive.a = { from = 'in/*', settle = '0s' }
        send.b = { filter = 'true', to = 'out/{n}', map.Order = 'redact.xsl' }",
    );
    let redact = "<xsl:output method='text'/><xsl:template match='/'>redacted</xsl:template>";
    dir.write("redact.xsl", stylesheet(redact));
    dir.write("in/a.xml", "<Order xmlns='urn:shop'>secret</Order>");
    dir.write("in/b.xml", "<Order>secret</Order>");
    dir.write("in/c.xml", "<Note xmlns='urn:shop'/>");
    once(&dir).exits(3).says("`urn:shop#Order`").closes("3 received, 2 delivered, 1 suspended");
    assert_eq!(contents(&dir, "out"), ["<Note xmlns='urn:shop'/>", "redacted"]);
}

#[test]
fn a_btm_for_no_namespace_lets_a_namesake_pass() {
    let dir = application(
        "receive.a = { from = 'in/*', settle = '0s' }
        send.b = { filter = 'true', to = 'out/{n}', map = ['a.btm'] }",
    );
    let schema =
        "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='Order'/></schema>";
    let map = "<mapsource><SrcTree><Reference Location='a.xsd'/></SrcTree>\
               <TrgTree><Reference Location='a.xsd'/></TrgTree><Pages/></mapsource>";
    dir.write("a.xsd", schema);
    dir.write("a.btm", map);
    dir.write("in/a.xml", "<Order xmlns='urn:shop'/>");
    once(&dir).exits(0);
    assert_eq!(contents(&dir, "out"), ["<Order xmlns='urn:shop'/>"]);
}
