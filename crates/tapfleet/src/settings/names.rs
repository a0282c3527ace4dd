//! A setting's names. Its key is a field of a section's struct, and its variable follows from that.

use serde::{
    Deserializer,
    de::{self, DeserializeOwned, Visitor},
};

pub const MODEL_TABLES: [&str; 4] = ["model", "locator", "summarizer", "checker"];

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
    let mut names = vec![match key {
        "database_url" | "redis_url" => upper.clone(),
        _ => format!("TAPFLEET_{}", upper.trim_end_matches("_NAME")),
    }];

    if let Some((_, alias)) = ALIASES.iter().find(|(aliased, _)| *aliased == key) {
        names.push((*alias).to_owned());
    }
    if key.starts_with("humanize.") {
        names.push(format!("APEX_{upper}"));
    }
    names
}

/// The keys of a section at the top level.
pub fn keys_of<T: DeserializeOwned>() -> Vec<String> {
    let mut fields = Vec::new();
    // This always fails, once it has noted the fields.
    let _ = T::deserialize(FieldNames(&mut fields));
    fields
}

/// The keys of a section that is a table of its own.
pub fn keys_in<T: DeserializeOwned>(table: &str) -> Vec<String> {
    let fields = keys_of::<T>().into_iter();
    fields.map(|field| format!("{table}.{field}")).collect()
}

/// Serde tells a struct's field names only to a deserializer.
struct FieldNames<'a>(&'a mut Vec<String>);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = de::value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.0.extend(fields.iter().map(ToString::to_string));
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("only names are read"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
