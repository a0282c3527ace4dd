//! The commands that change a phone's settings, which are put back when the task ends.
//!
//! As in Maestro, a browser passes over an orientation, airplane mode and media.

use std::time::Duration;

use tapfleet_driver::Mode;
use tapfleet_maestro::{FlowPlatform, Switch, Text, values};
use tapfleet_protocol::{Action, Location};
use tokio::time::{Instant, sleep_until};

use super::runner::Runner;
use crate::fault::Fault;

const EARTH_RADIUS_M: f64 = 6_371_000.0;
/// Between two points of a journey there is a place for each second, up to this many.
const MOST_PLACES: f64 = 50.0;

pub async fn locate(
    runner: &mut Runner<'_, '_>,
    latitude: &Text,
    longitude: &Text,
) -> Result<(), Fault> {
    let (latitude, longitude) = (runner.text(latitude).await?, runner.text(longitude).await?);
    let location = runner
        .valid(values::location(&latitude, &longitude))
        .await?;
    move_to(runner, location.latitude, location.longitude).await
}

pub async fn travel(
    runner: &mut Runner<'_, '_>,
    points: &[Location],
    speed: f64,
) -> Result<(), Fault> {
    if let Some(first) = points.first() {
        move_to(runner, first.latitude, first.longitude).await?;
    }
    for (from, to) in points.iter().zip(points.iter().skip(1)) {
        let (began, seconds) = (Instant::now(), meters_between(from, to) / speed);
        let whole = Duration::try_from_secs_f64(seconds.min(86_400.0)).unwrap_or_default();
        let places = whole.as_secs_f64().ceil().clamp(1.0, MOST_PLACES);

        for place in 1..=places as u32 {
            let share = f64::from(place) / places;
            let arriving = async {
                sleep_until(began + whole.mul_f64(share)).await;
                Ok(())
            };
            runner.bound(arriving).await?;
            let between = |from: f64, to: f64| from * (1.0 - share) + to * share;
            move_to(
                runner,
                between(from.latitude, to.latitude),
                between(from.longitude, to.longitude),
            )
            .await?;
        }
    }
    Ok(())
}

async fn move_to(runner: &mut Runner<'_, '_>, latitude: f64, longitude: f64) -> Result<(), Fault> {
    let location = format!("{latitude}, {longitude}");
    runner.take_unseen(Action::SetLocation { location }).await
}

fn meters_between(from: &Location, to: &Location) -> f64 {
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let cosines = from.latitude.to_radians().cos() * to.latitude.to_radians().cos();
    let half =
        haversine(to.latitude - from.latitude) + cosines * haversine(to.longitude - from.longitude);
    2.0 * EARTH_RADIUS_M * half.sqrt().min(1.0).asin()
}

pub async fn turn(runner: &mut Runner<'_, '_>, orientation: &Text) -> Result<(), Fault> {
    if runner.platform == FlowPlatform::Web {
        return Ok(());
    }
    let orientation = runner.value(orientation, values::orientation).await?;
    runner
        .take(Action::SetOrientation { orientation })
        .await
        .map(drop)
}

pub async fn airplane_mode(runner: &mut Runner<'_, '_>, switch: Switch) -> Result<(), Fault> {
    if runner.platform == FlowPlatform::Web {
        return Ok(());
    }
    let enabled = switched(runner, Mode::Airplane, switch).await?;
    runner
        .take_unseen(Action::SetAirplaneMode { enabled })
        .await
}

pub async fn dark_mode(runner: &mut Runner<'_, '_>, switch: Switch) -> Result<(), Fault> {
    let enabled = switched(runner, Mode::Dark, switch).await?;
    runner.take(Action::SetDarkMode { enabled }).await.map(drop)
}

pub async fn assert_dark_mode(runner: &mut Runner<'_, '_>, wanted: bool) -> Result<(), Fault> {
    let is_dark = is_on(runner, Mode::Dark).await?;
    let state = format!(
        "the phone is in {} mode",
        if is_dark { "dark" } else { "light" }
    );
    match is_dark == wanted {
        true => runner.remark(state).await,
        false => Err(runner.fail(state).await),
    }
}

async fn switched(runner: &mut Runner<'_, '_>, mode: Mode, switch: Switch) -> Result<bool, Fault> {
    match switch {
        Switch::Toggle => Ok(!is_on(runner, mode).await?),
        given => Ok(given == Switch::On),
    }
}

async fn is_on(runner: &mut Runner<'_, '_>, mode: Mode) -> Result<bool, Fault> {
    match runner
        .cx()
        .env
        .device
        .is_on(mode)
        .await
        .map_err(Fault::from)
    {
        Err(Fault::Step(error)) => Err(runner.fail(error.message).await),
        read => read,
    }
}

pub async fn add_media(runner: &mut Runner<'_, '_>, files: &[String]) -> Result<(), Fault> {
    if runner.platform == FlowPlatform::Web {
        return Ok(());
    }
    for file in files {
        runner
            .take_unseen(Action::PushFile { file: file.clone() })
            .await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_degree_of_latitude_is_111_kilometres() {
        let meters = meters_between(&"48, 2".parse().unwrap(), &"49, 2".parse().unwrap());
        assert_eq!((meters / 1_000.0).round(), 111.0);
    }
}
