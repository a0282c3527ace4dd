//! A task's `output_schema`. It can refer only to itself: nothing is ever fetched.
//!
//! References let a small schema apply to a value without end, and the validator has no bound of its own. So its way
//! through the schema and the value is walked first, under one.

use jsonschema::{Draft, ReferencingError, Registry, Validator};
use jsonschema_graph::{Keyword, NodeId, Position, SchemaGraph};
use serde_json::{Value, json};

use crate::{Invalid, Output, TaskRequest, effort::Effort, pattern};

const BASE_URI: &str = "json-schema:///";
/// The validator takes a few frames of the stack for each subschema within another.
const MOST_DEPTH: usize = 128;
/// A unit is about 32 bytes that the validator may read, or copy into an error.
const MOST_WORK: usize = 4_000_000;
/// For applying each subschema to one small value.
const MOST_WORK_ALONE: usize = 200_000;
/// Of one subschema on one value, whatever their sizes.
const LEAST_WORK: usize = 8;

#[doc(hidden)]
impl TaskRequest {
    /// What is wrong with an output, by this request's schema.
    pub fn check_output(&self, output: &Output) -> Result<(), String> {
        let Some(schema) = &self.output_schema else {
            return Ok(());
        };
        let output = json!(output);
        let validator = validator(&json!(schema), Some(&output), &mut Effort::default());
        let validator = validator.map_err(|fault| fault.under("output_schema").to_string())?;
        let faults = validator
            .iter_errors(&output)
            .take(3)
            .map(|fault| format!("output{}: {fault}", fault.instance_path()));
        let faults: String = faults
            .collect::<Vec<_>>()
            .join("; ")
            .chars()
            .take(1_000)
            .collect();
        if faults.is_empty() {
            Ok(())
        } else {
            Err(format!("the output does not fit output_schema: {faults}"))
        }
    }

    pub(crate) fn check_output_schema(&self, effort: &mut Effort) -> Result<(), Invalid> {
        match self.output_schema.as_ref().map(|schema| json!(schema)) {
            Some(schema) if effort.is_new("schema", &schema.to_string()) => {
                validator(&schema, None, effort).map(drop)
            }
            _ => Ok(()),
        }
    }
}

/// A validator that is safe to use on `output`.
fn validator(
    schema: &Value,
    output: Option<&Value>,
    effort: &mut Effort,
) -> Result<Validator, Invalid> {
    effort.spend(schema.to_string().len() + path_bytes(schema, 0) / 64)?;
    let registry = Registry::new()
        .draft(Draft::default().detect(schema))
        .add(BASE_URI, schema)
        .map_err(malformed)?;
    let registry = registry.prepare().map_err(malformed)?;
    let graph = graph(&registry).map_err(malformed)?;

    let mut walk = Walk::new(&graph, MOST_WORK_ALONE);
    for node in graph.nodes() {
        check_keywords(&graph, node, effort)?;
        walk.apply(node, &Value::Null, Way::default())?;
    }
    effort.spend((MOST_WORK_ALONE - walk.left) / LEAST_WORK)?;
    if let Some(output) = output {
        walk.left = MOST_WORK;
        walk.apply(graph.root(), output, Way::default())
            .map_err(|fault| Invalid::new("", format!("on this output, it {fault}")))?;
    }
    let options = jsonschema::options().with_pattern_options(jsonschema::PatternOptions::regex());
    options.build(schema).map_err(malformed)
}

/// The validator keeps the whole path and address of each part, so a long name counts for everything under it.
fn path_bytes(part: &Value, above: usize) -> usize {
    let own = above
        + ["$id", "id"]
            .iter()
            .filter_map(|name| part[name].as_str())
            .map(str::len)
            .sum::<usize>();
    own + match part {
        Value::Array(items) => items.iter().map(|item| path_bytes(item, own + 4)).sum(),
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| path_bytes(member, own + name.len()))
            .sum(),
        _ => 0,
    }
}

fn graph<'a>(registry: &'a Registry<'a>) -> Result<SchemaGraph<'a>, ReferencingError> {
    SchemaGraph::build(
        registry
            .resolver(jsonschema::uri::from_str(BASE_URI)?)
            .lookup("")?,
    )
}

fn malformed(error: impl std::fmt::Display) -> Invalid {
    Invalid::new("", format!("is not a JSON Schema: {error}"))
}

