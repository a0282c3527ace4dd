//! Turns the target of a step that was taken into one that finds the same thing in a later run.

use tapfleet_protocol::{Action, Element, Point, Rect, Target};
use tapfleet_screen::{Frame, Purpose, Tree};

use super::{
    event::Taken,
    naming::{self, Naming},
    templates::Templates,
};

/// `purpose` is the step's own, and holds for its field `target`. Without a name in the tree, it is a picture.
pub fn durable(
    templates: &Templates,
    taken: &Taken<'_>,
    field: &str,
    target: &Target,
    purpose: Purpose,
) -> Option<Target> {
    let is_read = purpose == Purpose::Read;
    // A name that has found a control or a cell will find it again, and its value is no part of it.
    if target.is_cell()
        || (purpose == Purpose::Value && target.element.is_none() && target.point().is_none())
    {
        return Some(templates.target(target.clone()));
    }
    let purpose = if is_read || field == "target" {
        purpose
    } else {
        Purpose::Look
    };
    let point = target.point().or(touched(field, taken));
    // A tap at a point means the control there. The end of a drag means that very place.
    let is_path = matches!(
        taken.planned.step.action,
        Action::Drag { .. } | Action::Swipe { .. }
    );
    let place_in = |element: &Element| {
        let exact = target
            .point()
            .filter(|at| is_path && element.bounds.contains(*at));
        target
            .point
            .clone()
            .or_else(|| Some(in_percent(exact?, element.bounds)))
    };

    let in_tree = taken.before.tree.as_deref().ok().and_then(|tree| {
        let element = named(tree, taken, target, purpose)
            .or_else(|| control_at(tree, &taken.before.frame, point?))?;
        let naming = Naming { tree, templates };
        match place_in(element) {
            _ if is_read => naming
                .source(element)
                .filter(|_| !element.content().is_empty() || element.editable),
            Some(point) => naming.place(element, point),
            None => naming.control(element),
        }
    });
    // The author's own anchor says how a value picks the element, where ours would hold this run's choice.
    let own = Some(templates.target(target.clone()))
        .filter(|own| is_anchored_on_value(own) && !(is_read && own.text.is_some()));
    let in_tree = match (in_tree, own) {
        (Some(ours), Some(own))
            if !naming::holds_variable(&ours) && !is_anchored_on_value(&ours) =>
        {
            Some(Target {
                checked: ours.checked,
                ..own
            })
        }
        (ours, own) => ours.or(own),
    };

    let takes_picture = !is_read && purpose != Purpose::Value;
    in_tree.or_else(|| {
        naming::patch_around(&*taken.before.picture().filter(|_| takes_picture)?, point?)
    })
}

fn in_percent(point: Point, area: Rect) -> String {
    let percent =
        |at: i32, start: i32, length: u32| 100.0 * f64::from(at - start) / f64::from(length);
    let (across, along) = (
        percent(point.x, area.x, area.width),
        percent(point.y, area.y, area.height),
    );
    format!("{across:.1}%, {along:.1}%")
}

fn is_anchored_on_value(target: &Target) -> bool {
    let mut anchors = target.anchors();
    anchors.any(|(_, anchor)| naming::holds_variable(anchor) || is_anchored_on_value(anchor))
}

fn named<'a>(
    tree: &'a Tree,
    taken: &Taken<'_>,
    target: &Target,
    purpose: Purpose,
) -> Option<&'a Element> {
    if target.is_visual() || target.point().is_some() {
        return None;
    }
    tree.find(&taken.planned.renumbered(target, tree).ok()?, purpose)
        .ok()
}

fn control_at<'a>(tree: &'a Tree, frame: &Frame, point: Point) -> Option<&'a Element> {
    let is_hit = |it: &&Element| it.bounds.contains(point) && !tree.is_covered_at(it, point);
    tree.visible()
        .filter(|it| is_small_control(it, frame))
        .filter(is_hit)
        .last()
}

/// A page may take a tap on an icon without marking it as a control.
pub fn is_on_icon(taken: &Taken<'_>) -> bool {
    let touched = taken
        .before
        .tree
        .as_deref()
        .ok()
        .zip(touched("target", taken));
    let hit = touched.and_then(|(tree, point)| tree.at(point));
    hit.is_some_and(|it| it.role == "image" && is_small(it, &taken.before.frame))
}

/// Where the step's gesture was on the target in this field.
pub fn touched(field: &str, taken: &Taken<'_>) -> Option<Point> {
    let stroke = taken.result.gesture.as_ref()?.strokes.first()?;
    Some(
        if field == "to" {
            stroke.points.last()?
        } else {
            stroke.points.first()?
        }
        .point(),
    )
}

/// A point on anything larger means a place in it, and not its middle.
fn is_small_control(element: &Element, frame: &Frame) -> bool {
    (element.clickable || element.editable) && element.role != "slider" && is_small(element, frame)
}

fn is_small(element: &Element, frame: &Frame) -> bool {
    element.bounds.height < frame.size().height / 6
}
