//! The statements that only define something: assignments, DEFINE, SET and REGISTER.

use std::collections::HashSet;

use pigbook_plan::{Expr, Relation, RelationOp, inputs_first};
use pigbook_storage::InferenceScope;
use pigbook_syntax::ast::{self, Statement};
use pigbook_syntax::secrets::{MASK, is_secret, mask};
use pigbook_syntax::{Diagnostic, Severity};

use super::Interpreter;
use crate::message::{self, diagnostic, format_names};
use crate::{ErrorKind, Event, Result};

impl Interpreter<'_> {
    pub(super) fn define(&mut self, statement: &Statement, later: &[Statement]) -> Result<()> {
        if self.define_override(statement)? {
            return Ok(());
        }
        if self.is_in_cell() {
            self.check_assert(statement)?;
        }
        let bind = |this: &mut Self| {
            this.binder().statement(statement).map_err(|error| error.or_kind(ErrorKind::Type))
        };
        // For a preview or a check, infer schemas from a sample first. Read the whole input only if
        // binding fails on that.
        let sampled = (!self.is_batch || self.dry_run.is_some())
            .then(|| self.with_extent(InferenceScope::Sample, bind));
        let whole = || self.with_extent(InferenceScope::Whole, bind);
        let defined = match sampled.and_then(Result::ok).map_or_else(whole, Ok) {
            Err(error)
                if self.is_batch
                    && !error.is_unresolved_name
                    && !assigned(statement).is_empty() =>
            {
                self.defer_error(statement, error);
                Vec::new()
            }
            bound => bound?,
        };
        for (name, alias) in defined {
            if self.is_in_cell() {
                self.note_missing_inputs(&alias);
            }
            let old = self.state.catalog.get(&name);
            self.state.catalog.assign(&name, alias);
            if let Some(old) = old.filter(|_| !self.is_batch) {
                self.report_stale_dependants(&name, &old, later);
            }
        }
        self.state.catalog.define(statement);
        self.add_to_history(statement.span);
        Ok(())
    }

    /// Defers a statement's error until its alias is used, because Pig runs a script whose faulty
    /// statement is unused.
    fn defer_error(&mut self, statement: &Statement, error: Diagnostic) {
        assigned(statement)
            .into_iter()
            .for_each(|name| self.state.catalog.assign_error(name, error.clone()));
        self.unused_errors.extend((!self.unused_errors.contains(&error)).then_some(error));
    }

    pub(super) fn report_unused_errors(&mut self) {
        for error in std::mem::take(&mut self.unused_errors) {
            let warning = Diagnostic { severity: Severity::Warning, ..error };
            let note = "nothing uses this statement, so the script runs without it";
            self.report(&warning.note(note));
        }
    }

    /// Sends a notice that lists the aliases still using the old definition of `name`. In Pig,
    /// redefining an alias does not change its dependants.
    pub(super) fn report_stale_dependants(
        &mut self,
        name: &str,
        old: &Relation,
        later: &[Statement],
    ) {
        let catalog = &self.state.catalog;
        let Some(new) = catalog.get(name) else { return };
        let sources = self.state.parser.sources();
        let ((_, old_inputs), (own, new_inputs)) = (nodes_and_inputs(old), nodes_and_inputs(&new));
        let draws_again = |node: &Relation| {
            node.op.is_volatile() || node.op.expressions().into_iter().any(Expr::is_random)
        };
        let has_other_rows = match (&old.op, &new.op) {
            (RelationOp::Values(a), RelationOp::Values(b)) => {
                a.batches() != b.batches() || old.schema != new.schema
            }
            _ => false,
        };
        let is_unchanged = !has_other_rows
            && sources.text(old.label.span) == sources.text(new.label.span)
            && old_inputs == new_inputs
            && !own.iter().any(draws_again);
        if is_unchanged {
            return;
        }
        let soon: HashSet<&str> = later.iter().flat_map(assigned).collect();
        let others: Vec<_> = catalog
            .aliases()
            .filter(|(other, _)| *other != name && !soon.contains(other))
            .map(|(other, alias)| (other, alias.relation()))
            .collect();
        let roots: Vec<Relation> = others.iter().map(|(_, relation)| relation.clone()).collect();
        let mut dependants = HashSet::from([old.clone()]);
        for node in inputs_first(&roots) {
            if node.dependencies().iter().any(|input| dependants.contains(input)) {
                dependants.insert(node);
            }
        }
        let stale = others.iter().filter(|(_, relation)| dependants.contains(relation));
        let stale: Vec<&str> = stale.map(|(other, _)| *other).collect();
        if !stale.is_empty() {
            let (verb, them) = if stale.len() == 1 { ("uses", "it") } else { ("use", "them") };
            let message =
                format!("{} still {verb} the earlier definition of `{name}`", format_names(&stale));
            let hint = format!("define {them} again to use the new one");
            self.report(&Diagnostic::notice(None, message).hint(hint));
        }
    }

    pub(super) fn set(
        &mut self,
        key: Option<&ast::SpannedString>,
        value: Option<&ast::SpannedString>,
    ) -> Result<()> {
        match (key, value) {
            (Some(key), Some(value)) => {
                // These settings change what a LOAD reads, so run the pending STOREs under the old
                // values first.
                let redirects = ["pigbook.mount", "pig.default.load.func", "fs."];
                if redirects.iter().any(|start| key.value.starts_with(start)) {
                    self.run_pending_stores()?;
                }
                let applied = self.state.set(&key.value, &value.value, &self.udf_context);
                let warning = applied.map_err(|error| error.or_at(value.span))?;
                warning.into_iter().for_each(|warning| self.report(&warning.or_at(key.span)));
                if key.value == "pigbook.display.bytes" {
                    (self.events)(Event::OutputLimit(self.state.settings.display.bytes));
                }
            }
            (Some(ast::SpannedString { value: key, .. }), None) => {
                match self.state.settings.get(key) {
                    Some(value) => self.print(property(key, value)),
                    None => self.print(format!("{key} is not defined")),
                }
            }
            (None, _) => {
                for (key, value) in self.state.settings.given.clone() {
                    self.print(property(&key, &value));
                }
            }
        }
        Ok(())
    }

    pub(super) fn register(
        &mut self,
        path: &ast::SpannedString,
        language: Option<&ast::SpannedString>,
        namespace: Option<&ast::Name>,
    ) -> Result<()> {
        let name = path.value.rsplit('/').next().unwrap_or_default();
        if language.is_none()
            && ["piggybank", "tutorial"].iter().any(|built_in| name.starts_with(built_in))
            && !self.state.files.exists(&path.value)
        {
            return Ok(());
        }
        let (language, namespace) = (language.map(|it| &*it.value), namespace.map(|it| &*it.text));
        if self.dry_run.is_some() && !self.may_register(path, language, namespace) {
            return Ok(());
        }
        let Self { state, udf_context, .. } = self;
        let registered =
            state.udfs.register(&state.files, &path.value, language, namespace, udf_context);
        self.state.catalog.expire_settings();
        for warning in registered.map_err(|error| diagnostic(error).or_at(path.span))? {
            self.report(&message::warning(warning).or_at(path.span));
        }
        Ok(())
    }
}

fn property(key: &str, value: &str) -> String {
    format!("{key}={}", if is_secret(key) { MASK.into() } else { mask(value) })
}

/// Returns the plan nodes that belong to a statement, and the relations that it reads.
fn nodes_and_inputs(relation: &Relation) -> (HashSet<Relation>, HashSet<Relation>) {
    let (mut pending, mut seen, mut outside) =
        (vec![relation.clone()], HashSet::new(), HashSet::new());
    while let Some(node) = pending.pop() {
        let is_inline = crate::outline::shown_alias(&node.label.alias).is_empty();
        if node.label != relation.label && !is_inline {
            outside.insert(node);
        } else if seen.insert(node.clone()) {
            pending.extend(node.dependencies());
        }
    }
    (seen, outside)
}

fn assigned(statement: &Statement) -> Vec<&str> {
    statement.assigned().into_iter().map(|alias| alias.text.as_str()).collect()
}
