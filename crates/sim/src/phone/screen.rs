//! What is on the screen, and how large that is.

use super::{Lock, Overlay, Phone};
use crate::{
    Fault, Platform,
    apps::KEYBOARD,
    page::{Area, Kind, Page, Widget},
    paint,
};

impl Phone {
    pub(crate) fn window(&self) -> Widget {
        let mut window = self.page().lay_out(self.screen(), self.scroll).0;
        window.children.extend(self.keyboard());
        window
    }

    /// ADBKeyBoard draws no keys.
    pub(crate) fn keyboard(&self) -> Option<Widget> {
        let has_keys = !self.system.settings["default_input_method"].starts_with(KEYBOARD);
        let is_open = self.focus.is_some()
            && self.is_typing
            && self.overlay.is_none()
            && self.lock == Lock::Open;
        (is_open && has_keys).then(|| Widget::keyboard(self.screen()))
    }

    pub(crate) fn screenshot(&mut self) -> Vec<u8> {
        if self.take_fault(Fault::BrokenCapture) {
            return paint::png(None, (1, 1))[..12].to_vec();
        }
        let is_black = self.take_fault(Fault::BlackFrame) || self.lock == Lock::Swipe;
        let (shown, size) = (
            (!is_black).then(|| self.window()),
            self.turned(self.spec.pixels),
        );
        match &self.painted {
            Some((painted, png)) if *painted == shown && !is_black => png.clone(),
            _ => self
                .painted
                .insert((shown.clone(), paint::png(shown.as_ref(), size)))
                .1
                .clone(),
        }
    }

    /// The screen as it is turned now, in layout units.
    pub(crate) fn screen(&self) -> Area {
        let (width, height) = self.turned(self.spec.pixels);
        let scale = f64::from(self.spec.pixels.0) / f64::from(self.spec.layout_width);
        Area {
            x: 0.0,
            y: 0.0,
            width: f64::from(width) / scale,
            height: f64::from(height) / scale,
        }
    }

    /// How many of the units that input and trees use make one layout unit.
    pub(crate) fn density(&self) -> f64 {
        match self.spec.platform {
            Platform::Android => {
                f64::from(self.spec.override_size.unwrap_or(self.spec.pixels).0)
                    / f64::from(self.spec.layout_width)
            }
            Platform::Ios => 1.0,
        }
    }

    pub(crate) fn turned(&self, (width, height): (u32, u32)) -> (u32, u32) {
        if self.is_sideways {
            (height, width)
        } else {
            (width, height)
        }
    }

    pub(super) fn scroll_by(&mut self, distance: f64) {
        // An iPhone's lists make room for the keyboard.
        let room = self
            .keyboard()
            .filter(|_| self.spec.platform == Platform::Ios)
            .map_or(0.0, |it| it.area.height);
        let open = Area {
            height: self.screen().height - room,
            ..self.screen()
        };
        self.scroll = (self.scroll + distance).clamp(0.0, self.page().lay_out(open, 0.0).1);
    }

    fn page(&self) -> Page {
        let (text, button) = (
            |text: &str| Widget::new(Kind::Text, "", text),
            |id, text| Widget::new(Kind::Button, id, text),
        );
        let name = self.front().unwrap_or_default();
        let mut page = match (
            self.lock,
            self.overlay,
            self.front.zip(self.states.get(name)),
        ) {
            (Lock::Swipe | Lock::Pin, ..) => {
                Page::new("Locked", [text("Unlock to use this phone")])
            }
            (_, Some(Overlay::Permission), _) => Page::new(
                format!("Allow {name} to use your location?"),
                [
                    button(
                        "com.android.permissioncontroller:id/permission_allow_foreground_only_button",
                        "Allow",
                    ),
                    button(
                        "com.android.permissioncontroller:id/permission_deny_button",
                        "Don’t allow",
                    ),
                ],
            ),
            (_, Some(Overlay::FullControl), _) => Page::new(
                match self.spec.platform {
                    Platform::Android => {
                        format!("Allow {name} to have full control of your device?")
                    }
                    Platform::Ios => format!("Allow Full Access for “{name}” Keyboards?"),
                },
                [
                    button(
                        "com.android.settings:id/permission_enable_allow_button",
                        "Allow",
                    ),
                    button(
                        "com.android.settings:id/permission_enable_deny_button",
                        "Don’t allow",
                    ),
                ],
            ),
            (_, Some(Overlay::NotResponding), _) => Page::new(
                format!("{name} isn't responding"),
                [
                    button("android:id/aerr_close", "Close app"),
                    button("android:id/aerr_wait", "Wait"),
                ],
            ),
            (_, _, Some((app, state))) => (app.view)(state),
            _ => {
                let installed = self
                    .spec
                    .apps()
                    .filter(|(_, id)| self.installed.contains_key(*id));
                Page::new(
                    "Home",
                    installed.map(|(name, id)| Widget::new(Kind::Icon, id, name)),
                )
            }
        };
        for item in &mut page.items {
            self.relabelled
                .get(&item.id)
                .inspect(|label| item.text.clone_from(label));
        }
        for field in page.items.iter_mut().filter(|item| item.is_field()) {
            field.value = self.field(&field.id);
            field.focused = self.focus.as_ref().is_some_and(|(id, _)| *id == field.id);
        }
        page
    }
}
