//! LOAD.

use pigbook_data::{OpenSchemaFieldType, Schema, Type};
use pigbook_plan::{BoundLoad, Relation, SortExpr};
use sqlparser::ast::Ident;

use super::text_format::TextFormat;
use super::{OrderNeed, Rows};
use crate::Result;
use crate::expr::Value;
use crate::syntax::{Select, Source, Sql, column, identifier, template};
use crate::translator::Translator;

impl Translator<'_> {
    pub(super) fn load(&mut self, node: &Relation, load: &BoundLoad) -> Result<Rows> {
        let has_no_arguments = load.loader.arguments().is_some_and(|it| it.is_empty());
        if load.loader.to_string() == "ParquetLoader" && has_no_arguments {
            return self.load_parquet(node, load);
        }
        if load.loader.to_string() == "AutoStorage" {
            return self.load_auto(node, load);
        }
        let TextFormat { records, fields, condition, skips_header } =
            self.text_format(&load.loader)?;
        let mut columns = vec![(fields, Some(Ident::new("fields")))];
        let is_ordered = self.order_needs[node] == OrderNeed::All;
        if is_ordered || skips_header {
            columns.push((self.call("line_order", [])?, Some(Ident::new("line_order"))));
        }
        if skips_header {
            columns.push((self.call_for("SKIP_INPUT_HEADER", "file", vec![])?, None));
        }
        let mut lines =
            Select { condition, ..Select::new(self.files(node, &load.location, Some(records))?) }
                .query(columns);
        if skips_header {
            let header =
                template("first_value(fields) OVER (PARTITION BY file ORDER BY line_order)", []);
            let columns = [column("fields"), column("line_order")].map(|it| (it, None));
            let columns = columns.into_iter().chain([(header, Some(Ident::new("header")))]);
            lines = Select::new(Source::Query(Box::new(lines))).query(columns.collect());
        }
        let mut rows = Rows::new(Source::Query(Box::new(lines)));
        // As in Pig, every row that equals its file's header is dropped.
        rows.select.condition = skips_header.then(|| template("fields <> header", []));
        let fields =
            Value::new(column("fields"), &Type::Tuple(Schema::unknown(OpenSchemaFieldType::Raw)));
        for (at, ty) in node.schema.columns().iter().enumerate() {
            if let Some(value) = self.typed_field(&load.loader, at, ty)? {
                let field = rows.add(Value::new(value, ty));
                rows.columns.push(field);
                continue;
            }
            let text = if node.schema.element().is_some() {
                fields.clone()
            } else {
                self.field(&fields, at)?
            };
            // Spark allows a call of a SQL function here, but not inside a lambda.
            let must_inline = self.definitions.must_inline;
            let is_map_of_texts =
                matches!(ty, Type::Map(map) if matches!(*map.values, Type::Raw | Type::Chararray));
            self.definitions.must_inline &= ty.is_complex() && !is_map_of_texts;
            let cast = self.cast(text, ty);
            self.definitions.must_inline = must_inline;
            let span = load.field_spans.get(at).copied().unwrap_or(load.path_span);
            let field = rows.add(Value::new(cast.map_err(|error| error.or_at(span))?, ty));
            rows.columns.push(field);
        }
        let value = rows.add(Value::new(column("line_order"), &Type::Long));
        rows.order.extend(is_ordered.then_some(SortExpr { value, descending: false }));
        Ok(rows)
    }

    fn load_parquet(&mut self, node: &Relation, load: &BoundLoad) -> Result<Rows> {
        let stored = load.loader.file_fields().filter(|it| it.element().is_none());
        let stored =
            stored.ok_or_else(|| self.refusal("a Parquet file that cannot be read yet"))?;
        let mut rows = Rows::new(self.files(node, &load.location, None)?);
        for (field, ty) in stored.fields().iter().zip(node.schema.columns()) {
            use Type::*;
            let name = field.original_name().or(field.name.as_deref()).unwrap_or_default();
            if !matches!(field.ty, Boolean | Int | Long | Float | Double | Chararray)
                || field.metadata.logical_type.is_some()
            {
                return Err(
                    self.refusal(format_args!("a Parquet column of type {}", field.ty.name()))
                );
            }
            let is_twin = |other: &&pigbook_data::Field| {
                other
                    .original_name()
                    .or(other.name.as_deref())
                    .is_some_and(|it| it.eq_ignore_ascii_case(name))
            };
            if name.is_empty()
                || name.contains(['"', '`', '\\', '$', '\n', '\0'])
                || stored.fields().iter().filter(is_twin).count() > 1
            {
                return Err(self.refusal("the name of one of these Parquet columns"));
            }
            let value = self.typed(Sql::Identifier(identifier(name, self.dialect)), &field.ty);
            let value = self.cast(Value::new(value, &field.ty), &ty)?;
            let value = rows.add(Value::new(value, &ty));
            rows.columns.push(value);
        }
        Ok(rows)
    }
}
