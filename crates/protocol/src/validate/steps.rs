//! The rules for a step.

use super::{
    targets::{check_scripted_target, check_target},
    texts::{NAME_RULE, check_template},
};
use crate::{
    Action, ActionClass, Chord, Comparison, Invalid, Step, Target, check_link,
    effort::Effort,
    pattern,
    template::{self, Placeholder},
};

#[doc(hidden)]
impl Step {
    /// The rules for an action that a caller sends by itself.
    pub fn validate_alone(&self) -> Result<(), Invalid> {
        let facts = self.action.facts();
        if facts.class == ActionClass::Block {
            return Err(Invalid::new(
                "action",
                "is for scripts, since it stands for other steps: send those one by one",
            ));
        }
        let numbered: Vec<_> = self
            .action
            .targets()
            .filter(|(_, target)| target.element.is_some())
            .collect();
        if facts.awaits_target && numbered.iter().any(|(field, _)| *field == "target") {
            return Err(Invalid::new(
                "target.element",
                "a number belongs to one screen: give text, id or role",
            ));
        }
        check_written(self, true, &mut Effort::default())?;
        match numbered
            .iter()
            .find(|(_, target)| target.observation_id != numbered[0].1.observation_id)
        {
            Some((field, _)) => Err(Invalid::new(
                "observation_id",
                "must be the same for both targets",
            )
            .under(field)),
            None => Ok(()),
        }
    }
}

#[doc(hidden)]
impl Action {
    /// The rules that hold whichever planner chose the action.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.targets().try_for_each(|(field, target)| {
            check_target(target).map_err(|fault| fault.under(field))
        })?;
        check_block(self)?;
        let looks_for_point = self
            .targets()
            .find(|(field, target)| *field != "within" && is_point(target));
        match self {
            Self::PressKey { keys, .. } => Chord::parse(keys)
                .map(drop)
                .map_err(|why| Invalid::new("keys", why)),
            // One with placeholders is checked when they have been filled in.
            Self::OpenUrl { url, .. } if !url.contains("{{") => {
                check_link(url).map_err(|why| Invalid::new("url", why))
            }
            Self::SetLocation { location } if !location.contains("{{") => location
                .parse::<crate::Location>()
                .map(drop)
                .map_err(|why| Invalid::new("location", why)),
            Self::MultiTouch { fingers, .. }
                if !(2..=5).contains(&fingers.len())
                    || fingers.iter().any(|path| !(1..=20).contains(&path.len())) =>
            {
                Err(Invalid::new(
                    "fingers",
                    "give 2 to 5 fingers, each as a list of 1 to 20 places",
                ))
            }
            Self::Set { target, .. } if target.is_visual() => Err(Invalid::new(
                "target",
                "set reads its control back, which a picture does not allow: give text, id or role, or use input_text",
            )),
            Self::Keep { file, .. } if file.is_empty() || file.contains(['/', '\\']) => {
                Err(Invalid::new(
                    "file",
                    "must be a name in the task's own folder, without a path",
                ))
            }
            Self::Read { into, .. } if !template::is_name(into) => {
                Err(Invalid::new("into", NAME_RULE))
            }
            Self::AskHuman {
                into: Some(into), ..
            } if !template::is_name(into) => Err(Invalid::new("into", NAME_RULE)),
            Self::AskHuman {
                into: None,
                secret: true,
                ..
            } => Err(Invalid::new("into", "is required: it names the secret")),
            Self::LaunchApp { arguments, .. }
                if arguments
                    .values()
                    .any(|it| it.is_array() || it.is_object() || it.is_null()) =>
            {
                Err(Invalid::new(
                    "arguments",
                    "must be texts, numbers or booleans",
                ))
            }
            Self::AssertScreenshot { file, name, .. } if file.is_some() == name.is_some() => {
                Err(Invalid::new(
                    "file",
                    "give either a file, or the name of an earlier screenshot",
                ))
            }
            _ if self.facts().awaits_target => looks_for_point.map_or(Ok(()), |(field, _)| {
                Err(Invalid::new(
                    field,
                    "a point is always there: give text, id or role",
                ))
            }),
            _ => Ok(()),
        }
    }
}

fn is_point(target: &Target) -> bool {
    target.point().is_some() || (target.point.is_some() && !target.is_named())
}

