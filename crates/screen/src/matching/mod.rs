//! Finds the elements that a target names. Every platform shares these rules.

mod miss;
#[cfg(test)]
mod tests;
pub(crate) mod words;

use std::{cmp::Reverse, collections::HashSet};

pub use miss::Miss;
use tapfleet_protocol::{Element, Match, Rect, Target, loose_name};

use self::words::Pattern;
use crate::Tree;

/// What the element is wanted for, which decides how strictly it is matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To press it: it must be enabled, and what can be clicked wins.
    Input,
    /// To type into it: as for input, but a field wins over its label.
    Typing,
    /// To know that it shows: only an exact match counts.
    Check,
    /// To read it, or to find something else from it.
    Look,
}

/// Where a target's `text` is looked for, in order.
#[derive(Clone, Copy)]
enum Source {
    Text,
    Description,
    Id,
}

#[doc(hidden)]
impl Tree {
    /// The one element that a target means.
    pub fn find(&self, target: &Target, purpose: Purpose) -> Result<&Element, Miss> {
        let mut found = self.find_all(target, purpose)?;
        if target.right_of.is_none() && target.below.is_none() && purpose.acts() {
            found.sort_by_key(|element| Reverse(self.ancestors(element).count()));
        }
        found.first().copied().ok_or_else(|| Miss::absent(self, target))
    }

    /// Every element that a target names, in reading order, or the nearest first if it has an anchor. Never empty.
    pub fn find_all(&self, target: &Target, purpose: Purpose) -> Result<Vec<&Element>, Miss> {
        let mut found = match (target.element, target.point()) {
            (Some(number), _) => self.get(number).into_iter().filter(|element| element.bounds.area() > 0).collect(),
            (_, Some(point)) => self.at(point).into_iter().collect(),
            _ => self.named_by(target, purpose)?,
        };
        if found.is_empty() {
            return Err(Miss::absent(self, target));
        }
        if purpose.acts() {
            found = self.usable(found, target, purpose)?;
        }
        let containers: HashSet<u32> =
            found.iter().flat_map(|element| self.ancestors(element)).map(|a| a.number).collect();
        found.retain(|element| !containers.contains(&element.number));
        match target.index {
            None => Ok(found),
            Some(index) => match found.get(index as usize) {
                Some(element) => Ok(vec![element]),
                None => Err(Miss::TooFew { target: target.to_string(), count: found.len() }),
            },
        }
    }

    /// The matches of the best kind that there is: exact before partial, and text before description before id.
    fn named_by(&self, target: &Target, purpose: Purpose) -> Result<Vec<&Element>, Miss> {
        let pool = self.narrowed(target)?;
        let tries = match (target.matching, purpose) {
            (Some(matching), _) => vec![matching],
            (None, Purpose::Check) => vec![Match::Exact],
            (None, _) => vec![Match::Exact, Match::Contains],
        };
        for matching in tries {
            let compile = |text: &Option<String>| text.as_ref().map(|text| Pattern::new(text, matching)).transpose();
            let (text, id) = (compile(&target.text)?, compile(&target.id)?);
            for source in [Source::Text, Source::Description, Source::Id] {
                let matches = |element: &&Element| {
                    id.as_ref().is_none_or(|id| id.matches_id(&element.id))
                        && text.as_ref().is_none_or(|text| source.matches(text, element, purpose))
                };
                let found: Vec<&Element> = pool.iter().copied().filter(matches).collect();
                if !found.is_empty() {
                    return Ok(found);
                }
            }
        }
        Ok(Vec::new())
    }

    /// The visible elements that pass the target's role, states and anchors.
    fn narrowed(&self, target: &Target) -> Result<Vec<&Element>, Miss> {
        let role = target.role.as_deref().map(loose_name);
        let mut pool: Vec<&Element> = self
            .visible()
            .filter(|element| role.as_ref().is_none_or(|role| *role == loose_name(&element.role)))
            .filter(|element| target.checked.is_none_or(|checked| element.checked == Some(checked)))
            .filter(|element| target.enabled.is_none_or(|enabled| element.enabled == enabled))
            .collect();
        if let Some(container) = &target.within {
            let container = self.find(container, Purpose::Look)?.number;
            pool.retain(|element| self.ancestors(element).any(|ancestor| ancestor.number == container));
        }
        if let Some(anchor) = &target.right_of {
            keep_nearest_first(&mut pool, self.find(anchor, Purpose::Look)?.bounds, is_right_of);
        }
        if let Some(anchor) = &target.below {
            keep_nearest_first(&mut pool, self.find(anchor, Purpose::Look)?.bounds, is_below);
        }
        Ok(pool)
    }

    /// The matches that can take input.
    ///
    /// If all are disabled that is a miss, and no worse match is tried: "Save as" must not stand in for "Save".
    fn usable<'a>(
        &'a self,
        mut found: Vec<&'a Element>,
        target: &Target,
        purpose: Purpose,
    ) -> Result<Vec<&'a Element>, Miss> {
        let clicked =
            |element: &'a Element| std::iter::once(element).chain(self.ancestors(element)).find(|e| e.clickable);
        found.retain(|element| element.enabled && clicked(element).is_none_or(|clicked| clicked.enabled));
        let rank = |element: &'a Element| (purpose == Purpose::Typing && element.editable, clicked(element).is_some());
        let best = found.iter().map(|element| rank(element)).max().ok_or_else(|| Miss::Disabled(target.to_string()))?;
        found.retain(|element| rank(element) == best);
        Ok(found)
    }
}

impl Purpose {
    fn acts(self) -> bool {
        matches!(self, Self::Input | Self::Typing)
    }
}

impl Source {
    fn matches(self, pattern: &Pattern, element: &Element, purpose: Purpose) -> bool {
        match self {
            Self::Text => pattern.matches(&element.text) || pattern.matches(&element.value),
            Self::Description => pattern.matches(&element.description),
            // A field with the id `paid` that reads "Unpaid" must not pass a check for "Paid".
            Self::Id if purpose == Purpose::Check && element.name() != element.id => false,
            Self::Id => pattern.matches_words_of(&element.id),
        }
    }
}

fn is_right_of(bounds: Rect, anchor: Rect) -> bool {
    bounds.x >= anchor.center().x && bounds.y < anchor.bottom() && anchor.y < bounds.bottom() && bounds != anchor
}

fn is_below(bounds: Rect, anchor: Rect) -> bool {
    bounds.y >= anchor.center().y && bounds != anchor
}

fn keep_nearest_first(pool: &mut Vec<&Element>, anchor: Rect, is_placed: fn(Rect, Rect) -> bool) {
    pool.retain(|element| is_placed(element.bounds, anchor));
    let distance = |element: &Element| element.bounds.clamp(anchor.center()).distance_to(anchor.center());
    pool.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
}
