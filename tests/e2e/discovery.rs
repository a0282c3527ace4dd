//! Phones come and go on a real adb server.

use serde_json::{Value, json};
use tapfleet_local::{Adb, Service};
use tapfleet_platforms::AdbServer;
use tapfleet_sim::{Fault, Lock, Sim, Spec};

use crate::support::{Fleet, Home, Rig, Route, assert_contains, connect, until};

struct Host {
    _worker: Service,
    adb: Adb,
    home: Home,
}

impl Host {
    async fn of(fleet: &Fleet) -> Self {
        let home = Home::new();
        let (adb, mut worker) = (
            Adb::start(home.path()).await.unwrap(),
            fleet.worker_command(&[]),
        );
        worker
            .arg("--label=rack=1")
            .env("TAPFLEET_ADB_SERVER", adb.port.to_string())
            .env("TAPFLEET_CHECK_INTERVAL_S", "1");
        Self {
            _worker: fleet.start_worker(worker).await,
            adb,
            home,
        }
    }

    async fn plug(&self, serial: &str) -> Sim {
        let sim = Sim::start(Spec::android(serial), 0).await.unwrap();
        connect(self.adb.port, &sim).await;
        sim
    }

    /// Runs Debian's own client.
    async fn adb(&self, arguments: &[&str]) -> String {
        let mut adb = tokio::process::Command::new("adb");
        adb.args(["-P", &self.adb.port.to_string()])
            .args(arguments)
            .env("HOME", self.home.path());
        self.home.finish(adb).await.stdout
    }
}

async fn listed(fleet: &Fleet, status: &str, count: usize) -> Vec<Value> {
    let look = async || {
        fleet
            .get(&format!("/v1/devices?status={status}"))
            .await
            .json["items"]
            .as_array()
            .cloned()
    };
    until(&format!("{count} {status}"), async || {
        look().await.filter(|devices| devices.len() == count)
    })
    .await
}

