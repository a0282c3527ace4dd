//! Checks that the tap before typing has put the focus where the step said.

use std::{sync::Arc, time::Duration};

use tapfleet_protocol::Element;
use tapfleet_screen::Tree;

use crate::{fault::Fault, observer::Observer};

/// How long a tree may take to show the focus that a tap gave.
const PATIENCE: Duration = Duration::from_secs(1);
/// The space bar presses these.
const PRESSED_ROLES: [&str; 5] = ["button", "checkbox", "link", "radio", "switch"];

/// What a step is to type into, and the tree that it was found in.
#[derive(Clone)]
pub struct Focus {
    pub element: Element,
    pub tree: Arc<Tree>,
}

impl Focus {
    /// Fails only if the tree shows that keys would go elsewhere, since not every toolkit marks its focus.
    pub async fn check(&self, screen: &mut Observer<'_>) -> Result<(), Fault> {
        let is_settled = |now: &Tree| match (now.focus(), self.misdirection(now)) {
            (Some(focus), None) if focus.editable || !self.element.editable => Ok(()),
            _ => Err(Fault::step("the focus has not come")),
        };
        screen.distrust();
        match screen.watch(PATIENCE, is_settled).await {
            Err(Fault::Step(_)) => {}
            settled => return settled,
        }

        let misdirection = screen.last_tree().and_then(|now| self.misdirection(&now));
        misdirection.map_or(Ok(()), |why| Err(Fault::step(why)))
    }

    /// A tap may well open a new field, as a search box does. It may not lead to one that was there all along.
    fn misdirection(&self, now: &Tree) -> Option<String> {
        let (own, focus) = (&self.element, now.focus());
        if !own.editable {
            let control = self
                .tree
                .control(own)
                .filter(|control| PRESSED_ROLES.contains(&control.role.as_str()))?;
            let has_field = focus.is_some_and(|focus| focus.editable);
            return (!has_field).then(|| format!("{control} is no field, so nothing was typed"));
        }
        let focus = focus.filter(|focus| focus.editable)?;
        let is_same = |other: &Element| {
            (&other.id, &other.text, other.bounds) == (&focus.id, &focus.text, focus.bounds)
        };
        let is_another =
            |other: &Element| !self.tree.holds(own, other) && !self.tree.holds(other, own);
        let was_there = self
            .tree
            .visible()
            .any(|other| other.editable && is_same(other) && is_another(other));
        let has_moved_there = (&own.id, &own.text) == (&focus.id, &focus.text);
        ((was_there && !has_moved_there) || (own.password && !focus.password))
            .then(|| format!("the focus went to {focus} and not to {own}, so nothing was typed"))
    }
}
