//! A small instance in memory, and how it grows.

use super::writer::{Seam, Writer};
use crate::error::{Error, Result};
use crate::tags::name_in;
use crate::write::DECLARATION;

const BUFFER: usize = 1 << 16;
/// How many repetitions in a row may fail before there are taken to be no more.
const PATIENCE: u32 = 1000;

pub(super) struct Draft<'a> {
    writer: Writer<'a>,
    /// What comes before the seam, and after it.
    head: Vec<u8>,
    tail: Vec<u8>,
    seam: Option<Seam<'a>>,
}

impl<'a> Draft<'a> {
    /// `writer` has written a root element, on a new line.
    pub fn new(mut writer: Writer<'a>) -> Self {
        let seam = writer.seams.take().and_then(|mut seams| seams.pop());
        let mut body = std::mem::take(&mut writer.out);
        writer.passed = body.len();
        let mut tail = body.split_off(seam.as_ref().map_or(body.len(), |seam| seam.at));
        tail.push(b'\n');
        let (name, rest) = body[1..].split_at(1 + name_in(&body[1..]).len());
        let head = [DECLARATION, name, &writer.values.names.declare_on_root(), rest].concat();
        Self { writer, head, tail, seam }
    }

    fn len(&self) -> u64 {
        (self.head.len() + self.tail.len()) as u64
    }

    /// Whether there is no `maxOccurs` in the way.
    pub fn can_reach(&self, size: u64) -> bool {
        self.len() >= size || self.seam.as_ref().is_some_and(|seam| seam.room >= size / 4)
    }

    /// Whether only trying tells if it can grow to `size`.
    pub fn may_run_out(&self, size: u64) -> bool {
        self.len() < size && (!self.can_reach(size) || self.writer.keys.is_in_use())
    }

    pub fn write(self, size: u64, out: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (mut written, Self { mut writer, head, tail, seam }) = (self.len(), self);
        let short = |written, why: &str| {
            Error::usage(format!("the sample cannot grow past {written} bytes: {why}"))
        };
        let Some(seam) = seam.filter(|_| written < size) else {
            if written < size {
                return Err(short(written, "nothing in it can be repeated further"));
            }
            return out(&[head, tail].concat());
        };
        out(&head)?;
        let Seam { particle, mut room, mood, context, types, tables, .. } = seam;
        (writer.keys.context, writer.types) = (context, types);
        tables.into_iter().for_each(|(constraint, table)| writer.keys.tables[constraint] = table);
        let mut failures = 0;
        while written < size {
            if room == 0 {
                let (what, max) =
                    (writer.describe(&particle.term), particle.max.unwrap_or_default());
                return Err(short(written, &format!("{what} has a maxOccurs of {max}")));
            }
            let before = writer.out.len();
            writer.refuel(&particle.term);
            let outcome = writer.attempt(|writer| {
                writer.term(
                    &particle.term,
                    if failures < 8 { mood } else { mood.poorer(failures / 8) },
                )?;
                writer.keys.resolve_all()
            });
            match (outcome, (writer.out.len() - before) as u64) {
                (Ok(()), added @ 1..) => (written, room, failures) = (written + added, room - 1, 0),
                _ if failures < PATIENCE => failures += 1,
                (Ok(()), _) => return Err(short(written, "what repeats is empty")),
                (Err(why), _) => return Err(short(written, &why)),
            }
            if writer.out.len() >= BUFFER {
                out(&writer.out)?;
                writer.passed += writer.out.len();
                writer.out.clear();
            }
        }
        out(&writer.out)?;
        out(&tail)
    }
}
