//! The windows that no window manager knows of: menus, tooltips, notifications and their like.

use std::time::Duration;

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Point, Rect};
use tokio::time::{Instant, sleep};
use x11rb::{
    NONE,
    protocol::xproto::{ConnectionExt, MOTION_NOTIFY_EVENT, MapState, Window},
};

use super::server::{Server, X, XError, XResult};
use crate::atspi::{Popup, PopupKind};

const TOOLTIP_TIMEOUT: Duration = Duration::from_secs(3);
const TOOLTIP_INTERVAL: Duration = Duration::from_millis(10);

/// Those that take presses, from the bottom to the top. Tooltips are left to [`wait_out_tooltip`].
pub fn list(x: &X) -> XResult<Vec<Popup>> {
    let mut popups = Vec::new();
    for window in x.connection.query_tree(x.root)?.reply()?.children {
        // A window may be shaped so that presses go through it, or lie under an application's.
        if let Some(popup) = describe(x, window)?.filter(|popup| popup.kind != PopupKind::Tooltip)
            && at(x, popup.bounds.center())?.is_some()
        {
            popups.push(popup);
        }
    }
    Ok(popups)
}

/// The one that a press at this point would reach.
pub fn at(x: &X, point: Point) -> XResult<Option<Popup>> {
    let (Ok(across), Ok(down)) = (point.x.try_into(), point.y.try_into()) else {
        return Ok(None);
    };
    match x
        .connection
        .translate_coordinates(x.root, x.root, across, down)?
        .reply()?
        .child
    {
        NONE => Ok(None),
        window => describe(x, window),
    }
}

/// A tooltip goes when the pointer comes to it, but not before it has swallowed a press that comes along.
///
/// It may show at any moment while the pointer rests, so this is done just before the press.
pub async fn wait_out_tooltip(server: &Server, point: Point) -> Result<(), DriverError> {
    let is_in_the_way = || {
        server.run(move |x| Ok(at(x, point)?.is_some_and(|popup| popup.kind == PopupKind::Tooltip)))
    };
    if !is_in_the_way().await? {
        return Ok(());
    }
    server
        .run(move |x| {
            x.fake(MOTION_NOTIFY_EVENT, 0, point)
                .and_then(|()| x.deliver())
        })
        .await?;
    let deadline = Instant::now() + TOOLTIP_TIMEOUT;
    while is_in_the_way().await? {
        if Instant::now() >= deadline {
            return Err(DriverError::Failed(format!(
                "a tooltip covers {point} and stays, so nothing was pressed"
            )));
        }
        sleep(TOOLTIP_INTERVAL).await;
    }
    Ok(())
}

fn describe(x: &X, window: Window) -> XResult<Option<Popup>> {
    let described = || -> XResult<Option<Popup>> {
        let attributes = x.connection.get_window_attributes(window)?.reply()?;
        if !attributes.override_redirect || attributes.map_state != MapState::VIEWABLE {
            return Ok(None);
        }
        let (place, atoms) = (x.connection.get_geometry(window)?.reply()?, &x.atoms);
        let types: Vec<u32> = x
            .property(window, atoms._NET_WM_WINDOW_TYPE)?
            .value32()
            .into_iter()
            .flatten()
            .collect();
        let kinds = [
            (atoms._NET_WM_WINDOW_TYPE_TOOLTIP, PopupKind::Tooltip),
            (atoms._NET_WM_WINDOW_TYPE_POPUP_MENU, PopupKind::Menu),
            (atoms._NET_WM_WINDOW_TYPE_DROPDOWN_MENU, PopupKind::Menu),
        ];
        let kind = kinds
            .into_iter()
            .find(|(atom, _)| types.contains(atom))
            .map_or(PopupKind::Other, |(_, kind)| kind);
        let bounds = Rect {
            x: place.x.into(),
            y: place.y.into(),
            width: place.width.into(),
            height: place.height.into(),
        };
        Ok(Some(Popup { kind, bounds }))
    };
    match described() {
        // The window closed since it was listed.
        Err(XError(DriverError::Failed(_))) => Ok(None),
        described => described,
    }
}
