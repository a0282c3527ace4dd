//! Finds what a `read` copies into the task's output.

use serde_json::Value;
use tapfleet_protocol::{Action, Element, Rect, Target};
use tapfleet_screen::{Drawn, Field, FieldKind, Miss, Purpose, Tree, bare, fold};

use super::resolved::{Found, Resolved};
use crate::{context::Context, fault::Fault, locate, planned::Planned};

/// What a `read` gives, and what the recording of a manual task ends on, must be from after the last input.
pub async fn await_effect_before(cx: &mut Context<'_>, planned: &Planned) -> Result<(), Fault> {
    match &planned.step.action {
        Action::Read { target, all, .. } if !target.is_visual() => {
            let text = |tree: &Tree| match find(tree, &planned.renumbered(target, tree).ok()?, *all)
                .ok()?
            {
                (Found::Value(value), _) => Some(value),
                (Found::Table(table), _) => Some(tree.lines(&table).into()),
            };
            cx.screen.await_new_answer(target, text).await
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
) -> Result<Resolved, Fault> {
    let found = |found: Found| Resolved {
        read: Some(found),
        ..Resolved::default()
    };
    let area = if target.describe.is_some() {
        None
    } else if target.is_visual() {
        Some(
            locate::target(cx, planned, target, Purpose::Look)
                .await?
                .area,
        )
    } else {
        let read = |tree: &Tree| {
            if planned.is_models() && tree.drawn().any(Drawn::is_withheld) {
                return Err(Fault::step(
                    "this screen may show a secret, so its pixels are not read for a model",
                ));
            }
            find(tree, &planned.renumbered(target, tree)?, all)
        };
        let by_ocr = |tree: &Tree| {
            let target = planned.renumbered(target, tree).ok()?;
            Some(tree.find(&target, Purpose::Read).ok()?.from_pixels)
        };
        match cx.screen.watch_for(target, planned.patience, read).await {
            Ok((_, Some(blank))) if cx.models.locator().is_some() => Some(blank),
            Ok((text, _)) => {
                if cx.screen.last_searched().as_deref().and_then(by_ocr) == Some(true) {
                    cx.reporter.note(locate::BY_OCR);
                }
                return Ok(found(text));
            }
            Err(miss) if locate::is_for_vision(cx, planned, target, &miss).await? => None,
            Err(miss) => return Err(miss),
        }
    };

    let what = target
        .describe
        .clone()
        .unwrap_or_else(|| target.to_string());
    let text = locate::transcribe(cx, &what, area).await?;
    Ok(found(Found::Value(if all {
        text.lines().collect()
    } else {
        text.into()
    })))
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
fn find(tree: &Tree, target: &Target, all: bool) -> Result<(Found, Option<Rect>), Fault> {
    if all {
        refuse_part_of_drawn(tree, target)?;
        let texts = tree
            .find_all(target, Purpose::Read)?
            .into_iter()
            .map(|element| content(tree, element));
        return Ok((Found::Value(texts.collect::<Result<_, _>>()?), None));
    }
    if target.maestro.is_some() {
        let text = as_maestro_copies(tree, tree.find(target, Purpose::Read)?)?;
        return Ok((Found::Value(text), None));
    }
    if let Ok(element) = tree.find(target, Purpose::Read)
        && element.from_pixels
    {
        return Ok((Found::Value(drawn_text(tree, element, target)?), None));
    }
    if let Some(field) = tree.field_to_read(target) {
        return Ok((Found::Value(value(field, target)?), None));
    }

    let element = match tree.find(target, Purpose::Read) {
        Ok(element) if !matches!(element.role.as_str(), "table" | "list") => element,
        Ok(table) => return Ok((Found::Table(Box::new(table.clone())), None)),
        Err(miss) => {
            return Ok((
                Found::Table(Box::new(table_of_cell(tree, target).ok_or(miss)?.clone())),
                None,
            ));
        }
    };
    // Several rows may have the text.
    if target.is_cell()
        && target.index.is_none()
        && let Err(miss @ Miss::Ambiguous { .. }) = tree.find(target, Purpose::Input)
    {
        return Err(miss.into());
    }
    let text = match Field::of(tree, element).filter(|_| element.role == "cell") {
        Some(field) if tree.holds(element, field.element) => value(field, target)?,
        _ => content(tree, element)?,
    };
    let blank =
        (text == "" && !element.editable && element.role != "cell").then_some(element.bounds);
    Ok((Found::Value(text), blank))
}

/// As in a tree, a caption gives what its field holds.
fn drawn_text(tree: &Tree, element: &Element, target: &Target) -> Result<Value, Fault> {
    if let Some(rival) = tree.drawn_rival(target, element) {
        return Err(unsure(rival));
    }
    let is_by_caption = target.text.is_some() && target.role.is_none() && target.matching.is_none();
    let field = tree.drawn_field(element).filter(|_| is_by_caption);
    content(tree, field.unwrap_or(element))
}

/// A list that lacks what OCR has misread is not the list.
fn refuse_part_of_drawn(tree: &Tree, target: &Target) -> Result<(), Fault> {
    let found = tree.find_all(target, Purpose::Read)?;
    let first = found.iter().find(|element| element.from_pixels);
    let rival = first.and_then(|first| match target.index {
        Some(_) => tree.drawn_rival(target, first),
        None => tree.doubtful_match(target),
    });
    match rival {
        Some(rival) => Err(unsure(rival)),
        None => Ok(()),
    }
}

fn unsure(element: &Element) -> Fault {
    Fault::step(format!(
        "OCR is not sure of {element} at {}: enlarge the text, or have a vision model read it with describe",
        element.bounds.center()
    ))
}

/// Its own text, or else its hint or its description.
fn as_maestro_copies(tree: &Tree, element: &Element) -> Result<Value, Fault> {
    let shown = element.redacted();
    let texts = [shown.content(), &shown.details.hint, &shown.description];
    match texts.into_iter().find(|text| !text.is_empty()) {
        Some(text) if !element.password => Ok(text.into()),
        _ => content(tree, element),
    }
}

/// The table that has the target's column, for a cell whose row is out of view.
fn table_of_cell<'a>(tree: &'a Tree, target: &Target) -> Option<&'a Element> {
    let any_cell = Target {
        role: Some("cell".to_owned()),
        row: None,
        ..target.clone()
    };
    let cell = tree
        .find(&any_cell, Purpose::Look)
        .ok()
        .filter(|_| target.is_cell())?;
    tree.ancestors(cell).find(|outer| outer.role == "table")
}

fn value(field: Field<'_>, target: &Target) -> Result<Value, Fault> {
    let Field {
        tree,
        element,
        kind,
    } = field;
    Ok(match kind {
        FieldKind::Toggle | FieldKind::Radio => (element.checked == Some(true)).into(),
        FieldKind::Date => {
            let known = field.date_entries(None).map(|_| field.value());
            known
                .map_err(|_| {
                    Fault::step(format!(
                        "the parts of {element} cannot be told apart: read each"
                    ))
                })?
                .into()
        }
        _ if element.password => return content(tree, element),
        _ if shows_hint(tree, element, target) => "".into(),
        _ => field.redacted_value().into(),
    })
}

/// A container gives the text inside it, a line for each element.
fn content(tree: &Tree, element: &Element) -> Result<Value, Fault> {
    let element = match Drawn::is_withheld(element) {
        true => element,
        false => element.redacted(),
    };
    if element.password {
        return Err(Fault::step(format!(
            "{element} is a password field, which is never read"
        )));
    }
    if !element.details.guesses.is_empty() {
        return Err(unsure(element));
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
