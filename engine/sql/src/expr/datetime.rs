//! The functions of datetimes that take a pattern or a period.

use pigbook_data::Type;
use pigbook_functions::Period;
use pigbook_plan::Expr;

use super::cast::constant;
use super::pattern::print_char;
use super::{Binding, Value};
use crate::Result;
use crate::syntax::{Sql, call, number};
use crate::translator::Translator;

/// The fields of a Joda pattern that are translated, from the largest to the smallest, with their
/// forms for `strftime`.
const FIELDS: [(&str, &str); 7] = [
    ("yyyy", "%Y"),
    ("MM", "%m"),
    ("dd", "%d"),
    ("HH", "%H"),
    ("mm", "%M"),
    ("ss", "%S"),
    ("SSS", "%g"),
];
/// The other fields that can be printed.
const PRINTED_FIELDS: [(&str, &str); 13] = [
    ("yy", "%y"),
    ("M", "%-m"),
    ("MMM", "%b"),
    ("MMMM", "%B"),
    ("d", "%-d"),
    ("H", "%-H"),
    ("hh", "%I"),
    ("h", "%-I"),
    ("a", "%p"),
    ("E", "%a"),
    ("EEE", "%a"),
    ("EEEE", "%A"),
    ("DDD", "%j"),
];
/// The fields that print an offset, each with its separator and its text for UTC.
const OFFSETS: [(&str, &str, &str); 4] =
    [("Z", "", "+0000"), ("ZZ", ":", "+00:00"), ("ZZZ", ":", "UTC"), ("z", ":", "UTC")];

enum Token<'a> {
    /// A run of one letter.
    Field(&'a str),
    Literal(char),
}

fn tokens(pattern: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest, mut is_quoted) = (Vec::new(), pattern, false);
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        match c {
            '\'' if rest.starts_with("''") => {
                length = 2;
                tokens.push(Token::Literal(c));
            }
            '\'' => is_quoted = !is_quoted,
            _ if c.is_ascii_alphabetic() && !is_quoted => {
                length = rest.len() - rest.trim_start_matches(c).len();
                tokens.push(Token::Field(&rest[..length]));
            }
            _ => tokens.push(Token::Literal(c)),
        }
        rest = &rest[length..];
    }
    tokens
}

