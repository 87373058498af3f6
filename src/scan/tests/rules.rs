//! The rules of well-formedness, on every back end, in the hot loop and outside it.

use crate::error::{Error, ErrorKind};
use crate::scan::vector::BLOCK;
use crate::scan::{Backend, Reader};

/// Content that is good inside any element.
const GOOD: &[&str] = &[
    "<a/><a /><a\n></a\t>",
    "<_a-1.b é·='1'/><注文></注文>",
    "<a b = '\"' c=\"'\" d='>]]>' e=''/>",
    "<a b='&lt;&#60;&#x3c;'>&amp;&apos;&quot;&gt;&#x10FFFF;&#0000000000009;</a>",
    "] ]] ]>]]&gt;]] >",
    "<![CDATA[]]><![CDATA[<&]]]]>",
    "<!----><!-- - <a> & -->",
    "<?p?><?xml-model ?? > ?>",
    "<p:a xmlns:p='u' p:b='' b=''><p:a xmlns:p='v'/><p:a/></p:a>",
    "<a xmlns:p='u' xmlns:q='v'><a p:b='' q:b=''/></a>",
    "<a xmlns='u' xmlns:p='u'><a b='' p:b='' xmlns=''/></a>",
    "<xml:a xml:lang='en' xmlns:xml='http://www.w3.org/XML/1998/namespace'/>",
    "<xmlns xml:xmlns=''/>",
    "\u{7F}\u{85}\u{FEFF}\u{FFFD}",
];

/// Content that is bad inside any element, with `^` before the fault, and part of the message.
const BAD: &[(&[u8], &str)] = &[
    (b"<a>\n^</b>", "does not match"),
    (b"<a>\r\n\r^</ab>", "does not match"),
    (b"<ab>^</a>", "does not match"),
    (b"<a></a ^b>", "`>` to close"),
    (b"<a></^ a>", "an element's name"),
    (b"<^ a/>", "an element's name"),
    (b"<^1a/>", "an element's name"),
    (b"<^\xC2\xB7/>", "an element's name"),
    (b"<^:a/>", "an element's name"),
    (b"<a^\xC3\x97/>", "in the start tag"),
    (b"<a^/ >", "in the start tag"),
    (b"<a b='1'^c='2'/>", "in the start tag"),
    (b"<a ^-b=''/>", "an attribute's name"),
    (b"<a b^/>", "`=`"),
    (b"<a b=^1/>", "a quote"),
    (b"<a b='^<'/>", "`<` is not allowed"),
    (b"<a b='\"/>^<a/>", "`<` is not allowed"),
    (b"<a b='^&'/>", "must start a reference"),
    (b"<a b='^&c;'/>", "not declared"),
    (b"<a b='^&#1;'/>", "does not allow"),
    (b"<a b='' c='' ^b=''/>", "twice"),
    (b"<a long-name-1='' long-name-2=''\n^long-name-1=''/>", "twice"),
    (b"<a xmlns='u' ^xmlns='u'/>", "twice"),
    (b"<a xmlns:p='u' xmlns:q='&#117;'><a p:b='' ^q:b=''/></a>", "same namespace"),
    (b"<^p:a/>", "prefix `p` is not declared"),
    (b"<a ^p:b=''/>", "prefix `p` is not declared"),
    (b"<a xmlns:p='u'></a><^p:a/>", "prefix `p` is not declared"),
    (b"<^xmlns:a/>", "prefix `xmlns`"),
    (b"<xml:^/>", "a local name"),
    (b"<xml:^1/>", "a local name"),
    (b"<xml:a^:b/>", "one colon"),
    (b"<a ^xmlns:p=''/>", "empty namespace"),
    (b"<a ^xmlns:xml='u'/>", "only to each other"),
    (b"<a ^xmlns='http://www.w3.org/XML/1998/namespace'/>", "only to each other"),
    (b"<a ^xmlns:xmlns='u'/>", "may not be declared"),
    (b"<a ^xmlns:p='http://www.w3.org/2000/xmlns/'/>", "may not be declared"),
    (b"\xC3\xA9\xF0\x9F\x98\x80 ^& b", "must start a reference"),
    (b"^&amp b", "must start a reference"),
    (b"^&nbsp;", "not declared"),
    (b"&#^;", "a digit"),
    (b"&#^X41;", "a digit"),
    (b"&#6^a;", "`;`"),
    (b"^&#0;", "does not allow"),
    (b"^&#xD800;", "does not allow"),
    (b"^&#xFFFE;", "does not allow"),
    (b"^&#x110000;", "does not allow"),
    (b"^&#4294967361;", "does not allow"),
    (b"a]^]]>", "`]]>`"),
    (b"<!-- ^-- -->", "`--`"),
    (b"<!-- ^--->", "`--`"),
    (b"^<![cdata[]]>", "`<!` must start"),
    (b"<?^ p?>", "the target"),
    (b"<?p^:q?>", "after the target"),
    (b"^<?XmL ?>", "XML declaration"),
    (b"^\x0B", "U+000B"),
    (b"<a b='^\0'/>", "U+0000"),
    (b"<!--^\x1F-->", "U+001F"),
    (b"<![CDATA[^\xEF\xBF\xBF]]>", "U+FFFF"),
    (b"<a^\xFF/>", "0xFF"),
    (b"^\xE2\x82<a/>", "0xE2"),
    (b"<?p ^\xED\xA0\x80?>", "0xED"),
];

const GOOD_DOCUMENTS: &[&str] = &[
    "<a/>",
    "\u{FEFF}<?xml version='1.0'?><a/>",
    "<?xml version = \"1.1\" encoding='utf-8' standalone='no' ?>\n<!---->\n<a/>\n<?p?>\n",
    "<?xml-stylesheet href='a'?><a/>",
];

