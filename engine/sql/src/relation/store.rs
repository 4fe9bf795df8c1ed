//! STORE. Each row is written as one line of text, which Pig's rules have already formatted.

use pigbook_data::{OpenSchemaFieldType, Schema, Type};
use pigbook_plan::Expr;
use pigbook_storage::{
    CsvExcelStorageOptions, LineEndStyle, PigStorageOptions, fixed_width_columns,
};
use sqlparser::ast::Ident;

use super::{Rows, substitute};
use crate::expr::{Value, literal_pattern};
use crate::syntax::{Sql, call, column, number};
use crate::translator::Translator;
use crate::{Dialect, Result, Statement, StatementKind, Store};

const PLAIN_TEXT: &str = "FORMAT csv, QUOTE '', ESCAPE ''";

const TABLE: &str = "pig_store";

/// How a storer writes its rows.
struct Lines {
    line: Sql,
    header: Option<String>,
    has_windows_line_ends: bool,
    /// The delimiter in `.pig_header`, if the storer writes files that describe the schema.
    describes_schema: Option<u8>,
}

impl Lines {
    fn new(line: Sql) -> Self {
        Self { line, header: None, has_windows_line_ends: false, describes_schema: None }
    }
}

impl Translator<'_> {
    /// Returns the statements of a STORE.
    pub(super) fn store(
        &mut self,
        rows: Rows,
        schema: &Schema,
        store: &Store,
    ) -> Result<Vec<Statement>> {
        let path = self.local_path(&store.location.to_string())?;
        let is_gzip = path.ends_with(".gz");
        let can_gzip = self.dialect == Dialect::DuckDb && store.storer.to_string() == "PigStorage";
        if store.storer.has_codec() || (is_gzip && !can_gzip) {
            return Err(self.refusal("this compressed output"));
        }
        let row = self.value(&substitute(&Expr::row(schema), &rows.columns), &rows.scope)?;
        let Lines { line, header, has_windows_line_ends, describes_schema } =
            self.lines(row, schema, store)?;
        // DuckDB prints the name of the one column as the header.
        if header.as_ref().is_some_and(|it| it.is_empty() || it.contains(['"', '\\', '\0', '\n'])) {
            return Err(self.refusal("this header"));
        }
        let kind = StatementKind::Store { path: path.clone(), is_sorted: rows.is_sorted };
        let mut options = format!("{PLAIN_TEXT}, HEADER {}", header.is_some());
        let name = header.map_or_else(|| Ident::new("_line"), |it| Ident::with_quote('"', it));
        let query = self.whole_query(rows, vec![(line, Some(name))]);
        let target = self.string(&path);
        // DuckDB's COPY takes only a plain literal, and reads a backslash in it as a slash.
        if path.contains(|c: char| c.is_control() || c == '\\') {
            return Err(self.refusal("a path with a backslash or a control character"));
        }
        options += if is_gzip { ", COMPRESSION gzip" } else { ", COMPRESSION none" };
        options += if has_windows_line_ends { r", NEW_LINE '\r\n'" } else { "" };
        options += if store.storer.overwrites() { ", OVERWRITE true" } else { "" };
        let sql = match self.dialect {
            // A limit on the size of a file makes DuckDB write a folder of parts.
            Dialect::DuckDb => format!(
                "COPY (\n  {}\n) TO {target} (\n  {options},\n  \
                 FILENAME_PATTERN 'part-{{i}}', FILE_SIZE_BYTES '1TB', PRESERVE_ORDER true\n)",
                query.replace('\n', "\n  ")
            ),
            Dialect::Spark if store.storer.overwrites() => {
                format!("INSERT OVERWRITE DIRECTORY {target} USING text\n{query}")
            }
            Dialect::Spark => return self.create_table(kind, store, &query),
        };
        let mut statements = vec![Statement { kind, sql }];
        if let Some(delimiter) = describes_schema {
            for (name, bytes) in store.storer.schema_files(schema, delimiter)? {
                let text = self.string(String::from_utf8_lossy(&bytes).trim_end_matches('\n'));
                let file = self.string(&format!("{path}/{name}"));
                let sql = format!("COPY (SELECT {text}) TO {file} ({PLAIN_TEXT}, HEADER false)");
                statements.push(Statement::setup(sql));
            }
        }
        Ok(statements)
    }

    /// Writes a folder in Spark through a table, which is the one way that will not replace a folder
    /// that has files. Spark would take a relative path to start from its warehouse.
    fn create_table(
        &self,
        kind: StatementKind,
        store: &Store,
        query: &str,
    ) -> Result<Vec<Statement>> {
        let folder = self.string(&format!("file:{}", store.location.output_name()?.display()));
        let sql = format!("CREATE TABLE {TABLE} USING text LOCATION {folder} AS\n{query}");
        let drop = format!("-- The table is external, so its files stay.\nDROP TABLE {TABLE}");
        Ok(vec![Statement { kind, sql }, Statement::setup(drop)])
    }

    fn lines(&mut self, row: Value, schema: &Schema, store: &Store) -> Result<Lines> {
        let hint = "PigStorage, CSVExcelStorage, JsonStorage and FixedWidthStorer are translated";
        let Some(arguments) = store.storer.arguments() else {
            return Err(self.refusal("a user's storer").hint(hint));
        };
        let name = store.storer.to_string();
        if self.dialect == Dialect::Spark && (name != "PigStorage" || store.describes_schema()) {
            return Err(self.refusal("a storer other than plain PigStorage"));
        }
        match name.as_str() {
            "PigStorage" | "PigStorageSchema" => {
                let delimiter = PigStorageOptions::parse(&arguments)?.delimiter;
                let arguments = [self.texts(row)?, self.string(&self.delimiter(delimiter)?)];
                let describes_schema = store.describes_schema().then_some(delimiter);
                Ok(Lines { describes_schema, ..Lines::new(self.call("join_line", arguments)?) })
            }
            "CSVExcelStorage" => {
                self.csv_lines(row, schema, &CsvExcelStorageOptions::parse(&arguments)?)
            }
            "JsonStorage" => {
                let line = self.json(row, &Type::Tuple(store.storer.stored(schema)))?;
                Ok(Lines { describes_schema: Some(b'\t'), ..Lines::new(line) })
            }
            "FixedWidthStorer" => self.fixed_width_line(&row, &arguments).map(Lines::new),
            _ => Err(self.refusal(format_args!("the storer {name}")).hint(hint)),
        }
    }

    fn fixed_width_line(&mut self, row: &Value, arguments: &[&str]) -> Result<Sql> {
        let (ranges, fields) =
            (fixed_width_columns(arguments, "FixedWidthStorer")?, self.columns(row)?);
        if arguments.get(1).is_some_and(|it| it.eq_ignore_ascii_case("WRITE_HEADER"))
            || row.schema().element().is_some()
            || fields.len() > ranges.len()
            || fields.iter().any(|it| matches!(it.ty, Type::DateTime | Type::Dyn))
        {
            return Err(self.refusal("this use of FixedWidthStorer"));
        }
        let (mut pieces, mut end) = (Vec::new(), 0);
        for (field, range) in fields.into_iter().zip(ranges) {
            pieces.extend((range.start > end).then(|| self.string(&" ".repeat(range.start - end))));
            let is_real = column(&matches!(field.ty, Type::Float | Type::Double).to_string());
            let text = self.text(field)?;
            pieces.push(match range.end {
                usize::MAX => text,
                _ => self.call("fixed_text", [text, number(range.len()), is_real])?,
            });
            end = range.end;
        }
        Ok(call("concat", pieces))
    }

    fn csv_lines(
        &mut self,
        row: Value,
        schema: &Schema,
        options: &CsvExcelStorageOptions,
    ) -> Result<Lines> {
        let delimiter = self.delimiter(options.delimiter)?;
        let breaks = if options.multiline { r"\r\n" } else { "" };
        let special = self.string(&format!("[\"{}{breaks}]", literal_pattern(&delimiter)));
        let texts = Type::Tuple(Schema::unknown(OpenSchemaFieldType::Raw));
        let fields = Value::new(self.texts(row)?, &texts);
        let quoted = self.map_items(fields, |this, field| {
            let quoted = this.call("csv_quoted", [field.sql, special])?;
            let line_end = match options.line_ends {
                LineEndStyle::Unchanged => return Ok(Value::new(quoted, &Type::Raw)),
                LineEndStyle::Unix => "\n",
                LineEndStyle::Windows => "\r\n",
            };
            let arguments = [quoted, this.string(r"\r?\n"), this.string(line_end)];
            Ok(Value::new(this.call("replace", arguments)?, &Type::Raw))
        })?;
        let names = store_names(schema).join(&delimiter);
        Ok(Lines {
            header: (options.writes_header && !schema.is_unknown()).then_some(names),
            has_windows_line_ends: options.line_ends == LineEndStyle::Windows,
            ..Lines::new(self.call("join_line", [quoted.sql, self.string(&delimiter)])?)
        })
    }
}

fn store_names(schema: &Schema) -> Vec<&str> {
    schema.fields().iter().map(|field| field.name.as_deref().unwrap_or_default()).collect()
}

impl Store {
    /// Returns whether the storer also writes `.pig_schema`, which changes what a later LOAD means.
    pub(crate) fn describes_schema(&self) -> bool {
        let arguments = self.storer.arguments().unwrap_or_default();
        match self.storer.to_string().as_str() {
            "PigStorage" => PigStorageOptions::parse(&arguments).is_ok_and(|it| it.schema),
            name => matches!(name, "PigStorageSchema" | "JsonStorage"),
        }
    }
}
