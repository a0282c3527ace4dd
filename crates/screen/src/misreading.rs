//! Compares texts as OCR may have misread them.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// A text's letters and digits without accents, and with one for all that look alike.
pub fn outline(text: &str) -> Vec<char> {
    let alike = |c: char| match c {
        'o' => '0',
        'i' | 'l' | '|' => '1',
        other => other,
    };
    let plain: String = text.nfd().flat_map(char::to_lowercase).map(alike).collect();
    let plain = plain.replace("rn", "m").replace("vv", "w");
    plain.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Whether `text` has `part` in it, but for so many characters that are changed, added or lost.
pub fn roughly_holds(text: &[char], part: &[char], errors: usize) -> bool {
    if text.len() + errors < part.len() {
        return false;
    }
    // The errors of each start of `part`, if it ends at the character that was seen last.
    let mut costs: Vec<usize> = (0..=part.len()).collect();
    text.iter().any(|c| {
        let mut diagonal = 0;
        for (index, wanted) in part.iter().enumerate() {
            let changed = diagonal + usize::from(c != wanted);
            diagonal = costs[index + 1];
            costs[index + 1] = changed.min(diagonal + 1).min(costs[index] + 1);
        }
        costs[part.len()] <= errors
    })
}

/// Where `text` has `part` in that way, found in one pass.
pub fn rough_places(text: &[char], part: &[char], errors: usize) -> Vec<Range<usize>> {
    // As above, each with the place in `text` where it begins.
    let mut costs: Vec<(usize, usize)> = (0..=part.len()).map(|cost| (cost, 0)).collect();
    let mut near = Vec::new();
    for (c, end) in text.iter().zip(1..) {
        let mut diagonal = std::mem::replace(&mut costs[0], (0, end));
        for (index, wanted) in part.iter().enumerate() {
            let changed = (diagonal.0 + usize::from(c != wanted), diagonal.1);
            diagonal = costs[index + 1];
            let (cost, start) = diagonal.min(costs[index]);
            costs[index + 1] = changed.min((cost + 1, start));
        }
        let (cost, start) = costs[part.len()];
        if cost <= errors {
            near.push((cost, start..end));
        }
    }

    // A match is still near enough a few characters before and after its end.
    let runs = near.chunk_by(|a, b| a.1.end + 1 == b.1.end);
    let best = runs.filter_map(|run| run.iter().rev().min_by_key(|(cost, _)| *cost));
    best.map(|(_, place)| place.clone()).collect()
}
