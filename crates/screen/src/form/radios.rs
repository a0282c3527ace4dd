//! Which radio buttons belong together. A tree seldom says.

use tapfleet_protocol::Element;

use super::{
    caption::{is_words, label_of},
    choice::Choice,
};
use crate::{Tree, fold, is_field};

/// Those that follow one another in one container, with no question and no other control between them.
pub fn group<'a>(tree: &'a Tree, radio: &'a Element) -> Vec<Choice<'a>> {
    let radios = |outer: &Element| tree.within(outer).filter(|it| it.role == "radio").count();
    let container = tree
        .ancestors(radio)
        .find(|outer| radios(outer) > 1)
        .unwrap_or(radio);
    let mut choices: Vec<Choice<'_>> = tree
        .within(container)
        .filter(|it| it.role == "radio")
        .map(|element| Choice {
            element,
            label: label_of(tree, element),
        })
        .collect();

    let is_label = |words: &Element| {
        choices
            .iter()
            .any(|it| fold(&it.label).contains(&fold(&words.text)))
    };
    let breaks: Vec<u32> = tree
        .within(container)
        .filter(|it| it.role != "radio" && (is_field(it) || (is_words(tree, it) && !is_label(it))))
        .map(|it| it.number)
        .collect();
    let run_of = |element: &Element| breaks.partition_point(|number| *number < element.number);
    choices.retain(|choice| run_of(choice.element) == run_of(radio));
    choices
}
