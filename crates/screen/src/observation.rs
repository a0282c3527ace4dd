//! One look at a device, and how two differ.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use tapfleet_protocol::{Point, Rect};

use crate::{Frame, Tree};

/// How far from a target a change still counts as near it, as a share of the screen's shorter edge.
pub(crate) const NEAR: f64 = 0.08;

#[derive(Clone, Debug)]
pub struct Observation {
    /// As it was captured. Only [`Observation::picture`] may leave the worker.
    pub frame: Arc<Frame>,
    /// The elements, or why the device could not list them. Only those of [`Observation::redacted`] may leave the worker.
    pub tree: Result<Arc<Tree>, String>,
    /// What a picture must not show. Absent if there is no telling, so that no picture may be shown.
    pub hidden: Option<Vec<Rect>>,
}

/// What input did to a screen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    pub tree: bool,
    pub near_target: bool,
    /// The share of a 32x32 thumbnail that differs.
    pub share: f64,
}

impl Observation {
    /// The frame with secrets, passwords and card numbers masked, unless it is withheld or refused.
    pub fn picture(&self) -> Option<Arc<Frame>> {
        self.hidden
            .as_ref()
            .filter(|_| !self.frame.is_refused())
            .map(|areas| {
                if areas.is_empty() {
                    self.frame.clone()
                } else {
                    Arc::new(self.frame.masked(areas))
                }
            })
    }

    /// The same look, with no secret in its tree.
    #[must_use]
    pub fn redacted(&self) -> Self {
        Self {
            tree: self.tree.clone().map(|tree| Arc::new(tree.redacted())),
            ..self.clone()
        }
    }

    pub fn usable_tree(&self) -> Option<&Tree> {
        self.tree
            .as_deref()
            .ok()
            .filter(|tree| tree.unusable().is_none())
    }

    /// The same for two looks at one screen, whatever a caret or a clock in its tree does. Without a tree, every pixel counts.
    pub fn fingerprint(&self) -> u64 {
        self.hashed(without_times)
    }

    /// The same, but times count, as the one on an alarm does.
    pub fn exact_fingerprint(&self) -> u64 {
        self.hashed(|text| vec![text])
    }

    fn hashed(&self, words: fn(&str) -> Vec<&str>) -> u64 {
        let mut hasher = DefaultHasher::new();
        match self.usable_tree() {
            // A screen is the same whether its pixels have been read or not.
            Some(tree) => tree
                .visible()
                .filter(|it| !it.from_pixels)
                .for_each(|element| {
                    let Rect {
                        x,
                        y,
                        width,
                        height,
                    } = element.bounds;
                    (
                        &element.role,
                        words(&element.text),
                        &element.value,
                        &element.description,
                    )
                        .hash(&mut hasher);
                    (
                        element.checked,
                        element.focused,
                        element.enabled,
                        x,
                        y,
                        width,
                        height,
                    )
                        .hash(&mut hasher);
                }),
            None => self
                .frame
                .pixels()
                .as_chunks::<4>()
                .0
                .iter()
                .for_each(|pixel| hasher.write(&pixel[..3])),
        }
        hasher.finish()
    }

    pub fn change_since(&self, before: &Observation, target: Option<Point>) -> Change {
        let size = self.frame.size();
        let reach = (f64::from(size.width.min(size.height)) * NEAR) as i32;
        let around = |Point { x, y }: Point| Rect {
            x: x - reach,
            y: y - reach,
            width: 2 * reach as u32,
            height: 2 * reach as u32,
        };
        let pixels = !self.frame.same_as(&before.frame);
        Change {
            tree: matches!((&self.tree, &before.tree), (Ok(now), Ok(then)) if now != then),
            near_target: pixels
                && target.is_some_and(|target| {
                    self.frame
                        .difference(&before.frame, around(target))
                        .is_some()
                }),
            share: if pixels {
                self.frame.thumbnail_difference(&before.frame)
            } else {
                0.0
            },
        }
    }
}

/// A countdown is no change, and an amount is.
pub(crate) fn without_times(text: &str) -> Vec<&str> {
    let is_time = |word: &str| {
        word.split(':').count() > 1 && word.split(':').all(|part| part.parse::<u8>().is_ok())
    };
    text.split_whitespace()
        .filter(|word| !is_time(word))
        .collect()
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Element, Size};

    use super::*;
    use crate::Node;

    fn showing(text: &str) -> Observation {
        let size = Size {
            width: 9,
            height: 9,
        };
        let element = Element {
            text: text.into(),
            clickable: true,
            bounds: size.into(),
            ..Element::default()
        };
        let tree = Tree::new(
            vec![
                Node {
                    element,
                    children: vec![]
                };
                5
            ],
            size,
        );
        Observation {
            frame: Arc::new(Frame::refused(size).unwrap()),
            tree: Ok(Arc::new(tree)),
            hidden: None,
        }
    }

    #[test]
    fn a_countdown_voids_no_approval_but_an_amount_does_and_setting_a_time_is_headway() {
        let [before, later, dearer] = ["$4 in 07:30", "$4 in 07:29", "$5 in 07:30"].map(showing);
        assert!(
            before.fingerprint() == later.fingerprint()
                && before.fingerprint() != dearer.fingerprint()
        );
        assert_ne!(before.exact_fingerprint(), later.exact_fingerprint());
    }
}
