//! Builds queries.

use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{
    self, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, OrderByExpr, Query,
    SelectItem, SetExpr, TableFactor, TableWithJoins,
};
use sqlparser::dialect::DuckDbDialect;
use sqlparser::parser::Parser;

use super::Sql;

/// What a SELECT reads from.
#[derive(Clone)]
pub(crate) enum Source {
    Table(Ident),
    Function(&'static str, Vec<Sql>),
    Query(Box<Query>),
}

/// The clauses of a SELECT, apart from its columns.
#[derive(Clone)]
pub(crate) struct Select {
    pub from: Source,
    pub joins: Vec<(ast::JoinOperator, Source)>,
    pub condition: Option<Sql>,
    pub group_by: Vec<Sql>,
    pub having: Option<Sql>,
    pub is_distinct: bool,
    pub order_by: Vec<OrderByExpr>,
    pub limit: Option<Sql>,
}

impl Select {
    pub fn new(from: Source) -> Self {
        let (joins, condition, group_by, having, is_distinct, order_by, limit) = Default::default();
        Self { from, joins, condition, group_by, having, is_distinct, order_by, limit }
    }

    /// Builds the query with these columns and their names. With none, it selects `*`.
    pub fn query(self, columns: Vec<(Sql, Option<Ident>)>) -> Query {
        let keeps_rows = self.joins.is_empty() && self.condition.is_none() && self.limit.is_none();
        let is_grouped = self.is_distinct || self.having.is_some() || !self.group_by.is_empty();
        if let Source::Query(query) = &self.from
            && (keeps_rows && !is_grouped && self.order_by.is_empty() && columns.is_empty())
        {
            return (**query).clone();
        }
        let mut query = empty_query();
        let SetExpr::Select(select) = &mut *query.body else { return query };
        if !columns.is_empty() {
            select.projection = columns.into_iter().map(select_item).collect();
        }
        let like = select.from[0].relation.clone();
        let join = |(join_operator, source)| ast::Join {
            relation: table(source, &like),
            global: false,
            join_operator,
        };
        let joins = self.joins.into_iter().map(join).collect();
        select.from = vec![TableWithJoins { relation: table(self.from, &like), joins }];
        select.distinct = self.is_distinct.then_some(ast::Distinct::Distinct);
        select.selection = self.condition;
        select.group_by = ast::GroupByExpr::Expressions(self.group_by, Vec::new());
        select.having = self.having;
        query.order_by = (!self.order_by.is_empty()).then_some(ast::OrderBy {
            kind: ast::OrderByKind::Expressions(self.order_by),
            interpolate: None,
        });
        query.limit_clause = self.limit.map(|limit| ast::LimitClause::LimitOffset {
            limit: Some(limit),
            offset: None,
            limit_by: Vec::new(),
        });
        query
    }
}

/// Returns a query to fill in, which spares us from listing the clauses of every other dialect.
fn empty_query() -> Query {
    let parser = Parser::new(&DuckDbDialect {}).try_with_sql("SELECT * FROM t");
    *parser.and_then(|mut parser| parser.parse_query()).expect("the query is valid")
}

fn select_item((expr, name): (Sql, Option<Ident>)) -> SelectItem {
    let own = match &expr {
        Expr::Identifier(name) => Some(name),
        Expr::CompoundIdentifier(parts) => parts.last(),
        _ => None,
    };
    match name.filter(|name| Some(name) != own) {
        Some(alias) => SelectItem::ExprWithAlias { expr, alias },
        None => SelectItem::UnnamedExpr(expr),
    }
}

fn table(source: Source, like: &TableFactor) -> TableFactor {
    let (wanted, arguments) = match source {
        Source::Query(subquery) => {
            return TableFactor::Derived { lateral: false, subquery, alias: None, sample: None };
        }
        Source::Table(name) => (name, None),
        Source::Function(name, arguments) => (Ident::new(name), Some(arguments)),
    };
    let mut table = like.clone();
    if let TableFactor::Table { name, args, .. } = &mut table {
        let argument = |value| FunctionArg::Unnamed(FunctionArgExpr::Expr(value));
        *name = wanted.into();
        *args = arguments.map(|all| ast::TableFunctionArgs {
            args: all.into_iter().map(argument).collect(),
            settings: None,
        });
    }
    table
}

/// Joins queries with UNION ALL. None of them may have an ORDER BY or a LIMIT.
pub(crate) fn union_all(queries: Vec<Query>) -> Query {
    let union = |left, right| {
        let (op, set_quantifier) = (ast::SetOperator::Union, ast::SetQuantifier::All);
        Box::new(SetExpr::SetOperation { left, op, set_quantifier, right })
    };
    let mut query = empty_query();
    if let Some(body) = queries.into_iter().map(|it| it.body).reduce(union) {
        query.body = body;
    }
    query
}

/// Puts named queries before `query`, in a WITH clause.
pub(crate) fn with(tables: Vec<(Ident, Query)>, query: Query) -> Query {
    let table = |(name, query)| ast::Cte {
        alias: ast::TableAlias { explicit: false, name, columns: Vec::new(), at: None },
        query: Box::new(query),
        from: None,
        materialized: None,
        closing_paren_token: AttachedToken::empty(),
    };
    let cte_tables = tables.into_iter().map(table).collect();
    let with = ast::With { with_token: AttachedToken::empty(), recursive: false, cte_tables };
    Query { with: Some(with), ..query }
}

/// Builds a sort key. In Pig, a null is less than every value.
pub(crate) fn order_by(expr: Sql, descending: bool) -> OrderByExpr {
    let options =
        ast::OrderByOptions { asc: descending.then_some(false), nulls_first: Some(!descending) };
    OrderByExpr { expr, options, with_fill: None }
}

/// Sorts the rows that a window function or an aggregate sees.
pub(crate) fn ordered_by(mut call: Sql, keys: Vec<OrderByExpr>) -> Sql {
    if let (Expr::Function(function), false) = (&mut call, keys.is_empty()) {
        match (&mut function.over, &mut function.args) {
            (Some(ast::WindowType::WindowSpec(window)), _) => window.order_by = keys,
            (_, FunctionArguments::List(list)) => {
                list.clauses.push(ast::FunctionArgumentClause::OrderBy(keys))
            }
            _ => {}
        }
    }
    call
}
