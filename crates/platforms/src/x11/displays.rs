//! The monitors of an X screen. They are read each time, because RandR can change them at any moment.

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Display, Point, Rect};
use x11rb::{
    connection::RequestConnection,
    protocol::{
        randr,
        xproto::{Atom, ConnectionExt},
    },
};

use super::server::{X, XResult};

struct Monitor {
    name: Option<Atom>,
    area: Rect,
}

pub fn list(x: &X) -> XResult<Vec<Display>> {
    let describe = |(Monitor { name, area }, index): (Monitor, u32)| {
        let label = match name {
            Some(name) => String::from_utf8_lossy(&x.connection.get_atom_name(name)?.reply()?.name)
                .into_owned(),
            None => "screen".to_owned(),
        };
        let (size, origin) = (
            area.size(),
            Point {
                x: area.x,
                y: area.y,
            },
        );
        Ok(Display {
            index,
            label,
            size,
            scale: 1.0,
            primary: index == 0,
            origin,
        })
    };
    monitors(x)?.into_iter().zip(0..).map(describe).collect()
}

/// Where a display is on the X screen.
pub fn area(x: &X, display: u32) -> XResult<Rect> {
    let monitors = monitors(x)?;
    let found = monitors
        .get(display as usize)
        .ok_or_else(|| DriverError::no_display(display, monitors.len()))?;
    Ok(found.area)
}

/// The primary one first, then from left to right.
fn monitors(x: &X) -> XResult<Vec<Monitor>> {
    let screen = Rect::from(x.screen_size()?);
    let mut listed = match x
        .connection
        .extension_information(randr::X11_EXTENSION_NAME)?
    {
        // A server before RandR 1.5 refuses the request.
        Some(_) => randr::get_monitors(&x.connection, x.root, true)?
            .reply()
            .map(|it| it.monitors)
            .unwrap_or_default(),
        None => Vec::new(),
    };
    listed.sort_by_key(|monitor| (!monitor.primary, monitor.x, monitor.y));
    let on_screen = |monitor: randr::MonitorInfo| {
        let (width, height) = (monitor.width.into(), monitor.height.into());
        let area = Rect {
            x: monitor.x.into(),
            y: monitor.y.into(),
            width,
            height,
        }
        .intersection(screen)?;
        Some(Monitor {
            name: Some(monitor.name),
            area,
        })
    };
    let monitors: Vec<Monitor> = listed.into_iter().filter_map(on_screen).collect();
    Ok(if monitors.is_empty() {
        vec![Monitor {
            name: None,
            area: screen,
        }]
    } else {
        monitors
    })
}
