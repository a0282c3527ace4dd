//! The phone's programs, with their real output and their real exit codes.

use std::time::Duration;

use super::{
    hierarchy::{self, Flavour, HOME_SCREEN},
    input, packages,
    process::Process,
};
use crate::{
    Fault, Lock, Phone, Record, paint,
    phone::{Overlay, system},
};

const MAIN_DISPLAY: &str = "4619827259835644672";

pub async fn run(process: &mut Process, words: &[&str]) -> u8 {
    let shared = process.phone.clone();
    let output = match words.strip_prefix(&["exec"]).unwrap_or(words) {
        ["[", "-e", path, "]"] => return u8::from(!shared.lock().system.files.contains_key(*path)),
        ["input", rest @ ..] => return input::run(process, rest).await,
        ["monkey", rest @ ..] => return input::monkey(process, rest).await,
        ["am", "broadcast", rest @ ..] => input::broadcast(&mut shared.lock(), rest),
        ["am", rest @ ..] => return packages::activity_manager(process, rest).await,
        ["pm", rest @ ..] | ["cmd", "package", rest @ ..] => {
            return packages::package_manager(process, rest).await;
        }
        ["screencap", rest @ ..] => return screencap(process, rest).await,
        ["uiautomator", "dump", path] => return dump(process, path),
        ["logcat", rest @ ..] => return logcat(process, rest).await,
        ["cat", paths @ ..] => return cat(process, paths).await,
        ["sleep", seconds] => {
            process.pass(seconds.parse().unwrap_or(0.0) * 1_000.0).await;
            None
        }
        ["pidof", app] => {
            return shared
                .lock()
                .process(app)
                .map_or(1, |pid| process.print(pid.to_string()));
        }
        ["dumpsys", rest @ ..] => Some(dumpsys(&mut shared.lock(), rest)),
        [name, rest @ ..] => match simple(&mut shared.lock(), name, rest) {
            Ok(output) => output,
            Err(complaint) => return process.fail(127, complaint),
        },
        [] => None,
    };
    output.map_or(0, |output| process.print(output))
}

fn simple(phone: &mut Phone, name: &str, arguments: &[&str]) -> Result<Option<String>, String> {
    match (name, arguments) {
        ("echo", words) => return Ok(Some(words.join(" "))),
        ("date", [format]) if format.starts_with('+') && !format.contains("%N") => {
            return Ok(Some(system::now(&format[1..])));
        }
        ("getprop", [name]) => return Ok(Some(property(phone, name))),
        ("wm", ["size"]) => {
            let line =
                |kind: &str, (width, height): (u32, u32)| format!("{kind} size: {width}x{height}");
            let overridden = phone
                .spec
                .override_size
                .map(|size| format!("\n{}", line("Override", size)));
            return Ok(Some(
                line("Physical", phone.spec.pixels) + &overridden.unwrap_or_default(),
            ));
        }
        // A screen that no key could wake stays off.
        ("wm", ["dismiss-keyguard"]) if phone.pending(Fault::NoInjection) > 0 => {}
        ("wm", ["dismiss-keyguard"]) => phone.unlock(),
        ("settings", ["get", _, name]) => {
            return Ok(Some(
                phone
                    .system
                    .settings
                    .get(*name)
                    .cloned()
                    .unwrap_or("null".into()),
            ));
        }
        ("settings", ["put", _, name, value]) => drop(
            phone
                .system
                .settings
                .insert((*name).to_owned(), (*value).to_owned()),
        ),
        ("ime", [verb, id]) => return Ok(Some(input::choose_keyboard(phone, verb, id))),
        ("rm", paths) => phone.system.files.retain(|file, _| {
            !paths
                .iter()
                .any(|path| std::path::Path::new(file).starts_with(path))
        }),
        ("settings" | "appops" | "mkdir" | "ps" | "cmd" | "true" | "export", _) => {}
        _ => {
            phone.receive(Record::Executed([&[name], arguments].concat().join(" ")));
            return Err(format!("/system/bin/sh: {name}: inaccessible or not found"));
        }
    }
    Ok(None)
}

pub fn property(phone: &Phone, name: &str) -> String {
    match name {
        "ro.serialno" => phone.spec.serial.clone(),
        "ro.product.model" => "Simulated Android".to_owned(),
        "ro.build.version.sdk" => phone.spec.api_level.to_string(),
        "ro.build.version.release" => phone
            .spec
            .api_level
            .saturating_sub(if phone.spec.api_level < 32 { 19 } else { 20 })
            .to_string(),
        "ro.kernel.qemu" | "sys.boot_completed" => "1".to_owned(),
        _ => String::new(),
    }
}

