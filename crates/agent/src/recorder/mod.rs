//! Writes a run down as it goes, so that it can be replayed. Nothing here does I/O.

mod ending;
mod event;
mod history;
mod naming;
mod scrolls;
mod targets;
mod templates;

pub use event::{Event, Taken};
use serde_json::{Value, json};
use tapfleet_protocol::{
    Action, ActionClass, Check, Chord, Course, Key, Output, Point, QuestionKind, RecordedStep,
    Step, Target, Variables, Verdict, quoted, template,
};
use tapfleet_screen::{Effect, Observation, Purpose};

use self::{
    history::History, naming::Naming, scrolls::Scrolls, targets::touched, templates::Templates,
};
use crate::planned::Author;

const VARYING_LIST: &str = "it collects a list whose length may vary";
/// Typed text that is shorter is too likely to stand on some screen by chance.
const COPIED_CHARS: usize = 4;

type Steps = Vec<(u32, RecordedStep)>;

pub struct Recorder {
    /// Where the task's artifacts are.
    artifacts: String,
    /// With its placeholders. Absent for a manual task.
    goal: Option<String>,
    /// The value of each placeholder that the goal has.
    given: Variables,
    templates: Templates,
    /// Each with its number in the journal.
    steps: Steps,
    history: History,
    scrolls: Scrolls,
    waited_ms: u32,
    needs_model: Option<String>,
    /// False once a step that was taken could not be written down in any way.
    has_every_step: bool,
    idle_tap: Option<IdleTap>,
}

/// The last input, if that was a tap which has had no effect so far.
struct IdleTap {
    before: Observation,
    pressed: Option<Point>,
    /// What `steps` would be with it.
    with_tap: Result<Steps, String>,
}

impl Recorder {
    pub fn new(task: uuid::Uuid, goal: Option<String>, given: Variables) -> Self {
        let mut templates = Templates::default();
        for (name, value) in &given {
            templates.set(name.clone(), value);
        }
        Self {
            artifacts: format!("/v1/tasks/{task}/artifacts"),
            goal,
            given,
            templates,
            steps: Vec::new(),
            history: History::default(),
            scrolls: Scrolls::default(),
            waited_ms: 0,
            needs_model: None,
            has_every_step: true,
            idle_tap: None,
        }
    }

    pub fn read(&mut self, event: Event<'_>) {
        match event {
            Event::Taken(taken) => self.note(&taken),
            Event::LateEffect => self.keep_idle_tap(),
            Event::Undone(numbers) => self.steps.retain(|(number, _)| !numbers.contains(number)),
            Event::Replayed(recorded) => {
                self.idle_tap = None;
                self.steps.push((0, recorded.clone()));
            }
            Event::NeedsModel(why) => self.needs_model(why),
        }
    }

    fn note(&mut self, taken: &Taken<'_>) {
        let (action, is_own) = (
            &taken.planned.step.action,
            taken.planned.author != Author::Replay,
        );
        let is_idle_tap =
            matches!(action, Action::Tap { .. }) && taken.result.verdict == Some(Verdict::NoEffect);
        // Of the agent's own steps, only a scroll to see more leads anywhere.
        let is_detour = taken.planned.author == Author::Rule
            && !matches!(action, Action::Scroll { within: None, .. });
        self.look_for_late_effect(taken.before);
        if action.is_input() || matches!(action, Action::Read { .. } | Action::AskHuman { .. }) {
            self.idle_tap = None;
        }
        match (is_own && !is_detour, is_idle_tap) {
            (false, _) => {}
            // A button such as Save may do its work without a sign.
            (true, true) if !self.is_on_control(taken) && !targets::is_on_icon(taken) => {
                self.set_aside(taken)
            }
            (true, _) => {
                if let Err(why) = self.write_down(taken) {
                    self.needs_model(why);
                    self.write_down_as_sent(taken);
                }
            }
        }
        if action.is_input() {
            let is_replayed =
                self.idle_tap.is_none() && !matches!(action, Action::LaunchApp { .. });
            self.history.before_input(taken.before, is_replayed);
        }
        for (key, value) in taken
            .result
            .output
            .iter()
            .filter(|_| !matches!(action, Action::Done { .. }))
        {
            self.templates
                .set(format!("output.{key}"), value.as_str().unwrap_or_default());
        }
    }

