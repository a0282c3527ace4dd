//! A run's variables, secrets and output, and the `{{placeholders}}` that stand for them.

use std::{cell::Cell, collections::BTreeMap};

use serde_json::Value;
use tapfleet_protocol::{
    Output, Secret, Step, Target, TaskRequest, Variables,
    template::{self, Placeholder},
    worker::Assignment,
};

use crate::{
    bindings::{self, Bindings, Bound},
    expansion::{bounded, expand_action, expand_target},
    fault::Fault,
    output,
};

#[derive(Default)]
pub struct Values {
    device: String,
    folder: Option<String>,
    variables: Variables,
    secrets: BTreeMap<String, Secret>,
    output: Output,
    rollbacks: u32,
}

/// The values as the steps inside some blocks see them.
pub struct Scoped<'a> {
    values: &'a Values,
    /// The innermost first.
    scopes: &'a [&'a Bindings],
}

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
            rollbacks: 0,
        }
    }

    pub fn variable(&self, name: &str) -> Option<&String> {
        self.variables.get(name)
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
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

    /// Forgets what a failed try has read, so that the next does not append it again.
    pub fn roll_back(&mut self, output: Output) {
        self.output = output;
        self.rollbacks += 1;
    }

    pub fn rollbacks(&self) -> u32 {
        self.rollbacks
    }

    /// Finds a variable that has no value before any input is sent, and not half-way through the task.
    pub fn check(&self, request: &TaskRequest) -> Result<(), Fault> {
        let lookup = || {
            bounded(|placeholder| match placeholder {
                Placeholder::Output(_) | Placeholder::Row(_) => Ok(String::new()),
                Placeholder::Variable(_) => Ok(self.value(placeholder).unwrap_or_default()),
                other => self.value(other),
            })
        };
        let steps = request.scripts().into_iter().flat_map(|(_, steps)| steps);
        let in_goal = request.goal.iter().flat_map(|it| template::variables(it));

        let check = || {
            for name in &request.secrets {
                self.secret(name)?;
            }
            for name in steps.flat_map(Step::variables).chain(in_goal) {
                self.value(Placeholder::Variable(&name))?;
            }
            for step in request.all_steps() {
                expand_action(&mut step.action.without_children(), &lookup())?;
            }
            let mut goal = request.goal.iter();
            goal.try_for_each(|goal| template::expand(goal, lookup()).map(drop))
        };
        check().map_err(Fault::step)
    }

    pub fn within<'a>(&'a self, scopes: &'a [&'a Bindings]) -> Scoped<'a> {
        Scoped {
            values: self,
            scopes,
        }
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
        self.within(&[]).target(target)
    }

    pub fn step(&self, step: &Step) -> Result<Step, Fault> {
        self.within(&[]).step(step)
    }

    /// What a scripted step really types, if that holds a secret. Everywhere else a secret stays its placeholder.
    pub fn typed(&self, step: &Step) -> Result<Option<Secret>, Fault> {
        self.within(&[]).typed(step)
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
            Placeholder::Row(column) => bindings::cell(&[], column),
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

impl Scoped<'_> {
    pub fn target(&self, target: &Target) -> Result<Target, Fault> {
        let mut target = target.clone();
        expand_target(&mut target, &bounded(|it| self.plain(it))).map_err(Fault::step)?;
        Ok(target)
    }

    /// A block comes without the steps inside it.
    pub fn step(&self, step: &Step) -> Result<Step, Fault> {
        let mut step = step.clone();
        step.action = step.action.without_children();
        let takes_secrets = step.action.takes_secrets();

        // A target takes no secret, even in a step whose text does.
        for (_, target) in step.action.targets() {
            self.target(target)?;
        }
        let lookup = bounded(|it| {
            if takes_secrets {
                self.shown(it)
            } else {
                self.plain(it)
            }
        });
        expand_action(&mut step.action, &lookup).map_err(Fault::step)?;
        Ok(step)
    }

    pub fn typed(&self, step: &Step) -> Result<Option<Secret>, Fault> {
        match step.action.entry() {
            Some((text, _)) => Ok(self.bound(text)?.typed),
            None => Ok(None),
        }
    }

    pub fn arguments(&self, given: &Variables) -> Result<Bindings, Fault> {
        let bind = |(name, text): (&String, &String)| Ok((name.clone(), self.bound(text)?));
        Ok(Bindings {
            variables: given.iter().map(bind).collect::<Result<_, Fault>>()?,
            row: None,
        })
    }

    fn bound(&self, text: &str) -> Result<Bound, Fault> {
        let has_secret = Cell::new(false);
        let lookup = bounded(|placeholder| match self.secret(placeholder) {
            Some(secret) => secret.inspect(|_| has_secret.set(true)),
            None => self.shown(placeholder),
        });
        let typed = template::expand(text, lookup).map_err(Fault::step)?;
        Ok(Bound {
            shown: template::expand(text, bounded(|it| self.shown(it))).map_err(Fault::step)?,
            typed: has_secret.get().then_some(Secret(typed)),
        })
    }

    fn secret(&self, placeholder: Placeholder<'_>) -> Option<Result<String, String>> {
        match placeholder {
            Placeholder::Secret(name) => Some(self.values.secret(name)),
            other => Some(Ok(self.local(other)?.typed.clone()?.0)),
        }
    }

    fn plain(&self, placeholder: Placeholder<'_>) -> Result<String, String> {
        match self.local(placeholder) {
            Some(Bound { typed: Some(_), .. }) => Err(format!(
                "{placeholder} holds a secret, which can only be typed: use it in input_text or set"
            )),
            _ => self.shown(placeholder),
        }
    }

    fn shown(&self, placeholder: Placeholder<'_>) -> Result<String, String> {
        match (placeholder, self.local(placeholder)) {
            (_, Some(bound)) => Ok(bound.shown.clone()),
            (Placeholder::Row(column), _) => bindings::cell(self.scopes, column),
            _ => self.values.value(placeholder),
        }
    }

    fn local(&self, placeholder: Placeholder<'_>) -> Option<&Bound> {
        let Placeholder::Variable(name) = placeholder else {
            return None;
        };
        self.scopes
            .iter()
            .find_map(|scope| scope.variables.get(name))
    }
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Action, Match};

    use super::*;

    #[test]
    fn a_secret_that_is_an_argument_can_only_be_typed() {
        let values = Values {
            secrets: [("PIN".into(), Secret("4711".into()))].into(),
            ..Values::default()
        };
        let given = [("code".into(), "#{{secret.PIN}}".into())].into();
        let arguments = values.within(&[]).arguments(&given).unwrap();
        let scopes = [&arguments];
        let inside = values.within(&scopes);
        let typing = |text: &str| Action::InputText {
            text: text.into(),
            target: None,
            clear: false,
        };

        let step = typing("{{code}}!").into();
        assert_eq!(
            inside.step(&step).unwrap().action,
            typing("#{{secret.PIN}}!")
        );
        assert_eq!(inside.typed(&step), Ok(Some(Secret("#4711!".into()))));
        assert!(inside.target(&Target::text("{{code}}")).is_err());
    }

    #[test]
    fn a_step_cannot_grow_without_bound() {
        let values = Values {
            device: "d".repeat(1_024),
            ..Values::default()
        };
        let expand = |times: usize| values.text(&"{{device.name}}".repeat(times));
        assert!(expand(1_024).is_ok() && expand(1_025).is_err());
    }

    #[test]
    fn a_value_stays_text_inside_a_regular_expression() {
        let values = Values {
            variables: [("price".into(), "$1.50".into())].into(),
            ..Values::default()
        };
        let target = Target {
            matching: Some(Match::Regex),
            ..Target::text("^{{price}}$")
        };
        assert_eq!(values.target(&target).unwrap().text.unwrap(), r"^\$1\.50$");
    }
}
