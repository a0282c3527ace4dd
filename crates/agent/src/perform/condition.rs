//! What an `if` and a `compare` say of the platform and of values.

use tapfleet_protocol::{Comparison, Platform};

use crate::{context::Context, fault::Fault};

pub fn holds(
    cx: &Context<'_>,
    platform: Option<Platform>,
    comparison: Option<&Comparison>,
) -> Result<bool, Fault> {
    if platform.is_some_and(|platform| platform != cx.env.facts.platform) {
        return Ok(false);
    }
    comparison
        .map_or(Ok(true), tapfleet_screen::holds)
        .map_err(Fault::step)
}

pub fn compare(comparison: &Comparison) -> Result<(), Fault> {
    match tapfleet_screen::holds(comparison).map_err(Fault::step)? {
        true => Ok(()),
        false => Err(Fault::step(format!("it is not true that {comparison}"))),
    }
}
