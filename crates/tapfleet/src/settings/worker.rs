//! The settings of a worker, and of the agent that it runs.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;
use tapfleet_driver::Tesseract;
use tapfleet_platforms::{AdbServer, HelperOptions, HelperUse};
use tapfleet_protocol::Humanize;
use tapfleet_worker::{DeviceOptions, Discovery};

use super::{
    bindings::Bindings,
    layers::Settings,
    names::{keys_in, keys_of},
    values::{Flag, List, Number},
};

pub fn keys() -> Vec<String> {
    [
        keys_of::<Worker>(),
        keys_of::<Agent>(),
        keys_in::<HumanizeTable>("humanize"),
    ]
    .concat()
}

#[derive(Deserialize)]
struct Worker {
    drain_s: Number<u64, 0, 604_800>,
    adb_server: Option<AdbAddress>,
    android_helper: Option<HelperChoice>,
    android_helper_file: Option<ExistingFile>,
    keyboard_apk: Option<ExistingFile>,
    kept_apps: List,
    device_timeout_s: Number<u64, 1, 3_600>,
    check_interval_s: Number<u64, 1, 3_600>,
    ocr: Flag,
    ocr_program: Option<ExistingFile>,
    ocr_languages: List,
}

#[derive(Deserialize)]
struct Agent {
    display: Number<u32, 0, 63>,
    max_steps: Number<u32, 1, 200>,
    step_delay_ms: Number<u64, 0, 30_000>,
    settle_limit_ms: Number<u64, 0, 60_000>,
    stuck_steps: Number<u32, 1, 200>,
    stuck_share: Number<f64, 0, 1>,
    irreversible_words: List,
    script_hosts: List,
    jpeg_quality: Number<u8, 1, 100>,
}

#[derive(Deserialize)]
struct HumanizeTable {
    enabled: Flag,
    tap_radius_px: Number<f64, 0, 100>,
    swipe_curvature: Number<f64, 0, 1>,
    swipe_waypoints: Number<u32, 0, 200>,
    duration_spread: Number<f64, 0, 1>,
    seed: Number<i64, 0, { (1 << 53) - 1 }>,
}

impl Settings {
    pub fn drain_time(&self) -> anyhow::Result<Duration> {
        Ok(Duration::from_secs(self.read::<Worker>()?.drain_s.or(30)))
    }

    pub fn device_options(&self) -> anyhow::Result<DeviceOptions> {
        let set: Worker = self.read()?;
        let usual = DeviceOptions::default();
        let device_timeout = set.device_timeout_s.get().map(Duration::from_secs);
        let check_interval = set.check_interval_s.get().map(Duration::from_secs);
        let (usual_ocr, languages) = (Tesseract::default(), set.ocr_languages.0);
        let ocr = Tesseract {
            program: set.ocr_program.map_or(usual_ocr.program, |file| file.0),
            languages: match languages.is_empty() {
                true => usual_ocr.languages,
                false => languages.join("+"),
            },
        };
        Ok(DeviceOptions {
            data_dir: self.common.data_dir().ok(),
            settings_file: self.file.clone(),
            ocr: set.ocr.0.unwrap_or(true).then_some(ocr),
            device_timeout: device_timeout.unwrap_or(usual.device_timeout),
            check_interval: check_interval.unwrap_or(usual.check_interval),
            keyboard_apk: set.keyboard_apk.map(|file| file.0),
            kept_apps: set.kept_apps.0,
            helper: HelperOptions::new(
                set.android_helper.unwrap_or_default().0,
                set.android_helper_file.map(|file| file.0),
                dirs::cache_dir().map(|folder| folder.join("tapfleet")),
            ),
        })
    }

    pub fn discovery(&self, bindings: &Bindings) -> anyhow::Result<Discovery> {
        let set: Worker = self.read()?;
        Ok(Discovery {
            server: set.adb_server.unwrap_or_default().0,
            labels: bindings.labels.clone(),
            aliases: bindings.aliases.clone(),
            emulators_only: false,
        })
    }

    pub fn agent(&self) -> anyhow::Result<tapfleet_agent::Settings> {
        let set: Agent = self.read()?;
        let usual = tapfleet_agent::Settings::default();
        let step_delay = set.step_delay_ms.get().map(Duration::from_millis);
        let settle_limit = set.settle_limit_ms.get().map(Duration::from_millis);
        Ok(tapfleet_agent::Settings {
            humanize: self.humanize()?,
            encoding: tapfleet_screen::Encoding {
                quality: set.jpeg_quality.or(usual.encoding.quality),
                ..usual.encoding
            },
            display: set.display.or(usual.display),
            max_goal_steps: set.max_steps.or(usual.max_goal_steps),
            step_delay: step_delay.unwrap_or(usual.step_delay),
            settle_limit: settle_limit.unwrap_or(usual.settle_limit),
            stuck_steps: set.stuck_steps.or(usual.stuck_steps),
            stuck_share: set.stuck_share.or(usual.stuck_share),
            irreversible_words: set.irreversible_words.0,
            script_hosts: set.script_hosts.0,
        })
    }

    fn humanize(&self) -> anyhow::Result<Humanize> {
        let set: HumanizeTable = self.read_table("humanize")?;
        Ok(Humanize {
            enabled: set.enabled.0,
            tap_radius_px: set.tap_radius_px.get(),
            swipe_curvature: set.swipe_curvature.get(),
            swipe_waypoints: set.swipe_waypoints.get(),
            duration_spread: set.duration_spread.get(),
            seed: set.seed.get(),
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
struct AdbAddress(AdbServer);

impl TryFrom<String> for AdbAddress {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
struct HelperChoice(HelperUse);

impl TryFrom<String> for HelperChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self(match text.to_lowercase().as_str() {
            "emulators" => HelperUse::Emulators,
            "always" => HelperUse::Always,
            "never" => HelperUse::Never,
            _ => return Err(format!("must be emulators, always or never, not {text:?}")),
        }))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "PathBuf")]
struct ExistingFile(PathBuf);

impl TryFrom<PathBuf> for ExistingFile {
    type Error = String;

    fn try_from(path: PathBuf) -> Result<Self, String> {
        if !path.is_file() {
            return Err(format!("must be a file, and {} is not", path.display()));
        }
        Ok(Self(path))
    }
}
