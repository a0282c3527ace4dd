//! A JSON Schema for task files as people write them. It is draft 7, which editors know best.
//!
//! It is made from the schema of requests, so a new action or field appears in it by itself.

use serde_json::{Map, Value, json};
use tapfleet_protocol::schema;

use crate::shorthand::{actions, field_names, has, list_field, main_field};

const SCALAR: [&str; 3] = ["string", "number", "boolean"];

pub fn json_schema() -> Value {
    let mut definitions = Definitions::default();
    let mut task = definitions.convert(schema::named("TaskRequest"));
    task["properties"]["$schema"] = json!({"type": "string", "description": "This schema."});
    task["anyOf"] =
        json!(["steps", "goal", "maestro", "manual"].map(|it| json!({"required": [it]})));

    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Tapfleet task file",
        "anyOf": [task, {"type": "array", "minItems": 1, "items": reference("Step")}],
        "definitions": definitions.0,
    })
}

#[derive(Default)]
struct Definitions(Map<String, Value>);

impl Definitions {
    /// The schema of a request's value, with what a task file may write in its place.
    fn convert(&mut self, strict: &Value) -> Value {
        let mut optional = strict["oneOf"].as_array().into_iter().flatten();
        if let Some(inner) = optional.find(|it| it["type"] != "null") {
            return described(self.convert(inner), &strict["description"]);
        }
        if let Some(name) = strict["$ref"].as_str().and_then(|it| it.rsplit('/').next()) {
            return described(self.define(name), &strict["description"]);
        }
        let Some(mut keywords) = strict.as_object().cloned() else {
            return strict.clone();
        };
        keywords.retain(|keyword, _| keyword != "format" && keyword != "propertyNames");

        let mut loose = Value::from(keywords);
        for (field, inner) in strict["properties"].as_object().into_iter().flatten() {
            loose["properties"][field] = match field.as_str() {
                "then" | "else" => json!({"anyOf": [self.convert(inner), reference("Step")]}),
                _ => self.convert(inner),
            };
            loose["additionalProperties"] = false.into();
        }
        for keyword in ["items", "additionalProperties"] {
            if strict[keyword].is_object() {
                loose[keyword] = self.convert(&strict[keyword]);
            }
        }
        loosen_type(loose, strict)
    }

    fn define(&mut self, name: &str) -> Value {
        let own_name = if name == "Action" { "Step" } else { name };
        if !self.0.contains_key(own_name) {
            // Reserved first, since a definition may refer to itself.
            self.0.insert(own_name.to_owned(), Value::Null);
            let definition = match name {
                "Action" => self.step(),
                "Target" => self.target(),
                _ => self.convert(schema::named(name)),
            };
            self.0.insert(own_name.to_owned(), definition);
        }
        reference(own_name)
    }

    fn target(&mut self) -> Value {
        let mut target = self.convert(schema::named("Target"));
        for axis in ["x", "y"] {
            target["properties"][axis]["type"] = json!(["integer", "string"]);
            target["properties"][axis]["pattern"] = "%$".into();
        }
        target["type"] = json!(["object", "string", "number", "boolean"]);
        target["minProperties"] = 1.into();
        target
    }

    fn step(&mut self) -> Value {
        let (mut forms, mut bare) = (Vec::new(), Vec::new());
        for (name, action) in actions() {
            let long = self.convert(action);
            self.0.insert(format!("{name}.long"), long);
            self.0
                .insert(format!("{name}.fields"), fields(name, action));
            forms.push(short_form(name, action));
            if needs_nothing(name, action) {
                bare.push(json!({"const": name, "description": action["description"]}));
            }
        }

        let long = actions().map(|(name, _)| reference(&format!("{name}.long")));
        json!({"anyOf": forms.into_iter().chain(bare).chain(long).collect::<Value>()})
    }
}

