//! Finds the elements that a target names. Every platform shares these rules.

mod cell;
mod label;
mod maestro;
mod miss;
mod narrowing;
mod purpose;
#[cfg(test)]
mod tests;

use std::{cmp::Reverse, collections::HashSet};

pub use label::runs_on;
pub use miss::Miss;
pub use purpose::Purpose;
use tapfleet_protocol::{Element, Match, Target};

use self::label::{Fit, Label, without_required_mark};
use crate::{Tree, kinds::is_field, words::Pattern};

/// How well an element answers to a target's `text`, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    /// By its text, or else by its description.
    Label {
        fit: Fit,
        is_description: bool,
    },
    Id,
    /// Its words are some of the label's.
    Part,
    /// A field that is to be tapped holds the text.
    Content,
}

/// A target's `text`, ready to be compared.
enum Wanted {
    Whole(Label),
    Like(Pattern),
}

#[doc(hidden)]
impl Tree {
    /// The one element that a target means.
    pub fn find(&self, target: &Target, purpose: Purpose) -> Result<&Element, Miss> {
        let mut found = self.find_all(target, purpose)?;
        if !target.is_nearest_first() && target.maestro.is_none() && found.len() > 1 {
            if purpose.acts() {
                found.sort_by_cached_key(|it| self.rank_for_input(target, it));
                self.refuse_equals(target, &found)?;
            } else if purpose == Purpose::Read && target.matching.is_none() {
                self.refuse_rivals(target, &found)?;
            }
        }
        found
            .first()
            .copied()
            .ok_or_else(|| Miss::absent(self, target))
    }

    /// The best first. The button "Search" wins over the field "Search", and for "c" the key "c" wins over "C".
    fn rank_for_input(&self, target: &Target, element: &Element) -> impl Ord + use<> {
        let is_covered = self.free_part(element).is_err();
        let (wanted, name) = (target.text.as_deref().unwrap_or_default(), element.name());
        let is_whole = matches!(target.matching, None | Some(Match::Exact));
        let has_other_case =
            is_whole && wanted != name && wanted.to_lowercase() == name.to_lowercase();
        (
            self.is_key(element),
            is_covered,
            element.editable,
            has_other_case,
            Reverse(self.ancestors(element).count()),
        )
    }

    /// "Remove" must not take Ann's row only because it stands above Bob's. `found` has the best first.
    fn refuse_equals(&self, target: &Target, found: &[&Element]) -> Result<(), Miss> {
        let is_named = target.matching.is_none()
            && (target.text.is_some() || target.id.is_some() || target.row.is_some());
        let (best, rank) = (found[0], self.rank_for_input(target, found[0]));
        let place = |element: &Element| self.control(element).unwrap_or(element).bounds;
        let is_equal = |other: &&&Element| {
            !place(best).contains(place(other).center())
                && self.rank_for_input(target, other) == rank
        };
        match found.iter().filter(is_equal).count() {
            others if others > 0 && is_named => Err(Miss::Ambiguous {
                target: target.to_string(),
                count: others + 1,
            }),
            _ => Ok(()),
        }
    }

    /// "Total" must not be read from "Total savings: $3" only because that comes before "Total: $40".
    fn refuse_rivals(&self, target: &Target, found: &[&Element]) -> Result<(), Miss> {
        let Some(wanted) = target
            .text
            .as_deref()
            .map(|text| Wanted::Whole(Label::new(text)))
        else {
            return Ok(());
        };
        let is_partial =
            self.closeness(&wanted, found[0], target, Purpose::Read) == Some(Closeness::Part);
        if is_partial
            && found
                .iter()
                .any(|other| other.content() != found[0].content())
        {
            return Err(Miss::several(target, found));
        }
        Ok(())
    }

    /// Every element that a target names, in reading order, or the nearest first if it has an anchor. Never empty.
    pub fn find_all(&self, target: &Target, purpose: Purpose) -> Result<Vec<&Element>, Miss> {
        if let Some(selector) = &target.maestro {
            let found = Some(maestro::select(self, selector)).filter(|all| !all.is_empty());
            return found.ok_or_else(|| Miss::absent(self, target));
        }
        let mut found = match (target.element, target.point()) {
            (Some(number), _) => self
                .get(number)
                .into_iter()
                .filter(|element| element.bounds.area() > 0)
                .collect(),
            (_, Some(point)) => self.at(point).into_iter().collect(),
            _ => self.named_by(target, purpose)?,
        };
        if found.is_empty() {
            return Err(Miss::absent(self, target));
        }
        if purpose.acts() {
            found.retain(|element| {
                element.enabled && self.control(element).is_none_or(|control| control.enabled)
            });
            if found.is_empty() {
                return Err(Miss::Disabled(target.to_string()));
            }
        }
        if purpose == Purpose::Typing {
            found.retain(|element| !element.details.is_read_only);
            if found.is_empty() {
                return Err(Miss::ReadOnly(target.to_string()));
            }
        }
        let containers: HashSet<u32> = found
            .iter()
            .flat_map(|element| self.ancestors(element))
            .map(|a| a.number)
            .collect();
        found.retain(|element| !containers.contains(&element.number));
        match target.index {
            None => Ok(found),
            Some(index) => match found.get(index as usize) {
                Some(element) => Ok(vec![element]),
                None => Err(Miss::TooFew {
                    target: target.to_string(),
                    count: found.len(),
                }),
            },
        }
    }

