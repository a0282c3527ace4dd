//! A game that draws itself, so that its tree says nothing.

use super::{App, Effect, Event, State};
use crate::page::{Area, Kind, Page, Widget};

pub const APP: App = App {
    name: "Canvas",
    android_id: "dev.tapfleet.canvas",
    ios_id: "dev.tapfleet.canvas",
    view,
    react,
};

fn view(state: &State) -> Page {
    let drawing = |id: &str, text: String, area: Area| Widget {
        area,
        ..Widget::new(Kind::Drawing, id, text)
    };
    let score = format!("Score {}", state.saved("hits").lines().count());
    let children = vec![
        drawing(
            "score",
            score,
            Area {
                x: 20.0,
                y: 40.0,
                width: 120.0,
                height: 32.0,
            },
        ),
        drawing(
            "play",
            "Play".to_owned(),
            Area {
                x: 200.0,
                y: 200.0,
                width: 80.0,
                height: 80.0,
            },
        ),
    ];
    Page::new(
        "",
        [Widget {
            children,
            ..Widget::new(Kind::Canvas, "", "")
        }],
    )
}

fn react(state: &mut State, event: Event<'_>) -> Option<Effect> {
    if event.tapped()? == "play" {
        state.append("hits", "play");
    }
    None
}
