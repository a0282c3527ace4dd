//! The commands that tap, swipe and scroll, with Maestro's distances and durations.

use std::time::Duration;

use tapfleet_maestro::{FlowPlatform, ScrollUntilVisible, Swipe, SwipePath, Tap, Text, values};
use tapfleet_protocol::{Action, Button, Direction, Offset, Point, Rect, Target, Verdict};
use tapfleet_screen::{Purpose, Tree};
use tokio::time::Instant;

use super::runner::Runner;
use crate::{fault::Fault, reporter::millis};

const LONG_PRESS_MS: u32 = 3_000;
const SWIPE: Duration = Duration::from_millis(400);
const SCROLLING: Duration = Duration::from_secs(20);
/// About what Maestro spends beside each swipe. A slower device still gets as many swipes as it would have made.
const BETWEEN_SWIPES: Duration = Duration::from_millis(1_400);
/// The end of a list cannot be brought to the middle.
const MOST_ADJUSTMENTS: u32 = 5;

pub async fn tap(runner: &mut Runner<'_, '_>, tap: &Tap) -> Result<(), Fault> {
    let target = match (&tap.element, &tap.point) {
        (Some(selector), point) => Target {
            point: offset_in_element(runner, point.as_ref()).await?,
            ..runner.target(selector).await?
        },
        (None, Some(point)) => on_screen(runner, point).await?,
        (None, None) => return Err(runner.fail("it names no element and no point").await),
    };
    limit_settling(runner, tap.settle_timeout_ms);

    let button = Button::Left;
    let is_one_gesture = !tap.is_long && (2..=100).contains(&tap.repeat) && tap.delay_ms <= 1_000;
    let press = match tap.is_long {
        true => Action::LongPress {
            target,
            button,
            duration_ms: LONG_PRESS_MS,
        },
        false if is_one_gesture => Action::DoubleTap {
            target,
            button,
            interval_ms: tap.delay_ms.max(1),
            times: Some(tap.repeat),
        },
        false => Action::Tap { target, button },
    };

    let mut result = runner.take(press.clone()).await?;
    for _ in 1..if is_one_gesture { 1 } else { tap.repeat } {
        runner
            .take(Action::Wait {
                duration_ms: tap.delay_ms,
            })
            .await?;
        result = runner.take(press.clone()).await?;
    }
    if tap.retry_if_no_change && result.verdict == Some(Verdict::NoEffect) {
        let cx = runner.cx();
        let is_late = cx.watchdog.clone().bound(cx.screen.has_reacted()).await?;
        if !is_late {
            runner.take(press).await?;
        }
    }
    Ok(())
}

pub async fn swipe(runner: &mut Runner<'_, '_>, swipe: &Swipe) -> Result<(), Fault> {
    let duration = runner
        .value(&swipe.duration_ms, values::milliseconds)
        .await?
        .unwrap_or(SWIPE);
    limit_settling(runner, swipe.settle_timeout_ms);

    match &swipe.path {
        SwipePath::Points { start, end } => {
            let (from, to) = (
                on_screen(runner, start).await?,
                on_screen(runner, end).await?,
            );
            send(runner, from, to, duration).await
        }
        SwipePath::Screen { direction } => {
            let direction = runner.value(direction, values::direction).await?;
            let start = match direction {
                Direction::Up if runner.platform == FlowPlatform::Ios => (50.0, 90.0),
                Direction::Up => (50.0, 50.0),
                Direction::Down => (50.0, 20.0),
                Direction::Left => (90.0, 50.0),
                Direction::Right => (10.0, 50.0),
            };
            across_screen(runner, start, direction, duration).await
        }
        SwipePath::Element {
            from,
            point,
            direction,
        } => {
            let direction = runner.value(direction, values::direction).await?;
            let from = Target {
                point: offset_in_element(runner, point.as_ref()).await?,
                ..runner.target(from).await?
            };
            from_element(runner, from, direction, duration).await
        }
    }
}

pub async fn scroll(runner: &mut Runner<'_, '_>) -> Result<(), Fault> {
    across_screen(runner, (50.0, 50.0), Direction::Up, SWIPE).await
}