/// Unquoted text may look like a number, and one value may stand for a list of it.
fn loosen_type(mut loose: Value, strict: &Value) -> Value {
    let kind = strict["type"].as_str().or(strict["type"][0].as_str());
    match kind {
        Some("string") if strict["enum"].is_null() => loose["type"] = json!(SCALAR),
        Some("boolean") => {
            loose["type"] = json!(["boolean", "string"]);
            loose["pattern"] = "^([Yy]es|[Nn]o|[Oo]n|[Oo]ff)$".into();
        }
        Some("array") if schema::resolve(&strict["items"])["type"] == "string" => {
            let one = loose["items"].clone();
            loose["type"] = "array".into();
            return described(json!({"anyOf": [loose, one]}), &strict["description"]);
        }
        Some(kind) => loose["type"] = kind.into(),
        None => {}
    }
    loose
}

/// What may stand under an action's name or beside it: its own fields, its target's and its comparison's.
fn fields(name: &str, action: &Value) -> Value {
    let mut properties = Map::new();
    for (part, definition) in [("target", "Target"), ("comparison", "Comparison")] {
        let names = field_names(schema::named(definition)).filter(|_| has(action, part));
        properties.extend(names.map(|field| (field.to_owned(), field_of(definition, field))));
    }
    for field in field_names(action).filter(|field| *field != "action") {
        properties.insert(field.to_owned(), own_field(name, field));
    }
    if has(action, "items") {
        let either = ["in", "items"].map(|field| own_field(name, field));
        properties.insert("in".to_owned(), json!({"anyOf": either}));
    }
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn short_form(name: &str, action: &Value) -> Value {
    let main = main_field(name);
    let mut values = vec![reference(&format!("{name}.fields"))];
    match main {
        "purpose" => {}
        "comparison" => values.push(json!({"type": SCALAR})),
        _ => values.push(json!({"allOf": [own_field(name, main)], "not": {"type": "object"}})),
    }
    values.extend(list_field(name, action).map(|field| own_field(name, field)));
    if name == "if" || (main != "target" && main != "text") {
        values.push(json!({"type": "null"}));
    }

    let mut form = fields(name, action);
    form["description"] = action["description"].clone();
    form["properties"][name] = json!({"description": action["description"], "anyOf": values});
    form["required"] = json!([name]);
    let demands: Vec<Value> = required(action)
        .filter(|field| !matches!(*field, "target" | "comparison"))
        .map(|field| demand(name, action, field))
        .collect();
    if !demands.is_empty() {
        form["allOf"] = demands.into();
    }
    form
}

/// A field must stand beside the action's name or under it, unless the value there stands for it.
fn demand(name: &str, action: &Value, field: &str) -> Value {
    let mut under = json!({"type": ["object"], "required": [field]});
    if field == main_field(name) {
        under["type"] = json!(["object", "array", "string", "number", "boolean"]);
    } else if list_field(name, action) == Some(field) {
        under["type"] = json!(["object", "array"]);
    }
    json!({"anyOf": [{"required": [field]}, {"properties": {name: under}}]})
}

/// Blocks and pictures need one of several fields, which their schemas do not say.
fn needs_nothing(name: &str, action: &Value) -> bool {
    let has_choice = ["steps", "then", "threshold"]
        .iter()
        .any(|it| has(action, it));
    required(action).next().is_none() && !has_choice && main_field(name) != "target"
}

fn required(action: &Value) -> impl Iterator<Item = &str> {
    let fields = action["required"].as_array().into_iter().flatten();
    fields
        .filter_map(Value::as_str)
        .filter(|it| *it != "action")
}

fn own_field(action: &str, field: &str) -> Value {
    field_of(&format!("{action}.long"), field)
}

fn field_of(definition: &str, field: &str) -> Value {
    reference(&format!("{definition}/properties/{field}"))
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}

/// Draft 7 ignores whatever stands beside a `$ref`.
fn described(mut schema: Value, description: &Value) -> Value {
    if description.is_null() {
        return schema;
    }
    if schema.get("$ref").is_some() {
        schema = json!({"allOf": [schema]});
    }
    schema["description"] = description.clone();
    schema
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use jsonschema::Validator;

    use super::*;
    use crate::task_text::{TaskText, parse_value};

    fn root() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
    }

    fn validator() -> Validator {
        jsonschema::draft7::new(&json_schema()).unwrap()
    }

    fn fits(validator: &Validator, text: &str) -> bool {
        validator.is_valid(&parse_value(text).unwrap().0)
    }

    fn texts(folder: &str, extension: &str) -> Vec<String> {
        let paths = std::fs::read_dir(root().join(folder)).unwrap();
        paths
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|it| it == extension))
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect()
    }

    #[test]
    fn the_committed_schema_is_current() {
        let committed = std::fs::read_to_string(root().join("task.schema.json")).unwrap();
        assert!(
            committed.parse::<Value>().unwrap() == json_schema(),
            "run `tapfleet schema > task.schema.json`"
        );
    }

    #[test]
    fn every_task_file_of_the_examples_and_the_manual_fits() {
        let mut pages = texts("docs", "md");
        pages.extend(texts("", "md"));
        let blocks = pages.iter().flat_map(|page| page.split("```yaml").skip(1));
        let blocks = blocks.filter_map(|rest| rest.split_once('\n')?.1.split("```").next());

        let mut tasks = texts("examples", "yaml");
        tasks.extend(blocks.map(str::to_owned));
        // The manual also shows Maestro's flows and settings.
        tasks.retain(|text| TaskText::read(text, 1).faults.is_empty());
        assert!(tasks.len() > 10);

        let validator = validator();
        for task in tasks {
            assert!(fits(&validator, &task), "{task}");
        }
    }

    #[test]
    fn every_form_of_a_step_fits_and_is_read() {
        let validator = validator();
        for step in [
            "hide_keyboard",
            "scroll",
            "tap: 7",
            "tap: {text: Delete, left_of: Ada, button: right}",
            "tap: {x: 50%, y: 90%}",
            "{tap: Delete, above: {id: total}, optional: yes}",
            "{action: tap, target: {point: '50%, 90%'}}",
            "press_key: ctrl+s",
            "press_key: [ctrl, s]",
            "{read: Total, into: total}",
            "swipe: {from: a, to: {x: 1, y: 2}}",
            "{if: Sign in, then: [tap: a], else: {tap: b}}",
            "if: {value: a, greater_than: 1, then: [hide_keyboard]}",
            "retry: [tap: a]",
            "{retry: 3, steps: [tap: a]}",
            "{for_each: [a, {b: c}], as: name, steps: [tap: a]}",
            "for_each: {in: [a], steps: [tap: a]}",
            "{run_flow: a.yaml, variables: {pin: 1234}}",
            "{compare: a, at_least: 10}",
            "{goal: Pay, max_steps: 5}",
        ] {
            let text = format!("$schema: task.schema.json\nsteps:\n- {step}");
            assert!(fits(&validator, &text), "{step}");
            assert_eq!(TaskText::read(&text, 1).faults, [], "{step}");
        }
    }

    #[test]
    fn typical_mistakes_do_not_fit() {
        let validator = validator();
        for text in [
            "name: nothing to do",
            "stpes: [tap: a]",
            "goal: a\npriority: high",
            "- tapp: a",
            "- tap",
            "- tap:",
            "- tap: {txet: a}",
            "- {tap: a, wait: 5}",
            "- {tap: a, optional: maybe}",
            "- wait: 2s",
            "- scroll: north",
            "- read: Total",
            "- retry: 3",
            "- hide_keyboard: false",
            "- {if: a, then: [tapp: b]}",
            "- {if: {platform: symbian}, then: [tap: b]}",
            "- {action: tap}",
        ] {
            assert!(!fits(&validator, text), "{text}");
        }
    }
}
