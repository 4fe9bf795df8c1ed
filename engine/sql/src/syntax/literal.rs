//! Strings, numbers, lists, structs and the names of types, in each dialect.

use pigbook_data::{Schema, Type};
use sqlparser::ast::{self, BinaryOperator, DataType, Expr, FunctionArg, FunctionArgExpr};
use sqlparser::ast::{FunctionArguments, Ident, Value};

use super::{Sql, binary, call, field_names, identifier};
use crate::Dialect;

/// Builds a string literal that the dialect reads back as exactly `text`.
///
/// sqlparser takes two quotes in a row, or a quote after a backslash, to be escaped already, and it
/// does not know that Spark gives the backslash a meaning. So the text is escaped here.
pub(crate) fn string(text: &str, dialect: Dialect) -> Sql {
    match dialect {
        Dialect::DuckDb => duckdb_string(text),
        Dialect::Spark => Expr::value(Value::SingleQuotedString(spark_escapes(text))),
    }
}

fn duckdb_string(text: &str) -> Sql {
    let has_no_escape = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
    let literal = |text: &str| match text.contains(['\t', '\n', '\r']) {
        true => Expr::value(Value::EscapedStringLiteral(text.to_owned())),
        false => Expr::value(Value::SingleQuotedString(text.replace('\'', "''"))),
    };
    let mut pieces = Vec::new();
    for piece in text.split_inclusive(has_no_escape) {
        let plain = piece.trim_end_matches(has_no_escape);
        pieces.extend((!plain.is_empty()).then(|| literal(plain)));
        pieces.extend(piece[plain.len()..].chars().map(|c| call("chr", [number(u32::from(c))])));
    }
    if pieces.len() > 2 {
        return call("concat", pieces);
    }
    let joined = pieces.into_iter().reduce(|a, b| binary(a, BinaryOperator::StringConcat, b));
    joined.unwrap_or_else(|| literal(""))
}

/// Escapes text for Spark, which also replaces `${name}` by a setting before it reads a statement.
fn spark_escapes(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\\' => escaped.push_str(r"\\"),
            '\t' => escaped.push_str(r"\t"),
            '\n' => escaped.push_str(r"\n"),
            _ if c == '\'' || c.is_control() || (c == '{' && escaped.ends_with('$')) => {
                escaped.push_str(&format!(r"\u{:04x}", u32::from(c)))
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

pub(crate) fn number(value: impl ToString) -> Sql {
    Expr::value(Value::Number(value.to_string(), false))
}

pub(crate) fn list(items: Vec<Sql>, dialect: Dialect) -> Sql {
    match dialect {
        Dialect::DuckDb => Expr::Array(ast::Array { elem: items, named: false }),
        Dialect::Spark => call("array", items),
    }
}

/// Builds a struct. The names must come from [`field_names`], or be this crate's own.
pub(crate) fn record(fields: impl IntoIterator<Item = (String, Sql)>, dialect: Dialect) -> Sql {
    let fields = fields.into_iter();
    let entry = |(name, value)| ast::DictionaryField {
        key: Ident::with_quote('\'', name),
        value: Box::new(value),
    };
    match dialect {
        Dialect::DuckDb => Expr::Dictionary(fields.map(entry).collect()),
        Dialect::Spark => {
            call("named_struct", fields.flat_map(|(name, value)| [string(&name, dialect), value]))
        }
    }
}

/// Returns the values of a struct that [`record`] built, which is never null.
pub(crate) fn record_fields(expr: &Sql) -> Option<Vec<&Sql>> {
    match expr {
        Expr::Dictionary(fields) => Some(fields.iter().map(|field| &*field.value).collect()),
        Expr::Function(function) if function.name.to_string() == "named_struct" => {
            let FunctionArguments::List(list) = &function.args else { return None };
            let values = list.args.iter().skip(1).step_by(2).map(|argument| match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Some(value),
                _ => None,
            });
            values.collect()
        }
        _ => None,
    }
}

/// Returns the SQL type that holds the values of a Pig type.
pub(crate) fn type_name(ty: &Type, dialect: Dialect) -> DataType {
    DataType::Custom(Ident::new(type_text(ty, dialect)).into(), Vec::new())
}

fn type_text(ty: &Type, dialect: Dialect) -> String {
    let is_spark = dialect == Dialect::Spark;
    let text = if is_spark { "STRING" } else { "VARCHAR" };
    let list = |item: String| if is_spark { format!("ARRAY<{item}>") } else { format!("{item}[]") };
    let record = |fields: &[(&str, &str)]| {
        let colon = if is_spark { ":" } else { "" };
        let field =
            |(name, ty): &(&str, &str)| format!("{}{colon} {ty}", identifier(name, dialect));
        let fields = fields.iter().map(field).collect::<Vec<_>>().join(", ");
        if is_spark { format!("STRUCT<{fields}>") } else { format!("STRUCT({fields})") }
    };
    let row = |schema: &Schema| match schema.element() {
        Some(element) => list(type_text(&element.ty(), dialect)),
        None => {
            let names = field_names(schema);
            let types: Vec<_> = schema.columns().iter().map(|it| type_text(it, dialect)).collect();
            record(&names.iter().zip(&types).map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>())
        }
    };
    match ty {
        Type::Null | Type::Raw | Type::Chararray => text.into(),
        Type::Boolean => "BOOLEAN".into(),
        Type::Int => "INTEGER".into(),
        Type::Long => "BIGINT".into(),
        Type::Float => "FLOAT".into(),
        Type::Double => "DOUBLE".into(),
        Type::BigInteger if is_spark => "DECIMAL(38, 0)".into(),
        Type::BigInteger => "HUGEINT".into(),
        Type::BigDecimal => {
            record(&[("unscaled", &type_text(&Type::BigInteger, dialect)), ("scale", "INTEGER")])
        }
        Type::DateTime => record(&[("millis", "BIGINT"), ("zone_millis", "BIGINT")]),
        Type::Dyn => record(&[("type", text), ("text", text)]),
        Type::Tuple(schema) => row(schema),
        Type::Bag(bag) => list(row(&bag.rows)),
        Type::Map(map) if is_spark => format!("MAP<STRING, {}>", type_text(&map.values, dialect)),
        Type::Map(map) => format!("MAP(VARCHAR, {})", type_text(&map.values, dialect)),
    }
}
