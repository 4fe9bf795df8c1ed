//! The statements EXPLAIN and ILLUSTRATE.

use pigbook_exec::{Engine, RunLookup};
use pigbook_plan::Relation;
use pigbook_syntax::ast::{self, ExplainFormat, InspectionTarget};
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{Diagnostic, Span};

use super::Interpreter;
use crate::illustrate::{Question, SampleRunner, illustrate};
use crate::message::{at, from_failure};
use crate::outline::outline;
use crate::{ErrorKind, Event, Result, explain};

impl Interpreter<'_> {
    pub(super) fn explain(
        &mut self,
        subject: &InspectionTarget,
        format: ExplainFormat,
        brief: bool,
        analyze: bool,
        span: Span,
    ) -> Result<()> {
        if analyze {
            self.run_pending_stores()?;
        }
        let roots = self.subject(subject, span)?;
        let ((explanation, counts), report) = self.with_run(|run, _| {
            let counts = match analyze {
                true => RunLookup::Found(run.analyze(&roots).map_err(from_failure)?),
                false => run.earlier_counts(&roots),
            };
            Ok((run.explain(&roots).map_err(from_failure)?, counts))
        })?;
        self.report_warnings(report);
        let (steps, sources) = (outline(&roots), self.state.parser.sources());
        let mut plan = explain::plan(&steps, explanation, sources);
        let command = match (&subject.script, &plan.steps[..]) {
            (None, [.., last]) => format!("EXPLAIN -analyze {}", last.alias),
            _ => "EXPLAIN -analyze".to_owned(),
        };
        let command = (!analyze).then_some(command.trim_end());
        explain::add_counts(&mut plan, &steps, counts, &self.state.settings.display, command);
        plan.physical.take_if(|_| brief);
        let notes = plan.steps.iter_mut().flat_map(|step| &mut step.notes);
        notes.chain(&mut plan.physical).for_each(|text| *text = mask(text).into_owned());
        let (text, extension) = match (format, &subject.out) {
            (ExplainFormat::Text, None) => return self.present(Event::Plan(plan)),
            (ExplainFormat::Text, Some(_)) => (explain::as_text(&plan), "text"),
            (ExplainFormat::Dot, _) => (explain::as_dot(&plan), "dot"),
            (ExplainFormat::Xml, _) => {
                let error =
                    Diagnostic::error(span, "-xml shows MapReduce jobs, and Pigbook runs none");
                return Err(error.hint("-dot gives the plan in a form that programs can read"));
            }
        };
        let Some(out) = &subject.out else {
            self.print(text.trim_end());
            return Ok(());
        };
        let mut path = out.value.clone();
        if self.state.files.resolve(&path).is_ok_and(|path| path.is_dir()) {
            path += &format!("/logical_plan.{extension}");
        }
        self.write_file(&path, &text).map_err(at(out.span))
    }

    pub(super) fn illustrate(&mut self, subject: &InspectionTarget, span: Span) -> Result<()> {
        if let Some(out) = &subject.out {
            let error = Diagnostic::error(out.span, "ILLUSTRATE writes no file");
            return Err(error.hint("leave out -out"));
        }
        self.run_pending_stores()?;
        let roots = self.subject(subject, span)?;
        let question =
            subject.condition.as_ref().map(|it| self.question(&roots, it)).transpose()?;
        let (env, state) = (self.env(), &*self.state);
        // Use an engine with no cache: caching parses whole columns, but a search needs only the
        // rows that it finds.
        let engine = Engine::new(state.settings.engine_options(false))?;
        let lab = SampleRunner::new(engine, &state.files, &env);
        let example =
            illustrate(lab, &roots, question.as_ref(), state.parser.sources(), &state.settings)
                .map_err(from_failure)?;
        self.present(Event::Example(example))
    }

    /// Binds the condition of `ILLUSTRATE alias BY condition`.
    fn question(&self, roots: &[Relation], condition: &ast::Expr) -> Result<Question> {
        let (binder, text) = (self.binder(), self.state.parser.sources().text(condition.span));
        let bind = |relation: &Relation| binder.row_condition(relation, condition);
        let question = Question::bind(mask(text).into_owned(), roots, bind).map_err(|error| {
            let note = "the condition must suit the alias, or one of the steps that lead to it";
            error.note(note).or_kind(ErrorKind::Type)
        })?;
        if question.bound.iter().any(|(_, condition)| condition.is_random()) {
            let message = "a random condition does not say which rows to follow";
            let error = Diagnostic::error(condition.span, message);
            return Err(error.hint("test a field, as in `id == 7`").or_kind(ErrorKind::Type));
        }
        Ok(question)
    }

    /// Returns the relations to inspect: the named one, or else all that the script stores and
    /// dumps, or else the last one defined.
    fn subject(&mut self, subject: &InspectionTarget, span: Span) -> Result<Vec<Relation>> {
        let chosen = |this: &mut Self, results: Vec<Relation>| match &subject.relation {
            None if !results.is_empty() => Ok(results),
            named => Ok(vec![
                this.named_relation(named.as_ref().unwrap_or(&ast::RelationRef::Previous(span)))?.1,
            ]),
        };
        let Some(script) = &subject.script else { return chosen(self, Vec::new()) };
        self.in_new_scope(|this| {
            let dry_run = this.with_dry_run(|this| this.run_script(script))?;
            chosen(this, dry_run.relations())
        })
    }
}