fn check_keywords(
    graph: &SchemaGraph<'_>,
    node: NodeId,
    effort: &mut Effort,
) -> Result<(), Invalid> {
    // Where these lead depends on the way that led to them, so the graph cannot tell.
    if graph
        .edges(node)
        .iter()
        .any(|edge| matches!(edge.keyword, Keyword::DynamicRef | Keyword::RecursiveRef))
    {
        return Err(Invalid::new(
            "",
            "cannot use $dynamicRef or $recursiveRef: use $ref",
        ));
    }
    let keywords = graph.node(node).contents();
    let of_names = keywords["patternProperties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str());
    for written in keywords["pattern"].as_str().into_iter().chain(of_names) {
        pattern::check_length(written)?;
        let translated = jsonschema_regex::to_rust_regex(written);
        let translated = translated
            .map_err(|()| malformed(format!("{written:.60} is not a regular expression")))?;
        // Unlike a target's, it is compiled here.
        let weight = pattern::weigh(&translated, effort)?;
        effort.spend(200 + weight * 3 / 2)?;
    }
    Ok(())
}

/// Applies every subschema that the validator might, and checks nothing.
struct Walk<'a> {
    graph: &'a SchemaGraph<'a>,
    /// Of each subschema's own keywords, by its index.
    sizes: Vec<usize>,
    left: usize,
}

