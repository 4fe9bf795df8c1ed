//! Bounds that keep any script from exhausting the stack, the memory or the user's patience.

use crate::{Diagnostic, Span};

/// Levels of brackets, casts, signs, NOTs, types and inline operators.
pub const MAX_NESTING: usize = 200;
/// The height of an expression's tree, which a chain such as `a + b + …` adds to.
/// AND, OR, IN and CASE are flat, so they may be any length.
pub const MAX_EXPRESSION_HEIGHT: usize = 1000;
/// Levels of macros that call macros, and of files that import files.
pub const MAX_EXPANSION_DEPTH: usize = 50;
/// Macro calls in one script or cell, those made by other macros included.
pub const MAX_MACRO_CALLS: usize = 10_000;
/// Bytes in one script or cell once its parameters, imports and macros are expanded.
pub const MAX_SCRIPT_BYTES: usize = 16 << 20;

/// Counts the text that one script expands to.
#[derive(Debug, Default)]
pub(crate) struct TextBudget {
    spent: usize,
}

impl TextBudget {
    pub fn spend(&mut self, bytes: usize, span: Span) -> Result<(), Diagnostic> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent <= MAX_SCRIPT_BYTES {
            return Ok(());
        }
        let message = format!("the script is larger than {} MB", MAX_SCRIPT_BYTES >> 20);
        Err(Diagnostic::error(span, message).note("parameters, imports and macros count in full"))
    }
}
