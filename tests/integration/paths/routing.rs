//! Filters, and publish and subscribe.

use xsluice::{ErrorKind, Result, RouterBuilder};

use super::{assert_says, each, records};

fn orders() -> RouterBuilder {
    records("//o").field("total", "@t").field("country", "@c")
}

/// The destinations of each record that goes on, after its number.
fn routed(builder: RouterBuilder, xml: &str) -> Result<Vec<String>> {
    each(&builder.build()?, xml, |record| {
        format!("{}{}", record.number(), record.destinations().collect::<String>())
    })
}

#[test]
fn filters_choose_records() {
    let xml = r#"<r><o t=" 20000.00 " c=" US "/><o t="20000.000000000000000001" c="us"/>
        <o t="" c=""/><o/><o t="-1e1" c="it's"/></r>"#;
    for (filter, expected) in [
        ("total == 20000", "1"),
        ("total > 20000", "2"),
        ("20000 >= total", "15"),
        ("total != 20000", "25"),
        ("not total == 20000", "2345"),
        ("total == '20000'", ""),
        ("total in (-10, 2e4)", "15"),
        ("country == \"US\"", "1"),
        ("country == ''", "3"),
        ("country < 'a'", "13"),
        (r"country == 'it\'s'", "5"),
        ("country not in ('US', 'us')", "345"),
        ("exists total", "1235"),
        ("true", "12345"),
        ("total < 0 or total > 0 and country == 'US'", "15"),
        ("(total < 0 or total > 0) and not country == 'US'", "25"),
    ] {
        assert_eq!(routed(orders().filter(filter), xml).unwrap().concat(), expected, "{filter}");
    }
}

#[test]
fn every_matching_destination_gets_one_copy() {
    let xml = r#"<r><o t="9" c="US"/><o t="1" c="US"/><o t="9" c="DE"/><o t="1"/></r>"#;
    let builder =
        orders().route("L", "total > 5").route("U", "country == 'US'").route("L", "total == 9");
    assert_eq!(routed(builder.clone().otherwise("E"), xml).unwrap(), ["1LU", "2U", "3L", "4E"]);
    assert_eq!(routed(builder.clone().drop_unmatched(), xml).unwrap(), ["1LU", "2U", "3L"]);
    assert_eq!(routed(builder.clone().filter("exists country"), xml).unwrap().len(), 3);

    let error = routed(builder, xml).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Record);
    assert_says(&error, "record 4: no route matches it (total = \"1\", country = null)");
    assert_says(&error, "--else");
}

#[test]
fn a_mistyped_number_is_an_error_only_if_the_outcome_depends_on_it() {
    let xml = r#"<o t="1,5" c="US"/>"#;
    // Past a few routes, they are found through an index.
    for others in [0, 20] {
        let with = |filter| {
            let all =
                (0..others).fold(orders(), |all, n| all.route("X", format!("country == '{n}'")));
            routed(all.route("A", filter).otherwise("E"), xml)
        };
        assert_eq!(with("total == 1 or country == 'US'").unwrap(), ["1A"]);
        assert_eq!(with("total == 1 and country == 'DE'").unwrap(), ["1E"]);
        for filter in ["total == 1", "not total > 1", "total in (1, 2) and country == 'US'"] {
            let error = with(filter).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Record);
            assert_says(&error, "`total` is \"1,5\"");
        }
    }
}
