//! What one review has found of several actions in a model's reply, and how long that holds.

use std::collections::HashSet;

use tapfleet_screen::{Tree, is_field};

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
        /// What the reviewer saw on the screen.
        words: HashSet<String>,
    },
}

impl Clearance {
    pub fn given(tree: &Tree, left_after: usize) -> Self {
        Self::Given {
            left_after,
            words: words(tree).map(str::to_owned).collect(),
        }
    }

    /// Whether it covers the action that has `left` after it. A warning or a price that has come since was not reviewed.
    pub fn covers(&self, left: usize, tree: &Tree) -> bool {
        matches!(
            self,
            Self::Given { left_after, words: known }
                if left >= *left_after && words(tree).all(|text| known.contains(text))
        )
    }
}

/// What is inside a field is its value, which the actions themselves enter.
fn words(tree: &Tree) -> impl Iterator<Item = &str> {
    tree.visible()
        .filter(|element| !element.editable && !tree.ancestors(element).any(is_field))
        .flat_map(|element| [element.text.as_str(), &element.description])
}