    fn keep_idle_tap(&mut self) {
        match self.idle_tap.take().map(|tap| tap.with_tap) {
            Some(Ok(steps)) => self.steps = steps,
            Some(Err(why)) => self.needs_model(why),
            None => {}
        }
    }

    fn set_aside(&mut self, taken: &Taken<'_>) {
        let (steps, waited_ms, written) =
            (self.steps.clone(), self.waited_ms, self.write_down(taken));
        let with_tap = std::mem::replace(&mut self.steps, steps);
        let pressed = taken
            .result
            .gesture
            .as_ref()
            .and_then(|gesture| gesture.first_point());
        self.waited_ms = waited_ms;
        self.idle_tap = Some(IdleTap {
            before: taken.before.clone(),
            pressed,
            with_tap: written.map(|()| with_tap),
        });
    }

    fn look_for_late_effect(&mut self, now: &Observation) {
        if self
            .idle_tap
            .as_ref()
            .is_some_and(|tap| now.effect_since(&tap.before, tap.pressed) != Effect::None)
        {
            self.keep_idle_tap();
        }
    }

    fn is_on_control(&self, taken: &Taken<'_>) -> bool {
        taken.planned.step.action.targets().all(|(field, target)| {
            targets::durable(&self.templates, taken, field, target, Purpose::Input)
                .is_some_and(|it| it.image.is_none())
        })
    }

    /// A manual task's file is better for one point among its named targets than for having only points.
    fn write_down_as_sent(&mut self, taken: &Taken<'_>) {
        if self.goal.is_some() {
            return;
        }
        let mut step = taken.planned.step.clone();
        if let Some((_, text)) = step.action.template_mut() {
            *text = self.templates.typed(text);
        }
        let is_aimed = step.action.is_input() && !matches!(step.action, Action::ScrollTo { .. });
        let purpose = purpose_of(&step.action);
        for (field, target) in step.action.targets_mut() {
            let durable = targets::durable(&self.templates, taken, field, target, purpose);
            match (durable.filter(|_| is_aimed), touched(field, taken)) {
                (Some(named), _) => *target = named,
                _ if target.element.is_none() => *target = self.templates.target(target.clone()),
                (None, Some(Point { x, y })) => {
                    *target = Target {
                        x: Some(x),
                        y: Some(y),
                        ..Target::default()
                    }
                }
                (None, None) => self.has_every_step = false,
            }
        }
        let before = self.recognition(taken.before, taken.result.screenshots.before.clone());
        self.steps.push((
            taken.result.step,
            RecordedStep {
                step,
                before,
                concern: taken.concern,
            },
        ));
    }

    fn needs_model(&mut self, why: impl Into<String>) {
        self.needs_model.get_or_insert(why.into());
    }

    /// `end` is the final check of a recording that was healed, if that has passed.
    pub fn finish(
        mut self,
        last: &Observation,
        claimed: &Output,
        screenshot: Option<String>,
        end: Option<Check>,
    ) -> Course {
        self.look_for_late_effect(last);
        let read_before: Vec<String> = self.read_keys().collect();
        let outputs: Vec<&str> = claimed
            .values()
            .filter_map(Value::as_str)
            .filter(|text| !text.is_empty())
            .collect();
        for (key, value) in claimed.iter().filter(|(key, _)| !read_before.contains(key)) {
            match self.reading(last, key, value, &screenshot) {
                Ok(read) => self.steps.push((0, read)),
                Err(why) => self.needs_model(why),
            }
        }
        let end = end.unwrap_or_else(|| self.final_check(last, &outputs, screenshot));
        let pinned = self.steering_values();
        if let Some(name) = pinned.keys().find(|name| !template::is_name(name)) {
            self.needs_model(format!(
                "its steps do not show what became of {{{{{name}}}}}"
            ));
        }
        let steps = self.steps.into_iter().map(|(_, step)| step).collect();
        let has_every_step = self.has_every_step && self.goal.is_none();
        Course {
            steps,
            end,
            screen: last.frame.logical_size(),
            pinned,
            needs_model: self.needs_model,
            has_every_step,
        }
    }

