//! Aims at a part of an element that a press can reach, or says what covers it and what might clear that away.

use std::{sync::Arc, time::Duration};

use tapfleet_driver::Conventions;
use tapfleet_gesture::Aim;
use tapfleet_protocol::{Action, ActionClass, Direction, Element, Point, Rect, Size, Target};
use tapfleet_screen::{Cover, CoverKind, Purpose, Tree};

use crate::{
    context::Context,
    fault::{Fault, unless_step_fails},
    planned::{Author, Planned},
};

/// Further points of an element to try in a web page, in eighths of its width and height.
const OTHER_POINTS: [(u32, u32); 6] = [(4, 7), (4, 1), (1, 4), (7, 4), (1, 7), (7, 1)];

const SUGGESTION_LAG: Duration = Duration::from_secs(3);

/// Why a step cannot be taken on the screen as it is.
pub struct Obstacle {
    pub why: String,
    /// A step that may change that.
    pub remedy: Option<Box<Planned>>,
}

pub async fn aim_at(
    cx: &mut Context<'_>,
    element: &Element,
    tree: &Arc<Tree>,
    purpose: Purpose,
    screen: Size,
) -> Result<Result<Aim, Obstacle>, Fault> {
    let is_pressed = matches!(purpose, Purpose::Input | Purpose::Typing);
    let part = if is_pressed {
        tree.pressable_part(element)
    } else {
        tree.free_part(element)
    };
    let aim = match part {
        Ok(part) if is_pressed && tree.is_in_page(element) => {
            aim_in_page(cx, element, tree, part, screen).await?
        }
        free => free.map(Aim::center_of),
    };
    Ok(aim.map_err(|cover| Obstacle {
        why: format!("{element} is under {cover}, so nothing was pressed"),
        remedy: remedy(cx, element, tree, &cover).map(Box::new),
    }))
}

/// Only a page knows its layers, so it is asked about the very pixel that is to be pressed.
async fn aim_in_page(
    cx: &mut Context<'_>,
    element: &Element,
    tree: &Tree,
    part: Rect,
    screen: Size,
) -> Result<Result<Aim, Cover>, Fault> {
    let humanized = cx
        .humanizer
        .hover(Aim::center_of(part), screen)
        .first_point()
        .unwrap_or(part.center());
    let Some(cover) = cover_at(cx, element, tree, humanized).await? else {
        return Ok(Ok(exactly(humanized)));
    };

    for (across, along) in OTHER_POINTS {
        let point = Point {
            x: part.x.saturating_add_unsigned(part.width / 8 * across),
            y: part.y.saturating_add_unsigned(part.height * along / 8),
        };
        if cover_at(cx, element, tree, point).await?.is_none() {
            return Ok(Ok(exactly(point)));
        }
    }
    Ok(Err(cover))
}

pub async fn cover_at(
    cx: &Context<'_>,
    element: &Element,
    tree: &Tree,
    point: Point,
) -> Result<Option<Cover>, Fault> {
    let hit = cx.env.device.element_at(point).await?;
    Ok(hit.and_then(|hit| tree.intercepted(element, &hit)))
}

/// A target that is missing beside an open keyboard may be a suggestion that is yet to come, and would go with it.
pub async fn await_suggestion(
    cx: &mut Context<'_>,
    planned: &Planned,
    patience: Duration,
) -> Result<(), Fault> {
    let (action, conventions) = (&planned.step.action, cx.conventions);
    let may_close = action.facts().class == ActionClass::Press && closing_keyboard(cx).is_some();
    let Some((_, target)) = action
        .targets()
        .next()
        .filter(|(_, it)| may_close && is_named(it))
    else {
        return Ok(());
    };
    let shows = |tree: &Tree| match is_behind_keyboard(&conventions, tree, target) {
        true => Err(Fault::step("it is out of sight")),
        false => Ok(()),
    };
    unless_step_fails(cx.screen.watch(patience.min(SUGGESTION_LAG), shows).await).map(drop)
}

/// Some trees give what is under the keyboard no place, or leave it out. One of the keys may have the same name.
pub async fn behind_keyboard(
    cx: &mut Context<'_>,
    target: &Target,
) -> Result<Option<Obstacle>, Fault> {
    if !cx.is_touch() || !is_named(target) {
        return Ok(None);
    }
    let tree = cx.screen.observe().await?.tree;
    if !tree.is_ok_and(|tree| is_behind_keyboard(&cx.conventions, &tree, target)) {
        return Ok(None);
    }

    let scroll = Action::Scroll {
        direction: Direction::Down,
        amount: None,
        within: None,
    };
    let scrolling = || Planned::aside(scroll, "scroll it out from under the keyboard", None);
    Ok(Some(Obstacle {
        why: format!("{target} is out of sight while the keyboard is open, so nothing was pressed"),
        remedy: Some(Box::new(closing_keyboard(cx).unwrap_or_else(scrolling))),
    }))
}

/// It is looked up in the tree, by words.
pub fn is_named(target: &Target) -> bool {
    target.point().is_none() && target.element.is_none() && !target.is_visual()
}

