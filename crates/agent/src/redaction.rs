//! Takes secrets out of events and outcomes, whatever put them there.

use serde_json::{Value, json};
use tapfleet_driver::Device;
use tapfleet_protocol::{Course, ErrorCode, EventBody, Secret, worker::Outcome};
use tapfleet_screen::Secrets;
use uuid::Uuid;

use crate::fault::Fault;

/// These hold the protocol's own words or names, which a secret such as "left" must not break.
const OWN_FIELDS: [&str; 22] = [
    "platform",
    "traits",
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
    "before",
    "after",
    "located",
    "screenshot",
    "archive",
    "keys",
    "recorded_screenshot",
    "image",
    "concern",
];

/// `withheld` are answers that may yet turn out to be passwords.
pub fn event(device: &Device, withheld: &Secrets, event: EventBody) -> Result<EventBody, Fault> {
    if !device.privacy.has_secrets() && withheld.is_empty() {
        return Ok(event);
    }
    let mut fields = json!(event);
    redact(
        &|text| withheld.redact(&device.privacy.redact(text)),
        &mut fields,
        true,
    );
    serde_json::from_value(fields).map_err(|_| {
        Fault::task(
            ErrorCode::StepFailed,
            "an event could not be rid of a secret",
        )
    })
}

pub fn outcome(device: &Device, mut outcome: Outcome) -> Outcome {
    match &mut outcome {
        Outcome::Succeeded {
            summary, course, ..
        } => {
            *summary = summary
                .as_ref()
                .map(|summary| device.privacy.redact(summary));
            *course = course
                .take()
                .and_then(|course| redacted_course(device, &course))
                .map(Box::new);
        }
        Outcome::Failed { error } | Outcome::Interrupted { cause: error } => {
            error.message = device.privacy.redact(&error.message)
        }
        Outcome::Stopped | Outcome::Abandoned => {}
    }
    outcome
}

/// A replay would type a secret's mark as it stands.
fn redacted_course(device: &Device, course: &Course) -> Option<Course> {
    let mut fields = json!(course);
    redact(&|text| device.privacy.redact(text), &mut fields, true);
    let mut redacted: Course = serde_json::from_value(fields).ok()?;
    let mut texts = redacted
        .steps
        .iter_mut()
        .filter_map(|recorded| recorded.step.action.template_mut());
    if texts.any(|(_, text)| text.contains(Secret::MARK)) {
        redacted
            .needs_model
            .get_or_insert("a step's text holds a value that is hidden on this device".to_owned());
    }
    Some(redacted)
}

fn redact(redacted: &dyn Fn(&str) -> String, value: &mut Value, is_protocol: bool) {
    match value {
        Value::String(text) => *text = redacted(text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| redact(redacted, item, is_protocol)),
        Value::Object(fields) => {
            for (name, field) in fields {
                let is_word =
                    field.is_array() || field.as_str().is_some_and(|text| !text.contains(' '));
                let is_id = name.ends_with("id")
                    && field
                        .as_str()
                        .is_some_and(|text| Uuid::try_parse(text).is_ok());
                if !(is_protocol && (is_id || (is_word && OWN_FIELDS.contains(&name.as_str())))) {
                    redact(redacted, field, is_protocol && name != "output");
                }
            }
        }
        _ => {}
    }
}
