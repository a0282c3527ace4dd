//! What OCR's elements leave open.

use tapfleet_protocol::{Element, Match, Rect, Target, quoted};

use crate::{
    Purpose, Tree,
    misreading::{outline, roughly_holds},
    words::Pattern,
};

/// A text that OCR could not read is at least this many heights wide, for each of its characters.
const LEAST_WIDTH: f64 = 0.3;

#[doc(hidden)]
impl Tree {
    /// Why a target that was not found may be on the screen all the same.
    pub fn doubt_about(&self, target: &Target) -> Option<String> {
        let text = target.text.as_deref()?;
        // A role is only guessed.
        let place = Target {
            text: None,
            role: None,
            matching: None,
            index: None,
            ..target.clone()
        };
        let anchors = [
            &target.within,
            &target.left_of,
            &target.right_of,
            &target.above,
            &target.below,
        ];
        let Ok(there) = self.narrowed(&place, Purpose::Absence) else {
            return anchors
                .into_iter()
                .flatten()
                .find_map(|it| self.doubt_about(it));
        };
        let is_unsure = |it: &&&Element| !it.details.guesses.is_empty();
        let is_wanted = |it: &&&Element| target.index.is_none() || is_unsure(it);
        let mut drawn = there.iter().filter(|it| it.from_pixels).filter(is_wanted);
        if let Some(alike) = drawn.find(|it| may_say(it, text, target.matching)) {
            let at = alike.bounds.center();
            return Some(format!("the text at {at} may be {}", quoted(text)));
        }

        // A script that OCR has no language for is read as signs.
        let is_foreign = |text: &str| !outline(text).iter().all(char::is_ascii);
        if is_foreign(text)
            && self.drawn().any(|it| !it.details.guesses.is_empty())
            && !self.drawn().any(|it| is_foreign(&it.text))
        {
            return Some(
                "OCR has read nothing in that script: set TAPFLEET_OCR_LANGUAGES".to_owned(),
            );
        }

        let length = text.chars().count() as f64;
        let has_room = |area: &&Rect| {
            f64::from(area.width) >= length * LEAST_WIDTH * f64::from(area.height.min(16))
        };
        // A photo in a page is not where its application says things.
        let is_photo = |area: &&Rect| {
            let mut own = self
                .visible()
                .filter(|it| it.bounds.contains(area.center()));
            self.unusable().is_none() && own.any(|it| matches!(&*it.role, "image" | "video"))
        };
        let area = self
            .illegible
            .iter()
            .filter(has_room)
            .find(|it| !is_photo(it))?;
        Some(format!("OCR cannot read what is at {}", area.center()))
    }

    /// A label that is in doubt, and may be the one that is meant as well as `found` is.
    pub fn drawn_rival(&self, target: &Target, found: &Element) -> Option<&Element> {
        let text = target.text.as_deref().filter(|_| found.from_pixels)?;
        let length = outline(text).len();
        let is_as_long = |guess: &String| {
            target.matching.is_some() || outline(guess).len().abs_diff(length) <= length / 3
        };
        let place = Target {
            text: None,
            matching: None,
            ..target.clone()
        };
        let there = self.narrowed(&place, Purpose::Look).ok()?;
        // With an anchor or an index, only what comes first can change the choice.
        let is_ordered = target.is_nearest_first() || target.index.is_some();
        let before = there
            .into_iter()
            .take_while(|it| !is_ordered || it.number != found.number);
        before.into_iter().find(|it| {
            it.number != found.number
                && (it.clickable || !found.clickable)
                && (length > 2 || it.clickable)
                && it.details.guesses.iter().any(is_as_long)
                && may_say(it, text, target.matching)
        })
    }
}

fn may_say(element: &Element, text: &str, matching: Option<Match>) -> bool {
    let guesses = &element.details.guesses;
    let mut readings = guesses.iter().chain([&element.text]);
    if matching == Some(Match::Regex) {
        let pattern = Pattern::new(text, Match::Regex);
        return pattern.is_ok_and(|it| readings.any(|reading| it.matches(reading)));
    }

    let wanted = outline(text);
    let errors = if guesses.is_empty() {
        0
    } else {
        wanted.len() / 3
    };
    readings.any(|reading| match matching {
        _ if wanted.is_empty() => reading.trim() == text.trim(),
        Some(Match::Exact) if outline(reading).len().abs_diff(wanted.len()) > errors => false,
        Some(_) => roughly_holds(&outline(reading), &wanted, errors),
        // As whole words, but a misreading may have lost or added a space.
        None => {
            let words: Vec<Vec<char>> = reading
                .split(|c: char| c.is_whitespace() || ":/-(".contains(c))
                .map(outline)
                .collect();
            let parts = (1..=wanted.len().min(words.len())).flat_map(|count| words.windows(count));
            parts.map(<[_]>::concat).any(|part| {
                part.len().abs_diff(wanted.len()) <= errors && roughly_holds(&part, &wanted, errors)
            })
        }
    })
}
