//! The mouse and the keyboard, through enigo.

use enigo::{
    Axis,
    Direction::{Click, Press, Release},
    Enigo, Key as Own, Keyboard, Mouse, Settings,
};
use tapfleet_driver::DriverError;
use tapfleet_protocol::{Button, Direction, Key, Point};

use super::{Controls, PointerEvent, Result, cannot};

/// What enigo does not do, or not alike, on every system.
pub trait OsInput: Send {
    /// Returns once the pointer is there, on whichever display.
    fn move_to(&self, enigo: &mut Enigo, to: Point) -> Result<()>;

    /// The keys to hold for a character of this chord, or for another key that not every system has.
    fn spell(&self, key: Key, chord: &[Key]) -> Option<Vec<Own>>;

    /// To let go of what is not down can itself open a menu.
    fn held(&self) -> (Vec<enigo::Button>, Vec<Own>);

    fn swaps_buttons(&self) -> bool {
        false
    }
}

pub struct EnigoControls<Os> {
    os: Os,
    /// Made on first use, since macOS refuses it until the permission is granted.
    enigo: Option<Enigo>,
    moved_to: Point,
    pressed_at: Point,
}

impl<Os: OsInput> EnigoControls<Os> {
    pub fn new(os: Os) -> Self {
        Self {
            os,
            enigo: None,
            moved_to: Point::default(),
            pressed_at: Point::default(),
        }
    }

    fn send<T>(&mut self, input: impl FnOnce(&mut Enigo) -> enigo::InputResult<T>) -> Result<T> {
        input(connected(&mut self.enigo)?).map_err(cannot("take the input"))
    }

    fn button(&mut self, button: Button, direction: enigo::Direction) -> Result<()> {
        let own = match (button, self.os.swaps_buttons()) {
            (Button::Middle, _) => enigo::Button::Middle,
            (Button::Left, false) | (Button::Right, true) => enigo::Button::Left,
            (Button::Right, false) | (Button::Left, true) => enigo::Button::Right,
        };
        self.send(|enigo| enigo.button(own, direction))
    }
}

impl<Os: OsInput> Controls for EnigoControls<Os> {
    fn pointer(&mut self) -> Result<Point> {
        self.send(|enigo| enigo.location())
            .map(|(x, y)| Point { x, y })
    }

    fn point(&mut self, event: PointerEvent) -> Result<()> {
        match event {
            PointerEvent::Move(to) => {
                self.moved_to = to;
                self.os.move_to(connected(&mut self.enigo)?, to)
            }
            PointerEvent::Press(button) => {
                // On macOS enigo counts any two quick presses as a double click, however far apart. A new one does not.
                if std::mem::replace(&mut self.pressed_at, self.moved_to) != self.moved_to {
                    self.enigo = None;
                }
                self.button(button, Press)
            }
            PointerEvent::Release(button) => self.button(button, Release),
        }
    }

    fn turn_wheel(&mut self, direction: Direction) -> Result<()> {
        let (step, axis) = match direction {
            Direction::Up => (-1, Axis::Vertical),
            Direction::Down => (1, Axis::Vertical),
            Direction::Left => (-1, Axis::Horizontal),
            Direction::Right => (1, Axis::Horizontal),
        };
        self.send(|enigo| enigo.scroll(step, axis))
    }

    fn press(&mut self, chord: &[Key]) -> Result<()> {
        let mut keys = Vec::new();
        for &key in chord {
            let missing = || {
                DriverError::Unsupported(format!("this system's keyboard has no key for {key:?}"))
            };
            let spelled = common(key)
                .map(|own| vec![own])
                .or_else(|| self.os.spell(key, chord));
            for own in spelled.ok_or_else(missing)? {
                if !keys.contains(&own) {
                    keys.push(own);
                }
            }
        }
        let Some((&last, modifiers)) = keys.split_last() else {
            return Ok(());
        };
        self.send(|enigo| {
            let struck = modifiers.iter().try_for_each(|key| enigo.key(*key, Press));
            let struck = struck.and_then(|()| enigo.key(last, Click));
            modifiers
                .iter()
                .rev()
                .map(|key| enigo.key(*key, Release))
                .fold(struck, |all, next| all.and(next))
        })
    }

    fn enter(&mut self, character: char) -> Result<()> {
        self.send(|enigo| enigo.text(character.encode_utf8(&mut [0; 4])))
    }

    fn release_all(&mut self) -> Result<()> {
        let (buttons, keys) = self.os.held();
        self.send(|enigo| {
            buttons
                .into_iter()
                .try_for_each(|button| enigo.button(button, Release))?;
            keys.into_iter().try_for_each(|key| enigo.key(key, Release))
        })
    }
}

fn connected(enigo: &mut Option<Enigo>) -> Result<&mut Enigo> {
    let settings = Settings {
        open_prompt_to_get_permissions: false,
        ..Settings::default()
    };
    match enigo {
        Some(enigo) => Ok(enigo),
        None => Ok(enigo.insert(Enigo::new(&settings).map_err(cannot("take input"))?)),
    }
}

/// The keys that enigo has on every system.
fn common(key: Key) -> Option<Own> {
    use Own::{
        F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15, F16, F17, F18, F19, F20,
    };
    let functions = [
        F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15, F16, F17, F18, F19, F20,
    ];
    Some(match key {
        Key::Control => Own::Control,
        Key::Alt => Own::Alt,
        Key::Shift => Own::Shift,
        Key::Meta => Own::Meta,
        Key::Enter | Key::Character('\n') => Own::Return,
        Key::Tab | Key::Character('\t') => Own::Tab,
        Key::Character(' ') => Own::Space,
        Key::Escape => Own::Escape,
        Key::Backspace => Own::Backspace,
        Key::Delete => Own::Delete,
        Key::Home => Own::Home,
        Key::End => Own::End,
        Key::PageUp => Own::PageUp,
        Key::PageDown => Own::PageDown,
        Key::Up => Own::UpArrow,
        Key::Down => Own::DownArrow,
        Key::Left => Own::LeftArrow,
        Key::Right => Own::RightArrow,
        Key::VolumeUp => Own::VolumeUp,
        Key::VolumeDown => Own::VolumeDown,
        Key::Function(number) => *functions.get(usize::from(number).checked_sub(1)?)?,
        _ => return None,
    })
}
