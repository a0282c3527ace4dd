//! `am` and `pm`.

use std::io::{Cursor, Read};

use super::process::Process;
use crate::{Fault, Phone, Record};

/// The one app that comes with the phone.
const SYSTEM_APP: &str = "com.android.settings";
const MAIN: &str = ".MainActivity";
/// The shop is a debug build: a leak detector has put a second icon in the launcher.
const DEBUG_BUILD: &str = "dev.tapfleet.shop";
const DEBUG_ACTIVITY: &str = "leakcanary.internal.activity.LeakLauncherActivity";

/// The word after `name`.
pub fn option<'a>(arguments: &[&'a str], name: &str) -> Option<&'a str> {
    arguments
        .iter()
        .skip_while(|word| **word != name)
        .nth(1)
        .copied()
}

pub async fn activity_manager(process: &mut Process, arguments: &[&str]) -> u8 {
    let shared = process.phone.clone();
    match arguments {
        // Failures too have the exit code 0.
        ["start" | "start-activity", rest @ ..] => process.print(start(&mut shared.lock(), rest)),
        ["force-stop", app] => {
            shared.lock().stop(app);
            0
        }
        // It spares a process that the user can see.
        ["kill", app] => {
            let mut phone = shared.lock();
            if phone.front_id() != Some(app) {
                phone.stop(app);
            }
            0
        }
        ["instrument", ..] => {
            let _held = shared.lock().system.instrument();
            process.print("INSTRUMENTATION_STATUS_CODE: 1");
            drop(process.flush().await);
            std::future::pending().await
        }
        _ => 0,
    }
}

fn start(phone: &mut Phone, arguments: &[&str]) -> String {
    let started =
        "Starting: Intent { }\nStatus: ok\nLaunchState: COLD\nWaitTime: 12\nComplete".to_owned();
    if let Some(url) = option(arguments, "-d") {
        // An intent that names a package reaches no other, whichever claims the link.
        let is_other_app =
            |id: &&str| phone.installed.contains_key(*id) && activities(phone, id).is_empty();
        if let Some(package) = option(arguments, "-p").filter(is_other_app) {
            phone.receive(Record::Launched(package.to_owned()));
            phone.receive(Record::Opened(url.to_owned()));
            return started;
        }
        return if phone.open(url) {
            started
        } else {
            "Error: Activity not started, unable to resolve Intent { }".into()
        };
    }
    let component = option(arguments, "-n").unwrap_or_default();
    let (app, activity) = component.split_once('/').unwrap_or_default();
    let (activity, was_open) = (
        activity.trim_start_matches(app),
        phone.front_id() == Some(app),
    );
    if !activities(phone, app).contains(&activity) {
        return format!(
            "Starting: Intent {{ }}\nError type 3\nError: Activity class {{{component}}} does not exist."
        );
    }
    phone.receive(Record::Launched(format!("{app}/{activity}")));
    let is_extra = |words: &&[&str]| ["--es", "--ez", "--ei", "--el", "--ed"].contains(&words[0]);
    let extras: Vec<String> = arguments
        .windows(3)
        .filter(is_extra)
        .map(|it| it.join(" "))
        .collect();
    if !extras.is_empty() {
        phone.receive(Record::Arguments(extras));
    }
    phone.launch(app);
    if was_open {
        "Warning: Activity not started, intent has been delivered to the top-most instance.".into()
    } else {
        started
    }
}

fn activities(phone: &Phone, app: &str) -> &'static [&'static str] {
    match phone.spec.apps().any(|(_, id)| id == app) && phone.installed.contains_key(app) {
        true if app == DEBUG_BUILD => &[DEBUG_ACTIVITY, MAIN],
        true => &[MAIN],
        false => &[],
    }
}

/// An app's part of `dumpsys package`, which has its activities in the manifest's order.
pub fn resolver_table(phone: &Phone, app: &str) -> String {
    let filter = "          Action: \"android.intent.action.MAIN\"\n          Category: \"android.intent.category.LAUNCHER\"";
    let entries = activities(phone, app)
        .iter()
        .rev()
        .map(|activity| format!("        3a1 {app}/{activity} filter 5c\n{filter}\n"));
    format!(
        "Activity Resolver Table:\n  Non-Data Actions:\n      android.intent.action.MAIN:\n{}",
        entries.collect::<String>()
    )
}

