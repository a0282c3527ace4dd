//! What a release has promised beside its OpenAPI document: its names, and that what it stored stays readable.

#[path = "../../crates/tapfleet/src/settings/names.rs"]
mod settings;

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tapfleet_protocol::{
    Course, DeviceSettings, EventBody, ModelSpec, ScheduleRequest, TaskRequest, worker::DeviceFacts,
};

use crate::support::{Fleet, Home, Reply};

const BASELINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../baseline");

async fn commands_and_flags(home: &Home) -> Vec<String> {
    let (mut names, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(command) = pending.pop() {
        let help = home
            .finish(home.command(&command.split_whitespace().chain(["-h"]).collect::<Vec<_>>()))
            .await
            .stdout;
        let section = |heading| {
            help.lines()
                .skip_while(move |line| *line != heading)
                .skip(1)
                .take_while(|it| !it.is_empty())
        };
        let inner = section("Commands:")
            .filter_map(|line| line.split_whitespace().next())
            .filter(|it| *it != "help");
        pending.extend(inner.map(|name| format!("{command} {name}")));
        let words = help.lines().flat_map(|line| {
            line.split([' ', ','])
                .filter(|it| !it.is_empty())
                .take_while(|it| it.starts_with('-'))
        });
        names.extend(
            words
                .filter(|flag| flag.len() > 1 && !["-h", "--help"].contains(flag))
                .map(|flag| format!("tapfleet{command} {flag}")),
        );
        names.push(format!("tapfleet{command}"));
    }
    names
}

async fn tools_and_arguments(fleet: &Fleet) -> Vec<String> {
    let request = fleet
        .request(Method::POST, "/mcp")
        .header("accept", "application/json, text/event-stream");
    let reply =
        Reply::to(request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}))).await;
    let text = String::from_utf8(reply.bytes).unwrap();
    let listed: Value = text
        .lines()
        .find_map(|line| line.trim_start_matches("data:").trim().parse().ok())
        .unwrap();
    let names = listed["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|tool| {
            let name = format!("tool {}", tool["name"].as_str().unwrap());
            let arguments = tool["inputSchema"]["properties"]
                .as_object()
                .unwrap()
                .keys();
            arguments
                .map(|argument| format!("{name} {argument}"))
                .chain([name.clone()])
                .collect::<Vec<_>>()
        });
    names.collect()
}

#[tokio::test]
async fn no_command_flag_tool_argument_or_setting_has_gone() {
    let fleet = Fleet::start().await;
    let settings = settings::KEYS
        .iter()
        .flat_map(|key| [key.clone()].into_iter().chain(settings::variables(key)));
    let mut names: BTreeSet<String> = settings.map(|name| format!("setting {name}")).collect();
    names.extend(
        commands_and_flags(&fleet.home)
            .await
            .into_iter()
            .chain(tools_and_arguments(&fleet).await),
    );

    let path = format!("{BASELINE}/names.txt");
    let released = std::fs::read_to_string(&path).unwrap();
    assert_eq!(
        released
            .lines()
            .filter(|name| !names.contains(*name))
            .collect::<Vec<_>>(),
        [""; 0]
    );
    if std::env::var_os("TAPFLEET_TEST_REFRESH_BASELINE").is_some() {
        std::fs::write(
            path,
            names
                .into_iter()
                .map(|name| name + "\n")
                .collect::<String>(),
        )
        .unwrap();
    }
}

fn rewritten<T: Serialize + DeserializeOwned>(stored: &Value) -> Value {
    json!(
        serde_json::from_value::<T>(stored.clone()).unwrap_or_else(|why| panic!("{why}: {stored}"))
    )
}

/// Written back it must be the same, or a request that is repeated across an upgrade would get another hash. So a new
/// field is left out for as long as it has its default.
#[test]
fn what_a_release_stored_is_read_whole() {
    let columns: BTreeMap<String, Vec<Value>> =
        serde_json::from_str(include_str!("../../baseline/stored.json")).unwrap();
    for (column, rows) in columns {
        let rewrite = match column.as_str() {
            "devices.facts" => rewritten::<DeviceFacts>,
            "devices.settings" => rewritten::<DeviceSettings>,
            "events.body" => rewritten::<EventBody>,
            "models.spec" => rewritten::<ModelSpec>,
            "recordings.course" => rewritten::<Course>,
            "schedules.request" => rewritten::<ScheduleRequest>,
            "tasks.request" => rewritten::<TaskRequest>,
            _ => panic!("nothing reads {column}"),
        };
        rows.iter()
            .for_each(|stored| assert_eq!(rewrite(stored), *stored, "{column}"));
    }
}
