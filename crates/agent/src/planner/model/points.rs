//! Turns a model's targets from what it was shown into what the device has: its pixels, and its whole labels.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tapfleet_protocol::{AxisOrder, Rect};
use tapfleet_screen::{Placed, Space};

use crate::screen_text::TEXT_CHARS;

const TARGET_FIELDS: [&str; 4] = ["target", "from", "to", "within"];

/// Says whether a point had to be clamped. A point beside a number or a text is dropped, since those win.
pub fn convert(arguments: &mut Map<String, Value>, space: Option<&Space>) -> Result<bool, String> {
    let mut was_clamped = false;
    for (field, target) in arguments
        .iter_mut()
        .filter(|(field, _)| TARGET_FIELDS.contains(&field.as_str()))
    {
        if target.is_array() {
            *target = json!({"point": target.take()});
        }
        let Some(target) = target.as_object_mut() else {
            continue;
        };
        target.retain(|_, given| given != "");
        unclip(target);
        let [list, x, y] =
            ["point", "x", "y"].map(|name| target.remove(name).filter(|given| !given.is_null()));
        let is_named = ["element", "text", "id"]
            .iter()
            .filter_map(|name| target.get(*name))
            .any(|given| !given.is_null());
        if is_named || [&list, &x, &y].iter().all(|given| given.is_none()) {
            continue;
        }
        let placed = place(list, x, y, space).map_err(|why| format!("{field}: {why}"))?;
        let center = placed.area.center();
        *target = [
            ("x".to_owned(), center.x.into()),
            ("y".to_owned(), center.y.into()),
        ]
        .into_iter()
        .collect();
        was_clamped |= placed.was_clamped;
    }
    Ok(was_clamped)
}

/// The part of the screen that a zoom names by its left, top, right and bottom.
pub fn region(given: Option<&Value>, space: Option<&Space>) -> Result<Rect, String> {
    let space = space.ok_or("there is no screenshot to zoom into")?;
    let corners = given.and_then(|given| <[f64; 4]>::deserialize(given).ok());
    let corners = corners.ok_or("region must be four numbers: left, top, right and bottom")?;
    let in_that_order = Space {
        order: AxisOrder::Xy,
        ..*space
    };
    let placed = in_that_order.list(&corners);
    Ok(placed.map_err(|why| format!("region: {why}"))?.area)
}

/// A label that the prompt shortened comes back with its ellipsis, which is not on the screen.
fn unclip(target: &mut Map<String, Value>) {
    let start = target
        .get("text")
        .and_then(|text| text.as_str()?.strip_suffix('…'));
    if let Some(start) = start
        .filter(|start| start.chars().count() == TEXT_CHARS)
        .map(Value::from)
    {
        target.extend([
            ("text".to_owned(), start),
            ("match".to_owned(), json!("contains")),
        ]);
    }
}

fn place(
    list: Option<Value>,
    x: Option<Value>,
    y: Option<Value>,
    space: Option<&Space>,
) -> Result<Placed, String> {
    let space = space.ok_or("you cannot see the screen, so give an element's number")?;
    let number = |given: &Value| {
        given
            .as_f64()
            .or_else(|| given.as_str()?.trim().parse().ok())
    };
    // Some models put the whole pair into x.
    match (
        list.as_ref().or(x.as_ref()).and_then(Value::as_array),
        x.as_ref().and_then(number),
        y.as_ref().and_then(number),
    ) {
        (Some(list), ..) => space.list(
            &list
                .iter()
                .map(number)
                .collect::<Option<Vec<_>>>()
                .unwrap_or_default(),
        ),
        (None, Some(x), Some(y)) => space.point(x, y),
        _ => Err("a point needs the numbers x and y".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen_text::clipped;

    #[test]
    fn only_the_prompts_own_ellipsis_is_taken_off_a_label_and_an_empty_one_is_none() {
        let converted = |text: &str| {
            let mut arguments = Map::from_iter([("target".to_owned(), json!({"text": text}))]);
            convert(&mut arguments, None).unwrap();
            arguments["target"].take()
        };
        let shown = clipped(&"é".repeat(500), TEXT_CHARS);
        assert_eq!(
            converted(&shown),
            json!({"text": "é".repeat(TEXT_CHARS), "match": "contains"})
        );
        assert_eq!(converted(""), json!({}));
        assert_eq!(converted("Save as…"), json!({"text": "Save as…"}));
    }
}
