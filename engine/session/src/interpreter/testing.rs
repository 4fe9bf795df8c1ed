//! What differs in a session that runs a test: its files are in a sandbox, and nothing that could
//! write past the sandbox is run.

use pigbook_plan::{Relation, RelationOp, Resolver, inputs_first};
use pigbook_storage::Storer;
use pigbook_syntax::{Diagnostic, ast};

use super::Interpreter;
use crate::{Message, Result, Session, shell};

/// The settings that keep a test's work in this process, which alone has its scratch folder.
pub(super) const TEST_SETTINGS: [(&str, &str); 2] =
    [("pigbook.scheduler", ""), ("exectype", "local")];

impl Session {
    /// Makes this the session of one test. It then takes `%%override`, and every path leads to a
    /// scratch folder that is deleted with the session.
    pub fn start_test(&mut self) -> Result<(), Message> {
        self.interpret(&mut drop, |Interpreter { state, udf_context, .. }| {
            state.is_test = true;
            for (key, value) in TEST_SETTINGS {
                state.set(key, value, udf_context)?;
            }
            Ok(state.files.enter_sandbox()?)
        })
    }

    /// Fails if an override has replaced nothing, since the test then read other rows than it seems to.
    pub fn check_overrides(&mut self) -> Result<(), Message> {
        self.interpret(&mut drop, |Interpreter { state, .. }| {
            let unused = state.overrides.iter().find(|(_, it)| !it.is_used);
            let Some((name, _)) = unused else { return Ok(()) };
            Err(Diagnostic::error(
                None,
                format!("no statement defines `{name}` after its override"),
            )
            .hint("put `%%override` above the `run` of the script")
            .did_you_mean(name, state.catalog.names().filter(|it| it != name)))
        })
    }
}

impl Interpreter<'_> {
    /// In a test, fails if a relation needs a STREAM and shell commands are not allowed.
    pub(super) fn check_streams(&self, relation: &Relation) -> Result<()> {
        if !self.state.is_test || self.state.permissions.shell {
            return Ok(());
        }
        let nodes = inputs_first(std::slice::from_ref(relation));
        match nodes.iter().find(|node| matches!(node.op, RelationOp::Stream(_))) {
            Some(node) => Err(Diagnostic::error(node.label.span, shell::NOT_ALLOWED)
                .hint("or replace its alias with `%%override`")),
            None => Ok(()),
        }
    }

    /// In a test, returns the storer of a STORE if it is built in or its table is mounted. A user's
    /// class may write anywhere, so it is not even created, and the STORE is skipped.
    pub(super) fn sandboxed_output(
        &mut self,
        store: &ast::StoreStatement,
    ) -> Result<Option<(String, Storer)>> {
        let (resolver, files) = (self.resolver(), &self.state.files);
        let default = resolver.setting("pig.default.store.func");
        let output = self.state.catalog.instantiate(
            store.using.as_ref(),
            default,
            store.path.span,
            |function| {
                let (path, stand_in) = resolver.mounted_table(function, &store.path.value)?.unzip();
                let (path, function) = (
                    path.unwrap_or_else(|| store.path.value.clone()),
                    stand_in.as_ref().unwrap_or(function),
                );
                files.prepare_output(&path);
                let storer = Storer::is_known(&function.class)
                    .then(|| Storer::new(&function.class, &function.arguments));
                Ok(storer
                    .transpose()?
                    .map(|it| (path, it.with_properties(&self.state.udfs.properties))))
            },
        )?;
        if output.is_none() {
            let message = "this STORE is skipped, because a test runs only the built-in storers";
            self.report(&Diagnostic::warning(store.path.span, message));
        }
        Ok(output)
    }
}
