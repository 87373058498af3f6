//! A flat-file schema's declarations and a file: whatever is read is XML, however the bytes come.

use xsluice::{FlatFile, Input, Router, Schema};

use super::outcome::{Trickle, lines};

/// Enough for a short line to fill several blocks.
const REPEATS: usize = 40_000;

pub fn check(bytes: &[u8]) {
    let Some(([settings, declarations], pattern)) = lines(bytes) else { return };
    let declarations = declarations
        .replace("{R", "<annotation><appinfo><b:recordInfo")
        .replace("{F", "<annotation><appinfo><b:fieldInfo")
        .replace('}', "/></appinfo></annotation>");
    let text = format!(
        "<schema xmlns='http://www.w3.org/2001/XMLSchema' \
         xmlns:b='http://schemas.microsoft.com/BizTalk/2003'><annotation><appinfo>\
         <b:schemaInfo standard='Flat File' {settings}/></appinfo></annotation>{declarations}</schema>"
    );
    let schema = Schema::from_bytes("schema.xsd", text.as_bytes());
    let Ok(format) = schema.and_then(|schema| FlatFile::new(&schema)) else { return };
    // What stands between the first two `^` is repeated.
    let parts = pattern.splitn(3, |&byte| byte == b'^').zip([1, REPEATS, 1]);
    let file: Vec<u8> = parts
        .flat_map(|(part, count)| part.repeat(if part.len() < 40 { count } else { 1 }))
        .collect();

    let read = |input| {
        let mut xml = Vec::new();
        format.parse(input, &mut xml).map(|count| (count, xml)).map_err(|error| {
            assert!(error.blames_input(), "{error}");
            error.message().to_owned()
        })
    };
    let whole = read(Input::bytes("input", &file));
    assert!(whole == read(Input::reader("input", Trickle(&file, 1000))), "as a stream");
    let Ok((count, xml)) = whole else { return };
    let mut session = Router::builder().build().expect("it has no paths").session();
    let documents = xml.split_inclusive(|&byte| byte == b'\n');
    assert_eq!(documents.clone().count() as u64, count);
    for document in documents.take(100) {
        session.route(document, |_| Ok(())).expect("each line is a document");
    }
}
