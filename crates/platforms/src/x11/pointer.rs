//! Plays gestures with the pointer.

use std::time::Duration;

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Button, Direction, Gesture, Point, Waypoint};
use tokio::time::{Instant, sleep_until};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, KeyButMask, MOTION_NOTIFY_EVENT,
};

use super::server::{Server, X, XResult};

/// How often a moving pointer reports, as a mouse does. Drag and drop needs motion on the way, not one jump.
const MOTION_INTERVAL_MS: usize = 16;

pub async fn play(server: &Server, gesture: &Gesture) -> Result<(), DriverError> {
    let button = gesture.button.map(|button| match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    });
    let mut began = Instant::now();
    for stroke in &gesture.strokes {
        let path = filled_in(&stroke.points);
        for (index, &waypoint) in path.iter().enumerate() {
            let moves = index == 0 || path[index - 1].point() != waypoint.point();
            let events = [
                moves.then_some((MOTION_NOTIFY_EVENT, 0)),
                button.filter(|_| index == 0).map(|button| (BUTTON_PRESS_EVENT, button)),
                button.filter(|_| index + 1 == path.len()).map(|button| (BUTTON_RELEASE_EVENT, button)),
            ];
            sleep_until(began + Duration::from_millis(waypoint.at_ms.into())).await;
            server.run(move |x| send(x, events.into_iter().flatten(), waypoint.point())).await?;
            // A press that the server takes late must not shorten the hold.
            if index == 0 {
                began = Instant::now() - Duration::from_millis(waypoint.at_ms.into());
            }
        }
    }
    Ok(())
}

pub async fn turn_wheel(server: &Server, direction: Direction, notches: u32) -> Result<(), DriverError> {
    let button = match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    };
    let events = (0..notches).flat_map(move |_| [(BUTTON_PRESS_EVENT, button), (BUTTON_RELEASE_EVENT, button)]);
    server.run(move |x| send(x, events, Point::default())).await
}

pub fn position(x: &X) -> XResult<Point> {
    let pointer = x.connection.query_pointer(x.root)?.reply()?;
    Ok(Point { x: pointer.root_x.into(), y: pointer.root_y.into() })
}

pub fn release_all(x: &X) -> XResult<()> {
    let held = x.connection.query_pointer(x.root)?.reply()?.mask;
    let buttons = [(KeyButMask::BUTTON1, 1), (KeyButMask::BUTTON2, 2), (KeyButMask::BUTTON3, 3)].into_iter();
    send(
        x,
        buttons.filter(|(mask, _)| held.contains(*mask)).map(|(_, button)| (BUTTON_RELEASE_EVENT, button)),
        Point::default(),
    )
}

fn send(x: &X, mut events: impl Iterator<Item = (u8, u8)>, at: Point) -> XResult<()> {
    events.try_for_each(|(kind, detail)| x.fake(kind, detail, at))?;
    x.deliver()
}

/// The waypoints, with points on the straight lines between them.
fn filled_in(waypoints: &[Waypoint]) -> Vec<Waypoint> {
    let leg = |from: Waypoint, to: Waypoint| {
        let end = if from.point() == to.point() { from.at_ms } else { to.at_ms };
        let between = (from.at_ms..end).step_by(MOTION_INTERVAL_MS).skip(1).map(move |at_ms| {
            let share = f64::from(at_ms - from.at_ms) / f64::from(to.at_ms - from.at_ms);
            let mix = |a: i32, b: i32| a + (f64::from(b - a) * share).round() as i32;
            Waypoint { x: mix(from.x, to.x), y: mix(from.y, to.y), at_ms }
        });
        between.chain([to])
    };
    waypoints.first().copied().into_iter().chain(waypoints.windows(2).flat_map(|pair| leg(pair[0], pair[1]))).collect()
}
