//! Reads quoted text byte by byte, where the dialects differ: doubled, stray and unclosed quotes.

use super::{Quoting, Syntax, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Bare,
    Quoted,
    /// After the quote that closes a field, and before its delimiter.
    Closed,
}

/// Builds a table of fields without their quotes.
pub struct Unquoter {
    syntax: Syntax,
    state: State,
    table: Table,
    line: usize,
    record_line: usize,
}

impl Unquoter {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, state: State::Bare, table: Table::default(), line: 0, record_line: 0 }
    }

    /// Reads whole lines.
    pub fn feed(&mut self, text: &[u8]) {
        self.table.text.reserve(text.len());
        let delimiter = self.syntax.delimiter;
        let mut at = 0;
        loop {
            let delimits = if self.state == State::Quoted { b'"' } else { delimiter };
            let special = |&byte: &u8| byte == b'"' || byte == b'\n' || byte == delimits;
            let Some(run) = text[at..].iter().position(special) else { return };
            self.table.text.extend_from_slice(&text[at..at + run]);
            at += run;
            let before = at.checked_sub(1).map_or(b'\n', |before| text[before]);
            match text[at] {
                b'\n' => self.line_end(before),
                b'"' => at += usize::from(self.quote(&text[at + 1..])),
                _ => self.end_field(),
            }
            at += 1;
        }
    }

    /// Whether the last record goes on in the next line.
    pub fn is_open(&self) -> bool {
        self.record_line != self.line
    }

    pub fn lines(&self) -> usize {
        self.line
    }

    /// The line on which the open record starts.
    pub fn record_line(&self) -> usize {
        self.record_line
    }

    /// The complete records.
    pub fn finish(self) -> Table {
        self.table
    }

    /// Reads a quote, and says whether it took the next one too.
    fn quote(&mut self, after: &[u8]) -> bool {
        use {Quoting::*, State::*};
        let (doubled, tripled) = (after.starts_with(b"\""), after.starts_with(b"\"\""));
        let field = &self.table.text[self.table.starts.last().map_or(0, |&start| start as usize)..];
        let (state, keeps, takes_next) = match (self.syntax.quoting, self.state) {
            (_, Bare) if tripled && field.is_empty() => (Quoted, false, false),
            (Excel | ExcelMultiline, Bare) if doubled => (Bare, !field.is_empty(), true),
            (Excel | ExcelMultiline, Closed) | (_, Quoted) if doubled => (self.state, true, true),
            (Standard, Bare) if !field.trim_ascii_start().is_empty() => (Bare, true, false),
            (Standard, Closed) => (Closed, true, false),
            (_, Bare) => (Quoted, false, false),
            (_, Quoted) => (Closed, false, false),
            (_, Closed) => (Quoted, true, false),
        };
        self.state = state;
        self.table.text.extend(keeps.then_some(b'"'));
        takes_next
    }

    fn line_end(&mut self, before: u8) {
        use {Quoting::*, State::*};
        self.line += 1;
        match (self.syntax.quoting, self.state) {
            (ExcelMultiline | Standard, Quoted) => return self.table.text.push(b'\n'),
            (CsvLoader, Quoted) => return self.table.text.push(b' '),
            // Pig takes text after the last closing quote as a sign that the record goes on.
            (ExcelMultiline, Closed) if before != b'"' => return self.end_field(),
            (CsvLoader, Bare) if before == b'\n' || before == self.syntax.delimiter => {}
            _ => self.end_field(),
        }
        self.table.end_row(std::mem::replace(&mut self.record_line, self.line));
    }

    fn end_field(&mut self) {
        self.table.end_field();
        self.state = State::Bare;
    }
}
