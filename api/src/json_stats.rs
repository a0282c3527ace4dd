//! What can be told of JSON without building it, which takes many times the memory of its text.

use tapfleet_protocol::{Invalid, Limits};

/// A batch's tasks and rows are no deeper than this, also inside a schedule, and no other list is
/// as shallow.
const OUTER_LEVELS: usize = 3;
/// About what serde_json allocates for each.
const OBJECT_BYTES: usize = 640;
const LIST_BYTES: usize = 160;
const VALUE_BYTES: usize = 64;
/// How many times its limit a text may take once it is built.
const MOST_GROWTH: usize = 12;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct JsonStats {
    pub depth: usize,
    pub bytes_outside_strings: usize,
    pub longest_outer_list: usize,
    /// The memory that it takes once it is built, without its strings.
    pub parsed_bytes: usize,
}

impl JsonStats {
    pub fn of(json: &[u8]) -> Self {
        let (mut stats, mut level, mut in_string, mut escaped) =
            (Self::default(), 0_usize, false, false);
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
                stats.longest_outer_list = stats.longest_outer_list.max(*count);
            }
            stats.parsed_bytes += match (in_string, byte) {
                (false, b'{') => OBJECT_BYTES,
                (false, b'[') => LIST_BYTES,
                (false, b',') => VALUE_BYTES,
                _ => 0,
            };
            stats.depth = stats.depth.max(level);
            stats.bytes_outside_strings += usize::from(!in_string);
        }
        stats
    }

    /// Holds it to the limit of `most` bytes that `limits.<setting>` is.
    pub fn check(&self, setting: &str, most: usize) -> Result<(), Invalid> {
        if self.bytes_outside_strings > most {
            return Err(Limits::exceeded("", setting, most, "bytes"));
        }
        if self.parsed_bytes > MOST_GROWTH * most {
            let unit = "bytes of memory for its JSON objects and values";
            return Err(Limits::exceeded("", setting, MOST_GROWTH * most, unit));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_in_strings_and_deep_lists_does_not_count() {
        let json = br#"{"a":["[,[\"[[","\\",{"b":[1,2,3,4,5],"c":1,"d":1,"e":1}]}"#;
        let parsed_bytes = 2 * OBJECT_BYTES + 2 * LIST_BYTES + 9 * VALUE_BYTES;
        let expected = JsonStats {
            depth: 4,
            bytes_outside_strings: 37,
            longest_outer_list: 3,
            parsed_bytes,
        };
        assert_eq!(JsonStats::of(json), expected);
    }
}
