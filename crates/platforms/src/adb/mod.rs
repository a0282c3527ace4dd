//! An Android phone over adb. Nothing has to be installed on it, and where the helper runs, calls go to that first.

mod apps;
mod changes;
mod gestures;
mod helper;
mod keyboard;
mod monitor;
mod screen;
mod server;
mod shell;
mod touch;
mod uinput;
mod undo;
mod wipe;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use chrono::{DateTime, FixedOffset};
pub use helper::{HelperOptions, HelperUse};
pub use server::{AdbServer, block};
pub use shell::own_serial;
use tapfleet_driver::{Change, DriverError, Finding, Performed};
use tapfleet_protocol::{Gesture, Key, worker::DeviceFacts};
use tokio::time::{Instant, timeout};

use self::{
    apps::Packages,
    changes::Changes,
    gestures::Injector,
    helper::{Helper, clipboard::Clipboard, input::HelperInput, screen::HelperScreen},
    keyboard::TextInput,
    monitor::AdbMonitor,
    screen::Screen,
    shell::Shell,
    touch::Touchscreen,
    undo::Undo,
};
use crate::{
    Result,
    android::{self, Identity, keys},
    phone::{
        AppManager, AppMonitor, InputMethod, Keyboard, Lock, Route, Screenshot, Source, time, trees,
    },
};

/// What the SDK's emulator calls its hardware. Other virtual phones may be on a real network.
const EMULATORS: [&str; 2] = ["ranchu", "goldfish"];
const STAY_ON: &str = "stay_on_while_plugged_in";

pub struct Adb {
    shell: Shell,
    injector: Injector,
    undo: Arc<Undo>,
    helper: Arc<Helper>,
    helper_input: Arc<HelperInput>,
    screen: Arc<Screen>,
    touchscreen: Touchscreen,
    text_input: TextInput,
    clipboard: Clipboard,
    packages: Packages,
    monitor: AdbMonitor,
}

impl Adb {
    pub async fn open(server: &AdbServer, serial: &str, options: &HelperOptions) -> Result<Self> {
        let shell = Shell::new(server, serial);
        let silent = |_| DriverError::Lost("the phone does not answer: restart it".to_owned());
        let asking = async {
            Ok((
                measure(&shell).await?,
                shell.each(["getprop ro.hardware"]).await?,
            ))
        };
        let (injector, [hardware]) = timeout(Duration::from_secs(30), asking)
            .await
            .map_err(silent)
            .flatten()?;

        let undo = Arc::new(Undo::new(&shell));
        let is_emulator = EMULATORS.contains(&hardware.as_str());
        let helper = Arc::new(Helper::new(&shell, undo.clone(), options, is_emulator).await);
        let helper_input = Arc::new(HelperInput::new(helper.clone()));
        let screen = Arc::new(Screen::new(
            &shell,
            HelperScreen::new(helper.clone()),
            injector.api_level,
        ));
        Ok(Self {
            touchscreen: Touchscreen::new(&shell, injector, undo.clone(), helper_input.clone()),
            text_input: TextInput {
                shell: shell.clone(),
                injector,
                undo: undo.clone(),
                screen: screen.clone(),
                helper: helper.clone(),
                input: helper_input.clone(),
                is_app_on: false.into(),
            },
            clipboard: Clipboard::new(helper.clone(), injector.api_level),
            packages: Packages::new(&shell),
            monitor: AdbMonitor::new(&shell, injector.api_level),
            shell,
            injector,
            undo,
            helper,
            helper_input,
            screen,
        })
    }

    /// The screen's own timeout is left alone, since a task may be about that. A phone may refuse the setting.
    async fn keep_awake(&self) -> Result<()> {
        self.undo.note_settings("global", [STAY_ON]).await?;
        self.shell
            .run(&format!("settings put global {STAY_ON} 15"))
            .await
            .map(drop)
    }
}

/// The API level, and what a call of `input` costs: up to Android 11 each starts a Java process.
async fn measure(shell: &Shell) -> Result<Injector> {
    let [level] = shell.each(["getprop ro.build.version.sdk"]).await?;
    let api_level = level
        .parse()
        .map_err(|_| DriverError::Lost("Android is not running on it yet: let it boot".into()))?;
    let mut cost = Duration::MAX;
    for _ in 0..3 {
        let began = Instant::now();
        shell.run("input").await?;
        cost = cost.min(began.elapsed());
    }
    Ok(Injector {
        api_level,
        cost_ms: cost.as_millis().try_into().unwrap_or(u32::MAX),
    })
}

#[async_trait]
impl Route for Adb {
    fn keyboard(&self) -> &dyn Keyboard {
        &self.text_input
    }

    fn apps(&self) -> &dyn AppManager {
        &self.packages
    }

    fn monitor(&self) -> &dyn AppMonitor {
        &self.monitor
    }

