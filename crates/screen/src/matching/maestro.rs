//! Finds elements by Maestro's rules, which flows rely on even where ours would be stricter.

use std::collections::HashSet;

use fancy_regex::{Regex, RegexBuilder};
use tapfleet_protocol::{Element, ElementTrait, Rect, Selector};

use crate::Tree;

const MOST_BACKTRACKS: usize = 100_000;
const MOST_COMPILED_BYTES: usize = 16 << 20;
const LONG_TEXT_CHARS: usize = 200;

type Placement = fn(Rect, Rect) -> bool;

/// Every match, with the one that Maestro takes first.
pub fn select<'a>(tree: &'a Tree, selector: &Selector) -> Vec<&'a Element> {
    matches(tree, selector, &pool(tree, selector))
}

/// `childOf` searches its first match, with all that is in it. Maestro ignores it in an anchor.
fn pool<'a>(tree: &'a Tree, selector: &Selector) -> Vec<&'a Element> {
    let Some(parent) = &selector.child_of else {
        return tree
            .visible()
            .filter(|it| !it.details.is_browsers)
            .collect();
    };
    let parents = select(tree, parent);
    parents
        .first()
        .map_or(Vec::new(), |parent| tree.within(parent).collect())
}

fn matches<'a>(tree: &'a Tree, selector: &Selector, pool: &[&'a Element]) -> Vec<&'a Element> {
    let mut found = by_own_fields(tree, selector, pool);

    // Only the top left corners count, and the nearest match is not preferred.
    let placements: [(_, Placement); 4] = [
        (&selector.below, |it, anchor| it.y > anchor.y),
        (&selector.above, |it, anchor| it.y < anchor.y),
        (&selector.left_of, |it, anchor| it.x < anchor.x),
        (&selector.right_of, |it, anchor| it.x > anchor.x),
    ];
    for (anchor, is_placed) in placements {
        if let Some(anchor) = anchor {
            let anchors = matches(tree, anchor, pool);
            found.retain(|it| {
                anchors
                    .iter()
                    .any(|anchor| is_placed(it.bounds, anchor.bounds))
            });
        }
    }
    if let Some(child) = &selector.contains_child {
        let children = matches(tree, child, pool).into_iter();
        let parents: HashSet<u32> = children.filter_map(|child| child.parent).collect();
        found.retain(|it| parents.contains(&it.number));
    }
    for inner in &selector.contains_descendants {
        let holders = ancestors_of(tree, &matches(tree, inner, pool));
        found.retain(|it| holders.contains(&it.number));
    }

    let Some(index) = selector.index else {
        found.sort_by_key(|it| !it.clickable);
        return found;
    };
    found.sort_by_key(|it| (it.bounds.y, it.bounds.x));
    let place = match usize::try_from(index) {
        Ok(place) => Some(place),
        Err(_) => found.len().checked_sub(index.unsigned_abs() as usize),
    };
    Vec::from_iter(place.and_then(|place| found.get(place).copied()))
}

/// Of matches that are inside each other, the innermost.
fn by_own_fields<'a>(tree: &Tree, selector: &Selector, pool: &[&'a Element]) -> Vec<&'a Element> {
    let [text, id] = [&selector.text, &selector.id].map(|it| it.as_deref().map(Pattern::new));
    let checks = |element: &Element| {
        let is = |wanted: Option<bool>, state: bool| wanted.map(|wanted| wanted == state);
        let measures = |wanted: Option<u32>, length: u32| {
            wanted.map(|wanted| wanted.abs_diff(length) <= selector.tolerance.unwrap_or(0))
        };
        let traits = selector.traits.iter().map(|it| has_trait(element, *it));
        [
            text.as_ref().map(|text| match text.written {
                // By itself it would let an empty variable find any element.
                "" => id.is_some() && is_blank(element),
                _ => text.fits_text(element),
            }),
            id.as_ref().map(|id| id.fits_id(&element.id)),
            is(selector.enabled, element.enabled),
            is(selector.selected, element.details.is_selected),
            is(selector.checked, element.checked == Some(true)),
            is(selector.focused, element.focused),
            measures(selector.width, element.bounds.width),
            measures(selector.height, element.bounds.height),
            traits.reduce(|a, b| a && b),
        ]
    };
    if pool
        .first()
        .is_none_or(|any| checks(any).iter().all(Option::is_none))
    {
        return pool.to_vec();
    }

    let mut found = pool.to_vec();
    found.retain(|element| !checks(element).contains(&Some(false)));
    let holders = ancestors_of(tree, &found);
    found.retain(|element| !holders.contains(&element.number));
    found
}

/// A field's hint is not its text.
fn is_blank(element: &Element) -> bool {
    element.value.is_empty() && (element.editable || element.text.is_empty())
}

fn ancestors_of(tree: &Tree, elements: &[&Element]) -> HashSet<u32> {
    let ancestors = elements.iter().flat_map(|element| tree.ancestors(element));
    ancestors.map(|ancestor| ancestor.number).collect()
}

fn has_trait(element: &Element, wanted: ElementTrait) -> bool {
    let Rect { width, height, .. } = element.bounds;
    match wanted {
        ElementTrait::Text => !element.text.is_empty() || !element.value.is_empty(),
        ElementTrait::LongText => element.content().chars().count() > LONG_TEXT_CHARS,
        ElementTrait::Square => (1.0 - f64::from(width) / f64::from(height)).abs() < 0.03,
    }
}

struct Pattern<'a> {
    written: &'a str,
    regex: Option<Regex>,
}

impl<'a> Pattern<'a> {
    /// What is no regular expression stands for itself.
    fn new(written: &'a str) -> Self {
        let compile = |pattern: &str| {
            RegexBuilder::new(pattern)
                .backtrack_limit(MOST_BACKTRACKS)
                .delegate_size_limit(MOST_COMPILED_BYTES)
                .build()
                .ok()
        };
        let whole = |pattern: &str| compile(&format!(r"(?ims)\A(?:{pattern})\z"));
        let pattern = without_quotation(written);
        let regex = compile(&pattern).and_then(|_| whole(&pattern));
        Self {
            written,
            regex: regex.or_else(|| whole(&fancy_regex::escape(written))),
        }
    }

    fn fits(&self, text: &str) -> bool {
        let is_match = |regex: &Regex| regex.is_match(text).unwrap_or(false);
        self.regex.as_ref().is_some_and(is_match)
    }

    fn fits_text(&self, element: &Element) -> bool {
        let texts = [
            &element.text,
            &element.value,
            &element.description,
            &element.details.hint,
        ];
        let fits = |text: &str| self.written == text || self.fits(text);
        texts
            .into_iter()
            .filter(|text| !text.is_empty())
            .any(|text| fits(text) || (text.contains('\n') && fits(&text.replace('\n', " "))))
    }

    fn fits_id(&self, id: &str) -> bool {
        !id.is_empty()
            && (self.fits(id) || id.rsplit_once('/').is_some_and(|(_, name)| self.fits(name)))
    }
}

/// Java takes what stands between `\Q` and `\E` as plain text.
fn without_quotation(pattern: &str) -> String {
    let mut parts = pattern.split(r"\Q");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (quoted, rest) = part.split_once(r"\E").unwrap_or((part, ""));
        plain += &fancy_regex::escape(quoted);
        plain += rest;
    }
    plain
}
