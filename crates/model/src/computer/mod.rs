//! The vendors' own computer-use tools, whose calls become our actions. Points stay in the model's space.

pub mod anthropic;
mod calls;
pub mod concern;
pub mod gemini;
mod keys;
pub mod openai;
#[cfg(test)]
mod tests;

pub use calls::without_needless_looks;
use tapfleet_protocol::{Platform, Profile, Provider};

/// Models that were trained on a conversation begin by asking for a screenshot, and end with words.
pub const INSTRUCTIONS: &str = "Point, type and press keys with the computer tool, and do the rest with the other tools. \
    Every request already ends with a fresh screenshot, so do not ask for one. Say in one short sentence why you act. \
    Words alone never end the task.";

const ON_DESKTOPS: [&str; 9] = [
    "tap",
    "double_tap",
    "move",
    "drag",
    "scroll",
    "input_text",
    "press_key",
    "wait",
    "zoom",
];
const ON_PHONES: [&str; 7] = [
    "tap",
    "long_press",
    "swipe",
    "input_text",
    "press_key",
    "launch_app",
    "wait",
];

pub fn replaced_actions(profile: Profile, platform: Platform) -> &'static [&'static str] {
    match (profile.provider, calls::is_phone(platform)) {
        _ if !profile.computer_use => &[],
        // OpenAI's tool has no zoom, but no second picture may be sent beside it.
        (Provider::Anthropic | Provider::OpenaiResponses, false) => &ON_DESKTOPS,
        (Provider::Gemini, false) => &ON_DESKTOPS[..ON_DESKTOPS.len() - 1],
        (Provider::Gemini, true) => &ON_PHONES,
        _ => &[],
    }
}
