//! Types over VNC, where a character that the remote keyboard lacks may be dropped without a word.
//!
//! A virtual machine's server has no key for it, and Chromium does not notice the key that an X server makes for it.

use std::{collections::HashSet, time::Duration};

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Key, Platform, Rect};
use tapfleet_screen::Frame;
use tokio::time::{Instant, sleep};

use super::{connection::Connection, framebuffer::Machine, keyboard};
use crate::{
    Result,
    desktop::{BY_NUMBER, number_keys},
};

/// A virtual machine's keyboard drops what comes faster.
const KEY_INTERVAL: Duration = Duration::from_millis(10);
/// How long a character may take to show.
const ECHO_TIMEOUT: Duration = Duration::from_secs(2);
/// After this long without a change, the earlier keys have shown.
const QUIET: Duration = Duration::from_millis(150);
const CARET_WIDTH: u32 = 3;
const LETTER_EDGE: u32 = 96;
/// It names no character, which may be a secret's.
const DROPPED: &str = "a character beyond ASCII did not show, so the rest was not typed: \
    check that a field has the focus, and give the remote machine a keyboard layout that has it";

pub async fn type_text(connection: &Connection, platform: Platform, text: &str) -> Result<()> {
    let is_virtual = connection.machine().await != Machine::Unknown;
    // Where those keys are a shortcut, far more changes than a letter.
    let is_letter = |area: Rect| area.width.max(area.height) <= LETTER_EDGE;
    let (mut have_keys, mut takes_numbers) = (HashSet::new(), false);
    for character in text.chars() {
        let key = [Key::Character(character)];
        let may_have_key = !(is_virtual && keyboard::is_misread_by_qemu(character));
        if character.is_ascii() || have_keys.contains(&character) {
            press(connection, &key).await?;
        } else if takes_numbers {
            press(connection, &BY_NUMBER).await?;
            type_number(connection, character).await?;
        } else if may_have_key && echo(connection, &key).await?.is_some() {
            have_keys.insert(character);
        } else if platform == Platform::Linux
            && echo(connection, &BY_NUMBER).await?.is_some_and(is_letter)
        {
            type_number(connection, character).await?;
            takes_numbers = true;
        } else {
            return Err(DriverError::Failed(DROPPED.to_owned()));
        }
    }
    Ok(())
}

async fn type_number(connection: &Connection, character: char) -> Result<()> {
    for key in number_keys(character) {
        press(connection, &[key]).await?;
    }
    Ok(())
}

async fn press(connection: &Connection, keys: &[Key]) -> Result<()> {
    connection
        .send(keyboard::press(&keyboard::symbols(keys)))
        .await?;
    sleep(KEY_INTERVAL).await;
    Ok(())
}

/// Presses the keys, and says where the screen has changed for it.
async fn echo(connection: &Connection, keys: &[Key]) -> Result<Option<Rect>> {
    let (mut before, deadline) = (connection.capture().await?, Instant::now() + ECHO_TIMEOUT);
    while Instant::now() < deadline
        && let Some(later) = next_change(connection, &before, QUIET).await?
    {
        before = later;
    }
    press(connection, keys).await?;
    let after = next_change(connection, &before, ECHO_TIMEOUT).await?;
    Ok(after.and_then(|after| after.difference(&before, before.size().into())))
}

async fn next_change(
    connection: &Connection,
    before: &Frame,
    patience: Duration,
) -> Result<Option<Frame>> {
    let deadline = Instant::now() + patience;
    while Instant::now() < deadline {
        sleep(KEY_INTERVAL).await;
        let now = connection.capture().await?;
        let changed = now.difference(before, before.size().into());
        if changed.is_some_and(|area| area.width > CARET_WIDTH) {
            return Ok(Some(now));
        }
    }
    Ok(None)
}