fn dumpsys(phone: &mut Phone, arguments: &[&str]) -> String {
    let app = phone.front_id().unwrap_or(HOME_SCREEN);
    let title = if phone.is_not_responding() {
        format!("Application Not Responding: {app}")
    } else {
        format!("{app}/{app}.MainActivity")
    };
    let focus = format!(
        "  mCurrentFocus=Window{{5f1c u0 {title}}}\n  mFocusedApp=ActivityRecord{{9d2e u0 {app}/.MainActivity t9}}"
    );
    let (showing, secure) = (phone.lock != Lock::Open, phone.lock == Lock::Pin);
    let policy = format!(
        "    mDreamingLockscreen={showing}\n    KeyguardServiceDelegate\n      showing={showing}\n      secure={secure}"
    );
    match arguments {
        ["window"] => format!("{policy}\n{focus}"),
        ["window", "policy"] => policy,
        ["window", "displays"] if phone.spec.api_level >= 29 => focus,
        ["window", "windows"] if phone.spec.api_level < 29 => focus,
        ["power"] => format!(
            "  mWakefulness={}",
            if phone.lock == Lock::Swipe {
                "Asleep"
            } else {
                "Awake"
            }
        ),
        ["package", app] => packages::resolver_table(phone, app),
        ["window", "InputMethod"] => input::keyboard_window(phone),
        ["activity", "activities"] if phone.overlay == Some(Overlay::Permission) => format!(
            "    * Hist  #1: ActivityRecord{{4b1a u0 com.android.permissioncontroller/.permission.ui.GrantPermissionsActivity t9}}\n      \
             launchedFromUid=10100 launchedFromPackage={app} userId=0"
        ),
        ["input_method"] => input::keyboard_state(phone),
        ["display"] => format!(
            "  mViewports=[DisplayViewport{{type=INTERNAL, valid=true, isActive=false, displayId=3, uniqueId='local:77'}}, \
             DisplayViewport{{type=INTERNAL, valid=true, isActive=true, displayId=0, uniqueId='local:{MAIN_DISPLAY}'}}]"
        ),
        ["activity", "processes"] => {
            let running = phone
                .spec
                .apps()
                .filter_map(|(_, id)| Some((id, phone.process(id)?)));
            running
                .map(|(id, pid)| {
                    format!("  *APP* UID 10100 ProcessRecord{{7a {pid}:{id}/u0a100}}\n")
                })
                .collect()
        }
        _ => String::new(),
    }
}

async fn screencap(process: &mut Process, arguments: &[&str]) -> u8 {
    let shared = process.phone.clone();
    shared.hang_on(Fault::HungCapture).await;
    let mut phone = shared.lock();
    if phone.take_fault(Fault::RefusedCapture) {
        return process.fail(1, "Capturing failed.");
    }
    if phone.pending(Fault::Foldable) > 0 && !arguments.ends_with(&["-d", MAIN_DISPLAY]) {
        process
            .print("[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first.");
        process.stdout.extend(paint::png(None, (90, 200)));
    } else {
        process.stdout.extend(phone.screenshot());
    }
    0
}

fn dump(process: &mut Process, path: &str) -> u8 {
    let shared = process.phone.clone();
    let mut phone = shared.lock();
    if phone.system.is_instrumented() {
        return process.fail(137, "Killed");
    }
    if phone.lock == Lock::Swipe {
        return process.fail(
            0,
            "ERROR: null root node returned by UiTestAutomationBridge.",
        );
    }
    if phone.take_fault(Fault::NeverIdle) {
        return process.fail(0, "ERROR: could not get idle state.");
    }
    let xml = hierarchy::xml(&mut phone, Flavour::Dump);
    phone.system.files.insert(path.to_owned(), xml.into());
    process.print(format!("UI hierchary dumped to: {path}"))
}

/// With `-d` it ends; otherwise it follows the log. Filters are not applied.
async fn logcat(process: &mut Process, arguments: &[&str]) -> u8 {
    let (since, mut shown) = (
        super::packages::option(arguments, "-T").unwrap_or_default(),
        0,
    );
    loop {
        let lines = process.phone.lock().system.log[shown..].to_vec();
        shown += lines.len();
        for line in lines.iter().filter(|line| line.as_str() >= since) {
            process.print(line);
        }
        if arguments.contains(&"-d") || process.flush().await.is_err() {
            return 0;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

async fn cat(process: &mut Process, paths: &[&str]) -> u8 {
    let bytes = match paths {
        [] => process.read(usize::MAX).await.ok(),
        [path, ..] => process.phone.lock().system.files.get(*path).cloned(),
    };
    let Some(bytes) = bytes else {
        return process.fail(
            1,
            format!("cat: {}: No such file or directory", paths.concat()),
        );
    };
    process.stdout.extend(bytes);
    0
}
