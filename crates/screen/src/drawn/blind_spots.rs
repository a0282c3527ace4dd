//! Where a tree does not say what the screen shows, so that only the pixels can.
//!
//! The rest is never read. A text that a tree leaves out there is behind a dialog, and must not be pressed.

use tapfleet_protocol::{Element, Point, Size};

use crate::{Cover, CoverKind, Tree};

/// What an application draws into by itself.
const SURFACES: [&str; 7] = [
    "canvas",
    "drawingarea",
    "embedded",
    "video",
    "image",
    "document",
    "window",
];
/// Anything narrower is an icon.
const LEAST_WIDTH: u32 = 64;
/// The name of something larger than this share of the screen is a title, and not all that it says.
const TITLED: u64 = 20;

#[doc(hidden)]
impl Tree {
    pub fn has_blind_spots(&self, screen: Size) -> bool {
        self.unusable().is_some()
            || self.visible().any(|it| self.is_surface(it, screen))
            || self
                .windows()
                .any(|window| self.lacks(window, window.bounds.center()))
    }

    pub fn is_blind_at(&self, point: Point, screen: Size) -> bool {
        let is_there = |it: &&Element| it.bounds.contains(point) && !self.is_covered_at(it, point);
        let there: Vec<&Element> = self.visible().filter(is_there).collect();
        let is_on_keyboard = self.keyboard().is_some_and(|it| it.bounds.contains(point));
        if is_on_keyboard || there.iter().any(|it| speaks(it, screen)) {
            return false;
        }
        match (there.last(), self.unusable()) {
            (Some(_), Some(_)) => true,
            (Some(innermost), None) => self.is_surface(innermost, screen),
            (None, Some(_)) => !self.layers.is_phones || self.visible().next().is_none(),
            (None, None) => {
                let top = self.windows().filter(|it| it.bounds.contains(point)).last();
                top.is_some_and(|window| self.lacks(window, point))
            }
        }
    }

    fn is_surface(&self, element: &Element, screen: Size) -> bool {
        // In a page, an empty group is a backdrop or a spacer.
        let is_plain_view = || element.role == "group" && !self.is_in_page(element);
        element.bounds.width >= LEAST_WIDTH
            && (SURFACES.contains(&element.role.as_str()) || is_plain_view())
            && !speaks(element, screen)
            && self.within(element).nth(1).is_none()
    }

    /// A desktop's, from the bottom up. A second cover of the same name is what that window blocks.
    fn windows(&self) -> impl Iterator<Item = &Cover> {
        let named = self.layers.covers.chunk_by(|a, b| a.0.name == b.0.name);
        named
            .map(|covers| &covers[0].0)
            .filter(|cover| cover.kind == CoverKind::Window && !self.layers.is_phones)
    }

    /// Whether the window has no elements of its own. `point` is in it.
    fn lacks(&self, window: &Cover, point: Point) -> bool {
        let is_own = |it: &Element| {
            (it.bounds.contains(point) || it.bounds.contains(window.bounds.center()))
                && self.layers.covers.iter().all(|(cover, under)| {
                    cover != window || under.binary_search(&it.number).is_err()
                })
        };
        !self.visible().any(is_own)
    }
}

/// Whether the tree gives the words that show in this element.
fn speaks(element: &Element, screen: Size) -> bool {
    let has_words =
        !(element.text.is_empty() && element.value.is_empty() && element.description.is_empty());
    let is_large =
        element.bounds.area() * TITLED >= u64::from(screen.width) * u64::from(screen.height);
    let is_titled =
        element.role == "canvas" || (is_large && !matches!(&*element.role, "text" | "button"));
    element.editable || (has_words && !is_titled)
}
