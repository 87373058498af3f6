//! Seeded documents that use all of XML's syntax, and ways to damage them.

use fastrand::Rng;

const NAMES: &[&str] = &[
    "a",
    "v",
    "v",
    "rec",
    "record",
    "_b-1.c",
    "größe",
    "注文",
    "a\u{10000}",
    "a-name-of-thirty-one-characters",
    "a-name-of-thirty-two-characters_",
    "a-name-of-thirty-three-characters",
];
const PREFIXES: &[&str] = &["p", "q", "eight-ch", "eight-chars", "ü"];
const URIS: &[&str] = &["urn:one", "urn:two", "urn:a&amp;b"];
const SPACES: &[&str] = &[" ", " ", " ", "\n", "\t", "\r\n", "\r", "  "];
/// Good anywhere, in any order.
const PLAIN: &[&str] =
    &["x", "12", "some words", " ", "\n", "\t", "\r\n", "\rx", "é", "€", "😀", "\u{FFFD}", "x>"];
const REFERENCES: &[&str] =
    &["&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#10;", "&#xD;", "&#x20AC;", "&#0128512;"];
/// Markup that is only text inside a comment, an instruction or CDATA.
const DECOYS: &[&str] =
    &["<rec id='decoy'>", "</rec>", "<rec/>", "<rec><v>0</v></rec>", "<group>", "&", "-x", "?x"];

/// A well-formed batch of `rec` elements in groups, of at least `size` bytes.
pub fn document(rng: &mut Rng, size: usize) -> String {
    let mut writer = Writer { quiet: rng.usize(1..40), rng, out: String::new(), size };
    writer.batch();
    writer.out
}

/// `document` with one random change, which most often makes it malformed.
pub fn damaged(rng: &mut Rng, document: &str) -> Vec<u8> {
    const DEBRIS: &[u8] = b"< > & \" ' ] ]]> -- <!-- <![CDATA[ <? / = : \r \0 \x0B \x80 \xC3 \xFF \
        \xEF\xBF\xBE \xED\xA0\x80 </rec> <rec> <z:a/> &#0; &nbsp;";
    let debris: Vec<_> = DEBRIS.split(|&byte| byte == b' ').collect();
    let mut bytes = document.as_bytes().to_vec();
    // The declaration is spared, because parsers differ in the encodings that they know.
    let start = document.find("<batch").unwrap();
    let at = rng.usize(start..bytes.len());
    match rng.u8(..6) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..bytes.len().min(at + rng.usize(1..4)))),
        2 => bytes[at] = rng.u8(..),
        _ => drop(bytes.splice(at..at, rng.choice(debris).unwrap().iter().copied())),
    }
    bytes
}

struct Writer<'a> {
    rng: &'a mut Rng,
    out: String,
    size: usize,
    /// How seldom the unusual happens. Quiet documents stay in the hot loop, and guesses hold.
    quiet: usize,
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn put(&mut self, choices: &[&'static str]) {
        let choice = self.pick(choices);
        self.out += choice;
    }

    fn seldom(&mut self) -> bool {
        self.rng.usize(..=self.quiet) == 0
    }

    fn batch(&mut self) {
        self.put(&["", "", "\u{FEFF}"]);
        self.put(&["", "<?xml version='1.0'?>", "<?xml version=\"1.0\" encoding='utf-8' ?>\r\n"]);
        self.put(&["", "\n", "<!-- <rec> -->", "<?style sheet?>"]);
        self.out += "<batch ref='r&amp;1'";
        self.put(&["", " xmlns='urn:one'"]);
        for prefix in PREFIXES {
            self.declaration(prefix);
        }
        self.out += "><head>";
        self.characters(&[PLAIN, REFERENCES]);
        self.out += "</head>";
        while self.out.len() < self.size {
            self.out += "<group";
            if self.rng.bool() {
                self.declaration("p");
            }
            self.out += &format!("><label>{}</label>", self.rng.u8(..));
            for _ in 0..self.rng.usize(1..2 + self.size / 300) {
                self.element("rec", 0);
                if self.seldom() {
                    self.aside()
                } else {
                    self.put(SPACES)
                }
                if self.out.len() >= self.size {
                    break;
                }
            }
            self.out += "</group>";
        }
        self.out += "</batch>";
        self.put(&["", "\n", "\r\n", "<!--end-->", "<?end?> "]);
    }

    fn declaration(&mut self, prefix: &str) {
        let uri = self.pick(URIS);
        self.out += &format!(" xmlns:{prefix}='{uri}'");
    }

    fn name(&mut self) -> String {
        let local = self.pick(NAMES);
        if self.rng.u8(..4) == 0 {
            format!("{}:{local}", self.pick(PREFIXES))
        } else {
            local.into()
        }
    }

    fn element(&mut self, name: &str, depth: usize) {
        self.out += &format!("<{name}");
        if depth == 0 {
            self.attribute("id");
        }
        let is_huge = self.size > 8192 && self.rng.u16(..400) == 0;
        for n in 0..if is_huge { self.rng.usize(60..400) } else { self.rng.usize(..3) } {
            let name = format!("{}{n}", self.name());
            self.attribute(&name);
        }
        if self.seldom() {
            let prefix = self.pick(PREFIXES);
            self.declaration(prefix);
        }
        if depth > 0 && self.seldom() {
            self.put(&[" xmlns=''", " xmlns='urn:two'"]);
        }
        self.odd_space();
        if self.rng.u8(..6) == 0 {
            self.out += "/>";
            return;
        }
        self.out += ">";
        for _ in 0..self.rng.usize(..4) {
            if self.seldom() {
                self.aside();
            } else if depth < 3 && self.rng.u8(..3) > 0 {
                let name = self.name();
                self.element(&name, depth + 1);
            } else {
                self.characters(&[PLAIN, PLAIN, REFERENCES, &["'", "\"", "]", "]]"]]);
            }
        }
        self.out += &format!("</{name}");
        self.odd_space();
        self.out += ">";
    }

    fn odd_space(&mut self) {
        if self.seldom() {
            self.put(SPACES);
        }
    }

    fn attribute(&mut self, name: &str) {
        self.put(SPACES);
        self.out += name;
        self.odd_space();
        self.out += "=";
        self.odd_space();
        let (quote, other) = if self.rng.bool() { ("'", "\"") } else { ("\"", "'") };
        self.out += quote;
        self.characters(&[PLAIN, PLAIN, PLAIN, REFERENCES, &[other, "]]>"]]);
        self.out += quote;
    }

    fn aside(&mut self) {
        let kinds = [("<!--", "-->"), ("<?target x", "?>"), ("<![CDATA[", "]]>")];
        let (open, close) = self.rng.choice(kinds).unwrap();
        self.out += open;
        self.characters(&[PLAIN, DECOYS, DECOYS, &["]", "]]"]]);
        self.out += close;
    }

    fn characters(&mut self, kinds: &[&[&'static str]]) {
        let is_long = self.size > 8192 && self.rng.u16(..600) == 0;
        for _ in 0..self.rng.usize(..if is_long { 6000 } else { 4 }) {
            let kind = kinds[self.rng.usize(..kinds.len())];
            self.put(kind);
        }
    }
}