/// The end of a list may not come out from under the keyboard.
pub fn keyboard_before_scrolling(cx: &Context<'_>, planned: &Planned) -> Option<Obstacle> {
    let is_open = cx.screen.last_tree()?.keyboard().is_some();
    let remedy = closing_keyboard(cx).filter(|_| is_open && takes_remedies(planned))?;
    Some(Obstacle {
        why: "the keyboard stays open over the list".to_owned(),
        remedy: Some(Box::new(remedy)),
    })
}

fn closing_keyboard(cx: &Context<'_>) -> Option<Planned> {
    Some(Planned::aside(
        Action::key(cx.conventions.keyboard_closing_key?),
        "close the keyboard",
        None,
    ))
}

fn remedy(cx: &Context<'_>, element: &Element, tree: &Arc<Tree>, cover: &Cover) -> Option<Planned> {
    match cover.kind {
        CoverKind::Window => None,
        CoverKind::Popup => {
            let target = Target::at(element.bounds.center());
            Some(Planned::aside(
                Action::Move { target },
                "let a pop-up window go",
                None,
            ))
        }
        CoverKind::Unplaced => {
            let target = Target::at(cover.bounds.center());
            Some(Planned::aside(
                Action::Move { target },
                "have the window tell its true places",
                None,
            ))
        }
        CoverKind::Keyboard => {
            closing_keyboard(cx).or_else(|| scrolling_clear(cx, element, tree, cover))
        }
        CoverKind::Fixed => scrolling_clear(cx, element, tree, cover),
    }
}

fn scrolling_clear(
    cx: &Context<'_>,
    element: &Element,
    tree: &Arc<Tree>,
    cover: &Cover,
) -> Option<Planned> {
    let view =
        view_of(tree, element).filter(|view| cover.bounds.height < view.bounds.height / 3 * 2)?;
    let direction = toward_middle(tree, element, Direction::Down)?;
    let within = if cx.is_touch() {
        Target {
            element: Some(view.number),
            ..Target::default()
        }
    } else {
        let past_cover = if direction == Direction::Up {
            cover.bounds.bottom()
        } else {
            cover.bounds.y - 1
        };
        Target::at(view.bounds.clamp(Point {
            y: past_cover,
            ..element.bounds.center()
        }))
    };

    let scroll = Action::Scroll {
        direction,
        amount: Some(1),
        within: Some(within),
    };
    Some(Planned::aside(
        scroll,
        &format!("scroll {element} out from under {cover}"),
        Some(tree.clone()),
    ))
}

pub fn is_behind_keyboard(conventions: &Conventions, tree: &Tree, target: &Target) -> bool {
    let is_listed_unseen = || {
        conventions.hides_under_keyboard
            && target
                .text
                .as_ref()
                .is_some_and(|text| tree.lists_unseen(text))
    };
    tree.keyboard().is_some()
        && ((tree.omits_covered && is_named(target)) || is_listed_unseen())
        && tree
            .find(target, Purpose::Look)
            .ok()
            .is_none_or(|found| tree.is_key(found))
}

/// The scroll along `axis` that brings an element from an outer third of its list toward the middle.
pub fn toward_middle(tree: &Tree, element: &Element, axis: Direction) -> Option<Direction> {
    let (view, middle) = (
        tree.beside_keyboard(view_of(tree, element)?.bounds),
        element.bounds.center(),
    );
    let (offset, length, [back, on]) = match axis {
        Direction::Up | Direction::Down => (
            middle.y - view.y,
            view.height,
            [Direction::Up, Direction::Down],
        ),
        Direction::Left | Direction::Right => (
            middle.x - view.x,
            view.width,
            [Direction::Left, Direction::Right],
        ),
    };
    match i64::from(offset) * 3 / i64::from(length.max(1)) {
        ..=0 => Some(back),
        1 => None,
        _ => Some(on),
    }
}

/// A list in a web page is no more than a heap of items.
fn view_of<'a>(tree: &'a Tree, element: &Element) -> Option<&'a Element> {
    tree.ancestors(element)
        .find(|outer| outer.role == "document")
        .or_else(|| tree.scroller(element))
}

/// A caller sees the screen, hears what is in the way and decides for itself.
pub fn takes_remedies(planned: &Planned) -> bool {
    matches!(
        planned.author,
        Author::Script | Author::Model | Author::Replay
    )
}

/// An element's number holds only while the element stays where it is.
pub fn name_numbers(planned: &mut Planned) {
    let Some(tree) = planned.numbered.as_deref().map(Tree::redacted) else {
        return;
    };
    for (_, target) in planned.step.action.targets_mut() {
        let named = target
            .element
            .and_then(|number| tree.target_for(tree.get(number)?));
        if let Some(named) = named.filter(|named| named.index.is_none()) {
            *target = named;
        }
    }
}

fn exactly(point: Point) -> Aim {
    Aim {
        point,
        bounds: Rect {
            x: point.x,
            y: point.y,
            width: 1,
            height: 1,
        },
    }
}
