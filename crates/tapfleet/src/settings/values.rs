//! The kinds of value that a setting can have. Each is read from text, and its error says what that text must be.

use std::str::FromStr;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use tapfleet_protocol::{from_wire_name, loose_name, parse_bool};
use utoipa::PartialSchema;

/// A number from `LEAST` to `MOST`, if it is set.
#[derive(Deserialize)]
#[serde(try_from = "Option<String>", bound = "T: FromStr")]
pub struct Number<T, const LEAST: u64, const MOST: u64>(Option<T>);

impl<T, const LEAST: u64, const MOST: u64> Number<T, LEAST, MOST> {
    pub fn get(self) -> Option<T> {
        self.0
    }

    pub fn or(self, default: T) -> T {
        self.0.unwrap_or(default)
    }
}

impl<T: FromStr, const LEAST: u64, const MOST: u64> TryFrom<Option<String>>
    for Number<T, LEAST, MOST>
{
    type Error = String;

    fn try_from(text: Option<String>) -> Result<Self, String> {
        let Some(text) = text else {
            return Ok(Self(None));
        };
        let range = LEAST as f64..=MOST as f64;
        if text
            .parse()
            .is_ok_and(|number: f64| range.contains(&number))
            && let Ok(number) = text.parse()
        {
            return Ok(Self(Some(number)));
        }

        let takes_fractions = "0.5".parse::<T>().is_ok();
        let kind = if takes_fractions {
            "a number"
        } else {
            "a whole number"
        };
        Err(format!(
            "must be {kind} from {LEAST} to {MOST}, not {text:?}"
        ))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Option<String>")]
pub struct Flag(pub Option<bool>);

impl TryFrom<Option<String>> for Flag {
    type Error = String;

    fn try_from(text: Option<String>) -> Result<Self, String> {
        let parse = |text: String| {
            parse_bool(&text).ok_or_else(|| format!("must be true or false, not {text:?}"))
        };
        text.map(parse).transpose().map(Self)
    }
}

/// A value of an enum of the protocol, in any spelling, if it is set.
#[derive(Deserialize)]
#[serde(
    try_from = "Option<String>",
    bound = "T: PartialSchema + DeserializeOwned"
)]
pub struct Choice<T>(pub Option<T>);

impl<T: PartialSchema + DeserializeOwned> TryFrom<Option<String>> for Choice<T> {
    type Error = String;

    fn try_from(text: Option<String>) -> Result<Self, String> {
        let Some(text) = text else {
            return Ok(Self(None));
        };
        let names: Vec<String> =
            serde_json::from_value(json!(T::schema())["enum"].take()).unwrap_or_default();
        let name = names
            .iter()
            .find(|name| loose_name(name) == loose_name(&text));
        match name.and_then(|name| from_wire_name(name).ok()) {
            Some(chosen) => Ok(Self(Some(chosen))),
            None => Err(format!("must be one of {}, not {text:?}", names.join(", "))),
        }
    }
}

/// Words with commas between, or the file's list, which arrives as JSON. Empty if it is not set.
#[derive(Deserialize)]
#[serde(from = "Option<String>")]
pub struct List(pub Vec<String>);

impl From<Option<String>> for List {
    fn from(text: Option<String>) -> Self {
        let Some(text) = text else {
            return Self(Vec::new());
        };
        let words = text.split([',', '，']).map(|word| word.trim().to_owned());
        Self(serde_json::from_str(&text).unwrap_or_else(|_| words.collect()))
    }
}
