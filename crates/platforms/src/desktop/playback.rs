//! Plays a gesture as the reports of a mouse, each at its time.

use std::time::Duration;

use tapfleet_protocol::{Button, Gesture, Point, Waypoint};
use tokio::time::{Instant, sleep_until};

use crate::Result;

/// How often a moving pointer reports, as a mouse does. Drag and drop needs motion on the way, not one jump.
const MOTION_INTERVAL_MS: usize = 16;
const NOTCH_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerEvent {
    Move(Point),
    Press(Button),
    Release(Button),
}

/// `send` gets the events of one moment together.
pub async fn play<Sent>(gesture: &Gesture, send: impl Fn(Vec<PointerEvent>) -> Sent) -> Result<()>
where
    Sent: Future<Output = Result<()>>,
{
    let mut began = Instant::now();
    for stroke in &gesture.strokes {
        let path = filled_in(&stroke.points);
        for (index, &waypoint) in path.iter().enumerate() {
            let moves = index == 0 || path[index - 1].point() != waypoint.point();
            let events = [
                moves.then_some(PointerEvent::Move(waypoint.point())),
                gesture
                    .button
                    .filter(|_| index == 0)
                    .map(PointerEvent::Press),
                gesture
                    .button
                    .filter(|_| index + 1 == path.len())
                    .map(PointerEvent::Release),
            ];
            sleep_until(began + Duration::from_millis(waypoint.at_ms.into())).await;
            send(events.into_iter().flatten().collect()).await?;
            // A press that the system takes late must not shorten the hold.
            if index == 0 {
                began = Instant::now() - Duration::from_millis(waypoint.at_ms.into());
            }
        }
    }
    Ok(())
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
pub async fn turn_wheel<Sent>(notches: u32, send_notch: impl Fn() -> Sent) -> Result<()>
where
    Sent: Future<Output = Result<()>>,
{
    for notch in 0..notches {
        if notch > 0 {
            tokio::time::sleep(NOTCH_INTERVAL).await;
        }
        send_notch().await?;
    }
    Ok(())
}
