//! Every setting's name in the file, and in the environment.

use std::sync::LazyLock;

pub const PLAIN_KEYS: &[&str] = &[
    "url",
    "token",
    "data_dir",
    "ca_file",
    "allow_plain_http",
    "log",
    "log_format",
    "log_file",
    "otlp_endpoint",
    "listen",
    "tls_cert",
    "tls_key",
    "database_url",
    "redis_url",
    "admin_token",
    "secret_key",
    "artifacts_dir",
    "artifacts_url",
    "retention_days",
    "artifact_retention_days",
    "audit_retention_days",
    "webhook_networks",
    "quarantine_after",
    "lease_s",
    "manual_idle_s",
    "mcp_origins",
    "limits.body_bytes",
    "limits.large_body_bytes",
    "limits.app_bytes",
    "limits.goal_chars",
    "limits.steps",
    "limits.batch_tasks",
    "limits.batch_bytes",
    "limits.labels",
    "limits.json_depth",
    "limits.queued_tasks",
    "limits.requests_per_s",
    "drain_s",
    "adb_server",
    "keyboard_apk",
    "device_timeout_s",
    "check_interval_s",
    "display",
    "max_steps",
    "step_delay_ms",
    "settle_limit_ms",
    "stuck_steps",
    "stuck_share",
    "irreversible_words",
    "jpeg_quality",
    "humanize.enabled",
    "humanize.tap_radius_px",
    "humanize.swipe_curvature",
    "humanize.swipe_waypoints",
    "humanize.duration_spread",
    "humanize.seed",
];

pub const MODEL_SECTIONS: [&str; 4] = ["model", "locator", "summarizer", "checker"];
pub const MODEL_KEYS: &[&str] = &[
    "name",
    "provider",
    "base_url",
    "api_key",
    "coordinates",
    "axis_order",
    "syntax",
    "reflect",
    "images",
    "max_long_edge",
    "max_short_edge",
    "timeout_s",
    "extra_body",
    "input_price",
    "output_price",
];

pub static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let of_models = MODEL_SECTIONS
        .iter()
        .flat_map(|section| MODEL_KEYS.iter().map(move |key| format!("{section}.{key}")));
    PLAIN_KEYS
        .iter()
        .map(|key| (*key).to_owned())
        .chain(of_models)
        .collect()
});

/// The names that users of other tools already have. Tapfleet's own win over them.
const ALIASES: &[(&str, &str)] = &[
    ("model.provider", "GUI_AGENT_PROVIDER"),
    ("model.name", "GUI_AGENT_MODEL"),
    ("model.api_key", "GUI_AGENT_API_KEY"),
    ("model.base_url", "GUI_AGENT_BASE_URL"),
    ("model.coordinates", "GUI_AGENT_COORDINATE_MODE"),
    ("stuck_steps", "GUI_AGENT_STUCK_THRESHOLD"),
    ("adb_server", "ANDROID_ADB_SERVER_PORT"),
    ("listen", "GUI_AGENT_PORT"),
    ("display", "GUI_AGENT_DISPLAY_INDEX"),
    ("max_steps", "GUI_AGENT_MAX_STEPS"),
    ("step_delay_ms", "GUI_AGENT_STEP_DELAY_MS"),
    ("log_file", "GUI_AGENT_LOG_FILE"),
    ("otlp_endpoint", "OTEL_EXPORTER_OTLP_ENDPOINT"),
    ("jpeg_quality", "GUI_AGENT_JPEG_QUALITY"),
];

/// The environment variables of a setting, the strongest first.
pub fn variables(key: &str) -> Vec<String> {
    let upper = key.replace('.', "_").to_uppercase();
    let own = match key {
        "database_url" | "redis_url" => upper.clone(),
        _ => format!("TAPFLEET_{}", upper.trim_end_matches("_NAME")),
    };
    let listed = ALIASES
        .iter()
        .filter(|(aliased, _)| *aliased == key)
        .map(|(_, alias)| (*alias).to_owned());
    [own]
        .into_iter()
        .chain(listed)
        .chain(
            key.starts_with("humanize.")
                .then(|| format!("APEX_{upper}")),
        )
        .collect()
}
