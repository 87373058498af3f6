use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::sync::Arc;

use super::Container::{self, Bzip2, Gzip, Xz, Zstd};
use super::zip_frame::ZipFrame;
use super::{Packed, Packer, stem, zip_entries};

const STREAMS: [(Container, &str); 4] =
    [(Gzip, "a.gz"), (Zstd, "a.zst"), (Bzip2, "a.bz2"), (Xz, "a.xz")];

fn text(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..length).map(|_| random.u8(b'a'..=b'p')).collect()
}

fn packed(name: &str, pieces: &[&[u8]]) -> Vec<u8> {
    let (mut packer, mut file) = (Packer::default(), Packed::for_name(name).unwrap().unwrap());
    let mut out = Vec::new();
    for (at, piece) in pieces.iter().enumerate() {
        out.extend(packer.pack(&mut file, piece, at + 1 == pieces.len()).unwrap());
    }
    out
}

/// One stream, in blocks of 100 kB.
fn bzip2(content: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::new(1));
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// What comes out, and the error after it.
fn read(
    container: Container,
    source: impl Read + Send,
    buffer: usize,
    threads: usize,
) -> (Vec<u8>, Option<io::Error>) {
    let source = Box::new(BufReader::with_capacity(buffer, source));
    let mut content = Vec::new();
    let error = container.decompress(source, threads).unwrap().read_to_end(&mut content).err();
    (content, error)
}

#[track_caller]
fn assert_reads(container: Container, bytes: &[u8], expected: &[u8]) {
    assert_eq!(Container::detect(bytes), Some(container));
    for (buffer, threads) in [(1, 1), (777, 2), (1 << 20, 5)] {
        let (content, error) = read(container, bytes, buffer, threads);
        assert!(error.is_none() && content == expected, "{container:?}: {error:?}");
    }
}

#[test]
fn members_follow_each_other_with_empty_ones_and_padding_between() {
    let (first, second) = (text(30_000), text(100));
    for (container, name) in STREAMS {
        let members = [&first[..], b"", &second].map(|content| packed(name, &[content]));
        let bytes = [&members[0][..], &members[1], &[0; 4], &members[2], &[0; 512]].concat();
        assert_reads(container, &bytes, &[&first[..], &second].concat());
        assert_reads(container, &packed(name, &[b"a", b"", b"b", b""]), b"ab");
    }
}

#[test]
fn skippable_zstd_frames_are_skipped() {
    let skippable = b"\x5E\x2A\x4D\x18\x03\0\0\0abc";
    assert_reads(
        Zstd,
        &[&skippable[..], &packed("a.zst", &[b"<a/>"]), skippable].concat(),
        b"<a/>",
    );
}

#[test]
fn a_stream_cut_anywhere_gives_a_prefix_and_says_so() {
    let content = text(300);
    for (container, name) in STREAMS {
        let bytes = packed(name, &[&content]);
        for length in 1..bytes.len() {
            let (prefix, error) = read(container, &bytes[..length], 64, 2);
            let error = error.unwrap_or_else(|| panic!("{name} at {length}"));
            assert_eq!(error.kind(), ErrorKind::UnexpectedEof, "{name} at {length}: {error}");
            assert!(error.to_string().contains(container.name()) && content.starts_with(&prefix));
            assert!(length + 1 < bytes.len() || prefix == content, "{name}");
        }
    }
}

#[test]
fn no_flipped_bit_changes_the_content_in_silence() {
    let content = text(100);
    for (container, name) in STREAMS {
        let bytes = packed(name, &[&content[..50], &content[50..]]);
        for bit in 0..bytes.len() * 8 {
            let mut bytes = bytes.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            match read(container, &bytes[..], 64, 1) {
                (read, None) => assert_eq!(read, content, "{name} at bit {bit}"),
                (_, Some(error)) => assert!(error.to_string().contains(container.name())),
            }
        }
    }
}

#[test]
fn junk_and_failures_to_read_come_after_the_content() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(ErrorKind::ConnectionReset.into())
        }
    }
    let content = text(200_000);
    for (container, name) in STREAMS {
        let bytes = packed(name, &[&content]);
        let (before, junk) = read(container, bytes.chain(&b"junk"[..]), 1 << 20, 2);
        assert!(before == content && junk.unwrap().kind() == ErrorKind::InvalidData, "{name}");
        let (before, failure) = read(container, bytes.chain(Failing), 1 << 20, 2);
        assert!(before == content && failure.unwrap().kind() == ErrorKind::ConnectionReset);
    }
}