pub async fn scroll_until_visible(
    runner: &mut Runner<'_, '_>,
    scroll: &ScrollUntilVisible,
) -> Result<(), Fault> {
    let target = runner.target(&scroll.element).await?;
    let finger = opposite(runner.value(&scroll.direction, values::direction).await?);
    let timeout = runner
        .value(&scroll.timeout_ms, values::milliseconds)
        .await?
        .unwrap_or(SCROLLING);
    let duration = runner.value(&scroll.speed, values::scroll_duration).await?;
    limit_settling(runner, scroll.settle_timeout_ms);

    let deadline = Instant::now() + timeout;
    let least_swipes = timeout.div_duration_f64(duration + BETWEEN_SWIPES).ceil() as u32;
    let (mut swipes, mut adjustments) = (0, 0);
    loop {
        let (screen, tree) = look(runner).await?;
        let place = tree
            .as_ref()
            .and_then(|tree| place_of(tree, &target, screen));
        if let Some(Place {
            bounds,
            shown_percent,
            is_free,
        }) = place
        {
            let is_centred = !scroll.center || is_near_middle(bounds, screen, finger);
            let is_placed = (is_centred && is_free) || adjustments >= MOST_ADJUSTMENTS;
            if is_placed && shown_percent >= scroll.visible_percent {
                break;
            }
            adjustments += 1;
        }

        if Instant::now() >= deadline && swipes >= least_swipes {
            let why = match place {
                Some(place) => format!("only {}% of {target} came into view", place.shown_percent),
                None => format!("{target} did not come into view in {swipes} swipes"),
            };
            return Err(runner.fail(why).await);
        }
        across_screen(runner, (50.0, 50.0), finger, duration).await?;
        swipes += 1;
    }
    runner.remark(format!("{target} is in view")).await
}

#[derive(Clone, Copy)]
struct Place {
    bounds: Rect,
    shown_percent: u32,
    /// Nothing keeps a press from it.
    is_free: bool,
}

fn place_of(tree: &Tree, target: &Target, screen: Rect) -> Option<Place> {
    let element = tree.find(target, Purpose::Check).ok()?;
    let (bounds, shown) = (element.bounds, element.bounds.intersection(screen)?);
    // What is larger than the screen is in view when it fills it.
    let most =
        u64::from(bounds.width.min(screen.width)) * u64::from(bounds.height.min(screen.height));
    let shown = u64::from(shown.width) * u64::from(shown.height);
    Some(Place {
        bounds,
        shown_percent: (100 * shown / most.max(1)) as u32,
        is_free: tree.free_part(element).is_ok(),
    })
}

/// Past a line that is a fifth of the screen before its middle.
fn is_near_middle(bounds: Rect, screen: Rect, finger: Direction) -> bool {
    let (at, middle) = (bounds.center(), screen.center());
    let (across, along) = (screen.width as i32 / 5, screen.height as i32 / 5);
    match finger {
        Direction::Up => at.y < middle.y + along,
        Direction::Down => at.y > middle.y - along,
        Direction::Left => at.x < middle.x + across,
        Direction::Right => at.x > middle.x - across,
    }
}

/// `start` is in percent. A page is scrolled by the wheel, since dragging it would select its text.
async fn across_screen(
    runner: &mut Runner<'_, '_>,
    (x, y): (f64, f64),
    finger: Direction,
    duration: Duration,
) -> Result<(), Fault> {
    let (screen, _) = look(runner).await?;
    let start = share_of(screen, x, y);
    if runner.platform == FlowPlatform::Web {
        let scroll = Action::Scroll {
            direction: opposite(finger),
            amount: None,
            within: Some(Target::at(screen.center())),
        };
        return runner.take(scroll).await.map(drop);
    }
    send(
        runner,
        Target::at(start),
        Target::at(near_edge(start, screen, finger)),
        duration,
    )
    .await
}

