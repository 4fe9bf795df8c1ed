//! Writes Parquet files, and joins them without decoding their pages.

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use pigbook_data::{Column, Error, Field, Result, Schema, Type};

use super::PIG_SCHEMA;
use crate::files::disk;
use crate::store::{FileWriter, Sink};
use crate::typed::export;
use crate::typed::names::column_names;

/// A row group is held in memory until it is whole, and is the unit of reading side by side.
const ROWS_IN_A_GROUP: usize = 1 << 17;
const LARGEST_GROUP: usize = 64 << 20;

#[derive(Clone)]
pub struct ParquetSink {
    given: Schema,
    stored: Schema,
}

impl ParquetSink {
    /// Fields of no type are stored as `bytes`.
    pub fn boxed(schema: &Schema, bytes: &Type, storer: &str) -> Result<Box<dyn Sink>> {
        Ok(Box::new(Self {
            given: schema.clone(),
            stored: export::storable(schema, bytes, storer)?,
        }))
    }

    fn batch(&self, columns: &[Column]) -> Result<RecordBatch> {
        Ok(export::structs(&self.stored, &export::conform(columns, &self.given, &self.stored)?)?
            .into())
    }

    fn open(&self, path: &Path) -> Result<ArrowWriter<File>> {
        let empty: Vec<_> =
            self.given.columns().into_iter().map(|ty| Column::nulls(ty, 0)).collect();
        let names = column_names(&self.stored);
        let fields = names.iter().zip(self.stored.fields());
        let described =
            Schema::closed(fields.map(|(name, field)| Field::new(name, field.ty.clone())));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_row_count(Some(ROWS_IN_A_GROUP))
            .set_key_value_metadata(Some(vec![KeyValue::new(
                PIG_SCHEMA.into(),
                described.to_string(),
            )]));
        // Our 64-bit offsets are no concern of those who read the file.
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(true);
        ArrowWriter::try_new_with_options(
            disk::create(path)?,
            self.batch(&empty)?.schema(),
            options,
        )
        .map_err(failure(path))
    }
}

impl Sink for ParquetSink {
    fn create(&self, path: &Path) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(Writer { sink: self.clone(), writer: self.open(path)?, path: path.to_owned() }))
    }

    fn join(&self, files: &[PathBuf]) -> Result<()> {
        let Some(first) = files.first() else { return Ok(()) };
        let (joined, failure) = (first.with_extension("joined"), failure(first));
        let (mut writer, _) = self.open(&joined)?.into_serialized_writer().map_err(&failure)?;
        for file in files {
            append_groups(&disk::open(file)?, &mut writer).map_err(&failure)?;
            disk::remove(file)?;
        }
        writer.close().map_err(&failure)?;
        disk::rename(&joined, first).map_err(disk::failure("write", first))
    }
}

fn append_groups(
    source: &File,
    writer: &mut SerializedFileWriter<File>,
) -> Result<(), ParquetError> {
    for group in ParquetMetaDataReader::new().parse_and_finish(source)?.row_groups() {
        let mut copy = writer.next_row_group()?;
        for column in group.columns() {
            let written = ColumnCloseResult {
                bytes_written: column.compressed_size() as u64,
                rows_written: group.num_rows() as u64,
                metadata: column.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            copy.append_column(source, written)?;
        }
        copy.close()?;
    }
    Ok(())
}

struct Writer {
    sink: ParquetSink,
    writer: ArrowWriter<File>,
    path: PathBuf,
}

impl FileWriter for Writer {
    fn write(&mut self, columns: &[Column]) -> Result<()> {
        self.writer.write(&self.sink.batch(columns)?).map_err(failure(&self.path))?;
        if self.writer.in_progress_size() >= LARGEST_GROUP {
            self.writer.flush().map_err(failure(&self.path))?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.writer.close().map(drop).map_err(failure(&self.path))
    }
}

fn failure(path: &Path) -> impl Fn(ParquetError) -> Error {
    move |cause| Error::new(format!("cannot write '{}': {cause}", path.display()))
}
