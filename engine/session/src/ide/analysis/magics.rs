//! What magics define and use. None of them is run.

use std::ops::Range;

use pigbook_plan::{Alias, PigOperator};
use pigbook_syntax::ast::{Name, SpannedString};
use pigbook_syntax::{PreprocessorHost, TYPE_KEYWORDS};

use super::{AliasDefinition, Analysis, Certainty, StatementLocator, words};
use crate::ide::snapshot::EditorHost;
use crate::ide::{Document, Place};
use crate::interpreter::magic::{self, Magic, MagicArgumentKind};

impl Analysis<'_> {
    pub(super) fn line_magic(
        &mut self,
        name: &Name,
        arguments: &[SpannedString],
        locator: &StatementLocator,
    ) {
        let place = locator.find_or_whole(Some(name.span), self.session.parser.sources());
        let Some(magic) = Magic::named(&name.text) else {
            // A script ignores the magics that it does not know.
            if let Document::Notebook(_) = self.document {
                self.report(&magic::unknown(&name.text, false), place);
            }
            return;
        };
        self.topics.push(place);
        for (position, word) in arguments.iter().enumerate() {
            let place = locator.find(word.span, self.session.parser.sources());
            match magic.argument(position) {
                Some(MagicArgumentKind::Alias) => match word.value.split_once('.') {
                    _ if word.value.starts_with('@') => drop(self.use_previous()),
                    None => drop(self.use_alias(&word.value, place)),
                    // Only the alias of `alias.field` is resolved.
                    Some((alias, _)) => {
                        let parts = place.map(|Place { cell, range }| {
                            let end = range.end.min(range.start + alias.len());
                            let part = |range| Place { cell, range };
                            (part(range.start..end), part(end..range.end))
                        });
                        let (place, field) = parts.unzip();
                        self.use_alias(alias, place);
                        self.unresolved.extend(field);
                    }
                },
                Some(
                    MagicArgumentKind::Keyword(_)
                    | MagicArgumentKind::HelpTopic
                    | MagicArgumentKind::Path,
                ) => {}
                _ => self.unresolved.extend(place),
            }
        }
        if arguments.is_empty() {
            self.use_previous();
        }
    }

    /// Reads a cell magic, whose `%%` is at the start of `range`.
    pub(super) fn cell_magic(&mut self, cell: usize, range: Range<usize>) {
        let text = &self.document.cells()[cell][range.clone()];
        let (line, body) = text.split_once('\n').unwrap_or((text, ""));
        let place = |at: usize, length: usize| Place {
            cell,
            range: range.start + at..range.start + at + length,
        };
        let written = line.split(char::is_whitespace).next().unwrap_or_default();
        let (name, arguments) = (&written[2..], line[written.len()..].trim());
        self.topics.push(place(0, written.len()));
        match name.to_ascii_lowercase().as_str() {
            "table" => {
                let Some((at, alias)) = words(line).nth(1) else { return };
                self.table(alias, place(at, alias.len()), arguments, body);
            }
            "expect" => {
                let Some((at, alias)) = words(line).nth(1) else { return };
                self.use_alias(alias, Some(place(at, alias.len())));
                // The key and the header may name the alias's fields.
                self.unresolved.push(place(at + alias.len(), text.len() - at - alias.len()));
            }
            "file" => {
                let (path, files) = (arguments.trim_matches(['\'', '"']), &self.session.files);
                let changes = &self.session.changes;
                let present = EditorHost { files, is_offline: true, changes }.read_file(path);
                if !present.is_ok_and(|present| present.trim_end() == body.trim_end()) {
                    self.session.assume_written(path, Some(body.to_owned()));
                }
            }
            "python" if arguments.is_empty() => self.python(body, place(0, text.len())),
            _ if Magic::named(name).is_some() => {}
            _ => self.report(&magic::unknown(name, true), place(0, written.len())),
        }
    }

    /// Defines the alias of `%%table`. Its types are those that the session found when it ran.
    fn table(&mut self, name: &str, place: Place, arguments: &str, body: &str) {
        let alias = self.session_table(name);
        let header = match arguments.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')')) {
            Some((schema, _)) => schema,
            None => body.lines().next().unwrap_or_default(),
        };
        let written =
            words(header).map(|(_, word)| word).filter(|word| !TYPE_KEYWORDS.contains(word));
        let schema = alias.as_ref().map(|alias| alias.relation().schema.clone());
        let has_names = schema.as_ref().is_some_and(|schema| {
            written.map(Some).eq(schema.fields().iter().map(|it| it.name.as_deref()))
        });
        let certainty = if has_names { Certainty::Names } else { Certainty::Guess };
        let (name, place) = (name.to_owned(), Some(place));
        self.define_alias(
            AliasDefinition { name, place, certainty, is_used: true, ..AliasDefinition::default() },
            alias,
        );
    }

    /// Assumes that Python code uses or defines the aliases that it names as `pig['name']`. If it
    /// uses `pig` in any other way, it may use or define anything.
    fn python(&mut self, code: &str, place: Place) {
        self.unresolved.push(place);
        self.session.assume_any_written();
        for (at, _) in words(code).filter(|(_, word)| ["pig", "pigbook"].contains(word)) {
            let key = code[at..].strip_prefix("pig[").and_then(|rest| rest.split_once(']'));
            let quoted =
                key.filter(|(key, _)| key.starts_with(['\'', '"']) && words(key).count() == 1);
            let Some((key, after)) = quoted else { return self.assume_unread_script() };
            let name = key.trim_matches(['\'', '"']).to_owned();
            self.aliases.mark_used(&name);
            let after = after.trim_start();
            if after.starts_with('=') && !after.starts_with("==") {
                let alias = self.session_table(&name);
                self.define_alias(
                    AliasDefinition { name, is_used: true, ..AliasDefinition::default() },
                    alias,
                );
            }
        }
    }

    fn session_table(&self, name: &str) -> Option<Alias> {
        self.session_alias(name).filter(|alias| alias.relation().label.kind == PigOperator::Table)
    }
}
