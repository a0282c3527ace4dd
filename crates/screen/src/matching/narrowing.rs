//! Narrows a screen's elements by a target's role, states and anchors.

use std::collections::HashSet;

use tapfleet_protocol::{Element, Rect, Target, loose_name};

use super::{miss::Miss, purpose::Purpose};
use crate::Tree;

type Placement = fn(Rect, Rect) -> bool;

impl Tree {
    /// The visible elements that pass the target's role, states and anchors.
    pub(crate) fn narrowed(
        &self,
        target: &Target,
        purpose: Purpose,
    ) -> Result<Vec<&Element>, Miss> {
        // An anchor that is missed would let a check for absence pass.
        let find = |anchor: &Target| match self.find(anchor, Purpose::Look) {
            Err(_) if purpose == Purpose::Absence => self.find(anchor, purpose),
            found => found,
        };
        let role = target.role.as_deref().map(loose_name);
        // Otherwise `tap: Back` would leave the page whenever the page's own button is late.
        let asks_for_browser =
            target.within.is_some() || matches!(role.as_deref(), Some("toolbar" | "tablist"));
        let mut pool: Vec<&Element> = self
            .visible()
            .filter(|element| asks_for_browser || !element.details.is_browsers)
            .filter(|element| {
                role.as_ref()
                    .is_none_or(|role| *role == element.role || *role == loose_name(&element.role))
            })
            .filter(|element| self.is_in_state(element, target))
            .collect();
        if let Some(container) = &target.within {
            let container = find(container)?;
            pool.retain(|element| match element.from_pixels {
                true => {
                    element.number != container.number
                        && container.bounds.contains(element.bounds.center())
                }
                false => self
                    .ancestors(element)
                    .any(|ancestor| ancestor.number == container.number),
            });
        }
        self.keep_in_row_and_column(&mut pool, target);
        if let Some(inner) = &target.contains {
            let holders = self
                .find_all(inner, Purpose::Look)
                .or_else(|miss| match purpose {
                    Purpose::Absence => self.find_all(inner, purpose),
                    _ => Err(miss),
                })?;
            let holders = holders.into_iter().flat_map(|inner| self.ancestors(inner));
            let holders: HashSet<u32> = holders.map(|holder| holder.number).collect();
            pool.retain(|element| holders.contains(&element.number));
        }

        let placements: [(_, Placement); 4] = [
            (&target.left_of, is_left_of),
            (&target.right_of, is_right_of),
            (&target.above, is_above),
            (&target.below, is_below),
        ];
        for (anchor, is_placed) in placements {
            if let Some(anchor) = anchor {
                keep_nearest_first(&mut pool, find(anchor)?.bounds, is_placed);
            }
        }
        Ok(pool)
    }

    /// A tab's label is selected if its tab is.
    fn is_in_state(&self, element: &Element, target: &Target) -> bool {
        let is = |wanted: Option<bool>, state: &dyn Fn() -> Option<bool>| {
            wanted.is_none() || wanted == state()
        };
        let control = || self.control(element).unwrap_or(element);
        let is_selected = || element.details.is_selected || control().details.is_selected;
        is(target.checked, &|| element.checked)
            && is(target.enabled, &|| Some(element.enabled))
            && is(target.selected, &|| Some(is_selected()))
            && is(target.focused, &|| {
                Some(element.focused && element.parent.is_some())
            })
    }
}

fn is_left_of(bounds: Rect, anchor: Rect) -> bool {
    bounds.right() <= anchor.center().x && shares_a_row(bounds, anchor)
}

fn shares_a_row(bounds: Rect, anchor: Rect) -> bool {
    bounds.y < anchor.bottom() && anchor.y < bounds.bottom() && bounds != anchor
}

fn is_above(bounds: Rect, anchor: Rect) -> bool {
    bounds.bottom() <= anchor.center().y && bounds != anchor
}

fn is_right_of(bounds: Rect, anchor: Rect) -> bool {
    bounds.x >= anchor.center().x && shares_a_row(bounds, anchor)
}

fn is_below(bounds: Rect, anchor: Rect) -> bool {
    bounds.y >= anchor.center().y && bounds != anchor
}

fn keep_nearest_first(pool: &mut Vec<&Element>, anchor: Rect, is_placed: Placement) {
    pool.retain(|element| is_placed(element.bounds, anchor));
    let distance = |element: &Element| {
        element
            .bounds
            .clamp(anchor.center())
            .distance_to(anchor.center())
    };
    pool.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
}
