//! Types, reads the field back, and types again if a character was lost.

use std::time::Duration;

use tapfleet_driver::{Driver, DriverError, Performed};
use tapfleet_protocol::Key;
use tapfleet_screen::bare;

use super::{Field, Phone};
use crate::{Result, lock};

const TRIES: u32 = 3;
/// How long a field may take to get the focus after a tap.
const FOCUS_LAG: Duration = Duration::from_millis(400);

#[derive(Debug, PartialEq, Eq)]
enum Arrival {
    Exact,
    /// All of it is there, with the field's own separators, letter case, prefix or completion.
    Formatted,
    /// Its letters and digits are there. If that happens twice alike, the field is filtering and not losing.
    Filtered,
    Damaged,
}

#[derive(Debug, PartialEq, Eq)]
enum Undo {
    Erase,
    Backspaces(usize),
}

impl Phone {
    pub(super) async fn erase(&self) -> Result<Performed> {
        let field = self.focus().await?;
        self.route.erase(field.as_ref()).await?;
        *lock(&self.emptied) = field.map(|field| Field { text: String::new(), ..field });
        Ok(Performed::default())
    }

    /// A failure may quote a part of the secret, which no redaction would know, so its words are dropped.
    pub(super) async fn write_secret(&self, text: &str, emptied: Option<Field>) -> Result<Performed> {
        self.route.be_discreet().await?;
        self.write(text, emptied).await.map_err(|error| match error {
            DriverError::Failed(_) => DriverError::Failed(
                "the secret could not be typed: check the step's target, or try it with plain text".to_owned(),
            ),
            other => other,
        })
    }

    /// A line break is Enter and a tab is Tab. Either may well leave the field, so what precedes it is checked first.
    pub(super) async fn write(&self, text: &str, mut emptied: Option<Field>) -> Result<Performed> {
        let mut note = None;
        for part in text.replace("\r\n", "\n").split_inclusive(['\n', '\t']) {
            let (line, known) = (part.trim_end_matches(['\n', '\t']), emptied.take());
            if !line.is_empty() {
                let field = if known.is_some() { known } else { self.focus().await? };
                note = self.write_line(line, field).await?.or(note);
            }
            if line != part {
                self.route.press(&[if part.ends_with('\t') { Key::Tab } else { Key::Enter }]).await?;
            }
        }
        Ok(Performed { note })
    }

    /// Gives a note if anything is worth saying.
    async fn write_line(&self, line: &str, field: Option<Field>) -> Result<Option<String>> {
        let unread = |why: &str| Ok(Some(format!("the text was not read back: {why}")));
        self.route.write(line, field.as_ref()).await?;
        let Some(field) = field else { return unread("the phone shows no focused field") };
        let (mut before, mut last, mut attempt) = (field.text.clone(), None, 1);
        loop {
            let Some(now) = self.read_field().await? else { return unread("its field cannot be read any more") };
            let retyped = (attempt > 1).then(|| format!("a character was lost, so the text was typed {attempt} times"));
            match if field.is_password { dots(&before, line, &now.text) } else { arrival(&before, line, &now.text) } {
                Arrival::Exact => return Ok(retyped),
                _ if now.handle != field.handle => return unread("the focus moved on"),
                // A field for a code sends it and empties itself, and typing again would send it twice.
                _ if now.text.is_empty() || now.text == field.text => {
                    return unread(if field.is_password { "it is a password" } else { "the field shows none of it" });
                }
                Arrival::Formatted => return Ok(Some("the field formatted the text".to_owned())),
                Arrival::Filtered if last.as_ref() == Some(&now.text) => {
                    return Ok(Some("the field left some characters out".to_owned()));
                }
                Arrival::Filtered | Arrival::Damaged => {}
            }
            match undoing(&before, line, &now).filter(|_| attempt < TRIES) {
                Some(Undo::Erase) => {
                    self.route.erase(Some(&now)).await?;
                    before.clear();
                }
                Some(Undo::Backspaces(count)) => {
                    for _ in 0..count {
                        self.route.press(&[Key::Backspace]).await?;
                    }
                }
                None => {
                    let tries = if attempt > 1 { format!(" in {attempt} tries") } else { String::new() };
                    let held = (!now.is_password).then(|| format!(": it holds {:?}", crate::excerpt(&now.text)));
                    let held = held.unwrap_or_default();
                    return Err(DriverError::Failed(format!("the field did not take the text{tries}{held}")));
                }
            }
            (last, attempt) = (Some(now.text), attempt + 1);
            self.route.write(line, Some(&field)).await?;
        }
    }

