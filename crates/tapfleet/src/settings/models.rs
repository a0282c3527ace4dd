//! The settings of a worker's model, and of its helpers.

use anyhow::{anyhow, bail};
use serde::Serialize;
use tapfleet_model::ModelConfig;
use tapfleet_protocol::{
    AxisOrder, Coordinates, ModelSpec, Provider, Secret, Syntax, loose_name, wire_name,
    worker::Models,
};

use super::Settings;

impl Settings {
    pub fn models(&self) -> anyhow::Result<Models<ModelConfig>> {
        let checker = self.helper("checker")?;
        if let Some(checker) = checker
            .as_ref()
            .filter(|checker| checker.profile.syntax.is_trained())
        {
            bail!(
                "{} only chooses steps: set TAPFLEET_CHECKER to a model that calls tools or writes JSON",
                checker.name
            );
        }
        Ok(Models {
            planner: self.model("model")?,
            locator: self.helper("locator")?,
            summarizer: self.helper("summarizer")?,
            checker,
        })
    }

    /// A vendor's key alone picks the planner, and never a helper.
    fn helper(&self, section: &str) -> anyhow::Result<Option<ModelConfig>> {
        match self.spec(section)? {
            spec if spec == ModelSpec::default() => Ok(None),
            ModelSpec { model: None, .. } => bail!(
                "TAPFLEET_{} is not set, though other {section} settings are: name its model",
                section.to_uppercase()
            ),
            _ => self.model(section),
        }
    }

    fn model(&self, section: &str) -> anyhow::Result<Option<ModelConfig>> {
        let own_variables = |why: String| {
            anyhow!(why.replace(
                "TAPFLEET_MODEL",
                &format!("TAPFLEET_{}", section.to_uppercase())
            ))
        };
        let resolved = ModelConfig::resolve(self.spec(section)?, |name| self.variable(name));
        let Some(config) = resolved.map_err(own_variables)? else {
            return Ok(None);
        };
        let config = ModelConfig {
            allows_plain_http: self.allows_plain_http()?,
            ..config
        };
        config.check_encryption().map_err(own_variables)?;
        Ok(Some(config))
    }

    fn spec(&self, section: &str) -> anyhow::Result<ModelSpec> {
        use Coordinates::{
            ImageAbsolute, Normalized01, Normalized999, Normalized1000, SmartResize,
        };

        let key = |name: &str| format!("{section}.{name}");
        let object = |json: &str| {
            serde_json::from_str(json).map_err(|error| format!("must be a JSON object ({error})"))
        };
        Ok(ModelSpec {
            model: self.text(&key("name"))?,
            provider: self.choice(
                &key("provider"),
                &[
                    Provider::Anthropic,
                    Provider::Openai,
                    Provider::OpenaiResponses,
                ],
            )?,
            base_url: self.text(&key("base_url"))?,
            api_key: self.text(&key("api_key"))?.map(Secret),
            coordinates: self.choice(
                &key("coordinates"),
                &[
                    ImageAbsolute,
                    SmartResize,
                    Normalized1000,
                    Normalized999,
                    Normalized01,
                ],
            )?,
            axis_order: self.choice(&key("axis_order"), &[AxisOrder::Xy, AxisOrder::Yx])?,
            syntax: self.choice(
                &key("syntax"),
                &[
                    Syntax::Tools,
                    Syntax::Json,
                    Syntax::UiTars,
                    Syntax::Autoglm,
                    Syntax::Qwen,
                ],
            )?,
            reflect: self.flag(&key("reflect"))?,
            images: self.number(&key("images"), 0..=3)?,
            max_long_edge: self.number(&key("max_long_edge"), 64..=8_000)?,
            max_short_edge: self.number(&key("max_short_edge"), 64..=8_000)?,
            timeout_s: self.number(&key("timeout_s"), 1..=3_600)?,
            extra_body: self.get(&key("extra_body"), object)?.unwrap_or_default(),
            input_price: self.number(&key("input_price"), 0.0..=100_000.0)?,
            output_price: self.number(&key("output_price"), 0.0..=100_000.0)?,
            ..ModelSpec::default()
        })
    }

    fn choice<T: Copy + Serialize>(&self, key: &str, among: &[T]) -> anyhow::Result<Option<T>> {
        self.get(key, |text| {
            let names: Vec<String> = among.iter().map(wire_name).collect();
            let chosen = names
                .iter()
                .zip(among)
                .find(|(name, _)| loose_name(name) == loose_name(text));
            chosen
                .map(|(_, value)| *value)
                .ok_or_else(|| format!("must be one of {}, not {text:?}", names.join(", ")))
        })
    }
}
