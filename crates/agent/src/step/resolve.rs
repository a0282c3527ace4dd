//! Turns an action into the input that carries it out. Nothing is sent here.

use std::sync::Arc;

use serde_json::Value;
use tapfleet_driver::{DriverError, Input};
use tapfleet_gesture::Aim;
use tapfleet_protocol::{
    Action, Button, Capability, Chord, Direction, Element, Platform, Point, Rect, Size, Target,
    check_link,
};
use tapfleet_screen::{Purpose, Tree};

use super::{focus::Field, obstacle::Obstacle, scroll_to::Search};
use crate::{fault::Fault, locate::Found, planner::Planned, stage::Stage};

const WHEEL_NOTCHES: u32 = 3;
/// How long a drag rests before it moves.
const PICK_UP_MS: u32 = 150;
/// A finger picks things up with a long press.
const FINGER_PICK_UP_MS: u32 = 700;

#[derive(Default)]
pub struct Resolved {
    pub inputs: Vec<Input>,
    /// The element that the target turned out to be.
    pub element: Option<String>,
    /// What the first input is to put the focus in, if that is to be checked.
    pub field: Option<Field>,
    /// What a `read` found.
    pub read: Option<Value>,
    /// If there is one, there are no inputs.
    pub obstacle: Option<Obstacle>,
}

struct Place {
    aim: Aim,
    screen: Size,
    element: Option<(Element, Arc<Tree>)>,
    obstacle: Option<Obstacle>,
}

impl Place {
    fn at(aim: Aim, screen: Size) -> Self {
        Self {
            aim,
            screen,
            element: None,
            obstacle: None,
        }
    }

    fn sending(self, inputs: impl IntoIterator<Item = Input>) -> Resolved {
        let element = self.element.map(|(element, _)| element.to_string());
        match self.obstacle {
            None => Resolved {
                inputs: inputs.into_iter().collect(),
                element,
                ..Resolved::default()
            },
            obstacle => Resolved {
                obstacle,
                ..Resolved::default()
            },
        }
    }
}

