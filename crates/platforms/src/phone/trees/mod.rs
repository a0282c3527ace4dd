//! Reads the three XML formats of phones' trees: `uiautomator dump`, UiAutomator2's and XCUITest's.

mod android;
mod attributes;
#[cfg(test)]
mod tests;
mod xcuitest;

use quick_xml::{Reader, events::Event};
use tapfleet_driver::DriverError;
use tapfleet_protocol::{Element, Rect, Size};
use tapfleet_screen::{Cover, Node, Tree};

use self::attributes::Attributes;
use super::InputMethod;
use crate::{Result, excerpt};

const MOST_BYTES: usize = 16 << 20;
const MOST_DEPTH: usize = 512;
const ROOTS: [&str; 3] = ["<hierarchy", "<AppiumAUT", "<XCUIElementType"];

/// A tree in the phone's own units.
pub struct Parsed {
    pub roots: Vec<Node>,
    /// Where a keyboard is that the tree does not list.
    keyboard: Vec<Rect>,
    has_unmarked_hints: bool,
}

/// Whatever stands before and after the root is ignored.
pub fn parse(text: &str) -> Result<Parsed> {
    let bad = |why: String| DriverError::Failed(format!("the phone's element tree {why}"));
    if text.len() > MOST_BYTES {
        return Err(bad(format!(
            "is over the limit of {} MiB",
            MOST_BYTES >> 20
        )));
    }
    let start = ROOTS.iter().filter_map(|root| text.find(root)).min();
    let xml = &text
        [start.ok_or_else(|| bad(format!("is missing from its answer, {:?}", excerpt(text))))?..];
    let convert = if xml.starts_with(ROOTS[0]) {
        android::element
    } else {
        xcuitest::element
    };
    let mut reader = Reader::from_str(xml);
    reader.config_mut().allow_dangling_amp = true;

    let mut open: Vec<Node> = Vec::new();
    loop {
        let event = reader
            .read_event()
            .map_err(|error| bad(format!("is malformed: {error}")))?;
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            if open.len() > MOST_DEPTH {
                return Err(bad(format!("is over the limit of {MOST_DEPTH} levels")));
            }
            open.push(Node {
                element: convert(&Attributes::of(tag)),
                children: Vec::new(),
            });
        }
        match event {
            Event::Eof => return Err(bad("breaks off before its end".to_owned())),
            Event::End(_) | Event::Empty(_) => match (open.pop(), open.last_mut()) {
                (Some(node), Some(parent)) => parent.children.push(node),
                (Some(root), None) if xml.starts_with(ROOTS[2]) => {
                    return Ok(Parsed::of(vec![root], xml));
                }
                (wrapper, _) => return Ok(Parsed::of(wrapper.unwrap_or_default().children, xml)),
            },
            _ => {}
        }
    }
}

impl Parsed {
    fn of(roots: Vec<Node>, xml: &str) -> Self {
        Self {
            roots,
            keyboard: Vec::new(),
            has_unmarked_hints: xml.contains("<node ") && !xml.contains(" hint=\""),
        }
    }

    pub fn has_field(&self) -> bool {
        fn has_field(node: &Node) -> bool {
            node.element.editable || node.children.iter().any(has_field)
        }
        self.roots.iter().any(has_field)
    }

    /// A keyboard whose place is not known is taken to have the lower half of the screen, or more when that is sideways.
    pub fn with_input_method(
        mut self,
        InputMethod {
            is_shown,
            areas,
            hint,
        }: InputMethod,
        screen: Size,
    ) -> Self {
        let mut pending: Vec<&mut Node> = self.roots.iter_mut().collect();
        while let Some(Node { element, children }) = pending.pop() {
            if element.editable
                && element.focused
                && element.text.is_empty()
                && hint.as_ref() == Some(&element.value)
            {
                std::mem::swap(&mut element.text, &mut element.value);
            }
            pending.extend(children);
        }
        let top = screen.height / if screen.width > screen.height { 3 } else { 2 };
        let assumed = Rect {
            y: top as i32,
            height: screen.height - top,
            ..screen.into()
        };
        if is_shown {
            self.keyboard = if areas.is_empty() {
                vec![assumed]
            } else {
                areas
            };
        }
        self
    }

    /// Each element is cut to its window, and to the lists that it scrolls in.
    pub fn into_tree(mut self, to_frame: impl Fn(Rect) -> Rect) -> Tree {
        let mut pending: Vec<(&mut Node, Option<Rect>)> =
            self.roots.iter_mut().map(|root| (root, None)).collect();
        while let Some((Node { element, children }, viewport)) = pending.pop() {
            let own = viewport.map_or(Some(element.bounds), |viewport| {
                viewport.intersection(element.bounds)
            });
            let inner = own
                .filter(|own| own.area() > 0 && (viewport.is_none() || scrolls(element)))
                .or(viewport);
            element.bounds = to_frame(own.unwrap_or_default());
            pending.extend(children.iter_mut().map(|child| (child, inner)));
        }
        let mut tree = Tree::new(
            self.roots,
            Size {
                width: u16::MAX.into(),
                height: u16::MAX.into(),
            },
        )
        .of_phone();
        tree.has_unmarked_hints = self.has_unmarked_hints;
        let unlisted = self
            .keyboard
            .into_iter()
            .map(|area| Cover::keyboard(to_frame(area)));
        xcuitest::under_keyboard(
            unlisted.fold(tree, |tree, keyboard| tree.under(keyboard, |_, _| true)),
        )
    }
}

fn scrolls(element: &Element) -> bool {
    matches!(element.role.as_str(), "list" | "scrollview")
}
