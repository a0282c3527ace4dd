//! Takes secrets out of events and outcomes, whatever put them there.

use serde_json::{Value, json};
use tapfleet_driver::Device;
use tapfleet_protocol::{ErrorCode, EventBody, worker::Outcome};

use crate::fault::Fault;

/// These hold the protocol's own words or names, which a secret such as "left" must not break.
const OWN_FIELDS: [&str; 24] = [
    "type",
    "action",
    "phase",
    "verdict",
    "code",
    "kind",
    "job",
    "button",
    "direction",
    "match",
    "exceptions",
    "id",
    "before",
    "after",
    "located",
    "screenshot",
    "archive",
    "keys",
    "action_id",
    "recording_id",
    "recorded_screenshot",
    "image",
    "concern",
    "observation_id",
];

pub fn event(device: &Device, event: EventBody) -> Result<EventBody, Fault> {
    if !device.privacy.has_secrets() {
        return Ok(event);
    }
    let mut fields = json!(event);
    redact(device, &mut fields, true);
    serde_json::from_value(fields)
        .map_err(|_| Fault::task(ErrorCode::StepFailed, "an event could not be rid of a secret"))
}

pub fn outcome(device: &Device, mut outcome: Outcome) -> Outcome {
    match &mut outcome {
        Outcome::Succeeded { summary, course } => {
            summary.iter_mut().for_each(|summary| *summary = device.privacy.redact(summary));
            let mut fields = json!(course);
            redact(device, &mut fields, true);
            *course = serde_json::from_value(fields).unwrap_or_default();
        }
        Outcome::Failed { error } | Outcome::Interrupted { cause: error } => {
            error.message = device.privacy.redact(&error.message)
        }
        Outcome::Stopped | Outcome::Abandoned => {}
    }
    outcome
}

fn redact(device: &Device, value: &mut Value, is_protocol: bool) {
    match value {
        Value::String(text) => *text = device.privacy.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(device, item, is_protocol)),
        Value::Object(fields) => {
            for (name, field) in fields {
                let is_word = field.is_array() || field.as_str().is_some_and(|text| !text.contains(' '));
                if !(is_protocol && is_word && OWN_FIELDS.contains(&name.as_str())) {
                    redact(device, field, is_protocol && name != "output");
                }
            }
        }
        _ => {}
    }
}
