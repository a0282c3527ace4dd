//! What an app shows: a list of items, laid out in the platform's layout units.

pub const STATUS_BAR: f64 = 24.0;
const TITLE_BAR: f64 = 48.0;
const MARGIN: f64 = 12.0;
const TAB_BAR: f64 = 64.0;
const FLOATING: f64 = 56.0;
const ICONS_A_ROW: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Window,
    Title,
    List,
    Text,
    Button,
    /// Clickable, with its label in a child.
    Row,
    Icon,
    Switch(bool),
    Field,
    Password,
    /// From 0 to 100.
    Slider(u8),
    /// A spinner on Android, and a wheel on an iPhone. Its text is the chosen option.
    Picker,
    /// Drawn by the app itself: nothing inside it is in the tree.
    Canvas,
    /// A shape on a canvas.
    Drawing,
    /// These three lie over the list, which scrolls under them.
    TabBar,
    Floating,
    Sheet,
    Keyboard,
    Key,
    /// A button at the end of the title bar.
    Action,
    /// These two never stop moving.
    Video,
    Spinner,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Widget {
    pub kind: Kind,
    pub id: String,
    /// A field's hint, or anything else's label.
    pub text: String,
    /// A field's content.
    pub value: String,
    pub focused: bool,
    /// As the current tab is.
    pub is_selected: bool,
    pub area: Area,
    pub children: Vec<Widget>,
}

pub struct Page {
    pub title: String,
    pub items: Vec<Widget>,
    /// Android keeps it out of screenshots.
    pub is_secure: bool,
    /// A text of it changes every second, so a dump never finds it idle.
    pub is_ticking: bool,
    /// On an iPhone.
    pub hides_keyboard_on_scroll: bool,
}

impl Area {
    pub fn contains(self, (x, y): (f64, f64)) -> bool {
        (self.x..self.x + self.width).contains(&x) && (self.y..self.y + self.height).contains(&y)
    }

    pub fn clipped(self, to: Area) -> Option<Area> {
        let (x, y) = (self.x.max(to.x), self.y.max(to.y));
        let (right, bottom) = (
            (self.x + self.width).min(to.x + to.width),
            (self.y + self.height).min(to.y + to.height),
        );
        (x < right && y < bottom).then_some(Area {
            x,
            y,
            width: right - x,
            height: bottom - y,
        })
    }

    pub fn inset(self, x: f64, y: f64) -> Area {
        Area {
            x: self.x + x,
            y: self.y + y,
            width: self.width - 2.0 * x,
            height: self.height - 2.0 * y,
        }
    }
}

impl Widget {
    pub fn new(kind: Kind, id: &str, text: impl Into<String>) -> Self {
        let (id, text) = (id.to_owned(), text.into());
        Self {
            kind,
            id,
            text,
            value: String::new(),
            focused: false,
            is_selected: false,
            area: Area::default(),
            children: Vec::new(),
        }
    }

    /// Gives it a height of its own.
    pub fn tall(mut self, height: f64) -> Self {
        self.area.height = height;
        self
    }

    pub fn is_field(&self) -> bool {
        matches!(self.kind, Kind::Field | Kind::Password)
    }

    pub fn is_clickable(&self) -> bool {
        self.is_field()
            || matches!(
                self.kind,
                Kind::Button
                    | Kind::Row
                    | Kind::Icon
                    | Kind::Switch(_)
                    | Kind::Slider(_)
                    | Kind::Picker
                    | Kind::Floating
                    | Kind::Key
                    | Kind::Action
            )
    }

    /// Whether it keeps a touch from what is under it.
    pub fn is_panel(&self) -> bool {
        matches!(self.kind, Kind::TabBar | Kind::Sheet | Kind::Keyboard)
    }

    /// The part of a switch that shows whether it is on.
    pub fn knob(&self) -> Area {
        Area {
            x: self.area.x + self.area.width - 56.0,
            width: 52.0,
            ..self.area
        }
        .inset(0.0, 6.0)
    }

    /// A keyboard across the lower two fifths of the screen.
    pub fn keyboard(screen: Area) -> Self {
        let area = Area {
            y: (screen.height * 0.6).round(),
            height: (screen.height * 0.4).round(),
            ..screen
        };
        let (width, height) = (area.width / 9.0, area.height / 3.0);
        let key = |(letter, place): (char, u8)| {
            let (x, y) = (
                f64::from(place % 9) * width,
                area.y + f64::from(place / 9) * height,
            );
            Widget::new(Kind::Key, "", letter).placed(Area {
                x,
                y,
                width,
                height,
            })
        };
        let children = "qwertyuioasdfghjklzxcvbnmp."
            .chars()
            .zip(0..)
            .map(key)
            .collect();
        Self {
            children,
            ..Self::new(Kind::Keyboard, "", "").placed(area)
        }
    }

