//! Keeps a macro's own aliases apart from its caller's, by renaming them as Pig does.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use crate::ast::Name;
use crate::sources::Source;
use crate::{Diagnostic, Span};

/// The macro calls that are being expanded, outermost first.
#[derive(Debug, Default)]
pub(crate) struct Masks {
    calls: Vec<Mask>,
    /// The names that the current statement has had changed, by their place.
    renamed: BTreeMap<Span, String>,
}

#[derive(Debug)]
struct Mask {
    macro_name: String,
    /// How many times the macro was called before.
    call_number: usize,
    /// The arguments and results of the call, which keep their names.
    shared: HashSet<String>,
    defined: HashSet<String>,
}

impl Mask {
    fn rename(&self, alias: &str) -> String {
        if self.defined.contains(alias) {
            format!("macro_{}_{alias}_{}", self.macro_name, self.call_number)
        } else {
            alias.to_owned()
        }
    }
}

impl Masks {
    pub fn enter(&mut self, macro_name: &str, call_number: usize, shared: HashSet<String>) {
        let macro_name = macro_name.to_owned();
        self.calls.push(Mask { macro_name, call_number, shared, defined: HashSet::new() });
    }

    pub fn leave(&mut self) {
        self.calls.pop();
    }

    pub fn depth(&self) -> usize {
        self.calls.len()
    }

    pub fn is_inside(&self, macro_name: &str) -> bool {
        self.calls.iter().any(|call| call.macro_name == macro_name)
    }

    /// The name of an alias that is being defined.
    pub fn definition(&mut self, name: Name) -> Name {
        let mut text = name.text.clone();
        for call in self.calls.iter_mut().rev() {
            if !call.shared.contains(&text) {
                call.defined.insert(text.clone());
            }
            text = call.rename(&text);
        }
        self.record(name, text)
    }

    /// The name of an operator's input, which a macro must have defined or been given.
    pub fn relation(&mut self, name: Name) -> Result<Name, Diagnostic> {
        if let Some(call) = self.calls.last()
            && !call.shared.contains(&name.text)
            && !call.defined.contains(&name.text)
        {
            let message = format!("the macro `{}` has no alias `{}`", call.macro_name, name.text);
            return Err(Diagnostic::error(name.span, message)
                .hint("a macro cannot see its caller's aliases; pass one in, without quotes")
                .did_you_mean(&name.text, &call.defined));
        }
        Ok(self.reference(name))
    }

    /// The name of a field or a relation, each `::` part of which may be one of a macro's aliases.
    pub fn reference(&mut self, name: Name) -> Name {
        let text = self.calls.iter().rev().fold(name.text.clone(), |text, call| {
            text.split("::").map(|part| call.rename(part)).collect::<Vec<_>>().join("::")
        });
        self.record(name, text)
    }

    /// Refuses a field that is named after one of the macro's aliases, whose uses would be renamed.
    pub fn check_field(&self, name: &Name) -> Result<(), Diagnostic> {
        match self.calls.last() {
            Some(call) if call.defined.contains(&name.text) => {
                let message = format!("`{}` is both an alias and a field in this macro", name.text);
                Err(Diagnostic::error(name.span, message).hint("give one of them another name"))
            }
            _ => Ok(()),
        }
    }

    /// The text of the statement that was just parsed, with the new names in place.
    pub fn take_text(&mut self, source: &Source, statement: Span) -> String {
        let Range { start: mut done, end } = source.span.range_of(statement);
        let mut text = String::new();
        for (span, name) in std::mem::take(&mut self.renamed) {
            let place = source.span.range_of(span);
            if done <= place.start && place.end <= end {
                text += &source.text[done..place.start];
                text += &name;
                done = place.end;
            }
        }
        text + &source.text[done..end]
    }

    fn record(&mut self, name: Name, text: String) -> Name {
        if text != name.text {
            self.renamed.insert(name.span, text.clone());
        }
        Name { text, span: name.span }
    }
}
