//! Keeps what goes into a password field out of the journal, whoever wrote the step or gave the answer.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use tapfleet_protocol::{
    Action, Element, Platform, Secret, StepResult, Target, quoted,
    template::{self, Placeholder, TYPED_PASSWORD},
};
use tapfleet_screen::{Purpose, Secrets, Tree};

use crate::{
    fault::Fault,
    guard::words::names_password,
    planner::{Author, Planned},
    stage::Stage,
    step::is_behind_keyboard,
};

const NOT_A_VALUE: &str =
    "that text only stands for a hidden value: type the value, or a secret of the task";

#[derive(Default)]
pub struct Passwords {
    /// What the steps just before have put into a password field, since a person types in pieces.
    so_far: String,
    /// Those that the task's request may hold, and that the API has not been told of.
    unsaved: Mutex<Vec<Secret>>,
    withheld: Vec<Answer>,
    /// No longer withheld, and due in the next result.
    released: Vec<Answer>,
}

struct Answer {
    /// The key of the output that it is for.
    key: Option<String>,
    text: String,
}

/// Where a step's text would go, as far as the screen says.
#[derive(Default)]
pub struct Typing {
    pub tree: Option<Arc<Tree>>,
    pub field: Option<Element>,
    pub is_password: Option<bool>,
    /// Its target is under an iPhone's keyboard, and has yet to be scrolled out.
    pub is_out_of_sight: bool,
    /// Its target was waited for, and did not show.
    has_missed: bool,
}

impl Passwords {
    pub fn take_unsaved(&self) -> Vec<Secret> {
        std::mem::take(&mut self.unsaved.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn withheld_values(&self) -> Secrets {
        let mut values = Secrets::default();
        for answer in self
            .withheld
            .iter()
            .filter(|answer| answer.text.chars().count() >= Secret::LEAST_CHARS)
        {
            values.add("answer", &Secret(answer.text.clone()));
        }
        values
    }

    /// Ends the withholding of the answers in a text that is typed.
    fn release_from(&mut self, typed: &str, is_password: bool) {
        let found = self
            .withheld
            .extract_if(.., |answer| typed.contains(answer.text.trim()));
        self.released
            .extend(found.map(|answer| if is_password { answer.hidden() } else { answer }));
    }
}

impl Answer {
    fn hidden(self) -> Self {
        Self {
            text: TYPED_PASSWORD.to_owned(),
            ..self
        }
    }
}

impl Stage<'_> {
    /// Takes the text out of a step that types a password, or may. Gives how long it may still wait for its target.
    pub async fn hide_password(
        &mut self,
        planned: &mut Planned,
        patience: Duration,
    ) -> Result<Duration, Fault> {
        let mut so_far = std::mem::take(&mut self.passwords.so_far);
        let (text, target, goes_on) = match &planned.step.action {
            Action::InputText {
                text,
                target,
                clear,
            } if planned.typed.is_none() && !text.is_empty() => (
                text.clone(),
                target.clone(),
                target.is_none() && !clear && !so_far.is_empty(),
            ),
            Action::PressKey { keys } if *keys == ["backspace"] => {
                so_far.pop();
                self.passwords.so_far = so_far;
                return Ok(patience);
            }
            _ => return Ok(patience),
        };
        let was_read = || {
            self.output
                .values()
                .any(|value| value.to_string().contains(Secret::MARK))
        };
        let is_models = planned.author == Author::Model;
        if (is_models && text.contains(TYPED_PASSWORD))
            || (text.contains(Secret::MARK) && (is_models || was_read()))
        {
            planned.flaw = Some(Fault::step(NOT_A_VALUE));
            return Ok(patience);
        }
        let earlier = self.observer.last_seen().and_then(|seen| seen.tree.ok());
        let mut typing = self.typing_of(planned, patience).await?;
        typing.tree = typing.tree.or(earlier);
        let (passwords, is_hidden) = passwords_in(&text, target.as_ref(), &typing);
        if typing.is_out_of_sight && passwords.is_empty() {
            return Ok(patience);
        }
        for (index, password) in &passwords {
            let goes_on = goes_on && *index == 0;
            let whole = if goes_on {
                so_far.clone() + password
            } else {
                (*password).to_owned()
            };
            self.env
                .device
                .privacy
                .conceal_password(&Secret(whole.clone()), goes_on);
            if *password == text {
                self.passwords.so_far = whole;
            }
        }
        if planned.action_id().is_none() {
            let unsaved = self
                .passwords
                .unsaved
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner);
            unsaved.extend(
                passwords
                    .iter()
                    .map(|(_, password)| Secret((*password).to_owned())),
            );
        }
        if is_hidden || !typing.has_missed {
            self.passwords.release_from(&text, is_hidden);
        }
        let is_withheld = self
            .passwords
            .withheld
            .iter()
            .any(|answer| text.contains(answer.text.trim()));
        if let (true, Action::InputText { text, .. }) =
            (is_hidden || is_withheld, &mut planned.step.action)
        {
            planned.typed = Some(Secret(std::mem::replace(text, TYPED_PASSWORD.to_owned())));
            planned.hides_password = true;
        }
        Ok(if typing.has_missed {
            Duration::ZERO
        } else {
            patience
        })
    }

