//! Says why a target was not found, and what is there instead.

use tapfleet_protocol::{Element, Target};

use super::words::{fold, id_words};
use crate::Tree;

const CANDIDATES: usize = 5;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Miss {
    #[error("no element matches {target}; {}{}", suggest(nearest), warn(*unusable))]
    Absent { target: String, nearest: Vec<String>, unusable: Option<&'static str> },
    #[error("{0} is disabled")]
    Disabled(String),
    #[error("{target} is past the last of {count} matches; index counts from 0")]
    TooFew { target: String, count: usize },
    #[error("the target is not a regular expression: {0}")]
    Pattern(#[from] regex::Error),
}

fn suggest(nearest: &[String]) -> String {
    if nearest.is_empty() {
        "the screen has no named elements".to_owned()
    } else {
        format!("nearest: {}", nearest.join(", "))
    }
}

fn warn(unusable: Option<&str>) -> String {
    unusable.map(|why| format!("; the element tree is unusable, as {why}")).unwrap_or_default()
}

impl Miss {
    pub(super) fn absent(tree: &Tree, target: &Target) -> Self {
        let start = |text: &str| text.chars().take(200).collect::<String>();
        let wanted = fold(&start(target.text.as_deref().or(target.id.as_deref()).unwrap_or_default()));
        let likeness = |element: &Element| {
            let names = [&element.text, &element.value, &element.description].map(|name| fold(&start(name)));
            let names = names.into_iter().chain([id_words(&element.id)]).filter(|name| !name.is_empty());
            let of_name = names.map(|name| strsim::jaro_winkler(&wanted, &name)).fold(0.0, f64::max);
            of_name + if target.role.as_ref() == Some(&element.role) { 0.1 } else { 0.0 }
        };
        let mut named: Vec<(f64, &Element)> = tree
            .visible()
            .filter(|element| !element.name().is_empty())
            .map(|element| (likeness(element), element))
            .collect();
        named.sort_by(|a, b| b.0.total_cmp(&a.0));
        let nearest = named.into_iter().take(CANDIDATES).map(|(_, element)| element.to_string()).collect();
        Self::Absent { target: target.to_string(), nearest, unusable: tree.unusable() }
    }
}
