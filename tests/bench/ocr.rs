//! OCR on real applications at 1920 by 1080: its time, and its words against those of the accessibility tree.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Router, response::Html, routing::get};
use tapfleet_driver::{Device, Driver, Input, Tesseract};
use tapfleet_local::Desktop;
use tapfleet_protocol::{Element, Gesture, Point, Rect, Stroke, Waypoint};
use tapfleet_screen::{Drawn, Frame, Observation, Tree, fold};

use crate::{
    figures::{Times, ms, show},
    screen::busy_screen,
    support::{Home, chromium_flags, serve, until},
};

const TIMEOUT: Duration = Duration::from_secs(120);
const RUNS: usize = 20;
const PROGRAMS: [&str; 8] = [
    "galculator",
    "mousepad --disable-server --preferences",
    "mousepad --disable-server LICENSE",
    "qt6ct",
    "featherpad",
    "keepassxc",
    "gnumeric --no-splash prices.csv",
    "localc --norestore --nologo",
];
const PAGES: [(&str, &str); 3] = [
    ("orders", include_str!("../e2e/pages/order.html")),
    ("a shop", include_str!("../e2e/pages/shop.html")),
    ("prose", include_str!("../../LICENSE")),
];
const LABELLED: [&str; 11] = [
    "text", "textbox", "heading", "link", "button", "checkbox", "radio", "tab", "menu", "cell",
    "listitem",
];

#[derive(Default)]
struct Score {
    words: usize,
    right: usize,
    /// The words that OCR was sure of, in a label that does not have them.
    wrong: usize,
}

pub async fn on_real_applications() {
    let mut all = Score::default();
    for program in PROGRAMS {
        let home = Home::new();
        // In lines that fit the editor's window.
        let words: Vec<&str> = include_str!("../../LICENSE").split_whitespace().collect();
        let lines = words.chunks(7).take(20).map(|line| line.join(" ") + "\n");
        home.write("LICENSE", lines.collect::<String>());
        let price = |row: u32| {
            format!(
                "Item {row},{}.{:02}\n",
                row * 7919 % 10_000,
                row * 37 % 90 + 1
            )
        };
        home.write("prices.csv", (1..20).map(price).collect::<String>());
        let words: Vec<String> = program.split(' ').map(String::from).collect();
        all.add(&score(&home, program, &words).await);
    }
    for (name, page) in PAGES {
        let home = Home::new();
        let url = serve(Router::new().route("/", get(Html(page)))).await;
        let own = [
            "--force-renderer-accessibility".into(),
            "--kiosk".into(),
            url,
        ];
        let words = [&["chromium".into()][..], &chromium_flags(&home), &own].concat();
        all.add(&score(&home, &format!("Chromium, {name}"), &words).await);
    }
    show("all of them", all.text());
    on_a_screen_full_of_text().await;
}

async fn score(home: &Home, name: &str, words: &[String]) -> Score {
    let desktop = Desktop::of_size(home.path(), 1920, 1080).await.unwrap();
    let mut command = desktop.command(&words[0]);
    command
        .args(&words[1..])
        .current_dir(home.path())
        .env("ACCESSIBILITY_ENABLED", "1")
        .env("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1")
        .env("SAL_USE_VCLPLUGIN", "gtk3");
    let driver = open(&desktop).await;
    // In the middle of the screen, the pointer would raise a tooltip.
    let corner = Gesture {
        button: None,
        strokes: vec![Stroke {
            points: vec![Waypoint::new(Point { x: 1919, y: 1079 }, 0)],
        }],
    };
    driver.perform(0, &Input::Pointer(corner)).await.unwrap();
    let _application = home.spawn("application", command).await;

    let device = reader(&driver);
    let at_rest = async || {
        let tree = device.observe().await.ok()?.tree.ok()?;
        tokio::time::sleep(Duration::from_secs(2)).await;
        let seen = device.observe().await.ok()?;
        (!labels(&tree).is_empty() && seen.tree == Ok(tree.clone())).then_some((seen.frame, tree))
    };
    let (frame, tree) = until(name, at_rest).await;
    let began = Instant::now();
    let read = read(&device, frame).await;
    let took = ms(began.elapsed());

    let score = Score::of(&tree, &read);
    show(name, format!("{}  {took:>5.0} ms", score.text()));
    score
}

