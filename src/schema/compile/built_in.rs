//! Declarations that a schema may refer to without a file for them.

use crate::scan::XML_URI;
use crate::uris::{XSD, XSI};

const OF_XML: &str = r#"
<attribute name="lang"><simpleType><union memberTypes="language">
  <simpleType><restriction base="string"><enumeration value=""/></restriction></simpleType>
</union></simpleType></attribute>
<attribute name="space"><simpleType><restriction base="NCName">
  <enumeration value="default"/><enumeration value="preserve"/>
</restriction></simpleType></attribute>
<attribute name="base" type="anyURI"/>
<attribute name="id" type="ID"/>
<attributeGroup name="specialAttrs">
  <attribute ref="xml:base"/><attribute ref="xml:lang"/>
  <attribute ref="xml:space"/><attribute ref="xml:id"/>
</attributeGroup>"#;

const OF_XSI: &str = r#"
<attribute name="type" type="QName"/>
<attribute name="nil" type="boolean"/>
<attribute name="schemaLocation"><simpleType><list itemType="anyURI"/></simpleType></attribute>
<attribute name="noNamespaceSchemaLocation" type="anyURI"/>"#;

/// A .NET `DataSet` carries its own schema.
const OF_XSD: &str = r#"
<element name="schema"><complexType>
  <sequence><any processContents="skip" minOccurs="0" maxOccurs="unbounded"/></sequence>
  <anyAttribute processContents="skip"/>
</complexType></element>"#;

pub(super) const NAMESPACES: [(&str, &str); 3] = [(XML_URI, OF_XML), (XSI, OF_XSI), (XSD, OF_XSD)];

pub(super) fn document(uri: &str, declarations: &str) -> String {
    format!(r#"<schema xmlns="{XSD}" targetNamespace="{uri}">{declarations}</schema>"#)
}
