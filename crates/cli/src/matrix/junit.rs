//! The results of a matrix as JUnit XML, with a test case for each device and seed.

use super::case::CaseResult;
use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

/// `quick-junit` drops tabs and carriage returns, which XML allows. They pass through it as two
/// characters that XML forbids, and which therefore occur nowhere else in the document.
const TAB_STAND_IN: char = '\u{fffe}';
const RETURN_STAND_IN: char = '\u{ffff}';

pub fn document(results: &[CaseResult]) -> Result<String> {
    let mut suite = TestSuite::new("softgen matrix");
    suite
        .set_time(results.iter().map(|result| result.time).sum())
        .add_test_cases(results.iter().map(test_case));
    let xml = Report::unnamed().add_test_suite(suite).to_string()?;
    Ok(xml
        .replace(TAB_STAND_IN, "\t")
        .replace(RETURN_STAND_IN, "\r"))
}

fn test_case(result: &CaseResult) -> TestCase {
    let name = format!("{} {}", result.case.label(), result.case.name);
    let mut case = TestCase::new(xml_text(&name), status(result));
    case.set_classname("softgen")
        .set_time(result.time)
        .set_system_out(xml_text(&result.output));
    case
}

fn status(result: &CaseResult) -> TestCaseStatus {
    if result.passed() {
        return TestCaseStatus::success();
    }
    let mut message = match result.cause() {
        Some(cause) => format!("{}: {cause}", result.verdict()),
        None => result.verdict(),
    };
    if let Some(blame) = &result.blame {
        message += &format!(
            "; {}; to repeat it, run: {}",
            blame.summary(),
            blame.command
        );
    }
    // An unfinished case is not marked as skipped, because CI systems count that as a success.
    let mut status = TestCaseStatus::non_success(match result.is_finished() {
        true => NonSuccessKind::Failure,
        false => NonSuccessKind::Error,
    });
    status.set_message(xml_text(&message));
    status
}

/// Replaces each character that XML 1.0 cannot hold by U+FFFD, so that the reader sees where it was.
fn xml_text(text: &str) -> String {
    let replace = |character| match character {
        '\n' => character,
        '\t' => TAB_STAND_IN,
        '\r' => RETURN_STAND_IN,
        ..' ' | TAB_STAND_IN | RETURN_STAND_IN => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(replace).collect()
}
