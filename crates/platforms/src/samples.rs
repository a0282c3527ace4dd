//! Real trees, logs and a screenshot, from the folder that `TAPFLEET_SAMPLES` names. They belong to others.

use std::path::PathBuf;

use tapfleet_protocol::{CrashKind, Element, Size, Target};
use tapfleet_screen::{Frame, Purpose, Tree};

use crate::{android::logcat, phone::trees};

/// The files of a kind, by their names.
fn samples(kinds: &[&str]) -> Vec<(String, Vec<u8>)> {
    let root = PathBuf::from(
        std::env::var_os("TAPFLEET_SAMPLES").expect("TAPFLEET_SAMPLES names the samples' folder"),
    );
    let mut files = Vec::new();
    for kind in kinds {
        let entries: Vec<_> = std::fs::read_dir(root.join(kind))
            .expect(kind)
            .map(Result::unwrap)
            .collect();
        assert!(!entries.is_empty(), "the samples have no {kind}");
        let read = |entry: std::fs::DirEntry| {
            (
                format!("{kind}/{}", entry.file_name().display()),
                std::fs::read(entry.path()).unwrap(),
            )
        };
        files.extend(entries.into_iter().map(read));
    }
    files
}

/// What each tree must give: a target with the role and the middle of its element, or why it is unusable.
const TREES: &[(&str, &str, &str)] = &[
    ("appium-android/anr-dialog", "Wait", "button (540, 1214)"),
    (
        "appium-android/settings-date-ja",
        "上へ移動",
        "button (77, 143)",
    ),
    ("appium-android/settings-date-ja", "日付", "missed"),
    (
        "appium-android/settings-network",
        "Wi-Fi",
        "text (246, 293)",
    ),
    (
        "appium-android/settings-top",
        "connected devices",
        "text (391, 670)",
    ),
    (
        "appium-android/wikipedia-feed",
        "In the news",
        "text (272, 538)",
    ),
    ("uiautomator/api27-launcher", "Chrome", "text (742, 1571)"),
    ("uiautomator/compose-chat-zh", "Send", "group (985, 2285)"),
    ("uiautomator/compose-form", "Heart Rate", "text (502, 644)"),
    ("uiautomator/gmail-onboarding", "Got it", "text (540, 1720)"),
    (
        "uiautomator/landscape-game-opaque",
        "",
        "it has under 5 elements",
    ),
    (
        "uiautomator/launcher-huawei-zh",
        "联系人",
        "text (272, 1195)",
    ),
    ("uiautomator/launcher-old", "Browser", "text (432, 753)"),
    (
        "uiautomator/lockscreen-zh",
        "设备已锁定",
        "image (620, 237)",
    ),
    (
        "uiautomator/systemui-recents-zh",
        "天下X天下",
        "text (134, 1443)",
    ),
    (
        "uiautomator/views-password-form-zh",
        "Password",
        "textbox (540, 1056)",
    ),
    (
        "uiautomator/views-password-form-zh",
        "Enable WebDAV",
        "switch (540, 494)",
    ),
    (
        "uiautomator/views-sparse-zh",
        "更多选项",
        "image (1018, 208)",
    ),
    (
        "uiautomator/webview-loading-zh",
        "正在打开页面",
        "text (620, 1457)",
    ),
    (
        "uiautomator/webview-opaque",
        "",
        "nothing in it has a label",
    ),
    ("wda/date-time-ja", "追加", "button (361, 69)"),
    ("wda/duplicated-labels", "Start Now", "button (196, 786)"),
    ("wda/old-attribute-set", "Skip", "button (335, 42)"),
    ("wda/settings-accessibility", "Motion", "text (86, 249)"),
    ("wda/settings-top", "General", "text (94, 270)"),
    (
        "wda/settings-top",
        "Sign in to your iPhone",
        "text (178, 168)",
    ),
    ("wda/settings-top", "Sign in", "missed"),
    ("wda/settings-top", "apple account", "missed"),
    ("wda/todo-app", "Continue", "text (196, 766)"),
    ("wda/todo-app", "All Tasks", "missed"),
];

