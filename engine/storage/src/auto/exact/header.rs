//! Decides whether the first row of CSV or TSV is a header. A row of data that is taken for one is
//! not compared as a row, so its looks never suffice: the other side or the user must bear it out.

use std::collections::BTreeSet;

use pigbook_data::Field;
use pigbook_data::canonical::short_name;

use super::DetectedOutput::{self, Delimited, Other};
use super::delimited::DelimitedOutput;

/// What the user has said of the fields.
pub struct HeaderHints<'a> {
    /// Which outputs start with a header.
    pub given: Option<[bool; 2]>,
    /// The names or positions of the key's fields.
    pub key: &'a [String],
    /// The fields that are declared for text.
    pub declared: &'a [Field],
}

impl HeaderHints<'_> {
    /// Returns whether each output starts with a header.
    pub(super) fn headers(&self, a: &DetectedOutput, b: &DetectedOutput) -> [bool; 2] {
        self.given.unwrap_or_else(|| [self.has_header(a, b), self.has_header(b, a)])
    }

    fn has_header(&self, own: &DetectedOutput, other: &DetectedOutput) -> bool {
        let Delimited(own) = own else { return false };
        let headings = own.fields(true);
        let is_heading = |name: &String| {
            let mut names = headings.iter().flat_map(|it| [it.name.as_deref(), it.original_name()]);
            names.any(|it| it == Some(name.as_str()))
        };
        let is_named_by_user = self.key.iter().any(|it| !it.starts_with('$') && is_heading(it))
            || names(&headings) == names(self.declared);
        let is_borne_out = match other {
            Delimited(other) if !other.extension.is_empty() => start_alike(own, other),
            Delimited(other) => names_agree(&headings, &other.fields(false)),
            Other(other) => names_agree(&headings, other.schema.fields()),
        };
        own.may_have_header && (is_named_by_user || is_borne_out)
    }
}

/// Returns the names as their files spell them, without prefixes such as `a::`.
fn names(fields: &[Field]) -> BTreeSet<&str> {
    fields
        .iter()
        .filter_map(|it| it.original_name().or(it.name.as_deref()))
        .map(short_name)
        .collect()
}

/// Returns whether both have the same names, or one only adds some, which is itself a difference.
fn names_agree(a: &[Field], b: &[Field]) -> bool {
    let (own, other) = (names(a), names(b));
    let is_added = a.len() != b.len() && own.intersection(&other).count() == a.len().min(b.len());
    !other.is_empty() && (own == other || is_added)
}

/// Returns whether the first rows of two texts can be taken for headers and hide no difference.
fn start_alike(a: &DelimitedOutput, b: &DelimitedOutput) -> bool {
    if !(a.starts_with_words() && b.starts_with_words()) {
        return false;
    }
    if a.width() != b.width() {
        return names_agree(&a.fields(true), &b.fields(true));
    }
    // Each file loses a row, and TSV with a header loses its quotes too.
    a.first_row == b.first_row
        && (a.file_count() == b.file_count() || a.has_typed_rows && b.has_typed_rows)
        && [a.extension, b.extension] != ["tsv"; 2]
}
