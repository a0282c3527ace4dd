//! The chords that close a program or end a session.

use tapfleet_driver::Conventions;
use tapfleet_protocol::Chord;

/// A further modifier makes none of them harmless.
pub fn is_dangerous(chord: &Chord, conventions: &Conventions, allowed: &[String]) -> bool {
    conventions
        .closing_chords
        .iter()
        .any(|keys| keys.iter().all(|key| chord.keys().contains(key)))
        && !allowed
            .iter()
            .any(|text| Chord::parse(std::slice::from_ref(text)).as_ref() == Ok(chord))
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{Platform, worker::DeviceFacts};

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
            let conventions = Conventions::of(&DeviceFacts::new(platform));
            assert_eq!(
                is_dangerous(&chord, &conventions, &["W+meta".to_owned()]),
                expected,
                "{text}"
            );
        }
    }
}
