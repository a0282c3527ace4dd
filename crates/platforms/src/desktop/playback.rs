//! Plays a gesture as the reports of a mouse, each at its time.

use std::time::Duration;

use tapfleet_protocol::{Button, Direction, Gesture, Waypoint};
use tokio::time::{Instant, sleep_until};

use super::{InputDevices, PointerEvent};
use crate::Result;

/// How often a moving pointer reports, as a mouse does. Drag and drop needs motion on the way, not one jump.
const MOTION_INTERVAL_MS: usize = 16;
const NOTCH_INTERVAL: Duration = Duration::from_millis(20);

pub async fn play(devices: &dyn InputDevices, display: u32, gesture: &Gesture) -> Result<()> {
    let gesture = devices.to_global(display, gesture).await?;
    if gesture.button.is_some()
        && let Some(point) = gesture.first_point()
    {
        devices.prepare_press(point).await?;
    }

    let mut began = Instant::now();
    for stroke in &gesture.strokes {
        let path = filled_in(&stroke.points);
        for (index, waypoint) in path.iter().enumerate() {
            let offset = Duration::from_millis(waypoint.at_ms.into());
            sleep_until(began + offset).await;
            devices
                .send_pointer(events_at(&path, index, gesture.button))
                .await?;
            // A press that the system takes late must not shorten the hold.
            if index == 0 {
                began = Instant::now() - offset;
            }
        }
    }
    Ok(())
}

/// The button goes down at the path's first point, and up at its last.
fn events_at(path: &[Waypoint], index: usize, button: Option<Button>) -> Vec<PointerEvent> {
    let point = path[index].point();
    let mut events = Vec::new();
    if index == 0 || path[index - 1].point() != point {
        events.push(PointerEvent::Move(point));
    }
    if index == 0 {
        events.extend(button.map(PointerEvent::Press));
    }
    if index + 1 == path.len() {
        events.extend(button.map(PointerEvent::Release));
    }
    events
}

/// The waypoints, with points on the straight lines between them.
fn filled_in(waypoints: &[Waypoint]) -> Vec<Waypoint> {
    let leg = |from: Waypoint, to: Waypoint| {
        let end = if from.point() == to.point() {
            from.at_ms
        } else {
            to.at_ms
        };
        let between = (from.at_ms..end)
            .step_by(MOTION_INTERVAL_MS)
            .skip(1)
            .map(move |at_ms| {
                let share = f64::from(at_ms - from.at_ms) / f64::from(to.at_ms - from.at_ms);
                let mix = |a: i32, b: i32| a + (f64::from(b - a) * share).round() as i32;
                Waypoint {
                    x: mix(from.x, to.x),
                    y: mix(from.y, to.y),
                    at_ms,
                }
            });
        between.chain([to])
    };
    waypoints
        .first()
        .copied()
        .into_iter()
        .chain(waypoints.windows(2).flat_map(|pair| leg(pair[0], pair[1])))
        .collect()
}

/// One notch at a time, as a finger turns it: Chromium stops short when they all come at once.
pub async fn scroll(devices: &dyn InputDevices, direction: Direction, notches: u32) -> Result<()> {
    for notch in 0..notches {
        if notch > 0 {
            tokio::time::sleep(NOTCH_INTERVAL).await;
        }
        devices.turn_wheel(direction).await?;
    }
    Ok(())
}
