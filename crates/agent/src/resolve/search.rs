//! Scrolls a form until the control that a step names is in view: to its end first, and then to its start.

use std::{sync::Arc, time::Duration};

use tapfleet_protocol::{Action, Direction, Element, Point, Rect, Target};
use tapfleet_screen::{Choice, FieldKind, Miss, Purpose, Tree, Wanted, is_field};

use super::obstacle;
use crate::{
    context::Context,
    fault::{Fault, unless_step_fails},
    planned::Planned,
};

/// For a control that is only late.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_SCROLLS: u32 = 60;
const MOST_NUDGES: u32 = 3;
/// A notch of the wheel scrolls a browser by up to 120 px, and views must overlap.
const PX_A_NOTCH: u32 = 180;
const CELLS_A_NOTCH: u32 = 3;
const MOST_NOTCHES: u32 = 100;
/// Where to turn the wheel, in hundredths of the width.
const COLUMNS: [u32; 6] = [50, 75, 25, 90, 10, 2];

#[derive(Default)]
pub struct Search {
    direction: Direction,
    scrolls: u32,
    nudges: u32,
    /// Where everything was before the last scroll. A grid keeps its cells' places, and changes their texts.
    layout: Option<Vec<(Rect, Option<String>)>>,
}

enum Sighting {
    /// Or it is missed for a reason that no scroll can mend.
    InView,
    /// A part of it may be beyond this edge.
    AtEdge(Direction),
    Missing,
}

impl Search {
    /// The next scroll, unless the control shows or the form has been seen whole.
    pub async fn next(
        &mut self,
        cx: &mut Context<'_>,
        planned: &Planned,
    ) -> Result<Option<Planned>, Fault> {
        let action = &planned.step.action;
        let target = action.targets().map(|(_, target)| target).next();
        let Some(target) =
            target.filter(|it| obstacle::is_named(it) && obstacle::takes_remedies(planned))
        else {
            return Ok(None);
        };
        if matches!(action, Action::Set { .. } | Action::Read { .. })
            && let Some(address) = &target.id
            && let Ok(tree) = cx.screen.observe().await?.tree
            && let Some(way) = tree.way_to_cell(address)
        {
            return Ok(self.toward_cell(target, &tree, way));
        }
        if !matches!(action, Action::Set { .. } | Action::Upload { .. }) {
            return Ok(None);
        }

        let look = |tree: &Tree| match sighting(tree, action, target) {
            Sighting::Missing => Err(Fault::step("it is out of view")),
            seen => Ok(seen),
        };
        let patience = if self.scrolls == 0 {
            PATIENCE
        } else {
            Duration::ZERO
        };
        let seen = unless_step_fails(cx.screen.watch(patience, look).await)?;
        let Some(tree) = cx.screen.last_tree() else {
            return Ok(None);
        };
        let Some(view) = view(&tree) else {
            return Ok(None);
        };

        let (direction, is_nudge) = match seen {
            Some(Sighting::AtEdge(direction)) if self.nudges < MOST_NUDGES => (direction, true),
            None if self.goes_on(&tree, view) => (self.direction, false),
            _ => return Ok(None),
        };
        self.nudges += u32::from(is_nudge);
        self.scrolls += 1;

        let point = wheel_point(&tree, view.bounds);
        let (within, amount) = match cx.is_touch() {
            true => (
                Target {
                    element: Some(view.number),
                    ..Target::default()
                },
                1,
            ),
            false => (
                Target::at(point),
                if is_nudge {
                    1
                } else {
                    (view.bounds.height / PX_A_NOTCH).max(1)
                },
            ),
        };
        let scroll = Action::Scroll {
            direction,
            amount: Some(amount),
            within: Some(within),
        };
        Ok(Some(Planned::aside(
            scroll,
            &format!("look for {target}"),
            Some(tree.clone()),
        )))
    }

