//! The JSON Schemas of the wire types. They document requests, check them, and describe a model's tools.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use utoipa::OpenApi;

use crate::{
    Answer, DevicePatch, ImageSearch, LoginProof, ModelSpec, NewFlow, NewRecording, NewReservation,
    NewSecret, NewTeam, NewToken, NewWebhook, ScheduleRequest, SecretScope, TaskFile, TaskRequest,
    TeamPatch, WebhookRotation,
};

const REFERENCE_PREFIX: &str = "#/components/schemas/";

#[derive(OpenApi)]
#[openapi(components(schemas(
    TaskRequest,
    DevicePatch,
    NewReservation,
    NewTeam,
    TeamPatch,
    LoginProof,
    NewToken,
    NewWebhook,
    WebhookRotation,
    Answer,
    NewSecret,
    ModelSpec,
    ImageSearch,
    ScheduleRequest,
    NewRecording,
    NewFlow,
    SecretScope,
    TaskFile
)))]
struct Requests;

static SCHEMAS: LazyLock<Map<String, Value>> = LazyLock::new(|| {
    let mut document = json!(Requests::openapi());
    let mut schemas = document["components"]["schemas"]
        .as_object_mut()
        .map(std::mem::take)
        .unwrap_or_default();
    name_unions(&mut schemas);
    schemas
});

/// The schema of a request type. One that is not listed above gets `false`, the schema that accepts nothing.
pub fn named(name: &str) -> &'static Value {
    SCHEMAS.get(name).unwrap_or(&Value::Bool(false))
}

/// Sees through a reference, and through the "this or null" that an optional field is.
pub fn resolve(schema: &Value) -> &Value {
    points_to(schema).map_or(schema, |(_, inner)| resolve(inner))
}

/// One step of [`resolve`]: the keyword that points to another schema, and that schema.
pub(crate) fn points_to(schema: &Value) -> Option<(&'static str, &Value)> {
    if let Some(name) = schema["$ref"].as_str() {
        return Some(("$ref", named(name.trim_start_matches(REFERENCE_PREFIX))));
    }
    match schema["oneOf"].as_array()?.as_slice() {
        [null, other] | [other, null] if null["type"] == "null" => Some(("oneOf", other)),
        _ => None,
    }
}

/// The members of a union, each with its tag.
pub fn variants(union: &Value) -> impl Iterator<Item = (&str, &'static Value)> {
    let mapping = union["discriminator"]["mapping"]
        .as_object()
        .into_iter()
        .flatten();
    mapping.filter_map(|(tag, to)| {
        Some((
            tag.as_str(),
            named(to.as_str()?.trim_start_matches(REFERENCE_PREFIX)),
        ))
    })
}

/// Rewrites `Action` and `Event` as unions of flat, named objects with a discriminator.
///
/// Derived, each is "all of: a union of anonymous objects, and the common fields", from which client generators
/// make types that nobody wants to use.
pub fn name_unions(schemas: &mut Map<String, Value>) {
    name_union(schemas, "Action", "ActionKind", "action");
    name_union(schemas, "Event", "EventBody", "type");
}

fn name_union(schemas: &mut Map<String, Value>, name: &str, kinds: &str, tag_field: &str) {
    let (Some(whole), Some(kinds)) = (schemas.remove(name), schemas.remove(kinds)) else {
        return;
    };
    let common = &whole["allOf"][1];
    let mut mapping = Map::new();
    for mut variant in kinds["oneOf"].as_array().into_iter().flatten().cloned() {
        for (field, schema) in common["properties"].as_object().into_iter().flatten() {
            variant["properties"][field] = schema.clone();
        }
        let required = [&variant, common]
            .into_iter()
            .filter_map(|part| part["required"].as_array())
            .flatten();
        variant["required"] = required.cloned().collect();
        let tag = variant["properties"][tag_field]["enum"][0]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let variant_name = tag.split(['_', '.']).map(capitalized).collect::<String>() + name;
        mapping.insert(tag, json!(format!("{REFERENCE_PREFIX}{variant_name}")));
        schemas.insert(variant_name, variant);
    }
    let union = json!({
        "description": whole["description"],
        "oneOf": mapping.values().map(|reference| json!({"$ref": reference})).collect::<Value>(),
        "discriminator": {"propertyName": tag_field, "mapping": mapping},
    });
    schemas.insert(name.to_owned(), union);
}

fn capitalized(word: &str) -> String {
    word.chars()
        .take(1)
        .flat_map(char::to_uppercase)
        .chain(word.chars().skip(1))
        .collect()
}