pub async fn package_manager(process: &mut Process, arguments: &[&str]) -> u8 {
    let shared = process.phone.clone();
    if let ["install", rest @ ..] = arguments {
        let apk = process
            .read(
                option(rest, "-S")
                    .and_then(|size| size.parse().ok())
                    .unwrap_or(0),
            )
            .await;
        shared.hang_on(Fault::HungInstall).await;
        return match install(
            &mut shared.lock(),
            apk.unwrap_or_default(),
            rest.contains(&"-r"),
        ) {
            Ok(()) => process.print("Success"),
            Err(why) => process.print(format!("Failure [{why}]")) + 1,
        };
    }
    let mut phone = shared.lock();
    let (named, installed): (_, Vec<String>) = (
        arguments.last().copied().unwrap_or_default(),
        phone.installed.keys().cloned().collect(),
    );
    let is_installed = phone.installed.contains_key(named);
    let lines: Vec<String> = match arguments {
        ["list", "packages", options @ ..] => installed
            .iter()
            .filter(|app| !(options.contains(&"-3") && *app == SYSTEM_APP))
            .map(|app| format!("package:{app}"))
            .collect(),
        ["path", _] if is_installed => vec![format!("package:/data/app/{named}/base.apk")],
        ["query-activities", "--components", ..] => {
            let asked = installed
                .iter()
                .filter(|app| named == "android.intent.category.LAUNCHER" || *app == named);
            let found = asked.flat_map(|app| {
                activities(&phone, app)
                    .iter()
                    .map(move |activity| format!("{app}/{activity}"))
            });
            Some(found.collect())
                .filter(|found: &Vec<_>| !found.is_empty())
                .unwrap_or(vec!["No activities found".into()])
        }
        ["resolve-activity", "--brief", _] => match activities(&phone, named) {
            [] => vec!["No activity found".to_owned()],
            [only] => vec![
                "priority=0 isDefault=false".to_owned(),
                format!("{named}/{only}"),
            ],
            _ => vec![
                "priority=0 isDefault=false".to_owned(),
                "android/com.android.internal.app.ResolverActivity".to_owned(),
            ],
        },
        ["clear", _] if is_installed => {
            phone.clear_data(named);
            vec!["Success".to_owned()]
        }
        ["uninstall", ..] if phone.uninstall(named) => vec!["Success".to_owned()],
        ["uninstall", ..] => return process.print("Failure [DELETE_FAILED_INTERNAL_ERROR]") + 1,
        ["clear", _] => return process.fail(1, "Failed"),
        _ => return 1,
    };
    process.print(lines.join("\n"))
}

/// An APK is taken for the known app that its manifest mentions, and is signed by whatever is in `META-INF`.
fn install(phone: &mut Phone, apk: Vec<u8>, may_replace: bool) -> Result<(), String> {
    let mut archive =
        zip::ZipArchive::new(Cursor::new(apk)).map_err(|_| "INSTALL_PARSE_FAILED_NOT_APK")?;
    let mut manifest = Vec::new();
    let entry = archive
        .by_name("AndroidManifest.xml")
        .map_err(|_| "INSTALL_PARSE_FAILED_BAD_MANIFEST")?;
    entry
        .take(1 << 20)
        .read_to_end(&mut manifest)
        .map_err(|_| "INSTALL_PARSE_FAILED_BAD_MANIFEST")?;
    // Binary manifests hold UTF-16.
    let manifest = String::from_utf8_lossy(&manifest).replace('\0', "");
    let app = phone
        .installable()
        .filter(|app| manifest.contains(app))
        .last();
    let app = app.ok_or("INSTALL_FAILED_INVALID_APK: a simulated phone runs only its own apps")?;
    let signer: String = archive
        .file_names()
        .flatten()
        .filter(|name| name.ends_with(".RSA"))
        .collect();
    match phone.installed.get(app) {
        Some(_) if !may_replace => return Err("INSTALL_FAILED_ALREADY_EXISTS".to_owned()),
        Some(old) if *old != signer => {
            return Err("INSTALL_FAILED_UPDATE_INCOMPATIBLE: signatures do not match".to_owned());
        }
        _ => phone.stop(app),
    }
    phone.installed.insert(app.to_owned(), signer);
    phone.receive(Record::Installed(app.to_owned()));
    Ok(())
}
