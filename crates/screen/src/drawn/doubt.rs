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
        let is_icon = |it: &Element| it.text.is_empty() && self.unusable().is_none();
        let may_be_words = |it: &&Element| !is_icon(it) && !self.is_photo(it.bounds);
        if is_foreign(text)
            && there.iter().filter(is_unsure).any(may_be_words)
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
        let area = self
            .illegible
            .iter()
            .filter(has_room)
            .find(|it| !self.is_photo(**it) && self.reaches_into(**it, target))?;
        Some(format!("OCR cannot read what is at {}", area.center()))
    }

    /// A photo in a page is not where its application says things.
    fn is_photo(&self, area: Rect) -> bool {
        let mut own = self
            .visible()
            .filter(|it| it.bounds.contains(area.center()));
        self.unusable().is_none() && own.any(|it| matches!(&*it.role, "image" | "video"))
    }

    /// Whether any part of the area is where the target's anchors say.
    fn reaches_into(&self, area: Rect, target: &Target) -> bool {
        let in_row = |it: Rect| area.y < it.bottom() && it.y < area.bottom();
        let sides: [(_, &dyn Fn(Rect) -> bool); 5] = [
            (&target.within, &|it| area.intersection(it).is_some()),
            (&target.left_of, &|it| in_row(it) && area.x < it.center().x),
            (&target.right_of, &|it| {
                in_row(it) && area.right() > it.center().x
            }),
            (&target.above, &|it| area.y < it.center().y),
            (&target.below, &|it| area.bottom() > it.center().y),
        ];
        sides.into_iter().all(|(anchor, reaches)| {
            let found = anchor.as_ref().map(|it| self.find(it, Purpose::Look));
            found
                .and_then(Result::ok)
                .is_none_or(|it| reaches(it.bounds))
        })
    }

    /// A label that is in doubt, and may belong among all the matches of a target.
    pub fn doubtful_match(&self, target: &Target) -> Option<&Element> {
        let text = target.text.as_deref()?;
        let there = self.narrowed(target, Purpose::Read).ok()?;
        there
            .into_iter()
            .find(|it| !it.details.guesses.is_empty() && may_say(it, text, target.matching))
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
