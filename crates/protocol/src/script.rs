//! A script is a tree: each step is an action, or a block with steps inside it.

use std::collections::BTreeSet;

use crate::{Step, Target, template};

#[doc(hidden)]
impl Step {
    /// Every step of a script, each block before the steps inside it.
    pub fn all_in(steps: &[Step]) -> impl Iterator<Item = &Step> {
        let mut pending: Vec<&Step> = steps.iter().rev().collect();
        std::iter::from_fn(move || {
            let step = pending.pop()?;
            pending.extend(step.action.children().iter().rev());
            Some(step)
        })
    }

    /// The names of the variables that it uses, without those of steps inside it.
    pub fn variables(&self) -> BTreeSet<String> {
        let mut action = self.action.clone();
        let mut names = action
            .template_mut()
            .map(|(_, text)| template::variables(text))
            .unwrap_or_default();

        let mut targets: Vec<&Target> = action.targets().map(|(_, target)| target).collect();
        while let Some(target) = targets.pop() {
            names.extend(
                target
                    .templates()
                    .flat_map(|(_, text)| template::variables(text)),
            );
            targets.extend(target.anchors().map(|(_, anchor)| anchor));
        }
        names
    }
}
