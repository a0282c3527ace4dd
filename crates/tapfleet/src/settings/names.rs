//! Every setting's name in the file, and in the environment.

pub const KEYS: &[&str] = &[
    "url",
    "token",
    "data_dir",
    "log",
    "listen",
    "database_url",
    "redis_url",
    "admin_token",
    "artifacts_dir",
    "lease_s",
    "limits.body_bytes",
    "limits.app_bytes",
    "limits.goal_chars",
    "limits.steps",
    "limits.labels",
    "limits.json_depth",
    "limits.requests_per_s",
    "adb_server",
    "keyboard_apk",
    "device_timeout_s",
    "check_interval_s",
    "max_steps",
    "step_delay_ms",
    "settle_limit_ms",
    "jpeg_quality",
    "humanize.enabled",
    "humanize.tap_radius_px",
    "humanize.swipe_curvature",
    "humanize.swipe_waypoints",
    "humanize.duration_spread",
    "humanize.seed",
    "model.name",
    "model.provider",
    "model.base_url",
    "model.api_key",
    "model.images",
    "model.timeout_s",
    "model.extra_body",
];

/// The names that users of other tools already have. Tapfleet's own win over them.
const ALIASES: &[(&str, &str)] = &[
    ("model.provider", "GUI_AGENT_PROVIDER"),
    ("model.name", "GUI_AGENT_MODEL"),
    ("model.api_key", "GUI_AGENT_API_KEY"),
    ("model.base_url", "GUI_AGENT_BASE_URL"),
    ("adb_server", "ANDROID_ADB_SERVER_PORT"),
    ("listen", "GUI_AGENT_PORT"),
    ("max_steps", "GUI_AGENT_MAX_STEPS"),
    ("step_delay_ms", "GUI_AGENT_STEP_DELAY_MS"),
    ("jpeg_quality", "GUI_AGENT_JPEG_QUALITY"),
];

/// The environment variables of a setting, the strongest first.
pub fn variables(key: &str) -> Vec<String> {
    let upper = key.replace('.', "_").to_uppercase();
    let own = match key {
        "database_url" | "redis_url" => upper.clone(),
        "model.name" => "TAPFLEET_MODEL".to_owned(),
        _ => format!("TAPFLEET_{upper}"),
    };
    let listed = ALIASES.iter().filter(|(aliased, _)| *aliased == key).map(|(_, alias)| (*alias).to_owned());
    [own].into_iter().chain(listed).chain(key.starts_with("humanize.").then(|| format!("APEX_{upper}"))).collect()
}
