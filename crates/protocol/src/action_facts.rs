//! What the rest of Tapfleet knows about each action. A new action does not compile until it is listed here.

use crate::{Action, ActionType, Capability, Step, Target};

const APP_DATA: &str = "the app's data";
const UNSAVED_WORK: &str = "unsaved work";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ActionFacts {
    pub class: ActionClass,
    /// The field that a task file may give by itself, as in `- tap: OK`.
    pub main_field: &'static str,
    pub harm: Harm,
    /// It waits or searches for its target, which therefore cannot be a point or an element's number.
    pub awaits_target: bool,
    /// What a device must be able to do, for a model to be offered the action.
    pub needs: Option<Capability>,
    pub is_for_models: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionClass {
    /// It presses or types on the screen that shows.
    Press,
    /// It scrolls or moves the pointer, and presses nothing.
    Movement,
    /// It acts on an app or on the system, whatever the screen shows.
    App,
    /// It sends no input.
    Passive,
    /// It stands for other steps.
    Block,
}

/// What an action may destroy by itself. What a press does is read from the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    None,
    /// It depends on the app.
    Unknown,
    MayLose(&'static str),
    Loses(&'static str),
}

impl ActionType {
    pub fn facts(self) -> ActionFacts {
        use ActionClass::{App, Block, Movement, Passive, Press};
        use Capability::{Apps, Hover, Links, ManageApps, MultiTouch, PhoneSettings};

        let of = ActionFacts::new;
        let setting = |field| of(App, field).needing(PhoneSettings).for_scripts();
        match self {
            Self::Tap | Self::DoubleTap | Self::LongPress => of(Press, "target"),
            Self::Swipe | Self::Drag => of(Press, "from"),
            Self::Pinch => of(Movement, "scale").needing(MultiTouch),
            Self::RotateFingers => of(Movement, "degrees").needing(MultiTouch),
            Self::MultiTouch => of(Press, "fingers").needing(MultiTouch).for_scripts(),
            Self::InputText => of(Press, "text"),
            Self::Set => of(Press, "target"),
            // Files come with a task when it is submitted, so only a script can name one.
            Self::Upload => of(Press, "file").for_scripts(),
            Self::Keep => of(Passive, "file").for_scripts(),
            Self::PressKey => of(Press, "keys"),
            Self::Move => of(Movement, "target").needing(Hover),
            Self::Scroll => of(Movement, "direction"),
            Self::ScrollTo => of(Movement, "target").awaiting(),
            Self::LaunchApp => of(App, "app").needing(Apps),
            Self::TerminateApp => of(App, "app")
                .needing(Apps)
                .harming(Harm::MayLose(UNSAVED_WORK)),
            Self::EvictApp => of(App, "app")
                .for_scripts()
                .harming(Harm::MayLose(UNSAVED_WORK)),
            // An upload is pinned when a task is submitted, so only a script can name one.
            Self::InstallApp => of(App, "app").for_scripts(),
            Self::UninstallApp | Self::ClearApp => of(App, "app")
                .needing(ManageApps)
                .harming(Harm::Loses(APP_DATA)),
            Self::ClearKeychain => of(App, "purpose")
                .for_scripts()
                .harming(Harm::Loses(APP_DATA)),
            Self::OpenUrl => of(App, "url").needing(Links).harming(Harm::Unknown),
            Self::HideKeyboard | Self::OpenNotifications => {
                of(App, "purpose").needing(PhoneSettings)
            }
            // These are undone when the task ends, so they cannot be how a model reaches a goal.
            Self::SetOrientation => setting("orientation"),
            Self::SetClipboard => setting("text"),
            Self::SetLocation => setting("location"),
            Self::SetDarkMode | Self::SetAirplaneMode => setting("enabled"),
            Self::SetPermission => setting("permission").harming(Harm::MayLose("privacy")),
            Self::PushFile => setting("file"),
            Self::Wait => of(Passive, "duration_ms"),
            Self::WaitFor | Self::Assert => of(Passive, "target").awaiting(),
            Self::Read => of(Passive, "target"),
            Self::Remember => of(Passive, "note"),
            Self::AskHuman => of(Passive, "question"),
            Self::Done => of(Passive, "success"),
            Self::Compare => of(Passive, "comparison").for_scripts(),
            Self::AssertThat => of(Passive, "claim").for_scripts(),
            Self::AssertScreenshot => of(Passive, "file").for_scripts(),
            Self::Screenshot => of(Passive, "name").for_scripts(),
            Self::Repeat => of(Block, "max").awaiting().for_scripts(),
            Self::If => of(Block, "target").awaiting().for_scripts(),
            Self::Retry => of(Block, "attempts").for_scripts(),
            Self::ForEach => of(Block, "in").for_scripts(),
            Self::RunFlow => of(Block, "file").for_scripts(),
            Self::Goal => of(Block, "goal").for_scripts(),
        }
    }
}

impl ActionFacts {
    /// Those of the action that has this name on the wire.
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok().map(ActionType::facts)
    }

    fn new(class: ActionClass, main_field: &'static str) -> Self {
        Self {
            class,
            main_field,
            harm: Harm::None,
            awaits_target: false,
            needs: None,
            is_for_models: true,
        }
    }

    fn needing(self, capability: Capability) -> Self {
        Self {
            needs: Some(capability),
            ..self
        }
    }

    fn harming(self, harm: Harm) -> Self {
        Self { harm, ..self }
    }

    fn awaiting(self) -> Self {
        Self {
            awaits_target: true,
            ..self
        }
    }

    fn for_scripts(self) -> Self {
        Self {
            is_for_models: false,
            ..self
        }
    }
}

/// One list of every action's targets serves both shared and mutable access.
macro_rules! targets {
    ($action:expr, $borrow:ident, $iter:ident) => {
        match $action {
            Action::Tap { target, .. }
            | Action::DoubleTap { target, .. }
            | Action::LongPress { target, .. }
            | Action::Move { target }
            | Action::Set { target, .. }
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
            Action::InputText { target, .. }
            | Action::Upload { target, .. }
            | Action::Pinch { target, .. }
            | Action::If { target, .. }
            | Action::Screenshot { target, .. }
            | Action::AssertScreenshot { target, .. }
            | Action::RotateFingers { target, .. } => vec![("target", target.$borrow())],
            Action::MultiTouch { fingers, .. } => {
                let places = fingers.$iter().flatten();
                places.map(|place| ("fingers", Some(place))).collect()
            }
            Action::Repeat { until, .. } => vec![("until", until.$borrow())],
            Action::PressKey { .. }
            | Action::LaunchApp { .. }
            | Action::TerminateApp { .. }
            | Action::EvictApp { .. }
            | Action::InstallApp { .. }
            | Action::UninstallApp { .. }
            | Action::ClearApp { .. }
            | Action::OpenUrl { .. }
            | Action::ClearKeychain {}
            | Action::HideKeyboard {}
            | Action::OpenNotifications {}
            | Action::SetOrientation { .. }
            | Action::SetClipboard { .. }
            | Action::SetLocation { .. }
            | Action::SetDarkMode { .. }
            | Action::SetAirplaneMode { .. }
            | Action::SetPermission { .. }
            | Action::PushFile { .. }
            | Action::Keep { .. }
            | Action::Wait { .. }
            | Action::Compare { .. }
            | Action::AssertThat { .. }
            | Action::Retry { .. }
            | Action::ForEach { .. }
            | Action::RunFlow { .. }
            | Action::Goal { .. }
            | Action::Remember { .. }
            | Action::AskHuman { .. }
            | Action::Done { .. } => vec![],
        }
        .into_iter()
        .filter_map(|(field, target)| Some((field, target?)))
    };
}

macro_rules! children {
    ($action:expr) => {
        match $action {
            Action::Repeat { steps, .. }
            | Action::Retry { steps, .. }
            | Action::ForEach { steps, .. }
            | Action::RunFlow { steps, .. } => vec![("steps", steps)],
            Action::If {
                then, otherwise, ..
            } => vec![("then", then), ("else", otherwise)],
            _ => vec![],
        }
    };
}

#[doc(hidden)]
impl Action {
    /// The action's targets, with their field names.
    pub fn targets(&self) -> impl Iterator<Item = (&'static str, &Target)> {
        targets!(self, as_ref, iter)
    }

    pub fn targets_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut Target)> {
        targets!(self, as_mut, iter_mut)
    }

    pub fn facts(&self) -> ActionFacts {
        let facts = ActionType::from(self).facts();
        match self {
            Self::InstallApp { wipe: true, .. } => ActionFacts {
                harm: Harm::Loses(APP_DATA),
                ..facts
            },
            Self::TerminateApp { force: true, .. } => ActionFacts {
                harm: Harm::Loses(UNSAVED_WORK),
                ..facts
            },
            _ => facts,
        }
    }

    /// Whether it is meant to send input, and not only to look, wait or think.
    pub fn is_input(&self) -> bool {
        !matches!(
            self.facts().class,
            ActionClass::Passive | ActionClass::Block
        )
    }

    /// The text that it enters, and where.
    pub fn entry(&self) -> Option<(&str, Option<&Target>)> {
        match self {
            Self::InputText { text, target, .. } => Some((text, target.as_ref())),
            Self::Set { target, value } => Some((value, Some(target))),
            _ => None,
        }
    }

    /// Whether its text may name a secret.
    pub fn takes_secrets(&self) -> bool {
        self.entry().is_some() || matches!(self, Self::Goal { .. })
    }

    /// The name of the task's file that it needs.
    pub fn given_file(&self) -> Option<&str> {
        match self {
            Self::Upload { file, .. } | Self::PushFile { file } => Some(file),
            Self::AssertScreenshot { file, .. } => file.as_deref(),
            _ => None,
        }
    }

    /// The lists of steps inside a block, with their field names.
    pub fn children(&self) -> Vec<(&'static str, &Vec<Step>)> {
        children!(self)
    }

    pub fn children_mut(&mut self) -> Vec<(&'static str, &mut Vec<Step>)> {
        children!(self)
    }

    /// Every text outside the targets in which placeholders are expanded, but for a sub-flow's arguments.
    pub fn templates_mut(&mut self) -> Vec<(&'static str, &mut String)> {
        match self {
            Self::Compare { comparison }
            | Self::If {
                comparison: Some(comparison),
                ..
            } => comparison.texts_mut().collect(),
            other => other.template_mut().into_iter().collect(),
        }
    }

    /// Its one text with placeholders, if it has just one.
    pub fn template_mut(&mut self) -> Option<(&'static str, &mut String)> {
        match self {
            Self::InputText { text, .. } | Self::SetClipboard { text } => Some(("text", text)),
            Self::SetLocation { location } => Some(("location", location)),
            Self::Set { value, .. } => Some(("value", value)),
            Self::Upload { file, .. } | Self::Keep { file, .. } | Self::PushFile { file } => {
                Some(("file", file))
            }
            Self::AssertScreenshot {
                file: Some(file), ..
            } => Some(("file", file)),
            Self::Screenshot { name, .. }
            | Self::AssertScreenshot {
                name: Some(name), ..
            } => Some(("name", name)),
            Self::AssertThat { claim } => Some(("claim", claim)),
            Self::Goal { goal, .. } => Some(("goal", goal)),
            Self::LaunchApp { app, .. }
            | Self::EvictApp { app }
            | Self::TerminateApp { app, .. }
            | Self::InstallApp { app, .. }
            | Self::UninstallApp { app }
            | Self::SetPermission { app, .. }
            | Self::ClearApp { app } => Some(("app", app)),
            Self::OpenUrl { url, .. } => Some(("url", url)),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema;

    #[test]
    fn every_action_has_facts_under_its_name_and_a_main_field_that_exists() {
        for (name, action) in schema::variants(schema::named("Action")) {
            let facts = ActionFacts::named(name).unwrap();
            assert!(action["properties"][facts.main_field].is_object(), "{name}");
        }
    }
}
