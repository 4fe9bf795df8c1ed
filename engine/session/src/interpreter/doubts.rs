//! What a dry run records after each statement, and which of its errors a stand-in may explain.

use pigbook_plan::FunctionDefinition;
use pigbook_syntax::ast::{self, OperatorKind, RelationRef, Statement, StatementKind};

use super::Interpreter;
use crate::Result;

impl Interpreter<'_> {
    /// Returns a statement's `result`, unless this is a dry run that goes on after errors. Before the
    /// statement, `deferred` errors were waiting for their aliases to be used.
    pub(super) fn record_statement(
        &mut self,
        statement: &Statement,
        result: Result<()>,
        deferred: usize,
    ) -> Result<()> {
        if self.dry_run.is_none() {
            return result;
        }
        let is_unsupported = self.add_statement_requirements(statement);
        let loader = |operator: &&ast::RelationalOperator| match &operator.kind {
            OperatorKind::Load(load) => {
                Some((operator.span, self.definition(load.using.as_ref(), "pig.default.load.func")))
            }
            _ => None,
        };
        let loaders = Vec::from_iter(statement.operators().iter().filter_map(loader));
        self.dry_run.iter_mut().for_each(|dry_run| dry_run.loaders.extend(loaders.clone()));
        if !self.state.allows_stand_ins {
            return result;
        }
        let is_uncertain = self.depends_on_stand_in(statement);
        let Some(dry_run) = &mut self.dry_run else { return result };
        for alias in statement.assigned() {
            match is_uncertain {
                true => dry_run.uncertain_aliases.insert(alias.text.clone()),
                false => dry_run.uncertain_aliases.remove(&alias.text),
            };
        }
        // The statements that read a failed alias fail with its error, which is kept once.
        let (earlier, own) = self.unused_errors.split_at(deferred.min(self.unused_errors.len()));
        let raised = result.as_ref().err().filter(|error| !dry_run.errors.contains(error));
        if is_uncertain && !is_unsupported {
            let errors = own.iter().chain(raised.filter(|error| !earlier.contains(error)));
            let new = Vec::from_iter(errors.filter(|it| !dry_run.errors.contains(it)).cloned());
            dry_run.doubts.extend(new);
        }
        let is_new_failure = raised.is_some();
        dry_run.errors.extend(raised.cloned());
        if is_new_failure {
            self.add_all_inputs();
        }
        if let Err(error) = result {
            for alias in statement.assigned() {
                self.state.catalog.assign_error(&alias.text, error.clone());
            }
        }
        Ok(())
    }

    /// Returns whether a placeholder or another stand-in has a part in the statement just bound.
    fn depends_on_stand_in(&self, statement: &Statement) -> bool {
        let Some(dry_run) = &self.dry_run else { return false };
        let text = self.state.parser.sources().text(statement.span);
        let has_stand_in = dry_run.stand_ins.are_used.take();
        let has_placeholder = self.state.parser.placeholders().occur_in(text);
        let relations = statement.relations();
        // Binding a named alias again for its output meets the same stand-ins, and can add no error.
        if let StatementKind::Store(_) | StatementKind::Dump(_) = statement.kind
            && statement.operators().is_empty()
        {
            return has_placeholder;
        }
        let uncertain = &dry_run.uncertain_aliases;
        // Any word counts, since a scalar names its alias inside an expression.
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let reads_previous = relations.iter().any(|it| matches!(it, RelationRef::Previous(_)));
        has_stand_in
            || has_placeholder
            || words.any(|word| uncertain.contains(word))
            || reads_previous && !uncertain.is_empty()
    }

    /// Returns the class of a USING clause, or else the one that the setting `default` names.
    pub(super) fn definition(
        &self,
        using: Option<&ast::FunctionSpec>,
        default: &str,
    ) -> FunctionDefinition {
        let default = self.state.settings.get(default).unwrap_or("PigStorage");
        match using {
            Some(spec) => self.state.catalog.resolve(&spec.name.text, &spec.arguments),
            None => FunctionDefinition { class: default.to_owned(), arguments: Vec::new() },
        }
    }
}
