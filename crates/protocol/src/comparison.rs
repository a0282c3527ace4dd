//! How a script checks a value.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::quoted;

/// A value, and what must all be true of it. Every field may have placeholders.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Comparison {
    pub value: String,
    /// The same text, but for spacing at its ends; or the same amount, as `1234.5` is for `$1,234.50`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub equals: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_equals: Option<String>,
    /// A part of it, in any letter case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub includes: Option<String>,
    /// A regular expression that fits a part of it, in any letter case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matches: Option<String>,
    /// This and the next three need a number on each side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub less_than: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub greater_than: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<String>,
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Relation {
    Equals,
    NotEquals,
    Includes,
    Matches,
    LessThan,
    GreaterThan,
    AtLeast,
    AtMost,
}

macro_rules! relations {
    ($comparison:expr, $borrow:ident) => {
        [
            (Relation::Equals, $comparison.equals.$borrow()),
            (Relation::NotEquals, $comparison.not_equals.$borrow()),
            (Relation::Includes, $comparison.includes.$borrow()),
            (Relation::Matches, $comparison.matches.$borrow()),
            (Relation::LessThan, $comparison.less_than.$borrow()),
            (Relation::GreaterThan, $comparison.greater_than.$borrow()),
            (Relation::AtLeast, $comparison.at_least.$borrow()),
            (Relation::AtMost, $comparison.at_most.$borrow()),
        ]
        .into_iter()
        .filter_map(|(relation, other)| Some((relation, other?)))
    };
}

#[doc(hidden)]
impl Comparison {
    pub fn relations(&self) -> impl Iterator<Item = (Relation, &String)> {
        relations!(self, as_ref)
    }

    /// With their field names.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut String)> {
        let others = relations!(self, as_mut).map(|(relation, text)| (relation.into(), text));
        std::iter::once(("value", &mut self.value)).chain(others)
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Equals => "equals",
            Self::NotEquals => "differs from",
            Self::Includes => "includes",
            Self::Matches => "matches",
            Self::LessThan => "is less than",
            Self::GreaterThan => "is greater than",
            Self::AtLeast => "is at least",
            Self::AtMost => "is at most",
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self
            .relations()
            .map(|(relation, other)| format!("{relation} {}", quoted(other)))
            .collect();
        write!(f, "{} {}", quoted(&self.value), parts.join(" and "))
    }
}
