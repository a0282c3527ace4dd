//! A flow's variables, and the JavaScript that reads them.

use std::{collections::BTreeMap, ops::RangeInclusive};

use tapfleet_javascript::{Engine, Evaluated, Options, Script};
use tapfleet_maestro::{FlowPlatform, stem};
use tapfleet_protocol::{Secret, template::Placeholder};
use uuid::Uuid;

use crate::context::Context;

pub type Env = BTreeMap<String, String>;

/// Unicode keeps these for a program's own use, so no real text has one.
const NONCHARACTERS: RangeInclusive<char> = '\u{fdd0}'..='\u{fdef}';

pub struct Evaluator {
    pub env: Env,
    pub copied_text: Option<String>,
    /// Started by the first script, since many flows have none.
    engine: Option<Engine>,
    platform: FlowPlatform,
    allowed_hosts: Vec<String>,
    /// A script gets a token in place of each secret, so that it cannot log it, send it or type it in disguise.
    secrets: Vec<(String, String, Secret)>,
}

impl Evaluator {
    pub fn new(cx: &Context<'_>, path: &str) -> Self {
        let with_token =
            |(name, secret): (&String, &Secret)| (token(), name.clone(), secret.clone());
        let secrets: Vec<_> = cx.values.secrets().iter().map(with_token).collect();
        let own = [
            ("MAESTRO_FILENAME", stem(path)),
            ("MAESTRO_DEVICE_UDID", &cx.assignment.device),
            ("MAESTRO_SHARD_ID", "1"),
            ("MAESTRO_SHARD_INDEX", "0"),
        ];

        let mut env = cx.values.variables().clone();
        env.extend(
            secrets
                .iter()
                .map(|(token, name, _)| (name.clone(), token.clone())),
        );
        env.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Self {
            env,
            copied_text: None,
            engine: None,
            platform: cx.env.facts.platform.into(),
            allowed_hosts: cx.env.settings.script_hosts.clone(),
            secrets,
        }
    }

    pub async fn eval(&mut self, text: &str, name: &str) -> Result<Evaluated, String> {
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => Engine::start(self.options()).map_err(|error| error.to_string())?,
        };
        let script = Script {
            text,
            name,
            env: &self.env,
            copied_text: self.copied_text.as_deref(),
        };
        let evaluated = self.engine.insert(engine).eval(script).await;
        evaluated.map_err(|error| self.shown(&error.to_string()))
    }

    /// With placeholders for its secrets.
    pub fn shown(&self, text: &str) -> String {
        self.secrets
            .iter()
            .fold(text.to_owned(), |text, (token, name, _)| {
                text.replace(token, &Placeholder::Secret(name).to_string())
            })
    }

    /// What is really typed for a text, if that holds a secret.
    pub fn typed(&self, text: &str) -> Option<Secret> {
        let typed = self
            .secrets
            .iter()
            .fold(text.to_owned(), |text, (token, _, secret)| {
                text.replace(token, &secret.0)
            });
        (typed != text).then_some(Secret(typed))
    }

    /// Whether a script has cut a token apart, meaning to have a part of its secret.
    pub fn has_broken_token(&self, text: &str) -> bool {
        self.shown(text).contains(|c| NONCHARACTERS.contains(&c))
    }

    fn options(&self) -> Options {
        let platform = match self.platform {
            FlowPlatform::Android => "android",
            FlowPlatform::Ios => "ios",
            FlowPlatform::Web => "web",
        };
        Options {
            platform: platform.to_owned(),
            allowed_hosts: self.allowed_hosts.clone(),
        }
    }
}

fn token() -> String {
    let character = |byte: u8| NONCHARACTERS.clone().nth(usize::from(byte % 32));
    Uuid::new_v4()
        .into_bytes()
        .into_iter()
        .filter_map(character)
        .collect()
}
