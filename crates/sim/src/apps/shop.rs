//! A shop with a sign-in, a permission prompt and a payment. Any password of four characters or more signs in.

use super::{App, Effect, Event, State};
use crate::page::{Kind, Page, Widget};

pub const APP: App = App {
    name: "Shop",
    android_id: "dev.tapfleet.shop",
    ios_id: "dev.tapfleet.shop",
    view,
    react,
};

const GOODS: [(&str, u32); 3] = [("Green tea", 4), ("Oat milk", 2), ("Honey", 7)];

fn view(state: &State) -> Page {
    let (text, button) = (
        |id, text: String| Widget::new(Kind::Text, id, text),
        |id, text| Widget::new(Kind::Button, id, text),
    );
    let total = text("total", format!("Total: ${}", total(state)));
    match state.page() {
        _ if state.saved("user").is_empty() => {
            let form = [
                Widget::new(Kind::Field, "email", "Email"),
                Widget::new(Kind::Password, "password", "Password"),
            ];
            let refusal = (state.page() == "refused")
                .then(|| text("error", "Wrong email or password".to_owned()));
            Page::new(
                "Welcome",
                form.into_iter()
                    .chain([button("sign_in", "Sign in")])
                    .chain(refusal),
            )
        }
        "checkout" => {
            let card = Widget::new(Kind::Field, "card", "Card number");
            Page::new(
                "Checkout",
                [
                    total,
                    card,
                    button("pay", "Pay now"),
                    button("back", "Back"),
                ],
            )
        }
        "paid" => {
            let order = text(
                "order",
                format!("Order {}", 1_000 + state.saved("payments").lines().count()),
            );
            Page::new(
                "Thank you",
                [
                    text("status", "Paid".to_owned()),
                    order,
                    button("back", "Back"),
                ],
            )
        }
        _ => {
            let goods = GOODS
                .map(|(name, price)| Widget::new(Kind::Row, name, format!("{name}\n${price}")));
            let greeting = text("user", format!("Hello, {}", state.saved("user")));
            Page::new(
                "Shop",
                [greeting]
                    .into_iter()
                    .chain(goods)
                    .chain([total, button("checkout", "Checkout")]),
            )
        }
    }
}

fn react(state: &mut State, event: Event<'_>) -> Option<Effect> {
    match (event, event.tapped()) {
        (Event::Submitted("password"), _) | (_, Some("sign_in")) => return sign_in(state),
        (Event::Submitted("card"), _) | (_, Some("pay")) => {
            state.append("payments", &total(state).to_string());
            state.save("cart", "");
            state.pages = vec!["paid"];
        }
        // An iPhone cannot be told to clear an app's data, so apps under test offer a link for that.
        (Event::Opened("reset"), _) => *state = State::default(),
        (Event::PermissionAnswered(allowed), _) => {
            state.save("location", if allowed { "allowed" } else { "denied" })
        }
        (_, Some("checkout")) => state.pages.push("checkout"),
        (_, Some("back")) => drop(state.pages.pop()),
        (_, Some(item)) if GOODS.iter().any(|(name, _)| *name == item) => {
            state.append("cart", item)
        }
        _ => {}
    }
    None
}

fn sign_in(state: &mut State) -> Option<Effect> {
    if state.field("email").is_empty() || state.field("password").chars().count() < 4 {
        state.pages = vec!["refused"];
        return None;
    }
    state.save("user", state.field("email"));
    state.save("password", state.field("password"));
    state.pages.clear();
    state
        .saved("location")
        .is_empty()
        .then_some(Effect::AskPermission)
}

fn total(state: &State) -> u32 {
    let price = |item: &str| {
        GOODS
            .iter()
            .find(|(name, _)| *name == item)
            .map(|(_, price)| price)
    };
    state.saved("cart").lines().filter_map(price).sum()
}
