//! Calls of built-in functions.

use pigbook_data::{self as data, Type};
use pigbook_functions::BoundBuiltin;
use pigbook_plan::Expr;
use sqlparser::ast::BinaryOperator;

use super::cast::constant;
use super::{Binding, Value};
use crate::Result;
use crate::syntax::{Sql, call, case, chain, number, template};
use crate::translator::Translator;

/// The functions that are one definition of the library each. A row has the functions' names, the
/// types of their arguments, and the definition's name. In that, `*` is the function's own name in
/// lower case.
const DEFINED: &[(&str, &str, &str)] = &[
    ("ABS", "int", "abs_int"),
    ("ABS", "long", "abs_long"),
    ("ABS", "float", "abs"),
    ("ABS", "double", "abs"),
    ("ABS", "biginteger", "abs"),
    ("ABS", "bigdecimal", "abs_bigdecimal"),
    ("ACOS ASIN ATAN CBRT CEIL COS COSH EXP FLOOR LOG LOG10 SIN SINH SQRT TAN TANH", "double", "*"),
    ("ROUND", "double", "round_double"),
    ("ROUND", "float", "round_float"),
    ("ROUND_TO", "double int", "round_to_double"),
    ("ROUND_TO", "float int", "round_to_float"),
    ("LOWER UPPER TRIM LTRIM RTRIM LCFIRST UCFIRST", "chararray", "*"),
    ("STARTSWITH ENDSWITH EqualsIgnoreCase LAST_INDEX_OF INDEXOF", "chararray chararray", "*"),
    ("INDEXOF", "chararray chararray int", "indexof_from"),
    ("SUBSTRING", "chararray int int", "*"),
    ("SIZE", "chararray", "length"),
    ("LENGTH", "chararray", "int_length"),
    ("Reverse IsNumeric IsInt IsLong IsFloat IsDouble", "chararray", "*"),
    ("MIN", "int int", "least"),
    ("MIN", "long long", "least"),
    ("MIN", "double double", "least_double"),
    ("MAX", "int int", "greatest"),
    ("MAX", "long long", "greatest"),
    ("MAX", "double double", "greatest_double"),
    ("POW ATAN2 HYPOT IEEEremainder", "double double", "*"),
    ("RINT SIGNUM toDegrees toRadians", "double", "*"),
    ("HashFNV ExtractHour ToLower NonURLDetector NGramGenerator", "chararray", "*"),
    ("HashFNV", "chararray int", "hashfnv_bucket"),
    ("Stuff", "chararray int int chararray", "*"),
    ("IsNumeric IsInt IsLong IsFloat IsDouble", "bytearray", "is_bytearray_a_number"),
    ("UnixToISO", "long", "*"),
    ("ISOToUnix ISOToYear ISOToMonth ISOToWeek ISOToDay ISOToHour", "chararray", "*"),
    ("ISOToMinute ISOToSecond", "chararray", "*"),
    ("ISOYearsBetween ISOMonthsBetween ISODaysBetween ISOHoursBetween", "chararray chararray", "*"),
    ("ISOMinutesBetween ISOSecondsBetween", "chararray chararray", "*"),
    ("ToDate", "long", "long_to_datetime"),
    ("ToDate", "chararray", "chararray_to_datetime"),
    ("ToString", "datetime", "datetime_text"),
    ("ToMilliSeconds", "datetime", "datetime_to_long"),
    ("ToUnixTime GetYear GetMonth GetDay GetHour GetMinute GetSecond", "datetime", "*"),
    ("GetMilliSecond GetWeek GetWeekYear", "datetime", "*"),
    ("YearsBetween MonthsBetween WeeksBetween DaysBetween HoursBetween", "datetime datetime", "*"),
    ("MinutesBetween SecondsBetween MilliSecondsBetween", "datetime datetime", "*"),
];

/// The other names of functions: piggybank's, and those of Pig's classes for one type.
const ALIASES: &[(&str, &str)] = &[
    ("ABS", "IntAbs LongAbs FloatAbs DoubleAbs BigIntegerAbs BigDecimalAbs"),
    ("CONCAT", "StringConcat"),
    ("LAST_INDEX_OF", "LASTINDEXOF"),
    ("LCFIRST", "LcFirst"),
    ("REGEX_EXTRACT", "RegexExtract"),
    ("REGEX_EXTRACT_ALL", "RegexExtractAll"),
    ("ROUND", "DoubleRound FloatRound"),
    ("ROUND_TO", "DoubleRoundTo FloatRoundTo"),
    ("SIZE", "BagSize TupleSize MapSize StringSize ConstantSize"),
    ("STRSPLIT", "Split"),
    ("TOTUPLE", "ToTuple"),
    ("TRIM", "Trim"),
    ("UCFIRST", "UcFirst"),
];

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

