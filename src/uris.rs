//! The namespaces that several modules know. That of `xml:` is the scanner's `XML_URI`.

pub(crate) const XMLNS: &str = "http://www.w3.org/2000/xmlns/";
pub(crate) const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
#[cfg(any(feature = "map", feature = "schema"))]
pub(crate) const XSD: &str = "http://www.w3.org/2001/XMLSchema";
/// That of the annotations in BizTalk's schemas. Those of its maps begin with it.
#[cfg(feature = "schema")]
pub(crate) const BIZTALK: &str = "http://schemas.microsoft.com/BizTalk/2003";
