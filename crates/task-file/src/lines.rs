//! Finds the line of a field that the decoder has named.

use tapfleet_protocol::loose_name;

/// Nothing in a file is nested deeper.
pub const MOST_DEPTH: usize = 100;

/// The line of each path, in the order of the file.
#[derive(Default)]
pub struct Lines(Vec<(String, usize)>);

impl Lines {
    /// The line of a field. Shorthand moves fields, so failing that, of the same key nearby, or of what holds it.
    pub fn of(&self, field: &str) -> usize {
        let field = loose_name(field);
        if let Some(line) = self.first(|path| path == field) {
            return line;
        }

        let key = field.rfind('.').map(|dot| &field[dot..]);
        field
            .rmatch_indices(['.', '['])
            .take(MOST_DEPTH)
            .map(|(end, _)| &field[..end])
            .filter(|holder| !holder.is_empty())
            .find_map(|holder| self.within(holder, key))
            .unwrap_or(1)
    }

    pub(crate) fn push(&mut self, path: &str, line: usize) {
        self.0.push((path.to_owned(), line));
    }

    /// The line of `key` anywhere in `holder`, or else of `holder` itself.
    fn within(&self, holder: &str, key: Option<&str>) -> Option<usize> {
        let own = self.first(|path| path == holder)?;
        let of_key =
            key.and_then(|key| self.first(|path| path.starts_with(holder) && path.ends_with(key)));
        Some(of_key.unwrap_or(own))
    }

    fn first(&self, matches: impl Fn(&str) -> bool) -> Option<usize> {
        let (_, line) = self.0.iter().find(|(path, _)| matches(path))?;
        Some(*line)
    }
}
