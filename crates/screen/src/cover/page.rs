//! Judges what a web page says is at a point.

use tapfleet_protocol::Element;

use super::element::cover_of;
use crate::{Cover, CoverKind, Tree};

/// How much taller than its control a widget is with its label, its frame and its ornaments, in pixels.
const TRIMMINGS: u32 = 64;

#[doc(hidden)]
impl Tree {
    pub fn is_in_page(&self, element: &Element) -> bool {
        self.ancestors(element)
            .any(|outer| outer.role == "document")
    }

    /// What is in the way of a press on `element` that would reach `hit`, an element of another look at this screen.
    pub fn intercepted(&self, element: &Element, hit: &Element) -> Option<Cover> {
        let is_hit = |other: &&Element| {
            (&other.role, &other.id, other.bounds) == (&hit.role, &hit.id, hit.bounds)
        };
        let Some(hit) = self
            .get(hit.number)
            .filter(is_hit)
            .or_else(|| self.visible().filter(is_hit).last())
        else {
            return Some(Cover {
                kind: CoverKind::Window,
                name: hit.to_string(),
                bounds: hit.bounds,
            });
        };
        if self.passes_on(hit, element) {
            return None;
        }
        // A page leaves what it has hidden from assistive tools out, and gives the container in its place.
        if self.holds(hit, element) {
            let name = "a layer that the page does not list".to_owned();
            return Some(Cover {
                kind: CoverKind::Fixed,
                name,
                bounds: element.bounds,
            });
        }
        let is_apart = |outer: &&Element| !self.holds(outer, element) && outer.bounds.area() > 0;
        let layer = self
            .ancestors(hit)
            .take_while(is_apart)
            .find(|outer| outer.role == "dialog");
        Some(layer.map_or_else(
            || cover_of(self, hit, CoverKind::Fixed),
            |it| cover_of(self, it, CoverKind::Window),
        ))
    }

    fn passes_on(&self, hit: &Element, element: &Element) -> bool {
        let is_button = |it: &&Element| {
            matches!(
                it.role.as_str(),
                "button" | "link" | "tab" | "menuitem" | "listitem"
            )
        };
        let button = self.lineage(element).find(is_button);
        let Some(common) = self.lineage(hit).find(|outer| self.holds(outer, element)) else {
            return false;
        };
        let is_one_widget = common.bounds.height <= element.bounds.height.saturating_add(TRIMMINGS);
        let is_around = common.number == hit.number;
        let mut apart = self
            .lineage(hit)
            .take_while(|it| it.number != common.number);
        match button {
            _ if self.holds(element, hit) => true,
            Some(button) if button.number == element.number => {
                is_around && hit.clickable && is_one_widget
            }
            Some(button) if self.holds(button, hit) && button.role != "listitem" => true,
            // A link that is stretched over a card is how the card's heading is pressed.
            _ if hit.role == "link"
                && !element.clickable
                && hit.bounds.area() * 2 >= common.bounds.area() =>
            {
                true
            }
            // A label, a drawn tick or a placeholder hands the click to its field.
            _ => is_one_widget && !apart.any(|it| is_button(&it)),
        }
    }
}
