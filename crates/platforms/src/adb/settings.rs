//! The settings that input changes. Each old value waits in a file on the phone, so that it outlives a killed worker.

use std::sync::atomic::{AtomicBool, Ordering};

use super::shell::{SCRATCH, Shell};
use crate::{Result, android::quoted};

/// ADBKeyBoard's input method.
pub const APP_METHOD: &str = "com.android.adbkeyboard/.AdbIME";

const KEYBOARD: &str = "default_input_method";
const ENABLED_KEYBOARDS: &str = "enabled_input_methods";
const ROTATION: [&str; 2] = ["accelerometer_rotation", "user_rotation"];
const ALL: [&str; 4] = [KEYBOARD, ENABLED_KEYBOARDS, ROTATION[0], ROTATION[1]];

pub struct SavedSettings {
    shell: Shell,
    /// Starts true, since a killed worker may have left anything.
    has_changed: AtomicBool,
}

impl SavedSettings {
    pub fn new(shell: &Shell) -> Self {
        Self {
            shell: shell.clone(),
            has_changed: AtomicBool::new(true),
        }
    }

    /// The commands to run before the keyboard is changed.
    pub fn saving_keyboard(&self) -> String {
        self.saving("secure", [KEYBOARD, ENABLED_KEYBOARDS])
    }

    /// The commands to run before the rotation is changed.
    pub fn saving_rotation(&self) -> String {
        self.saving("system", ROTATION)
    }

    pub async fn restore_rotation(&self) -> Result<()> {
        self.restore(ROTATION).await
    }

    /// Costs nothing if nothing has been saved since the last time.
    pub async fn restore_all(&self) -> Result<()> {
        if self.has_changed.load(Ordering::Relaxed) {
            self.restore(ALL).await?;
            self.has_changed.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    fn saving(&self, table: &str, names: [&str; 2]) -> String {
        self.has_changed.store(true, Ordering::Relaxed);
        names
            .map(|name| format!("settings get {table} {name} > {SCRATCH}-{name}"))
            .join("; ")
    }

    async fn restore<const N: usize>(&self, names: [&str; N]) -> Result<()> {
        let reads = names.map(|name| format!("cat {SCRATCH}-{name}"));
        let saved = self
            .shell
            .each(reads.each_ref().map(String::as_str))
            .await?;

        let mut line = String::new();
        for (name, value) in names.into_iter().zip(saved) {
            if !value.is_empty() {
                line += &format!("{}; rm -f {SCRATCH}-{name}; ", restoring(name, &value));
            }
        }
        line += &format!("rm -f {SCRATCH}-monkey");
        self.shell.run(&line).await?;
        Ok(())
    }
}

/// The command that gives a setting its old value.
fn restoring(name: &str, value: &str) -> String {
    match name {
        _ if value == "null" => "true".to_owned(),
        KEYBOARD => format!("ime set {}", quoted(value)),
        ENABLED_KEYBOARDS if value.contains(APP_METHOD) => "true".to_owned(),
        ENABLED_KEYBOARDS => format!("ime disable {APP_METHOD}"),
        _ => format!("settings put system {name} {}", quoted(value)),
    }
}
