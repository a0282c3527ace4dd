//! Turns a picker wheel, one row at a time.

use tapfleet_screen::choose;

use super::control::Control;
use crate::{
    fault::Fault,
    resolve::set::{is_past, turn_wheel},
};

const MOST_TURNS: u32 = 400;

/// It has been turned once. At an end it turns the other way, unless it has come full circle.
pub async fn turn_to(control: &mut Control<'_, '_>, label: &str) -> Result<(), Fault> {
    let first = control.setting.field();
    let (mut is_onward, mut has_turned_back) = (!is_past(first, label), false);
    let mut seen = vec![first.value()];
    for _ in 0..MOST_TURNS {
        let tree = control.tree().await?;
        let wheel = control.in_tree(&tree)?;
        if control.setting.wanted.is_held_by(wheel) {
            return Ok(());
        }

        let now = wheel.value();
        match (seen.last() == Some(&now), has_turned_back) {
            (true, false) => (is_onward, has_turned_back) = (!is_onward, true),
            (true, true) => break,
            (false, false) if seen.contains(&now) => break,
            (false, _) => seen.push(now),
        }
        let screen = control.screen().await?;
        let turn = turn_wheel(control.cx, wheel, is_onward, screen);
        control.send(&[turn]).await?;
    }

    seen.sort();
    seen.dedup();
    choose(seen.iter().map(String::as_str), label)
        .map(drop)
        .map_err(|why| control.setting.fault(why))
}
