//! Reads what a phone says of its clock.

use chrono::{DateTime, FixedOffset, Utc};
use chrono_tz::Tz;

/// What Appium answers, and what Android's `date` prints for `+%Y-%m-%dT%T%z`.
pub fn parse(text: &str) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_str(text.trim(), "%Y-%m-%dT%T%z").ok()
}

/// WebDriverAgent tells only the zone. Foundation calls one that has just an offset `GMT+0530`.
pub fn in_zone(now: DateTime<Utc>, zone: &str) -> Option<DateTime<FixedOffset>> {
    match zone.parse::<Tz>() {
        Ok(zone) => Some(now.with_timezone(&zone).fixed_offset()),
        Err(_) => {
            let offset: FixedOffset = zone.strip_prefix("GMT")?.parse().ok()?;
            Some(now.with_timezone(&offset))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_keeps_its_offset_and_nothing_else_is_taken_for_one() {
        for text in ["2023-10-15T15:34:00-0700\n", "2023-10-15T15:34:00-07:00"] {
            assert_eq!(
                parse(text).unwrap().to_rfc3339(),
                "2023-10-15T15:34:00-07:00"
            );
        }
        assert_eq!(parse("2023-10-15T15:34:00"), None);
        assert_eq!(parse("date: not found"), None);
    }

    #[test]
    fn a_zone_has_a_name_or_an_offset() {
        let now = "2026-07-01T23:00:00Z".parse().unwrap();
        let there = |zone| in_zone(now, zone).map(|time| time.to_rfc3339());
        assert_eq!(there("Europe/Paris").unwrap(), "2026-07-02T01:00:00+02:00");
        assert_eq!(there("GMT+0530").unwrap(), "2026-07-02T04:30:00+05:30");
        assert_eq!((there(""), there("Nowhere")), (None, None));
    }
}
