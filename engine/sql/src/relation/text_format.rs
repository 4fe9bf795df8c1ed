//! The loaders of text. A file is read as lines, and split by Pig's rules, because the dialects' own
//! CSV readers treat short lines and quotes differently.

use pigbook_data::regex::{JavaRegex, MatchScope};
use pigbook_storage::{CsvExcelStorageOptions, Loader, PigStorageOptions, RegexLoader};
use pigbook_syntax::Diagnostic;

use crate::Result;
use crate::expr::literal_pattern;
use crate::syntax::{Sql, call, number, template};
use crate::translator::Translator;

/// Where the records of a file end.
pub(super) enum Records {
    Lines,
    /// At the value of `textinputformat.record.delimiter`.
    Delimited(String),
    /// At each line end outside quotes. This holds the pattern of the delimiter of fields.
    QuotedLines(String),
    /// As `Lines` or `Delimited`, but a record of at least this many bytes is dropped.
    Short(Option<String>, usize),
    /// At the end of each outermost element of XML. This holds the pattern of its tags.
    Elements(String),
}

/// How a loader turns files into lists of fields.
pub(super) struct TextFormat {
    pub records: Records,
    /// The list of the fields of one record.
    pub fields: Sql,
    /// Which records are loaded, if not all are.
    pub condition: Option<Sql>,
    pub skips_header: bool,
}

impl Translator<'_> {
    pub(super) fn text_format(&mut self, loader: &Loader) -> Result<TextFormat> {
        let hint = "the manual's page on pipelines lists the loaders that are translated";
        let Some(arguments) = loader.arguments() else {
            return Err(self.refusal("a user's loader").hint(hint));
        };
        let settings = loader.line_settings();
        let line = self.call("line", [])?;
        let mut format = TextFormat {
            records: match (settings.delimiter.clone(), settings.max_length) {
                (delimiter, Some(bytes)) => Records::Short(delimiter, bytes),
                (delimiter, None) => delimiter.map_or(Records::Lines, Records::Delimited),
            },
            fields: self.list(vec![line.clone()]),
            condition: None,
            skips_header: false,
        };
        let regex = match loader.to_string().as_str() {
            "TextLoader" => return Ok(format),
            "PigStorage" | "PigStorageSchema" => {
                let fields =
                    self.pig_storage_fields(line, &PigStorageOptions::parse(&arguments)?)?;
                return Ok(TextFormat { fields, ..format });
            }
            "CSVExcelStorage" if settings.delimiter.is_none() => {
                let options = CsvExcelStorageOptions::parse(&arguments)?;
                let delimiter = self.delimiter(options.delimiter)?;
                let separator = literal_pattern(&delimiter);
                let pattern = format!(r#"{separator}((?:"[^"]*"?|[^"{separator}]+)*)"#);
                let arguments = [line, self.string(&delimiter), self.string(&pattern)];
                format.fields = self.call("csv_fields", arguments)?;
                if options.multiline {
                    if settings.max_length.is_some() {
                        return Err(
                            self.refusal("a limit on the length of a line of multi-line CSV")
                        );
                    }
                    format.records = Records::QuotedLines(separator);
                }
                return Ok(TextFormat { skips_header: options.skips_header, ..format });
            }
            "CSVLoader" if settings.delimiter.is_none() => {
                let fields =
                    self.call_for("the loader CSVLoader", "csvloader_fields", vec![line])?;
                // The condition makes DuckDB check the quotes even when no field is read.
                let condition = Some(template("$1 IS NOT NULL", [fields.clone()]));
                return Ok(TextFormat { fields, condition, ..format });
            }
            "JsonLoader" => {
                return Ok(TextFormat { fields: self.json_fields(loader, line)?, ..format });
            }
            "FixedWidthLoader" => {
                let skips_header =
                    arguments.get(1).is_some_and(|it| it.eq_ignore_ascii_case("SKIP_HEADER"));
                return Ok(TextFormat { skips_header, ..format });
            }
            "XMLLoader"
                if let [name] = arguments[..]
                    && !name.contains(['/', '<', '>', '\n', '\r']) =>
            {
                let tag = format!(r"</?{}(?:[ \t/\n][^>]*)?>", literal_pattern(name.trim()));
                return Ok(TextFormat { records: Records::Elements(tag), ..format });
            }
            "MyRegExLoader" => RegexLoader::parse(&arguments)?,
            "CommonLogLoader" => RegexLoader::common_log(),
            "CombinedLogLoader" => RegexLoader::combined_log(),
            name => return Err(self.refusal(format_args!("the loader {name}")).hint(hint)),
        };
        let compiled = JavaRegex::new(&regex.pattern, MatchScope::Anywhere);
        let compiled = compiled.map_err(|reason| Diagnostic::error(None, reason))?;
        let pattern = self.portable(&compiled, &regex.pattern)?;
        if pattern.groups == 0 {
            return Err(self.refusal("a loader's pattern with no group"));
        }
        let searched = self.searched(line.clone(), &pattern)?;
        format.condition = Some(self.call("matches", [searched, pattern.sql.clone()])?);
        let mut fields = Vec::new();
        for group in 1..=pattern.groups {
            let field = self.call("group", [line.clone(), pattern.sql.clone(), number(group)])?;
            fields.push(call("coalesce", [field, self.string("")]));
        }
        Ok(TextFormat { fields: self.list(fields), ..format })
    }

    fn pig_storage_fields(&mut self, line: Sql, options: &PigStorageOptions) -> Result<Sql> {
        if options.tag_path && !options.tag_file {
            return Err(self.refusal("the option -tagPath"));
        }
        let delimiter = self.delimiter(options.delimiter)?;
        let arguments = [line, self.string(&delimiter), self.string(&literal_pattern(&delimiter))];
        let fields = self.call("split_line", arguments)?;
        if options.tag_file {
            self.call_for("-tagFile", "tagged", vec![fields])
        } else {
            Ok(fields)
        }
    }

    pub(super) fn delimiter(&self, byte: u8) -> Result<String> {
        match byte.is_ascii() {
            true => Ok(char::from(byte).to_string()),
            false => Err(self.refusal("a delimiter outside ASCII")),
        }
    }
}
