//! What a model's name implies. Every part can be overridden, since a name does not always settle it.

use tapfleet_protocol::{AxisOrder, Coordinates, ModelSpec, Profile, PromptSize, Provider, Syntax};

/// The first family whose words are all in the name wins. Any other model names pixels, and calls tools.
const FAMILIES: [(&[&str], Coordinates, Syntax); 10] = [
    (
        &["doubao", "ui-tars"],
        Coordinates::Normalized1000,
        Syntax::UiTars,
    ),
    (
        &["ui-tars", "1.5"],
        Coordinates::SmartResize,
        Syntax::UiTars,
    ),
    (&["ui-tars"], Coordinates::Normalized1000, Syntax::UiTars),
    (&["autoglm"], Coordinates::Normalized1000, Syntax::Autoglm),
    (&["qwen2.5", "vl"], Coordinates::SmartResize, Syntax::Json),
    (&["qwen-vl"], Coordinates::SmartResize, Syntax::Json),
    (&["qwen"], Coordinates::Normalized1000, Syntax::Tools),
    (&["gemini"], Coordinates::Normalized1000, Syntax::Tools),
    (&["doubao"], Coordinates::Normalized1000, Syntax::Tools),
    (&["glm"], Coordinates::Normalized1000, Syntax::Tools),
];
/// These cannot stop reasoning, and Chat Completions refuses tools while they do.
const ALWAYS_REASONING: [&str; 3] = ["-astra", "gpt-6.1-sol", "gpt-6.2-sol"];

pub fn profile(spec: &ModelSpec) -> Profile {
    let name = spec
        .model
        .as_deref()
        .unwrap_or_default()
        .to_lowercase()
        .replace('_', "-");
    let family = FAMILIES
        .iter()
        .find(|(words, ..)| words.iter().all(|word| name.contains(word)));
    let (coordinates, syntax) = family.map_or(
        (Coordinates::ImageAbsolute, Syntax::Tools),
        |&(_, space, syntax)| (space, syntax),
    );
    let syntax = spec.syntax.unwrap_or(syntax);
    let provider = match name {
        _ if name.starts_with("claude") => Provider::Anthropic,
        _ if name.starts_with("gpt-")
            && ALWAYS_REASONING.iter().any(|part| name.contains(part)) =>
        {
            Provider::OpenaiResponses
        }
        _ => Provider::Openai,
    };
    let is_vendors = is_vendors(&name);
    let is_small =
        !is_vendors && (billions(&name).is_some_and(|size| size <= 4.0) || is_at_ollama(spec));
    let prompt = match spec.prompt {
        _ if syntax.is_trained() => PromptSize::Full,
        Some(set) => set,
        None if is_small => PromptSize::Small,
        None => PromptSize::Full,
    };
    Profile {
        provider: spec.provider.unwrap_or(provider),
        coordinates: spec.coordinates.unwrap_or(coordinates),
        axis_order: spec.axis_order.unwrap_or(if name.contains("gemini") {
            AxisOrder::Yx
        } else {
            AxisOrder::Xy
        }),
        syntax,
        // A model that was trained on one form of answer gives no other.
        reflect: !syntax.is_trained() && spec.reflect.unwrap_or(prompt == PromptSize::Full),
        computer_use: spec.computer_use.unwrap_or(false),
        prompt,
        images: spec.images.unwrap_or(if is_vendors { 2 } else { 1 }),
        // No vendor shrinks a picture of this size again, which would shift every point. It is 1456 of Claude's tiles.
        max_long_edge: spec.max_long_edge.unwrap_or(1456),
        max_short_edge: spec.max_short_edge.unwrap_or(768),
    }
}

fn is_vendors(name: &str) -> bool {
    let name = name.rsplit('/').next().unwrap_or_default();
    ["claude", "gpt-", "gemini"]
        .iter()
        .any(|start| name.starts_with(start))
        && !name.starts_with("gpt-oss")
}

/// The parameters that a name such as `qwen3:1.7b` or `smollm2-360m` shows.
fn billions(name: &str) -> Option<f64> {
    name.split(['-', ':', '/', ' ']).find_map(|word| {
        let word = word.trim_end_matches(".gguf");
        let number = |unit| word.strip_suffix(unit)?.parse::<f64>().ok();
        number('b').or(number('m').map(|millions| millions / 1e3))
    })
}

fn is_at_ollama(spec: &ModelSpec) -> bool {
    let url = spec
        .base_url
        .as_deref()
        .and_then(|url| url::Url::parse(url).ok());
    url.is_some_and(|url| url.port() == Some(11434))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_picks_its_profile_and_a_setting_wins() {
        let of = |name: &str, coordinates: Option<Coordinates>| {
            let found = profile(&ModelSpec {
                model: Some(name.into()),
                coordinates,
                ..ModelSpec::default()
            });
            format!(
                "{:?} {:?} {:?} {:?}",
                found.provider, found.coordinates, found.axis_order, found.syntax
            )
        };
        for (name, expected) in [
            ("claude-opus-5-6", "Anthropic ImageAbsolute Xy Tools"),
            ("gpt-6-sol", "Openai ImageAbsolute Xy Tools"),
            ("gpt-6.3-astra", "OpenaiResponses ImageAbsolute Xy Tools"),
            ("gemini-4-neon", "Openai Normalized1000 Yx Tools"),
            ("Qwen/Qwen2.5-VL-7B-Instruct", "Openai SmartResize Xy Json"),
            ("Qwen/Qwen3-VL-8B", "Openai Normalized1000 Xy Tools"),
            (
                "ByteDance-Seed/UI-TARS-1.5-7B",
                "Openai SmartResize Xy UiTars",
            ),
            ("UI-TARS-72B-DPO", "Openai Normalized1000 Xy UiTars"),
            ("doubao-1.5-ui-tars", "Openai Normalized1000 Xy UiTars"),
            ("doubao-seed-1.6", "Openai Normalized1000 Xy Tools"),
            ("glm-4.6v", "Openai Normalized1000 Xy Tools"),
            ("AutoGLM-Phone-9B", "Openai Normalized1000 Xy Autoglm"),
            ("unheard-of", "Openai ImageAbsolute Xy Tools"),
        ] {
            assert_eq!(of(name, None), expected, "{name}");
        }
        assert_eq!(
            of("ui-tars-1.5", Some(Coordinates::Normalized999)),
            "Openai Normalized999 Xy UiTars"
        );
    }
}
