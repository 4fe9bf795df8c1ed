//! A SELECT that is still being built.

use pigbook_data::{Field, Schema};
use pigbook_plan::{Expr, ExprKind, SortExpr};
use sqlparser::ast::{Ident, Query};

use crate::Result;
use crate::expr::{Binding, Value};
use crate::syntax::{Select, Source, Sql, field_names, identifier};
use crate::translator::Translator;

/// The rows of a node, as a SELECT whose columns are still expressions of the plan.
#[derive(Clone)]
pub(crate) struct Rows {
    pub select: Select,
    /// What each column that `columns` and `order` read stands for.
    pub scope: Vec<Binding>,
    pub columns: Vec<Expr>,
    /// The keys that put the rows in Pigbook's order. It is empty if Pig defines no order, or if no
    /// later statement depends on it.
    pub order: Vec<SortExpr>,
    /// Whether an ORDER gave the rows their order.
    pub is_sorted: bool,
    /// Whether the SELECT aggregates its input.
    pub is_grouped: bool,
}

/// The columns of a finished query, and its order.
pub(super) struct Reader {
    pub values: Vec<Value>,
    width: usize,
    order: Vec<SortExpr>,
    is_sorted: bool,
}

impl Reader {
    pub fn reading(self, source: Source) -> Rows {
        let mut rows = Rows::new(source);
        let mut columns: Vec<Expr> = self.values.into_iter().map(|value| rows.add(value)).collect();
        columns.truncate(self.width);
        Rows { columns, order: self.order, is_sorted: self.is_sorted, ..rows }
    }
}

impl Rows {
    pub fn new(source: Source) -> Self {
        let (scope, columns, order, is_sorted, is_grouped) = Default::default();
        Self { select: Select::new(source), scope, columns, order, is_sorted, is_grouped }
    }

    /// Adds a value to the scope, and returns the expression that reads it.
    pub fn add(&mut self, value: Value) -> Expr {
        let expr = Expr::new(value.ty.clone(), ExprKind::Column(self.scope.len()), []);
        self.scope.push(Binding::Value(value));
        expr
    }

    /// Puts the name of the CTE that the rows read before the name of each column.
    pub fn qualify(&mut self) {
        for binding in &mut self.scope {
            if let (Source::Table(table), Binding::Value(value)) = (&self.select.from, binding)
                && let Sql::Identifier(name) = &value.sql
            {
                value.sql = Sql::CompoundIdentifier(vec![table.clone(), name.clone()]);
            }
        }
    }

    pub fn forget_order(&mut self) {
        (self.order, self.is_sorted) = (Vec::new(), false);
    }
}

/// Replaces each column that `expr` reads by the expression at its position in `columns`. Each part
/// keeps its declared type, which decides how many nulls stand for a null tuple.
pub(crate) fn substitute(expr: &Expr, columns: &[Expr]) -> Expr {
    let mut operands = expr.operands.iter().map(|operand| substitute(operand, columns));
    let replacement = match expr.kind {
        ExprKind::Column(at) => columns[at].clone(),
        ExprKind::Field(at) => operands.next().map_or(expr.clone(), |tuple| tuple.field(at)),
        _ => Expr { operands: operands.collect(), ..expr.clone() },
    };
    Expr { ty: expr.ty.clone(), ..replacement }
}

fn name_of(value: &Value) -> Option<&str> {
    if let Sql::Identifier(name) = &value.sql { Some(&name.value) } else { None }
}

impl Translator<'_> {
    /// Finishes a SELECT. Its columns take the names and types of `schema`, if that is given. Any
    /// key of its order that is not among them is added after them.
    pub(super) fn close(&mut self, rows: Rows, schema: Option<&Schema>) -> Result<(Query, Reader)> {
        let mut values = self.values(&rows.columns, &rows.scope)?;
        let mut fields = Vec::new();
        for (at, value) in values.iter_mut().enumerate() {
            let declared = schema.map(|schema| match schema.element() {
                Some(_) => Field::new("fields", schema.column(0)),
                None => schema.fields()[at].clone(),
            });
            let mut field = declared.unwrap_or_else(|| Field::unnamed(value.ty.clone()));
            field.name =
                field.name.or(name_of(value).filter(|it| !it.starts_with('_')).map(Into::into));
            *value = Value::new(self.cast(value.clone(), &field.ty)?, &field.ty);
            fields.push(field);
        }
        let names = field_names(&Schema::closed(fields));
        let mut names: Vec<Ident> = names.iter().map(|it| identifier(it, self.dialect)).collect();
        let (width, mut order) = (values.len(), Vec::new());
        for key in &rows.order {
            let value = self.value(&key.value, &rows.scope)?;
            let at = values.iter().position(|it| it.sql == value.sql).unwrap_or(values.len());
            if at == values.len() {
                let name = name_of(&value).filter(|it| it.starts_with("_order")).map(str::to_owned);
                names.push(Ident::new(name.unwrap_or_else(|| {
                    self.order_columns += 1;
                    format!("_order_{}", self.order_columns)
                })));
                values.push(value);
            }
            order.push(key.map(|_| Expr::new(values[at].ty.clone(), ExprKind::Column(at), [])));
        }
        let is_input = |(at, (value, name)): (usize, (&Value, &Ident))| {
            name_of(value) == Some(&name.value)
                && matches!(&rows.scope[at], Binding::Value(it) if it.sql == value.sql)
        };
        let is_star = !rows.is_grouped
            && values.len() == rows.scope.len()
            && !matches!(rows.select.from, Source::Function(..))
            && values.iter().zip(&names).enumerate().all(is_input);
        let mut columns = Vec::new();
        for (value, name) in values.iter_mut().zip(names) {
            let sql = std::mem::replace(&mut value.sql, Sql::Identifier(name.clone()));
            columns.extend((!is_star).then_some((sql, Some(name))));
        }
        Ok((rows.select.query(columns), Reader { values, width, order, is_sorted: rows.is_sorted }))
    }

    /// Finishes a SELECT, and starts another that reads it as a subquery.
    pub(super) fn subquery(&mut self, rows: Rows) -> Result<Rows> {
        let (query, reader) = self.close(rows, None)?;
        Ok(reader.reading(Source::Query(Box::new(query))))
    }
}
