//! Types with `input text`, or where that cannot or should not, through the ADBKeyBoard app or the helper.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use tapfleet_driver::{DriverError, Finding, Level, Subject};
use tapfleet_screen::Node;

use super::{
    apps::has_package,
    gestures::Injector,
    helper::{Helper, input::HelperInput},
    screen::Screen,
    shell::Shell,
    undo::Undo,
};
use crate::{
    Result,
    android::{keys, quoted},
    phone::{Field, Keyboard, trees},
};

pub const APP: &str = "com.android.adbkeyboard";
const APP_METHOD: &str = "com.android.adbkeyboard/.AdbIME";
const NO_APP: &str = "text that is not ASCII needs the ADBKeyBoard app if it is a secret, if the screen lists no field, or if the helper is not in use: get its APK from github.com/senzhk/ADBKeyBoard, \
    and install it with `adb install`, or name it in the worker's setting keyboard_apk";
/// Longer text goes through the app if it is there, which is quicker and cannot drop a key.
const MOST_TYPED_CHARS: usize = 50;
const CHARS_A_COMMAND: usize = 500;
/// How many characters to delete from a field that does not show what it holds.
const UNKNOWN_LENGTH: usize = 64;

pub struct TextInput {
    pub shell: Shell,
    pub injector: Injector,
    pub undo: Arc<Undo>,
    pub screen: Arc<Screen>,
    pub helper: Arc<Helper>,
    pub input: Arc<HelperInput>,
    pub is_app_on: AtomicBool,
}

#[async_trait]
impl Keyboard for TextInput {
    async fn focused(&self) -> Result<Option<Field>> {
        let parsed = trees::read(&self.screen.source().await?)?;
        let (mut pending, mut fields): (Vec<&Node>, _) = (parsed.roots.iter().collect(), 0);
        while let Some(Node { element, children }) = pending.pop() {
            fields += u32::from(element.editable);
            if element.editable && element.focused {
                // Its bounds move when the keyboard opens, and many fields have no id.
                let handle = if element.id.is_empty() {
                    fields.to_string()
                } else {
                    element.id.clone()
                };
                return Ok(Some(Field {
                    handle,
                    text: element.value.clone(),
                    is_password: element.password,
                }));
            }
            pending.extend(children.iter().rev());
        }
        Ok(None)
    }

    async fn write(&self, text: &str, field: Option<&Field>) -> Result<()> {
        let chosen = self
            .choose_keyboard(text, text.len() > MOST_TYPED_CHARS)
            .await;
        if let (Err(DriverError::Unsupported(_)), Some(field)) = (&chosen, field)
            && self
                .input
                .set_text(&format!("{}{text}", field.text))
                .await?
        {
            return Ok(());
        }

        let has_app = chosen?;
        for part in text
            .chars()
            .collect::<Vec<_>>()
            .chunks(CHARS_A_COMMAND)
            .map(String::from_iter)
        {
            self.shell.inject(&typing(&part, has_app)).await?;
        }
        Ok(())
    }

    /// Never through the helper.
    async fn write_secret(&self, text: &str, _: Option<&Field>) -> Result<()> {
        let has_app = self.choose_keyboard(text, true).await?;
        self.write_unlogged(text, has_app).await
    }

    async fn erase(&self, field: Option<&Field>) -> Result<()> {
        if self.is_app_on.load(Ordering::Relaxed) {
            return self.shell.inject("am broadcast -a ADB_CLEAR_TEXT").await;
        }
        if self.injector.has_chords() {
            let (control, a, backspace) = (keys::CONTROL, keys::A, keys::BACKSPACE);
            return self
                .shell
                .inject(&format!(
                    "input keycombination {control} {a}; input keyevent {backspace}"
                ))
                .await;
        }
        // The caret may be anywhere, so it deletes both ways.
        let length = field
            .filter(|field| !field.is_password)
            .map_or(UNKNOWN_LENGTH, |field| field.text.chars().count());
        for count in (0..length)
            .step_by(CHARS_A_COMMAND)
            .map(|done| (length - done).min(CHARS_A_COMMAND))
        {
            self.shell
                .inject(&format!(
                    "input keyevent{}",
                    format!(" {} {}", keys::BACKSPACE, keys::DELETE).repeat(count)
                ))
                .await?;
        }
        Ok(())
    }

    async fn diagnose(&self) -> Finding {
        match has_package(&self.shell, APP).await {
            Ok(false) if self.helper.is_expected() => Finding::new(
                Subject::Keyboard,
                Level::Warning,
                "a secret that is not ASCII needs the ADBKeyBoard app; the helper types all other text",
            ),
            Ok(false) => Finding::new(Subject::Keyboard, Level::Warning, NO_APP),
            found => Finding::of(Subject::Keyboard, found.map(|_| "ADBKeyBoard is installed")),
        }
    }
}

/// The commands that type a text, each with its semicolon.
fn typing(text: &str, has_app: bool) -> String {
    if has_app {
        // Without its package, any app could listen for the broadcast.
        return format!(
            "am broadcast -a ADB_INPUT_B64 -p {APP} --es msg {}; ",
            quoted(&STANDARD.encode(text))
        );
    }
    // `input` turns %s into a space, and has no escape for it.
    text.replace("%s", "%\ns")
        .lines()
        .map(|run| format!("input text {}; ", quoted(run)))
        .collect()
}

impl TextInput {
    /// adbd logs the line that it is asked to run, and `ps` shows each command's. So the commands go to a shell's
    /// standard input, and each has one character.
    pub async fn write_unlogged(&self, text: &str, has_app: bool) -> Result<()> {
        let commands: String = text
            .chars()
            .map(|character| typing(&character.to_string(), has_app))
            .collect();
        let script = format!("{commands}\n");
        let output = self.shell.feed("sh", script.as_bytes()).await?;
        output.check_injected()
    }

    /// The phone's own keyboard has been restored.
    pub fn forget_app(&self) {
        self.is_app_on.store(false, Ordering::Relaxed);
    }

    /// Says whether the text goes through the app.
    async fn choose_keyboard(&self, text: &str, prefers_app: bool) -> Result<bool> {
        let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        let is_on = self.is_app_on.load(Ordering::Relaxed);
        let has_app = is_on || ((prefers_app || !is_plain) && self.switch_to_app().await?);
        if has_app || is_plain {
            Ok(has_app)
        } else {
            Err(DriverError::Unsupported(NO_APP.to_owned()))
        }
    }

    /// Says whether the phone has it. It stays on until the task ends.
    async fn switch_to_app(&self) -> Result<bool> {
        if !has_package(&self.shell, APP).await? {
            return Ok(false);
        }
        self.is_app_on.store(true, Ordering::Relaxed);
        let restoring = async {
            let reads = [
                "settings get secure default_input_method",
                "settings get secure enabled_input_methods",
            ];
            let [own, enabled] = self.shell.each(reads).await?;
            let disabling = if enabled.contains(APP_METHOD) {
                String::new()
            } else {
                format!("; ime disable {APP_METHOD}")
            };
            Ok(format!("ime set {}{disabling}", quoted(&own)))
        };
        self.undo.note("the keyboard", restoring).await?;
        self.shell
            .run(&format!("ime enable {APP_METHOD}; ime set {APP_METHOD}"))
            .await?;

        // What is sent before its service has started is lost. If the phone never says so, reading back will tell.
        for _ in 0..30 {
            let [state] = self.shell.each(["dumpsys input_method"]).await?;
            if state.contains(&format!("mCurId={APP_METHOD}"))
                && state.contains("mBoundToMethod=true")
            {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(true)
    }
}
