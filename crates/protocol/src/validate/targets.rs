//! The rules for a target.

use super::texts::check_template;
use crate::{Invalid, Match, Offset, Target, effort::Effort, pattern};

const MOST_SELECTORS: usize = 50;

pub fn check_scripted_target(target: &Target, effort: &mut Effort) -> Result<(), Invalid> {
    if target.element.is_some() {
        return Err(Invalid::new(
            "element",
            "numbers change with every screen: a script needs text, id or role",
        ));
    }
    for (field, text) in target.templates() {
        let sample = check_template(field, text, false)?;
        if target.matching == Some(Match::Regex) && matches!(field, "text" | "id") {
            pattern::check(&sample, effort).map_err(|fault| fault.under(field))?;
        }
    }
    target.anchors().try_for_each(|(field, anchor)| {
        check_scripted_target(anchor, effort).map_err(|fault| fault.under(field))
    })
}

pub fn check_target(target: &Target) -> Result<(), Invalid> {
    let named = target.is_named();
    let pointed = target.x.is_some() || target.y.is_some();
    let kinds = [
        named,
        pointed,
        target.point.is_some() && !named,
        target.element.is_some(),
        target.describe.is_some(),
        target.image.is_some(),
    ];
    if kinds.into_iter().filter(|given| *given).count() != 1 {
        let rule = "give text, id or role; or row and column; or x and y; or point; or describe; or image; but only one of these kinds";
        return Err(Invalid::new("", rule));
    }
    if let Some(Err(why)) = target.point.as_ref().map(|point| point.parse::<Offset>()) {
        return Err(Invalid::new("point", why));
    }
    if let Some(selector) = &target.maestro {
        let alone = Target {
            maestro: target.maestro.clone(),
            point: target.point.clone(),
            ..Target::default()
        };
        if *target != alone || selector.all().len() > MOST_SELECTORS {
            let rule =
                format!("takes no other field but point, and at most {MOST_SELECTORS} selectors");
            return Err(Invalid::new("maestro", rule));
        }
    }
    if target.confidence.is_some() && target.image.is_none() {
        return Err(Invalid::new("confidence", "is only for an image"));
    }
    if target.observation_id.is_some() && target.element.is_none() {
        return Err(Invalid::new(
            "observation_id",
            "is only for an element's number",
        ));
    }
    if pointed && target.point().is_none() {
        return Err(Invalid::new(
            if target.x.is_none() { "x" } else { "y" },
            "is required: a point has x and y",
        ));
    }
    let is_narrowed = target.matching.is_some()
        || target.index.is_some()
        || target.row.is_some()
        || target.column.is_some()
        || target.checked.or(target.enabled).is_some()
        || target.selected.or(target.focused).is_some();
    if !named && (is_narrowed || target.anchors().next().is_some()) {
        return Err(Invalid::new(
            "",
            "only a target with text, id or role can be narrowed",
        ));
    }
    if let Some((field, _)) = target.anchors().find(|(_, anchor)| anchor.is_visual()) {
        return Err(Invalid::new(
            field,
            "cannot be described or an image: put the whole place into one of those",
        ));
    }
    if let Some((field, _)) = target.anchors().find(|(_, anchor)| anchor.point.is_some()) {
        return Err(Invalid::new(field, "cannot have a point: name an element"));
    }
    target
        .anchors()
        .try_for_each(|(field, anchor)| check_target(anchor).map_err(|fault| fault.under(field)))
}
