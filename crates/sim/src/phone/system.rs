//! What Android keeps apart from its apps: files, settings and the log.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Weak},
};

use crate::apps::Effect;

pub const STOCK_KEYBOARD: &str = "com.android.inputmethod.latin/.LatinIME";

const MOST_COMMAND_LINES: usize = 2_000;

pub struct System {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Those of `settings`, by their names alone.
    pub settings: BTreeMap<String, String>,
    pub log: Vec<String>,
    /// The newest lines that adbd was asked to run, and that `ps` would have shown.
    pub command_lines: VecDeque<String>,
    /// Alive while an instrumentation holds UiAutomation.
    pub(crate) instrumentation: Weak<()>,
    /// False from when a keyboard is chosen until its service has started.
    pub(crate) is_keyboard_bound: bool,
}

impl Default for System {
    fn default() -> Self {
        let settings = [
            ("default_input_method", STOCK_KEYBOARD),
            ("enabled_input_methods", STOCK_KEYBOARD),
            ("accelerometer_rotation", "0"),
            ("user_rotation", "0"),
        ];
        let settings = settings
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into();
        let (files, log, command_lines) = Default::default();
        let mut system = Self {
            files,
            settings,
            log,
            command_lines,
            instrumentation: Weak::new(),
            is_keyboard_bound: true,
        };
        system.write_log(1, 'I', "SystemServer", "Entered the Android system server!");
        system
    }
}

impl System {
    pub fn write_log(&mut self, process: u32, level: char, tag: &str, text: &str) {
        let time = now("%m-%d %H:%M:%S%.3f");
        self.log.extend(
            text.lines()
                .map(|line| format!("{time} {process:5} {process:5} {level} {tag:8}: {line}")),
        );
    }

    pub(crate) fn note_command(&mut self, line: String) {
        self.command_lines.push_front(line);
        self.command_lines.truncate(MOST_COMMAND_LINES);
    }

    pub(crate) fn is_instrumented(&self) -> bool {
        self.instrumentation.strong_count() > 0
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

/// The phone's clock is hours from the host's, so that a driver which mixes them up fails.
pub fn now(format: &str) -> String {
    (chrono::Utc::now() - chrono::TimeDelta::hours(7))
        .format(format)
        .to_string()
}
