//! Which part of an element a press can reach, and what covers the rest.
//!
//! A tree says where elements are, and not which is on top. That comes from three places: the driver adds what the
//! system knows, such as a keyboard or a window; a phone's bars and sheets are told from its tree's shape; and a web
//! page is asked what is at a point.

mod element;
mod page;
mod phone;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use tapfleet_protocol::{Element, Point, Rect};

use crate::{Cover, CoverKind, Tree};

/// What a cover leaves of an element must be this share of its window's shorter edge across, to be pressed.
const SLIVER: u32 = 64;
/// A scroll that has brought this share of that edge into view has brought enough.
const AMPLE: u32 = 24;
const MOST_PARTS: usize = 16;

#[doc(hidden)]
impl Tree {
    /// Adds what the system says is on top of some elements.
    #[must_use]
    pub fn under(mut self, cover: Cover, lies_under: impl Fn(&Tree, &Element) -> bool) -> Self {
        let under = self
            .visible()
            .filter(|it| it.bounds.intersection(cover.bounds).is_some() && lies_under(&self, it));
        let numbers = under.map(|element| element.number).collect();
        self.layers.covers.push((cover, numbers));
        self
    }

    /// Says that it is a phone's tree, whose shape tells what floats above what.
    #[must_use]
    pub fn of_phone(mut self) -> Self {
        self.layers.is_phones = true;
        self
    }

    pub fn keyboard(&self) -> Option<&Cover> {
        self.keyboard_parts().next()
    }

    pub fn is_key(&self, element: &Element) -> bool {
        self.ancestors(element)
            .any(|outer| outer.role == "keyboard")
    }

    /// The largest part of the element that nothing covers, or else the largest of its covers.
    pub fn free_part(&self, element: &Element) -> Result<Rect, Cover> {
        let covers = self.covers(element);
        let shared = |cover: &&Cover| {
            let area = cover
                .bounds
                .intersection(element.bounds)
                .map_or(0, Rect::area);
            (area, cover.kind == CoverKind::Keyboard)
        };
        let Some(largest) = covers.iter().max_by_key(shared) else {
            return Ok(element.bounds);
        };
        let holes = covers.iter().map(|cover| cover.bounds);
        largest_part(element.bounds, holes, self.share(element, SLIVER))
            .ok_or_else(|| largest.clone())
    }

    pub fn cover_over(&self, element: &Element, point: tapfleet_protocol::Point) -> Option<Cover> {
        let mut covers = self.covers(element).into_iter();
        covers.find(|cover| cover.bounds.contains(point))
    }

    /// Where to press an element: on its free part, or on that of its row, and not on another control inside either.
    pub fn pressable_part(&self, element: &Element) -> Result<Rect, Cover> {
        // A switch of SwiftUI spans its row, and takes a press only on the switch that it holds.
        let is_knob = |inner: &&Element| element.role == "switch" && inner.role == "switch";
        if let Some(knob) = self.within(element).skip(1).find(is_knob) {
            return self.free_part(knob);
        }

        let row = self
            .control(element)
            .filter(|row| row.bounds.height <= element.bounds.height.saturating_mul(4));
        let (pressed, free) = match (self.free_part(element), row) {
            (Ok(free), _) => (element, free),
            (Err(cover), Some(row)) => (row, self.free_part(row).map_err(|_| cover)?),
            (Err(cover), None) => return Err(cover),
        };
        let is_row = pressed.clickable
            && matches!(pressed.role.as_str(), "group" | "cell" | "row" | "listitem");
        let is_other = |inner: &&Element| {
            let is_control = inner.clickable
                && matches!(inner.role.as_str(), "button" | "link" | "image" | "switch");
            is_row
                && is_control
                && inner.name() != element.name()
                && inner.bounds.area() * 2 < pressed.bounds.area()
        };
        let others: Vec<Rect> = self
            .within(pressed)
            .filter(is_other)
            .map(|inner| inner.bounds)
            .collect();
        if !others.iter().any(|other| other.contains(free.center())) {
            return Ok(free);
        }
        Ok(largest_part(free, others.into_iter(), self.share(element, SLIVER)).unwrap_or(free))
    }