    /// A look that fails says nothing here. The step's own look fails too, and reports it.
    pub async fn typing_of(
        &mut self,
        planned: &Planned,
        patience: Duration,
    ) -> Result<Typing, Fault> {
        let Action::InputText { target, .. } = &planned.step.action else {
            return Ok(Typing::default());
        };
        let named = match target
            .as_ref()
            .filter(|target| !target.is_visual() && target.point().is_none())
        {
            Some(target) => {
                let is_iphone = self.env.facts.platform == Platform::Ios;
                let find = |tree: &Tree| match is_iphone && is_behind_keyboard(tree, target) {
                    true => Ok(None),
                    false => Ok(Some(
                        tree.find(&planned.renumbered(target, tree)?, Purpose::Typing)?
                            .clone(),
                    )),
                };
                Some(unless_step_fails(
                    self.observer.watch(patience, find).await,
                )?)
            }
            None => None,
        };
        let seen = if named.is_some() {
            self.observer.last_seen()
        } else {
            unless_step_fails(self.observer.observe().await)?
        };
        let (tree, has_missed) = (
            seen.and_then(|seen| seen.tree.ok()),
            matches!(named, Some(None)),
        );
        let is_out_of_sight = matches!(named, Some(Some(None)));
        let fields = || {
            tree.iter()
                .flat_map(|tree| tree.visible())
                .filter(|element| element.editable)
        };
        let mut field = match target {
            None => fields().filter(|field| field.focused).last().cloned(),
            Some(target) => match target.point() {
                Some(point) => fields()
                    .filter(|field| field.bounds.contains(point))
                    .last()
                    .cloned(),
                None => named.flatten().flatten().filter(|element| element.editable),
            },
        };
        let mut is_password = field.as_ref().map(|field| field.password);
        // An iPhone's tree does not say where the focus is.
        if target.is_none() && field.is_none() && self.env.facts.platform == Platform::Ios {
            is_password =
                unless_step_fails(self.env.device.is_in_password().await.map_err(Fault::from))?
                    .flatten();
            let alike: Vec<&Element> = fields()
                .filter(|field| Some(field.password) == is_password)
                .collect();
            field = if let [only] = alike[..] {
                Some(only.clone())
            } else {
                None
            };
        }
        Ok(Typing {
            tree,
            field,
            is_password,
            is_out_of_sight,
            has_missed,
        })
    }

    /// Whether the answer to a question may end up in a password field.
    pub async fn may_be_password(
        &mut self,
        planned: &Planned,
        question: &str,
        into: Option<&str>,
    ) -> bool {
        let is_typed = |key: &str| {
            self.request.all_steps().any(|step| {
                matches!(&step.action, Action::InputText { text, .. }
                    if template::placeholders(text).contains(&Placeholder::Output(key)))
            })
        };
        let is_models = matches!(planned.author, Author::Model | Author::Replay);
        if asks_for_password(question, into) || into.is_some_and(is_typed) {
            return into.is_some() || is_models;
        }
        is_models
            && self
                .observer
                .observe()
                .await
                .is_ok_and(|seen| seen.tree.is_ok_and(|it| has_password(&it)))
    }

