//! A MIME message: its parts do not depend on how it is cut, and any bytes survive the encoder.

use std::io::{self, Cursor, Read};

use xsluice::component::{Component, Content, Message, MimeDecoder, MimeEncoder, Part};

use super::outcome::cut;

struct Pieces(Cursor<Vec<u8>>, usize);

impl Read for Pieces {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = out.len().min(self.1);
        self.0.read(&mut out[..length])
    }
}

fn through(component: &dyn Component, message: Message) -> Option<Message> {
    let mut result = None;
    let keep = &mut |message| {
        result = Some(message);
        Ok(())
    };
    component.process(message, keep).ok().and(result)
}

fn parts(message: Message) -> Option<Vec<(String, Vec<u8>)>> {
    let summary = |part: &Part| (part.name().into(), part.content().to_vec().expect("it is kept"));
    Some(through(&MimeDecoder::new(), message)?.parts().iter().map(summary).collect())
}

pub fn check(bytes: &[u8]) {
    let whole = Message::new("input", Content::from_bytes(bytes));
    let (copy, size) = (bytes.to_vec(), cut(bytes));
    let pieces =
        Content::from_reader(move || Ok(Box::new(Pieces(Cursor::new(copy.clone()), size))));
    assert_eq!(parts(whole.clone()), parts(whole.with_content(pieces)), "in pieces of {size}");

    let name = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let message = whole.with_part(Part::new(&name, Content::from_bytes(bytes)));
    for encoder in [MimeEncoder::new(), MimeEncoder::new().binary().related().without_headers()] {
        let encoded = through(&encoder, message.clone()).expect("any name can be written");
        let contents = parts(encoded).expect("it reads back").into_iter().map(|(_, bytes)| bytes);
        assert_eq!(contents.collect::<Vec<_>>(), [bytes, bytes]);
    }
}
