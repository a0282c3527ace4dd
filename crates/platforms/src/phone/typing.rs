//! Types, reads the field back, and types again if a character was lost.

use std::time::Duration;

use tapfleet_driver::{Driver, DriverError, Performed};
use tapfleet_protocol::Key;

use super::{Field, Phone};
use crate::{Result, lock};

const TRIES: u32 = 3;
/// How long a field may take to get the focus after a tap.
const FOCUS_LAG: Duration = Duration::from_millis(400);

#[derive(Debug, PartialEq, Eq)]
enum Arrival {
    Exact,
    /// All of it is there, with the field's own separators or letter case.
    Formatted,
    /// Its letters and digits are there. If that happens twice alike, the field is filtering and not losing.
    Filtered,
    Damaged,
}

impl Phone {
    pub(super) async fn erase(&self) -> Result<Performed> {
        let field = self.focus().await?;
        self.route.erase(field.as_ref()).await?;
        *lock(&self.emptied) = field.map(|field| Field { text: String::new(), ..field });
        Ok(Performed::default())
    }

    /// A line break is the Enter key, which may well submit the field, so each line is checked before it.
    pub(super) async fn write(&self, text: &str, mut emptied: Option<Field>) -> Result<Performed> {
        let mut note = None;
        for (index, line) in text.replace("\r\n", "\n").split('\n').enumerate() {
            if index > 0 {
                self.route.press(&[Key::Enter]).await?;
                emptied = None;
            }
            if !line.is_empty() {
                let field = if emptied.is_some() { emptied.take() } else { self.focus().await? };
                note = self.write_line(line, field).await?.or(note);
            }
        }
        Ok(Performed { note })
    }

    /// Gives a note if anything is worth saying.
    async fn write_line(&self, line: &str, field: Option<Field>) -> Result<Option<String>> {
        let unread = |why: &str| Ok(Some(format!("the text was not read back: {why}")));
        self.route.write(line, field.as_ref()).await?;
        let Some(field) = field else { return unread("the phone shows no focused field") };
        let (mut before, mut text, mut last) = (field.text.clone(), line.to_owned(), None);
        for attempt in 1..=TRIES {
            let Some(now) = self.read_field().await? else { return unread("its field cannot be read any more") };
            let retyped = (attempt > 1).then(|| format!("a character was lost, so the text was typed {attempt} times"));
            match if field.is_password { dots(&before, &text, &now.text) } else { arrival(&before, &text, &now.text) } {
                Arrival::Exact => return Ok(retyped),
                _ if now.handle != field.handle => return unread("the focus moved on"),
                _ if field.is_password && (now.text.is_empty() || now.text == field.text) => {
                    return unread("it is a password");
                }
                Arrival::Formatted => return Ok(Some("the field formatted the text".to_owned())),
                Arrival::Filtered if last.as_ref() == Some(&now.text) => {
                    return Ok(Some("the field left some characters out".to_owned()));
                }
                _ if attempt == TRIES => break,
                Arrival::Filtered | Arrival::Damaged => {}
            }
            self.route.erase(Some(&now)).await?;
            // What an empty field still shows is its hint, and was never content.
            if !before.is_empty()
                && !field.is_password
                && self.read_field().await?.is_some_and(|empty| empty.text != before)
            {
                text = before + &text;
            }
            (before, last) = (String::new(), Some(now.text));
            self.route.write(&text, Some(&field)).await?;
        }
        let held = last.filter(|_| !field.is_password).map(|held| format!(": it held {:?}", crate::excerpt(&held)));
        Err(DriverError::Failed(format!(
            "the field did not take the text in {TRIES} tries{}",
            held.unwrap_or_default()
        )))
    }

    /// The focused field. Without one, typing goes ahead only where the screen shows no field at all, as in a game.
    async fn focus(&self) -> Result<Option<Field>> {
        if let Some(field) = self.read_field().await? {
            return Ok(Some(field));
        }
        tokio::time::sleep(FOCUS_LAG).await;
        let field = self.read_field().await?;
        if field.is_none() && self.elements().await.is_ok_and(|tree| tree.visible().any(|element| element.editable)) {
            return Err(DriverError::Failed("no field has the focus: give the step a target".to_owned()));
        }
        Ok(field)
    }

    async fn read_field(&self) -> Result<Option<Field>> {
        match self.route.focused().await {
            Err(DriverError::Failed(_)) => Ok(None),
            read => read,
        }
    }
}

/// `before` may have been a hint, which typing replaces.
fn arrival(before: &str, text: &str, after: &str) -> Arrival {
    let is_inserted = |before: &str, text: &str, after: &str| {
        let mut cuts = before.char_indices().map(|(cut, _)| cut).chain([before.len()]);
        after == text
            || cuts.any(|cut| {
                after.strip_prefix(&before[..cut]).and_then(|rest| rest.strip_suffix(&before[cut..])) == Some(text)
            })
    };
    let bare = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let shown = after.to_lowercase();
    let mut rest = shown.chars();
    let has_all = text.to_lowercase().chars().all(|wanted| rest.any(|held| held == wanted));
    match is_inserted(&bare(before), &bare(text), &bare(after)) {
        _ if is_inserted(before, text, after) => Arrival::Exact,
        true if has_all => Arrival::Formatted,
        true if !bare(text).is_empty() => Arrival::Filtered,
        _ => Arrival::Damaged,
    }
}

/// A password shows only how long it is, in characters or in UTF-16 units.
fn dots(before: &str, text: &str, after: &str) -> Arrival {
    let (held, shown) = (before.chars().count(), after.chars().count());
    let fits = [text.chars().count(), text.encode_utf16().count()]
        .into_iter()
        .any(|typed| shown == typed || shown == held + typed);
    if fits && after != before { Arrival::Exact } else { Arrival::Damaged }
}

#[cfg(test)]
mod tests {
    use super::{Arrival::*, *};

    #[test]
    fn a_loss_is_told_from_a_fields_own_doing() {
        for (before, text, after, expected) in [
            ("", "Grüße", "Grüße", Exact),
            ("Name", "Ann", "Ann", Exact),
            ("äb", "x", "äxb", Exact),
            ("", "42424242", "4242 4242", Formatted),
            ("", "ab-1", "AB-1", Formatted),
            ("", "3.14", "314", Filtered),
            ("", "12345", "1245", Damaged),
            ("", "12", "112", Damaged),
            ("", "!?", "", Damaged),
        ] {
            assert_eq!(arrival(before, text, after), expected, "{text} gave {after}");
        }
    }
}
