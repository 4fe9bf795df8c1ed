//! DUMP, DESCRIBE and previews.

use pigbook_data::text;
use pigbook_exec::FirstRows;
use pigbook_plan::{Alias, Relation, RelationOp, inputs_first};
use pigbook_storage::InferenceScope;
use pigbook_syntax::ast::{self, Statement, StatementKind};
use pigbook_syntax::{Diagnostic, Span};

use super::Interpreter;
use super::checks::STAYS_DEFINED;
use super::running::RunReport;
use crate::message::{diagnostic, from_failure};
use crate::outline::shown_alias;
use crate::{BoundOutput, Description, ErrorKind, Event, Mode, Result, Table};

impl Interpreter<'_> {
    pub(super) fn dump(&mut self, syntax: &ast::RelationRef, span: Span) -> Result<()> {
        self.run_pending_stores()?;
        let (name, alias) = self.alias(syntax)?;
        let relation = self.refresh(&alias)?;
        if self.dry_run.is_some() {
            self.add_output(BoundOutput {
                name,
                alias,
                relation,
                span,
                store: None,
                env: self.env(),
            });
            return Ok(());
        }
        let report = if self.state.mode == Mode::Notebook {
            let limit = self.state.settings.display.rows;
            let (head, report) =
                self.with_run(|run, _| run.head(&relation, limit).map_err(from_failure))?;
            self.show_table((name, &alias), &relation, &head, limit)?;
            report
        } else {
            let print = |run: &mut pigbook_exec::PlanRunner, send: &dyn Fn(Event)| {
                let printed = run.each_batch(&relation, &mut |columns| {
                    let mut lines = Vec::new();
                    text::write_dump(&relation.schema, columns, &mut lines);
                    send(Event::Output(lines));
                    Ok(())
                });
                printed.map_err(from_failure)
            };
            self.with_run(print)?.1
        };
        self.report_statistics(report, Vec::new());
        Ok(())
    }

    pub(super) fn describe(
        &mut self,
        syntax: &ast::RelationRef,
        nested: Option<&ast::Name>,
    ) -> Result<()> {
        let (mut alias, relation) = self.named_relation(syntax)?;
        let mut schema = relation.schema.clone();
        if let Some(ast::Name { text: name, span }) = nested {
            let block = &relation.block;
            let found = block.iter().rfind(|nested| nested.name == *name).ok_or_else(|| {
                Diagnostic::error(*span, format!("`{alias}` has no nested relation named `{name}`"))
                    .did_you_mean(name, block.iter().map(|nested| &nested.name))
            })?;
            (alias, schema) = (format!("{alias}::{name}"), found.bag.schema());
        }
        self.present(Event::Description(Description { alias, schema }))
    }

    /// Previews a statement that is only an alias, or an operator with no alias.
    pub(super) fn show(&mut self, syntax: &ast::RelationRef) -> Result<()> {
        if self.is_batch {
            return Ok(());
        }
        let (name, alias) = self.alias(syntax)?;
        self.preview(name, &alias)
    }

    /// Previews a cell's final assignment. An error fails the cell, but the alias stays defined.
    pub(super) fn preview_assignment(&mut self, statement: &Statement) -> Result<()> {
        let (StatementKind::Assign { alias, .. } | StatementKind::Realias { alias, .. }) =
            &statement.kind
        else {
            return Ok(());
        };
        if !self.state.settings.preview {
            return Ok(());
        }
        let syntax = ast::RelationRef::Alias(alias.clone());
        let (name, alias) = self.alias(&syntax)?;
        if inputs_first(&[alias.relation()]).iter().any(|node| node.op.runs_user_code()) {
            return self.describe(&syntax, None);
        }
        self.preview(name, &alias).map_err(|error| match self.env().check_interrupt() {
            Ok(()) => error.or_at(statement.span).note(STAYS_DEFINED),
            Err(interrupted) => diagnostic(interrupted),
        })
    }

    /// Returns an alias's relation with a schema that is inferred from a sample, if it has such a
    /// schema and all its operators are row-wise.
    pub fn sampled_relation(&mut self, alias: &Alias) -> Option<Relation> {
        let is_row_by_row = |node: &Relation| {
            matches!(node.op, RelationOp::Load(_) | RelationOp::Row(_)) && !node.op.runs_user_code()
        };
        let relation = self
            .with_extent(InferenceScope::Sample, |this| this.refresh(alias))
            .ok()
            .filter(Relation::is_sampled)?;
        inputs_first(std::slice::from_ref(&relation)).iter().all(is_row_by_row).then_some(relation)
    }

    /// Tries to preview an alias with the schema of a sample, which its first rows must fit.
    fn preview_of_sample(&mut self, alias: &Alias) -> Option<(Relation, FirstRows, RunReport)> {
        let relation = self.sampled_relation(alias)?;
        let limit = self.state.settings.preview_rows;
        let (head, report) = self.with_run(|run, _| Ok(run.preview(&relation, limit).ok())).ok()?;
        // If the preview holds the whole result, its schema must be inferred from all the rows.
        Some((relation, head.filter(|head| head.total.is_none())?, report))
    }

    pub(super) fn preview(&mut self, name: String, alias: &Alias) -> Result<()> {
        let limit = self.state.settings.preview_rows;
        let (relation, head, report) = match self.preview_of_sample(alias) {
            Some(preview) => preview,
            None => {
                let relation = self.refresh(alias)?;
                let (head, report) =
                    self.with_run(|run, _| run.preview(&relation, limit).map_err(from_failure))?;
                (relation, head, report)
            }
        };
        self.show_table((name, alias), &relation, &head, limit)?;
        self.report_warnings(report);
        Ok(())
    }

    fn show_table(
        &mut self,
        (name, alias): (String, &Alias),
        relation: &Relation,
        head: &FirstRows,
        limit: usize,
    ) -> Result<()> {
        let (display, schema) = (self.state.settings.display, relation.schema.clone());
        let rows = display.rows(&head.rows, &schema, limit, &self.env())?;
        let (total, most_bytes) = (head.total, display.bytes);
        let id = self.remember_table(&name, alias);
        self.present(Event::Table(Table { alias: name, id, schema, rows, total, most_bytes }))
    }

    /// Returns the name that the statement uses for a relation, and the up-to-date relation.
    pub(super) fn named_relation(
        &mut self,
        syntax: &ast::RelationRef,
    ) -> Result<(String, Relation)> {
        let (name, alias) = self.alias(syntax)?;
        Ok((name, self.refresh(&alias)?))
    }

    pub(super) fn alias(&mut self, syntax: &ast::RelationRef) -> Result<(String, Alias)> {
        self.refresh_code();
        let binder = self.binder();
        let alias = binder.alias(syntax).map_err(|error| error.or_kind(ErrorKind::Type))?;
        let name = binder.name_of(syntax)?.map(str::to_owned);
        drop(binder);
        self.track_use(syntax, name.as_deref(), &alias);
        Ok((shown_alias(&name.unwrap_or_default()).to_owned(), alias))
    }
}
