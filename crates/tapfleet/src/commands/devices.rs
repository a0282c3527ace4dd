//! `tapfleet devices`.

use std::path::PathBuf;

use anyhow::Context;
use serde_json::json;
use tapfleet_protocol::{
    Device, DevicePatch, DeviceQuery, Element, ElementFilter, ElementQuery, ImageFormat,
    NewReservation, ScreenshotQuery, wire_name,
};

use super::by_wire_name;
use crate::{
    output::{self, Format},
    settings::Settings,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the devices (the default)
    List {
        /// Another team's, for an admin of the team default
        #[arg(long)]
        team: Option<String>,
    },
    /// Show a device
    Get { name: String },
    /// Let a device finish its task, and give it no other
    Drain { name: String },
    /// Give a drained or quarantined device work again
    Resume { name: String },
    /// Keep a device for those of your own tasks that name it
    Reserve {
        name: String,
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=1_440))]
        minutes: u32,
    },
    /// End a reservation
    Unreserve { name: String },
    /// Give a device to a team, with what is on it
    Assign { name: String, team: String },
    /// Let every team use a device. Its apps and data are removed whenever it goes to another team
    Share { name: String },
    /// Say that no secret shows on a device, so that its screenshots are no longer withheld
    Reveal { name: String },
    /// Forget an offline device, with its labels and settings
    Remove { name: String },
    /// List the apps that a device can launch
    Apps { name: String },
    /// Save a screenshot, as PNG if the file's name says so and otherwise as JPEG
    Screenshot {
        name: String,
        #[arg(short, long, value_name = "FILE", default_value = "screenshot.jpg")]
        output: PathBuf,
        /// The index of a display
        #[arg(long, value_name = "INDEX")]
        display: Option<u32>,
    },
    /// List the elements on a device's screen, to find what to call a target
    Elements {
        name: String,
        /// Only those that mention this
        #[arg(long)]
        keyword: Option<String>,
        /// useful, clickable or all
        #[arg(long, value_parser = by_wire_name::<ElementFilter>)]
        filter: Option<ElementFilter>,
        /// The index of a display
        #[arg(long, value_name = "INDEX")]
        display: Option<u32>,
    },
}

pub async fn execute(Args { command, format }: Args, settings: &Settings) -> anyhow::Result<()> {
    let client = settings.client()?;
    let show = |device: Device| format.show(&device, |device| table(std::slice::from_ref(device)));
    match command.unwrap_or(Command::List { team: None }) {
        Command::List { team } => {
            let devices = super::all(async |page| {
                let (team, cursor, limit) = (team.clone(), page.cursor, page.limit);
                client
                    .devices(&DeviceQuery {
                        status: None,
                        team,
                        cursor,
                        limit,
                    })
                    .await
            });
            format.list(devices.await?, table);
        }
        Command::Reserve { name, minutes } => {
            let duration_s = minutes * 60;
            show(
                client
                    .reserve_device(&name, NewReservation { duration_s })
                    .await?,
            );
        }
        Command::Unreserve { name } => {
            client.end_reservation(&name).await?;
            show(client.device(&name).await?);
        }
        Command::Assign { name, team } => {
            let patch = DevicePatch {
                team: Some(team),
                ..DevicePatch::default()
            };
            show(client.update_device(&name, &patch).await?);
        }
        Command::Share { name } => {
            let patch = DevicePatch {
                shared: Some(true),
                ..DevicePatch::default()
            };
            show(client.update_device(&name, &patch).await?);
        }
        Command::Get { name } => show(client.device(&name).await?),
        Command::Drain { name } => show(client.drain_device(&name).await?),
        Command::Resume { name } => show(client.resume_device(&name).await?),
        Command::Reveal { name } => {
            client.reveal_device(&name).await?;
            format.show(&json!({"name": name}), |_| {
                format!("{name} gives screenshots again")
            });
        }
        Command::Remove { name } => {
            client.remove_device(&name).await?;
            format.show(&json!({"name": name}), |_| format!("removed {name}"));
        }
        Command::Apps { name } => format.show(&client.device_apps(&name).await?, |apps| {
            let partial = (!apps.complete).then(|| {
                "(this route cannot list the others: launch them by their ids)".to_owned()
            });
            apps.items
                .iter()
                .map(output::one_line)
                .chain(partial)
                .collect::<Vec<_>>()
                .join("\n")
        }),
        Command::Screenshot {
            name,
            output,
            display,
        } => {
            let is_png = output
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
            let query = ScreenshotQuery {
                display,
                format: is_png.then_some(ImageFormat::Png),
                ..ScreenshotQuery::default()
            };
            let screenshot = client.screenshot(&name, query).await?;
            std::fs::write(&output, screenshot.bytes)
                .with_context(|| format!("{} cannot be written", output.display()))?;
            let file = output.to_string_lossy();
            format.show(&json!({"file": file, "scale": screenshot.scale}), |_| {
                format!("saved {file}")
            });
        }
        Command::Elements {
            name,
            keyword,
            filter,
            display,
        } => {
            let elements = client
                .elements(
                    &name,
                    &ElementQuery {
                        display,
                        keyword,
                        filter,
                        ..ElementQuery::default()
                    },
                )
                .await?;
            elements
                .unusable
                .iter()
                .for_each(|why| output::note(format!("the tree is unusable: {why}")));
            let headings = [
                "ROLE",
                "TEXT",
                "VALUE",
                "DESCRIPTION",
                "ID",
                "CENTER",
                "STATE",
            ];
            format.show(&elements, |list| {
                output::table(headings, list.items.iter().map(element_row))
            });
        }
    }
    Ok(())
}

fn table(devices: &[Device]) -> String {
    let row = |device: &Device| {
        let note = device
            .reason
            .clone()
            .or(device.task_id.map(|task| format!("task {task}")))
            .or(device
                .reservation
                .as_ref()
                .map(|it| format!("reserved until {}", it.until.format("%F %R UTC"))))
            .or(device.team.is_none().then(|| "shared".to_owned()))
            .or(device
                .connection
                .as_ref()
                .and_then(|it| Some(it.split_once(':')?.0.to_owned())));
        [
            device.name.clone(),
            wire_name(&device.status),
            output::labels(&device.labels),
            note.unwrap_or_default(),
        ]
    };
    output::table(
        ["NAME", "STATUS", "LABELS", "NOTE"],
        devices.iter().map(row),
    )
}

fn element_row(element: &Element) -> [String; 7] {
    let start = |text: &str| text.chars().take(40).collect::<String>();
    let states = [
        (element.clickable, "clickable"),
        (element.editable, "editable"),
        (element.checked == Some(true), "checked"),
        (element.focused, "focused"),
        (!element.enabled, "disabled"),
    ];
    let states: Vec<&str> = states
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, state)| state)
        .collect();
    let [role, text, value, description, id] = [
        &element.role,
        &element.text,
        &element.value,
        &element.description,
        &element.id,
    ]
    .map(|text| start(text));
    [
        role,
        text,
        value,
        description,
        id,
        element.bounds.center().to_string(),
        states.join(","),
    ]
}
