//! A step that a planner has chosen, with what the executor must know about it.

use std::{sync::Arc, time::Duration};

use tapfleet_protocol::{Action, Element, QuestionKind, Secret, Step, Target};
use tapfleet_screen::Tree;
use uuid::Uuid;

use crate::fault::Fault;

#[derive(Clone)]
pub struct Planned {
    pub step: Step,
    /// What the step really types, if its text names a secret.
    pub typed: Option<Secret>,
    /// Its text was taken out, since it goes into a password field or may. `typed` has it.
    pub hides_password: bool,
    /// How long to wait for the step's target to show.
    pub patience: Duration,
    /// The tree that the step's element numbers refer to.
    pub numbered: Option<Arc<Tree>>,
    /// The steps before it missed their targets, so the tree may lack what the screen shows.
    pub follows_misses: bool,
    /// The actions that a model has asked for after it, or `None` for one that cannot be named on this screen.
    pub followers: Vec<Option<Action>>,
    pub author: Author,
    /// It was written or sent with a token that may not answer questions.
    pub is_agents: bool,
    /// If its target is gone, a successor may be looked for.
    pub may_heal: bool,
    /// It is for a goal that is one step of a script, so its `done` ends only that step.
    pub is_inside_script: bool,
    /// What its planner says that it is about.
    pub concern: Option<QuestionKind>,
    /// Why it cannot be taken.
    pub flaw: Option<Fault>,
}

/// Who chose a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// Its author has approved it, and did not know what the screen would show.
    Script,
    /// Nobody has approved it.
    Model,
    /// A model once chose it, and an approval is never replayed.
    Replay,
    /// The agent's own rules, for the screen that shows.
    Rule,
    /// Whoever sent the action with this id, for the screen that they saw.
    Caller(Uuid),
}

impl Planned {
    pub fn scripted(step: Step, patience: Duration) -> Self {
        Self {
            step,
            typed: None,
            hides_password: false,
            patience,
            numbered: None,
            follows_misses: false,
            followers: Vec::new(),
            author: Author::Script,
            is_agents: false,
            may_heal: false,
            is_inside_script: false,
            concern: None,
            flaw: None,
        }
    }

    /// A step for the screen that `numbered` is of.
    pub fn on_screen(step: Step, author: Author, numbered: Option<Arc<Tree>>) -> Self {
        Self {
            numbered,
            author,
            ..Self::scripted(step, Duration::ZERO)
        }
    }

    /// A step that the agent takes by its own rules, to get something out of another step's way.
    pub fn aside(action: Action, purpose: &str, numbered: Option<Arc<Tree>>) -> Self {
        let step = Step {
            purpose: Some(purpose.to_owned()),
            ..action.into()
        };
        Self::on_screen(step, Author::Rule, numbered)
    }

    pub fn action_id(&self) -> Option<Uuid> {
        if let Author::Caller(id) = self.author {
            Some(id)
        } else {
            None
        }
    }

    pub fn in_words(&self) -> String {
        in_words(&self.step.action, self.numbered.as_deref())
    }

    /// Whether a model chose it, ours or an outside agent's, so that nobody has approved it.
    pub fn is_models(&self) -> bool {
        self.is_agents || matches!(self.author, Author::Model | Author::Replay)
    }

    /// The target with the number that its element has in a newer tree. The screen may change while a model thinks.
    pub fn renumbered(&self, target: &Target, now: &Tree) -> Result<Target, Fault> {
        let Some(number) = target.element else {
            return Ok(target.clone());
        };
        let chosen = self.numbered.as_ref().and_then(|tree| tree.get(number));
        let chosen = chosen
            .ok_or_else(|| Fault::step(format!("there is no element {number} in the list")))?;
        let is_chosen = |element: &&Element| {
            // The recorder's tree is redacted.
            let is_named =
                |as_seen: &Element| (&element.text, &element.id) == (&as_seen.text, &as_seen.id);
            (&element.role, element.bounds) == (&chosen.role, chosen.bounds)
                && (is_named(chosen) || is_named(chosen.redacted()))
        };
        let current = now
            .visible()
            .find(is_chosen)
            .ok_or_else(|| Fault::step(format!("{chosen} has moved or gone")))?;
        Ok(Target {
            element: Some(current.number),
            ..Target::default()
        })
    }
}

/// The action with names for its element numbers, which mean nothing on a later screen.
pub fn in_words(action: &Action, shown: Option<&Tree>) -> String {
    let mut action = action.clone();
    for (_, target) in action.targets_mut() {
        if let Some(element) = target.element.and_then(|number| shown?.get(number)) {
            *target = Target {
                role: Some(element.role.clone()),
                ..Target::text(element.redacted().name())
            };
        }
    }
    action.to_string()
}

/// The step as an event may hold it. A picture may be megabytes, and every listener gets every event.
pub fn without_images(step: &Step) -> Step {
    let mut step = step.clone();
    for image in step
        .action
        .targets_mut()
        .flat_map(|(_, target)| &mut target.image)
    {
        *image = "…".to_owned();
    }
    step
}
