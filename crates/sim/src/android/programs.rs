//! The phone's programs, with their real output and their real exit codes.

use std::time::Duration;

use md5::{Digest, Md5};

use super::{
    dumpsys::{self, MAIN_DISPLAY},
    emulator, helper,
    hierarchy::{self, Flavour},
    input, packages,
    process::Process,
    settings, uinput,
};
use crate::{
    Fault, Lock, Phone, Record,
    paint::{self, Format},
};

const THEME_TRACE: &str = "java.io.FileNotFoundException: /data/system/theme_config/theme_compatibility.xml: open failed: ENOENT\n\
    \tat libcore.io.IoBridge.open(IoBridge.java:574)\n\
    Caused by: android.system.ErrnoException: open failed: ENOENT (No such file or directory)\n\t... 11 more";

pub async fn run(process: &mut Process, words: &[&str]) -> u8 {
    let shared = process.phone.clone();
    let class_path = words
        .first()
        .and_then(|word| word.strip_prefix("CLASSPATH="));
    let words = &words[usize::from(class_path.is_some())..];
    if matches!(words, ["monkey" | "uiautomator", ..])
        && shared.lock().take_fault(Fault::NoisyTools)
    {
        process.fail(0, THEME_TRACE);
    }

    let answer = emulator::run(&mut shared.lock(), words);
    if let Some(answer) = answer {
        return process.print(answer);
    }

    let api_level = shared.lock().spec.api_level;
    let output = match words.strip_prefix(&["exec"]).unwrap_or(words) {
        ["[", "-e", path, "]"] => return u8::from(!shared.lock().system.files.contains_key(*path)),
        ["[", "-d", path, "]"] => {
            let is_inside = |file: &String| file.starts_with(&format!("{path}/"));
            return u8::from(!shared.lock().system.files.keys().any(is_inside));
        }
        ["input", rest @ ..] => return input::run(process, rest).await,
        ["monkey", rest @ ..] => return input::monkey(process, rest).await,
        ["app_process", rest @ ..] => return helper::run(process, class_path, rest).await,
        ["uinput", "-"] if api_level >= 31 => return uinput::run(process).await,
        ["am", "broadcast", rest @ ..] => input::broadcast(&mut shared.lock(), rest),
        ["am", rest @ ..] => return packages::activity_manager(process, rest).await,
        ["pm", rest @ ..] | ["cmd", "package", rest @ ..]
            if !matches!(rest, ["grant" | "revoke", ..]) =>
        {
            return packages::package_manager(process, rest).await;
        }
        words @ ["settings" | "appops" | "cmd" | "pm", ..] => {
            match settings::run(&mut shared.lock(), words) {
                Ok(output) => output,
                Err(complaint) => return process.fail(255, complaint),
            }
        }
        ["screencap", rest @ ..] => return screencap(process, rest).await,
        ["uiautomator", "dump", options @ .., path] => {
            return dump(process, path, api_level >= 30 && options == ["--windows"]).await;
        }
        ["logcat", .., "-c"] => {
            shared.lock().system.log.clear();
            None
        }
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
        ["dumpsys", rest @ ..] => Some(dumpsys::run(&mut shared.lock(), rest)),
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
            return Ok(Some(phone.system.now(&format[1..])));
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
        ("setprop", [name, ""]) => drop(phone.system.properties.remove(*name)),
        ("setprop", [name, value]) => drop(
            phone
                .system
                .properties
                .insert((*name).to_owned(), (*value).to_owned()),
        ),
        ("pkill", [.., "-f", pattern]) => {
            if phone
                .system
                .helper
                .as_ref()
                .is_some_and(|it| it.name.starts_with(pattern.trim_start_matches('^')))
            {
                phone.system.kill_helper();
            }
        }
        ("toybox", ["md5sum", path]) => {
            let digest = phone
                .system
                .files
                .get(*path)
                .map(|file| hex::encode(Md5::digest(file)));
            return Ok(Some(digest.map_or(
                format!("md5sum: {path}: No such file or directory"),
                |it| format!("{it}  {path}"),
            )));
        }
        ("mv", [from, to]) => {
            let file = phone
                .system
                .files
                .remove(*from)
                .ok_or(format!("mv: {from}: No such file or directory"))?;
            phone.system.files.insert((*to).to_owned(), file);
        }
        ("ime", ["list", ..]) => {
            return Ok(Some(
                phone
                    .system
                    .setting("enabled_input_methods")
                    .replace(':', "\n"),
            ));
        }
        ("ime", [verb, id]) => return Ok(Some(input::choose_keyboard(phone, verb, id))),
        ("rm", paths) => phone.system.files.retain(|file, _| {
            !paths
                .iter()
                .any(|path| std::path::Path::new(file).starts_with(path))
        }),
        ("mkdir" | "rmdir" | "ps" | "true" | "export", _) => {}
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
        "ro.hardware" if phone.spec.is_emulator => "ranchu".to_owned(),
        _ => phone
            .system
            .properties
            .get(name)
            .cloned()
            .unwrap_or_default(),
    }
}

async fn screencap(process: &mut Process, arguments: &[&str]) -> u8 {
    let shared = process.phone.clone();
    shared.hang_on(Fault::HungCapture).await;
    if shared.lock().take_fault(Fault::RefusedCapture) {
        return process.fail(1, "Capturing failed.");
    }
    if shared.lock().pending(Fault::Foldable) > 0 && !arguments.ends_with(&["-d", MAIN_DISPLAY]) {
        process
            .print("[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first.");
        process
            .stdout
            .extend(paint::picture(None, (90, 200), Format::Png));
    } else {
        process.stdout.extend(shared.lock().screenshot(Format::Png));
    }

    let encoding = shared.lock().spec.latency.screencap;
    process.clock.pass(encoding).await;
    0
}

async fn dump(process: &mut Process, path: &str, has_all_windows: bool) -> u8 {
    let shared = process.phone.clone();
    if shared.lock().system.is_instrumented() {
        return process.fail(137, "Killed");
    }
    let until_idle = shared.lock().spec.latency.dump;
    process.clock.pass(until_idle).await;

    let mut phone = shared.lock();
    // With auto-rotate off, it leaves the rotation that shows as the user's choice.
    if phone.system.setting("accelerometer_rotation") == "0" {
        let showing = phone.quarter_turns().to_string();
        phone.system.put("user_rotation", &showing);
    }
    if phone.lock == Lock::Swipe {
        return process.fail(
            0,
            "ERROR: null root node returned by UiTestAutomationBridge.",
        );
    }
    if phone.take_fault(Fault::NeverIdle) || phone.page().is_ticking {
        return process.fail(0, "ERROR: could not get idle state.");
    }
    let xml = hierarchy::xml(&mut phone, Flavour::Dump, has_all_windows);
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
        let lines = {
            let log = &process.phone.lock().system.log;
            // It may have been cleared.
            let lines = log.get(shown..).unwrap_or(log).to_vec();
            shown = log.len();
            lines
        };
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
