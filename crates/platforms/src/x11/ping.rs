//! Waits until the application that has the keyboard has read every event that it was sent.

use std::time::Duration;

use tapfleet_driver::DriverError;
use tokio::time::{Instant, sleep};
use x11rb::{
    connection::Connection,
    protocol::{
        Event,
        xproto::{ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, EventMask, Window},
    },
};

use super::{
    server::{Server, X, XResult},
    windows,
};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(2);
/// What an application is given that cannot be asked.
const UNASKED: Duration = Duration::from_millis(300);

pub async fn catch_up(server: &Server) -> Result<(), DriverError> {
    let (stamp, deadline) = (
        uuid::Uuid::now_v7().as_u128() as u32,
        Instant::now() + ANSWER_TIMEOUT,
    );
    let window = match server.run(move |x| ask(x, stamp)).await {
        Ok(Some(window)) => window,
        // The last key may have closed the window.
        Ok(None) | Err(DriverError::Failed(_)) => {
            sleep(UNASKED).await;
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    let mut has_answered = false;
    while !has_answered && Instant::now() < deadline {
        sleep(POLL).await;
        has_answered = server.run(move |x| is_answered(x, window, stamp)).await?;
    }
    server.run(|x| listen(x, EventMask::NO_EVENT)).await?;
    let hung =
        || DriverError::Failed("the application does not read the keys that it is sent".to_owned());
    has_answered.then_some(()).ok_or_else(hung)
}

/// The answer to a ping is sent to the root window.
fn listen(x: &X, events: EventMask) -> XResult<()> {
    Ok(x.connection
        .change_window_attributes(x.root, &ChangeWindowAttributesAux::new().event_mask(events))?
        .check()?)
}

/// Gives the window that was asked, if it answers pings.
fn ask(x: &X, stamp: u32) -> XResult<Option<Window>> {
    let (ping, Some(window)) = (x.atoms._NET_WM_PING, windows::active(x)?) else {
        return Ok(None);
    };
    if !x
        .property(window, x.atoms.WM_PROTOCOLS)?
        .value32()
        .is_some_and(|mut all| all.any(|atom| atom == ping))
    {
        return Ok(None);
    }
    // GTK answers to the first, and Qt to the second.
    listen(
        x,
        EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY,
    )?;
    let request = ClientMessageEvent::new(
        32,
        window,
        x.atoms.WM_PROTOCOLS,
        [ping, stamp, window, 0, 0],
    );
    x.connection
        .send_event(false, window, EventMask::NO_EVENT, request)?
        .check()?;
    Ok(Some(window))
}

fn is_answered(x: &X, window: Window, stamp: u32) -> XResult<bool> {
    let has_gone = x.connection.get_geometry(window)?.reply().is_err();
    while let Some(event) = x.connection.poll_for_event()? {
        if matches!(event, Event::ClientMessage(it) if it.data.as_data32()[..2] == [x.atoms._NET_WM_PING, stamp])
        {
            return Ok(true);
        }
    }
    Ok(has_gone)
}
