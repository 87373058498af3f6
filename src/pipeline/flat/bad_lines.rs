//! The lines of a flat file that do not fit. They wait until the input has been read, since the
//! parser's thread cannot reach the job's files.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use tempfile::{SpooledTempFile, spooled_tempfile_in};

use crate::error::{Error, ErrorKind, Result};
use crate::input::spool_error;
use crate::message::Content;
use crate::pipeline::drive::Sink;
use crate::pipeline::ledger::Ledger;

const IN_MEMORY: usize = 1 << 20;

pub(super) struct BadLines<'a> {
    input: &'a str,
    folder: &'a Path,
    /// For each: its offset, the lengths of the line and of the reason, and those two.
    spool: BufWriter<SpooledTempFile>,
    count: u64,
}

impl<'a> BadLines<'a> {
    pub fn new(input: &'a str, folder: &'a Path) -> Self {
        let spool = BufWriter::new(spooled_tempfile_in(IN_MEMORY, folder));
        Self { input, folder, spool, count: 0 }
    }

    /// `offset` is how much XML came before it.
    pub fn add(&mut self, offset: u64, line: &[u8], error: &Error) -> Result<()> {
        let reason = format!("{error}\n");
        let head = [offset, line.len() as u64, reason.len() as u64];
        self.count += 1;
        [bytemuck::bytes_of(&head), line, reason.as_bytes()]
            .iter()
            .try_for_each(|part| self.spool.write_all(part))
            .map_err(|error| spool_error(self.input, self.folder, error))
    }

    /// Rejects those that came before the XML's offset `end`.
    pub fn set_aside(
        mut self,
        end: u64,
        ledger: &mut Ledger<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let failed = |error| spool_error(self.input, self.folder, error);
        self.spool.rewind().map_err(failed)?;
        let (mut spool, mut files) = (BufReader::new(self.spool.get_mut()), None);
        for _ in 0..self.count {
            let mut head = [0_u64; 3];
            spool.read_exact(bytemuck::bytes_of_mut(&mut head)).map_err(failed)?;
            let [offset, lengths @ ..] = head;
            if ledger.suspends() {
                let mut next = |length| {
                    Content::spool(|out| {
                        io::copy(&mut (&mut spool).take(length), out).map(drop).map_err(failed)
                    })
                };
                let (line, reason) = (next(lengths[0])?, next(lengths[1])?.to_vec()?);
                let reason = String::from_utf8_lossy(reason.trim_ascii_end());
                sink.suspend_line(line, Error::new(ErrorKind::Record, reason))?;
                continue;
            }
            if offset < end && files.is_none() {
                files = ledger.files_for_lines(self.input)?;
            }
            let Some(files) = files.filter(|_| offset < end) else { break };
            for (file, length) in files.into_iter().zip(lengths) {
                ledger.files.write(file, |out| io::copy(&mut (&mut spool).take(length), out))?;
            }
            ledger.report.rejected_lines += 1;
        }
        files.into_iter().flatten().try_for_each(|file| ledger.files.close(file))
    }
}
