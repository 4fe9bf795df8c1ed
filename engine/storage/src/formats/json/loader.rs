//! Pig's JsonLoader, which reads one JSON object per line and assigns its values to fields by
//! position, ignoring the keys.

use pigbook_data::text::excerpt;
use pigbook_data::{
    ColumnBuilder, Error, OpenSchemaFieldType, Result, RunContext, Schema, Warning,
};

use super::JsonColumns;
use super::line::{JsonField, JsonLineParser};
use super::tokens::JsonTokenizer;
use crate::chunk::chunks;
use crate::formats::text::{TextBlock, TextBlockReader};
use crate::interface::{InputCapabilities, InputFormat, ScanRequest, SchemaRequest};
use crate::typed::ScanCastContext;
use crate::{Chunks, InputFile, declared, schema_file};

#[derive(Clone, Debug)]
pub struct JsonLoader {
    declared: Option<Schema>,
}

impl JsonLoader {
    pub fn parse(arguments: &[&str]) -> Result<Self> {
        let declared =
            arguments.first().map(|text| declared::parse(text, OpenSchemaFieldType::Dyn));
        Ok(Self { declared: declared.transpose()? })
    }
}

impl InputFormat for JsonLoader {
    fn schema(&self, request: &SchemaRequest) -> Result<Schema> {
        let SchemaRequest { files, location, .. } = *request;
        if let Some(declared) = &self.declared {
            return Ok(declared.clone());
        }
        schema_file::find(files, location, OpenSchemaFieldType::Dyn)?.ok_or_else(|| {
            Error::new(format!("JsonLoader finds no .pig_schema file at '{location}'")).hint(
                "give it a schema, as in JsonLoader('id:int, name:chararray'), \
                 or load USING AutoStorage(), which needs none",
            )
        })
    }

    fn read(&self, scan: ScanRequest) -> Result<Chunks> {
        let target = ScanCastContext::of(&scan);
        let schema = match &self.declared {
            Some(declared) => declared.clone(),
            None => schema_file::beside(scan.schema_source, OpenSchemaFieldType::Dyn)?
                .unwrap_or_else(|| scan.schema.clone()),
        };
        let fields = JsonField::all(&schema);
        let types = Vec::from_iter(fields.iter().map(|field| field.ty.clone()));
        let batches = TextBlockReader::lines(&scan)?.map(move |block| {
            let (block, mut columns) = (block?, JsonColumns::builders(&types, &target));
            read_block(&block, &fields, &mut columns, &target.env)?;
            Ok((JsonColumns::new(columns, block.table.len(), &target)?, block.bytes))
        });
        Ok(chunks(batches, scan.chunk_rows))
    }

    fn is_splittable(&self, file: &InputFile) -> bool {
        !file.is_compressed()
    }

    fn capabilities(&self) -> InputCapabilities {
        InputCapabilities { reads_lines: true, names_columns: true, ..InputCapabilities::default() }
    }
}

fn read_block(
    block: &TextBlock,
    fields: &[JsonField],
    columns: &mut [ColumnBuilder],
    env: &RunContext,
) -> Result<()> {
    let (mut faulty, mut disordered) = (Vec::new(), Vec::new());
    for row in 0..block.table.len() {
        let tokens = JsonTokenizer::new(block.table.text_from(row), block.table.record(row).len());
        let mut line = JsonLineParser { tokens, env, fault: None, has_keys_out_of_order: false };
        line.record(fields, columns, row);
        faulty.extend(line.fault.map(|fault| (row, fault)));
        disordered.extend(line.has_keys_out_of_order.then_some(row));
    }
    let example =
        |row: usize| format!("{} ({})", excerpt(block.table.record(row)), block.describe_row(row));
    let mut faults =
        faulty.iter().map(|&(row, fault)| format!("{fault} in {}", example(row))).peekable();
    let hint = "JsonLoader takes values by position; load USING AutoStorage() to take them by key";
    if let Some(first) = faults.peek() {
        if env.strict {
            return Err(Error::new(format!("JsonLoader cannot read a line: {first}")).hint(hint));
        }
        let warning =
            Warning::new("lines that do not fit JsonLoader's schema were loaded with nulls");
        env.warnings.add(warning.hint(hint).count(faulty.len()).examples(faults));
    }
    if !disordered.is_empty() {
        let warning = Warning::new(
            "keys stand in another order than JsonLoader's fields, so values went to the wrong ones",
        );
        let warning = warning.hint(hint).count(disordered.len());
        env.warnings.add(warning.examples(disordered.into_iter().map(example)));
    }
    Ok(())
}