    async fn identify(&self) -> Result<DeviceFacts> {
        let [serial, model, os_version, kernel_qemu, boot_qemu, sizes] = self
            .shell
            .each([
                "getprop ro.serialno",
                "getprop ro.product.model",
                "getprop ro.build.version.release",
                "getprop ro.kernel.qemu",
                "getprop ro.boot.qemu",
                "wm size",
            ])
            .await?;
        let hardware_id = self.shell.server.identity(&self.shell.serial, &serial);
        let simulated = kernel_qemu == "1" || boot_qemu == "1";
        let identity = Identity {
            hardware_id,
            model,
            os_version,
            size: screen::size_in(&sizes)?,
            simulated,
            has_multi_touch: self.injector.has_multi_touch(),
        };
        Ok(DeviceFacts {
            connection: Some(self.helper.diagnose().detail),
            can_be_wiped: true,
            ..identity.into()
        })
    }

    async fn screenshot(&self) -> Result<Screenshot> {
        self.screen.screenshot().await
    }

    async fn source(&self) -> Result<Source> {
        self.screen.source().await
    }

    async fn input_method(&self) -> Result<InputMethod> {
        let [state, window] = self
            .shell
            .each(["dumpsys input_method", "dumpsys window InputMethod"])
            .await?;
        Ok(screen::input_method_in(&state, &window))
    }

    async fn asker(&self) -> Result<Option<String>> {
        let [activities] = self.shell.each(["dumpsys activity activities"]).await?;
        Ok(screen::asker_in(&activities))
    }

    async fn touch(&self, gesture: &Gesture) -> Result<Performed> {
        self.screen.helper.forget_toast();
        self.touchscreen.play(gesture).await
    }

    async fn press(&self, keys: &[Key]) -> Result<Performed> {
        self.screen.helper.forget_toast();
        if keys != [Key::Wake]
            && let Some(pressed) = self.helper_input.press(keys).await?
        {
            return Ok(pressed);
        }

        let codes = keys::codes(keys)?
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join(" ");
        let line = match keys {
            [Key::Wake] => format!("input keyevent {codes}; wm dismiss-keyguard"),
            [_] => format!("input keyevent {codes}"),
            _ if self.injector.has_chords() => format!("input keycombination {codes}"),
            _ => {
                return Err(DriverError::Unsupported(
                    "plain adb can press a chord only from Android 13 on".to_owned(),
                ));
            }
        };
        self.shell.inject(&line).await?;
        Ok(Performed::default())
    }

    async fn lock(&self) -> Result<Lock> {
        let [policy, power] = self
            .shell
            .each(["dumpsys window policy", "dumpsys power"])
            .await?;
        Ok(screen::lock_in(&policy, &power))
    }

    async fn forget_toast(&self) -> Result<()> {
        self.screen.helper.forget_toast();
        self.helper_input.clear_toast().await
    }

    async fn asks_for_pin(&self) -> Result<bool> {
        let tree = trees::read(&self.screen.source().await?)?.into_tree(|place| place);
        Ok(screen::has_pin_pad(tree.visible().map(|it| it.id.as_str())))
    }

    /// The phone is locked again when the task ends.
    async fn type_pin(&self, pin: &str) -> Result<()> {
        self.undo
            .note("the lock", async {
                Ok(format!("input keyevent {}", keys::SLEEP))
            })
            .await?;
        self.text_input.write_unlogged(pin, false).await
    }

    async fn change(&self, change: &Change) -> Result<()> {
        if *change == Change::AirplaneMode(true) {
            android::check_airplane_mode(&self.shell.serial, self.identify().await?.simulated)?;
        }
        let changes = Changes {
            shell: &self.shell,
            undo: &self.undo,
            clipboard: &self.clipboard,
            api_level: self.injector.api_level,
        };
        changes.make(change).await
    }

    async fn time(&self) -> Result<Option<DateTime<FixedOffset>>> {
        let [now] = self.shell.each(["date +%Y-%m-%dT%T%z"]).await?;
        Ok(time::parse(&now))
    }

    async fn is_on(&self, mode: tapfleet_driver::Mode) -> Result<bool> {
        changes::is_on(&self.shell, mode).await
    }

    async fn begin(&self) -> Result<()> {
        self.keep_awake().await?;
        self.helper.begin().await
    }

    async fn let_go(&self) -> Result<()> {
        self.touchscreen.lift().await
    }

    async fn clean(&self) -> Result<()> {
        self.screen.helper.forget_toast();
        self.undo.take_over().await?;
        // One that the phone refuses must not keep the rest from being put back.
        if let Err(error) = self.clipboard.restore().await {
            tracing::warn!("the clipboard cannot be put back: {error}");
        }
        // The helper first, since it would go on with a gesture.
        self.helper.end().await?;
        self.touchscreen.lift().await?;
        self.undo.run().await?;
        self.text_input.forget_app();
        Ok(())
    }

    async fn wipe(&self, kept: &[String]) -> Result<()> {
        wipe::wipe(&self.shell, &self.packages, kept).await?;
        self.press(&[Key::Home]).await.map(drop)
    }

    fn diagnose(&self) -> Option<Finding> {
        Some(self.helper.diagnose())
    }

    async fn close(&self) {
        self.helper.uninstall().await;
    }
}
