//! A phone, on any route.

mod apps;
mod conventions;
mod crashes;
mod exits;
mod route;
mod scale;
pub mod trees;
mod typing;
mod under_test;

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use async_trait::async_trait;
pub use route::{
    AppCommand, AppManager, Field, InputMethod, Keyboard, Lock, Presence, Route, Signs, Witness,
};
use tapfleet_driver::{
    Alertness, Crashed, Driver, DriverError, Finding, Front, Input, Level, Performed, Subject,
};
use tapfleet_protocol::{Button, Gesture, Key, Platform, worker::DeviceFacts};
use tapfleet_screen::{Frame, Tree};

use self::{crashes::Watch, scale::Scale, under_test::UnderTest};
use crate::typed::Text;
use crate::{Aliases, Result, lock, off_thread};

const LOCKED: &str =
    "it is locked with a PIN or a passcode: unlock it, and set its screen lock to none";
/// A wake may also have failed because the phone was slow, so after this long a task may try again.
const LOCK_VERDICT_LASTS: Duration = Duration::from_secs(600);

pub struct Phone {
    route: Box<dyn Route>,
    platform: Platform,
    aliases: Aliases,
    /// From the newest capture.
    scale: Mutex<Option<Scale>>,
    watch: Mutex<Watch>,
    under_test: Mutex<UnderTest>,
    /// The field that the last input emptied, which saves reading it before typing.
    emptied: Mutex<Option<Field>>,
    /// When a wake last failed, unless the phone has been open since.
    stayed_locked: Mutex<Option<Instant>>,
}

impl Phone {
    pub fn new(route: Box<dyn Route>, platform: Platform, aliases: &Aliases) -> Self {
        let (scale, watch, under_test, emptied, stayed_locked) = Default::default();
        Self {
            route,
            platform,
            aliases: apps::with_usual(aliases, platform),
            scale,
            watch,
            under_test,
            emptied,
            stayed_locked,
        }
    }

    async fn scale(&self) -> Result<Scale> {
        let known = *lock(&self.scale);
        match known {
            Some(scale) => Ok(scale),
            None => self.capture_scaled().await.map(|(_, scale)| scale),
        }
    }

    async fn capture_scaled(&self) -> Result<(Frame, Scale)> {
        let (picture, input) = self.route.screenshot().await?;
        let frame = match picture {
            Some(picture) => off_thread(move || Ok(Frame::decode(&picture)?)).await?,
            None => Frame::refused(lock(&self.scale).map_or(input, |known| known.frame))?,
        };
        let scale = *lock(&self.scale).insert(Scale::new(frame.size(), input)?);
        Ok((
            if self.platform == Platform::Ios {
                frame.with_logical_size(scale.input)?
            } else {
                frame
            },
            scale,
        ))
    }

    async fn touch(&self, gesture: &Gesture) -> Result<Performed> {
        match gesture.button {
            Some(Button::Left) => {
                self.route
                    .touch(&self.scale().await?.to_input(gesture))
                    .await
            }
            Some(_) => Err(DriverError::Unsupported(
                "a phone has no other button: use long_press".to_owned(),
            )),
            None => Err(DriverError::Unsupported(
                "a phone has no pointer to move".to_owned(),
            )),
        }
    }

    async fn lock(&self) -> Result<Lock> {
        let found = self.route.lock().await?;
        let mut stayed_locked = lock(&self.stayed_locked);
        stayed_locked.take_if(|at| found == Lock::Open || at.elapsed() > LOCK_VERDICT_LASTS);
        Ok(if found == Lock::Untried && stayed_locked.is_some() {
            Lock::NeedsCredential
        } else {
            found
        })
    }

