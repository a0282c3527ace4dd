//! An app whose controls are under a tab bar, a floating button, a sheet or the keyboard, and whose answers are slow.
//! It keeps a list of what was tapped.

use std::time::Duration;

use super::{App, Effect, Event, State, shop};
use crate::page::{Kind, Page, Widget};

pub const APP: App = App {
    name: "Trips",
    android_id: "dev.tapfleet.trips",
    ios_id: "dev.tapfleet.trips",
    view,
    react,
};

const SLOW: Duration = Duration::from_millis(1_500);
const CITIES: [&str; 3] = ["Oslo", "Osaka", "Porto"];

fn view(state: &State) -> Page {
    let (text, button) = (
        |id, text: &str| Widget::new(Kind::Text, id, text),
        |text| Widget::new(Kind::Button, text, text),
    );
    let panel = |kind, children| Widget {
        children,
        ..Widget::new(kind, "", "")
    };
    let items: Vec<Widget> = match state.page() {
        "Search" => {
            let city = state.field("city").to_lowercase();
            let found = CITIES
                .into_iter()
                .filter(|known| !city.is_empty() && known.to_lowercase().starts_with(&city));
            let results = found.map(|known| Widget::new(Kind::Row, known, known));
            let form = [
                text("", "Where would you like to go?").tall(460.0),
                button("Next"),
            ];
            [Widget::new(Kind::Field, "city", "City")]
                .into_iter()
                .chain(results)
                .chain(form)
                .collect()
        }
        "Account" => {
            let price = text(
                "price",
                if state.saved("quote").is_empty() {
                    "No price yet"
                } else {
                    "Price: $90"
                },
            );
            let welcome =
                (!state.saved("permission").is_empty()).then(|| text("", "Thanks for your answer"));
            let buttons = ["Get a quote", "Find me", "Open the shop", "Take control"].map(button);
            [price].into_iter().chain(buttons).chain(welcome).collect()
        }
        page => {
            let trips = (1..=30)
                .map(|number| format!("Trip {number}"))
                .map(|it| Widget::new(Kind::Row, &it, &it));
            let tab = |(name, place): (&str, u8)| Widget {
                is_selected: place == 1,
                ..Widget::new(Kind::Button, name, format!("{name}\nTab {place} of 3"))
            };
            let tabs = ["Orders", "Search", "Account"]
                .into_iter()
                .zip(1..)
                .map(tab)
                .collect();
            let sheet = (page == "New")
                .then(|| panel(Kind::Sheet, vec![text("", "Plan a trip"), button("Close")]));
            trips
                .chain([
                    panel(Kind::TabBar, tabs),
                    Widget::new(Kind::Floating, "New", "New"),
                ])
                .chain(sheet)
                .collect()
        }
    };
    Page::new("Trips", items)
}

fn react(state: &mut State, event: Event<'_>) -> Option<Effect> {
    match event {
        Event::Finished("quote") => state.save("quote", "90"),
        Event::Finished(_) => return Some(Effect::AskPermission),
        Event::PermissionAnswered(allowed) => {
            state.save("permission", if allowed { "allowed" } else { "denied" })
        }
        _ => {}
    }
    let tapped = event.tapped()?;
    state.append("taps", tapped);
    match tapped {
        "Get a quote" => return Some(Effect::Work("quote", SLOW)),
        "Find me" => return Some(Effect::Work("location", SLOW)),
        "Open the shop" => return Some(Effect::HandOver(shop::APP.android_id)),
        "Take control" => return Some(Effect::AskFullControl),
        "Close" => state.pages.clear(),
        _ => state.pages.extend(
            ["Search", "Account", "New"]
                .into_iter()
                .find(|page| *page == tapped),
        ),
    }
    None
}
