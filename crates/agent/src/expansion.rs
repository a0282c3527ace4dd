//! Fills in the placeholders of an action.

use std::cell::Cell;

use tapfleet_protocol::{
    Action, Match, Target,
    template::{self, Placeholder},
};

const MOST_EXPANDED_BYTES: usize = 1 << 20;

type Lookup<'a> = &'a dyn Fn(Placeholder<'_>) -> Result<String, String>;

/// A short text can name a long value thousands of times.
pub fn bounded(
    lookup: impl Fn(Placeholder<'_>) -> Result<String, String>,
) -> impl Fn(Placeholder<'_>) -> Result<String, String> {
    let spent = Cell::new(0);
    move |placeholder| {
        let value = lookup(placeholder)?;
        spent.set(spent.get() + value.len());
        let too_long = || {
            format!(
                "one step's placeholders come to over {} KiB: split it",
                MOST_EXPANDED_BYTES >> 10
            )
        };
        Some(value)
            .filter(|_| spent.get() <= MOST_EXPANDED_BYTES)
            .ok_or_else(too_long)
    }
}

pub fn expand_action(action: &mut Action, lookup: Lookup<'_>) -> Result<(), String> {
    for (field, text) in action.templates_mut() {
        *text = template::expand(text, |placeholder| match field {
            "matches" => lookup(placeholder).map(|value| regex::escape(&value)),
            _ => lookup(placeholder),
        })?;
    }
    action
        .targets_mut()
        .try_for_each(|(_, target)| expand_target(target, lookup))
}

pub fn expand_target(target: &mut Target, lookup: Lookup<'_>) -> Result<(), String> {
    let in_regex = target.matching == Some(Match::Regex);
    let literal = |value: String| {
        if in_regex {
            regex::escape(&value)
        } else {
            value
        }
    };
    for text in [&mut target.text, &mut target.id, &mut target.describe]
        .into_iter()
        .flatten()
    {
        *text = template::expand(text, |placeholder| lookup(placeholder).map(literal))?;
    }
    for text in [&mut target.row, &mut target.column].into_iter().flatten() {
        *text = template::expand(text, lookup)?;
    }
    target
        .anchors_mut()
        .try_for_each(|anchor| expand_target(anchor, lookup))
}
