//! A phone, on any route. A [`Route`] only translates.

mod apps;
mod conventions;
mod crashes;
mod exits;
mod lock_screen;
mod route;
mod scale;
mod screen;
pub mod time;
pub mod trees;
mod typing;
mod under_test;

use std::sync::Mutex;

use async_trait::async_trait;
use chrono::{DateTime, FixedOffset};
pub use lock_screen::Pin;
pub use route::{
    AppCommand, AppManager, AppMonitor, AppState, Field, InputMethod, Keyboard, Lock, Route,
    Screenshot, Source, Status,
};
use tapfleet_driver::{
    Alertness, Change, Crashed, Driver, DriverError, Finding, Front, Input, Mode, Performed,
};
use tapfleet_protocol::{Key, LaunchArguments, Platform, worker::DeviceFacts};
use tapfleet_screen::{Frame, Tree};

use self::{
    apps::{Catalog, Ending},
    crashes::CrashDetector,
    lock_screen::LockScreen,
    screen::Screen,
    typing::Typist,
    under_test::UnderTest,
};
use crate::{Aliases, Result, lock, typed::Text};

pub struct Phone {
    route: Box<dyn Route>,
    platform: Platform,
    screen: Screen,
    lock_screen: LockScreen,
    catalog: Catalog,
    crashes: CrashDetector,
    under_test: Mutex<UnderTest>,
    /// The field that the last input emptied, which saves reading it before typing.
    emptied: Mutex<Option<Field>>,
}

impl Phone {
    pub fn new(
        route: Box<dyn Route>,
        platform: Platform,
        aliases: &Aliases,
        pin: Option<Pin>,
    ) -> Self {
        Self {
            route,
            platform,
            screen: Screen::new(platform),
            lock_screen: LockScreen::new(pin),
            catalog: Catalog::new(aliases, platform),
            crashes: CrashDetector::new(platform),
            under_test: Mutex::default(),
            emptied: Mutex::default(),
        }
    }

    async fn launch(&self, name: &str, arguments: &LaunchArguments) -> Result<Performed> {
        let (app, launched) = self
            .catalog
            .launch(self.route.apps(), name, arguments)
            .await?;
        self.crashes.launched(&app);
        lock(&self.under_test).launched(&app);
        Ok(launched)
    }

    async fn end(&self, name: &str, ending: Ending) -> Result<Performed> {
        self.catalog.end(self.route.apps(), name, ending).await
    }

    async fn change(&self, change: &Change) -> Result<Performed> {
        let mut change = change.clone();
        if let Change::Permission { app, .. } = &mut change {
            *app = self.catalog.id_of(self.route.apps(), app).await?;
        }
        self.route.change(&change).await?;
        Ok(Performed::default())
    }

    async fn hide_keyboard(&self) -> Result<Performed> {
        let was_open = self.route.hide_keyboard().await?;
        Ok(Performed {
            note: (!was_open).then(|| "no keyboard was open".to_owned()),
        })
    }