    /// Whether enough of the element shows that no more scrolling is called for.
    pub fn is_in_full_view(&self, element: &Element) -> bool {
        let Ok(free) = self.free_part(element) else {
            return false;
        };
        let (ample, view) = (
            self.share(element, AMPLE),
            self.scroller(element)
                .unwrap_or(self.root_of(element))
                .bounds,
        );
        let is_cut_along = free.height < element.bounds.height
            || free.y <= view.y
            || free.bottom() >= view.bottom();
        let is_cut_across =
            free.width < element.bounds.width || free.x <= view.x || free.right() >= view.right();
        (!is_cut_along || free.height >= ample) && (!is_cut_across || free.width >= ample)
    }

    /// The part of an area where a finger scrolls, and types nothing.
    pub fn beside_keyboard(&self, area: Rect) -> Rect {
        largest_part(area, self.keyboard_parts().map(|part| part.bounds), 1).unwrap_or(area)
    }

    /// The nearest list or page that the element scrolls in.
    pub fn scroller(&self, element: &Element) -> Option<&Element> {
        self.ancestors(element)
            .find(|outer| matches!(outer.role.as_str(), "list" | "scrollview" | "document"))
    }

    pub fn is_covered_at(&self, element: &Element, point: Point) -> bool {
        self.covers(element)
            .iter()
            .any(|cover| cover.bounds.contains(point))
    }

    /// What may be the reason that an element is not listed at all.
    pub(crate) fn in_front(&self) -> Option<String> {
        let dialog = || {
            self.visible()
                .find(|element| element.role == "dialog")
                .map(ToString::to_string)
        };
        self.keyboard().map(ToString::to_string).or_else(dialog)
    }

    /// A keyboard that floats leaves a strip at the bottom too.
    fn keyboard_parts(&self) -> impl Iterator<Item = &Cover> {
        self.layers
            .covers
            .iter()
            .map(|(cover, _)| cover)
            .filter(|cover| cover.kind == CoverKind::Keyboard)
    }

    fn covers(&self, element: &Element) -> Vec<Cover> {
        let known = self
            .layers
            .covers
            .iter()
            .filter(|(_, under)| under.binary_search(&element.number).is_ok());
        let told = if self.layers.is_phones {
            phone::covers(self, element)
        } else {
            Vec::new()
        };
        known.map(|(cover, _)| cover.clone()).chain(told).collect()
    }

    /// A length that goes with the screen's density, which a tree does not give.
    fn share(&self, element: &Element, one_in: u32) -> u32 {
        let window = self.root_of(element).bounds;
        (window.width.min(window.height) / one_in).max(1)
    }
}

/// The largest rectangle of `area` that misses every hole, and that none has left thinner than `least`.
fn largest_part(area: Rect, holes: impl Iterator<Item = Rect>, least: u32) -> Option<Rect> {
    let mut parts = vec![area];
    for hole in holes {
        parts = parts
            .into_iter()
            .flat_map(|part| around(part, hole))
            .collect();
        parts.retain(|part| {
            part.width >= least.min(area.width) && part.height >= least.min(area.height)
        });
        parts.sort_by_key(|part| Reverse(part.area()));
        parts.truncate(MOST_PARTS);
    }
    parts.first().copied()
}

/// The parts above, below, left and right of a hole, each as large as it can be.
fn around(area: Rect, hole: Rect) -> Vec<Rect> {
    let Some(hole) = hole.intersection(area) else {
        return vec![area];
    };
    vec![
        Rect {
            height: hole.y.abs_diff(area.y),
            ..area
        },
        Rect {
            y: hole.bottom(),
            height: area.bottom().abs_diff(hole.bottom()),
            ..area
        },
        Rect {
            width: hole.x.abs_diff(area.x),
            ..area
        },
        Rect {
            x: hole.right(),
            width: area.right().abs_diff(hole.right()),
            ..area
        },
    ]
}
