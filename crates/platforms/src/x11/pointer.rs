//! The pointer, its buttons and its wheel.

use tapfleet_protocol::{Button, Direction, Point};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, KeyButMask, MOTION_NOTIFY_EVENT,
};

use super::server::{X, XResult};
use crate::desktop::PointerEvent;

pub fn send(x: &X, events: &[PointerEvent]) -> XResult<()> {
    let number = |button| match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    };
    for &event in events {
        let (kind, detail, at) = match event {
            PointerEvent::Move(to) => (MOTION_NOTIFY_EVENT, 0, to),
            PointerEvent::Press(button) => (BUTTON_PRESS_EVENT, number(button), Point::default()),
            PointerEvent::Release(button) => {
                (BUTTON_RELEASE_EVENT, number(button), Point::default())
            }
        };
        x.fake(kind, detail, at)?;
    }
    x.deliver()
}

/// To X, a notch of the wheel is a click of a button.
pub fn turn_wheel(x: &X, direction: Direction) -> XResult<()> {
    let button = match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    };
    x.fake(BUTTON_PRESS_EVENT, button, Point::default())?;
    x.fake(BUTTON_RELEASE_EVENT, button, Point::default())?;
    x.deliver()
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
    ];
    for (mask, button) in buttons {
        if held.contains(mask) {
            x.fake(BUTTON_RELEASE_EVENT, button, Point::default())?;
        }
    }
    x.deliver()
}
