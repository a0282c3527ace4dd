//! `screenshot` and `assert_screenshot`. Both work on the screen with its secrets masked.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use tapfleet_protocol::{Target, quoted};
use tapfleet_screen::{Frame, Likeness, Purpose};
use tokio::time::{Instant, sleep};

use crate::{
    context::Context,
    fault::{Fault, blocking},
    locate,
    planned::Planned,
};

const DEFAULT_THRESHOLD: f64 = 99.9;
/// A screen that is still loading gets this long to become like the picture.
const PATIENCE: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_millis(250);
const MOST_REMEMBERED: usize = 20;
const WITHHELD: &str =
    "this screen refuses screenshots or may show a secret, so no picture is made of it";

#[derive(Default)]
pub struct Stills {
    /// As PNG files, the newest first.
    taken: VecDeque<(String, Vec<u8>)>,
}

/// What the screen is to look like.
pub struct Reference<'a> {
    pub file: Option<&'a str>,
    pub name: Option<&'a str>,
    pub threshold: Option<f64>,
}

impl Stills {
    /// Gives a note that names the artifact.
    pub async fn take(
        &mut self,
        cx: &mut Context<'_>,
        planned: &Planned,
        name: &str,
        part: Option<&Target>,
    ) -> Result<String, Fault> {
        let name = stem(name);
        let png = to_png(picture(cx, planned, part).await?).await?;
        let artifact = store(cx, "screenshot", name, png.clone()).await?;

        self.taken.push_front((name.to_owned(), png));
        self.taken.truncate(MOST_REMEMBERED);
        Ok(format!("the picture is the artifact {artifact}"))
    }

    /// Gives a note that says how alike they are.
    pub async fn compare(
        &self,
        cx: &mut Context<'_>,
        planned: &Planned,
        reference: Reference<'_>,
        part: Option<&Target>,
    ) -> Result<String, Fault> {
        let label = reference.file.or(reference.name).unwrap_or_default();
        let expected = Arc::new(self.load(cx, &reference, label).await?);
        let threshold = reference.threshold.unwrap_or(DEFAULT_THRESHOLD);

        let deadline = Instant::now() + PATIENCE;
        let (actual, likeness) = loop {
            let actual = picture(cx, planned, part).await?;
            let pair = (actual.clone(), expected.clone());
            match blocking(move || pair.0.likeness(&pair.1)).await? {
                Some(Likeness { percent, .. }) if percent >= threshold => {
                    return Ok(format!("{percent:.2}% of the pixels are alike"));
                }
                likeness if Instant::now() >= deadline => break (actual, likeness),
                _ => sleep(INTERVAL).await,
            }
        };

        let (size, name) = (actual.size(), stem(label));
        let kept = store(cx, "actual", name, to_png(actual).await?).await?;
        let Some(Likeness { percent, marked }) = likeness else {
            return Err(Fault::step(format!(
                "the picture is {}, and the screen {size}: take it again on such a device, or use the artifact {kept}",
                expected.size()
            )));
        };
        let marked = to_png(Arc::new(marked)).await?;
        let marked = store(cx, "difference", name, marked).await?;
        // Rounding must not make a miss look like the threshold.
        let percent = (percent * 100.0).floor() / 100.0;
        Err(Fault::step(format!(
            "{percent}% of the pixels are alike, and {threshold}% must be: see the artifacts {kept} and {marked}"
        )))
    }

    async fn load(
        &self,
        cx: &Context<'_>,
        reference: &Reference<'_>,
        label: &str,
    ) -> Result<Frame, Fault> {
        let bytes = match reference.file {
            Some(file) => {
                let path = cx.env.api.file(file).await.map_err(Fault::step)?;
                let read = tokio::fs::read(path).await;
                read.map_err(|error| Fault::step(format!("{file} cannot be read: {error}")))?
            }
            None => {
                let taken = self.taken.iter().find(|(name, _)| name == stem(label));
                taken.map(|(_, png)| png.clone()).ok_or_else(|| {
                    Fault::step(format!(
                        "{} is neither a file of the task nor one of its last {MOST_REMEMBERED} screenshots",
                        quoted(label)
                    ))
                })?
            }
        };
        let decoded = blocking(move || Frame::decode(&bytes)).await?;
        decoded.map_err(|_| Fault::step(format!("{} is no PNG or JPEG", quoted(label))))
    }
}

async fn store(
    cx: &mut Context<'_>,
    kind: &str,
    name: &str,
    png: Vec<u8>,
) -> Result<String, Fault> {
    let name = cx.env.device.privacy.redact(name);
    let artifact = cx.artifacts.unused(kind, &format!("{name}.png"));
    match cx.env.journal.store(&artifact, png).await {
        true => Ok(artifact),
        false => Err(Fault::step(
            "the picture could not be stored: check the artifact store",
        )),
    }
}

fn stem(name: &str) -> &str {
    name.strip_suffix(".png").unwrap_or(name)
}

async fn picture(
    cx: &mut Context<'_>,
    planned: &Planned,
    part: Option<&Target>,
) -> Result<Arc<Frame>, Fault> {
    let area = match part {
        Some(target) => Some(
            locate::target(cx, planned, target, Purpose::Look)
                .await?
                .area,
        ),
        None => None,
    };
    let whole = cx.screen.observe().await?.picture();
    // A phone blacks a secure screen out, and all such screens would be alike.
    let whole = whole.filter(|frame| !(cx.is_touch() && frame.is_black()));
    let whole = whole.ok_or_else(|| Fault::step(WITHHELD))?;
    match area {
        Some(area) => whole.cropped(area).map(Arc::new),
        None => Some(whole),
    }
    .ok_or_else(|| Fault::step("the element has no part on the screen"))
}

async fn to_png(frame: Arc<Frame>) -> Result<Vec<u8>, Fault> {
    let encoded = blocking(move || frame.to_png()).await?;
    encoded.map_err(|error| Fault::step(error.to_string()))
}
