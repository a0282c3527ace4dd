//! What a model's name implies. Every part can be overridden, since a name does not always settle it.

use tapfleet_protocol::{AxisOrder, Coordinates, ModelSpec, Profile, PromptSize, Provider, Syntax};

use crate::{
    family::{Family, Maker},
    vendor::VENDORS,
};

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
    let provider = spec.provider.unwrap_or_else(|| usual_provider(spec));
    let vendors = Family::of(&name);
    let is_vendors = vendors.is_some();
    let is_small =
        !is_vendors && (billions(&name).is_some_and(|size| size <= 4.0) || is_at_ollama(spec));
    let prompt = match spec.prompt {
        _ if syntax.is_trained() => PromptSize::Full,
        Some(set) => set,
        None if is_small => PromptSize::Small,
        None => PromptSize::Full,
    };
    let images = spec.images.unwrap_or(if is_vendors { 2 } else { 1 });
    let can_use_computer = provider != Provider::Openai
        && syntax == Syntax::Tools
        && prompt == PromptSize::Full
        && images > 0;
    let has_tool = vendors.is_some_and(|family| has_computer_tool(&family, provider));
    Profile {
        provider,
        coordinates: spec.coordinates.unwrap_or(coordinates),
        axis_order: spec.axis_order.unwrap_or(if name.contains("gemini") {
            AxisOrder::Yx
        } else {
            AxisOrder::Xy
        }),
        syntax,
        // A model that was trained on one form of answer gives no other.
        reflect: !syntax.is_trained() && spec.reflect.unwrap_or(prompt == PromptSize::Full),
        computer_use: can_use_computer && spec.computer_use.unwrap_or(has_tool),
        prompt,
        images,
        // No vendor shrinks a picture of this size again, which would shift every point. It is 1456 of Claude's tiles.
        max_long_edge: spec.max_long_edge.unwrap_or(1456),
        max_short_edge: spec.max_short_edge.unwrap_or(768),
    }
}

/// At its vendor, a model gets that vendor's own API. A gateway gets Chat Completions wherever that will do.
fn usual_provider(spec: &ModelSpec) -> Provider {
    let (name, base_url) = (
        spec.model.as_deref().unwrap_or_default(),
        spec.base_url.as_deref(),
    );
    let at_vendor = VENDORS
        .iter()
        .filter(|vendor| base_url.is_some() || vendor.has_model(name))
        .find_map(|vendor| vendor.api(None, base_url));
    match (at_vendor, Family::of(name).filter(|_| !name.contains('/'))) {
        (Some(api), _) => api.provider,
        (None, Some(family)) if family.maker == Maker::Anthropic => Provider::Anthropic,
        (None, Some(family)) if family.needs_responses() => Provider::OpenaiResponses,
        _ => Provider::Openai,
    }
}

fn has_computer_tool(family: &Family, provider: Provider) -> bool {
    let own_api = match family.maker {
        Maker::Anthropic => Provider::Anthropic,
        Maker::Openai => Provider::OpenaiResponses,
        Maker::Google => Provider::Gemini,
    };
    provider == own_api && family.has_computer_tool()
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

    fn served(name: &str, base_url: &str) -> Profile {
        profile(&ModelSpec {
            model: Some(name.into()),
            base_url: Some(base_url.into()),
            ..ModelSpec::default()
        })
    }

    #[test]
    fn the_server_decides_the_api_and_with_it_the_computer_tool() {
        let (gateway, google) = (
            "https://gateway.example/v1",
            "https://generativelanguage.googleapis.com/v1beta",
        );
        for (name, base_url, provider, computer_use) in [
            (
                "gpt-6-sol",
                "https://api.openai.com/v1/",
                Provider::OpenaiResponses,
                true,
            ),
            ("gpt-6-sol", gateway, Provider::Openai, false),
            ("gpt-7-nova", gateway, Provider::OpenaiResponses, true),
            ("claude-opus-5-6", gateway, Provider::Anthropic, true),
            ("claude-sonnet-4-6", gateway, Provider::Anthropic, false),
            (
                "anthropic/claude-opus-5.6",
                gateway,
                Provider::Openai,
                false,
            ),
            ("gemini-4-neon", google, Provider::Gemini, true),
            (
                "gemini-4-neon",
                &format!("{google}/openai"),
                Provider::Openai,
                false,
            ),
        ] {
            let found = served(name, base_url);
            assert_eq!(
                (found.provider, found.computer_use),
                (provider, computer_use),
                "{name} at {base_url}"
            );
        }
    }

    #[test]
    fn a_small_model_or_a_short_context_gets_the_small_prompt() {
        for (name, port, is_small) in [
            ("SmolLM2-1.7B-Instruct", 8000, true),
            ("smollm2-360m.gguf", 8000, true),
            ("qwen3-vl:4b", 8000, true),
            ("Qwen3-VL-30B-A3B", 8000, false),
            ("qwen3-vl:32b", 11434, true),
            ("ui-tars-2b", 11434, false),
            ("gpt-6-luna", 11434, false),
        ] {
            let found = served(name, &format!("http://127.0.0.1:{port}/v1"));
            assert_eq!(found.prompt == PromptSize::Small, is_small, "{name}");
            assert!(!(is_small && found.reflect), "{name}");
        }
    }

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
            ("gpt-6-sol", "OpenaiResponses ImageAbsolute Xy Tools"),
            ("gpt-6.3-astra", "OpenaiResponses ImageAbsolute Xy Tools"),
            ("gemini-4-neon", "Gemini Normalized1000 Yx Tools"),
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