fn check_block(action: &Action) -> Result<(), Invalid> {
    let has_steps = action.children().iter().any(|(_, steps)| !steps.is_empty());
    let (field, message) = match action {
        Action::If {
            target: None,
            platform: None,
            comparison: None,
            ..
        } => ("target", "give a target, a platform, or a value to compare"),
        Action::If { .. } if !has_steps => ("then", "give then, else or both"),
        Action::Repeat { .. } | Action::Retry { .. } | Action::ForEach { .. } if !has_steps => {
            ("steps", "must not be empty")
        }
        Action::RunFlow { .. } if !has_steps => (
            "steps",
            "must not be empty: only `tapfleet run` can read them from a file",
        ),
        Action::Repeat {
            until: None,
            max: None,
            ..
        } => ("max", "give until, max or both"),
        Action::ForEach { list, items, .. } if list.is_some() == items.is_some() => (
            "in",
            "give either a list that was read, as output.KEY, or items",
        ),
        Action::ForEach {
            list: Some(list), ..
        } if Action::list_key(list).is_none() => (
            "in",
            "must be output.KEY, for a list that was read: only `tapfleet run` can read a file of rows",
        ),
        Action::ForEach { name, .. } if !template::is_name(Action::item_name(name)) => {
            ("as", NAME_RULE)
        }
        Action::RunFlow { variables, .. } if !variables.keys().all(|it| template::is_name(it)) => {
            ("variables", NAME_RULE)
        }
        _ => return Ok(()),
    };
    Err(Invalid::new(field, message))
}

fn check_comparison(comparison: &Comparison, effort: &mut Effort) -> Result<(), Invalid> {
    if comparison.relations().next().is_none() {
        return Err(Invalid::new(
            "value",
            "needs equals, not_equals, includes, matches, less_than, greater_than, at_least or at_most beside it",
        ));
    }
    comparison.matches.iter().try_for_each(|written| {
        let sample = check_template("matches", written, false)?;
        pattern::check(&sample, effort).map_err(|fault| fault.under("matches"))
    })
}

/// `has_row` inside a `for_each`.
pub fn check_script(steps: &[Step], has_row: bool, effort: &mut Effort) -> Result<(), Invalid> {
    let mut check = |step: &Step| {
        check_written(step, false, effort)?;
        let names_row = |text: &String| {
            let placeholders = template::placeholders(text);
            placeholders
                .iter()
                .any(|it| matches!(it, Placeholder::Row(_)))
        };
        if !has_row && step.templates().iter().any(names_row) {
            return Err(Invalid::new(
                "",
                "{{row.COLUMN}} is for the steps of a for_each: a column of --rows is {{COLUMN}}",
            ));
        }

        let has_row = has_row || matches!(step.action, Action::ForEach { .. });
        step.action
            .children()
            .into_iter()
            .try_for_each(|(field, steps)| {
                check_script(steps, has_row, effort).map_err(|fault| fault.under(field))
            })
    };
    steps.iter().enumerate().try_for_each(|(index, step)| {
        check(step).map_err(|fault| fault.under(&format!("[{index}]")))
    })
}

/// A step that a person or a program wrote. One that is sent alone may name an element of a list.
fn check_written(step: &Step, is_alone: bool, effort: &mut Effort) -> Result<(), Invalid> {
    step.action.validate()?;
    for (field, target) in step.action.targets() {
        match (target.element, target.observation_id) {
            (Some(_), Some(_)) if is_alone => Ok(()),
            (Some(_), None) if is_alone => Err(Invalid::new(
                "observation_id",
                "is required: the element list has it",
            )),
            _ => check_scripted_target(target, effort),
        }
        .map_err(|fault| fault.under(field))?;
    }

    let mut action = step.action.without_children();
    match &action {
        Action::Compare { comparison }
        | Action::If {
            comparison: Some(comparison),
            ..
        } => check_comparison(comparison, effort).map_err(|fault| fault.under("comparison"))?,
        Action::RunFlow { variables, .. } => variables.iter().try_for_each(|(name, text)| {
            check_template(&format!("variables.{name}"), text, true).map(drop)
        })?,
        _ => {}
    }
    let takes_secrets = action.takes_secrets();
    let mut texts = action.templates_mut().into_iter();
    texts.try_for_each(|(field, text)| check_template(field, text, takes_secrets).map(drop))
}
