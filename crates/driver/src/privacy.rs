//! Which secrets a device may be showing. What was typed stays on the screen, so this outlasts a task, a connection and,
//! by way of the API, the worker.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tapfleet_protocol::{
    Rect, Secret,
    privacy::{Exposure, Hidden, HiddenValue},
    template::TYPED_PASSWORD_NAME,
};
use tapfleet_screen::{Redaction, Secrets, Tree};
use uuid::Uuid;

#[derive(Clone, Default)]
pub struct Privacy(Arc<Mutex<Knowledge>>);

#[derive(Default)]
struct Knowledge {
    secrets: Secrets,
    exposure: Exposure,
    /// The task under way has typed one, so no screen ends the exposure.
    has_typed: bool,
    /// The last text with a secret that was typed, for as long as one may be showing.
    last_typed: Option<Secret>,
    /// The areas that the last tree with a secret or a card number had them in.
    last_areas: Vec<Rect>,
    /// The newest typed password, to which more may be added.
    last_password: Option<HiddenValue>,
    unsaved: Vec<HiddenValue>,
    saved_exposure: Exposure,
}

pub(crate) struct Cover {
    /// What a picture must not show, if that can be told.
    pub hidden: Option<Vec<Rect>>,
    /// A secret or a card number has come into sight.
    pub has_news: bool,
}

impl Privacy {
    /// Keeps a secret out of everything that leaves the worker from now on.
    pub fn conceal(&self, name: &str, secret: &Secret) {
        self.known().add(Uuid::now_v7(), name, secret);
    }

    /// The same for what a password field holds. A person types in pieces, and a later state `replaces` the last.
    pub fn conceal_password(&self, password: &Secret, replaces: bool) {
        let mut known = self.known();
        let earlier = known.last_password.take().filter(|_| replaces);
        if password.0.trim().chars().count() < Secret::LEAST_CHARS
            || known.secrets.contains(password)
        {
            return;
        }
        earlier
            .iter()
            .for_each(|earlier| known.secrets.remove(&earlier.value));
        let id = earlier.map_or_else(Uuid::now_v7, |earlier| earlier.id);
        known.last_password = known.add(id, TYPED_PASSWORD_NAME, password);
    }

    pub fn has_secrets(&self) -> bool {
        !self.known().secrets.is_empty()
    }

    pub fn redact(&self, text: &str) -> String {
        self.known().secrets.redact(text)
    }

    pub fn redact_except(&self, text: &str, may_stay: impl Fn(&Secret) -> bool) -> String {
        self.known().secrets.redact_except(text, may_stay)
    }

    /// The next screen that can be read shows whether a secret is still there.
    pub fn end_task(&self) {
        self.known().has_typed = false;
    }

    /// The values stay hidden wherever they show again.
    pub(crate) fn forget_exposure(&self) -> bool {
        let mut known = self.known();
        if !known.has_typed {
            (known.exposure, known.last_typed, known.last_areas) = Default::default();
        }
        !known.has_typed
    }

    /// Another team could show guesses on the screen, and see which one is masked.
    pub(crate) fn forget_all(&self) {
        *self.known() = Knowledge::default();
    }

    /// Takes in what the API has kept for the device.
    pub fn restore(&self, Hidden { values, exposure }: Hidden) {
        let mut known = self.known();
        for HiddenValue { name, value, .. } in values {
            known.secrets.add(&name, &value);
        }
        known.exposure.secret_on.extend(&exposure.secret_on);
        known.exposure.private_on.extend(&exposure.private_on);
        known.exposure.apps.extend(exposure.apps.iter().cloned());
        known.saved_exposure = exposure;
    }

    /// The values that the API lacks and the exposure, and whether any of that is news to it.
    pub fn unsaved(&self) -> (Hidden, bool) {
        let known = self.known();
        let is_news = !known.unsaved.is_empty() || known.exposure != known.saved_exposure;
        (
            Hidden {
                values: known.unsaved.clone(),
                exposure: known.exposure.clone(),
            },
            is_news,
        )
    }

    pub fn note_saved(&self, saved: Hidden) {
        let mut known = self.known();
        known.unsaved.retain(|value| !saved.values.contains(value));
        known.saved_exposure = saved.exposure;
    }

    pub(crate) fn expose(&self, display: u32) {
        let mut known = self.known();
        known.exposure.secret_on.insert(display);
        known.has_typed = true;
    }

    pub(crate) fn note_typed(&self, display: u32, text: &Secret) {
        self.expose(display);
        self.known().last_typed = Some(text.clone());
    }

    pub(crate) fn is_exposed(&self) -> bool {
        !self.known().exposure.secret_on.is_empty()
    }

    /// Notes an app that may show a secret or a card number at any time. Without a name it may be any.
    pub(crate) fn suspect(&self, app: Option<String>) {
        self.known().exposure.apps.insert(app.unwrap_or_default());
    }

    pub(crate) fn has_suspects(&self) -> bool {
        !self.known().exposure.apps.is_empty()
    }

