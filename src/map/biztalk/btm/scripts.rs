//! What a Scripting functoid holds.

use super::element::Element;

pub(super) enum Script {
    CSharp {
        text: String,
        methods: Vec<Method>,
    },
    Assembly {
        class: String,
        function: String,
    },
    Xslt(String),
    /// Without a name, it holds other declarations, such as keys.
    Template {
        text: String,
        name: Option<String>,
        parameters: Vec<String>,
    },
}

pub(super) struct Method {
    pub name: String,
    /// The types of its parameters.
    pub types: Vec<String>,
    /// Without one, it calls the method of another functoid.
    pub has_body: bool,
    pub is_public: bool,
}

const KINDS: [&str; 6] =
    ["CSharp", "ExternalAssembly", "VbNet", "JScript", "XsltCallTemplate", "Xslt"];

/// The functoid's script of the first kind that the map enables.
pub(super) fn choose(map: &Element, functoid: &Element) -> Result<Option<Script>, String> {
    let kinds: Vec<&str> = match map.first("ScriptTypePrecedence") {
        Some(order) if !order.children.is_empty() => {
            let enabled = order.children.iter().filter(|it| it.flag("Enabled") != Some(false));
            enabled.map(|it| &*it.name).collect()
        }
        _ => KINDS.into(),
    };
    let mut scripts = functoid.all("ScripterCode/Script");
    scripts.retain(|it| !it.text.trim().is_empty() || !it.value("Function").is_empty());
    let of_kind =
        |kind: &&'_ str| scripts.iter().find(|it| it.value("Language").eq_ignore_ascii_case(kind));
    let Some(script) = kinds.iter().find_map(of_kind) else { return Ok(None) };
    let (text, own) = (script.text.clone(), |name| script.value(name).to_owned());
    Ok(Some(match &*script.value("Language").to_ascii_lowercase() {
        "csharp" => Script::CSharp { methods: methods(&text), text },
        "externalassembly" => Script::Assembly { class: own("Class"), function: own("Function") },
        "xslt" => Script::Xslt(text),
        "xsltcalltemplate" => template(text),
        "vbnet" => return Err("inline Visual Basic is not supported; write it in C#".into()),
        _ => return Err(format!("inline {} is not supported; write it in C#", own("Language"))),
    }))
}

pub(super) fn without_comments(xslt: &str) -> String {
    let mut pieces = xslt.split("<!--");
    let first = pieces.next();
    first.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once("-->")?.1))).collect()
}

fn template(text: String) -> Script {
    let name_in = |tag: &str| {
        let value = tag.match_indices("name").find_map(|(at, _)| {
            tag[at + 4..]
                .trim_start()
                .strip_prefix('=')
                .filter(|_| tag[..at].ends_with(char::is_whitespace))
        });
        value?.split(['"', '\'']).nth(1).map(str::to_owned)
    };
    let plain = without_comments(&text);
    let tags = plain.split('<').skip_while(|tag| !tag.starts_with("xsl:template"));
    let mut tags = tags.take_while(|tag| !tag.starts_with("/xsl:template"));
    let name = tags.next().and_then(name_in);
    let parameters = tags.filter(|tag| tag.starts_with("xsl:param")).filter_map(name_in).collect();
    Script::Template { text, name, parameters }
}

/// C# without its comments, its literals and what is inside braces.
fn outline(text: &str) -> String {
    let (mut outline, mut depth, mut rest) = (String::new(), 0usize, text);
    while let Some(c) = rest.chars().next() {
        let past = |start: usize, end: &str| rest[start..].split_once(end).map_or("", |it| it.1);
        rest = match c {
            '/' if rest.starts_with("//") => past(2, "\n"),
            '/' if rest.starts_with("/*") => past(2, "*/"),
            '@' if rest.starts_with("@\"") => {
                let mut after = past(2, "\"");
                while let Some(more) = after.strip_prefix('"') {
                    after = more.split_once('"').map_or("", |it| it.1);
                }
                after
            }
            '"' | '\'' => {
                let mut chars = rest[1..].chars();
                while let Some(own) = chars.next().filter(|own| *own != c) {
                    if own == '\\' {
                        chars.next();
                    }
                }
                chars.as_str()
            }
            _ => {
                outline.extend((depth == 0).then_some(c));
                depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
                &rest[c.len_utf8()..]
            }
        };
    }
    outline
}

fn methods(text: &str) -> Vec<Method> {
    let method = |member: &str| {
        let (head, rest) = member.split_once('(').filter(|(head, _)| !head.contains('='))?;
        let list = rest.split(')').next()?.split(',');
        let types = list
            .filter_map(|it| Some(it.trim().rsplit_once(char::is_whitespace)?.0.trim().to_owned()));
        Some(Method {
            name: head.split_whitespace().last()?.to_owned(),
            types: types.collect(),
            has_body: member.ends_with('{') || rest.contains("=>"),
            is_public: head.split_whitespace().any(|word| word == "public"),
        })
    };
    outline(text).split_inclusive([';', '{']).filter_map(method).collect()
}
