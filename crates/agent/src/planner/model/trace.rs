//! The screens and the steps of a run, as the check of a claim of success is shown them.

use std::{collections::BTreeMap, sync::Arc};

use tapfleet_screen::{Frame, Observation, fold};

use crate::screen_text::{clipped, element_lines, lacking};

const MOST_LINES: usize = 300;
/// For all the screens between the first and the last.
const CHANGES_CHARS: usize = 24_000;
const STEP_CHARS: usize = 400;

/// Screens are numbered from 1.
#[derive(Default)]
pub struct Trace {
    screens: Vec<Screen>,
    /// Of the first screen, of the one before the last input, and of the newest.
    pictures: BTreeMap<usize, Arc<Frame>>,
}

struct Screen {
    lines: Vec<String>,
    has_usable_tree: bool,
    /// What was done on it.
    steps: Vec<String>,
    had_input: bool,
}

impl Trace {
    pub fn see(&mut self, seen: &Observation) {
        self.add_screen(
            element_lines(seen),
            seen.usable_tree().is_some(),
            seen.picture(),
        );
    }

    pub(super) fn add_screen(
        &mut self,
        lines: Vec<String>,
        has_usable_tree: bool,
        picture: Option<Arc<Frame>>,
    ) {
        if self
            .screens
            .last()
            .is_none_or(|last| last.had_input || last.lines != lines)
        {
            self.screens.push(Screen {
                lines,
                has_usable_tree,
                steps: Vec::new(),
                had_input: false,
            });
        }
        let before_last_input = self
            .screens
            .iter()
            .rposition(|screen| screen.had_input)
            .map(|index| index + 1);
        let newest = self.screens.len();
        self.pictures.retain(|number, _| {
            *number != newest && (*number == 1 || Some(*number) == before_last_input)
        });
        self.pictures
            .extend(picture.map(|picture| (newest, picture)));
    }

    pub fn add_step(&mut self, step: &str, is_input: bool) {
        if let Some(screen) = self.screens.last_mut() {
            screen.steps.push(clipped(step, STEP_CHARS));
            screen.had_input |= is_input;
        }
    }

    pub fn len(&self) -> usize {
        self.screens.len()
    }

    /// The most telling pictures, oldest first, with the numbers of their screens.
    pub fn pictures(&self, most: usize) -> Vec<(usize, Arc<Frame>)> {
        let skipped = self.pictures.len().saturating_sub(most);
        self.pictures
            .iter()
            .skip(skipped)
            .map(|(number, picture)| (*number, picture.clone()))
            .collect()
    }

    pub fn has_usable_tree(&self, number: usize) -> bool {
        self.screens[number - 1].has_usable_tree
    }

    pub fn had_input_before(&self, number: usize) -> bool {
        self.screens[..number - 1]
            .iter()
            .any(|screen| screen.had_input)
    }

    /// The elements that say this, on each screen up to that one. Where the focus is does not tell them apart.
    pub fn saying(&self, quote: &str, number: usize) -> Vec<Vec<&str>> {
        // Lines escape the screen's text, and a model may quote it either way.
        let plain = |text: &str| fold(&text.replace("\\n", " ").replace(['"', '\\'], ""));
        let quote = plain(quote.trim_start_matches("- "));
        let says_it = |line: &&String| !quote.is_empty() && plain(line).contains(&quote);
        let lines = self.screens[..number]
            .iter()
            .map(|screen| screen.lines.iter().filter(says_it));
        lines
            .map(|lines| {
                lines
                    .map(|line| line.trim_end_matches(" focused"))
                    .collect()
            })
            .collect()
    }

    /// The first screen and the last one whole, and the others by how they differ from the one before.
    pub fn describe(&self) -> String {
        let share = CHANGES_CHARS / self.screens.len().max(1);
        let describe = |(index, screen): (usize, &Screen)| {
            let before = index
                .checked_sub(1)
                .map(|before| &self.screens[before].lines);
            let (number, is_last) = (index + 1, index + 1 == self.screens.len());
            let mut text = format!(
                "Screen {number}{}:",
                if is_last { ", which shows now" } else { "" }
            );
            if let Some(before) = before {
                text += &listed("Gone", &lacking(before, &screen.lines), share / 3);
                text += &listed("New", &lacking(&screen.lines, before), share - share / 3);
            }
            if before.is_none() || is_last {
                text += &listed(
                    "All its elements",
                    &Vec::from_iter(screen.lines.iter().take(MOST_LINES)),
                    usize::MAX,
                );
            }
            if !screen.has_usable_tree {
                text += "\nIt has no usable list of elements.";
            }
            text + &screen
                .steps
                .iter()
                .map(|step| format!("\nThen: {step}"))
                .collect::<String>()
        };
        self.screens
            .iter()
            .enumerate()
            .map(describe)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

fn listed(title: &str, lines: &[&String], most_chars: usize) -> String {
    let items: String = lines.iter().map(|line| format!("\n- {line}")).collect();
    if items.is_empty() {
        items
    } else {
        format!("\n{title}:{}", clipped(&items, most_chars))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_copy_is_new_and_a_long_run_stays_bounded() {
        let mut trace = Trace::default();
        for lines in [&["milk", "Add"][..], &["milk", "milk"], &["milk", "milk"]] {
            trace.add_screen(lines.iter().map(ToString::to_string).collect(), true, None);
            trace.add_step("tap", true);
        }
        assert!(
            trace
                .describe()
                .contains("Screen 2:\nGone:\n- Add\nNew:\n- milk\nThen: tap\n\nScreen 3, which")
        );

        for screen in 0..200 {
            trace.add_screen(
                (0..300)
                    .map(|line| format!("text {screen} {line}"))
                    .collect(),
                true,
                None,
            );
            trace.add_step("tap", true);
        }
        assert!(
            trace.describe().len() < 45_000,
            "{}",
            trace.describe().len()
        );
    }
}
