//! Reads tuples, bags and maps from a loader's text, by the rules of `data::cast::complex`.
//!
//! For one schema those rules never look back, so a regular expression can state them: a simple
//! field runs to the next comma, and anything before an expected bracket is passed over. The one
//! exception is a value with no type, whose brackets must balance. It is written `<value>` or
//! `<field>` here, and `pig_pattern` replaces it by a pattern for a few levels of brackets.

use pigbook_data::{OpenSchemaFieldType, Schema, Type};

use super::Value;
use crate::syntax::{self, Sql, case, column, number};
use crate::translator::Translator;
use crate::{Dialect, Result};

const MAP: &str = r"[^\[]*\[(?:\]|[^#\]][^#]*#<value>(?:,[^#]+#<value>)*\])";
/// The parameter of a macro that reads one type.
const TEXT: &str = "text";

/// Returns the pattern of a tuple, from its opening bracket. It captures the field `wanted`.
fn tuple_pattern(schema: &Schema, wanted: Option<usize>) -> String {
    if schema.is_unknown() {
        return r"\(<field>(?:,<field>)*\)".into();
    }
    let mut pattern = String::from(r"\(");
    for (at, field) in schema.fields().iter().enumerate() {
        let is_last = at + 1 == schema.fields().len();
        let (rest, end) = if is_last { (r"[^)]*", r"\)") } else { ("[^,]*", ",") };
        let value = match &field.ty {
            // A closing brace before the tuple's bracket makes the tuple null.
            Type::Tuple(inner) => format!(r"[^(}}]*(?:{}|\}}){rest}", tuple_pattern(inner, None)),
            Type::Bag(bag) => format!("{}{rest}", bag_pattern(&bag.rows, false)),
            Type::Map(_) => format!("{MAP}{rest}"),
            _ => rest.to_owned(),
        };
        pattern += &if wanted == Some(at) { format!("({value}){end}") } else { value + end };
    }
    pattern
}

/// Returns the pattern of a bag. It may capture all that follows the opening brace.
fn bag_pattern(rows: &Schema, captures: bool) -> String {
    let row = format!("[^(}}]*{}[^,}}]*", tuple_pattern(rows, None));
    let group = if captures { "" } else { "?:" };
    format!(r"[^{{]*\{{({group}(?:{row},)*(?:{row}|[^(}}]*)\}})")
}

impl Translator<'_> {
    pub(super) fn parse(&mut self, text: Sql, to: &Type) -> Result<Sql> {
        if let Type::Map(map) = to {
            let texts = Value::new(self.call("map", [text])?, &Type::map(Type::Raw));
            return self.cast(texts, &Type::map(Type::clone(&map.values)));
        }
        let text = Value::new(text, &Type::Raw);
        if self.dialect == Dialect::Spark {
            let read = |this: &mut Self, mut text: Vec<Value>| {
                Ok(Value::new(this.read(text.swap_remove(0).sql, to)?, to))
            };
            return Ok(self.bind(vec![text], read)?.sql);
        }
        // The macro's parameter is not used inside its lambdas, so their names can start again.
        let depth = std::mem::take(&mut self.lambda_depth);
        let body = self.read(column(TEXT), to);
        self.lambda_depth = depth;
        Ok(syntax::call(&self.definitions.generate(to.name(), TEXT, &body?), [text.sql]))
    }

    /// Reads a bag or a tuple from text that may be repeated.
    fn read(&mut self, text: Sql, to: &Type) -> Result<Sql> {
        let schema = to.schema().cloned().unwrap_or_else(|| Schema::closed([]));
        if schema.element().is_some() && !schema.is_unknown() {
            let closed = to.with_schema(Schema::closed(schema.fields().iter().cloned()));
            let value = Value::new(self.read(text, &closed)?, &closed);
            return self.cast(value, to);
        }
        let row = format!("[^(}}]*({})", tuple_pattern(&schema, None));
        if let Type::Tuple(_) = to {
            let found = self.first_group(text, &format!("^{row}"))?;
            let fields = |this: &mut Self, found: Value| this.read_fields(found.sql, &schema);
            return self.unless_null(Value::new(found, &Type::Raw), fields);
        }
        let inside = self.first_group(text, &format!("^{}", bag_pattern(&schema, true)))?;
        let pattern = self.pattern(&format!("{row}[^,}}]*[,}}]"))?;
        let rows = syntax::call("regexp_extract_all", [inside, pattern, number(1)]);
        let rows = Value::new(rows, &Type::Tuple(Schema::unknown(OpenSchemaFieldType::Raw)));
        let fields =
            |this: &mut Self, row: Value| Ok(Value::new(this.read_fields(row.sql, &schema)?, to));
        Ok(self.map_items(rows, fields)?.sql)
    }

    /// Reads the fields of a tuple from text that is known to match its pattern.
    fn read_fields(&mut self, text: Sql, schema: &Schema) -> Result<Sql> {
        if schema.is_unknown() {
            let raw = Type::Tuple(Schema::unknown(OpenSchemaFieldType::Raw));
            let fields =
                self.call_for("the text of a tuple with no schema", "untyped_fields", vec![text])?;
            let fields = Value::new(fields, &raw);
            return self.cast(fields, &Type::Tuple(schema.clone()));
        }
        let mut fields = Vec::new();
        for (at, field) in schema.fields().iter().enumerate() {
            let pattern = self.pattern(&format!("^{}", tuple_pattern(schema, Some(at))))?;
            let found = syntax::call("regexp_extract", [text.clone(), pattern, number(1)]);
            fields
                .push(Value::new(self.cast(Value::new(found, &Type::Raw), &field.ty)?, &field.ty));
        }
        Ok(self.tuple(fields, schema).sql)
    }

    /// Returns what the pattern's one group captures, or null if the text is malformed.
    fn first_group(&mut self, text: Sql, pattern: &str) -> Result<Sql> {
        let is_bounded = pattern.contains('<');
        let pattern = self.pattern(pattern)?;
        let found = self.call("first_group", [text.clone(), pattern])?;
        if !is_bounded {
            return Ok(found);
        }
        let too_deep = (self.call("may_be_too_deep", [text])?, self.call("too_deep", [])?);
        Ok(syntax::call("coalesce", [found, case(vec![too_deep], None)]))
    }

    fn pattern(&mut self, pattern: &str) -> Result<Sql> {
        let text = self.string(pattern);
        if pattern.contains('<') { self.call("pattern", [text]) } else { Ok(text) }
    }
}
