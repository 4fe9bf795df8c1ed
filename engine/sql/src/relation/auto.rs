//! AutoStorage on delimited text. The SQL reads the layout and the types that were inferred when the
//! script was bound, and stops with an error on a file, a row or a value that does not fit them.

use std::io::Read;

use pigbook_data::{Field, Type};
use pigbook_plan::{BoundLoad, Relation, SortExpr};
use pigbook_storage::{
    DateOrder, DecimalMark, FileColumnMapping, Quoting, TableDialect, TextTables, ValueFormat,
};
use sqlparser::ast::{Ident, Query};

use super::{OrderNeed, Rows};
use crate::expr::{Value, literal_pattern};
use crate::syntax::{Select, Source, Sql, column, number, template, union_all};
use crate::translator::Translator;
use crate::{Dialect, Result};

/// The most bytes above a table's first row. The SQL quotes them.
const MAX_HEADING_BYTES: u64 = 1 << 16;
/// A pattern that matches nothing.
const NOTHING: &str = r"\b\B";

/// Returns the first `lines` lines of the local file at `url`, with their line ends.
fn heading(url: &str, lines: u64) -> Option<String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(url.strip_prefix("file:")?).ok()?;
    let is_whole =
        file.take(MAX_HEADING_BYTES).read_to_end(&mut bytes).ok()? < MAX_HEADING_BYTES as usize;
    bytes.extend(is_whole.then_some(b'\n'));
    let all = bytes.chunk_by(|&a, &b| a != b'\n' && (a != b'\r' || b == b'\n'));
    let length: usize = all.take(lines as usize).map(<[u8]>::len).sum();
    let text =
        str::from_utf8(&bytes[..length]).ok().filter(|_| is_whole || length < bytes.len())?;
    Some(text.strip_prefix('\u{FEFF}').unwrap_or(text).to_owned())
}

