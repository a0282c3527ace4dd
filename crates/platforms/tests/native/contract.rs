//! The steps of the contract's script (`tests/e2e/contract.rs`), on its page in Chromium, judged by the page's reports.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    response::Html,
    routing::{get, post},
};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use tapfleet_driver::{Driver, Input, Performed};
use tapfleet_gesture::{Aim, Humanizer};
use tapfleet_platforms::{App, Apps};
use tapfleet_protocol::{Button::Left, Chord, Direction, Humanize, Platform, Rect, Secret};

use crate::{
    Clip, Clipboard,
    clipboard::OwnClipboard,
    session,
    stand_in::{LEFT_DISPLAY, MONITOR, StandIn},
    until,
};

const AWKWARD: &str = r#"it's "a" & $HOME; `id` 100%s \n"#;
const CHROMIUM_FLAGS: &str = "--force-renderer-accessibility --kiosk --test-type --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --disable-features=Translate --password-store=basic --disable-smooth-scrolling";

struct Lab {
    driver: Box<dyn Driver>,
    /// The one that shows the page.
    display: u32,
    reports: Arc<Mutex<Vec<String>>>,
}

impl Lab {
    async fn open(platform: Platform) -> Self {
        let reports = Arc::<Mutex<Vec<String>>>::default();
        let heard = reports.clone();
        let report = post(move |text: String| async move { heard.lock().unwrap().push(text) });
        let page = get(Html(include_str!("../../../../tests/e2e/pages/lab.html")));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async {
            axum::serve(
                listener,
                Router::new().route("/", page).route("/report", report),
            )
            .await
        });

        let apps = Apps::from([("browser".to_owned(), chromium())]);
        let (driver, display): (Box<dyn Driver>, u32) = match platform {
            Platform::Linux => (session::open_own_screen(&apps).await.unwrap(), 0),
            _ => (
                Box::new(StandIn::posing_as(platform).await.driver(&apps)),
                LEFT_DISPLAY,
            ),
        };
        assert_eq!(driver.check().await.unwrap().platform, platform);
        let lab = Self {
            driver,
            display,
            reports,
        };
        lab.send(Input::Open(url)).await;
        lab.find("Ready").await;
        lab
    }

    async fn send(&self, input: Input) -> Performed {
        self.driver.perform(self.display, &input).await.unwrap()
    }

    async fn press(&self, key: &str) {
        self.send(Input::Keys(Chord::parse(&[key.to_owned()]).unwrap()))
            .await;
    }

    async fn look_for(&self, text: &str) -> Option<Rect> {
        let tree = self.driver.elements(self.display).await.ok()?;
        tree.visible()
            .find(|element| element.text == text)
            .map(|element| element.bounds)
    }

    /// Where an element has come to rest.
    async fn find(&self, text: &str) -> Aim {
        let mut last = None;
        let at_rest = async || {
            let now = self.look_for(text).await;
            now.filter(|_| std::mem::replace(&mut last, now) == now)
        };
        Aim::center_of(until(text, at_rest).await)
    }

    async fn scroll_to(&self, text: &str, direction: Direction) -> Aim {
        self.send(Input::Wheel {
            direction,
            notches: 20,
        })
        .await;
        self.find(text).await
    }

    /// All that the page has reported since this was last asked.
    async fn expect(&self, expected: &[&str]) {
        let enough = async || (self.reports.lock().unwrap().len() >= expected.len()).then_some(());
        until(&expected.join(", "), enough).await;
        assert_eq!(std::mem::take(&mut *self.reports.lock().unwrap()), expected);
    }
}

fn chromium() -> App {
    let own = [
        format!("--user-data-dir={}/chromium", session::folder().display()),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".to_owned(),
    ];
    let as_root = rustix::process::geteuid()
        .is_root()
        .then_some("--no-sandbox");
    let args = CHROMIUM_FLAGS
        .split(' ')
        .chain(as_root)
        .map(String::from)
        .chain(own)
        .collect();
    let env = std::env::vars()
        .chain([("ACCESSIBILITY_ENABLED".to_owned(), "1".to_owned())])
        .collect();
    App {
        path: "chromium".into(),
        args,
        env,
    }
}

