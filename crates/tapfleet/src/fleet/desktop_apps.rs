//! The applications that the private desktop offers, where they are installed.

use std::path::Path;

use tapfleet_platforms::{App, Apps};

const PLAIN: [(&str, &str); 2] = [("calculator", "galculator"), ("editor", "mousepad")];
const BROWSERS: [&str; 5] = [
    "chromium",
    "google-chrome",
    "chromium-browser",
    "microsoft-edge",
    "brave-browser",
];
/// It shows its elements, and nothing that nobody has asked for.
const BROWSER_FLAGS: [&str; 10] = [
    "--force-renderer-accessibility",
    "--start-maximized",
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--password-store=basic",
    "--disable-features=Translate,AutofillServerCommunication",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// The browser's profile goes into the desktop's `folder`.
pub fn installed(folder: &Path) -> Apps {
    let app = |program: &str| {
        Some(App {
            path: which::which(program).ok()?,
            ..App::default()
        })
    };
    let plain = PLAIN
        .into_iter()
        .filter_map(|(name, program)| Some((name.to_owned(), app(program)?)));
    let browser = BROWSERS.into_iter().find_map(app).map(|browser| App {
        args: browser_flags(folder),
        ..browser
    });
    plain
        .chain(browser.map(|browser| ("browser".to_owned(), browser)))
        .collect()
}

fn browser_flags(folder: &Path) -> Vec<String> {
    let profile = format!("--user-data-dir={}", folder.join("browser").display());
    // Chromium does not start as root with its sandbox.
    let as_root = ["--no-sandbox", "--test-type"]
        .into_iter()
        .filter(|_| is_root());
    BROWSER_FLAGS
        .into_iter()
        .chain(as_root)
        .map(str::to_owned)
        .chain([profile])
        .collect()
}

fn is_root() -> bool {
    cfg_select! {
        unix => rustix::process::geteuid().is_root(),
        _ => false,
    }
}