impl Translator<'_> {
    /// Refuses datetimes unless the default zone is UTC, since SQL holds only a fixed offset.
    pub fn require_utc(&self) -> Result<()> {
        if self.zone.to_string() == "UTC" {
            return Ok(());
        }
        let hint = "if UTC will do, start the script with SET pig.datetime.default.tz 'UTC';";
        Err(self.refusal("a datetime in a default zone other than UTC").hint(hint))
    }

    /// Translates ToDate with a pattern of numbers that starts from the year and skips no field.
    pub(super) fn parse_datetime(&mut self, operands: &[Expr], scope: &[Binding]) -> Result<Sql> {
        let pattern = self.constant_text(&operands[1], "a date's pattern")?;
        let refusal = self.refusal("this date's pattern").hint("use yyyy, MM, dd, HH, mm and ss");
        let tokens = tokens(&pattern);
        let (mut regex, mut groups) = (String::from("^"), Vec::new());
        for (at, token) in tokens.iter().enumerate() {
            let letters = match token {
                Token::Field(letters) => *letters,
                Token::Literal(c) if c.is_ascii_digit() => return Err(refusal),
                Token::Literal(c) if c.is_ascii_alphabetic() => {
                    regex += &format!("[{}{}]", c.to_ascii_uppercase(), c.to_ascii_lowercase());
                    continue;
                }
                Token::Literal(c) => {
                    print_char(*c, &mut regex);
                    continue;
                }
            };
            let is_field = |(name, _): &(&str, &str)| {
                *name == letters || (name.len() == 2 && name[..1] == *letters)
            };
            let Some(field) = FIELDS.iter().position(is_field).filter(|it| !groups.contains(it))
            else {
                return Err(refusal);
            };
            groups.push(field);
            // A number that another follows has a fixed width.
            regex += match (field, matches!(tokens.get(at + 1), Some(Token::Field(_)))) {
                (0, true) => r"([+-]?\d{4})",
                (0, false) => r"([+-]?\d{1,9})",
                (6, true) => r"(\d{3})",
                (6, false) => r"(\d{1,3})",
                (_, true) => r"(\d{2})",
                (_, false) => r"(\d{1,2})",
            };
        }
        if groups.is_empty() || groups.iter().any(|&field| field >= groups.len()) {
            return Err(refusal);
        }
        regex += r"\z";
        let text = Value::new(self.sql(&operands[0], scope)?, &Type::Chararray);
        self.unless_null(text, |this, text| {
            let mut parts = Vec::new();
            for field in 0..FIELDS.len() {
                parts.push(match groups.iter().position(|it| *it == field) {
                    Some(at) => call(
                        "regexp_extract",
                        [text.sql.clone(), this.string(&regex), number(at + 1)],
                    ),
                    None => this.string(if field < 3 { "1" } else { "0" }),
                });
            }
            this.call("datetime_of_parts", [this.list(parts)])
        })
    }

    /// Translates ToDate with a zone that is `UTC` or an offset such as `+05:30`.
    pub(super) fn parse_datetime_in_zone(
        &mut self,
        operands: &[Expr],
        scope: &[Binding],
    ) -> Result<Sql> {
        let minutes = match *self.constant_text(&operands[2], "a time zone")?.as_bytes() {
            [b'U', b'T', b'C'] => 0,
            [
                sign @ (b'+' | b'-'),
                a @ b'0'..=b'1',
                b @ b'0'..=b'9',
                b':',
                c @ b'0'..=b'5',
                d @ b'0'..=b'9',
            ] => {
                let [a, b, c, d] = [a, b, c, d].map(|digit| i64::from(digit - b'0'));
                (a * 600 + b * 60 + c * 10 + d) * if sign == b'-' { -1 } else { 1 }
            }
            _ => return Err(self.refusal("a named time zone")),
        };
        let arguments = vec![self.parse_datetime(operands, scope)?, number(minutes * 60_000)];
        self.call_for("ToDate with a zone", "at_offset", arguments)
    }

    pub(super) fn print_datetime(&mut self, operands: &[Expr], scope: &[Binding]) -> Result<Sql> {
        // Each format for `strftime`, and the offset that follows it.
        let (mut parts, mut format) = (Vec::new(), String::new());
        for token in tokens(&self.constant_text(&operands[1], "a date's pattern")?) {
            match token {
                Token::Literal('%') => format += "%%",
                Token::Literal(c) => format.push(c),
                Token::Field(letters)
                    if let Some(it) = OFFSETS.iter().find(|it| it.0 == letters) =>
                {
                    parts.push((std::mem::take(&mut format), Some(it)));
                }
                Token::Field(letters) => {
                    let known = FIELDS.iter().chain(&PRINTED_FIELDS).find(|it| it.0 == letters);
                    format += known.ok_or_else(|| self.refusal("this date's pattern"))?.1;
                }
            }
        }
        parts.push((format, None));
        let is_single = parts.len() == 1;
        let print = |this: &mut Self, time: Value| {
            let (what, mut pieces) = ("ToString with this pattern", Vec::new());
            for (format, offset) in parts {
                if !format.is_empty() || is_single {
                    let arguments = vec![time.sql.clone(), this.string(&format)];
                    pieces.push(this.call_for(what, "datetime_format", arguments)?);
                }
                if let Some((_, separator, utc)) = offset {
                    let arguments =
                        vec![time.sql.clone(), this.string(separator), this.string(utc)];
                    pieces.push(this.call_for(what, "offset_text", arguments)?);
                }
            }
            Ok(if is_single { pieces.swap_remove(0) } else { call("concat", pieces) })
        };
        let time = Value::new(self.sql(&operands[0], scope)?, &Type::DateTime);
        if is_single { print(self, time) } else { self.unless_null(time, print) }
    }

    /// Translates AddDuration, or with a `sign` of -1, SubtractDuration.
    pub(super) fn shift(&mut self, operands: &[Expr], sign: i64, scope: &[Binding]) -> Result<Sql> {
        if constant(&operands[1]).is_none() {
            let arguments =
                vec![self.sql(&operands[0], scope)?, self.sql(&operands[1], scope)?, number(sign)];
            return self.call_for("a period that is not a constant", "add_period_text", arguments);
        }
        let period = Period::parse(&self.constant_text(&operands[1], "a period")?);
        let period = period.ok_or_else(|| self.refusal("this period"))?;
        let millis = (period.weeks * 7 + period.days) * 86_400_000 + period.millis;
        let mut arguments = vec![self.sql(&operands[0], scope)?];
        arguments.extend([period.years, period.months, millis].map(|count| number(count * sign)));
        self.call_for("a period", "add_period", arguments)
    }
}
