//! What the html method knows of HTML (XSLT 1.0, section 16.2).

use percent_encoding::percent_encode_byte;

use super::Charset;

/// How an element is written. An element in a namespace has none of these.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Traits(u8);

pub(super) const HTML: u8 = 1;
/// White space around it is not rendered.
pub(super) const BLOCK: u8 = 2;
/// It has no end tag.
pub(super) const VOID: u8 = 4;
/// Its text is not escaped.
pub(super) const SCRIPT: u8 = 8;
/// White space inside it matters.
pub(super) const VERBATIM: u8 = 16;
pub(super) const HEAD: u8 = 32;

impl Traits {
    pub fn of(name: &str) -> Self {
        Self(
            HTML | match lowercase(name, &mut [0; _]) {
                b"head" => BLOCK | HEAD,
                b"script" | b"style" => SCRIPT,
                b"pre" | b"title" => BLOCK | VERBATIM,
                b"base" | b"col" | b"frame" | b"hr" | b"isindex" | b"meta" => BLOCK | VOID,
                b"area" | b"basefont" | b"br" | b"embed" | b"img" | b"input" | b"link"
                | b"param" | b"source" | b"track" | b"wbr" => VOID,
                b"address" | b"article" | b"aside" | b"blockquote" | b"body" | b"caption"
                | b"center" | b"colgroup" | b"dd" | b"dir" | b"div" | b"dl" | b"dt"
                | b"fieldset" | b"figure" | b"footer" | b"form" | b"frameset" | b"h1" | b"h2"
                | b"h3" | b"h4" | b"h5" | b"h6" | b"header" | b"html" | b"li" | b"main"
                | b"menu" | b"nav" | b"ol" | b"p" | b"section" | b"table" | b"tbody" | b"td"
                | b"tfoot" | b"th" | b"thead" | b"tr" | b"ul" => BLOCK,
                _ => 0,
            },
        )
    }

    #[inline]
    pub fn has(self, any: u8) -> bool {
        self.0 & any != 0
    }
}

/// Empty for a name that is longer than any in HTML.
fn lowercase<'a>(name: &str, room: &'a mut [u8; 10]) -> &'a [u8] {
    let Some(room) = room.get_mut(..name.len()) else { return &[] };
    room.copy_from_slice(name.as_bytes());
    room.make_ascii_lowercase();
    room
}

/// Writes what follows an attribute's name.
pub(super) fn attribute_value(out: &mut Vec<u8>, charset: Charset, name: &str, value: &str) {
    let is_uri = match lowercase(name, &mut [0; _]) {
        b"checked" | b"compact" | b"declare" | b"defer" | b"disabled" | b"ismap" | b"multiple"
        | b"nohref" | b"noresize" | b"noshade" | b"nowrap" | b"readonly" | b"selected"
            if value.eq_ignore_ascii_case(name) =>
        {
            return;
        }
        b"action" | b"archive" | b"background" | b"cite" | b"classid" | b"codebase" | b"data"
        | b"href" | b"longdesc" | b"profile" | b"src" | b"usemap" => true,
        _ => false,
    };
    let escape = |out: &mut Vec<u8>, value: &[u8]| {
        for (at, &byte) in value.iter().enumerate() {
            match byte {
                b'&' if value.get(at + 1) != Some(&b'{') => out.extend_from_slice(b"&amp;"),
                b'"' => out.extend_from_slice(b"&quot;"),
                b'\r' => out.extend_from_slice(b"&#13;"),
                0x80.. if is_uri => out.extend_from_slice(percent_encode_byte(byte).as_bytes()),
                _ => out.push(byte),
            }
        }
    };
    out.extend_from_slice(b"=\"");
    if is_uri {
        escape(out, value.as_bytes());
    } else {
        charset.write(out, value, escape);
    }
    out.push(b'"');
}
