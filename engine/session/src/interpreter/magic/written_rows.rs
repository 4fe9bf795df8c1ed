//! Reads the rows that are typed below `%%expect` or `%%override`.

use pigbook_data::canonical::item_length;
use pigbook_data::{Field, Type, Value};
use pigbook_syntax::Diagnostic;

use crate::Result;

/// Rows with no types yet. A value is a null, the bytes of a bare word, or a chararray if it is quoted.
#[derive(Clone)]
pub(crate) struct WrittenRows {
    /// The fields that the header names. Rows that are written as tuples have none.
    pub header: Vec<Field>,
    pub rows: Vec<Vec<Value>>,
}

impl WrittenRows {
    /// Reads tuples as DUMP prints them, or else a table with a header. `is_empty` is whether the
    /// user has said that there are no rows, so that a cell whose rows are lost does not pass.
    pub fn parse(text: &str, is_empty: bool) -> Result<Self> {
        // nbgrader's markers start with `###`.
        let is_row = |line: &&str| {
            !line.trim().is_empty()
                && !["--", "###"].iter().any(|it| line.trim_start().starts_with(it))
        };
        let lines = Vec::from_iter(text.lines().filter(is_row));
        let this = match lines.first() {
            Some(first) if !first.trim_start().starts_with('(') => Self::table(&lines)?,
            _ => Self {
                header: Vec::new(),
                rows: lines.iter().map(|it| tuple(it)).collect::<Result<_>>()?,
            },
        };
        match (this.rows.is_empty(), is_empty) {
            (true, false) => Err(Diagnostic::error(None, "no rows are given")
                .hint("write each on a line, as in (north,3), or add -empty if there are none")),
            (false, true) => Err(Diagnostic::error(None, "rows are given as well as -empty")),
            _ => Ok(this),
        }
    }

    fn table(lines: &[&str]) -> Result<Self> {
        let delimiter = if lines[0].contains('\t') { '\t' } else { ',' };
        let field = |value: Value| {
            let name = value.to_string();
            let is_name = name.starts_with(char::is_alphabetic)
                && name.chars().all(|it| it.is_alphanumeric() || "_:".contains(it));
            is_name.then(|| Field::new(&name, Type::Raw))
        };
        let header: Option<Vec<_>> =
            values(lines[0], delimiter, '"').into_iter().map(field).collect();
        let header = header.ok_or_else(|| {
            Diagnostic::error(
                None,
                format!("`{}` is neither a tuple nor the names of fields", lines[0].trim()),
            )
            .hint("write each row in parentheses, as in (north,3), or start with a header")
        })?;
        let row = |line: &&str| match values(line, delimiter, '"') {
            row if row.len() == header.len() => Ok(row),
            row => {
                let message = format!(
                    "`{line}` has {} value(s), but the header has {}",
                    row.len(),
                    header.len()
                );
                Err(Diagnostic::error(None, message)
                    .hint("put text that has a comma in double quotes"))
            }
        };
        Ok(Self { rows: lines[1..].iter().map(row).collect::<Result<_>>()?, header })
    }
}

fn tuple(line: &str) -> Result<Vec<Value>> {
    let inside = line.trim().strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let error = || {
        Diagnostic::error(None, format!("`{}` is not a tuple", line.trim()))
            .hint("write one row on each line, in parentheses")
    };
    Ok(values(inside.ok_or_else(error)?, ',', '\''))
}

/// Splits a row. A comma in brackets or in quotes does not end a value.
fn values(mut rest: &str, delimiter: char, quote: char) -> Vec<Value> {
    let mut values = Vec::new();
    loop {
        rest = rest.trim_start_matches(' ');
        let is_whole =
            |(_, after): &(String, &str)| after.is_empty() || after.starts_with(delimiter);
        let (value, after) = match quoted(rest, quote).filter(is_whole) {
            Some((text, after)) => (Value::Chararray(text), after),
            None => {
                let nested = (delimiter == ',').then(|| item_length(rest.as_bytes())).flatten();
                let (word, after) =
                    rest.split_at(nested.or(rest.find(delimiter)).unwrap_or(rest.len()));
                match word.trim_end_matches(' ') {
                    "" | "NULL" => (Value::Null, after),
                    word => (Value::Bytes(word.into()), after),
                }
            }
        };
        values.push(value);
        let Some(next) = after.strip_prefix(delimiter) else { return values };
        rest = next;
    }
}

/// Reads the quoted text at the start of `text`, and returns it with what follows. Single quotes take
/// Pig's escapes, and a double quote is doubled as in CSV.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut letters, mut value) = (text.strip_prefix(quote)?.chars(), String::new());
    loop {
        value.push(match letters.next()? {
            '\\' if quote == '\'' => match letters.next()? {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                other => other,
            },
            '"' if quote == '"' && letters.as_str().starts_with('"') => letters.next()?,
            letter if letter == quote => {
                return Some((value, letters.as_str().trim_start_matches(' ')));
            }
            letter => letter,
        });
    }
}
