//! The text of a cell or an item, in view or not, in as few calls as it can be had.

use futures::{FutureExt, future::BoxFuture, future::try_join_all};

use super::{
    bus::{Bus, HYPERLINK, HYPERTEXT, Hung, Object},
    describe::describe,
    element::EMBEDDED_OBJECT,
    states::State,
};

const MOST_DEPTH: usize = 16;
const BULLETS: [&str; 3] = ["• ", "◦ ", "■ "];

/// Nothing if it has gone.
pub async fn of(bus: &Bus, object: &Object) -> Result<Option<String>, Hung> {
    let text = match bus.text(object).await? {
        Some(text) if !text.is_empty() => filled_in(bus, object, &text, 0).await?,
        _ if !bus.states(object).await?.is_alive() => return Ok(None),
        Some(empty) => empty,
        None => of_part(bus, object, 0).await?,
    };
    let text = BULLETS
        .iter()
        .find_map(|bullet| text.strip_prefix(bullet))
        .unwrap_or(&text);
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    Ok(Some(lines.join("\n")))
}

/// With each embedded object's text in its place.
async fn filled_in(bus: &Bus, object: &Object, text: &str, depth: usize) -> Result<String, Hung> {
    let embedded = (0..text.matches(EMBEDDED_OBJECT).count() as i32).map(async |place| {
        let Some(link) = bus.related(object, HYPERTEXT, "GetLink", &place).await? else {
            return Ok(String::new());
        };
        match bus.related(&link, HYPERLINK, "GetObject", &0).await? {
            Some(part) => of_part(bus, &part, depth + 1).await,
            None => Ok(String::new()),
        }
    });
    let mut parts = try_join_all(embedded).await?.into_iter();
    Ok(text
        .split(EMBEDDED_OBJECT)
        .map(|own| own.to_owned() + &parts.next().unwrap_or_default())
        .collect())
}

/// A control gives its value.
fn of_part<'a>(
    bus: &'a Bus,
    object: &'a Object,
    depth: usize,
) -> BoxFuture<'a, Result<String, Hung>> {
    async move {
        if depth > MOST_DEPTH {
            return Ok(String::new());
        }
        let states = bus.states(object).await?;
        let found = describe(bus, object, states).await?;
        let is_block = matches!(
            found.role.as_str(),
            "paragraph" | "section" | "heading" | "list item"
        );
        let (content, is_toggle_cell) = (found.content.clone(), found.first_action == "toggle");
        let element = found.into_element();

        let text = match element.checked {
            Some(is_on) => is_on.to_string(),
            None if is_toggle_cell || states.has(State::Checked) => {
                states.has(State::Checked).to_string()
            }
            None if tapfleet_screen::is_field(&element) => element.value,
            None if !content.is_empty() => filled_in(bus, object, &content, depth).await?,
            None if !element.text.is_empty() => element.text,
            None => {
                let children = bus.children(object).await?;
                try_join_all(children.iter().map(|child| of_part(bus, child, depth + 1)))
                    .await?
                    .join(" ")
            }
        };
        Ok(if is_block {
            format!("\n{text}\n")
        } else {
            text
        })
    }
    .boxed()
}