#[test]
#[ignore = "needs TAPFLEET_SAMPLES"]
fn every_tree_gives_its_targets() {
    let files = samples(&["uiautomator", "appium-android", "wda"]);
    for (name, bytes) in &files {
        let tree: Tree = trees::parse(str::from_utf8(bytes).unwrap())
            .expect(name)
            .into_tree(|rect| rect);
        let expectations: Vec<_> = TREES
            .iter()
            .filter(|(file, ..)| format!("{file}.xml") == *name)
            .collect();
        assert!(!expectations.is_empty(), "{name} has nothing asserted");
        for (_, text, expected) in expectations {
            let found = match tree.unusable() {
                Some(why) => why.to_owned(),
                None => match tree.find(&Target::text(*text), Purpose::Input) {
                    Ok(element) => format!("{} {}", element.role, element.bounds.center()),
                    Err(_) => "missed".to_owned(),
                },
            };
            assert_eq!(found, *expected, "{text} in {name}");
        }
    }
    assert!(
        TREES
            .iter()
            .all(|(file, ..)| files.iter().any(|(name, _)| name.starts_with(file)))
    );
}

/// Real trees are full of layers that take no touch, and none of them may cost a tap.
#[test]
#[ignore = "needs TAPFLEET_SAMPLES"]
fn every_control_and_label_can_be_pressed_and_nearly_all_can_be_named() {
    let (mut count, mut unnamed) = (0, Vec::new());
    for (name, bytes) in &samples(&["uiautomator", "appium-android", "wda"]) {
        let tree: Tree = trees::parse(str::from_utf8(bytes).unwrap())
            .expect(name)
            .into_tree(|rect| rect);
        let is_label =
            |it: &Element| it.role == "text" && !(it.text.is_empty() && it.description.is_empty());
        for element in tree.visible().filter(|it| it.clickable || is_label(it)) {
            count += 1;
            let part = tree
                .pressable_part(element)
                .unwrap_or_else(|cover| panic!("{name}: {element} is under {cover}"));
            assert!(element.bounds.contains(part.center()), "{name}: {element}");
            let Some(target) = tree.target_for(element) else {
                unnamed.push(format!("{name}: {element}"));
                continue;
            };
            if let Ok(taken) = tree.find(&target, Purpose::Input) {
                assert!(
                    taken == element || tree.control(taken) == Some(element),
                    "{name}: {target} takes {taken}"
                );
            }
        }
    }
    assert!(
        count > 0 && unnamed.len() * 25 < count,
        "of {count}: {unnamed:?}"
    );
}

#[test]
#[ignore = "needs TAPFLEET_SAMPLES"]
fn every_log_gives_its_crash() {
    let files = samples(&["logcat"]);
    assert_eq!(files.len(), 3);
    for (name, bytes) in files {
        let (kind, app, key_line) = match name.as_str() {
            "logcat/java-crash-time-format.txt" => (
                CrashKind::Exception,
                "erl.webdavtoon",
                "java.lang.UnsatisfiedLinkError",
            ),
            "logcat/native-crash-time-format.txt" => {
                (CrashKind::Native, "com.example.app", "signal 11 (SIGSEGV)")
            }
            "logcat/anr-time-format.txt" => (
                CrashKind::NotResponding,
                "br.com.quintoandar.inquilinos.forno",
                "Reason: App requested",
            ),
            other => panic!("{other} has nothing asserted"),
        };
        let crashes = logcat::crashes(str::from_utf8(&bytes).unwrap());
        let [(_, crash)] = crashes.as_slice() else {
            panic!("{name} gave {crashes:?}")
        };
        assert_eq!((crash.kind, crash.app.as_str()), (kind, app));
        assert!(crash.stack[0].starts_with(key_line), "{crash:?}");
    }
}

#[test]
#[ignore = "needs TAPFLEET_SAMPLES"]
fn a_real_screenshot_decodes() {
    let files = samples(&["screens"]);
    let frame = Frame::decode(&files[0].1).unwrap();
    assert_eq!(
        (frame.size(), frame.is_black()),
        (
            Size {
                width: 1240,
                height: 2772
            },
            false
        )
    );
}
