//! Rows of fields as Parquet, one bounded row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::json;
use crate::value::types::{Digits, float, int};
use crate::value::{Column, FieldType, time};

/// A row group ends when its values take this much memory.
const ROW_GROUP: usize = 16 << 20;
/// About this many values are converted for the writer at a time.
const STRIDE: usize = 4096;

pub(crate) struct ParquetTable {
    /// It writes to memory, which is emptied after each row group.
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<Buffer>,
}

/// One column of the row group that is being filled.
struct Buffer {
    name: String,
    column: Column,
    /// Parquet's levels, one of each for every value, null or empty list.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// The values that are not null, as big-endian numbers or as text, and where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl ParquetTable {
    pub fn new(names: &[String], columns: &[Column]) -> io::Result<Self> {
        let buffer = |(name, &column): (&String, _)| {
            let (definitions, repetitions, bytes, ends) = Default::default();
            Buffer { name: name.clone(), column, definitions, repetitions, bytes, ends }
        };
        let columns: Vec<_> = names.iter().zip(columns).map(buffer).collect();
        let fields = columns.iter().map(|column| column.schema().map(Arc::new));
        let schema = Type::group_type_builder("schema")
            .with_fields(fields.collect::<ParquetResult<_>>()?)
            .build()?;
        // An index of pages would wait in memory for the end of the file.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .build();
        let writer = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?;
        Ok(Self { writer, columns })
    }

    /// Adds a row whose values have passed [`FieldType::parquet_misfit`].
    pub fn row<'a>(&mut self, values: impl Iterator<Item = Option<&'a [u8]>>) {
        self.columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
    }

    pub fn is_full(&self) -> bool {
        self.columns.iter().map(Buffer::size).sum::<usize>() >= ROW_GROUP
    }

    pub fn write_row_group(&mut self, out: &mut impl Write) -> io::Result<()> {
        let mut group = self.writer.next_row_group()?;
        for buffer in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema has one for each buffer");
            buffer.write(column.untyped())?;
            column.close()?;
            buffer.clear();
        }
        group.close()?;
        self.writer.flush()?;
        out.write_all(&std::mem::take(self.writer.inner_mut()))
    }

    pub fn finish(mut self, out: &mut impl Write) -> io::Result<()> {
        if self.columns.iter().any(|column| column.size() > 0) {
            self.write_row_group(out)?;
        }
        out.write_all(&self.writer.into_inner()?)
    }
}

