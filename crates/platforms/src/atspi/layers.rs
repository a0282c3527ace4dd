//! Makes a tree of the applications' windows, and tells it which windows lie over which elements.

use tapfleet_protocol::{Element, Rect, quoted};
use tapfleet_screen::{Cover, CoverKind, Node, Tree};

use super::{bus::Object, mapping::Mapping, mend, states::State, walk::Found};
use crate::desktop::{AppWindow, visibility};

/// What the window system has on a display. All of it is in pixels, from one origin.
pub struct Layers {
    pub area: Rect,
    pub stack: Vec<AppWindow>,
    pub popups: Vec<Popup>,
    /// Pixels for each of the applications' units, if they tell places only within their own windows.
    pub scale: Option<f64>,
}

/// A window that no window manager knows of.
pub struct Popup {
    pub kind: PopupKind,
    pub bounds: Rect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PopupKind {
    Tooltip,
    /// It has grabbed the pointer, so a press beside it only closes it.
    Menu,
    Other,
}

/// Where an element is from.
pub struct Origin {
    pub object: Object,
    pub mapping: Mapping,
    is_modal: bool,
    /// Its window's place in the stack.
    height: usize,
}

impl Layers {
    /// Also gives each element's origin, by its number. `found` is the walk's.
    pub fn tree(&self, mut roots: Vec<Node>, found: &[Found]) -> (Tree, Vec<Origin>) {
        let popups: Vec<Rect> = self.popups.iter().map(|popup| popup.bounds).collect();
        if popups.iter().all(|it| it.intersection(self.area).is_none()) {
            mend::drop_browsers_popups(&mut roots);
        }
        roots
            .iter_mut()
            .for_each(|root| mend::clip_options(root, &popups, false));

        let stacked = visibility::stacked(roots, &self.stack);
        let mut pending: Vec<(usize, &Node)> = stacked
            .iter()
            .rev()
            .map(|(height, root)| (*height, root))
            .collect();
        let mut origins = Vec::new();
        while let Some((height, Node { element, children })) = pending.pop() {
            let Found {
                object,
                states,
                mapping,
            } = found[element.number as usize].clone();
            origins.push(Origin {
                object,
                mapping,
                is_modal: states.has(State::Modal),
                height,
            });
            pending.extend(children.iter().rev().map(|child| (height, child)));
        }
        let roots = stacked.into_iter().map(|(_, root)| root).collect();
        let tree = Tree::placed(roots, self.area.size(), |bounds| self.to_pixels(bounds));
        (
            unplaced(self.under_popups(self.under_windows(tree, &origins), &origins)),
            origins,
        )
    }

    fn under_windows(&self, mut tree: Tree, origins: &[Origin]) -> Tree {
        for (height, window) in self.stack.iter().enumerate() {
            let (name, own) = (
                format!("the window {}", quoted(&window.title)),
                self.to_pixels(window.bounds),
            );
            let is_below = |tree: &Tree, element: &Element| {
                origins[element.number as usize].height < height
                    && !self.is_in_popup(tree, origins, element, 0)
            };
            tree = tree.under(
                Cover {
                    kind: CoverKind::Window,
                    name: name.clone(),
                    bounds: own,
                },
                is_below,
            );

            // A modal dialog also keeps presses from the rest of the window that it is on.
            let is_its_root =
                |it: &&Element| it.parent.is_none() && origins[it.number as usize].height == height;
            let dialog = tree
                .visible()
                .find(is_its_root)
                .map(|root| &origins[root.number as usize]);
            let Some(dialog) = dialog.filter(|dialog| dialog.is_modal) else {
                continue;
            };
            let is_blocked = |tree: &Tree, element: &Element| {
                let is_same_application =
                    origins[element.number as usize].object.0 == dialog.object.0;
                is_same_application
                    && is_below(tree, element)
                    && tree.root_of(element).bounds.intersection(own).is_some()
            };
            tree = tree.under(
                Cover {
                    kind: CoverKind::Window,
                    name,
                    bounds: self.area.size().into(),
                },
                is_blocked,
            );
        }
        tree
    }

    fn under_popups(&self, mut tree: Tree, origins: &[Origin]) -> Tree {
        for (height, popup) in self.popups.iter().enumerate() {
            let (kind, name) = match popup.kind {
                PopupKind::Menu => (CoverKind::Window, "an open menu".to_owned()),
                PopupKind::Tooltip | PopupKind::Other => {
                    (CoverKind::Popup, "a pop-up window".to_owned())
                }
            };
            let cover = Cover {
                kind,
                name,
                bounds: self.to_pixels(popup.bounds),
            };
            tree = tree.under(cover.clone(), |tree, element| {
                !self.is_in_popup(tree, origins, element, height)
            });
            if popup.kind == PopupKind::Menu {
                let is_beside = |tree: &Tree, it: &Element| {
                    !is_menu(it) && it.role != "menuitem" && !self.is_in_popup(tree, origins, it, 0)
                };
                tree = tree.under(
                    Cover {
                        bounds: self.area.size().into(),
                        ..cover
                    },
                    is_beside,
                );
            }
        }
        tree
    }

    /// Whether it is drawn in a pop-up at this height or above. Toolkits list a menu's items under its button.
    fn is_in_popup(
        &self,
        tree: &Tree,
        origins: &[Origin],
        element: &Element,
        height: usize,
    ) -> bool {
        let is_managed = origins[element.number as usize].height < self.stack.len();
        // A browser lists a date picker as a page inside its page.
        let is_inner_page = |outer: &Element| outer.role == "document" && tree.is_in_page(outer);
        self.popups[height..]
            .iter()
            .map(|popup| self.to_pixels(popup.bounds))
            .any(|popup| {
                let is_inside =
                    |outer: &Element| outer.bounds.intersection(popup) == Some(outer.bounds);
                popup.contains(element.bounds.center())
                    && ((!is_managed && is_inside(tree.root_of(element)))
                        || tree
                            .ancestors(element)
                            .any(|it| is_menu(it) || (is_inner_page(it) && is_inside(it))))
            })
    }

    fn to_pixels(&self, own: Rect) -> Rect {
        Rect {
            x: own.x.saturating_sub(self.area.x),
            y: own.y.saturating_sub(self.area.y),
            ..own
        }
    }
}

/// Until the pointer has moved in its window, LibreOffice tells every place too high by the height of its menu bar.
fn unplaced(tree: Tree) -> Tree {
    let is_too_high = |pane: &&Element| {
        let parent = tree.ancestors(pane).next().map(|parent| parent.bounds);
        pane.role == "rootpane"
            && parent.is_some_and(|it| it.size() == pane.bounds.size() && it.y > pane.bounds.y)
    };
    let Some(pane) = tree.visible().find(is_too_high).cloned() else {
        return tree;
    };
    let name = "a window that tells wrong places until the pointer has moved in it".to_owned();
    let cover = Cover {
        kind: CoverKind::Unplaced,
        name,
        bounds: pane.bounds,
    };
    tree.under(cover, |tree, element| tree.holds(&pane, element))
}

fn is_menu(element: &Element) -> bool {
    matches!(element.role.as_str(), "menu" | "popupmenu" | "combobox")
}
