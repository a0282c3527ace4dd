//! Aims at a part of an element that a press can reach, and clears away what covers it.

use std::{sync::Arc, time::Duration};

use tapfleet_gesture::Aim;
use tapfleet_protocol::{
    Action, Direction, Element, Platform, Point, Rect, Size, Step, Target, Verdict,
};
use tapfleet_screen::{Cover, CoverKind, Purpose, Tree};
use tokio::time::{Instant, sleep};

use super::Resolved;
use crate::{
    fault::Fault,
    observer::TREE_INTERVAL,
    planner::{Author, Planned},
    stage::Stage,
};

const MOST_REMEDIES: u32 = 4;
/// What is fading out gets this long to go, even before a step that does not wait for its target.
const GRACE: Duration = Duration::from_secs(1);

/// Why a step cannot be taken on the screen as it is.
pub struct Obstacle {
    why: String,
    /// A step that may change that.
    remedy: Option<Box<Planned>>,
}

impl Stage<'_> {
    /// Resolves a step once nothing is in its way. Each remedy is a step of its own, and restarts `began`.
    pub(super) async fn clear_way(
        &mut self,
        planned: &mut Planned,
        began: &mut Instant,
    ) -> Result<Resolved, Fault> {
        let deadline = Instant::now() + planned.patience.max(GRACE);
        let mut remedies_left = if takes_remedies(planned) {
            MOST_REMEDIES
        } else {
            0
        };
        loop {
            let popups = self.popups_in_a_row;
            let mut resolved = self.watchdog.clone().guard(self.clear(planned)).await?;
            let Some(Obstacle { why, remedy }) = resolved.obstacle.take() else {
                self.watchdog
                    .clone()
                    .guard(self.hold_grant(planned, &resolved))
                    .await?;
                return Ok(resolved);
            };
            match remedy.filter(|_| remedies_left > 0) {
                Some(remedy) => {
                    name_numbers(planned);
                    let has_moved =
                        self.take_aside(&remedy).await?.verdict == Some(Verdict::Progressed);
                    // Its field may have been out of sight until now.
                    self.watchdog
                        .clone()
                        .guard(self.hide_password(planned, Duration::ZERO))
                        .await?;
                    // A second Back would leave the screen.
                    let may_repeat =
                        has_moved && matches!(remedy.step.action, Action::Scroll { .. });
                    (remedies_left, *began) = (
                        if may_repeat { remedies_left - 1 } else { 0 },
                        Instant::now(),
                    );
                }
                None if Instant::now() >= deadline => return Err(Fault::step(why)),
                None => {
                    sleep(TREE_INTERVAL).await;
                    self.observer.distrust();
                }
            }
            self.popups_in_a_row = popups;
            planned.patience = planned
                .patience
                .min(deadline.saturating_duration_since(Instant::now()));
        }
    }

    pub(super) async fn aim_at(
        &mut self,
        element: &Element,
        tree: &Arc<Tree>,
        purpose: Purpose,
        screen: Size,
    ) -> Result<Result<Aim, Obstacle>, Fault> {
        let is_pressed = matches!(purpose, Purpose::Input | Purpose::Typing);
        let aim = match if is_pressed {
            tree.pressable_part(element)
        } else {
            tree.free_part(element)
        } {
            Ok(part) if is_pressed && tree.is_in_page(element) => {
                self.aim_in_page(element, tree, part, screen).await?
            }
            free => free.map(Aim::center_of),
        };
        Ok(aim.map_err(|cover| Obstacle {
            why: format!("{element} is under {cover}, so nothing was pressed"),
            remedy: self.remedy(element, tree, &cover).map(Box::new),
        }))
    }

    /// Only a page knows its layers, so it is asked about the very pixel that is to be pressed.
    async fn aim_in_page(
        &mut self,
        element: &Element,
        tree: &Tree,
        part: Rect,
        screen: Size,
    ) -> Result<Result<Aim, Cover>, Fault> {
        let humanized = self
            .humanizer
            .hover(Aim::center_of(part), screen)
            .first_point()
            .unwrap_or(part.center());
        let Some(cover) = self.cover_at(element, tree, humanized).await? else {
            return Ok(Ok(exactly(humanized)));
        };
        for (across, along) in [(4, 7), (4, 1), (1, 4), (7, 4), (1, 7), (7, 1)] {
            let (x, y) = (part.width / 8 * across, part.height * along / 8);
            let point = Point {
                x: part.x.saturating_add_unsigned(x),
                y: part.y.saturating_add_unsigned(y),
            };
            if self.cover_at(element, tree, point).await?.is_none() {
                return Ok(Ok(exactly(point)));
            }
        }
        Ok(Err(cover))
    }

    pub(super) async fn cover_at(
        &self,
        element: &Element,
        tree: &Tree,
        point: Point,
    ) -> Result<Option<Cover>, Fault> {
        Ok(self
            .env
            .device
            .element_at(point)
            .await?
            .and_then(|hit| tree.intercepted(element, &hit)))
    }

    /// An iPhone lists what is under its keyboard without a place, and one of the keys may have the same name.
    pub(super) async fn behind_keyboard(
        &mut self,
        target: &Target,
    ) -> Result<Option<Obstacle>, Fault> {
        if self.env.facts.platform != Platform::Ios {
            return Ok(None);
        }
        let tree = self.observer.observe().await?.tree;
        Ok(tree.is_ok_and(|tree| is_behind_keyboard(&tree, target)).then(|| {
            let scroll = Action::Scroll { direction: Direction::Down, amount: None, within: None };
            Obstacle {
                why: format!("{target} is out of sight while the keyboard is open, so nothing was pressed"),
                remedy: Some(Box::new(aside(scroll, "scroll it out from under the keyboard", None))),
            }
        }))
    }

    /// The end of an Android list may not come out from under the keyboard.
    pub(super) fn keyboard_before_scrolling(&self, planned: &Planned) -> Option<Obstacle> {
        let is_open = self.observer.last_seen()?.tree.ok()?.keyboard().is_some();
        let remedy = self
            .closing_keyboard()
            .filter(|_| is_open && takes_remedies(planned))?;
        Some(Obstacle {
            why: "the keyboard stays open over the list".to_owned(),
            remedy: Some(Box::new(remedy)),
        })
    }

    /// An open keyboard takes Android's Back for itself. An iPhone's closes only by a key that also submits.
    fn closing_keyboard(&self) -> Option<Planned> {
        let back = Action::PressKey {
            keys: vec!["back".to_owned()],
        };
        (self.env.facts.platform == Platform::Android)
            .then(|| aside(back, "close the keyboard", None))
    }

    fn remedy(&self, element: &Element, tree: &Arc<Tree>, cover: &Cover) -> Option<Planned> {
        let middle = element.bounds.center();
        match (cover.kind, self.closing_keyboard()) {
            (CoverKind::Window, _) => None,
            (CoverKind::Keyboard, Some(closing)) => Some(closing),
            (CoverKind::Popup, _) => Some(aside(
                Action::Move { target: at(middle) },
                "let a pop-up window go",
                None,
            )),
            (CoverKind::Keyboard | CoverKind::Fixed, _) => {
                let view = view_of(tree, element)?;
                let direction = toward_middle(tree, element, Direction::Down)?;
                let past_cover = if direction == Direction::Up {
                    cover.bounds.bottom()
                } else {
                    cover.bounds.y - 1
                };
                let within = match self.is_touched() {
                    true => Target {
                        element: Some(view.number),
                        ..Target::default()
                    },
                    false => at(view.bounds.clamp(Point {
                        y: past_cover,
                        ..middle
                    })),
                };
                let scroll = Action::Scroll {
                    direction,
                    amount: Some(1),
                    within: Some(within),
                };
                let leaves_room = cover.bounds.height < view.bounds.height / 3 * 2;
                leaves_room.then(|| {
                    aside(
                        scroll,
                        &format!("scroll {element} out from under {cover}"),
                        Some(tree.clone()),
                    )
                })
            }
        }
    }
}

pub fn is_behind_keyboard(tree: &Tree, target: &Target) -> bool {
    tree.keyboard().is_some()
        && target
            .text
            .as_ref()
            .is_some_and(|text| tree.lists_unseen(text))
        && tree
            .find(target, Purpose::Look)
            .ok()
            .is_none_or(|found| tree.is_key(found))
}

/// The scroll along `axis` that brings an element from an outer third of its list toward the middle.
pub(super) fn toward_middle(tree: &Tree, element: &Element, axis: Direction) -> Option<Direction> {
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
fn takes_remedies(planned: &Planned) -> bool {
    matches!(
        planned.author,
        Author::Script | Author::Model | Author::Replay
    )
}

/// An element's number holds only while the element stays where it is.
fn name_numbers(planned: &mut Planned) {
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

fn aside(action: Action, purpose: &str, numbered: Option<Arc<Tree>>) -> Planned {
    Planned::on_screen(
        Step {
            purpose: Some(purpose.to_owned()),
            ..action.into()
        },
        Author::Rule,
        numbered,
    )
}

fn at(Point { x, y }: Point) -> Target {
    Target {
        x: Some(x),
        y: Some(y),
        ..Target::default()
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