/// How a subschema was reached.
#[derive(Clone, Copy, Default)]
struct Way {
    depth: usize,
    /// Of the paths that an error would have.
    bytes: usize,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a SchemaGraph<'a>, left: usize) -> Self {
        let own_size = |node: NodeId| {
            let quoted_in_errors = [
                "const",
                "dependencies",
                "dependentRequired",
                "enum",
                "not",
                "pattern",
                "required",
            ];
            let sizes = quoted_in_errors
                .into_iter()
                .filter_map(|name| graph.node(node).contents().get(name))
                .map(size);
            let path =
                graph.node(node).pointer().len() + graph.node(node).resource().as_str().len();
            LEAST_WORK + graph.edges(node).len() / LEAST_WORK + path / 32 + sizes.sum::<usize>()
        };
        Self {
            graph,
            sizes: graph.nodes().map(own_size).collect(),
            left,
        }
    }

    fn apply(&mut self, node: NodeId, value: &Value, way: Way) -> Result<(), Invalid> {
        if way.depth > MOST_DEPTH {
            return Err(Invalid::new(
                "",
                format!("goes over {MOST_DEPTH} subschemas deep: use fewer references"),
            ));
        }
        let too_much = || {
            Invalid::new(
                "",
                "applies too many subschemas: use fewer references and combinations",
            )
        };
        self.left = self
            .left
            .checked_sub(self.sizes[node.index()] + size(value) + way.bytes / 32)
            .ok_or_else(too_much)?;

        let edges = self.graph.edges(node);
        // To learn what is left unevaluated, the validator applies the other keywords once more.
        let is_twice = edges.iter().any(|edge| {
            matches!(
                edge.keyword,
                Keyword::UnevaluatedProperties | Keyword::UnevaluatedItems
            )
        });
        for edge in edges.iter().chain(edges.iter().filter(|_| is_twice)) {
            let left_behind = if edge.keyword == Keyword::Ref {
                self.graph.node(node).pointer().len()
            } else {
                0
            };
            let mut apply = |name: &str, part: &Value| {
                self.apply(
                    edge.target,
                    part,
                    Way {
                        depth: way.depth + 1,
                        bytes: way.bytes + left_behind + name.len(),
                    },
                )
            };
            match (edge.position, value) {
                (Position::Instance, _) => apply("", value),
                (Position::Member(name), _) => {
                    value.get(name).map_or(Ok(()), |member| apply(name, member))
                }
                (Position::Item(index), _) => {
                    value.get(index).map_or(Ok(()), |item| apply("", item))
                }
                (Position::AnyMember, Value::Object(all)) => {
                    all.iter().try_for_each(|(name, it)| apply(name, it))
                }
                (Position::MemberName, Value::Object(all)) => {
                    all.keys().try_for_each(|name| apply("", &json!(name)))
                }
                (Position::AnyItem, Value::Array(items)) => {
                    items.iter().try_for_each(|item| apply("", item))
                }
                _ => Ok(()),
            }?;
        }
        Ok(())
    }
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 32,
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| 1 + name.len() / 32 + size(member))
            .sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(schema: &Value) -> TaskRequest {
        TaskRequest {
            output_schema: schema.as_object().cloned(),
            ..TaskRequest::default()
        }
    }

    fn judged(schema: &Value, output: &Value) -> Result<(), String> {
        request(schema).check_output(output.as_object().unwrap())
    }

    /// Definitions of which each is made of a reference to the next.
    fn chain(length: usize, link: fn(Value) -> Value) -> Value {
        let links = (0..length).map(|at| {
            (
                at.to_string(),
                link(json!({"$ref": format!("#/$defs/{}", at + 1)})),
            )
        });
        let last = (length.to_string(), json!({"required": ["total"]}));
        json!({"$ref": "#/$defs/0", "$defs": links.chain([last]).collect::<Value>()})
    }

    #[test]
    fn a_schema_that_would_exhaust_a_worker_is_refused_and_if_it_was_stored_fails_its_task() {
        let patterns: Value = (0..50)
            .map(|at| (format!(r"\p{{L}}{{100}}{at}"), json!({})))
            .collect();
        for (schema, cause) in [
            (chain(3_500, |next| next), "subschemas deep"),
            (json!({"$ref": "#"}), "subschemas deep"),
            (
                chain(30, |next| json!({"allOf": [next, next]})),
                "too many subschemas",
            ),
            (
                chain(
                    30,
                    |next| json!({"anyOf": [next], "unevaluatedProperties": false}),
                ),
                "too many subschemas",
            ),
            (
                json!({"$dynamicAnchor": "a", "items": {"$dynamicRef": "#a"}}),
                "use $ref",
            ),
            (json!({"patternProperties": patterns}), "too much to check"),
            (
                json!({"properties": {"k".repeat(100_000): {"anyOf": vec![json!({}); 10_000]}}}),
                "too much to check",
            ),
            (json!({"pattern": r"\p{L}{1000}"}), "too large"),
        ] {
            let refusal = request(&schema)
                .check_output_schema(&mut Effort::default())
                .unwrap_err();
            assert!(refusal.message.contains(cause), "{refusal}");
            assert!(judged(&schema, &json!({})).unwrap_err().contains(cause));
        }
    }

    #[test]
    fn a_schema_that_multiplies_only_on_a_deep_output_is_stopped_there() {
        let schema = json!({"properties": {"a": {"allOf": [{"$ref": "#"}, {"$ref": "#"}]}}, "required": ["b"]});
        let deep = (0..35).fold(json!({}), |inner, _| json!({"a": inner}));
        assert!(
            judged(&schema, &deep)
                .unwrap_err()
                .contains("on this output")
        );
        assert_eq!(judged(&schema, &json!({"a": {"b": 1}, "b": 1})), Ok(()));
        let (schema, name) = (
            json!({"additionalProperties": {"items": false}}),
            "k".repeat(100_000),
        );
        assert!(
            judged(&schema, &json!({name: vec![0; 50_000]}))
                .unwrap_err()
                .contains("on this output")
        );
    }

    #[test]
    fn references_recursion_and_large_outputs_are_judged() {
        assert!(
            judged(&chain(120, |next| next), &json!({}))
                .unwrap_err()
                .contains("total")
        );
        assert_eq!(
            judged(&chain(2_000, |next| json!({"items": next})), &json!({})),
            Ok(())
        );
        let row = json!({"properties": {"name": {"pattern": r"^[\p{L} ]{1,255}$"}, "rows": {"items": {"$ref": "#"}}}});
        let table = |name: &str| json!({"rows": vec![json!({"name": name, "a": 1, "b": 2, "c": 3}); 10_000]});
        for draft in [
            "http://json-schema.org/draft-07/schema#",
            "https://json-schema.org/draft/2020-12/schema",
        ] {
            let schema = json!({"$schema": draft, "$id": "https://example.com/row", "properties": row["properties"]});
            assert_eq!(judged(&schema, &table("Ann")), Ok(()));
            assert!(
                judged(&schema, &table("?"))
                    .unwrap_err()
                    .contains("output/rows/0/name")
            );
        }
    }
}