#[tokio::test]
async fn a_phone_keeps_its_name_and_is_one_device_on_any_route() {
    let fleet = Fleet::start().await;
    let host = Host::of(&fleet).await;
    let wired = host.plug("R58M12ABCDE").await;
    let device = listed(&fleet, "idle", 1).await.remove(0);
    assert_eq!(device["name"], "android-R58M12ABCDE");
    let labels = json!({"model": "Simulated Android", "os_version": "14", "platform": "android", "rack": "1", "simulated": "true", "tapfleet.kind": "phone"});
    assert_eq!(device["labels"], labels);
    assert_eq!(
        host.adb(&["shell", "getprop", "ro.serialno"]).await,
        "R58M12ABCDE\n"
    );

    let wireless = wired.second_route().await.unwrap();
    connect(host.adb.port, &wireless).await;
    host.adb(&["disconnect", &wired.address.to_string()]).await;
    fleet
        .play("{ max_attempts: 3, steps: [launch_app: notes] }")
        .await;
    assert_eq!(
        fleet.get("/v1/devices").await.json["items"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    wired.phone().lock = Lock::Pin;
    assert_contains(
        listed(&fleet, "unhealthy", 1).await[0]["reason"].to_string(),
        "PIN",
    );
    wired.phone().lock = Lock::Open;
    listed(&fleet, "idle", 1).await;

    host.adb(&["disconnect"]).await;
    assert_eq!(listed(&fleet, "offline", 1).await[0]["labels"], labels);
}

#[tokio::test]
async fn a_phone_that_appium_reaches_by_its_address_is_not_bound_again_over_adb() {
    let rig = Rig::on(Route::AppiumAndroid).await;
    let (home, second_route) = (Home::new(), rig.sim.second_route().await.unwrap());
    let adb = Adb::start(home.path()).await.unwrap();
    let mut rival = rig.fleet.worker_command(&[]);
    rival
        .arg(format!(
            "--device=twin={}",
            connect(adb.port, &second_route).await
        ))
        .env("TMPDIR", home.path());
    let mut rival = home.spawn("rival", rival).await;
    rival
        .line(|line| line.contains("attached already, as device"))
        .await
        .unwrap();
}

#[tokio::test]
async fn dev_takes_an_emulator_and_a_phone_only_if_told_to() {
    let home = Home::new();
    let adb = Adb::start(home.path()).await.unwrap();
    let phone = Sim::start(Spec::android("R58M12ABCDE"), 0).await.unwrap();
    connect(adb.port, &phone).await;
    let emulator = Sim::start(Spec::android("EMULATOR34X1X19X0"), 0)
        .await
        .unwrap();
    let (mut plug, ports) = (
        tokio::process::Command::new("adb"),
        format!("emu:5554,{}", emulator.address.port()),
    );
    plug.args(["-P", &adb.port.to_string(), "connect", &ports])
        .env("HOME", home.path());
    home.finish(plug).await;

    for (flags, takes_phone) in [(&[][..], false), (&["--discover"], true)] {
        let mut command = home.command(
            &[
                &["dev", "--data-dir", "data", "--listen", "127.0.0.1:0"],
                flags,
            ]
            .concat(),
        );
        command.env("TAPFLEET_ADB_SERVER", adb.port.to_string());
        let mut dev = home.spawn("dev", command).await;
        dev.line(|line| line.starts_with("Tapfleet is ready"))
            .await
            .unwrap();
        if !takes_phone {
            dev.line(|line| line.contains("android-R58M12ABCDE is left alone"))
                .await
                .unwrap();
        }
        let listed = async || home.finish(home.command(&["devices"])).await.stdout;
        let is_whole = |list: &String| {
            list.contains("emulator-5554") && list.contains("R58M12ABCDE") == takes_phone
        };
        until("its devices", async || {
            Some(listed().await).filter(is_whole)
        })
        .await;
        dev.stop().await;
    }
}

#[tokio::test]
async fn emulators_on_two_hosts_are_two_devices() {
    let fleet = Fleet::start().await;
    let hosts = [Host::of(&fleet).await, Host::of(&fleet).await];
    let sims = [
        hosts[0].plug("EMULATOR34X1X19X0").await,
        hosts[1].plug("EMULATOR34X1X19X0").await,
    ];
    for device in listed(&fleet, "idle", 2).await {
        fleet
            .play(&format!(
                "{{ device: {}, steps: [launch_app: notes] }}",
                device["name"]
            ))
            .await;
    }
    assert!(sims.iter().all(|sim| sim.phone().front() == Some("Notes")));
}

#[tokio::test]
async fn phones_that_do_not_work_are_listed_with_the_remedy_and_delay_no_other() {
    let fleet = Fleet::start().await;
    let host = Host::of(&fleet).await;
    let mut sims = Vec::new();
    for (fault, serial) in [
        (Fault::Unauthorized, "LOCKED0001"),
        (Fault::Offline, "SILENT0001"),
        (Fault::HungCapture, "SLOW000001"),
    ] {
        let sim = Sim::start(Spec::android(serial), 0).await.unwrap();
        sim.phone().inject(fault, u32::MAX);
        let (server, address) = (
            AdbServer::on_loopback(host.adb.port),
            sim.address.to_string(),
        );
        tokio::spawn(async move { server.connect(&address).await });
        sims.push(sim);
    }
    until("the slow phone's check", async || {
        (sims[2].phone().pending(Fault::HungCapture) < u32::MAX).then_some(())
    })
    .await;
    let _quick = host.plug("QUICK00001").await;
    fleet.play("- launch_app: notes").await;
    assert_eq!(
        sims[2].phone().pending(Fault::HungCapture),
        u32::MAX - 1,
        "its first capture is still under way"
    );

    let reasons = async || {
        fleet
            .get("/v1/devices?status=unhealthy")
            .await
            .json
            .to_string()
    };
    let has_both = |reasons: &String| {
        reasons.contains("accept the prompt") && reasons.contains("plug it in again")
    };
    until("both remedies", async || {
        Some(reasons().await).filter(has_both)
    })
    .await;
}