    /// A crashed app's dialog would stand in the way of what follows.
    async fn end_crashed_app(&self) -> Result<()> {
        lock(&self.emptied).take();
        if let Some(app) = self.crashes.take_crashed() {
            self.route
                .apps()
                .command(AppCommand::Terminate(&app))
                .await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Driver for Phone {
    async fn check(&self) -> Result<DeviceFacts> {
        let (facts, installed) =
            tokio::try_join!(self.route.identify(), self.route.apps().installed())?;
        Ok(DeviceFacts {
            has_unlisted_apps: installed.is_none(),
            apps: self.catalog.names(installed),
            ..facts
        })
    }

    async fn capture(&self, display: u32) -> Result<Frame> {
        if display != 0 {
            return Err(DriverError::no_display(display, 1));
        }
        self.screen.capture(&*self.route).await
    }

    async fn elements(&self, _display: u32) -> Result<Tree> {
        let tree = self.screen.tree(&*self.route).await?;
        self.crashes.see(&tree);
        Ok(tree)
    }

    async fn perform(&self, _display: u32, input: &Input) -> Result<Performed> {
        let emptied = lock(&self.emptied).take();
        self.crashes.expect(input);
        lock(&self.under_test).expect(input);

        let route = &*self.route;
        if !matches!(input, Input::Pointer(_) | Input::Keys(_)) {
            route.forget_toast().await?;
        }

        let typist = Typist::new(route, self);
        match input {
            Input::Pointer(gesture) => self.screen.touch(route, gesture).await,
            Input::Wheel { .. } => Err(DriverError::Unsupported("a phone has no wheel".to_owned())),
            Input::Keys(chord) if chord.keys() == [Key::Wake] => self.lock_screen.wake(route).await,
            Input::Keys(chord) => route.press(chord.keys()).await,
            Input::Text(text) => typist.write(text, emptied, Text::Plain).await,
            // A field of several lines takes Enter as a line break. None takes a tab.
            Input::Paste(text) if !text.contains('\t') => {
                typist.write(text, emptied, Text::Plain).await
            }
            Input::Paste(_) => Err(DriverError::Unsupported(
                "a phone's field takes no tab".to_owned(),
            )),
            Input::ExpectFileRequest | Input::GiveFile(_) => Err(DriverError::Unsupported(
                "only a desktop can be given a file".to_owned(),
            )),
            Input::Secret(secret) => typist.write_secret(&secret.0, emptied).await,
            Input::ClearText => {
                let field = typist.erase().await?;
                *lock(&self.emptied) = field;
                Ok(Performed::default())
            }
            Input::Launch(app) => self.launch(app, &LaunchArguments::new()).await,
            Input::LaunchWith(app, arguments) => self.launch(app, arguments).await,
            Input::Evict(app) => self.end(app, Ending::Evict).await,
            Input::Terminate(app) | Input::Kill(app) => self.end(app, Ending::Terminate).await,
            Input::ClearData(app) => self.end(app, Ending::ClearData).await,
            Input::Uninstall(app) => self.end(app, Ending::Uninstall).await,
            Input::Install(file) => apps::install(route.apps(), file).await,
            Input::Replace(file) => apps::replace(route.apps(), file).await,
            Input::Open(url) => route.apps().command(AppCommand::Open(url)).await,
            Input::Browse(url) => route.apps().command(AppCommand::Browse(url)).await,
            Input::ClearKeychain => route.apps().command(AppCommand::ClearKeychain).await,
            Input::HideKeyboard => self.hide_keyboard().await,
            Input::Change(change) => self.change(change).await,
            _ => Err(DriverError::unknown_input()),
        }
    }

    async fn clean(&self) -> Result<()> {
        let ended = self.end_crashed_app().await;
        self.route.clean().await.and(ended)
    }

    async fn wipe(&self, kept: &[String]) -> Result<()> {
        self.route.wipe(kept).await
    }

    async fn let_go(&self) -> Result<()> {
        let ended = self.end_crashed_app().await;
        self.route.let_go().await.and(ended)
    }

    async fn close(&self) {
        self.route.close().await;
    }

    async fn diagnose(&self) -> Vec<Finding> {
        let state = self.lock_screen.state(&*self.route).await;
        let is_open = state == Ok(Lock::Open);
        let common = [
            lock_screen::diagnose(state),
            self.route.keyboard().diagnose().await,
            screen::diagnose_tree(&*self.route, is_open).await,
        ];
        self.route.diagnose().into_iter().chain(common).collect()
    }

    fn conventions(&self, facts: &DeviceFacts) -> tapfleet_driver::Conventions {
        conventions::of(facts)
    }

    async fn is_asked_by_app_under_test(&self) -> Result<bool> {
        let under_test = lock(&self.under_test).clone();
        under_test.includes_asker(&*self.route, self.platform).await
    }

    async fn begin(&self) -> Result<Alertness> {
        *lock(&self.under_test) = UnderTest::default();
        let (state, ()) = tokio::try_join!(
            self.lock_screen.state(&*self.route),
            self.crashes.begin(self.route.monitor()),
        )?;
        let alertness = lock_screen::alertness(state)?;
        self.route.begin().await?;
        Ok(alertness)
    }

    async fn front(&self) -> Result<Option<Front>> {
        let status = self.route.monitor().status().await?;
        Ok(status.front.map(|id| Front {
            aliases: self.catalog.aliases_of(&id),
            id,
            fills_screen: true,
        }))
    }

    async fn is_in_password(&self) -> Result<Option<bool>> {
        let field = self.route.keyboard().focused().await?;
        Ok(field.map(|field| field.is_password))
    }

    async fn time(&self) -> Result<Option<DateTime<FixedOffset>>> {
        self.route.time().await
    }

    async fn is_on(&self, mode: Mode) -> Result<bool> {
        self.route.is_on(mode).await
    }

    async fn crash(&self) -> Result<Option<Crashed>> {
        let monitor = self.route.monitor();
        let status = monitor.status().await?;
        lock(&self.under_test).see(status.front.as_deref());
        self.crashes.find(monitor, &status).await
    }
}
