//! Notes: a list, and a form that adds to it.

use super::{App, Effect, Event, State};
use crate::page::{Kind, Page, Widget};

pub const APP: App = App {
    name: "Notes",
    android_id: "dev.tapfleet.notes",
    ios_id: "dev.tapfleet.notes",
    view,
    react,
};

fn view(state: &State) -> Page {
    if state.page() == "new" {
        let form = [
            (Kind::Field, "note", "Note"),
            (Kind::Button, "save", "Save"),
            (Kind::Button, "cancel", "Cancel"),
        ];
        return Page::new(
            "New note",
            form.map(|(kind, id, text)| Widget::new(kind, id, text)),
        );
    }
    let buttons = [
        Widget::new(Kind::Button, "add", "Add note"),
        Widget::new(Kind::Button, "delete", "Delete all"),
    ];
    let notes = state
        .saved("notes")
        .lines()
        .map(|note| Widget::new(Kind::Text, "note_text", note));
    Page::new("Notes", buttons.into_iter().chain(notes))
}

fn react(state: &mut State, event: Event<'_>) -> Option<Effect> {
    match (event, event.tapped()) {
        (Event::Opened(text), _) => {
            state.pages = vec!["new"];
            state.fields.insert("note".to_owned(), text.to_owned());
        }
        (_, Some("add")) => state.pages.push("new"),
        (_, Some("delete")) => state.save("notes", ""),
        (_, Some(button @ ("save" | "cancel"))) => {
            let note = state
                .fields
                .remove("note")
                .filter(|note| button == "save" && !note.is_empty());
            note.iter().for_each(|note| state.append("notes", note));
            state.pages.clear();
        }
        _ => {}
    }
    None
}