impl Stage<'_> {
    #[warn(clippy::wildcard_enum_match_arm)]
    pub async fn resolve(&mut self, planned: &Planned) -> Result<Resolved, Fault> {
        let only = |input: Input| Resolved {
            inputs: vec![input],
            ..Resolved::default()
        };
        Ok(match &planned.step.action {
            Action::Tap { target, button } => {
                let place = self.place(planned, target, Purpose::Input).await?;
                let gesture = self.humanizer.tap(place.aim, place.screen, *button);
                place.sending([Input::Pointer(gesture)])
            }
            Action::DoubleTap {
                target,
                button,
                interval_ms,
            } => {
                let place = self.place(planned, target, Purpose::Input).await?;
                let gesture =
                    self.humanizer
                        .double_tap(place.aim, place.screen, *button, *interval_ms);
                place.sending([Input::Pointer(gesture)])
            }
            Action::LongPress {
                target,
                button,
                duration_ms,
            } => {
                let place = self.place(planned, target, Purpose::Input).await?;
                let gesture =
                    self.humanizer
                        .long_press(place.aim, place.screen, *button, *duration_ms);
                place.sending([Input::Pointer(gesture)])
            }
            Action::Move { target } => {
                let place = self.place(planned, target, Purpose::Look).await?;
                let gesture = self.humanizer.hover(place.aim, place.screen);
                place.sending([Input::Pointer(gesture)])
            }
            Action::Swipe {
                from,
                to,
                duration_ms,
            } => {
                let (start, end) = self.ends(planned, from, to).await?;
                let gesture =
                    self.humanizer
                        .swipe(start.aim.point, end, start.screen, *duration_ms);
                start.sending([Input::Pointer(gesture)])
            }
            Action::Drag {
                from,
                to,
                duration_ms,
            } => {
                let (start, end) = self.ends(planned, from, to).await?;
                let pick_up_ms = if self.is_touched() {
                    FINGER_PICK_UP_MS
                } else {
                    PICK_UP_MS
                };
                let gesture = self.humanizer.drag(
                    start.aim.point,
                    end,
                    start.screen,
                    pick_up_ms,
                    *duration_ms,
                );
                start.sending([Input::Pointer(gesture)])
            }
            Action::ScrollTo {
                target,
                direction,
                amount,
                within,
            } => {
                let search = Search {
                    target,
                    direction: *direction,
                    amount: *amount,
                    within: within.as_ref(),
                };
                self.begin_search(planned, search).await?
            }
            Action::Scroll {
                direction,
                amount,
                within,
            } => {
                self.scrolling(planned, *direction, *amount, within.as_ref())
                    .await?
            }
            Action::InputText {
                text,
                target,
                clear,
            } => self.typing(planned, text, target.as_ref(), *clear).await?,
            Action::PressKey { keys } => {
                only(Input::Keys(Chord::parse(keys).map_err(Fault::step)?))
            }
            Action::LaunchApp { app } => only(Input::Launch(app.clone())),
            Action::TerminateApp { app, force } => only(if *force {
                Input::Kill(app.clone())
            } else {
                Input::Terminate(app.clone())
            }),
            Action::InstallApp { app, wipe } => {
                let file = self.env.api.app(app).await.map_err(Fault::step)?;
                only(if *wipe {
                    Input::Replace(file)
                } else {
                    Input::Install(file)
                })
            }
            Action::UninstallApp { app } => only(Input::Uninstall(app.clone())),
            Action::ClearApp { app } => only(Input::ClearData(app.clone())),
            Action::OpenUrl { url } => {
                check_link(url).map_err(|why| Fault::step(format!("the URL {why}")))?;
                only(Input::Open(url.clone()))
            }
            Action::Read { target, all, .. } => Resolved {
                read: Some(self.read(planned, target, *all).await?),
                ..Resolved::default()
            },
            Action::Wait { .. }
            | Action::WaitFor { .. }
            | Action::Assert { .. }
            | Action::Repeat { .. }
            | Action::Remember { .. }
            | Action::AskHuman { .. }
            | Action::Done { .. } => Resolved::default(),
            other => {
                return Err(DriverError::Unsupported(format!("this worker cannot {other}")).into());
            }
        })
    }

    pub fn is_touched(&self) -> bool {
        !self.env.facts.can(Capability::Hover)
    }

    async fn typing(
        &mut self,
        planned: &Planned,
        text: &str,
        target: Option<&Target>,
        clear: bool,
    ) -> Result<Resolved, Fault> {
        let (mut resolved, platform) = (Resolved::default(), self.env.facts.platform);
        if let Some(target) = target {
            let place = self.place(planned, target, Purpose::Typing).await?;
            let focus = self.humanizer.tap(place.aim, place.screen, Button::Left);
            // A phone's tree takes seconds, and its driver finds the focused field by itself.
            let is_checked =
                !self.is_touched() || (planned.typed.is_some() && platform == Platform::Android);
            let field = place
                .element
                .clone()
                .filter(|_| is_checked)
                .map(|(element, tree)| Field { element, tree });
            resolved = Resolved {
                field,
                ..place.sending([Input::Pointer(focus)])
            };
        }
        if resolved.obstacle.is_some() {
            return Ok(resolved);
        }
        resolved.inputs.extend(clear.then_some(Input::ClearText));
        let plain = (!text.is_empty()).then(|| Input::Text(text.to_owned()));
        resolved
            .inputs
            .extend(planned.typed.clone().map(Input::Secret).or(plain));
        Ok(resolved)
    }

    pub(super) async fn scrolling(
        &mut self,
        planned: &Planned,
        direction: Direction,
        amount: Option<u32>,
        within: Option<&Target>,
    ) -> Result<Resolved, Fault> {
        let place = match within {
            Some(container) => self.place(planned, container, Purpose::Look).await?,
            None if self.is_touched() => {
                let screen = self.observer.frame().await?.size();
                Place::at(Aim::center_of(screen.into()), screen)
            }
            None => {
                let seen = self.observer.observe().await?;
                let screen = seen.frame.size();
                let window = seen.tree.ok().and_then(|tree| active_window(&tree));
                Place::at(Aim::center_of(window.unwrap_or(screen.into())), screen)
            }
        };
        if self.is_touched() {
            let area = match within.and_then(Target::point) {
                Some(point) => line_through(point, direction, place.screen),
                None => place.aim.bounds,
            };
            self.observer.glance().await?;
            let area = self
                .observer
                .last_seen()
                .and_then(|seen| seen.tree.ok())
                .map_or(area, |it| it.beside_keyboard(area));
            let swipes = (0..amount.unwrap_or(1))
                .map(|_| self.humanizer.scroll(area, direction, place.screen));
            let swipes: Vec<Input> = swipes.map(Input::Pointer).collect();
            return Ok(place.sending(swipes));
        }
        let over = self.humanizer.hover(place.aim, place.screen);
        Ok(place.sending([
            Input::Pointer(over),
            Input::Wheel {
                direction,
                notches: amount.unwrap_or(WHEEL_NOTCHES),
            },
        ]))
    }

    async fn ends(
        &mut self,
        planned: &Planned,
        from: &Target,
        to: &Target,
    ) -> Result<(Place, Point), Fault> {
        let end = self.place(planned, to, Purpose::Look).await?;
        let start = self.place(planned, from, Purpose::Input).await?;
        Ok((
            Place {
                obstacle: start.obstacle.or(end.obstacle),
                ..start
            },
            end.aim.point,
        ))
    }

    async fn place(
        &mut self,
        planned: &Planned,
        target: &Target,
        purpose: Purpose,
    ) -> Result<Place, Fault> {
        if let Some(point) = target.point() {
            let screen = self.observer.frame().await?.size();
            if !Rect::from(screen).contains(point) {
                return Err(Fault::step(format!(
                    "{point} is outside the screen, which is {screen}"
                )));
            }
            return Ok(Place::at(
                Aim {
                    point,
                    bounds: screen.into(),
                },
                screen,
            ));
        }
        if let Some(obstacle) = self.behind_keyboard(target).await? {
            let screen = self.observer.frame().await?.size();
            return Ok(Place {
                obstacle: Some(obstacle),
                ..Place::at(Aim::center_of(screen.into()), screen)
            });
        }
        let Found { area, element } = self.locate(planned, target, purpose).await?;
        let place = Place::at(Aim::center_of(area), self.observer.frame().await?.size());
        let Some((element, tree)) = element else {
            return Ok(place);
        };
        Ok(
            match self.aim_at(&element, &tree, purpose, place.screen).await? {
                Ok(aim) => Place {
                    aim,
                    element: Some((element, tree)),
                    ..place
                },
                Err(obstacle) => Place {
                    obstacle: Some(obstacle),
                    ..place
                },
            },
        )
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
