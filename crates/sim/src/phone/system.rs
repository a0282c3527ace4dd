//! What a phone keeps apart from its apps: files, settings, the clipboard and the log.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::{Arc, Weak},
};

use chrono::{FixedOffset, TimeDelta, Utc};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::apps::Effect;

pub const STOCK_KEYBOARD: &str = "com.android.inputmethod.latin/.LatinIME";

/// The phone's clock is hours from the host's, so that a driver which mixes them up fails.
pub const TIME_ZONE: &str = "America/Phoenix";
/// That zone has no summer time.
const UTC_OFFSET: FixedOffset = FixedOffset::west_opt(7 * 3_600).unwrap();
const MOST_COMMAND_LINES: usize = 2_000;

pub struct System {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Those of `settings`, by their names alone.
    pub settings: BTreeMap<String, String>,
    /// Those that `setprop` has set.
    pub properties: BTreeMap<String, String>,
    pub clipboard: String,
    /// Whether Android would show its text in a corner. That is not drawn.
    pub previews_clipboard: bool,
    /// The latitude and the longitude that a tool has put in place of the true ones.
    pub mock_location: Option<(f64, f64)>,
    /// The runtime permissions that the shop has been granted. No other app asks for any.
    pub granted: BTreeSet<String>,
    /// The files that the media store lists.
    pub scanned: BTreeSet<String>,
    pub log: Vec<String>,
    /// How far the clock has been set ahead.
    pub(crate) clock_shift: TimeDelta,
    pub(crate) utc_offset: FixedOffset,
    pub(crate) helper: Option<Helper>,
    /// The last ten input events, with their kinds.
    pub(crate) recent_input: VecDeque<(&'static str, Instant)>,
    /// The newest lines that adbd was asked to run, and that `ps` would have shown.
    pub command_lines: VecDeque<String>,
    /// Alive while an instrumentation holds UiAutomation.
    pub(crate) instrumentation: Weak<()>,
    /// False from when a keyboard is chosen until its service has started.
    pub(crate) is_keyboard_bound: bool,
}

/// A run of openatx's server.
pub(crate) struct Helper {
    pub port: String,
    pub name: String,
    pub ended: CancellationToken,
    pub last_toast: Option<&'static str>,
}

impl Default for System {
    fn default() -> Self {
        let settings = [
            ("default_input_method", STOCK_KEYBOARD),
            ("enabled_input_methods", STOCK_KEYBOARD),
            ("accelerometer_rotation", "0"),
            ("user_rotation", "0"),
            ("airplane_mode_on", "0"),
            ("ui_night_mode", "no"),
        ];
        let settings = settings
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into();
        let (files, log, command_lines) = Default::default();
        let mut system = Self {
            files,
            settings,
            properties: BTreeMap::new(),
            clipboard: String::new(),
            previews_clipboard: false,
            mock_location: None,
            granted: BTreeSet::new(),
            scanned: BTreeSet::new(),
            log,
            clock_shift: TimeDelta::zero(),
            utc_offset: UTC_OFFSET,
            helper: None,
            recent_input: VecDeque::new(),
            command_lines,
            instrumentation: Weak::new(),
            is_keyboard_bound: true,
        };
        system.write_log(1, 'I', "SystemServer", "Entered the Android system server!");
        system
    }
}

impl System {
    pub(crate) fn now(&self, format: &str) -> String {
        let now = (Utc::now() + self.clock_shift).with_timezone(&self.utc_offset);
        now.format(format).to_string()
    }

    pub fn write_log(&mut self, process: u32, level: char, tag: &str, text: &str) {
        if self
            .properties
            .get(&format!("log.tag.{tag}"))
            .is_some_and(|least| least == "S")
        {
            return;
        }
        let time = self.now("%m-%d %H:%M:%S%.3f");
        self.log.extend(
            text.lines()
                .map(|line| format!("{time} {process:5} {process:5} {level} {tag:8}: {line}")),
        );
    }

    pub fn setting(&self, name: &str) -> &str {
        self.settings.get(name).map_or("null", String::as_str)
    }

    pub(crate) fn put(&mut self, name: &str, value: &str) {
        self.settings.insert(name.to_owned(), value.to_owned());
    }

    pub fn is_helper_running(&self) -> bool {
        self.helper
            .as_ref()
            .is_some_and(|helper| !helper.ended.is_cancelled())
    }

    pub fn kill_helper(&mut self) {
        if let Some(helper) = self.helper.take() {
            helper.ended.cancel();
        }
    }

    pub(crate) fn note_input(&mut self, kind: &'static str) {
        self.recent_input.push_front((kind, Instant::now()));
        self.recent_input.truncate(10);
    }

    pub(crate) fn note_command(&mut self, line: String) {
        self.command_lines.push_front(line);
        self.command_lines.truncate(MOST_COMMAND_LINES);
    }

    pub(crate) fn is_instrumented(&self) -> bool {
        self.instrumentation.strong_count() > 0 || self.is_helper_running()
    }

    pub(crate) fn instrument(&mut self) -> Arc<()> {
        let held = Arc::new(());
        self.instrumentation = Arc::downgrade(&held);
        held
    }

    pub(crate) fn log_effect(&mut self, effect: Effect, app: &str, pid: u32) {
        match effect {
            Effect::Throw => {
                let trace = format!(
                    "\tat {app}.MainActivity.onClick(MainActivity.kt:42)\n\tat android.os.Looper.loop(Looper.java:317)"
                );
                let heading = format!("FATAL EXCEPTION: main\nProcess: {app}, PID: {pid}");
                self.write_log(
                    pid,
                    'E',
                    "AndroidRuntime",
                    &format!("{heading}\njava.lang.IllegalStateException: asked to\n{trace}"),
                );
            }
            Effect::Segfault => {
                let signal = "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0";
                self.write_log(
                    pid,
                    'F',
                    "libc",
                    &format!("Fatal {signal} in tid {pid} (main), pid {pid} (tapfleet.crashe)"),
                );
                let trace = "backtrace:\n      #00 pc 000000000000002a  /data/app/lib/libcrasher.so (crash+8)";
                self.write_log(
                    90,
                    'F',
                    "DEBUG",
                    &format!(
                        "pid: {pid}, tid: {pid}, name: main  >>> {app} <<<\n{signal}\n{trace}"
                    ),
                );
            }
            Effect::Hang => {
                let text = format!(
                    "ANR in {app} ({app}/.MainActivity)\nPID: {pid}\nReason: Input dispatching timed out"
                );
                self.write_log(1, 'E', "ActivityManager", &text);
            }
            _ => {}
        }
    }
}
