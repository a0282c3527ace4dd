//! `{{placeholders}}` in a task's text.

use std::collections::BTreeSet;

/// What the journal has in place of text that was typed into a password field.
pub const TYPED_PASSWORD: &str = "{{secret.typed_password}}";
pub const TYPED_PASSWORD_NAME: &str = "typed_password";

/// What stands between the braces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder<'a> {
    Variable(&'a str),
    Output(&'a str),
    Secret(&'a str),
    /// A cell of the row that a `for_each` is at.
    Row(&'a str),
    DeviceName,
    TaskFolder,
}

impl Placeholder<'_> {
    /// What stands between its braces.
    pub fn name(self) -> String {
        match self {
            Self::Variable(name) => name.to_owned(),
            Self::Output(key) => format!("output.{key}"),
            Self::Secret(name) => format!("secret.{name}"),
            Self::Row(column) => format!("row.{column}"),
            Self::DeviceName => "device.name".to_owned(),
            Self::TaskFolder => "task.folder".to_owned(),
        }
    }
}

impl std::fmt::Display for Placeholder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{{{{{}}}}}", self.name())
    }
}

/// Replaces each placeholder with what `lookup` gives. It is one pass: values are never expanded in turn.
pub fn expand<'a>(
    text: &'a str,
    mut lookup: impl FnMut(Placeholder<'a>) -> Result<String, String>,
) -> Result<String, String> {
    let mut expanded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("{{") {
        expanded.push_str(before);
        if let Some(after_escape) = after.strip_prefix("{{") {
            expanded.push_str("{{");
            rest = after_escape;
            continue;
        }
        let (inside, after) = after
            .split_once("}}")
            .ok_or("a {{ is never closed; write {{{{ for the braces themselves")?;
        expanded.push_str(&lookup(parse(inside.trim())?)?);
        rest = after;
    }
    expanded.push_str(rest);
    Ok(expanded)
}

/// The template that gives this text.
pub fn escape(text: &str) -> String {
    text.replace("{{", "{{{{")
}

/// The placeholders of a text, up to one that cannot be read.
pub fn placeholders(text: &str) -> Vec<Placeholder<'_>> {
    let mut found = Vec::new();
    drop(expand(text, |placeholder| {
        found.push(placeholder);
        Ok(String::new())
    }));
    found
}

/// The names of the variables in a text.
pub fn variables(text: &str) -> BTreeSet<String> {
    let variables = placeholders(text)
        .into_iter()
        .filter(|found| matches!(found, Placeholder::Variable(_)));
    variables.map(Placeholder::name).collect()
}

/// Whether `name` can name a variable or a key of the output.
pub fn is_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// The variable that a column with this heading gives: `Invoice No.` is `invoice_no`.
pub fn name_for(heading: &str) -> String {
    let words = heading
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// The cell that `{{row.COLUMN}}` means: by its very heading, or else by one of the same name.
pub fn cell<'a>(row: &'a crate::Output, column: &str) -> Option<&'a serde_json::Value> {
    let name = name_for(column);
    let alike = || row.iter().find(|(heading, _)| name_for(heading) == name);
    row.get(column).or_else(|| Some(alike()?.1))
}

/// With these variables in their places. Nothing if it has any other placeholder.
pub fn with_variables(text: &str, variables: &crate::Variables) -> Option<String> {
    let known = |placeholder| match placeholder {
        Placeholder::Variable(name) => variables
            .get(name)
            .filter(|value| value.len() <= 1_000)
            .cloned(),
        _ => None,
    };
    expand(text, |placeholder| {
        known(placeholder).ok_or_else(String::new)
    })
    .ok()
}

fn parse(inside: &str) -> Result<Placeholder<'_>, String> {
    match inside.split_once('.') {
        None if is_name(inside) => Ok(Placeholder::Variable(inside)),
        Some(("output", key)) if is_name(key) => Ok(Placeholder::Output(key)),
        Some(("secret", name)) if is_name(name) => Ok(Placeholder::Secret(name)),
        Some(("row", column)) if !name_for(column).is_empty() => Ok(Placeholder::Row(column)),
        Some(("device", "name")) => Ok(Placeholder::DeviceName),
        Some(("task", "folder")) => Ok(Placeholder::TaskFolder),
        _ if inside.contains(' ') && inside.len() <= 60 && !inside.contains(['{', '}', '\n']) => {
            Err(format!(
                "{inside:?} is not a placeholder: for a column of that name, write {}",
                Placeholder::Variable(&name_for(inside))
            ))
        }
        _ => Err(format!(
            "{:?} is not a placeholder: use a variable's name, output.KEY, secret.NAME, row.COLUMN, device.name or task.folder, or {} for the braces themselves",
            inside.chars().take(40).collect::<String>(),
            "{{{{"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<String, String> {
        expand(text, |placeholder| match placeholder {
            Placeholder::Variable("sly") => Ok("{{device.name}}".into()),
            Placeholder::Variable(name) => Ok(name.to_uppercase()),
            Placeholder::Output(key) | Placeholder::Row(key) => Ok(format!("<{key}>")),
            Placeholder::Secret(name) => Ok(format!("*{name}*")),
            Placeholder::DeviceName | Placeholder::TaskFolder => Ok("desk".into()),
        })
    }

    #[test]
    fn expands_every_kind_once() {
        assert_eq!(
            expanded("{{a}}, {{ output.total }} on {{device.name}}").unwrap(),
            "A, <total> on desk"
        );
        assert_eq!(expanded("{{sly}}").unwrap(), "{{device.name}}");
        assert_eq!(expanded("{{{{a}} } {").unwrap(), "{{a}} } {");
    }

    #[test]
    fn refuses_what_it_cannot_read() {
        assert!(expanded("{{a").unwrap_err().contains("never closed"));
        assert!(
            expanded("{{a b}}")
                .unwrap_err()
                .contains("not a placeholder")
        );
        assert!(
            expanded("{{device.serial}}")
                .unwrap_err()
                .contains("not a placeholder")
        );
    }
}