impl Translator<'_> {
    pub(super) fn builtin(
        &mut self,
        function: &BoundBuiltin,
        expr: &Expr,
        scope: &[Binding],
    ) -> Result<Sql> {
        let alias = ALIASES.iter().find(|(_, others)| is_among(function.name(), others));
        let (name, operands) = (alias.map_or(function.name(), |it| it.0), &*expr.operands);
        if !function.is_deterministic() {
            let hint = "its values differ from one engine or run to the next";
            return Err(self.refusal(name).hint(hint));
        }
        if function.arguments().is_none() {
            let row = self.value(&operands[0], scope)?;
            return match name {
                "TOTUPLE" => self.cast(row, &expr.ty),
                "ARITY" => self.call("list_size", [row.sql]).map(|it| self.typed(it, &Type::Int)),
                _ => Err(self.refusal(format_args!("{name}(*) on rows with no schema"))),
            };
        }
        if expr.ty == Type::DateTime || name.contains("ISO") {
            self.require_utc()?;
        }
        let types = operands.iter().map(|it| it.ty.name()).collect::<Vec<_>>().join(" ");
        if let Some((.., defined)) = DEFINED.iter().find(|it| is_among(name, it.0) && it.1 == types)
            && operands.iter().all(|it| it.ty != Type::Dyn)
        {
            let arguments = self.values(operands, scope)?.into_iter().map(|it| it.sql).collect();
            return self.call_for(name, &defined.replace('*', &name.to_lowercase()), arguments);
        }
        match (name, operands) {
            ("MATCHES" | "REPLACE" | "REGEX_EXTRACT" | "REGEX_EXTRACT_ALL", _)
            | ("STRSPLIT" | "STRSPLITTOBAG" | "REGEX_SEARCH" | "RegexMatch", _) => {
                self.regex_function(name, function, expr, scope)
            }
            ("REPLACE_MULTI", [text, map]) => self.replace_each(text, map, scope),
            ("SPRINTF", [_, ..]) => self.sprintf(operands, scope),
            ("Bin" | "BinCond" | "Decode", [_, ..]) => self.label(name, operands, scope),
            ("ToDate", [_, _, _]) => self.parse_datetime_in_zone(operands, scope),
            ("ToDate", [_, _]) => self.parse_datetime(operands, scope),
            ("ToString", [_, _]) => self.print_datetime(operands, scope),
            ("AddDuration", _) => self.shift(operands, 1, scope),
            ("SubtractDuration", _) => self.shift(operands, -1, scope),
            ("CONCAT", _) => {
                let parts = operands.iter().map(|it| self.value_as(it, &Type::Raw, scope));
                let joined = chain(parts.collect::<Result<_>>()?, &BinaryOperator::StringConcat);
                let joined = joined.unwrap_or_else(|| self.string(""));
                self.cast(Value::new(joined, &Type::Raw), &expr.ty)
            }
            ("ROUND_TO", [value, places, mode]) if constant(mode).is_none() => {
                let value = Value::new(self.value_as(value, &Type::Double, scope)?, &Type::Double);
                let (places, mode) = (self.value(places, scope)?, self.sql(mode, scope)?);
                let mode = self.call_for("this rounding mode", "rounding_mode", vec![mode])?;
                let text = self.bind(
                    vec![value, places, Value::new(mode, &Type::Int)],
                    |this, values| {
                        let is_given = template("$1 IS NOT NULL", [values[2].sql.clone()]);
                        let text = this.call_for(
                            name,
                            "rounded_text",
                            values.into_iter().map(|it| it.sql).collect(),
                        )?;
                        Ok(Value::new(case(vec![(is_given, text)], None), &Type::Chararray))
                    },
                )?;
                Ok(self.typed(text.sql, &expr.ty))
            }
            ("ROUND_TO", [value, places, mode]) => {
                let Some(data::Value::Int(mode @ 0..=6)) = constant(mode) else {
                    return Err(self.refusal("this rounding mode"));
                };
                let value = self.value_as(value, &Type::Double, scope)?;
                let arguments = vec![value, self.sql(places, scope)?, number(mode)];
                let text = self.call_for(name, "rounded_text", arguments)?;
                Ok(self.typed(text, &expr.ty))
            }
            ("Over", _) => self.over(expr, scope),
            ("Stitch", _) => self.stitch(expr, scope),
            ("ARITY", _) => Ok(number(operands.len())),
            ("SIZE", [value]) => self.size_of(value, scope),
            ("IsEmpty", [bag]) if bag.ty.is_complex() => {
                let is_group = self.group_rows(bag, scope)?.is_some();
                let size = self.size(bag, scope)?;
                if is_group {
                    Ok(template("$1 = 0", [size]))
                } else {
                    self.call("is_zero_size", [size])
                }
            }
            _ => self.collection_function(name, function, expr, scope),
        }
    }

    fn size_of(&mut self, value: &Expr, scope: &[Binding]) -> Result<Sql> {
        let size = match &value.ty {
            Type::Tuple(schema) if schema.element().is_none() => schema.width(),
            Type::Tuple(_) | Type::Bag(_) | Type::Map(_) => return self.size(value, scope),
            Type::Raw | Type::Dyn => {
                let value = self.value(value, scope)?;
                if value.ty == Type::Dyn {
                    self.require_plain_bytearrays("SIZE")?;
                }
                let name = if value.ty == Type::Dyn { "any_size" } else { "byte_length" };
                return self.call_for("SIZE of a bytearray", name, vec![value.sql]);
            }
            _ => 1,
        };
        let value = self.value(value, scope)?.sql;
        let size = self.typed(number(size), &Type::Long);
        Ok(template("CASE WHEN $1 IS NOT NULL THEN $2 END", [value, size]))
    }

    /// Translates TOKENIZE, which keeps the runs of characters that are not delimiters.
    pub(super) fn tokenize(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Sql> {
        let delimiters = match expr.operands.get(1) {
            Some(given) => self.constant_text(given, "a list of delimiters")?,
            None => " \",()*".to_owned(),
        };
        let class = super::literal_pattern(&delimiters);
        let word = if class.is_empty() { "(?s).+".to_owned() } else { format!("[^{class}]+") };
        let text = self.sql(&expr.operands[0], scope)?;
        let words = call("regexp_extract_all", [text, self.string(&word), number(0)]);
        let words =
            Value::new(words, &Type::Tuple(data::Schema::unknown(data::OpenSchemaFieldType::Raw)));
        Ok(self.map_items(words, |this, word| Ok(this.tuple(vec![word], &expr.schema())))?.sql)
    }
}
