//! What a step asks of a phone, as the simulated phone counts it.

use crate::{
    figures::show,
    support::{Rig, Route},
};

const STEPS: usize = 20;

pub async fn round_trips() {
    for (name, route) in [("adb", Route::Adb), ("WebDriverAgent", Route::Wda)] {
        let rig = Rig::on(route).await;
        rig.fleet.play("- launch_app: settings").await;
        let counted = async |taps: usize| {
            rig.phone().requests.clear();
            rig.fleet
                .play(&format!(
                    "[launch_app: settings, {}]",
                    "tap: Display, tap: Back, ".repeat(taps / 2)
                ))
                .await;
            std::mem::take(&mut rig.phone().requests)
        };
        // The difference leaves out what a task costs once.
        let (short, long) = (counted(2).await, counted(2 + STEPS).await);
        let each = long.iter().map(|(kind, count)| {
            (
                kind,
                f64::from(*count) - f64::from(short.get(kind).copied().unwrap_or(0)),
            )
        });
        let each = each
            .filter(|(_, more)| *more > 1.0)
            .map(|(kind, more)| format!("{kind} {:.1}", more / STEPS as f64));
        show(
            &format!("a tap by name, over {name}"),
            Vec::from_iter(each).join(", "),
        );
    }
}
