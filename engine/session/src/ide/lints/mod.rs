//! The lints: mistakes that Pig accepts in silence. Each is a row of [`LINTS`].

mod aliases;
mod nulls;
mod silence;
mod types;

use pigbook_data::Type;
use pigbook_plan::Resolution;
use pigbook_syntax::Span;
use pigbook_syntax::ast::{self, OperatorKind};

pub(super) use self::aliases::nested_unordered_limits;
pub(super) use self::silence::{SilencedLints, silenced};
use super::analysis::{AliasTable, Certainty};
use super::{Document, Finding, Place};
use crate::Severity;

/// A kind of mistake, with the function that finds it.
#[derive(Debug)]
pub struct Lint {
    /// The name by which a comment silences it.
    pub code: &'static str,
    level: LintLevel,
    pub reason: &'static str,
    pub mend: &'static str,
    check: LintCheck,
}

/// How likely a lint is to be a mistake, which decides where it is shown.
#[derive(Debug, PartialEq)]
enum LintLevel {
    /// It nearly always is. It is a warning everywhere.
    Mistake,
    /// It is often meant. It is a note in a script, and a notebook does not show it.
    Doubtful,
    /// It is a mistake only for some data. Only `pigbook check` shows it, as a note.
    Risk,
}

impl Lint {
    pub(super) fn is_shown_in(&self, document: &Document) -> bool {
        let is_script = matches!(document, Document::Script(_));
        self.level == LintLevel::Mistake || self.level == LintLevel::Doubtful && is_script
    }
}

#[derive(Debug)]
enum LintCheck {
    /// Looks at each statement whose schemas are at least this certain.
    Statement(Certainty, fn(&BoundStatement) -> Vec<Span>),
    /// Looks at all the aliases, once the whole document has been read.
    Aliases(fn(&AliasTable) -> Vec<Place>),
}

pub static LINTS: &[Lint] = &[
    Lint {
        code: "null-comparison",
        level: LintLevel::Mistake,
        reason: "a comparison with null is never true",
        mend: "write `x IS NULL` or `x IS NOT NULL`",
        check: LintCheck::Statement(Certainty::Guess, nulls::comparisons),
    },
    Lint {
        code: "integer-division",
        level: LintLevel::Mistake,
        reason: "this division of whole numbers drops its remainder before it becomes a fraction",
        mend: "cast one side first, as in `(double) a / b`",
        check: LintCheck::Statement(Certainty::Exact, types::integer_divisions),
    },
    Lint {
        code: "int-overflow",
        level: LintLevel::Mistake,
        reason: "this product is an int, which wraps around above 2,147,483,647",
        mend: "make one side a long, as in `(long) a * b` or `a * 1000L`",
        check: LintCheck::Statement(Certainty::Exact, types::int_products),
    },
    Lint {
        code: "untyped-order",
        level: LintLevel::Mistake,
        reason: "this field has no type, so ORDER puts 10 before 9, and MIN and MAX read it as a double",
        mend: "give it a type in AS, or cast it first",
        check: LintCheck::Statement(Certainty::Exact, types::untyped_keys),
    },
    Lint {
        code: "partial-match",
        level: LintLevel::Mistake,
        reason: "MATCHES compares the whole text, and this pattern reads as a search for a part",
        mend: "put `.*` where other text may be, as in `'.*error.*'`, or compare with `==`",
        check: LintCheck::Statement(Certainty::Guess, types::partial_patterns),
    },
    Lint {
        code: "count-skips-nulls",
        level: LintLevel::Mistake,
        reason: "COUNT leaves out the rows whose first field is null, and here it can be",
        mend: "use COUNT_STAR for every row, or name the field to count, as in `COUNT(bag.field)`",
        check: LintCheck::Statement(Certainty::Names, nulls::counts),
    },
    Lint {
        code: "filtered-outer-join",
        level: LintLevel::Mistake,
        reason: "this condition drops the rows that the outer join kept, since the field is null in them",
        mend: "filter that input before the JOIN, add `OR field IS NULL`, or use an inner join",
        check: LintCheck::Statement(Certainty::Names, nulls::outer_join_filters),
    },
    Lint {
        code: "join-key-types",
        level: LintLevel::Mistake,
        reason: "these keys have unlike types, so one is converted, and rows can be lost or wrongly paired",
        mend: "give both keys one type, in AS or with a cast",
        check: LintCheck::Statement(Certainty::Exact, types::unlike_keys),
    },
    Lint {
        code: "unordered-limit",
        level: LintLevel::Doubtful,
        reason: "the rows of this LIMIT are stored, but no ORDER says which rows they are",
        mend: "ORDER the rows first",
        check: LintCheck::Aliases(aliases::stored_limits),
    },
    Lint {
        code: "unused-alias",
        level: LintLevel::Doubtful,
        reason: "nothing uses this alias",
        mend: "use it, or delete its statement",
        check: LintCheck::Aliases(aliases::unused),
    },
    Lint {
        code: "int-product",
        level: LintLevel::Risk,
        reason: "this product of two ints wraps around if it is above 2,147,483,647",
        mend: "make one side a long, as in `(long) a * b`",
        check: LintCheck::Statement(Certainty::Exact, types::unbounded_products),
    },
    Lint {
        code: "count-first-field",
        level: LintLevel::Risk,
        reason: "COUNT leaves out the rows whose first field is null, and nothing rules those out",
        mend: "use COUNT_STAR for every row, or name the field to count, as in `COUNT(bag.field)`",
        check: LintCheck::Statement(Certainty::Names, nulls::unguarded_counts),
    },
];

