//! The peers of `run.py`: each job as a Rust programmer would write it by hand, with a mapped file,
//! no namespaces and only the default checks.
//!
//! `peer JOB INPUT [OUTPUT RECORD FIELD...]`. An input is a file, a folder of files, or `-`.

mod by_hand;
mod library;

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::io::{BufReader, BufWriter, stdin};
use std::path::Path;

use by_hand::{Wanted, each_record, events};
use quick_xml::Reader;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn create(path: impl AsRef<Path>) -> Result<BufWriter<File>> {
    Ok(BufWriter::with_capacity(256 << 10, File::create(path)?))
}

fn each_document(input: &Path, mut each: impl FnMut(&[u8]) -> Result) -> Result {
    if input.is_dir() {
        let mut paths = input.read_dir()?.map(|own| Ok(own?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_for_each(|path| each(&std::fs::read(path)?));
    }
    // SAFETY: nothing writes to an input while it is being timed.
    let bytes = unsafe { memmap2::Mmap::map(&File::open(input)?)? };
    let is_western = bytes.starts_with(br#"<?xml version="1.0" encoding="windows-1252""#);
    let marked = encoding_rs::Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    match marked.or(is_western.then_some(encoding_rs::WINDOWS_1252)) {
        Some(encoding) => each(encoding.decode(&bytes).0.as_bytes()),
        None => each(&bytes),
    }
}

fn main() -> Result {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [job, input, rest @ ..] = &arguments[..] else { return Err("JOB INPUT".into()) };
    let stream = || Reader::from_reader(BufReader::with_capacity(256 << 10, stdin().lock()));
    match (job.as_str(), Path::new(input), rest) {
        ("quick-xml", _, []) if input == "-" => by_hand::streamed_events(stream()),
        ("quick-xml", input, []) => each_document(input, events),
        ("simdxml", input, []) => {
            each_document(input, |xml| Ok(drop(black_box(simdxml::parse(xml)?))))
        }
        ("extract", input, [output, record, fields @ ..]) => {
            let (mut table, wanted) =
                (csv::Writer::from_writer(create(output)?), Wanted { record, fields });
            table.write_record(fields.iter().map(|own| own.trim_start_matches('@')))?;
            each_document(input, |xml| {
                each_record(xml, wanted, |values, _| Ok(table.write_record(values)?))
            })?;
            Ok(table.flush()?)
        }
        ("route" | "route-durably", input, [folder]) => {
            let open = |name| create(format!("{folder}/{name}.xml"));
            let mut files = [open("large")?, open("us")?, open("rest")?];
            each_document(input, |xml| by_hand::route(xml, &mut files))?;
            for file in files {
                let file = file.into_inner()?;
                (job == "route-durably").then(|| file.sync_all()).transpose()?;
            }
            Ok(())
        }
        ("flat", input, [output]) => {
            each_document(input, |text| by_hand::flat(text, create(output)?))
        }
        ("library", input, [job, rest @ ..]) => library::compare(job, &std::fs::read(input)?, rest),
        _ => Err(format!("no such job: {arguments:?}").into()),
    }
}