    pub fn withhold_answer(&mut self, question: &str, key: Option<String>, text: String) {
        let is_password = asks_for_password(question, key.as_deref());
        let answer = Answer { key, text };
        self.needs_model("a person gave an answer that may be a password");
        if is_password {
            self.env
                .device
                .privacy
                .conceal_password(&Secret(answer.text.clone()), false);
            self.passwords.released.push(answer.hidden());
        } else if answer.text.trim().is_empty() {
            self.passwords.released.push(answer);
        } else {
            self.passwords.withheld.push(answer);
        }
    }

    /// Gives a result the answers that this step has shown to be passwords or not. At the end, the rest were none.
    pub fn release_answers(&mut self, action: &Action, result: &mut StepResult) {
        if matches!(action, Action::Done { .. }) {
            self.passwords.released.append(&mut self.passwords.withheld);
        }
        for Answer { key, text } in self.passwords.released.drain(..) {
            match key {
                Some(key) => drop(result.output.entry(key).or_insert(text.into())),
                None => result
                    .notes
                    .push(format!("a person's answer was {}", quoted(&text))),
            }
        }
    }
}

fn asks_for_password(question: &str, key: Option<&str>) -> bool {
    names_password(question) || key.is_some_and(names_password)
}

fn has_password(tree: &Tree) -> bool {
    tree.visible().any(|element| element.password)
}

fn unless_step_fails<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::Step(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// The parts of a text that are passwords, each with its place among the parts, and whether any part may be one.
///
/// A tab or a line break may move the focus, most likely to the next field.
fn passwords_in<'a>(
    text: &'a str,
    target: Option<&Target>,
    typing: &Typing,
) -> (Vec<(usize, &'a str)>, bool) {
    let Typing {
        tree,
        field,
        is_password,
        ..
    } = typing;
    let words = target
        .into_iter()
        .flat_map(|target| [&target.text, &target.id, &target.describe])
        .flatten();
    let is_named = words
        .chain(field.iter().map(|field| &field.text))
        .any(|words| names_password(words));
    let is_later = |other: &&Element| {
        other.editable
            && field
                .as_ref()
                .is_some_and(|field| other.number > field.number)
    };
    let later = tree
        .iter()
        .flat_map(|tree| tree.visible())
        .filter(is_later)
        .map(|field| field.password);
    let takes_password = [is_password.unwrap_or(is_named)].into_iter().chain(later);

    let parts = || {
        text.split(['\t', '\n'])
            .map(|part| part.trim_end_matches('\r'))
            .enumerate()
    };
    let certain = parts()
        .zip(takes_password)
        .filter(|((_, part), takes)| *takes && !part.is_empty());
    let passwords: Vec<_> = certain.map(|(part, _)| part).collect();
    let is_unsure =
        |(index, part): (usize, &str)| !part.is_empty() && (index > 0 || is_password.is_none());
    let may_be = is_named || (tree.as_deref().is_some_and(has_password) && parts().any(is_unsure));
    let is_hidden = may_be || !passwords.is_empty();
    (passwords, is_hidden)
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::Size;
    use tapfleet_screen::Node;

    use super::*;

    #[test]
    fn a_text_is_hidden_if_a_part_of_it_may_reach_a_password_field() {
        let size = Size {
            width: 9,
            height: 9,
        };
        let node = |password: bool| Node {
            element: Element {
                editable: true,
                password,
                bounds: size.into(),
                ..Element::default()
            },
            children: vec![],
        };
        let tree = Arc::new(Tree::new(vec![node(false), node(true)], size));
        let into = |number: u32, text: &'static str, target: &str| {
            let field = tree.get(number).cloned();
            let is_password = field.as_ref().map(|field| field.password);
            let typing = Typing {
                tree: Some(tree.clone()),
                field,
                is_password,
                ..Typing::default()
            };
            passwords_in(text, Some(&Target::text(target)), &typing)
        };
        assert_eq!(into(0, "ann\n", "User"), (vec![], false));
        assert_eq!(into(1, "s3cret\n", "Key"), (vec![(0, "s3cret")], true));
        assert_eq!(into(0, "ann\ts3cret", "User"), (vec![(1, "s3cret")], true));
        assert_eq!(into(9, "ann", "User"), (vec![], true), "no field is known");
        assert_eq!(
            into(9, "s3cret", "Passwort"),
            (vec![(0, "s3cret")], true),
            "its target was missed"
        );
    }
}
