//! The Lab's form, at `lab://form`, with one control of each kind.

use super::{Event, State};
use crate::page::{Kind, Page, Widget};

const COUNTRIES: [&str; 20] = [
    "Austria", "Brazil", "Canada", "Denmark", "Egypt", "France", "Ghana", "Hungary", "India",
    "Japan", "Kenya", "Latvia", "Mexico", "Nigeria", "Oman", "Peru", "Qatar", "Rwanda", "Spain",
    "Togo",
];

pub fn view(state: &State) -> Page {
    if state.page() == "countries" {
        return Page::new(
            "Country",
            COUNTRIES.map(|name| Widget::new(Kind::Row, name, name)),
        );
    }
    let caption = |text| Widget::new(Kind::Text, "", text);
    Page::new(
        "Form",
        [
            caption("City"),
            Widget::new(Kind::Field, "city", "Where you live"),
            Widget::new(Kind::Switch(state.saved("paid") == "true"), "paid", "Paid"),
            caption("Level"),
            Widget::new(
                Kind::Slider(state.saved("level").parse().unwrap_or(0)),
                "amount",
                "",
            ),
            caption("Country"),
            Widget::new(Kind::Picker, "picker", COUNTRIES[country(state)]).tall(224.0),
        ],
    )
}

pub fn react(state: &mut State, event: Event<'_>) {
    match (event, event.tapped()) {
        (Event::Slid(value), _) => state.save("level", value.to_string()),
        (Event::Turned(rows), _) => {
            let turned = country(state)
                .saturating_add_signed(rows)
                .min(COUNTRIES.len() - 1);
            state.save("country", COUNTRIES[turned]);
        }
        (_, Some("paid")) => state.save("paid", (state.saved("paid") != "true").to_string()),
        (_, Some("picker")) => state.pages.push("countries"),
        (_, Some(name)) if COUNTRIES.contains(&name) => {
            state.save("country", name);
            state.pages.pop();
        }
        _ => {}
    }
}

fn country(state: &State) -> usize {
    COUNTRIES
        .iter()
        .position(|name| *name == state.saved("country"))
        .unwrap_or(0)
}
