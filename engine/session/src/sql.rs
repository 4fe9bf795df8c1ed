//! Writes a bound script as SQL.

use pigbook_data::RunContext;
use pigbook_plan::Relation;
pub use pigbook_sql::{Dialect, Statement, StatementKind, script};
use pigbook_sql::{Output, Store};
use pigbook_syntax::ast::GruntCommandName;
use pigbook_syntax::{Diagnostic, Span};

use crate::{BoundScript, BoundStep, Message, guard};

/// Returns the output that a DUMP of `relation` is, with the settings that affect its rows.
pub(crate) fn dump(relation: Relation, span: Span, env: &RunContext) -> Output {
    Output { relation, span, store: None, zone: env.zone.clone(), is_strict: env.strict }
}

impl BoundScript {
    /// Translates the script's DUMPs and STOREs, or returns each reason why that is not possible.
    pub fn to_sql(&self, dialect: Dialect) -> Result<Vec<Statement>, Vec<Message>> {
        use GruntCommandName::{Aliases, Clear, Help, History, Pwd};
        let (mut outputs, mut refusals) = (Vec::new(), Vec::new());
        for step in &self.steps {
            match step {
                BoundStep::Output(output) => outputs.push(Output {
                    store: (output.store.as_ref()).map(|it| Store {
                        location: it.location.clone(),
                        storer: it.storer.clone(),
                    }),
                    ..dump(output.relation.clone(), output.span, &output.env)
                }),
                BoundStep::Command { name: Aliases | Clear | Help | History | Pwd, .. } => {}
                BoundStep::Command { span, .. } => refusals.push(
                    Diagnostic::error(*span, "a file or shell command has no translation to SQL")
                        .hint("take it out of the script, and run it before or after the SQL"),
                ),
            }
        }
        let translated = guard::catch_panics(|| Ok(pigbook_sql::translate(&outputs, dialect)));
        match translated.unwrap_or_else(|bug| Err(vec![bug])) {
            Ok(statements) if refusals.is_empty() => return Ok(statements),
            Ok(_) => {}
            Err(more) => refusals.extend(more),
        }
        Err(refusals.iter().map(|refusal| self.message(refusal)).collect())
    }
}