    /// Those that no step holds, and those that cannot be told from another in the steps.
    fn steering_values(&self) -> Variables {
        let written = json!(
            self.steps
                .iter()
                .map(|(_, recorded)| &recorded.step.action)
                .collect::<Vec<_>>()
        )
        .to_string();
        let steers = |(name, value): &(String, String)| {
            !written.contains(&format!("{{{{{name}}}}}"))
                || self
                    .given
                    .iter()
                    .any(|(other, same)| other != name && same.eq_ignore_ascii_case(value))
        };
        self.given.clone().into_iter().filter(steers).collect()
    }

    fn write_down(&mut self, taken: &Taken<'_>) -> Result<(), String> {
        let mut step = Step {
            expected_outcome: None,
            optional: false,
            ..taken.planned.step.clone()
        };
        match &mut step.action {
            Action::Wait { duration_ms } => self.waited_ms += *duration_ms,
            Action::WaitFor { .. } => self.waited_ms += taken.result.timings.total_ms,
            Action::Assert { .. } | Action::Remember { .. } | Action::Done { .. } => {}
            Action::Read { all: true, .. } | Action::Read { append: true, .. } => {
                return Err(VARYING_LIST.to_owned());
            }
            Action::AskHuman { into: None, .. } if self.goal.is_some() => {
                return Err("a person's answer steered the model".to_owned());
            }
            _ => {
                self.make_durable(&mut step, taken)?;
                let before = self.check_before(&step.action, taken);
                self.scrolls
                    .fold(&mut self.steps, &step.action, taken.before, &self.templates);
                let concern = taken.concern;
                self.steps.push((
                    taken.result.step,
                    RecordedStep {
                        step,
                        before,
                        concern,
                    },
                ));
            }
        }
        Ok(())
    }

    fn make_durable(&self, step: &mut Step, taken: &Taken<'_>) -> Result<(), String> {
        let said = step.action.to_string();
        let purpose = purpose_of(&step.action);
        step.optional = taken.planned.concern == Some(QuestionKind::Popups);
        // The model's words would go stale with the variables.
        step.purpose = step
            .purpose
            .take()
            .filter(|purpose| self.templates.label(purpose) == *purpose);
        if let Action::AskHuman { secret, .. } = &mut step.action {
            *secret |= taken.result.output.is_empty();
        }
        if let Some((_, text)) = step.action.template_mut() {
            let password = taken
                .planned
                .typed
                .as_ref()
                .filter(|_| taken.planned.hides_password);
            let template = self
                .templates
                .typed(password.map_or(&*text, |password| &password.0));
            if password.is_some()
                && template::expand(&template, |_| Ok(String::new()))
                    .is_ok_and(|it| !it.trim().is_empty())
            {
                return Err("a password was typed, which must be given as a secret".to_owned());
            }
            if purpose == Purpose::Typing && self.is_copied(&template) {
                return Err(format!(
                    "it typed {}, which it had seen on a screen without reading it",
                    quoted(text)
                ));
            }
            *text = template;
        }
        let scrolls_to = matches!(step.action, Action::ScrollTo { .. });
        for (field, target) in step.action.targets_mut() {
            let durable = match &target.text {
                Some(text) if scrolls_to && field == "target" => Some(Target {
                    text: Some(self.templates.label(text)),
                    ..target.clone()
                }),
                None if scrolls_to && field == "target" => None,
                _ => targets::durable(&self.templates, taken, field, target, purpose),
            };
            *target = durable.ok_or_else(|| {
                format!("nothing tells the target of the step \"{said}\" from its neighbours")
            })?;
        }
        Ok(())
    }