async fn the_script(platform: Platform) {
    let lab = Lab::open(platform).await;
    let mut humanizer = Humanizer::new(Humanize::default(), ChaCha8Rng::seed_from_u64(1));
    let (pad, bin, row) = (
        lab.find("Pad").await,
        lab.find("Bin").await,
        lab.find("Row 2").await,
    );
    for (gesture, reports) in [
        (humanizer.tap(pad, MONITOR, Left), &["Tap pad"][..]),
        (
            humanizer.long_press(pad, MONITOR, Left, 1200),
            &["LongPress pad"],
        ),
        (
            humanizer.taps(pad, MONITOR, Left, 80, 2),
            &["Tap pad", "DoubleTap pad"],
        ),
        (
            humanizer.swipe(pad.point, row.point, MONITOR, 500),
            &["Swipe pad"],
        ),
        (
            humanizer.drag(pad.point, bin.point, MONITOR, 100, 500),
            &["Drag pad"],
        ),
    ] {
        lab.send(Input::Pointer(gesture)).await;
        lab.expect(reports).await;
    }

    lab.send(Input::Pointer(humanizer.tap(
        lab.find("Name").await,
        MONITOR,
        Left,
    )))
    .await;
    lab.send(Input::Text(AWKWARD.to_owned())).await;
    lab.press("enter").await;
    lab.expect(&[&format!("Enter {AWKWARD}")]).await;

    let mut clipboard = OwnClipboard::open().unwrap();
    let copied = Clip::Html {
        html: "<b>mine</b>".to_owned(),
        text: "mine".to_owned(),
    };
    clipboard.write(&copied).unwrap();
    lab.send(Input::ClearText).await;
    // The field turns a pasted line break into a space.
    let changed = lab
        .driver
        .perform(lab.display, &Input::Paste("Grüße\n你好 🙂!".to_owned()))
        .await
        .unwrap_err();
    assert!(
        changed.to_string().contains(r#"it holds "Grüße 你好 🙂!""#),
        "{changed}"
    );
    lab.press("backspace").await;
    lab.send(Input::Text("\n".to_owned())).await;
    lab.expect(&["Enter Grüße 你好 🙂"]).await;
    lab.find("Enter Grüße 你好 🙂").await;
    assert_eq!(clipboard.read().unwrap(), copied);

    // With a folder in the backup's place the native driver cannot paste, so it must type this secret.
    let (secret, backup) = ("long".repeat(15), session::folder().join("clipboard.json"));
    std::fs::create_dir(backup).unwrap();
    lab.send(Input::ClearText).await;
    lab.send(Input::Secret(Secret(secret.clone()))).await;
    lab.press("enter").await;
    lab.expect(&[&format!("Enter {secret}")]).await;

    lab.send(Input::Pointer(humanizer.tap(
        lab.scroll_to("Row 30", Direction::Down).await,
        MONITOR,
        Left,
    )))
    .await;
    lab.expect(&["Tap row_30"]).await;
    assert_eq!(lab.look_for("Pad").await, None);
    lab.scroll_to("Pad", Direction::Up).await;

    assert!(
        lab.send(Input::Launch("browser".to_owned()))
            .await
            .note
            .unwrap()
            .contains("running already")
    );
    assert_eq!(
        lab.send(Input::Terminate("browser".to_owned())).await,
        Performed::default()
    );
    until("the page to go", async || {
        lab.look_for("Pad").await.is_none().then_some(())
    })
    .await;
}

#[tokio::test]
async fn on_linux() {
    session::run("contract::on_linux", &[], the_script(Platform::Linux)).await;
}

#[tokio::test]
async fn as_macos() {
    session::run("contract::as_macos", &[], the_script(Platform::Macos)).await;
}

#[tokio::test]
async fn as_windows() {
    session::run("contract::as_windows", &[], the_script(Platform::Windows)).await;
}
