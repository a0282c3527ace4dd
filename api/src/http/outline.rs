//! What can be told of JSON without building it, which takes many times the memory of its text.

/// A batch's tasks and rows are no deeper than this, also inside a schedule, and no other list is as shallow.
const OUTER_LEVELS: usize = 3;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub depth: usize,
    pub bytes_outside_strings: usize,
    pub longest_outer_list: usize,
}

impl Outline {
    pub fn of(json: &[u8]) -> Self {
        let (mut outline, mut level, mut in_string, mut escaped) = (Self::default(), 0_usize, false, false);
        let mut items = [0; OUTER_LEVELS + 1];
        for byte in json {
            match (in_string, byte) {
                _ if escaped => escaped = false,
                (true, b'\\') => escaped = true,
                (_, b'"') => in_string = !in_string,
                (false, b'[' | b'{') => level += 1,
                (false, b']' | b'}') => level = level.saturating_sub(1),
                _ => {}
            }
            // An object counts no items.
            if !in_string && let Some(count) = items.get_mut(level) {
                match byte {
                    b'[' | b'{' => *count = usize::from(*byte == b'['),
                    b',' if *count > 0 => *count += 1,
                    _ => {}
                }
                outline.longest_outer_list = outline.longest_outer_list.max(*count);
            }
            outline.depth = outline.depth.max(level);
            outline.bytes_outside_strings += usize::from(!in_string);
        }
        outline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_in_strings_and_deep_lists_does_not_count() {
        let json = br#"{"a":["[,[\"[[","\\",{"b":[1,2,3,4,5],"c":1,"d":1,"e":1}]}"#;
        assert_eq!(Outline::of(json), Outline { depth: 4, bytes_outside_strings: 37, longest_outer_list: 3 });
    }
}
