//! Names what is on one screen so that it is found again on another phone, with other data.

use tapfleet_protocol::{Element, Match, Point, Rect, Target};
use tapfleet_screen::{Frame, Purpose, Template, Tree, is_caption};

use super::templates::Templates;

/// The edges of the patches that are tried around a point, as shares of the screen's shorter edge.
const PATCHES: [f64; 3] = [0.12, 0.2, 0.3];

pub struct Naming<'a> {
    pub tree: &'a Tree,
    pub templates: &'a Templates,
}

impl Naming<'_> {
    /// By its label and its id together, so that a button which now says something else is not pressed.
    pub fn control(&self, element: &Element) -> Option<Target> {
        let named = self
            .tree
            .visible()
            .find(|inner| self.tree.holds(element, inner) && !label(inner).is_empty());
        let element = named
            .filter(|_| element.clickable && !element.editable)
            .unwrap_or(element);
        let text = Some(label(element)).filter(|text| !text.is_empty());
        let is_data = text.is_some_and(|text| self.templates.label(text) != text);
        // An id such as row_7 goes with the value that the label has.
        let id = Some(element.id.clone()).filter(|id| !id.is_empty() && !is_data);
        let own = Target {
            text: text.map(str::to_owned),
            id,
            checked: element.checked,
            ..of_role(element)
        };
        self.singled_out(element, own)
    }

    /// By anything but its text, which is what will differ.
    pub fn source(&self, element: &Element) -> Option<Target> {
        let text = Some(element.text.clone()).filter(|text| element.editable && !text.is_empty());
        let own = Target {
            text,
            id: Some(element.id.clone()).filter(|id| !id.is_empty()),
            ..of_role(element)
        };
        self.singled_out(element, own)
    }

    /// By what it says now.
    pub fn sign(&self, element: &Element) -> Target {
        let text = self.templates.label(element.content());
        Target {
            text: Some(text),
            checked: element.checked,
            ..of_role(element)
        }
    }

    /// The first words on the screen, or in its dialog, that are no control and no number.
    pub fn title(&self) -> Option<&Element> {
        let dialog = self.tree.visible().find(|element| element.role == "dialog");
        self.tree.visible().find(|element| {
            is_caption(element) && dialog.is_none_or(|dialog| self.tree.holds(dialog, element))
        })
    }

    fn singled_out(&self, element: &Element, own: Target) -> Option<Target> {
        self.tree
            .singled_out(element, own, Purpose::Look)
            .map(|target| self.templates.target(target))
    }
}

/// A picture with the point in its middle, which is nowhere else on the screen before it.
pub fn patch_around(frame: &Frame, point: Point) -> Option<Target> {
    let size = frame.size();
    let room = [
        point.x,
        point.y,
        size.width as i32 - point.x,
        size.height as i32 - point.y,
    ]
    .into_iter()
    .min()?;
    PATCHES.into_iter().find_map(|share| {
        let reach = ((f64::from(size.width.min(size.height)) * share / 2.0) as i32).min(room);
        let edge = u32::try_from(2 * reach).ok()?;
        patch_of(
            frame,
            Rect {
                x: point.x - reach,
                y: point.y - reach,
                width: edge,
                height: edge,
            },
        )
    })
}

pub fn patch_of(frame: &Frame, area: Rect) -> Option<Target> {
    let template = Template::new(frame.cut(area)?, None)
        .ok()
        .filter(|template| template.find(frame).area == Some(area))?;
    Some(Target {
        image: Some(template.to_base64()?),
        ..Target::default()
    })
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_numeric())
}

fn label(element: &Element) -> &str {
    if element.text.is_empty() {
        &element.description
    } else {
        &element.text
    }
}

fn of_role(element: &Element) -> Target {
    Target {
        role: Some(element.role.clone()).filter(|role| !role.is_empty()),
        matching: Some(Match::Exact),
        ..Target::default()
    }
}
