//! Keeps what goes into a password field out of the journal, whoever wrote the step or gave the answer.

use std::time::Duration;

use tapfleet_protocol::{
    Action, Element, Secret, StepResult, Target, quoted,
    template::{self, Placeholder, TYPED_PASSWORD},
};
use tapfleet_screen::{Secrets, Tree};

use crate::{
    context::Context,
    fault::Fault,
    planned::{Author, Planned},
    recorder::Event,
    resolve::Typing,
    words::names_password,
};

const NOT_A_VALUE: &str =
    "that text only stands for a hidden value: type the value, or a secret of the task";

#[derive(Default)]
pub struct Passwords {
    /// What the steps just before have put into a password field, since a person types in pieces.
    so_far: String,
    /// What was tapped last. On a screen without a tree, only this says where keys go.
    tapped: Option<Target>,
    /// Answers that may yet turn out to be passwords.
    withheld: Vec<Answer>,
    /// No longer withheld, and due in the next result.
    released: Vec<Answer>,
}

struct Answer {
    /// The key of the output that it is for.
    key: Option<String>,
    text: String,
}

impl Passwords {
    /// Takes the text out of a step that types a password, or may. Gives how long it may still wait for its target.
    pub async fn hide(
        &mut self,
        cx: &mut Context<'_>,
        planned: &mut Planned,
        patience: Duration,
    ) -> Result<Duration, Fault> {
        let mut so_far = std::mem::take(&mut self.so_far);
        let (text, target) = match &planned.step.action {
            Action::InputText {
                text,
                target,
                clear,
            } if planned.typed.is_none() && !text.is_empty() => {
                if target.is_some() || *clear {
                    so_far.clear();
                }
                (text.clone(), target.clone())
            }
            Action::Set { target, value } if planned.typed.is_none() && !value.is_empty() => {
                so_far.clear();
                (value.clone(), Some(target.clone()))
            }
            Action::PressKey { keys, times } if *keys == ["backspace"] => {
                for _ in 0..times.unwrap_or(1) {
                    so_far.pop();
                }
                self.so_far = so_far;
                return Ok(patience);
            }
            Action::Tap { target, .. } => {
                self.tapped = Some(target.clone());
                return Ok(patience);
            }
            _ => return Ok(patience),
        };
        if stands_for_hidden_value(cx, planned, &text) {
            planned.flaw = Some(Fault::step(NOT_A_VALUE));
            return Ok(patience);
        }

        let earlier = cx.screen.last_tree();
        let mut typing = Typing::of(cx, planned, patience).await?;
        typing.tree = typing.tree.or(earlier);
        // "Show password" is a checkbox.
        let is_set = matches!(planned.step.action, Action::Set { .. });
        // Its line breaks and tabs stay in its own field.
        let is_document = text.contains(['\n', '\t']) && typing.is_password == Some(false);
        if is_set && (is_document || (typing.field.is_none() && !typing.has_missed)) {
            return Ok(patience);
        }
        if target.is_some() {
            self.tapped = target.clone();
        }
        let named = target
            .as_ref()
            .or(self.tapped.as_ref().filter(|_| typing.tree.is_none()));
        let (passwords, is_hidden) = passwords_in(&text, named, &typing);
        if typing.is_out_of_sight && passwords.is_empty() {
            return Ok(patience);
        }

        for (index, password) in passwords {
            let goes_on = index == 0 && !so_far.is_empty();
            let whole = if goes_on {
                so_far.clone() + password
            } else {
                password.to_owned()
            };
            cx.env
                .device
                .privacy
                .conceal_password(&Secret(whole.clone()), goes_on);
            if password == text {
                self.so_far = whole;
            }
            if planned.action_id().is_none() {
                cx.reporter.remove_from_request(Secret(password.to_owned()));
            }
        }

        if is_hidden || !typing.has_missed {
            let typed = self
                .withheld
                .extract_if(.., |answer| text.contains(answer.text.trim()));
            self.released
                .extend(typed.map(|answer| if is_hidden { answer.hidden() } else { answer }));
            cx.reporter.withhold(self.withheld_values());
        }
        let is_withheld = self
            .withheld
            .iter()
            .any(|answer| text.contains(answer.text.trim()));
        if let (true, Some((_, text))) =
            (is_hidden || is_withheld, planned.step.action.template_mut())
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

    pub fn withhold_answer(
        &mut self,
        cx: &mut Context<'_>,
        question: &str,
        key: Option<String>,
        text: String,
    ) {
        cx.tell_recorder(Event::NeedsModel(
            "a person gave an answer that may be a password",
        ));
        let is_password = asks_for_password(question, key.as_deref());
        let answer = Answer { key, text };
        if is_password {
            cx.env
                .device
                .privacy
                .conceal_password(&Secret(answer.text.clone()), false);
            self.released.push(answer.hidden());
        } else if answer.text.trim().is_empty() {
            self.released.push(answer);
        } else {
            self.withheld.push(answer);
            cx.reporter.withhold(self.withheld_values());
        }
    }

    /// Gives a result the answers that this step has shown to be passwords or not. At the end, the rest were none.
    pub fn release_answers(&mut self, cx: &Context<'_>, action: &Action, result: &mut StepResult) {
        if matches!(action, Action::Done { .. }) {
            self.released.append(&mut self.withheld);
            cx.reporter.withhold(Secrets::default());
        }
        for Answer { key, text } in self.released.drain(..) {
            match key {
                Some(key) => {
                    result.output.entry(key).or_insert(text.into());
                }
                None => result
                    .notes
                    .push(format!("a person's answer was {}", quoted(&text))),
            }
        }
    }

    fn withheld_values(&self) -> Secrets {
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
}

impl Answer {
    fn hidden(self) -> Self {
        Self {
            text: TYPED_PASSWORD.to_owned(),
            ..self
        }
    }
}

/// Whether the answer to a question may end up in a password field.
pub async fn may_be_password(
    cx: &mut Context<'_>,
    planned: &Planned,
    question: &str,
    into: Option<&str>,
) -> bool {
    let is_typed = |key: &str| {
        cx.request().all_steps().any(|step| {
            let entry = step.action.entry();
            entry.is_some_and(|(text, _)| {
                template::placeholders(text).contains(&Placeholder::Output(key))
            })
        })
    };
    let is_models = matches!(planned.author, Author::Model | Author::Replay);
    if asks_for_password(question, into) || into.is_some_and(is_typed) {
        return into.is_some() || is_models;
    }
    is_models
        && cx
            .screen
            .observe()
            .await
            .is_ok_and(|seen| seen.tree.is_ok_and(|it| has_password(&it)))
}

/// A model, or a script by way of a `read`, may copy what stands in a hidden value's place.
fn stands_for_hidden_value(cx: &Context<'_>, planned: &Planned, text: &str) -> bool {
    let was_read = || {
        cx.values
            .output()
            .values()
            .any(|value| value.to_string().contains(Secret::MARK))
    };
    let is_models = planned.author == Author::Model;
    (is_models && text.contains(TYPED_PASSWORD))
        || (text.contains(Secret::MARK) && (is_models || was_read()))
}

fn asks_for_password(question: &str, key: Option<&str>) -> bool {
    names_password(question) || key.is_some_and(names_password)
}

fn has_password(tree: &Tree) -> bool {
    tree.visible().any(|element| element.password)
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
    use std::sync::Arc;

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
