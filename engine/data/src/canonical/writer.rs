//! Encodes one value, or the text of one, by its [`Rule`].

use std::ops::Range;

use super::Rule;
use super::number::{Decimal, parse_special};
use super::token::{self, ABSENT, BAG, END, MAP, NULL, NUMBER, TEXT, TUPLE, WORD};
use crate::datetime::{DateTime, Zone};
use crate::{Value, number, text};

/// Brackets that are nested more deeply than this are plain text.
const MAX_DEPTH: usize = 64;
/// A double holds every whole number with this many digits.
const EXACT_DIGITS: usize = 15;

pub(super) struct ValueWriter<'a> {
    pub out: Vec<u8>,
    /// Whether a tolerance applies to the numbers of the current field.
    pub is_approximate: bool,
    pub empty_is_null: bool,
    /// The zone of a time that is written with no offset.
    pub zone: &'a Zone,
    pub depth: usize,
    /// A buffer that is kept only to save allocations.
    pub spare: Vec<u8>,
}

impl ValueWriter<'_> {
    pub fn value(&mut self, value: &Value, rule: &Rule) {
        match (value, rule) {
            (Value::Null, _) => self.out.push(NULL),
            (Value::Bytes(bytes), _) => self.text(bytes, rule),
            (Value::Chararray(text), _) => self.chararray(text.as_bytes(), rule),
            (Value::Tuple(fields), Rule::Tuple(_) | Rule::Entries(_)) => self.fields(fields, rule),
            (Value::Bag(rows), Rule::Bag(rule)) => {
                self.unordered(BAG, rows, |this, row| this.fields(row, rule));
            }
            (Value::Map(entries), Rule::Map(rule)) => {
                self.map(entries.iter().map(|(key, it)| (key.as_bytes(), it)), rule, Self::value);
            }
            (Value::DateTime(time), Rule::DateTime) => self.datetime(time),
            (Value::Double(number), Rule::Double) => self.float(*number, rule),
            (Value::Float(number), Rule::Float) => self.float(*number, rule),
            _ => {
                let mut printed = Vec::new();
                text::write_value(value, &mut printed);
                self.text(&printed, rule);
            }
        }
    }

    fn fields(&mut self, fields: &[Value], rule: &Rule) {
        match rule {
            Rule::Entries(known) if known.len() == fields.len() => {
                let entries = known.iter().zip(fields).filter(|(_, value)| !value.is_null());
                let entries = entries.map(|((key, rule), value)| (key.as_bytes(), (value, rule)));
                self.map(entries, rule, |this, (value, rule), _| this.value(value, rule));
            }
            _ => self.tuple(fields, rule, Self::value),
        }
    }

    /// Encodes a value that is known to be text, and so is never a number or a boolean.
    #[inline]
    pub fn chararray(&mut self, text: &[u8], rule: &Rule) {
        let is_read = matches!(rule, Rule::Untyped | Rule::DateTime | Rule::Printed(_));
        self.text(text, if is_read { rule } else { &Rule::Text });
    }

    /// Encodes text that has no type of its own.
    #[inline]
    pub fn text(&mut self, text: &[u8], rule: &Rule) {
        let is_read = match (text, rule) {
            ([], _) if self.empty_is_null || self.depth > 0 => return self.out.push(NULL),
            (_, Rule::Text) => false,
            (_, Rule::Printed(rule)) => self.brackets(text, rule),
            (_, Rule::Boolean) => self.boolean(text),
            (_, Rule::DateTime) => self.iso_datetime(text),
            (_, Rule::Integer | Rule::Number | Rule::Float | Rule::Double) => {
                self.number(text, rule)
            }
            ([b'(' | b'{' | b'[', ..], _) => self.brackets(text, rule),
            _ => self.is_approximate && self.number(text, rule),
        };
        if !is_read {
            token::push(TEXT, text, &mut self.out);
        }
    }

    fn boolean(&mut self, text: &[u8]) -> bool {
        let word = [&b"true"[..], b"false"].into_iter().find(|it| text.eq_ignore_ascii_case(it));
        word.map(|word| token::push(WORD, word, &mut self.out)).is_some()
    }

    /// Reads a whole ISO date, unless it is more precise than the millisecond that a datetime holds.
    fn iso_datetime(&mut self, text: &[u8]) -> bool {
        let fraction = text.splitn(2, |&it| it == b'.' || it == b',').nth(1).unwrap_or_default();
        let mut finer = fraction.iter().take_while(|it| it.is_ascii_digit()).skip(3);
        let is_date = matches!(text, [_, _, _, _, b'-', _, _, b'-', _, _, ..]);
        let text = str::from_utf8(text).ok().filter(|_| is_date && finer.all(|&it| it == b'0'));
        let time = text.and_then(|text| DateTime::parse_iso(text, self.zone));
        time.map(|time| self.datetime(&time)).is_some()
    }

    fn datetime(&mut self, time: &DateTime) {
        self.spare.clear();
        DateTime::new(time.millis(), self.zone.clone()).write_text(&mut self.spare);
        token::push(WORD, &self.spare, &mut self.out);
    }

    fn number(&mut self, text: &[u8], rule: &Rule) -> bool {
        let Some(decimal) = Decimal::parse(text) else {
            return parse_special(text).map(|special| self.float(special, rule)).is_some();
        };
        // Java may print more digits than it takes to tell a number from its neighbours.
        let is_printed = |value: Value| value.to_string().as_bytes() == text;
        match rule {
            Rule::Double
                if decimal.digit_count() > EXACT_DIGITS
                    && let Some(it) = number::parse_double(text)
                    && is_printed(Value::Double(it)) =>
            {
                self.float(it, rule)
            }
            Rule::Float
                if let Some(it) = number::parse_float(text)
                    && is_printed(Value::Float(it)) =>
            {
                self.float(it, rule)
            }
            _ => self.decimal(&decimal, text, rule),
        }
        true
    }

    /// Encodes a float or a double as the shortest decimal that identifies it.
    fn float(&mut self, number: impl ryu::Float, rule: &Rule) {
        let mut buffer = ryu::Buffer::new();
        let text = buffer.format(number).as_bytes();
        match Decimal::parse(text) {
            Some(decimal) => self.decimal(&decimal, text, rule),
            None => token::push(NUMBER, text, &mut self.out),
        }
    }

    fn decimal(&mut self, decimal: &Decimal, text: &[u8], rule: &Rule) {
        let is_long = decimal.is_written_as_integer() && decimal.digit_count() > EXACT_DIGITS;
        let is_held = |it: &f64| it.is_finite() && (!is_long || format!("{it}").as_bytes() == text);
        if self.is_approximate
            && *rule != Rule::Integer
            && let Some(number) = number::parse_double(text).filter(is_held)
        {
            return token::push_approximate(number, &mut self.out);
        }
        self.spare.clear();
        decimal.write(&mut self.spare);
        token::push(NUMBER, &self.spare, &mut self.out);
    }

    /// Reads the text of a tuple, bag or map. Returns `false` if the text is none.
    fn brackets(&mut self, text: &[u8], rule: &Rule) -> bool {
        let Some(items) = items(text).filter(|_| self.depth < MAX_DEPTH) else { return false };
        let inner = if let Rule::Bag(it) | Rule::Map(it) = rule { &**it } else { &Rule::Untyped };
        let write = |this: &mut Self, text: &&[u8], rule: &Rule| this.text(text, rule);
        let hash = |item: &[u8]| item.iter().position(|&it| it == b'#');
        let is_valid = match text[0] {
            b'{' => items.iter().all(|item| item.starts_with(b"(") && item.ends_with(b")")),
            b'[' => items.iter().all(|item| hash(item).is_some()),
            _ => true,
        };
        self.depth += 1;
        match text[0] {
            _ if !is_valid => {}
            b'(' => self.tuple(&items, rule, write),
            b'{' => self.unordered(BAG, items, |this, item| this.text(item, inner)),
            _ => {
                let entries = items.iter().map(|item| item.split_at(hash(item).unwrap_or(0)));
                self.map(entries, inner, |this, value, rule| this.text(&value[1..], rule));
            }
        }
        self.depth -= 1;
        is_valid
    }

    fn tuple<T>(&mut self, fields: &[T], rule: &Rule, write: impl Fn(&mut Self, &T, &Rule)) {
        let known = if let Rule::Tuple(known) = rule { &known[..] } else { &[] };
        self.out.push(TUPLE);
        for (at, rule) in known {
            match fields.get(*at) {
                Some(field) => write(self, field, rule),
                None => self.out.push(ABSENT),
            }
        }
        fields.iter().skip(known.len()).for_each(|field| write(self, field, &Rule::Untyped));
        self.out.push(END);
    }

    fn map<'k, T>(
        &mut self,
        entries: impl Iterator<Item = (&'k [u8], T)>,
        rule: &Rule,
        write: impl Fn(&mut Self, T, &Rule),
    ) {
        self.unordered(MAP, entries, |this, (key, value)| {
            token::push(TEXT, key, &mut this.out);
            write(this, value, rule);
        });
    }

    /// Encodes the items of a bag or map, and sorts them.
    fn unordered<T>(
        &mut self,
        tag: u8,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.out.push(tag);
        let start = self.out.len();
        let encode = |item| {
            let from = self.out.len() - start;
            write(self, item);
            from..self.out.len() - start
        };
        let mut ranges: Vec<Range<usize>> = items.into_iter().map(encode).collect();
        self.spare.clear();
        self.spare.extend_from_slice(&self.out[start..]);
        let item = |range: &Range<usize>| &self.spare[range.clone()];
        ranges.sort_unstable_by_key(item);
        if self.is_approximate {
            ranges.sort_by_cached_key(|range| token::shape(item(range)));
        }
        self.out.truncate(start);
        ranges.iter().for_each(|range| self.out.extend_from_slice(item(range)));
        self.out.push(END);
    }
}

/// Splits text in brackets at its outermost commas. Returns `None` if its brackets do not match.
fn items(text: &[u8]) -> Option<Vec<&[u8]>> {
    let ([b'(', inside @ .., b')'] | [b'{', inside @ .., b'}'] | [b'[', inside @ .., b']']) = text
    else {
        return None;
    };
    let (mut rest, mut items) = (inside, Vec::new());
    // `()` is a tuple with one null, but `{}` and `[]` are empty.
    while !inside.is_empty() || text[0] == b'(' {
        items.push(rest.split_off(..item_length(rest)?)?);
        if rest.split_off_first().is_none() {
            break;
        }
    }
    Some(items)
}

/// Returns the length of the text before the first comma that is outside all brackets, or `None` if
/// a bracket in that text has no partner.
pub fn item_length(text: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b',' if depth == 0 => return Some(at),
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    (depth == 0).then_some(text.len())
}
