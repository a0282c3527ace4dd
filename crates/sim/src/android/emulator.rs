//! What a benchmark does to an emulator on which `adb root` has been run.

use chrono::{FixedOffset, NaiveDateTime, Utc};

use crate::Phone;

/// Where the Settings app keeps its switch.
const WIFI: (&str, &str) = ("Settings", "use_Wi-Fi");

/// What the command prints, if it is one of these.
pub fn run(phone: &mut Phone, words: &[&str]) -> Option<String> {
    let system = &mut phone.system;
    match words {
        _ if !phone.spec.is_emulator => None,
        ["whoami"] => Some("root".to_owned()),
        ["date", time] => {
            let time = NaiveDateTime::parse_from_str(time, "%m%d%H%M%y.%S").ok()?;
            let time = time.and_local_timezone(system.utc_offset).single()?;
            system.clock_shift = time.signed_duration_since(Utc::now());
            Some(system.now("%a %b %e %T %Z %Y"))
        }
        // The third method of the alarm service sets the time zone.
        ["service", "call", "alarm", "3", "s16", "UTC"] => {
            system.utc_offset = FixedOffset::east_opt(0)?;
            Some("Result: Parcel(00000000    '....')".to_owned())
        }
        ["svc", "wifi", verb @ ("enable" | "disable")] => {
            phone.save(WIFI.0, WIFI.1, if *verb == "enable" { "on" } else { "off" });
            Some(String::new())
        }
        ["settings", "get", "global", "wifi_on"] => {
            Some(u8::from(phone.saved(WIFI.0, WIFI.1) == "on").to_string())
        }
        _ => None,
    }
}
