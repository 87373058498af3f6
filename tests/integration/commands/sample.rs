//! The `sample` command.

use std::collections::HashSet;

use super::sandbox::Sandbox;

/// Orders come before the products that they refer to.
const SHOP: &str = r#"
<element name="Shop"><complexType><sequence>
  <element ref="t:Order" maxOccurs="unbounded"/>
  <element name="Product" maxOccurs="5"><complexType>
    <attribute name="sku" type="t:Sku"/><attribute name="id" type="ID"/>
  </complexType></element>
  </sequence></complexType>
  <key name="sku"><selector xpath="t:Product"/><field xpath="@sku"/></key>
  <key name="number"><selector xpath="t:Order"/><field xpath="t:Number"/></key>
  <keyref name="line" refer="t:sku"><selector xpath=".//t:Line"/><field xpath="."/></keyref>
</element>
<element name="Order"><complexType><sequence>
  <element name="Number" type="int" minOccurs="0"/>
  <element name="Version" type="decimal" fixed="1.0"/>
  <element name="Line" type="string" maxOccurs="3"/>
  <element name="Payment" type="t:Payment"/>
  <element ref="t:Party"/>
  <element name="Part" type="t:Part"/>
  <any namespace="urn:more" processContents="lax"/>
  </sequence><attribute name="first" type="IDREF" use="required"/></complexType></element>
<simpleType name="Sku"><restriction base="string">
  <pattern value="[A-F]+-\d{2}"/><length value="9"/></restriction></simpleType>
<complexType name="Payment" abstract="true"/>
<complexType name="Card"><complexContent><extension base="t:Payment"/></complexContent></complexType>
<element name="Party" abstract="true"/>
<element name="Buyer" substitutionGroup="t:Party"><simpleType><restriction base="date">
  <minExclusive value="1999-12-30"/><maxExclusive value="2000-01-01"/></restriction></simpleType></element>
<complexType name="Part"><choice>
  <element name="Part" type="t:Part" minOccurs="2" maxOccurs="2"/><element name="Leaf" type="QName"/>
</choice></complexType>"#;

fn with_schema(body: &str) -> Sandbox {
    let dir = Sandbox::new();
    dir.write(
        "orders.xsd",
        format!(
            "<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:t='urn:t' \
             targetNamespace='urn:t' elementFormDefault='qualified'>{body}</schema>"
        ),
    );
    dir
}

#[test]
fn every_seed_gives_a_valid_instance_of_its_own() {
    let (dir, mut seen) = (with_schema(SHOP), HashSet::new());
    for seed in 0..10 {
        dir.run(&format!("sample orders.xsd --seed {seed} -o {seed}.xml")).exits(0);
        dir.run(&format!("check {seed}.xml --schema orders.xsd")).exits(0);
        let text = dir.read(&format!("{seed}.xml"));
        dir.run(&format!("sample orders.xsd --seed {seed}")).prints(&text);
        for part in ["<Shop xmlns=", "\n    <Version>1.0<", "xsi:type=\"Card\"", ">1999-12-31<"] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        assert!(seen.insert(text));
    }
}

#[test]
fn a_large_instance_keeps_more_keys_apart_than_are_remembered() {
    let dir = with_schema(SHOP);
    dir.run("sample orders.xsd --size 6MB -o large.xml").exits(0);
    dir.run("check large.xml --schema orders.xsd").exits(0);
    let text = dir.read("large.xml");
    assert!((6_000_000..6_100_000).contains(&text.len()), "{}", text.len());
    assert!(text.matches("<Number>").count() > 10_000);
    dir.run("sample orders.xsd -o large.xml").exits(2).says("--force");
}

#[test]
fn the_root_is_the_one_asked_for_or_biztalks() {
    let dir = with_schema(
        "<annotation><appinfo><b:schemaInfo root_reference='Second' \
         xmlns:b='http://schemas.microsoft.com/BizTalk/2003'/></appinfo></annotation>\
         <element name='First'/><element name='Second'/>",
    );
    assert!(dir.run("sample orders.xsd").stdout.contains("<Second "));
    assert!(dir.run("sample orders.xsd --root urn:t#First").stdout.contains("<First "));
    dir.run("sample orders.xsd --root Frist").exits(2).says("has First, Second").says("`First`");
}

#[test]
fn a_strict_wildcard_holds_the_elements_of_further_schemas() {
    let dir = with_schema(
        "<element name='Batch'><complexType><sequence><any/></sequence></complexType></element>",
    );
    dir.write(
        "car.xsd",
        "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='Car'/></schema>",
    );
    dir.run("sample orders.xsd").exits(2).says("needs an element from a further schema");
    dir.run("sample orders.xsd car.xsd -o out.xml").exits(0);
    dir.run("check out.xml --schema orders.xsd --schema car.xsd").exits(0);
    assert!(dir.read("out.xml").contains("\n  <Car>"));
}

#[test]
fn what_cannot_be_made_is_explained_and_not_written() {
    let holding = |child: &str, constraint: &str| {
        format!(
            "<element name='A'><complexType><sequence>{child}</sequence></complexType>\
             {constraint}</element>"
        )
    };
    let unique = "<unique name='u'><selector xpath='*'/><field xpath='.'/></unique>";
    let odd = "<element name='B'><simpleType><restriction base='int'><pattern value='x'/>\
               </restriction></simpleType></element>";
    for (body, options, why) in [
        (holding("<element ref='t:A'/>", ""), "", "`A` must contain itself"),
        (holding(odd, ""), "", "in `B`, no value was found that meets every facet"),
        (holding("<element name='B'/>", ""), "--size 1MB", "nothing in it can be repeated"),
        (holding("<element name='B' maxOccurs='99'/>", ""), "--size 1MB", "a maxOccurs of 99"),
        (
            holding("<element name='B' type='byte' maxOccurs='unbounded'/>", unique),
            "--size 1MB",
            "too few values to keep `u` unique",
        ),
        (String::new(), "", "declares no global element"),
    ] {
        with_schema(&body)
            .run(&format!("sample orders.xsd {options}"))
            .exits(2)
            .says(why)
            .prints("");
    }
}

#[test]
#[cfg(unix)]
fn the_examples_run() {
    let dir = with_schema(
        "<element name='Order'/><element name='Orders'><complexType><sequence>\
         <element ref='t:Order' maxOccurs='unbounded'/></sequence></complexType></element>",
    );
    let help = dir.run("sample --help").exits(0).stdout;
    dir.shell(help.split_once("Examples:").unwrap().1).exits(0);
}
