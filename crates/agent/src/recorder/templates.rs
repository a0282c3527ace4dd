//! Puts placeholders back where a run had their values.

use tapfleet_protocol::{Target, template};

/// A shorter value is also a word of too many labels, so in a label it counts only if it is all of it.
/// It is in bytes, since two Chinese characters are a whole name.
const TELLING_BYTES: usize = 3;

#[derive(Default)]
pub struct Templates {
    /// Each placeholder's name and its value, the longest value first.
    values: Vec<(String, String)>,
}

impl Templates {
    pub fn set(&mut self, name: String, value: &str) {
        self.values.retain(|(known, _)| *known != name);
        self.values
            .extend((!value.trim().is_empty()).then(|| (name, value.to_owned())));
        self.values
            .sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
    }

    /// For text that is typed, which must be the value to the letter. A secret's placeholder stays what it is.
    pub fn typed(&self, text: &str) -> String {
        self.replace(text, |value, there| value == there)
            .replace("{{{{secret.", "{{secret.")
    }

    /// For text that is looked for, in any letter case.
    pub fn label(&self, text: &str) -> String {
        self.replace(text, |value, there| {
            value.eq_ignore_ascii_case(there)
                && (value.len() >= TELLING_BYTES || there.len() == text.len())
        })
    }

    pub fn target(&self, mut target: Target) -> Target {
        target.text = target.text.map(|text| self.label(&text));
        target.row = target.row.map(|row| self.label(&row));
        target.column = target.column.map(|column| self.label(&column));
        target.id = target.id.as_deref().map(template::escape);
        for anchor in target.anchors_mut() {
            *anchor = self.target(anchor.clone());
        }
        target
    }

    /// A target as it was on the screen.
    pub fn filled_in(&self, target: &Target) -> Target {
        let value = |placeholder: template::Placeholder<'_>| {
            let known = self
                .values
                .iter()
                .find(|(name, _)| *name == placeholder.name());
            known
                .map(|(_, value)| value.clone())
                .ok_or_else(String::new)
        };
        let mut filled = target.clone();
        for text in [&mut filled.text, &mut filled.row, &mut filled.column]
            .into_iter()
            .flatten()
        {
            *text = template::expand(text, value).unwrap_or_else(|_| text.clone());
        }
        for anchor in filled.anchors_mut() {
            *anchor = self.filled_in(anchor);
        }
        filled
    }

    fn replace(&self, text: &str, is_value: impl Fn(&str, &str) -> bool) -> String {
        let (mut template, mut at) = (String::new(), 0);
        while let Some(next) = text[at..].chars().next() {
            let is_there = |value: &str| {
                text.get(at..at + value.len())
                    .is_some_and(|there| is_value(value, there))
                    && is_edge(text, at)
                    && is_edge(text, at + value.len())
            };
            let (written, length) = match self.values.iter().find(|(_, value)| is_there(value)) {
                // A lone brace before it would be read as a part of the placeholder.
                Some((name, value)) if !template.ends_with('{') => {
                    (format!("{{{{{name}}}}}"), value.len())
                }
                _ if text[at..].starts_with("{{") => ("{{{{".to_owned(), 2),
                _ => (next.to_string(), next.len_utf8()),
            };
            template += &written;
            at += length;
        }
        template
    }
}

/// Whether no word of a script that has spaces goes on across this place.
fn is_edge(text: &str, at: usize) -> bool {
    let in_word = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{2e80}');
    !(in_word(text[..at].chars().next_back()) && in_word(text[at..].chars().next()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_counts_as_whole_words_and_a_short_one_only_as_a_whole_label() {
        let mut templates = Templates::default();
        for (name, value) in [
            ("who", "Ann"),
            ("count", "1"),
            ("full", "Ann Lee"),
            ("city", "上海"),
        ] {
            templates.set(name.into(), value);
        }
        assert_eq!(
            templates.typed("Ann Lee, Ann, Anna, ann: 1 {{x}} {{secret.pin}}"),
            "{{full}}, {{who}}, Anna, ann: {{count}} {{{{x}} {{secret.pin}}"
        );
        assert_eq!(
            ["Hello, ANN", "Row 1", "1", "去上海"].map(|text| templates.label(text)),
            ["Hello, {{who}}", "Row 1", "{{count}}", "去{{city}}"]
        );
    }
}
