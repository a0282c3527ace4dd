//! What a planner can ask for.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Output, Target, quoted, template, wire_name};

/// One action, told apart by its `action` field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Action)]
pub struct Step {
    #[serde(flatten)]
    pub action: Action,
    /// Why the action is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
    /// What the screen should show afterwards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_outcome: Option<String>,
    /// If the step fails, the script goes on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

#[doc(hidden)]
impl Step {
    /// The names of the variables that it uses, without those of steps inside it.
    pub fn variables(&self) -> BTreeSet<String> {
        let mut action = self.action.clone();
        let mut names = action
            .template_mut()
            .map(|(_, text)| template::variables(text))
            .unwrap_or_default();
        let mut targets: Vec<&Target> = action.targets().map(|(_, target)| target).collect();
        while let Some(target) = targets.pop() {
            names.extend(
                [&target.text, &target.id, &target.describe]
                    .into_iter()
                    .flatten()
                    .flat_map(|text| template::variables(text)),
            );
            targets.extend(target.anchors().map(|(_, anchor)| anchor));
        }
        names
    }

    /// The steps of a list, and those inside its repeats.
    pub fn all_in(steps: &[Step]) -> impl Iterator<Item = &Step> {
        let mut pending: Vec<&Step> = steps.iter().rev().collect();
        std::iter::from_fn(move || {
            let step = pending.pop()?;
            if let Action::Repeat { steps, .. } = &step.action {
                pending.extend(steps.iter().rev());
            }
            Some(step)
        })
    }
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self {
            action,
            purpose: None,
            expected_outcome: None,
            optional: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
#[schema(as = ActionKind)]
#[non_exhaustive]
pub enum Action {
    /// Tap or click.
    Tap {
        target: Target,
        #[serde(default)]
        button: Button,
    },
    /// Tap or click twice.
    DoubleTap {
        target: Target,
        #[serde(default)]
        button: Button,
        /// The pause between the two taps.
        #[serde(default = "number::<80>")]
        #[schema(minimum = 1, maximum = 1_000, default = 80)]
        interval_ms: u32,
    },
    /// Press and hold.
    LongPress {
        target: Target,
        #[serde(default)]
        button: Button,
        #[serde(default = "number::<1200>")]
        #[schema(minimum = 1, maximum = 60_000, default = 1200)]
        duration_ms: u32,
    },
    /// Move the pointer without pressing.
    Move { target: Target },
    /// Press, move at once and let go.
    Swipe {
        from: Target,
        to: Target,
        #[serde(default = "number::<500>")]
        #[schema(minimum = 1, maximum = 60_000, default = 500)]
        duration_ms: u32,
    },
    /// Pick something up, move it and drop it.
    Drag {
        from: Target,
        to: Target,
        #[serde(default = "number::<500>")]
        #[schema(minimum = 1, maximum = 60_000, default = 500)]
        duration_ms: u32,
    },
    /// Scroll to reveal more content.
    Scroll {
        #[serde(default)]
        direction: Direction,
        /// Notches of the wheel, 3 if left out; or swipes on a phone, 1 if left out.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schema(minimum = 1, maximum = 100)]
        amount: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        within: Option<Target>,
    },
    /// Scroll until the target shows or the content ends.
    ScrollTo {
        target: Target,
        #[serde(default)]
        direction: Direction,
        /// How far to scroll between two looks, as for `scroll`.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schema(minimum = 1, maximum = 100)]
        amount: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        within: Option<Target>,
    },
    /// Type into the target, or into the focused field.
    InputText {
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        target: Option<Target>,
        /// Empty the field first.
        #[serde(default)]
        clear: bool,
    },
    /// Press one key or a chord, such as ["enter"] or ["ctrl", "s"].
    PressKey { keys: Vec<String> },
    /// Start one of the device's applications, or bring it to the front.
    LaunchApp { app: String },
    /// End one of the device's applications.
    TerminateApp {
        app: String,
        /// Kill a desktop application that does not end when asked. What it has not saved is lost.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        force: bool,
    },
    /// Install an uploaded APK or IPA, in place of any version that is there.
    InstallApp {
        /// The upload's name, or `NAME@DIGEST` for one version of it.
        app: String,
        /// If the installed version is newer or differently signed, remove it first. Its data is lost.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        wipe: bool,
    },
    /// Remove an app from the phone.
    UninstallApp { app: String },
    /// Delete an app's data.
    ClearApp { app: String },
    /// Open a web address or a deep link.
    OpenUrl { url: String },
    /// Do nothing for a while.
    Wait {
        #[schema(maximum = 3_600_000)]
        duration_ms: u32,
    },
    /// Wait until the target shows or goes.
    WaitFor {
        target: Target,
        #[serde(default = "yes")]
        #[schema(default = true)]
        visible: bool,
        #[serde(default = "number::<30_000>")]
        #[schema(maximum = 3_600_000, default = 30_000)]
        timeout_ms: u32,
    },
    /// Check that the target shows, or that it does not.
    Assert {
        target: Target,
        #[serde(default = "yes")]
        #[schema(default = true)]
        visible: bool,
        #[serde(default = "number::<5_000>")]
        #[schema(maximum = 3_600_000, default = 5_000)]
        timeout_ms: u32,
    },
    /// Copy the target's text into the task's output.
    Read {
        target: Target,
        /// The key of the output to write.
        into: String,
        /// Read every match, as a list.
        #[serde(default)]
        all: bool,
        /// Add to the list under that key.
        #[serde(default)]
        append: bool,
    },
    /// Run steps again and again.
    Repeat {
        #[schema(no_recursion)]
        steps: Vec<Step>,
        /// Checked before each round. The step fails if it does not show after `max` rounds.
        #[serde(skip_serializing_if = "Option::is_none")]
        until: Option<Target>,
        /// The most rounds to run; 20 if left out, which needs `until`.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schema(minimum = 1, maximum = 100_000)]
        max: Option<u32>,
    },
    /// Keep a fact for later steps.
    Remember { note: String },
    /// Ask a person, and wait for the answer.
    AskHuman {
        question: String,
        /// The key of the output, or the name of the secret, that the answer's text becomes.
        #[serde(skip_serializing_if = "Option::is_none")]
        into: Option<String>,
        /// Keep the answer as a secret, which later steps can type.
        #[serde(default)]
        secret: bool,
    },
    /// End the task, saying whether the goal was met.
    Done {
        success: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        summary: Option<String>,
        /// Added to the task's output.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schema(value_type = Option<HashMap<String, Value>>)]
        output: Option<Output>,
    },
}

const fn number<const N: u32>() -> u32 {
    N
}

const fn yes() -> bool {
    true
}

/// A pointer button; `left` if left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

/// The side to reveal; `down` if left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    #[default]
    Down,
    Left,
    Right,
}

/// One table of every action's targets serves both shared and mutable access.
macro_rules! targets {
    ($action:expr, $borrow:ident) => {
        match $action {
            Action::Tap { target, .. }
            | Action::DoubleTap { target, .. }
            | Action::LongPress { target, .. }
            | Action::Move { target }
            | Action::WaitFor { target, .. }
            | Action::Assert { target, .. }
            | Action::Read { target, .. } => vec![("target", Some(target))],
            Action::Swipe { from, to, .. } | Action::Drag { from, to, .. } => {
                vec![("from", Some(from)), ("to", Some(to))]
            }
            Action::Scroll { within, .. } => vec![("within", within.$borrow())],
            Action::ScrollTo { target, within, .. } => {
                vec![("target", Some(target)), ("within", within.$borrow())]
            }
            Action::InputText { target, .. } => vec![("target", target.$borrow())],
            Action::Repeat { until, .. } => vec![("until", until.$borrow())],
            Action::PressKey { .. }
            | Action::LaunchApp { .. }
            | Action::TerminateApp { .. }
            | Action::InstallApp { .. }
            | Action::UninstallApp { .. }
            | Action::ClearApp { .. }
            | Action::OpenUrl { .. }
            | Action::Wait { .. }
            | Action::Remember { .. }
            | Action::AskHuman { .. }
            | Action::Done { .. } => vec![],
        }
        .into_iter()
        .filter_map(|(field, target)| Some((field, target?)))
    };
}

#[doc(hidden)]
impl Action {
    /// The action's targets, with their field names.
    pub fn targets(&self) -> impl Iterator<Item = (&'static str, &Target)> {
        targets!(self, as_ref)
    }

