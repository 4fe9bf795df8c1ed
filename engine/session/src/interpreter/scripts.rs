//! The `run` and `exec` commands, and script parameters.

use pigbook_syntax::ast::ScriptCall;
use pigbook_syntax::limits::MAX_EXPANSION_DEPTH;
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{Diagnostic, cell_magic_start, script_batches};

use super::Interpreter;
use crate::message::at;
use crate::{Outcome, Result, notebook};

impl Interpreter<'_> {
    pub fn assign_parameter(&mut self, assignment: &str) -> Result<()> {
        self.with_parser(|parser, host| parser.assign_parameter(assignment, host))
    }

    pub fn read_parameter_file(&mut self, path: &str) -> Result<()> {
        let text = self.read_text(path)?;
        self.with_parser(|parser, host| parser.read_parameter_file(path, &text, host))
    }

    /// Implements `run`: the script shares the caller's aliases, but its parameters are local.
    pub(super) fn run_script(&mut self, call: &ScriptCall) -> Result<()> {
        if self.depth == MAX_EXPANSION_DEPTH {
            let message = format!("scripts run each other more than {MAX_EXPANSION_DEPTH} deep");
            return Err(Diagnostic::error(call.path.span, message));
        }
        let text = self.read_text(&call.path.value).map_err(at(call.path.span))?;
        let outer = self.state.parser.definitions().clone();
        self.depth += 1;
        let result = self
            .assign_call_parameters(call)
            .and_then(|()| self.run_script_text(&mask(&call.path.value), &text));
        self.depth -= 1;
        self.state.parser.restore_parameters(outer);
        result
    }

    fn run_script_text(&mut self, name: &str, text: &str) -> Result<()> {
        let batches = match name.ends_with(".ipynb") {
            true => notebook::batches(&notebook::cells(name, text)?),
            false => script_batches(text),
        };
        for batch in batches {
            if let Some(start) = cell_magic_start(&batch) {
                self.run_pending_stores()?;
                self.cell_magic(&batch, start)?;
                continue;
            }
            let statements = self.parse(name, &batch)?;
            if self.statements(&statements)? == Outcome::Quit {
                break;
            }
        }
        Ok(())
    }

    /// Implements `exec`, which first runs the pending STOREs. With no script it does only that.
    pub(super) fn exec_script(&mut self, call: Option<&ScriptCall>) -> Result<()> {
        self.run_pending_stores()?;
        let Some(call) = call else { return Ok(()) };
        self.in_new_scope(|this| this.run_script(call).and_then(|()| this.run_pending_stores()))
    }

    /// Runs `work` in batch mode, in a new scope of aliases and macros.
    pub(super) fn in_new_scope<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let inner = self.state.catalog.without_aliases();
        let outer = std::mem::replace(&mut self.state.catalog, inner);
        let udfs = self.state.udfs.clone();
        let definitions = self.state.parser.definitions().clone();
        let was_batch = std::mem::replace(&mut self.is_batch, true);
        let execution = self.execution.take();
        let result = work(self);
        (self.is_batch, self.execution) = (was_batch, execution);
        self.state.parser.restore_definitions(definitions);
        (self.state.catalog, self.state.udfs) = (outer, udfs);
        self.state.catalog.expire_settings();
        self.expire_files();
        result
    }

    /// Reads a script. Returns its name with secrets masked, and its text.
    pub(crate) fn fetch_script(&mut self, path: &str) -> Result<(String, String)> {
        let text = self.read_text(path)?;
        Ok((mask(path).to_string(), text))
    }

    fn read_text(&mut self, path: &str) -> pigbook_data::Result<String> {
        if let Some(text) =
            self.dry_run.as_ref().and_then(|it| it.unwritten.get(&self.state.files, path))
        {
            return Ok(text);
        }
        let text = self.with_interruptible_files(|this| this.state.files.read_text(path));
        self.track_code_file(path, text.as_deref().unwrap_or_default());
        text
    }

    fn assign_call_parameters(&mut self, call: &ScriptCall) -> Result<()> {
        for file in &call.parameter_files {
            self.read_parameter_file(&file.value).map_err(|error| error.or_at(file.span))?;
        }
        call.parameters.iter().try_for_each(|parameter| self.assign_parameter(&parameter.value))
    }
}