    /// Text that is not in the goal, and that a screen showed, is data: it will be another next time.
    fn is_copied(&self, template: &str) -> bool {
        let is_plain = !template.contains("{{") && template.chars().count() >= COPIED_CHARS;
        is_plain
            && self
                .goal
                .as_ref()
                .is_some_and(|goal| !goal.contains(template))
            && self.history.texts().any(|text| text.contains(template))
    }

    fn check_before(&mut self, action: &Action, taken: &Taken<'_>) -> Check {
        let mut check = self.recognition(taken.before, taken.result.screenshots.before.clone());
        let is_home = matches!(action, Action::PressKey { keys, .. } if Chord::parse(keys).is_ok_and(|it| it.keys() == [Key::Home]));
        let is_anywhere = action.facts().class == ActionClass::App
            || matches!(action, Action::AskHuman { .. })
            || is_home;
        if is_anywhere {
            return Check {
                shows: Vec::new(),
                lacks: Vec::new(),
                ..check
            };
        }
        // Keys go to the focus, so that must be there too.
        if action.targets().next().is_none()
            && !matches!(action, Action::Scroll { .. })
            && let Some(tree) = taken.before.usable_tree()
        {
            check.shows.extend(tree.focus().and_then(|focus| {
                Naming {
                    tree,
                    templates: &self.templates,
                }
                .control(focus)
            }));
        }
        if check.shows.is_empty() && action.targets().next().is_none() {
            self.needs_model(format!(
                "nothing tells the screen before the step \"{action}\" from others"
            ));
        }
        check
    }

    fn recognition(&mut self, seen: &Observation, screenshot: Option<String>) -> Check {
        let mut check = Check {
            screenshot: screenshot.map(|name| format!("{}/{name}", self.artifacts)),
            ..Check::default()
        };
        check.waited_ms = std::mem::take(&mut self.waited_ms);
        if let Some(tree) = seen.usable_tree() {
            let naming = Naming {
                tree,
                templates: &self.templates,
            };
            check
                .shows
                .extend(naming.title().map(|title| naming.sign(title)));
            let dialog = Target {
                role: Some("dialog".to_owned()),
                ..Target::default()
            };
            check.lacks.extend(
                tree.find(&dialog, Purpose::Check)
                    .is_err()
                    .then_some(dialog),
            );
        }
        check
    }

    fn pressed_labels(&self) -> Vec<&str> {
        let targets = self
            .steps
            .iter()
            .flat_map(|(_, recorded)| recorded.step.action.targets());
        targets
            .filter_map(|(_, target)| target.text.as_deref())
            .collect()
    }

    fn read_keys(&self) -> impl Iterator<Item = String> {
        self.steps
            .iter()
            .filter_map(|(_, recorded)| match &recorded.step.action {
                Action::Read { into, .. }
                | Action::AskHuman {
                    into: Some(into), ..
                } => Some(into.clone()),
                _ => None,
            })
    }

    /// Output is never replayed, so what the model gave in its own words must stand on the last screen.
    fn reading(
        &mut self,
        last: &Observation,
        key: &str,
        value: &Value,
        screenshot: &Option<String>,
    ) -> Result<RecordedStep, String> {
        if value.is_array() {
            return Err(VARYING_LIST.to_owned());
        }
        let source = last.tree.as_deref().ok().zip(
            value
                .as_str()
                .filter(|text| !text.is_empty() && template::is_name(key)),
        );
        let source = source.and_then(|(tree, text)| {
            Naming {
                tree,
                templates: &self.templates,
            }
            .source(ending::showing(tree, text)?)
        });
        let target = source.ok_or_else(|| {
            format!(
                "its output {} is not the text of an element of the last screen",
                json!(key)
            )
        })?;
        let step = Action::Read {
            target,
            into: key.to_owned(),
            all: false,
            append: false,
        }
        .into();
        Ok(RecordedStep {
            step,
            before: self.recognition(last, screenshot.clone()),
            concern: None,
        })
    }

