//! Copies text from the screen into the task's output.

use serde_json::Value;
use tapfleet_protocol::{Action, Element, Rect, Target};
use tapfleet_screen::{Purpose, Tree, bare, fold};

use crate::{context::Context, fault::Fault, locate, planned::Planned};

/// What a `read` gives, and what the recording of a manual task ends on, must be from after the last input.
pub async fn await_effect_before(cx: &mut Context<'_>, planned: &Planned) -> Result<(), Fault> {
    match &planned.step.action {
        Action::Read { target, all, .. } if !target.is_visual() => {
            let text = |tree: &Tree| {
                Some(
                    text_of(tree, &planned.renumbered(target, tree).ok()?, *all)
                        .ok()?
                        .0,
                )
            };
            cx.screen.await_new_answer(text).await
        }
        Action::Read { .. } => cx.screen.await_reaction(true).await.map(drop),
        Action::Done { success: true, .. } if cx.request().manual => {
            cx.screen.await_reaction(true).await.map(drop)
        }
        _ => Ok(()),
    }
}

/// The text of the target, or a list of the texts of all its matches. A vision model reads what the tree lacks.
pub async fn read(
    cx: &mut Context<'_>,
    planned: &Planned,
    target: &Target,
    all: bool,
) -> Result<Value, Fault> {
    let area = if target.describe.is_some() {
        None
    } else if target.is_visual() {
        Some(
            locate::target(cx, planned, target, Purpose::Look)
                .await?
                .area,
        )
    } else {
        let read = |tree: &Tree| text_of(tree, &planned.renumbered(target, tree)?, all);
        match cx.screen.watch(planned.patience, read).await {
            Ok((_, Some(blank))) if cx.models.locator().is_some() => Some(blank),
            Ok((text, _)) => return Ok(text),
            Err(miss) if locate::is_for_vision(cx, planned, target, &miss).await? => None,
            Err(miss) => return Err(miss),
        }
    };

    let what = target
        .describe
        .clone()
        .unwrap_or_else(|| target.to_string());
    let text = locate::transcribe(cx, &what, area).await?;
    Ok(if all {
        text.lines().collect()
    } else {
        text.into()
    })
}

/// Who names a field by all that it shows means its hint.
fn shows_hint(tree: &Tree, field: &Element, target: &Target) -> bool {
    let is_in_doubt =
        tree.has_unmarked_hints && field.editable && !field.focused && field.text.is_empty();
    is_in_doubt
        && target
            .text
            .as_ref()
            .is_some_and(|text| fold(text) == fold(&field.value))
}

/// Also gives the place of an element that has no text in the tree, and may be drawing it.
fn text_of(tree: &Tree, target: &Target, all: bool) -> Result<(Value, Option<Rect>), Fault> {
    if all {
        let texts = tree
            .find_all(target, Purpose::Read)?
            .into_iter()
            .map(|element| content(tree, element));
        return Ok((texts.collect::<Result<_, _>>()?, None));
    }
    let element = tree.find(target, Purpose::Read)?;
    let text = if shows_hint(tree, element, target) {
        "".into()
    } else {
        content(tree, element)?
    };
    let blank = (text == "" && !element.editable).then_some(element.bounds);
    Ok((text, blank))
}

/// A container gives the text inside it, a line for each element.
fn content(tree: &Tree, element: &Element) -> Result<Value, Fault> {
    let element = element.redacted();
    if element.password {
        return Err(Fault::step(format!(
            "{element} is a password field, which is never read"
        )));
    }
    if element.editable || !element.content().is_empty() {
        return Ok(element.content().into());
    }
    let inside = tree.visible().filter(|inner| {
        tree.ancestors(inner)
            .any(|outer| outer.number == element.number)
    });
    // Browsers give a paragraph's text again in its children.
    let is_echo = |inner: &Element| {
        let Some(parent) = tree.ancestors(inner).next() else {
            return false;
        };
        let children = tree
            .within(parent)
            .filter(|child| child.parent == Some(parent.number));
        let together: String = children.map(Element::content).collect();
        parent.content() == inner.content()
            || bare(parent.content()) == bare(&together) && !bare(&together).is_empty()
    };
    let lines: Vec<&str> = inside
        .filter(|inner| !is_echo(inner))
        .map(|inner| inner.redacted().content())
        .filter(|line| !line.is_empty())
        .collect();
    Ok(if lines.is_empty() {
        element.description.clone()
    } else {
        lines.join("\n")
    }
    .into())
}
