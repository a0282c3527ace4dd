//! Keeps the way that each checked goal of a run has taken, app by app. Nothing here does I/O.

mod blanks;
#[cfg(test)]
mod tests;
mod wording;

use tapfleet_protocol::{
    Action, ActionClass, EventBody, PartOutcome, Step, Verdict, worker::Lesson,
};
use tapfleet_screen::Observation;

pub use self::blanks::Blanks;
use self::wording::Wording;
use crate::planned::{Author, Planned};

#[derive(Default)]
pub struct Lessons {
    current: Option<Trail>,
    met: Vec<Trail>,
    /// What the steps have entered, wrong turns and those outside a goal included.
    entered: Vec<String>,
}

#[derive(Default)]
struct Trail {
    goal: String,
    steps: Vec<Taken>,
    /// Absent until the next look, once a step has opened an app or a link.
    app: Option<String>,
    /// How many steps came before that one's successor.
    placed: usize,
    /// A check has found evidence for all of the goal, and no step has been taken since.
    is_checked: bool,
    /// The number of the `done` that followed the check.
    done: Option<u32>,
}

struct Taken {
    number: u32,
    step: Step,
    app: Option<String>,
    /// The fingerprint of the screen that it was taken on.
    screen: Option<u64>,
    has_succeeded: bool,
    verdict: Option<Verdict>,
}

impl Lessons {
    /// A goal that was begun before and not met leaves nothing.
    pub fn begin(&mut self, goal: &str) {
        self.current = Some(Trail {
            goal: goal.to_owned(),
            ..Trail::default()
        });
    }

    /// This app is in front. It is also the one of the steps since an app was last opened.
    pub fn enter(&mut self, app: Option<String>) {
        let Some(trail) = &mut self.current else {
            return;
        };
        for taken in &mut trail.steps[trail.placed..] {
            taken.app = taken.app.take().or(app.clone());
        }
        (trail.app, trail.placed) = (app, trail.steps.len());
    }

    pub fn intend(&mut self, number: u32, planned: &Planned, seen: Option<&Observation>) {
        let mut step = planned.step.clone();
        let entry = match &step.action {
            Action::OpenUrl { url: text, .. }
            | Action::SetClipboard { text }
            | Action::SetLocation { location: text } => Some(text.clone()),
            other => other.entry().map(|(text, _)| text.to_owned()),
        };
        let typed = planned.typed.as_ref().map(|secret| secret.0.clone());
        let entered = entry.into_iter().chain(typed);
        self.entered
            .extend(entered.filter(|text| !wording::is_switch(text)));

        let Some(trail) = &mut self.current else {
            return;
        };
        let is_done = matches!(step.action, Action::Done { success: true, .. });
        trail.done = (std::mem::take(&mut trail.is_checked) && is_done).then_some(number);
        // The agent takes its own steps again wherever they are needed.
        let is_part = step.action.is_input() || matches!(step.action, Action::Read { .. });
        if !is_part || planned.author == Author::Rule {
            return;
        }

        let shown = seen.and_then(|seen| seen.tree.as_deref().ok());
        wording::name_targets(&mut step.action, planned.numbered.as_deref(), shown);
        let leaves_app = matches!(
            step.action,
            Action::LaunchApp { .. } | Action::OpenUrl { .. }
        );
        trail.steps.push(Taken {
            number,
            step,
            app: trail.app.clone(),
            screen: seen.map(Observation::exact_fingerprint),
            has_succeeded: false,
            verdict: None,
        });
        if leaves_app {
            (trail.app, trail.placed) = (None, trail.steps.len());
        }
    }

    pub fn read(&mut self, event: &EventBody) {
        let Some(trail) = &mut self.current else {
            return;
        };
        match event {
            EventBody::Checked { parts } => {
                trail.is_checked =
                    !parts.is_empty() && parts.iter().all(|it| it.outcome == PartOutcome::Met);
            }
            EventBody::Result(result) if result.error.is_some() => {}
            EventBody::Result(result) if trail.done == Some(result.step) => {
                self.met.extend(self.current.take());
            }
            EventBody::Result(result) => trail.judge(result.step, result.verdict),
            EventBody::Judged { step, verdict } => trail.judge(*step, Some(*verdict)),
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.met.is_empty()
    }

    /// It comes last, since a later step may show an earlier text to be a value or a password.
    pub fn finish(self, mut blanks: Blanks, redact: &dyn Fn(&str) -> String) -> Vec<Lesson> {
        self.entered.iter().for_each(|text| blanks.add(text));
        let wording = Wording {
            blanks: &blanks,
            redact,
        };
        let all = self.met.iter().flat_map(|trail| trail.lessons(&wording));
        all.filter(Lesson::fits).take(Lesson::MOST).collect()
    }
}

impl Trail {
    fn judge(&mut self, number: u32, verdict: Option<Verdict>) {
        if let Some(taken) = self.steps.iter_mut().rfind(|it| it.number == number) {
            (taken.has_succeeded, taken.verdict) = (true, verdict);
        }
    }

    /// Without what failed or did nothing, and without a wrong turn and the way back from it.
    fn direct_way(&self) -> Vec<&Taken> {
        let (mut way, mut rest) = (Vec::new(), &self.steps[..]);
        while let [taken, later @ ..] = rest {
            rest = later;
            match taken.verdict {
                _ if !taken.has_succeeded => {}
                Some(Verdict::WrongTurn) => {
                    let is_back = |it: &Taken| it.screen.is_some() && it.screen == taken.screen;
                    rest = &later[later.iter().position(is_back).unwrap_or(0)..];
                }
                // A last button, such as Save, may do its work without a sign.
                Some(Verdict::NoEffect) if !later.is_empty() => {}
                _ => way.push(taken),
            }
        }
        way
    }

    fn lessons(&self, wording: &Wording<'_>) -> Vec<Lesson> {
        let mut by_app: Vec<(&String, Vec<&Step>)> = Vec::new();
        for taken in self.direct_way() {
            let Some(app) = &taken.app else { continue };
            match by_app.iter_mut().find(|(known, _)| *known == app) {
                Some((_, steps)) => steps.push(&taken.step),
                None => by_app.push((app, vec![&taken.step])),
            }
        }

        // To have left an app says nothing about it.
        let is_inside = |step: &&Step| {
            step.action.facts().class != ActionClass::App && step.action != Action::key("home")
        };
        by_app.retain(|(_, steps)| steps.iter().any(is_inside));
        let lesson = |(app, steps): (&String, Vec<&Step>)| Lesson {
            app: app.clone(),
            goal: wording.goal(&self.goal),
            steps: wording.steps(&steps),
        };
        by_app.into_iter().map(lesson).collect()
    }
}
