//! The input that scrolls, and how far a `scroll_to` has come.

use tapfleet_driver::Input;
use tapfleet_protocol::{Direction, Point, Rect, Size, Target};
use tapfleet_screen::{Cover, Purpose, Tree};

use super::{obstacle, place::Place, resolved::Resolved};
use crate::{
    context::Context,
    fault::Fault,
    locate,
    planned::{Author, Planned},
};

const WHEEL_NOTCHES: u32 = 3;

#[derive(Clone, Copy)]
pub struct Scroll<'a> {
    pub direction: Direction,
    pub amount: Option<u32>,
    pub within: Option<&'a Target>,
}

/// How much of a `scroll_to`'s target shows.
pub enum View {
    Full,
    /// At an edge, with only a sliver showing or under a cover. A scroll this way brings more of it out.
    Partial(Direction, Option<Cover>),
    Missing(String),
}

impl Scroll<'_> {
    /// The least scroll in that direction.
    pub fn nudge(self, direction: Direction) -> Self {
        Self {
            direction,
            amount: Some(1),
            ..self
        }
    }

    pub async fn resolve(self, cx: &mut Context<'_>, planned: &Planned) -> Result<Resolved, Fault> {
        let place = self.place(cx, planned).await?;
        if cx.is_touch() {
            return self.by_finger(cx, place).await;
        }
        let over = cx.humanizer.hover(place.aim, place.screen);
        let wheel = Input::Wheel {
            direction: self.direction,
            notches: self.amount.unwrap_or(WHEEL_NOTCHES),
        };
        Ok(place.sending([Input::Pointer(over), wheel]))
    }

    /// The first scroll towards a target, if any is needed.
    pub async fn resolve_to(
        self,
        cx: &mut Context<'_>,
        planned: &Planned,
        target: &Target,
    ) -> Result<Resolved, Fault> {
        let scroll = match self.view(cx, planned, target).await? {
            View::Full => return Ok(Resolved::default()),
            View::Partial(way, _) => self.nudge(way),
            View::Missing(_) => self,
        };
        match obstacle::keyboard_before_scrolling(cx, planned) {
            Some(obstacle) => Ok(obstacle.into()),
            None => scroll.resolve(cx, planned).await,
        }
    }

    pub async fn view(
        self,
        cx: &mut Context<'_>,
        planned: &Planned,
        target: &Target,
    ) -> Result<View, Fault> {
        // A model has not seen the label yet, so some of its words will do. It looks before it presses anything.
        let purpose = match planned.author {
            Author::Model | Author::Replay => Purpose::Absence,
            _ => Purpose::Look,
        };
        if let Err(miss) = locate::once(cx, target, purpose).await? {
            return Ok(View::Missing(miss));
        }

        let Some(tree) = cx.screen.last_tree().filter(|_| !target.is_visual()) else {
            return Ok(View::Full);
        };
        let Ok(element) = tree.find(target, purpose) else {
            return Ok(View::Full);
        };
        let Some(way) = obstacle::toward_middle(&tree, element, self.direction) else {
            return Ok(View::Full);
        };
        let cover = match tree.free_part(element) {
            Ok(part) if tree.is_in_page(element) => {
                obstacle::cover_at(cx, element, &tree, part.center()).await?
            }
            free => free.err(),
        };
        Ok(if cover.is_none() && tree.is_in_full_view(element) {
            View::Full
        } else {
            View::Partial(way, cover)
        })
    }

    async fn place(self, cx: &mut Context<'_>, planned: &Planned) -> Result<Place, Fault> {
        if let Some(container) = self.within {
            return Place::of(cx, planned, container, Purpose::Look).await;
        }
        if cx.is_touch() {
            let screen = cx.screen.frame().await?.size();
            return Ok(Place::middle_of(screen.into(), screen));
        }
        let seen = cx.screen.observe().await?;
        let screen = seen.frame.size();
        let window = seen.tree.ok().and_then(|tree| active_window(&tree));
        Ok(Place::middle_of(window.unwrap_or(screen.into()), screen))
    }

    async fn by_finger(self, cx: &mut Context<'_>, place: Place) -> Result<Resolved, Fault> {
        let area = match self.within.and_then(Target::point) {
            Some(point) => line_through(point, self.direction, place.screen),
            None => place.aim.bounds,
        };
        cx.screen.glance().await?;
        let area = cx
            .screen
            .last_tree()
            .map_or(area, |tree| tree.beside_keyboard(area));

        let swipe = |_| Input::Pointer(cx.humanizer.scroll(area, self.direction, place.screen));
        let swipes: Vec<Input> = (0..self.amount.unwrap_or(1)).map(swipe).collect();
        Ok(place.sending(swipes))
    }
}

/// Across the whole screen, since a point does not say how far what it is in reaches.
fn line_through(Point { x, y }: Point, direction: Direction, screen: Size) -> Rect {
    match direction {
        Direction::Up | Direction::Down => Rect {
            x,
            y: 0,
            width: 1,
            height: screen.height,
        },
        Direction::Left | Direction::Right => Rect {
            x: 0,
            y,
            width: screen.width,
            height: 1,
        },
    }
}

fn active_window(tree: &Tree) -> Option<Rect> {
    tree.visible()
        .find(|element| element.parent.is_none() && element.focused)
        .map(|window| window.bounds)
}
