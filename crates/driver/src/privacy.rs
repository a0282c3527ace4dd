//! Which secrets a device may be showing. It outlasts a task and a connection, since what was typed stays on the screen.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tapfleet_protocol::{Rect, Secret};
use tapfleet_screen::{Tree, Veil};

#[derive(Clone, Default)]
pub struct Privacy(Arc<Mutex<Knowledge>>);

#[derive(Default)]
struct Knowledge {
    veil: Veil,
    exposure: Exposure,
}

/// Whether a screen without a usable tree may be showing a secret.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Exposure {
    #[default]
    None,
    /// The task under way has typed one on this display.
    Typed(u32),
    /// An earlier task did, and that display has not been read without one since.
    Lingering(u32),
}

impl Privacy {
    /// Keeps a secret out of everything that is seen from now on.
    pub fn conceal(&self, name: &str, secret: &Secret) {
        self.known().veil.add(name, secret);
    }

    pub fn has_secrets(&self) -> bool {
        !self.known().veil.is_empty()
    }

    pub fn redact(&self, text: &str) -> String {
        self.known().veil.redact(text)
    }

    /// The next screen that can be read shows whether a secret is still there.
    pub fn end_task(&self) {
        let mut known = self.known();
        if let Exposure::Typed(display) = known.exposure {
            known.exposure = Exposure::Lingering(display);
        }
    }

    pub(crate) fn expose(&self, display: u32) {
        self.known().exposure = Exposure::Typed(display);
    }

    pub(crate) fn is_exposed(&self) -> bool {
        self.known().exposure != Exposure::None
    }

    /// The tree without secrets, and what a picture of it must not show, if that can be told.
    pub(crate) fn cover(&self, display: u32, tree: Tree) -> (Tree, Option<Vec<Rect>>) {
        let mut known = self.known();
        let (tree, hidden) = known.veil.cover(tree);
        let is_readable = tree.unusable().is_none();
        if is_readable && [Exposure::None, Exposure::Lingering(display)].contains(&known.exposure) {
            known.exposure = if Veil::has_marked(&tree) { Exposure::Lingering(display) } else { Exposure::None };
        }
        (tree, (is_readable || known.exposure == Exposure::None).then_some(hidden))
    }

    fn known(&self) -> MutexGuard<'_, Knowledge> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
