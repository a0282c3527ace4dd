//! What the screens of a run have shown, from which its final check is told what is new.

use std::{collections::HashSet, sync::Arc};

use tapfleet_protocol::Target;
use tapfleet_screen::{Frame, Observation};

use super::{
    ending::{self, Appearance},
    naming::Naming,
};

#[derive(Default)]
pub struct History {
    /// Everything that showed before some input.
    seen: HashSet<Appearance>,
    /// The same, by the input before which each was first seen.
    arrivals: Vec<Vec<Appearance>>,
    before_last_input: Option<Arc<Frame>>,
}

impl History {
    pub fn before_input(&mut self, screen: &Observation) {
        let shown = screen
            .tree
            .iter()
            .flat_map(|tree| tree.visible().map(ending::appearance));
        self.arrivals
            .push(shown.filter(|it| self.seen.insert(it.clone())).collect());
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

    /// For a screen without elements.
    pub fn changed_patch(&self, last: &Observation) -> Option<Target> {
        ending::changed_patch(self.before_last_input.as_ref()?, &*last.picture()?)
    }
}
