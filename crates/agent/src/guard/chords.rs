//! The chords that close a program or end a session.

use tapfleet_protocol::{
    Chord,
    Key::{self, Alt, Backspace, Character, Control, Delete, Escape, Function, Meta},
    Platform,
};

/// A further modifier makes none of them harmless.
pub fn is_dangerous(chord: &Chord, platform: Platform, allowed: &[String]) -> bool {
    let dangerous: &[&[Key]] = match platform {
        Platform::Macos => &[
            &[Meta, Character('q')],
            &[Meta, Character('w')],
            &[Meta, Alt, Escape],
        ],
        Platform::Windows => &[&[Alt, Function(4)], &[Control, Alt, Delete]],
        Platform::Linux => &[&[Control, Alt, Delete], &[Control, Alt, Backspace]],
        _ => &[],
    };
    dangerous
        .iter()
        .any(|keys| keys.iter().all(|key| chord.keys().contains(key)))
        && !allowed
            .iter()
            .any(|text| Chord::parse(std::slice::from_ref(text)).as_ref() == Ok(chord))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_case_and_alias_do_not_matter_and_a_device_can_allow_one() {
        for (text, platform, expected) in [
            ("Q+Command", Platform::Macos, true),
            ("esc+option+CMD+shift", Platform::Macos, true),
            ("cmd+w", Platform::Macos, false),
            ("F4+alt", Platform::Windows, true),
            ("alt+f4", Platform::Linux, false),
            ("Del+Control+Alt", Platform::Linux, true),
        ] {
            let chord = Chord::parse(&[text.to_owned()]).unwrap();
            assert_eq!(
                is_dangerous(&chord, platform, &["W+meta".to_owned()]),
                expected,
                "{text}"
            );
        }
    }
}
