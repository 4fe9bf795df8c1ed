//! The query of a DUMP or a STORE.

use pigbook_data::{Schema, Type};

use sqlparser::ast::Ident;

use super::Rows;
use crate::syntax::{Sql, with};
use crate::translator::Translator;
use crate::{Output, Result, Statement, StatementKind};

/// Returns whether SQL's value for this type means the same to a reader as Pig's. A DUMP shows any
/// other value as Pig's text.
fn is_native(ty: &Type) -> bool {
    let is_native_row =
        |row: &Schema| row.element().is_none() && row.fields().iter().all(|it| is_native(&it.ty));
    match ty {
        Type::Dyn | Type::DateTime | Type::BigDecimal => false,
        Type::Tuple(row) => is_native_row(row),
        Type::Bag(bag) => is_native_row(&bag.rows),
        Type::Map(map) => is_native(&map.values),
        _ => true,
    }
}

impl Translator<'_> {
    /// Returns the statements of an output, which follows the `earlier` ones of its script.
    pub fn output(mut self, output: &Output, earlier: &[Output]) -> Result<Vec<Statement>> {
        if output.is_strict {
            return Err(self.refusal("the setting pigbook.strict"));
        }
        self.check_files(output, earlier)?;
        let (mut rows, schema) = (self.relation(&output.relation)?, &output.relation.schema);
        if rows.is_sorted {
            // A DUMP that converts a column keeps its name, so the keys must name their table.
            let mut keys = rows.clone();
            if output.store.is_none() && !is_native(&Type::Tuple(schema.clone())) {
                keys.qualify();
            }
            rows.select.order_by = self.order_by(&keys.order, &keys.scope)?;
        }
        let kind = StatementKind::Dump { is_sorted: rows.is_sorted };
        let statements = match &output.store {
            None => vec![Statement { kind, sql: self.dump(rows, schema)? }],
            Some(store) => self.store(rows, schema, store)?,
        };
        Ok([self.setup, statements].concat())
    }

    fn dump(&mut self, rows: Rows, schema: &Schema) -> Result<String> {
        let mut columns = Vec::new();
        for value in self.values(&rows.columns, &rows.scope)? {
            let name =
                if let Sql::Identifier(name) = &value.sql { Some(name.clone()) } else { None };
            let shown = match schema.element() {
                Some(_) => self.texts(value)?,
                None if is_native(&value.ty) => value.sql,
                None => self.text(value)?,
            };
            columns.push((shown, name));
        }
        if columns.len() == rows.scope.len()
            && columns.iter().all(|it| matches!(it.0, Sql::Identifier(_)))
        {
            columns.clear();
        }
        Ok(self.whole_query(rows, columns))
    }

    pub(super) fn whole_query(&mut self, rows: Rows, columns: Vec<(Sql, Option<Ident>)>) -> String {
        format!("{:#}", with(std::mem::take(&mut self.tables), rows.select.query(columns)))
    }
}
