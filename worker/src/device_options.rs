//! The settings that all of a worker's devices share.

use std::{path::PathBuf, time::Duration};

use tapfleet_driver::Tesseract;
use tapfleet_platforms::HelperOptions;

#[derive(Clone, Debug)]
pub struct DeviceOptions {
    /// For one plain call to a device.
    pub device_timeout: Duration,
    /// Between two self-checks of an idle device.
    pub check_interval: Duration,
    /// ADBKeyBoard, for the Android phones that lack it.
    pub keyboard_apk: Option<PathBuf>,
    /// The packages that stay installed when a shared phone is wiped.
    pub kept_apps: Vec<String>,
    pub helper: HelperOptions,
    /// Reads the text that an element tree lacks.
    pub ocr: Option<Tesseract>,
    /// A portal's consent is remembered there.
    pub data_dir: Option<PathBuf>,
    /// A private desktop must not see it.
    pub settings_file: Option<PathBuf>,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            device_timeout: Duration::from_secs(20),
            check_interval: Duration::from_secs(15),
            keyboard_apk: None,
            kept_apps: Vec::new(),
            helper: HelperOptions::default(),
            ocr: Some(Tesseract::default()),
            data_dir: None,
            settings_file: None,
        }
    }
}
