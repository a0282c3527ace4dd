//! Copies what the clipboard's owner offers.

use std::{
    sync::{PoisonError, mpsc::Receiver},
    time::{Duration, Instant},
};

use x11rb::{
    CURRENT_TIME, NONE,
    protocol::{
        Event,
        xproto::{Atom, AtomEnum, ConnectionExt, GetPropertyReply, Property, Window},
    },
};

use super::{
    content::{Content, Format},
    owner::Selection,
};
use crate::x11::server::{X, XResult};

/// Owners convert on demand, and an office suite offers dozens of formats. Those past these bounds are not kept.
const TIME_BUDGET: Duration = Duration::from_secs(3);
const BYTE_BUDGET: usize = 15 << 20;

struct Reader<'a> {
    x: &'a X,
    window: Window,
    answers: &'a Receiver<Event>,
    deadline: Instant,
}

pub fn copy(x: &X, selection: &Selection) -> XResult<Content> {
    let answers = selection
        .answers
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    let reader = Reader {
        x,
        window: selection.window,
        answers: &answers,
        deadline: Instant::now() + TIME_BUDGET,
    };
    let offered = reader
        .fetch(x.atoms.TARGETS)?
        .map(|list| list.data)
        .unwrap_or_default();
    let mut targets: Vec<Atom> = offered
        .as_chunks()
        .0
        .iter()
        .map(|atom| Atom::from_ne_bytes(*atom))
        .collect();
    // These are commands and not formats. Asking for DELETE would empty the owner's selection.
    let commands = [
        x.atoms.TARGETS,
        x.atoms.MULTIPLE,
        x.atoms.TIMESTAMP,
        x.atoms.SAVE_TARGETS,
        x.atoms.DELETE,
    ];
    targets.retain(|target| !commands.contains(target));
    targets.sort_by_key(|target| *target != x.atoms.UTF8_STRING);

    let (mut content, mut bytes) = (Content::default(), 0);
    for target in targets {
        if let Some(format) = reader
            .fetch(target)?
            .filter(|format| bytes + format.data.len() <= BYTE_BUDGET)
        {
            bytes += format.data.len();
            content.0.push(format);
        }
    }
    Ok(content)
}

impl Reader<'_> {
    fn fetch(&self, target: Atom) -> XResult<Option<Format>> {
        let (atoms, inbox) = (&self.x.atoms, self.x.atoms._TAPFLEET_CLIPBOARD);
        self.answers.try_iter().for_each(drop);
        self.x
            .connection
            .convert_selection(self.window, atoms.CLIPBOARD, target, inbox, CURRENT_TIME)?
            .check()?;
        let delivered = self.wait(|event| match event {
            Event::SelectionNotify(answer) if answer.target == target => {
                Some(answer.property != NONE)
            }
            _ => None,
        });
        if delivered != Some(true) {
            return Ok(None);
        }
        let mut part = self.take_inbox()?;
        if part.type_ != atoms.INCR {
            return Ok((part.format != 0).then_some(Format {
                target,
                kind: part.type_,
                bits: part.format,
                data: part.value,
            }));
        }
        // Large content comes in parts, each after the last was deleted, and ends with an empty one.
        let mut data = Vec::new();
        let is_part = |event: &Event| matches!(event, Event::PropertyNotify(change) if change.state == Property::NEW_VALUE);
        while data.len() <= BYTE_BUDGET && self.wait(|event| is_part(event).then_some(())).is_some()
        {
            part = self.take_inbox()?;
            if part.value.is_empty() {
                return Ok((part.format != 0).then_some(Format {
                    target,
                    kind: part.type_,
                    bits: part.format,
                    data,
                }));
            }
            data.append(&mut part.value);
        }
        Ok(None)
    }

    fn take_inbox(&self) -> XResult<GetPropertyReply> {
        let inbox = self.x.atoms._TAPFLEET_CLIPBOARD;
        Ok(self
            .x
            .connection
            .get_property(true, self.window, inbox, AtomEnum::ANY, 0, u32::MAX / 4)?
            .reply()?)
    }

    fn wait<T>(&self, wanted: impl Fn(&Event) -> Option<T>) -> Option<T> {
        let next = || {
            self.answers
                .recv_timeout(self.deadline.saturating_duration_since(Instant::now()))
                .ok()
        };
        std::iter::from_fn(next).find_map(|event| wanted(&event))
    }
}
