//! Compressed streams and zip archives, known by their content.

#[cfg(not(feature = "compression"))]
mod absent;
#[cfg(feature = "compression")]
mod archive;
#[cfg(feature = "compression")]
mod blocks;
#[cfg(feature = "compression")]
mod marks;
#[cfg(feature = "compression")]
mod members;
#[cfg(feature = "compression")]
mod packer;
#[cfg(all(test, feature = "compression"))]
mod tests;
#[cfg(feature = "compression")]
mod zip_frame;

#[cfg(feature = "compression")]
use std::io::{self, BufRead, ErrorKind, Read};
use std::path::is_separator;

#[cfg(not(feature = "compression"))]
pub(crate) use absent::{Packed, Packer, ZipEntry, zip_entries};
#[cfg(feature = "compression")]
pub(crate) use archive::{ZipEntry, zip_entries};
#[cfg(feature = "compression")]
pub(crate) use packer::{Packed, Packer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Container {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
    Zip,
}

impl Container {
    /// What begins with `head`. Six bytes are enough, and no XML document begins like any of them.
    pub fn detect(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1F, 0x8B, ..] => Self::Gzip,
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Bzip2,
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            // An entry, an empty archive, or the mark of one that was meant to span disks.
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [b'P', b'K', 7, 8, ..] | [b'P', b'K', b'0', b'0', ..] => Self::Zip,
            _ => return None,
        })
    }

    /// What the extension of `name` stands for, and the name without it.
    pub fn from_extension(name: &str) -> Option<(Self, &str)> {
        let (rest, extension) = name.rsplit_once('.')?;
        let known = [
            ("gz", Self::Gzip),
            ("zst", Self::Zstd),
            ("bz2", Self::Bzip2),
            ("xz", Self::Xz),
            ("zip", Self::Zip),
        ];
        let (_, container) =
            known.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(extension))?;
        (!rest.is_empty()).then_some((container, rest))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
            Self::Zip => "zip",
        }
    }

    /// The content of every member of a compressed stream. An archive needs [`zip_entries`].
    ///
    /// Damage is `InvalidData` and a missing end `UnexpectedEof`, after the bytes before it.
    #[cfg(feature = "compression")]
    pub fn decompress<'a>(
        self,
        source: Box<dyn BufRead + Send + 'a>,
        threads: usize,
    ) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(members::Members::<_, flate2::Decompress>::new(source)?),
            Self::Zstd => Box::new(members::Members::<_, members::Zstd>::new(source)?),
            Self::Xz => Box::new(members::Members::<_, liblzma::stream::Stream>::new(source)?),
            Self::Bzip2 => Box::new(blocks::Blocks::new(source, threads)),
            Self::Zip => {
                let message = "a zip archive cannot be read as a stream: unpack it first";
                return Err(io::Error::new(ErrorKind::Unsupported, message));
            }
        })
    }
}

#[cfg(feature = "compression")]
impl Container {
    fn damaged(self, cause: impl std::fmt::Display) -> io::Error {
        let message = format!("the {} data is damaged: {cause}", self.name());
        io::Error::new(ErrorKind::InvalidData, message)
    }

    fn cut_short(self) -> io::Error {
        io::Error::new(ErrorKind::UnexpectedEof, format!("the {} data is cut short", self.name()))
    }

    fn followed_by_junk(self) -> io::Error {
        self.damaged("something else follows its end")
    }
}

/// A file's name without its folder, compression suffix and extension: `in/a.xml.gz` gives `a`.
pub(crate) fn stem(name: &str) -> &str {
    let name = name.rsplit(is_separator).next().unwrap_or(name);
    let name = Container::from_extension(name).map_or(name, |(_, rest)| rest);
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}