    /// The matches of the best kind that there is, enabled or not: nothing else stands in for a disabled button.
    fn named_by(&self, target: &Target, purpose: Purpose) -> Result<Vec<&Element>, Miss> {
        let id = target
            .id
            .as_ref()
            .map(|id| Pattern::new(id, target.matching.unwrap_or(Match::Exact)))
            .transpose()?;
        let wanted = match (&target.text, target.matching) {
            (Some(text), Some(matching)) => Some(Wanted::Like(Pattern::new(text, matching)?)),
            (text, _) => text.as_deref().map(|text| Wanted::Whole(Label::new(text))),
        };
        let is_redacted = target.quotes_redaction();
        let rank = |element: &Element| {
            let element = if is_redacted {
                element.redacted()
            } else {
                element
            };
            let closeness = match &wanted {
                Some(wanted) => self.closeness(wanted, element, target, purpose)?,
                None => Closeness::Id,
            };
            let is_field = match purpose {
                Purpose::Typing if element.from_pixels => self
                    .drawn_field(element)
                    .is_some_and(|it| it.role == "textbox"),
                Purpose::Typing => element.editable || element.details.is_read_only,
                Purpose::Value => is_field(element),
                _ => false,
            };
            let is_control = purpose.acts() && self.control(element).is_some();
            // Any of them may be the caption: "Name:" beside a field, as well as the header "Name".
            let is_caption = purpose == Purpose::Value && !is_field;
            let kind = closeness.max(Closeness::LAST_LABEL);
            Some((
                kind,
                !is_field,
                !is_control,
                if is_caption { kind } else { closeness },
            ))
        };
        let mut pool = self.narrowed(target, purpose)?;
        let has_id = |element: &Element| id.as_ref().is_none_or(|id| id.matches_id(&element.id));
        pool.retain(|element| {
            has_id(if is_redacted {
                element.redacted()
            } else {
                element
            })
        });
        let ranked: Vec<_> = pool
            .into_iter()
            .filter_map(|element| Some((rank(element)?, element)))
            .collect();
        let best = ranked.iter().map(|(rank, _)| *rank).min();
        Ok(ranked
            .into_iter()
            .filter(|(rank, _)| Some(*rank) == best)
            .map(|(_, element)| element)
            .collect())
    }

    fn closeness(
        &self,
        wanted: &Wanted,
        element: &Element,
        target: &Target,
        purpose: Purpose,
    ) -> Option<Closeness> {
        let by = |label: &str, is_description| {
            let unmarked = || without_required_mark(label).filter(|_| purpose == Purpose::Value);
            wanted
                .fit(label)
                .or_else(|| wanted.fit(unmarked()?))
                .map(|fit| Closeness::Label {
                    fit,
                    is_description,
                })
        };
        let (text, value, description) = (&element.text, &element.value, &element.description);
        let by_value = match by(value, false) {
            // A document does not go by each of its lines.
            Some(Closeness::Label { fit: Fit::Line, .. }) if element.editable => None,
            Some(_) if element.editable && purpose == Purpose::Input => {
                self.by_content(element, target)
            }
            Some(_) if purpose == Purpose::Value => Some(Closeness::Content),
            closeness => closeness,
        };
        let by_text = by(text, false).and_then(|closeness| {
            // Browsers give what a field holds again as a text inside it.
            match self
                .ancestors(element)
                .find(|outer| outer.editable && outer.value == *text)
            {
                Some(field) if purpose == Purpose::Input => self.by_content(field, target),
                Some(_) if purpose == Purpose::Value => Some(Closeness::Content),
                _ => Some(closeness),
            }
        });
        let by_label = [by_text, by_value, by(description, true)]
            .into_iter()
            .flatten()
            .min();
        by_label
            .or_else(|| {
                self.goes_by_id(wanted, element, purpose)
                    .then_some(Closeness::Id)
            })
            .or_else(|| {
                let Wanted::Whole(label) = wanted else {
                    return None;
                };
                let takes_part = matches!(purpose, Purpose::Absence | Purpose::Read);
                (takes_part && [text, value, description].iter().any(|it| label.is_in(it)))
                    .then_some(Closeness::Part)
            })
    }

    /// Who taps what they have just typed means a result, even one that has not come yet.
    fn by_content(&self, field: &Element, target: &Target) -> Option<Closeness> {
        let is_being_typed_in = field.focused || self.keyboard().is_some();
        (!is_being_typed_in || target.role.is_some() || target.id.is_some())
            .then_some(Closeness::Content)
    }

    fn goes_by_id(&self, wanted: &Wanted, element: &Element, purpose: Purpose) -> bool {
        let has_words = |inner: &Element| {
            [&inner.text, &inner.description]
                .iter()
                .any(|label| label.contains(char::is_alphanumeric))
        };
        let is_its_id = match wanted {
            _ if element.id.is_empty() => false,
            Wanted::Whole(label) => label.is_id_of(element),
            Wanted::Like(pattern) => pattern.matches_words_of(&element.id),
        };
        is_its_id
            && match purpose {
                // A field with the id `paid` that reads "Unpaid" must not pass a check for "Paid".
                Purpose::Check | Purpose::Absence => element.name() == element.id,
                // Nor is a button with the id `save` pressed for "Save" once it says "Discard".
                Purpose::Input | Purpose::Typing => {
                    element.editable || !self.within(element).any(has_words)
                }
                Purpose::Value => is_field(element) || element.role == "cell",
                Purpose::Read | Purpose::Look => true,
            }
    }
}

impl Closeness {
    /// Among the matches up to this one, what takes the input counts for more than how its label fits.
    const LAST_LABEL: Self = Self::Label {
        fit: Fit::Line,
        is_description: true,
    };
}

impl Wanted {
    fn fit(&self, label: &str) -> Option<Fit> {
        match self {
            Self::Whole(wanted) => wanted.fit(label),
            Self::Like(pattern) => pattern.matches(label).then_some(Fit::Same),
        }
    }
}
