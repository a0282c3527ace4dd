//! The values of a phone's settings that a task may change.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Orientation {
    Portrait,
    /// With the top of the phone to the left.
    Landscape,
    /// With the top of the phone to the right.
    LandscapeRight,
    UpsideDown,
}

/// In degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Location {
    pub latitude: f64,
    pub longitude: f64,
}

/// As a map's "copy coordinates" gives it.
impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let degrees = |number: &str, most: f64| {
            let number: f64 = number.trim().replace('−', "-").parse().ok()?;
            (number.abs() <= most).then_some(number)
        };
        let read = || {
            let (latitude, longitude) = text.split_once(',')?;
            Some(Self {
                latitude: degrees(latitude, 90.0)?,
                longitude: degrees(longitude, 180.0)?,
            })
        };
        read().ok_or_else(|| {
            format!(
                "{} is no location: give a latitude up to 90 and a longitude up to 180, as in 55.676, -12.568",
                quoted(text)
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_two_numbers_on_the_globe() {
        let place = Location {
            latitude: -33.9,
            longitude: 151.2,
        };
        assert_eq!(" −33.9,151.2 ".parse(), Ok(place));
        for text in ["151.2, -33.9", "55,6, 12,5", "NaN, 0", "55.6", "Oslo", ""] {
            assert!(text.parse::<Location>().is_err(), "{text}");
        }
    }
}
