//! Draws EXPLAIN's dataflow graph as SVG, laid out from top to bottom. Its boxes are narrow, so that
//! two fit side by side on a phone.

use pigbook_session::{PigOperator, Plan, PlanStep};

use super::colour;
use super::diagram::{self, Arrow, Direction, LINE_CHARS, TextBox, wrapped};
use crate::dataflow::{self, Finding, FindingKind};
use crate::sanitize::clip;
use crate::wording;

/// The maximum number of steps to draw. A larger graph is slow to lay out and hard to read.
const MAX_STEPS: usize = 60;
const MAX_STATEMENT_LINES: usize = 2;

pub(crate) fn draw(plan: &Plan) -> Option<String> {
    if plan.steps.len() > MAX_STEPS {
        return None;
    }
    let has_counts = dataflow::has_counts(plan);
    let is_read = |at: usize| plan.steps.iter().any(|step| step.inputs.contains(&at));
    let steps = plan.steps.iter().zip(dataflow::findings(plan)).enumerate();
    let boxes = Vec::from_iter(
        steps.map(|(at, (step, findings))| step_box(step, &findings, has_counts && !is_read(at))),
    );
    diagram::draw(&boxes, &edges(plan, has_counts), Direction::Down)
}

/// Returns the arrows, each with the rows that it carries if any step was counted.
fn edges(plan: &Plan, has_counts: bool) -> Vec<Arrow> {
    let edge = |from: usize, to: usize, step: &PlanStep| {
        let rows = dataflow::rows(&plan.steps[from]);
        let label = match step.row_inputs.iter().filter(|&&input| input == from).count() {
            0 => "as a scalar".into(),
            _ if !has_counts => String::new(),
            1 => rows,
            times => format!("{times} × {rows}"),
        };
        Arrow { from, to, label, is_dashed: false }
    };
    let steps = plan.steps.iter().enumerate();
    steps.flat_map(|(to, step)| step.inputs.iter().map(move |&from| edge(from, to, step))).collect()
}

/// Creates the box of a step. It `shows_rows` if no arrow leaves it to carry them.
fn step_box(step: &PlanStep, findings: &[Finding], shows_rows: bool) -> TextBox {
    let (title, rest) = split_after_operator(step);
    let mut statement = wrapped(&wording::one_line(rest, 4 * LINE_CHARS), "");
    if statement.len() > MAX_STATEMENT_LINES {
        let last = statement.split_off(MAX_STATEMENT_LINES - 1).join(" ");
        statement.push(clip(&last, LINE_CHARS));
    }
    let mut lines = Vec::from_iter(wrapped(&title, "").into_iter().map(|line| ("title", line)));
    lines.extend(statement.into_iter().map(|line| ("", line)));
    for Finding { kind, text } in findings {
        let class = match kind {
            FindingKind::Plain => "rows",
            FindingKind::Loss => "lost",
            FindingKind::Highlight => "most",
        };
        lines.extend(wrapped(text, "\u{a0}").into_iter().map(|line| (class, line)));
    }
    lines.extend(shows_rows.then(|| ("rows", dataflow::rows(step))));
    let kind = match step.operator {
        PigOperator::Load => 2,
        // These operators shuffle rows and usually take the most time, so they get their own
        // colour.
        operator if operator.is_blocking() => 4,
        _ => 0,
    };
    let stands_out = findings.iter().any(|finding| finding.kind == FindingKind::Highlight);
    TextBox { lines, colour: colour(if stands_out { 1 } else { kind }), stands_out }
}

/// Splits a statement after its operator, as in `tall = FILTER` and `trees BY height > 3`.
fn split_after_operator(step: &PlanStep) -> (String, &str) {
    let PlanStep { alias, operator, statement, .. } = step;
    let action = statement.strip_prefix(alias).and_then(|rest| rest.trim_start().strip_prefix('='));
    let action = action.unwrap_or(statement).trim_start();
    let rest = action.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let title =
        if alias.is_empty() { operator.to_string() } else { format!("{alias} = {operator}") };
    (title, rest.trim_end_matches(';'))
}
