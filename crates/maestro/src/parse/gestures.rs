//! Taps, swipes and scrolling.

use super::{
    reader::{Fields, Value},
    selectors,
};
use crate::{
    command::{Kind, ScrollUntilVisible, Swipe, SwipePath, Tap},
    text::Text,
    values,
};

const TAP_DELAY_MS: u32 = 100;
const MOST_SETTLE_MS: u32 = 30_000;

pub fn tap(fields: &Fields, name: &str) -> Option<Kind> {
    let repeat = fields.read("repeat", Value::whole).unwrap_or(1).max(1);
    let tap = Tap {
        element: match fields.get("point") {
            Some(_) => selectors::among(fields),
            None => selectors::required(fields),
        },
        point: fields.read("point", point),
        is_long: name == "longPressOn",
        repeat: if name == "doubleTapOn" { 2 } else { repeat },
        delay_ms: fields.read("delay", Value::whole).unwrap_or(TAP_DELAY_MS),
        retry_if_no_change: fields.is_set("retryTapIfNoChange"),
        settle_timeout_ms: settle_timeout(fields),
    };
    // It is checked, and changes nothing: every tap waits for its element.
    fields.is_set("waitUntilVisible");
    Some(Kind::Tap(Box::new(tap)))
}

pub fn swipe(fields: &Fields) -> Option<Kind> {
    let duration = fields.read("duration", |it| it.text_for(values::milliseconds));
    let settle_timeout_ms = settle_timeout(fields);
    let has_points = fields.get("start").or(fields.get("end")).is_some();
    let path = match (fields.get("direction"), fields.get("from")) {
        (None, _) if has_points => between_points(fields)?,
        (Some(way), None) if !has_points => SwipePath::Screen {
            direction: direction(way)?,
        },
        (Some(way), Some(from)) if !has_points => {
            let (element, direction) = (selectors::selector(from), direction(way));
            SwipePath::Element {
                from: element?,
                point: from.fields_or("text")?.read("point", point),
                direction: direction?,
            }
        }
        _ => {
            return fields
                .owner
                .refuse("give either `direction`, or `start` and `end`");
        }
    };
    Some(Kind::Swipe(Box::new(Swipe {
        path,
        duration_ms: duration.unwrap_or_else(|| Text::new("400")),
        settle_timeout_ms,
    })))
}

fn between_points(fields: &Fields) -> Option<SwipePath> {
    let (start, end) = fields.need("start", point).zip(fields.need("end", point))?;
    let is_percent = |text: &Text| text.literal().map(|it| it.contains('%'));
    if is_percent(&start)
        .zip(is_percent(&end))
        .is_some_and(|(start, end)| start != end)
    {
        return fields
            .owner
            .refuse("give `start` and `end` both in percent, or both in pixels");
    }
    Some(SwipePath::Points { start, end })
}

pub fn scroll_until_visible(fields: &Fields) -> Option<Kind> {
    let or = |text: Option<Text>, default| text.unwrap_or_else(|| Text::new(default));
    let timeout = fields.read("timeout", |it| it.text_for(values::milliseconds));
    let speed = fields.read("speed", |it| it.text_for(values::scroll_duration));
    let visible = fields.read("visibilityPercentage", Value::number);
    Some(Kind::ScrollUntilVisible(Box::new(ScrollUntilVisible {
        direction: or(fields.read("direction", direction), "DOWN"),
        timeout_ms: or(timeout, "20000"),
        speed: or(speed, "40"),
        visible_percent: visible.map_or(100, |it| (it as u32).min(100)),
        center: fields.is_set("centerElement"),
        settle_timeout_ms: settle_timeout(fields),
        element: *fields.need("element", selectors::selector)?,
    })))
}

fn point(value: Value) -> Option<Text> {
    value.text_for(values::point)
}

fn direction(value: Value) -> Option<Text> {
    value.text_for(values::direction)
}

fn settle_timeout(fields: &Fields) -> Option<u32> {
    let timeout = fields.read("waitToSettleTimeoutMs", Value::whole);
    timeout.map(|it| it.min(MOST_SETTLE_MS))
}
