//! The names that X11 and Android give keys, where they differ from ours.

const RENAMED: [(&str, &str); 21] = [
    ("prior", "pageup"),
    ("next", "pagedown"),
    ("add", "plus"),
    ("subtract", "minus"),
    ("multiply", "*"),
    ("asterisk", "*"),
    ("divide", "/"),
    ("slash", "/"),
    ("backslash", "\\"),
    ("decimal", "."),
    ("period", "."),
    ("comma", ","),
    ("colon", ":"),
    ("semicolon", ";"),
    ("apostrophe", "'"),
    ("grave", "`"),
    ("equal", "="),
    ("underscore", "_"),
    ("question", "?"),
    ("bracketleft", "["),
    ("bracketright", "]"),
];

/// The keys of a chord such as `Control_L+slash`. A name that is not known is left for the action's own check.
pub fn chord(written: &str) -> Vec<String> {
    if written.chars().count() == 1 {
        return vec![written.to_lowercase()];
    }
    let written = written.to_lowercase().replace("++", "+plus");
    written
        .split('+')
        .map(|name| key(name.trim()).to_owned())
        .collect()
}

fn key(name: &str) -> &str {
    // Android's DEL is Backspace.
    match name {
        "keycode_del" => return "backspace",
        "keycode_forward_del" => return "delete",
        _ => {}
    }
    let name = name
        .trim_start_matches("keycode_")
        .trim_start_matches("kp_");
    let name = name.trim_end_matches("_l").trim_end_matches("_r");
    let renamed = RENAMED.iter().find(|(theirs, _)| *theirs == name);
    renamed.map_or(name, |(_, ours)| ours)
}
