//! Whether a field holds the text that was typed into it, on any platform.

use tapfleet_screen::{is_formatted_as, may_be_regrouped, ungrouped};

pub const NONE_SHOWS: &str =
    "the field shows none of the text: it refused it, or sent it and emptied itself";
pub const NO_FOCUS: &str = "no field has the focus: tap one first, or give the step a target";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Text {
    Plain,
    Secret,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Arrival {
    Exact,
    /// A number, in the field's own formatting.
    Regrouped,
    Different,
}

pub fn unread(why: &str) -> Option<String> {
    Some(format!("the text was not read back: {why}"))
}

/// `before` may have been a hint, which typing replaces.
pub fn arrival(before: &str, text: &str, after: &str) -> Arrival {
    let is_inserted = |before: &str, text: &str, after: &str| {
        after == text || insertions(before, after).any(|new| new == text)
    };
    if is_inserted(before, text, after) {
        Arrival::Exact
    } else if is_formatted_as(text, after)
        || (may_be_regrouped(text)
            && is_inserted(&ungrouped(before), &ungrouped(text), &ungrouped(after)))
    {
        Arrival::Regrouped
    } else {
        Arrival::Different
    }
}

/// Each text whose insertion would turn `before` into `after`.
pub fn insertions<'a>(before: &'a str, after: &'a str) -> impl Iterator<Item = &'a str> {
    let cuts = before
        .char_indices()
        .map(|(cut, _)| cut)
        .chain([before.len()]);
    cuts.filter_map(|cut| {
        after
            .strip_prefix(&before[..cut])?
            .strip_suffix(&before[cut..])
    })
}

#[cfg(test)]
mod tests {
    use super::{Arrival::*, *};

    #[test]
    fn a_field_may_regroup_a_number_and_change_nothing_else() {
        for (before, text, after, expected) in [
            ("", "Grüße", "Grüße", Exact),
            ("Name", "Ann", "Ann", Exact),
            ("äb", "x", "äxb", Exact),
            ("", "42424242", "4242 4242", Regrouped),
            ("", "DE0212", "DE02 12", Regrouped),
            ("+1 ", "555-0100", "+1 (555) 0100", Regrouped),
            ("", "ab-1", "AB-1", Different),
            ("", "Ann", "Anna", Different),
            ("", "Ann Lee", "AnnLee", Different),
            ("", "5550100", "+1 555 0100", Different),
            ("", "5", "0.05", Different),
            ("", "100", "1.00", Different),
            ("", "-5", "5", Different),
            ("", "3.14", "314", Different),
            ("", "12345", "1245", Different),
            ("", "12", "112", Different),
            ("", "!?", "", Different),
        ] {
            assert_eq!(
                arrival(before, text, after),
                expected,
                "{text} gave {after}"
            );
        }
    }
}
