//! Finds the separator, the quotes and the header of an output that is delimited text.

use std::collections::HashSet;

use pigbook_data::{Field, OpenSchemaFieldType, Result, Schema, Type};
use pigbook_filesystem::{FileSystem, InputFile, Location};

use super::ExactInput;
use super::read::{ExactText, check_quotes};
use crate::auto::format::inner_extension;
use crate::auto::values::InferredCellKind;
use crate::formats::text::{Quoting, TextBlock, TextBlockReader, TextSyntax};
use crate::schema_file;
use crate::typed::names::qualified_names;

const SAMPLE_ROWS: usize = 1000;

/// What the first lines of an output's files show.
pub struct DelimitedOutput {
    files: Vec<InputFile>,
    /// `csv`, `tsv`, or nothing for the parts that PigStorage writes.
    pub extension: &'static str,
    syntax: TextSyntax,
    /// The fields in `.pig_schema`.
    stored: Option<Schema>,
    pub first_row: Vec<String>,
    /// Whether it is CSV or TSV whose files all start with the same row, of different values.
    pub may_have_header: bool,
    /// Whether some later row has a number, a date or a boolean.
    pub has_typed_rows: bool,
}

impl DelimitedOutput {
    /// `listed` are the files that are not empty, of which there is at least one.
    pub fn detect(files: &FileSystem, location: &Location, listed: Vec<InputFile>) -> Result<Self> {
        let stored = schema_file::find(files, location, OpenSchemaFieldType::Raw)?;
        let extension = match &*inner_extension(listed[0].content_path()) {
            "csv" if stored.is_none() => "csv",
            "tsv" | "tab" if stored.is_none() => "tsv",
            _ => "",
        };
        let line = rows(&sample(files, &listed[0], TextSyntax::LINES)?)
            .next()
            .unwrap_or_default()
            .concat();
        let delimiter = match extension {
            "csv" => {
                b",;\t|".iter().copied().find(|it| line.as_bytes().contains(it)).unwrap_or(b',')
            }
            _ => b'\t',
        };
        let mut syntax = TextSyntax { delimiter, quoting: Quoting::None };
        // Spark escapes a quote with a backslash.
        for quoting in
            [Quoting::Standard, Quoting::Backslash].into_iter().filter(|_| !extension.is_empty())
        {
            let quoted = TextSyntax { delimiter, quoting };
            let fits = sample(files, &listed[0], quoted)?
                .is_none_or(|it| check_quotes(&it, quoted).is_ok());
            if fits || (quoting == Quoting::Standard && extension == "csv") {
                syntax = quoted;
            }
            if fits {
                break;
            }
        }
        let block = sample(files, &listed[0], syntax)?;
        let first_row = rows(&block).next().unwrap_or_default();
        let has_typed_rows =
            rows(&block).skip(1).flatten().any(|it| InferredCellKind::of(&it).is_typed());
        let may_have_header = !extension.is_empty()
            && HashSet::<&String>::from_iter(&first_row).len() == first_row.len();
        let mut this = Self {
            files: listed,
            extension,
            syntax,
            stored,
            first_row,
            may_have_header,
            has_typed_rows,
        };
        this.may_have_header = may_have_header && this.other_start(files)?.is_none();
        Ok(this)
    }

    /// Returns a file whose first row is not that of the first file.
    fn other_start(&self, files: &FileSystem) -> Result<Option<&InputFile>> {
        for file in &self.files[1..] {
            if rows(&sample(files, file, self.syntax)?)
                .next()
                .is_some_and(|it| it != self.first_row)
            {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    /// Returns whether the first row could be a header, and has only words.
    pub fn starts_with_words(&self) -> bool {
        let is_word = |it: &String| InferredCellKind::of(it) == InferredCellKind::Text;
        self.may_have_header && self.first_row.iter().all(is_word)
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub fn width(&self) -> usize {
        self.stored.as_ref().map_or(self.first_row.len(), |it| it.fields().len())
    }

    pub fn fields(&self, has_header: bool) -> Vec<Field> {
        if !has_header {
            return self.stored.iter().flat_map(Schema::fields).cloned().collect();
        }
        let names = qualified_names(self.first_row.iter().map(String::as_str));
        names
            .iter()
            .zip(&self.first_row)
            .map(|(name, it)| Field::loaded(name, it, Type::Raw))
            .collect()
    }

    /// Part files do not record their separator, so this looks for one that gives the wanted width.
    fn syntax_of_width(&self, files: &FileSystem, width: usize) -> Result<Option<TextSyntax>> {
        let plain = b",\x01|;".map(|delimiter| TextSyntax { delimiter, quoting: Quoting::None });
        let mut best = (0, None);
        for syntax in
            plain.into_iter().chain([TextSyntax { delimiter: b',', quoting: Quoting::Standard }])
        {
            let fitting = rows(&sample(files, &self.files[0], syntax)?)
                .filter(|it| it.len() == width)
                .count();
            if fitting > best.0 {
                best = (fitting, Some(syntax));
            }
        }
        Ok(best.1)
    }

    /// `other_width` is the number of fields that the other output has.
    pub fn bind(
        mut self,
        files: &FileSystem,
        has_header: bool,
        other_width: usize,
    ) -> Result<ExactInput> {
        if has_header
            && !self.may_have_header
            && let Some(file) = self.other_start(files)?
        {
            return Err(
                file.unreadable(format!("it does not have the header of '{}'", self.files[0].name))
            );
        }
        let is_pig_text = self.extension != "csv" && !has_header;
        if is_pig_text {
            self.syntax.quoting = Quoting::None;
        }
        let wanted = self.stored.as_ref().map_or(other_width, |it| it.fields().len());
        if self.extension.is_empty() && self.first_row.len() == 1 && wanted > 1 {
            self.syntax = self.syntax_of_width(files, wanted)?.unwrap_or(self.syntax);
        }
        let usual = if self.extension == "csv" { b',' } else { b'\t' };
        let skips_empty_lines = !is_pig_text && self.first_row.len() > 1;
        Ok(ExactInput {
            loader: ExactText { syntax: self.syntax, has_header, skips_empty_lines }.loader()?,
            schema: Schema::open(OpenSchemaFieldType::Raw, self.fields(has_header)),
            empty_is_null: is_pig_text,
            has_header,
            starts_with_words: self.starts_with_words(),
            separator: Some(self.syntax.delimiter),
            is_separator_guessed: self.syntax.delimiter != usual && self.stored.is_none(),
            is_inexact: false,
            is_json: false,
        })
    }
}

fn sample(files: &FileSystem, file: &InputFile, syntax: TextSyntax) -> Result<Option<TextBlock>> {
    TextBlockReader::open(file, 0..file.bytes, syntax, None, SAMPLE_ROWS, &files.env())?
        .keeping_quoted_returns()
        .next()
        .transpose()
}

fn rows(block: &Option<TextBlock>) -> impl Iterator<Item = Vec<String>> {
    let text = |field| String::from_utf8_lossy(field).into_owned();
    block.iter().flat_map(move |TextBlock { table, .. }| {
        (0..table.len().min(SAMPLE_ROWS)).map(move |row| table.fields(row).map(text).collect())
    })
}