    /// The focused field. Without one, typing goes ahead only where the screen shows no field at all, as in a game.
    async fn focus(&self) -> Result<Option<Field>> {
        if let Some(field) = self.read_field().await? {
            return Ok(Some(field));
        }
        tokio::time::sleep(FOCUS_LAG).await;
        let field = self.read_field().await?;
        if field.is_none() && self.elements(0).await.is_ok_and(|tree| tree.visible().any(|element| element.editable)) {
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
    let is_inserted =
        |before: &str, text: &str, after: &str| after == text || insertions(before, after).any(|new| new == text);
    let (bare_before, bare_text, bare_after) = (bare(before), bare(text), bare(after));
    let is_extended = bare_after.matches(&bare_text).count() > bare_before.matches(&bare_text).count();
    let is_doubled = without_repeats(&bare_after) == without_repeats(&bare_text);
    let has_all = is_among(&text.to_lowercase(), &after.to_lowercase());
    match is_inserted(&bare_before, &bare_text, &bare_after) {
        _ if is_inserted(before, text, after) => Arrival::Exact,
        true if has_all => Arrival::Formatted,
        true if !bare_text.is_empty() => Arrival::Filtered,
        false if has_all && is_extended && !is_doubled => Arrival::Formatted,
        _ => Arrival::Damaged,
    }
}

/// How to take back damaged text, if that can be done without touching what the field held before.
fn undoing(before: &str, text: &str, now: &Field) -> Option<Undo> {
    let (held, shown) = (before.chars().count(), now.text.chars().count());
    if now.is_password {
        let is_all_new = before.is_empty() || shown <= text.chars().count();
        return Some(if is_all_new { Undo::Erase } else { Undo::Backspaces(shown.checked_sub(held)?) });
    }
    // One backspace takes a whole emoji, however many characters that is.
    let is_plain = |inserted: &str| inserted.chars().all(|c| c.is_ascii() || c.is_alphanumeric());
    match insertions(before, &now.text).next() {
        _ if before.is_empty() => Some(Undo::Erase),
        Some(inserted) => is_plain(inserted).then(|| Undo::Backspaces(shown - held)),
        None => is_among(&bare(&now.text), &bare(text)).then_some(Undo::Erase),
    }
}

/// Each text whose insertion would turn `before` into `after`.
fn insertions<'a>(before: &'a str, after: &'a str) -> impl Iterator<Item = &'a str> {
    let cuts = before.char_indices().map(|(cut, _)| cut).chain([before.len()]);
    cuts.filter_map(|cut| after.strip_prefix(&before[..cut])?.strip_suffix(&before[cut..]))
}

fn is_among(wanted: &str, held: &str) -> bool {
    let mut rest = held.chars();
    wanted.chars().all(|wanted| rest.any(|held| held == wanted))
}

fn without_repeats(text: &str) -> Vec<char> {
    let mut characters: Vec<char> = text.chars().collect();
    characters.dedup();
    characters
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
            ("", "wikipedia", "wikipedia.org", Formatted),
            ("", "5550100", "+1 555 0100", Formatted),
            ("", "5", "5.00", Formatted),
            ("", "3.14", "314", Filtered),
            ("", "12345", "1245", Damaged),
            ("", "12", "112", Damaged),
            ("", "!?", "", Damaged),
        ] {
            assert_eq!(arrival(before, text, after), expected, "{text} gave {after}");
        }
    }

    #[test]
    fn only_what_was_typed_is_taken_back() {
        for (before, text, after, expected) in [
            ("", "hello", "helo", Some(Undo::Erase)),
            ("Card number", "42424242", "4242 424", Some(Undo::Erase)),
            ("Grüße\nAnn", "hello", "Grüße\nAnnhelo", Some(Undo::Backspaces(4))),
            ("Ann", "a👍🏽b", "Ann👍🏽b", None),
            ("1234 5", "678", "1234-568", None),
        ] {
            let now = Field { handle: String::new(), text: after.to_owned(), is_password: false };
            assert_eq!(undoing(before, text, &now), expected, "{text} gave {after}");
        }
    }
}
