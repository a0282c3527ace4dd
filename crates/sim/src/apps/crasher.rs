//! An app that dies in each way that apps do.

use super::{App, Effect, Event, State};
use crate::page::{Kind, Page, Widget};

pub const APP: App = App {
    name: "Crasher",
    android_id: "dev.tapfleet.crasher",
    ios_id: "dev.tapfleet.crasher",
    view,
    react,
};

const WAYS: [(&str, Effect); 4] = [
    ("Throw", Effect::Throw),
    ("Segfault", Effect::Segfault),
    ("Hang", Effect::Hang),
    ("Vanish", Effect::Vanish),
];

fn view(_: &State) -> Page {
    Page::new(
        "Crasher",
        WAYS.map(|(name, _)| Widget::new(Kind::Button, name, name)),
    )
}

fn react(_: &mut State, event: Event<'_>) -> Option<Effect> {
    WAYS.into_iter()
        .find(|(name, _)| Some(*name) == event.tapped())
        .map(|(_, effect)| effect)
}
