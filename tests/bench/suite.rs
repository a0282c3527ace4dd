//! A workspace of Maestro flows on a farm of simulated phones, beside its ideal share.

use std::time::Instant;

use chrono::DateTime;
use serde_json::{Value, json};
use tapfleet_local::Adb;
use tapfleet_sim::{Latency, Sim, Spec};

use crate::{
    figures::show,
    support::{Fleet, connect},
};

const PHONES: usize = 20;
const FLOWS: usize = 200;
const RUNS_ALONE: usize = 3;
/// Each with the number of its gestures.
const KINDS: [(&str, usize); 4] = [
    (
        "appId: dev.tapfleet.lab\n---\n- launchApp\n- tapOn: Row ${1 + 1}\n- assertVisible: Tap row_2",
        1,
    ),
    (
        "appId: dev.tapfleet.notes\n---\n- launchApp: { clearState: true }\n- tapOn: Add note\n- tapOn: Note\n\
         - inputText: Milk\n- tapOn: Save\n- assertVisible: Milk",
        3,
    ),
    (
        "appId: com.android.settings\n---\n- launchApp\n- repeat:\n    times: 2\n    commands:\n\
         \x20     - tapOn: Display\n      - assertVisible: Dark theme\n      - tapOn: Back",
        4,
    ),
    (
        "appId: dev.tapfleet.trips\n---\n- launchApp: { clearState: true }\n- tapOn: Account.*\n\
         - tapOn: Get a quote\n- assertVisible: Price.*",
        2,
    ),
];

pub async fn two_hundred_flows() {
    let fleet = Fleet::start().await;
    let adb = Adb::start(fleet.home.path()).await.unwrap();
    let (mut sims, mut worker) = (Vec::new(), fleet.worker_command(&[]));
    for number in 0..PHONES {
        let spec = Spec {
            is_emulator: true,
            latency: Latency::PUBLISHED,
            ..Spec::android(&format!("SIM{number:07}"))
        };
        let sim = Sim::start(spec, 0).await.unwrap();
        worker.arg(format!(
            "--device=phone-{number}={}",
            connect(adb.port, &sim).await
        ));
        sims.push(sim);
    }
    let _worker = fleet.start_worker(worker).await;
    for number in 0..PHONES {
        fleet
            .device_becomes(&format!("phone-{number}"), "idle")
            .await;
    }

    let mut alone = 0.0;
    for (flow, _) in KINDS {
        for _ in 0..RUNS_ALONE {
            let id = fleet
                .flow(&[("flow.yaml", flow)], json!({"device": "phone-0"}))
                .await;
            alone += seconds_run(&fleet.succeeded(id).await);
        }
    }
    let alone = alone / (KINDS.len() * RUNS_ALONE) as f64;
    let ideal = alone * FLOWS as f64 / PHONES as f64;

    let folder = fleet.home.path().join("flows");
    std::fs::create_dir(&folder).unwrap();
    let flows = || KINDS.iter().cycle().take(FLOWS);
    for (number, (flow, _)) in flows().enumerate() {
        std::fs::write(folder.join(format!("{number:03}.yaml")), flow).unwrap();
    }
    sims[0].phone().record.clear();
    let began = Instant::now();
    fleet
        .run_to_its_end(&["run", "-f", folder.to_str().unwrap()], 0)
        .await;
    let taken = began.elapsed().as_secs_f64();

    let gestures = sims.iter().map(|sim| sim.phone().gestures().len());
    assert_eq!(
        gestures.sum::<usize>(),
        flows().map(|(_, count)| count).sum::<usize>()
    );
    show("a flow alone on the farm", format!("mean {alone:.1} s"));
    show(
        &format!("the ideal share of {FLOWS} flows on {PHONES} phones"),
        format!("{ideal:.1} s"),
    );
    show(
        "tapfleet run, from its start to its exit",
        format!("{taken:.1} s  {:.2}x", taken / ideal),
    );
}

fn seconds_run(task: &Value) -> f64 {
    let time = |field: &str| DateTime::parse_from_rfc3339(task[field].as_str().unwrap()).unwrap();
    (time("finished_at") - time("started_at")).as_seconds_f64()
}
