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
use crate::error::shown;
use crate::value::types::{Digits, float, int};
use crate::value::{Column, FieldType, time};

/// A row group ends when its values take this much memory.
const ROW_GROUP: usize = 16 << 20;
/// About this many values are converted for the writer at a time.
const STRIDE: usize = 4096;
/// For a `decimal` that does not say.
const USUAL_DIGITS: Digits = Digits { precision: 38, scale: 9 };

pub(crate) struct ParquetTable {
    /// It writes to memory, which is emptied after each row group.
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<Buffer>,
}

/// Why a value of the right type cannot be stored without changing it.
pub(crate) struct Misfit {
    pub cause: String,
    pub help: String,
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
    /// How many levels and values there were before the last row.
    before_row: (usize, usize),
}

impl ParquetTable {
    pub fn new(names: &[String], columns: &[Column]) -> io::Result<Self> {
        let buffer = |(name, &column): (&String, _)| {
            let (definitions, repetitions, bytes, ends, before_row) = Default::default();
            Buffer { name: name.clone(), column, definitions, repetitions, bytes, ends, before_row }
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

    /// Adds all of a row, or none of it.
    pub fn row<'a>(
        &mut self,
        values: impl Iterator<Item = Option<&'a [u8]>>,
    ) -> Result<(), Misfit> {
        for (index, value) in values.enumerate() {
            if let Err(misfit) = self.columns[index].push(value) {
                self.columns[..=index]
                    .iter_mut()
                    .for_each(|column| column.truncate(column.before_row));
                return Err(misfit);
            }
        }
        Ok(())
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
            buffer.truncate((0, 0));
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
                let Digits { precision, scale } = digits.unwrap_or(USUAL_DIGITS);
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

    fn truncate(&mut self, (levels, values): (usize, usize)) {
        self.definitions.truncate(levels);
        self.repetitions.truncate(levels);
        self.ends.truncate(values);
        self.bytes.truncate(self.ends.last().copied().unwrap_or(0));
    }

    fn push(&mut self, value: Option<&[u8]>) -> Result<(), Misfit> {
        self.before_row = (self.definitions.len(), self.ends.len());
        match value {
            _ if !self.column.is_list => self.push_item(value, false),
            None | Some(b"[]") => {
                self.definitions.push(0);
                self.repetitions.push(0);
                Ok(())
            }
            Some(list) => json::items(list)
                .enumerate()
                .try_for_each(|(index, item)| self.push_item(item.as_deref(), index > 0)),
        }
    }

    fn push_item(&mut self, value: Option<&[u8]>, repeats: bool) -> Result<(), Misfit> {
        self.definitions.push(self.defined() - i16::from(value.is_none()));
        self.repetitions.push(repeats.into());
        if let Some(value) = value {
            self.store(value).ok_or_else(|| self.misfit(value))?;
            self.ends.push(self.bytes.len());
        }
        Ok(())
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
                store(&digits.unwrap_or(USUAL_DIGITS).mantissa(text)?.to_be_bytes())
            }
            FieldType::Timestamp { has_nanos } => {
                let unit = if has_nanos { 1 } else { 1000 };
                let nanos = time::timestamp(text).filter(|nanos| nanos % unit == 0)?;
                store(&i64::try_from(nanos / unit).ok()?.to_be_bytes())
            }
        }
        Some(())
    }

    #[cold]
    fn misfit(&self, value: &[u8]) -> Misfit {
        let (holds, instead) = match self.column.of_type {
            FieldType::Timestamp { has_nanos: false } => ("whole microseconds", "timestamp(ns)"),
            FieldType::Timestamp { has_nanos: true } => ("the years 1678 to 2261", "timestamp"),
            _ => ("29 digits before the point and 9 after it", "decimal(38,N)"),
        };
        let name = &self.name;
        Misfit {
            cause: format!(
                "`{name}` is \"{}\", and its Parquet column holds {holds}",
                shown(value)
            ),
            help: format!("ask for `{name}:{instead}`, or leave out the type to keep it as text"),
        }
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
