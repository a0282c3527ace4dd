//! Reads the `Range` header of a download.

use std::ops::Range;

use axum::http::{HeaderMap, header};

#[derive(Debug, PartialEq, Eq)]
pub enum Wanted {
    Whole,
    Part(Range<u64>),
    PastTheEnd,
}

impl Wanted {
    /// As HTTP allows, anything but one well-formed range of bytes gets the whole. So does any
    /// `If-Range`, since no reply has a validator that it could match.
    pub fn of(headers: &HeaderMap, length: u64) -> Self {
        if headers.contains_key(header::IF_RANGE) {
            return Self::Whole;
        }
        let value = headers.get(header::RANGE).and_then(|it| it.to_str().ok());
        match value.and_then(|value| parse(value, length)) {
            None => Self::Whole,
            Some(range) if range.is_empty() => Self::PastTheEnd,
            Some(range) => Self::Part(range),
        }
    }
}

fn parse(value: &str, length: u64) -> Option<Range<u64>> {
    match value.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some(length.saturating_sub(count.parse().ok()?)..length),
        (first, "") => Some(first.parse().ok()?..length),
        (first, last) => {
            let first: u64 = first.parse().ok()?;
            let last: u64 = last.parse().ok()?;
            (first <= last).then(|| first..length.min(last.saturating_add(1)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_cut_to_the_file_and_one_that_is_not_understood_is_ignored() {
        for (value, wanted) in [
            ("bytes=2-4", Wanted::Part(2..5)),
            ("bytes=2-", Wanted::Part(2..10)),
            ("bytes=-3", Wanted::Part(7..10)),
            ("bytes=-30", Wanted::Part(0..10)),
            ("bytes=9-18446744073709551615", Wanted::Part(9..10)),
            ("bytes=10-", Wanted::PastTheEnd),
            ("bytes=-0", Wanted::PastTheEnd),
            ("bytes=4-2", Wanted::Whole),
            ("bytes=0-1,4-5", Wanted::Whole),
            ("bytes=-", Wanted::Whole),
            ("pages=1-2", Wanted::Whole),
        ] {
            let headers = HeaderMap::from_iter([(header::RANGE, value.parse().unwrap())]);
            assert_eq!(Wanted::of(&headers, 10), wanted, "{value}");
        }
    }
}
