//! A step in words that hold on another screen: its targets by their labels, and none of its values.

use tapfleet_protocol::{Action, Element, Step, Target, quoted, worker::Lesson};
use tapfleet_screen::Tree;

use super::blanks::{BLANK, Blanks};
use crate::screen_text::clipped;

const LABEL_CHARS: usize = 60;
const PURPOSE_CHARS: usize = 100;
const CUT_SHORT: &str = "and more steps, which are left out";

/// Numbers and points mean nothing on another screen, so each target gets its element's role and label.
pub fn name_targets(action: &mut Action, numbered: Option<&Tree>, shown: Option<&Tree>) {
    // What is read is a value, though it be an element's label.
    let is_read = matches!(action, Action::Read { .. });
    for (_, target) in action.targets_mut() {
        let element = match (target.element, target.point()) {
            (Some(number), _) => numbered.and_then(|tree| tree.get(number)),
            (None, Some(point)) => shown.and_then(|tree| {
                let is_hit = |it: &&Element| it.bounds.contains(point) && label(it).is_some();
                let is_part = |it: &&Element| it.parent.is_some() && it.role != "document";
                tree.visible().filter(is_hit).filter(is_part).last()
            }),
            (None, None) => None,
        };
        let own = [&target.text, &target.describe, &target.id, &target.column];
        let own = own.into_iter().flatten().next();
        *target = Target {
            text: element
                .and_then(label)
                .or(own)
                .filter(|_| !is_read)
                .cloned(),
            role: element.map(|it| it.role.clone()).or(target.role.clone()),
            ..Target::default()
        };
    }
}

/// Never a field's content, which is all that OCR reads in one.
fn label(element: &Element) -> Option<&String> {
    if element.from_pixels && element.role == "textbox" {
        return None;
    }
    let element = element.redacted();
    [&element.text, &element.description, &element.id]
        .into_iter()
        .find(|label| !label.is_empty())
}

pub struct Wording<'a> {
    pub blanks: &'a Blanks,
    pub redact: &'a dyn Fn(&str) -> String,
}

impl Wording<'_> {
    pub fn goal(&self, goal: &str) -> String {
        self.sentence(goal, Lesson::GOAL_CHARS - 1)
    }

    /// If they are too long, the purposes go first, and then the last steps.
    pub fn steps(&self, steps: &[&Step]) -> Vec<String> {
        let chars = |lines: &[String]| lines.iter().map(|it| it.chars().count()).sum::<usize>();
        let whole = counted(steps.iter().map(|step| self.with_purpose(step)));
        if chars(&whole) <= Lesson::STEPS_CHARS {
            return whole;
        }

        let mut bare = counted(steps.iter().map(|step| self.action(&step.action)));
        if chars(&bare) > Lesson::STEPS_CHARS {
            while chars(&bare) + CUT_SHORT.len() > Lesson::STEPS_CHARS {
                bare.pop();
            }
            bare.push(CUT_SHORT.to_owned());
        }
        bare
    }

    fn with_purpose(&self, step: &Step) -> String {
        let action = self.action(&step.action);
        match step.purpose.as_deref().map(str::trim) {
            None | Some("") => action,
            Some(purpose) => {
                let purpose = quoted(&self.sentence(purpose, PURPOSE_CHARS));
                format!("{action}, to {purpose}")
            }
        }
    }

    fn action(&self, action: &Action) -> String {
        let mut action = action.clone();
        for (_, target) in action.targets_mut() {
            let is_role = |role: &String| role.chars().all(|it| it.is_ascii_alphabetic());
            target.role = target.role.take().filter(is_role);
            target.text = target.text.as_deref().map(|text| match is_key(text) {
                true => BLANK.to_owned(),
                false => clipped(&self.blanks.label(&(self.redact)(text)), LABEL_CHARS),
            });
            if *target == Target::default() {
                target.role = Some("a place".to_owned());
            }
        }

        match &mut action {
            Action::Read { target, .. } => return format!("read {target}"),
            Action::Set { value, .. } if is_switch(value) => {}
            Action::LaunchApp { app, .. } => {
                *app = quoted(&clipped(&(self.redact)(app), LABEL_CHARS))
            }
            // A value can be typed key by key.
            Action::PressKey { keys, .. } if is_one_character(keys) => *keys = vec![BLANK.into()],
            other => {
                if let Some((_, text)) = other.template_mut() {
                    *text = BLANK.to_owned();
                }
            }
        }
        action.to_string()
    }

    fn sentence(&self, text: &str, most_chars: usize) -> String {
        let text = self.blanks.sentence(&(self.redact)(text));
        clipped(text.replace(char::is_control, " ").trim(), most_chars)
    }
}

pub fn is_switch(value: &str) -> bool {
    matches!(value, "true" | "false")
}

/// A value can be tapped out on a keypad.
fn is_key(label: &str) -> bool {
    label.trim().parse().is_ok_and(char::is_alphanumeric)
}

fn is_one_character(keys: &[String]) -> bool {
    let mut pressed = keys.iter().filter(|key| *key != "shift");
    pressed.all(|key| key.chars().count() == 1)
}

/// A line that repeats stands once, with its count.
fn counted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let lines: Vec<String> = lines.collect();
    let once = |run: &[String]| match run.len() {
        1 => run[0].clone(),
        times => format!("{} ({times} times)", run[0]),
    };
    lines.chunk_by(|a, b| a == b).map(once).collect()
}
