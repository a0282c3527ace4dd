//! An action in a few words, for people and for models.

use std::fmt;

use crate::{Action, Button, quoted, wire_name};

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tap {
                target,
                button: Button::Left,
            } => write!(f, "tap {target}"),
            Self::Tap { target, button } => write!(f, "{}-click {target}", wire_name(button)),
            Self::DoubleTap {
                target,
                times: Some(times @ 3..),
                ..
            } => write!(f, "tap {target} {times} times"),
            Self::DoubleTap { target, .. } => write!(f, "double-tap {target}"),
            Self::LongPress { target, .. } => write!(f, "long-press {target}"),
            Self::Move { target } => write!(f, "move to {target}"),
            Self::Swipe { from, to, .. } => write!(f, "swipe from {from} to {to}"),
            Self::Drag { from, to, .. } => write!(f, "drag {from} to {to}"),
            Self::Pinch { scale, .. } => write!(f, "pinch to {scale} times the size"),
            Self::RotateFingers { degrees, .. } => write!(f, "turn two fingers by {degrees}°"),
            Self::MultiTouch { fingers, .. } => write!(f, "touch with {} fingers", fingers.len()),
            Self::Scroll { direction, .. } => write!(f, "scroll {}", wire_name(direction)),
            Self::ScrollTo {
                target, direction, ..
            } => write!(f, "scroll {} to {target}", wire_name(direction)),
            Self::InputText {
                text,
                target: Some(target),
                ..
            } => write!(f, "type {} into {target}", quoted(text)),
            Self::InputText { text, .. } => write!(f, "type {}", quoted(text)),
            Self::Set { target, value } => write!(f, "set {target} to {}", quoted(value)),
            Self::Upload { file, .. } => write!(f, "upload {}", quoted(file)),
            Self::Keep { file, .. } => write!(f, "keep {}", quoted(file)),
            Self::PressKey {
                keys,
                times: Some(times @ 2..),
            } => write!(f, "press {} {times} times", keys.join("+")),
            Self::PressKey { keys, .. } => write!(f, "press {}", keys.join("+")),
            Self::LaunchApp { app, .. } => write!(f, "launch {app}"),
            Self::EvictApp { app } => write!(f, "evict {app}"),
            Self::TerminateApp { app, .. } => write!(f, "end {app}"),
            Self::InstallApp { app, .. } => write!(f, "install {app}"),
            Self::UninstallApp { app } => write!(f, "uninstall {app}"),
            Self::ClearApp { app } => write!(f, "clear the data of {app}"),
            Self::OpenUrl { url, .. } => write!(f, "open {url}"),
            Self::ClearKeychain {} => f.write_str("clear the keychain"),
            Self::HideKeyboard {} => f.write_str("hide the keyboard"),
            Self::OpenNotifications {} => f.write_str("open the notifications"),
            Self::SetOrientation { orientation } => write!(f, "turn to {}", wire_name(orientation)),
            Self::SetClipboard { text } => write!(f, "put {} on the clipboard", quoted(text)),
            Self::SetLocation { location } => write!(f, "set the location to {location}"),
            Self::SetDarkMode { enabled } => write!(f, "turn dark mode {}", on_or_off(*enabled)),
            Self::SetAirplaneMode { enabled } => {
                write!(f, "turn airplane mode {}", on_or_off(*enabled))
            }
            Self::SetPermission {
                app,
                permission,
                granted,
            } => {
                write!(
                    f,
                    "turn the permission {permission} {} for {app}",
                    on_or_off(*granted)
                )
            }
            Self::PushFile { file } => write!(f, "put {} on the phone", quoted(file)),
            Self::Wait { duration_ms } => write!(f, "wait {duration_ms} ms"),
            Self::WaitFor {
                target,
                visible: true,
                ..
            } => write!(f, "wait for {target}"),
            Self::WaitFor { target, .. } => write!(f, "wait until {target} is gone"),
            Self::Assert {
                target,
                visible: true,
                ..
            } => write!(f, "check that {target} shows"),
            Self::Assert { target, .. } => write!(f, "check that {target} does not show"),
            Self::Read { target, into, .. } => write!(f, "read {target} into {into}"),
            Self::Repeat {
                until: Some(until), ..
            } => write!(f, "repeat until {until} shows"),
            Self::Repeat { .. } => f.write_str("repeat"),
            Self::Compare { comparison } => write!(f, "check that {comparison}"),
            Self::AssertThat { claim } => write!(f, "have a model check {}", quoted(claim)),
            Self::AssertScreenshot { file, name, .. } => {
                let picture = file.as_deref().or(name.as_deref()).unwrap_or_default();
                write!(f, "compare the screen with {}", quoted(picture))
            }
            Self::Screenshot { name, .. } => write!(f, "take the screenshot {}", quoted(name)),
            Self::If {
                target,
                visible,
                platform,
                comparison,
                ..
            } => {
                let shows = if *visible { "shows" } else { "does not show" };
                let parts = [
                    platform.map(|platform| format!("the platform is {}", wire_name(&platform))),
                    comparison.as_ref().map(ToString::to_string),
                    target.as_ref().map(|target| format!("{target} {shows}")),
                ];
                let parts: Vec<String> = parts.into_iter().flatten().collect();
                write!(f, "see whether {}", parts.join(" and "))
            }
            Self::Retry { .. } => f.write_str("retry"),
            Self::ForEach { .. } => f.write_str("go through a list"),
            Self::RunFlow { file, .. } => {
                write!(f, "run {}", file.as_deref().unwrap_or("a sub-flow"))
            }
            Self::Goal { goal, .. } => write!(f, "begin the goal {}", quoted(goal)),
            Self::Remember { note } => write!(f, "remember {}", quoted(note)),
            Self::AskHuman { question, .. } => write!(f, "ask {}", quoted(question)),
            Self::Done { success: true, .. } => f.write_str("finish"),
            Self::Done { .. } => f.write_str("give up"),
        }
    }
}

fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}
