//! Names what is on one screen so that it is found again on another phone, with other data.

use tapfleet_protocol::{Element, Match, Point, Rect, Target};
use tapfleet_screen::{Frame, Purpose, Template, Tree, id_words, is_caption};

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
        self.labelled(self.label_of(element))
    }

    /// `point` is a place in this very element, so a row is named by the label that it contains.
    pub fn place(&self, element: &Element, point: String) -> Option<Target> {
        let inner = self.label_of(element);
        let whole = if inner.number == element.number {
            self.labelled(element)?
        } else {
            let words = Target {
                text: Some(label(inner).to_owned()),
                ..of_role(inner)
            };
            self.singled_out(
                element,
                Target {
                    contains: Some(Box::new(words)),
                    ..of_role(element)
                },
            )?
        };
        Some(Target {
            point: Some(point),
            ..whole
        })
    }

    /// The first words in a row or a button, or else the element itself.
    fn label_of<'a>(&'a self, element: &'a Element) -> &'a Element {
        let named = self
            .tree
            .within(element)
            .find(|inner| !label(inner).is_empty());
        named
            .filter(|_| element.clickable && !element.editable)
            .unwrap_or(element)
    }

    fn labelled(&self, element: &Element) -> Option<Target> {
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

    /// A caption beside it may be a neighbour's data, so a container is better unless the caption holds a variable.
    fn singled_out(&self, element: &Element, own: Target) -> Option<Target> {
        let templated = |target| self.templates.target(target);
        let beside = self.tree.singled_out(element, own.clone(), Purpose::Look);
        let beside = beside.map(templated);
        let is_lasting = |target: &Target| {
            let mut captions = [&target.right_of, &target.below].into_iter().flatten();
            captions.all(|caption| holds_variable(caption))
        };
        match &beside {
            Some(target) if is_lasting(target) => beside,
            _ => self.in_container(element, own).map(templated).or(beside),
        }
    }

    fn in_container(&self, element: &Element, own: Target) -> Option<Target> {
        let is_lasting = |words: String| {
            !words.is_empty() && !has_digit(&words) && self.templates.label(&words) == words
        };
        // Another day, a list has more rows.
        let containers = self.tree.ancestors(element);
        containers
            .take_while(|outer| {
                !matches!(outer.role.as_str(), "row" | "listitem" | "list" | "table")
            })
            .filter(|outer| is_lasting(id_words(&outer.id)))
            .find_map(|outer| {
                let container = Target {
                    id: Some(outer.id.clone()),
                    ..Target::default()
                };
                self.tree.named_within((element, &own), (outer, container))
            })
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

pub fn holds_variable(target: &Target) -> bool {
    target.text.as_ref().is_some_and(|text| text.contains("{{"))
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
