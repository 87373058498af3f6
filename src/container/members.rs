//! gzip, zstd and xz: any number of members, one after the other.
//!
//! The libraries' own readers drop what they decoded in the call that met a fault, and give a
//! fault in the data and a failure to read it the same kind of error.

use std::io::{self, BufRead, Read};

use flate2::FlushDecompress;
use liblzma::stream as xz;
use zstd::stream::raw::{DParameter, InBuffer, Operation, OutBuffer};

use super::Container;

pub(super) struct Step {
    consumed: usize,
    produced: usize,
    /// Whether the member has ended, or what is wrong with it.
    outcome: Result<bool, String>,
}

pub(super) trait Codec: Sized {
    const CONTAINER: Container;

    fn new() -> io::Result<Self>;

    fn begins_with(byte: u8) -> bool;

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Step;

    fn restart(&mut self) -> io::Result<()> {
        Self::new().map(|codec| *self = codec)
    }
}

enum State {
    Within,
    Between,
    Damaged(String),
}

pub(super) struct Members<R, C> {
    source: R,
    codec: C,
    state: State,
}

impl<R, C: Codec> Members<R, C> {
    pub fn new(source: R) -> io::Result<Self> {
        Ok(Self { source, codec: C::new()?, state: State::Within })
    }
}

impl<R: BufRead, C: Codec> Read for Members<R, C> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while !output.is_empty() {
            match &self.state {
                State::Damaged(cause) => return Err(C::CONTAINER.damaged(cause)),
                State::Between => match self.source.fill_buf()?.first() {
                    None => break,
                    // Tapes and fixed-block transfers pad with zeros.
                    Some(0) => self.source.consume(1),
                    Some(&byte) if C::begins_with(byte) => {
                        self.codec.restart()?;
                        self.state = State::Within;
                    }
                    Some(_) => return Err(C::CONTAINER.followed_by_junk()),
                },
                State::Within => {
                    let input = self.source.fill_buf()?;
                    let is_last = input.is_empty();
                    let Step { consumed, produced, outcome } = self.codec.step(input, output);
                    self.source.consume(consumed);
                    match outcome {
                        Ok(true) => self.state = State::Between,
                        Ok(false) if is_last && produced == 0 => {
                            return Err(C::CONTAINER.cut_short());
                        }
                        Ok(false) => {}
                        Err(cause) => self.state = State::Damaged(cause),
                    }
                    if produced > 0 {
                        return Ok(produced);
                    }
                }
            }
        }
        Ok(0)
    }
}

impl Codec for flate2::Decompress {
    const CONTAINER: Container = Container::Gzip;

    fn new() -> io::Result<Self> {
        Ok(Self::new_gzip(15))
    }

    fn begins_with(byte: u8) -> bool {
        byte == 0x1F
    }

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let (read, written) = (self.total_in(), self.total_out());
        let status = self.decompress(input, output, FlushDecompress::None);
        Step {
            consumed: (self.total_in() - read) as usize,
            produced: (self.total_out() - written) as usize,
            outcome: status
                .map(|status| status == flate2::Status::StreamEnd)
                .map_err(|error| error.message().unwrap_or("it cannot be decoded").to_owned()),
        }
    }
}

impl Codec for xz::Stream {
    const CONTAINER: Container = Container::Xz;

    fn new() -> io::Result<Self> {
        Ok(Self::new_stream_decoder(u64::MAX, 0)?)
    }

    fn begins_with(byte: u8) -> bool {
        byte == 0xFD
    }

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let (read, written) = (self.total_in(), self.total_out());
        let status = self.process(input, output, xz::Action::Run);
        Step {
            consumed: (self.total_in() - read) as usize,
            produced: (self.total_out() - written) as usize,
            outcome: status
                .map(|status| status == xz::Status::StreamEnd)
                .map_err(|error| error.to_string()),
        }
    }
}

pub(super) struct Zstd {
    decoder: zstd::stream::raw::Decoder<'static>,
    /// The rest of the current block. A call that fails does not say what it has written, so no
    /// call is given more.
    wanted: usize,
}

impl Codec for Zstd {
    const CONTAINER: Container = Container::Zstd;

    fn new() -> io::Result<Self> {
        let mut decoder = zstd::stream::raw::Decoder::new()?;
        // Large dumps are often made with `--long=31`.
        decoder.set_parameter(DParameter::WindowLogMax(if usize::BITS < 64 { 30 } else { 31 }))?;
        Ok(Self { decoder, wanted: 1 })
    }

    fn begins_with(byte: u8) -> bool {
        matches!(byte, 0x28 | 0x50..=0x5F)
    }

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let mut input = InBuffer::around(&input[..input.len().min(self.wanted)]);
        let mut output = OutBuffer::around(output);
        let wanted = self.decoder.run(&mut input, &mut output);
        self.wanted = wanted.as_ref().map_or(1, |&wanted| wanted.max(1));
        Step {
            consumed: input.pos(),
            produced: output.pos(),
            outcome: wanted.map(|wanted| wanted == 0).map_err(|e| e.to_string().to_lowercase()),
        }
    }

    fn restart(&mut self) -> io::Result<()> {
        self.decoder.reinit()
    }
}
