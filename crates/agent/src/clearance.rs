//! What one review has found of several actions in a model's reply, and how long that holds.

use std::collections::HashSet;

use tapfleet_protocol::Action;
use tapfleet_screen::Tree;

/// It is made anew for each reply.
#[derive(Default)]
pub enum Clearance {
    #[default]
    NotAsked,
    /// The actions together are not harmless, so each is reviewed by itself.
    Refused,
    Given {
        /// How many actions follow the last one that it covers.
        left_after: usize,
        /// What the reviewer saw on the screen, and what the actions enter.
        words: HashSet<String>,
    },
}

impl Clearance {
    pub fn given<'a>(
        tree: &Tree,
        actions: impl Iterator<Item = &'a Action>,
        left_after: usize,
    ) -> Self {
        let entered = actions.filter_map(|action| Some(action.entry()?.0.to_owned()));
        Self::Given {
            left_after,
            words: words(tree).map(str::to_owned).chain(entered).collect(),
        }
    }

    /// Whether it covers the action that has `left` after it. A warning that has come since was not reviewed.
    pub fn covers(&self, left: usize, tree: &Tree) -> bool {
        matches!(
            self,
            Self::Given { left_after, words: known }
                if left >= *left_after && words(tree).all(|text| known.contains(text))
        )
    }
}

fn words(tree: &Tree) -> impl Iterator<Item = &str> {
    let labels = tree.visible().filter(|element| !element.editable);
    labels
        .map(|element| element.text.as_str())
        .filter(|text| text.contains(char::is_alphabetic))
}
