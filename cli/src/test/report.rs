//! The results of tests, as text, JSON and JUnit XML.

use std::time::Duration;

use anyhow::Result;
use html_escape::{encode_double_quoted_attribute, encode_text};
use pigbook_render::{sanitize, to_text};
use pigbook_session::{Diff, Event, Message};
use serde::Serialize;
use serde_json::json;

use super::cases::TestCase;

/// The most that is kept of what a test prints.
const MAX_OUTPUT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    /// An alias did not have the expected rows.
    Failed,
    /// The test could not run to its end, or checks nothing.
    Error,
}

#[derive(Serialize)]
pub struct TestResult {
    file: String,
    name: String,
    pub status: TestStatus,
    seconds: f64,
    /// One line that says why the test did not pass.
    message: Option<String>,
    /// The difference, or the error with its place.
    details: Option<String>,
    /// The result of each `%%expect` that has run.
    pub expectations: Vec<Diff>,
    pub warnings: Vec<String>,
    output: String,
}

impl TestResult {
    pub fn new(case: &TestCase) -> Self {
        let (file, name, status) = (case.file.clone(), case.name.clone(), TestStatus::Passed);
        let (seconds, message, details, expectations, warnings, output) = Default::default();
        Self { file, name, status, seconds, message, details, expectations, warnings, output }
    }

    pub fn print(&mut self, bytes: &[u8]) {
        let room = MAX_OUTPUT_BYTES.saturating_sub(self.output.len());
        self.output += &String::from_utf8_lossy(&bytes[..bytes.len().min(room)]);
    }

    pub fn finish(&mut self, outcome: Result<()>, elapsed: Duration) {
        self.seconds = elapsed.as_millis() as f64 / 1000.0;
        let difference = self.expectations.iter().find(|it| !it.same);
        let difference = difference.and_then(|it| to_text(&Event::Expectation(it.clone().into())));
        let error = outcome.err().map(|error| match error.downcast::<Message>() {
            Ok(message) => (message.summary, message.plain),
            Err(error) => (format!("{error:#}"), format!("error: {error:#}")),
        });
        self.status = match (&difference, &error) {
            (Some(_), _) => TestStatus::Failed,
            (_, Some(_)) => TestStatus::Error,
            _ => TestStatus::Passed,
        };
        let (message, details) = error.unzip();
        (self.message, self.details) = (message, difference.or(details));
    }
}

fn count(results: &[TestResult], status: TestStatus) -> usize {
    results.iter().filter(|it| it.status == status).count()
}

pub fn text(result: &TestResult) -> String {
    let word = match result.status {
        TestStatus::Passed => "ok    ",
        TestStatus::Failed => "FAILED",
        TestStatus::Error => "ERROR ",
    };
    let output = Some(&result.output).filter(|_| result.status != TestStatus::Passed);
    let lines =
        result.details.iter().chain(&result.warnings).chain(output).flat_map(|it| it.lines());
    let lines = String::from_iter(lines.map(|line| format!("       {line}\n")));
    sanitize(&format!("{word} {}: {}\n{lines}", result.file, result.name)).into_owned()
}

pub fn totals(results: &[TestResult]) -> String {
    let [passed, failed, errors] =
        [TestStatus::Passed, TestStatus::Failed, TestStatus::Error].map(|it| count(results, it));
    format!("\n{passed} passed, {failed} failed, {errors} could not run\n")
}

pub fn json(results: &[TestResult]) -> Result<String> {
    let [passed, failed, errors] =
        [TestStatus::Passed, TestStatus::Failed, TestStatus::Error].map(|it| count(results, it));
    let report = json!({ "passed": passed, "failed": failed, "errors": errors, "tests": results });
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}

/// Returns a suite for each file. Characters that XML cannot hold become visible symbols.
pub fn junit(results: &[TestResult]) -> String {
    let quoted = |text: &str| format!("\"{}\"", encode_double_quoted_attribute(&sanitize(text)));
    let content = |text: &str| encode_text(&sanitize(text)).into_owned();
    let counts = |results: &[TestResult]| {
        let [failures, errors] =
            [TestStatus::Failed, TestStatus::Error].map(|it| count(results, it));
        let (tests, time) = (results.len(), results.iter().map(|it| it.seconds).sum::<f64>());
        format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{time:.3}""#)
    };
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", counts(results));
    for suite in results.chunk_by(|a, b| a.file == b.file) {
        let file = quoted(&suite[0].file);
        xml += &format!("  <testsuite name={file} {} skipped=\"0\">\n", counts(suite));
        for it in suite {
            xml += &format!(
                "    <testcase name={} classname={file} time=\"{:.3}\">\n",
                quoted(&it.name),
                it.seconds
            );
            if let Some((message, details)) = it.message.as_ref().zip(it.details.as_ref()) {
                let tag = if it.status == TestStatus::Failed { "failure" } else { "error" };
                xml += &format!(
                    "      <{tag} type=\"{tag}\" message={}>{}</{tag}>\n",
                    quoted(message),
                    content(details)
                );
            }
            for (tag, text) in [("system-out", &it.output), ("system-err", &it.warnings.join("\n"))]
            {
                xml.extend(
                    (!text.is_empty()).then(|| format!("      <{tag}>{}</{tag}>\n", content(text))),
                );
            }
            xml += "    </testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
