//! The W3C XML conformance suite. `XSLUICE_XML_SUITE` names the unpacked folder, with `cases.tsv`.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use xsluice::scan::{Dtd, Event, Reader};

fn escaped(text: &str) -> String {
    let escapes = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("\t", "&#9;"),
        ("\n", "&#10;"),
        ("\r", "&#13;"),
    ];
    escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
}

fn notations(dtd: &Dtd) -> String {
    let mut lines = Vec::new();
    for notation in dtd.notations() {
        let system = notation.system_id.as_ref().map_or(String::new(), |id| format!(" '{id}'"));
        let kind =
            notation.public_id.as_ref().map_or("SYSTEM".to_owned(), |id| format!("PUBLIC '{id}'"));
        lines.push(format!("<!NOTATION {} {kind}{system}>\n", notation.name));
    }
    lines.sort();
    if lines.is_empty() {
        String::new()
    } else {
        format!("<!DOCTYPE {} [\n{}]>\n", dtd.name(), lines.concat())
    }
}

/// The suite's second canonical form.
fn canonical(mut reader: Reader<'_>) -> xsluice::Result<String> {
    let (mut out, mut open, mut is_in_instruction) = (String::new(), Vec::new(), false);
    while let Some(event) = reader.next_event()? {
        match event {
            Event::Start(element) => {
                let declared = |prefix| format!("xmlns:{prefix}").trim_end_matches(':').to_owned();
                let mut attributes: Vec<_> =
                    element.declarations().map(|(prefix, uri)| (declared(prefix), uri)).collect();
                attributes.extend(
                    element
                        .attributes()
                        .map(|attribute| (attribute.name.to_owned(), attribute.value)),
                );
                attributes.sort();
                _ = write!(out, "<{}", element.name());
                attributes
                    .iter()
                    .for_each(|(name, value)| _ = write!(out, " {name}=\"{}\"", escaped(value)));
                out.push('>');
                open.push(element.name().to_owned());
            }
            Event::End => _ = write!(out, "</{}>", open.pop().unwrap()),
            Event::Text(text) => out += &escaped(text),
            Event::Doctype(dtd) => out += &notations(dtd),
            Event::Instruction { text, is_last } => {
                _ = if is_in_instruction {
                    write!(out, "{text}")
                } else {
                    write!(out, "<?{text} ")
                };
                out += if is_last { "?>" } else { "" };
                is_in_instruction = !is_last;
            }
            _ => {}
        }
    }
    Ok(out)
}

struct ByteByByte<'a>(&'a [u8]);

impl Read for ByteByByte<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = buffer.len().min(1);
        self.0.read(&mut buffer[..length])
    }
}

#[test]
#[ignore = "needs XSLUICE_XML_SUITE"]
fn every_case_gets_its_verdict_and_its_canonical_form() {
    let folder =
        std::env::var("XSLUICE_XML_SUITE").expect("XSLUICE_XML_SUITE names the suite's folder");
    let read = |file: &str| std::fs::read(Path::new(&folder).join(file)).unwrap();
    let table = String::from_utf8(read("cases.tsv")).unwrap();
    let (mut cases, mut failures) = (0, Vec::new());
    for line in table.lines().skip(1) {
        let [id, file, verdict, form, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let document = read(file);
        let is_right = |outcome: &xsluice::Result<String>| match outcome {
            Ok(found) => verdict == "accept" && (form.is_empty() || found.as_bytes() == read(form)),
            Err(error) => verdict == "reject" && error.blames_input(),
        };
        let outcomes = [Reader::from_slice(&document), Reader::from_reader(ByteByByte(&document))]
            .map(canonical);
        if !outcomes.iter().all(is_right)
            || xsluice::check(&document).is_ok() != (verdict == "accept")
        {
            failures.push(format!("{id} ({file}) should {verdict}: {outcomes:?}"));
        }
        cases += 1;
    }
    println!("{} of {cases} cases pass", cases - failures.len());
    assert!(cases > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