    /// A field's content as the screen and the tree show it.
    pub fn shown_value(&self) -> String {
        if self.kind == Kind::Password {
            "•".repeat(self.value.chars().count())
        } else {
            self.value.clone()
        }
    }

    /// The widget that a touch at this point goes to.
    pub fn at(&self, point: (f64, f64)) -> Option<&Widget> {
        let own = Some(self)
            .filter(|_| self.is_clickable() || self.is_panel() || self.kind == Kind::Drawing);
        self.area
            .contains(point)
            .then(|| {
                self.children
                    .iter()
                    .rev()
                    .find_map(|child| child.at(point))
                    .or(own)
            })
            .flatten()
    }

    pub fn find(&self, is_wanted: &impl Fn(&Widget) -> bool) -> Option<&Widget> {
        Some(self)
            .filter(|own| is_wanted(own))
            .or_else(|| self.children.iter().find_map(|child| child.find(is_wanted)))
    }

    /// Puts a bar, a floating button or a sheet in its place, with its children.
    fn floated(mut self, screen: Area) -> Self {
        let docked = |height: f64| Area {
            y: screen.height - height,
            height,
            ..screen
        };
        let count = self.children.len() as f64;
        self.area = match self.kind {
            Kind::TabBar => docked(TAB_BAR),
            Kind::Sheet => docked(screen.height / 2.0),
            Kind::Action => Area {
                x: screen.width - FLOATING,
                y: STATUS_BAR,
                width: FLOATING,
                height: TITLE_BAR,
            },
            _ => {
                let (x, y) = (
                    (screen.width - FLOATING) / 2.0,
                    screen.height - TAB_BAR - MARGIN - FLOATING,
                );
                Area {
                    x,
                    y,
                    width: FLOATING,
                    height: FLOATING,
                }
            }
        };
        for (child, place) in self.children.iter_mut().zip((0_u8..).map(f64::from)) {
            child.area = match self.kind {
                Kind::TabBar => Area {
                    x: place * screen.width / count,
                    width: screen.width / count,
                    ..self.area
                },
                _ => Area {
                    y: self.area.y + place * 52.0,
                    height: 52.0,
                    ..self.area
                }
                .inset(MARGIN, 4.0),
            };
        }
        self
    }

    fn placed(self, area: Area) -> Self {
        Self { area, ..self }
    }
}

impl Page {
    pub fn new(title: impl Into<String>, items: impl IntoIterator<Item = Widget>) -> Self {
        Self {
            title: title.into(),
            items: items.into_iter().collect(),
            is_secure: false,
            is_ticking: false,
            hides_keyboard_on_scroll: false,
        }
    }

    /// The window, scrolled by `scroll`, and the farthest that it can be scrolled.
    pub fn lay_out(self, screen: Area, scroll: f64) -> (Widget, f64) {
        let mut window = Widget::new(Kind::Window, "", "").placed(screen);
        if let [
            Widget {
                kind: Kind::Canvas, ..
            },
        ] = self.items.as_slice()
        {
            window.children = self
                .items
                .into_iter()
                .map(|canvas| canvas.placed(screen))
                .collect();
            return (window, 0.0);
        }
        let top = STATUS_BAR + TITLE_BAR;
        let mut list = Widget::new(Kind::List, "list", "").placed(Area {
            y: top,
            height: screen.height - top,
            ..screen
        });
        let (mut bottom, mut icons) = (0.0, 0);
        let floats =
            |item: &Widget| item.is_panel() || matches!(item.kind, Kind::Floating | Kind::Action);
        let (floating, items): (Vec<_>, Vec<_>) = self.items.into_iter().partition(floats);
        for mut item in items {
            let (mut x, mut width, mut height) = (0.0, screen.width, item.area.height.max(52.0));
            if item.kind == Kind::Icon {
                (width, height) = (screen.width / ICONS_A_ROW as f64, 92.0);
                x = (icons % ICONS_A_ROW) as f64 * width;
                bottom -= if x > 0.0 { height } else { 0.0 };
                icons += 1;
            }
            item.area = Area {
                x,
                y: top + bottom - scroll,
                width,
                height,
            }
            .inset(MARGIN, 4.0);
            if item.kind == Kind::Row {
                let label = Widget::new(Kind::Text, "", std::mem::take(&mut item.text));
                item.children.push(label.placed(item.area.inset(4.0, 8.0)));
            }
            bottom += height;
            list.children.push(item);
        }
        let title = Area {
            y: STATUS_BAR,
            height: TITLE_BAR,
            ..screen
        };
        bottom += if floating.iter().any(|item| item.kind == Kind::TabBar) {
            TAB_BAR
        } else {
            0.0
        };
        let farthest = (bottom - list.area.height).max(0.0);
        window.children = vec![
            Widget::new(Kind::Title, "title", self.title).placed(title),
            list,
        ];
        window
            .children
            .extend(floating.into_iter().map(|item| item.floated(screen)));
        (window, farthest)
    }
}
