//! How far it is to a target depends on the screen, so the scrolls that brought one into view become a scroll to it.

use std::{collections::HashSet, sync::Arc};

use tapfleet_protocol::{Action, RecordedStep, Target};
use tapfleet_screen::{Observation, Purpose, Tree};

use super::{naming::holds_variable, templates::Templates};

#[derive(Default)]
pub struct Scrolls {
    /// The screen before the last run of scrolls.
    start: Option<Arc<Tree>>,
}

impl Scrolls {
    /// `next` is about to follow `steps`, and was taken on `screen`.
    pub fn fold(
        &mut self,
        steps: &mut Vec<(u32, RecordedStep)>,
        next: &Action,
        screen: &Observation,
        templates: &Templates,
    ) {
        let is_scroll = |action: &Action| matches!(action, Action::Scroll { .. });
        let count = steps
            .iter()
            .rev()
            .take_while(|(_, it)| is_scroll(&it.step.action))
            .count();
        let first = steps.len() - count;
        if count == 0 {
            self.start = screen.tree.clone().ok();
        }
        let mut targets = next.targets();
        let Some((_, target)) =
            targets.find(|(field, it)| *field == "target" && it.image.is_none())
        else {
            return;
        };

        let sought = Target {
            checked: None,
            point: None,
            ..target.clone()
        };
        // A replay's `scroll_to` stops at any label that has its words, unless it is told which one.
        if let Some((_, last)) = steps.last_mut()
            && let Action::ScrollTo { target: named, .. } = &mut last.step.action
            && named.text == target.text
        {
            *named = sought;
            return;
        }

        let ways: HashSet<String> = steps[first..]
            .iter()
            .map(|(_, it)| it.step.action.to_string())
            .collect();
        if ways.len() == 1
            && let Action::Scroll {
                direction, within, ..
            } = steps[first].1.step.action.clone()
            && !matches!(next, Action::ScrollTo { within: other, .. } if *other != within)
        {
            // A scroll before what showed already had a purpose of its own, such as to reach the end of some terms.
            let showed = self.start.as_ref().is_some_and(|tree| {
                let found = tree.find(&templates.filled_in(target), Purpose::Look);
                found.is_ok_and(|element| tree.is_in_full_view(element))
            });
            let mut search = steps[first].clone();
            search.1.step = Action::ScrollTo {
                target: sought,
                direction,
                amount: None,
                within,
            }
            .into();
            if !showed {
                steps.truncate(first);
            }
            // Another value may be further on.
            if !showed || holds_variable(target) {
                steps.push(search);
            }
        }
    }
}
