//! A JSON tokenizer, Pig's JsonLoader, and a JSON Lines writer.

mod columns;
mod line;
mod loader;
mod simd;
pub mod tokens;
mod write;

use std::sync::Arc;

use pigbook_data::Result;

pub use self::columns::JsonColumns;
use self::loader::JsonLoader;
pub use self::simd::JsonKey;
pub use self::write::{JsonRowFormat, pig_names};
use crate::interface::{
    FormatDeclaration, OutputFormat, WritePlan, WriteRequest, loader, storer, text_parts,
};
use crate::schema_file;

pub static DECLARATION: FormatDeclaration = FormatDeclaration {
    loaders: &[loader("JsonLoader", 1, |words| Ok(Arc::new(JsonLoader::parse(words)?)))],
    storers: &[storer("JsonStorage", 0, |_| Ok(Arc::new(JsonStorage)))],
    self_describing: None,
    help: HELP,
};

const HELP: &str = "\
JsonLoader(['schema'])
JsonStorage()

Load and store one JSON object a line. JsonLoader matches values by position; AutoStorage matches by key.

Example:
  sales = LOAD 'sales.json' USING JsonLoader('shop:chararray, amount:double');";

/// Pig's storer of JSON Lines, which also writes the `.pig_schema` that JsonLoader needs.
struct JsonStorage;

impl OutputFormat for JsonStorage {
    fn plan(&self, request: &WriteRequest) -> Result<WritePlan> {
        let rows = JsonRowFormat::for_json_storage(request.schema)?;
        text_parts(request, rows, false, schema_file::describe(request.schema, b'\t')?)
    }
}