const BAD_DOCUMENTS: &[(&[u8], &str)] = &[
    (b"^", "no root"),
    (b"<!----> ^", "no root"),
    (b"^a<a/>", "before the root"),
    (b"\xEF\xBB\xBF^\xEF\xBB\xBF<a/>", "before the root"),
    (b"<a/>\n^&#32;", "after the root"),
    (b"<a/>^<a/>", "second root"),
    (b"<a/>^</a>", "no start tag"),
    (b"^<![CDATA[]]><a/>", "outside the root"),
    (b" ^<?xml version='1.0'?><a/>", "very start"),
    (b"<?xml ^encoding='UTF-8'?><a/>", "`version` first"),
    (b"<?xml version='^2.0'?><a/>", "not a version"),
    (b"<?xml version='1.0^\"?><a/>", "closing quote"),
    (b"<?xml version='1.0'^encoding='UTF-8'?><a/>", "`?>`"),
    (b"<?xml version='1.0' standalone='^YES'?><a/>", "`yes` or `no`"),
    (b"<a><b>^\r\n", "`b`, which is never closed"),
    (b"<a>]]^", "`a`, which is never closed"),
    (b"<a b='^", "inside a tag"),
    (b"<a>&am^", "inside a reference"),
    (b"<a><![CDATA[]]^", "inside a CDATA"),
    (b"<a/><!-- --^", "inside a comment"),
    (b"<a/><?p a?^", "inside a processing"),
    (b"<a/>^\xE2\x82", "0xE2"),
];

/// The outcome on each back end with a listener, and on the fastest without.
fn outcomes(document: &[u8]) -> impl Iterator<Item = Option<Error>> {
    let read = |backend| {
        let mut reader = Reader::from_slice(document).backend(backend);
        while reader.next_event()?.is_some() {}
        Ok(())
    };
    Backend::available().map(read).chain([crate::check(document)]).map(Result::err)
}

/// `content` in a root element: too near the end for the hot loop, well inside it (which needs
/// that depth to have been reached before), and across the end of a block.
fn surrounded(content: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const WARM: &str = "<r><w><w><w/></w></w>\n";
    let cuts = (0..content.len()).step_by(1 + content.len() / 6);
    let paddings = [0, 37].into_iter().chain(cuts.map(|cut| BLOCK - WARM.len() - cut));
    let padded = paddings.map(move |padding| {
        [WARM.as_bytes(), &vec![b' '; padding], content, &[b' '; 70], b"</r>"].concat()
    });
    padded.chain([[b"<r>", content, b"</r>"].concat()])
}

fn assert_good(document: &[u8]) {
    for error in outcomes(document) {
        assert!(error.is_none(), "{error:?}");
    }
}

fn assert_bad(marked: &[u8], rule: &str) {
    let at = marked.iter().position(|&byte| byte == b'^').unwrap();
    let before = str::from_utf8(&marked[..at]).unwrap();
    let before = before.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let lines: Vec<_> = before.split(['\r', '\n']).collect();
    let place = (lines.len() as u64, lines[lines.len() - 1].chars().count() as u64 + 1);
    let shown = String::from_utf8_lossy(marked).replace("  ", "");
    for error in outcomes(&[&marked[..at], &marked[at + 1..]].concat()) {
        let error = error.unwrap_or_else(|| panic!("{shown} was accepted"));
        assert!(error.message().contains(rule), "{shown}: {error}");
        let is_encoding = error.message().contains("UTF-8");
        assert_eq!(
            error.kind(),
            if is_encoding { ErrorKind::Encoding } else { ErrorKind::Malformed }
        );
        assert_eq!(error.place().map(|at| (at.line, at.column)), Some(place), "{shown}");
    }
}

#[test]
fn good_content_is_accepted() {
    GOOD.iter().flat_map(|content| surrounded(content.as_bytes())).for_each(|d| assert_good(&d));
}

#[test]
fn bad_content_is_refused_with_its_rule_and_place() {
    for (content, rule) in BAD {
        surrounded(content).for_each(|document| assert_bad(&document, rule));
    }
}

#[test]
fn the_prolog_and_the_end_are_checked() {
    GOOD_DOCUMENTS.iter().for_each(|document| assert_good(document.as_bytes()));
    BAD_DOCUMENTS.iter().for_each(|(document, rule)| assert_bad(document, rule));
}

#[test]
fn an_end_tag_must_match_in_every_byte() {
    for length in [1, 15, 16, 17, 31, 32, 33, 70] {
        let name = "n".repeat(length);
        surrounded(format!("<{name}></{name}>").as_bytes()).for_each(|d| assert_good(&d));
        for other in [format!("{name}n"), format!("{}m", &name[1..])] {
            surrounded(format!("<{name}>^</{other}>").as_bytes())
                .for_each(|document| assert_bad(&document, "does not match"));
        }
    }
}

#[test]
fn a_repeated_attribute_is_found_among_many() {
    for count in [23, 24, 63, 64, 65, 300] {
        let attributes: String = (0..count).map(|n| format!(" a{n}=''")).collect();
        surrounded(format!("<a{attributes}/>").as_bytes()).for_each(|d| assert_good(&d));
        surrounded(format!("<a{attributes} ^a7=''/>").as_bytes())
            .for_each(|document| assert_bad(&document, "twice"));
    }
}

#[test]
fn a_lead_that_is_passed_over_starts_only_name_characters() {
    use crate::scan::chars::{continues_name, is_name_char};
    for c in ('\0'..=char::MAX).filter(|c| continues_name(c.encode_utf8(&mut [0; 4]).as_bytes()[0]))
    {
        assert!(is_name_char(c), "{c:?}");
    }
}
