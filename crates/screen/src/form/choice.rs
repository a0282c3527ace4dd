//! The options of a select, a list or a radio group, and which one a value means.

use tapfleet_protocol::{Element, quoted};

use crate::{Tree, fold};

const MOST_SUGGESTED: usize = 5;

#[derive(Clone, Debug)]
pub struct Choice<'a> {
    pub element: &'a Element,
    pub label: String,
}

impl Choice<'_> {
    /// The place of the one that has this label.
    pub fn find(among: &[Self], label: &str) -> Result<usize, String> {
        choose(among.iter().map(|choice| choice.label.as_str()), label)
    }

    pub fn is_chosen(&self) -> bool {
        self.element
            .checked
            .unwrap_or(self.element.details.is_selected)
    }
}

/// The place of the one label that is the value. Letter case and spacing count only where they tell two apart.
pub fn choose<'a>(labels: impl IntoIterator<Item = &'a str>, value: &str) -> Result<usize, String> {
    let labels: Vec<&str> = labels.into_iter().collect();
    let places = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..labels.len()).filter(|at| is_it(labels[*at])).collect()
    };
    let wanted = fold(value);
    let exact = places(&|label| label.trim() == value.trim());
    let found = if exact.is_empty() {
        places(&|label| fold(label) == wanted)
    } else {
        exact
    };

    match found[..] {
        [only] => Ok(only),
        [] => {
            let likeness = |label: &str| strsim::jaro_winkler(&wanted, &fold(label));
            let mut nearest = labels.clone();
            nearest.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
            let nearest: Vec<String> = nearest
                .into_iter()
                .take(MOST_SUGGESTED)
                .map(quoted)
                .collect();
            Err(match nearest.is_empty() {
                true => "shows no options".to_owned(),
                false => format!(
                    "has no option {}; nearest: {}",
                    quoted(value),
                    nearest.join(", ")
                ),
            })
        }
        _ => Err(format!(
            "has {} options {}: tap the right one by its index",
            found.len(),
            quoted(value)
        )),
    }
}

#[doc(hidden)]
impl Tree {
    /// The items that show inside a list, a menu or a select.
    pub fn choices_in<'a>(&'a self, list: &Element) -> Vec<Choice<'a>> {
        let marked: Vec<&Element> = self
            .within(list)
            .filter(|it| matches!(it.role.as_str(), "menuitem" | "listitem"))
            .collect();
        let items = match marked.is_empty() && list.role == "list" {
            true => self
                .within(list)
                .filter(|it| it.parent == Some(list.number))
                .collect(),
            false => marked,
        };
        let choice = |element: &'a Element| {
            let label = self
                .within(element)
                .map(|it| &it.text)
                .find(|text| !text.is_empty());
            Choice {
                element,
                label: label.cloned().unwrap_or_default(),
            }
        };
        items.into_iter().map(choice).collect()
    }

    /// The list that has opened since `before`, with its options. It may be anywhere in the tree.
    pub fn opened_list(&self, before: &Tree) -> Option<(&Element, Vec<Choice<'_>>)> {
        let is_list = |it: &&Element| matches!(it.role.as_str(), "list" | "menu" | "popupmenu");
        let labels = |choices: &[Choice<'_>]| {
            choices
                .iter()
                .map(|it| it.label.clone())
                .collect::<Vec<_>>()
        };
        let known: Vec<(&Element, Vec<String>)> = before
            .visible()
            .filter(is_list)
            .map(|list| (list, labels(&before.choices_in(list))))
            .collect();
        let is_new = |(list, choices): &(&Element, Vec<Choice<'_>>)| {
            let is_old = |(old, shown): &(&Element, Vec<String>)| {
                let is_in_place =
                    old.bounds == list.bounds && choices.iter().any(|it| shown.contains(&it.label));
                // A phone's form is itself a list, and shares the chosen option with the list that opens.
                let holds_form = before.within(old).any(|it| it.role == "combobox");
                let is_form = holds_form && self.within(list).any(|it| it.role == "combobox");
                is_form || (!holds_form && (is_in_place || *shown == labels(choices)))
            };
            !choices.is_empty() && !known.iter().any(is_old)
        };
        self.visible()
            .filter(is_list)
            .map(|list| (list, self.choices_in(list)))
            .find(is_new)
    }
}
