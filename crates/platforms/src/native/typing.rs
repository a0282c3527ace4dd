//! Text and keys.

use std::time::Duration;

use async_trait::async_trait;
use tapfleet_driver::Performed;
use tapfleet_protocol::{Key, Platform};
use tokio::time::{sleep, timeout};

use super::NativeDriver;
use crate::{Result, desktop::typing::Keyboard};

const PASTE_TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

impl NativeDriver {
    pub(super) async fn press(&self, keys: &[Key]) -> Result<()> {
        let keys = keys.to_vec();
        self.control(move |controls| controls.press(&keys)).await
    }

    pub(super) async fn clear_text(&self) -> Result<()> {
        self.press(&self.shortcut('a')).await?;
        self.press(&[Key::Backspace]).await
    }

    async fn focused_values(&self) -> Result<Vec<String>> {
        let (mut pending, mut values) = (self.visible_nodes().await?, Vec::new());
        while let Some(node) = pending.pop() {
            values.extend(
                (node.element.focused && node.element.editable).then_some(node.element.value),
            );
            pending.extend(node.children);
        }
        Ok(values)
    }

    fn shortcut(&self, letter: char) -> [Key; 2] {
        [
            if self.platform == Platform::Macos {
                Key::Meta
            } else {
                Key::Control
            },
            Key::Character(letter),
        ]
    }
}

#[async_trait]
impl Keyboard for NativeDriver {
    /// One call a character, so that a cancelled task stops typing.
    async fn type_text(&self, text: &str) -> Result<()> {
        for character in text.chars() {
            match character {
                '\n' => self.press(&[Key::Enter]).await?,
                '\t' => self.press(&[Key::Tab]).await?,
                _ => {
                    self.control(move |controls| controls.enter(character))
                        .await?
                }
            }
        }
        Ok(())
    }

    /// Neither system tells when an application has read the clipboard, and to restore it too early would paste the
    /// user's own content. So it stays lent until the focused field shows the text.
    async fn paste(&self, text: &str) -> Result<Performed> {
        let (before, lent) = (
            self.focused_values().await.unwrap_or_default(),
            text.to_owned(),
        );
        self.borrow(move |lender| lender.lend(lent)).await?;
        let pressed = self.press(&self.shortcut('v')).await;
        // A field may change line breaks, and any other change may come from the input before this one.
        let first_line = text.trim().lines().next().unwrap_or_default();
        let shows_it = |value: &String| value.contains(first_line) && !before.contains(value);
        let arrival = async {
            while !self
                .focused_values()
                .await
                .is_ok_and(|now| now.iter().any(shows_it))
            {
                sleep(POLL).await;
            }
        };
        let is_seen = pressed.is_ok() && timeout(PASTE_TIMEOUT, arrival).await.is_ok();
        self.borrow(|lender| lender.restore()).await?;
        let unseen = || {
            Performed::noting("the text was offered for pasting, but no focused field showed it")
        };
        pressed.map(|()| {
            if is_seen {
                Performed::default()
            } else {
                unseen()
            }
        })
    }
}