impl Buffer {
    fn schema(&self) -> ParquetResult<Type> {
        let name = if self.column.is_list { "element" } else { &self.name };
        let of = |physical, logical| {
            Type::primitive_type_builder(name, physical).with_logical_type(logical)
        };
        let value = match self.column.of_type {
            FieldType::Text => of(Physical::BYTE_ARRAY, Some(LogicalType::String)),
            FieldType::Int => of(Physical::INT64, None),
            FieldType::Float => of(Physical::DOUBLE, None),
            FieldType::Bool => of(Physical::BOOLEAN, None),
            FieldType::Date => of(Physical::INT32, Some(LogicalType::Date)),
            FieldType::Timestamp { has_nanos } => {
                let unit = if has_nanos { TimeUnit::NANOS } else { TimeUnit::MICROS };
                of(Physical::INT64, Some(LogicalType::timestamp(true, unit)))
            }
            FieldType::Decimal(digits) => {
                let Digits { precision, scale } = digits.unwrap_or(Digits::PARQUET);
                let (precision, scale) = (precision.into(), scale.into());
                of(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale, precision)))
                    .with_length(size_of::<i128>() as i32)
                    .with_precision(precision)
                    .with_scale(scale)
            }
        };
        let value = value.with_repetition(Repetition::OPTIONAL).build()?;
        if !self.column.is_list {
            return Ok(value);
        }
        let items = Type::group_type_builder("list")
            .with_repetition(Repetition::REPEATED)
            .with_fields(vec![value.into()]);
        Type::group_type_builder(&self.name)
            .with_repetition(Repetition::REQUIRED)
            .with_logical_type(Some(LogicalType::List))
            .with_fields(vec![items.build()?.into()])
            .build()
    }

    fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..]) + 2 * size_of_val(&self.definitions[..])
    }

    /// The definition level of a value that is there. A null has one less, and an empty list 0.
    fn defined(&self) -> i16 {
        1 + i16::from(self.column.is_list)
    }

    fn clear(&mut self) {
        self.definitions.clear();
        self.repetitions.clear();
        self.bytes.clear();
        self.ends.clear();
    }

    fn push(&mut self, value: Option<&[u8]>) {
        match value {
            _ if !self.column.is_list => self.push_item(value, false),
            None | Some(b"[]") => {
                self.definitions.push(0);
                self.repetitions.push(0);
            }
            Some(list) => json::items(list)
                .enumerate()
                .for_each(|(index, item)| self.push_item(item.as_deref(), index > 0)),
        }
    }

    fn push_item(&mut self, value: Option<&[u8]>, repeats: bool) {
        self.definitions.push(self.defined() - i16::from(value.is_none()));
        self.repetitions.push(repeats.into());
        if let Some(value) = value {
            self.store(value).expect("it was checked when the field was computed");
            self.ends.push(self.bytes.len());
        }
    }

    fn store(&mut self, text: &[u8]) -> Option<()> {
        let mut store = |bytes: &[u8]| self.bytes.extend_from_slice(bytes);
        match self.column.of_type {
            FieldType::Text => store(text),
            FieldType::Int => store(&int(text)?.to_be_bytes()),
            FieldType::Float => store(&float(text)?.to_be_bytes()),
            FieldType::Bool => store(&[u8::from(text == b"true")]),
            FieldType::Date => store(&time::date(text)?.to_be_bytes()),
            FieldType::Decimal(digits) => {
                store(&digits.unwrap_or(Digits::PARQUET).mantissa(text)?.to_be_bytes())
            }
            FieldType::Timestamp { has_nanos } => {
                store(&time::ticks(text, has_nanos)?.to_be_bytes())
            }
        }
        Some(())
    }

    fn write(&self, writer: &mut ColumnWriter<'_>) -> ParquetResult<()> {
        fn whole<const N: usize>(bytes: &[u8]) -> [u8; N] {
            bytes.try_into().expect("it was stored with this length")
        }
        match writer {
            ColumnWriter::BoolColumnWriter(to) => self.feed(to, |bytes| bytes == [1]),
            ColumnWriter::Int32ColumnWriter(to) => self.feed(to, |b| i32::from_be_bytes(whole(b))),
            ColumnWriter::Int64ColumnWriter(to) => self.feed(to, |b| i64::from_be_bytes(whole(b))),
            ColumnWriter::DoubleColumnWriter(to) => self.feed(to, |b| f64::from_be_bytes(whole(b))),
            // Copies, because the footer's statistics would keep a shared buffer alive.
            ColumnWriter::ByteArrayColumnWriter(to) => self.feed(to, |bytes| bytes.into()),
            ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
                self.feed(to, |bytes| ByteArray::from(bytes).into())
            }
            _ => unreachable!("the schema has no such column"),
        }
    }

    fn feed<T: DataType>(
        &self,
        writer: &mut ColumnWriterImpl<'_, T>,
        convert: impl Fn(&[u8]) -> T::T,
    ) -> ParquetResult<()> {
        let mut start = 0;
        let mut stored = self
            .ends
            .iter()
            .map(|&end| convert(&self.bytes[std::mem::replace(&mut start, end)..end]));
        let (mut from, mut values) = (0, Vec::new());
        while from < self.definitions.len() {
            // The writer takes only whole rows.
            let mut to = self.definitions.len().min(from + STRIDE);
            to += self.repetitions[to..].iter().take_while(|&&level| level > 0).count();
            let definitions = &self.definitions[from..to];
            let count = definitions.iter().filter(|&&level| level == self.defined()).count();
            values.clear();
            values.extend(stored.by_ref().take(count));
            let repetitions = self.column.is_list.then(|| &self.repetitions[from..to]);
            writer.write_batch(&values, Some(definitions), repetitions)?;
            from = to;
        }
        Ok(())
    }
}
