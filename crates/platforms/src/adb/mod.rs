//! An Android phone over adb alone: nothing has to be installed on it.

mod apps;
mod discovery;
mod gestures;
mod keyboard;
mod screen;
mod server;
mod shell;
mod witness;

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
pub use discovery::Found;
pub use server::AdbServer;
use tapfleet_driver::{DriverError, Performed};
use tapfleet_protocol::{Gesture, Key, Size, worker::DeviceFacts};
use tokio::time::Instant;

use self::{
    gestures::{Injector, Playing},
    shell::{Output, Shell},
};
use crate::{
    Result,
    android::{Identity, keys, quoted},
    phone::{InputMethod, Lock, Route},
};

const SCRATCH: &str = "/data/local/tmp/tapfleet";
/// What input changes. Each old value waits in a file on the phone, so that it outlives a worker that is killed.
const SETTINGS: [&str; 4] = [KEYBOARD, ENABLED_KEYBOARDS, ROTATION[0], ROTATION[1]];
const KEYBOARD: &str = "default_input_method";
const ENABLED_KEYBOARDS: &str = "enabled_input_methods";
const ROTATION: [&str; 2] = ["accelerometer_rotation", "user_rotation"];

pub struct Adb {
    shell: Shell,
    injector: Injector,
    /// Both start true, since a killed worker may have left anything.
    is_finger_down: AtomicBool,
    has_changed_settings: AtomicBool,
    has_keyboard_app_on: AtomicBool,
    has_several_displays: AtomicBool,
    /// A second dump would be killed.
    dumping: tokio::sync::Mutex<()>,
    log_mark: Mutex<String>,
}

impl Adb {
    pub async fn open(server: &AdbServer, serial: &str) -> Result<Self> {
        let shell = Shell {
            server: server.clone(),
            serial: serial.to_owned(),
        };
        let silent = |_| DriverError::Lost("the phone does not answer: restart it".to_owned());
        let injector = tokio::time::timeout(Duration::from_secs(30), measure(&shell))
            .await
            .map_err(silent)??;
        let (has_keyboard_app_on, has_several_displays, dumping, log_mark) = Default::default();
        let (is_finger_down, has_changed_settings) = (true.into(), true.into());
        Ok(Self {
            shell,
            injector,
            is_finger_down,
            has_changed_settings,
            has_keyboard_app_on,
            has_several_displays,
            dumping,
            log_mark,
        })
    }

    async fn inject(&self, line: &str) -> Result<()> {
        check_injected(&self.shell.run(line).await?)
    }

    /// `monkey` unlocks the rotation when it ends, so that is put back.
    async fn play_script(&self, script: &str) -> Result<()> {
        let keep = ROTATION.map(|name| self.keeping("system", name)).join("; ");
        self.shell
            .feed(
                &format!("{keep}; cat > {SCRATCH}-monkey"),
                script.as_bytes(),
            )
            .await?;
        let played = self.inject(&format!("monkey -f {SCRATCH}-monkey 1")).await;
        self.restore(ROTATION).await.and(played)
    }

    /// The command that keeps a setting's value for [`Adb::restore`].
    fn keeping(&self, table: &str, name: &str) -> String {
        self.has_changed_settings.store(true, Ordering::Relaxed);
        format!("settings get {table} {name} > {SCRATCH}-{name}")
    }

    async fn restore<const N: usize>(&self, names: [&str; N]) -> Result<()> {
        let kept = self
            .shell
            .each(
                names
                    .map(|name| format!("cat {SCRATCH}-{name}"))
                    .each_ref()
                    .map(String::as_str),
            )
            .await?;
        let restoring = names
            .into_iter()
            .zip(kept)
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| {
                let set = match name {
                    _ if value == "null" => "true".to_owned(),
                    KEYBOARD => format!("ime set {}", quoted(&value)),
                    ENABLED_KEYBOARDS if value.contains(keyboard::METHOD) => "true".to_owned(),
                    ENABLED_KEYBOARDS => format!("ime disable {}", keyboard::METHOD),
                    _ => format!("settings put system {name} {}", quoted(&value)),
                };
                format!("{set}; rm -f {SCRATCH}-{name}; ")
            });
        self.shell
            .run(&format!(
                "{}rm -f {SCRATCH}-monkey",
                restoring.collect::<String>()
            ))
            .await
            .map(drop)
    }
}

/// `input` commands complain on either stream and with any exit code.
fn check_injected(output: &Output) -> Result<()> {
    let said = output.text();
    if said.contains("INJECT_EVENTS") {
        let remedy = "the phone refuses input from adb: turn on \"USB debugging (Security settings)\" in its developer options";
        return Err(DriverError::Failed(remedy.to_owned()));
    }
    let has_failed = output.code != 0
        || ["Unknown command", "Exception", "aborted"]
            .iter()
            .any(|word| said.contains(word));
    if has_failed {
        Err(output.failure())
    } else {
        Ok(())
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
        self.screencap().await
    }

    async fn source(&self) -> Result<String> {
        self.dump().await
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
        self.is_finger_down.store(true, Ordering::Relaxed);
        match self.injector.playing(gesture) {
            Playing::Commands(line) => self.inject(&line).await?,
            Playing::Script(script) => self.play_script(&script).await?,
        }
        self.is_finger_down.store(false, Ordering::Relaxed);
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
        self.inject(&line).await.map(|()| Performed::default())
    }

    async fn lock(&self) -> Result<Lock> {
        let [policy, power] = self
            .shell
            .each(["dumpsys window policy", "dumpsys power"])
            .await?;
        Ok(screen::lock_in(&policy, &power))
    }

    async fn clean(&self) -> Result<()> {
        if self.is_finger_down.load(Ordering::Relaxed) {
            match self.injector.lifting() {
                Playing::Commands(line) => drop(self.shell.run(&line).await?),
                Playing::Script(script) => self
                    .restore(SETTINGS)
                    .await
                    .and(self.play_script(&script).await)?,
            }
            self.is_finger_down.store(false, Ordering::Relaxed);
        }
        if self.has_changed_settings.load(Ordering::Relaxed) {
            self.restore(SETTINGS).await?;
            self.has_keyboard_app_on.store(false, Ordering::Relaxed);
            self.has_changed_settings.store(false, Ordering::Relaxed);
        }
        Ok(())
    }
}
