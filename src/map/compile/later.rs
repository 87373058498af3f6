//! What XSLT 2.0 and 3.0 added, so that an error can name it.

use std::fmt::Display;

use crate::error::Error;
use crate::uris::XSD;

const ELEMENTS: &str = "accumulator analyze-string assert break character-map context-item \
    document evaluate for-each-group fork function global-context-item import-schema iterate map \
    map-entry merge mode namespace next-iteration next-match on-empty on-non-empty package \
    perform-sort result-document sequence source-document try use-package where-populated";

/// Those that would change the result, or that say that a sequence is expected.
const ATTRIBUTES: &str = "as collation copy-namespaces default-collation default-mode expand-text \
    inherit-namespaces ordinal required select separator start-at static tunnel type \
    use-character-maps use-when validation xpath-default-namespace";

const FUNCTIONS: &str = "abs adjust-date-to-timezone adjust-dateTime-to-timezone analyze-string avg \
    base-uri codepoints-to-string collection compare contains-token current-date current-dateTime \
    current-group current-grouping-key current-time data dateTime day-from-date day-from-dateTime \
    deep-equal distinct-values doc doc-available document-uri empty encode-for-uri ends-with error \
    escape-html-uri exactly-one exists filter fold-left fold-right for-each format-date \
    format-dateTime format-integer format-time head hours-from-dateTime in-scope-prefixes index-of \
    insert-before iri-to-uri json-to-xml local-name-from-QName lower-case matches max min \
    minutes-from-dateTime month-from-date month-from-dateTime namespace-uri-for-prefix nilled \
    node-name normalize-unicode one-or-more parse-json parse-xml path QName regex-group remove \
    replace resolve-QName resolve-uri reverse root round-half-to-even seconds-from-dateTime \
    serialize sort static-base-uri string-join string-to-codepoints subsequence tail tokenize trace \
    unordered unparsed-text unparsed-text-available unparsed-text-lines upper-case xml-to-json \
    year-from-date year-from-dateTime zero-or-one element attribute document-node item";

const OPERATORS: &str =
    "eq ne lt le gt ge is to idiv union intersect except instance treat cast castable";

fn has(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|own| own == name)
}

pub(super) fn is_element(local: &str) -> bool {
    has(ELEMENTS, local)
}

pub(super) fn is_attribute(name: &str) -> bool {
    has(ATTRIBUTES, name)
}

pub(super) fn is_function(uri: &str, local: &str) -> bool {
    uri.is_empty() && has(FUNCTIONS, local)
        || uri == XSD
        || uri.starts_with("http://www.w3.org/2005/xpath-functions")
}

/// The construct of a later XPath that `text` has at `at`, where it stops being XPath 1.0.
pub(super) fn syntax(text: &str, at: usize) -> Option<String> {
    let (before, after) = text.split_at_checked(at)?;
    let is_apart = |c: char| !c.is_alphanumeric() && c != '-';
    let (before, next) = (before.trim_end(), after.split(is_apart).next()?);
    let previous = before.rsplit(is_apart).next()?;
    let around = |end, start| before.ends_with(end) && after.starts_with(start);
    Some(match after.chars().next() {
        _ if next == "then" => "`if … then … else`".into(),
        _ if has(OPERATORS, next) => format!("the operator `{next}`"),
        Some('$') if has("for some every let", previous) => format!("a `{previous}` expression"),
        Some(',') => "a sequence with `,`".into(),
        Some('!') => "the operator `!`".into(),
        _ if around("|", "|") => "the operator `||`".into(),
        _ if around("=", ">") => "the operator `=>`".into(),
        _ if around("<", "<") || around(">", ">") => "a comparison of nodes' order".into(),
        _ if around("(", ")") => "the empty sequence `()`".into(),
        _ if around("(", ":") || after.starts_with("(:") => "a comment in `(: :)`".into(),
        Some('(') if before.trim_end_matches(|c| !is_apart(c) || c == ':').ends_with('/') => {
            "a step that is a function call or is in parentheses".into()
        }
        _ => return None,
    })
}

pub(super) fn refuse(construct: impl Display) -> Error {
    Error::usage(format!("{construct} needs XSLT 2.0 or later, and this is an XSLT 1.0 processor"))
}
