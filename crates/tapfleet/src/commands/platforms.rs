//! Finds the platform that Maestro flows are for, since a flow does not say.

use tapfleet_protocol::{Device, Platform, TaskRequest, from_wire_name, wire_name};

use crate::suite::{Flows, Problem};

const LABEL: &str = "platform";

/// Keeps the task to the one platform that it can be meant for, and gives what that cannot honour.
/// With no `devices`, it goes by the task and its flows alone.
pub fn choose(task: &mut TaskRequest, flows: &Flows, devices: &[Device]) -> Vec<Problem> {
    if let Some(name) = &task.device {
        let named = devices.iter().filter(|device| device.name == *name);
        return named.flat_map(|it| flows.refusals(it.platform)).collect();
    }

    let given = task
        .labels
        .get(LABEL)
        .and_then(|it| from_wire_name(it).ok());
    let with_app = || {
        let app = flows.app(&task.variables)?;
        let matches = |it: &&Device| {
            task.labels
                .iter()
                .all(|(key, value)| it.labels.get(key) == Some(value))
        };
        let having = devices
            .iter()
            .filter(|it| it.apps.contains(&app))
            .filter(matches);
        only(having.map(|device| device.platform))
    };
    let Some(platform) = given.or_else(with_app).or_else(|| only(flows.platforms())) else {
        return Vec::new();
    };
    task.labels
        .entry(LABEL.to_owned())
        .or_insert(wire_name(&platform));
    flows.refusals(platform)
}

fn only(platforms: impl IntoIterator<Item = Platform>) -> Option<Platform> {
    let mut platforms = platforms.into_iter();
    let first = platforms.next()?;
    platforms.all(|other| other == first).then_some(first)
}
