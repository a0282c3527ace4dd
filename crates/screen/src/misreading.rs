//! Compares texts as OCR may have misread them.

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
