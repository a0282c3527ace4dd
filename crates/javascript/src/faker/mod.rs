//! The part of DataFaker that flows commonly use, under DataFaker's names.

mod arguments;
mod methods;

use serde_json::Value;

use arguments::{Arguments, MAX_LENGTH};
use methods::{METHODS, Method};

const EXPRESSION: &str = "expression";

/// Whether `faker.NAME()` gives an object with methods, as `faker.name()` does.
pub(crate) fn is_provider(name: &str) -> bool {
    methods_of(name).next().is_some()
}

/// Names are `provider.method`, or just `method` for one of `faker` itself.
pub(crate) fn check(name: &str) -> Result<(), String> {
    if name == EXPRESSION {
        return Ok(());
    }
    find(name).map(drop)
}

pub(crate) fn check_expression(template: &str) -> Result<(), String> {
    expand(template, |name, _| find(name).map(|_| Value::Null)).map(drop)
}

pub(crate) fn call(name: &str, arguments: &[Value]) -> Result<Value, String> {
    if name == EXPRESSION {
        let template = Arguments(arguments)
            .text(0)
            .map_err(|cause| format!("faker.expression: {cause}"))?;
        return expand(&template, generate).map(Value::from);
    }
    generate(name, arguments)
}

fn generate(name: &str, arguments: &[Value]) -> Result<Value, String> {
    let (most_arguments, method) = find(name)?;
    if arguments.len() > most_arguments {
        return Err(format!(
            "{} is supported with at most {most_arguments} arguments: leave the others out",
            as_written(name)
        ));
    }
    method(Arguments(arguments)).map_err(|cause| format!("{}: {cause}", as_written(name)))
}

fn methods_of(provider: &str) -> impl Iterator<Item = &'static str> {
    METHODS
        .iter()
        .filter_map(move |(name, ..)| name.strip_prefix(provider)?.strip_prefix('.'))
}

/// Expressions may also say `Name.first_name`.
fn find(name: &str) -> Result<(usize, Method), String> {
    let plain = name.replace('_', "");
    if let Some(&(_, most, method)) = METHODS
        .iter()
        .find(|(known, ..)| known.eq_ignore_ascii_case(&plain))
    {
        return Ok((most, method));
    }

    let provider = name.split('.').next().unwrap_or_default();
    let mut known: Vec<_> = methods_of(provider).collect();
    if known.is_empty() {
        known.extend(
            METHODS
                .iter()
                .filter_map(|(name, ..)| name.split('.').next()),
        );
        known.dedup();
    }
    Err(format!(
        "{} is not supported: use one of {}",
        as_written(name),
        known.join(", ")
    ))
}

fn as_written(name: &str) -> String {
    format!("faker.{}()", name.replace('.', "()."))
}

/// Fills in each `#{provider.method 'argument','argument'}`.
fn expand(
    template: &str,
    value_of: impl Fn(&str, &[Value]) -> Result<Value, String>,
) -> Result<String, String> {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, directive)) = rest.split_once("#{") {
        let mut is_quoted = false;
        let (inside, after) = directive
            .split_once(|c| {
                is_quoted ^= c == '\'';
                c == '}' && !is_quoted
            })
            .ok_or("a #{ in faker.expression is not closed: add its }")?;
        let (name, arguments) = inside.trim().split_once(' ').unwrap_or((inside.trim(), ""));
        if arguments.contains("#{") {
            return Err(
                "faker.expression does not support one #{ inside another: use two calls".into(),
            );
        }
        let arguments: Vec<Value> = arguments
            .split('\'')
            .skip(1)
            .step_by(2)
            .map(Value::from)
            .collect();

        text.push_str(before);
        text.push_str(&arguments::as_text(&value_of(name, &arguments)?));
        if text.len() > MAX_LENGTH {
            return Err(format!(
                "faker.expression makes at most {MAX_LENGTH} characters"
            ));
        }
        rest = after;
    }
    Ok(text + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_arguments_make_a_method_panic() {
        let odd = [0, -1, 3, i64::MAX, i64::MIN].map(Value::from);
        for (name, most, _) in METHODS {
            for a in &odd {
                for b in &odd {
                    let arguments = [a.clone(), b.clone(), a.clone()];
                    for count in 0..=3.min(*most) {
                        match call(name, &arguments[..count]) {
                            Ok(value) => assert!(!value.is_null(), "{name}"),
                            Err(message) => assert!(message.starts_with("faker."), "{message}"),
                        }
                    }
                }
            }
        }
    }
}