    pub fn targets_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut Target)> {
        targets!(self, as_mut)
    }

    /// Whether it is meant to send input, and not only to look, wait or think.
    pub fn is_input(&self) -> bool {
        !matches!(
            self,
            Self::Wait { .. }
                | Self::WaitFor { .. }
                | Self::Assert { .. }
                | Self::Read { .. }
                | Self::Repeat { .. }
                | Self::Remember { .. }
                | Self::AskHuman { .. }
                | Self::Done { .. }
        )
    }

    /// The field, outside the targets, in which placeholders are expanded.
    pub fn template_mut(&mut self) -> Option<(&'static str, &mut String)> {
        match self {
            Self::InputText { text, .. } => Some(("text", text)),
            Self::LaunchApp { app }
            | Self::TerminateApp { app, .. }
            | Self::InstallApp { app, .. }
            | Self::UninstallApp { app }
            | Self::ClearApp { app } => Some(("app", app)),
            Self::OpenUrl { url } => Some(("url", url)),
            Self::AskHuman { question, .. } => Some(("question", question)),
            Self::Remember { note } => Some(("note", note)),
            Self::Done {
                summary: Some(summary),
                ..
            } => Some(("summary", summary)),
            _ => None,
        }
    }
}

/// The action in a few words, for people and for models.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tap {
                target,
                button: Button::Left,
            } => write!(f, "tap {target}"),
            Self::Tap { target, button } => write!(f, "{}-click {target}", wire_name(button)),
            Self::DoubleTap { target, .. } => write!(f, "double-tap {target}"),
            Self::LongPress { target, .. } => write!(f, "long-press {target}"),
            Self::Move { target } => write!(f, "move to {target}"),
            Self::Swipe { from, to, .. } => write!(f, "swipe from {from} to {to}"),
            Self::Drag { from, to, .. } => write!(f, "drag {from} to {to}"),
            Self::Scroll { direction, .. } => write!(f, "scroll {}", wire_name(direction)),
            Self::ScrollTo {
                target, direction, ..
            } => write!(f, "scroll {} to {target}", wire_name(direction)),
            Self::InputText {
                text,
                target: Some(target),
                ..
            } => write!(f, "type {} into {target}", quoted(text)),
            Self::InputText { text, .. } => write!(f, "type {}", quoted(text)),
            Self::PressKey { keys } => write!(f, "press {}", keys.join("+")),
            Self::LaunchApp { app } => write!(f, "launch {app}"),
            Self::TerminateApp { app, .. } => write!(f, "end {app}"),
            Self::InstallApp { app, .. } => write!(f, "install {app}"),
            Self::UninstallApp { app } => write!(f, "uninstall {app}"),
            Self::ClearApp { app } => write!(f, "clear the data of {app}"),
            Self::OpenUrl { url } => write!(f, "open {url}"),
            Self::Wait { duration_ms } => write!(f, "wait {duration_ms} ms"),
            Self::WaitFor {
                target,
                visible: true,
                ..
            } => write!(f, "wait for {target}"),
            Self::WaitFor { target, .. } => write!(f, "wait until {target} is gone"),
            Self::Assert {
                target,
                visible: true,
                ..
            } => write!(f, "check that {target} shows"),
            Self::Assert { target, .. } => write!(f, "check that {target} does not show"),
            Self::Read { target, into, .. } => write!(f, "read {target} into {into}"),
            Self::Repeat {
                until: Some(until), ..
            } => write!(f, "repeat until {until} shows"),
            Self::Repeat { .. } => f.write_str("repeat"),
            Self::Remember { note } => write!(f, "remember {}", quoted(note)),
            Self::AskHuman { question, .. } => write!(f, "ask {}", quoted(question)),
            Self::Done { success: true, .. } => f.write_str("finish"),
            Self::Done { .. } => f.write_str("give up"),
        }
    }
}
