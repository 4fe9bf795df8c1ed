//! AutoStorage as a storer: one file, with names, in the format of its extension.

use std::path::Path;

use pigbook_data::{Column, Error, Result, Schema, Type};

use super::options::{Format, Header};
use super::{Auto, inner_extension};
use crate::compression::Codec;
use crate::json::JsonRows;
use crate::options::{ExcelOptions, LineEnds};
use crate::parquet::ParquetSink;
use crate::store::{RowFormat, Rows, Sink};
use crate::typed::export::needs_schema;
use crate::typed::names::column_names;

impl Auto {
    pub fn sink(&self, target: &Path, schema: &Schema) -> Result<Box<dyn Sink>> {
        let Self { format, delimiter, header, .. } = *self;
        if *self != Self::for_writing(format, delimiter, header) {
            return Err(Error::new(
                "as a storer, AutoStorage takes only -format, -delimiter and '-header none'",
            ));
        }
        let (codec, extension) = (Codec::for_output(target), inner_extension(target));
        // A program that opens a .json file expects one document.
        let named = Format::named(&extension).filter(|_| extension != "json");
        let csv = |usual: u8| {
            if schema.is_unknown() && header != Header::None {
                return Err(needs_schema("AutoStorage"));
            }
            let dialect = ExcelOptions {
                delimiter: delimiter.unwrap_or(usual),
                multiline: true,
                line_ends: LineEnds::Unchanged,
                skips_header: false,
                writes_header: header != Header::None,
            };
            Ok(Rows::sink(Csv(dialect), schema, codec))
        };
        match format.or(named) {
            Some(Format::Csv) => csv(b','),
            Some(Format::Tsv) => csv(b'\t'),
            Some(Format::Json) => Ok(Rows::sink(JsonRows::plain(schema)?, schema, codec)),
            Some(Format::Parquet) if codec == Codec::None => ParquetSink::boxed(schema, &Type::Chararray, "AutoStorage"),
            _ => Err(Error::new(format!("AutoStorage cannot write a file named '{}'", crate::files::name_of(target)))
                .hint("end the name with .csv, .tsv, .jsonl or .parquet, or give the format, as in AutoStorage('-format csv')")),
        }
    }
}

struct Csv(ExcelOptions);

impl RowFormat for Csv {
    fn header(&self, schema: &Schema) -> Vec<u8> {
        let names = column_names(schema);
        let fields = names.iter().map(|name| pigbook_data::Field::new(name, Type::Null));
        self.0.header(&Schema::closed(fields))
    }

    fn rows(&self, schema: &Schema, columns: &[Column], out: &mut Vec<u8>) -> Result<()> {
        self.0.rows(schema, columns, out)
    }
}
