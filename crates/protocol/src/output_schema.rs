//! A task's `output_schema`. It can refer only to itself: nothing is ever fetched.

use serde_json::{Value, json};

use crate::{Output, TaskRequest};

#[doc(hidden)]
impl TaskRequest {
    /// What is wrong with an output, by this request's schema.
    pub fn check_output(&self, output: &Output) -> Result<(), String> {
        let (Some(validator), output) = (self.output_validator()?, json!(output)) else { return Ok(()) };
        let faults =
            validator.iter_errors(&output).take(3).map(|fault| format!("output{}: {fault}", fault.instance_path()));
        let faults: String = faults.collect::<Vec<_>>().join("; ").chars().take(1_000).collect();
        if faults.is_empty() { Ok(()) } else { Err(format!("the output does not fit output_schema: {faults}")) }
    }

    pub(crate) fn output_validator(&self) -> Result<Option<jsonschema::Validator>, String> {
        let options = jsonschema::options().with_pattern_options(jsonschema::PatternOptions::regex());
        let built = self.output_schema.clone().map(|schema| options.build(&Value::Object(schema))).transpose();
        built.map_err(|error| format!("is not a JSON Schema: {error}"))
    }
}
