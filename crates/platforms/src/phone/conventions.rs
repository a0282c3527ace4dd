//! What Android and iOS each do in their own way, and how their permission dialogs show in a tree.

use tapfleet_driver::{Conventions, PermissionDialog, PermissionRules};
use tapfleet_protocol::{Element, Platform, worker::DeviceFacts};
use tapfleet_screen::{Tree, fold};

const IOS_ALLOW: [&str; 7] = [
    "allow while using app",
    "allow",
    "allow full access",
    "ok",
    "使用app时允许",
    "允许",
    "好",
];
const IOS_DENY: [&str; 3] = ["don't allow", "ask app not to track", "不允许"];
/// Android's screens for an accessibility service and for a device administrator, in any language.
const CONTROL_IDS: [&str; 2] = [
    "com.android.settings:id/permission_enable_allow_button",
    "com.android.settings:id/admin_warning",
];
const CONTROL_WORDS: [&str; 7] = [
    "full control of your",
    "activate this device admin",
    "activate device admin",
    "collect all the text you type",
    "完全控制",
    "激活此设备管理",
    "启用此设备管理",
];
const FULL_ACCESS: [&str; 2] = ["full access", "完全访问"];
const PHOTOS: [&str; 2] = ["photo", "照片"];
const GRANTING_IDS: [&str; 4] = [
    "permission_enable_allow_button",
    "action_button",
    "restricted_action",
    "button1",
];
const GRANTING_WORDS: [&str; 12] = [
    "allow",
    "ok",
    "activate",
    "turn on",
    "trust",
    "accept",
    "允许",
    "始终允许",
    "好",
    "确定",
    "激活",
    "启用",
];

pub fn of(facts: &DeviceFacts) -> Conventions {
    let usual = Conventions::of(facts);
    match facts.platform {
        // Its keyboard closes only by a key that also submits.
        Platform::Ios => Conventions {
            marks_focus: false,
            hides_under_keyboard: true,
            permissions: Some(&Rules::Ios),
            ..usual
        },
        // An open keyboard takes Back for itself.
        _ => Conventions {
            keyboard_closing_key: Some("back"),
            permissions: Some(&Rules::Android),
            ..usual
        },
    }
}

enum Rules {
    Android,
    Ios,
}

impl PermissionRules for Rules {
    fn dialog<'a>(&self, tree: &'a Tree) -> Option<PermissionDialog<'a>> {
        match self {
            Self::Android => android_dialog(tree),
            Self::Ios => ios_dialog(tree),
        }
    }

    /// That is a keyboard's full access, an accessibility service or device administration.
    fn asks_for_control(&self, tree: &Tree, frame: Option<&Element>) -> bool {
        let inside = || {
            tree.visible()
                .filter(|element| frame.is_none_or(|frame| tree.holds(frame, element)))
        };
        let texts: Vec<String> = inside().map(|element| fold(&element.text)).collect();
        let says = |words: &[&str]| {
            texts
                .iter()
                .any(|text| words.iter().any(|words| text.contains(words)))
        };
        // An app's own page may well offer full access to its articles.
        let is_alert = inside().any(|element| element.role == "dialog");

        inside().any(|element| CONTROL_IDS.contains(&element.id.as_str()))
            || says(&CONTROL_WORDS)
            || (is_alert && says(&FULL_ACCESS) && !says(&PHOTOS))
    }

    fn is_granting(&self, element: &Element) -> bool {
        let label = fold(&element.text);
        let id = element.id.split_once(":id/").unwrap_or_default().1;
        let begins_with = |word: &&str| {
            label
                .strip_prefix(*word)
                .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
        };

        id.starts_with("permission_allow")
            || GRANTING_IDS.contains(&id)
            || (element.clickable
                && (IOS_ALLOW.contains(&label.as_str()) || GRANTING_WORDS.iter().any(begins_with)))
    }
}

fn android_dialog(tree: &Tree) -> Option<PermissionDialog<'_>> {
    let is_systems = |id: &str, name: &str| {
        id.split_once(":id/").is_some_and(|(package, own)| {
            let is_system =
                package.starts_with("com.android.") || package.starts_with("com.google.android.");
            is_system && own.starts_with(name)
        })
    };
    let button = |name: &str| tree.visible().find(|element| is_systems(&element.id, name));
    Some(PermissionDialog {
        allow: button("permission_allow")?,
        deny: button("permission_deny")?,
        frame: None,
    })
}

fn ios_dialog(tree: &Tree) -> Option<PermissionDialog<'_>> {
    let frame = tree.visible().find(|element| element.role == "dialog")?;
    let labelled = |label: &&str| {
        tree.within(frame)
            .find(|element| fold(&element.text) == *label)
    };
    Some(PermissionDialog {
        allow: IOS_ALLOW.iter().find_map(labelled)?,
        deny: IOS_DENY.iter().find_map(labelled)?,
        frame: Some(frame),
    })
}