    /// Whether a screen whose tree has failed may show what must be hidden. `app` is the one that fills it.
    pub(crate) fn may_show(&self, display: u32, app: Option<&str>) -> bool {
        let Exposure {
            secret_on,
            private_on,
            apps,
        } = &self.known().exposure;
        let is_suspect = apps
            .iter()
            .any(|suspect| suspect.is_empty() || app.is_none_or(|app| app == suspect));
        !secret_on.is_empty() || private_on.contains(&display) || is_suspect
    }

    pub(crate) fn cover(&self, display: u32, tree: &mut Tree) -> Cover {
        let mut known = self.known();
        let (redaction, is_readable) = (
            Redaction::apply(tree, &known.secrets),
            tree.unusable().is_none(),
        );
        if redaction.has_secret {
            known.exposure.secret_on.insert(display);
        } else if is_readable && !known.has_typed {
            known.exposure.secret_on.remove(&display);
        }
        if known.exposure.secret_on.is_empty() {
            known.last_typed = None;
        }
        if redaction.has_card || redaction.has_password_field {
            known.exposure.private_on.insert(display);
        } else {
            known.exposure.private_on.remove(&display);
        }
        let areas = if redaction.has_secret || redaction.has_card {
            redaction.areas.clone()
        } else {
            Vec::new()
        };
        let has_news = !areas.is_empty() && areas != known.last_areas;
        known.last_areas = areas;
        Cover {
            hidden: (is_readable || known.exposure.secret_on.is_empty()).then_some(redaction.areas),
            has_news,
        }
    }

    /// What a picture must not show once OCR has added to its tree. `hidden` is what was known without that.
    ///
    /// OCR never shows that a secret has gone. A picture that was withheld is released only if OCR has read all of the
    /// secret that was typed last, and then all that OCR is not sure of is hidden too.
    pub(crate) fn cover_drawn(
        &self,
        display: u32,
        tree: &mut Tree,
        hidden: Option<Vec<Rect>>,
    ) -> Option<Vec<Rect>> {
        // The search may be slow, and every event of the device needs the lock.
        let secrets = self.known().secrets.clone();
        let mut areas = Redaction::apply(tree, &secrets).areas;

        let known = self.known();
        let has_secret = tree.drawn().any(|it| it.without_secrets.is_some());
        if has_secret || known.exposure.secret_on.contains(&display) {
            areas.extend(tree.unsure_areas());
        }
        let is_found = (known.last_typed.as_ref()).is_some_and(|typed| tree.draws_secret(typed));
        // OCR would not know a password that a person has typed and shown.
        let is_safe = is_found && !known.exposure.private_on.contains(&display);
        let Some(mut hidden) = hidden.or(is_safe.then(Vec::new)) else {
            tree.withhold_drawn();
            return None;
        };
        areas.retain(|area| !hidden.contains(area));
        hidden.extend(areas.into_iter().map(with_margin));
        Some(hidden)
    }

    fn known(&self) -> MutexGuard<'_, Knowledge> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The bounds of drawn text leave out its faintest pixels.
fn with_margin(area: Rect) -> Rect {
    Rect {
        x: area.x - 2,
        y: area.y - 2,
        width: area.width + 4,
        height: area.height + 4,
    }
}

impl Knowledge {
    /// Gives the value if it is new.
    fn add(&mut self, id: Uuid, name: &str, secret: &Secret) -> Option<HiddenValue> {
        let new = HiddenValue {
            id,
            name: name.to_owned(),
            value: secret.clone(),
        };
        self.secrets
            .add(name, secret)
            .then_some(new)
            .inspect(|new| self.unsaved.push(new.clone()))
    }
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Element, Target};
    use tapfleet_screen::{Drawn, Purpose};

    use super::*;

    /// A screen without a tree that draws one label, after `Password123!` was typed.
    fn drawing(label: &str) -> (Tree, Option<Vec<Rect>>) {
        let (privacy, typed) = (Privacy::default(), Secret("Password123!".into()));
        privacy.conceal("old", &Secret("Okapi-2-earlier".into()));
        privacy.conceal("pw", &typed);
        privacy.note_typed(0, &typed);
        let element = Element {
            role: "text".into(),
            text: label.into(),
            bounds: with_margin(Rect::default()),
            enabled: true,
            from_pixels: true,
            ..Element::default()
        };
        let mut tree = Tree::default().with_drawn(Drawn {
            elements: vec![element],
            illegible: Vec::new(),
        });
        let hidden = privacy.cover_drawn(0, &mut tree, None);
        (tree, hidden)
    }

    #[test]
    fn only_all_of_the_secret_that_was_typed_last_releases_a_picture() {
        for label in ["Password", "Password12", "Okapi-2-earlier", "Welcome"] {
            assert_eq!(drawing(label).1, None, "{label}");
        }
        assert_eq!(drawing("Key: Password123!").1.unwrap().len(), 1);
    }

    #[test]
    fn a_withheld_label_is_found_and_never_quoted() {
        let (tree, _) = drawing("Gecko 99");
        let find = |text: &str| tree.find(&Target::text(text), Purpose::Input);
        let found = find("Gecko 99").unwrap();
        assert!(Drawn::is_withheld(found));
        let said = format!("{found} {}", find("Gecko").unwrap_err());
        assert!(!said.contains("99"), "{said}");
    }
}