impl Translator<'_> {
    pub(super) fn load_auto(&mut self, node: &Relation, load: &BoundLoad) -> Result<Rows> {
        if self.dialect == Dialect::Spark {
            return Err(self.refusal("the loader AutoStorage"));
        }
        let tables = load.loader.text_tables();
        let tables =
            tables.ok_or_else(|| self.refusal("AutoStorage on anything but plain CSV or TSV"))?;
        let files = self.file_list(node, &load.location)?;
        let mut headings = Vec::new();
        for (url, mapping) in &tables.files {
            let heading = heading(url, mapping.layout.lines.start);
            headings.push(heading.ok_or_else(|| self.refusal("the header of these files"))?);
        }
        let mut distinct = headings.clone();
        distinct.sort();
        distinct.dedup();
        let all = self.list(distinct.iter().map(|it| self.string(it)).collect());
        // A file is recognised by its heading, so those that share one must be read alike.
        let mut queries: Vec<(&String, Query)> = Vec::new();
        for (heading, (_, mapping)) in headings.iter().zip(&tables.files) {
            let arguments = vec![files.clone(), self.string(heading), all.clone()];
            let query = self.auto_table(node, &tables, mapping, arguments)?;
            match queries.iter().find(|it| it.0.starts_with(heading) || heading.starts_with(it.0)) {
                None => queries.push((heading, query)),
                Some(known) if known.1 == query => {}
                Some(_) => return Err(self.refusal("AutoStorage on files of unlike layouts")),
            }
        }
        let query = union_all(queries.into_iter().map(|it| it.1).collect());
        let mut rows = Rows::new(Source::Query(Box::new(query)));
        for (at, ty) in node.schema.columns().iter().enumerate() {
            let field = rows.add(Value::new(column(&format!("f{at}")), ty));
            rows.columns.push(field);
        }
        let value = rows.add(Value::new(column("line_order"), &Type::Long));
        let is_ordered = self.order_needs[node] == OrderNeed::All;
        rows.order.extend(is_ordered.then_some(SortExpr { value, descending: false }));
        Ok(rows)
    }

    /// Builds the query of the files of one layout. `arguments` are the first ones of `pig_table`.
    fn auto_table(
        &mut self,
        node: &Relation,
        tables: &TextTables,
        mapping: &FileColumnMapping,
        mut arguments: Vec<Sql>,
    ) -> Result<Query> {
        let (layout, width) = (&mapping.layout, mapping.columns.iter().flatten().count());
        let refusal = self.refusal("the layout of this table");
        let TableDialect::Text { syntax, is_aligned: false } = layout.source else {
            return Err(refusal);
        };
        if layout.width != Some(width) || !layout.keeps_totals {
            return Err(refusal.hint("dropped totals and empty columns are not translated"));
        }
        // A table of one column has no delimiter.
        let delimiter =
            self.delimiter(if syntax.delimiter == 0xFF { 0 } else { syntax.delimiter })?;
        let separator = literal_pattern(&delimiter);
        let (quoted, escape) = match syntax.quoting {
            Quoting::None => (NOTHING, ""),
            Quoting::Standard => (r#""(?:[^"]|"")*""#, r#""(")()"#),
            Quoting::Backslash => (r#""(?:[^"\\]|""|\\(?s:.))*""#, r#""(")|\\(["\\])"#),
            _ => return Err(refusal),
        };
        let cell = match escape {
            "" => format!("{separator}([^{separator}]*)"),
            _ => format!("{separator}({quoted}|[^\"{separator}]*)"),
        };
        arguments.push(self.string(quoted));
        self.definitions.require("table");
        let cells = [
            column("line"),
            column("may_be_note"),
            self.string(&delimiter),
            self.string(&cell),
            self.string(escape),
            column(if layout.quotes_mark_text { "true" } else { "false" }),
            number(width),
            self.list(layout.header.iter().map(|it| self.string(it)).collect()),
        ];
        let cells = (self.call("cells", cells)?, Some(Ident::new("cells")));
        let lines = Select::new(Source::Function("pig_table", arguments));
        let lines = lines.query(vec![cells, (column("file"), None), (column("line_order"), None)]);
        let mut columns = Vec::new();
        for (at, ty) in node.schema.columns().iter().enumerate() {
            let partition = at.checked_sub(mapping.columns.len());
            let value =
                match (mapping.columns.get(at), partition.and_then(|at| tables.partitions.get(at)))
                {
                    (Some(Some((place, format))), _) => {
                        let text = template("cells[$1]", [number(place + 1)]);
                        let text = self.unless_among(text, tables.nulls)?;
                        self.auto_value(text, format, ty)?
                    }
                    (_, Some(field)) => self.partition(field, ty, tables.nulls)?,
                    _ => self.null(ty),
                };
            columns.push((value, Some(Ident::new(format!("f{at}")))));
        }
        columns.push((column("line_order"), None));
        // The condition also makes DuckDB check the rows when no field is read.
        let condition = Some(template("cells IS NOT NULL", []));
        Ok(Select { condition, ..Select::new(Source::Query(Box::new(lines))) }.query(columns))
    }

    fn unless_among(&mut self, text: Sql, nulls: &[String]) -> Result<Sql> {
        let list = self.list(nulls.iter().map(|it| self.string(it)).collect());
        if nulls.is_empty() { Ok(text) } else { self.call("unless_among", [text, list]) }
    }

    fn auto_value(&mut self, text: Sql, format: &ValueFormat, ty: &Type) -> Result<Sql> {
        let arguments = match ty {
            Type::Chararray | Type::Raw => return Ok(text),
            Type::Boolean => vec![text],
            Type::DateTime => {
                self.require_utc()?;
                let order = match format.orders[..] {
                    [DateOrder::DayFirst] => "dmy",
                    [DateOrder::MonthFirst] => "mdy",
                    _ => "",
                };
                vec![text, self.string(order), number(format.first_year)]
            }
            _ => {
                let marks = [(DecimalMark::Point, "."), (DecimalMark::Comma, ",")];
                let marks = marks.iter().filter(|it| format.marks.contains(&it.0));
                let marks = self.string(&marks.map(|it| it.1).collect::<String>());
                // A code such as EUR must have a space after it, and a percent sign cannot lead.
                let unit = match &*format.unit {
                    "%" => "%$".to_owned(),
                    unit if unit.ends_with(char::is_alphabetic) => format!("(?:{unit} | {unit})"),
                    unit => literal_pattern(unit),
                };
                vec![self.call("cell_number", [text, marks, self.string(&unit)])?]
            }
        };
        let what = format!("a {} in AutoStorage", ty.name());
        self.call_for(what, &format!("cell_{}", ty.name()), arguments)
    }

    /// Reads a field from the name of a folder such as `year=2024`.
    fn partition(&mut self, field: &Field, ty: &Type, nulls: &[String]) -> Result<Sql> {
        let key = field.original_name().or(field.name.as_deref()).unwrap_or_default();
        let value = match ty {
            Type::Long => r"0|-?[1-9]\d*",
            Type::Chararray => "[^/%_][^/%]*",
            Type::DateTime => r"\d{4}-\d\d-\d\d",
            _ => return Err(self.refusal(format_args!("a {} in a folder's name", ty.name()))),
        };
        // The last folder with the key decides, and gives no text if its value has another form.
        let pattern = format!("(?s).*/(?i:{})=(?:({value})|[^/]*)/", literal_pattern(key));
        let text = self.call("partition", [column("file"), self.string(&pattern)])?;
        let text = self.unless_among(text, nulls)?;
        match ty {
            Type::Long => Ok(self.typed(text, ty)),
            _ => self.cast(Value::new(text, &Type::Chararray), ty),
        }
    }
}
