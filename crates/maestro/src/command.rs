//! A flow as a tree of commands, with Maestro's defaults filled in.
//!
//! Each `Text` that stands for a number, a point or a name has its reader in `values`.

use tapfleet_protocol::{Location, Platform};

use crate::{selector::Selector, text::Text};

/// Names and their values, in the order of the file.
pub type Env = Vec<(String, Text)>;
/// Names such as `camera` or `all`, and values such as `allow`.
pub type Permissions = Vec<(Text, Text)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow {
    /// Its `name`, or else that of its file without the extension.
    pub name: String,
    pub app: Option<Text>,
    /// Makes it a web flow.
    pub url: Option<Text>,
    pub tags: Vec<String>,
    pub env: Env,
    pub properties: Vec<(String, String)>,
    pub on_start: Vec<Command>,
    pub on_complete: Vec<Command>,
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub line: usize,
    /// As the flow spells it, such as `doubleTapOn`.
    pub name: &'static str,
    pub label: Option<Text>,
    pub optional: bool,
    pub kind: Kind,
}

/// An `app` is the command's own, or else the flow's `url` or `appId`. A path is from the
/// workspace's root.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    LaunchApp(Launch),
    StopApp {
        app: Text,
    },
    KillApp {
        app: Text,
    },
    ClearState {
        app: Text,
    },
    ClearKeychain,
    SetPermissions {
        app: Text,
        permissions: Permissions,
    },
    Tap(Box<Tap>),
    InputText(Text),
    InputRandom(Random),
    /// This many characters.
    EraseText(u32),
    PressKey(Text),
    Back,
    HideKeyboard,
    Swipe(Box<Swipe>),
    Scroll,
    ScrollUntilVisible(Box<ScrollUntilVisible>),
    Assert {
        condition: Condition,
        timeout_ms: Option<Text>,
    },
    WaitForAnimation {
        timeout_ms: Option<Text>,
    },
    CopyText(Box<Selector>),
    SetClipboard(Text),
    PasteText,
    OpenLink {
        link: Text,
        in_browser: bool,
    },
    SetLocation {
        latitude: Text,
        longitude: Text,
    },
    Travel {
        points: Vec<Location>,
        meters_per_second: f64,
    },
    SetOrientation(Text),
    AirplaneMode(Switch),
    DarkMode(Switch),
    /// Or, with `false`, light mode.
    AssertDarkMode(bool),
    AddMedia(Vec<String>),
    TakeScreenshot {
        name: Text,
        crop_on: Option<Box<Selector>>,
    },
    /// `reference_paths` says where the picture of this name may be.
    AssertScreenshot {
        name: Text,
        threshold_percent: Text,
        crop_on: Option<Box<Selector>>,
    },
    StartRecording {
        name: Text,
    },
    StopRecording,
    RunFlow {
        when: Option<Condition>,
        env: Env,
        body: Body,
    },
    Repeat {
        times: Option<Text>,
        condition: Option<Condition>,
        commands: Vec<Command>,
    },
    Retry {
        max_retries: Text,
        env: Env,
        body: Body,
    },
    RunScript {
        path: String,
        env: Env,
        when: Option<Condition>,
    },
    /// Evaluated for its effects.
    EvalScript(Text),
    AssertWithAi(Text),
    AssertNoDefects,
    ExtractText {
        query: Text,
        variable: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Commands(Vec<Command>),
    /// The path of a flow of the same suite.
    File(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub app: Text,
    pub clear_state: bool,
    pub clear_keychain: bool,
    pub stop_app: bool,
    /// `all: allow` if the flow gives none.
    pub permissions: Permissions,
    pub arguments: Vec<(Text, Argument)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Text(Text),
    /// A number or a boolean, which keeps its type on Android.
    Typed(serde_json::Value),
}

/// It has an element, a point, or both.
#[derive(Clone, Debug, PartialEq)]
pub struct Tap {
    pub element: Option<Selector>,
    /// In the element, or else on the screen.
    pub point: Option<Text>,
    pub is_long: bool,
    /// At least 1, and 2 for a double tap.
    pub repeat: u32,
    pub delay_ms: u32,
    pub retry_if_no_change: bool,
    pub settle_timeout_ms: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Random {
    Text { length: u32 },
    Number { length: u32 },
    Email,
    PersonName,
    CityName,
    CountryName,
    ColorName,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Swipe {
    pub path: SwipePath,
    pub duration_ms: Text,
    pub settle_timeout_ms: Option<u32>,
}

/// A direction here is the way that the finger moves.
#[derive(Clone, Debug, PartialEq)]
pub enum SwipePath {
    Screen {
        direction: Text,
    },
    Element {
        from: Box<Selector>,
        point: Option<Text>,
        direction: Text,
    },
    Points {
        start: Text,
        end: Text,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScrollUntilVisible {
    pub element: Selector,
    /// The side to reveal.
    pub direction: Text,
    pub timeout_ms: Text,
    pub speed: Text,
    /// Up to 100.
    pub visible_percent: u32,
    pub center: bool,
    pub settle_timeout_ms: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    On,
    Off,
    Toggle,
}

/// Holds if all of its parts do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    pub platform: Option<FlowPlatform>,
    pub script: Option<Text>,
    pub visible: Option<Box<Selector>>,
    pub not_visible: Option<Box<Selector>>,
}

/// The platforms that Maestro knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowPlatform {
    Android,
    Ios,
    Web,
}

/// A desktop runs flows in its browser.
impl From<Platform> for FlowPlatform {
    fn from(platform: Platform) -> Self {
        match platform {
            Platform::Android => Self::Android,
            Platform::Ios => Self::Ios,
            _ => Self::Web,
        }
    }
}

impl Flow {
    /// The hooks and the body, in the order in which they run.
    pub fn top_level(&self) -> impl Iterator<Item = &Command> {
        self.on_start
            .iter()
            .chain(&self.commands)
            .chain(&self.on_complete)
    }

    /// Every command of this file, however deep.
    pub fn all(&self) -> Vec<&Command> {
        self.top_level().flat_map(Command::all).collect()
    }
}

impl Command {
    /// The commands that are written inside this one.
    pub fn children(&self) -> &[Self] {
        match &self.kind {
            Kind::Repeat { commands, .. }
            | Kind::RunFlow {
                body: Body::Commands(commands),
                ..
            }
            | Kind::Retry {
                body: Body::Commands(commands),
                ..
            } => commands,
            _ => &[],
        }
    }

    /// The path of the flow that this command runs.
    pub fn sub_flow(&self) -> Option<&str> {
        match &self.kind {
            Kind::RunFlow {
                body: Body::File(path),
                ..
            }
            | Kind::Retry {
                body: Body::File(path),
                ..
            } => Some(path),
            _ => None,
        }
    }

    /// What must hold for this command to run.
    pub fn guard(&self) -> Option<&Condition> {
        match &self.kind {
            Kind::RunFlow { when, .. } | Kind::RunScript { when, .. } => when.as_ref(),
            Kind::Repeat { condition, .. } => condition.as_ref(),
            _ => None,
        }
    }

    /// Its own, not those of the commands inside it.
    pub fn selectors(&self) -> Vec<&Selector> {
        let (own, condition) = match &self.kind {
            Kind::Tap(tap) => (tap.element.as_ref(), None),
            Kind::Swipe(swipe) => match &swipe.path {
                SwipePath::Element { from, .. } => (Some(&**from), None),
                _ => (None, None),
            },
            Kind::ScrollUntilVisible(scroll) => (Some(&scroll.element), None),
            Kind::CopyText(selector) => (Some(&**selector), None),
            Kind::TakeScreenshot { crop_on, .. } | Kind::AssertScreenshot { crop_on, .. } => {
                (crop_on.as_deref(), None)
            }
            Kind::Assert { condition, .. } => (None, Some(condition)),
            _ => (None, self.guard()),
        };
        let seen = condition
            .into_iter()
            .flat_map(|it| [&it.visible, &it.not_visible]);
        own.into_iter()
            .chain(seen.filter_map(Option::as_deref))
            .collect()
    }

    fn all(&self) -> Vec<&Self> {
        let inner = self.children().iter().flat_map(Self::all);
        std::iter::once(self).chain(inner).collect()
    }
}
