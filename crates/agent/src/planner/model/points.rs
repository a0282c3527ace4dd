//! Turns the points in a model's arguments into device pixels.

use serde_json::{Map, Value, json};
use tapfleet_screen::{Placed, Space};

const TARGET_FIELDS: [&str; 4] = ["target", "from", "to", "within"];

/// Says whether a point had to be clamped. A point beside a number or a text is dropped, since those win.
pub fn convert(arguments: &mut Map<String, Value>, space: Option<&Space>) -> Result<bool, String> {
    let mut was_clamped = false;
    for (field, target) in arguments.iter_mut().filter(|(field, _)| TARGET_FIELDS.contains(&field.as_str())) {
        if target.is_array() {
            *target = json!({"point": target.take()});
        }
        let Some(target) = target.as_object_mut() else { continue };
        let [list, x, y] = ["point", "x", "y"].map(|name| target.remove(name).filter(|given| !given.is_null()));
        let is_named = ["element", "text", "id"]
            .iter()
            .filter_map(|name| target.get(*name))
            .any(|given| !given.is_null() && given != "");
        if is_named || [&list, &x, &y].iter().all(|given| given.is_none()) {
            continue;
        }
        let placed = place(list, x, y, space).map_err(|why| format!("{field}: {why}"))?;
        let center = placed.area.center();
        *target = [("x".to_owned(), center.x.into()), ("y".to_owned(), center.y.into())].into_iter().collect();
        was_clamped |= placed.was_clamped;
    }
    Ok(was_clamped)
}

fn place(list: Option<Value>, x: Option<Value>, y: Option<Value>, space: Option<&Space>) -> Result<Placed, String> {
    let space = space.ok_or("you cannot see the screen, so give an element's number")?;
    let number = |given: &Value| given.as_f64().or_else(|| given.as_str()?.trim().parse().ok());
    // Some models put the whole pair into x.
    match (
        list.as_ref().or(x.as_ref()).and_then(Value::as_array),
        x.as_ref().and_then(number),
        y.as_ref().and_then(number),
    ) {
        (Some(list), ..) => space.list(&list.iter().map(number).collect::<Option<Vec<_>>>().unwrap_or_default()),
        (None, Some(x), Some(y)) => space.point(x, y),
        _ => Err("a point needs the numbers x and y".to_owned()),
    }
}
