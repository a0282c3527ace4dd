//! What the screen itself says about an action, whatever the model says.

use tapfleet_protocol::{Action, Chord, Element, Key, Point, QuestionKind};
use tapfleet_screen::Tree;

use super::words::{self, said};

/// Each concern, with its reason.
pub fn of(
    action: &Action,
    touched: Option<Point>,
    tree: Option<&Tree>,
    more_words: &[String],
) -> Vec<(QuestionKind, String)> {
    if matches!(action, Action::UninstallApp { .. } | Action::ClearApp { .. }) {
        return vec![(QuestionKind::Irreversible, "the app's data is lost".to_owned())];
    }
    let Some(tree) = tree else { return Vec::new() };
    // An empty layer above the content takes no touches.
    let takes_touch = |point: Point| {
        tree.visible()
            .filter(|element| (element.clickable || element.editable) && element.bounds.contains(point))
            .last()
    };
    let named = |point: Point| {
        tree.visible().filter(|element| !element.text.is_empty() && element.bounds.contains(point)).last()
    };
    let reached: Vec<&Element> =
        touched.into_iter().flat_map(|point| [takes_touch(point), named(point), tree.at(point)]).flatten().collect();
    let under = reached.first().copied();
    let focus = under.or_else(|| tree.focus());
    let field = focus.filter(|_| matches!(action, Action::InputText { .. }));
    let mut pressed = match action {
        Action::Move { .. } | Action::Scroll { .. } | Action::ScrollTo { .. } => Vec::new(),
        _ if under.is_some_and(|element| element.editable) => Vec::new(),
        _ => reached.iter().flat_map(|element| control(tree, element)).collect(),
    };
    if is_submitting(action, focus) {
        pressed.extend(form(tree, focus));
    }

    let saying = |elements: &[&Element], words: &[&str]| {
        elements.iter().find_map(|element| Some(format!("{element} says {:?}", said(element, words.iter().copied())?)))
    };
    let irreversible: Vec<&str> =
        words::IRREVERSIBLE.iter().copied().chain(more_words.iter().map(String::as_str)).collect();
    let has_terms = || saying(&tree.visible().collect::<Vec<_>>(), words::TERMS).is_some();
    // "Send verification code" is a button that only asks for one.
    let challenged: Vec<&Element> =
        pressed.iter().copied().filter(|element| element.role != "button").chain(field).collect();
    // An iPhone's tree does not say where the focus is. In doubt, any password field may have it.
    let unknown_field =
        || tree.visible().find(|element| element.password && matches!(action, Action::InputText { .. }));
    let concerns = [
        (QuestionKind::Captcha, saying(&challenged, words::CAPTCHA)),
        (QuestionKind::Irreversible, saying(&pressed, &irreversible)),
        (
            QuestionKind::Credentials,
            field
                .or_else(unknown_field)
                .filter(|field| field.password)
                .map(|field| format!("{field} takes a password")),
        ),
        (QuestionKind::PersonalData, saying(&pressed, words::SIGN_UP)),
        (QuestionKind::Terms, saying(&pressed, words::AGREEING).filter(|_| has_terms())),
    ];
    concerns.into_iter().filter_map(|(kind, why)| Some((kind, why?))).collect()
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

/// The element, and the rest of the button or row that it is a part of. Touching a field presses nothing.
fn control<'a>(tree: &'a Tree, element: &'a Element) -> Vec<&'a Element> {
    let whole = [element].into_iter().chain(tree.ancestors(element)).find(|outer| outer.clickable).unwrap_or(element);
    let is_part = |inner: &&Element| {
        let owner = [*inner].into_iter().chain(tree.ancestors(inner)).find(|outer| outer.clickable);
        inner.number == element.number || owner.is_some_and(|owner| owner.number == whole.number)
    };
    if element.editable { Vec::new() } else { tree.visible().filter(is_part).collect() }
}

fn is_submitting(action: &Action, focus: Option<&Element>) -> bool {
    // The space bar presses a button that has the focus.
    let presses =
        |key: char| matches!(key, '\n' | '\r') || (key == ' ' && focus.is_some_and(|focus| focus.role == "button"));
    match action {
        Action::InputText { text, .. } => text.contains(presses),
        Action::PressKey { keys } => Chord::parse(keys).is_ok_and(|chord| {
            chord.keys().iter().any(|key| *key == Key::Enter || matches!(key, Key::Character(key) if presses(*key)))
        }),
        _ => false,
    }
}

/// What Enter may press: the focused control, or from a field any control in its dialog or window.
fn form<'a>(tree: &'a Tree, focus: Option<&'a Element>) -> Vec<&'a Element> {
    if let Some(own) = focus.filter(|focus| !focus.editable && (focus.clickable || !focus.text.is_empty())) {
        return control(tree, own);
    }
    let frame =
        focus.and_then(|field| tree.ancestors(field).find(|outer| outer.role == "dialog" || outer.parent.is_none()));
    let is_control = |element: &Element| (element.clickable || element.role == "button") && !element.editable;
    let is_part =
        |element: &&Element| !element.editable && (is_control(element) || tree.ancestors(element).any(is_control));
    tree.visible().filter(|element| frame.is_none_or(|frame| tree.holds(frame, element))).filter(is_part).collect()
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Button, Rect, Size, Target};
    use tapfleet_screen::Node;

    use super::*;

    /// What a tap on the blank end of a row with this label raises, under an empty layer and beside terms.
    fn tapping(label: &str) -> Vec<QuestionKind> {
        let node = |text: &str, y: i32, width: u32, children: Vec<Node>| {
            let bounds = Rect { x: 0, y, width, height: 10 };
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
            Tree::new(roots, Size { width: 100, height: 100 }),
            Action::Tap { target: Target::default(), button: Button::Left },
        );
        of(&tap, Some(Point { x: 90, y: 5 }), Some(&tree), &["löschen".to_owned()])
            .into_iter()
            .map(|(kind, _)| kind)
            .collect()
    }

    #[test]
    fn a_row_is_judged_by_its_label() {
        for label in ["PAY $4", "立即支付", "Close  account", "Konto löschen"] {
            assert_eq!(tapping(label), [QuestionKind::Irreversible], "{label}");
        }
        assert_eq!(tapping("I’m not a robot"), [QuestionKind::Captcha]);
        assert_eq!(tapping("Agree and sign up"), [QuestionKind::PersonalData, QuestionKind::Terms]);
        assert_eq!([tapping("Display"), tapping("Deleted items")], [[], []]);
    }

    #[test]
    fn typing_with_no_known_focus_may_be_a_password() {
        let size = Size { width: 9, height: 9 };
        let field = Element { editable: true, password: true, bounds: size.into(), ..Element::default() };
        let tree = Tree::new(vec![Node { element: field, children: vec![] }], size);
        let kinds = |action| of(&action, None, Some(&tree), &[]).into_iter().map(|(kind, _)| kind).collect::<Vec<_>>();
        assert_eq!(
            kinds(Action::InputText { text: "guess".into(), target: None, clear: false }),
            [QuestionKind::Credentials]
        );
        assert_eq!(kinds(Action::Wait { duration_ms: 1 }), []);
    }
}
