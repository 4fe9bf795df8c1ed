//! The argument columns of one function call, and the row loops that function bodies use.
//!
//! Unless its documentation differs, a loop skips each row that has a null argument, and returns
//! null for it.

use arrow::array::LargeStringArray;
use arrow::buffer::NullBuffer;
use pigbook_data::datetime::DateTimeReader;
use pigbook_data::text::{ColumnTextWriter, excerpt};
use pigbook_data::{Column, ColumnBuilder, Result, RunContext, Type, Value, Warning, size};

use crate::CallSeed;
use crate::output::{ChararrayBuilder, ChararrayListBuilder, NativeNumber, ScalarResult};

/// One batch of argument columns for a function call, with the context that its body needs.
#[derive(Clone, Copy)]
pub(crate) struct ArgumentBatch<'a> {
    pub columns: &'a [Column],
    pub rows: usize,
    pub env: &'a RunContext,
    pub name: &'a str,
    pub result: &'a Type,
    pub seed_state: CallSeed,
    /// The call number of the first row, for functions such as UniqueID that count their calls.
    pub first_call: u64,
}

impl<'a> ArgumentBatch<'a> {
    pub fn texts(&self, position: usize) -> &'a LargeStringArray {
        self.columns[position].strings()
    }

    /// Returns the values of a numeric argument. Null rows hold an arbitrary number.
    pub fn numbers<T: NativeNumber>(&self, position: usize) -> &'a [T] {
        self.columns[position].primitive::<T::Arrow>().values()
    }

    /// Returns a per-row accessor for an optional int argument, which gives `default` if omitted.
    pub fn ints_or(&self, position: usize, default: i32) -> impl Fn(usize) -> i32 + use<'a> {
        let ints = (position < self.columns.len()).then(|| self.numbers::<i32>(position));
        move |row| ints.map_or(default, |ints| ints[row])
    }

    pub fn datetimes(&self, position: usize) -> DateTimeReader<'a> {
        DateTimeReader::new(&self.columns[position])
    }

    /// Returns the same call with other argument columns.
    pub fn with_columns<'b>(&self, columns: &'b [Column]) -> ArgumentBatch<'b>
    where
        'a: 'b,
    {
        ArgumentBatch { columns, ..*self }
    }

    /// Returns an argument that the signature declares as `only ty`. Values of other types become
    /// null, with a warning.
    pub fn only_of_type(&self, position: usize, ty: &Type) -> Result<Column> {
        let column = &self.columns[position];
        if column.ty() == ty {
            return Ok(column.clone());
        }
        let message = format!(
            "takes only {0} and casts nothing, so it ignored values of other types; write ({0}) before the argument",
            ty.name()
        );
        let mut ignored = self.warning_counter(&message);
        let mut builder = ColumnBuilder::new(ty);
        for value in column.values() {
            if value.is_null() || value.code() == ty.code() {
                builder.push(&value);
            } else {
                ignored.record(|| quote(&value.to_string()));
                builder.push_null();
            }
        }
        builder.finish()
    }

    /// Converts an argument of any type to the text that Pig prints for it.
    pub fn chararray_column(&self, position: usize) -> Result<Column> {
        let column = &self.columns[position];
        if *column.ty() == Type::Chararray {
            return Ok(column.clone());
        }
        let (writer, mut bytes) = (ColumnTextWriter::new(column), Vec::new());
        self.with_columns(std::slice::from_ref(column)).write_each(|row, out| {
            bytes.clear();
            writer.write(row, &mut bytes);
            out.push_str(&String::from_utf8_lossy(&bytes));
            Ok(true)
        })
    }

    /// Returns a mask that is null in each row where any argument is null.
    pub fn nulls(&self) -> Option<NullBuffer> {
        let nulls = self.columns.iter().map(Column::null_buffer);
        nulls.fold(None, |all, nulls| NullBuffer::union(all.as_ref(), nulls.as_ref()))
    }

    /// Iterates over the row indices, with `None` for each row that has a null argument.
    fn complete_rows(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        let nulls = self.nulls();
        (0..self.rows)
            .map(move |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(row))
    }

    pub fn each<T: ScalarResult>(&self, mut compute: impl FnMut(usize) -> T) -> Result<Column> {
        self.try_each(|row| Ok(Some(compute(row))))
    }

    pub fn try_each<T: ScalarResult>(
        &self,
        mut compute: impl FnMut(usize) -> Result<Option<T>>,
    ) -> Result<Column> {
        T::collect(self.complete_rows().map(|row| row.map_or(Ok(None), &mut compute)))
    }

    /// Builds a column of the result type. `push` adds one row's value to the builder.
    pub fn push_each(
        &self,
        mut push: impl FnMut(usize, &mut ColumnBuilder) -> Result<()>,
    ) -> Result<Column> {
        let mut builder = ColumnBuilder::new(self.result);
        for row in self.complete_rows() {
            match row {
                Some(row) => push(row, &mut builder)?,
                None => builder.push_null(),
            }
        }
        builder.finish()
    }

    /// Builds a chararray column. `write` appends one row's text, or returns `false` for a null.
    pub fn write_each(
        &self,
        mut write: impl FnMut(usize, &mut String) -> Result<bool>,
    ) -> Result<Column> {
        let mut texts = ChararrayBuilder::with_capacity(self.rows);
        for row in self.complete_rows() {
            let start = texts.buffer().len();
            let is_valid = row.map_or(Ok(false), |row| write(row, texts.buffer()))?;
            let end = texts.buffer().len();
            size::check(end.saturating_sub(start), end)?;
            texts.end(is_valid);
        }
        texts.finish()
    }

    /// Builds a column of tuples or bags of chararrays. `fill` pushes one row's items, or pushes
    /// nothing and returns `false` for a null.
    pub fn list_each(
        &self,
        mut fill: impl FnMut(usize, &mut ChararrayBuilder) -> Result<bool>,
    ) -> Result<Column> {
        let mut lists = ChararrayListBuilder::with_capacity(self.rows);
        for row in self.complete_rows() {
            let is_valid = row.map_or(Ok(false), |row| fill(row, lists.items()))?;
            lists.end(is_valid);
        }
        lists.finish(self.result)
    }

    /// Calls `compute` with each row's arguments as `Value`s, including nulls. This is the most
    /// general loop, and the slowest.
    pub fn each_row_of_values(
        &self,
        mut compute: impl FnMut(Vec<Value>) -> Result<Value>,
    ) -> Result<Column> {
        let mut builder = ColumnBuilder::new(self.result);
        for row in 0..self.rows {
            self.env.check_interrupt()?;
            builder.push(&compute(self.columns.iter().map(|column| column.value(row)).collect())?);
            size::check(0, builder.bytes())?;
        }
        builder.finish()
    }

    /// Starts counting rows for one warning, whose text is the function's name and then `message`.
    pub fn warning_counter<'t>(&self, message: &'t str) -> WarningCounter<'t>
    where
        'a: 't,
    {
        WarningCounter { env: self.env, name: self.name, message, count: 0, examples: Vec::new() }
    }
}

/// Counts the rows on which a function hit one kind of problem, and emits one warning when dropped.
pub(crate) struct WarningCounter<'a> {
    env: &'a RunContext,
    name: &'a str,
    message: &'a str,
    count: usize,
    examples: Vec<String>,
}

impl WarningCounter<'_> {
    pub fn record(&mut self, example: impl FnOnce() -> String) {
        self.count += 1;
        if self.examples.len() < 3 {
            self.examples.push(example());
        }
    }

    /// Returns `answer` unchanged. If it is `None`, counts the row, with `input` as an example.
    pub fn record_if_none<T>(&mut self, answer: Option<T>, input: &str) -> Option<T> {
        if answer.is_none() {
            self.record(|| quote(input));
        }
        answer
    }
}

impl Drop for WarningCounter<'_> {
    fn drop(&mut self) {
        if self.count > 0 {
            let warning = Warning::new(format!("{} {}", self.name, self.message));
            self.env.warnings.add(warning.count(self.count).examples(self.examples.drain(..)));
        }
    }
}

/// Returns `text` truncated and quoted for use in a message.
pub(crate) fn quote(text: &str) -> String {
    excerpt(text.as_bytes())
}