    /// Tries twice, since a lock screen that is slow to show misses its dismissal.
    async fn wake(&self) -> Result<Performed> {
        let (mut pressed, mut found) = (Ok(Performed::default()), Lock::Untried);
        for look in 0..20 {
            if look % 10 == 0 {
                pressed = match self.route.press(&[Key::Wake]).await {
                    Err(lost @ DriverError::Lost(_)) => return Err(lost),
                    pressed => pressed,
                };
            }
            found = self.route.lock().await?;
            if found == Lock::Open {
                return Ok(Performed::default());
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        if found == Lock::Closed {
            return pressed.and(Err(DriverError::Failed(
                "the lock screen stays: set the screen lock to none".into(),
            )));
        }
        *lock(&self.stayed_locked) = Some(Instant::now());
        Err(DriverError::Lost(LOCKED.to_owned()))
    }

    /// A screen that never rests or is off has no tree, and the phone is well all the same.
    async fn diagnose_tree(&self, is_open: bool) -> Finding {
        match self
            .route
            .source()
            .await
            .and_then(|source| Ok(trees::parse(&source)?.into_tree(|rect| rect)))
        {
            Ok(tree) => match tree.unusable() {
                Some(why) => Finding::new(
                    Subject::Tree,
                    Level::Ok,
                    format!("it can be read, though on this screen {why}"),
                ),
                None => Finding::new(Subject::Tree, Level::Ok, "it can be read"),
            },
            Err(error) if !is_open || crate::android::is_about_the_screen(&error) => {
                Finding::new(Subject::Tree, Level::Warning, error)
            }
            Err(error) => Finding::new(Subject::Tree, Level::Failure, error),
        }
    }
}

#[async_trait]
impl Driver for Phone {
    async fn check(&self) -> Result<DeviceFacts> {
        let (facts, installed) = tokio::try_join!(self.route.identify(), self.route.installed())?;
        Ok(DeviceFacts {
            has_unlisted_apps: installed.is_none(),
            apps: self.app_names(installed),
            ..facts
        })
    }

    async fn capture(&self, display: u32) -> Result<Frame> {
        if display != 0 {
            return Err(DriverError::no_display(display, 1));
        }
        self.capture_scaled().await.map(|(frame, _)| frame)
    }

    async fn elements(&self, _display: u32) -> Result<Tree> {
        let source = self.route.source().await?;
        let scale = self.scale().await?;
        let parsed = off_thread(move || trees::parse(&source)).await?;
        // Asked after the tree, which is slow, so that the answer is as new as can be.
        let method = if parsed.has_field() {
            self.route.input_method().await?
        } else {
            InputMethod::default()
        };
        let tree = off_thread(move || {
            Ok(parsed
                .with_input_method(method, scale.input)
                .into_tree(|rect| scale.to_frame(rect)))
        })
        .await?;
        lock(&self.watch).see(&tree);
        Ok(tree)
    }

    async fn perform(&self, _display: u32, input: &Input) -> Result<Performed> {
        let emptied = lock(&self.emptied).take();
        lock(&self.watch).expect(input);
        lock(&self.under_test).expect(input);
        match input {
            Input::Pointer(gesture) => self.touch(gesture).await,
            Input::Wheel { .. } => Err(DriverError::Unsupported("a phone has no wheel".to_owned())),
            Input::Keys(chord) if chord.keys() == [Key::Wake] => self.wake().await,
            Input::Keys(chord) => self.route.press(chord.keys()).await,
            Input::Text(text) => self.write(text, emptied, Text::Plain).await,
            Input::Secret(secret) => self.write_secret(&secret.0, emptied).await,
            Input::ClearText => self.erase().await,
            Input::Launch(app) => self.launch(app).await,
            Input::Terminate(app) | Input::Kill(app) => {
                self.end(app, apps::Ending::Terminate).await
            }
            Input::ClearData(app) => self.end(app, apps::Ending::ClearData).await,
            Input::Uninstall(app) => self.end(app, apps::Ending::Uninstall).await,
            Input::Install(file) => self.install(file).await,
            Input::Replace(file) => self.replace(file).await,
            Input::Open(url) => self.route.command(AppCommand::Open(url)).await,
            _ => Err(DriverError::unknown_input()),
        }
    }

    async fn clean(&self) -> Result<()> {
        lock(&self.emptied).take();
        // A crashed app's dialog would stand in the next task's way.
        let crashed = lock(&self.watch).take_crashed();
        let ended = match crashed {
            Some(app) => self
                .route
                .command(AppCommand::Terminate(&app))
                .await
                .map(drop),
            None => Ok(()),
        };
        self.route.clean().await.and(ended)
    }

    async fn close(&self) {
        self.route.close().await;
    }

    async fn diagnose(&self) -> Vec<Finding> {
        let lock = self.lock().await;
        let found = lock
            .clone()
            .map_err(|error| error.to_string())
            .and_then(|lock| match lock {
                Lock::Open => Ok("it is unlocked"),
                Lock::Closed | Lock::Untried => Ok("it is asleep or locked; a task wakes it"),
                Lock::NeedsCredential => Err(LOCKED.to_owned()),
            });
        vec![
            Finding::of(Subject::Lock, found),
            self.route.diagnose().await,
            self.diagnose_tree(lock == Ok(Lock::Open)).await,
        ]
    }

    fn conventions(&self, facts: &DeviceFacts) -> tapfleet_driver::Conventions {
        conventions::of(facts)
    }

    async fn is_asked_by_app_under_test(&self) -> Result<bool> {
        self.asks_for_app_under_test().await
    }

    async fn begin(&self) -> Result<Alertness> {
        *lock(&self.under_test) = UnderTest::default();
        match tokio::try_join!(self.lock(), self.begin_watch())?.0 {
            Lock::Open => Ok(Alertness::Awake),
            Lock::Closed | Lock::Untried => Ok(Alertness::Asleep),
            Lock::NeedsCredential => Err(DriverError::Lost(LOCKED.to_owned())),
        }
    }

    async fn front(&self) -> Result<Option<Front>> {
        Ok(self.route.signs().await?.front.map(|id| {
            let is_its = |target: &str| target.split('/').next() == Some(&id);
            let aliases = self
                .aliases
                .iter()
                .filter(|(_, target)| is_its(target))
                .map(|(name, _)| name.clone());
            Front {
                aliases: aliases.collect(),
                id,
                fills_screen: true,
            }
        }))
    }

    async fn is_in_password(&self) -> Result<Option<bool>> {
        Ok(self.route.focused().await?.map(|field| field.is_password))
    }

    async fn crash(&self) -> Result<Option<Crashed>> {
        self.find_crash().await
    }
}