    fn final_check(
        &mut self,
        last: &Observation,
        outputs: &[&str],
        screenshot: Option<String>,
    ) -> Check {
        let mut check = self.recognition(last, screenshot);
        let (signs, has_result) = match last.usable_tree() {
            Some(tree) => {
                let naming = Naming {
                    tree,
                    templates: &self.templates,
                };
                let signs = (self.history).new_signs(&naming, outputs, self.goal.is_none());
                let has_gained = self.history.are_gains(&naming, &signs);
                let lost = match has_gained {
                    true => Vec::new(),
                    false => self.history.lost_signs(&naming, &self.pressed_labels()),
                };
                let has_result = has_gained || !lost.is_empty();
                check.lacks.extend(lost);
                (signs, has_result)
            }
            None => {
                let patch = self.history.changed_patch(last);
                (Vec::from_iter(patch.clone()), patch.is_some())
            }
        };
        let ends_in_reading = self
            .steps
            .last()
            .is_some_and(|(_, last)| matches!(last.step.action, Action::Read { .. }));
        let is_news = |output: &&str| self.history.texts().all(|text| text != *output);
        if !has_result
            && !(ends_in_reading
                && (self.history.texts().next().is_none() || outputs.iter().any(is_news)))
        {
            self.needs_model(match signs.is_empty() {
                true => "its last screen shows nothing new that a check could find",
                false => "its last steps leave nothing that a check could find",
            });
        }
        check.shows.retain(|title| !signs.contains(title));
        check.shows.extend(signs);
        check
    }
}

fn purpose_of(action: &Action) -> Purpose {
    match action {
        Action::Read { .. } => Purpose::Read,
        Action::InputText { .. } => Purpose::Typing,
        Action::Set { .. } => Purpose::Value,
        _ => Purpose::Input,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tapfleet_protocol::{Button, Element, Rect, Size, StepResult};
    use tapfleet_screen::{Frame, Node, Tree};

    use super::*;
    use crate::planned::Planned;

    #[test]
    fn a_tap_without_effect_counts_only_if_it_is_on_a_control_or_its_effect_comes_late() {
        let size = Size {
            width: 100,
            height: 100,
        };
        let bounds = Rect {
            x: 0,
            y: 0,
            width: 40,
            height: 20,
        };
        let element = Element {
            text: "Save".to_owned(),
            bounds,
            clickable: true,
            enabled: true,
            ..Element::default()
        };
        let screen = Observation {
            frame: Arc::new(Frame::from_bgrx(size, size, vec![255; 40_000]).unwrap()),
            tree: Ok(Arc::new(Tree::new(
                vec![Node {
                    element,
                    children: Vec::new(),
                }],
                size,
            ))),
            hidden: Some(Vec::new()),
        };
        let result = StepResult {
            step: 1,
            verdict: Some(Verdict::NoEffect),
            ..StepResult::default()
        };
        let blank = Target {
            x: Some(70),
            y: Some(70),
            ..Target::default()
        };
        // Nothing names the blank place, so a tap there that counts cannot be written down.
        for (target, is_late, expected) in [
            (Target::text("Save"), false, (1, false)),
            (blank.clone(), false, (0, false)),
            (blank, true, (0, true)),
        ] {
            let planned = Planned::on_screen(
                Action::Tap {
                    target,
                    button: Button::Left,
                }
                .into(),
                Author::Model,
                None,
            );
            let mut recorder = Recorder::new(
                uuid::Uuid::nil(),
                Some("Save it".to_owned()),
                Variables::default(),
            );
            recorder.note(&Taken {
                planned: &planned,
                before: &screen,
                result: &result,
                concern: None,
            });
            if is_late {
                recorder.keep_idle_tap();
            }
            assert_eq!(
                (recorder.steps.len(), recorder.needs_model.is_some()),
                expected
            );
        }
    }
}
