//! Bounds on what a short script can build by using each result twice, or by wrapping it again.
//!
//! Types and expressions share their parts, so they are cheap to build at any size. It is every
//! later walk over them that would never end.

use pigbook_data::{Schema, Type};
use pigbook_syntax::{Diagnostic, Span};

use super::Result;
use crate::Expr;

/// Those within tuples and bags included.
const MOST_FIELDS: usize = 200_000;
/// Above the nesting that one statement may have.
const DEEPEST_SCHEMA: usize = 250;
const LARGEST_EXPRESSION: usize = 200_000;
/// Twice the height that the grammar allows, since each operator may bring a cast, and a margin.
const TALLEST_EXPRESSION: usize = 2500;
/// A value of this size may be compared with any number of others.
const SMALL_EXPRESSION: usize = 100;

pub(super) fn check_schema(schema: &Schema, span: Span) -> Result<()> {
    let mut pending: Vec<(&Type, usize)> = schema.fields().iter().map(|it| (&it.ty, 0)).collect();
    let mut count = pending.len();
    while let Some((ty, depth)) = pending.pop() {
        let inner = ty.schema().map_or(&[][..], Schema::fields);
        count += inner.len();
        if count > MOST_FIELDS {
            let message = format!("this relation would have more than {MOST_FIELDS} fields");
            return Err(Diagnostic::error(span, message)
                .note("those within tuples and bags count too")
                .hint("keep only the fields that you need, with a FOREACH after each JOIN"));
        }
        if depth > DEEPEST_SCHEMA {
            let message =
                format!("this relation would nest more than {DEEPEST_SCHEMA} levels deep");
            return Err(Diagnostic::error(span, message));
        }
        pending.extend(inner.iter().map(|field| (&field.ty, depth + 1)));
        if let Type::Map(map) = ty {
            pending.push((&map.values, depth + 1));
        }
    }
    Ok(())
}

/// For an alias of a FOREACH block, each use of which is a copy.
pub(super) fn check_alias(value: &Expr, span: Span) -> Result<()> {
    if size(value).is_some() {
        return Ok(());
    }
    Err(Diagnostic::error(span, "this alias is too large once the aliases in it are written out")
        .hint("split the block into several FOREACH statements"))
}

/// For the value that IN or CASE compares, once for each of `copies` others.
pub(super) fn check_copies(value: &Expr, copies: usize, span: Span) -> Result<()> {
    let fits = |size: usize| size <= SMALL_EXPRESSION || size * copies <= LARGEST_EXPRESSION;
    if size(value).is_some_and(fits) {
        return Ok(());
    }
    Err(Diagnostic::error(span, "this value is too large to be compared so many times")
        .hint("compute it in a FOREACH of its own, and compare the field"))
}

/// The number of parts, or `None` if it is too large or too tall.
fn size(expr: &Expr) -> Option<usize> {
    let (mut pending, mut size) = (vec![(expr, 0)], 0);
    while let Some((part, height)) = pending.pop() {
        size += 1;
        (size <= LARGEST_EXPRESSION && height <= TALLEST_EXPRESSION).then_some(())?;
        pending.extend(part.operands.iter().chain(part.inner()).map(|it| (it, height + 1)));
    }
    Some(size)
}