    /// A sheet has no end to scroll to, but its addresses tell the way.
    fn toward_cell(
        &mut self,
        target: &Target,
        tree: &Arc<Tree>,
        (sheet, direction, cells): (&Element, Direction, u32),
    ) -> Option<Planned> {
        self.scrolls += 1;
        let point = sheet.bounds.center();
        let scroll = Action::Scroll {
            direction,
            amount: Some((cells / CELLS_A_NOTCH).clamp(1, MOST_NOTCHES)),
            within: Some(Target::at(point)),
        };
        let purpose = format!("look for {target}");
        (self.scrolls <= MOST_SCROLLS).then(|| Planned::aside(scroll, &purpose, Some(tree.clone())))
    }

    /// Turns round where the last scroll has moved nothing.
    fn goes_on(&mut self, tree: &Tree, view: &Element) -> bool {
        let place = |it: &Element| (it.bounds, (it.role == "cell").then(|| it.text.clone()));
        let layout: Vec<_> = tree.within(view).map(place).collect();
        let is_at_end = self.layout.replace(layout.clone()) == Some(layout);
        let has_turned = self.direction == Direction::Up;
        if is_at_end {
            self.direction = Direction::Up;
        }
        !(is_at_end && has_turned) && self.scrolls < MOST_SCROLLS
    }
}

fn sighting(tree: &Tree, action: &Action, target: &Target) -> Sighting {
    let found = match action {
        Action::Set { value, .. } => tree.field(target).map(|field| {
            let lacks_option = field.kind == FieldKind::RadioGroup
                && matches!(Wanted::of(field, value), Ok(Wanted::Choice(_)))
                && Choice::find(&field.choices(), value).is_err();
            (field.element, lacks_option)
        }),
        _ => tree
            .find(target, Purpose::Input)
            .map(|element| (element, false)),
    };
    match found {
        Ok((element, lacks_option)) if lacks_option || is_cut(tree, element) => {
            obstacle::toward_middle(tree, element, Direction::Down)
                .map_or(Sighting::InView, Sighting::AtEdge)
        }
        Err(Miss::Absent { .. } | Miss::NoField(_) | Miss::TooFew { .. }) => Sighting::Missing,
        _ => Sighting::InView,
    }
}

fn is_cut(tree: &Tree, element: &Element) -> bool {
    let touches = |view: &Element| {
        element.bounds.y <= view.bounds.y || element.bounds.bottom() >= view.bounds.bottom()
    };
    tree.scroller(element).is_some_and(touches) && !tree.is_in_full_view(element)
}

/// What holds the form: a page's open dialog, or else the largest thing that scrolls in the window in front.
fn view(tree: &Tree) -> Option<&Element> {
    let scrolls = |it: &&Element| {
        matches!(
            it.role.as_str(),
            "document" | "scrollview" | "list" | "table"
        )
    };
    let front = tree.root_of(tree.visible().find(scrolls)?);
    let dialog = tree
        .within(front)
        .filter(|it| it.role == "dialog" && tree.is_in_page(it))
        .last();
    dialog.or_else(|| {
        tree.within(front)
            .filter(scrolls)
            .min_by_key(|it| std::cmp::Reverse(it.bounds.area()))
    })
}

/// Clear of every control's column, since the wheel changes a select, a slider or a number that passes under it.
pub fn wheel_point(tree: &Tree, area: Rect) -> Point {
    let controls: Vec<Rect> = tree
        .visible()
        .filter(|it| is_field(it) && it.checked.is_none() && it.bounds != area)
        .filter_map(|it| it.bounds.intersection(area))
        .collect();
    let at = |share: u32| area.x.saturating_add_unsigned(area.width * share / 100);
    let is_clear = |x: &i32| {
        !controls
            .iter()
            .any(|control| (control.x..control.right()).contains(x))
    };
    Point {
        x: COLUMNS.into_iter().map(at).find(is_clear).unwrap_or(at(99)),
        ..area.center()
    }
}
