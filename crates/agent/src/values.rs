//! A run's variables, secrets and output, and the `{{placeholders}}` that stand for them.

use std::{cell::Cell, collections::BTreeMap};

use serde_json::Value;
use tapfleet_protocol::{
    Action, Match, Output, Secret, Step, Target, TaskRequest, Variables,
    template::{self, Placeholder},
    worker::Assignment,
};

use crate::{fault::Fault, output};

const MOST_EXPANDED_BYTES: usize = 1 << 20;

pub struct Values {
    device: String,
    folder: Option<String>,
    variables: Variables,
    secrets: BTreeMap<String, Secret>,
    output: Output,
}

type Lookup<'a> = &'a dyn Fn(Placeholder<'_>) -> Result<String, String>;

impl Values {
    pub fn new(assignment: &Assignment) -> Self {
        let mut variables = assignment.settings.variables.clone();
        variables.extend(assignment.request.variables.clone());
        Self {
            device: assignment.device.clone(),
            folder: None,
            variables,
            secrets: assignment.secrets.clone(),
            output: assignment.output.clone(),
        }
    }

    pub fn variable(&self, name: &str) -> Option<&String> {
        self.variables.get(name)
    }

    pub fn secrets(&self) -> &BTreeMap<String, Secret> {
        &self.secrets
    }

    pub fn add_secret(&mut self, name: String, secret: Secret) {
        self.secrets.insert(name, secret);
    }

    pub fn set_folder(&mut self, path: String) {
        self.folder = Some(path);
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Writes keys of the output, and gives them back.
    pub fn write(
        &mut self,
        keys: impl IntoIterator<Item = (String, Value)>,
    ) -> Result<Output, Fault> {
        output::write(&mut self.output, keys.into_iter().collect())
    }

    /// Finds a variable that has no value before any input is sent, and not half-way through the task.
    pub fn check(&self, request: &TaskRequest) -> Result<(), Fault> {
        let lookup = || {
            bounded(|placeholder| match placeholder {
                Placeholder::Output(_) => Ok(String::new()),
                other => self.value(other),
            })
        };
        request
            .secrets
            .iter()
            .try_for_each(|name| self.secret(name).map(drop).map_err(Fault::step))?;
        for step in request.all_steps() {
            expand_action(&mut step.action.clone(), &lookup()).map_err(Fault::step)?;
        }
        request.goal.iter().try_for_each(|goal| {
            template::expand(goal, lookup())
                .map(drop)
                .map_err(Fault::step)
        })
    }

    pub fn text(&self, text: &str) -> Result<String, Fault> {
        template::expand(text, bounded(|placeholder| self.value(placeholder))).map_err(Fault::step)
    }

    /// The value of each placeholder in a text but the secrets, by what stands between its braces.
    pub fn named_in(&self, text: &str) -> Variables {
        let open = template::placeholders(text)
            .into_iter()
            .filter(|found| !matches!(found, Placeholder::Secret(_)));
        open.filter_map(|placeholder| Some((placeholder.name(), self.value(placeholder).ok()?)))
            .collect()
    }

    pub fn target(&self, target: &Target) -> Result<Target, Fault> {
        let mut target = target.clone();
        expand_target(&mut target, &bounded(|placeholder| self.value(placeholder)))
            .map_err(Fault::step)?;
        Ok(target)
    }

    pub fn step(&self, step: &Step) -> Result<Step, Fault> {
        let mut step = step.clone();
        expand_action(
            &mut step.action,
            &bounded(|placeholder| self.value(placeholder)),
        )
        .map_err(Fault::step)?;
        Ok(step)
    }

    /// What a scripted step really types, if that holds a secret. Everywhere else a secret stays its placeholder.
    pub fn typed(&self, step: &Step) -> Result<Option<Secret>, Fault> {
        let (Some((text, _)), has_secret) = (step.action.entry(), Cell::new(false)) else {
            return Ok(None);
        };
        let lookup = bounded(|placeholder| match placeholder {
            Placeholder::Secret(name) => self.secret(name).inspect(|_| has_secret.set(true)),
            other => self.value(other),
        });
        let typed = template::expand(text, lookup).map_err(Fault::step)?;
        Ok(has_secret.get().then_some(Secret(typed)))
    }

    /// The same for a model's step, in whose text all other braces are just braces.
    pub fn typed_for_model(&self, step: &Step) -> Option<Secret> {
        let (text, _) = step.action.entry()?;
        let mut parts = text.split("{{secret.");
        let mut typed = parts.next()?.to_owned();
        for part in parts {
            let known = part
                .split_once("}}")
                .and_then(|(name, rest)| Some(self.secret(name).ok()? + rest));
            typed += &known.unwrap_or_else(|| format!("{{{{secret.{part}"));
        }
        (typed != text).then_some(Secret(typed))
    }

    fn secret(&self, name: &str) -> Result<String, String> {
        let withheld = || {
            format!(
                "the secret {name:?} is not to be had: it is gone, unreadable, out of scope here, or not yet asked for"
            )
        };
        self.secrets
            .get(name)
            .map(|secret| secret.0.clone())
            .ok_or_else(withheld)
    }

    fn value(&self, placeholder: Placeholder<'_>) -> Result<String, String> {
        match placeholder {
            Placeholder::Secret(_) => Ok(placeholder.to_string()),
            Placeholder::Row(_) => Err(String::new()),
            Placeholder::DeviceName => Ok(self.device.clone()),
            Placeholder::TaskFolder => self.folder.clone().ok_or_else(|| {
                "task.folder is deleted with all in it when the task ends: add a keep step for the file".to_owned()
            }),
            Placeholder::Variable(name) => self.variables.get(name).cloned().ok_or_else(|| {
                format!(
                    "the variable {name:?} has no value: give it in the task's variables or in the device's settings"
                )
            }),
            Placeholder::Output(key) => match self.output.get(key) {
                Some(Value::String(text)) => Ok(text.clone()),
                Some(other) => Ok(other.to_string()),
                None => Err(format!("output.{key} has no value yet: read into it in an earlier step")),
            },
        }
    }
}

/// A short text can name a long value thousands of times.
fn bounded(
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

fn expand_action(action: &mut Action, lookup: Lookup<'_>) -> Result<(), String> {
    if let Some((_, text)) = action.template_mut() {
        *text = template::expand(text, lookup)?;
    }
    action
        .targets_mut()
        .try_for_each(|(_, target)| expand_target(target, lookup))
}

fn expand_target(target: &mut Target, lookup: Lookup<'_>) -> Result<(), String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_cannot_grow_without_bound() {
        let values = Values {
            secrets: BTreeMap::new(),
            folder: None,
            device: "d".repeat(1_024),
            variables: Variables::new(),
            output: Output::new(),
        };
        let expand = |times: usize| values.text(&"{{device.name}}".repeat(times));
        assert!(expand(1_024).is_ok() && expand(1_025).is_err());
    }

    #[test]
    fn a_value_stays_text_inside_a_regular_expression() {
        let values = Values {
            secrets: BTreeMap::new(),
            folder: None,
            device: "desk".into(),
            variables: [("price".into(), "$1.50".into())].into(),
            output: Output::new(),
        };
        let target = Target {
            matching: Some(Match::Regex),
            ..Target::text("^{{price}}$")
        };
        assert_eq!(values.target(&target).unwrap().text.unwrap(), r"^\$1\.50$");
    }
}