#[test]
fn bzip2_blocks_come_in_order_up_to_a_damaged_one() {
    let content = text(1_250_000);
    let mut bytes = bzip2(&content);
    assert_reads(Bzip2, &bytes, &content);
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let (prefix, error) = read(Bzip2, &bytes[..], 8192, 3);
    assert!(content.starts_with(&prefix) && prefix.len() > 550_000, "{}", prefix.len());
    assert_eq!(error.unwrap().kind(), ErrorKind::InvalidData);
}

#[test]
fn a_bzip2_block_of_long_runs_comes_in_parts() {
    let content = [text(3000), vec![b' '; 9 << 20], text(3000)].concat();
    assert_reads(Bzip2, &bzip2(&content), &content);
}

#[test]
fn a_mark_inside_a_bzip2_block_is_passed_over() {
    for mark in [0x3141_5926_5359_u64, 0x1772_4538_5090] {
        // A block lists the byte values that it uses as a bitmap, which here spells the mark.
        let values: Vec<u8> = (0..48).filter(|bit| mark >> (47 - bit) & 1 == 1).collect();
        let (mut random, mut at) = (fastrand::Rng::with_seed(7), 0);
        let mut next = || {
            at = (at + random.usize(1..values.len())) % values.len();
            values[at]
        };
        let content: Vec<u8> = (0..350_000).map(|_| next()).collect();
        let bytes = bzip2(&content);
        let mut marks = super::marks::Marks::new(&bytes[..]);
        assert!(marks.next().bit + 200 > marks.next().bit, "the second mark is a false one");
        assert_reads(Bzip2, &bytes, &content);
    }
}

fn entries(archive: Vec<u8>) -> io::Result<Vec<(String, Vec<u8>)>> {
    let length = archive.len() as u64;
    let read = |entry: super::ZipEntry| {
        let (name, mut content) = (entry.name.clone(), Vec::new());
        entry.open()?.read_to_end(&mut content).map(|_| (name, content))
    };
    zip_entries(Arc::new(archive), length)?.map(read).collect()
}

#[test]
fn zip_entries_come_in_name_order_and_are_verified() {
    let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .large_file(true);
    writer.add_directory("a", stored).unwrap();
    for name in ["b.xml", "a\\z.xml", "a.xml"] {
        writer.start_file(name, stored).unwrap();
        writer.write_all(b"<content/>").unwrap();
    }
    let mut archive = writer.finish().unwrap().into_inner();
    let expected = ["a/z.xml", "a.xml", "b.xml"].map(|name| (name.into(), b"<content/>".into()));
    assert_eq!(entries(archive.clone()).unwrap(), expected);

    let error = entries(archive[..archive.len() / 2].to_vec()).unwrap_err();
    assert!(error.to_string().contains("cut short"), "{error}");
    let content = memchr::memmem::find(&archive, b"content").unwrap();
    archive[content] = b'C';
    let error = entries(archive).unwrap_err();
    assert!(error.to_string().contains("zip data is damaged: invalid checksum"), "{error}");
}

#[test]
fn a_written_zip_names_its_entry() {
    for (archive, content, entry) in [
        ("out/a.XML.ZIP", "<a/>", "a.XML"),
        ("v1.2.zip", "<a/>", "v1.2.xml"),
        ("é.zip", "{}\n", "é.jsonl"),
        ("a.zip", "id\n", "a.csv"),
    ] {
        let (head, tail) = content.as_bytes().split_at(2);
        assert_eq!(
            entries(packed(archive, &[head, tail])).unwrap(),
            [(entry.into(), content.into())]
        );
    }
}

#[test]
fn a_written_zip_holds_a_size_beyond_4_gib() {
    let (mut frame, mut archive) = (ZipFrame::new("a.xml"), Vec::new());
    frame.start(b"", &mut archive);
    archive.extend([3, 0]);
    frame.finish(0, 2, 5 << 30, &mut archive);
    let archive = zip::ZipArchive::new(io::Cursor::new(archive)).unwrap();
    let entry = archive.by_index_data(0).unwrap();
    assert_eq!((entry.size(), entry.compressed_size()), (5 << 30, 2));
}

#[test]
fn a_stem_has_no_folder_compression_or_extension() {
    let names = ["in/a.xml.gz", "a.ZST", "a.b.xml", "x.zip/in.d/a", ".xml", ".gz"];
    assert_eq!(names.map(stem), ["a", "a", "a.b", "a", ".xml", ".gz"]);
}
