//! The text that a screen draws without telling its tree, as OCR has read it.
//!
//! An element's `text` has only the words that OCR is sure of, so nothing is found by a guess. The guesses count where
//! doubt must count: against saying that a text is absent, and for hiding a secret.

mod blind_spots;
mod doubt;
#[cfg(test)]
mod tests;

use tapfleet_protocol::{Element, Rect, Target};

use crate::{Tree, words::Pattern};

/// What OCR has found on a screen.
#[derive(Clone, Debug, Default)]
pub struct Drawn {
    /// In reading order.
    pub elements: Vec<Element>,
    /// Areas that may hold text, of which nothing could be read.
    pub illegible: Vec<Rect>,
}

impl Drawn {
    /// Stands for a word that OCR is not sure of.
    pub const DOUBT: &str = "\u{fffd}";

    /// Whether the element's text is kept in only because the picture is withheld.
    pub fn is_withheld(element: &Element) -> bool {
        let shown = element.without_secrets.as_deref();
        element.from_pixels && shown.is_some_and(|it| it.content().is_empty())
    }

    /// Whether pixels can answer to a target. They have no ids, states, cells or children.
    pub fn can_answer(target: &Target) -> bool {
        let states = [
            target.checked,
            target.enabled,
            target.selected,
            target.focused,
        ];
        target.id.is_none()
            && target.maestro.is_none()
            && target.contains.is_none()
            && states == [None; 4]
            && !target.is_cell()
            && !target.is_visual()
    }
}

#[doc(hidden)]
impl Tree {
    /// Adds OCR's elements after the platform's, which keep their numbers.
    #[must_use]
    pub fn with_drawn(mut self, drawn: Drawn) -> Self {
        self.append(drawn.elements);
        self.illegible = drawn.illegible;
        self
    }

    pub fn drawn(&self) -> impl Iterator<Item = &Element> {
        self.visible().filter(|element| element.from_pixels)
    }

    /// The field that takes what is typed at a drawn element: itself, or the one that it is the caption of.
    pub fn drawn_field<'a>(&'a self, element: &'a Element) -> Option<&'a Element> {
        if element.clickable {
            return Some(element);
        }
        let caption = element.bounds;
        let is_beside = |it: &&Element| {
            it.bounds.x >= caption.right()
                && (it.bounds.y..it.bounds.bottom()).contains(&caption.center().y)
        };
        let is_under = |it: &&Element| {
            let near = caption.bottom()..=caption.bottom() + 2 * caption.height as i32;
            near.contains(&it.bounds.y) && it.bounds.x.abs_diff(caption.x) <= caption.height
        };
        let worded = || {
            self.drawn()
                .filter(|it| it.clickable || !it.text.is_empty())
        };
        let beside = worded().filter(is_beside).min_by_key(|it| it.bounds.x);
        let under = worded().filter(is_under).min_by_key(|it| it.bounds.y);
        let mut fields = beside
            .into_iter()
            .chain(under)
            .filter(|it| it.role == "textbox");
        // With a field on both sides, the one that is far off may be the next column's.
        let (first, second) = (fields.next()?, fields.next());
        let is_far = first.bounds.x - caption.right() > 2 * caption.height as i32;
        (second.is_none() || !is_far).then_some(first)
    }
}

/// The part of a drawn line that a pattern matches. One line may hold several links.
pub fn matched_part(element: &Element, target: &Target) -> Option<Rect> {
    let pattern = Pattern::new(target.text.as_ref()?, target.matching?).ok()?;
    let words = &element.details.words;
    let matches = |part: &&[(String, Rect)]| {
        let texts: Vec<&str> = part.iter().map(|(text, _)| text.as_str()).collect();
        pattern.matches(&texts.join(" "))
    };
    let part = (1..=words.len()).find_map(|count| words.windows(count).find(matches))?;
    // Its middle may be beside the text, if it goes on in the next line.
    let in_line = part.iter().take_while(|(_, it)| it.y < part[0].1.bottom());
    in_line.map(|(_, bounds)| *bounds).reduce(Rect::union)
}
