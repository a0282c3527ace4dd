//! Compares a value that a screen has shown with what a script expects.

use std::cmp::Ordering;

use tapfleet_protocol::{Comparison, Relation, Target, quoted};

use crate::{formatting::numbers_in, words::fold};

/// The error says why it cannot be told.
pub fn holds(comparison: &Comparison) -> Result<bool, String> {
    let value = comparison.value.trim();
    let mut outcomes = comparison.relations().map(|(relation, other)| {
        let ordered = |is_wanted: fn(Ordering) -> bool| by_numbers(value, other, is_wanted);
        match relation {
            Relation::Equals => is_equal(value, other.trim()),
            Relation::NotEquals => is_equal(value, other.trim()).map(|is| !is),
            Relation::Includes if fold(other).is_empty() => {
                Err("every text includes an empty one".to_owned())
            }
            Relation::Includes => Ok(fold(value).contains(&fold(other))),
            Relation::Matches => Target::regex(other)
                .map(|regex| regex.is_match(value))
                .map_err(|error| error.to_string()),
            Relation::LessThan => ordered(Ordering::is_lt),
            Relation::GreaterThan => ordered(Ordering::is_gt),
            Relation::AtLeast => ordered(Ordering::is_ge),
            Relation::AtMost => ordered(Ordering::is_le),
        }
    });
    outcomes.try_fold(true, |all, outcome| Ok(all & outcome?))
}

/// One side must be a bare number, since `$5` is not `€5`.
fn is_equal(value: &str, other: &str) -> Result<bool, String> {
    let spaced = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_bare = |text: &str| text.parse::<f64>().is_ok();
    let are_amounts = !readings_of(value).is_empty() && !readings_of(other).is_empty();
    if spaced(value) == spaced(other) {
        Ok(true)
    } else if are_amounts
        && (is_bare(value) || is_bare(other))
        && !is_code(value)
        && !is_code(other)
    {
        by_numbers(value, other, Ordering::is_eq)
    } else {
        Ok(false)
    }
}

/// A screen often has a caption before its number, as in `Total: $9`.
fn readings_of(text: &str) -> Vec<f64> {
    match text.rsplit_once(':') {
        Some((caption, number)) if !caption.contains(char::is_numeric) => numbers_in(number),
        _ => numbers_in(text),
    }
}

/// It has zeros in front, or more digits than a floating-point number keeps.
fn is_code(number: &str) -> bool {
    let digits = number.trim_start_matches(|c: char| !c.is_numeric());
    let is_padded = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
    is_padded || number.matches(char::is_numeric).count() > 15
}

/// `1,500` has two readings, which matters only if they give different answers.
fn by_numbers(value: &str, other: &str, is_wanted: fn(Ordering) -> bool) -> Result<bool, String> {
    let read = |text: &str| {
        Some(readings_of(text))
            .filter(|readings| !readings.is_empty())
            .ok_or_else(|| format!("{} is not a number", quoted(text)))
    };
    let (values, mut others) = (read(value)?, read(other)?);
    // A script writes its own numbers with a point.
    if let Ok(plain) = other.trim().parse() {
        others = vec![plain];
    }
    let pairs = values
        .iter()
        .flat_map(|a| others.iter().map(move |b| (a, b)));
    let answers: Vec<bool> = pairs
        .map(|(a, b)| a.partial_cmp(b).is_some_and(is_wanted))
        .collect();
    if answers.iter().all(|answer| *answer == answers[0]) {
        return Ok(answers[0]);
    }
    let doubtful = if values.len() > 1 { value } else { other };
    Err(format!(
        "the mark in {} may part thousands or decimals: compare its text, with equals or matches",
        quoted(doubtful)
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_comparison_is_true_false_or_in_doubt() {
        for (value, relation, other, expected) in [
            (" Paid\u{a0}today ", "equals", "Paid today", Some(true)),
            ("Paid", "equals", "paid", Some(false)),
            ("$1,234.50", "equals", "1234.5", Some(true)),
            ("1.234,50 €", "equals", "1234.5", Some(true)),
            ("$5", "equals", "€5", Some(false)),
            ("007", "equals", "7", Some(false)),
            (
                "12345678901234567890",
                "equals",
                "12345678901234567891",
                Some(false),
            ),
            ("1,500", "equals", "1500", None),
            ("1,500", "equals", "1,500", Some(true)),
            ("1,500", "not_equals", "1500", None),
            ("1,500", "greater_than", "1", Some(true)),
            ("1,500", "greater_than", "100", None),
            ("10", "greater_than", "9", Some(true)),
            ("09", "less_than", "10", Some(true)),
            ("0.125", "less_than", "1", Some(true)),
            ("−$3.20", "less_than", "0", Some(true)),
            ("(3.20)", "less_than", "0", Some(true)),
            ("12 items", "at_least", "12", Some(true)),
            ("USD 12.50", "at_most", "12.5", Some(true)),
            ("Total: $9", "at_least", "9", Some(true)),
            ("Code: 007", "equals", "7", Some(false)),
            ("12:30", "less_than", "31", None),
            ("2.5 K", "less_than", "3", None),
            ("3 million", "less_than", "4", None),
            ("3 of 12", "at_most", "3", None),
            ("", "less_than", "1", None),
            ("NaN", "less_than", "1", None),
            ("Order PLACED", "includes", "placed", Some(true)),
            ("Order", "includes", "", None),
            ("A-17", "matches", r"^a-\d+$", Some(true)),
        ] {
            let comparison = json!({"value": value, relation: other});
            let answer = holds(&serde_json::from_value(comparison.clone()).unwrap());
            assert_eq!(answer.ok(), expected, "{comparison}");
        }
    }
}
