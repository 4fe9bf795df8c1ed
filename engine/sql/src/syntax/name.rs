//! Chooses the SQL names of aliases and fields.
//!
//! SQL ignores the case of names, and Pig does not. A chosen name has only letters, digits and
//! underscores, and never starts with an underscore, which is left for this crate's own names.

use std::collections::HashSet;

use pigbook_data::Schema;
use sqlparser::ast::Ident;

use crate::Dialect;

/// The words that need quotes as a name in one of the dialects.
const RESERVED: &str = "all analyse analyze and anti any array as asc asof asymmetric at \
    authorization between bigint binary bit boolean both by case cast char character check cluster \
    coalesce collate collation column columns concurrently constraint create cross cube \
    current_catalog current_date current_role current_schema current_time current_timestamp \
    current_user dec decimal default deferrable desc describe distinct distribute div do else end \
    escape except exists extract false fetch filter float for foreign freeze from full generated \
    glob grant group grouping grouping_id having ilike in initially inner inout int integer \
    intersect interval into is isnull join lambda lateral leading left like limit localtime \
    localtimestamp map minus national natural nchar none not notnull null nullif numeric offset \
    on only or order out outer overlaps overlay pivot pivot_longer pivot_wider placing position \
    positional precision primary qualify real recursive references regexp returning right rlike \
    rollup row select semi session_user setof show similar smallint some sort struct substring \
    summarize symmetric table tablesample then time timestamp to trailing treat trim true try_cast \
    tuple union unique unknown unpack unpivot user using values varchar variadic verbose when \
    where window with";

/// Returns a name as an identifier, in quotes if it needs them. It must not hold a quote.
pub(crate) fn identifier(name: &str, dialect: Dialect) -> Ident {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_ascii_digit());
    let is_reserved = RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(name))
        || name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("xml"));
    match dialect {
        _ if is_word && !is_reserved => Ident::new(name),
        Dialect::DuckDb => Ident::with_quote('"', name),
        Dialect::Spark => Ident::with_quote('`', name),
    }
}

/// A set of names that differ even if their case is ignored.
#[derive(Default)]
pub(crate) struct Names(HashSet<String>);

impl Names {
    /// Takes the unused name that is nearest to `wanted`.
    pub fn take(&mut self, wanted: &str) -> String {
        let words = wanted.split(|c: char| !c.is_alphanumeric() && c != '_');
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        let name = if name.starts_with(char::is_alphabetic) { name } else { format!("f{name}") };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        candidates.find(|candidate| self.0.insert(candidate.to_lowercase())).unwrap_or_default()
    }
}

/// Returns the name of each physical column of `schema`. A prefix such as `a::` is dropped where
/// Pig would find the field without it, and a field with no name is `f` and its position.
pub(crate) fn field_names(schema: &Schema) -> Vec<String> {
    if schema.element().is_some() {
        return vec!["fields".into()];
    }
    let mut names = Names::default();
    let name = |(at, field): (usize, &pigbook_data::Field)| {
        // Pig names some results after their function's class.
        let full = field.name.as_deref().filter(|name| !name.contains("org.apache.pig."));
        let Some(full) = full else { return names.take(&at.to_string()) };
        let short = full.rsplit("::").next().unwrap_or(full);
        names.take(if schema.namesakes(short).len() > 1 { full } else { short })
    };
    schema.fields().iter().enumerate().map(name).collect()
}
