//! Brings a slider from near a value to that value.

use tapfleet_protocol::Key;
use tapfleet_screen::number_in;

use super::control::Control;
use crate::{
    fault::Fault,
    resolve::{set::press, slider},
};

const MOST_ROUNDS: u32 = 12;
const MOST_KEYS: f64 = 1_000.0;

/// It stops where it can come no nearer, and leaves it to the reading back to say so.
pub async fn adjust(control: &mut Control<'_, '_>, wanted: f64) -> Result<(), Fault> {
    match control.cx.is_touch() {
        true => by_finger(control, wanted).await,
        false => by_keys(control, wanted).await,
    }
}

/// The first key shows how far one goes, and which way.
async fn by_keys(control: &mut Control<'_, '_>, wanted: f64) -> Result<(), Fault> {
    let bounds = control.setting.field().element.bounds;
    let [back, on] = if bounds.width >= bounds.height {
        [Key::Left, Key::Right]
    } else {
        [Key::Down, Key::Up]
    };
    // The value before the last keys, and how many they were, counted below 0 if they went back.
    let mut last: Option<(f64, f64)> = None;
    for _ in 0..MOST_ROUNDS {
        let tree = control.tree().await?;
        let slider = control.in_tree(&tree)?;
        let Some(now) = number_in(&slider.value()).filter(|_| slider.element.focused) else {
            break;
        };
        let count = match last {
            _ if control.setting.wanted.is_held_by(slider) => break,
            None => (wanted - now).signum(),
            // It is at an end, and runs the other way round.
            Some((before, count))
                if before == now && count.abs() == 1.0 && count == (wanted - now).signum() =>
            {
                -count
            }
            Some((before, _)) if before == now => break,
            Some((before, count)) => ((wanted - now) * count / (now - before))
                .round()
                .clamp(-MOST_KEYS, MOST_KEYS),
        };
        if count == 0.0 {
            break;
        }
        let key = if count > 0.0 { on } else { back };
        control
            .send(&vec![press(&[key]); count.abs() as usize])
            .await?;
        last = Some((now, count));
    }
    Ok(())
}

/// Each try narrows the part of the track where the value can be.
async fn by_finger(control: &mut Control<'_, '_>, wanted: f64) -> Result<(), Fault> {
    let range = control.setting.field().element.details.range;
    let mut tried = range.map_or(0.5, |range| slider::share_of(range, wanted));
    let (mut low, mut high) = (-0.1, 1.1);
    for _ in 0..MOST_ROUNDS {
        let tree = control.tree().await?;
        let slider = control.in_tree(&tree)?;
        let Some(now) =
            number_in(&slider.value()).filter(|_| !control.setting.wanted.is_held_by(slider))
        else {
            break;
        };

        *(if now < wanted { &mut low } else { &mut high }) = tried;
        let corrected = range
            .map(|range| tried + slider::share_of(range, wanted) - slider::share_of(range, now));
        tried = corrected
            .filter(|share| low < *share && *share < high)
            .unwrap_or((low + high) / 2.0);
        let screen = control.screen().await?;
        let gesture = slider::to_share(control.cx, slider, tried, screen);
        control.send(&[gesture]).await?;
    }
    Ok(())
}
