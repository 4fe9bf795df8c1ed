//! Converts the engine's errors and warnings to diagnostics, and diagnostics to formatted messages.

use std::collections::HashMap;

use pigbook_data::{Error, Warning};
use pigbook_exec::ExecError;
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{Diagnostic, ErrorKind, Placeholders, SourceMap, SourceSpan, Span};

use crate::Message;

impl Message {
    pub(crate) fn new(diagnostic: &Diagnostic, sources: &SourceMap) -> Self {
        let headline = Diagnostic::error(None, diagnostic.headline(sources)).render(sources);
        Self {
            severity: diagnostic.severity,
            kind: diagnostic.kind,
            span: diagnostic.span.and_then(|span| SourceSpan::new(span, sources)).map(Box::new),
            summary: headline.strip_prefix("error: ").unwrap_or(&headline).to_owned(),
            plain: diagnostic.render(sources),
            coloured: diagnostic.render_ansi(sources),
            related: diagnostic.related.iter().map(|other| Self::new(other, sources)).collect(),
        }
    }

    /// Writes each placeholder in the message as the parameter or the command that it stands for.
    pub(crate) fn restore(&mut self, placeholders: &Placeholders) {
        for text in [&mut self.summary, &mut self.plain, &mut self.coloured] {
            *text = mask(&placeholders.restore(text)).into_owned();
        }
        self.related.iter_mut().for_each(|related| related.restore(placeholders));
    }
}

/// Turns an error that a stand-in may explain into a note.
pub(crate) fn as_doubt(error: Diagnostic) -> Diagnostic {
    let hint = "it depends on an input, a parameter or code that was not read; supply what is \
                missing, or add `--allow-code`, `--allow-remote` or `--allow-shell`";
    Diagnostic::notice(error.span, format!("this could not be checked: {}", error.message))
        .hint(hint)
}

pub(crate) fn diagnostic(error: Error) -> Diagnostic {
    error.into()
}

pub(crate) fn at(span: Span) -> impl Fn(Error) -> Diagnostic {
    move |error| diagnostic(error).or_at(span)
}

pub(crate) fn from_failure(failure: ExecError) -> Diagnostic {
    let spans = [failure.span].into_iter().chain(failure.statement.map(|label| label.span));
    let known = spans.filter(|span| *span != Span::default());
    known.fold(diagnostic(failure.error), Diagnostic::or_at).or_kind(ErrorKind::Execution)
}

pub(crate) fn warning(warning: Warning) -> Diagnostic {
    let diagnostic = Diagnostic::warning(None, with_count(&warning)).maybe_hint(warning.hint);
    let notes = warning.examples.iter().map(|example| format!("for example {example}"));
    notes.fold(diagnostic, Diagnostic::note)
}

/// Returns one diagnostic for each kind of warning. Warnings are of one kind if they differ only in
/// the names and types that they mention, as those about several fields do.
pub(crate) fn merged_warnings(warnings: Vec<Warning>) -> Vec<Diagnostic> {
    const MAX_LISTED: usize = 10;
    const TYPES: [&str; 8] =
        ["boolean", "int", "long", "float", "double", "biginteger", "bigdecimal", "datetime"];
    let kind = |warning: &Warning| {
        let texts = [&warning.message].into_iter().chain(&warning.hint);
        let words =
            texts.flat_map(|text| text.split('`').step_by(2)).flat_map(str::split_whitespace);
        words.filter(|word| !TYPES.contains(word)).collect::<String>()
    };
    let (mut kinds, mut positions) = (Vec::<(Warning, Vec<Warning>)>::new(), HashMap::new());
    for warning in warnings {
        let position = *positions.entry(kind(&warning)).or_insert(kinds.len());
        match kinds.get_mut(position) {
            Some((_, others)) => others.push(warning),
            None => kinds.push((warning, Vec::new())),
        }
    }
    let merge = |(first, others): (Warning, Vec<Warning>)| {
        let listed = others.iter().take(MAX_LISTED).map(|other| {
            let example = other.examples.first().map(|it| format!(", for example {it}"));
            format!("also, {}{}", with_count(other), example.unwrap_or_default())
        });
        let more = (others.len() > MAX_LISTED)
            .then(|| format!("and {} more like these", others.len() - MAX_LISTED));
        listed.chain(more).fold(warning(first), Diagnostic::note)
    };
    kinds.into_iter().map(merge).collect()
}

fn with_count(Warning { message, count, .. }: &Warning) -> String {
    match count {
        0 => message.clone(),
        1 => format!("{message} (once)"),
        count => format!("{message} ({count} times)"),
    }
}

/// Formats names as an English list, each in backticks. A long list is truncated.
pub(crate) fn format_names<S: AsRef<str>>(names: &[S]) -> String {
    const MAX_NAMES: usize = 8;
    let mut quoted: Vec<String> =
        names.iter().take(MAX_NAMES).map(|name| format!("`{}`", name.as_ref())).collect();
    quoted.extend((names.len() > MAX_NAMES).then(|| format!("{} more", names.len() - MAX_NAMES)));
    match quoted.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}
