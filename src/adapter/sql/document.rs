//! A row as a message's body.

use std::borrow::Cow;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Page, Respelling, Value};
use crate::adapter::Settings;
use crate::component::Rename;
use crate::error::{Error, Result};
use crate::scan::{is_char, is_name_char, is_name_start};
use crate::uris::XSI;
use crate::write;

pub(super) enum Shape {
    /// An element for each column, in a root.
    Elements { root: String, namespace: String },
    /// One column's value, as it is.
    Column(String),
}

impl Shape {
    pub fn read(settings: &Settings<'_>) -> Result<Self> {
        let (root, namespace) = (settings.text("element")?, settings.text("namespace")?);
        match settings.text("body")? {
            Some(column) if root.is_none() && namespace.is_none() => Ok(Self::Column(column)),
            Some(_) => {
                let message = "with `body` there is no `element` or `namespace` to write";
                Err(settings.blame("body", Error::usage(message)))
            }
            None => {
                let (root, namespace) =
                    (root.unwrap_or("Row".into()), namespace.unwrap_or_default());
                let check = Rename::new().root(&root).root_namespace(&namespace).check();
                check.map_err(|error| settings.blame("element", error))?;
                Ok(Self::Elements { root, namespace })
            }
        }
    }

    /// One for each row.
    pub fn bodies(&self, page: &Page) -> Result<Vec<Vec<u8>>> {
        let (root, namespace) = match self {
            Self::Elements { root, namespace } => (root, namespace),
            Self::Column(name) => {
                let at = page.position(name, "body")?;
                let body = |row: &Vec<_>| spelled(&row[at], page.columns[at].1).0.into_owned();
                return Ok(page.rows.iter().map(body).collect());
            }
        };
        let mut start = format!("<{root}").into_bytes();
        if !namespace.is_empty() {
            write::declaration(&mut start, b"", namespace.as_bytes());
        }
        write::declaration(&mut start, b"xsi", XSI.as_bytes());
        start.push(b'>');
        let names: Vec<_> = page.columns.iter().map(|(name, _)| element_name(name)).collect();
        let body = |row: &Vec<Value<'_>>| {
            let mut out = start.clone();
            for ((value, name), (_, respelling)) in row.iter().zip(&names).zip(&page.columns) {
                write_element(&mut out, name, value, *respelling);
            }
            ["</", root, ">"].iter().for_each(|part| out.extend(part.as_bytes()));
            out
        };
        Ok(page.rows.iter().map(body).collect())
    }
}

fn write_element(out: &mut Vec<u8>, name: &str, value: &Value<'_>, respelling: Option<Respelling>) {
    out.push(b'<');
    out.extend(name.as_bytes());
    if matches!(value, Value::Null) {
        return out.extend(b" xsi:nil=\"true\"/>");
    }
    let (bytes, is_binary) = spelled(value, respelling);
    if !is_binary && str::from_utf8(&bytes).is_ok_and(|text| text.chars().all(is_char)) {
        out.push(b'>');
        write::text(out, &bytes);
    } else {
        out.extend(if is_binary { ">" } else { " encoding=\"base64\">" }.as_bytes());
        out.extend(STANDARD.encode(bytes).as_bytes());
    }
    ["</", name, ">"].iter().for_each(|part| out.extend(part.as_bytes()));
}

/// A value as XML Schema spells it, or else its bytes and `true` if its type is binary.
pub(super) fn spelled<'a>(
    value: &'a Value<'_>,
    respelling: Option<Respelling>,
) -> (Cow<'a, [u8]>, bool) {
    let owned = |text: String| (text.into_bytes().into(), false);
    match value {
        Value::Null => (Cow::default(), false),
        Value::Integer(number) => owned(number.to_string()),
        Value::Real(number) => owned(number.to_string().replace("inf", "INF")),
        Value::Blob(bytes) => (bytes.into(), true),
        Value::Body(bytes) => ((*bytes).into(), true),
        Value::Text(text) => match respelling.and_then(|own| own(str::from_utf8(text).ok()?)) {
            Some(Value::Text(text)) => (text, false),
            Some(Value::Blob(bytes)) => (bytes.into(), true),
            _ => (Cow::Borrowed(text), false),
        },
    }
}

/// What a name cannot hold becomes `_xHHHH_`, as in SQL/XML.
fn element_name(column: &str) -> String {
    let mut name = String::from(if column.is_empty() { "_" } else { "" });
    for (at, c) in column.char_indices() {
        let fits = if at == 0 { is_name_start(c) } else { is_name_char(c) };
        match fits && c != ':' && !column[at..].starts_with("_x") {
            true => name.push(c),
            false => _ = write!(name, "_x{:04X}_", c as u32),
        }
    }
    name
}
