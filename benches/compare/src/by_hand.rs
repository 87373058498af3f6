//! The jobs on quick-xml and csv.

use std::hint::black_box;
use std::io::{BufRead, Write};

use quick_xml::Reader;
use quick_xml::escape::{partial_escape, resolve_xml_entity};
use quick_xml::events::Event;

use crate::Result;

/// Qualified names. A field is the record's `@attribute`, or its first descendant of that name.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub record: &'a str,
    pub fields: &'a [String],
}

pub fn events(xml: &[u8]) -> Result {
    let mut reader = Reader::from_reader(xml);
    while black_box(reader.read_event()?) != Event::Eof {}
    Ok(())
}

pub fn streamed_events(mut reader: Reader<impl BufRead>) -> Result {
    let mut buffer = Vec::new();
    while black_box(reader.read_event_into(&mut buffer)?) != Event::Eof {
        buffer.clear();
    }
    Ok(())
}

/// Gives `each` a record's values and its bytes.
pub fn each_record(
    xml: &[u8],
    Wanted { record, fields }: Wanted<'_>,
    mut each: impl FnMut(&[String], &[u8]) -> Result,
) -> Result {
    let (mut reader, mut values) = (Reader::from_reader(xml), vec![String::new(); fields.len()]);
    let (mut start, mut open) = (0, None::<usize>);
    loop {
        let before = reader.buffer_position() as usize;
        let event = reader.read_event()?;
        let mut add = |text: &str| open.into_iter().for_each(|field| values[field].push_str(text));
        match &event {
            Event::Start(tag) | Event::Empty(tag) if tag.name().0 == record => {
                start = before;
                for (field, value) in fields.iter().zip(&mut values) {
                    value.clear();
                    let found = field.strip_prefix('@').map(|name| tag.try_get_attribute(name));
                    found
                        .transpose()?
                        .flatten()
                        .into_iter()
                        .for_each(|own| value.push_str(&own.value));
                }
                if matches!(event, Event::Empty(_)) {
                    each(&values, &xml[start..reader.buffer_position() as usize])?;
                }
            }
            Event::Start(tag) => {
                open = fields
                    .iter()
                    .position(|own| own == tag.name().0)
                    .filter(|at| values[*at].is_empty());
            }
            Event::Text(text) => add(text),
            Event::CData(text) => add(text),
            Event::GeneralRef(name) => add(resolve_xml_entity(name).unwrap_or_default()),
            Event::End(tag) => {
                open = None;
                if tag.name().0 == record {
                    each(&values, &xml[start..reader.buffer_position() as usize])?;
                }
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// To the large orders, the other American ones, or the rest.
pub fn route(xml: &[u8], outputs: &mut [impl Write; 3]) -> Result {
    let fields = ["Country", "Total"].map(String::from);
    each_record(xml, Wanted { record: "Order", fields: &fields }, |values, order| {
        let is_large = values[1].parse::<f64>()? > 20000.0;
        let output = if is_large { 0 } else { 1 + usize::from(values[0] != "US") };
        Ok(outputs[output].write_all(order)?)
    })
}

pub fn flat(text: &[u8], mut out: impl Write) -> Result {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text);
    let mut record = csv::StringRecord::new();
    out.write_all(b"<Orders xmlns=\"urn:example:flat\">")?;
    while reader.read_record(&mut record)? {
        out.write_all(b"<Order>")?;
        for (name, value) in ["Id", "Date", "Name", "Country", "Total"].iter().zip(&record) {
            for part in ["<", name, ">", &partial_escape(value), "</", name, ">"] {
                out.write_all(part.as_bytes())?;
            }
        }
        out.write_all(b"</Order>")?;
    }
    out.write_all(b"</Orders>")?;
    Ok(out.flush()?)
}
