//! A script is a tree: each step is an action, or a block with steps inside it.

use std::collections::BTreeSet;

use crate::{
    Action, Step, Target,
    template::{self, Placeholder},
};

#[doc(hidden)]
impl Step {
    /// Every step of a script, each block before the steps inside it.
    pub fn all_in(steps: &[Step]) -> impl Iterator<Item = &Step> {
        let mut pending: Vec<&Step> = steps.iter().rev().collect();
        std::iter::from_fn(move || {
            let step = pending.pop()?;
            let inside = step.action.children().into_iter();
            pending.extend(inside.flat_map(|(_, steps)| steps).rev());
            Some(step)
        })
    }

    /// Changes every step of a script, each block before the steps inside it.
    pub fn try_each_mut<E>(
        steps: &mut [Step],
        change: &mut impl FnMut(&mut Step) -> Result<(), E>,
    ) -> Result<(), E> {
        for step in steps {
            change(step)?;
            for (_, inside) in step.action.children_mut() {
                Self::try_each_mut(inside, change)?;
            }
        }
        Ok(())
    }

    /// The names of the variables that it and the steps inside it need from outside.
    pub fn variables(&self) -> BTreeSet<String> {
        let inside = self.action.children().into_iter();
        let mut names: BTreeSet<String> = inside
            .flat_map(|(_, steps)| steps)
            .flat_map(Step::variables)
            .collect();
        match &self.action {
            Action::ForEach { name, .. } => drop(names.remove(Action::item_name(name))),
            Action::RunFlow { variables, .. } => names.retain(|it| !variables.contains_key(it)),
            _ => {}
        }
        names.extend(
            self.templates()
                .iter()
                .flat_map(|it| template::variables(it)),
        );
        names
    }

    /// Whether it is a block whose item or argument is in the name of a file that a step inside it needs.
    pub(crate) fn names_files_by_its_own(&self) -> bool {
        let is_own = |placeholder: Placeholder<'_>| match (&self.action, placeholder) {
            (Action::ForEach { .. }, Placeholder::Row(_)) => true,
            (Action::ForEach { name, .. }, Placeholder::Variable(it)) => {
                it == Action::item_name(name)
            }
            (Action::RunFlow { variables, .. }, Placeholder::Variable(it)) => {
                variables.contains_key(it)
            }
            _ => false,
        };
        let inside = self.action.children().into_iter();
        let files = inside
            .flat_map(|(_, steps)| Self::all_in(steps))
            .filter_map(|it| it.action.given_file());
        files.flat_map(template::placeholders).any(is_own)
    }

    /// Its own texts that may have placeholders.
    pub fn templates(&self) -> Vec<String> {
        let mut texts: Vec<String> = match &self.action {
            Action::RunFlow { variables, .. } => variables.values().cloned().collect(),
            action => {
                let mut action = action.without_children();
                let own = action.templates_mut().into_iter();
                own.map(|(_, text)| text.clone()).collect()
            }
        };

        let mut targets: Vec<&Target> = self.action.targets().map(|(_, it)| it).collect();
        while let Some(target) = targets.pop() {
            texts.extend(target.templates().map(|(_, text)| text.clone()));
            targets.extend(target.anchors().map(|(_, anchor)| anchor));
        }
        texts
    }
}

#[doc(hidden)]
impl Action {
    /// The variable that a `for_each` sets, given its `as`.
    pub fn item_name(given: &Option<String>) -> &str {
        given.as_deref().unwrap_or("item")
    }

    /// The key of the output that a `for_each` goes through, given its `in`.
    pub fn list_key(given: &str) -> Option<&str> {
        let bare = given.trim_start_matches("{{").trim_end_matches("}}").trim();
        bare.strip_prefix("output.")
            .filter(|key| template::is_name(key) && !["csv", "json", "xlsx"].contains(key))
    }

    /// A block as one step of a journal.
    #[must_use]
    pub fn without_children(&self) -> Self {
        let mut action = self.clone();
        for (_, steps) in action.children_mut() {
            steps.clear();
        }
        action
    }
}