async fn from_element(
    runner: &mut Runner<'_, '_>,
    from: Target,
    finger: Direction,
    duration: Duration,
) -> Result<(), Fault> {
    let mut waiting = runner.plan(Action::Wait { duration_ms: 0 });
    waiting.step.action = Action::WaitFor {
        target: from.clone(),
        visible: true,
        timeout_ms: millis(waiting.patience),
    };
    runner.take_planned(waiting).await?;

    let (screen, tree) = look(runner).await?;
    let Some(Place { bounds, .. }) = tree.and_then(|tree| place_of(&tree, &from, screen)) else {
        return Err(runner.fail(format!("{from} has gone again")).await);
    };
    let offset = from
        .point
        .as_ref()
        .and_then(|point| point.parse::<Offset>().ok());
    let start = offset
        .and_then(|it| it.in_area(bounds))
        .unwrap_or(bounds.center());
    send(
        runner,
        from,
        Target::at(near_edge(start, screen, finger)),
        duration,
    )
    .await
}

async fn send(
    runner: &mut Runner<'_, '_>,
    from: Target,
    to: Target,
    duration: Duration,
) -> Result<(), Fault> {
    let duration_ms = millis(duration).clamp(1, 60_000);
    runner
        .take(Action::Swipe {
            from,
            to,
            duration_ms,
        })
        .await
        .map(drop)
}

/// The area that a flow's points are in, which on a desktop is the page, and the tree if it can be read.
async fn look(runner: &mut Runner<'_, '_>) -> Result<(Rect, Option<std::sync::Arc<Tree>>), Fault> {
    let is_web = runner.platform == FlowPlatform::Web;
    let cx = runner.cx();
    let seen = cx.watchdog.clone().bound(cx.screen.observe()).await?;
    let tree = seen.tree.ok();

    let pages = tree.iter().flat_map(|tree| tree.visible());
    let page = pages
        .filter(|it| is_web && it.role == "document")
        .max_by_key(|it| it.bounds.area());
    let area = page.map_or(seen.frame.size().into(), |page| page.bounds);
    Ok((area, tree))
}

async fn on_screen(runner: &mut Runner<'_, '_>, point: &Text) -> Result<Target, Fault> {
    let offset = scaled(runner.value(point, values::point).await?, runner.scale());
    let (screen, _) = look(runner).await?;
    let outside = || format!("{point} is outside the screen: give it in percent");
    runner
        .valid(offset.in_area(screen).map(Target::at).ok_or_else(outside))
        .await
}

async fn offset_in_element(
    runner: &mut Runner<'_, '_>,
    point: Option<&Text>,
) -> Result<Option<String>, Fault> {
    let Some(point) = point else {
        return Ok(None);
    };
    Ok(Some(
        match scaled(runner.value(point, values::point).await?, runner.scale()) {
            Offset::Percent(x, y) => format!("{x}%, {y}%"),
            Offset::Pixels(x, y) => format!("{x}, {y}"),
        },
    ))
}

fn scaled(offset: Offset, scale: f64) -> Offset {
    match offset {
        Offset::Pixels(x, y) => Offset::Pixels(x * scale, y * scale),
        percent => percent,
    }
}

fn near_edge(start: Point, screen: Rect, finger: Direction) -> Point {
    let (near, far) = (share_of(screen, 10.0, 10.0), share_of(screen, 90.0, 90.0));
    match finger {
        Direction::Up => Point { y: near.y, ..start },
        Direction::Down => Point { y: far.y, ..start },
        Direction::Left => Point { x: near.x, ..start },
        Direction::Right => Point { x: far.x, ..start },
    }
}

fn share_of(screen: Rect, x: f64, y: f64) -> Point {
    Offset::Percent(x, y)
        .in_area(screen)
        .unwrap_or(screen.center())
}

fn opposite(direction: Direction) -> Direction {
    match direction {
        Direction::Up => Direction::Down,
        Direction::Down => Direction::Up,
        Direction::Left => Direction::Right,
        Direction::Right => Direction::Left,
    }
}

fn limit_settling(runner: &mut Runner<'_, '_>, limit_ms: Option<u32>) {
    runner.current.settle_limit = limit_ms.map(|limit| Duration::from_millis(limit.into()));
}