/// One statement, with what the binder found out about it.
pub(super) struct BoundStatement<'a> {
    operators: Vec<&'a ast::RelationalOperator>,
    expressions: Vec<&'a ast::Expr>,
    resolution: &'a Resolution,
    certainty: Certainty,
    /// Whether a constant in it may stand for a parameter that has no value.
    has_placeholder: bool,
}

impl<'a> BoundStatement<'a> {
    pub fn new(
        statement: &'a ast::Statement,
        resolution: &'a Resolution,
        certainty: Certainty,
        has_placeholder: bool,
    ) -> Self {
        let (operators, expressions) = (statement.operators(), statement.expressions());
        Self { operators, expressions, resolution, certainty, has_placeholder }
    }

    fn ty(&self, expr: &ast::Expr) -> Option<&Type> {
        Some(&self.resolution.expression(expr)?.ty)
    }

    fn kinds(&self) -> impl Iterator<Item = &'a OperatorKind> {
        self.operators.iter().map(|operator| &operator.kind)
    }
}

pub(super) fn check_statement(
    statement: &BoundStatement,
    locate: impl Fn(Span) -> Place,
) -> Vec<Finding> {
    findings(|check| match check {
        LintCheck::Statement(needed, check) if statement.certainty >= *needed => {
            check(statement).into_iter().map(&locate).collect()
        }
        _ => Vec::new(),
    })
}

pub(super) fn check_aliases(aliases: &AliasTable) -> Vec<Finding> {
    findings(
        |check| if let LintCheck::Aliases(check) = check { check(aliases) } else { Vec::new() },
    )
}

fn findings(places: impl Fn(&LintCheck) -> Vec<Place>) -> Vec<Finding> {
    let finding = |lint: &'static Lint, place| Finding {
        place,
        severity: if lint.level == LintLevel::Mistake { Severity::Warning } else { Severity::Note },
        lint: Some(lint),
        message: lint.reason.to_owned(),
        notes: Vec::new(),
        hint: Some(lint.mend.to_owned()),
    };
    LINTS
        .iter()
        .flat_map(|lint| places(&lint.check).into_iter().map(move |place| finding(lint, place)))
        .collect()
}

/// Returns the name and the arguments of a call, without the package of Pig's built-in functions.
fn as_call(expr: &ast::Expr) -> Option<(&str, &[ast::Expr])> {
    let ast::ExprKind::Call { function, arguments } = &expr.kind else { return None };
    Some((function.text.trim_start_matches("org.apache.pig.builtin."), arguments))
}
