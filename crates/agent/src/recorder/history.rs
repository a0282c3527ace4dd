//! What the screens of a run have shown, from which its final check is told what is new.

use std::{collections::HashSet, sync::Arc};

use tapfleet_protocol::Target;
use tapfleet_screen::{Frame, Observation, Tree};

use super::{
    ending::{self, Appearance},
    naming::{Naming, holds_variable},
};
use crate::screen_change::{has_gained, has_lost, most_alike};

#[derive(Default)]
pub struct History {
    /// Everything that showed before some input.
    seen: HashSet<Appearance>,
    /// The same, by the input before which each was first seen.
    arrivals: Vec<Vec<Appearance>>,
    trees: Vec<Arc<Tree>>,
    before_last_input: Option<Arc<Frame>>,
}

impl History {
    /// `is_replayed` says whether a replay will send that input too, and so compare its result with this screen.
    pub fn before_input(&mut self, screen: &Observation, is_replayed: bool) {
        let shown = screen
            .tree
            .iter()
            .flat_map(|tree| tree.visible().map(ending::appearance));
        self.arrivals
            .push(shown.filter(|it| self.seen.insert(it.clone())).collect());
        self.trees
            .extend(screen.tree.clone().ok().filter(|_| is_replayed));
        self.before_last_input = screen.picture();
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.seen.iter().map(|(_, text, _)| text.as_str())
    }

    /// A caller may end on steps that leave nothing, such as a look into a menu. What came before those counts then.
    pub fn new_signs(
        &self,
        naming: &Naming<'_>,
        outputs: &[&str],
        is_callers: bool,
    ) -> Vec<Target> {
        let mut earlier = self.seen.clone();
        let mut later = self.arrivals.iter().skip(1).filter(|_| is_callers);
        loop {
            let signs = ending::signs(naming, &earlier, outputs);
            let Some(arrived) = later.next_back().filter(|_| signs.is_empty()) else {
                return signs;
            };
            for appearance in arrived {
                earlier.remove(appearance);
            }
        }
    }

    /// Whether a replay would take these signs for its own doing.
    pub fn are_gains(&self, naming: &Naming<'_>, signs: &[Target]) -> bool {
        let filled_in: Vec<Target> = signs
            .iter()
            .map(|it| naming.templates.filled_in(it))
            .collect();
        !signs.is_empty() && has_gained(&filled_in, naming.tree, &self.earlier())
    }

    /// What the run took away: a row that holds a variable, or else a control that it `pressed`. A toast goes by itself.
    pub fn lost_signs(&self, naming: &Naming<'_>, pressed: &[&str]) -> Vec<Target> {
        let (now, earlier) = (naming.tree, self.earlier());
        let Some(&tree) = most_alike(now, &earlier, |_| true).first() else {
            return Vec::new();
        };
        let worded = tree.visible().filter(|it| !it.content().trim().is_empty());
        let mut signs: Vec<Target> = worded.map(|element| naming.sign(element)).collect();
        signs.retain(|sign| {
            holds_variable(sign) || sign.text.as_deref().is_some_and(|it| pressed.contains(&it))
        });
        signs.retain(|sign| has_lost(&naming.templates.filled_in(sign), now, &earlier));
        if signs.iter().any(holds_variable) {
            signs.retain(holds_variable);
        }
        signs.dedup();
        signs
    }

    fn earlier(&self) -> Vec<&Tree> {
        self.trees.iter().map(Arc::as_ref).collect()
    }

    /// For a screen without elements.
    pub fn changed_patch(&self, last: &Observation) -> Option<Target> {
        ending::changed_patch(self.before_last_input.as_ref()?, &*last.picture()?)
    }
}
