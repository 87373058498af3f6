//! Writes a group's members into their envelope, straight from where they are stored.

use std::io::Write;
use std::sync::Arc;

use hashbrown::HashMap;

use super::Group;
use crate::component::{Content, Document, Message, Part, write_embedded};
use crate::error::{Error, ErrorKind, Result};
use crate::host::process::round::Round;
use crate::host::properties::{AGGREGATE_COUNT, AGGREGATE_REASON, HOP_COUNT, PROCESS};
use crate::host::stateful::Aggregate;
use crate::host::subscriptions::Audience;
use crate::message::{MESSAGE_TYPE, Standing};
use crate::messagebox::{
    BatchId, Bodies, Happening, Members, MessageBox, Place, ReadBuffer, Row, RowId, Step,
};
use crate::write::AfterName;

/// Each keeps a file open.
const MOST_OPEN: usize = 256;
/// A batch that so many groups have members in is probably one that many more have.
const OFTEN: usize = 8;
const ROWS_AT_A_TIME: u32 = 1024;

#[derive(Default)]
pub(super) struct Assembly {
    /// Each with how often it has been read.
    open: HashMap<BatchId, (Arc<Bodies>, usize)>,
    buffer: ReadBuffer,
    /// The members that cannot be written, by row.
    culprits: HashMap<RowId, Members>,
    pub written: u64,
}

/// A group's members in one row.
struct Share {
    row: RowId,
    batch: BatchId,
    numbers: Vec<u32>,
}

/// Gives `each` the shares in order: first those of earlier rounds.
fn each_share(
    store: &MessageBox,
    (group, rows): (&Group, &[Row]),
    mut each: impl FnMut(Share) -> Result<()>,
) -> Result<()> {
    let mut after = Some(0).filter(|_| group.row.revision > 0);
    while let Some(last) = after {
        let page = store.read().held(group.row.id, 0, last, ROWS_AT_A_TIME)?;
        after = page.get(ROWS_AT_A_TIME as usize - 1).map(|row| row.id);
        for row in page {
            each(Share { row: row.id, batch: row.batch, numbers: row.members.iter().collect() })?;
        }
    }
    group.members.chunk_by(|one, other| one.0 == other.0).try_for_each(|members| {
        let row = &rows[members[0].0 as usize];
        each(Share {
            row: row.id,
            batch: row.batch,
            numbers: members.iter().map(|own| own.1).collect(),
        })
    })
}

impl Assembly {
    pub fn publish(
        &mut self,
        round: &mut Round<'_>,
        config: &Aggregate,
        group: &Group,
        rows: &[Row],
        reason: &str,
    ) -> Result<()> {
        self.culprits.clear();
        self.written += group.tally.bytes;
        let Err(error) = self.try_to_publish(round, config, (group, rows), reason) else {
            return Ok(());
        };
        let error = round.own_fault(error)?;
        self.suspend_culprits(round, (group, rows))?;
        if self.culprits.is_empty() {
            return Err(error);
        }
        self.try_to_publish(round, config, (group, rows), reason)
    }

    fn try_to_publish(
        &mut self,
        round: &mut Round<'_>,
        config: &Aggregate,
        (group, rows): (&Group, &[Row]),
        reason: &str,
    ) -> Result<()> {
        let count = group.tally.count - self.culprits.values().map(Members::len).sum::<u64>();
        if count == 0 {
            return Ok(());
        }
        let (store, hops) = (round.store, group.tally.hops.saturating_add(1));
        let (texts, mut places) = ([count.to_string(), hops.to_string()], Vec::new());
        let kept = group.tally.properties.iter().map(|(name, value)| (&**name, &**value));
        let written = kept.chain([
            (AGGREGATE_COUNT, &*texts[0]),
            (AGGREGATE_REASON, reason),
            (HOP_COUNT, &texts[1]),
        ]);
        let of_type = config.envelope.message_type();
        let promoted = [(PROCESS, &*round.config.name), (MESSAGE_TYPE, &of_type)];
        let properties = (written.map(|(name, value)| (name, Some(value), Standing::Written)))
            .chain(promoted.map(|(name, value)| (name, Some(value), Standing::Promoted)));
        let body = Part::new("body", Content::from_bytes([]));
        let body = body.with_content_type("application/xml").with_charset("UTF-8");
        let context = Message::of_parts(&group.tally.input, [body]).with_properties(properties);

        let is_tracking = store.is_tracking();
        let mut write = |out: &mut (dyn Write + Send)| {
            config.envelope.open(out)?;
            each_share(store, (group, rows), |mut share| {
                if let Some(culprits) = self.culprits.get(&share.row) {
                    share.numbers.retain(|number| !culprits.contains(*number));
                }
                let members = || share.numbers.iter().collect();
                places
                    .extend(is_tracking.then(|| Place { batch: share.batch, members: members() }));
                self.write(store, share.batch, &share.numbers, &group.tally.input, out)
            })?;
            Ok(config.envelope.close(out)?)
        };
        let (from, document) = (round.publication.count(), Document::of_message(&context, 0, None));
        let refusal = match round.publication.find_subscribers(document, Audience::All) {
            Ok(true) => {
                round.publication.publish_as_written(&context, hops, &mut write).map(|()| None)?
            }
            Ok(false) => Some(round.publication.unrouted(document)),
            Err(error) => Some(error),
        };
        if let Some(error) = refusal {
            let mut spool = crate::content::Spool::in_folder(store.temp_dir());
            write(&mut spool)?;
            round.set_aside(&context.with_content(spool.finish()?), None, &error)?;
        }
        let (made, instance) = (from..round.publication.count(), Some(group.row.guid()));
        round.track(Happening::Gathered, |step| Step {
            places,
            made,
            instance,
            ..step.with_detail(reason)
        });
        Ok(())
    }

    fn write(
        &mut self,
        store: &MessageBox,
        batch: BatchId,
        numbers: &[u32],
        name: &str,
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        if !self.open.contains_key(&batch) {
            if self.open.len() >= MOST_OPEN {
                self.open.clear();
            }
            // An operator has terminated them meanwhile, so this round could not commit anyway.
            let gone = || Error::new(ErrorKind::Io, "a member has left the store");
            self.open.insert(batch, (store.bodies(batch)?.ok_or_else(gone)?, 0));
        }
        let (bodies, reads) = self.open.get_mut(&batch).expect("it has just been opened");
        *reads += 1;
        if *reads == OFTEN {
            bodies.remember(&mut self.buffer)?;
        }
        for body in bodies.get(numbers, &mut self.buffer)? {
            match body.inherited() {
                Some(inserted) => {
                    body.write_stored(&mut self.buffer, &mut AfterName { out, inserted })?
                }
                None => write_embedded(&Message::of_parts(name, [body.to_part()]), false, out)?,
            }
            out.write_all(b"\n")?;
        }
        Ok(())
    }

    /// One member that is not XML must not hold up the others.
    #[cold]
    fn suspend_culprits(&mut self, round: &mut Round<'_>, group: (&Group, &[Row])) -> Result<()> {
        let store = round.store;
        each_share(store, group, |Share { row, batch, numbers }| {
            for number in numbers {
                if let Err(error) =
                    self.write(store, batch, &[number], "the member", &mut std::io::sink())
                {
                    let error = round.own_fault(error)?;
                    round.suspend(
                        row,
                        Place { batch, members: Members::from([number]) },
                        &error,
                        0,
                    );
                    self.culprits.entry(row).or_default().insert(number);
                }
            }
            Ok(())
        })
    }
}
