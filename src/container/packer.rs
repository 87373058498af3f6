//! Compresses any number of outputs in turns, with no encoder kept for any one of them.
//!
//! Each piece of a zstd, bzip2 or xz file is a member of its own. Some programs read only the first
//! member of a gzip file, so there, as in zip, the pieces are runs of blocks in one deflate stream.

use std::io::{self, Write};

use flate2::{Compress, Compression, Crc, FlushCompress};
use liblzma::stream::{Check, Filters, LzmaOptions, Stream};

use super::Container;
use super::zip_frame::ZipFrame;

/// Deflate, no name and no time, from an unknown system.
const GZIP_HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 255];
const LAST_DEFLATE_BLOCK: [u8; 2] = [3, 0];

/// The little that is remembered of one output.
pub(crate) struct Packed {
    container: Container,
    checksum: Crc,
    size: u64,
    deflated_size: u64,
    is_started: bool,
    zip: Option<Box<ZipFrame>>,
}

impl Packed {
    /// For a file of this name, if its extension asks for compression.
    pub fn for_name(name: &str) -> io::Result<Option<Self>> {
        Ok(Container::from_extension(name).map(|(container, inner)| Self::new(container, inner)))
    }

    /// `inner` names a zip's entry.
    pub fn new(container: Container, inner: &str) -> Self {
        Self {
            container,
            checksum: Crc::new(),
            size: 0,
            deflated_size: 0,
            is_started: false,
            zip: (container == Container::Zip).then(|| Box::new(ZipFrame::new(inner))),
        }
    }
}

/// The encoders, which all outputs share.
#[derive(Default)]
pub(crate) struct Packer {
    deflate: Option<Compress>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    out: Vec<u8>,
}

impl Packer {
    /// What is to be appended to `file` for its next piece of content.
    pub fn pack(&mut self, file: &mut Packed, piece: &[u8], is_last: bool) -> io::Result<&[u8]> {
        self.out.clear();
        let is_first = !std::mem::replace(&mut file.is_started, true);
        match file.container {
            Container::Gzip | Container::Zip => self.deflated(file, piece, is_first, is_last)?,
            // An empty file still needs one member.
            _ if piece.is_empty() && !is_first => {}
            Container::Zstd => self.zstd_frame(piece)?,
            Container::Bzip2 => {
                let level = bzip2::Compression::new((piece.len() / 80_000 + 1).min(9) as u32);
                let mut encoder = bzip2::write::BzEncoder::new(&mut self.out, level);
                encoder.write_all(piece)?;
                encoder.finish()?;
            }
            Container::Xz => {
                // Most of the cost of starting an encoder is in the size of its dictionary.
                let mut options = LzmaOptions::new_preset(6)?;
                options.dict_size(piece.len().clamp(4 << 10, 8 << 20) as u32);
                let stream =
                    Stream::new_stream_encoder(Filters::new().lzma2(&options), Check::Crc64)?;
                let mut encoder = liblzma::write::XzEncoder::new_stream(&mut self.out, stream);
                encoder.write_all(piece)?;
                encoder.finish()?;
            }
        }
        Ok(&self.out)
    }

    fn zstd_frame(&mut self, piece: &[u8]) -> io::Result<()> {
        let encoder = match &mut self.zstd {
            Some(encoder) => encoder,
            none => {
                let mut encoder = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                none.insert(encoder)
            }
        };
        self.out.reserve(zstd::zstd_safe::compress_bound(piece.len()));
        encoder.compress_to_buffer(piece, &mut self.out).map(drop)
    }

    fn deflated(
        &mut self,
        file: &mut Packed,
        piece: &[u8],
        is_first: bool,
        is_last: bool,
    ) -> io::Result<()> {
        match &mut file.zip {
            Some(zip) if is_first => zip.start(piece, &mut self.out),
            None if is_first => self.out.extend(GZIP_HEADER),
            _ => {}
        }
        let start = self.out.len();
        if !piece.is_empty() {
            self.deflate_blocks(piece)?;
        }
        if is_last {
            self.out.extend(LAST_DEFLATE_BLOCK);
        }
        file.checksum.update(piece);
        file.size += piece.len() as u64;
        file.deflated_size += (self.out.len() - start) as u64;
        let checksum = file.checksum.sum();
        match &file.zip {
            Some(zip) if is_last => {
                zip.finish(checksum, file.deflated_size, file.size, &mut self.out)
            }
            None if is_last => {
                self.out.extend([checksum, file.size as u32].map(u32::to_le_bytes).as_flattened())
            }
            _ => {}
        }
        Ok(())
    }

    /// Blocks that refer to nothing before them and end on a whole byte.
    fn deflate_blocks(&mut self, piece: &[u8]) -> io::Result<()> {
        let encoder =
            self.deflate.get_or_insert_with(|| Compress::new(Compression::default(), false));
        encoder.reset();
        loop {
            self.out.reserve(piece.len() + 1024);
            let rest = &piece[encoder.total_in() as usize..];
            encoder.compress_vec(rest, &mut self.out, FlushCompress::Sync)?;
            if self.out.len() < self.out.capacity() {
                return Ok(());
            }
        }
    }
}
