//! What surrounds the one deflated entry of a zip archive that is written front to back.
//!
//! The zip crate's writer keeps an encoder and a handle for each archive, which is too much for
//! thousands of archives at once.

use std::path::is_separator;

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The sizes follow the content, and the name is UTF-8.
const FLAGS: u16 = 1 << 3 | 1 << 11;
const DEFLATE: u16 = 8;
const PLAIN_VERSION: u16 = 20;
const ZIP64_VERSION: u16 = 45;
const MADE_ON_UNIX: u16 = 3 << 8;
const REGULAR_FILE: u32 = 0o100_644 << 16;
const LOCAL_HEADER_LENGTH: u64 = 30;

macro_rules! put {
    ($out:expr; $($number:expr),+) => {{ $($out.extend($number.to_le_bytes());)+ }};
}

pub(super) struct ZipFrame {
    name: String,
    /// The date and time in the form of MS-DOS.
    modified: u32,
}

impl ZipFrame {
    /// `path` is the archive's, without `.zip`.
    pub fn new(path: &str) -> Self {
        let now = Timestamp::now().to_zoned_datetime(TimeZone::system());
        let fields = [(now.month(), 21), (now.day(), 16), (now.hour(), 11), (now.minute(), 5)];
        let year = (now.year().clamp(1980, 2107) - 1980) as u32;
        let modified = (fields.iter())
            .fold(year << 25 | (now.second() as u32 / 2), |all, &(n, at)| all | (n as u32) << at);
        Self { name: path.rsplit(is_separator).next().unwrap_or(path).to_owned(), modified }
    }

    /// The entry of `a.xml.zip` is `a.xml`. That of `a.zip` is named for how its content begins.
    pub fn start(&mut self, content: &[u8], out: &mut Vec<u8>) {
        let extension = self.name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if !extension.starts_with(|c: char| c.is_ascii_alphabetic()) {
            self.name += match content.trim_ascii_start() {
                [b'<' | 0 | 0xEF | 0xFE | 0xFF, ..] => ".xml",
                [b'{', ..] | [] => ".jsonl",
                [b'P', b'A', b'R', b'1', ..] => ".parquet",
                _ => ".csv",
            };
        }
        out.extend(b"PK\x03\x04");
        put!(out; PLAIN_VERSION, FLAGS, DEFLATE, self.modified, 0u32, 0u32, 0u32);
        put!(out; self.name.len() as u16, 0u16);
        out.extend(self.name.as_bytes());
    }

    pub fn finish(&self, checksum: u32, deflated_size: u64, size: u64, out: &mut Vec<u8>) {
        let content_end = LOCAL_HEADER_LENGTH + self.name.len() as u64 + deflated_size;
        let is_large = size.max(content_end + 16) >= u64::from(u32::MAX);
        let short = |number: u64| if is_large { u32::MAX } else { number as u32 };
        let version = if is_large { ZIP64_VERSION } else { PLAIN_VERSION };
        let start = out.len();
        let offset = |out: &Vec<u8>| content_end + (out.len() - start) as u64;

        out.extend(b"PK\x07\x08");
        if is_large {
            put!(out; checksum, deflated_size, size);
        } else {
            put!(out; checksum, short(deflated_size), short(size));
        }

        let directory = offset(out);
        out.extend(b"PK\x01\x02");
        put!(out; MADE_ON_UNIX | version, version, FLAGS, DEFLATE, self.modified);
        put!(out; checksum, short(deflated_size), short(size));
        put!(out; self.name.len() as u16, if is_large { 20u16 } else { 0 }, 0u16);
        put!(out; 0u16, 0u16, REGULAR_FILE, 0u32);
        out.extend(self.name.as_bytes());
        if is_large {
            put!(out; 1u16, 16u16, size, deflated_size);
        }
        let directory_end = offset(out);
        let directory_size = directory_end - directory;

        if is_large {
            out.extend(b"PK\x06\x06");
            put!(out; 44u64, version, version, 0u32, 0u32, 1u64, 1u64, directory_size, directory);
            out.extend(b"PK\x06\x07");
            put!(out; 0u32, directory_end, 1u32);
        }
        out.extend(b"PK\x05\x06");
        put!(out; 0u16, 0u16, 1u16, 1u16, directory_size as u32, short(directory), 0u16);
    }
}
