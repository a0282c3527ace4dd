//! Plays gestures with the pointer.

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Button, Direction, Gesture, Point};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, KeyButMask, MOTION_NOTIFY_EVENT,
};

use super::{
    popups,
    server::{Server, X, XResult},
};
use crate::desktop::{PointerEvent, playback};

pub async fn play(server: &Server, gesture: &Gesture) -> Result<(), DriverError> {
    let number = |button| match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    };
    let fake = move |x: &X, event| match event {
        PointerEvent::Move(to) => x.fake(MOTION_NOTIFY_EVENT, 0, to),
        PointerEvent::Press(button) => x.fake(BUTTON_PRESS_EVENT, number(button), Point::default()),
        PointerEvent::Release(button) => {
            x.fake(BUTTON_RELEASE_EVENT, number(button), Point::default())
        }
    };
    let send = |events: Vec<PointerEvent>| {
        server.run(move |x| {
            events
                .into_iter()
                .try_for_each(|event| fake(x, event))
                .and_then(|()| x.deliver())
        })
    };
    if let Some(point) = gesture.first_point().filter(|_| gesture.button.is_some()) {
        popups::wait_out_tooltip(server, point).await?;
    }
    playback::play(gesture, send).await
}

pub async fn turn_wheel(
    server: &Server,
    direction: Direction,
    notches: u32,
) -> Result<(), DriverError> {
    let button = match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    };
    let notch = [(BUTTON_PRESS_EVENT, button), (BUTTON_RELEASE_EVENT, button)];
    playback::turn_wheel(notches, || {
        server.run(move |x| send_buttons(x, notch.into_iter()))
    })
    .await
}

pub fn position(x: &X) -> XResult<Point> {
    let pointer = x.connection.query_pointer(x.root)?.reply()?;
    Ok(Point {
        x: pointer.root_x.into(),
        y: pointer.root_y.into(),
    })
}

pub fn release_all(x: &X) -> XResult<()> {
    let held = x.connection.query_pointer(x.root)?.reply()?.mask;
    let buttons = [
        (KeyButMask::BUTTON1, 1),
        (KeyButMask::BUTTON2, 2),
        (KeyButMask::BUTTON3, 3),
    ]
    .into_iter();
    send_buttons(
        x,
        buttons
            .filter(|(mask, _)| held.contains(*mask))
            .map(|(_, button)| (BUTTON_RELEASE_EVENT, button)),
    )
}

fn send_buttons(x: &X, mut events: impl Iterator<Item = (u8, u8)>) -> XResult<()> {
    events.try_for_each(|(kind, button)| x.fake(kind, button, Point::default()))?;
    x.deliver()
}