async fn on_a_screen_full_of_text() {
    let home = Home::new();
    let (_chromium, desktop) = busy_screen(&home).await;
    let driver = open(&desktop).await;
    let device = reader(&driver);
    let frame = device.frame().await.unwrap();

    let first = Times::of(2, async || {
        drop(read(&reader(&driver), frame.clone()).await)
    })
    .await;
    first.show("a screen full of text, for the first time");
    let again = Times::of(RUNS, async || drop(read(&device, frame.clone()).await)).await;
    again.show("  the same again");
    let mut times = Vec::new();
    let mut last = frame;
    for _ in 0..RUNS {
        let changed = async || device.frame().await.ok().filter(|it| !it.same_as(&last));
        last = until("the clock", changed).await;
        let began = Instant::now();
        read(&device, last.clone()).await;
        times.push(ms(began.elapsed()));
    }
    Times::from_iter(times).show("  with one line changed");
}

async fn open(desktop: &Desktop) -> Arc<dyn Driver> {
    let url = desktop.url().parse().unwrap();
    let driver = tapfleet_platforms::open(&url, &Default::default(), TIMEOUT).await;
    driver.unwrap().into()
}

/// It has read nothing yet.
fn reader(driver: &Arc<dyn Driver>) -> Device {
    Device::new(driver.clone(), TIMEOUT).with_ocr(Some(Tesseract::default()))
}

async fn read(device: &Device, frame: Arc<Frame>) -> Arc<Tree> {
    let seen: Observation = device.without_tree(frame, "it is left out".to_owned());
    let read = device.read_pixels(&seen).await.unwrap().unwrap();
    read.tree.unwrap()
}

/// The elements whose text shows whole. A tree also names icons, which have no room for their names.
fn labels(tree: &Tree) -> Vec<&Element> {
    let shows = |it: &&Element| {
        let Rect { width, height, .. } = it.bounds;
        let length = it.content().trim().chars().count() as u32;
        let is_icon =
            matches!(&*it.role, "button" | "checkbox") && length > 1 && width * 2 < height * 3;
        LABELLED.contains(&it.role.as_str())
            && it.content().contains(|c: char| c.is_ascii_graphic())
            && height >= 10
            && length * 5 <= width * (height / 18).max(1)
            && !is_icon
            && tree.free_part(it) == Ok(it.bounds)
    };
    let shown: Vec<&Element> = tree.visible().filter(shows).collect();
    let is_innermost = |outer: &&Element| {
        let mut others = shown.iter().filter(|it| it.number != outer.number);
        !others.any(|inner| tree.holds(outer, inner))
    };
    shown.iter().copied().filter(is_innermost).collect()
}

impl Score {
    fn of(tree: &Tree, read: &Tree) -> Self {
        let placed = read.drawn().flat_map(|it| &it.details.words);
        let sure: Vec<_> = placed.filter(|(word, _)| word != Drawn::DOUBT).collect();
        let (labels, mut score) = (labels(tree), Self::default());
        let words_of = |label: &Element| -> Vec<String> {
            fold(label.content()).split(' ').map(String::from).collect()
        };
        for label in &labels {
            let there = sure
                .iter()
                .filter(|(_, at)| label.bounds.contains(at.center()));
            let mut there: Vec<String> = there.map(|(word, _)| fold(word)).collect();
            for word in words_of(label) {
                let found = there.iter().position(|it| *it == word);
                score.words += 1;
                score.right += usize::from(found.map(|at| there.swap_remove(at)).is_some());
            }
        }
        for (word, at) in sure {
            let mut around = labels
                .iter()
                .filter(|it| it.bounds.contains(at.center()))
                .peekable();
            let is_scored = around.peek().is_some();
            let is_wrong = is_scored && !around.any(|it| words_of(it).contains(&fold(word)));
            score.wrong += usize::from(is_wrong);
        }
        score
    }

    fn add(&mut self, other: &Self) {
        self.words += other.words;
        self.right += other.right;
        self.wrong += other.wrong;
    }

    fn text(&self) -> String {
        let share = self.right as f64 * 100.0 / self.words as f64;
        format!(
            "{:>4} of {:>4} words {share:>5.1}%  {:>2} wrong",
            self.right, self.words, self.wrong
        )
    }
}
