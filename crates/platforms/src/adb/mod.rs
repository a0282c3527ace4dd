//! An Android phone over adb alone: nothing has to be installed on it.

mod apps;
mod gestures;
mod keyboard;
mod monitor;
mod screen;
mod server;
mod settings;
mod shell;
mod touch;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
pub use server::{AdbServer, block};
pub use shell::own_serial;
use tapfleet_driver::{DriverError, Performed};
use tapfleet_protocol::{Gesture, Key, Size, worker::DeviceFacts};
use tokio::time::{Instant, timeout};

use self::{
    apps::Packages, gestures::Injector, keyboard::TextInput, monitor::AdbMonitor, screen::Screen,
    settings::SavedSettings, shell::Shell, touch::Touchscreen,
};
use crate::{
    Result,
    android::{Identity, keys},
    phone::{AppManager, AppMonitor, InputMethod, Keyboard, Lock, Route},
};

pub struct Adb {
    shell: Shell,
    injector: Injector,
    settings: Arc<SavedSettings>,
    screen: Arc<Screen>,
    touchscreen: Touchscreen,
    text_input: TextInput,
    packages: Packages,
    monitor: AdbMonitor,
}

impl Adb {
    pub async fn open(server: &AdbServer, serial: &str) -> Result<Self> {
        let shell = Shell::new(server, serial);
        let silent = |_| DriverError::Lost("the phone does not answer: restart it".to_owned());
        let measured = timeout(Duration::from_secs(30), measure(&shell)).await;
        let injector = measured.map_err(silent)??;

        let settings = Arc::new(SavedSettings::new(&shell));
        let screen = Arc::new(Screen::new(&shell));
        Ok(Self {
            touchscreen: Touchscreen::new(&shell, injector, settings.clone()),
            text_input: TextInput::new(&shell, injector, settings.clone(), screen.clone()),
            packages: Packages::new(&shell),
            monitor: AdbMonitor::new(&shell, injector.api_level),
            shell,
            injector,
            settings,
            screen,
        })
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
        Ok(Identity {
            hardware_id,
            model,
            os_version,
            size: screen::size_in(&sizes)?,
            simulated,
        }
        .into())
    }

    async fn screenshot(&self) -> Result<(Option<Vec<u8>>, Size)> {
        self.screen.screencap().await
    }

    async fn source(&self) -> Result<String> {
        self.screen.dump().await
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
        self.touchscreen.play(gesture).await?;
        Ok(Performed::default())
    }

    async fn press(&self, keys: &[Key]) -> Result<Performed> {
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
                    "adb can press a chord only from Android 13 on".to_owned(),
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

    async fn clean(&self) -> Result<()> {
        self.touchscreen.lift().await?;
        self.settings.restore_all().await?;
        self.text_input.forget_app();
        Ok(())
    }
}
