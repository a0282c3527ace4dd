//! What the screen says about an action beside its risk: that it meets a captcha, a password, a sign-up or terms.

use tapfleet_protocol::{Action, ActionClass, Element, Point, QuestionKind, quoted};
use tapfleet_screen::Tree;

use super::pressed;
use crate::words::{self, Words};

/// Each concern, with its reason.
pub fn of(action: &Action, touched: Option<Point>, tree: &Tree) -> Vec<(QuestionKind, String)> {
    let focus = touched
        .and_then(|point| pressed::under(tree, point).or(tree.at(point)))
        .or_else(|| tree.focus());
    let field = focus.filter(|_| action.entry().is_some());
    let mut pressed = match touched {
        Some(point) if action.facts().class == ActionClass::Press => pressed::at(tree, point),
        _ => Vec::new(),
    };
    if pressed::is_submitting(action, focus) {
        pressed.extend(
            pressed::focused_control(tree, focus).unwrap_or_else(|| pressed::form(tree, focus)),
        );
    }

    let saying = |elements: &[&Element], words: &Words| {
        elements.iter().find_map(|element| {
            Some(format!(
                "{element} says {}",
                quoted(words.said_by(element)?)
            ))
        })
    };
    let has_terms = || saying(&tree.visible().collect::<Vec<_>>(), &words::TERMS).is_some();
    // "Send verification code" is a button that only asks for one.
    let challenged: Vec<&Element> = pressed
        .iter()
        .copied()
        .filter(|element| element.role != "button")
        .chain(field)
        .collect();
    // Not every tree says where the focus is. In doubt, any password field may have it.
    let unknown_field = || {
        tree.visible()
            .find(|element| element.password && matches!(action, Action::InputText { .. }))
    };
    let concerns = [
        (QuestionKind::Captcha, saying(&challenged, &words::CAPTCHA)),
        (
            QuestionKind::Credentials,
            field
                .or_else(unknown_field)
                .filter(|field| field.password)
                .map(|field| format!("{field} takes a password")),
        ),
        (
            QuestionKind::PersonalData,
            saying(&pressed, &words::SIGN_UP),
        ),
        (
            QuestionKind::Terms,
            saying(&pressed, &words::AGREEING).filter(|_| has_terms()),
        ),
    ];
    concerns
        .into_iter()
        .filter_map(|(kind, why)| Some((kind, why?)))
        .collect()
}

pub fn meaning(kind: QuestionKind) -> &'static str {
    match kind {
        QuestionKind::Irreversible => "may not be undone",
        QuestionKind::Credentials => "enters a credential",
        QuestionKind::PersonalData => "enters personal data or creates an account",
        QuestionKind::Terms => "accepts terms",
        QuestionKind::Permissions => "grants a permission",
        _ => "needs a person's word",
    }
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Button, Rect, Size, Target};
    use tapfleet_screen::Node;

    use super::*;

    /// What a tap on the blank end of a row with this label raises, under an empty layer and beside terms.
    fn tapping(label: &str) -> Vec<QuestionKind> {
        let node = |text: &str, y: i32, width: u32, children: Vec<Node>| {
            let bounds = Rect {
                x: 0,
                y,
                width,
                height: 10,
            };
            Node {
                element: Element {
                    text: text.to_owned(),
                    bounds,
                    clickable: !children.is_empty(),
                    ..Element::default()
                },
                children,
            }
        };
        let roots = vec![
            node("", 0, 100, vec![node(label, 0, 50, vec![])]),
            node("Terms of use", 50, 100, vec![]),
            node("", 0, 100, vec![]),
        ];
        let (tree, tap) = (
            Tree::new(
                roots,
                Size {
                    width: 100,
                    height: 100,
                },
            ),
            Action::Tap {
                target: Target::default(),
                button: Button::Left,
            },
        );
        of(&tap, Some(Point { x: 90, y: 5 }), &tree)
            .into_iter()
            .map(|(kind, _)| kind)
            .collect()
    }

    #[test]
    fn a_row_is_judged_by_its_label() {
        assert_eq!(tapping("Akzeptieren"), [QuestionKind::Terms]);
        assert_eq!(tapping("I’m not a robot"), [QuestionKind::Captcha]);
        assert_eq!(
            tapping("Agree and sign up"),
            [QuestionKind::PersonalData, QuestionKind::Terms]
        );
        assert_eq!(tapping("Display"), []);
    }

    #[test]
    fn typing_with_no_known_focus_may_be_a_password() {
        let size = Size {
            width: 9,
            height: 9,
        };
        let field = Element {
            editable: true,
            password: true,
            bounds: size.into(),
            ..Element::default()
        };
        let tree = Tree::new(
            vec![Node {
                element: field,
                children: vec![],
            }],
            size,
        );
        let kinds = |action| {
            of(&action, None, &tree)
                .into_iter()
                .map(|(kind, _)| kind)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            kinds(Action::InputText {
                text: "guess".into(),
                target: None,
                clear: false
            }),
            [QuestionKind::Credentials]
        );
        assert_eq!(kinds(Action::Wait { duration_ms: 1 }), []);
    }
}
